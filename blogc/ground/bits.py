"""Sampling a Boolean circuit, 64 worlds to a machine word, with its evidence by rejection."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blogc.diagnostics import UsageError
from blogc.ground import kernel
from blogc.ground.drawing import FITS, WIDTH, DrawingTape
from blogc.ground.unsound import unsound
from blogc.ir.circuit import Asked, Circuit, Constant, Ref
from blogc.library.primitives import as_real, as_word
from blogc.library.variates import RANDOM_STATE
from blogc.runtime.inference import Progress, infer
from blogc.runtime.native.layout import NULL
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import NATIVE, Pace
from blogc.runtime.target import Column, Engine, Kind, Sampler, Samples, Snapshot, Swarm, Target

BLOCK = 64 * WIDTH  # the worlds in one pass over the tape
LARGEST_TASK = 1 << 16
TASK_STEPS = 1 << 21  # words of tape to run, some 20 ms
CYCLE_STEPS = 100  # for a member of a cycle, which is visited many times
PILOT_TASKS, PILOT_FITS = 16, 100


def infer_bits(
    circuit: Circuit,
    options: Options,
    progress: Progress = lambda *_: None,
    wrap: Callable[[Target], Target] = lambda target: target,
) -> Posterior:
    """Raises `Unsound`, or `NoWorld` with a place in the circuit's evidence."""
    method = "lw" if options.method == "auto" else options.method
    if method not in ("lw", "rejection"):
        raise UsageError(f"worlds that share a word are drawn by lw or rejection, not by {method}")
    start = time.perf_counter()
    target = BitTarget(circuit)
    posterior = infer(wrap(target), replace(options, method=method), progress, target.pace)
    sampling = posterior.seconds["infer"]
    seconds = {"compile": time.perf_counter() - start - sampling, "infer": sampling}
    return replace(posterior, seconds=seconds)


def acceptance(circuit: Circuit, seed: int) -> float:
    """About what share of the worlds fit the evidence, from up to a million of them."""
    if not circuit.evidence:
        return 1.0
    target = BitTarget(replace(circuit, queries=()))
    sampler, size = _Bits(target), target.pace.largest_task
    fits = tried = 0
    for task_seed in np.random.SeedSequence(seed % 2**64).generate_state(PILOT_TASKS, np.uint64):
        fits += int(_unpacked(sampler.draw(size, int(task_seed) >> 1)[FITS], size).sum())
        tried += size
        if fits >= PILOT_FITS:
            break
    return fits / tried


class BitTarget:
    """For a circuit that `is_boolean`."""

    name = "native"
    form = None
    stages = None
    notes = ()

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.queries: list[tuple[str, Kind]] = [
            (query.text, "label" if query.cases is None else "real") for query in circuit.queries
        ]
        self.tape = DrawingTape(circuit, [r for q in circuit.queries for r in _conditions(q)])
        self.code = np.array(self.tape.code, np.int64)

    @property
    def pace(self) -> Pace:
        """Work is counted in worlds, and a task is a whole number of blocks."""
        steps = len(self.code) + CYCLE_STEPS * sum(map(len, self.tape.cycles.values()))
        size = min(LARGEST_TASK, BLOCK * max(1, TASK_STEPS // steps))
        search = BLOCK * max(8, 256 * TASK_STEPS // (steps + 200))
        first = min(size, 4 * BLOCK)
        return Pace(NATIVE.goal, first, size, 16 * size, search, 1, True, size)

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        kernel.load()
        return lambda: _Bits(self)

    def load_swarm(self) -> Callable[[], Swarm]:
        raise AssertionError("it has no stages")


class _Bits:
    def __init__(self, target: BitTarget) -> None:
        self._target, self.work = target, 0
        words = np.zeros(target.tape.size + WIDTH, np.int64)
        self._v = words[-words.ctypes.data // 8 % WIDTH :]  # a slot is then one cache line

    @property
    def blame(self) -> tuple[int, int]:
        return int(self._v[kernel.BLAME]), int(self._v[kernel.BLAME]) - 1

    def draw(self, count: int, seed: int) -> NDArray[np.int64]:
        """The tape's rows, with a bit for each world."""
        target, v = self._target, self._v
        v[RANDOM_STATE], v[kernel.BLAME] = seed, 0
        rows = np.empty((1 + len(target.tape.rows), -(-count // BLOCK) * WIDTH), np.int64)
        code = target.code.ctypes.data, len(target.code)
        args = *code, v.ctypes.data, WIDTH, rows.ctypes.data, rows.shape[1]
        if (cycle := kernel.load().call(kernel.draw_worlds, *args)) != kernel.SOUND:
            undefined = target.tape.undefined(v.tolist(), cycle)
            raise unsound(target.circuit.nodes, target.circuit.atoms, undefined)
        return rows

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        rows = self.draw(count, seed)
        self.work += count
        kept = None
        if self._target.circuit.evidence:
            kept = np.flatnonzero(_unpacked(rows[FITS], count))
        size = count if kept is None else len(kept)
        columns = _Columns(self._target, rows, count, kept)
        yield Samples(np.zeros(size), np.zeros(size, np.int64), columns, count)

    def snapshot(self) -> Snapshot:
        return {}


@dataclass(frozen=True)
class _Columns(Sequence[Column]):
    """Each is unpacked when it is read, so many queries take no more of the cache than one."""

    target: BitTarget
    rows: NDArray[np.int64]
    worlds: int
    kept: NDArray[np.intp] | None

    def __len__(self) -> int:
        return len(self.target.queries)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        query = self.target.circuit.queries[place]
        if query.cases is None:
            return Column(self._holds(query.condition).astype(np.int64), bool)
        words = np.full(self.worlds if self.kept is None else len(self.kept), NULL)
        for condition, number in reversed(query.cases):
            constant = self.target.circuit.nodes[number]
            assert type(constant) is Constant
            words = np.where(self._holds(condition), as_word(constant.value + 0.0), words)
        return Column(words, lambda word: None if word == NULL else as_real(word))

    def _holds(self, ref: Ref) -> NDArray[np.bool_]:
        bits = _unpacked(self.rows[self.target.tape.rows[ref]], self.worlds)
        return bits if self.kept is None else bits.take(self.kept)


def _conditions(query: Asked) -> list[Ref]:
    return [query.condition] if query.cases is None else [ref for ref, _ in query.cases]


def _unpacked(row: NDArray[np.int64], count: int) -> NDArray[np.bool_]:
    return np.unpackbits(row.view(np.uint8), count=count, bitorder="little").view(np.bool_)

"""The Python side of the native worlds: their memory, and the calls that run engines on it."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from blogc.diagnostics import InferenceError
from blogc.library.packed import CELLS
from blogc.runtime import smc
from blogc.runtime.native import (
    blobs,
    calls,
    graph,
    linker,
    memory,
    outside,
    particles,
    records,
    rows,
)
from blogc.runtime.native import layout as at
from blogc.runtime.schedule import Forgotten, Retention, Schedule, TooManyParticles
from blogc.runtime.target import MAX_WATCHED, Column, Engine, Samples, Snapshot
from blogc.runtime.world import Fault

if TYPE_CHECKING:
    from blogc.runtime.native.target import NativeTarget

SPARE_HEAP = 1 << 21  # past this much more, forward sampling pauses for the heap to be cleared


class _Memory:
    def __init__(self, model: NativeTarget, kernel: linker.Kernel) -> None:
        self._model, self._kernel = model, kernel
        end = at.BULK + len(model.bulk)
        try:
            pages = mmap.mmap(-1, 8 * (end + len(model.calls)), access=mmap.ACCESS_COPY)
        except OSError as error:
            raise InferenceError(f"cannot reserve 2.5 GB of address space: {error}") from None
        w = self._w = np.frombuffer(pages, np.int64)
        self._address = w.ctypes.data
        w[at.DATA :][: len(model.tables)] = model.tables
        w[at.BULK : end] = model.bulk_words
        w[[at.FIRST_ROW, at.FIRST_LOCATOR, at.FIRST_TEST, at.FIRST_QUERY, at.END_OF_ROWS]] = (
            model.runs
        )
        w[[at.STRIDE, at.INCREMENTAL, at.MAY_CYCLE]] = (
            model.stride,
            model.incremental,
            model.may_cycle,
        )
        w[at.NOW] = 1
        if model.calls:
            self._interpreter = calls.Interpreter(w, model.calls, model.plugins, model.vocabulary)
            w[end:] = [compiled.address if compiled else 0 for compiled in model.compiled_calls]
            w[at.CALLS], w[at.INTERPRETER] = end, self._interpreter.address
        self._empty_heap = -1
        self._chores = 0  # work that depends on what this world ran before

    @property
    def work(self) -> int:
        return int(self._w[at.WORK]) - self._chores

    @property
    def words(self) -> NDArray[np.int64]:
        return self._w

    @property
    def blame(self) -> tuple[int, int]:
        return int(self._w[at.FURTHEST]), self._observation(self._w[at.CULPRIT]) or 0

    def _observation(self, row: int) -> int | None:
        w = self._w
        if not w[at.FIRST_ROW] <= row < w[at.FIRST_QUERY]:
            return None
        return self._model.observations[int(row - w[at.FIRST_ROW]) // self._model.stride]

    def _call(self, entry: Callable[..., int], *args: int) -> int:
        try:
            return self._kernel.call(entry, self._address, *args)
        except Fault as fault:
            if fault.message == outside.FAILED:
                fault = Fault(self._interpreter.complaint, *fault.lines)
            fault.observation = self._observation(self._w[at.ROW])
            raise fault from None

    def _clear_heap(self) -> None:
        w, before = self._w, self.work
        w[at.HEAP : w[at.HEAP_TOP]] = 0
        w[at.BUCKETS], w[at.BUCKET_MASK], w[at.ENTRIES] = at.HEAP, memory.FIRST_BUCKETS - 1, 0
        w[at.HEAP_TOP] = at.HEAP + memory.FIRST_BUCKETS
        if self._model.constants:
            self._call(blobs.enter_constants, self._model.constants)
        self._call(rows.clamp_constant_evidence, 0)
        self._empty_heap = int(w[at.HEAP_TOP])
        self._chores += self.work - before

    def _column(self, query: int, words: NDArray[np.int64]) -> Column:
        return self._model.vocabulary.column(self._w, self._model.answers[query][1], words)


class NativeSampler(_Memory):
    def __init__(self, model: NativeTarget, kernel: linker.Kernel, chain: bool) -> None:
        super().__init__(model, kernel)
        self._chain = chain
        w = self._w
        w[graph.STEP] = w[graph.PROPOSAL] = 1
        w[graph.QUEUE_HEAD], w[graph.EDGES_TOP] = graph.END, at.EDGES
        self._room = (at.SCRATCH - at.SAMPLES) // (2 + len(model.answers))

    @property
    def work(self) -> int:
        return super().work + (0 if self._chain else int(self._w[at.NOW]))

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        w = self._w
        self._call(rows.attach, seed)
        if not self._chain:
            w[at.FURTHEST] = w[at.CULPRIT] = 0
        while count > 0:
            if self._empty_heap < 0 or (w[at.HEAP_TOP] != self._empty_heap and not self._chain):
                w[at.NOW] += not self._chain
                self._chores += not self._chain
                self._clear_heap()
            w[at.CAPACITY] = capacity = min(count, self._room)
            w[at.RECORDED], w[at.ANSWERS_TOP] = 0, at.ANSWERS
            w[at.CROWDED_AT] = 3 * self._empty_heap - 2 * at.HEAP + SPARE_HEAP
            done = self._call(engine, capacity)
            count -= done
            table = w[at.SAMPLES :][: (2 + len(self._model.answers)) * capacity]
            weights, densities, *answers = table.reshape(-1, capacity)[:, : w[at.RECORDED]]
            columns = [self._column(query, words) for query, words in enumerate(answers)]
            yield Samples(weights.view(np.float64), densities, columns, done)

    def snapshot(self) -> Snapshot:
        w, (cells, names) = self._w, self._watched
        values, kinds = w[cells + at.VALUE], w[cells + graph.KIND]
        matrices = (w[cells + graph.BUFFERS] != 0) & (values != at.NULL)
        values[matrices] = w[values[matrices] + CELLS]  # their first cells
        shown = (kinds == at.DENSITY) | (kinds == at.MASS) & ~_may_hold_address(values)
        return dict(compress(zip(names, values.tolist(), strict=True), shown.tolist()))

    @cached_property
    def _watched(self) -> tuple[NDArray[np.int64], list[bytes]]:
        """The cells and names of the latent variables that have the least arguments."""
        cells = self._w[at.LATENTS :][: self._w[graph.LATENT_COUNT]]
        names = self._w[cells[:, None] + np.arange(graph.FAMILY, graph.BUFFERS)]
        order = np.lexsort(names.T)
        order = order[~_may_hold_address(names[order]).any(axis=1)][:MAX_WATCHED]
        return cells[order], [name.tobytes() for name in names[order]]


def _may_hold_address(words: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Tuples, sets and objects with origins point into the heap, which differs between worlds."""
    made = (words >> at.STATEMENT_SHIFT > 0) & (words >> at.FIELD_BITS & at.FIELD_MASK >= at.HEAP)
    return made | (words >= at.HEAP) & (words < at.SIZE)


class NativeSwarm(_Memory):
    _schedule: Schedule | None = None

    def start(self, count: int, seed: int, schedule: Schedule, retention: Retention) -> None:
        w, p = self._w, particles
        if count * schedule.most_queries > at.SCRATCH - at.SAMPLES:
            raise TooManyParticles
        self._call(rows.attach, seed)
        if schedule is not self._schedule:
            self._write(schedule)
        w[at.NOW] += 1
        if w[at.HEAP_TOP] != self._empty_heap:
            self._clear_heap()
        families = w[records.FAMILIES :][: p.FAMILY_WORDS * len(self._model.families)]
        families[p.DEPTH :: p.FAMILY_WORDS] = [retention.depths[f] for f in self._model.families]
        families[p.STATIC :: p.FAMILY_WORDS] = [f in schedule.moved for f in self._model.families]
        w[records.COUNT], w[p.FIRST_TICK], w[records.PATHS_TOP] = (
            count,
            w[p.TICK] + 1,
            records.PATHS,
        )
        w[p.KEEPS_PATHS] = retention.retraces or bool(schedule.moved)
        w[p.RETRACES], w[records.COLLECT_AT] = (
            retention.retraces,
            records.PATHS + records.LEAST_GARBAGE,
        )
        w[records.NEW_INDEX], w[records.OLD_INDEX] = (
            records.INDEXES,
            records.INDEXES + smc.MAX_PARTICLES,
        )
        w[records.INDEXES :][:count] = records.NO_RECORD

    def advance(self, first: int, last: int, population: smc.Population) -> int:
        addresses = [array.ctypes.data for array in population]
        self._call(rows.attach, int(self._w[0]))  # it may be on another thread
        try:
            return self._call(smc.particle_filter, len(population.weights), first, last, *addresses)
        except Fault as fault:
            if fault.message == particles.FORGOTTEN:
                family = self._model.families[self._w[particles.MISSED]]
                raise Forgotten(family, int(self._w[particles.STEP])) from None
            if fault.message == records.FULL:
                raise TooManyParticles from None
            raise

    def columns(self, queries: Sequence[int], alive: NDArray[np.bool_]) -> list[Column]:
        table = self._w[at.SAMPLES :][: len(queries) * len(alive)].reshape(len(queries), -1)
        kept = table if alive.all() else table[:, alive]
        return [self._column(query, words) for query, words in zip(queries, kept, strict=True)]

    def _write(self, schedule: Schedule) -> None:
        """Where each step's list starts, then the lists of rows. Locators come before tests."""
        w, model = self._w, self._model
        _, locators, _, queries, end = model.runs
        addresses = np.arange(locators, end, model.stride)
        skipped = (locators - model.runs[0]) // model.stride
        own = np.array(model.observations[skipped:], np.int64)[
            : (queries - locators) // model.stride
        ]
        steps = np.concatenate([schedule.observations[own], schedule.queries]).astype(np.int64)
        order = np.argsort(steps, kind="stable")
        first = records.SCHEDULE + schedule.length + 1
        if first + len(order) > records.TRAIL:
            raise InferenceError("too much evidence for smc: the limit is about 2,000,000 rows")
        w[records.SCHEDULE : first] = first + np.searchsorted(
            steps[order], np.arange(schedule.length + 1)
        )
        w[first:][: len(order)] = addresses[order]
        w[particles.LAST_STEP] = schedule.length - 1
        self._schedule = schedule

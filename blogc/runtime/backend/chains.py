"""NUTS and Gibbs sampling: the backend moves the chains, and blogc judges them."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import methodcaller
from typing import Any, Protocol

import numpy as np

from blogc.runtime import engines
from blogc.runtime.arrays.program import ArrayProgram, Batch, Values
from blogc.runtime.arrays.target import ArrayTarget, joined
from blogc.runtime.chains import ChainRun
from blogc.runtime.inference import Progress, infer
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import Clock, Pace, Run, Setting
from blogc.runtime.target import MAX_WATCHED, Engine, Sampler, Samples, Snapshot

CHUNK = 25  # steps in one call of a backend
MAX_DENSE = 50  # continuous values, for which NUTS learns a full mass matrix
MAX_DIVERGENT = 0.02
CANDIDATES = 1024  # worlds from the prior, among which a chain finds its start
SHRINKAGES = (1.0, 0.1, 0.01, 0.001)
CHAINS = {"numpyro": 8, "pyro": 4}
PACES = {
    "numpyro": Pace(10_000, 4 * CHUNK, 40 * CHUNK, 0, 2000, 1, parallel=True),
    "pyro": Pace(1_000, CHUNK, 4 * CHUNK, 0, 2000, 1, parallel=False),
}


class Kernel(Protocol):
    warm_up: int
    """Steps, which are left out."""

    def start(self, seed: int, values: Values) -> Any:
        """A chain's state, before its warm-up."""

    def advance(self, state: Any) -> tuple[Any, Batch, int]:
        """After `CHUNK` steps: the state, the worlds with their log joints, and the divergences."""


def shrinkage(energies: Any, dimension: int) -> Any:
    """A place in `SHRINKAGES`: the first whose energy is not far above the least.

    A draw from a vague prior can lie where the density is too flat or too steep to leave.
    """
    return (energies <= energies.min() + 20 + dimension).argmax()


@dataclass(frozen=True)
class _ChainTarget(ArrayTarget):
    method: str

    @cached_property
    def kernel(self) -> Kernel:
        module = importlib.import_module(f"blogc.runtime.backend.{self.name}_kernel")
        return module.Kernel(self.program.worlds, self.method)  # type: ignore[no-any-return]

    @cached_property
    def draw(self) -> Callable[[int], Batch]:
        return self.program.worlds.drawer(self.batch_size, latents=True)

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        _ = self.draw, self.kernel
        return lambda: _Chain(self)


class _Chain:
    blame = (0, -1)

    def __init__(self, target: _ChainTarget) -> None:
        self._target, self._state = target, None
        self._ahead: list[Batch] = []
        self._last: Values = {}
        self.work = self.steps = self.divergences = 0

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        if engine is engines.start_chain:
            found = any(self._start(seed + attempt) for attempt in range(count))
            yield Samples(np.empty(0), np.empty(0, np.int64), [], found)
        elif count:
            while sum(len(batch.log_weights) for batch in self._ahead) < count:
                self._advance()
            whole = joined(self._ahead)
            self._ahead, self._last = [whole[count:]], whole[count - 1].latents
            self.work += count
            yield self._target.program.samples(whole[:count])

    def warm(self) -> None:
        self._state, _, _ = self._target.kernel.advance(self._state)

    def _start(self, seed: int) -> bool:
        """At one of the prior's worlds, chosen by weight, so that no chain starts impossible."""
        batch = self._target.draw(seed)
        self._target.program.check_capacity(batch)
        self.work += 1
        faulty = np.any([*batch.flags.values(), np.zeros(len(batch.log_weights))], axis=0)
        usable = np.isfinite(batch.log_weights) & ~faulty
        if faulty.all():
            self._target.program.samples(batch)
        if usable.any():
            noise = np.random.default_rng(seed).gumbel(size=len(usable))
            chosen = np.where(usable, batch.log_weights + noise, -np.inf).argmax()
            self._state = self._target.kernel.start(seed, batch[chosen].latents)
        return bool(usable.any())

    def _advance(self) -> None:
        self._state, batch, divergences = self._target.kernel.advance(self._state)
        self._ahead.append(batch)
        self.steps, self.divergences = self.steps + CHUNK, self.divergences + divergences

    def snapshot(self) -> Snapshot:
        each = MAX_WATCHED // max(1, len(self._last)) + 1
        return {
            (name, place): value
            for name, values in self._last.items()
            for place, value in enumerate(np.ravel(values)[:each].tolist())
        }


class _BackendRun(ChainRun):
    warm_up = 0.0

    def _start(self) -> Iterator[bool]:
        """Then the backend adapts, a part at a time so that the clock can end it."""
        yield from super()._start()
        target: Any = self._setting.target
        for _ in range(target.kernel.warm_up // CHUNK):
            list(self._setting.pool.map(methodcaller("warm"), self._samplers))
            yield False

    def doubt(self) -> str:
        chains: list[Any] = self._samplers
        share = sum(c.divergences for c in chains) / max(1, sum(c.steps for c in chains))
        return super().doubt() or f"{share:.0%} of NUTS's steps diverged" * (share > MAX_DIVERGENT)


def infer_by_chains(program: ArrayProgram, options: Options, progress: Progress) -> Posterior:
    def begin(setting: Setting, options: Options, clock: Clock) -> tuple[Run, None]:
        run = _BackendRun(setting, options.samples, options.method, CHAINS[program.backend])
        clock.compiling += run.compile_seconds
        return run, None

    target = _ChainTarget(program, CANDIDATES, options.method)
    return infer(target, options, progress, PACES[program.backend], begin)

"""Likelihood weighting and rejection on batches of worlds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blogc.runtime import engines
from blogc.runtime.arrays.program import ArrayProgram, Batch
from blogc.runtime.runs import Pace
from blogc.runtime.target import Engine, Kind, Sampler, Samples, Snapshot, Swarm

# Cells and worlds in a batch. JAX fuses loops, so few of its cells ever reach memory.
BATCHES = {"numpyro": (1 << 22, 1 << 13), "pyro": (1 << 24, 1 << 15), "gpu": (1 << 30, 1 << 21)}


@dataclass(frozen=True)
class ArrayTarget:
    program: ArrayProgram
    limit: int | None
    """On the worlds that will be drawn in all."""
    form = "array"
    stages = None
    notes = ()

    @property
    def name(self) -> str:
        return self.program.backend

    @property
    def queries(self) -> list[tuple[str, Kind]]:
        return self.program.queries

    @cached_property
    def batch_size(self) -> int:
        program = self.program
        cells, most = BATCHES["gpu" if program.device == "gpu" else program.backend]
        return min(
            most, self.limit or most, 1 << (max(1, cells // program.worlds.cells).bit_length() - 1)
        )

    @property
    def pace(self) -> Pace:
        """Work is counted in worlds, and a task is a whole number of batches."""
        size = self.batch_size
        return Pace(
            10_000, size, 16 * size, 256 * size, 4096 * size, 1, self.name != "pyro", 16 * size
        )

    @cached_property
    def draw(self) -> Callable[[int], Batch]:
        return self.program.worlds.drawer(self.batch_size)

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        _ = self.draw
        return lambda: _Batches(self)

    def load_swarm(self) -> Callable[[], Swarm]:
        raise AssertionError("it has no stages")


class _Batches:
    blame = (0, -1)

    def __init__(self, target: ArrayTarget) -> None:
        self._target, self.work = target, 0

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        target, random = self._target, np.random.default_rng(seed)
        starts = range(0, count, target.batch_size)
        batch = joined([target.draw(int(random.integers(2**63))) for _ in starts])[:count]
        if engine is engines.rejection:
            kept = ~(batch.log_weights < np.log(1 - random.random(count)))
            batch = replace(batch, log_weights=np.where(kept, 0.0, -np.inf))
        self.work += count
        yield target.program.samples(batch, target.program.worlds.densities)

    def snapshot(self) -> Snapshot:
        return {}


def joined(batches: Sequence[Batch]) -> Batch:
    first = batches[0]
    return Batch(
        np.concatenate([batch.log_weights for batch in batches]),
        [*map(np.concatenate, zip(*(batch.answers for batch in batches), strict=True))],
        {name: np.concatenate([batch.flags[name] for batch in batches]) for name in first.flags},
        {
            name: np.concatenate([batch.latents[name] for batch in batches])
            for name in first.latents
        },
    )

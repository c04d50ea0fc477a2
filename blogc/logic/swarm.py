"""Particles for a logic program. Each holds the choices that it has made, and its tables."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from blogc.logic.sampling import Sampling
from blogc.logic.traces import Dice, Trace
from blogc.runtime import smc
from blogc.runtime.schedule import Retention, Schedule
from blogc.runtime.target import Column

if TYPE_CHECKING:
    from blogc.logic.lazy import LazyTarget


@dataclass(frozen=True, slots=True)
class _Particle:
    values: dict[Hashable, Any] = field(default_factory=dict)
    continuous: dict[Hashable, int] = field(default_factory=dict)
    tables: dict[Hashable, Any] = field(default_factory=dict)
    steps: tuple[Any, ...] = (0,)


class LazySwarm:
    def __init__(self, target: LazyTarget) -> None:
        self._target, self._dice = target, Dice()
        self.work, self.blame = 0, (0, 0)

    def start(self, count: int, seed: int, schedule: Schedule, retention: Retention) -> None:
        self._dice.seed(seed)
        self._rows = {
            int(step): range(row, row + 1) for row, step in enumerate(schedule.observations)
        }
        self._asked: dict[int, dict[int, None]] = {}
        for reading, step in zip(self._target.readings, schedule.queries, strict=True):
            self._asked.setdefault(step, {})[reading.ask] = None
        self._new = [_Particle()] * count
        self._traces = [Trace(self._dice)] * count

    def advance(self, first: int, last: int, population: smc.Population) -> int:
        arrays: Any = population
        with np.errstate(invalid="ignore"):
            return smc.particle_filter(self, len(self._new), first, last, *arrays)

    def columns(self, queries: Sequence[int], alive: NDArray[np.bool_]) -> list[Column]:
        return self._target.columns([self._traces[at] for at in np.flatnonzero(alive)], queries)

    def random(self) -> float:
        return self._dice.random() or 0.5

    def has_evidence(self, step: int) -> bool:
        return step in self._rows

    def begin_step(self, step: int) -> None:
        self._step, self._old, self._new = step, self._new, [_Particle()] * len(self._new)

    def extend(self, parent: int, particle: int) -> float:
        old, question = self._old[parent], self._target.question
        rows, asked = self._rows.get(self._step, range(0)), self._asked.get(self._step, {})
        self._trace = self._traces[particle] = trace = Trace(self._dice)
        scene = Sampling(self._target.machine, trace)
        scene.values, scene.continuous = old.values.copy(), old.continuous.copy()
        scene.tables, scene.steps, scene.observation = old.tables.copy(), old.steps, rows.start - 1
        trace.run(scene, question, rows, [question.asks[ask] for ask in asked])
        if rows:  # what a query draws is forgotten, since later evidence may be about it
            tables = {} if "formulas" in vars(scene) else scene.tables
            old = _Particle(scene.values, scene.continuous, tables, scene.steps)
            self.blame = self._step, rows.start
        self._new[particle] = old
        if trace.answers is not None:
            found = dict(zip(asked, trace.answers, strict=True))
            trace.answers = [found.get(ask) for ask in range(len(question.asks))]
        self.work += trace.work
        self._target.missed |= trace.missed
        return trace.log_weight

    def densities(self) -> int:
        return self._trace.densities

    def _never(self, *_: object) -> NoReturn:
        """Its stages name no parameters, so nothing is rejuvenated."""
        raise AssertionError

    resume = size = is_real = nudge = accept = _never

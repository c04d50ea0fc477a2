"""The steps of a particle filter, and what it has learnt that it must remember between them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from blogc.analysis.stages import Stages

SHALLOW = 4  # of a family's depth: carrying more for the last queries is dearer than retracing
FEWEST_STAGES_FOR_MOVES = 8


@dataclass(frozen=True, eq=False)
class Schedule:
    """A step either weighs one stage of the evidence, or answers some queries."""

    observations: NDArray[np.int64]
    """The step of each row of the evidence."""
    queries: list[int]
    length: int
    moved: frozenset[str]
    """The families whose variables are rejuvenated."""
    dated: list[bool]
    """Whether each query is about something from before the last evidence that it is given."""

    @staticmethod
    def of(stages: Stages, *, filtered: bool) -> Schedule:
        count = max(stages.observations, default=-1) + 1
        given = list(stages.filtered) if filtered else [count] * len(stages.filtered)
        pauses = np.unique([*given, count])  # the last step never has evidence
        own = np.array(stages.observations, np.int64)
        return Schedule(
            own + np.searchsorted(pauses, own, side="right"),
            (given + np.searchsorted(pauses, given)).astype(int).tolist(),
            count + len(pauses),
            frozenset(stages.parameters if count >= FEWEST_STAGES_FOR_MOVES else ()),
            [oldest < latest for oldest, latest in zip(stages.oldest, given, strict=True)],
        )

    @property
    def most_queries(self) -> int:
        return max(Counter(self.queries).values(), default=0)


class Forgotten(Exception):
    """A step needs a variable that some particle has dropped."""

    def __init__(self, family: str, step: int) -> None:
        super().__init__(family, step)
        self.family, self.step = family, step


class TooManyParticles(Exception):
    """They do not fit the memory of one filter."""


@dataclass(slots=True)
class Retention:
    depths: Counter[str] = field(default_factory=Counter)
    """How many of each family's newest variables a particle carries from step to step."""
    retraces: bool = False
    """The last queries are answered from each particle's whole path."""

    def copy(self) -> Retention:
        return Retention(self.depths.copy(), self.retraces)

    def learn(self, miss: Forgotten, schedule: Schedule, before: Counter[str]) -> None:
        """`before` keeps the depths from before the last step first asked for more."""
        if miss.step == schedule.length - 1:
            before.setdefault(miss.family, self.depths[miss.family])
            if self.depths[miss.family] >= before[miss.family] + SHALLOW:
                self.retraces = True
                for family, depth in before.items():
                    self.depths[family] = depth
                return
        self.depths[miss.family] = max(1, 2 * self.depths[miss.family])

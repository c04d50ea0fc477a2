"""What the kinds of run share: their budgets, their seeds, and their interface.

Work is counted in variables evaluated, never in seconds, so a run takes the same course on every
machine and with any number of threads. Only the time budget can cut it short.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from threading import Event
from typing import Protocol

from blogc.runtime.results import Answer
from blogc.runtime.target import Target

LEAST_EFFECTIVE_SIZE = 400


@dataclass(slots=True)
class Clock:
    budget: float
    start: float
    compiling: float = 0.0

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.start - self.compiling


@dataclass(frozen=True, slots=True)
class Pace:
    """Amounts that suit the speed of a target."""

    goal: int
    """The effective sample size to stop at."""
    first_task: int
    task_work: int
    pilot_work: int
    search_work: int
    """To spend in looking for one world that fits the evidence."""
    chain_cost: int
    """The cost of a variable in a chain, against one drawn forward."""
    parallel: bool
    largest_task: int = 1 << 17


NATIVE = Pace(10_000, 64, 2_000_000, 20_000_000, 1_000_000_000, 8, parallel=True)
REPLAYED = Pace(1_000, 32, 10_000, 50_000, 200_000, 1, parallel=False)


@dataclass(frozen=True, slots=True)
class Setting:
    target: Target
    pace: Pace
    seed: int
    threads: int
    pool: Executor
    over: Event = field(default_factory=Event)
    """Tells long tasks that nobody waits for them any more."""

    def seed_for(self, *place: int | str) -> int:
        return derived_seed(self.seed, *place)


def derived_seed(*parts: object) -> int:
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


class NoWorld(Exception):
    """None of the worlds tried fits the evidence. The observation to blame is -1 if unknown."""

    def __init__(self, observation: int, tried: int) -> None:
        super().__init__(observation, tried)
        self.observation, self.tried = observation, tried


class Run(Protocol):
    method: str
    compile_seconds: float

    @property
    def count(self) -> int: ...

    @property
    def work(self) -> int: ...

    def advance(self) -> Iterator[bool]:
        """Sample until the count is reached, or for ever. True at each point fit to stop at."""

    def effective_size(self) -> float:
        """The least over the queries, and 0 if there is no estimate yet."""

    def answers(self) -> list[Answer]: ...

    def doubt(self) -> str:
        """Why the answers are not to be trusted however many samples they rest on, or ""."""

    def caveat(self) -> str:
        """A warning that holds even if there is no doubt, or ""."""

    def log_evidence(self) -> float | None: ...

"""A world that is a map from site names to values, made by replaying a model."""

from __future__ import annotations

import math
import random
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from blogc.runtime.limits import TOO_DEEP
from blogc.runtime.replay.columns import column
from blogc.runtime.replay.laws import Laws
from blogc.runtime.target import MAX_WATCHED, Engine, Samples, Snapshot
from blogc.runtime.world import Fault, Impossible

if TYPE_CHECKING:
    from blogc.runtime.replay.target import ReplayTarget

FAILED_OBSERVATION = "obs "  # and its number: the name of the site that rules a world out
BACKEND_LOCK = threading.Lock()  # a backend has one stack of handlers for all threads


@dataclass(frozen=True, slots=True)
class Latent:
    value: Any
    family: type
    """Of its distribution. A value is kept only while this stays the same."""
    log_probability: float
    is_real: bool

    @staticmethod
    def of(distribution: Any, value: Any, log_probability: float) -> Latent:
        real = value.ndim == 0 and not distribution.support.is_discrete
        return Latent(value, type(distribution), log_probability, real)


@dataclass(slots=True)
class Trace:
    latents: dict[str, Latent] = field(default_factory=dict)
    log_weight: float = 0.0
    densities: int = 0
    observed: int = 0
    answers: dict[str, Any] | None = None
    distributions: dict[str, Any] = field(default_factory=dict)
    """Of a chain's latent variables."""


class ReplayWorld:
    def __init__(self, target: ReplayTarget, chain: bool) -> None:
        self._target, self._chain = target, chain
        self._random = random.Random()
        self._backend = target.backend
        self._laws = Laws(self._backend)
        self._current = self._proposed = self._shortlisted = Trace()
        self._picked: set[str] = set()
        self._focused = ""
        self._values: list[Any] = []
        self._recorded: list[tuple[float, Trace]] = []
        self.work = 0
        self.blame = (0, 0)

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        if count == 0:  # a chain that has finished its batch before the others
            return
        self._random.seed(seed)
        self._laws = Laws(self._backend)
        self._recorded = []
        with BACKEND_LOCK, faults_of(self._target.model), self._backend.seeded(seed):
            done = engine(self, count)
        traces = [trace for _, trace in self._recorded]
        columns = [
            column([trace.answers[text] for trace in traces if trace.answers], kind)
            for text, kind in self._target.queries
        ]
        log_weights = np.array([log_weight for log_weight, _ in self._recorded], np.float64)
        yield Samples(log_weights, np.array([t.densities for t in traces], np.int64), columns, done)

    def snapshot(self) -> Snapshot:
        latents = self._current.latents
        return {
            name: float(latents[name].value.reshape(-1)[:1].sum())
            for name in [*latents][:MAX_WATCHED]
        }

    def random(self) -> float:
        return self._random.random() or 0.5

    def generate(self) -> float:
        self._replay({})
        self._current = self._proposed
        return self._current.log_weight

    def record(self, log_weight: float) -> bool:
        answers = Trace(densities=self._current.densities, answers=self._current.answers)
        self._recorded.append((log_weight, answers))
        return True

    def size(self) -> int:
        return len(self._proposed.latents)

    def pick(self, index: int) -> None:
        self._picked.add(list(self._current.latents)[index])

    def redraw(self) -> float:
        old = self._current.latents
        log_ratio = self._replay({name: old[name] for name in old if name not in self._picked})
        return log_ratio if self._picked <= self._proposed.latents.keys() else -math.inf

    def regenerate(self) -> float:
        return self._replay({})

    def accept(self) -> None:
        self._current, self._picked = self._proposed, set()

    def revert(self) -> None:
        self._proposed, self._picked = self._current, set()

    def log_joint(self) -> float:
        latents = self._current.latents.values()
        return self._current.log_weight + sum(latent.log_probability for latent in latents)

    def focus(self, index: int, most: int) -> int:
        name = self._focused = list(self._current.latents)[index]
        distribution, value = self._current.distributions[name], self._current.latents[name].value
        values = self._laws.values(distribution, value, most)
        self._values = sorted(values, key=lambda other: bool(other != value))
        return len(values)

    def assign(self, number: int) -> float:
        old = self._current.latents
        assigned = replace(old[self._focused], value=self._values[number])
        return self._replay(old | {self._focused: assigned})

    def shortlist(self, proposed: bool) -> None:
        self._shortlisted = self._proposed if proposed else self._current

    def recall(self) -> None:
        self._current = self._proposed = self._shortlisted

    def _replay(self, keep: dict[str, Latent]) -> float:
        """Run the model, reusing the values in `keep`. Gives the log ratio to the current world."""
        old, new = self._current, Trace()
        self._proposed = new
        self.work += 1
        rescored = 0.0

        def visit(name: str, distribution: Any, observed: Any) -> Any:
            nonlocal rescored
            self.work += 1
            if observed is not None:
                return self._observe(name, distribution, observed)
            if (kept := keep.get(name)) and kept.family is type(distribution):
                value = kept.value
                log_probability = self._laws.possible_score(distribution, value)
                rescored += log_probability - kept.log_probability
            else:
                value = self._laws.draw(distribution)
                log_probability = self._laws.score(distribution, value) if self._chain else 0.0
            new.latents[name] = Latent.of(distribution, value, log_probability)
            if self._chain:
                new.distributions[name] = distribution
            return value

        try:
            with self._backend.handler(visit):
                new.answers = self._target.model()
        except Impossible:
            new.log_weight = -math.inf
            return -math.inf
        if old.answers is not None and new.densities != old.densities:
            return math.inf if new.densities < old.densities else -math.inf
        return new.log_weight - old.log_weight + rescored

    def _observe(self, name: str, distribution: Any, value: Any) -> Any:
        new = self._proposed
        new.observed += 1
        if name.startswith(FAILED_OBSERVATION):
            self.blame = max(self.blame, (new.observed, int(name[len(FAILED_OBSERVATION) :]) - 1))
            raise Impossible
        log_probability = self._laws.score(distribution, value)
        if log_probability == -math.inf:
            return self._laws.draw(distribution)  # fails the observation's test, which names it
        new.log_weight += log_probability
        new.densities += not distribution.support.is_discrete
        return value


@contextmanager
def faults_of(model: Callable[[], Any]) -> Iterator[None]:
    """Turns what a model raises into a `Fault` with its lines."""
    try:
        yield
    except (ArithmeticError, MemoryError, RecursionError, ValueError) as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_globals is model.__globals__]
        endless = isinstance(error, RecursionError) and "recursion depth" in str(error)
        raise Fault(TOO_DEEP if endless else " ".join(str(error).split()), *lines[-20:]) from None

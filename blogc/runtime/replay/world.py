"""A world that is a map from site names to values, made by replaying a model."""

from __future__ import annotations

import importlib
import math
import random
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blogc.runtime.limits import INFINITE_DENSITY, TOO_DEEP
from blogc.runtime.native.layout import NULL
from blogc.runtime.native.tables import word_of
from blogc.runtime.replay.laws import Backend, Laws
from blogc.runtime.target import MAX_WATCHED, Column, Engine, Kind, Sampler, Samples, Snapshot
from blogc.runtime.values import spell
from blogc.runtime.world import Fault, Impossible

FAILED_OBSERVATION = "obs "  # and its number: the name of the site that rules a world out
_BACKEND_LOCK = threading.Lock()  # a backend has one stack of handlers for all threads


@dataclass(frozen=True)
class ReplayTarget:
    name: str
    model: Callable[[], dict[str, Any]]
    queries: Sequence[tuple[str, Kind]]
    backend: Backend

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        return lambda: ReplayWorld(self, chain)


def replay_target(
    name: str, model: Callable[[], dict[str, Any]], queries: Sequence[tuple[str, Kind]]
) -> ReplayTarget:
    backend = importlib.import_module(f"blogc.runtime.replay.{name}_backend")
    return ReplayTarget(name, model, queries, backend.Backend())


@dataclass(frozen=True, slots=True)
class Latent:
    value: Any
    family: type
    """Of its distribution. A value is kept only while this stays the same."""
    log_probability: float


@dataclass(slots=True)
class Trace:
    latents: dict[str, Latent] = field(default_factory=dict)
    log_weight: float = 0.0
    densities: int = 0
    observed: int = 0
    answers: dict[str, Any] | None = None


class ReplayWorld:
    def __init__(self, target: ReplayTarget, chain: bool) -> None:
        self._target, self._chain = target, chain
        self._random = random.Random()
        self._laws = Laws(target.backend)
        self._current = self._proposed = Trace()
        self._picked: set[str] = set()
        self._recorded: list[tuple[float, Trace]] = []
        self.work = 0
        self.blame = (0, 0)

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        self._random.seed(seed)
        self._laws = Laws(self._target.backend)
        self._recorded = []
        with _BACKEND_LOCK, self._target.backend.seeded(seed):
            done = engine(self, count)
        traces = [trace for _, trace in self._recorded]
        columns = [
            _column([trace.answers[text] for trace in traces if trace.answers], kind)
            for text, kind in self._target.queries
        ]
        log_weights = np.array([log_weight for log_weight, _ in self._recorded], np.float64)
        yield Samples(log_weights, np.array([t.densities for t in traces], np.int64), columns, done)

    def snapshot(self) -> Snapshot:
        latents = self._current.latents
        return {name: float(latents[name].value) for name in [*latents][:MAX_WATCHED]}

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
                if (log_probability := self._score(distribution, value)) == -math.inf:
                    raise Impossible
                rescored += log_probability - kept.log_probability
            else:
                value = self._laws.draw(distribution)
                log_probability = self._laws.score(distribution, value) if self._chain else 0.0
            new.latents[name] = Latent(value, type(distribution), log_probability)
            return value

        try:
            with self._target.backend.handler(visit):
                new.answers = self._target.model()
        except Impossible:
            new.log_weight = -math.inf
            return -math.inf
        except (ArithmeticError, MemoryError, RecursionError, ValueError) as error:
            raise _fault(error, self._target.model) from None
        if old.answers is not None and new.densities != old.densities:
            return math.inf if new.densities < old.densities else -math.inf
        return new.log_weight - old.log_weight + rescored

    def _observe(self, name: str, distribution: Any, value: Any) -> Any:
        new = self._proposed
        new.observed += 1
        if name.startswith(FAILED_OBSERVATION):
            self.blame = max(self.blame, (new.observed, int(name[len(FAILED_OBSERVATION) :]) - 1))
            raise Impossible
        log_probability = self._score(distribution, value)
        if log_probability == -math.inf:
            return self._laws.draw(distribution)  # fails the observation's test, which names it
        new.log_weight += log_probability
        new.densities += not distribution.support.is_discrete
        return value

    def _score(self, distribution: Any, value: Any) -> float:
        if not (log_probability := self._laws.score(distribution, value)) < math.inf:
            raise ValueError(INFINITE_DENSITY)
        return log_probability


def _column(values: list[Any], kind: Kind) -> Column:
    if kind == "label":
        codes: dict[str, int] = {}
        words = [codes.setdefault(spell(value), len(codes)) for value in values]
        return Column(np.array(words, np.int64), list(codes).__getitem__)
    encode: Callable[[Any], int] = int if kind == "integer" else lambda x: word_of(float(x))
    words = [NULL if value is None else encode(value) for value in values]
    if kind == "integer" and any(abs(value or 0) > 9 * 10**18 for value in values):
        raise Fault("an answer does not fit an Integer, whose limit is 9e18")
    decode = int if kind == "integer" else lambda word: float(np.int64(word).view(np.float64))
    return Column(np.array(words, np.int64), lambda x: spell(None if x == NULL else decode(x)))


def _fault(error: Exception, model: Callable[[], Any]) -> Fault:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals is model.__globals__]
    endless = isinstance(error, RecursionError) and "recursion depth" in str(error)
    return Fault(TOO_DEEP if endless else " ".join(str(error).split()), *lines[-20:])

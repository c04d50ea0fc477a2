"""Particles for a Pyro or NumPyro program that offers its evidence and queries one by one.

A particle is a part of the program's `WORLD`. It forgets as those of `native.particles` do.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from blogc.runtime import smc
from blogc.runtime.replay.columns import column
from blogc.runtime.replay.laws import Laws
from blogc.runtime.replay.world import BACKEND_LOCK, FAILED_OBSERVATION, Latent, faults_of
from blogc.runtime.schedule import Forgotten, Retention, Schedule
from blogc.runtime.target import Column
from blogc.runtime.world import Impossible

if TYPE_CHECKING:
    from blogc.runtime.replay.target import ReplayTarget

Key = tuple[Any, ...]
"""A variable: its function, then its arguments."""


@dataclass(frozen=True, slots=True)
class _Particle:
    recent: dict[Key, Any] = field(default_factory=dict)
    clamps: dict[Key, Any] = field(default_factory=dict)
    parameters: dict[str, Latent] = field(default_factory=dict)
    path: tuple[Any, dict[str, Latent]] | None = None
    """The earlier path, and the other variables that one step drew."""


@dataclass(slots=True)
class _Pass:
    """What one evaluation has done, and for a retrace what it is to reuse."""

    kept: dict[str, Latent] | None = None
    picked: str = ""
    shift: float = 0.0
    drawn: dict[str, Latent] = field(default_factory=dict)
    log_weight: float = 0.0
    densities: int = 0


class ReplaySwarm:
    def __init__(self, target: ReplayTarget) -> None:
        self._target, self._backend = target, target.backend
        program = target.model.__globals__
        self._world, self._clamps, self._tests = (program[n] for n in ("WORLD", "CLAMPS", "TESTS"))
        self._observations: list[Callable[[], None]] = list(program["evidence"]())
        self._queries = [program["QUERIES"][text] for text, _ in target.queries]
        self._constant_tests: dict[int, Callable[[], bool]] = {}
        self._constant_clamps: dict[Key, Any] = {}
        self._random = random.Random()
        self._pass = _Pass()
        self.work, self.blame = 0, (0, 0)
        self._clamp_constant_evidence()

    def start(self, count: int, seed: int, schedule: Schedule, retention: Retention) -> None:
        self._random.seed(seed)
        self._schedule, self._retention = schedule, retention
        self._rows: list[list[int]] = [[] for _ in range(schedule.length)]
        self._asked: list[list[int]] = [[] for _ in range(schedule.length)]
        for lists, steps in ((self._rows, schedule.observations), (self._asked, schedule.queries)):
            for number, step in enumerate(steps):
                lists[step].append(number)
        self._new = [_Particle()] * count
        self._answers: list[list[Any]] = [[]] * count
        self._dropped: set[Key] = set()
        self._dropping: set[Key] = set()

    def advance(self, first: int, last: int, population: smc.Population) -> int:
        self._laws = Laws(self._backend)
        with self._running(self._visit), self._backend.seeded(self._random.getrandbits(63)):
            self._clamps.update(self._constant_clamps)
            arrays: Any = population
            with np.errstate(invalid="ignore"):
                return smc.particle_filter(self, len(self._new), first, last, *arrays)

    def columns(self, queries: Sequence[int], alive: NDArray[np.bool_]) -> list[Column]:
        rows = [self._answers[particle] for particle in np.flatnonzero(alive)]
        kinds = (self._target.queries[query][1] for query in queries)
        return [column([row[place] for row in rows], kind) for place, kind in enumerate(kinds)]

    # What the filter asks of its world.

    def random(self) -> float:
        return self._random.random() or 0.5

    def has_evidence(self, step: int) -> bool:
        return bool(self._rows[step])

    def begin_step(self, step: int) -> None:
        self._step, self._old, self._new = step, self._new, [_Particle()] * len(self._new)
        self._dropped |= self._dropping
        self._dropping = set()

    def extend(self, parent: int, particle: int) -> float:
        old, last = self._old[parent], self._step == self._schedule.length - 1
        whole = last and self._retention.retraces
        if whole:
            self._retrace(_Pass(_recalled(old)))
        else:
            self._enter(old)
        self._pass, loaded = _Pass(), len(self._world)
        try:
            self._answers[particle] = self._run_step(self._step)
        except Impossible:
            return -math.inf
        finally:
            for key in islice(self._world, loaded, None):
                if key in self._dropped and not whole:
                    raise Forgotten(key[0].__name__, self._step)
        drawn = self._pass.drawn
        own = {name: drawn.pop(name) for name in [*drawn] if self._is_parameter(name)}
        keeps_path = drawn and (self._retention.retraces or self._schedule.moved)
        self._save(particle, old.parameters | own, (old.path, drawn) if keeps_path else old.path)
        return self._pass.log_weight

    def densities(self) -> int:
        return self._pass.densities

    def resume(self, parent: int, particle: int) -> None:
        self._resumed, self._particle = self._old[parent], particle
        self._names = list(self._resumed.parameters)
        self._retrace(_Pass(_recalled(self._resumed)))
        self.accept()

    def size(self) -> int:
        return len(self._names)

    def is_real(self, index: int) -> bool:
        return self._current.drawn[self._names[index]].is_real

    def nudge(self, index: int, shift: float) -> float:
        old, name = self._current, self._names[index]
        new = _Pass(old.drawn, name, shift)
        if not self._retrace(new) or new.densities != old.densities:
            return -math.inf
        drawn = new.drawn[name].log_probability - old.drawn[name].log_probability
        return new.log_weight - old.log_weight - (0.0 if shift else drawn)

    def accept(self) -> None:
        self._current = self._pass
        parameters = {name: self._pass.drawn[name] for name in self._names}
        self._save(self._particle, parameters, self._resumed.path)

    # The rest.

    @contextmanager
    def _running(self, visit: Callable[[str, Any, Any], Any]) -> Iterator[None]:
        with BACKEND_LOCK, faults_of(self._target.model), self._backend.handler(visit):
            self._clamps.clear()
            yield

    def _clamp_constant_evidence(self) -> None:
        def refuse(*_: Any) -> None:
            raise Impossible

        with self._running(refuse):
            for number, observation in enumerate(self._observations):
                self._enter(_Particle())
                with suppress(Impossible):
                    observation()
                if not self._world:
                    self._constant_tests[number] = self._tests.pop()
                    fresh = len(self._clamps) - len(self._constant_clamps)
                    self._constant_clamps.update(islice(reversed(self._clamps.items()), fresh))

    def _enter(self, particle: _Particle) -> None:
        self.work += 1
        self._world.clear()
        self._world.update(particle.recent)
        while len(self._clamps) > len(self._constant_clamps):
            self._clamps.popitem()
        self._clamps.update(particle.clamps)

    def _run_step(self, step: int) -> list[Any]:
        self._tests.clear()
        for number in self._rows[step]:
            self.blame = step, number
            if number in self._constant_tests:
                self._tests.append(self._constant_tests[number])
            else:
                self._observations[number]()
        for number, test in zip(self._rows[step], self._tests, strict=True):
            self.blame = step, number
            if not test():
                raise Impossible
        return [self._queries[query]() for query in self._asked[step]]

    def _retrace(self, attempt: _Pass) -> bool:
        self._enter(_Particle())
        self._pass = attempt
        try:
            for step in range(self._step):
                self._run_step(step)
        except Impossible:
            return False
        return len(attempt.drawn) == len(attempt.kept or ())

    def _save(self, particle: int, parameters: dict[str, Latent], path: Any) -> None:
        depths, counts = self._retention.depths, Counter[str]()
        for key in reversed([*self._world]):
            counts[family := key[0].__name__] += 1
            if counts[family] > depths[family]:
                del self._world[key]
                self._dropping.add(key)
        moving = (key for key in self._world if key in self._clamps)
        clamps = {key: self._clamps[key] for key in moving if key not in self._constant_clamps}
        self._new[particle] = _Particle(dict(self._world), clamps, parameters, path)

    def _is_parameter(self, name: str) -> bool:
        return name in self._schedule.moved or name.partition("(")[0] in self._schedule.moved

    def _visit(self, name: str, distribution: Any, observed: Any) -> Any:
        self.work += 1
        this, laws = self._pass, self._laws
        if observed is not None:
            if name.startswith(FAILED_OBSERVATION):
                raise Impossible
            this.log_weight += laws.possible_score(distribution, observed)
            this.densities += not distribution.support.is_discrete
            return observed
        if this.kept is None:
            this.drawn[name] = Latent.of(distribution, laws.draw(distribution), 0.0)
            return this.drawn[name].value
        kept = this.kept.get(name)
        if kept is None or kept.family is not type(distribution):
            raise Impossible
        value = kept.value
        if name == this.picked:
            value = value + this.shift if this.shift else laws.draw(distribution)
        this.drawn[name] = Latent.of(distribution, value, laws.possible_score(distribution, value))
        this.log_weight += this.drawn[name].log_probability
        return value


def _recalled(particle: _Particle) -> dict[str, Latent]:
    found, path = dict(particle.parameters), particle.path
    while path:
        path, drawn = path
        found |= drawn
    return found

"""Worlds that are resolved lazily, and a tree that remembers how each went.

A proof is a function of the choices that it meets, in the order in which it meets them. So a world
is a path through a tree, and only a path that is new needs the resolver.
"""

from __future__ import annotations

import math
import random
from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic.bindings import mark, undo
from blogc.logic.effort import EFFORT, MAX_STEPS, Exhausted
from blogc.logic.errors import FAULTS, placed
from blogc.logic.laws import Key
from blogc.logic.machine import Machine
from blogc.logic.procedures import Procedure
from blogc.logic.questions import Question, fits, reply
from blogc.logic.sampling import Sampling, log_density
from blogc.logic.scene import SELECTION, Law

MAX_REMEMBERED = 1_000_000  # variables, in all the worlds of one tree
RARE = 1e-7  # the probability of a world that is unlikely to come again
STEPS_PER_WORK = 4
NOTHING: Mapping[Hashable, Any] = {}


class Dice:
    def __init__(self, seed: int = 0) -> None:
        self._generator = random.Random()
        self.random = self._generator.random
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._generator.seed(seed)
        self._words = [self._generator.getrandbits(63)]

    def draw(self, law: Law) -> Any:
        if law.family == SELECTION:
            return bisect_right(_edges(law.params), self.random())
        return DISTRIBUTIONS[law.family].draw(self._words, *law.params)


@lru_cache(maxsize=1024)
def _edges(chances: tuple[float, ...]) -> list[float]:
    """Between the places of a selection. Rounding never gives one that has no chance."""
    while not chances[-1]:
        chances = chances[:-1]
    return [*accumulate(chances[:-1])]


class Haste(NamedTuple):
    """The procedures whose tables are not worth their cost, for goals of up to so many steps."""

    untabled: frozenset[Procedure] = frozenset()
    steps: int = 0


NO_HASTE = Haste()


@dataclass(eq=False, slots=True)
class Trace:
    """One world. It is also the `Source` from which that is drawn."""

    dice: Dice
    kept: Mapping[Hashable, Any] = field(default_factory=dict)
    latents: dict[Hashable, Any] = field(default_factory=dict)
    laws: list[Law] = field(default_factory=list)
    log_weight: float = 0.0
    densities: int = 0
    answers: list[Any] | None = None
    """None if it does not fit the evidence."""
    reached: int = 0
    """The last observation that was tried."""
    work: int = 1
    missed: bool = False
    _log_prior: float | None = None

    def sample(self, key: Key, law: Law) -> Any:
        drawn = self.kept.get(key)
        self.latents[key] = drawn = self.dice.draw(law) if drawn is None else drawn
        self.laws.append(law)
        return drawn

    def observe(self, key: Key, law: Law, observed: Any, log_density: float) -> None:
        self.log_weight += log_density
        self.densities += 1

    def weigh(self, key: Key, log_weight: float) -> None:
        self.log_weight += log_weight

    @property
    def log_joint(self) -> float:
        if self._log_prior is None:
            self._log_prior = sum(map(log_density, self.laws, self.latents.values()))
        return self._log_prior + self.log_weight

    def run(
        self, scene: Sampling, question: Question, rows: range, asks: Any, haste: Haste = NO_HASTE
    ) -> None:
        """Observes some rows of the evidence and, if they fit, answers `asks`."""
        outer, scene.untabled = EFFORT.left, haste.untabled
        try:
            with scene:
                for self.reached in rows:
                    if not self._step(scene, fits, question.evidence[self.reached], haste):
                        self.log_weight = -math.inf
                        return
                self.answers = [self._step(scene, reply, ask, haste) for ask in asks]
        finally:
            self.work += len(self.latents)
            self.kept, self.missed, EFFORT.left = NOTHING, scene.missed, outer

    def _step(self, scene: Sampling, take: Callable[..., Any], step: Any, haste: Haste) -> Any:
        """If it runs long without tables, it may be looping. It is then taken again with them."""
        start, before = mark(), (scene.steps, scene.observation)
        EFFORT.left = allowed = haste.steps if scene.untabled else MAX_STEPS
        try:
            return take(scene, step)
        except FAULTS as error:
            if not (scene.untabled and isinstance(error, Exhausted | RecursionError)):
                raise placed(error, step.span) from None
        finally:
            self.work += (allowed - EFFORT.left) // STEPS_PER_WORK
        undo(start)
        scene.untabled, (scene.steps, scene.observation) = (), before
        return self._step(scene, take, step, haste)


class _Fork:
    """A choice that every world which gets here makes next."""

    __slots__ = ("children", "edges", "key", "law", "parent", "value")

    def __init__(self, key: Hashable, law: Law, parent: _Fork | None, value: Any) -> None:
        self.key, self.law, self.parent, self.value = key, law, parent, value
        self.edges = _edges(law.params) if law.family == SELECTION else None
        self.children: dict[Any, Any] = {}


class Tree:
    def __init__(self, machine: Machine, question: Question, haste: Haste = NO_HASTE) -> None:
        self._machine, self._question = machine, question
        self.haste = haste
        self._root: Any = None
        self._room = MAX_REMEMBERED
        self.spent = 0
        """The work of the worlds that had to be resolved."""

    def world(self, dice: Dice, kept: Mapping[Hashable, Any] = NOTHING) -> Trace:
        """With the `kept` values where it needs them, and others drawn."""
        node, fork, value, uniform = self._root, None, None, dice.random
        while type(node) is _Fork:
            fork = node
            if not kept or (value := kept.get(node.key)) is None:
                edges = node.edges
                value = dice.draw(node.law) if edges is None else bisect_right(edges, uniform())
            node = node.children.get(value)
        return node or self._resolve(dice, kept, fork, value)

    def _resolve(
        self, dice: Dice, kept: Mapping[Hashable, Any], fork: _Fork | None, value: Any
    ) -> Trace:
        path: dict[Hashable, Any] = {}
        above, own = fork, value
        while above is not None:
            path[above.key] = own
            own, above = above.value, above.parent
        question, trace = self._question, Trace(dice, {**kept, **path} if kept else path)
        scene = Sampling(self._machine, trace)
        trace.run(scene, question, range(len(question.evidence)), question.asks, self.haste)
        self.spent += trace.work
        if self._room > 0 and (steps := _worth_keeping(trace, path, bool(kept))) is not None:
            self._room -= 4 + len(trace.latents)
            for key, law, drawn in steps:
                fork, value = self._attach(_Fork(key, law, fork, value), fork, value), drawn
            self._attach(trace, fork, value)
        return trace

    def _attach(self, node: Any, fork: _Fork | None, value: Any) -> Any:
        if fork:
            fork.children[value] = node
        else:
            self._root = node
        return node


def _worth_keeping(trace: Trace, path: Mapping[Hashable, Any], chained: bool) -> Any:
    """Its steps after the `path`, or None. A chain comes back even to an improbable world."""
    steps, chance = [*zip(trace.latents, trace.laws, trace.latents.values(), strict=True)], 1.0
    for place, (key, law, drawn) in enumerate(steps):
        chance *= law.params[drawn] if law.family == SELECTION and not chained else 1.0
        if type(drawn) is not int or chance < RARE or (place < len(path) and key not in path):
            return None
    return steps[len(path) :] if len(steps) >= len(path) else None

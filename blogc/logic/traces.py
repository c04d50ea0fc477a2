"""Worlds that are resolved lazily, and a tree that remembers how each went.

A proof is a function of the choices that it meets, in the order in which it meets them. So a world
is a path through a tree, and only a path that is new needs the resolver.
"""

from __future__ import annotations

import math
import random
from bisect import bisect_right
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic.effort import EFFORT, MAX_STEPS, Exhausted
from blogc.logic.errors import LogicError, placed
from blogc.logic.laws import Key
from blogc.logic.machine import Machine
from blogc.logic.questions import Question, answer, fits
from blogc.logic.sampling import Sampling, log_density
from blogc.logic.scene import SELECTION, Law

MAX_REMEMBERED = 1_000_000  # variables, in all the worlds of one tree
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
            return bisect_right(_edges(law), self.random())
        return DISTRIBUTIONS[law.family].draw(self._words, *law.params)


def _edges(law: Law) -> list[float]:
    """Between the places of a selection. Rounding never gives one that has no chance."""
    chances = [*law.params]
    while not chances[-1]:
        chances.pop()
    return [*accumulate(chances[:-1])]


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

    def run(self, scene: Sampling, question: Question, rows: range, asks: Any) -> None:
        """Observes some rows of the evidence and, if they fit, answers `asks`."""
        outer, EFFORT.left = EFFORT.left, MAX_STEPS
        try:
            with scene:
                for self.reached in rows:
                    if not fits(scene, step := question.evidence[self.reached]):
                        self.log_weight = -math.inf
                        return
                self.answers = []
                for step in asks:
                    goals = scene.machine.call(step.goal)
                    self.answers.append(answer(scene, goals, step.how, step.template))
        except (LogicError, Exhausted, ArithmeticError, RecursionError) as error:
            raise placed(error, step.span) from None
        finally:
            self.work += len(self.latents) + (MAX_STEPS - EFFORT.left) // STEPS_PER_WORK
            self.kept, self.missed, EFFORT.left = NOTHING, scene.missed, outer


class _Fork:
    """A choice that every world which gets here makes next."""

    __slots__ = ("children", "edges", "key", "law", "parent", "value")

    def __init__(self, key: Hashable, law: Law, parent: _Fork | None, value: Any) -> None:
        self.key, self.law, self.parent, self.value = key, law, parent, value
        self.edges = _edges(law) if law.family == SELECTION else None
        self.children: dict[Any, Any] = {}


class Tree:
    def __init__(self, machine: Machine, question: Question) -> None:
        self._machine, self._question = machine, question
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
        path, above, own = {}, fork, value
        while above:
            path[above.key] = own
            above, own = above.parent, above.value
        question, trace = self._question, Trace(dice, {**kept, **path})
        scene = Sampling(self._machine, trace)
        trace.run(scene, question, range(len(question.evidence)), question.asks)
        self.spent += trace.work
        if self._room > 0 and all(type(drawn) is int for drawn in trace.latents.values()):
            self._room -= 4 + len(trace.latents)
            steps = [*zip(trace.latents.items(), trace.laws, strict=True)][len(path) :]
            for (key, drawn), law in steps:
                fork, value = self._attach(_Fork(key, law, fork, value), fork, value), drawn
            self._attach(trace, fork, value)
        return trace

    def _attach(self, node: Any, fork: _Fork | None, value: Any) -> Any:
        if fork:
            fork.children[value] = node
        else:
            self._root = node
        return node

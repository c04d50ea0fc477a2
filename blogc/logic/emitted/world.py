"""One world of an emitted program: its evidence, and then its queries."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

from blogc.frontend.prolog import write
from blogc.ir.rules import Goal
from blogc.ir.terms import NIL, Term, Var, make_list, split_list
from blogc.logic.emitted.sites import Sites
from blogc.logic.observing import observe
from blogc.logic.questions import How, answer
from blogc.logic.readings import Reading
from blogc.logic.sampling import Sampling
from blogc.logic.scene import Goals


class World:
    def __init__(self, scene: Sampling, sites: Sites) -> None:
        self._scene, self._sites = scene, sites
        self._possible = True
        """Once it is not, nothing more is proved, as that may have no meaning."""

    def observe(
        self,
        goal: Callable[[], Goals],
        holds: bool = True,
        weighing: Container[str] = (),
        numbers: Sequence[float] = (),
    ) -> None:
        """`weighing` has the labels of the discrete choices to weight by, and not to draw.

        `numbers` are those in the goal, which tell a constraint what is observed.
        """
        if self._possible and not observe(self._scene, goal, holds, weighing, numbers):
            self._possible = False
            self._sites.rule_out(self._scene.observation)

    def holds(self, goals: Goals) -> bool:
        return bool(self._answer(goals, How.HOLDS))

    def instances(self, template: Term, goals: Goals) -> Instances:
        return Instances(self._answer(goals, How.SET, template) or {})

    def first(self, variables: Sequence[Var], goals: Goals) -> First:
        return First(self._answer(goals, How.FIRST, make_list(variables)))

    def ask(self, goal: Goal) -> Any:
        """Whether it holds or, if it names variables, their values in its first answer or None."""
        names = {var: name for var, name in goal.names.items() if not name.startswith("_")}
        goals = self._scene.machine.call(goal.term)
        if not names:
            return self.holds(goals)
        found = self.first([*names], goals).values
        return found and dict(zip(names.values(), _plain(found), strict=True))

    def _answer(self, goals: Goals, how: How, template: Term = None) -> Any:
        return answer(self._scene, goals, how, template) if self._possible else None


@dataclass(frozen=True, slots=True)
class Instances:
    """Those of a goal that hold."""

    _found: Any

    def __contains__(self, instance: Term) -> bool:
        return bool(Reading.of_instance("", 0, instance).of(self._found))


@dataclass(frozen=True, slots=True)
class First:
    """A goal's first answer. A `path` is a variable's place, and then places within its lists."""

    values: Term
    """None if there is no answer."""

    def number(self, *path: int) -> Any:
        return Reading("the answer", 0, "real", path=path).of(self.values)

    def text(self, *path: int) -> Any:
        return Reading("the answer", 0, "label", path=path).of(self.values)


class Numbered:
    """The labels of the choices with these numbers, where they are too many to list."""

    def __init__(self, *numbers: range) -> None:
        self._numbers = numbers

    def __contains__(self, label: Any) -> bool:
        _, mark, number = label.rpartition("#")
        return bool(mark) and any(int(number) in each for each in self._numbers)


def _plain(term: Term) -> Any:
    if isinstance(term, int | float):
        return float(term) if isinstance(term, float) else term
    items, end = split_list(term)
    return [*map(_plain, items)] if end == NIL else write(term)

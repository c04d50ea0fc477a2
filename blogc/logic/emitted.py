"""What a Pyro or NumPyro program imports: terms, unification, and its `Program`."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from blogc.diagnostics import NOWHERE, Source
from blogc.frontend import prolog
from blogc.ir.rules import HEADS, Choice, Clause
from blogc.ir.terms import Term, Var, compound, make_list
from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic import questions
from blogc.logic.effort import MAX_STEPS, allowing
from blogc.logic.errors import located
from blogc.logic.laws import Key
from blogc.logic.machine import LOCK, Machine
from blogc.logic.observing import observe
from blogc.logic.procedures import Code, Procedure
from blogc.logic.questions import How
from blogc.logic.readings import Reading
from blogc.logic.sampling import Sampling
from blogc.logic.scene import SELECTION, USER, Goals, Law
from blogc.runtime.target import Kind

Site = Callable[..., Any]


class Program:
    """`text` has the directives, and the clauses that other clauses inspect or change."""

    def __init__(self, text: str = "") -> None:
        self.machine = Machine(prolog.read([Source("<program>", text)]))

    def predicate(
        self, name: str, *, tabled: bool = False, certain: bool = False
    ) -> Callable[[Code], Procedure]:
        """A `tabled` one remembers its answers, and may need itself. A `certain` one has the same
        answers in every world."""

        def define(function: Code) -> Procedure:
            procedure = self._procedure(name, function.__code__.co_argcount)
            procedure.code, procedure.tabled, procedure.certain = function, tabled, certain
            return procedure

        return define

    def facts(self, name: str, arity: int, rows: Sequence[Sequence[Term]]) -> Procedure:
        """A row has a fact's arguments and then, if it is uncertain, its chance and number."""
        clauses = []
        for row in rows:
            head = compound(name, *row[:arity]) if arity else name
            choice = Choice(row[-1] - 1, (HEADS, row[-2]), (), (head,)) if row[arity:] else None
            clauses.append(Clause(head, "true", NOWHERE, {}, choice, 0))
        (procedure := self._procedure(name, arity)).replace(clauses)
        return procedure

    def _procedure(self, name: str, arity: int) -> Procedure:
        key = name, arity
        return self.machine.procedures.setdefault(key, Procedure(self.machine, key, []))

    def provided(self, name: str, arity: int) -> Code:
        """A predicate that has no function here: a built-in one, or one of the library."""
        return self.machine.lookup((name, arity))[0]

    def call(self, goal: Term) -> Goals:
        return self.machine.call(goal)

    @contextmanager
    def world(self, sites: Mapping[str, Site], do: Sequence[Term] = ()) -> Iterator[World]:
        """`sites` has a function that samples each law, and one for a `Weight`."""
        source = _Sites(sites)
        with LOCK, located(), allowing(MAX_STEPS), self.machine.intervening(do):
            with Sampling(self.machine, source) as scene:
                yield World(scene, source)


def term(text: str) -> Term:
    """For a term that is too deep to write out in Python."""
    return prolog.read_term(text)[0]


@dataclass
class World:
    scene: Sampling
    source: _Sites
    possible: bool = True
    """Once it is not, nothing more is proved, as that may have no meaning."""

    def observe(
        self, goal: Callable[[], Goals], holds: bool = True, weighing: Container[str] = ()
    ) -> None:
        """`weighing` has the labels of the discrete choices to weight by, and not to draw."""
        if self.possible and not observe(self.scene, goal, holds, weighing):
            self.possible = False
            self.source.sites["Weight"](f"obs {self.scene.observation + 1}", -math.inf)

    def holds(self, goals: Goals) -> bool:
        return self.possible and questions.answer(self.scene, goals, How.HOLDS)

    def answers(self, template: Term, goals: Goals) -> Callable[[Term], bool]:
        """A test of whether an instance of the template is among them."""
        found = questions.answer(self.scene, goals, How.SET, template) if self.possible else {}
        return lambda instance: bool(Reading.of_instance("", 0, instance).of(found))

    def first(self, variables: Sequence[Var], goals: Goals) -> Callable[..., Any]:
        """Gives a variable's value in the first answer, or a part of that, by their places."""
        template = make_list(variables)
        found = questions.answer(self.scene, goals, How.FIRST, template) if self.possible else None

        def part(*path: int, kind: Kind = "real") -> Any:
            return Reading("the answer", 0, kind, path=path).of(found)

        return part


@dataclass(frozen=True)
class _Sites:
    sites: Mapping[str, Site]

    def sample(self, key: Key, law: Law) -> Any:
        drawn = self.sites[law.family](site_name(key), *law.params)
        whole = law.family == SELECTION or not DISTRIBUTIONS[law.family].continuous
        return int(drawn) if whole else float(drawn)

    def observe(self, key: Key, law: Law, observed: Any, log_density: float) -> None:
        if law.family == USER:  # a rate is its own density at 0
            self.sites["Exponential"](site_name(key), math.exp(log_density), obs=0.0)
        else:
            self.sites[law.family](site_name(key), *law.params, obs=observed)

    def weigh(self, key: Key, log_weight: float) -> None:
        self.sites["Weight"](site_name(key), log_weight)


def site_name(key: Key) -> str:
    """Such as `heads#1(coin)`. Chances that are a part of the key are left to the distribution."""
    label, values, *parts = key
    name = label + f"({','.join(prolog.write(_readable(own)) for own in values)})" * bool(values)
    return " ".join([name, *(str(part) for part in parts if type(part) is not tuple)])


def _readable(part: Any) -> Term:
    if type(part) is not tuple or not part:
        return part or "[]" if type(part) is tuple else part
    if part[0] is None:
        return "$unbound", part[1]
    own = [*map(_readable, part)]
    return tuple(own) if type(part[0]) is str and len(part) > 1 else make_list(own)

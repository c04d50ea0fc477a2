"""What an emitted program must hold: which predicates, laws, directives and clauses as data."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from blogc.frontend.prolog import write
from blogc.ir.rules import DENSITIES, Clause
from blogc.ir.terms import (
    Indicator,
    Term,
    Var,
    has_functor,
    indicator,
    is_compound,
    make_list,
    variables,
)
from blogc.logic.builtins.table import BUILTINS
from blogc.logic.callgraph import CHANGES, UNKNOWN
from blogc.logic.emitted.program import INSPECTING
from blogc.logic.laws import families
from blogc.logic.machine import Machine, library
from blogc.logic.questions import Question
from blogc.logic.scene import SELECTION

_RANDOM = ("random", "maybe")
_CONSULTED = {"user": "disc", "msw": "values"}  # predicates that these call by themselves
GOALS = "blogc.goals"  # whose built-in predicates do inference of their own


class Contents:
    """Any term in a clause may come to be called, so this goes by names and not by calls alone."""

    def __init__(self, machine: Machine, question: Question) -> None:
        self._machine, self._program = machine, machine.program
        self._terms = [*question.goals, *question.interventions]
        self._named = {key for term in self._terms for key in _functors(term)}
        self._words: set[str] = set()
        self._calls: set[Indicator] = set()
        self._borrowed: set[Indicator] = set()
        """What the library's predicates among those name in turn."""
        self.predicates = self._needed()
        """The probabilistic block, and the plain Prolog that it or the question may use."""
        self._clauses = [c for key in self.predicates for c in self._program.predicates[key]]
        self._builtins = {*filter(self._may_call, BUILTINS.keys() - machine.procedures.keys())}
        homes = {_home(BUILTINS[key].function) for key in self._builtins}
        self.modules = sorted(x.removeprefix(f"{GOALS}.") for x in homes if x.startswith(GOALS))
        """Those of `GOALS` to import for their built-in predicates."""
        self.inspects = bool(self._builtins & INSPECTING)
        self.changes = bool(self._builtins & CHANGES)

    def _needed(self) -> list[Indicator]:
        program = self._program
        needed: set[Indicator] = set()
        more = program.predicates.keys() - program.outside
        while True:
            needed |= more
            for clause in (clause for key in more for clause in program.predicates[key]):
                self._named.update(*map(_functors, _parts(clause)))
            self._calls = self._machine.graph.reaches([*self._terms, *map(_goal, needed)])
            self._words = {name for name, _ in self._named}
            self._borrow()
            wanted = self._words | {_CONSULTED[word] for word in self._words & _CONSULTED.keys()}
            left = program.predicates.keys() - needed
            more = {key for key in left if key[0] in wanted}
            if not more and UNKNOWN in self._calls:
                more = set(filter(self._can_run, left))
            if not more:
                return [key for key in program.predicates if key in needed]

    def _may_call(self, key: Indicator) -> bool:
        if key in self._calls or key in self._named or key in self._borrowed:
            return True
        return UNKNOWN in self._calls and key[0] in self._words

    def _borrow(self) -> None:
        provided, seen = library().predicates, set(self._program.predicates)
        while more := {*filter(self._may_call, provided.keys() - seen)}:
            seen |= more
            self._borrowed.update(*(_functors(c.body) for key in more for c in provided[key]))

    def _can_run(self, key: Indicator) -> bool:
        return all(map(self._machine.knows, self._machine.graph.reaches([_goal(key)]) - {UNKNOWN}))

    def families(self) -> list[str]:
        """Of the laws that its choices may have."""
        laws = {indicator(clause.choice.law)[0] for clause in self._clauses if clause.choice}
        if self.changes:
            laws |= self._words & {name for name, _ in DENSITIES}
        if any(has_functor(switch.law, "norm", 2) for switch in self._program.switches):
            laws.add("gaussian")
        if self.modules or any(
            name.startswith(_RANDOM) for name, _ in self._builtins | self._named
        ):
            laws.add("uniform_dens")
        return [SELECTION, *sorted({own for law in laws for own in families(law)} - {SELECTION})]

    def directives(self) -> list[str]:
        """Operators come last, as the others are written without them."""
        program = self._program
        goals: list[Term] = [["set_sw", switch.name, switch.law] for switch in program.switches]
        for key, setting in program.settings.items():
            goals.append(["unknown", setting] if key == "unknown" else ["set_mc", key, setting])
        goals += (["op", *operator] for operator in program.operators)
        return [f":- {_written(goal, {})}" for goal in goals]

    def as_data(self) -> set[Indicator]:
        """The predicates whose clauses may be inspected or changed, or analysed by a sampler."""
        if not (self.modules or self.inspects):
            return set()
        named = {*self._inspected()}
        everything = self.modules or UNKNOWN in named or self._borrowed & INSPECTING
        return {key for key in self.predicates if everything or key in named}

    def _inspected(self) -> Iterator[Indicator]:
        names = {name for name, _ in INSPECTING}
        pending = [*self._terms, *(part for clause in self._clauses for part in _parts(clause))]
        while pending:
            term = pending.pop()
            if is_compound(term):
                pending += term[1:]
            if (type(term) is str or is_compound(term)) and (key := indicator(term))[0] in names:
                head: Term = term[1] if key in INSPECTING else Var()
                head = head[1] if has_functor(head, ":-", 2) else head
                callable_ = type(head) is str or (is_compound(head) and head[0].isidentifier())
                yield indicator(head) if callable_ else UNKNOWN


def clause_text(clause: Clause) -> str:
    """As `Program` reads it."""
    parts = ["clause", clause.head, clause.body]
    if choice := clause.choice:
        parts += choice.number + 1, make_list(choice.key), choice.law, clause.outcome
        parts.append(make_list(choice.heads))
    return _written(parts, dict(clause.names))


def _written(term: Term, names: dict[Var, str]) -> str:
    taken, unnamed = {*names.values()}, [var for var in variables(term) if var not in names]
    spare = (f"_{n}" for n in range(len(taken) + len(unnamed)) if f"_{n}" not in taken)
    return write(term, names=names | dict(zip(unnamed, spare, strict=False)))


def _goal(key: Indicator) -> Term:
    return [key[0], *[Var()] * key[1]] if key[1] else key[0]


def _parts(clause: Clause) -> list[Term]:
    return [clause.head, clause.body, *([clause.choice.law] if clause.choice else [])]


def _functors(term: Term) -> Iterator[Indicator]:
    """Of its atoms and compound terms."""
    pending = [term]
    while pending:
        if is_compound(term := pending.pop()):
            pending += term[1:]
        if type(term) is str or is_compound(term):
            yield indicator(term)


def _home(function: Any) -> str:
    return str((function.func if isinstance(function, partial) else function).__module__)

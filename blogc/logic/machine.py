"""A loaded program: its procedures, and the way to call a goal that is a term."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from importlib import resources
from typing import Any

from blogc.diagnostics import NOWHERE, Source, did_you_mean
from blogc.frontend import prolog
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import Clause, LogicProgram
from blogc.ir.terms import (
    Indicator,
    Term,
    Var,
    arguments,
    compound,
    copy,
    deref,
    has_functor,
    indicator,
    is_compound,
)
from blogc.logic import constraints  # noqa: F401 (each of these enters its built-ins)
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.builtins import (  # noqa: F401
    chance,
    comparison,
    control,
    database,
    integers,
    lists,
    output,
    problog,
    structure,
    substrings,
    text,
)
from blogc.logic.builtins.arguments import wrong
from blogc.logic.builtins.table import BUILTINS
from blogc.logic.callgraph import CallGraph
from blogc.logic.compiling import Code, compiled
from blogc.logic.errors import ProgramFault
from blogc.logic.preparing import within
from blogc.logic.procedures import Procedure
from blogc.logic.scene import NOW, Goals
from blogc.logic.tabling import Entry
from blogc.logic.translation import CONTROL, INLINE

subsumes = BUILTINS["subsumes_term", 2].function
CALLS_PER_HIT = 8  # beyond which a table costs more than it saves
LOCK = threading.RLock()
"""There is one trail, so one request runs at a time. The threads that serve it take turns."""


@cache
def library() -> LogicProgram:
    clauses = resources.files("blogc.logic").joinpath("library.pl").read_text("utf-8")
    return prolog.read([Source("<library>", clauses)])


def spelled(name: Indicator) -> str:
    return f"{write(name[0])}/{name[1]}"


class Machine:
    def __init__(self, program: LogicProgram) -> None:
        self.program = program
        self.graph = CallGraph(program.predicates, self._has_effects)
        self.procedures = {name: Procedure(self, name, c) for name, c in program.predicates.items()}
        for name, traits in self.graph.traits.items():
            self.procedures[name].tabled = traits.loops or traits.shares or name in program.tabled
            self.procedures[name].certain = traits.certain
        self.choosers: dict[str, Clause] = {}
        """The clause of each choice that has been compiled, by its label."""
        self.lasting: dict[Hashable, Entry] = {}
        """The tables that hold in every world."""
        self.estimates: dict[Hashable, Any] = {}
        """What nested inference has found, which holds in every world."""
        self.next_choice = 1 + max(
            (c.choice.number for own in program.predicates.values() for c in own if c.choice),
            default=-1,
        )
        self._library: dict[Indicator, Procedure] = {}
        self._controls: dict[Hashable, Code] = {}

    def _has_effects(self, name: Indicator) -> bool:
        if name == ("msw", 2):
            return not self.memoises_switches
        return name in BUILTINS and BUILTINS[name].effects

    @cached_property
    def memoises_switches(self) -> bool:
        return bool(self.program.settings.get("prism_memoization") == "true")

    def changed(self) -> None:
        self.estimates.clear()
        self.lasting.clear()

    def knows(self, name: Indicator) -> bool:
        if name in self.procedures or name in INLINE or name in BUILTINS:
            return True
        return self.program.settings.get("unknown") == "fail" or name in library().predicates

    def undefined(self, name: Indicator) -> ProgramFault:
        known = [*self.procedures, *BUILTINS, *library().predicates]
        if arities := [spelled(other) for other in known if other[0] == name[0]]:
            help = f"there is {' and '.join(arities[:4])}"
        else:
            own = did_you_mean(spelled(name), map(spelled, self.procedures))
            alike = (other for other in known if other[1] == name[1])
            help = own or did_you_mean(spelled(name), map(spelled, alike))
        help = help or f"define it, or declare it with :- dynamic {spelled(name)}."
        error = ProgramFault(f"undefined predicate {spelled(name)}", help=help)
        error.goal = name
        return error

    def lookup(self, name: Indicator, *, library: bool = False) -> tuple[Code, bool]:
        """A function, and whether it generates. A user's own wins, except within the library."""
        if name in self.procedures and not (library and self._is_provided(name)):
            return self.procedures[name], True
        if entry := BUILTINS.get(name):
            function = partial(_with_effect, entry.function) if entry.effects else entry.function
            return function, entry.generates
        return self._from_library(name) or partial(self._later, name), True

    def _is_provided(self, name: Indicator) -> bool:
        return name in BUILTINS or name in library().predicates

    def _from_library(self, name: Indicator) -> Procedure | None:
        if name not in self._library and (clauses := library().predicates.get(name)):
            self._library[name] = Procedure(self, name, clauses, library=True)
        return self._library.get(name)

    def _later(self, name: Indicator, *args: Term) -> Goals:
        """`assert` may have defined it by the time that it is called."""
        if name in self.procedures:
            yield from self.procedures[name](*args)
        elif not self.knows(name):
            raise self.undefined(name)

    def call(self, goal: Term) -> Goals:
        if not (type(goal := deref(goal)) is str or is_compound(goal)):
            raise wrong(goal, "callable", "a goal")
        if (name := indicator(goal)) in INLINE:
            args: list[Term] = []
            shape = _shape(goal, args)
            yield from (self._controls.get(shape) or self._control(shape))(*args)
            return
        function, generates = self.lookup(name)
        if generates:
            yield from function(*arguments(goal))
        elif function(*arguments(goal)):
            yield

    def _control(self, shape: Any) -> Code:
        params: list[Var] = []
        body = _body(shape, params)
        clause = Clause(["call", *params], body, NOWHERE, {})
        code = self._controls[shape] = compiled(clause, self)
        return code

    def idle_tables(self, watch: Callable[[], object]) -> frozenset[Procedure]:
        """The procedures whose tables seldom gave an answer while `watch` ran."""
        own = [
            p for name, p in self.procedures.items() if p.tabled and name not in self.program.tabled
        ]
        for procedure in own:
            procedure.calls = procedure.hits = 0
        watch()
        return frozenset(p for p in own if p.hits * CALLS_PER_HIT < p.calls)

    @contextmanager
    def intervening(self, literals: Sequence[Term]) -> Iterator[None]:
        """`do/1`: within it, each atom is a fact or, if it is negated, has no clauses."""
        actions: dict[Procedure, list[tuple[Term, bool]]] = {}
        for literal in literals:
            holds = not has_functor(literal, "\\+", 1)
            atom = literal if holds else deref(literal[1])
            if not (type(atom) is str or is_compound(atom)):
                raise wrong(atom, "callable", "an atom to do")
            if indicator(atom) not in self.procedures:
                raise self.undefined(indicator(atom))
            own = actions.setdefault(self.procedures[indicator(atom)], [])
            if (compound("", *arguments(atom)), not holds) in own:
                raise ProgramFault(f"do/1 makes {write(atom)} both true and false")
            own.append((compound("", *arguments(atom)), holds))
            if bounded := self.procedures.get(within(indicator(atom))):
                actions.setdefault(bounded, []).append((["", *arguments(atom), Var()], holds))
        before = {procedure: procedure.intervention for procedure in actions}
        for procedure, own in actions.items():
            procedure.intervention = partial(_done, before[procedure] or procedure.unaltered, own)
        if actions:
            self.changed()
        try:
            yield
        finally:
            for procedure, earlier in before.items():
                procedure.intervention = earlier
                self.changed()


def _with_effect(function: Code, *args: Term) -> Any:
    """Printing does not keep a goal from being grounded."""
    NOW.scene.unique() if getattr(
        function, "__module__", None
    ) == output.__name__ else NOW.scene.effect()
    return function(*args)


def _done(
    usual: Callable[[tuple[Term, ...]], Goals],
    actions: list[tuple[Term, bool]],
    args: tuple[Term, ...],
) -> Goals:
    start, goal = mark(), ["", *args]
    for atom, holds in actions:
        if holds and unify(goal, copy(atom)):
            yield
        undo(start)
    if not any(subsumes(atom, goal) for atom, _ in actions):
        for _ in usual(args):
            if not any(subsumes(atom, goal) for atom, _ in actions):
                yield


def _shape(goal: Term, args: list[Term]) -> Hashable:
    """A goal's control constructs and predicates. `args` gains the arguments of the latter."""
    if not (type(goal := deref(goal)) is str or is_compound(goal)):
        goal = ["call", goal]
    if (name := indicator(goal)) in CONTROL:
        return (name[0], *[_shape(part, args) for part in goal[1:]])
    args += arguments(goal)
    return (None, *name)


def _body(shape: Any, params: list[Var]) -> Term:
    if shape[0] is not None:
        return [shape[0], *[_body(part, params) for part in shape[1:]]]
    own = [Var() for _ in range(shape[2])]
    params += own
    return [shape[1], *own] if own else shape[1]

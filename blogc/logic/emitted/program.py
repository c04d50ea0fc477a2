"""The predicates, evidence and queries of an emitted program, and running one world of it."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Source
from blogc.frontend import prolog
from blogc.ir.rules import HEADS, Choice, Clause, Goal
from blogc.ir.terms import Indicator, Term, compound, indicator, split_list
from blogc.logic.callgraph import CHANGES
from blogc.logic.compiling import Code
from blogc.logic.effort import EFFORT, MAX_STEPS, allowing
from blogc.logic.emitted.functions import Function, line_span, placed_in
from blogc.logic.emitted.sites import RECOMPILE, Samplers, Sites
from blogc.logic.emitted.world import World
from blogc.logic.errors import LogicError, located
from blogc.logic.machine import LOCK, Machine
from blogc.logic.procedures import Procedure
from blogc.logic.questions import Question
from blogc.logic.sampling import Sampling
from blogc.runtime.threads import PYTHON_FRAMES, deep_threads

T = TypeVar("T")
Evidence = Callable[[World], None]
Queries = Callable[[World], Iterable[tuple[str, Any]]]
INSPECTING = CHANGES | {("clause", 2), ("clause", 3), ("current_predicate", 1)}
"""The built-in predicates that need clauses as data."""


class Program:
    def __init__(
        self, directives: Sequence[str] = (), clauses: Sequence[str] = (), choices: int = 0
    ) -> None:
        """`clauses` are those that are needed as data too. Any that `assert` adds are numbered
        after the source's `choices`."""
        text = "".join(f"{directive} .\n" for directive in directives)
        predicates: dict[Indicator, list[Clause]] = {}
        for clause in map(_clause, clauses):
            predicates.setdefault(indicator(clause.head), []).append(clause)
        read = prolog.read([Source("<program>", text)])
        self.machine = Machine(replace(read, predicates={**read.predicates, **predicates}))
        self.machine.next_choice = choices
        self._evidence: Evidence = lambda _: None
        self._queries: Queries = lambda _: ()
        self._actions: Sequence[Term] = ()
        self._read = lru_cache(maxsize=256)(self._goals)

    def predicate(
        self, name: str, *, tabled: bool = False, certain: bool = False
    ) -> Callable[[Code], Procedure]:
        """A `tabled` one remembers its answers, and may need itself. A `certain` one has the same
        answers in every world."""

        def define(function: Code) -> Procedure:
            key = name, function.__code__.co_argcount
            own = Function(self.machine, key, self.machine.program.predicates.get(key, ()))
            own.code, own.tabled, own.certain = function, tabled, certain
            own.span = line_span(function.__code__.co_filename, function.__code__.co_firstlineno)
            self.machine.procedures[key] = own
            return own

        return define

    def rows(self, name: str, arity: int, rows: Sequence[Sequence[Term]]) -> Procedure:
        """Indexed facts. A row has the arguments and then any probability, with its number."""
        clauses = []
        for row in rows:
            head = compound(name, *row[:arity]) if arity else name
            choice = Choice(row[-1] - 1, (HEADS, row[-2]), (), (head,)) if row[arity:] else None
            clauses.append(Clause(head, "true", NOWHERE, {}, choice, 0))
        return Procedure(self.machine, (name, arity), clauses)

    def facts(self, name: str, arity: int, rows: Sequence[Sequence[Term]]) -> Procedure:
        """A predicate that has only `rows`."""
        own = self.machine.procedures[name, arity] = self.rows(name, arity, rows)
        return own

    def provided(self, name: str, arity: int) -> Code:
        """A predicate that has no function here: a built-in one, or one of the library."""
        return self.machine.lookup((name, arity))[0]

    def do(self, *literals: Term) -> None:
        """In every world, each atom is a fact or, if it is negated, has no clauses."""
        self._actions = literals

    def evidence(self, function: Evidence) -> Evidence:
        self._evidence = function
        return function

    def queries(self, function: Queries) -> Queries:
        """It yields the text and the value of each."""
        self._queries = function
        return function

    def run(
        self, samplers: Samplers, goals: Sequence[str] = (), given: str | Sequence[str] = ()
    ) -> dict[str, Any]:
        """One world's answers by their text, with those of further `goals`, `given` more."""
        given = (given,) if isinstance(given, str) else tuple(given)
        return _on_a_deep_stack(partial(self._run, Sites(samplers), tuple(goals), given))

    def _run(self, sites: Sites, texts: tuple[str, ...], given: tuple[str, ...]) -> dict[str, Any]:
        machine = self.machine
        with LOCK, located(), allowing(MAX_STEPS):
            EFFORT.interrupted = False
            goals, more = self._read(texts, given)
            with (
                machine.intervening([*self._actions, *more.interventions]),
                Sampling(machine, sites) as scene,
            ):
                world = World(scene, sites)
                _placing(self._evidence, world)
                for seen in more.evidence:
                    world.observe(
                        partial(machine.call, seen.goal), seen.holds, numbers=seen.numbers
                    )
                answers = _placing(self._queries, world)
                return answers | dict(zip(texts, map(world.ask, goals), strict=True))

    def _goals(self, texts: Sequence[str], given: Sequence[str]) -> tuple[list[Goal], Question]:
        program = self.machine.program
        goals = [prolog.read_goal(text, "<goal>", program) for text in texts]
        evidence = [prolog.read_evidence(text, "<evidence>", program) for text in given]
        for goal in (*goals, *evidence):
            if self.machine.graph.reaches([goal.term]) & INSPECTING:
                message = "this reads or changes clauses, which are functions here"
                raise ModelError(Diagnostic(message, goal.span, help=RECOMPILE))
        return goals, Question.of(self.machine, (), evidence)


def term(text: str) -> Term:
    """For a term that is too deep to write out in Python."""
    return prolog.read_term(text)[0]


def _clause(text: str) -> Clause:
    """From `clause(Head, Body)`, or that and its choice's number, key, law, outcome and heads."""
    _, head, body, *rest = term(text)
    if not rest:
        return Clause(head, body, NOWHERE, {})
    number, key, law, outcome, heads = rest
    choice = Choice(number - 1, law, tuple(split_list(key)[0]), tuple(split_list(heads)[0]))
    return Clause(head, body, NOWHERE, {}, choice, outcome)


def _placing(function: Evidence | Queries, world: World) -> dict[str, Any]:
    try:
        return dict(function(world) or ())
    except (LogicError, ArithmeticError) as error:
        raise placed_in(error, function.__code__.co_filename) from None


def _on_a_deep_stack(job: Callable[[], T]) -> T:
    """Nested generators use the C stack. The backends' handlers are shared by all threads."""
    is_main = threading.current_thread() is threading.main_thread()
    if sys.getrecursionlimit() >= PYTHON_FRAMES and not is_main:
        return job()
    with deep_threads(1) as pool:
        running = pool.submit(job)
        try:
            return running.result()
        except KeyboardInterrupt:
            EFFORT.interrupted = True
            wait([running])  # it must be out of its depths before the limits are lowered
            raise

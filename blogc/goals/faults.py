"""Finds undefined predicates before a goal runs, and runs a request."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Span
from blogc.ir.rules import Goal
from blogc.ir.terms import Indicator
from blogc.logic.callgraph import CHANGES, UNKNOWN, calls, clause_calls
from blogc.logic.effort import EFFORT, MAX_STEPS, allowing
from blogc.logic.errors import diagnostic, located, placed
from blogc.logic.machine import LOCK, Machine
from blogc.runtime.threads import deep_threads

T = TypeVar("T")
MAX_REPORTED = 20


def undefined(machine: Machine, goals: Sequence[Goal]) -> list[Diagnostic]:
    """Of the predicates that the goals can reach. One that asserts clauses may yet define any."""
    terms = [term for goal in goals for term in (goal.term, goal.given)]
    reached = machine.graph.reaches(terms)
    missing = {name for name in reached - {UNKNOWN} if not machine.knows(name)}
    if not missing or any(name.startswith("assert") for name, _ in reached & CHANGES):
        return []
    places: dict[Indicator, Span] = {}
    for goal in goals:
        for name in (*calls(goal.term, machine.procedures), *calls(goal.given, machine.procedures)):
            places.setdefault(name, goal.span)
    for own in machine.graph.reached(terms):
        for clause in machine.program.predicates[own]:
            for name in clause_calls(clause, machine.procedures):
                places.setdefault(name, clause.span)
    found = [(name, span) for name, span in places.items() if name in missing][:MAX_REPORTED]
    return [diagnostic(placed(machine.undefined(name), span)) for name, span in found]


def check_defined(machine: Machine, goals: Sequence[Goal]) -> None:
    if found := undefined(machine, goals):
        raise ModelError(*found)


def request(machine: Machine, job: Callable[[], T], span: Span = NOWHERE) -> T:
    """Runs a job that resolves goals: alone, on a deep stack, and with its errors located."""

    def alone() -> T:
        with LOCK, located(span), allowing(MAX_STEPS):
            EFFORT.interrupted = False
            machine.changed()  # so that a seed's run does not depend on earlier ones
            return job()

    with deep_threads(1) as pool:
        try:
            return pool.submit(alone).result()
        except KeyboardInterrupt:
            EFFORT.interrupted = True
            raise

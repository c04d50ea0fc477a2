"""Whether a logic program is well defined, and its IR as text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple, replace

from blogc.analysis.graph import cycles
from blogc.analysis.wellformed import Verdict
from blogc.diagnostics import NOWHERE
from blogc.frontend.prolog import write
from blogc.goals.faults import undefined
from blogc.goals.queries import Queries
from blogc.goals.routes import Inquiry
from blogc.ground import structure
from blogc.ground.soundness import check_negation
from blogc.ir.circuit import Circuit
from blogc.ir.rules import Clause, Goal
from blogc.ir.terms import Indicator, Term, Ungroundable, Var, indicator, is_compound, variables
from blogc.logic.callgraph import UNKNOWN, calls
from blogc.logic.errors import LogicError
from blogc.logic.grounder import ground
from blogc.logic.machine import Machine
from blogc.logic.questions import Ask, How, Question
from blogc.logic.readings import Reading
from blogc.logic.translation import CONTROL

SAMPLES = 10**7  # that grounding is weighed against
STEPS_FOR_A_CYCLE = 100_000


def judge(inquiry: Inquiry, asked: Queries) -> Verdict:
    """Without a query, an undefined predicate is a warning, as no goal may ever reach it."""
    machine, program = inquiry.machine, inquiry.machine.program
    block = [key for key in program.predicates if key not in program.outside]
    goals = inquiry.question.goals or [*map(_open, block)]
    warnings = []
    if not inquiry.question.goals:
        found = undefined(machine, [Goal(goal, NOWHERE) for goal in goals])
        warnings = [replace(diagnostic, warning=True) for diagnostic in found]
    knots = [*_knots(machine, machine.graph.reached(goals))]
    proved = False
    try:
        if inquiry.question.goals:
            proved = check_negation(_circuit(inquiry, asked))
        elif knots:
            proved = _is_sound(machine, [key for knot in knots for key in knot])
    except Ungroundable:
        pass
    if not knots and UNKNOWN not in machine.graph.reaches(goals):
        return Verdict("proved", "No predicate depends on its own negation.", tuple(warnings))
    if proved:
        return Verdict(
            "proved", "Every world has a two-valued well-founded model.", tuple(warnings)
        )
    reason = "A predicate may depend on its own negation, so each world is checked as it is drawn."
    return Verdict("unknown", reason, tuple(warnings))


def _open(key: Indicator) -> Term:
    return [key[0], *(Var() for _ in range(key[1]))] if key[1] else key[0]


def _circuit(inquiry: Inquiry, asked: Queries) -> Circuit:
    found = inquiry.ground(SAMPLES)
    return found.circuit(asked.readings(found.answers))


def _is_sound(machine: Machine, keys: list[Indicator]) -> bool:
    """A goal with variables may not stand for all its instances, so only one without proves it."""
    goals = [*map(_open, keys)]
    asks = [
        Ask(goal, machine.procedures[key].span, How.SET, goal)
        for key, goal in zip(keys, goals, strict=True)
    ]
    try:
        found = ground(machine, Question(tuple(asks)), STEPS_FOR_A_CYCLE)
    except LogicError:
        return False
    circuit = found.circuit([Reading("", place) for place in range(len(asks))])
    return check_negation(circuit) and not any(map(variables, goals))


def _knots(machine: Machine, keys: list[Indicator]) -> Iterator[list[Indicator]]:
    """The cycles of predicates that pass through a negation, a test or a findall."""
    called = {
        key: [own for own in machine.graph.called[key] if own in machine.procedures] for key in keys
    }
    for cycle in cycles(called):
        clauses = (clause for key in cycle for clause in machine.program.predicates[key])
        if not {*cycle}.isdisjoint(name for clause in clauses for name in _guarded(clause.body)):
            yield cycle


def _guarded(goal: Term) -> Iterator[Indicator]:
    if not is_compound(goal):
        return
    if indicator(goal) in CONTROL and len(goal) == 3:
        yield from calls(goal[1], ()) if goal[0] in ("->", "*->") else _guarded(goal[1])
        yield from _guarded(goal[2])
    else:
        yield from [*calls(goal, ())][1:]


def show(inquiry: Inquiry, asked: Queries) -> str:
    """The clauses, and then the ground program of the queries if there is one."""
    clauses = (clause for own in inquiry.machine.program.predicates.values() for clause in own)
    lines = [*map(_clause, clauses)]
    if inquiry.question.goals:
        try:
            lines += ["", "% The ground program", *_nodes(_circuit(inquiry, asked))]
        except Ungroundable as reason:
            lines += ["", f"% It is resolved in each world: {reason}."]
    return "".join(f"{line}\n" for line in lines)


def _clause(clause: Clause) -> str:
    body = clause.body
    if choice := clause.choice:
        chosen = ["choice", choice.number + 1, ["key", *choice.key], choice.law, clause.outcome]
        chosen[2] = chosen[2] if choice.key else "key"
        body = chosen if body == "true" else [",", body, chosen]
    return (
        write(clause.head if body == "true" else [":-", clause.head, body], names=clause.names)
        + "."
    )


def _nodes(circuit: Circuit) -> Iterator[str]:
    for ref in sorted(structure.needed(circuit)):
        node = circuit.nodes[ref]
        atom = f"  % {write(circuit.atoms[ref][0])}" if ref in circuit.atoms else ""
        yield f"{ref} = {type(node).__name__}({', '.join(map(repr, astuple(node)))}){atom}"
    yield from (f"evidence {ref}" for ref, _ in circuit.evidence)
    yield from (f"query {own.text}: {own.cases or own.condition}" for own in circuit.queries)

"""Runs the directives that build a program's clauses. Any other that is a goal is skipped."""

from __future__ import annotations

from dataclasses import replace

from blogc.diagnostics import Diagnostic
from blogc.goals.faults import request
from blogc.ir.rules import Goal, LogicProgram
from blogc.ir.terms import Term, has_functor
from blogc.logic.callgraph import CHANGES, UNKNOWN
from blogc.logic.errors import LogicError
from blogc.logic.machine import Machine
from blogc.logic.sampling import Sampling
from blogc.logic.traces import Dice, Trace

IGNORED = "this directive is a goal to run, and is ignored"
HELP = "ask with query(Goal), --query or blogc query"


def started(program: LogicProgram) -> Machine:
    machine = Machine(program)
    for goal in program.startup:
        term = goal.term[1] if has_functor(goal.term, "initialization", 1) else goal.term
        reached = machine.graph.reaches([term]) - {UNKNOWN}
        asks = any(
            name.startswith(("mc_", "prob", "subquery"))
            for name, _ in reached - {*machine.procedures}
        )
        if reached & CHANGES and not asks:
            machine = Machine(_after(machine, goal, term))
        else:
            skipped = Diagnostic(IGNORED, goal.span, help=HELP, warning=True)
            machine.program = replace(
                machine.program, warnings=(*machine.program.warnings, skipped)
            )
    return machine


def _after(machine: Machine, goal: Goal, term: Term) -> LogicProgram:
    def run() -> LogicProgram:
        with Sampling(machine, trace := Trace(Dice())) as scene:
            scene.proofs(machine.call(term))
            if trace.latents:
                raise LogicError("a directive cannot depend on chance", help="make it a clause")
            clauses = {name: own.clauses for name, own in machine.procedures.items()}
            return replace(machine.program, predicates=clauses)

    return request(machine, run, goal.span)

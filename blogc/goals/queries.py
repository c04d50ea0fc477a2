"""A program's own queries and evidence, as a question and the figures to report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from blogc.diagnostics import Diagnostic, ModelError
from blogc.frontend.prolog import Operators, write
from blogc.goals.jobs import Job
from blogc.goals.routes import MOST_STEPS, SCOUTING_WORK, SCOUTS, Inquiry
from blogc.goals.session import check_conditioning
from blogc.ir.rules import Goal
from blogc.ir.terms import (
    Symbolic,
    Term,
    Ungroundable,
    indicator,
    make_list,
    substitute,
    variables,
    variant,
)
from blogc.logic.builtins.comparison import order_key
from blogc.logic.errors import LogicError, placed
from blogc.logic.grounder import ground
from blogc.logic.machine import Machine
from blogc.logic.questions import Ask, How, Question
from blogc.logic.readings import Reading, at, leaves, paths
from blogc.logic.traces import Dice, Tree
from blogc.runtime.results import Posterior

MAX_INSTANCES = 100_000
CONTINUOUS = ("gaussian", "uniform_dens", "beta", "gamma", "exponential", "dirichlet", "user")


@dataclass(frozen=True)
class Queries:
    machine: Machine
    goals: Sequence[Goal]
    question: Question

    @staticmethod
    def of(
        machine: Machine, more_queries: Sequence[Goal], more_evidence: Sequence[Goal]
    ) -> Queries:
        program = machine.program
        stated = [each for goal in program.queries for each in _instances(machine, goal)]
        goals = [*{variant(goal.term, {}): goal for goal in stated}.values(), *more_queries]
        evidence = [
            every
            for goal in program.evidence
            for each in _instances(machine, goal)
            for every in _observed(machine, each)
        ]
        asks = [_ask(machine, goal) for goal in goals]
        question = Question.of(machine, asks, [*evidence, *more_evidence])
        try:
            check_conditioning(machine, question)
        except LogicError as error:
            raise placed(error, question.evidence[0].span) from None
        return Queries(machine, goals, question)

    def answer(self, inquiry: Inquiry, job: Job) -> Posterior:
        """It warns of each query that has no instance to list."""
        unanswered: list[Goal] = []

        def reader(answers: Sequence[Sequence[Term]]) -> list[Reading]:
            asks = zip(self.goals, self.question.asks, answers, strict=True)
            unanswered[:] = [goal for goal, ask, own in asks if ask.how is How.SET and not own]
            return self.readings(answers)

        posterior = inquiry.answer(reader, job)
        notes = [f"no answer was found to {write(g.term, names=g.names)}" for g in unanswered]
        if not self.goals and ("utility", 2) in self.machine.procedures:
            notes = ["nothing was asked: decide with blogc query FILE 'dt_solve(S, V)'"]
        return replace(posterior, warnings=(*posterior.warnings, *notes))

    def readings(self, answers: Sequence[Sequence[Term]]) -> list[Reading]:
        """Given some answers to each ask. An instance that two queries share is listed once."""
        found = []
        listed = set()
        for place, (goal, own) in enumerate(zip(self.goals, answers, strict=True)):
            for reading in self._readings(place, goal, own):
                if reading.instance is None or reading.text not in listed:
                    found.append(reading)
                listed.add(reading.text)
        return found

    def _readings(self, place: int, goal: Goal, answers: Sequence[Term]) -> Iterator[Reading]:
        ask, operators = self.question.asks[place], Operators(self.machine.program.operators)
        text = write(goal.term, names=goal.names, operators=operators)
        if ask.how is How.HOLDS:
            yield Reading(text, place)
        elif ask.how is How.SET:
            if len(answers) > MAX_INSTANCES:
                raise ModelError(
                    Diagnostic(f"this has more than {MAX_INSTANCES:,} answers", goal.span)
                )
            for term in sorted(answers, key=_order):
                yield Reading.of_instance(write(term, operators=operators), place, term)
        else:
            names = [goal.names.get(var, "_") for var in _reported(goal)]
            every = paths(answers) or [(0,)]
            for path in every:
                parts = [part for answer in answers if (part := at(answer, path)) is not None]
                numeric = all(isinstance(part, int | float | Symbolic) for part in parts)
                name = names[path[0]] + "".join(f"[{index}]" for index in path[1:])
                title = text if len(every) == len(path) == 1 else f"{name} in {text}"
                yield Reading(title, place, "real" if numeric else "label", path=path)


def _order(term: Term) -> Any:
    return order_key(substitute(term, dict.fromkeys(variables(term), "_")))


def _reported(goal: Goal) -> list[Term]:
    every = variables(goal.term)
    return [var for var in every if not goal.names.get(var, "_").startswith("_")] or every


def _ask(machine: Machine, goal: Goal) -> Ask:
    """A query whose answers vary continuously has no instances to list, but a distribution."""
    if not variables(goal.term) or indicator(goal.term) in (("\\+", 1), ("not", 1)):
        return Ask(goal.term, goal.span)
    ask = Ask(goal.term, goal.span, How.SET, goal.term)
    if _varies(machine, ask):
        return replace(ask, how=How.FIRST, template=make_list(_reported(goal)))
    return ask


def _varies(machine: Machine, ask: Ask) -> bool:
    """Whether scouted worlds have many answers with real numbers that never come again."""
    names = machine.graph.reached([ask.goal])
    laws = (c.choice.law for n in names for c in machine.program.predicates[n] if c.choice)
    random = any(
        name.startswith(("random", "msw")) for name, _ in machine.graph.reaches([ask.goal])
    )
    if not (random or any(indicator(law)[0] in CONTINUOUS for law in laws)):
        return False
    tree, dice = Tree(machine, Question((ask,))), Dice()
    counts: Counter[Hashable] = Counter()
    for _ in range(SCOUTS):
        with suppress(LogicError):
            trace = tree.world(dice)
            if trace.answers and any(type(drawn) is not int for drawn in trace.latents.values()):
                counts.update(
                    {x for t in trace.answers[0].values() for x in leaves(t) if type(x) is float}
                )
        if (
            sum(count == 1 for count in counts.values()) > SCOUTS // 10
            or tree.spent > 20 * SCOUTING_WORK
        ):
            break
    return 2 * sum(count == 1 for count in counts.values()) > len(counts)


def _instances(machine: Machine, goal: Goal) -> list[Goal]:
    """One for each answer that the body of its rule can have."""
    if goal.given == "true":
        return [goal]
    try:
        terms = _possible(machine, goal, goal.given)
    except Ungroundable as reason:
        raise ModelError(
            Diagnostic(f"this rule's answers cannot be listed: {reason}", goal.span)
        ) from None
    return [Goal(term, goal.span) for term in terms]


def _observed(machine: Machine, goal: Goal) -> list[Goal]:
    """As in ProbLog, `evidence(p(X))` says that every instance holds."""
    if type(goal.term) is list and indicator(goal.term) in machine.procedures:
        with suppress(Ungroundable):
            return [Goal(term, goal.span) for term in _possible(machine, goal, goal.term)] or [goal]
    return [goal]


def _possible(machine: Machine, goal: Goal, body: Term) -> list[Term]:
    question = Question((Ask(body, goal.span, How.SET, goal.term),))
    terms = [term for term, _ in ground(machine, question, MOST_STEPS // 5).solutions[0]]
    if any(isinstance(leaf, Symbolic) for term in terms for leaf in leaves(term)):
        raise Ungroundable("they hold random numbers")
    return terms

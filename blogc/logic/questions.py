"""What is asked of a program, and how one world answers it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

from blogc.diagnostics import Span
from blogc.ir.rules import Goal
from blogc.ir.terms import (
    Term,
    Var,
    chain,
    copy,
    deref,
    has_functor,
    indicator,
    is_compound,
    operands,
    variables,
    variant,
)
from blogc.logic.bindings import mark, undo
from blogc.logic.builtins.chance import below
from blogc.logic.compiling import label
from blogc.logic.constraints import check_solved
from blogc.logic.machine import Machine
from blogc.logic.observing import observe
from blogc.logic.readings import leaves
from blogc.logic.sampling import Sampling
from blogc.logic.scene import Goals, Mode


class How(Enum):
    HOLDS = "whether it has an answer"
    FIRST = "the first answer, or None"
    ONE = "one of the answers at random, or None"
    ALL = "the answers, in Prolog's order"
    SET = "the different answers, by their variants"


@dataclass(frozen=True, slots=True)
class Ask:
    goal: Term
    span: Span
    how: How = How.HOLDS
    template: Term = None
    """What an answer is an instance of."""


@dataclass(frozen=True, slots=True)
class Observation:
    goal: Term
    holds: bool
    span: Span
    weighable: frozenset[str]
    """The labels of the discrete choices that it may be weighted by."""
    numbers: tuple[Any, ...] = ()
    """Those in it, in order, if a constraint may meet them."""


@dataclass(frozen=True, slots=True)
class Question:
    asks: tuple[Ask, ...]
    evidence: tuple[Observation, ...] = ()
    interventions: tuple[Term, ...] = ()

    @staticmethod
    def of(machine: Machine, asks: Sequence[Ask], evidence: Sequence[Goal]) -> Question:
        """Each conjunct of the evidence is an observation, unless it shares a variable."""
        observations, interventions = [], []
        constrained = ("{}", 1) in machine.graph.reaches([goal.term for goal in evidence])
        labels: dict[Any, frozenset[str]] = {}

        def weighable(goal: Term) -> frozenset[str]:
            last = operands(goal, ",")[-1]
            if (name := indicator(last) if is_compound(last) else last) not in labels:
                labels[name] = frozenset(
                    label(c.choice) for c in machine.graph.closing(last) if c.choice
                )
            return labels[name]

        def acts(goal: Term) -> bool:
            return has_functor(goal, "do", 1) and ("do", 1) not in machine.procedures

        for goal in evidence:
            parts = operands(copy(goal.term), ",")
            interventions += [x for p in parts if acts(p) for x in operands(p[1], ",")]
            for group in _linked([p for p in parts if not acts(p) and p != "true"]):
                term = chain(",", group)
                holds = not (has_functor(term, "\\+", 1) or has_functor(term, "not", 1))
                term = term if holds else deref(term[1])
                numbers = (x for x in leaves(term) if isinstance(x, int | float))
                given = tuple(numbers)[::-1] if constrained else ()
                observations.append(Observation(term, holds, goal.span, weighable(term), given))
        return Question(tuple(asks), tuple(observations), tuple(interventions))

    @property
    def goals(self) -> list[Term]:
        return [*(each.goal for each in self.evidence), *(ask.goal for ask in self.asks)]


def _linked(parts: list[Term]) -> list[list[Term]]:
    """Runs of goals, such that no variable is in two of them."""
    last: dict[Var, int] = {var: at for at, part in enumerate(parts) for var in variables(part)}
    groups: list[list[Term]] = []
    end = -1
    for at, part in enumerate(parts):
        if at > end:
            groups.append([])
        groups[-1].append(part)
        end = max([end, *(last[var] for var in variables(part))])
    return groups


def fits(scene: Sampling, observation: Observation) -> bool:
    goal: Callable[[], Goals] = partial(scene.machine.call, observation.goal)
    return observe(scene, goal, observation.holds, observation.weighable, observation.numbers)


def reply(scene: Sampling, ask: Ask) -> Any:
    return answer(scene, scene.machine.call(ask.goal), ask.how, ask.template)


def answer(scene: Sampling, goals: Goals, how: How, template: Term = None) -> Any:
    start, found = mark(), []
    if how in (How.ALL, How.ONE):
        goals = scene.under(Mode.ORDERED, goals)
    for _ in goals:
        check_solved()
        found.append(copy(template))
        if how in (How.HOLDS, How.FIRST):
            break
    undo(start)
    match how:
        case How.HOLDS:
            return bool(found)
        case How.FIRST | How.ONE:
            return found[below(len(found)) if len(found) > 1 else 0] if found else None
        case How.ALL:
            return tuple(found)
        case How.SET:
            return {variant(term, {}): term for term in found}

"""The ground program of some goals, for those that are answered exactly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from blogc.goals.routes import Inquiry, not_exact
from blogc.goals.rules import Rule
from blogc.goals.session import SESSION, check_conditioning
from blogc.ir.circuit import Circuit, Outcome, Ref
from blogc.ir.rules import Goal
from blogc.ir.terms import (
    Symbolic,
    Term,
    Ungroundable,
    copy,
    variables,
)
from blogc.logic.grounder import Ground
from blogc.logic.questions import Ask, How, Question
from blogc.logic.readings import Reading, leaves
from blogc.logic.scene import NOW
from blogc.runtime.options import Options

if TYPE_CHECKING:
    from blogc.goals.proofs import Proof

EXACT = Options("exact")
_SHARED = "the evidence shares no variables with the query: it says that some instance holds"


@dataclass(frozen=True)
class Grounded:
    """Some goals, each as one query of a Boolean circuit for each of its `instances`."""

    ground: Ground
    circuit: Circuit
    instances: list[Term]
    asks: list[int]

    @staticmethod
    def of(
        goals: Sequence[Term],
        evidence: Term = "true",
        *,
        whole: bool = False,
        decide: str = "",
        verbatim: bool = False,
    ) -> Grounded:
        """A goal with variables is taken `whole` if it asks whether any instance holds."""
        machine, span = NOW.scene.machine, SESSION.span
        if {*variables(evidence)}.intersection(variables(["", *goals])):
            SESSION.warnings[_SHARED] = None
        goals, evidence = [*map(copy, goals)], copy(evidence)
        if any(isinstance(leaf, Symbolic) for leaf in leaves(["", evidence, *goals])):
            raise Ungroundable("a nested goal holds a random number")
        asks = [Ask(g, span, How.HOLDS if whole or not variables(g) else How.SET, g) for g in goals]
        question = Question.of(machine, asks, [Goal(evidence, span)])
        check_conditioning(machine, question)
        with machine.intervening(question.interventions), not_exact(span):
            found = Inquiry(machine, question).ground_fully(EXACT, decide, verbatim)
            readings = []
            for place, (ask, own) in enumerate(zip(asks, found.solutions, strict=True)):
                if ask.how is How.HOLDS:
                    readings.append(Reading("", place, term=ask.goal))
                else:
                    readings += (Reading.of_instance("", place, term) for term, _ in own)
            circuit = found.boolean(readings)
        return Grounded(found, circuit, [r.term for r in readings], [r.ask for r in readings])

    def rule(self, selection: Ref) -> Rule:
        return Rule.of(self.ground.scene, selection)

    def marked(self, law: str = "") -> list[Ref]:
        """The selections with this law, or else those of `map_query` clauses."""
        scene = self.ground.scene
        clauses = {
            ref: scene.machine.choosers.get(key[0]) for ref, (key, _) in scene.selections.items()
        }
        choices = {
            ref: clause.choice for ref, clause in clauses.items() if clause and clause.choice
        }
        return [ref for ref, own in choices.items() if (own.law == law if law else own.map_query)]

    def probabilities(self) -> list[float]:
        from blogc.finite import answers as finite

        posterior = finite.answer(self.circuit, None, EXACT, finite.budget_for(EXACT))
        return [answer.probs.get("true", 0.0) for answer in posterior]


@contextmanager
def affordably() -> Iterator[None]:
    from blogc.exact import TooCostly
    from blogc.finite.answers import unaffordable

    try:
        yield
    except TooCostly as error:
        raise unaffordable(error, EXACT) from None


def condition_of(found: Ground, proof: Proof) -> Ref:
    """The condition that a proof's demands are met."""
    formulas, parts = found.scene.formulas, []
    for selection, places in proof.demands.items():
        heads = range(len(formulas.nodes[selection].chances))  # type: ignore[union-attr]
        outcome = partial(Outcome, selection)
        if max(places) in heads:
            parts.append(formulas.either(formulas.shared(outcome(place)) for place in places))
        else:
            others = (formulas.shared(outcome(place)) for place in heads if place not in places)
            parts += map(formulas.negation, others)
    return formulas.both(parts)

"""Grounds the part of a program that a question needs, if that is finite."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from blogc.diagnostics import Span
from blogc.ground.structure import is_boolean
from blogc.ir.circuit import FALSE, TRUE, Asked, Circuit, Ref
from blogc.ir.terms import Term, Ungroundable, variant
from blogc.logic.bindings import WAKERS
from blogc.logic.effort import Exhausted, allowing
from blogc.logic.errors import LogicError, ProgramFault, placed
from blogc.logic.formulas import Verbatim
from blogc.logic.grounding import Grounding
from blogc.logic.machine import Machine, subsumes
from blogc.logic.questions import Ask, How, Question
from blogc.logic.readings import Reading
from blogc.logic.scene import Goals, Mode

Solutions = list[tuple[Term, Ref]]


class TooLarge(Ungroundable):
    """It may be finite, but takes more steps than were allowed."""


class MeetsError(Ungroundable):
    def __init__(self, error: Exception) -> None:
        super().__init__(f"some proof meets an error: {error}")
        self.error = error


@dataclass(frozen=True)
class Ground:
    scene: Grounding
    evidence: Sequence[tuple[Ref, Span]]
    solutions: Sequence[Solutions]
    """For each ask. Those of a set are all different, and the others in Prolog's order."""

    @property
    def answers(self) -> list[list[Term]]:
        return [[term for term, _ in own] for own in self.solutions]

    def boolean(self, readings: Sequence[Reading]) -> Circuit:
        if not is_boolean(circuit := self.circuit(readings)):
            raise Ungroundable("this one has a continuous variable or a count")
        return circuit

    def circuit(self, readings: Sequence[Reading]) -> Circuit:
        scene = self.scene
        named = [{variant(term, {}): ref for term, ref in own} for own in self.solutions]
        general = [[pair for pair in own if type(pair[0]) is list] for own in self.solutions]
        queries = []
        for reading in readings:
            own = self.solutions[reading.ask]
            if reading.path is not None:
                queries.append(Asked(reading.text, cases=self._cases(reading, own)))
                continue
            proofs = (
                [ref for _, ref in own]
                if reading.instance is None
                else [
                    named[reading.ask][reading.instance],
                    *(ref for term, ref in general[reading.ask] if subsumes(term, reading.term)),
                ]
            )
            queries.append(Asked(reading.text, scene.formulas.either(proofs)))
        formulas = scene.formulas
        return Circuit(formulas.nodes, self.evidence, queries, formulas.atoms, scene.places)

    def _cases(self, reading: Reading, solutions: Solutions) -> tuple[tuple[Ref, Ref], ...]:
        try:
            cases = [(ref, reading.kind == "real" and reading.of(term)) for term, ref in solutions]
        except LogicError as error:
            raise Ungroundable(error.message) from None
        if any(number is None or number is False for _, number in cases):
            raise Ungroundable("an answer is not a number")
        return tuple((ref, self.scene.number(number)) for ref, number in cases)


def ground(
    machine: Machine, question: Question, steps: int, deciding: str = "", *, verbatim: bool = False
) -> Ground:
    """Raises `Ungroundable`, also for an error that perhaps no world meets."""
    scene = Grounding(machine, deciding)
    if verbatim:
        scene.formulas = Verbatim()
    try:
        with scene, allowing(steps):
            evidence = []
            for step in question.evidence:
                scene.given = {number: place for place, number in enumerate(step.numbers)}
                holds = _holds(scene, step.goal)
                evidence.append((holds if step.holds else scene.negation(holds), step.span))
            solutions, scene.given = [], {}
            for step in question.asks:  # type: ignore[assignment]
                solutions.append(_solutions(scene, step))  # type: ignore[arg-type]
            scene.check_keys()
    except (Exhausted, RecursionError):
        raise TooLarge("this one is infinite, or too large") from None
    except ProgramFault as fault:
        raise placed(fault, step.span) from None
    except (LogicError, ArithmeticError) as error:
        raise MeetsError(placed(error, step.span)) from None
    return Ground(scene, evidence, solutions)


def _solved(scene: Grounding, goal: Term) -> Goals:
    for _ in scene.machine.call(goal):
        if WAKERS:
            raise Ungroundable("a constraint is left unsolved")
        yield


def _holds(scene: Grounding, goal: Term) -> Ref:
    return scene.formulas.either(scene.proofs(_solved(scene, goal)))


def _solutions(scene: Grounding, ask: Ask) -> Solutions:
    if ask.how is How.HOLDS:
        return [("true", _holds(scene, ask.goal))]
    if ask.how is How.FIRST:
        goals = _until_certain(scene, _solved(scene, ask.goal))
        return scene.solutions(ask.template, goals, Mode.STREAM)
    if ask.how is not How.SET:
        return scene.solutions(ask.template, _solved(scene, ask.goal), Mode.ORDERED)
    merged: dict[Hashable, tuple[Term, list[Ref]]] = {}
    for term, ref in scene.solutions(ask.template, _solved(scene, ask.goal), Mode.LOCAL):
        merged.setdefault(variant(term, {}), (term, []))[1].append(ref)
    pairs = ((term, scene.formulas.either(refs)) for term, refs in merged.values())
    return [pair for pair in pairs if pair[1] != FALSE]


def _until_certain(scene: Grounding, goals: Goals) -> Goals:
    for _ in goals:
        certain = scene.condition(0) == TRUE
        yield
        if certain:
            return

"""The goals of cplint that find the best outcomes, proofs, abducibles or decisions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from blogc.goals.grounded import Grounded, affordably, condition_of
from blogc.ir.circuit import Asked
from blogc.ir.rules import ABDUCIBLE, DECISION
from blogc.ir.terms import (
    Term,
    Var,
    make_list,
    number,
)
from blogc.logic.arithmetic import value
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import natural
from blogc.logic.builtins.table import builtin
from blogc.logic.preparing import VIOLATED, decisions_taken
from blogc.logic.scene import NOW, Mode

if TYPE_CHECKING:
    from blogc.goals.proofs import Proof


@builtin("map")
def most_probable(goal: Term, result: Term, explanation: Term) -> bool:
    from blogc import exact

    found = Grounded.of([], goal)
    with affordably():
        try:
            chance, places = exact.most_probable(found.circuit, found.marked(), exact.Budget())
        except exact.ImpossibleEvidence:
            chance, places = 0.0, {}
    rules = ((found.rule(selection), place) for selection, place in places.items())
    terms = [
        rule.term([place], listed=False) for rule, place in sorted(rules, key=lambda r: r[0].number)
    ]
    return unify(result, number(chance)) and unify(explanation, make_list(terms))


def _proofs(found: Grounded, query: int, most: int) -> list[Proof]:
    from blogc.goals.proofs import likeliest
    from blogc.ground.soundness import check_negation

    check_negation(found.circuit)
    with affordably():
        return [*islice(likeliest(found.circuit, found.circuit.queries[query].condition), most)]


def _explanation(found: Grounded, proof: Proof) -> Term:
    demands = proof.demands.items()
    return make_list(found.rule(ref).term(places, listed=True) for ref, places in demands)


@builtin("viterbi")
def viterbi(goal: Term, result: Term, explanation: Term) -> bool:
    found = Grounded.of([goal])
    best = [
        (p, term) for query, term in enumerate(found.instances) for p in _proofs(found, query, 1)
    ]
    if not best:
        return False
    proof, instance = max(best, key=lambda pair: pair[0].log_probability)
    own = [instance, number(math.exp(proof.log_probability)), _explanation(found, proof)]
    return unify(["", goal, result, explanation], ["", *own])


@builtin("kbest", 3, 4)
def kbest(goal: Term, most: Term, *results: Term) -> bool:
    """With four arguments, it also gives the probability that one of the proofs holds."""
    found = Grounded.of([goal], whole=True)
    proofs = _proofs(found, 0, natural(most))
    pairs = (["-", number(math.exp(p.log_probability)), _explanation(found, p)] for p in proofs)
    if len(results) == 2:
        formulas = found.ground.scene.formulas
        union = formulas.either(condition_of(found.ground, proof) for proof in proofs)
        asked = replace(found, circuit=replace(found.circuit, queries=[Asked("", union)]))
        if not unify(results[0], number(asked.probabilities()[0])):
            return False
    return unify(results[-1], make_list(pairs))


def _best(found: Grounded, law: str, utilities: list[float]) -> tuple[Term, list[list[Term]]]:
    """The best value, and the sets of atoms to make true that reach it with none to spare."""
    from blogc import exact

    with affordably():
        best, settings = exact.best_decisions(
            found.circuit, found.marked(law), utilities, exact.Budget()
        )
    sets = sorted(({ref for ref, place in own.items() if place == 0} for own in settings), key=len)
    least = [own for at, own in enumerate(sets) if not any(other <= own for other in sets[:at])]
    return number(float(best)), [[found.rule(ref).heads[0] for ref in sorted(own)] for own in least]


@builtin("abd_prob")
def abd_prob(goal: Term, result: Term, explanations: Term) -> bool:
    constrained = (VIOLATED, 0) in NOW.scene.machine.procedures
    found = Grounded.of(
        [goal], ("\\+", VIOLATED) if constrained else "true", whole=True, decide=ABDUCIBLE
    )
    best, sets = _best(found, ABDUCIBLE, [1.0])
    return unify(result, best) and unify(explanations, make_list(map(make_list, sets * (best > 0))))


@builtin("dt_solve")
def dt_solve(strategy: Term, result: Term) -> bool:
    utilities = [*_utilities()]
    found = Grounded.of([goal for goal, _ in utilities], decide=DECISION)
    best, sets = _best(found, DECISION, [float(value(utilities[ask][1])) for ask in found.asks])
    offered = (found.rule(ref).heads[0] for ref in found.marked(DECISION))
    chosen = make_list(make_list([decision]) for decision in decisions_taken(sets[0], offered))
    return unify(strategy, chosen) and unify(result, best)


def _utilities() -> Iterator[tuple[Term, Term]]:
    """Each goal with its worth. It counts in the worlds where its rule holds."""
    scene, goal = NOW.scene, ["utility", Var(), Var()]
    if (procedure := scene.machine.procedures.get(("utility", 2))) and not procedure.certain:
        for own in Grounded.of([goal], decide=DECISION).instances:
            yield [",", own, own[1]], own[2]
    else:
        for own, _ in scene.solutions(goal, scene.machine.call(goal), Mode.ORDERED):
            yield own[1], own[2]

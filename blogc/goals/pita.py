"""The goals of cplint and ProbLog that are answered exactly."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from blogc.goals.routes import Inquiry, not_exact
from blogc.goals.rules import Rule
from blogc.goals.session import SESSION, check_conditioning
from blogc.ground import structure
from blogc.ir.circuit import FALSE, Asked, Both, Circuit, Either, Outcome, Ref
from blogc.ir.rules import ABDUCIBLE, DECISION, Goal
from blogc.ir.terms import (
    String,
    Symbolic,
    Term,
    Ungroundable,
    Var,
    chain,
    compound,
    copy,
    make_list,
    number,
    variables,
    variant,
)
from blogc.logic.arithmetic import value
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import answers, items, natural, written
from blogc.logic.builtins.table import builtin
from blogc.logic.errors import LogicError, ProgramFault
from blogc.logic.grounder import Ground
from blogc.logic.preparing import VIOLATED, decisions_taken
from blogc.logic.questions import Ask, How, Question
from blogc.logic.readings import Reading, leaves
from blogc.logic.scene import NOW, Goals, Mode
from blogc.runtime.options import Options

if TYPE_CHECKING:
    from blogc.goals.proofs import Proof

EXACT = Options("exact")
_SHARED = "the evidence shares no variables with the query: it says that some instance holds"


@dataclass(frozen=True)
class _Grounded:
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
    ) -> _Grounded:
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
        return _Grounded(found, circuit, [r.term for r in readings], [r.ask for r in readings])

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
def _affordably() -> Iterator[None]:
    from blogc.exact import TooCostly
    from blogc.finite.answers import unaffordable

    try:
        yield
    except TooCostly as error:
        raise unaffordable(error, EXACT) from None


@builtin("prob", 2, 3)
def prob(goal: Term, *rest: Term) -> Goals:
    """One answer for each instance. It is remembered, as each sampled world may ask again."""
    *evidence, result = rest
    lasting = NOW.scene.machine.estimates
    key: Hashable = variant(["", goal, *evidence], {})
    if key not in lasting:
        found = _Grounded.of([goal], *evidence)
        pairs = zip(found.instances, map(number, found.probabilities()), strict=True)
        lasting[key] = [compound("-", *pair) for pair in pairs] or [["-", Var(), number(0.0)]]
    yield from answers(["-", goal, result], map(copy, lasting[key]))


@builtin("subquery", 2, 3, 5)
def subquery(goal: Term, result: Term, evidence: Term = "[]", *_: Term) -> Goals:
    yield from prob(goal, chain(",", items(evidence)), result)


@builtin("possible")
def possible(goal: Term) -> Goals:
    """Each instance that has a proof, whatever its probability."""
    found = _Grounded.of([goal])
    pairs = zip(found.instances, found.circuit.queries, strict=True)
    yield from answers(goal, (term for term, query in pairs if query.condition != FALSE))


@builtin("prob_bar", 2, 3)
def prob_bar(goal: Term, *rest: Term) -> Goals:
    chance = Var()
    for _ in prob(goal, *rest[:-1], chance):
        yield from NOW.scene.machine.call(["bar", chance, rest[-1]])


@builtin("prob_ind", 2, 3)
def prob_ind(goal: Term, *rest: Term) -> Goals:
    """It takes all goals to be independent, and so evidence can only be impossible or not."""
    found = _Grounded.of([goal], *rest[:-1], verbatim=True)
    exclusive = NOW.scene.machine.program.settings.get("or") == "exc"
    chances = _as_independent(found.circuit, exclusive)
    if not all(chances[ref] for ref, _ in found.circuit.evidence):
        raise LogicError("the evidence is impossible")
    own = (number(chances[query.condition]) for query in found.circuit.queries)
    pairs = [compound("-", *pair) for pair in zip(found.instances, own, strict=True)]
    yield from answers(["-", goal, rest[-1]], pairs or [["-", Var(), number(0.0)]])


def _as_independent(circuit: Circuit, exclusive: bool) -> dict[Ref, float]:
    edges = structure.behind(circuit.nodes, structure.roots(circuit), structure.parts)
    chances: dict[Ref, float] = {}
    for component in structure.components(edges):
        if structure.is_cycle(edges, component):
            raise LogicError(
                "prob_ind has no meaning for a goal that needs itself", help="use prob"
            )
        (ref,) = component
        own = [chances[part] for part in edges[ref]]
        match circuit.nodes[ref]:
            case Outcome(selection, place):
                chances[ref] = (structure.masses(circuit.nodes, selection) or [])[place]
            case Both():
                chances[ref] = float(math.prod(own))
            case Either() if exclusive or 1 in own or max(own, default=0) > 1:
                chances[ref] = math.fsum(own) if exclusive else 1.0
            case Either():
                chances[ref] = 0.0 - math.expm1(math.fsum(math.log1p(-p) for p in own))
            case _:
                chances[ref] = 1.0 - own[0]
    return chances


@builtin("map")
def most_probable(goal: Term, result: Term, explanation: Term) -> bool:
    from blogc import exact

    found = _Grounded.of([], goal)
    with _affordably():
        try:
            chance, places = exact.most_probable(found.circuit, found.marked(), exact.Budget())
        except exact.ImpossibleEvidence:
            chance, places = 0.0, {}
    rules = ((found.rule(selection), place) for selection, place in places.items())
    terms = [
        rule.term([place], listed=False) for rule, place in sorted(rules, key=lambda r: r[0].number)
    ]
    return unify(result, number(chance)) and unify(explanation, make_list(terms))


def _proofs(found: _Grounded, query: int, most: int) -> list[Proof]:
    from blogc.goals.proofs import likeliest
    from blogc.ground.soundness import check_negation

    check_negation(found.circuit)
    with _affordably():
        return [*islice(likeliest(found.circuit, found.circuit.queries[query].condition), most)]


def _explanation(found: _Grounded, proof: Proof) -> Term:
    demands = proof.demands.items()
    return make_list(found.rule(ref).term(places, listed=True) for ref, places in demands)


@builtin("viterbi")
def viterbi(goal: Term, result: Term, explanation: Term) -> bool:
    found = _Grounded.of([goal])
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
    found = _Grounded.of([goal], whole=True)
    proofs = _proofs(found, 0, natural(most))
    pairs = (["-", number(math.exp(p.log_probability)), _explanation(found, p)] for p in proofs)
    if len(results) == 2:
        formulas = found.ground.scene.formulas
        union = formulas.either(condition_of(found.ground, proof) for proof in proofs)
        asked = replace(found, circuit=replace(found.circuit, queries=[Asked("", union)]))
        if not unify(results[0], number(asked.probabilities()[0])):
            return False
    return unify(results[-1], make_list(pairs))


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


def _best(found: _Grounded, law: str, utilities: list[float]) -> tuple[Term, list[list[Term]]]:
    """The best value, and the sets of atoms to make true that reach it with none to spare."""
    from blogc import exact

    with _affordably():
        best, settings = exact.best_decisions(
            found.circuit, found.marked(law), utilities, exact.Budget()
        )
    sets = sorted(({ref for ref, place in own.items() if place == 0} for own in settings), key=len)
    least = [own for at, own in enumerate(sets) if not any(other <= own for other in sets[:at])]
    return number(float(best)), [[found.rule(ref).heads[0] for ref in sorted(own)] for own in least]


@builtin("abd_prob")
def abd_prob(goal: Term, result: Term, explanations: Term) -> bool:
    constrained = (VIOLATED, 0) in NOW.scene.machine.procedures
    found = _Grounded.of(
        [goal], ("\\+", VIOLATED) if constrained else "true", whole=True, decide=ABDUCIBLE
    )
    best, sets = _best(found, ABDUCIBLE, [1.0])
    return unify(result, best) and unify(explanations, make_list(map(make_list, sets * (best > 0))))


@builtin("dt_solve")
def dt_solve(strategy: Term, result: Term) -> bool:
    utilities = [*_utilities()]
    found = _Grounded.of([goal for goal, _ in utilities], decide=DECISION)
    best, sets = _best(found, DECISION, [float(value(utilities[ask][1])) for ask in found.asks])
    offered = (found.rule(ref).heads[0] for ref in found.marked(DECISION))
    chosen = make_list(make_list([decision]) for decision in decisions_taken(sets[0], offered))
    return unify(strategy, chosen) and unify(result, best)


def _utilities() -> Iterator[tuple[Term, Term]]:
    """Each goal with its worth. It counts in the worlds where its rule holds."""
    scene, goal = NOW.scene, ["utility", Var(), Var()]
    if (procedure := scene.machine.procedures.get(("utility", 2))) and not procedure.certain:
        for own in _Grounded.of([goal], decide=DECISION).instances:
            yield [",", own, own[1]], own[2]
    else:
        for own, _ in scene.solutions(goal, scene.machine.call(goal), Mode.ORDERED):
            yield own[1], own[2]


def _diagram(goal: Term, text: Term, listing: Term, *marked: Term, law: str = "") -> bool:
    """The lists say which clause each variable is of: `[Variable, Number, Heads]`."""
    from blogc import exact

    found = _Grounded.of([goal], whole=True, decide=law)
    rules = {ref: found.rule(ref) for ref in found.ground.scene.selections}
    names = {ref: "; ".join(written(h) for h in rule.heads if h) for ref, rule in rules.items()}
    with _affordably():
        source = exact.dot(found.circuit, 0, names)
    own = {
        ref: make_list([place, rule.number, make_list(filter(None, rule.heads))])
        for place, (ref, rule) in enumerate(rules.items())
    }
    lists = [make_list(own.values()), make_list(own[ref] for ref in found.marked(law))]
    return unify(text, String(source)) and all(map(unify, [listing, *marked], lists))


builtin("bdd_dot_string", 3)(_diagram)


@builtin("abd_bdd_dot_string", 4, 6)
def abd_bdd_dot_string(goal: Term, *args: Term) -> bool:
    return _diagram(goal, *args[:3], law=ABDUCIBLE) and (not args[3:] or abd_prob(goal, *args[3:]))


@builtin("map_bdd_dot_string", 6)
def map_bdd_dot_string(goal: Term, *args: Term) -> bool:
    return _diagram(goal, *args[:3]) and most_probable(goal, *args[3:])


@builtin("bdd_dot_file", 3)
def bdd_dot_file(*_: Term) -> bool:
    raise LogicError("a program cannot write a file", help="use bdd_dot_string/3")


@builtin("set_pita", 2)
@builtin("set_pitaind", 2)
@builtin("set_mc", 2)
def late_setting(*_: Term) -> bool:
    help = "put it in the file, as in :- set_pita(depth, 5)."
    raise ProgramFault("a goal cannot change a setting", help=help)

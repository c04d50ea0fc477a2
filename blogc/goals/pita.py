"""The goals of cplint and ProbLog that give an exact probability."""

from __future__ import annotations

import math
from collections.abc import Hashable

from blogc.goals.grounded import Grounded
from blogc.ground import structure
from blogc.ir.circuit import FALSE, Both, Circuit, Either, Outcome, Ref
from blogc.ir.terms import (
    Term,
    Var,
    chain,
    compound,
    copy,
    number,
    variant,
)
from blogc.logic.builtins.arguments import answers, items
from blogc.logic.builtins.table import builtin
from blogc.logic.errors import LogicError, ProgramFault
from blogc.logic.scene import NOW, Goals


@builtin("prob", 2, 3)
def prob(goal: Term, *rest: Term) -> Goals:
    """One answer for each instance. It is remembered, as each sampled world may ask again."""
    *evidence, result = rest
    lasting = NOW.scene.machine.estimates
    key: Hashable = variant(["", goal, *evidence], {})
    if key not in lasting:
        found = Grounded.of([goal], *evidence)
        pairs = zip(found.instances, map(number, found.probabilities()), strict=True)
        lasting[key] = [compound("-", *pair) for pair in pairs] or [["-", Var(), number(0.0)]]
    yield from answers(["-", goal, result], map(copy, lasting[key]))


@builtin("subquery", 2, 3, 5)
def subquery(goal: Term, result: Term, evidence: Term = "[]", *_: Term) -> Goals:
    yield from prob(goal, chain(",", items(evidence)), result)


@builtin("possible")
def possible(goal: Term) -> Goals:
    """Each instance that has a proof, whatever its probability."""
    found = Grounded.of([goal])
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
    found = Grounded.of([goal], *rest[:-1], verbatim=True)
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


@builtin("set_pita", 2)
@builtin("set_pitaind", 2)
@builtin("set_mc", 2)
def late_setting(*_: Term) -> bool:
    help = "put it in the file, as in :- set_pita(depth, 5)."
    raise ProgramFault("a goal cannot change a setting", help=help)

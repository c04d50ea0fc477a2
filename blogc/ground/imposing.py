"""Gives variables the values that the evidence demands of them, and weights worlds to match."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

from blogc.diagnostics import NOWHERE
from blogc.ground import coins, structure, worlds
from blogc.ground.causes import weighing
from blogc.ground.demands import Demands
from blogc.ground.exclusion import Exclusion
from blogc.ground.graph import IF, Graph, Row
from blogc.ground.numbers import has_density
from blogc.ir.circuit import (
    FALSE,
    TRUE,
    Both,
    Either,
    Match,
    Node,
    Operation,
    Outcome,
    Ref,
    Variate,
)
from blogc.ir.terms import Ungroundable

LOCATIONS = {"Gaussian": (0,), "Laplace": (0,), "UniformReal": (0, 1), "TruncatedGauss": (0, 2, 3)}
"""The parameters that move when a variate is shifted."""
PROOF_STEPS = 20  # for each node
Factors = dict[int, list[Row]]
"""New rows, by the place of the row that first demands them."""


def impose_densities(graph: Graph, rows: Sequence[Row]) -> tuple[list[Row], bool]:
    """The new rows, and whether the worlds that fit may differ in their number of densities."""
    nodes = graph.nodes

    def is_leaf(node: Node) -> bool:
        return type(node) is Match and has_density(nodes[node.variate])

    if not any(map(is_leaf, nodes)):
        return [*rows], False
    tests = [row.test for row in rows]
    exclusion = Exclusion(nodes, 1_000_000 + PROOF_STEPS * len(nodes))
    unknown: set[Ref] = set()
    while True:  # at most twice: the second time, guards read no variate that may be imposed
        demands = Demands(graph, tests, is_leaf, exclusion, unknown)
        if not demands.complete:
            raise Ungroundable("the proofs of an observed value are not seen to exclude each other")
        matches = {ref: node for ref in demands.leaves if type(node := nodes[ref]) is Match}
        definitions = _given_values(graph, demands, matches, exclusion)
        if not _circular(graph, definitions):
            break
        if unknown:
            raise Ungroundable("an observed value depends on the variable that is to take it")
        unknown = _dependents(nodes, tests, {match.variate for match in matches.values()})

    conditional = any(demanded != TRUE for demanded in demands.leaves.values())
    mixed = conditional and _may_differ(nodes, demands, tests)
    all_slopes = conditional and any(match.slope != 1.0 for match in matches.values())
    factors: Factors = {}
    for ref, match in matches.items():
        row = Row(rows[place := demands.first_test[ref]].span, guard=demands.leaves[ref])
        factors.setdefault(place, []).append(_at_value(graph, row, match))
    for ref, match in matches.items():
        if all_slopes or match.slope != 1.0:  # it counts as a density, so all have one or none
            law = graph.add(Variate("Exponential", (graph.number(match.slope),)))
            place = demands.first_test[ref]
            factors[place].append(Row(rows[place].span, TRUE, demands.leaves[ref], law))
    return _finish(graph, rows, factors, definitions), mixed


def impose_masses(graph: Graph, rows: Sequence[Row], asked: Sequence[Ref]) -> list[Row]:
    """For counts and outcomes. Whatever is not imposed is still drawn and tested."""
    nodes = graph.nodes

    def is_leaf(node: Node) -> bool:
        if type(node) is not Match or has_density(nodes[node.variate]):
            return type(node) is Outcome
        return type(nodes[node.variate]) is Variate and bool(graph.constants([node.value]))

    exclusion = _quick_proofs(graph)
    tests = [row.test if row.guard == FALSE else TRUE for row in rows]
    demands = Demands(graph, tests, is_leaf, exclusion)
    if not demands.leaves:
        return [*rows]
    needed = structure.behind(nodes, [*(ref for row in rows for ref in row.refs), *asked])
    outcomes = worlds.outcomes(nodes, [*needed])
    chosen: dict[Ref, Ref] = {}  # one leaf for each variable
    for ref in demands.leaves:
        chosen.setdefault(structure.inputs(nodes[ref])[0], ref)
    definitions: dict[Ref, dict[Ref, Node]] = {}
    for variable, ref in chosen.items():
        demanded = demands.leaves[ref]
        if type(match := nodes[ref]) is Match:
            definitions[ref] = _given_values(graph, demands, {ref: match}, exclusion)
            continue
        free, definitions[ref] = _free_copy(graph, variable), {}
        for place, (outcome,) in outcomes[variable].items():
            drawn = graph.add(Outcome(free, place))
            definitions[ref][outcome] = (
                Either((demanded, drawn)) if outcome == ref else Both((graph.no(demanded), drawn))
            )

    circular = _circular(graph, {k: v for own in definitions.values() for k, v in own.items()})
    factors: Factors = {}
    kept: dict[Ref, Node] = {}
    for ref, own in definitions.items():
        if not circular.isdisjoint(own):
            continue
        kept |= own
        row = Row(rows[place := demands.first_test[ref]].span, guard=demands.leaves[ref])
        if type(leaf := nodes[ref]) is Outcome:
            row = weighing(graph, row, row.guard, coins.masses(graph, leaf.selection)[leaf.place])
        elif type(leaf) is Match:
            row = _at_value(graph, row, leaf)
        factors.setdefault(place, []).append(row)
    return _finish(graph, rows, factors, kept)


def _quick_proofs(graph: Graph) -> Exclusion:
    """For where a failure costs only speed."""
    return Exclusion(graph.nodes, 10_000 + PROOF_STEPS * len(graph.nodes))


def _free_copy(graph: Graph, variable: Ref) -> Ref:
    return graph.add(replace(graph.nodes[variable]), graph.place(variable))


def _given_values(
    graph: Graph, demands: Demands, matches: Mapping[Ref, Match], exclusion: Exclusion
) -> dict[Ref, Node]:
    """New definitions of the matches and their variates."""
    by_variate: dict[Ref, dict[Ref, Ref]] = {}
    for ref, match in matches.items():
        by_variate.setdefault(match.variate, {})[ref] = match.value
    definitions: dict[Ref, Node] = {}
    for variate, values in by_variate.items():
        cases = [(demands.leaves[ref], value) for ref, value in values.items()]
        for (guard, value), (other_guard, other) in combinations(cases, 2):
            differ = value != other and graph.constants([value, other])
            if not (differ or exclusion.between(guard, other_guard)):
                raise Ungroundable("one continuous variable may be observed twice")
        rest = graph.first(cases[1:], _free_copy(graph, variate))
        definitions[variate] = Operation(IF, (*cases[0], rest))
        definitions[next(iter(values))] = Either(
            (cases[0][0], graph.compare("=", variate, cases[0][1]))
        )
    return definitions


def _circular(graph: Graph, definitions: Mapping[Ref, Node]) -> set[Ref]:
    """The nodes that these definitions would put in cycles."""
    nodes = [definitions.get(ref, node) for ref, node in enumerate(graph.nodes)]
    return {
        ref for cycle in structure.cycles(structure.behind(nodes, definitions)) for ref in cycle
    }


def _dependents(nodes: Sequence[Node], tests: Sequence[Ref], variates: Iterable[Ref]) -> set[Ref]:
    edges, found = structure.behind(nodes, tests), set(variates)
    for ref in structure.postorder(edges, tests):
        if not found.isdisjoint(edges[ref]):
            found.add(ref)
    return found


def _may_differ(nodes: Sequence[Node], demands: Demands, tests: Sequence[Ref]) -> bool:
    """False if all proofs have as many matches, and no two conjuncts can share one."""
    counts: dict[Ref, int] = {}
    spans: dict[Ref, tuple[int, int]] = {}  # of the places of the matches behind a node

    def overlap(refs: Iterable[Ref]) -> bool:
        ordered = sorted(spans[ref] for ref in refs if ref in spans)
        return any(first[1] >= second[0] for first, second in pairwise(ordered))

    for place, (ref, carriers) in enumerate(demands.carriers.items()):
        own = [counts.get(part, 0) for part in structure.parts(nodes[ref])]
        is_both = type(nodes[ref]) is Both
        if overlap(carriers) if is_both else len(set(own)) > 1:
            return True
        counts[ref] = sum(own) if is_both else max(own, default=1)
        ends = [end for part in carriers for end in spans[part]] or [place]
        spans[ref] = min(ends), max(ends)
    return overlap(tests)


def _at_value(graph: Graph, row: Row, match: Match) -> Row:
    """A row's point is a constant, so a variate that can be shifted is seen at 0."""
    variate = graph.nodes[match.variate]
    assert type(variate) is Variate
    args, point = [*variate.args], graph.constants([match.value])
    if variate.distribution in LOCATIONS:
        for place in LOCATIONS[variate.distribution]:
            args[place], point = graph.apply("-", args[place], match.value), [0.0]
    if point is None:
        raise Ungroundable(f"a {variate.distribution} variable is observed at a random value")
    law = graph.add(Variate(variate.distribution, (*args,)), graph.place(match.variate))
    return row._replace(law=law, point=point[0])


def _finish(
    graph: Graph, rows: Sequence[Row], factors: Factors, definitions: Mapping[Ref, Node]
) -> list[Row]:
    found, exclusion = [], _quick_proofs(graph)
    for place, row in enumerate(rows):
        own: list[Row] = []
        for factor in factors.get(place, ()):
            merged = own and _merged(graph, own[-1], factor, exclusion)
            own[len(own) - bool(merged) :] = [merged or factor]
        found += [own[0]._replace(test=row.test), *own[1:]] if own else [row]
    graph.redefine(definitions)
    return found


def _merged(graph: Graph, first: Row, second: Row, exclusion: Exclusion) -> Row | None:
    """One row for two alternatives, so that a filter does not resample between them."""
    a, b = graph.nodes[first.law], graph.nodes[second.law]
    assert type(a) is Variate and type(b) is Variate
    alike = (a.distribution, first.point) == (b.distribution, second.point)
    if not (alike and exclusion.between(first.guard, second.guard)):
        return None
    args = (graph.apply(IF, second.guard, y, x) for x, y in zip(a.args, b.args, strict=True))
    places = {graph.place(row.law) for row in (first, second) if graph.may_fail(row.law)}
    law = graph.add(
        Variate(a.distribution, (*args,)), places.pop() if len(places) == 1 else NOWHERE
    )
    return first._replace(guard=graph.either([first.guard, second.guard]), law=law)

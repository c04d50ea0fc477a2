"""Selections as trees of coins, so that one family with two values serves them all."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from blogc.diagnostics import Span
from blogc.ground import structure, worlds
from blogc.ground.graph import COIN, IF, INVALID, Graph
from blogc.ir.circuit import FALSE, TRUE, Both, Ref, Variate

Way = tuple[Ref, list[Ref]]
"""A mass, and the outcomes that then hold."""


def masses(graph: Graph, selection: Ref) -> list[Ref]:
    """Its chances and what they leave over, as numbers that fail where they are invalid."""
    if constants := structure.masses(graph.nodes, selection):
        return [graph.number(min(mass, 1.0)) for mass in constants]
    chances = structure.inputs(graph.nodes[selection])
    zero, one, total = graph.number(0), graph.number(1), _sum(graph, chances)
    tests = [graph.compare("=<", zero, chance) for chance in chances]
    valid = graph.both([*tests, graph.compare("=<", total, graph.number(1 + structure.EXCESS))])
    fault = graph.add(Variate(INVALID, ()), graph.place(selection))
    rest = graph.apply("-", one, total)
    rest = graph.apply(IF, graph.compare("<", graph.number(structure.ROUNDING), rest), rest, zero)
    found = [*(graph.apply("min", chance, one) for chance in chances), rest]
    return [graph.apply(IF, valid, mass, fault) for mass in found]


def toss(graph: Graph, needed: Sequence[Ref]) -> None:
    """Redefine each `Outcome` among the needed nodes."""
    for selection, places in worlds.outcomes(graph.nodes, needed).items():
        ways: list[Way]
        if constants := structure.masses(graph.nodes, selection):
            ways = [(graph.number(mass), refs) for mass, refs in worlds.ways(constants, places)]
        else:
            ways = [(m, places.get(place, [])) for place, m in enumerate(masses(graph, selection))]
        graph.redefine({ref: Both((FALSE,)) for refs in places.values() for ref in refs})
        _split(graph, ways, TRUE, graph.place(selection))


def _split(graph: Graph, ways: list[Way], among: Ref, place: Span) -> None:
    if len(ways) == 1:
        graph.redefine(dict.fromkeys(ways[0][1], Both((among,))))
        return
    halves = ways[: len(ways) // 2], ways[len(ways) // 2 :]
    first, second = (_sum(graph, [mass for mass, _ in half]) for half in halves)
    if (values := graph.constants([first, second])) and values[0] > values[1]:
        halves, first, second = halves[::-1], second, first  # the lesser is the more precise
    chance = graph.apply("/", first, graph.apply("+", first, second))
    coin = graph.add(Variate(COIN, (chance,)), place)
    for half, heads in zip(halves, (True, False), strict=True):
        if any(refs for _, refs in half):
            _split(graph, half, graph.both([among, coin if heads else graph.no(coin)]), place)


def _sum(graph: Graph, numbers: Sequence[Ref]) -> Ref:
    return reduce(partial(graph.apply, "+"), numbers) if numbers else graph.number(0)

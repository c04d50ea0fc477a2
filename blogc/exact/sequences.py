"""Orders for the selections in a decision diagram. None is the best for all programs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator

from blogc.exact.budget import Budget, Meter
from blogc.exact.graphs import breadth_first, undirected
from blogc.exact.orders import Order
from blogc.exact.problem import Problem
from blogc.ground import structure
from blogc.ir.circuit import Outcome, Ref


def sequences(problem: Problem, meter: Meter) -> Iterator[list[Ref]]:
    """Each from the top of the diagram down."""
    roots = problem.queries + problem.evidence
    walks: list[Callable[[], Iterable[Ref] | None]] = [
        lambda: breadth_first(problem.edges, roots),
        lambda: _by_decomposition(problem, meter),
    ]
    if problem.is_cyclic:  # whose atoms are eliminated along a decomposition too
        walks.reverse()
    walks.append(lambda: structure.postorder(problem.edges, roots))
    for walk in walks:
        if (refs := walk()) is not None:
            nodes = map(problem.nodes.__getitem__, refs)
            yield list(dict.fromkeys(node.selection for node in nodes if type(node) is Outcome))


def _by_decomposition(problem: Problem, meter: Meter) -> list[Ref] | None:
    """Down a tree decomposition, small branches first, so that few conditions are open at once."""
    graph = undirected((ref, part) for ref, own in problem.edges.items() for part in own)
    order = Order(graph, [1] * len(problem.nodes), Meter(Budget(math.inf)))
    order.greedily(lambda ref: (len(graph[ref]),), set(graph))
    meter.seconds -= order.effort
    if order.stopped or not order.steps:
        return None
    ranks = {ref: rank for rank, (ref, _) in enumerate(order.steps)}
    branches: dict[Ref, list[Ref]] = {ref: [] for ref in (*ranks, -1)}
    weights: dict[Ref, int] = {}
    for ref, neighbours in order.steps:
        weights[ref] = 1 + sum(map(weights.__getitem__, branches[ref]))
        branches[min(neighbours, key=ranks.__getitem__, default=-1)].append(ref)
    walk, pending = [], branches[-1]
    while pending:
        walk.append(ref := pending.pop())
        pending += sorted(branches[ref], key=weights.__getitem__, reverse=True)
    return walk + [ref for ref in problem.edges if ref not in ranks]

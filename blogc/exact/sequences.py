"""Orders for the selections in a decision diagram. None is the best for all programs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from blogc.exact.problem import Problem
from blogc.ground import structure
from blogc.ir.circuit import Outcome, Ref


def sequences(problem: Problem) -> list[list[Ref]]:
    """Distinct orders, each from the top of the diagram down."""
    roots = problem.queries + problem.evidence
    walks = breadth_first(problem.edges, roots), structure.postorder(problem.edges, roots)
    found: list[list[Ref]] = []
    for walk in walks:
        nodes = map(problem.nodes.__getitem__, walk)
        order = list(dict.fromkeys(node.selection for node in nodes if type(node) is Outcome))
        found += [order] * (order not in found)
    return found


def breadth_first(edges: Mapping[Ref, Iterable[Ref]], roots: Iterable[Ref]) -> list[Ref]:
    walk: list[Ref] = []
    seen: set[Ref] = set()
    for root in roots:
        queue = [root] * (root not in seen)
        seen.add(root)
        for ref in queue:
            queue += (fresh := [part for part in edges[ref] if part not in seen])
            seen.update(fresh)
        walk += queue
    return walk

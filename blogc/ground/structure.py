"""The shape of a circuit: what is needed, and in which order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

from blogc.analysis import graph
from blogc.ir.circuit import (
    Both,
    Circuit,
    Comparison,
    Constant,
    Either,
    Match,
    Negation,
    Node,
    Operation,
    Outcome,
    Ref,
    Selection,
    Variate,
)

ROUNDING = 1e-13  # chances that sum to within this of 1 leave nothing over
EXCESS = 1e-5  # and a sum may be this far above 1, as rounded decimals are
Edges = dict[Ref, tuple[Ref, ...]]


def parts(node: Node) -> tuple[Ref, ...]:
    """The conditions that a node reads."""
    if type(node) is Both or type(node) is Either:
        return node.parts
    return (node.part,) if type(node) is Negation else ()


def inputs(node: Node) -> tuple[Ref, ...]:
    """All the nodes that a node reads."""
    if type(node) is Both or type(node) is Either:
        return node.parts
    match node:
        case Outcome():
            return (node.selection,)
        case Selection():
            return node.chances
        case Operation() | Variate():
            return node.args
        case Comparison():
            return node.left, node.right
        case Match():
            return node.variate, node.value
    return parts(node)


def asked(circuit: Circuit) -> list[Ref]:
    """The nodes that the queries read."""
    found: list[Ref] = []
    for query in circuit.queries:
        found += [query.condition] if query.cases is None else (r for c in query.cases for r in c)
    return found


def roots(circuit: Circuit) -> list[Ref]:
    return [ref for ref, _ in circuit.evidence] + asked(circuit)


def behind(
    nodes: Sequence[Node], refs: Iterable[Ref], reads: Callable[[Node], tuple[Ref, ...]] = inputs
) -> Edges:
    """What each node reads, for `refs`, which come first, and for all that they lead to."""
    edges = {ref: reads(nodes[ref]) for ref in refs}
    pending = list(edges.values())
    while pending:
        for ref in pending.pop():
            if ref not in edges:
                edges[ref] = own = reads(nodes[ref])
                pending.append(own)
    return edges


def needed(circuit: Circuit) -> list[Ref]:
    """What the evidence and the queries depend on, in ascending order."""
    return sorted(behind(circuit.nodes, roots(circuit)))


def postorder(edges: Edges, refs: Iterable[Ref]) -> dict[Ref, int]:
    """Depth first from left to right: each node, with the place of the first of `refs` to need it.

    A node comes after all that it reads, except where that closes a cycle.
    """
    found: dict[Ref, int] = {}
    entered: set[Ref] = set()
    for place, root in enumerate(refs):
        pending = [root]
        while pending:
            if (ref := pending.pop()) < 0:
                found[~ref] = place
            elif ref not in entered:
                entered.add(ref)
                pending += ~ref, *edges[ref][::-1]
    return found


def components(edges: Edges) -> list[list[Ref]]:
    """The strongly connected ones, depth first, each after those that it reads.

    Within one, a node tends to come after those that it reads.
    """
    found = graph.components(edges)
    for component in found:
        component.reverse()
    return found


def is_cycle(edges: Edges, component: Sequence[Ref]) -> bool:
    return len(component) > 1 or component[0] in edges[component[0]]


def cycles(edges: Edges) -> list[list[Ref]]:
    """The components that have one."""
    closers = [ref for ref, own in edges.items() if own and max(own) >= ref]
    return [part for part in components(edges) if is_cycle(edges, part)] if closers else []


def has_negation(nodes: Sequence[Node], component: Iterable[Ref]) -> bool:
    return any(type(nodes[ref]) is Negation for ref in component)


def completed(chances: Sequence[float]) -> list[float] | None:
    """A selection's chances, then what they leave over. None if they are invalid."""
    if not all(0.0 <= chance <= 1.0 + EXCESS for chance in chances):
        return None
    rest = 1.0 - math.fsum(chances)
    return [*chances, rest if rest > ROUNDING else 0.0] if rest >= -EXCESS else None


def masses(nodes: Sequence[Node], selection: Ref) -> list[float] | None:
    """Its `completed` chances, if they are valid constants."""
    chances = [nodes[ref] for ref in inputs(nodes[selection])]
    return completed([each.value if type(each) is Constant else math.nan for each in chances])


def is_boolean(circuit: Circuit) -> bool:
    """Whether all that it needs is conditions over selections with constant, valid chances."""
    nodes = circuit.nodes
    for ref in behind(nodes, roots(circuit)):
        kind = type(nodes[ref])
        if kind in (Variate, Comparison, Match, Operation):
            return False
        if kind is Selection and masses(nodes, ref) is None:
            return False
    return True


def is_random(node: Node) -> bool:
    return type(node) is Selection or type(node) is Variate

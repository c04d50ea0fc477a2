"""A circuit without cycles, as the lowering rewrites it.

It has a few more nodes than a `Circuit`: a comparison by `=`, an operation `IF` of a condition and
two numbers, and three variates. `COIN` is a condition, `WEIGHT` is the law of a row whose weight is
its argument, and `INVALID` is a fault.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from blogc.diagnostics import NOWHERE, Span
from blogc.ground import structure
from blogc.ground.numbers import compute, parameters
from blogc.ir.circuit import (
    FALSE,
    TRUE,
    Both,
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
from blogc.ir.terms import Ungroundable

IF, COIN, WEIGHT, INVALID = "if", "BooleanDistrib", "weight", "invalid chances"
MOST_UNROLLED = 300_000  # nodes and their parts, besides about one more copy of the circuit


class Row(NamedTuple):
    """Evidence that `test` holds. Where `guard` does too, a world is weighted by the probability
    that the variate `law`, which is never drawn, has at `point`."""

    span: Span
    test: Ref = TRUE
    guard: Ref = FALSE
    law: Ref = FALSE
    point: float = 0.0

    @property
    def refs(self) -> tuple[Ref, Ref, Ref]:
        return self.test, self.guard, self.law


class Graph:
    """Equal nodes are one, and constants are folded."""

    def __init__(self) -> None:
        self.nodes: list[Node] = [Either(()), Both(())]
        self.places: dict[Ref, Span] = {}
        self.redefined = False
        self._known: dict[Node, Ref] = {}

    def add(self, node: Node, place: Span = NOWHERE) -> Ref:
        ref = self._known.setdefault(node, len(self.nodes))
        if ref == len(self.nodes):
            self.nodes.append(node)
            if place is not NOWHERE:
                self.places[ref] = place
        return ref

    def redefine(self, definitions: Mapping[Ref, Node]) -> None:
        """For all their readers. Nothing is folded until the graph is `rebuilt`."""
        for ref, node in definitions.items():
            self.nodes[ref], self.redefined = node, True

    def place(self, ref: Ref) -> Span:
        return self.places.get(ref, NOWHERE)

    def both(self, parts: Iterable[Ref]) -> Ref:
        return self._gate(Both, parts, TRUE, FALSE)

    def either(self, parts: Iterable[Ref]) -> Ref:
        own = [*parts]
        return TRUE if self._exhaust(own) else self._gate(Either, own, FALSE, TRUE)

    def _exhaust(self, parts: Sequence[Ref]) -> bool:
        """Whether they are all the ways in which one selection can come out."""
        outcomes = [node for ref in parts if type(node := self.nodes[ref]) is Outcome]
        if len(outcomes) < 2 or any(own.selection != outcomes[0].selection for own in outcomes):
            return False
        masses, places = (
            structure.masses(self.nodes, outcomes[0].selection),
            {o.place for o in outcomes},
        )
        return masses is not None and all(p in places for p, mass in enumerate(masses) if mass)

    def _gate(self, kind: type[Both | Either], parts: Iterable[Ref], idle: Ref, final: Ref) -> Ref:
        kept = dict.fromkeys(parts)
        kept.pop(idle, None)
        if final in kept:
            return final
        return self.add(kind((*kept,))) if len(kept) > 1 else next(iter(kept), idle)

    def no(self, part: Ref) -> Ref:
        if type(node := self.nodes[part]) is Negation:
            return node.part
        return TRUE - part if part <= TRUE else self.add(Negation(part))

    def number(self, value: float) -> Ref:
        return self.add(Constant(float(value) + 0.0))

    def constants(self, refs: Sequence[Ref]) -> list[float] | None:
        found = [node.value for ref in refs if type(node := self.nodes[ref]) is Constant]
        return found if len(found) == len(refs) else None

    def may_fail(self, variate: Ref) -> bool:
        node = self.nodes[variate]
        assert type(node) is Variate
        if node.distribution == WEIGHT:
            return False
        values = self.constants(node.args)
        return not values or parameters(node.distribution, values) is None

    def apply(self, function: str, *args: Ref) -> Ref:
        if function == IF:
            guard, then, otherwise = args
            if guard <= TRUE or then == otherwise:
                return then if guard == TRUE else otherwise
        elif values := self.constants(args):
            with suppress(ArithmeticError, ValueError):  # it fails in the worlds that get to it
                return self.number(compute(function, values))
        elif function in ("+", "-") and self.constants(args[1:]) == [0.0]:
            return args[0]
        return self.add(Operation(function, args))

    def first(self, cases: Sequence[tuple[Ref, Ref]], otherwise: Ref) -> Ref:
        """The number of the first case whose condition holds."""
        for guard, number in reversed(cases):
            otherwise = self.apply(IF, guard, number, otherwise)
        return otherwise

    def compare(self, operator: str, left: Ref, right: Ref) -> Ref:
        if values := self.constants([left, right]):
            return TRUE if compute(operator, values) else FALSE
        return self.add(Comparison(operator, left, right))

    def copy(self, node: Node, reads: list[Ref], place: Span) -> Ref:
        """A node like this one, but with other inputs."""
        match node:
            case Both():
                return self.both(reads)
            case Either():
                return self.either(reads)
            case Constant():
                return self.number(node.value)
            case Outcome():
                return self.add(Outcome(reads[0], node.place))
            case Selection():
                return self.add(Selection((*reads,)), place)
            case Negation():
                return self.no(reads[0])
            case Operation():
                return self.apply(node.function, *reads)
            case Comparison():
                return self.compare(node.operator, *reads)
            case Match() if type(self.nodes[reads[0]]) is Variate:
                return self.add(Match(reads[0], reads[1], abs(node.slope)))
            case Match():
                return self.compare("=", *reads)
            case Variate():
                name = "Bernoulli" if node.distribution == COIN else node.distribution
                return self.add(Variate(name, (*reads,)), place)


def rebuilt(
    nodes: Sequence[Node], places: Mapping[Ref, Span], refs: Iterable[Ref]
) -> tuple[Graph, dict[Ref, Ref]]:
    """What `refs` need, with its cycles unrolled, and where each node went."""
    graph, edges = Graph(), structure.behind(nodes, refs)
    moved: dict[Ref, Ref] = {}
    allowance = MOST_UNROLLED + 3 * len(edges)
    for component in structure.components(edges):
        order = component
        if structure.is_cycle(edges, component):
            if structure.has_negation(nodes, component):
                raise Ungroundable("a cycle passes through negation")
            order, rounds = _rounds(edges, component)
            allowance -= (rounds - 1) * sum(1 + len(edges[ref]) for ref in order)
            if allowance < 0:
                raise Ungroundable("its cycles are too large to unroll")
            order *= rounds
            moved |= dict.fromkeys(component, FALSE)
        for ref in order:
            reads = [moved[each] for each in edges[ref]]
            moved[ref] = graph.copy(nodes[ref], reads, places.get(ref, NOWHERE))
    return graph, moved


def _rounds(edges: structure.Edges, cycle: list[Ref]) -> tuple[list[Ref], int]:
    """An order in which to sweep a cycle, and how many sweeps reach its least fixed point.

    Each sweep but the last makes true one more of the nodes that are read before their turn.
    """
    members = set(cycle)
    within = {ref: (*(part for part in edges[ref] if part in members),) for ref in cycle}
    turn = {ref: place for place, ref in enumerate(structure.postorder(within, cycle[-1:]))}
    early = {part for ref in cycle for part in within[ref] if turn[part] >= turn[ref]}
    return [*turn], len(early) + 1

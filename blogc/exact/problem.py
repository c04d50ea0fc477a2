"""What both engines need to know about a circuit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blogc.exact.budget import Meter
from blogc.ground import structure
from blogc.ir.circuit import Circuit, Constant, Ref, Selection

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Chances = Mapping[Ref, Sequence[float]]
SECONDS_PER_NODE = 1.4e-5  # from a circuit to its answers, when its tables are small
BYTES_PER_NODE = 600


class Problem:
    """`masses` has the chance of each place of each selection, "none" included, in one row."""

    def __init__(self, circuit: Circuit, meter: Meter) -> None:
        self.circuit, self.nodes = circuit, circuit.nodes
        self.evidence = [ref for ref, _ in circuit.evidence]
        self.queries = [query.condition for query in circuit.queries]
        self.edges = structure.behind(self.nodes, self.queries + self.evidence, structure.parts)
        count = len(self.edges)
        reason = f"the ground program has {count:,} conditions"
        meter.require(0, count * BYTES_PER_NODE, reason)
        meter.charge(count * SECONDS_PER_NODE, reason)

        self.starts: dict[Ref, int] = {}
        self.shares: dict[Ref, list[float]] = {}
        known: dict[tuple[Ref, ...], list[float]] = {}
        row: list[float] = []
        for ref, node in enumerate(self.nodes):
            if type(node) is Selection:
                if node.chances not in known:
                    known[node.chances] = _normalised(structure.masses(self.nodes, ref))
                if own := known[node.chances]:
                    self.starts[ref], self.shares[ref] = len(row), own
                    row += own
        self.masses: Floats = np.array(row, float)

    @cached_property
    def components(self) -> list[list[Ref]]:
        if all(max(own) < ref for ref, own in self.edges.items() if own):
            return [[ref] for ref in sorted(self.edges)]
        return structure.components(self.edges)

    @cached_property
    def is_cyclic(self) -> bool:
        return len(self.components) < len(self.edges)

    def span(self, selection: Ref) -> slice:
        """Its places among the masses."""
        start = self.starts[selection]
        return slice(start, start + len(self.shares[selection]))

    def possible(self, selection: Ref) -> list[int]:
        return [place for place, mass in enumerate(self.shares[selection]) if mass]

    def masses_with(self, chances: Chances) -> Floats:
        masses = self.masses.copy()
        for ref, own in chances.items():
            if ref not in self.shares:
                raise ValueError(f"node {ref} is not a selection with constant chances")
            shares = _normalised(structure.completed(own))
            if len(shares) != len(self.shares[ref]):
                raise ValueError(f"{list(own)} cannot be the chances of node {ref}")
            masses[self.span(ref)] = shares
        return masses


def opened(circuit: Circuit, supports: Mapping[Ref, Sequence[bool]]) -> Circuit:
    """The same circuit, in which some selections take these places, all with the same chance."""
    nodes = list(circuit.nodes)
    for ref, support in supports.items():
        nodes[ref] = Selection(tuple(len(nodes) + possible for possible in support[:-1]))
        nodes += Constant(0.0), Constant(1 / sum(support))
    return replace(circuit, nodes=nodes)


def logs(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _normalised(masses: list[float] | None) -> list[float]:
    total = sum(masses or ())
    return [mass / total for mass in masses or ()]

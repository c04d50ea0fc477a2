"""Lays out a circuit's conditions as the records that `wellfounded` runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from blogc.ground import structure
from blogc.ground import wellfounded as wf
from blogc.ir.circuit import Both, Either, Negation, Node, Ref

HEADER = 8  # words before the first slot
_KINDS = {Both: wf.BOTH, Either: wf.EITHER, Negation: wf.NEGATION}


class Tape:
    """Each node has a slot of its own. Those of the `leaves` are for the caller to fill."""

    def __init__(self, nodes: Sequence[Node], roots: Iterable[Ref], width: int = 1) -> None:
        self.nodes, self.width = nodes, width
        self.edges = structure.behind(nodes, roots, structure.parts)
        self.code: list[int] = []
        self.size = HEADER
        self.slots: dict[Ref, int] = {}
        self.leaves: list[Ref] = []
        self.cycles: dict[int, list[Ref]] = {}
        """The members of each, by the place of its record."""

    def add(self, component: list[Ref]) -> None:
        ref = component[0]
        if structure.is_cycle(self.edges, component):
            self._cycle(component)
        elif (kind := _KINDS.get(type(self.nodes[ref]))) is None:
            self.leaf(ref)
        else:
            self.slots[ref] = slot = self.slot()
            self.record(kind, slot, [self.slots[part] for part in self.edges[ref]])

    def leaf(self, ref: Ref) -> None:
        self.leaves.append(ref)
        self.slots[ref] = self.fresh(self.width)

    def slot(self) -> int:
        return self.fresh(self.width)

    def fresh(self, words: int) -> int:
        self.size += words
        return self.size - words

    def record(self, kind: int, slot: int, operands: Sequence[int]) -> None:
        self.code += kind, slot, len(self.code) + wf.OPERANDS + len(operands), *operands

    def _cycle(self, component: list[Ref]) -> None:
        kinds = {ref: _KINDS[type(self.nodes[ref])] for ref in component}
        members = sorted(component, key=lambda ref: kinds[ref] != wf.NEGATION)
        readers: dict[Ref, list[Ref]] = {ref: [] for ref in members}
        for ref in members:
            if kinds[ref] == wf.NEGATION:
                self.slots[ref] = self.fresh(2 * self.width)
                continue
            self.slots[ref] = self.slot()
            for part in self.edges[ref]:
                if part in readers and part != ref:
                    readers[part].append(ref)
        start = len(self.code)
        places, end = {}, start + wf.OPERANDS
        for ref in members:
            places[ref] = end
            end += 2 * wf.OPERANDS + len(self.edges[ref]) + len(readers[ref])
        self.cycles[start] = members
        self.code += wf.CYCLE, self.fresh(self.width), end
        links = self.fresh(len(members) + -len(members) % self.width)
        for link, ref in enumerate(members, links):
            self.record(kinds[ref], self.slots[ref], [self.slots[p] for p in self.edges[ref]])
            self.record(0, link, [places[reader] for reader in readers[ref]])

    def undefined(self, v: list[int], cycle: int) -> list[Ref]:
        """The members of a cycle at which `evaluate` failed, in one of the worlds where it did."""
        start = self.code[cycle + wf.SLOT]
        lane = next(lane for lane in range(self.width) if v[start + lane])
        world = v[start + lane] & -v[start + lane]
        before = {ref: v[self.slots[ref] + lane] for ref in self.cycles[cycle]}
        wf.take_negations(self.code, v, cycle, self.width)
        wf.least_model(self.code, v, cycle, self.width)
        return [ref for ref, word in before.items() if (word ^ v[self.slots[ref] + lane]) & world]

"""The tape on which `kernel` draws a Boolean circuit's worlds and tests its evidence."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Sequence
from itertools import chain

from blogc.ground import kernel, structure, worlds
from blogc.ground import wellfounded as wf
from blogc.ground.tape import Tape
from blogc.ir.circuit import Circuit, Outcome, Ref

WIDTH = 8  # a cache line
FITS = 0  # the row of the worlds that fit the evidence


class DrawingTape(Tape):
    """It goes depth first and reuses the slots that nothing will read again, so few are in use."""

    def __init__(self, circuit: Circuit, stored: Sequence[Ref]) -> None:
        observed = [ref for ref, _ in circuit.evidence]
        self.rows = {ref: row for row, ref in enumerate(dict.fromkeys(stored), FITS + 1)}
        roots = [*observed, *self.rows]
        super().__init__(circuit.nodes, roots, WIDTH)
        self._outcomes = worlds.outcomes(self.nodes, [*self.edges])
        self._uses = Counter(chain(roots, *self.edges.values()))
        self._free: list[int] = []
        self._all, fits = self.slot(), self.slot()
        self.record(wf.BOTH, self._all, [])
        self.record(wf.BOTH, fits, [])

        waiting = deque(enumerate(roots))
        for component in structure.components(self.edges):
            self.add(component)
            for ref in component:
                self._release(self.edges[ref])
            while waiting and waiting[0][1] in self.slots:
                place, ref = waiting.popleft()
                if place < len(observed):
                    self.record(kernel.OBSERVE, fits, [self.slots[ref], place])
                else:
                    self.record(kernel.STORE, self.slots[ref], [self.rows[ref]])
                self._release([ref])
        self.record(kernel.STORE, fits, [FITS])

    def slot(self) -> int:
        return self._free.pop() if self._free else self.fresh(WIDTH)

    def leaf(self, ref: Ref) -> None:
        if ref in self.slots:
            return
        node = self.nodes[ref]
        assert type(node) is Outcome
        places, masses = (
            self._outcomes[node.selection],
            structure.masses(self.nodes, node.selection),
        )
        assert masses
        self._split(worlds.ways(masses, places), self._all)
        for each in chain(*places.values()):
            if each not in self.slots:  # it has no chance
                self.slots[each] = self._gate(wf.EITHER)

    def _split(self, ways: list[tuple[float, list[Ref]]], among: int) -> None:
        """Share out the worlds in a slot by halving the ways. It takes over that slot."""
        if len(ways) == 1:
            for place, ref in enumerate(ways[0][1]):
                shared = place or among == self._all
                self.slots[ref] = self._gate(wf.BOTH, among) if shared else among
            self._free += [among] * (not ways[0][1] and among != self._all)
            return
        halves = ways[: len(ways) // 2], ways[len(ways) // 2 :]
        first, second = (math.fsum(mass for mass, _ in half) for half in halves)
        light, heavy = halves if first <= second else halves[::-1]
        drawn = self.slot()  # the lesser chance is the more precise
        chance = min(first, second) / (first + second)
        self.record(kernel.DRAW, drawn, [among, *kernel.expansion(chance)])
        if any(refs for _, refs in heavy):
            others = self._gate(wf.NEGATION, drawn)
            if among != self._all:
                self.record(wf.BOTH, others, [others, among])
            self._split(heavy, others)
        self._free += [among] * (among != self._all)
        self._split(light, drawn)

    def _gate(self, kind: int, *operands: int) -> int:
        self.record(kind, slot := self.slot(), operands)
        return slot

    def _release(self, refs: Sequence[Ref]) -> None:
        for ref in refs:
            self._uses[ref] -= 1
            if not self._uses[ref]:
                self._free.append(self.slots[ref])

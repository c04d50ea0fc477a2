"""Binary decision diagrams as arrays, and the passes over them.

A selection is a run of bits. Each asks whether it took one place, given that it took no earlier
one, and the last possible place needs no bit. A path that enters a run does so at its first bit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from operator import add
from typing import NamedTuple

import numpy as np

from blogc.exact.problem import Floats, Ints, Problem, logs
from blogc.ir.circuit import Ref


class Bits:
    """The bits of some selections, from the top of a diagram down."""

    def __init__(self, problem: Problem, order: Iterable[Ref]) -> None:
        self.problem = problem
        self.places = {ref: problem.possible(ref) for ref in order}
        self.levels: dict[Ref, range] = {}
        self.owners: list[Ref] = []
        for ref, places in self.places.items():
            self.levels[ref] = range(len(self.owners), len(self.owners) + len(places) - 1)
            self.owners += [ref] * (len(places) - 1)

    def place(self, level: int) -> int:
        """The place that a bit asks about."""
        ref = self.owners[level]
        return self.places[ref][level - self.levels[ref].start]

    def decode(self, selection: Ref, is_set: Callable[[int], bool]) -> int:
        level = next(filter(is_set, self.levels[selection]), None)
        return self.places[selection][-1] if level is None else self.place(level)

    def weights(self, masses: Floats, maximised: int = 0) -> Floats:
        """Logarithms for each bit, unset and set. They sum to 1, or above a level peak at 1."""
        row, found = masses.tolist(), []
        for ref, places in self.places.items():
            own = [row[self.problem.starts[ref] + place] for place in places]
            join = max if self.levels[ref].start < maximised else add
            tails = [*accumulate(reversed(own), join)][::-1]
            for mass, (whole, rest) in zip(own, pairwise(tails), strict=False):
                found.append((rest / whole, mass / whole) if whole else (1.0, 0.0))
        return logs(np.array(found, float).reshape(-1, 2))


class Diagram(NamedTuple):
    """Nodes 0 and 1 are false and true. The others follow from the lowest level up."""

    bits: Bits
    levels: Ints
    lows: Ints
    highs: Ints
    roots: Sequence[int]

    def layers(self) -> list[tuple[int, slice]]:
        starts = np.flatnonzero(np.diff(self.levels)) + 1
        spans = pairwise([*starts.tolist(), len(self.levels)])
        return [(int(self.levels[start]), slice(start, stop)) for start, stop in spans]

    def values(self, weights: Floats, top: int = 0, choose: np.ufunc = np.maximum) -> Floats:
        """Each node's log probability. The levels above `top` choose, and do not sum."""
        values = np.zeros(len(self.levels))
        values[0] = -np.inf
        for level, span in self.layers():
            low, high = weights[level]
            join = choose if level < top else np.logaddexp
            join(values[self.lows[span]] + low, values[self.highs[span]] + high, out=values[span])
        return values

    def posteriors(self, root: int, masses: Floats, weights: Floats, values: Floats) -> Floats:
        """Of the places of all selections, given one node."""
        totals = self._flows(root, weights, values).tolist()
        found, chances = masses.copy(), np.exp(weights).tolist()
        for ref, levels in self.bits.levels.items():
            own = found[self.bits.problem.span(ref)]
            free = totals[levels.start][0] if levels else 1.0
            for level in levels:
                _, taking, leaving = totals[level]
                own[self.bits.place(level)] = taking + free * chances[level][1]
                free = leaving + free * chances[level][0]
            own[self.bits.places[ref][-1]] = free
            own /= own.sum()
        return found

    def _flows(self, root: int, weights: Floats, values: Floats) -> Floats:
        """By level, the paths that skip it, that take its place, and that leave its run there."""
        bottom, layers = len(weights), dict(self.layers())
        owners, values = np.array([*self.bits.owners, -1]), np.maximum(values, -1e300)
        flows, bound = np.zeros(len(self.levels)), np.zeros(bottom + 1)  # for a node, and a level
        flows[root] = bound[self.levels[root]] = 1.0
        totals, reach = np.zeros((bottom, 3)), self.levels[root] % max(bottom, 1)
        for level in range(bottom):
            totals[level, 0] = bound[level + 1 : reach + 1].sum() + bound[bottom]
            if (span := layers.get(level)) is None:
                continue
            for children, bit in (self.lows[span], 0), (self.highs[span], 1):
                share = np.minimum(values[children] - values[span] + weights[level, bit], 0.0)
                flow, targets = flows[span] * np.exp(share), self.levels[children]
                np.add.at(flows, children, flow)
                np.add.at(bound, targets, flow)
                reach = max(reach, (targets % bottom).max())
                totals[level, 2 - bit] = flow[owners[targets] != owners[level]].sum()
        return totals

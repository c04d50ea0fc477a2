"""A search of decision diagrams for the settings with the greatest expected utility.

The decisions are at the top of each query's diagram. Settings of the first few that leave the same
nodes open are merged, and those that cannot match a greedy setting are dropped.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from blogc.exact.budget import Meter
from blogc.exact.diagram import Diagram

TIE = 1e-11  # of the greatest that the utilities could add up to
SECONDS_PER_PART, BYTES_PER_PART = 1.5e-6, 120
State = tuple[tuple[int, float], ...]
"""The nodes that still depend on decisions, with their utilities."""
Layer = dict[State, tuple[float, list[tuple[float, State, bool]]]]
"""The best sum so far of the nodes that no longer do, and each way to get there with its sum."""


class Search:
    def __init__(self, diagram: Diagram, top: int, utilities: Sequence[float]) -> None:
        self._diagram, self._top = diagram, top
        weights = diagram.bits.weights(diagram.bits.problem.masses)
        weights[:top] = 0.0
        highest, lowest = (diagram.values(weights, top, way) for way in (np.maximum, np.minimum))
        parts = [part for part in zip(diagram.roots, utilities, strict=True) if all(part)]
        self._log_scale = max((highest[node] for node, _ in parts), default=0.0)
        scaled = np.minimum(np.array([highest, lowest]) - self._log_scale, 0.0)
        self._highest, self._lowest = np.exp(scaled)
        self._tie = TIE * sum(abs(utility) * self._highest[node] for node, utility in parts)
        self._entering: list[list[tuple[int, float]]] = [[] for _ in range(top + 1)]
        for part in parts:
            self._entering[min(diagram.levels[part[0]], top)].append(part)

    def run(self, meter: Meter) -> tuple[float, Iterator[list[bool]]]:
        # The most that the queries which start below each level can add.
        later = np.cumsum([0.0, *map(self._bound, self._entering[-2:0:-1])])[::-1]
        floor = self._greedy() - self._tie
        layers: list[Layer] = [{(): (0.0, [])}]
        parts = 0
        for level in range(self._top):
            layer: Layer = {}
            reason = f"the search for decisions has over {len(layers[-1]):,} partial settings"
            for before, (total, _) in layers[-1].items():
                parts += 2 * (4 + len(before) + len(self._entering[level]))
                meter.require(parts * SECONDS_PER_PART, parts * BYTES_PER_PART, reason)
                for taken in False, True:
                    state, gain = self._step(before, level, taken)
                    if (reached := total + gain) + self._bound(state) + later[level] >= floor:
                        best, ways = layer.get(state, (reached, []))
                        ways.append((reached, before, taken))
                        layer[state] = max(best, reached), ways
            layers.append(layer)
        value = layers[-1][()][0] + self._bound(self._entering[-1])
        return float(value * np.exp(self._log_scale)), self._settings(layers)

    def _bound(self, parts: Iterable[tuple[int, float]]) -> float:
        return sum(u * (self._highest if u > 0 else self._lowest).item(node) for node, u in parts)

    def _step(self, state: State, level: int, taken: bool) -> tuple[State, float]:
        levels, children = (
            self._diagram.levels,
            self._diagram.highs if taken else self._diagram.lows,
        )
        open_: dict[int, float] = {}
        gain = 0.0
        for node, utility in (*state, *self._entering[level]):
            node = children.item(node) if levels.item(node) == level else node
            if levels.item(node) < self._top:
                open_[node] = open_.get(node, 0.0) + utility
            else:
                gain += utility * self._highest.item(node)
        return tuple(sorted(open_.items())), gain

    def _greedy(self) -> float:
        state: State = ()
        total = 0.0
        for level in range(self._top):
            steps = (self._step(state, level, taken) for taken in (False, True))
            state, gain = max(steps, key=lambda step: self._bound(step[0]) + step[1])
            total += gain
        return total

    def _settings(self, layers: list[Layer]) -> Iterator[list[bool]]:
        setting = [False] * (self._top + 1)
        pending: list[tuple[int, State, bool]] = [(self._top, (), False)]
        while pending:
            level, state, setting[level] = pending.pop()
            best, ways = layers[level][state]
            if not level:
                yield setting[:-1]
            tied = [(level - 1, s, taken) for total, s, taken in ways if total >= best - self._tie]
            pending += sorted(tied, key=lambda way: not way[2])

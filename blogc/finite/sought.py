"""How the conditions of a circuit make up an answer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from blogc.ir import Matrix
from blogc.ir.circuit import Ref
from blogc.runtime.results import QUANTILES, Answer
from blogc.runtime.target import Kind
from blogc.runtime.values import natural_order, spell

Masses = Sequence[tuple[Any, float]]
ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class Sought:
    """A query. Its values are those that `spell` takes, with None for null, or a `Matrix`."""

    text: str
    levels: Sequence[tuple[Any, Ref | None]]
    """Values and their conditions, of which one holds. The last may be None, for all the rest."""
    kind: Kind = "label"

    @staticmethod
    def whether(text: str, condition: Ref) -> Sought:
        return Sought(text, ((True, condition), (False, None)))

    def answer(self, probabilities: Sequence[float]) -> Answer:
        """Given one for each level."""
        total = math.fsum(probabilities)
        pairs = zip(self.levels, probabilities, strict=True)
        masses = [(value, float(p) / total) for (value, _), p in pairs if p > 0]
        if self.kind in ("matrix", "array"):
            return self._of_matrices(masses)
        numeric = self.kind != "label"
        numbers = [(x, p) for x, p in masses if numeric and x is not None and math.isfinite(x)]
        if self.kind == "real":
            masses = [(x, p) for x, p in masses if x is None or not math.isfinite(x)]
        mean, sd = _moments(numbers) if numbers else (None, None)
        quantiles = _quantiles(numbers) if numbers and self.kind == "real" else {}
        return Answer(self.text, _spelled(masses), mean, sd, quantiles, ess=math.inf)

    def _of_matrices(self, masses: Masses) -> Answer:
        matrices: list[tuple[Matrix, float]] = [(x, p) for x, p in masses if x is not None]
        null = [(x, p) for x, p in masses if x is None]
        form = "{}x{}" if self.kind == "matrix" else "length {}"
        shapes = [(form.format(x.rows, x.columns), p) for x, p in matrices]
        if len(dict(shapes)) != 1:
            return Answer(self.text, _spelled([*shapes, *null]), ess=math.inf)
        grids, first = [(x.tolist(), p) for x, p in matrices], matrices[0][0]
        cells = [
            [_moments([(grid[i][j], p) for grid, p in grids]) for j in range(first.columns)]
            for i in range(first.rows)
        ]
        mean, sd = (
            [[cell[k] for cell in row] if self.kind == "matrix" else row[0][k] for row in cells]
            for k in range(2)
        )
        return Answer(self.text, _spelled(null), mean, sd, ess=math.inf)


def _spelled(masses: Masses) -> dict[str, float]:
    probs: dict[str, float] = {}
    for value, p in masses:
        level = spell(value)
        probs[level] = min(1.0, probs.get(level, 0.0) + p)
    return {level: probs[level] for level in sorted(probs, key=natural_order)}


def _moments(numbers: Masses) -> tuple[float, float]:
    total = math.fsum(p for _, p in numbers)
    origin, _ = max(numbers, key=lambda pair: pair[1])  # so that a constant is its own mean
    mean = origin + sum((x - origin) * p for x, p in numbers) / total
    return mean, math.sqrt(sum((x - mean) * (x - mean) * p for x, p in numbers) / total)


def _quantiles(numbers: Masses) -> dict[str, float]:
    values, masses = zip(*sorted(numbers), strict=True)
    totals = [*accumulate(masses)]
    reached = [(x, total / totals[-1] + ROUNDING) for x, total in zip(values, totals, strict=True)]
    return {str(q): float(next(x for x, share in reached if share >= q)) for q in QUANTILES}

"""Summaries of weighted samples, of bounded size, that can be merged."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from blogc.runtime.native import sums
from blogc.runtime.native.layout import NULL
from blogc.runtime.target import Cells, Column, Kind, Samples
from blogc.runtime.values import spell

Floats = NDArray[np.float64]
MAX_LEVELS = 20_000
SKETCH_POINTS = 4096


@dataclass(frozen=True, slots=True)
class Moments:
    weight: float = 0.0
    mean: float = 0.0
    scatter: float = 0.0
    """The weighted sum of squared deviations."""

    @staticmethod
    def of(values: Floats, weights: Floats) -> tuple[Moments, Moments]:
        """Under the weights, and under their squares."""
        if len(values) == 0:
            return Moments(), Moments()
        origin = float(values[weights.argmax()])  # near the mean, and exact for a constant
        plain, squared = (
            Moments(total, origin + first / total, _scatter(second - first / total * first))
            if total
            else Moments()
            for total, first, second in sums.powers(values, weights, origin)
        )
        return plain, squared

    def __mul__(self, scale: float) -> Moments:
        return Moments(self.weight * scale, self.mean, self.scatter * scale) if scale else Moments()

    def __add__(self, other: Moments) -> Moments:
        if self.weight == 0.0 or other.weight == 0.0:
            return other if self.weight == 0.0 else self
        weight, gap = self.weight + other.weight, other.mean - self.mean
        share = other.weight / weight
        scatter = self.scatter + other.scatter + gap * gap * self.weight * share
        return Moments(weight, self.mean + gap * share, _scatter(scatter))


@dataclass(slots=True)
class Tally:
    """One query's samples, under their weights and under the squares of their weights."""

    levels: dict[str, tuple[float, float]] = field(default_factory=dict)
    overflowed: bool = False
    """There were too many levels to keep."""
    moments: Moments = Moments()
    square_moments: Moments = Moments()
    sketch: Floats = field(default_factory=lambda: np.empty((2, 0)))
    """Values, and their weights, with about the same quantiles as the samples."""
    cells: list[Tally] = field(default_factory=list)
    """Of a matrix, whose levels are its shapes. They mean nothing if it has several."""

    def scaled(self, scale: float) -> Tally:
        return Tally(
            {key: (a * scale, b * scale**2) for key, (a, b) in self.levels.items()},
            self.overflowed,
            self.moments * scale,
            self.square_moments * scale**2,
            self.sketch * [[1.0], [scale]] if self.sketch.size else self.sketch,
            [cell.scaled(scale) for cell in self.cells],
        )

    def add(self, other: Tally) -> None:
        self.cells = self.cells or [Tally() for _ in other.cells]
        for cell, theirs in zip(self.cells, other.cells, strict=False):
            cell.add(theirs)
        for key, (weight, square) in other.levels.items():
            own = self.levels.get(key, (0.0, 0.0))
            self.levels[key] = own[0] + weight, own[1] + square
        if self.overflowed or other.overflowed or len(self.levels) > MAX_LEVELS:
            self.overflowed = True
            self.levels = {key: self.levels[key] for key in self.levels.keys() & {"null"}}
        self.moments += other.moments
        self.square_moments += other.square_moments
        if other.sketch.size:
            self.sketch = np.hstack([self.sketch, other.sketch])
            if self.sketch.shape[1] > 8 * SKETCH_POINTS:
                self.sketch = _thin(*self.sorted_sketch())

    def sorted_sketch(self) -> tuple[Floats, Floats]:
        values, weights = self.sketch[:, np.argsort(self.sketch[0])]
        return values, weights


@dataclass(slots=True)
class Summary:
    """A run's samples. Weights are relative to exp(`log_scale`), so that they never underflow."""

    tallies: list[Tally]
    count: int = 0
    work: int = 0
    log_scale: float = -math.inf
    weight: float = 0.0
    square_weight: float = 0.0
    densities: float = math.inf
    """Only the worlds with the fewest densities count: a point mass outweighs any density."""

    @staticmethod
    def empty(kinds: Sequence[Kind]) -> Summary:
        return Summary([Tally() for _ in kinds])

    @property
    def effective_size(self) -> float:
        return self.weight**2 / self.square_weight if self.weight else 0.0

    def add(self, other: Summary) -> None:
        """Merge in another summary, which may be rescaled."""
        self.count += other.count
        self.work += other.work
        if other.weight == 0.0 or other.densities > self.densities:
            return
        if other.densities < self.densities:
            self.tallies = [Tally() for _ in self.tallies]
            self.weight = self.square_weight = 0.0
            self.densities, self.log_scale = other.densities, other.log_scale
        self._rescale(max(self.log_scale, other.log_scale))
        other._rescale(self.log_scale)
        self.weight += other.weight
        self.square_weight += other.square_weight
        for own, theirs in zip(self.tallies, other.tallies, strict=True):
            own.add(theirs)

    def _rescale(self, log_scale: float) -> None:
        if log_scale != self.log_scale:
            scale = math.exp(self.log_scale - log_scale)
            self.log_scale = log_scale
            self.weight *= scale
            self.square_weight *= scale**2
            self.tallies = [tally.scaled(scale) for tally in self.tallies]


def summarise(samples: Samples, kinds: Sequence[Kind]) -> Summary:
    """Summarise weighted samples. Overwrites their log weights."""
    weights = np.ascontiguousarray(samples.log_weights)
    if len(weights) == 0:
        return Summary([Tally() for _ in kinds], samples.done)
    most = int(samples.densities.max())
    if (fewest := most and int(samples.densities.min())) < most:
        weights[samples.densities > fewest] = -math.inf
    log_scale = float(weights.max())
    sums.exponentiate(weights, log_scale)
    columns = zip(samples.columns, kinds, strict=True)
    tallies = [tally(column, kind, weights) for column, kind in columns]
    return Summary(
        tallies, samples.done, 0, log_scale, float(weights.sum()), _dot(weights, weights), fewest
    )


def tally(column: Column, kind: Kind, weights: Floats) -> Tally:
    if column.cells:
        return _tally_matrices(column, column.cells, weights)
    if kind != "real":
        return _tally_levels(column, kind, weights)
    result = Tally()
    values = column.words.view(np.float64)
    if not (finite := np.isfinite(values)).all():
        odd = Column(column.words[~finite], column.decode)
        result = _tally_levels(odd, "label", weights[~finite])
        values, weights = values[finite], weights[finite]
    result.moments, result.square_moments = Moments.of(values, weights)
    result.sketch = _thin(values, weights)
    return result


def _tally_matrices(column: Column, cells: Cells, weights: Floats) -> Tally:
    result = _tally_levels(column, "label", weights)
    if len(result.levels.keys() - {"null"}) == 1:
        chosen = (column.words != NULL) & (weights > 0)
        size, weights = math.prod(divmod(int(column.words[chosen][0]), 1 << 32)), weights[chosen]
        for values in cells(chosen, size):
            plain, squared = Moments.of(values, weights)
            result.cells.append(Tally(moments=plain, square_moments=squared))
    return result


def _tally_levels(column: Column, kind: Kind, weights: Floats) -> Tally:
    words = column.words
    low, high = int(words.min()), int(words.max())
    top = high
    if high == NULL != low:  # bring null next to the other values
        top = int(words.max(where=words != NULL, initial=low)) + 1
    if top - low < 4096:
        levels = np.array([*range(low, top), high])
        totals = sums.by_level(words, weights, low, top)
    else:
        levels, places = np.unique(words, return_inverse=True)
        totals = sums.by_level(places, weights, 0, len(levels) - 1)
    levels, totals = levels[totals[0] > 0], totals[:, totals[0] > 0]

    result = Tally(overflowed=len(levels) > MAX_LEVELS)
    shown = levels == NULL if result.overflowed else slice(None)
    for word, weight, square in zip(
        levels[shown].tolist(), *totals[:, shown].tolist(), strict=True
    ):
        before = result.levels.get(key := spell(column.decode(word)), (0.0, 0.0))
        result.levels[key] = before[0] + weight, before[1] + square
    if kind == "integer":
        values = levels[levels != NULL].astype(np.float64)
        result.moments, result.square_moments = (
            Moments.of(values, of[levels != NULL])[0] for of in totals
        )
    return result


def _scatter(difference: float) -> float:
    """Rounding can make it negative, and overflow can make it NaN."""
    return math.inf if math.isnan(difference) else max(difference, 0.0)


def _dot(a: Floats, b: Floats) -> float:
    """Unlike `np.dot`, this starts no threads."""
    return float(np.einsum("i,i", a, b))


def _thin(values: Floats, weights: Floats) -> Floats:
    """At most `SKETCH_POINTS` of the values, taken at equal steps of weight."""
    if len(values) <= SKETCH_POINTS:
        return np.stack([values, weights])
    step = float(weights.sum()) / SKETCH_POINTS
    taken = sums.at_equal_steps(values, weights, step, SKETCH_POINTS)
    return np.stack([taken, np.full(len(taken), step)])

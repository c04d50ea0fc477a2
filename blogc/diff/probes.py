"""Further queries that measure spreads.

The error of an sd depends on tails that a run may never see. So a spread is compared through the
probability of a central band, which each way answers like any other query, with its own error.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from blogc.diff.margins import cells
from blogc.diff.worlds import RELATIVE_ROUNDING
from blogc.runtime.results import Answer, Posterior

FEW_LEVELS = 24  # the levels of such an Integer show its spread by themselves
MAX_CELLS = 16  # of one matrix
MAX_PROBES = 256
OFF_ROUND = 1.003_719  # keeps the ends of a band off the values that a query takes


@dataclass(frozen=True, slots=True)
class Probe:
    query: int
    """The position of the query whose spread it measures."""
    cell: tuple[int, ...]
    """The indices within a matrix."""
    centre: float
    radius: float

    @property
    def figure(self) -> str:
        digits = 3 + max(0, math.floor(math.log10(abs(self.centre) / self.radius + 1e-9)))
        low, high = (f"{self.centre + side * self.radius:.{digits}g}" for side in (-1, 1))
        return f"P({low} < x{''.join(f'[{index}]' for index in self.cell)} < {high})"


def probes(scouted: Posterior) -> list[Probe]:
    found = (probe for place, answer in enumerate(scouted) for probe in _probes(place, answer))
    return [probe for probe, _ in zip(found, range(MAX_PROBES), strict=False)]


def _probes(place: int, answer: Answer) -> Iterator[Probe]:
    is_integer = not answer.quantiles and not isinstance(answer.mean, list)
    if answer.mean is None or (is_integer and _has_few_levels(answer)):
        return
    bands = [
        (index, mean, sd)
        for (index, mean), (_, sd) in zip(cells(answer.mean), cells(answer.sd), strict=True)
        if math.isfinite(mean) and RELATIVE_ROUNDING * abs(mean) < sd < math.inf
    ]
    for index, centre, radius in bands[:: math.ceil(len(bands) / MAX_CELLS) or 1]:
        if quantiles := answer.quantiles:  # unlike the moments, they withstand heavy tails
            low, high = quantiles["0.25"], quantiles["0.75"]
            if high - low > RELATIVE_ROUNDING * abs(high):
                centre, radius = (low + high) / 2, 0.75 * (high - low)
        yield Probe(place, index, centre, radius * OFF_ROUND)


def _has_few_levels(answer: Answer) -> bool:
    return sum(sorted(answer.probs.values())[-FEW_LEVELS:]) > 0.99

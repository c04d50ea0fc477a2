"""The statistical test. Each estimate gets a margin, such that all of them hold their true values
at once but for the false-alarm rate. Two estimates disagree if their margins do not meet."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from blogc.diff.ways import Errors
from blogc.diff.worlds import ABSOLUTE_ROUNDING, KEY_DIGITS, RELATIVE_ROUNDING
from blogc.runtime.results import Answer

FALSE_ALARM_RATE = 1e-4
_LONG_REAL = re.compile(rf"\d+\.\d{{{KEY_DIGITS},}}(?:e[-+]?\d+)?")


@dataclass(frozen=True, slots=True)
class Reading:
    """An answer, and what to believe about its accuracy."""

    answer: Answer
    size: float
    """Its effective size, which may be less than the one that it claims."""
    errors: Errors


@dataclass(frozen=True, slots=True)
class Gap:
    """One figure of an answer, beside that of the reference."""

    figure: str
    estimate: float
    error: float
    reference: float
    allowed: float

    @property
    def excess(self) -> float:
        """Above 1, they disagree."""
        return abs(self.estimate - self.reference) / self.allowed


def critical_value(figures: int, freedom: float, rate: float = FALSE_ALARM_RATE) -> float:
    """The margin in standard errors, by Bonferroni. For Student's t, it is an upper bound."""
    z = -NormalDist().inv_cdf(rate / (2 * max(1, figures)))
    if freedom == math.inf:
        return z
    return math.sqrt(freedom * math.expm1(z * z / (freedom - 0.5)))


def count_figures(answer: Answer) -> int:
    """One stands for the levels that it has not seen."""
    return len(answer.probs) + len(dict(cells(answer.mean))) + 1


def gaps(own: Reading, reference: Reading, figures: int) -> list[Gap]:
    """The means, from the one with the widest margin, then the levels, from the likeliest."""
    means = sorted(_mean_gaps(own, reference, figures), key=lambda gap: -gap.allowed)
    return means + sorted(_level_gaps(own, reference, figures), key=lambda gap: -gap.reference)


def evidence_gap(own: Reading, reference: Reading, figures: int) -> Gap:
    """Each answer's mean is a log evidence. The evidence's relative variance is below 1/size."""

    def margin(reading: Reading) -> float:
        relative = critical_value(figures, math.inf) / math.sqrt(reading.size)
        return -math.log1p(-relative) if relative < 1 else math.inf

    estimate, truth = own.answer.mean, reference.answer.mean
    allowed = margin(own) + margin(reference) + RELATIVE_ROUNDING * (1 + abs(truth))
    return Gap("log P", estimate, 1 / math.sqrt(own.size), truth, allowed)


def cells(value: Any) -> Iterator[tuple[tuple[int, ...], float]]:
    """The numbers of a mean or an sd, each with its indices."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from (((index, *rest), number) for rest, number in cells(item))
    elif value is not None:
        yield (), value


def _level_gaps(own: Reading, reference: Reading, figures: int) -> Iterator[Gap]:
    ours, theirs = _levels(own.answer), _levels(reference.answer)
    levels = [*theirs, *(level for level in ours if level not in theirs)]
    columns = [[probs.get(level, 0.0) for level in levels] for probs in (ours, theirs)]
    margins = (
        _level_margins(own, columns[0], figures),
        _level_margins(reference, columns[1], figures),
    )
    for level, p, q, first, second in zip(levels, *columns, *margins, strict=True):
        error = math.sqrt(p * (1 - p) / own.size) if p < 1 - ABSOLUTE_ROUNDING else 0.0
        yield Gap(f"P({level})", p, error, q, first + second + RELATIVE_ROUNDING)


def _levels(answer: Answer) -> dict[str, float]:
    """With the shape of a matrix as a level, and without the last digits of Reals in sets."""
    levels: dict[str, float] = {}
    for level, p in answer.probs.items():
        key = _LONG_REAL.sub(lambda real: str(float(f"{float(real[0]):.{KEY_DIGITS}g}")), level)
        levels[key] = levels.get(key, 0.0) + p
    if isinstance(mean := answer.mean, list) and mean:
        shape = (
            f"{len(mean)}x{len(mean[0])}" if isinstance(mean[0], list) else f"length {len(mean)}"
        )
        levels[shape] = 1 - sum(levels.values())
    return levels


def _level_margins(reading: Reading, probs: list[float], figures: int) -> list[float]:
    """The distance to the far end of Wilson's interval, which is not 0 for a level never seen.

    An effective size is that of the level with the largest error. A rare level may have nearly as
    large a one, if its samples are heavy or come in long stays. So all get the widest margin.
    """
    ratio = critical_value(figures, reading.errors.freedom) ** 2 / reading.size
    margins = [
        (ratio * abs(0.5 - p) + math.sqrt(ratio * (max(0.0, p * (1 - p)) + ratio / 4)))
        / (1 + ratio)
        for p in probs
    ]
    return margins if reading.errors.equal_weights else [max(margins, default=0.0)] * len(margins)


def _mean_gaps(own: Reading, reference: Reading, figures: int) -> Iterator[Gap]:
    """A short run that has missed a heavy tail has too small an sd, so it takes the reference's."""
    means, truths, sds, true_sds = (
        dict(cells(value))
        for value in (own.answer.mean, reference.answer.mean, own.answer.sd, reference.answer.sd)
    )
    scale = max(map(abs, truths.values()), default=0.0)
    critical = [critical_value(figures, each.errors.freedom) for each in (own, reference)]
    for index in (index for index in means if index in truths):
        error = _mean_error(own, max(sds[index], true_sds[index]))
        allowed = critical[0] * error + critical[1] * _mean_error(reference, true_sds[index])
        allowed += RELATIVE_ROUNDING * scale + ABSOLUTE_ROUNDING * (allowed == 0)
        if all(map(math.isfinite, (allowed, means[index], truths[index]))):
            figure = "mean" + "".join(f"[{i}]" for i in index)
            yield Gap(figure, means[index], error, truths[index], allowed)


def _mean_error(reading: Reading, sd: float) -> float:
    answer, size = reading.answer, reading.size
    if size == math.inf:
        return 0.0
    if answer.mcse == 0.0 or answer.sd == 0.0:  # its size then counts the null worlds too
        size *= 1 - answer.probs.get("null", 0.0)
    claimed = 0.0 if isinstance(answer.mean, list) else answer.mcse
    return max(claimed, sd / math.sqrt(size)) if size > 0 else math.inf

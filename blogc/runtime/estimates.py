"""From tallies to answers, with their Monte Carlo errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from blogc.runtime.results import QUANTILES, Answer
from blogc.runtime.tally import Floats, Moments, Summary, Tally
from blogc.runtime.target import Snapshot
from blogc.runtime.values import natural_order

LEVELS_COMPARED = 16  # the likeliest, between chains
LEAST_DISAGREEMENT = 0.2  # a variable on which chains differ less often is too noisy to judge
ROUNDING = 1e-12  # a relative spread that is no more than rounding error


def describe(text: str, tally: Tally, weight: float) -> Answer:
    """An answer without its error."""
    levels = sorted(tally.levels, key=natural_order)
    probs = {level: min(1.0, tally.levels[level][0] / weight) for level in levels}
    if cells := _cells(tally):
        return _nested(Answer(text, probs), [describe(text, cell, weight) for cell in cells])
    if tally.moments.weight == 0.0:
        return Answer(text, probs)
    quantiles = {}
    if tally.sketch.size:
        values, weights = tally.sorted_sketch()
        totals = np.cumsum(weights)
        quantiles = {
            str(q): float(values[np.searchsorted(totals, q * totals[-1])]) for q in QUANTILES
        }
    sd = math.sqrt(tally.moments.scatter / tally.moments.weight)
    return Answer(text, probs, tally.moments.mean, sd, quantiles)


def _cells(tally: Tally) -> list[Tally]:
    return tally.cells if len(tally.levels.keys() - {"null"}) == 1 else []


def _nested(whole: Answer, cells: Sequence[Answer]) -> Answer:
    """The answer for a matrix of one shape."""
    (label,) = whole.probs.keys() - {"null"}
    shape = [int(side) for side in label.removeprefix("length ").split("x")]
    mean, sd = (np.reshape([getattr(c, f) for c in cells], shape).tolist() for f in ("mean", "sd"))
    probs = {level: p for level, p in whole.probs.items() if level != label}
    return replace(whole, probs=probs, mean=mean, sd=sd)


def varies(moments: Moments) -> bool:
    return math.sqrt(moments.scatter) > ROUNDING * abs(moments.mean) * math.sqrt(moments.weight)


def _has_alternatives(tally: Tally) -> bool:
    return len(tally.levels) + bool(tally.sketch.size) + tally.overflowed > 1


def weighted_error(tally: Tally, run: Summary) -> tuple[float, float]:
    """The standard error and effective size of a self-normalised estimate, by the delta method."""
    size = run.effective_size
    error = variance = 0.0
    for weight, square in tally.levels.values():
        p = weight / run.weight
        spread = (
            square * (1 - p) ** 2 + max(0.0, run.square_weight - square) * p**2
        ) / run.weight**2
        if spread > error and _has_alternatives(tally):
            error, variance = spread, p * (1 - p)
    if error > 0.0 and variance > 0.0:
        size = min(size, variance / error)
    plain, squared = tally.moments, tally.square_moments
    if squared.weight > 0.0:
        gap = squared.mean - plain.mean
        error = (squared.scatter + squared.weight * gap * gap) / plain.weight**2
        size = min(size, plain.weight**2 / squared.weight)
        if varies(plain) and 0.0 < error < math.inf:
            size = min(size, plain.scatter / plain.weight / error)
    if cells := [weighted_error(cell, run) for cell in _cells(tally)]:
        return max(error for error, _ in cells), min(size, *(own for _, own in cells))
    return math.sqrt(error), size


@dataclass(frozen=True, slots=True)
class Mixing:
    mcse: float
    ess: float
    rhat: float


def chain_answer(
    text: str, batches: Sequence[Sequence[Tally]], steps: Floats, run: Mixing
) -> Answer:
    """Judge a query by each chain's batches. A constant one mixes as the `run` does."""
    pooled = Tally()
    for chain in batches:
        for batch in chain:
            pooled.add(batch)
    answer = describe(text, pooled, float(steps.sum()))
    found = []
    if answer.probs and _has_alternatives(pooled):
        for level in sorted(answer.probs, key=lambda key: -answer.probs[key])[:LEVELS_COMPARED]:
            hits = np.array([[b.levels.get(level, (0.0,))[0] for b in chain] for chain in batches])
            p = answer.probs[level]
            found.append(_mixing(hits - p * steps, steps, p * (1 - p)))
        found = [max(found, key=lambda level: level.mcse)]
    parts = [batches] * (pooled.moments.weight > 0) + [
        [[b.cells[i] if b.cells else Tally() for b in chain] for chain in batches]
        for i in range(len(_cells(pooled)))
    ]
    means = [
        moment_mixing([[batch.moments for batch in chain] for chain in part]) for part in parts
    ]
    if varying := [mean for mean in means if mean]:
        finite = [mean if mean.mcse < math.inf else replace(run, mcse=math.inf) for mean in varying]
        found += sorted(finite, key=lambda mean: mean.mcse)
    elif means:
        found.append(replace(run, mcse=0.0))
    found = found or [replace(run, mcse=0.0)]
    ess, rhat = min(m.ess for m in found), max(m.rhat for m in found)
    return replace(answer, mcse=found[-1].mcse, ess=ess, rhat=rhat)


def moment_mixing(batches: Sequence[Sequence[Moments]]) -> Mixing | None:
    """How well the chains estimate a mean. None if the value never changes.

    The error is infinite if the variance is too large for a double.
    """
    pooled = sum((batch for chain in batches for batch in chain), Moments())
    if pooled.scatter == math.inf:
        return Mixing(math.inf, pooled.weight, 1.0)
    if not varies(pooled):
        return None
    counts = np.array([[batch.weight for batch in chain] for chain in batches])
    means = np.array([[batch.mean for batch in chain] for chain in batches])
    sd = math.sqrt(pooled.scatter / pooled.weight)
    standard = _mixing((means - pooled.mean) / sd * counts, counts, 1.0)
    return replace(standard, mcse=standard.mcse * sd)


def mobility(snapshots: Sequence[Sequence[Snapshot]]) -> float:
    """How often the slowest variable changes along a chain, over how often two chains differ on it.

    It is near 1 if a chain's snapshots are independent, and 0 if some variable is frozen. The log
    joint cannot tell that where the frozen values are equally likely.
    """
    every = [snapshot for chain in snapshots for snapshot in chain]
    names = list(set(every[0]).intersection(*every))
    if not names or len(snapshots) < 2 or len(snapshots[0]) < 2:
        return 1.0
    values = np.array([[[each[name] for name in names] for each in chain] for chain in snapshots])
    along = (values[:, 1:] != values[:, :-1]).mean(axis=(0, 1))
    others = (np.roll(values, shift, axis=0) for shift in range(1, len(values)))
    across = np.mean([(values != other).mean(axis=(0, 1)) for other in others], axis=0)
    judged = across >= LEAST_DISAGREEMENT
    return float((along[judged] / across[judged]).min(initial=1.0))


def _mixing(excess: Floats, counts: Floats, variance: float) -> Mixing:
    """From each batch's summed deviation from the grand mean, by chain.

    The error is that of batch means, at whichever of two batch lengths gives the larger. R-hat
    compares the halves of all chains.
    """
    total = float(counts.sum())
    errors = []
    for parts in (8, 2):
        sums = np.concatenate([part.sum(axis=1) for part in np.array_split(excess, parts, axis=1)])
        sizes = np.concatenate([part.sum(axis=1) for part in np.array_split(counts, parts, axis=1)])
        sums, sizes = sums[sizes > 0], sizes[sizes > 0]
        errors.append(float((sums**2).sum()) / total**2 * len(sums) / max(1, len(sums) - 1))
    between = float((sums**2 / sizes).sum()) / total
    rhat = math.sqrt(variance / (variance - between)) if variance > between else math.inf
    error = max(*errors, variance / total)
    return Mixing(math.sqrt(error), variance / error if error else total, rhat)

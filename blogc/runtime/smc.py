"""The particle filter. Like the engines, it is compiled with a native model, or runs as it is."""

from __future__ import annotations

import math
from collections.abc import MutableSequence
from typing import TYPE_CHECKING, Any, NamedTuple

from blogc.library.variates import Words
from blogc.runtime import world
from blogc.runtime.native.sums import weight_of
from blogc.runtime.world import ParticleWorld

if TYPE_CHECKING:
    from numpy.typing import NDArray

Reals = MutableSequence[float]
MAX_PARTICLES = 1 << 17  # in one filter
RESAMPLE_BELOW = 0.5  # the share of the particles that the weights are still worth
THINNED = 200  # moves are dear, so they wait until the lines of descent are this much fewer
THINNED_AT_END = 40  # a single move at the end pays for itself sooner
FEWEST_LINES = 8
EARLY = 1 / 32  # of the steps, in which a move costs too little to wait for that
MOVE_SPACING = 1.5  # a move takes time for the whole past, so moves grow rarer
MOST_MOVES = 12
LOCAL_SHARE = 0.75
SCALE_COUNT = 64
RESERVE = 0.2  # of the particles, for the best of those that have met more densities than others
RANKS = 32  # of such particles, by how many more. The last takes all the rest

# The ledger, in which the filter carries figures from step to step.
TOTAL, EFFECTIVE, LOG_EVIDENCE, MIXED, DENSITIES, NEXT_MOVE, LINES, LAST_STEP, SCALES = range(9)
PEAKS = SCALES + SCALE_COUNT  # this and the next have a figure for each rank
SUMS = PEAKS + RANKS
LEDGER_SIZE = SUMS + RANKS


class Population(NamedTuple):
    log_weights: NDArray[Any]
    weights: NDArray[Any]
    """Relative to the greatest."""
    parents: NDArray[Any]
    founders: NDArray[Any]
    """Each particle's ancestor at the start, times `MAX_PARTICLES`, plus that at the last move."""
    excess: NDArray[Any]
    """How many more densities each has met than the fewest. With any, it has no weight for now."""
    ledger: NDArray[Any]


def particle_filter(
    w: ParticleWorld,
    count: int,
    first: int,
    last: int,
    log_weights: Reals,
    weights: Reals,
    parents: Words,
    founders: Words,
    excess: Words,
    ledger: Reals,
) -> int:
    """Runs the steps from `first` up to `last`, and gives the one at which it stopped."""
    for step in range(first, last):
        informative = world.has_evidence(w, step)
        closing = step == ledger[LAST_STEP] and ledger[NEXT_MOVE] < math.inf
        closing = closing and (ledger[NEXT_MOVE] > 0 or 0 < ledger[LINES] < count / THINNED_AT_END)
        resampled = closing or (informative and ledger[EFFECTIVE] < RESAMPLE_BELOW * count)
        if resampled and ledger[MIXED] > 0:
            share_out(count, log_weights, weights, excess, ledger)
            resample(w, count, log_weights, weights, parents, founders, ledger)
            inherit(count, log_weights, weights, parents, excess, ledger)
        elif resampled:
            resample(w, count, log_weights, weights, parents, founders, ledger)
        thinned = ledger[LINES] < max(count / THINNED, FEWEST_LINES)
        early = step < EARLY * ledger[LAST_STEP]
        if closing or (resampled and (thinned or early) and step >= ledger[NEXT_MOVE]):
            world.begin_step(w, step)
            for particle in range(count):
                rejuvenate(w, parents[particle], particle, ledger)
                founders[particle] = founders[particle] & -MAX_PARTICLES | particle
            ledger[NEXT_MOVE], resampled = MOVE_SPACING * step, False
        world.begin_step(w, step)
        peak = -math.inf
        for particle in range(count):
            if log_weights[particle] > -math.inf:
                parent = parents[particle] if resampled else particle
                log_weights[particle] += world.extend(w, parent, particle)
                excess[particle] += world.densities(w)
                peak = max(peak, log_weights[particle])
        if ledger[MIXED] > 0:
            peak = prefer_masses(count, log_weights, excess, ledger)
        if peak == -math.inf:
            return step
        if ledger[MIXED] > 0:
            for particle in range(count):
                weights[particle] = log_weights[particle] if excess[particle] == 0 else -math.inf
            reweigh(count, weights, peak, weights, ledger)
        elif informative:
            reweigh(count, log_weights, peak, weights, ledger)
    return last


def resample(
    w: ParticleWorld,
    count: int,
    log_weights: Reals,
    weights: Reals,
    parents: Words,
    founders: Words,
    ledger: Reals,
) -> None:
    """Systematic. Every particle gets the mean weight, so that this stays the evidence."""
    alive = count - 1
    while weights[alive] == 0.0:
        alive -= 1
    for particle in range(count):
        parents[particle] = 0
    # Each parent marks the place of its first child, and a later one may take that place.
    passed, scale = world.random(w), count / ledger[TOTAL]
    for particle in range(alive + 1):
        if passed < count:
            parents[int(passed)] = particle
        passed += weights[particle] * scale
    parent = 0
    for particle in range(count):
        parent = parents[particle] = max(parent, parents[particle])
        weights[particle] = founders[parent]
    lines, previous = 0, -1
    for particle in range(count):
        founders[particle] = int(weights[particle])
        lines, previous = lines + int(founders[particle] != previous), founders[particle]
        weights[particle], log_weights[particle] = 1.0, ledger[LOG_EVIDENCE]
    ledger[TOTAL], ledger[EFFECTIVE], ledger[LINES] = count, count, lines


def share_out(count: int, log_weights: Reals, weights: Reals, excess: Words, ledger: Reals) -> None:
    """Weights to resample by, which give each rank a share of the particles.

    Those with an excess of densities are kept in reserve, as later evidence may turn the tables.
    `PEAKS` is left with the log weight of each rank's children.
    """
    for rank in range(RANKS):
        ledger[PEAKS + rank], ledger[SUMS + rank] = -math.inf, 0.0
    for particle in range(count):
        rank = min(excess[particle], RANKS - 1)
        ledger[PEAKS + rank] = max(ledger[PEAKS + rank], log_weights[particle])
    for particle in range(count):
        rank, weights[particle] = min(excess[particle], RANKS - 1), 0.0
        if log_weights[particle] > -math.inf:
            weights[particle] = weight_of(log_weights[particle] - ledger[PEAKS + rank])
            ledger[SUMS + rank] += weights[particle]
    total, behind = 0.0, 0
    for rank in range(RANKS):
        if ledger[SUMS + rank] > 0:
            share = RESERVE / (behind * behind) if behind else 1.0
            ledger[SUMS + rank] /= share
            total, behind = total + share, behind + 1
    for particle in range(count):
        if weights[particle] > 0:
            weights[particle] /= ledger[SUMS + min(excess[particle], RANKS - 1)]
    for rank in range(RANKS):
        if ledger[SUMS + rank] > 0:
            ledger[PEAKS + rank] += math.log(ledger[SUMS + rank] * total / count)
    ledger[TOTAL] = total


def inherit(
    count: int, log_weights: Reals, weights: Reals, parents: Words, excess: Words, ledger: Reals
) -> None:
    """Each child takes its parent's excess, and the weight that makes up for that rank's share."""
    for particle in range(count):
        weights[particle] = excess[parents[particle]]
    for particle in range(count):
        excess[particle] = int(weights[particle])
        log_weights[particle] = ledger[PEAKS + min(excess[particle], RANKS - 1)]


def rejuvenate(w: ParticleWorld, parent: int, particle: int, ledger: Reals) -> None:
    """Metropolis-Hastings on the parameters, given the rest of the particle's path.

    A Real mostly takes a step, whose scale adapts from particle to particle. Else it is redrawn.
    """
    world.resume(w, parent, particle)
    size = world.size(w)
    for _ in range(min(MOST_MOVES, 3 * size)):
        index = int(world.random(w) * size)
        scale = SCALES + index % SCALE_COUNT
        local = world.is_real(w, index) and world.random(w) < LOCAL_SHARE
        shift = ledger[scale] * (2.0 * world.random(w) - 1.0) if local else 0.0
        accepted = world.nudge(w, index, shift) > math.log(world.random(w))
        if accepted:
            world.accept(w)
        if local:
            ledger[scale] *= 1.05 if accepted else 0.965


def prefer_masses(count: int, log_weights: Reals, excess: Words, ledger: Reals) -> float:
    """A point mass outweighs any density. Gives the greatest log weight with no excess."""
    fewest, peak = 1 << 62, -math.inf
    for particle in range(count):
        if log_weights[particle] > -math.inf:
            fewest = min(fewest, excess[particle])
    for particle in range(count):
        excess[particle] = max(0, excess[particle] - fewest)
        if excess[particle] == 0:
            peak = max(peak, log_weights[particle])
    ledger[DENSITIES] += fewest
    return peak


def reweigh(count: int, log_weights: Reals, peak: float, weights: Reals, ledger: Reals) -> None:
    for particle in range(count):
        weights[particle] = weight_of(log_weights[particle] - peak)
    total = squares = 0.0
    for particle in range(count):
        total += weights[particle]
        squares += weights[particle] * weights[particle]
    ledger[EFFECTIVE] = total * total / squares
    ledger[TOTAL], ledger[LOG_EVIDENCE] = total, peak + math.log(total / count)

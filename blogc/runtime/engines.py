"""The sampling algorithms. Each is compiled with a native model, or runs as it is on any other.

Each takes a world and a count, and returns how much of the count it has done.
"""

from __future__ import annotations

import math

from blogc.library.hints import inline
from blogc.runtime import world
from blogc.runtime.world import World

LARGER_BLOCK = 0.4  # the chance of adding one more variable to a block
STEPS_PER_FRESH_WORLD = 4
METROPOLIS_SHARE = 0.25  # of the steps of Gibbs sampling
MAX_VALUES = 64  # that a Gibbs step tries
MAX_LOG_RATIO = 1e9  # to a pivot, beyond which rounding would spoil the weights of the others


def likelihood_weighting(w: World, count: int) -> int:
    for done in range(count):
        log_weight = world.generate(w)
        if log_weight > -math.inf and not world.record(w, log_weight):
            return done + 1
    return count


def rejection(w: World, count: int) -> int:
    """Keeps a world with the probability that its observed variables would have matched."""
    for done in range(count):
        if world.generate(w) > math.log(world.random(w)) and not world.record(w, 0.0):
            return done + 1
    return count


def start_chain(w: World, tries: int) -> int:
    """Look for a first world that fits the evidence. Gives 1 if there is one."""
    for _ in range(tries):
        if world.regenerate(w) > -math.inf:
            world.accept(w)
            return 1
        world.revert(w)
    return 0


def metropolis_hastings(w: World, count: int) -> int:
    for done in range(count):
        metropolis_step(w)
        if not world.record(w, world.log_joint(w)):
            return done + 1
    return count


def gibbs(w: World, count: int) -> int:
    """Moves one variable at a time, but for a fixed share of steps that can cross hard evidence."""
    for done in range(count):
        size = world.size(w)
        if size == 0 or world.random(w) < METROPOLIS_SHARE:
            metropolis_step(w)
        else:
            index = int(world.random(w) * size)
            values = world.focus(w, index, MAX_VALUES)
            if values == 0:
                world.pick(w, index)
                decide(w, with_sizes(w, size, world.redraw(w)))
            else:
                gibbs_step(w, values)
        if not world.record(w, world.log_joint(w)):
            return done + 1
    return count


@inline
def metropolis_step(w: World) -> None:
    """Mixes two moves over minimal partial worlds.

    Redrawing a small block explores locally. A fresh world crosses between modes that hard
    evidence keeps apart. It costs as much as many blocks, so large worlds get it less often.
    """
    size = world.size(w)
    share = fresh_share(size)
    if world.random(w) < share:
        log_ratio = world.regenerate(w)
        if log_ratio > -math.inf:
            log_ratio += math.log(fresh_share(world.size(w)) / share)
    else:
        picks = 0
        while picks == 0 or world.random(w) < LARGER_BLOCK:
            world.pick(w, int(world.random(w) * size))
            picks += 1
        log_ratio = world.redraw(w)
        if log_ratio > -math.inf and world.size(w) != size:
            log_ratio += log_odds_of_picking(world.size(w), picks)
            log_ratio -= log_odds_of_picking(size, picks)
    decide(w, log_ratio)


@inline
def decide(w: World, log_ratio: float) -> None:
    if log_ratio >= 0.0 or log_ratio > math.log(world.random(w)):
        world.accept(w)
    else:
        world.revert(w)


def gibbs_step(w: World, values: int) -> None:
    """Choose among one world for each value of the focused variable, by weight over size.

    The current world stands for its own value, unchanged. What the others keep must not depend on
    which of them is current. So they are made from a pivot, the world of a value that is chosen
    uniformly, and only the pivot is made from the current world. Two values need no pivot.
    """
    pivot = int(world.random(w) * values) if values > 2 else 0
    base = total = 0.0  # the log weights of the pivot and of all so far, against the current world
    shortlisted = False
    if pivot != 0:
        base = candidate(w, pivot)
        if abs(base) > MAX_LOG_RATIO:
            decide(w, base)
            return
        total = log_sum(total, base)
        shortlisted = base - total < math.log(world.random(w))
        if shortlisted:
            world.shortlist(w, False)
        world.accept(w)
    for number in range(1, values):
        if number == pivot:
            continue
        weight = base + candidate(w, number)
        total = log_sum(total, weight)
        if weight == math.inf or weight - total > math.log(world.random(w)):
            if weight == math.inf or number == values - 1:
                world.accept(w)
                return
            world.shortlist(w, True)
            shortlisted = True
        world.revert(w)
    if shortlisted:
        world.recall(w)


def candidate(w: World, number: int) -> float:
    size = world.size(w)
    return with_sizes(w, size, world.assign(w, number))


def with_sizes(w: World, size: int, log_ratio: float) -> float:
    """Adds the factor |V|/|V'|, for the chance of picking the same variable in the new world."""
    if log_ratio == -math.inf or world.size(w) == size:
        return log_ratio
    return log_ratio + math.log(size / world.size(w))


def log_sum(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


def fresh_share(size: int) -> float:
    """The chance of proposing a fresh world from one with `size` latent variables."""
    return 1.0 if size == 0 else 1.0 / max(STEPS_PER_FRESH_WORLD, size / 4)


def log_odds_of_picking(size: int, picks: int) -> float:
    """The log chance of one particular block. With one pick, this is the factor |V|/|V'|."""
    return math.log(1.0 - fresh_share(size)) - picks * math.log(size)

"""The sampling algorithms. Each is compiled with a native model, or runs as it is on any other.

Each takes a world and a count, and returns how much of the count it has done.
"""

from __future__ import annotations

import math

from blogc.runtime import world
from blogc.runtime.world import World

LARGER_BLOCK = 0.4  # the chance of adding one more variable to a block
STEPS_PER_FRESH_WORLD = 4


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
    """Mixes two moves over minimal partial worlds.

    Redrawing a small block explores locally. A fresh world crosses between modes that hard
    evidence keeps apart. It costs as much as many blocks, so large worlds get it less often.
    """
    for done in range(count):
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
        if log_ratio >= 0.0 or log_ratio > math.log(world.random(w)):
            world.accept(w)
        else:
            world.revert(w)
        if not world.record(w, world.log_joint(w)):
            return done + 1
    return count


def fresh_share(size: int) -> float:
    """The chance of proposing a fresh world from one with `size` latent variables."""
    return 1.0 if size == 0 else 1.0 / max(STEPS_PER_FRESH_WORLD, size / 4)


def log_odds_of_picking(size: int, picks: int) -> float:
    """The log chance of one particular block. With one pick, this is the factor |V|/|V'|."""
    return math.log(1.0 - fresh_share(size)) - picks * math.log(size)

"""Splits partial worlds until the evidence and each query can be evaluated in all of them."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

from .errors import NoFit, TooLarge
from .interpreter import Impossible, Run, Split, World, rows_of
from .values import spell


@dataclass(frozen=True)
class Exact:
    probs: list[dict[str, float]]
    """For each query, the posterior probability of each spelled value."""
    evidence: float
    """The probability, or the density, of the evidence."""


def exact(program, negligible=1e-14, most_worlds=math.inf):
    """`most_worlds` limits the partial worlds that are tried for one observation or query."""
    explore = partial(_explore, program, negligible=negligible, most_worlds=most_worlds)
    worlds = [World()]
    for observation in program.observations:
        for row in rows_of(observation):
            fits = partial(Run.fits, observation=observation, row=row)
            worlds = [w for w, fitted in explore(worlds, fits) if fitted]
    if not worlds:
        raise NoFit("no world fits the evidence")
    fewest = min(world.densities for world in worlds)  # a point mass outweighs any density
    worlds = [world for world in worlds if world.densities == fewest]
    evidence = math.fsum(world.weight for world in worlds)
    probs = []
    for query in program.queries:
        masses = defaultdict(float)
        answer = partial(Run.value, expr=query.expr, scope={})
        for world, value in explore(worlds, answer):
            masses[spell(program, query.expr.type, value)] += world.weight / evidence
        probs.append(dict(masses))
    return Exact(probs, evidence)


def _explore(program, worlds, task, negligible, most_worlds):
    """Each least extension of `worlds` in which `task` can finish, with its result."""
    pending, tried = list(worlds), 0
    while pending:
        if (tried := tried + 1) > most_worlds:
            raise TooLarge
        run = Run(program, pending.pop())
        try:
            result = task(run)
        except Split as split:
            world = run.world
            for value, mass in split.law.outcomes(negligible / world.prior):
                values = {**world.values, split.variable: split.convert(value)}
                pending.append(replace(world, values=values, prior=world.prior * mass))
        except Impossible:
            continue
        else:
            yield run.world, result

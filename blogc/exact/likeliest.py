"""The most probable places of some selections, with the others summed out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from blogc.exact.budget import DEFAULT, Budget, Meter
from blogc.exact.problem import Problem
from blogc.exact.solution import ImpossibleEvidence
from blogc.ir.circuit import Circuit, Ref

Best = tuple[float, dict[Ref, int]]


def most_probable(circuit: Circuit, maximised: Sequence[Ref], budget: Budget = DEFAULT) -> Best:
    """The greatest joint probability with the evidence, and its places. The last place is "none"."""
    problem = Problem(replace(circuit, queries=()), meter := Meter(budget))
    log_ratio, places = _by_diagram(problem, meter, maximised)
    if log_ratio == -math.inf:
        raise ImpossibleEvidence
    likeliest = {ref: int(np.argmax(problem.shares[ref])) for ref in maximised}
    log_peak = math.fsum(math.log(problem.shares[ref][place]) for ref, place in likeliest.items())
    return math.exp(log_ratio + log_peak), likeliest | places


def _by_diagram(problem: Problem, meter: Meter, maximised: Sequence[Ref]) -> Best:
    from blogc.exact.compilation import build

    diagram = build(problem, meter, lambda functions: [functions.evidence], maximised)
    bits, node = diagram.bits, diagram.roots[0]
    top = sum(len(bits.levels[ref]) for ref in set(maximised))
    weights = bits.weights(problem.masses, top)
    values = diagram.values(weights, top)
    best, chosen = float(values[node]), weights[:, 1] >= weights[:, 0]
    while (level := diagram.levels[node]) < top:
        children = [diagram.lows[node], diagram.highs[node]]
        low, high = values[children] + weights[level]
        chosen[level] = high >= low
        node = children[int(high >= low)]
    return best, {ref: bits.decode(ref, chosen.item) for ref in maximised}

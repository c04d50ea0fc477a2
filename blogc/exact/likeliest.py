"""The most probable places of some selections, with the others summed out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from blogc.exact.budget import DEFAULT, Budget, Meter
from blogc.exact.choice import cheaper
from blogc.exact.elimination import Elimination
from blogc.exact.problem import Problem, logs
from blogc.exact.solution import ImpossibleEvidence
from blogc.ir.circuit import Circuit, Ref

Best = tuple[float, dict[Ref, int]]
"""The engines give the logarithm of a ratio to the masses of the likeliest places."""


def most_probable(
    circuit: Circuit, maximised: Sequence[Ref], budget: Budget = DEFAULT, engine: str | None = None
) -> Best:
    """The greatest joint probability with the evidence, and the places that give it."""
    problem = Problem(replace(circuit, queries=()), meter := Meter(budget))
    log_ratio, places = cheaper(
        problem,
        meter,
        _by_elimination,
        lambda own: _by_diagram(problem, own, maximised),
        engine,
        maximised,
    )
    if log_ratio == -math.inf:
        raise ImpossibleEvidence
    likeliest = {ref: int(np.argmax(problem.shares[ref])) for ref in maximised}
    log_peak = math.fsum(math.log(problem.shares[ref][place]) for ref, place in likeliest.items())
    return math.exp(log_ratio + log_peak), likeliest | places


def _by_elimination(engine: Elimination) -> Best:
    network = engine.network
    climbed, masses = engine.maximise()
    values, places = next(climbed.best()), {}
    for batch in network.batches:
        if batch.form.plan.maximises and batch.starts.size:
            shape = batch.form.shape
            strides = np.array(
                [math.prod(shape[axis + 1 :]) for axis in range(len(shape))], np.intp
            )
            cells = (
                np.array([[values[v] for v in scope] for scope in batch.scopes], np.intp) @ strides
            )
            for table, rank, place in batch.form.best(batch.starts, logs(masses), cells):
                places[batch.selections[table][rank]] = place
    return climbed.log_total, places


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

"""The engine of decision diagrams: one for the evidence, and one for it with each query."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from blogc.diagnostics import NOWHERE
from blogc.exact.budget import CHEAP, Budget, Meter, TooCostly
from blogc.exact.compilation import Functions, build
from blogc.exact.diagram import Diagram
from blogc.exact.problem import Floats, Problem
from blogc.exact.solution import Found, ImpossibleEvidence
from blogc.ir.circuit import Both, Circuit, Constant, Either, Negation, Outcome, Selection

if TYPE_CHECKING:
    from oxidd.bdd import BDDFunction

SECONDS_PER_NODE, SECONDS_PER_LEVEL, BYTES_PER_NODE = 6e-8, 1e-5, 100
Observed = frozenset[tuple[int, bool]]


class Diagrams:
    """Observations share a diagram of all the queries or, if that is too big, get their own."""

    name = "diagrams"

    def __init__(self, problem: Problem, meter: Meter, budget: Budget) -> None:
        self._problem, self._budget = problem, budget
        self._plain = diagram = self._build(frozenset(), meter)
        self._kept: dict[Observed, Diagram] = {}
        self._room = budget.bytes // BYTES_PER_NODE
        self.size = f"{len(diagram.levels):,} diagram nodes"
        self.seconds = len(diagram.levels) * SECONDS_PER_NODE
        self.seconds += len(diagram.bits.owners) * SECONDS_PER_LEVEL

    def solve(self, observed: Mapping[int, bool], masses: Floats) -> Found:
        if not observed:
            return _solve(self._plain, masses)
        if self._joint is None:
            return _solve(self._given(frozenset(observed.items())), masses)
        coins = np.full((len(self._problem.queries), 2), 0.5)
        for place, holds in observed.items():
            coins[place] = holds, not holds
        found = _solve(self._joint, np.concatenate([masses, coins.ravel()]))
        own, asked = np.split(found.posteriors(), [len(masses)])
        free = int((coins[:, 0] == 0.5).sum())
        return Found(found.log_evidence + free * math.log(2), asked[::2].tolist(), lambda: own)

    @cached_property
    def _joint(self) -> Diagram | None:
        meter = Meter(replace(self._budget, seconds=min(self._budget.seconds, CHEAP.seconds)))
        with suppress(TooCostly):
            problem = Problem(_with_coins(self._problem.circuit), meter)
            return build(problem, meter, lambda functions: [functions.evidence])
        return None

    def _given(self, observed: Observed) -> Diagram:
        if (diagram := self._kept.get(observed)) is None:
            diagram = self._build(observed, Meter(self._budget))
            if len(diagram.levels) < self._room:
                self._kept[observed] = diagram
                self._room -= len(diagram.levels)
        return diagram

    def _build(self, observed: Observed, meter: Meter) -> Diagram:
        def roots(functions: Functions) -> list[BDDFunction]:
            queries = functions.queries
            seen = [queries[at] if holds else ~queries[at] for at, holds in sorted(observed)]
            evidence = functions.both([functions.evidence, *seen])
            return [evidence, *(functions.both([evidence, query]) for query in queries)]

        return build(self._problem, meter, roots)


def _solve(diagram: Diagram, masses: Floats) -> Found:
    weights = diagram.bits.weights(masses)
    values = diagram.values(weights)
    root, *joints = diagram.roots
    if values[root] == -np.inf:
        raise ImpossibleEvidence
    return Found(
        float(values[root]),
        np.exp(values[joints] - values[root]).tolist(),
        lambda: diagram.posteriors(root, masses, weights, values),
    )


def _with_coins(circuit: Circuit) -> Circuit:
    """Each query gives way to a fair coin, and the evidence that they agree."""
    nodes, evidence = [*circuit.nodes, Constant(0.5)], list(circuit.evidence)
    for query in circuit.queries:
        at, ref = len(nodes), query.condition
        nodes += Selection((len(circuit.nodes),)), Outcome(at, 0), Negation(at + 1), Negation(ref)
        nodes += Both((at + 1, ref)), Both((at + 2, at + 3)), Either((at + 4, at + 5))
        evidence.append((at + 6, NOWHERE))
    return replace(circuit, nodes=nodes, evidence=evidence, queries=())

"""The engine of decision diagrams: one for the evidence, and one for it with each query."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from blogc.exact.budget import Budget, Meter
from blogc.exact.compilation import Functions, build
from blogc.exact.diagram import Diagram
from blogc.exact.problem import Floats, Problem
from blogc.exact.solution import Found, ImpossibleEvidence

if TYPE_CHECKING:
    from oxidd.bdd import BDDFunction

SECONDS_PER_NODE, SECONDS_PER_LEVEL = 6e-8, 1e-5


class Diagrams:
    name = "diagrams"

    def __init__(self, problem: Problem, meter: Meter, budget: Budget) -> None:
        self._problem, self._budget = problem, budget
        self._diagram = diagram = self._build({}, meter)
        self.size = f"{len(diagram.levels):,} diagram nodes"
        self.seconds = len(diagram.levels) * SECONDS_PER_NODE
        self.seconds += len(diagram.bits.owners) * SECONDS_PER_LEVEL

    def solve(self, observed: Mapping[int, bool], masses: Floats) -> Found:
        diagram = self._build(observed, Meter(self._budget)) if observed else self._diagram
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

    def _build(self, observed: Mapping[int, bool], meter: Meter) -> Diagram:
        def roots(functions: Functions) -> list[BDDFunction]:
            queries = functions.queries
            seen = [
                queries[place] if holds else ~queries[place] for place, holds in observed.items()
            ]
            evidence = functions.both([functions.evidence, *seen])
            return [evidence, *(evidence & query for query in queries)]

        return build(self._problem, meter, roots)

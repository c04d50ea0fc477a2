"""The settings of decisions with the greatest expected utility."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from blogc.diagnostics import NOWHERE
from blogc.exact.budget import DEFAULT, Budget, Meter
from blogc.exact.choice import cheaper
from blogc.exact.elimination import Elimination
from blogc.exact.problem import Problem, opened
from blogc.exact.settings import TIE, Search
from blogc.exact.solution import ImpossibleEvidence
from blogc.ground import structure
from blogc.ir.circuit import Asked, Circuit, Outcome, Ref

MOST_SETTINGS = 1000
Best = tuple[float, Iterator[dict[Ref, int]]]


def best_decisions(
    circuit: Circuit, decided: Sequence[Ref], utilities: Sequence[float], budget: Budget = DEFAULT
) -> tuple[float, list[dict[Ref, int]]]:
    """The greatest sum of utility times P(query and evidence), and the settings that give it.

    In a setting, place 0 takes a decision and place 1 does not. Those that take fewest come first.
    """
    counts = {len(structure.inputs(circuit.nodes[ref])) for ref in decided}
    if len(utilities) != len(circuit.queries) or counts - {1}:
        raise ValueError("each query needs one utility, and each decision one chance")
    supports = dict.fromkeys(decided, (True, True))
    value, settings = _best(opened(circuit, supports), list(supports), utilities, budget)
    return value, sorted(islice(settings, MOST_SETTINGS), key=lambda own: -sum(own.values()))


def _best(circuit: Circuit, decided: list[Ref], utilities: Sequence[float], budget: Budget) -> Best:
    def by_diagram(meter: Meter) -> Best:
        from blogc.exact.compilation import build

        problem = Problem(circuit, meter)
        diagram = build(
            problem, meter, lambda f: [f.both([f.evidence, q]) for q in f.queries], decided
        )
        value, settings = Search(diagram, len(decided), utilities).run(meter)
        levels = {ref: diagram.bits.levels[ref].start for ref in decided}
        return value, ({ref: int(not own[at]) for ref, at in levels.items()} for own in settings)

    def by_elimination(engine: Elimination) -> Best:
        climbed, _ = engine.maximise()
        tests = dict(zip(decided, engine.network.queries, strict=True))
        return utilities[0] * math.exp(climbed.log_total), (
            {ref: ~mask >> own.get(variable, 0) & 1 for ref, (variable, mask) in tests.items()}
            for own in climbed.best(TIE)
        )

    if len(utilities) == 1 and utilities[0] > 0:
        with suppress(ImpossibleEvidence):  # and then all settings tie
            problem = Problem(_abduction(circuit, decided), meter := Meter(budget))
            return cheaper(problem, meter, by_elimination, by_diagram, maximised=decided)
    return by_diagram(Meter(budget))


def _abduction(circuit: Circuit, decided: Sequence[Ref]) -> Circuit:
    """The one query becomes evidence, and the decisions become queries."""
    return replace(
        circuit,
        nodes=[*circuit.nodes, *(Outcome(ref, 0) for ref in decided)],
        evidence=[*circuit.evidence, (circuit.queries[0].condition, NOWHERE)],
        queries=[Asked("", len(circuit.nodes) + place) for place in range(len(decided))],
    )

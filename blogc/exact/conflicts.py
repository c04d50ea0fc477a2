"""A smallest set of observations that cannot hold together."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from blogc.exact.budget import DEFAULT, Budget, Meter, TooCostly
from blogc.exact.compiled import Compiled, compile_exact
from blogc.exact.problem import SECONDS_PER_NODE
from blogc.exact.solution import ImpossibleEvidence
from blogc.ir.circuit import Asked, Circuit

PROOF_SECONDS = 2.0  # the most to spend on showing that no smaller set will do
SECONDS_PER_TEST, SECONDS_PER_BRANCH = 1e-4, 1e-6
REASON = "the search for conflicting evidence is too long"


def conflict(circuit: Circuit, budget: Budget = DEFAULT) -> list[int]:
    """Places in the evidence, in order, or none if it is possible.

    The set is as small as any if that can be afforded, and otherwise has no part to spare.
    """
    tests = _Tests(circuit, budget)
    places = list(range(len(circuit.evidence)))
    if tests.allows(places):
        return []
    found = _minimal(tests, [], places)
    with suppress(TooCostly):
        tests.meter = Meter(replace(budget, seconds=min(budget.seconds, PROOF_SECONDS)))
        found = _smaller(tests, places, len(found)) or found
    return sorted(found)


class _Tests:
    def __init__(self, circuit: Circuit, budget: Budget) -> None:
        self._circuit, self._budget = replace(circuit, queries=()), budget
        self.meter: Meter | None = None
        self._compiled: Compiled | None = None
        asked = [Asked("", ref) for ref, _ in circuit.evidence]
        with suppress(TooCostly):  # evidence may be what keeps the circuit narrow
            unobserved = replace(circuit, evidence=(), queries=asked)
            seconds = min(budget.seconds, 1 + 2 * len(circuit.nodes) * SECONDS_PER_NODE)
            self._compiled = compile_exact(unobserved, Budget(seconds, budget.bytes), "elimination")

    def allows(self, places: Sequence[int]) -> bool:
        compiled, observed = self._compiled, dict.fromkeys(places, True)
        if compiled is None:
            evidence = [self._circuit.evidence[place] for place in sorted(places)]
            self.charge(len(self._circuit.nodes) * SECONDS_PER_NODE)
            compiled = compile_exact(replace(self._circuit, evidence=evidence), self._budget)
            observed = {}
        self.charge(SECONDS_PER_TEST + compiled.seconds)
        try:
            compiled.solve(observed)
        except ImpossibleEvidence:
            return False
        return True

    def charge(self, seconds: float) -> None:
        if self.meter:
            self.meter.charge(seconds, REASON)


def _minimal(tests: _Tests, base: list[int], places: list[int]) -> list[int]:
    """What must be added to `base`, which is possible, to rule it out (Junker's QuickXplain)."""
    if len(places) == 1:
        return places
    first, second = places[: len(places) // 2], places[len(places) // 2 :]
    if not tests.allows(base + first):
        return _minimal(tests, base, first)
    late = _minimal(tests, base + first, second)
    return late + (_minimal(tests, base + late, first) if tests.allows(base + late) else [])


def _smaller(tests: _Tests, places: list[int], size: int) -> list[int] | None:
    """Every conflict meets what each possible set leaves out, so try the least sets that do."""
    omissions: list[list[int]] = []
    for most in range(1, size):
        while (guess := _meeting(tests, omissions, most)) is not None:
            if guess and not tests.allows(guess):
                return guess
            omissions.append(_left_out(tests, guess, [p for p in places if p not in guess]))
    return None


def _meeting(tests: _Tests, sets: list[list[int]], most: int) -> list[int] | None:
    """At most so many places, with one from each set."""
    tests.charge(SECONDS_PER_BRANCH * (len(sets) + 1))
    if not sets or not most:
        return None if sets else []
    for place in min(sets, key=len):
        rest = _meeting(tests, [each for each in sets if place not in each], most - 1)
        if rest is not None:
            return [place, *rest]
    return None


def _left_out(tests: _Tests, kept: list[int], places: list[int]) -> list[int]:
    """Add to `kept` all that it can take."""
    if tests.allows(kept + places):
        kept += places
        return []
    if len(places) == 1:
        return places
    half = len(places) // 2
    return _left_out(tests, kept, places[:half]) + _left_out(tests, kept, places[half:])

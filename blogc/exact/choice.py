"""Chooses an engine. Elimination's cost is known beforehand, and a diagram's only by trying."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

from blogc.exact.budget import Budget, Meter, TooCostly
from blogc.exact.elimination import Elimination
from blogc.exact.graphs import is_thin
from blogc.exact.problem import SECONDS_PER_NODE, Problem
from blogc.exact.recovery import recover
from blogc.ir.circuit import Ref
from blogc.runtime.threads import deeply

T = TypeVar("T")
QUICK = 0.3  # seconds of elimination that no diagram could save enough of
SHARE = 0.3  # of a longer one, for diagrams to try to beat it in
SMALL, GLANCE, CYCLIC_TRY = 1_000, 0.05, 0.9
"""For so few conditions with a cycle, the seconds for each engine before orders are searched."""
STAKE, THIN = 0.25, 48  # the analysis may take more of the budget only if a quick look is hopeful


def cheaper(
    problem: Problem,
    meter: Meter,
    by_elimination: Callable[[Elimination], T],
    by_diagrams: Callable[[Meter], T],
    engine: str | None = None,
    maximised: Collection[Ref] = (),
) -> T:
    if engine not in (None, "elimination", "diagrams"):
        raise ValueError(f"there is no engine {engine!r}")
    if engine == "diagrams":
        return by_diagrams(meter)
    count = len(problem.edges)
    risky = not engine and count * SECONDS_PER_NODE > STAKE * meter.seconds
    if risky and not deeply(lambda: is_thin(problem.edges, THIN)):
        raise TooCostly(f"the ground program has {count:,} conditions, and looks wide")

    def eliminating(meter: Meter) -> Elimination:
        return deeply(lambda: Elimination(recover(problem, meter, maximised), meter))

    if not engine and count <= SMALL and meter.seconds > CYCLIC_TRY and problem.is_cyclic:
        with suppress(TooCostly):
            return by_elimination(eliminating(Meter(Budget(GLANCE, meter.bytes))))
        with suppress(TooCostly):
            return by_diagrams(Meter(Budget(CYCLIC_TRY, meter.bytes)))
    try:
        elimination = eliminating(meter)
    except TooCostly as refusal:
        if engine:
            raise
        reason = str(refusal)
    else:
        if not engine and elimination.wide_seconds > QUICK:
            with suppress(TooCostly):
                return by_diagrams(Meter(Budget(SHARE * elimination.wide_seconds, meter.bytes)))
        return by_elimination(elimination)
    try:
        return by_diagrams(meter)
    except TooCostly as refusal:
        raise TooCostly(f"{reason}, and {refusal}") from None

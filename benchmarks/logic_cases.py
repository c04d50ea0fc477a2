"""The sampling goals that are timed by default, and how two engines' answers are compared."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).with_name("logic")
STANDARD_ERRORS = 5.0
ROUNDING = 1e-9
FEWEST = 50  # samples of a value, below which its count is not near normal

Result = float | list[str]
"""A number, or the text of each `Value-Count` pair."""


@dataclass(frozen=True)
class Case:
    name: str
    program: Path
    goal: str
    """It reads `Samples` and binds `Result`."""
    samples: int = 100_000


def _own(name: str, goal: str, samples: int) -> Case:
    return Case(name, PROGRAMS / f"{name.partition(',')[0]}.pl", goal, samples)


FINITE = [
    _own("coin", "mc_sample(lands(up),Samples,Result)", 500_000),
    _own("rivers", "mc_sample(flows(spring,sea),Samples,Result)", 300_000),
    _own("mixture", "mc_expectation(mass(X),Samples,X,Result)", 1_500_000),
    _own(
        "mean, LW",
        "mc_lw_expectation(level(L),(reading(1,12.5),reading(2,11.5)),Samples,L,Result)",
        100_000,
    ),
    _own(
        "kalman, LW",
        "mc_lw_expectation(track(3,_,X),track(3,[0.5,1.5,2.0],_),Samples,X,Result)",
        10_000,
    ),
    _own("engine, MH", "mc_mh_sample(battery(flat),stranded,Samples,Result,[mix(100)])", 400_000),
]
# Where a choice's key is a tree's path, MCINTYRE's time can be quadratic: those counts are small.
INFINITE = [
    _own("functions, MH", "mc_mh_sample(eval(2,4),eval(1,3),Samples,Result,[mix(100)])", 8_000),
    _own("functions, rejection", "mc_rejection_sample(eval(2,4),eval(1,3),Samples,Result)", 200),
    _own("brackets", "mc_sample(short,Samples,Result)", 8_000),
    _own("corners", "mc_sample(ends_in(dogs),Samples,Result)", 50_000),
    _own("ruin", "mc_sample(finishes(2,rich),Samples,Result)", 100_000),
    _own("functions, values", "mc_sample_arg(eval(2,Y),Samples,Y,Result)", 8_000),
]


def disagreements(
    ours: Sequence[Result], theirs: Sequence[Result], mcse: float, samples: int
) -> Iterator[str]:
    """Between the means of as many rounds on each side. `mcse` is of one of our rounds.

    MCINTYRE reports no error. It is taken to be ours, or its spread if that is more, as it is
    for a chain that mixes slowly.
    """
    own, other = ([_figures(result, samples) for result in side] for side in (ours, theirs))
    for label in sorted({label for figures in (*own, *other) for label in figures}):
        a, b = ([figures.get(label, 0.0) for figures in side] for side in (own, other))
        mean, peer, error = statistics.fmean(a), statistics.fmean(b), mcse
        if isinstance(ours[0], list):
            share = max((mean + peer) / 2, FEWEST / samples)
            error = min(mcse, math.sqrt(share / samples)) if _independent(mcse, samples) else mcse
        spread = statistics.stdev(b) if len(b) > 1 else 0.0
        margin = STANDARD_ERRORS * math.hypot(error, max(error, spread)) / math.sqrt(len(b))
        if not abs(mean - peer) <= margin + ROUNDING:
            yield f"{label}: blogc {mean:.5f}, MCINTYRE {peer:.5f}, margin {margin:.5f}"


def _independent(mcse: float, samples: int) -> bool:
    """A list's error is reported as that of a value which half of the worlds have."""
    return mcse <= 0.5 / math.sqrt(samples) + ROUNDING


def _figures(result: Result, samples: int) -> dict[str, float]:
    if not isinstance(result, list):
        return {"Result": result}
    pairs = ("".join(text.split()).rpartition("-") for text in result)
    return {value: int(count) / samples for value, _, count in pairs}

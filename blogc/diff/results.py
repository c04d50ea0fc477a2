"""What `compare` returns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from blogc.diagnostics import NOWHERE, Diagnostic, InferenceError


class Verdict(StrEnum):
    AGREE = "agree"
    DISAGREE = "disagree"
    REFERENCE = "reference"
    TOO_NOISY = "too noisy"
    FAILED = "failed"
    """It raised an error where the native target has none."""
    NOT_RUN = "not run"
    UNSUITED = "does not apply"


@dataclass(frozen=True, slots=True)
class Row:
    """One way's answer to one query, by one of its figures: the furthest from the reference if it
    disagrees, and else the mean or the likeliest level."""

    query: str
    way: str
    verdict: Verdict
    figure: str
    """Such as `mean`, `P(true)` or `mean[0][1]`."""
    estimate: float
    error: float
    """Its standard error, or a bound on that."""
    effective_size: float
    reference: float | None = None
    """The reference's estimate of the same figure."""
    resolution: float | None = None
    """The least difference from the reference that would have been a disagreement."""


@dataclass(frozen=True, slots=True)
class WayResult:
    way: str
    target: str
    verdict: Verdict
    """The worst of its rows, if it has any."""
    samples: int = 0
    seconds: float = 0.0
    """Compiling included."""
    reason: str = ""
    """Why it has no rows, or why they cannot be trusted."""


@dataclass(frozen=True, slots=True)
class Mismatch:
    variable: str
    """The first that differs, or else the observation or the query."""
    diagnostic: Diagnostic


@dataclass(frozen=True, slots=True)
class DensityCheck:
    """One program's scores of the native worlds."""

    program: str
    verdict: Verdict
    worlds: int = 0
    variables: int = 0
    largest_gap: float = 0.0
    """Between a variable's log probabilities."""
    mismatch: Mismatch | None = None
    reason: str = ""
    """Why the check was not made."""

    def as_json(self) -> dict[str, Any]:
        mismatch = None
        if self.mismatch:
            span, message = self.mismatch.diagnostic.span, self.mismatch.diagnostic.message
            mismatch = {"variable": self.mismatch.variable, "message": message}
            mismatch |= {} if span is NOWHERE else {"place": str(span)}
        names = "program", "verdict", "worlds", "variables", "largest_gap", "reason"
        return {name: getattr(self, name) for name in names} | {"mismatch": mismatch}


@dataclass(frozen=True, slots=True)
class Report:
    rows: tuple[Row, ...]
    ways: tuple[WayResult, ...]
    densities: tuple[DensityCheck, ...]
    unchecked: Mapping[str, tuple[str, ...]]
    """For each target that has any, the queries on which none of its ways could be judged."""
    figures: int
    """How many estimates share the false-alarm rate."""
    false_alarm_rate: float
    seed: int
    seconds: float
    warnings: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        """`AGREE`, `DISAGREE` or `TOO_NOISY`."""
        verdicts = {way.verdict for way in self.ways} | {each.verdict for each in self.densities}
        if verdicts & {Verdict.DISAGREE, Verdict.FAILED}:
            return Verdict.DISAGREE
        return Verdict.TOO_NOISY if self.unchecked else Verdict.AGREE

    @property
    def exit_status(self) -> int:
        return 0 if self.verdict is Verdict.AGREE else InferenceError.exit_status

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "rows": [_finite(asdict(row)) for row in self.rows],
            "ways": [asdict(way) for way in self.ways],
            "densities": [each.as_json() for each in self.densities],
            "unchecked": {target: list(queries) for target, queries in self.unchecked.items()},
            "figures": self.figures,
            "false_alarm_rate": self.false_alarm_rate,
            "seed": self.seed,
            "seconds": self.seconds,
            "warnings": list(self.warnings),
        }


def _finite(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has no infinity."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in fields.items()
    }

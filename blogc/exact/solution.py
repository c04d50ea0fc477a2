"""The interface of an engine, and its answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

from blogc.exact.problem import Floats, Problem
from blogc.ir.circuit import Ref


class ImpossibleEvidence(Exception):
    """No world fits the evidence."""


class Found(NamedTuple):
    log_evidence: float
    probabilities: list[float]
    posteriors: Callable[[], Floats]
    """Laid out as the problem's masses are."""


class Engine(Protocol):
    name: str
    size: str
    seconds: float
    """The predicted work of solving once."""

    def solve(self, observed: Mapping[int, bool], masses: Floats) -> Found: ...


class Solution:
    def __init__(self, problem: Problem, found: Found) -> None:
        self._problem, self._posteriors = problem, found.posteriors
        self.log_evidence: float = min(found.log_evidence, 0.0)
        self.probabilities: list[float] = [min(each, 1.0) for each in found.probabilities]
        """Of each query's condition, given the evidence."""

    @cached_property
    def counts(self) -> dict[Ref, Floats]:
        """The posterior of each selection by place, with "none" last."""
        posteriors = self._posteriors()
        return {ref: posteriors[self._problem.span(ref)] for ref in self._problem.starts}

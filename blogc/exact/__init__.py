"""Exact inference on Boolean circuits, by variable elimination or by decision diagrams."""

from blogc.exact.budget import CHEAP, Budget, TooCostly
from blogc.exact.compiled import Compiled, compile_exact
from blogc.exact.conflicts import conflict
from blogc.exact.decisions import best_decisions
from blogc.exact.drawing import dot
from blogc.exact.likeliest import most_probable
from blogc.exact.solution import ImpossibleEvidence, Solution

__all__ = [
    "CHEAP",
    "Budget",
    "Compiled",
    "ImpossibleEvidence",
    "Solution",
    "TooCostly",
    "best_decisions",
    "compile_exact",
    "conflict",
    "dot",
    "most_probable",
]

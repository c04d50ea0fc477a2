"""Exact inference on Boolean circuits, by variable elimination or by decision diagrams."""

from blogc.exact.budget import CHEAP, Budget, TooCostly
from blogc.exact.compiled import Compiled, compile_exact
from blogc.exact.conflicts import conflict
from blogc.exact.decisions import best_decisions
from blogc.exact.drawing import dot
from blogc.exact.likeliest import most_probable
from blogc.exact.propagation import Beliefs, beliefs
from blogc.exact.solution import ImpossibleEvidence, Solution

__all__ = [
    "CHEAP",
    "Beliefs",
    "Budget",
    "Compiled",
    "ImpossibleEvidence",
    "Solution",
    "TooCostly",
    "beliefs",
    "best_decisions",
    "compile_exact",
    "conflict",
    "dot",
    "most_probable",
]

"""The verdict: each cycle of the symbol graph is ruled out, confirmed or left in doubt."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from blogc import ir
from blogc.analysis.graph import cycles, symbol_graph
from blogc.analysis.wellformed import descent, grounding, messages, paths
from blogc.analysis.wellformed.budget import Budget, Exhausted
from blogc.analysis.wellformed.edges import Edge, edges_within, knots
from blogc.analysis.wellformed.evaluator import Evaluator
from blogc.analysis.wellformed.listings import endless_listings
from blogc.analysis.wellformed.refutation import refute
from blogc.diagnostics import Diagnostic

STEPS = 300_000
"""The work allowed to each of the five stages, over the whole program."""

_PRUNERS = (descent.prune, paths.prune, grounding.prune)

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Literal["proved", "refuted", "unknown"]
    reason: str
    """One sentence."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """Errors if refuted, and warnings if unknown."""


def judge(program: ir.Program) -> Verdict:
    """Whether the program defines exactly one distribution, whatever its evidence and queries."""
    parts = cycles(symbol_graph(program))
    inquiry = _Inquiry(program, {key for part in parts for key in part})
    place = {key: index for index, key in enumerate(inquiry.evaluator.definitions)}
    ordered = (sorted(part, key=place.__getitem__) for part in parts)
    for part in sorted(ordered, key=lambda part: place[part[0]]):
        inquiry.examine(part)
    if inquiry.errors:
        return Verdict("refuted", _sentence(inquiry.errors), tuple(inquiry.errors))
    if warnings := (*inquiry.warnings, *endless_listings(program)):
        if inquiry.warnings:
            return Verdict("unknown", "A cycle of dependencies is not seen to end.", warnings)
        return Verdict("unknown", "A set of objects is not seen to be finite.", warnings)
    if not parts:
        return Verdict("proved", "The symbol graph is acyclic.")
    reasons = " or ".join(inquiry.reasons) or "has conditions that cannot all hold"
    return Verdict("proved", f"Each cycle of the symbol graph {reasons}.")


def _sentence(errors: list[Diagnostic]) -> str:
    if errors[0].message.startswith("cyclic"):
        return "A value always depends on itself."
    return "A chain of dependencies never ends."


class _Inquiry:
    def __init__(self, program: ir.Program, recursive: set[str]) -> None:
        self.evaluator = Evaluator(program, recursive, Budget(STEPS))
        self.reasons: dict[str, None] = {}
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self._left: dict[object, int] = {}

    def examine(self, part: list[str]) -> None:
        """Judges one strongly connected component of the symbol graph."""
        evaluator = self.evaluator
        definitions = [evaluator.definitions[key] for key in part]
        edges = self._attempt(_edges, definitions)
        if edges is None:
            self.warnings.append(messages.too_large(definitions[0]))
            return
        pending = knots(edges)[::-1]
        while pending:
            knot = pending.pop()
            kept, finished = self._prune(knot)
            if len(kept) < len(knot):
                pending += knots(kept)[::-1]
            elif steps := self._attempt(refute, knot):
                self.errors.append(messages.refutation(evaluator.program, steps))
            elif finished:
                self.warnings.append(messages.doubt(evaluator.program, knot))
            else:
                self.warnings.append(messages.too_large(knot[0].source))

    def _prune(self, knot: list[Edge]) -> tuple[list[Edge], bool]:
        """The edges left by the first argument that helps, and whether all ran to their end."""
        finished = True
        for prune in _PRUNERS:
            if (result := self._attempt(prune, knot)) is None:
                finished = False
            elif len(result[0]) < len(knot):
                self.reasons[result[1]] = None
                return result[0], finished
        return knot, finished

    def _attempt(self, stage: Callable[[Evaluator, T], R], subject: T) -> R | None:
        """The result of a stage, or None if it runs out of steps. No stage can starve another."""
        budget = self.evaluator.budget
        budget.steps = self._left.get(stage, STEPS)
        try:
            budget.spend()
            return stage(self.evaluator, subject)
        except (Exhausted, RecursionError):
            return None
        finally:
            self._left[stage] = budget.steps


def _edges(evaluator: Evaluator, definitions: list[ir.Definition]) -> list[Edge]:
    keys = {definition.key for definition in definitions}
    return [edge for source in definitions for edge in edges_within(evaluator, source, keys)]

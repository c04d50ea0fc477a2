"""Rules out edges after which every chain of reads soon meets conditions that conflict."""

from __future__ import annotations

from blogc.analysis.wellformed.edges import Edge, by_source
from blogc.analysis.wellformed.evaluator import Evaluator
from blogc.analysis.wellformed.logic import possible
from blogc.analysis.wellformed.terms import Term

MAX_LENGTH = 24


def prune(evaluator: Evaluator, knot: list[Edge]) -> tuple[list[Edge], str]:
    """The edges that are left, and the reason why the others cannot recur."""
    leaving = by_source(knot)
    longest = min(2 * len(leaving) + 1, MAX_LENGTH)
    kept = knot
    for length in (min(3, longest), longest):  # short paths are cheap, and settle most models
        kept = [edge for edge in knot if _goes_on(evaluator, leaving, edge, length)]
        if len(kept) < len(knot):
            break
    return kept, "has conditions that cannot all hold"


def _goes_on(
    evaluator: Evaluator, leaving: dict[str, list[Edge]], first: Edge, length: int
) -> bool:
    """Whether one world may hold a chain of `length` reads that starts with `first`."""
    start = evaluator.symbols(first.source.key)
    pending: list[tuple[Edge, tuple[Term, ...], tuple[Term, ...]]] = [(first, start, ())]
    while pending:
        edge, args, guards = pending.pop()
        guard, onward = edge.follow(evaluator, edge.scope(evaluator, args, tag=len(guards)))
        known = guard is evaluator.terms.true or guard in guards
        guards = (*guards, guard)
        if known or possible(evaluator.terms, *guards):
            if len(guards) == length:
                return True
            evaluator.budget.spend(len(leaving[edge.target]))
            pending += ((following, onward, guards) for following in leaving[edge.target])
    return False

"""Rules out edges by a measure of the arguments that cannot fall for ever.

Each definition of a knot gets one measure: a whole number, or the depth of an object's history.
If no cycle raises it, then an edge with a floor, all of whose cycles lower it, is taken only
finitely often on any chain of reads.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from blogc import ir
from blogc.analysis.wellformed.edges import Edge, knots
from blogc.analysis.wellformed.evaluator import Evaluator
from blogc.analysis.wellformed.logic import entails
from blogc.analysis.wellformed.terms import WHOLE, Op, Term, subterms

_FAR = 10**30  # beyond every constant, so any fixed floor is above -_FAR


@dataclass(frozen=True, slots=True)
class Measure:
    """An argument, or an origin of one. With `sign` -1 it is negated, and rises to a ceiling."""

    index: int
    type: ir.Type
    origin: ir.OriginFunction | None = None
    sign: int = 1

    @property
    def reason(self) -> str:
        if self.sign < 0:
            return "climbs to a ceiling"
        if isinstance(self.type, ir.ObjectType):
            return "descends along an origin function"
        names: dict[ir.Type, str] = {ir.TIMESTEP: "time", ir.NATURAL: "a natural number"}
        return f"descends in {names.get(self.type, 'an integer with a floor')}"


def prune(evaluator: Evaluator, knot: list[Edge]) -> tuple[list[Edge], str]:
    """The edges that are left, and the reason why the others cannot recur."""
    search = _Search(evaluator, knot)
    for measures in search.assignments():
        rises = {e: search.rise(e, measures[e.source.key], measures[e.target]) or 0 for e in knot}
        level = _on_level_cycles(evaluator, rises)
        kept = [e for e in knot if e in level or not search.has_floor(e, measures[e.source.key])]
        if len(kept) < len(knot):
            return kept, measures[knot[0].target].reason
    return knot, ""


def _on_level_cycles(evaluator: Evaluator, rises: dict[Edge, int]) -> set[Edge]:
    """The edges of cycles whose rises add to zero, or all edges if some cycle rises."""
    height = {edge.target: 0 for edge in rises}
    for _ in range(len(height) + 1):  # Bellman-Ford, for the highest path to each definition
        evaluator.budget.spend(len(rises))
        before = dict(height)
        for edge, rise in rises.items():
            height[edge.target] = max(height[edge.target], height[edge.source.key] + rise)
        if height == before:
            tight = [e for e in rises if height[e.target] == height[e.source.key] + rises[e]]
            return {edge for knot in knots(tight) for edge in knot}
    return set(rises)


class _Search:
    def __init__(self, evaluator: Evaluator, knot: list[Edge]) -> None:
        self._evaluator = evaluator
        self._terms = evaluator.terms
        self._touching: dict[str, list[Edge]] = {}
        for edge in knot:
            for key in dict.fromkeys((edge.source.key, edge.target)):
                self._touching.setdefault(key, []).append(edge)
        self._follow = cache(self._follow_anywhere)
        self.rise = cache(self._rise)

    def assignments(self) -> Iterator[dict[str, Measure]]:
        """The choices of a measure for each definition under which every edge's rise is bounded."""
        options = [(key, list(self._measures(key))) for key in self._touching]
        pending: list[dict[str, Measure]] = [{}] if all(found for _, found in options) else []
        while pending:
            chosen = pending.pop()
            if len(chosen) == len(options):
                yield chosen
                continue
            key, measures = options[len(chosen)]
            for measure in reversed(measures):
                self._evaluator.budget.spend(len(self._touching[key]) + len(chosen) // 50)
                more = chosen | {key: measure}
                settled = (
                    e for e in self._touching[key] if {e.source.key, e.target} <= more.keys()
                )
                if all(
                    self.rise(e, more[e.source.key], more[e.target]) is not None for e in settled
                ):
                    pending.append(more)

    def has_floor(self, edge: Edge, measure: Measure) -> bool:
        """Whether the edge is taken only while the measure is above a limit fixed in each world."""
        if isinstance(measure.type, ir.ObjectType):
            return True
        guard, _ = self._follow(edge)
        value = self._at(measure, self._evaluator.symbols(edge.source.key))
        if measure.sign > 0 and measure.type is not ir.INTEGER:
            return True
        limits = [self._terms.const(ir.INTEGER, -measure.sign * _FAR)]
        limits += (t for t in subterms([guard]) if t.closed and t.type in WHOLE and not t.is_const)
        return any(self._below(guard, limit, value, measure.sign) for limit in limits)

    def _measures(self, key: str) -> Iterator[Measure]:
        origins = self._evaluator.program.origins.values()
        for sign in (1, -1):
            for index, param in enumerate(self._evaluator.definitions[key].params):
                if param.type in WHOLE or (sign > 0 and isinstance(param.type, ir.ObjectType)):
                    yield Measure(index, param.type, None, sign)
                for origin in origins:
                    if origin.of == param.type and origin.type in WHOLE:
                        yield Measure(index, origin.type, origin, sign)

    def _follow_anywhere(self, edge: Edge) -> tuple[Term, tuple[Term, ...]]:
        evaluator = self._evaluator
        return edge.follow(evaluator, edge.scope(evaluator, evaluator.symbols(edge.source.key)))

    def _at(self, measure: Measure, args: tuple[Term, ...]) -> Term:
        arg = args[measure.index]
        return self._terms.origin(measure.origin, arg) if measure.origin else arg

    def _rise(self, edge: Edge, source: Measure, target: Measure) -> int | None:
        """A bound on how much the edge raises the measure, if one is found."""
        if source.sign != target.sign or (source.type in WHOLE) != (target.type in WHOLE):
            return None
        guard, args = self._follow(edge)
        if guard is self._terms.false:
            return -1
        old = self._at(source, self._evaluator.symbols(edge.source.key))
        new = self._at(target, args)
        if old is new:
            return 0
        if source.type not in WHOLE:
            return self._deepening(guard, old, new)
        if old.linear[0] is new.linear[0]:
            present = entails(self._terms, guard, self._terms.present(new))
            return source.sign * (new.linear[1] - old.linear[1]) if present else None
        if not self._below(guard, new, old, source.sign):
            return None
        return -1 if self._below(guard, new, old, source.sign, strictly=True) else 0

    def _deepening(self, guard: Term, old: Term, new: Term) -> int | None:
        """-1 if `new` is in the history of the object `old`, and 0 if it is that object."""
        terms = self._terms
        for other in subterms([guard, old]):
            root = other
            while root.op is Op.ORIGIN:
                root = root.args[0]
            related = root is old and other.type == new.type
            if related and entails(terms, guard, terms.equal(new, other)):
                return 0 if other is old else -1
        return None

    def _below(self, guard: Term, low: Term, high: Term, sign: int, strictly: bool = False) -> bool:
        low, high = (low, high)[::sign]
        return entails(self._terms, guard, self._terms.ordered(low, high, strictly=strictly))

"""Bounds on the differences between numbers."""

from __future__ import annotations

import math
from collections.abc import Callable

from blogc import ir
from blogc.analysis.wellformed.budget import Budget
from blogc.analysis.wellformed.terms import WHOLE, Op, Term

Point = tuple[Term | None, int]
"""An unknown, or None for zero, plus an offset."""

_ZERO: Point = (None, 0)
_ONE: Point = (None, 1)
_SPACING = 10**9  # only the order of Reals matters, so their constants become far-apart integers


class Bounds:
    """Constraints `a - b <= c` on terms that are not null, kept transitively closed."""

    def __init__(self, known: list[Term], find: Callable[[Term], Term], budget: Budget) -> None:
        self.broken = False
        self._find = find
        self._budget = budget
        self._numbers = dict.fromkeys(t for t in known if t.type in WHOLE or t.type is ir.REAL)
        reals = {t.value for t in known if t.type is ir.REAL and isinstance(t.value, int | float)}
        self._ranks = {value: rank * _SPACING for rank, value in enumerate(sorted(reals))}
        self._gaps: dict[Term | None, dict[Term | None, int]] = {}
        self._changes = 0
        for term in self._numbers:
            if term.type in (ir.TIMESTEP, ir.NATURAL):
                self._require(_ZERO, self._point(term))

    def __contains__(self, term: Term) -> bool:
        return term in self._numbers

    def order(self, low: Term, high: Term, *, strictly: bool = False) -> None:
        self._require(self._point(low), self._point(high), strictly=strictly)

    def negative(self, term: Term) -> None:
        self._require(self._point(term), _ZERO, strictly=True)

    def is_natural(self, term: Term) -> bool:
        return self._holds(_ZERO, self._point(term))

    def tighten(self, unequal: list[tuple[Term, ...]]) -> None:
        """Draws what follows from pairs that differ, and from the meaning of some built-ins."""
        changes = -1
        while changes < self._changes and not self.broken:
            changes = self._changes
            self._budget.spend(len(unequal) + len(self._numbers))
            for pair in unequal:
                for low, high in (pair, pair[::-1]):
                    if self._holds(self._point(low), self._point(high)):
                        self.order(low, high, strictly=True)
            for term in self._numbers:
                if term.op is Op.BUILTIN and term.type in WHOLE and term.args[0].type in WHOLE:
                    self._interpret(term)

    def _interpret(self, call: Term) -> None:
        result, first, last = map(self._point, (call, call.args[0], call.args[-1]))
        natural = self._holds(_ZERO, first)
        match call.label:
            case "quotient" | "divide_time" if natural and self._holds(_ONE, last):
                shrinks = self._holds(_ONE, first) and self._holds((None, 2), last)
                self._require(_ZERO, result)
                self._require(result, first, strictly=shrinks)
            case "remainder" | "remainder_time" if self._holds(_ONE, last):
                self._require(result, last, strictly=True)
            case "non_negative_part" if natural:
                self._require(result, first)
                self._require(first, result)
            case _:
                pass

    def _point(self, term: Term) -> Point:
        if isinstance(term.value, int | float):
            return None, self._ranks[term.value] if term.type is ir.REAL else int(term.value)
        base, offset = term.linear
        return self._find(base), offset

    def _gap(self, low: Term | None, high: Term | None) -> float:
        """The least known bound on `low - high`."""
        return 0 if low is high else self._gaps.get(low, {}).get(high, math.inf)

    def _holds(self, low: Point, high: Point) -> bool:
        return self._gap(low[0], high[0]) <= high[1] - low[1]

    def _require(self, low: Point, high: Point, *, strictly: bool = False) -> None:
        a, b, gap = low[0], high[0], high[1] - low[1] - strictly
        if self._gap(a, b) <= gap:
            return
        if self._gap(b, a) + gap < 0:
            self.broken = True
            return
        self._changes += 1
        self._gaps.setdefault(a, {a: 0})
        above = list(self._gaps.setdefault(b, {b: 0}).items())
        self._budget.spend(len(self._gaps) * len(above))
        for row in self._gaps.values():
            if (start := row.get(a)) is not None:
                for end, rest in above:
                    if start + gap + rest < row.get(end, math.inf):
                        row[end] = start + gap + rest

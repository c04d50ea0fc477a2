"""Summaries of random sets."""

from __future__ import annotations

from typing import Any

from blogc import ir
from blogc.finite.cases import Algebra, Cases, Slots
from blogc.finite.values import ABSENT, Made, Stuck, bag
from blogc.library.functions import MAX_INTEGER, TOO_LARGE
from blogc.runtime.limits import NO_EXTREME, NOT_ONE


def summarise(algebra: Algebra, expr: ir.Aggregate, slots: Slots) -> Cases:
    """Null has been ruled out wherever it would matter."""
    op, fold = expr.op, algebra.folded
    if op == "size":
        return size(algebra, slots)
    if op == "only":
        found = fold(slots, (), lambda seen, x: (None, None) if seen else (x,))
        several = Stuck(NOT_ONE, expr.span)
        return algebra.mapped(found, lambda seen: several if seen[1:] else next(iter(seen), None))
    slots = [_without_null(algebra, slot) for slot in slots]
    if isinstance(expr.type, ir.ObjectType):
        unordered = Stuck("only distinct objects have an order", expr.span, is_fault=False)
        slots = [algebra.mapped(s, lambda x: unordered if type(x) is Made else x) for s in slots]
    if op == "sum" and expr.type == ir.REAL:
        return fold(slots, 0.0, lambda a, b: a + b)
    if op == "sum":
        excess = Stuck(TOO_LARGE, expr.span)
        return fold(slots, 0, lambda a, b: a + b if abs(a + b) <= MAX_INTEGER else excess)
    if op in ("min", "max"):
        pick, empty = min if op == "min" else max, Stuck(NO_EXTREME, expr.span)
        found = fold(slots, None, lambda a, b: b if a is None else pick(a, b))
        return algebra.mapped(found, lambda x: empty if x is None else x)
    if op == "mean":
        found = fold(slots, (0.0, 0), lambda so_far, x: (so_far[0] + x, so_far[1] + 1))
        return algebra.mapped(found, lambda whole: whole[0] / whole[1] if whole[1] else None)
    average = _mode if op == "mode" else _middle if expr.type == ir.REAL else _lower_middle
    return algebra.mapped(as_value(algebra, slots), lambda of: average(of) if of else None)


def size(algebra: Algebra, slots: Slots) -> Cases:
    ones = [algebra.mapped(slot, lambda x: 0 if x is ABSENT else 1) for slot in slots]
    return algebra.folded(sorted(ones, key=_is_random), 0, lambda a, b: a + b)


def as_value(algebra: Algebra, slots: Slots) -> Cases:
    """The map of whole sets."""
    sure = [x for slot in slots if not _is_random(slot) for x in slot if x is not ABSENT]

    def added(so_far: Any, element: Any) -> Any:
        algebra.spend(len(so_far) // 8)
        counts = dict(so_far)
        counts[element] = counts.get(element, 0) + 1
        return frozenset(counts.items())

    return algebra.folded([*filter(_is_random, slots)], bag(sure), added)


def nth(algebra: Algebra, slots: Slots, index: Cases) -> Cases:
    """The element at an index from 0, or null. A partial result is the number left to pass."""

    def step(left: Any, element: Any) -> Any:
        if element is ABSENT or type(left) is tuple:
            return left
        return left - 1 if left else (element,)

    if not any(map(_is_random, slots)):
        elements = [x for slot in slots for x in slot if x is not ABSENT]
        return algebra.mapped(index, lambda i: elements[i] if 0 <= i < len(elements) else None)
    for slot in slots:
        index = algebra.paired(index, slot, step)
    return algebra.mapped(index, lambda left: left[0] if type(left) is tuple else None)


def _is_random(slot: Cases) -> bool:
    return len(slot) != 1 or type(next(iter(slot))) is Stuck


def _without_null(algebra: Algebra, slot: Cases) -> Cases:
    return algebra.gather(p for p in slot.items() if p[0] is not None) if None in slot else slot


def _ordered(of: Any) -> list[Any]:
    return [x for x, count in sorted(of) for _ in range(count)]


def _lower_middle(of: Any) -> Any:
    items = _ordered(of)
    return items[(len(items) - 1) // 2]


def _middle(of: Any) -> float:
    items = _ordered(of)
    low, high = items[(len(items) - 1) // 2], items[len(items) // 2]
    return float(low if low == high else (low + high) / 2)


def _mode(of: Any) -> Any:
    return min(of, key=lambda pair: (-pair[1], pair[0]))[0]

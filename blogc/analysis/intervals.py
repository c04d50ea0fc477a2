"""Intervals of whole numbers, and what built-in functions and distributions make of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from blogc import ir

WHOLE_TYPES = (ir.INTEGER, ir.NATURAL, ir.TIMESTEP)
LARGE = 10**17
"""Stands for the top of a count with no bound, so that a sum of a few still fits an Integer."""


@dataclass(frozen=True, slots=True)
class Interval:
    """Both ends are included, and may be infinite."""

    low: float
    high: float

    def __bool__(self) -> bool:
        return self.low <= self.high

    def __or__(self, other: Interval) -> Interval:
        if not (self and other):
            return self or other
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __and__(self, other: Interval) -> Interval:
        return Interval(max(self.low, other.low), min(self.high, other.high)) or EMPTY

    def __add__(self, other: Interval) -> Interval:
        return self and other and Interval(self.low + other.low, self.high + other.high)

    def __neg__(self) -> Interval:
        return self and Interval(-self.high, -self.low)

    def __mul__(self, other: Interval) -> Interval:
        ends = [a and b and a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return self and other and Interval(min(ends), max(ends))

    @property
    def size(self) -> float:
        return max(0, self.high - self.low + 1)

    @property
    def reach(self) -> float:
        """The greatest magnitude."""
        return max(-self.low, self.high, 0)

    def without(self, value: int) -> Interval:
        return Interval(self.low + (self.low == value), self.high - (self.high == value)) or EMPTY


EMPTY = Interval(math.inf, -math.inf)
ANY = Interval(-math.inf, math.inf)
NATURAL = Interval(0, math.inf)
_COUNT, _ONE = Interval(0, LARGE), Interval(1, 1)


def hull(intervals: Iterable[Interval]) -> Interval:
    whole = EMPTY
    for interval in intervals:
        whole |= interval
    return whole


def _shrunk(a: Interval, limit: float) -> Interval:
    """Numbers of the sign of `a` or zero, with no greater magnitude than it or the limit."""
    return Interval(max(min(a.low, 0), -limit), min(max(a.high, 0), limit))


_RULES: dict[str, Callable[..., Interval]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a + -b,
    "multiply": lambda a, b: a * b,
    "quotient": lambda a, b: _shrunk(a if b.low >= 0 else a | -a, math.inf),
    "remainder": lambda a, b: _shrunk(a, max(b.reach - 1, 0)),
    "negate": lambda a: -a,
    "abs": lambda a: Interval(0, a.reach),
    "prev": lambda a: a + -_ONE,
    "next": lambda a: a + _ONE,
    "non_negative_part": lambda a: Interval(max(a.low, 0), max(a.high, 0)),
    "boolean_to_integer": lambda _: Interval(0, 1),
    **dict.fromkeys(("time_to_integer", "to_natural", "to_time"), lambda a: a),
    **dict.fromkeys(("round", "floor", "ceil", "truncate"), lambda _: _COUNT | -_COUNT),
}
_RULES |= {f"{key}_time": _RULES[key] for key in ("add", "subtract", "multiply", "remainder")}
_RULES |= {"divide_time": _RULES["quotient"], "pred": _RULES["prev"], "succ": _RULES["next"]}


def of_builtin(function: str, args: Sequence[Interval]) -> Interval:
    if not all(args):
        return EMPTY
    return _RULES[function](*args) if function in _RULES else ANY


def of_draw(distribution: str, args: Sequence[Interval]) -> Interval:
    """A set's interval is that of its elements."""
    match distribution:
        case "Categorical" | "UniformChoice":
            return args[0]
        case "Bernoulli":
            return Interval(0, 1)
        case "UniformInt":
            return Interval(args[0].low, args[1].high) or EMPTY
        case "Binomial":
            return Interval(0, args[0].high) or EMPTY
        case "BoundedGeometric":
            return Interval(0, args[1].high) or EMPTY
        case "Poisson" | "Geometric" | "NegativeBinomial" | "RoundedLogNormal" | "Discrete":
            return _COUNT
    return ANY

"""Aggregates and built-in functions, written without blogc's library."""

import math
import operator
import statistics
from fractions import Fraction

from .errors import Fault
from .values import Generated, rank


def aggregate(op, items):
    if op in ("any", "all"):
        return any(items) if op == "any" else all(items)
    items = list(items)
    if op == "size":
        return len(items)
    if op == "only":
        if len(items) > 1:
            raise Fault("the set has several elements")
        return items[0] if items else None
    if op in ("mean", "median", "mode"):
        return None if not items or None in items else _average(op, sorted(items, key=_order))
    if op != "sum" and not items:
        raise Fault(f"{op} of an empty set")
    return None if None in items else {"sum": math.fsum, "min": min, "max": max}[op](items)


def _order(value):
    return rank(value) if isinstance(value, Generated) else (0, value)


def _average(op, ordered):
    if op == "mean":
        return statistics.fmean(ordered)
    if op == "mode":
        return statistics.mode(ordered)  # the first of the commonest
    real = isinstance(ordered[0], float)
    return statistics.median(ordered) if real else ordered[(len(ordered) - 1) // 2]


def _quotient(a, b):
    return math.trunc(Fraction(a, b))


def _remainder(a, b):
    return a - b * _quotient(a, b)


def _natural(n):
    return n if n >= 0 else None


_ORDERS = {"less": operator.lt, "greater": operator.gt}
_ORDERS |= {"at_most": operator.le, "at_least": operator.ge}
_FUNCTIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negate": operator.neg,
    "abs": abs,
    "quotient": _quotient,
    "remainder": _remainder,
    "divide_time": lambda a, b: _natural(_quotient(a, b)),
    "divide": lambda a, b: a / b if b or not a else a * math.copysign(math.inf, b),
    "modulo": math.fmod,
    "power": math.pow,
    "prev": lambda t: _natural(t - 1),
    "pred": lambda n: _natural(n - 1),
    "next": lambda t: t + 1,
    "succ": lambda n: n + 1,
    "non_negative_part": lambda n: max(n, 0),
    "round": lambda x: math.floor(x + 0.5),
    "log": lambda x: math.log(x) if x else -math.inf,
    "is_empty": lambda text: text == "",
    "time_to_integer": int,
    "boolean_to_integer": int,
    "truncate": int,
    "to_real": float,
    "to_natural": _natural,
    "to_time": _natural,
}
_FUNCTIONS |= {
    name: getattr(math, name)
    for name in ("exp", "sqrt", "sin", "cos", "tan", "atan2", "floor", "ceil")
}


def builtin(key, args):
    stem = key if key in _FUNCTIONS else key.removesuffix("_real").removesuffix("_time")
    if stem in _ORDERS:
        return None not in args and _ORDERS[stem](*args)
    if None in args:
        return None
    try:
        result = _FUNCTIONS[stem](*args)
    except (ArithmeticError, ValueError) as error:
        raise Fault(f"{key}{args}: {error}") from error
    return _natural(result) if key == f"{stem}_time" else result

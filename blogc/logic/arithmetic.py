"""The values of arithmetic terms, as SWI-Prolog defines them."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from typing import Any

from blogc.diagnostics import did_you_mean
from blogc.ir.terms import CONS, NIL, Indicator, String, Symbolic, Term, Var, Whole, deref, number
from blogc.logic.errors import LogicError

MAX_BITS = 1_000_000
Function = Callable[..., Any]


def value(term: Term) -> Any:
    """An int, a plain float or a `Symbolic`."""
    while (kind := type(term)) is Var:
        if (term := term.ref) is None:
            raise _error("arithmetic needs a number, but met an unbound variable")
    if kind is int or kind is float:
        return term
    if kind is Whole:
        return float(term)
    if kind is tuple or kind is list:
        if (function := FUNCTIONS.get((term[0], len(term) - 1))) is None:
            if term[0] == CONS and len(term) == 3 and deref(term[2]) == NIL:
                return _code(deref(term[1]))
            raise _unknown(term[0], len(term) - 1)
        if len(term) == 2:
            return function(value(term[1]))
        return function(value(term[1]), value(term[2]))
    if kind is str:
        if (term, 0) not in FUNCTIONS:
            raise _unknown(term, 0)
        return FUNCTIONS[term, 0]()
    return _code(term) if kind is String else term


def _code(term: Term) -> Any:
    """The value of `"a"` or of `[X]`."""
    text = term.text if type(term) is String else term
    if type(text) is not str:
        return value(term)
    if len(text) != 1:
        raise _error(f'the text "{text[:40]}" is not a number', ("type_error", "evaluable", term))
    return ord(text)


def _error(message: str, formal: Term = "instantiation_error", help: str = "") -> LogicError:
    return LogicError(message, ["error", formal, Var()], help=help)


def _unknown(name: str, arity: int) -> LogicError:
    formal = ("type_error", "evaluable", ("/", name, arity))
    if name in (CONS, NIL):
        return _error("arithmetic needs a number, but met a list", formal)
    known = [f"{name}/{n}" for n in range(3) if (name, n) in FUNCTIONS]
    hint = f"there is {' and '.join(known)}" if known else ""
    what = f"{name}/{arity} is not an arithmetic function" if arity else f"{name} is not a number"
    return _error(what, formal, hint or did_you_mean(name, [f for f, n in FUNCTIONS if n == arity]))


def _failure(name: str, args: tuple[Any, ...], kind: str) -> LogicError:
    shown = [repr(x) if type(x) is float or x.bit_length() < 200 else "..." for x in args]
    infix = len(args) == 2 and (not name[0].isalpha() or name in ("mod", "rem", "div"))
    call = f" {name} ".join(shown) if infix else f"{name}({', '.join(shown)})"
    if kind == "integer":
        culprit = number(next(x for x in args if type(x) is not int))
        return _error(f"{call} needs integers", ("type_error", kind, culprit))
    if kind == "memory":
        return _error(f"{call} would have more than {MAX_BITS:,} bits", ("resource_error", kind))
    message = {
        "zero_divisor": f"division by zero in {call}",
        "undefined": f"{call} is undefined",
        "float_overflow": f"{call} is too large for a float",
    }
    return _error(message[kind], ("evaluation_error", kind))


def _guarded(name: str, function: Function, integers: bool) -> Function:
    """`function`, with Python's exceptions turned into Prolog's."""
    diverts = name not in ("+", "-", "*")

    def call(*args: Any) -> Any:
        for arg in args:
            if type(arg) is not int and (integers or type(arg) is not float):
                for unknown in args:
                    if isinstance(unknown, Symbolic):
                        node: Any = unknown
                        return node.apply(name, *args) if diverts else function(*args)
                if integers:
                    raise _failure(name, args, "integer")
        try:
            result = function(*args)
        except ZeroDivisionError:
            raise _failure(name, args, "zero_divisor") from None
        except OverflowError:
            raise _failure(name, args, "float_overflow") from None
        except ValueError:
            raise _failure(name, args, "undefined") from None
        except MemoryError:
            raise _failure(name, args, "memory") from None
        if type(result) is float and not math.isfinite(result):
            if result != result and all(x == x for x in args):
                raise _failure(name, args, "undefined")
            if all(abs(x) < math.inf for x in args):
                raise _failure(name, args, "float_overflow")
        return result

    return call


def _fits(bits: float) -> None:
    if bits > MAX_BITS:
        raise MemoryError


def _times(x: Any, y: Any) -> Any:
    if type(x) is int and type(y) is int:
        _fits(x.bit_length() + y.bit_length() - 1)
    return x * y


def _divide(x: Any, y: Any) -> Any:
    return x // y if type(x) is int and type(y) is int and not x % y else x / y


def _quotient(x: int, y: int) -> int:
    return x // y if (x < 0) == (y < 0) else -(-x // y)


def _power(x: Any, y: Any) -> Any:
    if x == 0 and y < 0:
        raise ZeroDivisionError
    if type(x) is int and type(y) is int:
        if abs(x) == 1:
            return x ** (y % 2)
        if y >= 0:
            _fits(min(y, MAX_BITS + 1) * math.log2(abs(x) or 1))
            return x**y
    return math.pow(x, y)


def _shift(x: int, places: int) -> int:
    if places < 0 or x == 0:
        return x >> min(abs(places), x.bit_length())
    _fits(x.bit_length() + places)
    return x << places


def _round(x: float) -> int:
    """Halves go away from zero."""
    whole = math.trunc(x)
    return whole + (x - whole >= 0.5) - (x - whole <= -0.5)


def _top_bit(x: int) -> int:
    if x < 1:
        raise ValueError
    return x.bit_length() - 1


def _extreme(beats: Function) -> Function:
    """Of two equal numbers it takes the float, and it passes over a NaN."""
    return lambda x, y: y if beats(y, x) or x != x or (x == y and type(y) is float) else x


def _constant(x: float) -> Function:
    return lambda: x


_CONSTANTS = {
    "pi": math.pi,
    "e": math.e,
    "inf": math.inf,
    "infinite": math.inf,
    "nan": math.nan,
    "epsilon": sys.float_info.epsilon,
    "max_integer": 2**63 - 1,
    "min_integer": -(2**63),
    "max_tagged_integer": 2**60 - 1,
    "min_tagged_integer": -(2**60),
}
_AS_IN_PYTHON = (
    "sqrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh "
    "lgamma erf erfc floor ceil trunc"
)
_ON_NUMBERS: dict[Indicator, Function] = {
    **{(name, 1): getattr(math, name) for name in _AS_IN_PYTHON.split()},
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): _times,
    ("/", 2): _divide,
    ("divide", 2): operator.truediv,  # this and `rint` are ProbLog's `/` and `round`
    ("rint", 1): round,
    ("**", 2): _power,
    ("^", 2): _power,
    ("+", 1): lambda x: x,
    ("-", 1): operator.neg,
    ("abs", 1): abs,
    ("sign", 1): lambda x: x if x != x else type(x)((x > 0) - (x < 0)),
    ("min", 2): _extreme(operator.lt),
    ("max", 2): _extreme(operator.gt),
    ("float", 1): float,
    ("integer", 1): _round,
    ("round", 1): _round,
    ("ceiling", 1): math.ceil,
    ("truncate", 1): math.trunc,
    ("float_integer_part", 1): lambda x: x if type(x) is int else math.modf(x)[1],
    ("float_fractional_part", 1): lambda x: 0 if type(x) is int else math.modf(x)[0],
    ("log", 2): lambda base, x: math.log(x) / math.log(base),
    ("atan", 2): math.atan2,
    ("atan2", 2): math.atan2,
    ("cot", 1): lambda x: 1 / math.tan(x),
    ("acot", 1): lambda x: math.atan(1 / x),
    ("copysign", 2): math.copysign,
    ("nexttoward", 2): math.nextafter,
}
_ON_INTEGERS: dict[Indicator, Function] = {
    ("//", 2): _quotient,
    ("div", 2): operator.floordiv,
    ("mod", 2): operator.mod,
    ("rem", 2): lambda x, y: x - y * _quotient(x, y),
    ("gcd", 2): math.gcd,
    ("lcm", 2): lambda x, y: x and abs(_times(x // math.gcd(x, y), y)),
    ("<<", 2): _shift,
    (">>", 2): lambda x, places: _shift(x, -places),
    ("/\\", 2): operator.and_,
    ("\\/", 2): operator.or_,
    ("xor", 2): operator.xor,
    ("\\", 1): operator.invert,
    ("getbit", 2): lambda x, place: x >> place & 1,
    ("msb", 1): _top_bit,
    ("lsb", 1): lambda x: _top_bit(x & -x if x > 0 else x),
    ("popcount", 1): int.bit_count,
    ("succ", 1): lambda x: x + 1,
}
FUNCTIONS: dict[Indicator, Function] = {
    **{(name, 0): _constant(x) for name, x in _CONSTANTS.items()},
    **{key: _guarded(key[0], function, False) for key, function in _ON_NUMBERS.items()},
    **{key: _guarded(key[0], function, True) for key, function in _ON_INTEGERS.items()},
}
"""Each takes values, not terms, and at most two of them."""

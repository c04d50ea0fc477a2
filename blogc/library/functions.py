"""The table of built-in functions.

Each `compute` is the function's one definition. It folds constants as plain Python, numba
compiles it for the native target, and the Pyro and NumPyro programs carry a copy of it, unless
the entry names an operator or a tensor function to use instead. It never sees null.

A function on matrices is `matrix_<key>` in `matrices`, for the three array libraries. Native code
uses `<key>` in `packed` if that has it, and otherwise calls out to NumPy.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from blogc.ir import (
    BOOLEAN,
    INTEGER,
    INTEGERS,
    MATRIX,
    NATURAL,
    REAL,
    REALS,
    STRING,
    TIMESTEP,
    Type,
)

MAX_INTEGER = 9 * 10**18  # a round figure below 2**63
TOO_LARGE = "this number does not fit an Integer, whose limit is 9e18"


@dataclass(frozen=True, slots=True)
class Function:
    key: str
    spellings: tuple[str, ...]
    params: tuple[Type, ...]
    result: Type
    compute: Callable[..., Any]
    operator: str = ""
    """The Python operator, or Python's own function, that does the same."""
    tensor: str = ""
    """The function of `torch` and of `jax.numpy` that does the same, and keeps gradients."""
    null_if_negative: bool = False
    on_matrices: bool = False


def fit(estimate: float) -> None:
    if not abs(estimate) <= MAX_INTEGER:
        raise OverflowError(TOO_LARGE)


def add(a: int, b: int) -> int:
    fit(float(a) + b)
    return a + b


def subtract(a: int, b: int) -> int:
    fit(float(a) - b)
    return a - b


def multiply(a: int, b: int) -> int:
    fit(float(a) * b)
    return a * b


def quotient(a: int, b: int) -> int:
    """Integer division that rounds towards zero."""
    if b == 0:
        raise ZeroDivisionError("integer division by zero")
    return abs(a) // abs(b) if (a < 0) == (b < 0) else -(abs(a) // abs(b))


def remainder(a: int, b: int) -> int:
    """The remainder of a division, with the sign of the dividend."""
    if b == 0:
        raise ZeroDivisionError("integer division by zero")
    return abs(a) % abs(b) if a >= 0 else -(abs(a) % abs(b))


def successor(n: int) -> int:
    return add(n, 1)


def predecessor(n: int) -> int:
    return n - 1


def non_negative_part(n: int) -> int:
    """Zero in place of a negative number."""
    return max(n, 0)


def identity(n: int) -> int:
    return n


def truncate(x: float) -> int:
    fit(x)
    return int(x)


def floor(x: float) -> int:
    fit(x)
    return math.floor(x)


def ceil(x: float) -> int:
    fit(x)
    return math.ceil(x)


def round_half_up(x: float) -> int:
    """The nearest integer. Unlike Python's `round`, it sends halves up."""
    whole = floor(x)
    return whole + 1 if x - whole >= 0.5 else whole


def defined(x: float) -> float:
    if math.isnan(x):
        raise ValueError("this calculation has no real result")
    return x


def divide(a: float, b: float) -> float:
    return defined(a / b)


def modulo(a: float, b: float) -> float:
    if b == 0:
        raise ZeroDivisionError("remainder of a division by zero")
    return abs(a) % abs(b) if a >= 0 else -(abs(a) % abs(b))


def power(a: float, b: float) -> float:
    return defined(math.pow(a, b))


def log(x: float) -> float:
    return defined(math.log(x))


def sqrt(x: float) -> float:
    return defined(math.sqrt(x))


def is_empty(text: str) -> bool:
    """Whether a string has no characters."""
    return not text


def number_in(text: str) -> float:
    try:
        return defined(float(text))
    except ValueError:
        raise ValueError("this string does not spell a number") from None


def integer_in(text: str) -> int:
    whole = text.strip().lstrip("+-").isdecimal()
    fit(number_in(text))
    return int(text) if whole else int(number_in(text))


def _needs_its_type(*_: Any) -> str:
    raise ValueError("how a value is spelled depends on its type")


def _on_matrices(key: str, spellings: str, params: tuple[Type, ...], result: Type) -> Function:
    def compute(*args: Any) -> Any:
        from blogc.library import matrices  # only such a model waits for NumPy to load

        return matrices.compute(key, args)

    return Function(key, (*spellings.split(),), params, result, compute, on_matrices=True)


_I, _R, _T, _M = INTEGER, REAL, TIMESTEP, MATRIX
CELLWISE = ("abs", "exp", "log", "sqrt", "sin", "cos", "tan", "floor", "ceil", "round")
_ORDERS = (
    ("less", "<", "LessThan", operator.lt),
    ("greater", ">", "GreaterThan", operator.gt),
    ("at_most", "<=", "LessThanOrEqual", operator.le),
    ("at_least", ">=", "GreaterThanOrEqual", operator.ge),
)

# Among entries with one spelling, the first that fits the arguments is taken.
_ENTRIES = (
    Function("add_time", ("+",), (_T, _I), _T, add, "+", null_if_negative=True),
    Function("subtract_time", ("-",), (_T, _I), _T, subtract, "-", null_if_negative=True),
    Function("multiply_time", ("*",), (_T, _I), _T, multiply, "*", null_if_negative=True),
    Function("divide_time", ("/",), (_T, _I), _T, quotient, null_if_negative=True),
    Function("remainder_time", ("%",), (_T, _I), _T, remainder),
    Function("prev", ("prev", "Prev"), (_T,), _T, predecessor, "- 1", null_if_negative=True),
    Function("next", ("next",), (_T,), _T, successor, "+ 1"),
    Function("add", ("+", "Sum"), (_I, _I), _I, add, "+"),
    Function("subtract", ("-", "Diff"), (_I, _I), _I, subtract, "-"),
    Function("multiply", ("*",), (_I, _I), _I, multiply, "*"),
    Function("quotient", ("/",), (_I, _I), _I, quotient),
    Function("remainder", ("%",), (_I, _I), _I, remainder),
    Function("negate", ("-",), (_I,), _I, operator.neg, "-"),
    Function("abs", ("abs",), (_I,), _I, abs, "abs"),
    Function("succ", ("Succ",), (_I,), _I, successor, "+ 1"),
    Function("pred", ("Pred",), (_I,), NATURAL, predecessor, "- 1", null_if_negative=True),
    Function("non_negative_part", ("NonNegPart",), (_I,), NATURAL, non_negative_part),
    Function("add_real", ("+", "RSum"), (_R, _R), _R, operator.add, "+"),
    Function("subtract_real", ("-", "RDiff"), (_R, _R), _R, operator.sub, "-"),
    Function("multiply_real", ("*",), (_R, _R), _R, operator.mul, "*"),
    Function("divide", ("/",), (_R, _R), _R, divide, tensor="divide"),
    Function("modulo", ("%",), (_R, _R), _R, modulo, tensor="fmod"),
    Function("power", ("^",), (_R, _R), _R, power, tensor="float_power"),
    Function("negate_real", ("-",), (_R,), _R, operator.neg, "-"),
    Function("abs_real", ("abs",), (_R,), _R, abs, "abs"),
    Function("exp", ("exp",), (_R,), _R, math.exp, tensor="exp"),
    Function("log", ("log",), (_R,), _R, log, tensor="log"),
    Function("sqrt", ("sqrt",), (_R,), _R, sqrt, tensor="sqrt"),
    Function("sin", ("sin",), (_R,), _R, math.sin, tensor="sin"),
    Function("cos", ("cos",), (_R,), _R, math.cos, tensor="cos"),
    Function("tan", ("tan",), (_R,), _R, math.tan, tensor="tan"),
    Function("atan2", ("atan2",), (_R, _R), _R, math.atan2, tensor="atan2"),
    Function("round", ("round",), (_R,), _I, round_half_up),
    Function("floor", ("floor",), (_R,), _I, floor),
    Function("ceil", ("ceil",), (_R,), _I, ceil),
    Function("is_empty", ("isEmptyString", "IsEmptyString"), (STRING,), BOOLEAN, is_empty),
    Function("join", ("+", "Concat"), (STRING, STRING), STRING, operator.add, "+"),
    _on_matrices("plus", "+ VectorAdd", (_M, _M), _M),
    _on_matrices("minus", "- VectorSubtract", (_M, _M), _M),
    _on_matrices("product", "*", (_M, _M), _M),
    _on_matrices("scaled", "*", (_M, _R), _M),
    _on_matrices("shifted", "+", (_M, _R), _M),
    _on_matrices("divided", "/", (_M, _R), _M),
    _on_matrices("cellwise", "", (_M, _I), _M),  # by a place in CELLWISE
    _on_matrices("transpose", "transpose trans", (_M,), _M),
    _on_matrices("inverse", "inv", (_M,), _M),
    _on_matrices("cholesky", "", (_M,), _M),
    _on_matrices("determinant", "det", (_M,), _R),
    _on_matrices("log_determinant", "logdet log_det", (_M,), _R),
    _on_matrices("trace", "trace", (_M,), _R),
    _on_matrices("pseudo_inverse", "pinv", (_M,), _M),
    _on_matrices("norm", "norm", (_M,), _R),
    _on_matrices("condition", "cond", (_M,), _R),
    _on_matrices("rank", "rank", (_M,), _I),
    _on_matrices("row", "", (), _M),  # of any number of Reals
    _on_matrices("filled", "", (_I, _I, _R), _M),
    _on_matrices("identity", "eye", (_I, _I), _M),
    _on_matrices("noise", "", (_I, _I, BOOLEAN, _I), _M),
    _on_matrices("diagonal", "diag diagmat", (_M,), _M),
    _on_matrices("tiled", "repmat", (_M, _I, _I), _M),
    _on_matrices("beside", "", (_M, _M), _M),
    _on_matrices("above", "", (_M, _M), _M),
    _on_matrices("height", "numrows", (_M,), _I),
    _on_matrices("width", "numcols", (_M,), _I),
    _on_matrices("some_rows", "getrows", (_M, _I, _I), _M),
    _on_matrices("some_columns", "getcols", (_M, _I, _I), _M),
    _on_matrices("column_sums", "colsum", (_M,), _M),
    _on_matrices("row_sums", "rowsum", (_M,), _M),
    _on_matrices("total", "matsum accu", (_M,), _R),
    _on_matrices("item", "", (_M, _I), _R),
    _on_matrices("entry", "", (_M, _I, _I), _R),
    _on_matrices("scalar", "as_scalar", (_M,), _R),
    _on_matrices("within", "", (_M, _M, _M), BOOLEAN),
    _on_matrices("as_column", "", (_M,), REALS),
    _on_matrices("as_integers", "", (_M,), INTEGERS),
    # Conversions. The front end also inserts these where one type stands for another.
    Function("time_to_integer", ("toInt",), (_T,), NATURAL, identity, "int"),
    Function("boolean_to_integer", ("toInt",), (BOOLEAN,), NATURAL, int, "int"),
    Function("truncate", ("toInt",), (_R,), _I, truncate, "int"),
    Function("to_real", ("toReal",), (_I,), _R, float, "float"),
    Function("number_in", (), (STRING,), _R, number_in),
    Function("integer_in", (), (STRING,), _I, integer_in),
    Function("to_string", (), (), STRING, _needs_its_type),
    Function("to_matrix", (), (REALS,), _M, identity, "int"),
    Function("to_natural", (), (_I,), NATURAL, identity, "int", null_if_negative=True),
    Function("to_time", (), (_I,), _T, identity, "int", null_if_negative=True),
    *(
        Function(key + suffix, (symbol, name), (of, of), BOOLEAN, compute, symbol)
        for suffix, of in (("_time", _T), ("", _I), ("_real", _R))
        for key, symbol, name, compute in _ORDERS
    ),
)

FUNCTIONS = {entry.key: entry for entry in _ENTRIES}
CONSTANTS = {"e": math.e, "pi": math.pi}

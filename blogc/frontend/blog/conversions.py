"""Which types may stand for which, and the IR that converts between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.faults import Fault, shortened
from blogc.ir import INTEGER, INTEGERS, MATRICES, MATRIX, NATURAL, NULL, REAL, REALS, TIMESTEP
from blogc.ir.walk import map_leaves
from blogc.library.functions import FUNCTIONS

WHOLE = (NATURAL, INTEGER, TIMESTEP)
NUMBERS = (*WHOLE, REAL)

# The cost that ranks overloads, and the built-ins that convert.
_ROUTES: dict[tuple[ir.Type, ir.Type], tuple[int, tuple[str, ...]]] = {
    (NATURAL, INTEGER): (1, ()),
    (INTEGER, NATURAL): (2, ("to_natural",)),
    (NATURAL, REAL): (3, ("to_real",)),
    (INTEGER, REAL): (3, ("to_real",)),
    (TIMESTEP, NATURAL): (4, ("time_to_integer",)),
    (TIMESTEP, INTEGER): (4, ("time_to_integer",)),
    (TIMESTEP, REAL): (5, ("time_to_integer", "to_real")),
    (NATURAL, TIMESTEP): (20, ("to_time",)),
    (INTEGER, TIMESTEP): (20, ("to_time",)),
    (INTEGERS, REALS): (1, ("to_matrix", "as_column")),
    (INTEGERS, MATRIX): (2, ("to_matrix",)),
    (REALS, MATRIX): (1, ("to_matrix",)),
    (MATRIX, REALS): (2, ("as_column",)),
    (MATRIX, INTEGERS): (3, ("as_integers",)),
}


def builtin(key: str, *args: ir.Expr, span: Span) -> ir.Builtin:
    return ir.Builtin(FUNCTIONS[key].result, key, args, span=span)


def cost(have: ir.Type, want: ir.Type) -> int | None:
    """How far a conversion goes, or None if there is none."""
    if have is want or have == want or have is NULL:
        return 0
    if isinstance(have, ir.SetType) and isinstance(want, ir.SetType):
        return 0 if want.element is NULL else cost(have.element, want.element)
    return _ROUTES[have, want][0] if (have, want) in _ROUTES else None


def convert(expr: ir.Expr, want: ir.Type, role: str = "") -> ir.Expr:
    """`role` says what needs the type, as in "the test of an if"."""
    have = expr.type
    if have is want or have == want:
        return expr
    if cost(have, want) is None:
        raise mismatch(expr.span, have, want, role)
    if have is NULL:
        return ir.Const(want, None, span=expr.span)
    if isinstance(want, ir.SetType):
        if want.element is NULL:
            return expr
        return replace(map_leaves(expr, lambda leaf: _convert_set(leaf, want)), type=want)
    if isinstance(expr, ir.Const) and not isinstance(expr.value, ir.Matrix):
        return _convert_constant(expr, want)
    for key in _ROUTES[have, want][1]:
        expr = builtin(key, expr, span=expr.span)
    return expr


def mismatch(span: Span, have: ir.Type, want: ir.Type, role: str) -> Fault:
    help = "convert it with toInt or round" if have is REAL and want in WHOLE else ""
    if have is ir.BOOLEAN and want in NUMBERS:
        help = "toInt turns a Boolean into 0 or 1"
    if have in MATRICES and want in NUMBERS:
        help = "take one cell, as in m[0]"
    message = f"{role or 'this'} must be {describe(want)}, but {quote(span)} is {describe(have)}"
    return Fault(message, span, help)


def quote(span: Span) -> str:
    return shortened(span.source.text[span.start : min(span.end, span.start + 200)])


def describe(type: ir.Type) -> str:
    if type is NULL:
        return "null"
    if type == ir.SetType(NULL):
        return "a set"
    if isinstance(type, ir.TupleType):
        return f"a tuple {type}"
    return f"{'an' if str(type)[0] in 'AEIO' else 'a'} {type}"


def _convert_constant(constant: ir.Const, want: ir.Type) -> ir.Const:
    value = constant.value
    if isinstance(value, int) and value < 0 and want in (NATURAL, TIMESTEP):
        raise Fault(f"{describe(want)} cannot be negative", constant.span)
    if isinstance(value, int) and want is REAL:
        value = float(value)
    return ir.Const(want, value, span=constant.span)


def _convert_set(expr: ir.Expr, want: ir.SetType) -> ir.Expr:
    """A `Range` needs no case: it stands only as the source of a comprehension's variable."""
    match expr:
        case ir.Collection(items=items):
            return replace(expr, type=want, items=tuple(convert(i, want.element) for i in items))
        case ir.Comprehension(element=element):
            return replace(expr, type=want, element=convert(element, want.element))
        case _:
            return replace(expr, type=want)


def is_count_literal(expr: ir.Expr) -> bool:
    """Such a literal may be taken as a NaturalNum or a Timestep."""
    if not (isinstance(expr, ir.Const) and expr.type is INTEGER):
        return False
    return isinstance(expr.value, int) and expr.value >= 0


def _join(a: ir.Type, b: ir.Type) -> ir.Type | None:
    if a is b or a == b or b is NULL:
        return a
    if a is NULL:
        return b
    if a in NUMBERS and b in NUMBERS:
        return REAL if REAL in (a, b) else INTEGER
    if a in MATRICES and b in MATRICES:  # a literal beside an array is one
        return REALS if REALS in (a, b) else INTEGERS
    if isinstance(a, ir.SetType) and isinstance(b, ir.SetType):
        element = _join(a.element, b.element)
        return None if element is None else ir.SetType(element)
    return None


def unify(exprs: Sequence[ir.Expr], what: str) -> tuple[ir.Type, list[ir.Expr]]:
    """The narrowest type that holds all of `exprs`, and each converted to it."""
    common: ir.Type = NULL
    witness = None
    for expr in sorted(exprs, key=is_count_literal):
        if common in (NATURAL, TIMESTEP) and is_count_literal(expr):
            continue
        joined = _join(common, expr.type)
        if joined is None:
            assert witness is not None
            first, second = sorted((witness, expr), key=lambda e: e.span.start)
            raise Fault(
                f"{what} must have one type, but {quote(first.span)} is {describe(first.type)} "
                f"and {quote(second.span)} is {describe(second.type)}",
                second.span,
            )
        if joined is not common:
            common, witness = joined, expr
    return common, [convert(expr, common) for expr in exprs]

"""The part of the IR that the array form prints, and constructors that keep it simple.

Every node stands for an array, and all its parts are evaluated. A `Builtin` whose name starts with
`@` calls a helper of the emitted file, and one that starts with `.` a method of its first argument.
An `Aggregate` reduces a `Comprehension` that has no condition and binds its variables to axes. An
axis is `Objects`, for every slot of a type, or a `Range` of constants.
"""

from __future__ import annotations

from collections.abc import Sequence

from blogc import ir
from blogc.analysis.objects import FALSE, TRUE
from blogc.diagnostics import Diagnostic, Span, UnsuitedError

Axis = ir.Objects | ir.Range
WHEN = ir.Var(ir.BOOLEAN, "when:guard")
"""The extra parameter of a fixed function that can fail: where its result is wanted."""


def unbounded(reason: str, span: Span) -> UnsuitedError:
    return UnsuitedError(Diagnostic(reason, span))


def helper(name: str, of: ir.Type, *args: ir.Expr, when: ir.Expr = TRUE) -> ir.Builtin:
    guard = [ir.Builtin(ir.BOOLEAN, "@when", (when,))] * (when != TRUE)
    return ir.Builtin(of, name if name.startswith(".") else f"@{name}", (*args, *guard))


def fault(bad: ir.Expr, message: str, value: ir.Expr) -> ir.Expr:
    """`value`, with a note that the model is at fault where `bad` holds."""
    if bad == FALSE:
        return value
    return helper("fault", value.type, bad, ir.Const(ir.NULL, message), value)


def whole(value: int) -> ir.Const:
    return ir.Const(ir.INTEGER, value)


def blank(of: ir.Type) -> ir.Const:
    """A value for places where none is used."""
    return ir.Const(of, False if of == ir.BOOLEAN else 0.0 if of == ir.REAL else 0)


def span_of(of: ir.Type, low: int, high: int) -> ir.Range:
    return ir.Range(ir.SetType(of), whole(low), whole(high))


def ends(axis: ir.Range) -> tuple[int, int]:
    return axis.low.value, axis.high.value  # type: ignore[union-attr,return-value]


def element_type(items: ir.Expr) -> ir.Type:
    assert isinstance(items.type, ir.SetType | ir.ListType)
    return items.type.element


def vector(of: ir.Type, items: Sequence[ir.Expr]) -> ir.Collection:
    return ir.Collection(ir.ListType(of), tuple(items))


def reduced(op: str, of: ir.Type, element: ir.Expr, bindings: Sequence[ir.Binding]) -> ir.Expr:
    each = ir.Comprehension(ir.SetType(element.type), element, tuple(bindings), TRUE)
    return ir.Aggregate(of, op, each)


def operation(function: str, of: ir.Type, *args: ir.Expr) -> ir.Expr:
    """Python's own operators would not give an array for constants."""
    if all(isinstance(arg, ir.Const) for arg in args):
        args = (as_array(args[0]), *args[1:])
    return ir.Builtin(of, function, args)


def as_array(expr: ir.Expr) -> ir.Expr:
    return helper("array", expr.type, expr) if isinstance(expr, ir.Const) else expr


def equal(left: ir.Expr, right: ir.Expr) -> ir.Expr:
    if isinstance(left, ir.Const) and isinstance(right, ir.Const):
        return ir.Const(ir.BOOLEAN, left.value == right.value)
    return ir.Equal(ir.BOOLEAN, *((right, left) if isinstance(left, ir.Const) else (left, right)))


def negated(test: ir.Expr) -> ir.Expr:
    if isinstance(test, ir.Const):
        return ir.Const(ir.BOOLEAN, not test.value)
    return test.operand if isinstance(test, ir.Not) else ir.Not(ir.BOOLEAN, test)


def both(*tests: ir.Expr) -> ir.Expr:
    return _joined(ir.And, tests, TRUE, FALSE)


def either(*tests: ir.Expr) -> ir.Expr:
    return _joined(ir.Or, tests, FALSE, TRUE)


def _joined(
    kind: type[ir.And | ir.Or], tests: Sequence[ir.Expr], neutral: ir.Expr, final: ir.Expr
) -> ir.Expr:
    flat = (part for test in tests for part in (test.operands if type(test) is kind else [test]))
    parts = tuple(dict.fromkeys(part for part in flat if part != neutral))
    if final in parts or len(parts) < 2:
        return final if final in parts else parts[0] if parts else neutral
    return kind(ir.BOOLEAN, parts)


def where(test: ir.Expr, then: ir.Expr, orelse: ir.Expr) -> ir.Expr:
    if isinstance(test, ir.Const) or then == orelse:
        return orelse if test == FALSE else then
    if {then, orelse} == {TRUE, FALSE}:
        return test if then == TRUE else negated(test)
    if isinstance(test, ir.Not):
        test, then, orelse = test.operand, orelse, then
    return ir.If(then.type, test, then, orelse)


def case(subjects: Sequence[ir.Expr], arms: Sequence[ir.Arm], default: ir.Expr) -> ir.Expr:
    if all(arm.result == default for arm in arms):
        return default
    return ir.Case(default.type, tuple(subjects), tuple(arms), default)


def chosen(subjects: Sequence[ir.Expr], arm: ir.Arm) -> ir.Expr:
    return both(*map(equal, subjects, arm.keys))

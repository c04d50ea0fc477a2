"""Lowers prefix and infix operators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import builtin_calls, sets
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import NUMBERS, convert, describe, quote, unify
from blogc.frontend.faults import Fault

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

_COMPARISONS = ("=", "==", "!=", "<", ">", "<=", ">=")


def all_of(operands: Sequence[ir.Expr], span: Span) -> ir.Expr:
    if len(operands) > 1:
        return ir.And(ir.BOOLEAN, tuple(operands), span=span)
    return operands[0] if operands else ir.Const(ir.BOOLEAN, True, span=span)


def any_of(operands: Sequence[ir.Expr], span: Span) -> ir.Expr:
    if len(operands) > 1:
        return ir.Or(ir.BOOLEAN, tuple(operands), span=span)
    return operands[0] if operands else ir.Const(ir.BOOLEAN, False, span=span)


def negation(operand: ir.Expr, span: Span) -> ir.Expr:
    return ir.Not(ir.BOOLEAN, convert(operand, ir.BOOLEAN, "the operand of !"), span=span)


def unary(context: Context, node: s.Unary) -> ir.Expr:
    operand = context.infer(node.operand)
    if node.op == "!":
        return negation(operand, node.span)
    if operand.type not in (*NUMBERS, *ir.MATRICES):
        what = f"{quote(operand.span)} is {describe(operand.type)}"
        raise Fault(f"the operand of {node.op} must be a number, but {what}", operand.span)
    if node.op == "+":
        return operand
    if isinstance(operand, ir.Const) and isinstance(operand.value, int | float):
        type = ir.REAL if operand.type is ir.REAL else ir.INTEGER
        return ir.Const(type, -operand.value, span=node.span)
    return builtin_calls.call("-", [operand], node.span)


def binary(context: Context, node: s.Binary) -> ir.Expr:
    if node.op in _COMPARISONS:
        return _comparison(context, node)
    # A run such as a + b + c leans left, and is read from its far end without recursion.
    run = [node]
    while isinstance(left := run[-1].left, s.Binary) and left.op not in _COMPARISONS:
        run.append(left)
    run.reverse()
    with context.chain(len(run), node.span):
        result = context.infer(run[0].left)
        operands: list[ir.Expr] = []
        for place, step in enumerate(run):
            _warn_of_precedence(context, step)
            right = context.infer(step.right)
            if step.op not in ("&", "|", "=>", "->"):
                result = builtin_calls.call(step.op, [result, right], step.span)
                continue
            role = f"each side of {step.op}"
            operands = operands or [convert(result, ir.BOOLEAN, role)]
            operands.append(convert(right, ir.BOOLEAN, role))
            if step.op in ("=>", "->"):
                operands[0] = negation(operands[0], step.left.span)
            elif place + 1 < len(run) and run[place + 1].op == step.op:
                continue
            result = (all_of if step.op == "&" else any_of)(operands, step.span)
            operands = []
    return result


def _warn_of_precedence(context: Context, node: s.Binary) -> None:
    left = node.left
    if node.op == "^" and isinstance(left, s.Unary) and left.op == "-":
        rule = "a minus sign binds tighter than ^"
    elif not isinstance(left, s.Binary):
        return
    elif node.op == "^" and left.op in ("*", "/", "%", "^"):
        rule = "*, /, % and ^ bind equally, from the left"
    elif node.op == "&" and left.op == "|":
        rule = "& and | bind equally, from the left"
    else:
        return
    reading = f"({quote(left.span)}) {node.op} {quote(node.right.span)}"
    context.report.warn(f"this is read as {reading}", node.span, f"{rule}; add parentheses")


def _comparison(context: Context, node: s.Binary) -> ir.Expr:
    """`!a = b` is classic, and means `!(a = b)`. `!a == b` means `(!a) == b`."""
    nots: list[Span] = []
    first = node.left
    while node.op != "==" and isinstance(first, s.Unary) and first.op == "!":
        context.descend(first.span)
        nots.append(first.span)
        first = first.operand
    left = context.infer(first)
    if node.op != "=" and left.type is ir.BOOLEAN:
        while nots:
            context.ascend()
            left = negation(left, nots.pop())
    right = context.infer(node.right)
    span = Span(node.span.source, first.span.start, node.span.end) if nots else node.span
    if node.op in ("=", "==", "!="):
        result: ir.Expr = ir.Equal(ir.BOOLEAN, *sides(left, right, f"of {node.op}"), span=span)
        result = negation(result, span) if node.op == "!=" else result
    else:
        result = builtin_calls.call(node.op, [left, right], span)
    for _ in nots:
        context.ascend()
        result = negation(result, node.span)
    return result


def sides(left: ir.Expr, right: ir.Expr, of: str) -> tuple[ir.Expr, ir.Expr]:
    """Two values that are to be compared for equality, in one type."""
    _, (left, right) = unify([left, right], f"the two sides {of}")
    return sets.without_null(left), sets.without_null(right)

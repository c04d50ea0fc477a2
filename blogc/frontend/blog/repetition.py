"""Lowers what is repeated with `for`: observations, queries and the items of a list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from blogc import ir
from blogc.frontend.blog import evidence, sets
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.fixed_values import FixedValues
from blogc.frontend.blog.tokens import normalised
from blogc.frontend.faults import Fault
from blogc.ir.text import spell
from blogc.ir.walk import substitute

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

MAX_COPIES = 100_000
MAX_TIMES = 5_000_000
Values = dict[ir.Expr, ir.Const]


def observations(context: Context, statement: s.Observation) -> list[ir.Observation]:
    """A fixed range of times becomes rows, which a filter can take one by one."""
    assert statement.loop
    inner, bindings, condition = sets.ranging(context, statement.loop)
    each = replace(evidence.value(inner, statement), bindings=bindings, condition=condition)
    fixed = FixedValues(context.scope)
    for binding in bindings:
        times = fixed.members(binding.source, {}) if binding.var.type is ir.TIMESTEP else None
        if times is not None:
            if len(times) > MAX_TIMES:
                raise Fault(f"this repeats more than {MAX_TIMES:,} times", statement.loop.span)
            rows = ir.Rows([(time,) for time in times], lambda _: statement.span)
            others = tuple(other for other in bindings if other is not binding)
            return [replace(each, columns=(binding.var,), rows=rows, bindings=others)] * bool(times)
    return [each]


def queries(context: Context, statement: s.Query) -> Iterator[ir.Query]:
    """Each is spelled with its variables' values."""
    assert statement.loop
    for expr, values in copies(context, statement.expr, statement.loop):
        names = {
            var.name: spell(context.scope.program, value)
            for var, value in values.items()
            if isinstance(var, ir.Var)
        }
        yield ir.Query(normalised(statement.expr.span, names), sets.without_null(expr))


def copies(context: Context, node: s.Expr, loop: s.Loop) -> list[tuple[ir.Expr, Values]]:
    inner, bindings, condition = sets.ranging(context, loop)
    expr, fixed = inner.infer(node), FixedValues(context.scope)
    every = list(islice(_assignments(fixed, bindings, {}), MAX_COPIES + 1))
    if len(every) > MAX_COPIES:
        raise Fault(f"this repeats more than {MAX_COPIES:,} times", loop.span)
    chosen = (
        values for values in every if fixed.require(condition, values, "this condition").value
    )
    return [(substitute(expr, values), values) for values in chosen]


def _assignments(
    fixed: FixedValues, bindings: Sequence[ir.Binding], values: Values
) -> Iterator[Values]:
    if not bindings:
        yield values
        return
    var, source = bindings[0].var, bindings[0].source
    if (members := fixed.members(source, values)) is None:
        help = "to ask about objects whose number is random, query a set of them"
        raise Fault(f"{var.name} must range over the same values in every world", var.span, help)
    for member in members:
        yield from _assignments(fixed, bindings[1:], values | {var: ir.Const(var.type, member)})

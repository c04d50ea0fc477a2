"""The classic tables of probabilities, whose rows and columns follow the order of a type's values.

That order is true before false, objects as declared, and whole numbers from 0.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import branches, draws
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import NUMBERS, WHOLE, builtin, convert, describe
from blogc.frontend.faults import Fault, counted

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

TOLERANCE = 1e-6
MAX_VALUES = 1000


def categorical(
    type: ir.Type, values: Sequence[ir.Expr], weights: Sequence[ir.Expr], span: Span
) -> ir.Draw:
    args = (
        ir.Collection(ir.ListType(type), tuple(values), span=span),
        ir.Collection(ir.ListType(ir.REAL), tuple(weights), span=span),
    )
    return ir.Draw(type, "Categorical", args, span=span)


def _size(context: Context, type: ir.Type) -> int | None:
    """The number of values in order, or None for the whole numbers."""
    return (
        None if type in NUMBERS else 2 if type is ir.BOOLEAN else context.scope.sizes.get(type, 0)
    )


def _values(type: ir.Type, count: int, span: Span) -> list[ir.Expr]:
    if type is ir.BOOLEAN:
        return [ir.Const(type, value, span=span) for value in (True, False)[:count]]
    if type is ir.REAL:
        return [convert(value, type) for value in _values(ir.INTEGER, count, span)]
    return [ir.Const(type, position, span=span) for position in range(count)]


def row(context: Context, items: Sequence[s.Expr], type: ir.Type, span: Span) -> ir.Draw:
    """What a row leaves short of 1 goes to the next value."""
    weights = [context.check(item, ir.REAL, "a probability") for item in items]
    size = _size(context, type)
    if size is not None and len(weights) > size:
        have = f"{type} has {counted(size, 'value' if type is ir.BOOLEAN else 'distinct object')}"
        raise Fault(f"this row has {counted(len(weights), 'number')}, but {have}", span)
    has_next = size is None or len(weights) < size
    numbers = [w.value for w in weights if isinstance(w, ir.Const) and isinstance(w.value, float)]
    whole = has_next
    if len(numbers) == len(weights):
        if not all(0.0 <= number <= 1.0 for number in numbers):
            raise Fault("each probability in this row must be between 0 and 1", span)
        total = math.fsum(numbers)
        if total > 1.0 + TOLERANCE:
            raise Fault(f"this row adds up to {total:.8g}, which is more than 1", span)
        whole = has_next or total >= 1.0 - TOLERANCE
        if not whole:
            context.report.warn(f"this row adds up to {total:.8g}, and is scaled up to 1", span)
        elif has_next and total < 1.0 - 1e-12:
            weights.append(draws.complement(ir.Const(ir.REAL, total, span=span)))
    elif has_next:
        with context.chain(len(weights), span):
            weights.append(_remainder(weights, span))
    if type is ir.BOOLEAN and whole:
        return ir.Draw(type, "BooleanDistrib", (weights[0],), span=span)
    return categorical(type, _values(type, len(weights), span), weights, span)


def by_vector(context: Context, weights: ir.Expr, type: ir.Type, span: Span) -> ir.Expr:
    """A choice among a type's values in order, by a vector with a weight for each."""
    size = _size(context, type)
    if not size or size > MAX_VALUES or context.scope.numbers.get(type):
        help = "draw an Integer, or use a type with up to 1,000 distinct objects and no others"
        raise Fault(f"a vector of weights cannot choose {describe(type)}", span, help)
    vector = convert(convert(weights, ir.MATRIX, "the weights"), ir.REALS)
    vector = convert(vector, ir.MATRIX)
    cells = [builtin("item", vector, ir.Const(ir.INTEGER, i), span=span) for i in range(size)]
    height = builtin("height", vector, span=span)
    fits = ir.Equal(ir.BOOLEAN, height, ir.Const(ir.INTEGER, size), span=span)
    fault = ir.Fail(type, f"this needs {size} weights, one for each {type}", span=span)
    return ir.If(
        type, fits, categorical(type, _values(type, size, span), cells, span), fault, span=span
    )


def _remainder(weights: Sequence[ir.Expr], span: Span) -> ir.Expr:
    """1 less the weights, or 0 if rounding alone takes that below 0."""
    rest: ir.Expr = ir.Const(ir.REAL, 1.0, span=span)
    for weight in weights:
        rest = builtin("subtract_real", rest, weight, span=span)
    size = builtin("abs_real", rest, span=span)
    tiny = builtin("less_real", size, ir.Const(ir.REAL, 1e-12, span=span), span=span)
    return ir.If(ir.REAL, tiny, ir.Const(ir.REAL, 0.0, span=span), rest, span=span)


def table(context: Context, node: s.Call, type: ir.Type) -> ir.Expr:
    """`TabularCPD[rows](parents)`, in which the last parent varies fastest."""
    if not node.brackets:
        help = "give a row for each value of the parents, as in TabularCPD[[0.3, 0.7]]()"
        raise Fault("this TabularCPD has no probabilities", node.span, help)
    results = []
    for item in node.brackets:
        if not (numbers := s.vector(item)):
            raise Fault("each row of a TabularCPD is a list, such as [0.3, 0.7]", item.span)
        results.append(row(context, numbers, type, item.span))
    parents = [context.infer(arg) for arg in node.args or ()]
    sizes = _parent_sizes(context, parents, len(results))
    if math.prod(sizes) != len(results):
        message = f"this table has {counted(len(results), 'row')}, but needs {math.prod(sizes)}"
        raise Fault(message, node.span, "there is one row for each combination of parent values")
    values = [_values(p.type, size, p.span) for p, size in zip(parents, sizes, strict=True)]
    rows = list(zip(itertools.product(*values), results, strict=True))
    default = ir.Const(type, None, span=node.span)
    return branches.select(context, parents, rows, default, node.span)


def _parent_sizes(context: Context, parents: Sequence[ir.Expr], rows: int) -> list[int]:
    """One parent may be a whole number. It takes as many values as the rows allow."""
    sizes = [_size(context, parent.type) for parent in parents]
    for place, (parent, size) in enumerate(zip(parents, sizes, strict=True)):
        if size == 0 or (size is None and parent.type not in WHOLE):
            message = f"a table cannot choose its row by {describe(parent.type)}"
            raise Fault(message, parent.span, "use a Boolean, a distinct object or a whole number")
        if size is None and None in sizes[:place]:
            raise Fault("only one parent of a table can be a whole number", parent.span)
    others = math.prod(filter(None, sizes))
    return [size or -(-rows // others) for size in sizes]

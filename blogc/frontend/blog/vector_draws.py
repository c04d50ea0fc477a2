"""The many ways to write a distribution on vectors, reduced to the entries of the table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import matrices
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import NUMBERS, builtin, convert
from blogc.frontend.faults import Fault

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

NAMES = (
    "MultivarGaussian",
    "IsotropicMultivarGaussian",
    "PrecisionGaussian",
    "LinearGaussian",
    "UniformVector",
)


def reduced(context: Context, name: str, node: s.Call) -> tuple[str, list[ir.Expr]]:
    """The entry and its arguments, whose number and types are still to be checked."""
    brackets, args = ([*map(context.infer, part or ())] for part in (node.brackets, node.args))
    items, span = [*brackets, *args], node.span
    if name == "UniformVector":
        return name, [_box(items, span)]
    if name == "LinearGaussian":
        if len(items) < 4:
            raise Fault("LinearGaussian takes an offset, weights, a covariance and parents", span)
        offset, weights, covariance = map(matrices.as_matrix, items[:3])
        effect = builtin(
            "product", weights, matrices.stacked([[x] for x in items[3:]], span), span=span
        )
        return "MultivarGaussian", [builtin("plus", offset, effect, span=span), covariance]
    if len(items) == 3 and brackets and brackets[0].type is ir.INTEGER:  # the dimension
        items = [*args, brackets[1]] if len(brackets) == 2 else items[1:]
    if len(items) != 2:
        return "MultivarGaussian", items
    mean, spread = items
    if name == "PrecisionGaussian":
        return "MultivarGaussian", [mean, builtin("inverse", matrices.as_matrix(spread), span=span)]
    if spread.type in NUMBERS or name == "IsotropicMultivarGaussian":
        return "DiagGaussian", [mean, matrices.as_matrix(convert(spread, ir.REAL, "the variance"))]
    return name, items


def _box(items: Sequence[ir.Expr], span: Span) -> ir.Expr:
    """Rows of [low, high]. Two arguments are such rows if they are rows, and else the corners."""
    if items and len(items) % 2 == 0 and all(item.type in NUMBERS for item in items):
        return matrices.stacked(list(zip(items[::2], items[1::2], strict=True)), span)
    blocks = [convert(item, ir.MATRIX, "a range of UniformVector") for item in items]
    if not blocks:
        raise Fault("UniformVector takes a row [low, high] for each cell", span)
    rows = matrices.stacked([[block] for block in blocks], span)
    if len(blocks) != 2:
        return rows
    width = builtin("width", blocks[0], span=span)
    corners = ir.Equal(ir.BOOLEAN, width, ir.Const(ir.INTEGER, 1), span=span)
    return ir.If(ir.MATRIX, corners, matrices.stacked([blocks], span), rows, span=span)

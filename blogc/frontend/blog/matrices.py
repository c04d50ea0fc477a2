"""Lowers matrix literals and indexing, and the built-ins that are short for others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import matrix_files, repetition
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import NUMBERS, builtin, convert, describe, quote
from blogc.frontend.faults import Fault, counted, listed
from blogc.library.functions import CELLWISE

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

Args = Sequence[ir.Expr]
_COUNTS = {
    "eye": (1,),
    "zeros": (1, 2),
    "ones": (1, 2),
    "randu": (1, 2),
    "randn": (1, 2),
    "getrow": (2,),
    "getcol": (2,),
    "submat": (5,),
    "chol": (1,),
    "toMatrix": (1,),
    "loadRealMatrix": (1, 2, 3, 5),
}
NAMES = frozenset((*_COUNTS, "hstack", "vstack"))


def literal(context: Context, node: s.Matrix) -> ir.Expr:
    """Its items are numbers or blocks. `[[1, 2], [3, 4]]` lists rows."""
    rows = node.rows
    if not rows:
        raise Fault("a matrix or an array cannot be empty", node.span)
    if len(rows) == 1 and all(isinstance(item, s.Matrix) for item in rows[0]):
        rows = [[item] for item in rows[0]]
    return stacked([[context.infer(item) for item in row] for row in rows], node.span)


def listing(context: Context, node: s.ListComprehension) -> ir.Expr:
    items = [copy for item in node.items for copy, _ in repetition.copies(context, item, node.loop)]
    if not items or len(node.items) > 1:
        raise Fault("a list made with 'for' takes one expression, and cannot be empty", node.span)
    return stacked([items], node.span)


def stacked(rows: Sequence[Args], span: Span) -> ir.Expr:
    if any(item.type in ir.MATRICES for row in rows for item in row):
        blocks = [_joined("beside", [*map(as_matrix, row)], span) for row in rows]
        return _joined("above", blocks, span)
    cells = [[convert(item, ir.REAL, "a cell of a matrix") for item in row] for row in rows]
    for row in cells:
        if len(row) != len(cells[0]):
            message = f"this row has {counted(len(row), 'cell')}, but the first {len(cells[0])}"
            raise Fault(message, row[0].span)
    numbers = [[getattr(cell, "value", None) for cell in row] for row in cells]
    if all(isinstance(number, float) for row in numbers for number in row):
        return ir.Const(ir.MATRIX, ir.Matrix.of(numbers), span=span)  # type: ignore[arg-type]
    if len(cells[0]) == 1 < len(cells):
        return builtin("transpose", builtin("row", *(x for (x,) in cells), span=span), span=span)
    return _joined("above", [builtin("row", *row, span=span) for row in cells], span)


def _joined(how: str, blocks: Args, span: Span) -> ir.Expr:
    if len(blocks) == 1:
        return blocks[0]
    halves = blocks[: len(blocks) // 2], blocks[len(blocks) // 2 :]
    return builtin(how, *(_joined(how, half, span) for half in halves), span=span)


def as_matrix(expr: ir.Expr, role: str = "a block of a matrix") -> ir.Expr:
    """A number is a matrix of one cell."""
    return stacked([[expr]], expr.span) if expr.type in NUMBERS else convert(expr, ir.MATRIX, role)


def index(context: Context, of: ir.Expr, indices: Sequence[s.Expr], span: Span) -> ir.Expr:
    if of.type not in ir.MATRICES:
        raise Fault(f"{quote(of.span)} cannot be indexed, as it is {describe(of.type)}", span)
    if len(indices) not in ((1, 2) if of.type is ir.MATRIX else (1,)):
        raise Fault("a matrix takes one or two indices, and an array one", span)
    places = [context.check(place, ir.INTEGER, "an index") for place in indices]
    key = "item" if len(places) == 1 else "entry"
    cell = builtin(key, convert(of, ir.MATRIX), *places, span=span)
    return builtin("truncate", cell, span=span) if of.type is ir.INTEGERS else cell


def unchained(context: Context, node: s.Index) -> ir.Expr:
    """`M[i][j]` is one cell, and not an index into `M[i]`."""
    of, indices = node.of, node.indices
    if isinstance(of, s.Index):
        indices, of = [*of.indices, *indices], of.of
    elif isinstance(of, s.Call) and of.brackets and of.args is None:
        indices, of = [*of.brackets, *indices], of.name
    return index(context, context.infer(of), indices, node.span)


def operation(spelling: str, args: Args, span: Span) -> ir.Expr | None:
    """An operator or a function of numbers on a matrix, where the table has no entry for it."""
    shapes = tuple(arg.type in ir.MATRICES for arg in args)
    if shapes == (True,) and spelling in CELLWISE:
        function = ir.Const(ir.INTEGER, CELLWISE.index(spelling))
        return builtin("cellwise", as_matrix(args[0]), function, span=span)
    if shapes == (True,) and spelling == "-":
        return builtin("scaled", as_matrix(args[0]), ir.Const(ir.REAL, -1.0), span=span)
    if sorted(shapes) != [False, True] or spelling not in ("+", "-", "*"):
        return None
    matrix, number = args if shapes[0] else args[::-1]
    matrix, number = as_matrix(matrix), convert(number, ir.REAL, f"each side of {spelling}")
    if spelling == "-" and shapes[0]:
        number = builtin("negate_real", number, span=span)
    elif spelling == "-":
        matrix = builtin("scaled", matrix, ir.Const(ir.REAL, -1.0), span=span)
    return builtin("scaled" if spelling == "*" else "shifted", matrix, number, span=span)


def call(context: Context, name: str, args: Args, span: Span) -> ir.Expr:
    if name in ("hstack", "vstack") and args:
        return stacked([args] if name == "hstack" else [[arg] for arg in args], span)
    if len(args) not in _COUNTS.get(name, ()):
        wanted = listed([*map(str, (1, 2) if name == "eye" else _COUNTS.get(name, ["1 or more"]))])
        raise Fault(f"{name} takes {wanted} arguments, but is given {len(args)}", span)
    role = f"this argument of {name}"
    if name in ("eye", "zeros", "ones", "randu", "randn"):
        return _made(context, name, [convert(arg, ir.INTEGER, role) for arg in args], span)
    of = matrix_files.load(context, args[0]) if name == "loadRealMatrix" else args[0]
    of, ends = as_matrix(of, role), [convert(arg, ir.INTEGER, role) for arg in args[1:]]
    apply: Callable[..., ir.Expr] = lambda key, *parts: builtin(key, *parts, span=span)  # noqa: E731
    match ends:
        case [] if name == "chol":
            return apply("transpose", apply("cholesky", of))
        case [only]:
            return apply("some_columns" if name == "getcol" else "some_rows", of, only, only)
        case [first, last]:
            return apply("some_columns", of, first, last)
        case [top, left, bottom, right]:
            return apply("some_columns", apply("some_rows", of, top, bottom), left, right)
    return of


def _made(context: Context, name: str, sizes: Args, span: Span) -> ir.Expr:
    if name == "eye":
        return builtin("identity", sizes[0], sizes[-1], span=span)
    shape = [*sizes, ir.Const(ir.INTEGER, 1)][:2]
    if name in ("zeros", "ones"):
        return builtin("filled", *shape, ir.Const(ir.REAL, float(name == "ones")), span=span)
    if not context.fixed or context.fixed.params:
        help = "for noise that differs between worlds, use UniformVector or MultivarGaussian"
        raise Fault(f"{name} can only fill a fixed matrix that has no arguments", span, help)
    context.scope.noises += 1
    kind, seed = ir.Const(ir.BOOLEAN, name == "randn"), ir.Const(ir.INTEGER, context.scope.noises)
    return builtin("noise", *shape, kind, seed, span=span)


def in_box(context: Context, node: s.Expr, params: Args) -> ir.Expr | None:
    """The body `VectorInRect[low, high, ...]`, or None for any other."""
    if not (isinstance(node := s.bare(node), s.Call) and node.name.text.endswith("VectorInRect")):
        return None
    ends = [context.check(end, ir.REAL, "an end") for end in node.brackets or node.args or ()]
    if not ends or len(ends) % 2 or [param.type for param in params] != [ir.MATRIX]:
        raise Fault("VectorInRect tests one vector, by a low and a high for each cell", node.span)
    corners = (stacked([[end] for end in ends[first::2]], node.span) for first in (0, 1))
    return builtin("within", params[0], *corners, span=node.span)

"""Matrices in the array form. Each has a fixed shape, in the last two axes of its array."""

from __future__ import annotations

from typing import TYPE_CHECKING

from blogc import ir
from blogc.analysis.objects import TRUE
from blogc.analysis.shapes import Shape, Shapes, is_one_line
from blogc.ir.walk import leaves
from blogc.library.functions import CELLWISE
from blogc_backends.array.terms import helper, operation, unbounded, whole

if TYPE_CHECKING:
    from blogc_backends.array.vectorise import Vectoriser

_BY_NUMBER = {"scaled": "multiply_real", "shifted": "add_real", "divided": "divide"}
_HELPERS = {"product", "transpose", "inverse", "determinant", "trace", "total", "row", "diagonal"}
_HELPERS |= {"beside", "above", "as_column", "some_rows", "some_columns", "within"}
_HELPERS |= {"column_sums", "row_sums"}


class Matrices:
    def __init__(self, vectoriser: Vectoriser) -> None:
        self._extents = vectoriser.extents
        self._shapes = Shapes(vectoriser.program, self._extents.reaches)

    def shape(self, expr: ir.Expr) -> Shape:
        """Of a node of the source."""
        if (found := self._shapes.of(expr)) is None:
            raise unbounded("the shape of this matrix is not known", expr.span)
        return found

    def check(self, tree: ir.Expr) -> None:
        shapes = {self._shapes.of(leaf) for leaf in leaves(tree) if self._extents.reaches(leaf)}
        if len(shapes - {None}) > 1:
            raise unbounded("the shape of this matrix varies", tree.span)

    def equal(self, equal: ir.Equal, left: ir.Expr, right: ir.Expr) -> ir.Expr:
        if len({self._shapes.of(equal.left), self._shapes.of(equal.right)} - {None}) > 1:
            raise unbounded("these matrices differ in shape", equal.span)
        return helper("equal_matrices", ir.BOOLEAN, left, right)

    def call(self, call: ir.Builtin, args: list[ir.Expr], guard: ir.Expr) -> ir.Expr:
        key, of = call.function, call.type
        if (result := self._shapes.trial(call)) is None:
            raise unbounded("the shapes here are not known, or do not fit", call.span)
        match key, args:
            case "plus" | "minus", _:
                return ir.Builtin(of, "add_real" if key == "plus" else "subtract_real", (*args,))
            case _, (matrix, number) if key in _BY_NUMBER:
                return ir.Builtin(of, _BY_NUMBER[key], (matrix, helper("as_cell", of, number)))
            case "height" | "width", _:
                return ir.Const(of, result)
            case "cellwise", (matrix, ir.Const(value=int(place))) if CELLWISE[place] != "round":
                name = ir.Var(ir.NULL, f"@{CELLWISE[place]}")
                return helper("each_cell", of, name, matrix, when=guard)
            case "scalar", (matrix,):
                return helper("entry", of, matrix, whole(0), whole(0))
            case "item" | "entry", _:
                sure = all(isinstance(index, ir.Const) for index in args[1:])
                return helper(key, of, *args, when=TRUE if sure else guard)
            case _, (matrix, index, _) if is_one_line(call) and not isinstance(index, ir.Const):
                line = "row_at" if key == "some_rows" else "column_at"
                return helper(line, of, matrix, index, when=guard)
            case "filled", (_, _, number):
                ones = ir.Const(of, result)
                return operation("multiply_real", of, helper("as_cell", of, number), ones)
            case _ if key in _HELPERS:
                return helper(f"matrix_{key}", of, *args)
        raise unbounded("this function takes one matrix at a time", call.span)

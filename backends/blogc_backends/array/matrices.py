"""Matrices in the array form. Each has a fixed shape, in the last two axes of its array."""

from __future__ import annotations

from typing import TYPE_CHECKING

from blogc import ir
from blogc.analysis.objects import TRUE
from blogc.ir.walk import leaves
from blogc.library.functions import CELLWISE, FUNCTIONS
from blogc_backends.array.terms import helper, operation, unbounded, whole

if TYPE_CHECKING:
    from blogc_backends.array.vectorise import Vectoriser

Shape = tuple[int, int]
VECTOR_DRAWS = ("MultivarGaussian", "DiagGaussian", "Dirichlet")
_BY_NUMBER = {"scaled": "multiply_real", "shifted": "add_real", "divided": "divide"}
_HELPERS = {"product", "transpose", "inverse", "determinant", "trace", "total", "row", "diagonal"}
_HELPERS |= {"beside", "above", "as_column", "some_rows", "some_columns", "within"}
_HELPERS |= {"column_sums", "row_sums"}


class Matrices:
    def __init__(self, vectoriser: Vectoriser) -> None:
        self._program, self._extents = vectoriser.program, vectoriser.extents
        self._shapes: dict[str, Shape | None] = {}

    def shape(self, expr: ir.Expr) -> Shape:
        """Of a node of the source."""
        if (found := self._shape(expr)) is None:
            raise unbounded("the shape of this matrix is not known", expr.span)
        return found

    def check(self, tree: ir.Expr) -> None:
        shapes = {self._shape(leaf) for leaf in leaves(tree) if self._extents.reaches(leaf)}
        if len(shapes - {None}) > 1:
            raise unbounded("the shape of this matrix varies", tree.span)

    def _shape(self, expr: ir.Expr) -> Shape | None:
        match expr:
            case ir.Const(value=ir.Matrix(rows=rows, columns=columns)):
                return rows, columns
            case ir.If() | ir.Case():
                reached = filter(self._extents.reaches, leaves(expr))
                return next(filter(None, map(self._shape, reached)), None)
            case ir.Read(family=key) | ir.Apply(function=key):
                if key not in self._shapes:
                    self._shapes[key] = None  # a recursion takes its shape from its other branches
                    definitions = {**self._program.functions, **self._program.families}
                    if (found := self._shape(definitions[key].body)) is None:
                        del self._shapes[key]
                        return None
                    self._shapes[key] = found
                return self._shapes[key]
            case ir.Draw(distribution=name, args=(first, *_)):
                if not (found := (first.type in ir.MATRICES and self._shape(first)) or None):
                    return None
                cells = found[0] * found[1] if name in VECTOR_DRAWS else found[0]
                return (cells, 1) if name in (*VECTOR_DRAWS, "UniformVector") else None
            case ir.Builtin():
                result = self._trial(expr)
                return (result.rows, result.columns) if isinstance(result, ir.Matrix) else None
        return None

    def _trial(self, call: ir.Builtin) -> ir.Value:
        """Its result on stand-ins of the right shapes, if those are known."""
        values: list[ir.Value] = []
        for arg in call.args:
            if isinstance(arg, ir.Const):
                values.append(arg.value)
            elif arg.type in ir.MATRICES:
                if (shape := self._shape(arg)) is None:
                    return None
                rows = [[1.0 + (i == j) for j in range(shape[1])] for i in range(shape[0])]
                values.append(ir.Matrix.of(rows))
            elif arg.type == ir.REAL or call.function in ("item", "entry"):
                values.append(1.0 if arg.type == ir.REAL else 0)
            else:
                raise unbounded("the shape of this matrix varies", call.span)
        try:
            return FUNCTIONS[call.function].compute(*values)  # type: ignore[no-any-return]
        except ValueError as error:
            raise unbounded(str(error), call.span) from None

    def equal(self, equal: ir.Equal, left: ir.Expr, right: ir.Expr) -> ir.Expr:
        if len({self._shape(equal.left), self._shape(equal.right)} - {None}) > 1:
            raise unbounded("these matrices differ in shape", equal.span)
        return helper("equal_matrices", ir.BOOLEAN, left, right)

    def call(self, call: ir.Builtin, args: list[ir.Expr], guard: ir.Expr) -> ir.Expr:
        key, of = call.function, call.type
        if (result := self._trial(call)) is None:
            raise unbounded("the shape of this matrix is not known", call.span)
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
            case "filled", (_, _, number):
                ones = ir.Const(of, result)
                return operation("multiply_real", of, helper("as_cell", of, number), ones)
            case _ if key in _HELPERS:
                return helper(f"matrix_{key}", of, *args)
        raise unbounded("this function takes one matrix at a time", call.span)

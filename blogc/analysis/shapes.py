"""The shapes of matrices, where they do not depend on the world."""

from __future__ import annotations

from collections.abc import Callable

from blogc import ir
from blogc.ir.walk import leaves
from blogc.library.functions import FUNCTIONS

Shape = tuple[int, int]
VECTOR_DRAWS = ("MultivarGaussian", "DiagGaussian", "Dirichlet")


class Shapes:
    """Of several branches it takes the first, so its user must check that they agree."""

    def __init__(
        self, program: ir.Program, reaches: Callable[[ir.Expr], bool] = lambda _: True
    ) -> None:
        self._program, self._reaches = program, reaches
        self._shapes: dict[str, Shape | None] = {}

    def of(self, expr: ir.Expr) -> Shape | None:
        match expr:
            case ir.Const(value=ir.Matrix(rows=rows, columns=columns)):
                return rows, columns
            case ir.If() | ir.Case():
                reached = filter(self._reaches, leaves(expr))
                return next(filter(None, map(self.of, reached)), None)
            case ir.Read(family=key) | ir.Apply(function=key):
                if key not in self._shapes:
                    self._shapes[key] = None  # a recursion takes its shape from its other branches
                    definitions = {**self._program.functions, **self._program.families}
                    if (found := self.of(definitions[key].body)) is None:
                        del self._shapes[key]
                        return None
                    self._shapes[key] = found
                return self._shapes[key]
            case ir.Draw(distribution=name, args=(first, *_)):
                if not (found := (first.type in ir.MATRICES and self.of(first)) or None):
                    return None
                cells = found[0] * found[1] if name in VECTOR_DRAWS else found[0]
                return (cells, 1) if name in (*VECTOR_DRAWS, "UniformVector") else None
            case ir.Builtin():
                result = self.trial(expr)
                return (result.rows, result.columns) if isinstance(result, ir.Matrix) else None
        return None

    def trial(self, call: ir.Builtin) -> ir.Value:
        """Its result on stand-ins of the right shapes, if those are known."""
        values: list[ir.Value] = []
        for arg in call.args:
            if isinstance(arg, ir.Const):
                values.append(arg.value)
            elif arg.type in ir.MATRICES:
                if (shape := self.of(arg)) is None:
                    return None
                rows = [[1.0 + (i == j) for j in range(shape[1])] for i in range(shape[0])]
                values.append(ir.Matrix.of(rows))
            elif arg.type == ir.REAL or call.function in ("item", "entry") or is_one_line(call):
                values.append(1.0 if arg.type == ir.REAL else 0)
            else:
                return None
        try:
            return FUNCTIONS[call.function].compute(*values)  # type: ignore[no-any-return]
        except ValueError:
            return None


def is_one_line(call: ir.Builtin) -> bool:
    """Whether it takes a single row or column of a matrix."""
    return call.function in ("some_rows", "some_columns") and call.args[1] == call.args[2]

"""Constant folding."""

from __future__ import annotations

from dataclasses import replace

from blogc import ir
from blogc.ir.walk import map_children
from blogc.library.functions import FUNCTIONS


class Folder:
    """Evaluates the parts of expressions that are the same in every world.

    A calculation that fails is left as it is, to fail at run time if a world gets there.
    """

    def __init__(self, program: ir.Program) -> None:
        self._program = program
        self._constants: dict[str, ir.Const | None] = {}

    def fold(self, expr: ir.Expr) -> ir.Expr:
        folded = self._simplify(map_children(expr, self.fold))
        return replace(folded, span=expr.span) if isinstance(folded, ir.Const) else folded

    def _simplify(self, expr: ir.Expr) -> ir.Expr:
        match expr:
            case ir.Apply(args=()):
                return expr if expr.type in ir.MATRICES else self.known(expr)  # keeps its name
            case ir.Builtin():
                return _call(expr, [self.known(arg) for arg in expr.args])
            case ir.Position(of=ir.Const(value=value)):
                return ir.Const(expr.type, value)
            case ir.Equal(left=ir.Const(value=left), right=ir.Const(value=right)):
                return ir.Const(ir.BOOLEAN, left == right)
            case ir.Not(operand=ir.Const(value=value)):
                return ir.Const(ir.BOOLEAN, not value)
            case ir.If(test=ir.Const(value=bool(value))):
                return expr.then if value else expr.orelse
            case _:
                return expr

    def known(self, expr: ir.Expr) -> ir.Expr:
        """A folded expression, with its value in place of a matrix that kept its name."""
        named = isinstance(expr, ir.Apply) and not expr.args and self._constant(expr.function)
        return named or expr

    def _constant(self, key: str) -> ir.Const | None:
        if key not in self._constants:
            self._constants[key] = None  # stops a definition in terms of itself
            value = self.known(self.fold(self._program.functions[key].body))
            self._constants[key] = value if isinstance(value, ir.Const) else None
        return self._constants[key]


def _call(call: ir.Builtin, args: list[ir.Expr]) -> ir.Expr:
    values = [arg.value for arg in args if isinstance(arg, ir.Const)]
    if len(values) < len(call.args) or None in values:
        return call
    function = FUNCTIONS[call.function]
    try:
        value = function.compute(*values)
    except (ArithmeticError, ValueError):
        return call
    return ir.Const(call.type, None if function.null_if_negative and value < 0 else value)

"""The pieces of a program that reads a graph from tables: types of nodes, and their columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from blogc import ir
from blogc.diagnostics import NOWHERE

GATE, NUMBER, ROW = ir.ObjectType("Gate"), ir.ObjectType("Number"), ir.ObjectType("Row")


def declared(of: ir.ObjectType, count: int) -> ir.TypeDeclaration:
    """Its objects have names as those of a table do, so their number is data too."""
    symbols = ir.Symbols(of.name, count, names=(of.name,) * max(count, 1))
    return ir.TypeDeclaration(of, (symbols,), NOWHERE)


def builtin(of: ir.Type, function: str, *args: ir.Expr) -> ir.Expr:
    return ir.Builtin(of, function, args)


def equal(left: ir.Expr, right: ir.Expr | int) -> ir.Expr:
    return ir.Equal(
        ir.BOOLEAN, left, ir.Const(left.type, right) if isinstance(right, int) else right
    )


def switch(of: ir.Type, kind: ir.Expr, arms: Sequence[ir.Expr]) -> ir.Expr:
    """The arm at the place `kind`."""
    tree = arms[-1]
    for place in reversed(range(len(arms) - 1)):
        tree = ir.If(of, equal(kind, place), arms[place], tree)
    return tree


class Columns:
    """The fixed functions of a program, most of which look up one value for each node."""

    def __init__(self) -> None:
        self.functions: dict[str, ir.Definition] = {}

    def define(self, name: str, params: tuple[ir.Var, ...], body: ir.Expr) -> None:
        self.functions[name] = ir.Definition(name, name, params, body.type, body, NOWHERE)

    def call(self, name: str, *args: ir.Expr) -> ir.Expr:
        return ir.Apply(self.functions[name].type, name, args)

    def column(
        self, name: str, of: ir.Type, key: ir.Var, values: Mapping[int, ir.Value]
    ) -> ir.Expr:
        """It is zero at other keys. Gaps are filled, since consecutive keys need no search."""
        if (name := f"{name}_of_{key.name}") not in self.functions:
            blank = 0.0 if of == ir.REAL else False if of == ir.BOOLEAN else 0
            keys = range(min(values, default=0), max(values, default=0) + 1)
            results: dict[tuple[ir.Value, ...], ir.Value] = {
                (k,): values.get(k, blank) for k in keys
            }
            self.define(name, (key,), ir.Lookup(of, ir.Table(name, results, blank, True), (key,)))
        return self.call(name, key)

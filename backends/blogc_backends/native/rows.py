"""Evidence and queries as rows of data, so that the code does not grow with them.

Statements that differ only in their constants share a shape, which is one branch of the model's
`statement` hook.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from blogc import ir
from blogc.analysis.plan import is_continuous
from blogc.diagnostics import Span
from blogc.ir.walk import free_variables, leaves, map_children
from blogc.runtime.native.layout import ROW_CONSTANTS
from blogc_backends.layout import Line, indented
from blogc_backends.native.families import NativeFamilies


@dataclass(slots=True)
class _Shape:
    number: int
    family: str
    """Of the variable that it clamps, with its arguments and value as `parts`. Else empty."""
    parts: tuple[ir.Expr, ...]
    span: Span


class Rows:
    def __init__(self, printer: NativeFamilies) -> None:
        self._printer = printer
        self._shapes: dict[object, _Shape] = {}
        self.runs: list[list[list[int]]] = [[], [], [], []]
        constant, located, tests, queries = self.runs
        for number, evidence in enumerate(printer.plan.evidence):
            if clamp := evidence.clamp:
                row = self._row(number, clamp.family, (*clamp.args, clamp.value), evidence.span)
                (located if clamp.parents else constant).append(row)
            tests.append(self._row(number, "", [evidence.test], evidence.span))
        for query in printer.program.queries:
            queries.append(self._row(0, "", [query.expr], query.expr.span))

    def _row(self, number: int, family: str, parts: Sequence[ir.Expr], span: Span) -> list[int]:
        constants: list[ir.Const] = []

        def abstract(expr: ir.Expr) -> ir.Expr:
            if isinstance(expr, ir.Const) and expr.value is not None:
                constants.append(expr)
                return ir.Var(expr.type, f"w[row + {ROW_CONSTANTS + len(constants) - 1}]")
            return expr if isinstance(expr, ir.Case) else map_children(expr, abstract)

        pattern = tuple(map(abstract, parts))
        new = _Shape(len(self._shapes), family, pattern, span)
        shape = self._shapes.setdefault((family, pattern), new)
        return [number, shape.number, *map(self._printer.storage.word, constants)]

    def branches(self) -> list[Line]:
        lines = []
        for shape in self._shapes.values():
            with self._printer.function():
                for var in (var for part in shape.parts for var in free_variables(part)):
                    self._printer.scope.names.alias(var, var.name)
                lines += [Line(f"if shape == {shape.number}:"), *indented(self._branch(shape))]
        return lines

    def _branch(self, shape: _Shape) -> list[Line]:
        printer = self._printer
        *args, value = map(printer.word, shape.parts)
        span = shape.span
        if not shape.family:
            return [Line(f"return {value}", span)]
        family = printer.program.families[shape.family]
        names = [printer.local("arg") for _ in args]
        lines = []
        for name, arg in zip(names, args, strict=True):
            lines += [f"{name} = {arg}", f"if {name} == NULL:", "    return 0"]
        continuous = any(map(is_continuous, leaves(family.body)))
        lines.append(f"cell = {printer.storage.address(family, names)}")
        lines.append(f"return clamp(w, cell, row, {value}, {continuous})")
        return [Line(text, span) for text in lines]

"""Evidence and queries as rows of data, so that the code does not grow with them.

Statements that differ only in their constants share a shape, which is one function of a row.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from blogc import ir
from blogc.analysis.plan import is_continuous
from blogc.diagnostics import Span
from blogc.ir.walk import leaves, map_children
from blogc.runtime.native.layout import ROW_CONSTANTS
from blogc_backends.layout import INDENT, Line, indented
from blogc_backends.native.expressions import IN_ROW, header
from blogc_backends.native.families import NativeFamilies


class _Run(IntEnum):
    CLAMP, LOCATE, TEST, QUERY = range(4)


@dataclass(frozen=True, slots=True)
class _Shape:
    number: int
    name: str
    run: _Run
    family: str
    """Of the variable that it clamps, with its arguments and value as `parts`. Else empty."""
    parts: tuple[ir.Expr, ...]
    constants: int
    span: Span

    @property
    def call(self) -> str:
        return f"{self.name}(w, row)"


class Rows:
    def __init__(self, printer: NativeFamilies) -> None:
        self._printer = printer
        self._shapes: dict[object, _Shape] = {}
        self.runs: list[list[list[int]]] = [[] for _ in _Run]
        for number, evidence in enumerate(printer.plan.evidence):
            if clamp := evidence.clamp:
                run = _Run.LOCATE if clamp.parents else _Run.CLAMP
                self._add(run, number, clamp.family, (*clamp.args, clamp.value), evidence.span)
            self._add(_Run.TEST, number, "", [evidence.test], evidence.span)
        for query in printer.program.queries:
            self._add(_Run.QUERY, 0, "", [query.expr], query.expr.span)

    def _add(
        self, run: _Run, number: int, family: str, parts: Sequence[ir.Expr], span: Span
    ) -> None:
        constants: list[ir.Const] = []

        def abstract(expr: ir.Expr) -> ir.Expr:
            if isinstance(expr, ir.Const) and expr.value is not None:
                constants.append(expr)
                return ir.Var(expr.type, f"{IN_ROW}{ROW_CONSTANTS + len(constants) - 1}]")
            return expr if isinstance(expr, ir.Case) else map_children(expr, abstract)

        pattern = tuple(map(abstract, parts))
        if (shape := self._shapes.get(key := (run, family, pattern))) is None:
            place = len(self._shapes)
            name = self._printer.global_name(f"{run.name.lower()}_{place}")
            shape = _Shape(place, name, run, family, pattern, len(constants), span)
            self._shapes[key] = shape
        self.runs[run].append([number, shape.number, *map(self._printer.storage.word, constants)])

    def functions(self) -> list[list[Line]]:
        """One for each shape, then the hooks that call them."""
        weigh = self._loop(
            [_Run.LOCATE, _Run.TEST],
            ("FIRST_LOCATOR", "FIRST_QUERY"),
            lambda s: f"rows.require(w, row, {s.call})" if s.run == _Run.TEST else s.call,
        )
        answer = self._loop(
            [_Run.QUERY],
            ("FIRST_QUERY", "END_OF_ROWS"),
            lambda s: f"place = rows.answer(w, place, {s.call})",
        )
        hooks: tuple[tuple[str, list[str], list[Line]], ...] = (
            ("clamp_row", ["shape", "row"], self._dispatch([_Run.CLAMP])),
            ("evaluate_row", ["shape", "row"], self._dispatch([*_Run][1:])),
            ("weigh_rows", [], weigh),
            ("answer_rows", ["place"], answer),
        )
        return [
            *map(self._function, self._shapes.values()),
            *(
                [header(name, params), *indented([*body, Line("return 0")])]
                for name, params, body in hooks
            ),
        ]

    def _of(self, runs: Sequence[_Run]) -> list[_Shape]:
        return [shape for run in runs for shape in self._shapes.values() if shape.run == run]

    def _dispatch(self, runs: Sequence[_Run]) -> list[Line]:
        tests = ((f"if shape == {s.number}:", f"    return {s.call}") for s in self._of(runs))
        return [Line(text) for test in tests for text in test]

    def _loop(
        self, runs: Sequence[_Run], ends: tuple[str, str], step: Callable[[_Shape], str]
    ) -> list[Line]:
        """Goes through rows in order, and is quickest where those of one shape are together."""
        stride = ROW_CONSTANTS + max((s.constants for s in self._shapes.values()), default=0)
        order = [row[1] for run in runs for row in self.runs[run]]
        shapes = self._of(runs)
        grouped = sum(1 for _ in groupby(order)) == len(shapes)
        counts = Counter(order)
        lines = []
        for shape in shapes:
            steps = [step(shape), f"row += {stride}"]
            repeats = shape.constants > (shape.run != _Run.QUERY)  # more than an observed value
            if grouped and not repeats and counts[shape.number] == 1:
                lines += ["w[ROW] = row"] * (shape.run != _Run.QUERY) + steps
            else:
                lines.append(f"while rows.has_shape(w, row, {shape.number}):")
                lines += (INDENT + text for text in steps)
        if not grouped:
            lines = [f"while row < w[{ends[1]}]:", *(INDENT + text for text in lines)]
        return [Line(f"row = w[{ends[0]}]"), *map(Line, lines)] if lines else []

    def _function(self, shape: _Shape) -> list[Line]:
        printer = self._printer
        with printer.function():
            *args, value = map(printer.word, shape.parts)
            lines = [f"return {value}"]
            if shape.family:
                family = printer.program.families[shape.family]
                names = [printer.local("arg") for _ in args]
                lines = []
                for name, arg in zip(names, args, strict=True):
                    lines += [f"{name} = {arg}", f"if {name} == NULL:", "    return 0"]
                continuous = any(map(is_continuous, leaves(family.body)))
                lines.append(f"cell = {printer.storage.address(family, names)}")
                lines.append(f"return clamp(w, cell, row, {value}, {continuous})")
        return [header(shape.name, ["row"]), *indented(Line(text, shape.span) for text in lines)]

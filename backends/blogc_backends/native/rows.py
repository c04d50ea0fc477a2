"""Evidence and queries as rows of data, so that the code does not grow with them.

Statements that differ only in their constants share a shape, which is one function of a row.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby
from typing import Any

from blogc import ir
from blogc.analysis.objects import TRUE
from blogc.diagnostics import Span
from blogc.ir.walk import children, leaves, map_children
from blogc.library.distributions import is_continuous
from blogc.runtime.native.layout import ROW_CONSTANTS, ROW_SHAPE
from blogc_backends.layout import INDENT, Line, indented
from blogc_backends.native.expressions import IN_ROW, header
from blogc_backends.native.families import NativeFamilies
from blogc_backends.printer import is_lookup


class _Run(IntEnum):
    CLAMP, LOCATE, TEST, QUERY = range(4)


@dataclass(frozen=True, slots=True)
class _Shape:
    number: int
    name: str
    run: _Run
    family: str
    """Of the variable that it clamps, if it does. Then `expr` lists its arguments and value."""
    expr: ir.Expr
    constants: int
    span: Span

    @property
    def call(self) -> str:
        return f"{self.name}(w, row)"


@dataclass(frozen=True, slots=True)
class _Block:
    """Rows of one shape: their numbers in the evidence, and a list for each constant."""

    shape: _Shape
    numbers: range
    constants: list[list[int]]


class Rows:
    def __init__(self, printer: NativeFamilies) -> None:
        self._printer = printer
        self._shapes: dict[object, _Shape] = {}
        self._runs: list[list[_Block]] = [[] for _ in _Run]
        number = 0
        for evidence in printer.plan.evidence:
            observation = evidence.observation
            rows = observation.rows.values if observation.rows else ()
            words = ([*map(printer.storage.datum, column)] for column in zip(*rows, strict=True))
            columns = dict(zip(observation.columns, words, strict=True))
            numbers = range(number, number := number + len(observation))
            if clamp := evidence.clamp:
                parts = ir.Collection(ir.TupleType(()), (*clamp.args, clamp.value))
                each = ir.Comprehension(ir.NULL, parts, clamp.bindings, clamp.condition)
                run = _Run.LOCATE if clamp.parents else _Run.CLAMP
                self._add(run, numbers, clamp.family, each, columns, evidence.span)
            self._add(_Run.TEST, numbers, "", evidence.test, columns, evidence.span)
        for query in printer.program.queries:
            self._add(_Run.QUERY, range(1), "", query.expr, {}, query.expr.span)
        self.stride = ROW_CONSTANTS + max((s.constants for s in self._shapes.values()), default=0)

    def _add(
        self,
        run: _Run,
        numbers: range,
        family: str,
        expr: ir.Expr,
        columns: Mapping[ir.Var, list[int]],
        span: Span,
    ) -> None:
        constants: list[list[int]] = []

        def abstract(expr: ir.Expr) -> ir.Expr:
            if isinstance(expr, ir.Const) and expr.value is not None:
                constants.append([self._printer.storage.datum(expr.value)] * len(numbers))
            elif isinstance(expr, ir.Var) and expr in columns:
                constants.append(columns[expr])
            elif isinstance(expr, ir.Case) and is_lookup(expr):
                return replace(expr, subjects=tuple(map(abstract, expr.subjects)))
            elif isinstance(expr, ir.Comprehension) and expr.condition == TRUE:
                bindings = tuple(ir.Binding(b.var, abstract(b.source)) for b in expr.bindings)
                return replace(expr, bindings=bindings, element=abstract(expr.element))
            else:
                return map_children(expr, abstract)
            return ir.Var(expr.type, f"{IN_ROW}{ROW_CONSTANTS + len(constants) - 1}]")

        pattern = abstract(expr)
        if (shape := self._shapes.get(key := (run, family, pattern))) is None:
            place = len(self._shapes)
            name = self._printer.global_name(f"{run.name.lower()}_{place}")
            shape = self._shapes[key] = _Shape(
                place, name, run, family, pattern, len(constants), span
            )
        self._runs[run].append(_Block(shape, numbers, constants))

    def store(self) -> dict[str, Any]:
        """Lay out the rows as data, and say where. A last row has no shape."""
        storage, stride = self._printer.storage, self.stride
        starts = []
        for run in self._runs:
            starts.append(storage.data([]))
            for block in run:
                words = [0] * (stride * len(block.numbers))
                words[ROW_SHAPE::stride] = [block.shape.number] * len(block.numbers)
                for place, column in enumerate(block.constants, ROW_CONSTANTS):
                    words[place::stride] = column
                storage.data(words)
        observations = [number for run in self._runs for b in run for number in b.numbers]
        return {
            "runs": [*starts, storage.data([-1])],
            "stride": stride,
            "observations": observations,
        }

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
        order = [block.shape.number for run in runs for block in self._runs[run]]
        shapes = self._of(runs)
        grouped = sum(1 for _ in groupby(order)) == len(shapes)
        counts = Counter(order)
        tabled = {b.shape.number for run in runs for b in self._runs[run] if len(b.numbers) > 1}
        lines = []
        for shape in shapes:
            steps = [step(shape), f"row += {self.stride}"]
            repeats = shape.constants > (shape.run != _Run.QUERY)  # more than an observed value
            if grouped and not repeats and counts[shape.number] == 1 and shape.number not in tabled:
                lines += ["w[ROW] = row"] * (shape.run != _Run.QUERY) + steps
            else:
                lines.append(f"while rows.has_shape(w, row, {shape.number}):")
                lines += (INDENT + text for text in steps)
        if not grouped:
            lines = [f"while row < w[{ends[1]}]:", *(INDENT + text for text in lines)]
        return [Line(f"row = w[{ends[0]}]"), *map(Line, lines)] if lines else []

    def _function(self, shape: _Shape) -> list[Line]:
        printer, expr = self._printer, shape.expr
        with printer.function():
            if shape.family:
                assert isinstance(expr, ir.Comprehension)
                lines = self._locator(printer.program.families[shape.family], expr)
            elif shape.run == _Run.QUERY and expr.type in ir.MATRICES:
                lines = [Line(f"return keep_answer(w, {printer.passed(expr)})")]
            else:
                lines = [Line(f"return {printer.word(expr)}")]
        return [header(shape.name, ["row"]), *indented(Line(x.text, shape.span) for x in lines)]

    def _locator(self, family: ir.Family, each: ir.Comprehension) -> list[Line]:
        """It gives a word that changes if it clamps other variables."""
        printer = self._printer
        single = not each.bindings and each.condition == TRUE

        def body() -> list[Line]:
            *args, value = map(printer.word, children(each.element))
            names = [printer.local("arg") for _ in args]
            lines = []
            for name, arg in zip(names, args, strict=True):
                leave = "continue" if each.bindings else "return 0"
                lines += [f"{name} = {arg}", f"if {name} == NULL:", INDENT + leave]
            continuous = any(map(is_continuous, leaves(family.body)))
            clamp = f"clamp(w, cell, row, {value}, {continuous})"
            lines.append(f"cell = {printer.storage.address(family, names)}")
            lines.append(f"return {clamp}" if single else f"found = rows.mixed(found, {clamp})")
            return [*map(Line, lines)]

        if single:
            return body()
        loops = printer.loops(each.bindings, each.condition, body)
        start, end = (
            ("mark = w[SCRATCH_TOP]", "found = 0"),
            ("w[SCRATCH_TOP] = mark", "return found"),
        )
        return [*map(Line, start), *loops, *map(Line, end)]

"""Tables as part of a program: they name objects, define fixed functions and observe the rest."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from blogc import ir
from blogc.diagnostics import Label, Source, Span
from blogc.frontend import cells, grid
from blogc.frontend.blog import naming
from blogc.frontend.blog.context import Context
from blogc.frontend.blog.conversions import quote
from blogc.frontend.blog.headings import Headings, Use
from blogc.frontend.blog.scope import Alias, Scope, Signature
from blogc.frontend.blog.table_names import TableNames
from blogc.frontend.faults import Fault, Report, repeated, shortened

_MISSING = object()
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Entry:
    value: Any
    table: grid.Grid
    row: int
    column: int

    @property
    def span(self) -> Span:
        return self.table.span(self.row, self.column)


class Data:
    """Reading the tables enters their names in the scope."""

    def __init__(self, tables: Sequence[Source], scope: Scope, report: Report) -> None:
        self._scope, self._report = scope, report
        self._entries: dict[Signature, dict[tuple[Any, ...], _Entry]] = {}
        self._names: dict[ir.Type, TableNames] = {}
        headings = Headings(scope) if tables else None
        for source in tables:
            assert headings
            with report.statement(Span(source, 0, 0)):
                table = grid.read(source, headings.is_heading, report)
                self._read(table, *headings.match(table, report))

    def definition(self, function: Signature) -> ir.Table | None:
        """A Boolean function is false where the tables have no row, and any other is null."""
        if function not in self._entries:
            return None
        results = {args: entry.value for args, entry in self._entries[function].items()}
        default = False if function.type == ir.BOOLEAN else None
        everywhere = len(results) == math.prod(map(self._scope.cardinality, function.params))
        total = (everywhere or default is not None) and None not in results.values()
        return ir.Table(function.key, results, default, total)

    def observations(self, context: Context) -> Iterator[ir.Observation]:
        """One for the rows of each function that differ only in their constants."""
        for function, entries in self._entries.items():
            if function.role == "fixed":
                continue
            named = any(self._names[of].aliased for of in self._names.keys() & _types(function))
            groups: dict[tuple[str | None, ...], tuple[list[Any], list[_Entry]]] = {}
            for args, entry in entries.items():
                row = *args, entry.value
                forms: tuple[str | None, ...] = ()
                if named or entry.value is None:
                    forms, row = _flattened(context, row)
                values, places = groups.setdefault(forms, ([], []))
                values.append(row)
                places.append(entry)
            for forms, (values, places) in groups.items():
                yield _observation(context, function, forms, values, places)

    def _read(self, table: grid.Grid, uses: Sequence[Use], lists: Mapping[int, ir.Type]) -> None:
        firsts = table.columns[0]
        if firsts and _TOTAL.fullmatch(firsts[-1]) and firsts[-1] not in self._scope.objects:
            raise table.fault(len(firsts) - 1, 0, "this is a row of totals", "delete it")
        wanted = dict.fromkeys(
            pair
            for use in uses
            for pair in zip((*use.args, use.column), _types(use.function), strict=True)
        )
        numbers = (cell for c, of in wanted if of in cells.NUMERIC for cell in table.columns[c])
        comma = cells.has_decimal_commas(numbers)
        drawn = {use.column for use in uses if use.function.role == "random"}
        values = {
            (column, of): self._column(table, column, of, comma, drawn=column in drawn)
            for column, of in (*wanted, *lists.items())
        }
        for use in uses:
            function = use.function
            if function.role == "fixed" and function.body is not None:
                message = f"{function.name.text} has a body, so a table cannot define it"
                raise Fault(message, table.span(grid.HEADER, use.column))
            pairs = zip((*use.args, use.column), _types(function), strict=True)
            self._enter(table, use, [values[pair] for pair in pairs])

    def _column(
        self, table: grid.Grid, column: int, of: ir.Type, comma: bool, *, drawn: bool
    ) -> list[Any]:
        texts = table.columns[column]
        read: Callable[[str], Any] = cells.reader(of, decimal_comma=comma)
        known: dict[str, Any] = dict.fromkeys(cells.MISSING, _MISSING) | {"null": None}
        if isinstance(of, ir.ObjectType):
            if of not in self._names:
                self._names[of] = TableNames(self._scope, of)
            names = self._names[of]
            known |= {text: names.declared[text] for text in known.keys() & names.declared.keys()}

            def warn(text: str, message: str, help: str) -> None:
                self._report.warn(message, table.span(texts.index(text), column), help)

            read = partial(names.find, warn=warn, drawn=drawn)
        for text in dict.fromkeys(texts):
            try:
                if text not in known:
                    known[text] = read(text)
            except ValueError as error:
                message = f"'{shortened(text)}' {error}"
                raise table.fault(texts.index(text), column, message) from None
        return [known[text] for text in texts]

    def _enter(self, table: grid.Grid, use: Use, columns: Sequence[list[Any]]) -> None:
        function = use.function
        fixed, name = function.role == "fixed", function.name.text
        entries = self._entries.setdefault(function, {})
        for row, values in enumerate(zip(*columns, strict=True)):
            args, value = values[:-1], values[-1]
            lacking = _MISSING in args or None in args
            if value is _MISSING and (lacking or not fixed or function.type != ir.BOOLEAN):
                continue
            if lacking:
                place = next(
                    c for c, x in zip(use.args, args, strict=True) if x in (_MISSING, None)
                )
                raise table.fault(row, place, f"this argument of {name} is missing")
            if fixed and Alias in map(type, values):
                message = f"{name} is fixed, so it cannot use an object that evidence names"
                raise table.fault(row, use.column, message, f"declare {name} as random")
            entry = _Entry(None if value is _MISSING else value, table, row, use.column)
            first = entries.setdefault(args, entry)
            if first.value is None and fixed:
                entries[args] = entry
            elif value is not _MISSING and first.value != value:
                labels = Label(first.span, "first here"), Label(entry.span, "again here")
                message = f"row {table.lines[row] + 1} gives {name} a second, different value"
                raise Fault(message, entry.span, labels=labels)


def conflicts(observations: Sequence[ir.Observation]) -> Iterator[Fault]:
    """A fault for each statement that gives a variable another value than a row does."""
    stated: dict[str, dict[tuple[ir.Value, ...], tuple[ir.Value, ir.Observation]]] = {}
    for each in observations:
        if not each.rows and isinstance(each.left, ir.Read):
            for args, value in _constants(each, each.left):
                stated.setdefault(each.left.family, {})[args] = value, each
    for each in observations:
        if each.rows and isinstance(each.left, ir.Read) and each.left.family in stated:
            for row, (args, value) in enumerate(_constants(each, each.left)):
                other, line = stated[each.left.family].get(args, (value, each))
                if other != value:
                    message = f"{quote(line.left.span)} is observed with two different values"
                    yield repeated(message, each.rows.place(row), line.span)


def _constants(
    observation: ir.Observation, read: ir.Read
) -> Iterator[tuple[tuple[ir.Value, ...], ir.Value]]:
    """The arguments and the value in each row, if they are the same in every world."""
    terms, columns = (*read.args, observation.right), observation.columns
    plain = all(isinstance(term, ir.Const) or term in columns for term in terms)
    if plain and not observation.bindings and observation.condition == ir.Const(ir.BOOLEAN, True):
        places = [0 if isinstance(term, ir.Const) else columns.index(term) for term in terms]
        for row in observation.rows.values if observation.rows else [()]:
            *args, value = (
                term.value if isinstance(term, ir.Const) else row[place]
                for term, place in zip(terms, places, strict=True)
            )
            yield tuple(args), value


def _types(function: Signature) -> tuple[ir.Type, ...]:
    return *function.params, function.type


def _flattened(
    context: Context, row: Sequence[Any]
) -> tuple[tuple[str | None, ...], tuple[ir.Value, ...]]:
    """For each cell, the family that names it, "" if it is a constant, or None if it is null.
    Then the constants that those take."""
    forms: list[str | None] = []
    values: list[ir.Value] = []
    for cell in row:
        if isinstance(cell, Alias):
            name = naming.read(context, cell, cell.among.statement.span)
            forms.append(name.family)
            values += (arg.value for arg in name.args if isinstance(arg, ir.Const))
        else:
            forms.append(None if cell is None else "")
            values += [cell] * (cell is not None)
    return tuple(forms), tuple(values)


def _observation(
    context: Context,
    function: Signature,
    forms: Sequence[str | None],
    values: list[tuple[ir.Value, ...]],
    places: list[_Entry],
) -> ir.Observation:
    span = places[0].table.span(grid.HEADER, places[0].column)
    columns: list[ir.Var] = []

    def column(of: ir.Type, name: str) -> ir.Var:
        columns.append(ir.Var(of, f"{name}:column {len(columns)}", span=span))
        return columns[-1]

    terms: list[ir.Expr] = []
    types = _types(function)
    for place, (of, form) in enumerate(zip(types, forms or [""] * len(types), strict=True)):
        name = "value" if place == len(function.params) else str(of).lower()
        if form:
            params = context.scope.naming_families[form].params
            terms.append(ir.Read(of, form, (*(column(p.type, name) for p in params),), span=span))
        else:
            terms.append(ir.Const(of, None, span=span) if form is None else column(of, name))
    *args, value = terms
    left: ir.Expr = ir.Read(function.type, function.key, tuple(args), span=span)
    if function.role == "origin":
        left = ir.Origin(function.type, function.key, args[0], span=span)
    elif function.makes:
        everything = ir.Objects(ir.SetType(function.makes), span=span)
        left = ir.Aggregate(ir.INTEGER, "size", everything, span=span)
    if not columns:
        return ir.Observation(left, value, places[0].span)
    return ir.Observation(left, value, span, (*columns,), ir.Rows(values, lambda i: places[i].span))

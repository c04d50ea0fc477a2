"""Tables as facts: `road.csv` gives `road/N`, with probabilities from the column of that name."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, islice
from pathlib import PurePath

from blogc.diagnostics import Source, Span
from blogc.frontend import cells, grid
from blogc.frontend.faults import Fault, Report, shortened
from blogc.frontend.prolog import inhibition
from blogc.frontend.prolog.literals import MAX_DIGITS
from blogc.ir.rules import HEADS, Choice, Clause, LogicProgram
from blogc.ir.terms import Indicator, Term, number

PROBABILITY = "probability"
_INTEGER = re.compile(r"[-+]?[0-9]+")
_FLOAT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


def with_tables(program: LogicProgram, tables: Sequence[Source]) -> LogicProgram:
    """The program with each table's facts after the clauses of their predicate."""
    if not tables:
        return program
    report = Report(tables)
    predicates = dict(program.predicates)
    clauses = chain(program.constraints, *predicates.values())
    choices = max((clause.choice.number + 1 for clause in clauses if clause.choice), default=0)
    outside = program.outside
    for source in tables:
        with report.statement(Span(source, 0, 0)):
            (name, arity), facts = _facts(_grid(source, report), choices)
            if facts and facts[0].choice:
                choices += len(facts)
                outside -= {(name, arity)}
            if (inhibition.CAUSED + name, arity) in predicates:
                name = inhibition.CAUSED + name
                facts = [inhibition.hidden(inhibition.CAUSED, fact) for fact in facts]
            predicates[name, arity] = [*predicates.get((name, arity), ()), *facts]
    report.raise_errors()
    warnings = program.warnings + report.warnings
    return replace(program, predicates=predicates, outside=outside, warnings=warnings)


def _grid(source: Source, report: Report) -> grid.Grid:
    if source.text.startswith("\ufeff"):
        source = Source(source.name, source.text[1:])
    table = grid.read(source, _headings(source.text).__contains__, report)
    if not any(map(_is_probability, table.header)):
        values = set(chain(*table.columns))
        for column, heading in enumerate(table.header):
            if _FLOAT.fullmatch(heading) or (heading and heading in values):
                why = "a number" if _FLOAT.fullmatch(heading) else "also a value in the table"
                message = f"this row may be data and not a header: {shortened(heading)} is {why}"
                help = "start the table with a row of column names that differ from its values"
                raise Fault(message, table.span(grid.HEADER, column), help)
    return table


def _headings(text: str) -> set[str]:
    """The cells of the row that names the probability, or else of the first of the usual width."""
    top = [line[:100_000].strip("\r\n") for line in islice(io.StringIO(text), grid.TITLE_LINES)]
    best: list[str] = []
    for separator in grid.SEPARATORS:
        rows = [row for line in top if any(row := _cells(line, separator))]
        if named := next((row for row in rows if any(map(_is_probability, row))), None):
            return set(named) - {""}
        width = max(Counter(map(len, rows)).items(), key=lambda x: x[::-1], default=(0, 0))[0]
        full = (row for row in rows if len(row) >= width and sum(map(bool, row)) >= min(width, 2))
        best = max(best, next(full, []), key=len)
    return set(best) - {""}


def _cells(line: str, separator: str) -> list[str]:
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


def _is_probability(heading: str) -> bool:
    return heading.lower() == PROBABILITY


def _facts(table: grid.Grid, first_choice: int) -> tuple[Indicator, list[Clause]]:
    source = table.source
    name = PurePath(source.name).stem
    if name.startswith("<"):
        raise Fault("this table needs a name, which names its predicate", Span(source, 0, 0))
    used = [i for i, heading in enumerate(table.header) if heading or any(table.columns[i])]
    weights = [i for i in used if _is_probability(table.header[i])]
    if len(weights) > 1:
        raise table.fault(grid.HEADER, weights[1], "a table can have only one such column")
    columns = [_values(table, i) for i in used if i not in weights]
    lines = table.lines[:-1]
    rows = zip(*columns, strict=True)
    heads: list[Term] = [(name, *row) for row in rows] if columns else [name] * len(lines)
    starts = [0, *accumulate(len(line) + 1 for line in source.text.split("\n"))]
    facts = [
        Clause(head, "true", Span(source, starts[line], starts[line + 1] - 1), {})
        for head, line in zip(heads, lines, strict=True)
    ]
    for column in weights:
        for row, (fact, value) in enumerate(zip(facts, _values(table, column), strict=True)):
            if type(value) is str or not 0 <= value <= 1:
                cell = shortened(table.columns[column][row]) or "an empty cell"
                raise table.fault(row, column, f"{cell} is not a probability from 0 to 1")
            fact.choice = Choice(first_choice + row, (HEADS, value), (), (fact.head,))
            fact.outcome = 0
    return (name, len(columns)), facts


def _values(table: grid.Grid, column: int) -> list[Term]:
    distinct = set(table.columns[column])
    commas = table.separator != "," and cells.has_decimal_commas(distinct)
    meanings = {cell: _value(cell, commas) for cell in distinct}
    return [meanings[cell] for cell in table.columns[column]]


def _value(cell: str, decimal_comma: bool) -> Term:
    text = cell.replace("\N{MINUS SIGN}", "-")
    text = text.replace(",", ".") if decimal_comma else text
    if len(text) > MAX_DIGITS or not _FLOAT.fullmatch(text):
        return cell
    if _INTEGER.fullmatch(text):
        return int(text)
    return number(float(text)) if math.isfinite(float(text)) else cell

"""Cuts CSV or TSV text into a header and columns, and finds its cells again for messages."""

from __future__ import annotations

import csv
import io
import re
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice

from blogc.diagnostics import Source, Span
from blogc.frontend.faults import Fault, Report, counted, shortened

SEPARATORS = ",\t;|"
TITLE_LINES = 50  # the most that may stand above the header
MAX_CELLS = 20_000_000
HEADER = -1  # as the number of a row


@dataclass(frozen=True, eq=False, slots=True)
class Grid:
    source: Source
    separator: str
    header: Sequence[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    """The line, from 0, on which each row starts, and then that of the header."""

    def span(self, row: int, column: int) -> Span:
        return _cell(self.source, self.separator, self.lines[row], column)

    def fault(self, row: int, column: int, message: str, help: str = "") -> Fault:
        place = f"row {self.lines[row] + 1}, column {shortened(self.header[column])}"
        return Fault(f"{place}: {message}", self.span(row, column), help)


def read(source: Source, is_heading: Callable[[str], bool], report: Report) -> Grid:
    """The header is the line, and the separator the one, that give the most known headings."""
    top = list(islice(io.StringIO(source.text), TITLE_LINES))
    candidates = [
        (sum(map(is_heading, cells)), -line, len(cells), separator)
        for line, text in enumerate(top)
        for separator in SEPARATORS
        if any(cells := [cell.strip().strip('"') for cell in text.split(separator)])
    ]
    if not candidates:
        raise Fault("this table is empty", Span(source, 0, 0))
    _, first, _, separator = max(candidates, key=lambda candidate: candidate[:3])
    (header, *rows), (header_line, *lines) = _records(source, separator, -first)
    width = len(header)
    for line, text in enumerate(top[:header_line]):
        if width > 1 and sum(bool(cell.strip()) for cell in text.split(separator)) >= width:
            message = "this row is above the header, and is left out"
            report.warn(message, _cell(source, separator, line, 0))
    for row, line in zip(rows, lines, strict=True):
        if len(row) != width:
            if any(row[width:]) or (len(row) == 1 and line == lines[-1]):
                message = f"row {line + 1} has {counted(len(row), 'cell')}, and the header {width}"
                help = f"put quotes round a cell that holds {separator!r}, and leave out notes"
                raise Fault(message, _cell(source, separator, line, min(width, len(row) - 1)), help)
            row[:] = [*row, *[""] * width][:width]
    columns = list(zip(*rows, strict=True)) or [()] * width
    return Grid(source, separator, header, columns, [*lines, header_line])


def _records(source: Source, separator: str, first: int) -> tuple[list[list[str]], list[int]]:
    """The rows from a line on, less empty ones, comments and repeats of the header."""
    text = islice(io.StringIO(source.text), first, None)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    lines: list[int] = []
    line, cells = first, 0
    try:
        for record in reader:
            row = [cell.strip() for cell in record]
            comment = bool(rows) and 0 < len(row) < len(rows[0]) and row[0].startswith("#")
            if any(row) and not comment and (not rows or row != rows[0]):
                rows.append(row)
                lines.append(line)
                if (cells := cells + max(len(row), len(rows[0]))) > MAX_CELLS:
                    raise csv.Error(f"a table may have at most {MAX_CELLS:,} cells")
            if first + reader.line_num > line + 1 and record[-1].endswith("\n"):
                raise csv.Error("a quote that opens here is not closed")
            line = first + reader.line_num
    except csv.Error as error:
        raise Fault(f"row {line + 1}: {error}", _cell(source, separator, line, 0)) from None
    if not rows:
        raise Fault("this table is empty", Span(source, 0, 0))
    return rows, lines


@lru_cache(4)
def _line_starts(source: Source) -> Sequence[int]:
    return array("q", accumulate(map(len, io.StringIO(source.text)), initial=0))


def _cell(source: Source, separator: str, line: int, column: int) -> Span:
    starts = _line_starts(source)
    start = starts[min(line, len(starts) - 1)]
    field = rf'(?: *"[^"]*")*[^{separator}\n]*'
    pattern = re.compile(rf"(?:{field}[{separator}]){{0,{column}}}({field})")
    found = pattern.match(source.text, start)
    assert found
    return Span(source, *found.span(1))

"""Constants, and the data and code that a program takes from outside its text."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from blogc.diagnostics import Span


@dataclass(frozen=True, slots=True)
class Matrix:
    rows: int
    columns: int
    doubles: bytes = field(repr=False)
    """Row by row."""

    @staticmethod
    def of(rows: Sequence[Sequence[float]]) -> Matrix:
        cells = array("d", (cell + 0.0 for row in rows for cell in row))
        return Matrix(len(rows), len(rows[0]), cells.tobytes())

    def tolist(self) -> list[list[float]]:
        cells, width = array("d", self.doubles).tolist(), self.columns
        return [cells[start : start + width] for start in range(0, len(cells), width)]

    def __str__(self) -> str:
        return f"[{'; '.join(', '.join(map(repr, row)) for row in self.tolist())}]"


Value = bool | int | float | str | Matrix | None
"""A constant. A Timestep is its number, and a distinct object its position in its type."""


@dataclass(frozen=True, eq=False, slots=True)
class Table:
    """A function's results by its arguments. A set is a tuple."""

    name: str
    results: Mapping[tuple[Value, ...], Any] = field(repr=False)
    default: Any
    total: bool
    """It never gives null."""


@dataclass(frozen=True, eq=False, slots=True)
class Rows:
    """Values, none of them null, for the variables of a statement that is repeated."""

    values: Sequence[tuple[Value, ...]] = field(repr=False)
    place: Callable[[int], Span] = field(repr=False)
    """Where a row was given."""


@dataclass(frozen=True, slots=True)
class Plugin:
    """A Python function, or an object with `sample` and `log_density`."""

    name: str
    code: Any = field(compare=False, repr=False)
    path: str = ""
    """Of the file that it was loaded from, if it was."""

"""Values as tables spell them. A cell that cannot be read raises ValueError with the reason."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal

from blogc import ir
from blogc.library.functions import MAX_INTEGER

MISSING = frozenset(("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>"))
NUMERIC = (ir.REAL, ir.INTEGER, ir.NATURAL, ir.TIMESTEP)

_TRUTHS = dict.fromkeys(("true", "yes", "t", "y", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "f", "n", "0", "0.0"), False)
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,4})?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,][0-9]{3})+")
_WITH_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether some comma in these numbers cannot be a mark for thousands."""
    return any("," in c and _WITH_COMMA.fullmatch(c) and not _GROUPED.fullmatch(c) for c in cells)


def reader(of: ir.Type, *, decimal_comma: bool) -> Callable[[str], ir.Value]:
    def plain(cell: str) -> str:
        if decimal_comma and "." in cell:
            raise ValueError("has a point, while other numbers here have a decimal comma")
        if not decimal_comma and "," in cell:
            raise ValueError("has a comma: write numbers without marks for thousands")
        number = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(number):
            raise ValueError("is not a number")
        return number

    def real(cell: str) -> float:
        if not math.isfinite(value := float(plain(cell))):
            raise ValueError("is too large for a Real")
        return value + 0.0

    def whole(cell: str) -> int:
        value = Decimal(plain(cell.removeprefix("@") if of == ir.TIMESTEP else cell))
        if _GROUPED.fullmatch(cell) or value != value.to_integral_value():
            raise ValueError("is not a plain whole number")
        if abs(value) > MAX_INTEGER or (value < 0 and of != ir.INTEGER):
            raise ValueError(f"is out of range for {of}")
        return int(value)

    readers: dict[ir.Type, Callable[[str], ir.Value]] = {
        ir.BOOLEAN: _truth,
        ir.STRING: str,
        ir.REAL: real,
        **dict.fromkeys(NUMERIC[1:], whole),
    }
    return readers.get(of) or (lambda cell: _matrix(cell, of))


def _truth(cell: str) -> bool:
    if cell.lower() not in _TRUTHS:
        raise ValueError("is not a Boolean: write true or false, yes or no, or 1 or 0")
    return _TRUTHS[cell.lower()]


def _matrix(cell: str, of: ir.Type) -> ir.Matrix:
    real = reader(ir.REAL, decimal_comma=False)
    try:
        rows = [
            [float(real(x) or 0) for x in row.replace(",", " ").split()]  # type: ignore[arg-type]
            for row in cell.removeprefix("[").removesuffix("]").split(";")
        ]
    except ValueError:
        rows = [[]]
    if {len(row) for row in rows} != {len(rows[0]) or None}:
        raise ValueError("is not a matrix such as [1, 2; 3, 4]")
    if of == ir.INTEGERS and any(x % 1 for row in rows for x in row):
        raise ValueError("must hold whole numbers")
    return ir.Matrix.of(rows if of == ir.MATRIX else [[x] for row in rows for x in row])

"""`loadRealMatrix`. A message never quotes the file, since a model may name any that it likes."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from blogc import ir
from blogc.frontend.blog.conversions import convert
from blogc.frontend.blog.fixed_values import FixedValues
from blogc.frontend.faults import Fault
from blogc.library.shapes import BAD_SIZE, MAX_CELLS

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

MAX_BYTES = 30 * MAX_CELLS


def load(context: Context, path: ir.Expr) -> ir.Const:
    path = convert(path, ir.STRING, "the first argument of loadRealMatrix")
    name = str(FixedValues(context.scope).require(path, {}, "a file's name").value)
    try:
        places = Path(path.span.source.name).parent / name, Path(name)
        if (file := next(filter(Path.is_file, places), None)) is None:
            raise ValueError("there is no such file beside the model or in the working folder")
        context.scope.files.add(str(file))
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(BAD_SIZE)
        matrix = _parse(file.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, ValueError) as error:
        raise Fault(f"{name}: {getattr(error, 'strerror', error)}", path.span) from None
    return ir.Const(ir.MATRIX, matrix, span=path.span)


def _parse(text: str) -> ir.Matrix:
    """Cells are parted by spaces, or else by commas."""
    rows: list[list[float]] = []
    for number, line in enumerate(text.splitlines(), 1):
        cells = line.partition("#")[0].split()
        if len(cells) == 1 or any(cell.endswith(",") for cell in cells):
            cells = " ".join(cells).split(",")
        if cells:
            rows.append([_number(cell, number, place) for place, cell in enumerate(cells, 1)])
            if len(cells) != len(rows[0]):
                raise ValueError(f"line {number} has {len(cells)} cells, not {len(rows[0])}")
    if not rows or len(rows) * len(rows[0]) > MAX_CELLS:
        raise ValueError(BAD_SIZE)
    return ir.Matrix.of(rows)


def _number(cell: str, line: int, column: int) -> float:
    try:
        if math.isfinite(number := float(cell)):
            return number
    except ValueError:
        pass
    raise ValueError(f"line {line}, cell {column} is not a finite number")

"""What a user hands in, as text: model files, tables, and evidence or queries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Source, UsageError

BLOG_SUFFIXES = (".blog", ".dblog", ".mblog", ".eblog", ".qblog")
LOGIC_SUFFIXES = (".pl", ".lpad", ".cpl", ".plp")
SUFFIXES = BLOG_SUFFIXES + LOGIC_SUFFIXES
MAX_PROGRAM_CHARACTERS = 20_000_000
MAX_TABLE_CHARACTERS = 200_000_000
Texts = str | Iterable[str]


def program(path: Path) -> Source:
    if path.is_file() and path.suffix.lower() not in SUFFIXES:
        hint = "give a table with --data" if path.suffix.lower() in (".csv", ".tsv") else ""
        message = f"{path}: not a BLOG file or a logic program, which end in {' '.join(SUFFIXES)}"
        raise UsageError(f"{message}\n  help: {hint}" if hint else message)
    return _read(path, MAX_PROGRAM_CHARACTERS, "UTF-8")


def tables(given: Any) -> list[Source]:
    return [_table(table, number) for number, table in enumerate(several(given), 1)]


def named_tables(given: Any) -> list[Source]:
    """For a logic program, in which a table's name is that of its predicate.

    A file that is named twice is read once, as a fact that is stated twice is likelier.
    """
    if isinstance(given, Mapping):
        return [Source(f"{name}.csv", _table(table, 1).text) for name, table in given.items()]
    if not all(isinstance(table, str | os.PathLike) for table in several(given)):
        raise UsageError('a DataFrame needs the name of its predicate, as in data={"road": frame}')
    return tables([*{os.path.realpath(path): path for path in several(given)}.values()])


def texts(given: Texts) -> list[str]:
    """A dictionary is refused: its keys alone would read as evidence that each is true."""
    found = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if isinstance(given, Mapping) or not all(isinstance(text, str) for text in found):
        raise UsageError('evidence and queries are strings, as in ["f(x) = v"]')
    return found


def several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _table(table: Any, number: int) -> Source:
    """A DataFrame is read as the CSV that it writes, so that both mean the same."""
    if isinstance(table, str | os.PathLike):
        source = _read(Path(table), MAX_TABLE_CHARACTERS, "CSV in UTF-8")
    elif hasattr(table, "convert_dtypes"):  # pandas, where a gap makes floats of whole numbers
        table = table.apply(_with_matrices)
        text = table.convert_dtypes().to_csv(index=any(table.index.names), lineterminator="\n")
        source = Source(f"<data {number}>", text)
    elif hasattr(table, "write_csv"):  # Polars
        source = Source(f"<data {number}>", table.write_csv())
    else:
        raise UsageError("data must be the path of a CSV or TSV file, or a DataFrame")
    if len(source.text) > MAX_TABLE_CHARACTERS:
        raise ModelError(Diagnostic(f"{source.name}: a table may have at most 200 MB", NOWHERE))
    return source


def _with_matrices(column: Any) -> Any:
    """pandas would write an array with its digits cut short. A flat one is a column vector."""

    def is_array(cell: Any) -> bool:
        return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0

    def text(cell: Any) -> Any:
        if not is_array(cell):
            return cell
        rows = (row if is_array(row) else [row] for row in cell)
        return f"[{'; '.join(', '.join(map(str, row)) for row in rows)}]"

    return column.map(text) if column.dtype == object and any(map(is_array, column)) else column


def _read(path: Path, limit: int, form: str) -> Source:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return Source(str(path), file.read(limit + 1))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ModelError(
            Diagnostic(f"{path}: not UTF-8 text: save it as {form}", NOWHERE)
        ) from None

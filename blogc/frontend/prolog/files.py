"""Finds and reads the files that a program consults."""

from __future__ import annotations

import os
from pathlib import Path

from blogc.diagnostics import Source, Span
from blogc.frontend.faults import Fault, shortened
from blogc.frontend.prolog.statements import MAX_SOURCE
from blogc.frontend.prolog.writer import write
from blogc.ir.terms import String, Term, operands

SUFFIXES = (".pl", ".lpad", ".cpl", ".plp")


def consulted(specification: Term, span: Span) -> Source:
    """The file that a directive at `span` names, relative to the directive's own."""
    parts = [x.text if isinstance(x, String) else x for x in operands(specification, "/")]
    if not all(type(part) is str and part.isprintable() for part in parts):
        raise Fault(f"{shortened(write(specification))} is not the name of a file", span)
    name = "/".join(parts)
    if name.lower().endswith(".py"):
        raise Fault("a Python module cannot be used", span, "write its predicates in Prolog")
    exact = name.lower().endswith(SUFFIXES)
    base = os.path.join(os.path.dirname(span.source.name), name)
    for path in [base] if exact else [base + suffix for suffix in SUFFIXES]:
        if os.path.isfile(path):
            return _read(path, span)
    if os.path.isfile(base):
        message = f"{base} is not a logic program, which ends in {' '.join(SUFFIXES)}"
        raise Fault(message, span, "give a table with --data")
    raise Fault(f"there is no file {base}{'' if exact else SUFFIXES[0]}", span)


def identity(source: Source) -> tuple[str, str]:
    """Equal for two readings of one file."""
    is_file = os.path.isfile(source.name)
    return os.path.realpath(source.name) if is_file else source.name, source.text


def _read(path: str, span: Span) -> Source:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return Source(str(Path(path)), file.read(MAX_SOURCE + 1))
    except OSError as error:
        raise Fault(f"{path}: {error.strerror}", span) from None
    except UnicodeDecodeError:
        raise Fault(f"{path} is not UTF-8 text", span) from None

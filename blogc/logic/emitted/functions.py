"""A predicate whose clauses are one Python function."""

from __future__ import annotations

import linecache
import traceback
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from blogc.diagnostics import NOWHERE, Source, Span
from blogc.ir.terms import Term
from blogc.logic.effort import tick
from blogc.logic.errors import FAULTS, placed
from blogc.logic.procedures import Procedure
from blogc.logic.scene import Goals


class Function(Procedure):
    """Its faults are placed at their lines. Once `assert` has changed it, its clauses run."""

    def resolve(self, args: Sequence[Term], trying: list[Span] | None = None) -> Goals:
        return self._running(args) if self.code else super().resolve(args, trying)

    def _running(self, args: Sequence[Term]) -> Goals:
        assert self.code
        try:
            tick()
            yield from self.code(*args)
        except FAULTS as error:
            raise placed_in(error, self.span.source.name) from None


def placed_in(error: Exception, path: str) -> Exception:
    """At the last line of a file that it passed through, unless it has a place already."""
    span = getattr(error, "span", NOWHERE)
    if span is NOWHERE:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == path]
        span = line_span(path, lines[-1]) if lines else span
    return placed(error, span)


def line_span(path: str, line: int) -> Span:
    """NOWHERE if the file cannot be read."""
    source, starts = _source(path)
    if line >= len(starts):
        return NOWHERE
    text = source.text[starts[line - 1] : starts[line]].rstrip()
    return Span(source, starts[line - 1] + len(text) - len(text.lstrip()), starts[line] - 1)


@lru_cache(maxsize=8)
def _source(path: str) -> tuple[Source, list[int]]:
    lines = linecache.getlines(path)
    return Source(path, "".join(lines)), [0, *accumulate(map(len, lines))]

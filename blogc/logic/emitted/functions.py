"""A predicate whose clauses are one Python function."""

from __future__ import annotations

import linecache
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from blogc.diagnostics import NOWHERE, Source, Span
from blogc.ir.terms import Term
from blogc.logic.effort import Exhausted, tick
from blogc.logic.errors import LogicError, placed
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
        except (LogicError, Exhausted, ArithmeticError, RecursionError) as error:
            span, inner = getattr(error, "span", NOWHERE), error.__traceback__
            if span is NOWHERE and inner and (inner := inner.tb_next):
                own = inner.tb_frame.f_code.co_filename == self.span.source.name
                span = line_span(self.span.source.name, inner.tb_lineno) if own else self.span
            raise placed(error, span) from None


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

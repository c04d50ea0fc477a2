"""What goes wrong while a goal runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Span
from blogc.frontend import prolog
from blogc.ir.terms import Indicator, Term
from blogc.logic.effort import MAX_STEPS, Exhausted
from blogc.runtime.limits import TOO_DEEP

ENDLESS = f"this goal does not end: the limit is {MAX_STEPS:,} steps in one world"


class LogicError(Exception):
    """`catch/3` sees it as `term`. Uncaught, it is reported at the goal that raised it."""

    def __init__(self, message: str, term: Term = None, *, help: str = "") -> None:
        super().__init__(message)
        self.message, self.term, self.help = message, term, help
        self.span: Span = NOWHERE
        """Of the innermost clause of the user's that it passed through."""
        self.goal: Indicator | None = None
        """What that clause was calling, if that is known."""


class ProgramFault(LogicError):
    """A fault of the program whatever the world, which `catch/3` does not hide."""


FAULTS = (LogicError, Exhausted, ArithmeticError, RecursionError)


def placed(error: Exception, span: Span) -> Exception:
    """A `LogicError` or an `Exhausted`, at `span` unless it has a place already."""
    if isinstance(error, RecursionError):
        error = Exhausted(TOO_DEEP)
    elif isinstance(error, ArithmeticError):
        error = LogicError(f"arithmetic failed: {error}")
    if getattr(error, "span", NOWHERE) is NOWHERE:
        error.span = span  # type: ignore[attr-defined]
    return error.with_traceback(None)


def diagnostic(error: Exception) -> Diagnostic:
    span = getattr(error, "span", NOWHERE)
    if not isinstance(error, LogicError):
        return Diagnostic(str(error) or ENDLESS, span)
    if error.goal and span is not NOWHERE:
        span = prolog.locate(span, error.goal)
    return Diagnostic(error.message, span, help=error.help)


@contextmanager
def located(span: Span = NOWHERE) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise ModelError(diagnostic(placed(error, span))) from None

"""What goes wrong while a goal runs."""

from __future__ import annotations

from blogc.diagnostics import NOWHERE, Span
from blogc.ir.terms import Indicator, Term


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

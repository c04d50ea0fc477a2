"""Collects the faults of a program, at most one for each statement, to report them together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from blogc.diagnostics import Diagnostic, Label, ModelError, Source, Span

MAX_DIAGNOSTICS = 20


class Fault(Exception):
    """Abandons the statement being read."""

    def __init__(
        self, message: str, span: Span, help: str = "", labels: tuple[Label, ...] = ()
    ) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(message, span, labels, help)


class AlreadyReported(Exception):
    """Abandons a statement in silence, because it uses a declaration that has a fault."""


def unsupported(what: str, span: Span) -> Fault:
    """`what` is a plural."""
    return Fault(f"{what} are not supported yet", span)


def repeated(message: str, span: Span, first: Span, help: str = "") -> Fault:
    return Fault(message, span, help, (Label(first, "first here"), Label(span, "again here")))


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str], joint: str = "or") -> str:
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def shortened(text: str) -> str:
    """A piece of source, fit to quote in a message."""
    text = " ".join(text[:200].split())
    return text if len(text) <= 40 else text[:37] + "..."


class Report:
    def __init__(self, sources: Sequence[Source], warnings: Sequence[Diagnostic] = ()) -> None:
        self._order = {source.name: place for place, source in enumerate(sources)}
        self._errors: list[Diagnostic] = []
        self._warnings = dict.fromkeys(warnings)

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(sorted(self._warnings, key=self._position))

    def warn(self, message: str, span: Span, help: str = "") -> None:
        if len(self._warnings) < MAX_DIAGNOSTICS:
            self._warnings[Diagnostic(message, span, help=help, warning=True)] = None

    def add(self, fault: Fault) -> None:
        if fault.diagnostic not in self._errors:
            self._errors.append(fault.diagnostic)
        if len(self._errors) >= MAX_DIAGNOSTICS:
            self.raise_errors()

    @contextmanager
    def statement(self, span: Span) -> Iterator[None]:
        """Records the fault that ends the block, if any, and carries on after it."""
        try:
            yield
        except Fault as fault:
            self.add(fault)
        except AlreadyReported:
            pass
        except RecursionError:
            self.add(Fault("this statement is nested too deeply", span))

    def raise_errors(self) -> None:
        if self._errors:
            raise ModelError(*sorted(self._errors, key=self._position)) from None

    def _position(self, diagnostic: Diagnostic) -> tuple[int, int]:
        return self._order.get(diagnostic.span.source.name, -1), diagnostic.span.start

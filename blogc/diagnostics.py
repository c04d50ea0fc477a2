"""Places in source text, messages about them, and the exceptions that carry those messages."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

EXCERPT_WIDTH = 110


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Span:
    """The characters `start` up to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


NOWHERE = Span(Source("<built-in>", ""), 0, 0)


@dataclass(frozen=True, slots=True)
class Label:
    span: Span
    text: str = ""


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A message about `span`. If there are `labels`, they are shown in place of that span."""

    message: str
    span: Span
    labels: tuple[Label, ...] = ()
    help: str = ""
    warning: bool = False

    def __str__(self) -> str:
        message = f"warning: {self.message}" if self.warning else self.message
        lines = [message if self.span is NOWHERE else f"{self.span}: {message}"]
        labels = [label for label in self.labels or [Label(self.span)] if label.span is not NOWHERE]
        gutter = max((len(str(label.span.line)) for label in labels), default=0) + 2
        source = self.span.source
        for label in labels:
            if label.span.source != source:
                source = label.span.source
                lines.append(f"  in {source.name}:")
            lines += _excerpt(label, gutter)
        if self.help:
            lines.append(f"  help: {self.help}")
        return "\n".join(map(printable, lines))


def _excerpt(label: Label, gutter: int) -> list[str]:
    """The label's source line, cut to fit, above a row of carets."""
    span = label.span
    before = span.source.text[span.start - span.column + 1 : span.start]
    rest = span.source.text[span.start : span.start + EXCERPT_WIDTH + 1].split("\n")[0]
    if len(before + rest) > EXCERPT_WIDTH and len(before) > EXCERPT_WIDTH // 2:
        before = "..." + before[-EXCERPT_WIDTH // 2 :]
    if len(before + rest) > EXCERPT_WIDTH:
        rest = rest[: EXCERPT_WIDTH - len(before)] + "..."
    carets = "^" * max(1, min(span.end - span.start, len(rest)))
    return [
        f"{span.line:>{gutter}} | {before}{rest}".rstrip(),
        f"{'':>{gutter}} | {' ' * len(before)}{carets} {label.text}".rstrip(),
    ]


def printable(text: str) -> str:
    """One line of `text`, with a space for each character that could steer a terminal."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(c)[0] in "CZ" else c for c in text)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint that names the nearest of `known`, or "" if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known if candidate != name}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"did you mean {by_folded[nearest[0]]}?" if nearest else ""


class BlogcError(Exception):
    """The base of every error that blogc raises on purpose."""

    exit_status = 1


class ModelError(BlogcError):
    """One or more faults in a program or its evidence, each with its location."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class UnsuitedError(ModelError):
    """A sound model that a method or form cannot be right for, at the line that rules it out."""


class UsageError(BlogcError):
    """A request that cannot be met as asked, such as a target that is not installed."""

    exit_status = 2


class InferenceError(BlogcError):
    """Sampling ended without a trustworthy answer."""

    exit_status = 3

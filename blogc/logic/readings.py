"""The figures to report for a question, which depend on the answers that its goals can have."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from blogc.frontend.prolog import write
from blogc.ir.terms import NIL, Symbolic, Term, is_compound, split_list, variant
from blogc.logic.arithmetic import value
from blogc.logic.errors import LogicError
from blogc.logic.machine import subsumes
from blogc.runtime.target import Kind

Path = tuple[int, ...]
"""Places in lists within lists."""


@dataclass(frozen=True, slots=True)
class Reading:
    """Whether a goal holds, or has one `instance`. Or the part of its answer at a `path`."""

    text: str
    ask: int
    kind: Kind = "label"
    instance: Hashable = None
    term: Term = field(default=None, compare=False)
    """Of the instance."""
    path: Path | None = None

    @staticmethod
    def of_instance(text: str, ask: int, term: Term) -> Reading:
        return Reading(text, ask, "label", variant(term, {}), term)

    def of(self, answer: Any) -> Any:
        if self.path is None:
            if self.instance is None or self.instance in answer:
                return bool(answer)
            return any(type(t) is list and subsumes(t, self.term) for t in answer.values())
        if (part := at(answer, self.path)) is None:
            return None
        if self.kind == "label":
            return write(part)
        try:
            return part if isinstance(part, float | Symbolic) else value(part)
        except LogicError as error:
            raise LogicError(f"{self.text} must be a number: {error.message}") from None


def at(term: Term, path: Path) -> Term:
    """None if it has no such part."""
    for place in path:
        items = split_list(term)[0]
        term = items[place] if place < len(items) else None
    return term


def paths(terms: Iterable[Term]) -> list[Path]:
    """To all that is not a list, in any of them."""
    return sorted({path for term in terms for path in _paths(term)})


def _paths(term: Term) -> Iterator[Path]:
    items, end = split_list(term)
    if type(end) is str and end == NIL:
        yield from ((place, *rest) for place, item in enumerate(items) for rest in _paths(item))
    else:
        yield ()


def leaves(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        if is_compound(term := pending.pop()):
            pending += term[1:]
        else:
            yield term

"""Finds a call in a clause's text again, for messages."""

from __future__ import annotations

from blogc.diagnostics import Span
from blogc.frontend.prolog import literals
from blogc.frontend.prolog.operators import Operators
from blogc.frontend.prolog.tokens import Token, clause_tokens
from blogc.ir.terms import Indicator

_NECKS = (":-", "<-", ":=", "-->")


def locate(clause_span: Span, wanted: Indicator) -> Span:
    """The name in the body's first call of `wanted`, or else the clause. A goal is all body."""
    tokens = clause_tokens(clause_span.source.text, clause_span.start, clause_span.end)
    neck = next((place for place, token in enumerate(tokens) if token[1] in _NECKS), -1)
    return _first(clause_span, tokens, neck + 1, wanted)


def locate_anywhere(clause_span: Span, wanted: Indicator) -> Span:
    tokens = clause_tokens(clause_span.source.text, clause_span.start, clause_span.end)
    return _first(clause_span, tokens, 0, wanted)


def _first(span: Span, tokens: list[Token], start: int, wanted: Indicator) -> Span:
    """Failing the right arity, the name alone will do: `call/N` and grammar rules add arguments."""
    name, arity = wanted
    places = [place for place in range(start, len(tokens) - 1) if _spells(tokens[place], name)]
    if not places:
        return span
    arities, depths = _shape(tokens)
    bare = 2 if name in Operators().infix else 0
    best = min(places, key=lambda place: (arities.get(place, bare) != arity, depths[place] > 0))
    return Span(span.source, *tokens[best][2:])


def _spells(token: Token, name: str) -> bool:
    try:
        return (literals.unquoted(token[1]) if token[0] == "QUOTED" else token[1]) == name
    except ValueError:
        return False


def _shape(tokens: list[Token]) -> tuple[dict[int, int], list[int]]:
    """The arity of each functor, by place, and the number of functors that enclose each token."""
    arities: dict[int, int] = {}
    depths = []
    opened: list[int | None] = []
    depth = 0
    for place, (kind, _, start, _) in enumerate(tokens):
        depths.append(depth)
        if kind in ("(", "[", "{"):
            before = tokens[place - 1]
            functor = kind == "(" and before[3] == start and before[0] in ("WORD", "QUOTED")
            opened.append(place - 1 if functor else None)
            if functor:
                arities[place - 1] = 1
                depth += 1
        elif kind in (")", "]", "}") and opened:
            depth -= opened.pop() is not None
        elif kind == "," and opened and opened[-1] is not None:
            arities[opened[-1]] += 1
    return arities, depths

"""Cuts source text into statements, each a list of tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from blogc.diagnostics import Span
from blogc.frontend.lalr import Token

MAX_NESTING = 150
MAX_TOKENS = 1_000_000  # in one statement

STATEMENT_KEYWORDS = ("type", "distinct", "guaranteed", "random", "fixed", "origin", "obs", "query")
_OTHER_KEYWORDS = (
    "extern",
    "if",
    "then",
    "elseif",
    "else",
    "case",
    "in",
    "for",
    "forall",
    "exists",
)
KEYWORDS = {word: word for word in STATEMENT_KEYWORDS + _OTHER_KEYWORDS}
KEYWORDS |= {"nonrandom": "fixed", "generating": "origin"}
_CONSTANTS = ("true", "false", "null")

FAULTS = {
    "OPEN_COMMENT": "this comment is never closed",
    "OPEN_STRING": "this string is not closed on its line",
    "STRAY": "this character has no meaning in BLOG",
    "TOO_DEEP": f"brackets are nested more than {MAX_NESTING} deep here",
    "TOO_LONG": "this statement is too long",
}
"""The kinds of token that no rule accepts."""

_TOKEN = re.compile(
    r"""
    (?: [\s\ufeff\u200b]+ | //[^\r\n]* | /\*.*?\*/ )*+
    (?: (?P<NAME> [A-Za-z_][A-Za-z0-9_]* (?:\.[A-Za-z_][A-Za-z0-9_]*)*+ )
      | (?P<OPEN_COMMENT> /\*.* )
      | (?P<mark> [(),;\[\]] | -> | => | [=!<>]= | \.\.\. | \.(?=[A-Za-z_]) | [-+*/%^&|!=<>~\#:{}] )
      | (?P<REAL> (?:[0-9]++\.[0-9]*|\.[0-9]+) (?:[eE][-+]?[0-9]+)? | [0-9]++[eE][-+]?[0-9]+ )
      | (?P<INTEGER> [0-9]+ )
      | (?P<TIMESTEP> @[0-9]+ )
      | (?P<STRING> "(?:[^"\\\r\n]|\\[^\r\n])*+" | '(?:[^'\\\r\n]|\\[^\r\n])*+' )
      | (?P<OPEN_STRING> ["'][^\r\n;]* )
      | (?P<STRAY> . )
      | \Z )
    """,
    re.VERBOSE | re.DOTALL,
)
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def scan(text: str, start: int, end: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(text, start, end):
        if (group := match.lastgroup) is None:
            return
        kind = group
        if group == "mark":
            kind = match[group]
        elif group == "NAME":
            word = match[group]
            kind = word if word in _CONSTANTS else KEYWORDS.get(word.lower(), group)
        yield kind, match.start(group), match.end()


def normalised(span: Span, names: Mapping[str, str] | None = None) -> str:
    """The text without comments, with one space wherever its tokens are apart, and with any
    of `names` replaced."""
    text, pieces, last = span.source.text, [], span.start
    for _, start, end in scan(text, span.start, span.end):
        head, dot, slots = text[start:end].partition(".")
        called = text.startswith("(", end) and not dot
        word = text[start:end] if called or not names else names.get(head, head) + dot + slots
        pieces.append(f"{' ' if start > last else ''}{word}")
        last = end
    return "".join(pieces)


def statements(text: str) -> Iterator[list[Token]]:
    """A `;` ends a statement, unless it parts the rows of a matrix or the clauses of a body."""
    tokens: list[Token] = []
    depth = squares = 0
    for token in scan(text, 0, len(text)):
        kind = token[0]
        if tokens and tokens[-1][0] == ";":
            if kind in ("else", "elseif", "}", ";"):
                tokens.pop()
            elif squares <= 0 or kind in STATEMENT_KEYWORDS:
                yield tokens
                tokens, depth, squares = [], 0, 0
        if kind in _DEPTH:
            depth += _DEPTH[kind]
            squares += _DEPTH[kind] if kind in "[]" else 0
        if depth > MAX_NESTING or len(tokens) > MAX_TOKENS:
            yield [*tokens, ("TOO_DEEP" if depth > MAX_NESTING else "TOO_LONG", *token[1:])]
            return
        if tokens or kind != ";":
            tokens.append(token)
    if tokens:
        yield tokens


def mark_observed_value(tokens: list[Token]) -> None:
    """In evidence, the last `=` outside brackets parts the two sides. Others are equality."""
    depth = 0
    found = None
    for place, (kind, _, _) in enumerate(tokens):
        if kind in _DEPTH:
            depth += _DEPTH[kind]
        elif depth == 0 and kind == "=":
            found = place
        elif depth == 0 and (kind == "for" or (place and kind in ("obs", "query"))):
            break
    if found is not None:
        tokens[found] = ("_IS", *tokens[found][1:])


def unclosed(tokens: list[Token]) -> Token | None:
    """The innermost bracket that is still open after `tokens`."""
    opened: list[Token] = []
    for token in tokens:
        if _DEPTH.get(token[0]) == 1:
            opened.append(token)
        elif token[0] in _DEPTH and opened:
            opened.pop()
    return opened[-1] if opened else None

"""Cuts Prolog text into tokens.

lark compiles `tokens.lark`. Its patterns are cached and run from here, since lark's own loop takes
three times as long, and importing lark takes longer than reading a small program.
"""

from __future__ import annotations

import functools
import hashlib
import re
from pathlib import Path

from blogc import cache

Token = tuple[str, str, int, int]
"""Kind, text, start and end. The kind is a terminal's name, or a punctuation mark itself."""
END = "END"
EOF = "EOF"


def clause_tokens(text: str, start: int, stop: int | None = None) -> list[Token]:
    """Those up to the next full stop. The last is `END`, or `EOF` if the text runs out."""
    tokens: list[Token] = []
    for match in _pattern().finditer(text, start, len(text) if stop is None else stop):
        kind = match.lastgroup or ""
        if kind != "LAYOUT":
            spelling = match[0]
            tokens.append((spelling if kind == "PUNCTUATION" else kind, spelling, *match.span()))
            if kind == END:
                return tokens
    end = tokens[-1][3] if tokens else start
    return [*tokens, (EOF, "", end, end)]


def is_variable(word: str) -> bool:
    return word[0] == "_" or word[0].isupper()


@functools.cache
def _pattern() -> re.Pattern[str]:
    grammar = Path(__file__).with_name("tokens.lark").read_text("utf-8")
    name = f"tokens-{hashlib.sha256(grammar.encode()).hexdigest()[:24]}.txt"
    if (content := cache.load(name)) is None:
        content = _compile(grammar).encode()
        cache.store(name, content)
    return re.compile(content.decode())


def _compile(grammar: str) -> str:
    from lark import Lark

    terminals = Lark(grammar, parser=None, lexer="basic").terminals
    patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in terminals}
    order = [name for name in re.findall(r"(?m)^([A-Z_]+):", grammar) if name in patterns]
    return "|".join(f"(?P<{name}>{patterns[name]})" for name in order)

"""The values of numbers and quoted text. A malformed one raises ValueError with the reason."""

from __future__ import annotations

import math
import re
import sys

from blogc.ir.terms import Term, number

MAX_DIGITS = 4000
CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}

_ESCAPED = CONTROLS | {"e": "\x1b", "s": " ", "\n": ""} | {mark: mark for mark in "\\'\"`"}
_ESCAPE = re.compile(
    r"""\\(?:x[0-9a-fA-F]+\\?|[0-7]+\\?|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|c\s*|\r\n|.)|''|""|``""",
    re.DOTALL,
)


def numeral(text: str) -> Term:
    if len(text) > MAX_DIGITS:
        raise ValueError(f"a number may have at most {MAX_DIGITS:,} digits")
    if text.isdigit():
        return int(text)
    if text.startswith("0'"):
        if len(character := unquoted(f"'{text[2:]}'")) != 1:
            raise ValueError("0' must be followed by one character")
        return ord(character)
    if text.startswith(("0x", "0o", "0b")):
        return int(text, 0)
    if "'" in text:
        base, digits = text.split("'")
        if not 2 <= int(base) <= 36 or any(int(digit, 36) >= int(base) for digit in digits):
            raise ValueError(f"this is not a number in base {base}")
        return int(digits, int(base))
    if "r" in text:
        return ("rdiv", *map(int, text.split("r")))
    if "Inf" in text or "NaN" in text:
        return math.inf if "Inf" in text else math.nan
    if text.replace("_", "").isdigit():
        return int(text)
    if math.isinf(value := float(text)):
        raise ValueError("this number is too large for a float")
    return number(value)


def unquoted(text: str) -> str:
    """`text` has its quotes."""
    quote = text[0]

    def meaning(match: re.Match[str]) -> str:
        first, rest = match[0][0], match[0][1:]
        if first != "\\":
            return quote if first == quote else match[0]
        if rest in _ESCAPED:
            return _ESCAPED[rest]
        if rest[0] == "c" or rest == "\r\n":
            return ""
        if rest[0] in "01234567":
            return _character(int(rest.rstrip("\\"), 8))
        if len(rest) > 1:
            return _character(int(rest[1:].rstrip("\\"), 16))
        raise ValueError(f"unknown escape \\{rest}: write \\\\ for a backslash")

    return _ESCAPE.sub(meaning, text[1:-1])


def _character(code: int) -> str:
    if code > sys.maxunicode or 0xD800 <= code <= 0xDFFF:
        raise ValueError("an escape here is not the code of a character")
    return chr(code)

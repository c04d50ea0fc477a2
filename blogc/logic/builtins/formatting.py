"""The templates of `format/2`."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Iterator
from decimal import Decimal

from blogc.ir.terms import NIL, Term, split_list
from blogc.logic.arithmetic import FUNCTIONS, value
from blogc.logic.builtins.arguments import (
    error,
    integer,
    known,
    limit_characters,
    natural,
    written,
)
from blogc.logic.builtins.text import character, spelled, text
from blogc.logic.errors import LogicError

PIECE = re.compile(r"([^~]+)|~(\*|`.|[0-9]{1,12})?(.?)", re.DOTALL)
COLUMN_WIDTH = 8
DIGITS = string.digits + string.ascii_lowercase


def formatted(template: Term, arguments: Term) -> str:
    found, end = split_list(arguments)
    waiting = (found if known(end) == NIL else [arguments])[::-1]

    def take() -> Term:
        if not waiting:
            raise _fault("has too few arguments")
        return waiting.pop()

    page = _Page()
    for literal, count, letter in PIECE.findall(spelled(template)):
        n = None
        if count:
            n = natural(take()) if count == "*" else ord(count[1]) if "`" in count else int(count)
            limit_characters(n)
        if letter == "t":
            page.fill(" " if n is None else character(n))
        elif letter == "|":
            page.stop(page.column if n is None else n)
        elif letter == "+":
            page.stop(page.last_stop + (COLUMN_WIDTH if n is None else n))
        else:
            page.add(literal or _directive(letter, n, take))
    if waiting:
        raise _fault("has too many arguments")
    return "".join(page.pieces)


def _fault(problem: str) -> LogicError:
    return error(f"the format {problem}", "format", problem)


def _directive(letter: str, n: int | None, take: Callable[[], Term]) -> str:
    match letter:
        case "w" | "p" | "q" | "k":
            return written(take(), quoted=letter != "w")
        case "a":
            return text(take())
        case "s":
            return spelled(take())
        case "d" | "D":
            sign, digits, _ = Decimal(integer(take())).as_tuple()
            return format(Decimal((sign, digits, -(n or 0))), ",f" if letter == "D" else "f")
        case "f" | "e" | "g":
            x, form = known(value(take())), f".{6 if n is None else n}{letter}"
            exact = type(x) is int and letter == "f"
            return format(Decimal(x) if exact else FUNCTIONS["float", 1](x), form)
        case "r" | "R":
            if n is None or not 2 <= n <= len(DIGITS):
                raise _fault(f"needs a radix from 2 to 36, as in ~8{letter}")
            x = integer(take())
            numeral = "-" * (x < 0) + ("".join(_digits(abs(x), n))[::-1] or "0")
            return numeral.upper() if letter == "R" else numeral
        case "c" | "n":
            return (character(take()) if letter == "c" else "\n") * (1 if n is None else n)
        case "i":
            take()
            return ""
        case "~":
            return "~"
    raise _fault(f"has the unknown directive ~{letter}")


def _digits(x: int, radix: int) -> Iterator[str]:
    while x:
        x, digit = divmod(x, radix)
        yield DIGITS[digit]


class _Page:
    """Text in columns. Padding goes where `fill` was called since the last stop, or else last."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.fills: list[tuple[int, str]] = []
        self.size = self.column = self.last_stop = 0

    def add(self, piece: str) -> None:
        self.size = limit_characters(self.size + len(piece))
        self.pieces.append(piece)
        if "\n" in piece:
            self.column, self.last_stop, self.fills = 0, 0, []
        self.column += len(piece) - piece.rfind("\n") - 1

    def fill(self, char: str) -> None:
        self.fills.append((len(self.pieces), char))
        self.pieces.append("")

    def stop(self, column: int) -> None:
        if not self.fills:
            self.fill(" ")
        room = max(column - self.column, 0)
        self.size = limit_characters(self.size + room)
        share, spare = divmod(room, len(self.fills))
        for rank, (place, char) in enumerate(reversed(self.fills)):
            self.pieces[place] = char * (share + (rank < spare))
        self.column = self.last_stop = self.column + room
        self.fills = []

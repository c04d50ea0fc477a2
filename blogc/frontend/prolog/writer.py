"""Spells terms as SWI-Prolog's `writeq` and `write` do."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from decimal import Decimal

from blogc.frontend.prolog.literals import CONTROLS
from blogc.frontend.prolog.operators import ARGUMENT, CLAUSE, Operators
from blogc.frontend.prolog.tokens import is_variable
from blogc.ir.terms import (
    CONS,
    NIL,
    String,
    Symbolic,
    Term,
    Ungroundable,
    Var,
    deref,
    has_functor,
    is_compound,
    split_list,
)

_STANDARD = Operators()
_SYMBOLS = frozenset("-+*/\\^<>=~:.?@#&$")
_WORD = re.compile(r"[^\W\d]\w*")
_ESCAPES = {character: "\\" + letter for letter, character in CONTROLS.items()} | {"\\": "\\\\"}
# These are operators so that programs can be read. Prolog, and so a user's data, knows none.
_WRITTEN_AS_NAMES = frozenset(("not", "action", "mcaction", "map_query", "abducible"))

_Piece = str | tuple[Term, int, bool]
"""Text, or a term with the highest priority it may have and whether it is an operand."""


class _Infix(str):
    """An operator, which has a space after it if it needs one before."""


def write(
    term: Term,
    *,
    quoted: bool = True,
    names: Mapping[Var, str] | None = None,
    numbervars: bool = False,
    operators: Operators = _STANDARD,
) -> str:
    """With `numbervars`, `'$VAR'(0)` is spelled A, and so on."""
    writer = _Writer(quoted, names or {}, numbervars, operators)
    pending: list[_Piece] = [(term, CLAUSE, False)]
    written: list[str] = []
    last = " "
    while pending:
        piece = pending.pop()
        if not isinstance(piece, str):
            pending += reversed(writer.pieces(*piece))
        elif piece:
            if _would_join(last, piece[0]):
                piece = f" {piece} " if type(piece) is _Infix else f" {piece}"
            written.append(piece)
            last = piece[-1]
    return "".join(written)


class _Writer:
    def __init__(
        self, quoted: bool, names: Mapping[Var, str], numbervars: bool, operators: Operators
    ) -> None:
        self._quoted = quoted
        self._names = names
        self._numbervars = numbervars
        self._operators = operators

    def pieces(self, term: Term, limit: int, operand: bool) -> list[_Piece]:
        term = deref(term)
        if not is_compound(term):
            text = self._simple(term)
            return ["(", text, ")"] if self._is_bracketed(term, limit, operand) else [text]
        if self._priority(term):
            pieces = self._operation(term)
            return ["(", *pieces, ")"] if self._is_bracketed(term, limit, operand) else pieces
        name, *arguments = term
        if name == CONS and len(arguments) == 2:
            items, tail = split_list(term)
            rest: list[_Piece] = [] if tail == NIL else ["|", (tail, ARGUMENT, False)]
            return ["[", *_separated(items), *rest, "]"]
        if name == "{}" and len(arguments) == 1:
            return ["{", (arguments[0], CLAUSE, False), "}"]
        count = deref(term[1]) if self._numbervars and has_functor(term, "$VAR", 1) else None
        if type(count) is int and count >= 0:
            return [f"{chr(ord('A') + count % 26)}{count // 26 or ''}"]
        return [self._simple(name) + "(", *_separated(arguments), ")"]

    def _priority(self, term: Term) -> int:
        """Of a compound term: 0 unless it is written with an operator."""
        name, table = term[0], self._operators
        if name in _WRITTEN_AS_NAMES or (name != "," and _needs_quotes(name)):
            return 0
        if len(term) == 2:
            operator = table.prefix.get(name) or table.postfix.get(name)
        else:
            operator = table.infix.get(name) if len(term) == 3 else None
        return operator.priority if operator else 0

    def _operation(self, term: Term) -> list[_Piece]:
        name, table = term[0], self._operators
        if len(term) == 3:
            infix = table.infix[name]
            return [(term[1], infix.left, True), _Infix(name), (term[2], infix.right, True)]
        if name not in table.prefix:
            return [(term[1], table.postfix[name].left, True), name]
        limit = table.prefix[name].right
        gap = " " if name[0].isalpha() or self._needs_gap(name, term[1], limit) else ""
        return [name + gap, (term[1], limit, True)]

    def _needs_gap(self, prefix: str, term: Term, limit: int) -> bool:
        """Whether an operand starts with what would make a functor or a sign of its operator."""
        while not self._is_bracketed(term := deref(term), limit, True):
            if not is_compound(term):
                return term == "{}" or (prefix == "-" and isinstance(term, int | float))
            table = self._operators
            if not self._priority(term) or (len(term) == 2 and term[0] in table.prefix):
                return bool(term[0] == "{}")
            limit = (table.infix if len(term) == 3 else table.postfix)[term[0]].left
            term = term[1]
        return True

    def _is_bracketed(self, term: Term, limit: int, operand: bool) -> bool:
        if type(term) is str:
            return operand and term in self._operators
        return is_compound(term) and self._priority(term) > limit

    def _simple(self, term: Term) -> str:
        if type(term) is str:
            return _in_quotes(term, "'") if self._quoted and _needs_quotes(term) else term
        if type(term) is Var:
            return self._names.get(term, "_")
        if isinstance(term, String):
            return _in_quotes(term.text, '"') if self._quoted else term.text
        if isinstance(term, Symbolic):
            raise Ungroundable("a value that depends on the world is written as text")
        if isinstance(term, float):
            return _float(float(term))
        return f"{Decimal(int(term)):f}"  # str refuses a very long integer


def _separated(terms: list[Term]) -> list[_Piece]:
    pieces: list[_Piece] = []
    for term in terms:
        pieces += ",", (term, ARGUMENT, False)
    return pieces[1:]


def _would_join(last: str, first: str) -> bool:
    if last in _SYMBOLS:
        return first in _SYMBOLS
    return (last.isalnum() or last == "_") and (first.isalnum() or first == "_")


def _needs_quotes(name: str) -> bool:
    if _WORD.fullmatch(name):
        return is_variable(name)
    if name and _SYMBOLS.issuperset(name):
        return name == "." or "/*" in name or name.startswith("?::")
    return name not in (NIL, "{}", "!", ";")


def _in_quotes(text: str, quote: str) -> str:
    def escaped(character: str) -> str:
        if character == quote:
            return "\\" + quote
        plain = character if character.isprintable() else f"\\x{ord(character):X}\\"
        return _ESCAPES.get(character, plain)

    return quote + "".join(map(escaped, text)) + quote


def _float(value: float) -> str:
    if not math.isfinite(value):
        return "1.5NaN" if math.isnan(value) else "1.0Inf" if value > 0 else "-1.0Inf"
    text = repr(value)
    if abs(value) >= 1e15:
        text = f"{Decimal(text).normalize():e}"
    digits, e, exponent = text.partition("e")
    return f"{digits}{'' if '.' in digits else '.0'}{e and f'e{int(exponent):+}'}"

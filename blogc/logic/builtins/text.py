"""Conversions between atoms, strings, numbers, terms and lists of characters."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable

from blogc.diagnostics import ModelError
from blogc.ir.terms import CONS, NIL, String, Term, Var, deref, has_functor, is_compound, make_list
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import (
    error,
    is_unbound,
    items,
    known,
    limit_characters,
    limit_items,
    natural,
    real,
    written,
    wrong,
)
from blogc.logic.builtins.table import builtin

Maker = Callable[[str], Term]
"""What turns text into one kind of term."""
NUMERAL = re.compile(r"[+-]?(0'.+|[0-9]([\w.+'-]*\w)?)", re.DOTALL)


def text(term: Term) -> str:
    """Of an atom, a string, a number or a list of characters. `[]` counts as an atom."""
    if type(term := deref(term)) is str:
        return term
    if type(term) is String:
        return term.text
    if has_functor(term, CONS, 2):
        return "".join(map(character, items(term)))
    if type(term) is Var or is_compound(term):
        raise wrong(term, "text", "an atom, a string or a number")
    return written(term)


def spelled(term: Term) -> str:
    """As `text`, but `[]` is empty."""
    return "" if known(term) == NIL else text(term)


def character(term: Term) -> str:
    """From itself or its code."""
    if type(term := deref(term)) is str and len(term) == 1:
        return term
    if type(term) is int and 0 <= term <= sys.maxunicode and not 0xD800 <= term < 0xE000:
        return chr(term)
    raise wrong(term, "character", "a character or its code")


def chars(source: str) -> Term:
    limit_items(len(source))
    return make_list(source)


def codes(source: str) -> Term:
    limit_items(len(source))
    return make_list(map(ord, source))


def _term(source: str) -> Term:
    from blogc.frontend.prolog import read_term

    try:
        return read_term(source)[0]
    except ModelError as fault:
        reason = fault.diagnostics[0].message
        raise error(f"the text is not a term: {reason}", "syntax_error", reason) from None


def _number(source: str) -> Term | None:
    from blogc.frontend.prolog import read_term

    try:
        found = read_term(source.removeprefix("+"))[0] if NUMERAL.fullmatch(source) else None
    except ModelError:
        return None
    return found if isinstance(found, int | float) else None


def _required_number(source: str) -> Term:
    if (found := _number(source.lstrip())) is None:
        raise error(f'the text "{source[:40]}" is not a number', "syntax_error", "illegal_number")
    return found


def _number_or_atom(source: str) -> Term:
    return source if (found := _number(source)) is None else found


def _conversion(left: Maker, right: Maker) -> Callable[[Term, Term], bool]:
    """A relation between two forms of one text, which runs from whichever is known."""

    def convert(a: Term, b: Term) -> bool:
        if not is_unbound(a):
            return unify(b, right(text(a)))
        found = left(spelled(b) if right in (chars, codes) else text(b))
        return found is not None and unify(a, found)

    return convert


_CONVERSIONS: dict[str, tuple[Maker, Maker]] = {
    "atom_chars": (str, chars),
    "atom_codes": (str, codes),
    "atom_string": (str, String),
    "string_chars": (String, chars),
    "string_codes": (String, codes),
    "string_to_atom": (String, str),
    "number_chars": (_required_number, chars),
    "number_codes": (_required_number, codes),
    "name": (_number_or_atom, codes),
}
for _name, _makers in _CONVERSIONS.items():
    builtin(_name)(_conversion(*_makers))

builtin("upcase_atom")(lambda term, result: unify(result, text(term).upper()))
builtin("downcase_atom")(lambda term, result: unify(result, text(term).lower()))
builtin("string_upper")(lambda term, result: unify(result, String(text(term).upper())))
builtin("string_lower")(lambda term, result: unify(result, String(text(term).lower())))
builtin("text_to_string")(lambda term, result: unify(result, String(spelled(term))))


@builtin("atom_length")
@builtin("string_length")
def _text_length(term: Term, length: Term) -> bool:
    return unify(length if is_unbound(length) else natural(length), len(text(term)))


@builtin("char_code")
def _char_code(char: Term, code: Term) -> bool:
    if is_unbound(char):
        return unify(char, character(natural(code)))
    return unify(code, ord(character(char)))


@builtin("atom_number")
def _atom_number(atom: Term, result: Term) -> bool:
    if is_unbound(atom):
        return unify(atom, text(real(result)))
    return (found := _number(text(atom))) is not None and unify(result, found)


@builtin("number_string")
def _number_string(result: Term, string: Term) -> bool:
    if is_unbound(string):
        return unify(string, String(text(real(result))))
    return _atom_number(spelled(string).strip(), result)


def _term_text(make: Maker, term: Term, source: Term) -> bool:
    if not is_unbound(source):
        return unify(term, _term(text(source)))
    limit_characters(len(found := written(term)))
    return unify(source, make(found))


builtin("term_to_atom")(lambda term, atom: _term_text(str, term, atom))
builtin("term_string")(lambda term, string: _term_text(String, term, string))

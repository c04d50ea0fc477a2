"""Words a syntax error, and finds where reading can go on after it."""

from __future__ import annotations

import unicodedata

from blogc.diagnostics import Label, Source, Span
from blogc.frontend.faults import Fault, shortened
from blogc.frontend.prolog.operators import Operators
from blogc.frontend.prolog.parser import OPERAND, Stuck
from blogc.frontend.prolog.tokens import END, EOF, Token, is_variable

_CLOSER = {"(": ")", "[": "]", "{": "}"}
_SMART_QUOTES = "\u2018\u2019\u201c\u201d\u201e\u00b4"
_HABITS = {
    "<=": "write =< for 'at most'",
    "!": "write \\+ for 'not', and \\= or =\\= for 'differs from'",
    "/=": "write \\= or =\\= for 'differs from'",
    "<>": "write \\= or =\\= for 'differs from'",
    "&": "write a comma for 'and'",
    "&&": "write a comma for 'and'",
    "and": "write a comma for 'and'",
    "or": "write ; for 'or'",
    "if": "write :- for 'if'",
    "#": "a comment starts with %",
    "//": "a comment starts with %",
}


def explain(
    source: Source, tokens: list[Token], stuck: Stuck, operators: Operators
) -> tuple[Fault, int]:
    """The fault, and the position at which the next clause seems to start."""
    place = stuck.place
    kind, text, start, end = tokens[place]
    for _, quoted, first, _ in tokens[: place + 1]:
        if quoted in ("'", '"', "`") or (quoted[:1] in ("'", '"', "`") and "\n" in quoted):
            line_end = source.text.find("\n", first)
            fault = Fault("this quote is not closed", Span(source, first, first + 1))
            return fault, _after(source, first, line_end)
    here, resume = Span(source, start, end), tokens[-1][3]
    if stuck.reason:
        return Fault(stuck.reason, here), resume
    if kind == "OPEN_COMMENT":
        return Fault("this comment is not closed: */ is missing", here), resume
    if kind == "BAD":
        return _stray(text, here), resume
    if kind == "DOT":
        return Fault("a full stop must be followed by a space or a new line", here), end
    opened = _open_bracket(tokens[:place])
    if stuck.wanted != OPERAND:
        if opened and kind in (END, EOF, ")", "]", "}"):
            bracket = Span(source, *opened[2:])
            labels = Label(bracket, "opened here"), Label(here, f"expected {_CLOSER[opened[0]]}")
            return Fault(f"this {opened[0]} is not closed", bracket, labels=labels), resume
        last = tokens[place - 1][3]
        begins = kind in ("WORD", "NUMBER", "QUOTED") or text in (":-", "?", "\\+")
        if not opened and begins and "\n" in source.text[last:start]:
            return missing_full_stop(source, last), start
    return _unexpected(tokens, stuck, here, operators, inside=opened is not None), resume


def missing_full_stop(source: Source, position: int) -> Fault:
    help = "a clause ends with a full stop, and a comma joins the goals of its body"
    return Fault("missing full stop", Span(source, position, position), help)


def _after(source: Source, quote: int, line_end: int) -> int:
    """The end of the first line, from that of the quote on, that ends with a full stop."""
    while line_end >= 0 and not source.text[quote:line_end].rstrip().endswith("."):
        quote, line_end = line_end, source.text.find("\n", line_end + 1)
    return len(source.text) if line_end < 0 else line_end


def _stray(character: str, here: Span) -> Fault:
    if character in _SMART_QUOTES:
        return Fault(f"{character} is a typographic quote", here, "write a plain ' or \"")
    name = unicodedata.name(character, "").lower()
    help = "write a plain -" if "dash" in name or "minus" in name else ""
    return Fault(f"unexpected character U+{ord(character):04X} {name}".rstrip(), here, help)


def _open_bracket(tokens: list[Token]) -> Token | None:
    opened = []
    for token in tokens:
        if token[0] in _CLOSER:
            opened.append(token)
        elif token[0] in (")", "]", "}"):
            opened.pop()
    return opened[-1] if opened else None


def _unexpected(
    tokens: list[Token], stuck: Stuck, here: Span, operators: Operators, *, inside: bool
) -> Fault:
    kind, text, _, _ = tokens[stuck.place]
    before_kind, before, _, _ = tokens[stuck.place - 1] if stuck.place else (EOF, "", 0, 0)
    found = {END: "the full stop", EOF: "the end of the text"}.get(kind, f"'{shortened(text)}'")
    help = _HABITS.get(text) or _HABITS.get(before, "")
    if stuck.wanted == OPERAND:
        return Fault(f"expected a term, but found {found}", here, help)
    if kind in (")", "]", "}"):
        return Fault(f"this {kind} closes nothing", here)
    if text in operators.infix and kind != "," and before not in _HABITS:
        help = "is the full stop of an earlier clause missing?" if text == ":-" else ""
        message = f"operator priority clash at {found}"
        return Fault(message, here, help or "put brackets round one of the operations")
    if kind == "(" and before_kind == "WORD":
        help = "leave no space between a name and its ("
        if is_variable(before):
            help = f"{shortened(before)} is a variable: a name starts with a lower-case letter"
    wanted = "a comma, an operator or a bracket" if inside else "an operator or a full stop"
    return Fault(f"expected {wanted}, but found {found}", here, help)

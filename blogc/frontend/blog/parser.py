"""Parses source text statement by statement, and words the syntax errors."""

from __future__ import annotations

import functools
import unicodedata
from pathlib import Path

from blogc.diagnostics import Label, Source, Span, did_you_mean
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog import tokens as lexer
from blogc.frontend.blog.actions import ACTIONS
from blogc.frontend.faults import Fault, Report, listed, shortened
from blogc.frontend.lalr import END, Parser, Stuck, Token

MAX_SOURCE = 20_000_000

_WORTH_NAMING = ("(", "~", "=", "{", "then", "in", "->", ",", ")", "]", "}", ";")
_HABITS = {
    "&&": "write & for 'and'",
    "||": "write | for 'or'",
    "**": "write ^ for a power",
    "and": "write & for 'and'",
    "or": "write | for 'or'",
    "not": "write ! for 'not'",
    "elif": "write 'else if'",
}


@functools.cache
def _parser() -> Parser:
    return Parser(Path(__file__).with_name("grammar.lark").read_text("utf-8"), ACTIONS)


def parse_file(source: Source, report: Report) -> list[s.Statement]:
    """The statements that parse. The faults of the others go to `report`."""
    found = []
    for tokens in lexer.statements(source.text):
        while tokens:
            try:
                found.append(_statement(source, tokens))
            except Fault as fault:
                report.add(fault)
            except Stuck as stuck:
                report.add(_explain(source, tokens, stuck))
                tokens = _next_statement(source, tokens, stuck.token)
                continue
            break
    return found


def parse_option(source: Source, keyword: str, report: Report) -> list[s.Statement]:
    """One `obs` or `query`, whose keyword and `;` may be left out."""
    tokens, *others = list(lexer.statements(source.text)) or [[]]
    if not tokens or tokens[0][0] != keyword:
        start = tokens[0][1] if tokens else 0
        tokens.insert(0, (keyword, start, start))
    if tokens[-1][0] != ";":
        tokens.append((";", tokens[-1][2], tokens[-1][2]))
    try:
        if others:
            extra = Span(source, others[0][0][1], others[-1][-1][2])
            raise Fault("only one statement can be given here", extra)
        return [_statement(source, tokens)]
    except Fault as fault:
        report.add(fault)
    except Stuck as stuck:
        report.add(_explain(source, tokens, stuck))
    return []


def _statement(source: Source, tokens: list[Token]) -> s.Statement:
    def fallback(token: Token) -> str:
        """A capitalised keyword, as in `Type(x)`, is a name where only a name can stand."""
        kind, start, end = token
        if kind in lexer.KEYWORDS and (kind == "extern" or not source.text[start:end].islower()):
            return "NAME"
        return kind

    if tokens[0][0] == "obs":
        lexer.mark_observed_value(tokens)
    end = tokens[-1][2]
    statement: s.Statement = _parser().parse(source, [*tokens, (END, end, end)], fallback)
    return statement


def _starts_line(source: Source, tokens: list[Token], place: int) -> bool:
    return 0 < place < len(tokens) and "\n" in source.text[tokens[place - 1][2] : tokens[place][1]]


def _place(tokens: list[Token], token: Token) -> int:
    return len(tokens) if token[0] == END else tokens.index(token)


def _next_statement(source: Source, tokens: list[Token], stuck_at: Token) -> list[Token]:
    """The tokens of the following statement, if a missing `;` has joined it to this one."""
    for place in range(_place(tokens, stuck_at), len(tokens)):
        if tokens[place][0] in lexer.STATEMENT_KEYWORDS and _starts_line(source, tokens, place):
            return [("=", *t[1:]) if t[0] == "_IS" else t for t in tokens[place:]]
    return []


def _explain(source: Source, tokens: list[Token], stuck: Stuck) -> Fault:
    kind, start, end = stuck.token
    span, expected = Span(source, start, end), stuck.expected
    first = Span(source, *tokens[0][1:])
    if kind in lexer.FAULTS:
        return Fault(lexer.FAULTS[kind], span, _about_stray(span.text) if kind == "STRAY" else "")
    if not expected:
        return Fault("this expression is nested too deeply", span)
    if first.text in ("factor", "parfactor"):
        return Fault(f"{first.text} statements are not supported", first)

    place = _place(tokens, stuck.token)
    wanted = _wanted(expected)
    previous = Span(source, *tokens[max(place - 1, 0)][1:])
    help = _HABITS.get(span.text) or _HABITS.get(previous.text, "")
    help = help or _HABITS.get(source.text[previous.start : end], "")
    ends_early = start == end or (
        _starts_line(source, tokens, place)
        and (kind in lexer.STATEMENT_KEYWORDS or (";" in expected and kind in ("NAME", "#")))
    )
    if tokens[0][0] == "NAME" and place <= 2 and not help:
        help = did_you_mean(first.text, lexer.STATEMENT_KEYWORDS)
    if ends_early and not help:
        if ";" in expected:
            return Fault("expected ';' at the end of this statement", previous)
        after = f" after '{shortened(previous.text)}'" if previous.text else ""
        message, span = f"expected {wanted}{after}", previous
    else:
        found = f"'{shortened(span.text)}'" if span.text else "the end of the text"
        message = f"expected {wanted}, but found {found}"
        help = help or _advice(kind, span.text, expected)
    opened = lexer.unclosed(tokens[:place])
    if opened and (ends_early or kind in (";", ")", "]", "}")) and "INTEGER" not in expected:
        bracket = Label(Span(source, *opened[1:]), f"this '{opened[0]}' is not closed")
        return Fault(message, span, help, (bracket, Label(span)))
    return Fault(message, span, help)


def _about_stray(character: str) -> str:
    """Names a character that cannot be seen, or that may pass for another."""
    if character == "@":
        return "a timestep is written with digits, as in @3"
    if character.isascii() and character.isprintable():
        return ""
    name = unicodedata.name(character, "a control character").lower()
    return f"it is U+{ord(character):04X}, {name}; outside strings and comments, use plain ASCII"


def _wanted(expected: set[str]) -> str:
    if "query" in expected:
        return "the start of a statement"
    if "REAL" in expected:
        return "an expression"
    words = ["a name"] if "NAME" in expected and ";" not in expected else []
    words += ["a whole number"] if "INTEGER" in expected else []
    after_operand = "&" in expected
    skipped = ("(", "=", "->") if after_operand else ("{",) if "~" in expected else ()
    words += [f"'{mark}'" for mark in _WORTH_NAMING if mark in expected and mark not in skipped]
    return listed(words) or "something else"


def _advice(kind: str, text: str, expected: set[str]) -> str:
    if kind in ("<", ">", "<=", ">=", "==", "!=", "=") and not expected & {"NAME", "~"}:
        return "comparisons do not chain: write a < b & b < c"
    if kind in lexer.KEYWORDS and "NAME" in expected and "REAL" not in expected:
        return f"{text} is a keyword, so it cannot be a name"
    if kind == "NAME":
        return did_you_mean(text, expected & set(lexer.KEYWORDS))
    return ""

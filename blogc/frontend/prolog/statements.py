"""Reads a text term by term. Simple facts, the bulk of any large program, bypass the parser."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from blogc.diagnostics import Source, Span
from blogc.frontend.faults import Fault
from blogc.frontend.prolog import literals, syntax_errors
from blogc.frontend.prolog.operators import Operators
from blogc.frontend.prolog.parser import Parser, Stuck
from blogc.frontend.prolog.tokens import END, EOF, clause_tokens
from blogc.ir.terms import Term, Var, number

MAX_SOURCE = 20_000_000
MAX_TOKENS = 2_000_000  # in one clause

_NAME = r"[a-z][a-zA-Z0-9_]*+"
_NUMBER = r"[0-9]{1,30}+(?:\.[0-9]{1,30}+)?+(?:e-[0-9]{1,3}+)?+"
_CONSTANT = rf" *+(?:{_NAME}|-?{_NUMBER}|'[^'\\,\n]*+') *+"
_FACT = re.compile(
    rf"(?:\s++|%[^\n]*+)*+((?:({_NUMBER}) *:: *)?({_NAME})(?:\(({_CONSTANT}(?:,{_CONSTANT})*+)\))?"
    rf"(?: *: *({_NUMBER}))?\.)(?=[\s%]|\Z)"
)


class Statement(NamedTuple):
    term: Term
    span: Span
    names: dict[Var, str]


class Syntax:
    """What directives can change about how the rest of a program is read."""

    def __init__(self, operators: Operators | None = None) -> None:
        self.operators = operators or Operators()
        self.strings = "string"


def statements(source: Source, syntax: Syntax) -> Iterator[Statement | Fault]:
    text = source.text
    if len(text) > MAX_SOURCE:
        yield Fault(f"a file may have at most {MAX_SOURCE:,} characters", Span(source, 0, 0))
        return
    constant = functools.cache(_constant)
    position = len(text.partition("\n")[0]) if text.startswith(("#!", "\ufeff#!")) else 0
    while True:
        if (fact := _FACT.match(text, position)) and fact[3] != "end_of_file":
            _, before, name, arguments, after = fact.groups()
            term: Term = (name, *map(constant, arguments.split(","))) if arguments else name
            if after:
                term = (":", term, constant(after))
            if before:
                term = ("::", constant(before), term)
            start, position = fact.span(1)
            yield Statement(term, Span(source, start, position), {})
            continue
        tokens = clause_tokens(text, position)
        if tokens[0][0] == EOF:
            return
        position = tokens[-1][3]
        span = Span(source, tokens[0][2], position)
        if len(tokens) > MAX_TOKENS:
            yield Fault(f"a clause may have at most {MAX_TOKENS:,} tokens", span)
            continue
        try:
            term, names = Parser(tokens, syntax.operators, syntax.strings).parse()
        except Stuck as stuck:
            fault, position = syntax_errors.explain(source, tokens, stuck, syntax.operators)
            yield fault
            continue
        if term == "end_of_file":
            return
        if tokens[-1][0] == END:
            yield Statement(term, span, names)
        else:
            yield syntax_errors.missing_full_stop(source, position)


def only_statement(source: Source, operators: Operators) -> Statement:
    """A text of one term, whose full stop may be left out."""
    tokens = clause_tokens(source.text, 0)
    try:
        term, names = Parser(tokens, operators).parse()
    except Stuck as stuck:
        raise syntax_errors.explain(source, tokens, stuck, operators)[0] from None
    kind, _, start, end = clause_tokens(source.text, tokens[-1][3])[0]
    if kind != EOF:
        help = "join goals with commas"
        raise Fault("only one term can be given here", Span(source, start, end), help)
    return Statement(term, Span(source, tokens[0][2], tokens[-2][3]), names)


def _constant(text: str) -> Term:
    text = text.strip()
    if text[0] == "-":
        return number(-literals.numeral(text[1:]))
    return literals.numeral(text) if text[0].isdigit() else text.strip("'")

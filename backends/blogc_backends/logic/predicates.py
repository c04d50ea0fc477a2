"""A predicate as a function, with its clauses as comments."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from blogc.ir.rules import HEADS, Clause
from blogc.ir.terms import Indicator, Term, Var, Whole, arguments, is_compound
from blogc.logic.arithmetic import value
from blogc.logic.errors import LogicError
from blogc.logic.procedures import Procedure
from blogc.logic.translation import definition, has_cut
from blogc_backends.layout import INDENT, Line, comment, literal
from blogc_backends.logic.spelling import Printing, Speller, capitalised
from blogc_backends.logic.tidying import tidy
from blogc_backends.names import quoted

MOST_FACTS = 12  # in a row, that are written as code and not as a table
Block = list[Line]


def is_table(procedure: Procedure) -> bool:
    clauses = procedure.clauses
    return len(clauses) > MOST_FACTS and all(map(_is_row, clauses)) and not procedure.tabled


def define(procedure: Procedure, speller: Speller) -> list[Block]:
    """Its function, and then the tables and the functions for parts of its clauses."""
    key, clauses = procedure.indicator, procedure.clauses
    if is_table(procedure):
        return [_table(speller.own[key], "facts", key, clauses, speller)]
    speller.enter(speller.own[key])
    params = [_parameter(clauses, place, speller) for place in range(key[1])]
    parts, helpers = _parts(clauses), list[Block]()
    body = [Line("start = mark()")] * (len(parts) > 1 or any(has_cut(c.body) for c in clauses))
    for place, part in enumerate(parts):
        span, translation = part[0].span, Printing(speller)
        if len(part) > 1:
            helpers.append(_table(name := speller.companion("rows"), "rows", key, part, speller))
            note, lines = [], [f"yield from {name}({', '.join(params)})"]
        else:
            speller.source_names = part[0].names
            note, lines = comment(span, len(INDENT)), translation.clause(_folded(part[0]), params)
        body += [Line(), *note, Line("undo(start)")] if place else note
        body += (Line(text, span) for text in lines)
        helpers += (tidy([Line(text, span) for text in own]) for own in translation.helpers)
    flags = [f"{flag}=True" for flag in ("tabled", "certain") if getattr(procedure, flag)]
    decorator = f"@program.predicate({', '.join([quoted(key[0]), *flags * procedure.tabled])})"
    texts = definition(speller.own[key], params, [line.text for line in body])
    spans = [procedure.span, *(line.span for line in body), procedure.span]
    return [[Line(decorator, procedure.span), *tidy([*map(Line, texts, spans)])], *helpers]


def _parts(clauses: Sequence[Clause]) -> list[list[Clause]]:
    """Each clause alone, except for long runs of facts."""
    parts: list[list[Clause]] = []
    for are_rows, group in groupby(clauses, _is_row):
        run = [*group]
        parts += [run] if are_rows and len(run) > MOST_FACTS else [[clause] for clause in run]
    return parts


def _parameter(clauses: Sequence[Clause], place: int, speller: Speller) -> str:
    """The name of a variable that is first there, if no clause uses that name elsewhere."""

    def name_in(clause: Clause) -> str | None:
        arg, earlier = clause.head[place + 1], clause.head[1 : place + 1]
        is_new = type(arg) is Var and not any(arg is other for other in earlier)
        return clause.names.get(arg) if is_new else None

    for wish in dict.fromkeys(filter(None, map(name_in, clauses))):
        if all(name_in(each) == wish or wish not in each.names.values() for each in clauses):
            return speller.local(wish, capitalised(wish))
    return speller.local(place, f"Arg{place + 1}")


def _table(
    name: str, maker: str, key: Indicator, clauses: Sequence[Clause], speller: Speller
) -> Block:
    def row(clause: Clause) -> str:
        cells = [*map(speller.constant, arguments(clause.head))]
        if choice := _folded(clause).choice:
            cells += speller.constant(choice.law[1]), str(choice.number + 1)
        return f"({', '.join(cells)}{',' * (len(cells) == 1)})"

    note = f"# {len(clauses):,} facts."
    if any(clause.choice for clause in clauses):
        note += " An uncertain one ends with its probability and the number of its choice."
    opening = f"{name} = program.{maker}({quoted(key[0])}, {key[1]}, ["
    return [*map(Line, [note, *literal(opening, map(row, clauses), "])")])]


def _is_row(clause: Clause) -> bool:
    if type(clause.head) is list or clause.body != "true":
        return False
    choice = clause.choice
    return choice is None or (
        type(choice.law) is tuple
        and choice.law[0] == HEADS
        and len(choice.heads) == 1
        and not choice.key
    )


def _folded(clause: Clause) -> Clause:
    """With numbers for the constant parameters of its law."""
    if clause.choice is None or not is_compound(law := clause.choice.law) or law[0] == "user":
        return clause
    parts = [law[0], *map(_number, law[1:])]
    return replace(clause, choice=replace(clause.choice, law=type(law)(parts)))


def _number(term: Term) -> Term:
    if type(term) is tuple and term[0] in ("+", "-", "*", "/"):
        parts = [*map(_number, term[1:])]
        if all(isinstance(part, int | float) for part in parts):
            with suppress(LogicError, ArithmeticError):
                return value((term[0], *parts))
    return float(term) if type(term) is Whole else term

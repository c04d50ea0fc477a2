"""Translates grammar rules into clauses."""

from __future__ import annotations

from blogc.diagnostics import Span
from blogc.frontend.faults import Fault
from blogc.ir.terms import (
    CONS,
    NIL,
    String,
    Term,
    Var,
    arguments,
    chain,
    compound,
    has_functor,
    indicator,
    is_compound,
    make_list,
    operands,
    split_list,
)


def extended(nonterminal: Term, before: Term, after: Term, span: Span) -> Term:
    if has_functor(nonterminal, ":", 2):
        return compound(":", nonterminal[1], extended(nonterminal[2], before, after, span))
    if type(nonterminal) is not str and not is_compound(nonterminal):
        raise Fault("a nonterminal of a grammar rule must be an atom or a compound term", span)
    return compound(indicator(nonterminal)[0], *arguments(nonterminal), before, after)


def translated(body: Term, before: Term, after: Term, span: Span) -> Term:
    """The goal that `body` matches the list `before`, up to its tail `after`."""
    if type(body) is Var:
        return compound("phrase", body, before, after)
    if isinstance(body, String):
        body = make_list(map(ord, body.text))
    if body == NIL or has_functor(body, CONS, 2):
        items, tail = split_list(body)
        if tail != NIL:
            raise Fault("the terminals of a grammar rule must be a complete list", span)
        return compound("=", before, make_list(items, after))
    if has_functor(body, ";", 2):
        return chain(";", [translated(part, before, after, span) for part in operands(body, ";")])
    for name in (",", "->", "*->"):
        if has_functor(body, name, 2):
            parts = operands(body, name) if name == "," else body[1:]
            ends = [before, *(Var() for _ in parts[1:]), after]
            steps = zip(parts, ends, ends[1:], strict=False)
            return chain(name, [translated(part, start, end, span) for part, start, end in steps])
    if has_functor(body, "\\+", 1):
        goal = compound("\\+", translated(body[1], before, Var(), span))
    elif has_functor(body, "{}", 1):
        goal = body[1]
    elif body in ("!", "{}"):
        goal = "!" if body == "!" else "true"
    else:
        return extended(body, before, after, span)
    return compound(",", goal, compound("=", before, after))

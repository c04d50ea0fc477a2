"""Unification, identity and the standard order of terms."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from blogc.ir.terms import NIL, String, Term, Var, copy, deref, is_compound, variables
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.builtins.arguments import known, out_of_range, subterms
from blogc.logic.builtins.table import builtin

builtin("=")(unify)


def _rank(term: Term) -> tuple[Any, ...]:
    """What orders `term` before its arguments do."""
    kind = type(term)
    if kind is str:
        return (4,) if term == NIL else (5, term)
    if kind is int:
        return 2, term, 1
    if kind is tuple or kind is list:
        return 6, len(term), term[0]
    if kind is Var:
        return 0, id(term)
    if kind is String:
        return 3, term.text
    return (2, float(term), 0) if term == term else (1,)


def order_key(term: Term) -> tuple[Any, ...]:
    """Sorts in the standard order, and is equal and hashable for identical terms."""
    if is_compound(term := known(term)):
        return tuple(map(_rank, subterms(term)))
    return (_rank(term),)


def compare(a: Term, b: Term) -> int:
    """-1, 0 or 1."""
    if (a := deref(a)) is (b := deref(b)):
        return 0
    if type(a) is type(b) and type(a) in (str, int) and NIL not in (a, b):
        return int(a > b) - int(a < b)
    x, y = _rank(known(a)), _rank(known(b))
    if x == y and is_compound(a):
        for x, y in zip(map(_rank, subterms(a)), map(_rank, subterms(b)), strict=True):
            if x != y:
                break
    return (x > y) - (x < y)


def _ordered(holds: Callable[[int, int], bool]) -> Callable[[Term, Term], bool]:
    return lambda a, b: holds(compare(a, b), 0)


ORDERS = {"@<": operator.lt, "@>": operator.gt, "@=<": operator.le, "@>=": operator.ge}
for _name, _holds in {"==": operator.eq, "\\==": operator.ne, **ORDERS}.items():
    builtin(_name)(_ordered(_holds))


@builtin("compare")
def _compare(order: Term, a: Term, b: Term) -> bool:
    if type(order := known(order)) is not Var and order not in ("<", "=", ">"):
        raise out_of_range(order, "order", "one of <, = and >")
    return unify(order, "<=>"[compare(a, b) + 1])


@builtin("\\=")
def _differ(a: Term, b: Term) -> bool:
    start = mark()
    unified = unify(a, b)
    undo(start)
    return not unified


@builtin("=@=")
def _variants(a: Term, b: Term) -> bool:
    a, b = copy(a), copy(b)
    for x, y in zip(variables(a), variables(b), strict=False):
        x.ref = y
    return compare(a, b) == 0


builtin("\\=@=")(lambda a, b: not _variants(a, b))


@builtin("subsumes_term")
def _subsumes(general: Term, specific: Term) -> bool:
    start, free = mark(), variables(specific)
    holds = _unify_finitely(general, specific) and variables(["", *free]) == [*map(deref, free)]
    undo(start)
    return holds


@builtin("unify_with_occurs_check")
def _unify_finitely(a: Term, b: Term) -> bool:
    pending = [(a, b)]
    while pending:
        a, b = map(deref, pending.pop())
        if is_compound(a) and is_compound(b):
            if len(a) != len(b):
                return False
            pending += zip(a, b, strict=True)
        elif _occurs(a, b) or _occurs(b, a) or not unify(a, b):
            return False
    return True


def _occurs(part: Term, whole: Term) -> bool:
    return type(part) is Var and type(whole) is list and part in variables(whole)

"""Measuring, searching and sorting lists. The other list predicates are in library.pl."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from operator import itemgetter

from blogc.ir.terms import (
    CONS,
    NIL,
    Term,
    Var,
    deref,
    has_functor,
    is_compound,
    make_list,
    split_list,
)
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.builtins.arguments import (
    answers,
    integer,
    is_unbound,
    items,
    known,
    limit_items,
    natural,
    out_of_range,
    pair,
    wrong,
)
from blogc.logic.builtins.comparison import ORDERS, order_key
from blogc.logic.builtins.table import builtin


def _blanks(count: int, tail: Term = NIL) -> Term:
    return make_list([Var() for _ in range(limit_items(count))], tail)


@builtin("length")
def _length(term: Term, length: Term) -> Iterator[None]:
    found, end = split_list(term)
    length = deref(length) if is_unbound(length) else integer(length)
    if type(end) is not Var:
        if known(end) != NIL:
            raise wrong(term, "list")
        if unify(length, len(found)):
            yield
    elif type(length) is int:
        if natural(length) >= len(found) and unify(end, _blanks(length - len(found))):
            yield
    elif end is not length:
        longer = (["-", _blanks(n), len(found) + n] for n in itertools.count())
        yield from answers(["-", end, length], longer)


def _nth(base: int, place: Term, term: Term, item: Term) -> Iterator[None]:
    if is_unbound(place):
        found, end = split_list(term)
        yield from answers(["-", place, item], (["-", *each] for each in enumerate(found, base)))
        if type(end) is Var:
            first = base + len(found)
            longer = (["-", first + n, _blanks(n, [CONS, item, Var()])] for n in itertools.count())
            yield from answers(["-", place, end], longer)
    elif (skip := natural(place) - base) >= 0:
        while has_functor(term := deref(term), CONS, 2) and skip:
            term, skip = term[2], skip - 1
        if type(term) is Var:
            if unify(term, _blanks(skip, [CONS, item, Var()])):
                yield
        elif has_functor(term, CONS, 2) and unify(item, term[1]):
            yield


@builtin("nth0")
def _nth0(place: Term, term: Term, item: Term) -> Iterator[None]:
    yield from _nth(0, place, term, item)


@builtin("nth1")
def _nth1(place: Term, term: Term, item: Term) -> Iterator[None]:
    yield from _nth(1, place, term, item)


@builtin("memberchk")
def _memberchk(item: Term, term: Term) -> bool:
    start = mark()
    while has_functor(term := deref(term), CONS, 2):
        if unify(item, term[1]):
            return True
        undo(start)
        term = term[2]
    if type(term) is not Var and known(term) != NIL:
        raise wrong(term, "list")
    return unify(term, [CONS, item, Var()])


def _distinct(keyed: list[tuple[Term, Term]]) -> list[tuple[Term, Term]]:
    """The first pair with each key."""
    first: dict[Term, Term] = {}
    for key, item in keyed:
        first.setdefault(key, item)
    return [*first.items()]


def _argument(place: int, term: Term) -> Term:
    if place and not (is_compound(term) and place < len(term)):
        raise wrong(term, "compound", "a compound term that has the argument to sort by")
    return term[place] if place else term


@builtin("sort")
def _sort(place: Term, order: Term, term: Term, result: Term) -> bool:
    if type(order := deref(order)) is not str or order not in ORDERS:
        raise out_of_range(order, "order", "one of @<, @=<, @> and @>=")
    place = natural(place)
    keyed = [(order_key(_argument(place, item)), item) for item in items(term)]
    keyed = keyed if "=" in order else _distinct(keyed)
    keyed.sort(key=itemgetter(0), reverse=">" in order)
    return unify(result, make_list(item for _, item in keyed))


builtin("sort")(lambda term, result: _sort(0, "@<", term, result))
builtin("msort")(lambda term, result: _sort(0, "@=<", term, result))


@builtin("keysort")
def _keysort(term: Term, result: Term) -> bool:
    return unify(result, make_list(sorted(items(term), key=lambda item: order_key(pair(item)[0]))))


@builtin("list_to_set")
def _list_to_set(term: Term, result: Term) -> bool:
    keyed = _distinct([(order_key(item), item) for item in items(term)])
    return unify(result, make_list(item for _, item in keyed))

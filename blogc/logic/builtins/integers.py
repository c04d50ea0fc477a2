"""Counting, and sums that run in either direction."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from blogc.ir.terms import Term, deref, make_list, number
from blogc.logic.arithmetic import FUNCTIONS
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import (
    answers,
    integer,
    is_unbound,
    known,
    limit_items,
    natural,
    real,
)
from blogc.logic.builtins.table import builtin


@builtin("between")
def _between(low: Term, high: Term, term: Term) -> Iterator[None]:
    low, endless = integer(low), known(high) in ("inf", "infinite", math.inf)
    high = math.inf if endless else integer(high)
    if is_unbound(term):
        yield from answers(deref(term), itertools.count(low) if endless else range(low, high + 1))
    elif low <= integer(term) <= high:
        yield


@builtin("numlist")
def _numlist(low: Term, high: Term, result: Term) -> bool:
    low, high = integer(low), integer(high)
    return limit_items(high - low + 1) > 0 and unify(result, make_list(range(low, high + 1)))


@builtin("succ")
def _succ(before: Term, after: Term) -> bool:
    if is_unbound(before):
        return natural(after) > 0 and unify(before, natural(after) - 1)
    return unify(after if is_unbound(after) else natural(after), natural(before) + 1)


@builtin("plus")
def _plus(a: Term, b: Term, total: Term) -> bool:
    if is_unbound(a):
        a, b = b, a
    if is_unbound(b):
        return unify(b, number(FUNCTIONS["-", 2](real(total), real(a))))
    return unify(total, number(FUNCTIONS["+", 2](real(a), real(b))))

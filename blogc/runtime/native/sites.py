"""The leaves of emitted families, for those distributions that take a table or a set.

Each gives the variable's value, for its caller to settle.
"""

from __future__ import annotations

import math

from blogc.library.distributions import log_count, positive
from blogc.library.hints import inline
from blogc.library.variates import Words, below, uniform
from blogc.runtime.limits import INVALID_WEIGHTS, UNOBSERVED_DONT_CARE
from blogc.runtime.native import sets, tables
from blogc.runtime.native.hooks import given, is_given, is_scored, offer, score
from blogc.runtime.native.layout import LIST, MASS, NULL, REST, TABLE, WEIGHTS, WHOLES


@inline
def from_table(
    w: Words, cell: int, observable: bool, table: int, count: int, slots: int, first: int
) -> int:
    offer(w, cell, TABLE, table, count)
    if is_given(w, cell, observable, MASS):
        x = given(w, cell)
    else:
        x = tables.draw(w, table, count, slots, first)
    if is_scored(w, cell, observable):
        score(w, cell, MASS, tables.log_mass(w, table, count, first, x))
    return x


def from_weights(w: Words, cell: int, observable: bool, items: int) -> int:
    sets.release(w, items)
    total = sets.total_weight(w, items)
    if not positive(total):
        raise ValueError(INVALID_WEIGHTS)
    offer(w, cell, WEIGHTS, items, 0)
    if is_given(w, cell, observable, MASS):
        x = given(w, cell)
    else:
        x = sets.choose_weighted(w, items, uniform(w) * total)
    if is_scored(w, cell, observable):
        score(w, cell, MASS, math.log(sets.weight_of(w, items, x) / total))
    return x


def from_list(w: Words, cell: int, observable: bool, items: int) -> int:
    if sets.size(w, items) == 0:
        return NULL
    offer(w, cell, LIST, items, 0)
    x = given(w, cell) if is_given(w, cell, observable, MASS) else sets.choose(w, items)
    if is_scored(w, cell, observable):
        score(
            w,
            cell,
            MASS,
            log_count(sets.occurrences(w, items, x)) - log_count(sets.length(w, items)),
        )
    return x


@inline
def from_count(w: Words, cell: int, observable: bool, count: int) -> int:
    """A uniform choice among objects that are numbered from 0."""
    if count == 0:
        return NULL
    offer(w, cell, WHOLES, 0, count - 1)
    x = given(w, cell) if is_given(w, cell, observable, MASS) else below(w, count)
    if is_scored(w, cell, observable):
        score(w, cell, MASS, -log_count(count) if x < count else -math.inf)
    return x


def from_rest(w: Words, cell: int, observable: bool, count: int, excluded: int) -> int:
    """The same, leaving out a list of different objects."""
    left = count - sets.size(w, excluded)
    if left == 0:
        return NULL
    offer(w, cell, REST, count, excluded)
    if is_given(w, cell, observable, MASS):
        x = given(w, cell)
    else:
        x = below(w, count)
        while sets.occurrences(w, excluded, x) > 0:
            x = below(w, count)
    if is_scored(w, cell, observable):
        possible = x < count and sets.occurrences(w, excluded, x) == 0
        score(w, cell, MASS, -log_count(left) if possible else -math.inf)
    return x


def dont_care(w: Words, cell: int, observable: bool) -> int:
    if not is_given(w, cell, observable, MASS):
        raise ValueError(UNOBSERVED_DONT_CARE)
    score(w, cell, MASS, 0.0)
    return given(w, cell)

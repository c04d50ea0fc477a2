"""Lists the values that a draw offers, each once and the present one first."""

from __future__ import annotations

import math

from blogc.library.primitives import as_real, as_word
from blogc.library.variates import Words
from blogc.runtime.native import sets
from blogc.runtime.native.layout import LIST, REST, TABLE, WEIGHTS, WHOLE_REALS


def list_values(w: Words, to: int, most: int, form: int, a: int, b: int) -> int:
    """`to` holds the present value, and has room for `most` more. Gives 0 if there are too many."""
    if form == TABLE:
        count = of_table(w, to, most, a, b)
    elif form == WEIGHTS:
        half = sets.length(w, a) // 2
        count = of_items(w, to, most, a, half, a + half)
    elif form == LIST:
        count = of_items(w, to, most, a, sets.length(w, a), 0)
    elif form == REST:
        count = of_rest(w, to, most, a, b)
    else:
        count = of_range(w, to, a, b, form == WHOLE_REALS) if b - a < most else 0
    return count if count <= most else 0


def of_range(w: Words, to: int, low: int, high: int, real: bool) -> int:
    count = 1
    for step in range(high - low + 1):
        count = added(w, to, count, as_word(float(low + step)) if real else low + step, real)
    return count


def of_table(w: Words, to: int, most: int, table: int, entries: int) -> int:
    count = 1
    entry = table + 1
    while entry < table + 2 * entries and count <= most:
        if as_real(w[entry + 1]) > -math.inf:
            count = added(w, to, count, w[entry], False)
        entry += 2
    return count


def of_items(w: Words, to: int, most: int, items: int, length: int, weights: int) -> int:
    """`weights` is 0 if there are none."""
    count = 1
    place = 0
    while place < length and count <= most:
        if weights == 0 or as_real(w[weights + place]) > 0.0:
            count = added(w, to, count, w[items + place], True)
        place += 1
    return count


def of_rest(w: Words, to: int, most: int, objects: int, excluded: int) -> int:
    if objects - sets.length(w, excluded) > most:
        return 0
    count = 1
    for value in range(objects):
        if sets.occurrences(w, excluded, value) == 0:
            count = added(w, to, count, value, False)
    return count


def added(w: Words, to: int, count: int, value: int, may_repeat: bool) -> int:
    for place in range(to, to + (count if may_repeat else 1)):
        if w[place] == value:
            return count
    w[to + count] = value
    return count + 1

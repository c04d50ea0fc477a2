"""Sets that have to be listed. They are growing lists on a stack, which their reader releases."""

from __future__ import annotations

import math

from blogc.library.functions import add
from blogc.library.hints import inline, rare
from blogc.library.primitives import as_real, as_word
from blogc.library.variates import Words, below
from blogc.runtime.limits import (
    MAX_ELEMENTS,
    NEGATIVE_COUNT,
    NO_EXTREME,
    NOT_ONE,
    TOO_MANY_ELEMENTS,
)
from blogc.runtime.native import memory
from blogc.runtime.native.layout import (
    FIELD_BITS,
    FIELD_MASK,
    LATENTS,
    MARKER,
    MAX_VISITED,
    NULL,
    SCRATCH_TOP,
    STATEMENT_SHIFT,
    VISITED,
    WORK,
)

# A list's header lies just below its first element.
LENGTH, ROOM, MARK = -1, -2, -3
SHORT = 12  # a list that is quicker to search than to hash


def listed(w: Words, count: int) -> int:
    """Account for a visit to `count` elements."""
    if count > MAX_ELEMENTS:
        raise MemoryError(TOO_MANY_ELEMENTS)
    w[WORK] += count
    w[VISITED] += count
    if w[VISITED] > MAX_VISITED:
        raise MemoryError("one world takes too long: the limit is 2,000,000,000 elements visited")
    return count


def span(w: Words, low: int, high: int) -> int:
    """The end of the range from `low` to `high` inclusive."""
    if high < low:
        return low
    return low + listed(w, high - low + 1 if float(high) - low < 1e18 else MAX_ELEMENTS + 1)


def reserve(w: Words, room: int, mark: int) -> int:
    items = w[SCRATCH_TOP] + 3
    if items + room > LATENTS:
        raise MemoryError(TOO_MANY_ELEMENTS)
    w[SCRATCH_TOP] = items + room
    w[items + LENGTH] = 0
    w[items + ROOM] = room
    w[items + MARK] = mark
    return items


def new_list(w: Words) -> int:
    return reserve(w, 32, w[SCRATCH_TOP])


@inline
def append(w: Words, items: int, element: int) -> int:
    """The list with one more element. It may have moved."""
    used = w[items + LENGTH]
    if used == w[items + ROOM]:
        items = moved(w, items)
    w[items + used] = element
    w[items + LENGTH] = used + 1
    return items


@rare
def moved(w: Words, items: int) -> int:
    used = listed(w, w[items + LENGTH])
    larger = reserve(w, 2 * used, w[items + MARK])
    for i in range(used):
        w[larger + i] = w[items + i]
    w[larger + LENGTH] = used
    return larger


def append_run(w: Words, items: int, first: int, count: int) -> int:
    for element in range(first, first + listed(w, count)):
        items = append(w, items, element)
    return items


def first_made(statement: int, cell: int) -> int:
    """The first of the objects that the count in `cell` makes."""
    return statement << STATEMENT_SHIFT | cell << FIELD_BITS


def origin(w: Words, made: int, back: int) -> int:
    return memory.item(w, made >> FIELD_BITS & FIELD_MASK, back)


def position(of: int, named: int) -> int:
    return of if of < named else NULL


def checked_count(count: int) -> int:
    if count < 0:
        raise ValueError(NEGATIVE_COUNT)
    return count


@inline
def include(w: Words, items: int, element: int) -> int:
    """`append`, unless the element is there."""
    return items if occurrences(w, items, element) > 0 else append(w, items, element)


@inline
def exclude(w: Words, items: int, element: int, count: int) -> int:
    """`include`, if the element is one of `count` numbered objects."""
    return include(w, items, element) if element < count else items


def end(w: Words, items: int) -> int:
    return items + listed(w, w[items + LENGTH])


def release(w: Words, items: int) -> None:
    """Free a list, and all those made since."""
    w[SCRATCH_TOP] = w[items + MARK]


def adopt(w: Words, items: int, mark: int) -> int:
    """Make the release of a list free everything from `mark` on."""
    w[items + MARK] = mark
    return items


def length(w: Words, items: int) -> int:
    return w[items + LENGTH]


def occurrences(w: Words, items: int, element: int) -> int:
    count = 0
    for at in range(items, items + w[items + LENGTH]):
        count += int(w[at] == element)
    return count


def choose(w: Words, items: int) -> int:
    return w[items + below(w, w[items + LENGTH])]


def size(w: Words, items: int) -> int:
    release(w, items)
    return w[items + LENGTH]


def total(w: Words, items: int) -> int:
    release(w, items)
    result = 0
    for at in range(items, items + w[items + LENGTH]):
        result = add(result, w[at])
    return result


def real_total(w: Words, items: int) -> float:
    release(w, items)
    result = 0.0
    for at in range(items, items + w[items + LENGTH]):
        result += as_real(w[at])
    return result


def extreme(w: Words, items: int, real: bool, greatest: bool) -> int:
    release(w, items)
    if w[items + LENGTH] == 0:
        raise ValueError(NO_EXTREME)
    best = w[items]
    for at in range(items + 1, items + w[items + LENGTH]):
        if is_above(w[at], best, real) == greatest:
            best = w[at]
    return best


def only(w: Words, items: int) -> int:
    release(w, items)
    if w[items + LENGTH] > 1:
        raise ValueError(NOT_ONE)
    return w[items] if w[items + LENGTH] == 1 else NULL


def sort(w: Words, items: int, real: bool) -> None:
    """By Shell's method."""
    gap = count = w[items + LENGTH]
    while gap > 1:
        gap = 1 if gap < 5 else gap * 5 // 11
        for at in range(items + gap, items + count):
            element = w[at]
            hole = at
            while hole - gap >= items and is_above(w[hole - gap], element, real):
                w[hole] = w[hole - gap]
                hole -= gap
            w[hole] = element


def is_above(a: int, b: int, real: bool) -> bool:
    return as_real(a) > as_real(b) if real else a > b


def mean(w: Words, items: int) -> int:
    count = w[items + LENGTH]
    return real_key(real_total(w, items) / count) if size(w, items) > 0 else NULL


def median(w: Words, items: int, real: bool) -> int:
    if size(w, items) == 0:
        return NULL
    sort(w, items, real)
    low, high = w[items + (w[items + LENGTH] - 1) // 2], w[items + w[items + LENGTH] // 2]
    return real_key(0.5 * as_real(low) + 0.5 * as_real(high)) if real else low


def mode(w: Words, items: int, real: bool) -> int:
    sort(w, items, real)
    best, most, run = NULL, 0, 0
    for at in range(items, items + size(w, items)):
        run = run + 1 if at > items and w[at] == w[at - 1] else 1
        if run > most:
            best, most = w[at], run
    return best


def pick(w: Words, items: int, index: int) -> int:
    return w[items + index] if 0 <= index < size(w, items) else NULL


def counted(count: int, index: int) -> int:
    """`pick` among objects that are numbered from 0."""
    return index if 0 <= index < count else NULL


def copied(w: Words, source: int) -> int:
    """A list from a length and its elements."""
    items = reserve(w, listed(w, w[source]) + 1, w[SCRATCH_TOP])
    for i in range(w[source]):
        w[items + i] = w[source + 1 + i]
    w[items + LENGTH] = w[source]
    return items


def without(w: Words, items: int, taken: int) -> int:
    """Take the elements of a list out of one that was made before it."""
    many = w[taken + LENGTH] > SHORT
    w[MARKER] += 1
    for at in range(taken, taken + (w[taken + LENGTH] if many else 0)):
        w[memory.find(w, memory.MARKS, w[at], 1)] = w[MARKER]
    kept = items
    for at in range(items, items + w[items + LENGTH]):
        w[kept] = element = w[at]
        if many:
            kept += int(w[memory.find(w, memory.MARKS, element, 1)] != w[MARKER])
        else:
            kept += int(occurrences(w, taken, element) == 0)
    w[items + LENGTH] = kept - items
    return items


def canonical(w: Words, items: int) -> int:
    """One word, the same for equal multisets: the tuple of the elements, in order."""
    sort(w, items, False)
    word = memory.EMPTY
    for at in range(items, items + size(w, items)):
        word = memory.pair(w, word, w[at])
    return word


# A categorical distribution with random arguments is a list of its values, then its weights.


def total_weight(w: Words, items: int) -> float:
    count = w[items + LENGTH] // 2
    result = 0.0
    for at in range(items + count, items + 2 * count):
        result += as_real(w[at]) if as_real(w[at]) >= 0.0 else math.nan
    return result


def choose_weighted(w: Words, items: int, position: float) -> int:
    """The value at a position between 0 and the total weight."""
    count = w[items + LENGTH] // 2
    chosen = items
    for at in range(items, items + count):
        weight = as_real(w[at + count])
        if weight > 0.0 and position >= 0.0:
            chosen = at
        position -= weight
    return w[chosen]


def weight_of(w: Words, items: int, value: int) -> float:
    count = w[items + LENGTH] // 2
    result = 0.0
    for at in range(items, items + count):
        if w[at] == value:
            result += as_real(w[at + count])
    return result


def real_key(x: float) -> int:
    """The word for a Real, the same for both zeros."""
    return 0 if x == 0.0 else as_word(x)

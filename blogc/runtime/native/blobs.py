"""Strings and matrices as single words.

A string is laid out as a matrix of one row, with a code point in each cell. The *canonical* copy of
either is the only one with its content, so that its address can be compared or be a key. Strings
are always canonical, and matrices only where they have to be.
"""

from __future__ import annotations

from blogc.library import packed
from blogc.library.packed import CELLS
from blogc.library.variates import Words, wide_product
from blogc.runtime.native import memory
from blogc.runtime.native.layout import ANSWERS, ANSWERS_TOP, CROWDED_AT, NULL

MINUS_ZERO = -(1 << 63)
MAX_STRING = 1_000_000
MAX_ANSWER = 10_000
ANSWER_ROOM = 1 << 22  # past this, sampling pauses for the answers to be collected


def length(w: Words, blob: int) -> int:
    return CELLS + packed.size(w, blob)


def copy(w: Words, blob: int, to: int) -> int:
    for i in range(length(w, blob)):
        w[to + i] = w[blob + i]
    return to


def word(w: Words, at: int) -> int:
    return 0 if w[at] == MINUS_ZERO else w[at]


def equal(w: Words, a: int, b: int) -> bool:
    if a == b or a == NULL or b == NULL:  # noqa: SIM109 (there are no tuples here)
        return a == b
    same = packed.alike(w, a, b)
    i = CELLS
    while same and i < length(w, a):
        same = word(w, a + i) == word(w, b + i)
        i += 1
    return same


def slot(w: Words, blob: int) -> int:
    """The node that holds the canonical copy's address, or 0 if there is none yet."""
    key = 0
    for at in range(blob, blob + length(w, blob)):
        key = wide_product(key ^ word(w, at) ^ 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3)
    node = memory.find(w, memory.BLOBS, key, 1)
    while w[node] != 0 and not equal(w, w[node], blob):
        key ^= node
        node = memory.find(w, memory.BLOBS, key, 1)
    return node


def canonical(w: Words, blob: int) -> int:
    if blob == NULL:
        return NULL
    node = slot(w, blob)
    if w[node] == 0:
        w[node] = copy(w, blob, memory.allocate(w, length(w, blob)))
    return w[node]


def enter_constants(w: Words, addresses: int) -> int:
    """Make each of a counted list of constants the canonical copy."""
    for at in range(addresses + 1, addresses + 1 + w[addresses]):
        w[slot(w, w[at])] = w[at]
    return 0


def joined(w: Words, a: int, b: int) -> int:
    if packed.width(w, a) + packed.width(w, b) > MAX_STRING:
        raise MemoryError("this string is too long: the limit is 1,000,000 characters")
    mark = w[packed.ARENA_TOP]
    both = copy(w, a, packed.reserve(w, 1, packed.width(w, a) + packed.width(w, b)))
    for i in range(packed.width(w, b)):
        w[both + length(w, a) + i] = w[b + CELLS + i]
    w[both + 1] += packed.width(w, b)
    w[packed.ARENA_TOP] = mark
    return canonical(w, both)


def is_empty(w: Words, text: int) -> bool:
    return packed.width(w, text) == 0


def recorded(w: Words, matrix: int) -> int:
    """A copy of a query's value that lasts until the samples are collected."""
    if matrix == NULL:
        return NULL
    if packed.size(w, matrix) > MAX_ANSWER:
        raise MemoryError("a matrix that is queried may have at most 10,000 cells")
    to = w[ANSWERS_TOP]
    w[ANSWERS_TOP] = to + length(w, matrix)
    if to > ANSWERS + ANSWER_ROOM:
        w[CROWDED_AT] = 0
    return copy(w, matrix, to)

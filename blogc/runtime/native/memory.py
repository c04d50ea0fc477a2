"""The heap of a native world: a hash table of nodes, each found by a parent and a key.

A chain of nodes spells a tuple of keys. So the table addresses variables by their arguments, and
also gives each set or tuple one word that stands for it.
"""

from __future__ import annotations

from blogc.library.hints import rare
from blogc.library.primitives import stack_address
from blogc.library.variates import Words, wide_product
from blogc.runtime.limits import TOO_DEEP
from blogc.runtime.native.layout import (
    BUCKET_MASK,
    BUCKETS,
    ENTRIES,
    HEAP_TOP,
    SIZE,
    STACK_FLOOR,
)

# A node's header lies just below its address.
PARENT, KEY, NEXT = -1, -2, -3
FIRST_BUCKETS = 256
EMPTY = 0  # the parent of the first item of a tuple; those of arguments are negative
BLOBS, MARKS = -(1 << 30), -(1 << 30) - 1  # parents of canonical copies, and of marked elements


def allocate(w: Words, words: int) -> int:
    start = w[HEAP_TOP]
    if start + words > SIZE:
        raise MemoryError("too many variables: the limit is about 3,000,000")
    w[HEAP_TOP] = start + words
    return start


def bucket(w: Words, parent: int, key: int) -> int:
    spread = wide_product(key ^ (parent << 32) ^ 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3)
    return w[BUCKETS] + (spread & w[BUCKET_MASK])


def find(w: Words, parent: int, key: int, words: int) -> int:
    """The node for this parent and key. A new one has `words` zeros."""
    node = w[bucket(w, parent, key)]
    while node != 0:
        if w[node + KEY] == key and w[node + PARENT] == parent:
            return node
        node = w[node + NEXT]
    return insert(w, parent, key, words)


@rare
def insert(w: Words, parent: int, key: int, words: int) -> int:
    w[ENTRIES] += 1
    if w[ENTRIES] > w[BUCKET_MASK]:
        grow_table(w)
    node = allocate(w, words + 3) + 3
    w[node + PARENT] = parent
    w[node + KEY] = key
    enter(w, node)
    return node


def enter(w: Words, node: int) -> None:
    head = bucket(w, w[node + PARENT], w[node + KEY])
    w[node + NEXT] = w[head]
    w[head] = node


def grow_table(w: Words) -> None:
    old, count = w[BUCKETS], w[BUCKET_MASK] + 1
    w[BUCKETS] = allocate(w, 4 * count)
    w[BUCKET_MASK] = 4 * count - 1
    for head in range(old, old + count):
        node = w[head]
        while node != 0:
            following = w[node + NEXT]
            enter(w, node)
            node = following


def pair(w: Words, parent: int, key: int) -> int:
    """The word for a tuple with one more item."""
    return find(w, parent, key, 0)


def item(w: Words, node: int, back: int) -> int:
    """An item of a tuple, counting back from the last."""
    for _ in range(back):
        node = w[node + PARENT]
    return w[node + KEY]


def guard_stack(w: Words) -> None:
    if stack_address() < w[STACK_FLOOR]:
        raise RecursionError(TOO_DEEP)


def memo(w: Words, parent: int, key: int) -> int:
    """Two words for a call of a recursive fixed function: whether it is done, and its result."""
    guard_stack(w)
    return find(w, parent, key, 2)


def remember(w: Words, node: int, result: int) -> int:
    w[node] = 1
    w[node + 1] = result
    return result

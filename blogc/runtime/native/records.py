"""Where particles are kept: a record of each one's recent variables, and a tree of their pasts.

An entry is a cell's address with its flags, then its value, or its whole matrix. A record is a
count, the newest node of the particle's path, and entries from the newest. A node of the tree is
its size, its parent, a word for the collector, and entries.
"""

from __future__ import annotations

from blogc.library.hints import inline, rare
from blogc.library.variates import Words
from blogc.runtime.native import blobs
from blogc.runtime.native.layout import FIELD_MASK, HEAP, LATENTS, OWN_HEADER, VALUE

# Regions, in the room that a chain has for its graph. As in `layout`, odd offsets keep them apart.
SCHEDULE = LATENTS + 208
TRAIL = SCHEDULE + (6 << 20) - 128  # the cells of the world in hand, oldest first
PARAMETERS = TRAIL + (4 << 20)
INDEXES = PARAMETERS + (1 << 20) + 72
FAMILIES = INDEXES + (1 << 19) + 144
NO_RECORD = FAMILIES - 2  # two zeros
RECORDS = FAMILIES + (1 << 20)
RECORD_ROOM = (9 << 20) + 264
PATHS = RECORDS + 2 * RECORD_ROOM
LEAST_GARBAGE = 1 << 16
FULL = "the particles do not fit their memory"

COUNT, NEW_INDEX, OLD_INDEX, RECORDS_TOP, RECORDS_END, PATHS_TOP, COLLECT_AT = range(
    OWN_HEADER, OWN_HEADER + 7
)
FREE_HEADER = OWN_HEADER + 7

FLAGS = 5  # of a cell: how it was drawn, if it was, and these
OBSERVED, MATRIX = 4, 8
LENGTH, PATH, ENTRIES = range(3)
NODE_SIZE, NODE_PARENT, NODE_MOVED, NODE_ENTRIES = range(4)


@inline
def write(w: Words, at: int, end: int, cell: int) -> int:
    """Gives the place of the next entry."""
    flags = w[cell + FLAGS]
    size = blobs.length(w, w[cell + VALUE]) if flags & MATRIX else 1
    if at + size + 8 > end:
        raise MemoryError(FULL)
    w[at] = cell | flags << 32
    if flags & MATRIX:
        blobs.copy(w, w[cell + VALUE], at + 1)
    else:
        w[at + 1] = w[cell + VALUE]
    return at + 1 + size


def cell_at(w: Words, at: int) -> int:
    return w[at] & FIELD_MASK


def flags_at(w: Words, at: int) -> int:
    return w[at] >> 32


def value_at(w: Words, at: int) -> int:
    return at + 1 if flags_at(w, at) & MATRIX else w[at + 1]


def after(w: Words, at: int) -> int:
    return at + 1 + blobs.length(w, at + 1) if flags_at(w, at) & MATRIX else at + 2


def turn(w: Words) -> None:
    """The new records become the old ones."""
    w[NEW_INDEX], w[OLD_INDEX] = w[OLD_INDEX], w[NEW_INDEX]
    w[RECORDS_TOP] = RECORDS + RECORD_ROOM * int(w[NEW_INDEX] != INDEXES)
    w[RECORDS_END] = w[RECORDS_TOP] + RECORD_ROOM
    for at in range(w[NEW_INDEX], w[NEW_INDEX] + w[COUNT]):
        w[at] = NO_RECORD
    if w[PATHS_TOP] > w[COLLECT_AT]:
        collect(w)


@rare
def collect(w: Words) -> None:
    """Slide together the nodes that still have a descendant. Parents lie before their children."""
    for at in range(w[OLD_INDEX], w[OLD_INDEX] + w[COUNT]):
        node = w[w[at] + PATH]
        while node != 0 and w[node + NODE_MOVED] == 0:
            w[node + NODE_MOVED] = 1
            node = w[node + NODE_PARENT]
    node = free = PATHS
    while node < w[PATHS_TOP]:
        if w[node + NODE_MOVED] != 0:
            w[node + NODE_MOVED] = free
            free += w[node + NODE_SIZE]
            w[node + NODE_PARENT] = moved(w, w[node + NODE_PARENT])
        node += w[node + NODE_SIZE]
    for at in range(w[OLD_INDEX], w[OLD_INDEX] + w[COUNT]):
        w[w[at] + PATH] = moved(w, w[w[at] + PATH])
    node = PATHS
    while node < w[PATHS_TOP]:
        size, to = w[node + NODE_SIZE], w[node + NODE_MOVED]
        w[node + NODE_MOVED] = 0
        for i in range(size if to != 0 else 0):
            w[to + i] = w[node + i]
        node += size
    if 3 * (free - PATHS) > HEAP - PATHS:
        raise MemoryError(FULL)
    w[PATHS_TOP], w[COLLECT_AT] = free, 2 * free - PATHS + LEAST_GARBAGE


def moved(w: Words, node: int) -> int:
    return w[node + NODE_MOVED] if node != 0 else 0

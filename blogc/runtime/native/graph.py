"""The bookkeeping of the tracked world: a journal of cells, a queue, and who read whom.

A cell lists the edges to its parents in the order of reading. Evaluating it again follows that
list and inserts an edge where it differs, so the edges no longer used end up as its tail.
"""

from __future__ import annotations

from blogc.library.variates import Words
from blogc.runtime.native.layout import HEAP, OWN_HEADER, STAMP

# The rest of the header.
(
    STEP,  # counts attempts at a proposal
    READER,  # the cell being evaluated
    EVALUATIONS,
    LAST_TOUCHED,
    QUEUE_HEAD,
    QUEUE_TAIL,
    FREE_EDGE,
    EDGES_TOP,
    OLD_NOW,
    LATENT_COUNT,
    NEW_LATENT_COUNT,
    LOG_JOINT,
    NEW_LOG_JOINT,
    PEAK_LOG_JOINT,  # its greatest magnitude since it was last summed afresh
    NEW_DENSITIES,
    PROPOSAL,  # counts proposals
    LAST_PICKED,
    DRAW_KEY,
    MODE,
) = range(OWN_HEADER, OWN_HEADER + 19)
END_OF_HEADER = MODE + 1

# The rest of a cell. Its first `JOURNALLED` words are followed by their old values.
KIND, LOG_PROBABILITY, READERS = 5, 6, 7
JOURNALLED = OLD = 8
(
    TOUCHED_AT,
    NEXT_TOUCHED,
    NEXT_QUEUED,
    PICKED_AT,
    NEXT_PICKED,
    PARENTS,
    CURSOR,  # the link that leads to the next parent expected
    UNUSED,  # the first edge of the tail
    CHILDREN,
    CALLER,
    EVALUATION,
    LAST_READ_BY,
    SLOT,  # its place among the latent cells
    FAMILY,
    ARGUMENTS,
) = range(16, 31)
BUFFERS = ARGUMENTS + 3  # for a matrix: its old value, its present one and the next
CELL_WORDS = BUFFERS + 3

PARENT, CHILD, NEXT_PARENT, NEXT_CHILD, LINK_TO_CHILD, MADE_AT = range(6)
EDGE_WORDS = 6
END = -1  # of the queue, in which 0 marks a cell that is not queued


def touch(w: Words, cell: int) -> None:
    """Save a cell before its first change in this step."""
    if w[cell + TOUCHED_AT] != w[STEP]:
        w[cell + TOUCHED_AT] = w[STEP]
        w[cell + NEXT_TOUCHED] = w[LAST_TOUCHED]
        w[LAST_TOUCHED] = cell
        w[cell + UNUSED] = 0
        for field in range(JOURNALLED):
            w[cell + OLD + field] = w[cell + field]


def restore(w: Words, cell: int) -> None:
    for field in range(JOURNALLED):
        w[cell + field] = w[cell + OLD + field]
    if w[cell + CURSOR] != 0:
        w[cell + CURSOR] = 0
        link = cell + PARENTS
        while w[link] != 0:
            if w[w[link] + MADE_AT] == w[STEP]:
                remove_edge(w, link)
            else:
                link = w[link] + NEXT_PARENT


def commit(w: Words, cell: int) -> None:
    w[cell + CURSOR] = 0
    if w[cell + UNUSED] != 0:
        link = cell + PARENTS
        while w[link] != w[cell + UNUSED]:
            link = w[link] + NEXT_PARENT
        while w[link] != 0:
            remove_edge(w, link)


def enqueue(w: Words, cell: int) -> None:
    if w[cell + NEXT_QUEUED] == 0:
        w[cell + NEXT_QUEUED] = END
        if w[QUEUE_HEAD] == END:
            w[QUEUE_HEAD] = cell
        else:
            w[w[QUEUE_TAIL] + NEXT_QUEUED] = cell
        w[QUEUE_TAIL] = cell


def dequeue(w: Words) -> int:
    cell = w[QUEUE_HEAD]
    w[QUEUE_HEAD] = w[cell + NEXT_QUEUED]
    w[cell + NEXT_QUEUED] = 0
    return cell


def enqueue_children(w: Words, cell: int) -> None:
    edge = w[cell + CHILDREN]
    while edge != 0:
        enqueue(w, w[edge + CHILD])
        edge = w[edge + NEXT_CHILD]


def note_read(w: Words, reader: int, parent: int) -> bool:
    """True if this takes a new edge."""
    if w[parent + LAST_READ_BY] == w[reader + EVALUATION]:
        return False
    w[parent + LAST_READ_BY] = w[reader + EVALUATION]
    link = w[reader + CURSOR]
    differs = w[link] == 0 or w[w[link] + PARENT] != parent
    if differs:
        insert_edge(w, link, parent, reader)
    w[reader + CURSOR] = w[link] + NEXT_PARENT
    return differs


def insert_edge(w: Words, link: int, parent: int, child: int) -> None:
    edge = w[FREE_EDGE]
    if edge != 0:
        w[FREE_EDGE] = w[edge + NEXT_PARENT]
    else:
        edge = w[EDGES_TOP]
        if edge + EDGE_WORDS > HEAP:
            raise MemoryError("too many dependencies for a chain: the limit is about 7,000,000")
        w[EDGES_TOP] = edge + EDGE_WORDS
    w[edge + PARENT] = parent
    w[edge + CHILD] = child
    w[edge + MADE_AT] = w[STEP]
    w[edge + NEXT_PARENT] = w[link]
    w[link] = edge
    sibling = w[parent + CHILDREN]
    w[edge + NEXT_CHILD] = sibling
    w[edge + LINK_TO_CHILD] = parent + CHILDREN
    if sibling != 0:
        w[sibling + LINK_TO_CHILD] = edge + NEXT_CHILD
    w[parent + CHILDREN] = edge
    touch(w, parent)
    w[parent + READERS] += 1


def remove_edge(w: Words, link: int) -> None:
    edge = w[link]
    w[link] = w[edge + NEXT_PARENT]
    sibling = w[edge + NEXT_CHILD]
    w[w[edge + LINK_TO_CHILD]] = sibling
    if sibling != 0:
        w[sibling + LINK_TO_CHILD] = w[edge + LINK_TO_CHILD]
    w[edge + NEXT_PARENT] = w[FREE_EDGE]
    w[FREE_EDGE] = edge


def prune(w: Words) -> None:
    """Drop every variable that nothing reads any longer, so that the world stays minimal."""
    cell = w[LAST_TOUCHED]
    while cell != 0:
        release_parents(w, w[cell + UNUSED], 0)
        cell = w[cell + NEXT_TOUCHED]
    while w[QUEUE_HEAD] != END:
        cell = dequeue(w)
        release_parents(w, w[cell + PARENTS], w[cell + UNUSED])
        w[cell + UNUSED] = w[cell + PARENTS]
        w[cell + STAMP] = 0
        w[cell + KIND] = 0


def release_parents(w: Words, edge: int, stop: int) -> None:
    while edge != stop:
        parent = w[edge + PARENT]
        touch(w, parent)
        w[parent + READERS] -= 1
        if w[parent + READERS] == 0:
            enqueue(w, parent)
        edge = w[edge + NEXT_PARENT]

"""Reads the whole of a tracked world, between the steps of its chain."""

from __future__ import annotations

from collections.abc import Iterator

from blogc.runtime.native import graph as g
from blogc.runtime.native import layout as at
from blogc.runtime.native.decoding import Words, items


def variables(w: Words) -> Iterator[int]:
    """The cells in the order in which a fresh world would settle them, so parents come first."""
    seen: set[int] = set()
    for root in _roots(w, w[at.FIRST_LOCATOR]):
        path = [(root, _parents(w, root))]
        while path:
            cell, parents = path[-1]
            if (parent := next((p for p in parents if p not in seen), None)) is not None:
                seen.add(parent)
                path.append((parent, _parents(w, parent)))
            else:
                path.pop()
                if cell != root:
                    yield cell


def arguments(w: Words, cell: int, count: int) -> list[int]:
    """A cell has room for three. With more, its third is a tuple of the rest."""
    first, second, rest = w[cell + g.ARGUMENTS :][:3].tolist()
    if count <= 3:
        return [first, second, rest][:count]
    return [first, second, *items(w, rest)]


def answers(w: Words) -> list[int]:
    return [int(w[cell + at.VALUE]) for cell in _roots(w, w[at.FIRST_QUERY])]


def _roots(w: Words, first_row: int) -> list[int]:
    rows = range(first_row, w[at.END_OF_ROWS], w[at.STRIDE])
    return [int(w[row + at.ROW_CELL]) for row in rows]


def _parents(w: Words, cell: int) -> Iterator[int]:
    edge = w[cell + g.PARENTS]
    while edge != 0:
        yield int(w[edge + g.PARENT])
        edge = w[edge + g.NEXT_PARENT]

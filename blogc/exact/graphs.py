"""Walks and measures of graphs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

Graph = dict[int, set[int]]
Edges = Mapping[int, Iterable[int]]


def undirected(cliques: Iterable[Sequence[int]]) -> Graph:
    graph: Graph = {}
    for clique in cliques:
        for node in clique:
            graph.setdefault(node, set()).update(clique)
    for node, own in graph.items():
        own.remove(node)
    return graph


def rings(edges: Edges, roots: Iterable[int]) -> Iterator[list[int]]:
    """The nodes by their distance from the first root, then what is left from the next."""
    seen: set[int] = set()
    for root in roots:
        ring = [root] * (root not in seen)
        seen.add(root)
        while ring:
            yield ring
            nearer, ring = ring, []
            for node in chain.from_iterable(map(edges.__getitem__, nearer)):
                if node not in seen:
                    seen.add(node)
                    ring.append(node)


def breadth_first(edges: Edges, roots: Iterable[int]) -> list[int]:
    return list(chain.from_iterable(rings(edges, roots)))


def is_thin(edges: Mapping[int, Sequence[int]], most: int) -> bool:
    """Whether a sweep, by number or by distance, never has more shared nodes than this at once."""
    parts = np.fromiter(chain.from_iterable(edges.values()), np.intp)
    readers = np.repeat(list(edges), list(map(len, edges.values())))
    shared = np.flatnonzero(np.bincount(parts) > 1)
    firsts, lasts = np.arange(max(edges) + 1), np.arange(max(edges) + 1)
    np.minimum.at(firsts, parts, readers)
    np.maximum.at(lasts, parts, readers)
    ended = np.searchsorted(np.sort(lasts[shared]), np.sort(firsts[shared]))
    if (np.arange(len(shared)) - ended < most).all():
        return True
    both = {node: list(own) for node, own in edges.items()}
    for part, reader in zip(parts.tolist(), readers.tolist(), strict=True):
        both[part].append(reader)
    among = set(shared.tolist())
    return all(len(among.intersection(ring)) <= most for ring in rings(both, edges))

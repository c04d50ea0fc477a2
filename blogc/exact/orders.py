"""The search for a good order of elimination.

Greedy orders suit most networks, and sweeps suit lattices and series. The search goes on only
while it is cheap beside the best order so far.
"""

from __future__ import annotations

import heapq
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from copy import copy
from itertools import chain

from blogc.exact.budget import Meter, TooCostly
from blogc.exact.graphs import Graph, breadth_first, undirected

SECONDS_PER_CELL, SECONDS_PER_EDGE = 1.5e-8, 1.5e-7
BYTES_KEPT, BYTES_AT_ONCE = 8, 32  # a cell of each message, and of the largest table
SMALL = 1 << 10  # a table of a variable and two neighbours that is made without any search
SHARE = 0.15  # of the time of the best order, or of what is left, that the search may take
FEWEST_TRIES, MOST_TRIES, CROWD = 8, 40, 64


class Order:
    """Eliminates variables from a graph, and keeps count. It stops where it would cost too much."""

    def __init__(self, graph: Graph, sizes: Sequence[int], meter: Meter) -> None:
        self.graph, self._sizes, self._bytes = graph, sizes, meter.bytes
        self.steps: list[tuple[int, set[int]]] = []
        """Each variable, with its neighbours at the time."""
        self.seconds = self.effort = 0.0
        self.most_seconds = meter.seconds
        self.width = self._kept = self._largest = 0
        self.stopped = False

    def branch(self, most_seconds: float) -> Order:
        other = copy(self)
        other.graph = {variable: set(own) for variable, own in self.graph.items()}
        other.steps, other.most_seconds = [], most_seconds
        other.effort = 20 * SECONDS_PER_EDGE * len(self.graph)
        return other

    def cells(self, variable: int) -> float:
        """Of its message."""
        neighbours = self.graph[variable]
        if len(neighbours) > CROWD:
            return math.inf
        self.effort += (10 + len(neighbours) / 2) * SECONDS_PER_EDGE
        return math.prod(map(self._sizes.__getitem__, neighbours))

    def fill(self, variable: int) -> float:
        """The edges that eliminating it would add."""
        neighbours, graph = self.graph[variable], self.graph
        if (degree := len(neighbours)) > CROWD:
            return math.inf
        self.effort += (10 + degree + degree**2 / 5) * SECONDS_PER_EDGE
        return degree * (degree - 1) - sum(len(neighbours & graph[other]) for other in neighbours)

    def eliminate(self, variable: int) -> set[int]:
        neighbours, cells = self.graph[variable], self.cells(variable)
        table = min(cells, 1e30) * self._sizes[variable]
        self.width = max(self.width, len(neighbours))
        self._kept += int(min(cells, 1e30))
        self._largest = max(self._largest, int(table))
        self.seconds += table * SECONDS_PER_CELL
        size = self._kept * BYTES_KEPT + self._largest * BYTES_AT_ONCE
        if self.seconds > self.most_seconds or size > self._bytes:
            self.stopped = True
            return set()
        self.effort += (10 + len(neighbours) ** 2 / 5) * SECONDS_PER_EDGE
        for other in neighbours:
            own = self.graph[other]
            own |= neighbours
            own.discard(other)
            own.discard(variable)
        self.steps.append((variable, self.graph.pop(variable)))
        return neighbours

    def follow(self, variables: Iterable[int]) -> None:
        for variable in variables:
            if not self.stopped:
                self.eliminate(variable)

    def greedily(self, score: Callable[[int], tuple[float, ...]], among: Set[int]) -> None:
        scores = {variable: score(variable) for variable in among}
        queue = sorted((own, variable) for variable, own in scores.items())
        while queue and not self.stopped:
            own, variable = heapq.heappop(queue)
            if scores.get(variable) == own:
                del scores[variable]
                for other in self.eliminate(variable) & scores.keys():
                    scores[other] = score(other)
                    heapq.heappush(queue, (scores[other], other))


def find_order(
    scopes: Sequence[Sequence[int]],
    sizes: Sequence[int],
    meter: Meter,
    late: Set[int] = frozenset(),
) -> Order:
    """The variables of `late` come after all others."""
    graph = undirected(scopes)
    late = late if graph.keys() - late else frozenset()
    start = Order(graph, sizes, meter)
    _trim(start, sizes, late)
    best, width, effort = None if graph or start.stopped else start, start.width, 0.0
    for tries, attempt in enumerate(_attempts(graph, scopes, late) if graph else ()):
        prize = best.seconds if best else meter.seconds
        if effort > SHARE * prize or tries >= (MOST_TRIES if best else FEWEST_TRIES):
            break
        attempt(order := start.branch(prize))
        effort += order.effort
        width = min(width, order.width) if tries else order.width
        if not order.stopped:
            best, order.steps = order, start.steps + order.steps
    meter.seconds -= effort
    if best is None:
        raise TooCostly(f"elimination needs a width of {width} or more")
    return best


def _trim(order: Order, sizes: Sequence[int], late: Set[int]) -> None:
    """Eliminate the leaves and the links of chains, which no order can do better."""
    graph, pending = order.graph, list(order.graph)
    for variable in pending:
        if variable not in graph or variable in late or len(graph[variable]) > 2:
            continue
        if len(graph[variable]) < 2 or order.cells(variable) * sizes[variable] <= SMALL:
            pending += order.eliminate(variable)


def _attempts(
    graph: Graph, scopes: Sequence[Sequence[int]], late: Set[int]
) -> Iterator[Callable[[Order], None]]:
    rng = random.Random(0)

    def greedy(score: Callable[[Order, int], tuple[float, ...]]) -> Callable[[Order], None]:
        def attempt(order: Order) -> None:
            for among in graph.keys() - late, graph.keys() & late:
                order.greedily(lambda variable: score(order, variable), among)

        return attempt

    def sweep(variables: Iterable[int]) -> Callable[[Order], None]:
        return lambda order: order.follow(sorted(variables, key=late.__contains__))

    yield greedy(lambda order, variable: (order.cells(variable),))
    yield sweep(filter(graph.__contains__, _by_cause(scopes)))
    yield sweep(sorted(graph))
    yield sweep(sorted(graph, reverse=True))
    yield greedy(lambda order, variable: (order.fill(variable), order.cells(variable)))
    edges = {variable: sorted(own) for variable, own in graph.items()}
    walk = breadth_first(edges, graph)
    for _ in range(2):
        yield sweep(walk := breadth_first(edges, reversed(walk)))
    while True:
        yield greedy(lambda order, variable: (order.fill(variable) * (1 + rng.random() / 2),))


def _by_cause(scopes: Sequence[Sequence[int]]) -> list[int]:
    """Take in the causes one by one, and each table as soon as it has its parents.

    A variable goes after its last table. Each must have a greater number than its parents.
    """
    births: dict[int, int] = {}
    uses = Counter(chain.from_iterable(scopes))
    deaths: dict[int, tuple[int, int]] = {}
    for latest, scope in sorted((max(scope), scope) for scope in scopes if scope):
        cause = latest * (uses[latest] > 2)  # one with a single reader waits for that
        time = max((births[variable] for variable in scope if variable in births), default=cause)
        for variable in scope:
            births.setdefault(variable, time)
            deaths[variable] = max(deaths.get(variable, (0, 0)), (time, latest))
    return sorted(deaths, key=deaths.__getitem__)

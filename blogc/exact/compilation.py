"""Builds decision diagrams with oxidd, which recurses through the levels and needs a deep stack."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import and_, or_
from pathlib import Path

import numpy as np
from oxidd.bdd import BDDFunction, BDDManager

from blogc.exact.algebra import evaluate
from blogc.exact.budget import Meter, TooCostly
from blogc.exact.diagram import Bits, Diagram
from blogc.exact.problem import Problem
from blogc.exact.sequences import sequences
from blogc.ir.circuit import FALSE, TRUE, Outcome, Ref
from blogc.runtime.threads import deeply

SECONDS_TO_BUILD, SECONDS_TO_READ = 8e-7, 8e-7  # a node
BYTES_PER_NODE = 200
NODES_PER_STEP = 4  # the cost of a call into the library
FIRST_NODES, GROWTH = 1 << 15, 8
FIRST_CYCLIC_NODES = 1 << 19  # solving a cycle makes a hundred nodes for each that is kept
MOST_LEVELS = 500_000  # that the stack holds
Roots = Callable[["Functions"], Sequence[BDDFunction]]


class _Full(Exception):
    pass


class Functions:
    """The evidence and the queries of a problem, in a manager that may make `most` nodes."""

    def __init__(self, bits: Bits, most: int) -> None:
        self._bits, self._most, self._steps = bits, most, 0
        # The collector starts near the capacity, and would make the count depend on timing.
        self._manager = BDDManager(most + most // 4 + 1024, most + 1024, 1)
        self._manager.add_vars(len(bits.owners) + 1)
        self._probe = self._manager.var(len(bits.owners))
        self._true, self._false = self._manager.true(), self._manager.false()
        self._narrow = {self._true, self._false}
        self.joins = self.work = 0

    def make(self, roots: Roots) -> Sequence[BDDFunction]:
        problem = self._bits.problem
        values = evaluate(problem, self)
        self.evidence = self.both([values[ref] for ref in problem.evidence])
        self.queries = [values[ref] for ref in problem.queries]
        found = roots(self)
        self._check(self._manager.num_inner_nodes())
        return found

    def both(self, parts: Sequence[BDDFunction]) -> BDDFunction:
        return self._join(and_, parts, self._true)

    def either(self, parts: Sequence[BDDFunction]) -> BDDFunction:
        return self._join(or_, parts, self._false)

    def negation(self, part: BDDFunction) -> BDDFunction:
        negation = ~part
        if part in self._narrow:
            self._narrow.add(negation)
        return negation

    def outcome(self, selection: Ref, place: int) -> BDDFunction:
        places, levels = self._bits.places[selection], self._bits.levels[selection]
        if place not in places:
            return self._false
        rank = places.index(place)
        found = self._manager.var(levels[rank]) if rank < len(levels) else self._true
        for level in reversed(levels[:rank]):
            found &= self._manager.not_var(level)
        self._narrow.add(found)
        return found

    def spend(self, steps: int) -> None:
        self._steps += steps

    def _check(self, nodes: int) -> None:
        self.work = nodes + NODES_PER_STEP * self._steps
        if self.work > self._most or self._manager.gc_count():
            raise _Full

    def confirm(
        self, cycle: Sequence[Ref], bounds: Iterable[tuple[BDDFunction, BDDFunction]]
    ) -> None:
        cube = self.either([high & ~low for low, high in bounds]).pick_cube()
        if cube is not None:
            from blogc.ground.soundness import settle

            problem = self._bits.problem
            nodes = list(problem.nodes)
            for ref in problem.edges:
                if type(node := nodes[ref]) is Outcome:
                    place = self._bits.decode(node.selection, lambda level: bool(cube[level]))
                    nodes[ref] = nodes[TRUE if place == node.place else FALSE]
            settle(nodes, cycle, problem.circuit.atoms)
            raise AssertionError("a world with an undefined negation has a two-valued model")

    def _join(
        self,
        join: Callable[[BDDFunction, BDDFunction], BDDFunction],
        parts: Sequence[BDDFunction],
        unit: BDDFunction,
    ) -> BDDFunction:
        """Many parts are joined from the bottom up, as a new top leaves the rest as it is.

        A join can visit far more pairs of nodes than it makes. Once they overflow the library's
        cache it takes exponential time, and cannot be stopped. So a probe first makes a node for
        each pair, and runs out of room instead.
        """
        if len(parts) > 2:
            parts = sorted(parts, key=lambda part: -(part.node_level() or 0))
        for part in parts:
            if unit not in self._narrow and part not in self._narrow:
                self._probe.ite(unit, part)
            unit = join(unit, part)
            self._check(self._manager.approx_num_inner_nodes())  # which is never too many
        self.joins += 1
        return unit

    def diagram(self, roots: Sequence[BDDFunction]) -> Diagram:
        """By way of a file, which is several times as fast as a walk through the nodes."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "diagram")
            self._manager.export_dddmp(path, [self._false, self._true, *roots], ascii=True)
            head, _, body = path.read_bytes().partition(b".nodes\n")
        fields = {line.split()[0]: line.split()[1:] for line in head.splitlines()}
        support = np.array([*map(int, fields[b".permids"]), len(self._bits.owners)])
        body = body.rpartition(b".end")[0].replace(b"F", b"-1").replace(b"T", b"-1")
        _, variables, highs, lows = np.fromstring(body, np.int32, sep=" ").reshape(-1, 4).T
        tops = np.array([*map(int, fields[b".rootids"])])
        levels = support[variables]
        order = np.argsort(-levels, kind="stable")
        order[:2] = tops[:2] - 1
        places = np.zeros(len(order) + 1, np.intp)
        places[order + 1] = np.arange(len(order))
        children = places[lows[order]], places[highs[order]]
        return Diagram(self._bits, levels[order], *children, places[tops[2:]].tolist())


def build(problem: Problem, meter: Meter, roots: Roots, top: Sequence[Ref] = ()) -> Diagram:
    """The diagram of some functions, with the selections of `top` above all others."""
    return deeply(lambda: _search(problem, meter, roots, top))


def _search(problem: Problem, meter: Meter, roots: Roots, top: Sequence[Ref]) -> Diagram:
    """Tries each order with a little room, then with more, and at last only the best of them."""
    orders: Iterable[Bits] = _orders(problem, meter, top)
    first = FIRST_CYCLIC_NODES if problem.is_cyclic else FIRST_NODES
    room, tried = max(first, 16 * len(problem.edges)), 0
    while True:
        progress: dict[Bits, int] = {}
        for bits in orders:
            affordable = meter.seconds / (SECONDS_TO_BUILD + SECONDS_TO_READ)
            most = int(min(room, affordable, meter.bytes / BYTES_PER_NODE))
            if most < room and most <= tried:
                raise TooCostly(f"a decision diagram needs over {tried:,} nodes")
            functions = Functions(bits, most)
            try:
                found = functions.make(roots)
            except (_Full, MemoryError):
                meter.seconds -= most * SECONDS_TO_BUILD
                progress[bits], tried = functions.joins, max(tried, most)
                del functions
            else:
                meter.seconds -= functions.work * SECONDS_TO_BUILD
                return functions.diagram(found)
        orders = sorted(progress, key=progress.__getitem__, reverse=True)
        room *= GROWTH


def _orders(problem: Problem, meter: Meter, top: Sequence[Ref]) -> Iterator[Bits]:
    first, seen = set(top), []
    for order in sequences(problem, meter):
        order = sorted(dict.fromkeys([*order, *top]), key=lambda ref: ref not in first)
        if order not in seen:
            seen.append(order)
            if (levels := len((bits := Bits(problem, order)).owners)) > MOST_LEVELS:
                raise TooCostly(f"a decision diagram would have {levels:,} levels")
            yield bits

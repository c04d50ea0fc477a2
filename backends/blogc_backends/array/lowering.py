"""From a plan to arrays: the one lowering that both backends print.

It raises `UnsuitedError` at the first part of the model that arrays cannot hold.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from blogc import ir
from blogc.analysis.extents import Extents, Root
from blogc.analysis.graph import components, cycles, reachable, symbol_graph, uses
from blogc.analysis.plan import Evidence, Plan
from blogc.ir.walk import leaves
from blogc.library.distributions import is_continuous
from blogc_backends.array import evidence, ordering
from blogc_backends.array.capacity import MAX_CAPACITY, first_capacity
from blogc_backends.array.fills import Fill, Filler
from blogc_backends.array.sets import Context
from blogc_backends.array.statements import Site
from blogc_backends.array.terms import unbounded
from blogc_backends.array.vectorise import Vectoriser

UNBOUNDED_COUNTS = ("Poisson", "Geometric", "NegativeBinomial", "RoundedLogNormal")
MAX_IN_CYCLE = 128  # variables; each round of a cycle settles at least one of them
MAX_TABLED_COUNT = 256  # for a type whose objects are only counted


@dataclass(frozen=True, slots=True)
class Block:
    fills: tuple[Fill, ...]
    series: ordering.Series | None = None
    in_rounds: bool = False

    @property
    def is_loop(self) -> bool:
        return self.in_rounds or self.series is not None


@dataclass(frozen=True, slots=True)
class Arrays:
    plan: Plan
    blocks: tuple[Block, ...]
    functions: Mapping[str, ir.Definition]
    capacity: Mapping[str, int]
    types: tuple[ir.Type, ...]
    """Those whose slots are laid out, each after the types of its origins."""
    tests: tuple[tuple[Evidence, ir.Expr], ...]
    queries: tuple[ir.Query, ...]

    @property
    def fills(self) -> list[Fill]:
        return [fill for block in self.blocks for fill in block.fills]

    def is_padded(self, fill: Fill, site: Site) -> bool:
        """Whether a count without a bound is drawn from a table that ends at its capacity."""
        counted = fill.is_drawn and fill.statement.family.key in self.capacity
        return counted and site.law.name in UNBOUNDED_COUNTS

    def observable(self) -> Arrays:
        blocks = (
            replace(block, fills=tuple(replace(fill, observable=True) for fill in block.fills))
            for block in self.blocks
        )
        return replace(self, blocks=tuple(blocks))


def lower(plan: Plan, *, whole: bool) -> Arrays:
    """With `whole`, it also has the statements that no evidence or query needs."""
    program, found = plan.program, evidence.sort(plan)
    roots: list[Root] = [*found.roots(), *((query.expr, {}) for query in program.queries)]
    graph = symbol_graph(program)
    needed = reachable(graph, {*found.rows, *(k for root, _ in roots for k in uses(program, root))})
    if whole:
        unneeded = (family for key, family in program.families.items() if key not in needed)
        roots += ((ir.Read(f.type, f.key, f.params, span=f.span), {}) for f in unneeded)
    for cycle in cycles(graph):
        if cycle[0] in program.functions and (whole or cycle[0] in needed):
            raise unbounded("this function is recursive", program.functions[cycle[0]].span)
    return _Lowering(plan, found, Extents(program, roots, found.rows)).arrays()


class _Lowering:
    def __init__(self, plan: Plan, found: evidence.Sorted, extents: Extents) -> None:
        self._plan, self._program, self._found, self._extents = plan, plan.program, found, extents
        needed = (f for key, f in plan.program.families.items() if key in extents.needs)
        self._families = {family.key: family for family in needed}
        self._capacity = {
            key: self._first_capacity(family)
            for key, family in self._families.items()
            if family.makes
        }
        self._owner = Vectoriser(plan.program, extents, self._capacity)
        self._filler = Filler(self._owner, found)

    def arrays(self) -> Arrays:
        owner, graph = self._owner, self._graph()
        blocks = tuple(self._block(part, graph) for part in components(graph))
        tests = tuple((each, evidence.test(owner, each)) for each in self._found.tests)
        queries = {query.text: query.expr for query in self._program.queries}
        lowered = tuple(ir.Query(text, owner.lower(e, Context())) for text, e in queries.items())
        for expr in queries.values():
            if expr.type in ir.MATRICES:
                owner.matrices.shape(expr)
            if isinstance(expr.type, ir.ObjectType) and self._may_list(expr.type):
                owner.axis(expr.type, expr.span)
        capacity = {}
        for key, slots in self._capacity.items():
            family = self._families[key]
            if family.makes in owner.listed and slots > MAX_CAPACITY:
                raise unbounded(f"this may make more than {MAX_CAPACITY:,} objects", family.span)
            if family.makes in owner.listed or slots <= MAX_TABLED_COUNT:
                capacity[key] = slots
        types = tuple(owner.listed)
        return Arrays(self._plan, blocks, owner.functions, capacity, types, tests, lowered)

    def _may_list(self, of: ir.ObjectType) -> bool:
        counts = [*ordering.counts_behind(self._program, of)]
        return set(counts) <= self._families.keys() and bool(
            counts or self._program.types[of.name].size
        )

    def _first_capacity(self, family: ir.Family) -> int:
        seen = [*self._found.rows.get(family.key, {}).values()]
        if seen and not family.params:
            return max(1, *seen)  # type: ignore[type-var,return-value]
        clamps = (each.clamp for each in self._found.clamps.get(family.key, ()) if each.clamp)
        highs = (self._extents.of(c.value).high for c in clamps if self._extents.reaches(c.value))
        seen += (int(high) for high in highs if abs(high) <= MAX_CAPACITY)
        return first_capacity(self._extents, family, seen)

    def _graph(self) -> dict[str, list[str]]:
        """A clamp whose place depends on its own family is dropped, and its test remains.

        The exception is the count that makes up a total, which reads only the other counts.
        """
        program, extents, graph = self._program, self._extents, {}
        for key, family in self._families.items():
            counts = (ordering.counts_behind(program, param.type) for param in family.params)
            parents = [*itertools.chain(ordering.reads(program, extents, family.body), *counts)]
            graph[key] = [*dict.fromkeys(p for p in parents if p in self._families)]
        for key, clamps in self._found.clamps.items():
            for each in list(clamps):
                assert each.clamp
                parents = [*ordering.reads(program, extents, evidence.addresses(each.clamp))]
                if not each.is_clamp and len(clamps) == 1 and key not in self._found.rows:
                    parents = [
                        p for p in parents if p != key or key in reachable(graph, graph[key])
                    ]
                if key in self._families and key not in reachable(graph, parents):
                    graph[key] = [*dict.fromkeys([*graph[key], *parents])]
                elif any(map(is_continuous, leaves(program.families[key].body))):
                    raise unbounded("this evidence depends on the function it observes", each.span)
                else:
                    clamps.remove(each)
        return graph

    def _block(self, part: list[str], graph: Mapping[str, list[str]]) -> Block:
        first = self._families[part[0]]
        if part == [first.key] and (
            first.key not in graph[first.key] or self._filler.is_data(first)
        ):
            return Block((self._filler.fill(first, in_loop=False),))
        if counts := [self._families[key] for key in part if self._families[key].makes]:
            raise unbounded("this count depends on itself", counts[0].span)
        if series := ordering.series(self._program, self._extents, part):
            families = (self._families[key] for key in series.along)
            return Block(
                tuple(self._filler.fill(family, in_loop=True) for family in families), series
            )
        self._owner.pending = frozenset(part)
        fills = tuple(
            self._filler.fill(f, in_loop=True) for key, f in self._families.items() if key in part
        )
        self._owner.pending = frozenset()
        if sum(self._owner.cells(fill.axes or ()) for fill in fills) > MAX_IN_CYCLE:
            reason = f"this recursion has no fixed order, and more than {MAX_IN_CYCLE} variables"
            raise unbounded(reason, first.span)
        return Block(fills, in_rounds=True)

"""From a plan to arrays: the one lowering that both backends print.

It raises `UnsuitedError` at the first part of the model that arrays cannot hold.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from blogc import ir
from blogc.analysis.cases import cardinality
from blogc.analysis.extents import Extents, Root, Row, around
from blogc.analysis.graph import components, cycles, reachable, symbol_graph, uses
from blogc.analysis.intervals import WHOLE_TYPES
from blogc.analysis.objects import TRUE
from blogc.analysis.plan import Evidence, Plan
from blogc.analysis.shapes import Shape
from blogc.ir.walk import leaves
from blogc.library.distributions import is_continuous
from blogc_backends.array import evidence, ordering, terms
from blogc_backends.array.capacity import MAX_CAPACITY, first_capacity
from blogc_backends.array.sets import Context
from blogc_backends.array.statements import Statement, statement
from blogc_backends.array.terms import Axis, unbounded
from blogc_backends.array.vectorise import Vectoriser

MAX_IN_CYCLE = 128  # variables; each round of a cycle settles at least one of them
MAX_TABLED_COUNT = 256  # for a type whose objects are only counted


@dataclass(frozen=True, slots=True)
class Fill:
    """How a statement's variables get their values: over `axes`, at given rows, or both."""

    statement: Statement
    shape: Shape | None
    axes: tuple[Axis, ...] | None = None
    """Those of the variables that are drawn or, if all are observed, of the `observed` rows."""
    observed: Mapping[Row, ir.Value] = field(default_factory=dict)
    unobserved: Sequence[Row] = ()
    given: ir.Expr | None = None
    """Each variable is drawn, and this is the value that it is then seen to have, or null."""
    observable: bool = False
    """Its function takes values even if the evidence has none for it."""

    @property
    def is_drawn(self) -> bool:
        return bool(self.unobserved) or not self.observed

    @property
    def is_observed(self) -> bool:
        return bool(self.observed) or self.given is not None or self.observable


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
        return all(
            key in self._families for key in ordering.counts_behind(self._program, of)
        ) and bool(self._program.types[of.name].size or self._program.number_statements(of))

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
        if part == [first.key] and (first.key not in graph[first.key] or self._is_data(first)):
            return Block((self._fill(first, in_loop=False),))
        if counts := [self._families[key] for key in part if self._families[key].makes]:
            raise unbounded("this count depends on itself", counts[0].span)
        if series := ordering.series(self._program, self._extents, part):
            families = (self._families[key] for key in series.along)
            return Block(tuple(self._fill(family, in_loop=True) for family in families), series)
        self._owner.pending = frozenset(part)
        fills = tuple(
            self._fill(f, in_loop=True) for key, f in self._families.items() if key in part
        )
        self._owner.pending = frozenset()
        if sum(self._owner.cells(fill.axes or ()) for fill in fills) > MAX_IN_CYCLE:
            reason = f"this recursion has no fixed order, and more than {MAX_IN_CYCLE} variables"
            raise unbounded(reason, first.span)
        return Block(fills, in_rounds=True)

    def _axes(self, family: ir.Family) -> tuple[Axis, ...]:
        axes: list[Axis] = []
        for param, bounds in zip(family.params, self._extents.needs[family.key], strict=True):
            if param.type in WHOLE_TYPES:
                what = f"the argument {param.name.split(':')[0]} of {family.name}"
                bounds = bounds or around([0])
                axes.append(self._owner.interval_axis(param.type, bounds, what, family.span))
            else:
                axes.append(self._owner.axis(param.type, family.span))
        self._owner.spend(tuple(map(ir.Binding, family.params, axes)), family.span)
        return tuple(axes)

    def _grid(self, family: ir.Family) -> list[Row] | None:
        """All its variables, unless their number depends on a capacity."""
        if any(self._program.number_statements(param.type) for param in family.params):
            return None
        spans = (
            range(terms.ends(axis)[0], terms.ends(axis)[1] + 1)
            if isinstance(axis, ir.Range)
            else range(self._owner.cells([axis]))
            for axis in self._axes(family)
        )
        return list(itertools.product(*spans))

    def _unobserved(self, family: ir.Family) -> list[Row] | None:
        """The variables that are read and not in the rows, if they can be listed."""
        wanted = self._extents.instances.get(family.key, set())
        listed = self._grid(family) if wanted is None else sorted(wanted)
        rows = self._found.rows.get(family.key, {})
        return None if listed is None else [row for row in listed if row not in rows]

    def _is_data(self, family: ir.Family) -> bool:
        plain = family.key in self._found.rows and not self._found.clamps.get(family.key)
        return plain and self._unobserved(family) == []

    def _fill(self, family: ir.Family, *, in_loop: bool) -> Fill:
        owner, key = self._owner, family.key
        rows, clamps = self._found.rows.get(key, {}), self._found.clamps.get(key, [])
        self._check_arguments(family, rows)
        shape = None
        if family.type in ir.MATRICES:
            shape = owner.matrices.shape(ir.Read(family.type, key, (), span=family.span))
            seen = [ir.Const(ir.MATRIX, value) for value in set(rows.values())]
            seen += (each.clamp.value for each in clamps if each.clamp)  # type: ignore[misc]
            if any(owner.matrices.shape(value) != shape for value in seen):
                raise unbounded("this has the wrong shape", self._found.sources[key].span)
        listed = self._extents.instances.get(key, ()) is not None and bool(family.params)
        unobserved = self._unobserved(family) if rows or listed else None
        if (
            in_loop
            or clamps
            or unobserved is None
            or (not rows and self._fills_grid(family, unobserved))
        ):
            axes = self._axes(family)
            own = tuple(map(ir.Binding, family.params, axes))
            given = evidence.given(owner, family, own, rows, clamps) if rows or clamps else None
            fill = Fill(
                statement(owner, family, axes, all_observed=False), shape, axes, given=given
            )
        else:
            longest = terms.span_of(ir.INTEGER, 1, max(len(rows), len(unobserved)))
            lowered = statement(owner, family, [longest], all_observed=not unobserved)
            whole = not unobserved and self._fills_grid(family, rows)
            fill = Fill(lowered, shape, self._axes(family) if whole else None, rows, unobserved)
        if fill.is_observed:
            self._check_densities(fill, clamps, rows)
        return fill

    def _fills_grid(self, family: ir.Family, rows: Sequence[Row] | Mapping[Row, object]) -> bool:
        sizes = (
            bounds.size if param.type in WHOLE_TYPES else cardinality(self._program, param.type)
            for param, bounds in zip(family.params, self._extents.needs[family.key], strict=True)
        )
        return math.prod(sizes) == len(rows)

    def _check_arguments(self, family: ir.Family, rows: Mapping[Row, ir.Value]) -> None:
        if any(param.type in ir.MATRICES for param in family.params):
            raise unbounded("no array has a place for every matrix", family.span)
        keys = [*rows, *(self._extents.instances.get(family.key) or ())]
        if math.prod(len(set(column)) for column in zip(*keys, strict=True)) > 2**62:
            raise unbounded("there are too many combinations of arguments", family.span)

    def _check_densities(
        self, fill: Fill, clamps: Sequence[Evidence], rows: Mapping[Row, ir.Value]
    ) -> None:
        """A point mass outweighs any density, so every world must meet as many densities."""
        own, span = fill.statement, self._found.sources[fill.statement.family.key].span
        kinds = {site.law.continuous for site in own.sites} | ({False} if own.computed else set())
        if True not in kinds:
            return
        if any(site.law.name in ("Dirichlet", "UniformVector") for site in own.sites):
            raise unbounded("a vector with bounds is observed one value at a time", span)
        if len(kinds) > 1 and (own.varies or clamps):
            raise unbounded("this may be a density in one world and a mass in another", span)
        plain = [c for e in clamps if (c := e.clamp) and not (c.bindings or e.observation.rows)]
        values = {c.value.value for c in plain if isinstance(c.value, ir.Const)} - {*rows.values()}
        sure = len(plain) == len(clamps) and all(clamp.condition == TRUE for clamp in plain)
        alone = len(clamps) == 1 and not rows
        if not (sure and (alone or len(values) == len(clamps))):
            raise unbounded("the number of densities in this evidence may vary", clamps[0].span)

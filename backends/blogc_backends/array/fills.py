"""Which of a statement's variables get a place, and how the evidence reaches them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from blogc import ir
from blogc.analysis.cases import cardinality
from blogc.analysis.extents import Row, around
from blogc.analysis.intervals import WHOLE_TYPES
from blogc.analysis.objects import TRUE
from blogc.analysis.plan import Evidence
from blogc.analysis.shapes import Shape
from blogc_backends.array import evidence, terms
from blogc_backends.array.statements import Statement, statement
from blogc_backends.array.terms import Axis, unbounded
from blogc_backends.array.vectorise import Vectoriser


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


class Filler:
    def __init__(self, owner: Vectoriser, found: evidence.Sorted) -> None:
        self._owner, self._found = owner, found
        self._program, self._extents = owner.program, owner.extents

    def fill(self, family: ir.Family, *, in_loop: bool) -> Fill:
        owner, key = self._owner, family.key
        rows, clamps = self._found.rows.get(key, {}), self._found.clamps.get(key, [])
        self._check_arguments(family, rows)
        shape = self._shape(family, rows, clamps) if family.type in ir.MATRICES else None
        few = self._extents.instances.get(key, ()) is not None and bool(family.params)
        unobserved = self._unobserved(family) if (rows or few) and not (in_loop or clamps) else None
        if unobserved is None or (not rows and self._fills_grid(family, unobserved)):
            axes = self._axes(family)
            own = tuple(map(ir.Binding, family.params, axes))
            given = evidence.given(owner, family, own, rows, clamps) if rows or clamps else None
            lowered = statement(owner, family, axes, all_observed=False)
            fill = Fill(lowered, shape, axes, given=given)
        else:
            longest = terms.span_of(ir.INTEGER, 1, max(len(rows), len(unobserved)))
            lowered = statement(owner, family, [longest], all_observed=not unobserved)
            whole = not unobserved and self._fills_grid(family, rows)
            fill = Fill(lowered, shape, self._axes(family) if whole else None, rows, unobserved)
        if fill.is_observed:
            self._check_densities(fill, clamps, rows)
        return fill

    def _shape(
        self, family: ir.Family, rows: Mapping[Row, ir.Value], clamps: Sequence[Evidence]
    ) -> Shape:
        shape = self._owner.matrices.shape
        own = shape(ir.Read(family.type, family.key, (), span=family.span))
        seen: list[ir.Expr] = [ir.Const(ir.MATRIX, value) for value in set(rows.values())]
        seen += (each.clamp.value for each in clamps if each.clamp)
        if any(shape(value) != own for value in seen):
            raise unbounded("this has the wrong shape", self._found.sources[family.key].span)
        return own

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

    def is_data(self, family: ir.Family) -> bool:
        plain = family.key in self._found.rows and not self._found.clamps.get(family.key)
        return plain and self._unobserved(family) == []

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

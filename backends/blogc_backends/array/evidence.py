"""The evidence, sorted by how arrays take it: as rows of values, at random places, or as tests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from blogc import ir
from blogc.analysis.constants import Folder
from blogc.analysis.extents import Root, Row, around
from blogc.analysis.objects import TRUE
from blogc.analysis.plan import Clamp, Evidence, Plan
from blogc.ir.walk import substitute
from blogc_backends.array import terms
from blogc_backends.array.sets import Context
from blogc_backends.array.terms import both, equal, helper, unbounded, where
from blogc_backends.array.vectorise import Vectoriser


@dataclass(slots=True)
class Sorted:
    rows: dict[str, dict[Row, ir.Value]] = field(default_factory=dict)
    """For a family, its observed values by their constant arguments."""
    sources: dict[str, Evidence] = field(default_factory=dict)
    """The first evidence about each family."""
    clamps: dict[str, list[Evidence]] = field(default_factory=dict)
    """For a family, the evidence whose arguments or values are random."""
    tests: list[Evidence] = field(default_factory=list)
    """All that is not in `rows`."""

    def roots(self) -> Iterator[Root]:
        for each in self.tests:
            rows = each.observation.rows.values if each.observation.rows else ()
            columns = map(around, zip(*rows, strict=True))
            known = dict(zip(each.observation.columns, columns, strict=True))
            yield each.test, known  # type: ignore[misc]
            if each.clamp:
                yield addresses(each.clamp), known  # type: ignore[misc]


def sort(plan: Plan) -> Sorted:
    found, folder = Sorted(), Folder(plan.program)
    for each in plan.evidence:
        if not len(each.observation):
            continue
        if each.measure_zero:
            raise unbounded("this continuous quantity cannot be weighted", each.span)
        if each.clamp:
            found.sources.setdefault(each.clamp.family, each)
        if each.clamp and each.is_clamp and (rows := _constant_rows(each, each.clamp, folder)):
            own = found.rows.setdefault(each.clamp.family, {})
            if all(own.setdefault(row[:-1], row[-1]) == row[-1] for row in rows):
                continue
            raise unbounded("this contradicts other evidence", each.span)
        found.tests.append(each)
        if each.clamp:
            found.clamps.setdefault(each.clamp.family, []).append(each)
    return found


def _constant_rows(each: Evidence, clamp: Clamp, folder: Folder) -> list[Row]:
    if clamp.parents or clamp.bindings or clamp.condition != TRUE:
        return []
    columns = each.observation.columns
    rows = each.observation.rows.values if each.observation.rows else [()]

    def column(part: ir.Expr) -> list[ir.Value]:
        if part in columns:
            place = columns.index(part)
            return [row[place] for row in rows]
        if isinstance(part, ir.Const):
            return [part.value] * len(rows)
        values = (
            {v: ir.Const(v.type, x) for v, x in zip(columns, row, strict=True)} for row in rows
        )
        folded = (folder.fold(substitute(part, own)) for own in values)  # type: ignore[arg-type]
        return [getattr(folder.known(value), "value", None) for value in folded]

    parts = [column(part) for part in (*clamp.args, clamp.value)]
    return [] if any(None in part for part in parts) else list(zip(*parts, strict=True))


def addresses(clamp: Clamp) -> ir.Comprehension:
    parts = ir.Collection(ir.TupleType(()), (*clamp.args, clamp.value))
    return ir.Comprehension(ir.SetType(ir.NULL), parts, clamp.bindings, clamp.condition)


def _over_rows(owner: Vectoriser, each: Evidence, context: Context) -> Context:
    """With an axis for the rows of the evidence, if it has any."""
    if not (rows := each.observation.rows):
        return context
    axis = terms.span_of(ir.INTEGER, 0, len(rows.values) - 1)
    row = ir.Binding(ir.Var(ir.INTEGER, f"row:{len(context.axes)}"), axis)
    owner.spend((*context.axes, row), each.span)
    values = dict(context.values)
    for place, var in enumerate(each.observation.columns):
        if var.type in ir.MATRICES:
            raise unbounded("an array cannot hold a table of matrices", each.span)
        cells: dict[Row, ir.Value] = {(i,): own[place] for i, own in enumerate(rows.values)}
        table = ir.Table(f"{var.name.split(':')[0]} column", cells, None, total=True)
        values[var] = ir.Lookup(var.type, table, (row.var,))
    return Context(context.guard, values, (*context.axes, row))


def test(owner: Vectoriser, each: Evidence) -> ir.Expr:
    context = _over_rows(owner, each, Context())
    holds = owner.test(each.test, context)
    return terms.reduced("for_all", ir.BOOLEAN, holds, context.axes) if context.axes else holds


def given(
    owner: Vectoriser,
    family: ir.Family,
    axes: tuple[ir.Binding, ...],
    rows: Mapping[Row, ir.Value],
    clamps: Sequence[Evidence],
) -> ir.Expr:
    """The observed value at the family's parameters, or null. The tests catch any conflict."""
    value: ir.Expr = (null := ir.Const(family.type, None))
    for each in reversed(clamps):
        assert each.clamp
        context = _over_rows(owner, each, Context(axes=axes))
        context, mask = owner.sets.bound(each.clamp.bindings, each.clamp.condition, context)
        *args, own = (owner.lower(part, context) for part in (*each.clamp.args, each.clamp.value))
        here = both(mask, *map(equal, family.params, args))
        if inner := context.axes[len(axes) :]:
            if family.type in ir.MATRICES:
                raise unbounded(f"an array cannot hold a set of {family.type}", each.span)
            own = terms.reduced("greatest", family.type, where(here, own, null), inner)
            here = TRUE if value == null else terms.negated(equal(own, null))
        value = where(here, own, value)
    if not rows:
        return value
    seen = ir.Lookup(family.type, ir.Table(f"{family.name} rows", rows, None, False), family.params)
    if value == null:
        return seen
    unseen = (
        helper("equal_matrices", ir.BOOLEAN, seen, null)
        if family.type in ir.MATRICES
        else equal(seen, null)
    )
    return where(unseen, value, seen)

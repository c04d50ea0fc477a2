"""A set as arrays: a grid of candidates, a mask over it, and the element at each place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from blogc import ir
from blogc.analysis.objects import FALSE, TRUE, is_numbered
from blogc.ir.walk import map_children
from blogc.runtime.limits import NO_EXTREME, NOT_ONE
from blogc_backends.array import terms
from blogc_backends.array.terms import (
    both,
    element_type,
    equal,
    fault,
    helper,
    negated,
    operation,
    reduced,
    span_of,
    unbounded,
    where,
    whole,
)

if TYPE_CHECKING:
    from blogc_backends.array.vectorise import Vectoriser


@dataclass(frozen=True, slots=True)
class Context:
    guard: ir.Expr = TRUE
    """Where lazy evaluation would get to the expression."""
    values: Mapping[ir.Expr, ir.Expr] = field(default_factory=dict)
    axes: tuple[ir.Binding, ...] = ()
    """The statement's own, then those of the sets around the expression."""

    def given(self, test: ir.Expr) -> Context:
        return replace(self, guard=both(self.guard, test))

    def among(self, members: Members) -> Context:
        return Context(both(self.guard, members.mask), self.values, self.axes + members.axes)


@dataclass(frozen=True, slots=True)
class Members:
    axes: tuple[ir.Binding, ...]
    mask: ir.Expr
    element: ir.Expr

    @property
    def are_places(self) -> bool:
        """Whether each element is its own place on one axis."""
        return [axis.var for axis in self.axes] == [self.element]

    def reduce(self, op: str, of: ir.Type, element: ir.Expr) -> ir.Expr:
        return reduced(op, of, element, self.axes)

    def listed(self, element: ir.Expr) -> ir.Expr:
        return self.reduce("listed", ir.ListType(element.type), element)

    @property
    def size(self) -> ir.Expr:
        return self.reduce("how_many", ir.INTEGER, self.mask)

    @property
    def is_empty(self) -> ir.Expr:
        if isinstance(self.mask, ir.Const):
            return negated(self.mask)
        return negated(self.reduce("exists", ir.BOOLEAN, self.mask))


class Sets:
    def __init__(self, vectoriser: Vectoriser) -> None:
        self._owner, self._program = vectoriser, vectoriser.program
        self._padded: dict[ir.Table, ir.Table] = {}

    def members(self, items: ir.Expr, context: Context, name: str = "") -> Members:
        lower, of = self._owner.lower, element_type(items)
        if of in ir.MATRICES:
            raise unbounded(f"an array cannot hold a set of {of}", items.span)
        match items:
            case ir.Collection(items=()):
                return self._nothing(of, context)
            case _ if not self._owner.extents.reaches(items):
                return self._nothing(of, context)
            case ir.Objects():
                return self._objects(items, context, name)
            case ir.Range():
                if not (bounds := self._owner.extents.of(items)):
                    return self._nothing(of, context)
                axis = self._owner.interval_axis(of, bounds, "this range", items.span)
                var = self._variable(axis, context, name or "i")
                low, high = lower(items.low, context), lower(items.high, context)
                tests = (
                    operation("at_most", ir.BOOLEAN, *pair)
                    for end, pair in ((low, (low, var)), (high, (var, high)))
                    if not isinstance(end, ir.Const)
                )
                return Members((ir.Binding(var, axis),), both(*tests), var)
            case ir.Collection():
                return self._listed([lower(item, context) for item in items.items], context)
            case ir.Comprehension():
                return self._comprehension(items, context)
            case ir.Lookup():
                return self._looked_up(items, context)
            case ir.If():
                return self._either(items, context, name)
        raise unbounded("an array cannot hold this set", items.span)

    def count(self, items: ir.Expr) -> ir.Expr | None:
        """The size of a set of objects that fills the first slots of its type."""
        if isinstance(items, ir.Comprehension) and items.condition == TRUE:
            plain = [binding.var for binding in items.bindings] == [items.element]
            items = items.bindings[0].source if plain else items
        if not isinstance(items, ir.Objects) or items.pins:
            return None
        of = element_type(items)
        statements = self._program.number_statements(of)
        if len(statements) > 1 or not is_numbered(self._program, of):
            return None
        self._owner.axis(of, items.span)
        named = whole(self._program.types[str(of)].size)
        if not statements:
            return named
        made = ir.Read(ir.INTEGER, statements[0].key, ())
        return operation("add", ir.INTEGER, named, made) if named.value else made

    def aggregate(self, expr: ir.Aggregate, context: Context) -> ir.Expr:
        found, of = self.members(expr.of, context), expr.type
        mask, element, null = found.mask, found.element, ir.Const(expr.type, None)
        match expr.op:
            case "size":
                return found.size
            case "any":
                return found.reduce("exists", of, both(mask, self._owner.truth(element)))
            case "all":
                claim = terms.either(negated(mask), self._owner.truth(element))
                return found.reduce("for_all", of, claim)
            case "sum":
                return found.reduce("total", of, where(mask, element, terms.blank(of)))
            case "mean":
                total = found.reduce("total", of, where(mask, element, terms.blank(element.type)))
                size = where(found.is_empty, whole(1), found.size)
                return where(found.is_empty, null, operation("divide", of, total, size))
            case "only":
                several = operation("greater", ir.BOOLEAN, found.size, whole(1))
                value = found.reduce("greatest", of, where(mask, element, null))
                return fault(both(context.guard, several), NOT_ONE, value)
            case "min" | "max":
                op = "least" if expr.op == "min" else "greatest"
                value = found.reduce(op, of, where(mask, element, null))
                return fault(both(context.guard, found.is_empty), NO_EXTREME, value)
        op = "lower_median" if expr.op == "median" and of != ir.REAL else expr.op
        self._owner.spend(context.axes + found.axes + found.axes, expr.span)
        return helper(op, of, found.listed(where(mask, element, null)))

    def pick(self, pick: ir.Pick, context: Context) -> ir.Expr:
        index, null = self._owner.lower(pick.index, context), ir.Const(pick.type, None)
        if (count := self.count(pick.of)) is not None:
            inside = operation("less", ir.BOOLEAN, index, count)
            if not self._owner.extents.of(pick.index).low >= 0:
                inside = both(operation("at_least", ir.BOOLEAN, index, whole(0)), inside)
            return where(inside, index, null)
        found = self.members(pick.of, context)
        if not (found.are_places and isinstance(found.axes[0].source, ir.Objects)):
            raise unbounded("an array cannot number the elements of this set", pick.span)
        return helper("nth", pick.type, found.listed(found.mask), index)

    def _variable(self, axis: terms.Axis, context: Context, name: str) -> ir.Var:
        """Its name follows its depth, so that equal sets become equal terms."""
        var = ir.Var(element_type(axis), f"{name}:{len(context.axes)}")
        self._owner.spend((*context.axes, ir.Binding(var, axis)), axis.span)
        return var

    def _places(self, count: int, context: Context) -> ir.Binding:
        axis = span_of(ir.INTEGER, 0, count - 1)
        return ir.Binding(self._variable(axis, context, "i"), axis)

    def _nothing(self, of: ir.Type, context: Context) -> Members:
        return Members((self._places(1, context),), FALSE, terms.blank(of))

    def _objects(self, objects: ir.Objects, context: Context, name: str) -> Members:
        of = element_type(objects)
        if not (self._program.types[str(of)].size or self._program.number_statements(of)):
            return self._nothing(of, context)
        axis = self._owner.axis(of, objects.span)
        var = self._variable(axis, context, name or str(of)[0].lower())
        tests = []
        for pin in objects.pins:
            origin = ir.Origin(self._program.origins[pin.origin].type, pin.origin, var)
            tests.append(equal(origin, self._owner.lower(pin.value, context)))
        if self._program.number_statements(of):
            tests.insert(0, helper(".has", ir.BOOLEAN, axis, var))
        return Members((ir.Binding(var, axis),), both(*tests), var)

    def _listed(self, items: list[ir.Expr], context: Context) -> Members:
        place, of = self._places(len(items), context), items[0].type
        element = helper("pick", of, terms.vector(of, items), place.var)
        fresh = [
            both(*(negated(equal(item, other)) for other in items[:i]))
            for i, item in enumerate(items)
        ]
        if all(test == TRUE for test in fresh):
            return Members((place,), TRUE, element)
        mask = helper("pick", ir.BOOLEAN, terms.vector(ir.BOOLEAN, fresh), place.var)
        return Members((place,), mask, element)

    def bound(
        self, bindings: Sequence[ir.Binding], condition: ir.Expr, context: Context
    ) -> tuple[Context, ir.Expr]:
        """The context inside a comprehension, and the mask of its members."""
        masks = []
        for binding in bindings:
            source = self.members(binding.source, context, binding.var.name.split(":")[0])
            masks.append(source.mask)
            context = context.among(source)
            context = replace(context, values={**context.values, binding.var: source.element})
        masks.append(self._owner.test(condition, context))
        return context.given(masks[-1]), both(*masks)

    def _comprehension(self, expr: ir.Comprehension, context: Context) -> Members:
        inner, mask = self.bound(expr.bindings, expr.condition, context)
        axes = inner.axes[len(context.axes) :] or (self._places(1, context),)
        return Members(axes, mask, self._owner.lower(expr.element, inner))

    def _looked_up(self, lookup: ir.Lookup, context: Context) -> Members:
        """A table of sets becomes one with a further argument: the place in the set."""
        table, of = lookup.table, element_type(lookup)
        if table not in self._padded:
            cells = {(*key, i): x for key, xs in table.results.items() for i, x in enumerate(xs)}
            self._padded[table] = ir.Table(table.name, cells, None, total=False)
        if not (longest := max(map(len, table.results.values()), default=0)):
            return self._nothing(of, context)
        place = self._places(longest, context)
        args = (self._owner.lower(arg, context) for arg in lookup.args)
        element = ir.Lookup(of, self._padded[table], (*args, place.var))
        return Members((place,), negated(equal(element, ir.Const(of, None))), element)

    def _either(self, expr: ir.If, context: Context, name: str) -> Members:
        test = self._owner.test(expr.test, context)
        then = self.members(expr.then, context.given(test), name)
        orelse = self.members(expr.orelse, context.given(negated(test)), name)
        if FALSE in (then.mask, orelse.mask):
            only, test = (then, test) if orelse.mask == FALSE else (orelse, negated(test))
            return replace(only, mask=both(test, only.mask))
        if [axis.source for axis in then.axes] != [axis.source for axis in orelse.axes]:
            raise unbounded("an array cannot hold both of these sets", expr.span)
        same: dict[ir.Expr, ir.Expr] = {
            b.var: a.var for a, b in zip(then.axes, orelse.axes, strict=True)
        }
        mask = where(test, then.mask, _renamed(orelse.mask, same))
        return Members(then.axes, mask, where(test, then.element, _renamed(orelse.element, same)))


def _renamed(expr: ir.Expr, names: Mapping[ir.Expr, ir.Expr]) -> ir.Expr:
    """A guard can bring a set into another that has the same variable, and hides it."""
    if isinstance(expr, ir.Comprehension):
        hidden = {binding.var for binding in expr.bindings}
        names = {old: new for old, new in names.items() if old not in hidden}
    if isinstance(expr, ir.Var):
        return names.get(expr, expr)
    return map_children(expr, lambda child: _renamed(child, names))

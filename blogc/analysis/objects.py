"""Where the objects of a set come from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from blogc import ir
from blogc.analysis.graph import cycles
from blogc.ir.walk import free_variables, leaves, map_children

TRUE = ir.Const(ir.BOOLEAN, True)
FALSE = ir.Const(ir.BOOLEAN, False)


@dataclass(frozen=True, slots=True)
class Listing:
    """The objects of a type that have a given value for some origins, and lack others."""

    of: ir.ObjectType
    pinned: tuple[str, ...] = ()
    absent: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Source:
    """One number statement's part of a listing: for each binding, the objects of one count."""

    statement: ir.Family
    bindings: tuple[ir.Binding, ...]
    count: ir.Read


def listing(objects: ir.Objects) -> tuple[Listing, tuple[ir.Expr, ...]]:
    """With the values of the pinned origins. Each pin must be a literal null or never null."""
    assert isinstance(objects.type, ir.SetType) and isinstance(objects.type.element, ir.ObjectType)
    absent = {p.origin for p in objects.pins if p.value == ir.Const(p.value.type, None)}
    pins = {pin.origin: pin.value for pin in objects.pins if pin.origin not in absent}
    return Listing(objects.type.element, tuple(pins), frozenset(absent)), tuple(pins.values())


def parameters(program: ir.Program, wanted: Listing) -> tuple[ir.Var, ...]:
    origins = [program.origins[key] for key in wanted.pinned]
    return tuple(ir.Var(origin.type, f"{origin.name.lower()}:{origin.key}") for origin in origins)


def distinct_count(program: ir.Program, wanted: Listing) -> int:
    return 0 if wanted.pinned else program.types[wanted.of.name].size


def sources(
    program: ir.Program, wanted: Listing, listed: Mapping[ir.Type, ir.Expr] | None = None
) -> list[Source]:
    """In terms of `parameters`. An origin of a type in `listed` ranges over that set."""
    pins = dict(zip(wanted.pinned, parameters(program, wanted), strict=True))
    found = []
    for statement in program.number_statements(wanted.of):
        if pins.keys() <= set(statement.origins) and wanted.absent.isdisjoint(statement.origins):
            args = [
                pins.get(origin) or ir.Var(param.type, f"{param.name}:{statement.key}")
                for origin, param in zip(statement.origins, statement.params, strict=True)
            ]
            bindings = tuple(
                ir.Binding(var, (listed or {}).get(var.type) or every(var.type))
                for var in args
                if var not in pins.values()
            )
            count = ir.Read(ir.INTEGER, statement.key, tuple(args), span=statement.span)
            found.append(Source(statement, bindings, count))
    return found


def every(of: ir.Type) -> ir.Expr:
    if of == ir.BOOLEAN:
        return ir.Collection(ir.SetType(of), (TRUE, FALSE))
    if not isinstance(of, ir.ObjectType):  # only a pin that turns out null can lead here
        return ir.Fail(ir.SetType(of), f"this set is infinite: it has objects for every {of}")
    return ir.Objects(ir.SetType(of))


def lineage(program: ir.Program, wanted: Listing) -> list[ir.ObjectType]:
    """If listing these objects needs that same listing, all the types that are so entwined."""
    if wanted != Listing(wanted.of):
        return []
    parents = {
        declared.type: [
            param.type
            for statement in program.number_statements(declared.type)
            for param in statement.params
            if isinstance(param.type, ir.ObjectType)
        ]
        for declared in program.types.values()
    }
    return next((cycle for cycle in cycles(parents) if wanted.of in cycle), [])


def is_numbered(program: ir.Program, of: ir.Type) -> bool:
    """Whether a type's objects have no origins, so that they can be known by 0, 1, 2..."""
    return not any(statement.origins for statement in program.number_statements(of))


def exclusions(among: ir.Expr) -> tuple[ir.Expr, list[ir.Expr]] | None:
    """`S` and `[a, b]`, if a set is `{x for x in S : x != a & x != b}`."""
    if not isinstance(among, ir.Comprehension) or [b.var for b in among.bindings] != [
        among.element
    ]:
        return None
    excluded, pending = [], [among.condition]
    while pending:
        match pending.pop():
            case ir.And(operands=operands):
                pending += reversed(operands)
            case ir.Not(operand=ir.Equal(left=a, right=b)) if among.element in (a, b):
                excluded.append(b if a == among.element else a)
            case _:
                return None
    if any(among.element in free_variables(value) for value in excluded):
        return None
    return among.bindings[0].source, excluded


def may_be_negative(leaf: ir.Expr) -> bool:
    """Whether a leaf of a number statement needs its count checked."""
    match leaf:
        case ir.Const(value=int(count)):
            return count < 0
        case ir.Draw(distribution="UniformInt", args=(low, _)):
            return may_be_negative(low)
        case ir.Draw(distribution="Categorical", args=(ir.Collection(items=counts), _)):
            return any(map(may_be_negative, counts))
        case ir.Draw():
            return leaf.distribution in ("UniformChoice", "DontCare")
        case _:
            return not isinstance(leaf, ir.Fail)


def count_without_listing(program: ir.Program, expr: ir.Expr) -> ir.Expr:
    """Turn each size of a set of objects into a sum of counts."""
    expr = map_children(expr, lambda child: count_without_listing(program, child))
    match expr:
        case ir.Aggregate(op="size", of=ir.Objects() as objects):
            return _count(program, objects) or expr
        case ir.Aggregate(op="size", of=ir.Comprehension(bindings=(only,), condition=condition)):
            if condition == TRUE and isinstance(only.source, ir.Objects):
                return _count(program, only.source) or expr
    return expr


def _count(program: ir.Program, objects: ir.Objects) -> ir.Expr | None:
    if lineage(program, listing(objects)[0]):
        return None
    return _total(program, objects, _pinned_sources(program, objects))


def _pinned_sources(program: ir.Program, objects: ir.Objects) -> list[Source]:
    wanted, values = listing(objects)
    pins: dict[ir.Expr, ir.Expr] = dict(zip(parameters(program, wanted), values, strict=True))
    return [
        replace(source, count=replace(source.count, args=args))
        for source in sources(program, wanted)
        for args in [tuple(pins.get(arg, arg) for arg in source.count.args)]
    ]


def _total(program: ir.Program, objects: ir.Objects, counted: Sequence[Source]) -> ir.Expr:
    wanted, _ = listing(objects)
    terms = [_summed(source, TRUE) for source in counted]
    if (named := distinct_count(program, wanted)) or not terms:
        from_data = program.types[wanted.of.name].from_data
        terms.insert(0, ir.Const(ir.INTEGER, named, from_data=from_data))
    return reduce(lambda a, b: ir.Builtin(ir.INTEGER, "add", (a, b), span=objects.span), terms)


def _summed(source: Source, condition: ir.Expr) -> ir.Expr:
    each = ir.Comprehension(ir.SetType(ir.INTEGER), source.count, source.bindings, condition)
    return ir.Aggregate(ir.INTEGER, "sum", each) if source.bindings else source.count


def balancing(program: ir.Program, size: ir.Expr, total: ir.Expr) -> tuple[ir.Read, ir.Expr] | None:
    """If `size` is a sum of counts: one of them, and the value that makes the sum `total`."""
    match size:
        case ir.Aggregate(op="size", of=ir.Objects() as objects):
            pass
        case ir.Aggregate(
            op="size",
            of=ir.Comprehension(
                bindings=(ir.Binding(source=ir.Objects() as objects),),
                condition=ir.Const(value=True),
            ),
        ):
            pass
        case _:
            return None
    every = _pinned_sources(program, objects)
    drawn = [
        source
        for source in every
        if len(source.bindings) <= 1
        and all(isinstance(binding.source, ir.Objects) for binding in source.bindings)
        and any(isinstance(leaf, ir.Draw) for leaf in leaves(source.statement.body))
    ]
    if not drawn or lineage(program, listing(objects)[0]):
        return None
    chosen = min(drawn, key=lambda source: len(source.bindings))
    count, rest = chosen.count, [_total(program, objects, [s for s in every if s is not chosen])]
    for binding in chosen.bindings:  # the count of the last origin
        origins = ir.Aggregate(ir.INTEGER, "size", binding.source)
        last = ir.Pick(binding.var.type, binding.source, _less(origins, ir.Const(ir.INTEGER, 1)))
        count = replace(count, args=tuple(last if a == binding.var else a for a in count.args))
        rest.append(_summed(chosen, ir.Not(ir.BOOLEAN, ir.Equal(ir.BOOLEAN, binding.var, last))))
    return count, reduce(_less, (x for x in rest if x != ir.Const(ir.INTEGER, 0)), total)


def _less(a: ir.Expr, b: ir.Expr) -> ir.Expr:
    return ir.Builtin(ir.INTEGER, "subtract", (a, b), span=a.span)

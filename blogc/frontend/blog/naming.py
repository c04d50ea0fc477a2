"""Lowers symbol evidence: the size of a set is observed, and its members get names at random.

The names are the variables of one family, by their place in the list. Statements that differ only
in their times and objects share that family, so the program does not grow with them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog.scope import Alias, NamedSet
from blogc.frontend.faults import AlreadyReported, Fault
from blogc.ir.walk import map_children

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context


def read(context: Context, alias: Alias, span: Span) -> ir.Read:
    """The object that has this name."""
    naming, _ = _lowered(context, alias.among, span)
    args = *naming.args, ir.Const(ir.INTEGER, alias.place, span=span)
    return ir.Read(alias.among.type, naming.family, args, span=span)


def observation(context: Context, named: NamedSet) -> ir.Observation:
    span = named.statement.span
    naming, members = _lowered(context, named, span)
    size = ir.Aggregate(ir.INTEGER, "size", members, span=members.span)
    count = ir.Const(ir.INTEGER, named.size, span=span)
    return ir.Observation(size, count, span, naming=naming)


def _lowered(context: Context, named: NamedSet, use: Span) -> tuple[ir.Naming, ir.Expr]:
    if named.lowered is None:
        if named.state == "failed":
            raise AlreadyReported
        if named.state == "busy":
            raise Fault("a set cannot be defined by the names that evidence gives to it", use)
        named.state = "busy"
        try:
            members = context.outermost().infer(named.statement.left)
        finally:
            named.state = "failed"
        named.lowered = _naming(context, named, members), members
    return named.lowered


def _naming(context: Context, named: NamedSet, members: ir.Expr) -> ir.Naming:
    params: dict[ir.Const, ir.Var] = {}

    def abstract(expr: ir.Expr) -> ir.Expr:
        varies = expr.type is ir.TIMESTEP or isinstance(expr.type, ir.ObjectType)
        if not (isinstance(expr, ir.Const) and varies and expr.value is not None):
            return map_children(expr, abstract)
        name = f"{str(expr.type)[0].lower()}:named {len(params)}"
        return params.setdefault(expr, ir.Var(expr.type, name, span=expr.span))

    pattern, scope = abstract(members), context.scope
    # Naming one set twice takes two families, since the two orders are independent.
    times = scope.times_named[members] = scope.times_named.get(members, 0) + 1
    if (key := scope.naming_keys.get((pattern, times))) is None:
        number = sum(family.type == named.type for family in scope.naming_families.values())
        key = scope.naming_keys[pattern, times] = f"{named.type}.name{number + 1 if number else ''}"
        scope.naming_families[key] = _family(key, named, pattern, (*params.values(),))
    return ir.Naming(key, tuple(params), scope.open_sets.get(named.type) is named)


def _family(key: str, named: NamedSet, members: ir.Expr, params: tuple[ir.Var, ...]) -> ir.Family:
    of, span = named.type, named.statement.span
    place, earlier = (ir.Var(ir.INTEGER, f"{name}:place", span=span) for name in "ij")
    last = ir.Builtin(ir.INTEGER, "subtract", (place, ir.Const(ir.INTEGER, 1)), span=span)
    before = ir.Range(ir.SetType(ir.INTEGER), ir.Const(ir.INTEGER, 0), last, span=span)
    name = ir.Read(of, key, (*params, earlier), span=span)
    true = ir.Const(ir.BOOLEAN, True)
    taken = ir.Comprehension(members.type, name, (ir.Binding(earlier, before),), true, span=span)
    body = ir.Draw(of, "UniformChoice", (members, taken), span=members.span)
    return ir.Family(key, key, (*params, place), of, body, span)

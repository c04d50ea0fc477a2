"""Lowers sets, quantifiers and aggregates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import operators, ranges
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import NUMBERS, builtin, convert, describe, mismatch, unify
from blogc.frontend.blog.scope import ANY_SET
from blogc.frontend.faults import Fault, unsupported
from blogc.ir.walk import map_leaves

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context


def explicit(context: Context, node: s.Braces) -> ir.Expr:
    if any(isinstance(item, s.Binary) and item.op == "->" for item in node.items):
        help = "to draw from it, write Categorical({...})"
        raise Fault("a map can stand only in a case or a Categorical", node.span, help)
    return listing([context.infer(item) for item in node.items], node.span)


def listing(items: Sequence[ir.Expr], span: Span) -> ir.Collection:
    element, items = unify([as_element(item) for item in items], "the members of a set")
    return ir.Collection(ir.SetType(element), tuple(items), span=span)


def as_element(expr: ir.Expr) -> ir.Expr:
    if isinstance(expr.type, ir.SetType):
        raise unsupported("sets of sets", expr.span)
    return expr


def _bind(context: Context, binders: Sequence[s.Parameter]) -> tuple[Context, tuple[ir.Var, ...]]:
    return context.bind(binders, [context.scope.type(b.type) for b in binders if b.type])


def ranging(
    context: Context, loop: s.Loop, span: Span | None = None
) -> tuple[Context, tuple[ir.Binding, ...], ir.Expr]:
    """The context inside a loop, its bindings, and what is left of its condition."""
    inner, variables = _bind(context, loop.binders)
    conditions, span = [], span or loop.span
    if loop.condition:
        conditions = conjuncts(inner.check(loop.condition, ir.BOOLEAN, "the condition of a set"))
    inner, bindings, conditions = ranges.bind(inner, variables, conditions, span)
    return inner, bindings, operators.all_of(conditions, getattr(loop.condition, "span", span))


def comprehension(context: Context, node: s.Comprehension) -> ir.Expr:
    inner, bindings, condition = ranging(context, node.loop, node.span)
    parts = tuple(as_element(inner.infer(element)) for element in node.elements)
    element = parts[0]
    if len(parts) > 1:
        span = Span(node.span.source, node.elements[0].span.start, node.elements[-1].span.end)
        element = ir.Collection(ir.TupleType(tuple(p.type for p in parts)), parts, span=span)
    source = bindings[0].source
    plain = len(bindings) == 1 and isinstance(element, ir.Var) and element == bindings[0].var
    if plain and condition == ir.Const(ir.BOOLEAN, True) and isinstance(source, ir.Objects):
        return source
    return ir.Comprehension(ir.SetType(element.type), element, bindings, condition, span=node.span)


def quantified(context: Context, node: s.Quantified) -> ir.Expr:
    """Quantifiers of one kind in a row share a comprehension, so one body can bound them all."""
    inner, variables = context, []
    body: s.Expr = node
    while isinstance(body, s.Quantified) and body.quantifier == node.quantifier:
        inner, (var,) = _bind(inner, [body.binder])
        inner.descend(body.span)
        variables.append(var)
        body = s.bare(body.body)
    element = inner.check(body, ir.BOOLEAN, f"the body of {node.quantifier}")
    exists = node.quantifier == "exists"
    guards, claims = (conjuncts(element), []) if exists else _premises(element)
    _, bindings, rest = ranges.bind(inner, variables, guards, node.span)
    condition: ir.Expr = ir.Const(ir.BOOLEAN, True, span=node.span)
    if len(rest) < len(guards) and exists:
        element = operators.all_of(rest, body.span)
    elif len(rest) < len(guards):
        condition, element = operators.all_of(rest, body.span), operators.any_of(claims, body.span)
    members = ir.Comprehension(ir.SetType(ir.BOOLEAN), element, bindings, condition, span=node.span)
    return ir.Aggregate(ir.BOOLEAN, "any" if exists else "all", members, span=node.span)


def _flattened(expr: ir.Expr, kind: type[ir.And | ir.Or]) -> list[ir.Expr]:
    found, pending = [], [expr]
    while pending:
        if isinstance(node := pending.pop(), kind):
            pending += reversed(node.operands)
        else:
            found.append(node)
    return found


def conjuncts(condition: ir.Expr) -> list[ir.Expr]:
    return _flattened(condition, ir.And)


def _premises(body: ir.Expr) -> tuple[list[ir.Expr], list[ir.Expr]]:
    """Reads `a & b => c | d` as the premises a and b, and the claims c and d."""
    premises: list[ir.Expr] = []
    claims: list[ir.Expr] = []
    for part in _flattened(body, ir.Or):
        if not claims and isinstance(part, ir.Not):
            premises += conjuncts(part.operand)
        elif not claims and (opposite := ranges.opposite(part)):
            premises.append(opposite)
        else:
            claims.append(part)
    return premises, claims


def element_type(members: ir.Expr, role: str) -> ir.Type:
    if not isinstance(members.type, ir.SetType):
        raise mismatch(members.span, members.type, ANY_SET, role)
    return members.type.element


def consume(members: ir.Expr, type: ir.Type, use: Callable[[ir.Expr], ir.Expr]) -> ir.Expr:
    """`use` applied to a set. It moves inside any `If` or `Case`, so that no set is ever null."""

    def leaf(expr: ir.Expr) -> ir.Expr:
        return replace(expr, type=type) if isinstance(expr, ir.Const) else use(expr)

    return map_leaves(members, leaf)


def without_null(expr: ir.Expr) -> ir.Expr:
    """For a set that is compared or shown whole: where no branch applies, it is empty."""
    if not isinstance(expr.type, ir.SetType):
        return expr
    empty = ir.Collection(expr.type, (), span=expr.span)
    return map_leaves(expr, lambda leaf: empty if isinstance(leaf, ir.Const) else leaf)


def _as_numbers(truths: ir.Expr) -> ir.Expr:
    def number(truth: ir.Expr) -> ir.Expr:
        return builtin("boolean_to_integer", truth, span=truth.span)

    counts = ir.SetType(ir.NATURAL)
    if isinstance(truths, ir.Comprehension):
        return replace(truths, type=counts, element=number(truths.element))
    if isinstance(truths, ir.Collection):
        return replace(truths, type=counts, items=tuple(map(number, truths.items)))
    return replace(truths, type=counts)


def matching(members: ir.Expr, value: ir.Expr, span: Span) -> ir.Expr:
    """The elements of a multiset that equal a value."""
    var = ir.Var(element_type(members, "the first argument of count"), f"x:count {span.end}")

    def equal(of: ir.Expr) -> ir.Expr:
        if not isinstance(of, ir.Comprehension):
            true = ir.Const(ir.BOOLEAN, True)
            of = ir.Comprehension(of.type, var, (ir.Binding(var, of),), true, span=span)
        test = ir.Equal(ir.BOOLEAN, *operators.sides(of.element, value, "of count"), span=span)
        tests = [c for c in conjuncts(of.condition) if c != ir.Const(ir.BOOLEAN, True)]
        return replace(of, condition=operators.all_of([*tests, test], span))

    return consume(members, members.type, equal)


def aggregate(op: str, members: ir.Expr, span: Span) -> ir.Expr:
    role = f"the argument of {'iota' if op == 'only' else op}"
    type = element_type(members, role)
    if op == "size":
        type = ir.INTEGER
    elif op in ("sum", "mean") or (op == "median" and type in (ir.INTEGER, ir.NATURAL)):
        if type is ir.BOOLEAN:
            members = replace(map_leaves(members, _as_numbers), type=ir.SetType(ir.NATURAL))
        type, members = ir.REAL, convert(members, ir.SetType(ir.REAL), role)
    elif isinstance(type, ir.TupleType):
        raise unsupported("tuples as values", span)
    elif op != "only" and not (type in (*NUMBERS, ir.BOOLEAN) or isinstance(type, ir.ObjectType)):
        what = "an empty set" if type is ir.NULL else describe(members.type)
        raise Fault(f"{op} needs a set of numbers or of objects, but is given {what}", members.span)
    return consume(members, type, lambda of: ir.Aggregate(type, op, of, span=span))

"""Lowers the slot chains of relational models: `c.TaughtBy.Demanding`, `p.inverse(TaughtBy)`.

`x.f` is `f(x)`. On a multiset it gives the multiset of the results.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span, did_you_mean
from blogc.frontend.blog import calls, operators, ranges, sets
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import describe
from blogc.frontend.faults import AlreadyReported, Fault

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context


def split(node: s.Name | s.Call) -> s.Expr:
    """A name with dots in it, as the chain that it spells."""
    name = node if isinstance(node, s.Name) else node.name
    first, _, rest = name.text.partition(".")
    source, start = name.span.source, name.span.start
    head = s.Name(Span(source, start, start + len(first)), first)
    chain = s.follow(head, s.Name(Span(source, head.span.end + 1, name.span.end), rest))
    if isinstance(node, s.Name):
        return chain
    chain.span, chain.args = node.span, node.args or []
    return chain if node.brackets is None else s.Index(node.span, chain, node.brackets)


def lower(context: Context, node: s.Slot) -> ir.Expr:
    start = context.infer(node.of)
    inverse = node.name.text == "inverse" and "inverse" not in context.scope.functions
    if not isinstance(start.type, ir.SetType):
        if not inverse:
            return _forward(context, node, start)
        return _inverse(context, node, start, (), [])

    def step(members: ir.Expr) -> ir.Comprehension:
        each = _as_comprehension(members, node.span)
        if inverse:
            return _inverse(context, node, each.element, each.bindings, [each.condition])
        element = sets.as_element(_forward(context, node, each.element))
        return replace(each, type=ir.SetType(element.type), element=element, span=node.span)

    of = step(ir.Collection(start.type, (), span=node.span)).type if _branches(start) else None
    return step(start) if of is None else replace(sets.consume(start, of, step), type=of)


def _branches(members: ir.Expr) -> bool:
    return isinstance(members, ir.If | ir.Case | ir.Const)


def _as_comprehension(members: ir.Expr, span: Span) -> ir.Comprehension:
    if isinstance(members, ir.Comprehension):
        return members
    assert isinstance(members.type, ir.SetType)
    var, true = _variable(members.type.element, span, "each"), ir.Const(ir.BOOLEAN, True)
    if isinstance(members, ir.Collection) and not all(map(calls.is_never_null, members.items)):
        raise Fault("a slot cannot be followed from a listed set that may hold null", members.span)
    return ir.Comprehension(members.type, var, (ir.Binding(var, members),), true, span=span)


def _variable(of: ir.Type, span: Span, role: str) -> ir.Var:
    return ir.Var(of, f"{str(of)[0].lower()}:{role} {span.end}", span=span)


def _forward(context: Context, node: s.Slot, of: ir.Expr) -> ir.Expr:
    return calls.apply(context, node.name, [of, *node.args], node.span)


def _inverse(
    context: Context,
    node: s.Slot,
    target: ir.Expr,
    bindings: tuple[ir.Binding, ...],
    conditions: list[ir.Expr],
) -> ir.Comprehension:
    """The objects whose slot leads to `target`, for each of the earlier bindings."""
    if len(node.args) != 1 or not isinstance(slot := node.args[0], s.Name):
        raise Fault("inverse takes the name of one slot, as in p.inverse(TaughtBy)", node.span)
    if slot.text in context.scope.faulty:
        raise AlreadyReported
    fitting = [
        function.params[0]
        for function in context.scope.functions.get(slot.text, ())
        if function.type == target.type and [*map(type, function.params)] == [ir.ObjectType]
    ]
    if len(fitting) != 1:
        message = f"{slot.text} must be one function from objects to {describe(target.type)}"
        raise Fault(message, slot.span, did_you_mean(slot.text, context.scope.functions))
    var, span = _variable(fitting[0], node.span, "inverse"), node.span
    leads = ir.Equal(ir.BOOLEAN, calls.apply(context, slot, [var], span), target, span=span)
    _, more, rest = ranges.bind(context, [var], [leads], span)
    if not calls.is_never_null(target):
        null = ir.Equal(ir.BOOLEAN, target, ir.Const(target.type, None), span=span)
        rest.append(operators.negation(null, span))
    tests = [c for c in (*conditions, *rest) if c != ir.Const(ir.BOOLEAN, True)]
    condition = operators.all_of(tests, span)
    return ir.Comprehension(ir.SetType(var.type), var, (*bindings, *more), condition, span=span)

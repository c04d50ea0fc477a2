"""Generic traversals of IR expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import assert_never

from blogc.ir import nodes as n
from blogc.ir.nodes import Expr


def map_children(expr: Expr, f: Callable[[Expr], Expr]) -> Expr:
    """`expr` with `f` applied to each direct subexpression, in the order of evaluation."""
    match expr:
        case n.Const() | n.Var() | n.Fail():
            return expr
        case n.Read() | n.Apply() | n.Builtin() | n.Foreign() | n.Lookup() | n.Draw():
            return replace(expr, args=tuple(map(f, expr.args)))
        case n.Position() | n.Origin() | n.Aggregate():
            return replace(expr, of=f(expr.of))
        case n.Equal():
            return replace(expr, left=f(expr.left), right=f(expr.right))
        case n.Not():
            return replace(expr, operand=f(expr.operand))
        case n.And() | n.Or():
            return replace(expr, operands=tuple(map(f, expr.operands)))
        case n.If():
            return replace(expr, test=f(expr.test), then=f(expr.then), orelse=f(expr.orelse))
        case n.Case():
            subjects = tuple(map(f, expr.subjects))
            arms = tuple(n.Arm(arm.keys, f(arm.result)) for arm in expr.arms)
            return replace(expr, subjects=subjects, arms=arms, default=f(expr.default))
        case n.Collection():
            return replace(expr, items=tuple(map(f, expr.items)))
        case n.Pick():
            return replace(expr, of=f(expr.of), index=f(expr.index))
        case n.Range():
            return replace(expr, low=f(expr.low), high=f(expr.high))
        case n.Objects():
            return replace(expr, pins=tuple(n.Pin(pin.origin, f(pin.value)) for pin in expr.pins))
        case n.Comprehension():
            bindings = tuple(n.Binding(b.var, f(b.source)) for b in expr.bindings)
            condition = f(expr.condition)
            return replace(expr, bindings=bindings, condition=condition, element=f(expr.element))
        case _:
            assert_never(expr)


def children(expr: Expr) -> tuple[Expr, ...]:
    """The direct subexpressions, in the order of evaluation."""
    match expr:
        case n.Const() | n.Var() | n.Fail():
            return ()
        case n.Read() | n.Apply() | n.Builtin() | n.Foreign() | n.Lookup() | n.Draw():
            return expr.args
        case n.Position() | n.Origin() | n.Aggregate():
            return (expr.of,)
        case n.Equal():
            return expr.left, expr.right
        case n.Not():
            return (expr.operand,)
        case n.And() | n.Or():
            return expr.operands
        case n.If():
            return expr.test, expr.then, expr.orelse
        case n.Case():
            return *expr.subjects, *(arm.result for arm in expr.arms), expr.default
        case n.Collection():
            return expr.items
        case n.Pick():
            return expr.of, expr.index
        case n.Range():
            return expr.low, expr.high
        case n.Objects():
            return tuple(pin.value for pin in expr.pins)
        case n.Comprehension():
            return *(b.source for b in expr.bindings), expr.condition, expr.element
        case _:
            assert_never(expr)


def walk(expr: Expr) -> Iterator[Expr]:
    """`expr` and everything under it, parents first."""
    stack = [expr]
    while stack:
        yield (node := stack.pop())
        stack += reversed(children(node))


def leaves(body: Expr) -> Iterator[Expr]:
    """The possible results of a tree of `If` and `Case`."""
    stack = [body]
    while stack:
        match node := stack.pop():
            case n.If():
                stack += node.orelse, node.then
            case n.Case():
                stack += node.default, *(arm.result for arm in reversed(node.arms))
            case _:
                yield node


def map_leaves(body: Expr, f: Callable[[Expr], Expr]) -> Expr:
    """A tree of `If` and `Case` with `f` applied to each leaf. `f` may change their type."""
    match body:
        case n.If():
            then, orelse = map_leaves(body.then, f), map_leaves(body.orelse, f)
            return replace(body, type=body.type if then.type != orelse.type else then.type,
                           then=then, orelse=orelse)  # fmt: skip
        case n.Case():
            arms = tuple(n.Arm(arm.keys, map_leaves(arm.result, f)) for arm in body.arms)
            default = map_leaves(body.default, f)
            agreed = all(arm.result.type == default.type for arm in arms)
            return replace(body, type=default.type if agreed else body.type,
                           arms=arms, default=default)  # fmt: skip
        case _:
            return f(body)


def free_variables(expr: Expr) -> list[n.Var]:
    """The variables that `expr` uses and does not bind, in order of first use."""
    found: dict[n.Var, None] = {}
    stack: list[tuple[Expr, frozenset[n.Var]]] = [(expr, frozenset())]
    while stack:
        node, bound = stack.pop()
        if isinstance(node, n.Comprehension):
            bound |= {binding.var for binding in node.bindings}
        elif isinstance(node, n.Var) and node not in bound:
            found[node] = None
        stack += ((child, bound) for child in reversed(children(node)))
    return list(found)


def substitute(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """`expr` with each occurrence of a key of `values` replaced."""
    if expr in values:
        return values[expr]
    return map_children(expr, lambda child: substitute(child, values))

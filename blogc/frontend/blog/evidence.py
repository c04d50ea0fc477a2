"""Lowers observations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from blogc import ir
from blogc.frontend.blog import operators, sets
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.context import Context
from blogc.frontend.blog.conversions import quote
from blogc.frontend.blog.scope import Signature
from blogc.frontend.faults import Fault, repeated


def value(context: Context, statement: s.Observation) -> ir.Observation:
    """`obs a = b`. Without `= b`, a formula is observed to be true."""
    span, left, right = statement.span, statement.left, statement.right
    if right is None and isinstance(test := s.bare(left), s.Binary) and test.op in ("=", "=="):
        left, right = test.left, test.right
    if right is None:
        formula = context.check(left, ir.BOOLEAN, "evidence without '= value'")
        return ir.Observation(formula, ir.Const(ir.BOOLEAN, True, span=span), span)
    observed = context.infer(left)
    if isinstance(right, s.Braces) and not right.items and isinstance(observed.type, ir.SetType):
        return _size_is(observed, 0, statement)
    sides = operators.sides(observed, context.infer(right), "of an observation")
    return ir.Observation(*sides, span)


def _size_is(members: ir.Expr, size: int, statement: s.Observation) -> ir.Observation:
    assert statement.right
    count = ir.Const(ir.INTEGER, size, span=statement.right.span)
    return ir.Observation(sets.aggregate("size", members, members.span), count, statement.span)


def naming(
    context: Context, statement: s.Observation, names: Sequence[Signature]
) -> tuple[ir.Observation, list[ir.Family]]:
    """Symbol evidence: the set's size is observed, and each name draws from what is left of it."""
    node = s.bare(statement.left)
    assert isinstance(node, s.Comprehension)
    members = rest = context.infer(node)
    type, span = names[0].type, node.span
    if not isinstance(rest, ir.Comprehension):
        _, (var,) = context.bind(node.binders, [type])
        true = ir.Const(ir.BOOLEAN, True, span=span)
        rest = ir.Comprehension(members.type, var, (ir.Binding(var, members),), true, span=span)
    conditions = [c for c in sets.conjuncts(rest.condition) if c != ir.Const(ir.BOOLEAN, True)]
    families = []
    left = members
    for signature in names:
        key, name = signature.key, signature.name
        draw = ir.Draw(type, "UniformChoice", (left,), span=name.span)
        families.append(ir.Family(key, name.text, (), type, draw, statement.span))
        same = ir.Equal(ir.BOOLEAN, rest.element, ir.Read(type, key, (), span=name.span), span=span)
        conditions.append(operators.negation(same, span))
        left = replace(rest, condition=operators.all_of(conditions, span))
    return _size_is(members, len(names), statement), families


def conflicts(observations: Sequence[ir.Observation]) -> Iterator[Fault]:
    """A fault for each observation that gives a variable a second, different constant value."""
    seen: dict[object, ir.Observation] = {}
    for observation in observations:
        left, right = observation.left, observation.right
        if not (isinstance(left, ir.Read) and isinstance(right, ir.Const)):
            continue
        args = [arg.value for arg in left.args if isinstance(arg, ir.Const)]
        if len(args) == len(left.args):
            first = seen.setdefault((left.family, *args), observation)
            if isinstance(first.right, ir.Const) and first.right.value != right.value:
                message = f"{quote(left.span)} is observed with two different values"
                yield repeated(message, observation.span, first.span)

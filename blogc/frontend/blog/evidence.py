"""Lowers observations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from blogc import ir
from blogc.frontend.blog import operators, sets
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import quote
from blogc.frontend.faults import Fault, repeated

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context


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
        none = ir.Const(ir.INTEGER, 0, span=right.span)
        return ir.Observation(sets.aggregate("size", observed, observed.span), none, span)
    sides = operators.sides(observed, context.infer(right), "of an observation")
    return ir.Observation(*sides, span)


def conflicts(observations: Sequence[ir.Observation]) -> Iterator[Fault]:
    """A fault for each observation that gives a variable a second, different constant value."""
    seen: dict[object, ir.Observation] = {}
    for observation in observations:
        left, right = observation.left, observation.right
        if observation.bindings or not (isinstance(left, ir.Read) and isinstance(right, ir.Const)):
            continue
        args = [arg.value for arg in left.args if isinstance(arg, ir.Const)]
        if len(args) == len(left.args):
            first = seen.setdefault((left.family, *args), observation)
            if isinstance(first.right, ir.Const) and first.right.value != right.value:
                message = f"{quote(left.span)} is observed with two different values"
                yield repeated(message, observation.span, first.span)

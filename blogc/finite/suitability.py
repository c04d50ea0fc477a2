"""A test of a model's text that spares `auto` from grounding most of those that are not finite."""

from __future__ import annotations

from blogc import ir
from blogc.analysis.graph import reachable, symbol_graph, uses
from blogc.analysis.plan import Plan
from blogc.ir.walk import leaves
from blogc.library.distributions import DISTRIBUTIONS

CHOICES = ("Categorical", "UniformChoice")


def can_be_listed(draw: ir.Draw) -> bool:
    """Whether it has finitely many values, whatever its parameters."""
    if draw.distribution == "PluggedMass":
        return draw.type == ir.BOOLEAN or isinstance(draw.type, ir.ObjectType)
    named = draw.distribution in (*CHOICES, "Discrete", "Multinomial")
    return named or bool(DISTRIBUTIONS[draw.distribution].ends)


def may_be_finite(plan: Plan) -> bool:
    """False if something may be needed that has infinitely many values and is never observed."""
    program = plan.program
    roots = [*(each.test for each in plan.evidence), *(query.expr for query in program.queries)]
    needed = reachable(symbol_graph(program), (key for x in roots for key in uses(program, x)))
    return all(
        can_be_listed(leaf)
        for key in needed & program.families.keys() - plan.observed
        for leaf in leaves(program.families[key].body)
        if isinstance(leaf, ir.Draw)
    )

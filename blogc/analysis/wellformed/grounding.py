"""Rules out edges by following them from each distinct object in turn.

A node is a definition with a value for each argument that is a Boolean or a distinct object. All
generated objects, and all values of other types, share one blank. There are finitely many nodes,
so an endless chain of reads ends up on their cycles.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from blogc import ir
from blogc.analysis.graph import cycles
from blogc.analysis.wellformed.edges import Edge
from blogc.analysis.wellformed.evaluator import Evaluator, Scope, World, scope_of
from blogc.analysis.wellformed.terms import Op, Term, subterms

_Node = tuple[str, tuple[Term, ...]]


@dataclass(frozen=True, eq=False, slots=True)
class _Instance:
    """An edge from one node, with values for its other variables too."""

    edge: Edge
    source: _Node
    scope: Scope


_Knot = dict[_Instance, list[Term]]
"""Instances that lie on cycles, each with the terms that decide where it leads."""


def prune(evaluator: Evaluator, knot: list[Edge]) -> tuple[list[Edge], str]:
    """The edges that are left, and the reason why the others cannot recur."""
    instances = [instance for edge in knot for instance in _instances(evaluator, edge)]
    parts = _knots(evaluator, instances, {})
    left = {i.edge for part in parts if not _always_cut(evaluator, part) for i in part}
    reason = "has conditions that cannot all hold" if parts else "descends over distinct objects"
    return [edge for edge in knot if edge in left], reason


def _values(evaluator: Evaluator, var: ir.Var) -> list[Term]:
    terms = evaluator.terms
    values = [terms.const(var.type, value) for value in evaluator.listed(var.type)]
    return values if evaluator.is_finite(var.type) else [*values, _blank(evaluator, var)]


def _blank(evaluator: Evaluator, var: ir.Var) -> Term:
    terms = evaluator.terms
    return terms.generated(var) if isinstance(var.type, ir.ObjectType) else terms.symbol(var)


def _instances(evaluator: Evaluator, edge: Edge) -> Iterator[_Instance]:
    params = edge.source.params
    variables = (*params, *edge.context.variables)
    for values in product(*(_values(evaluator, var) for var in variables)):
        evaluator.budget.spend(1 + len(values))
        yield _Instance(edge, (edge.source.key, values[: len(params)]), scope_of(variables, values))


def _targets(evaluator: Evaluator, key: str, args: tuple[Term, ...]) -> Iterator[_Node]:
    """The nodes that a read may land on."""
    choices = []
    for param, arg in zip(evaluator.definitions[key].params, args, strict=True):
        if arg.op is Op.GENERATED:
            choices.append([_blank(evaluator, param)])
        elif arg.is_const and evaluator.listed(param.type):
            choices.append([arg])
        else:
            choices.append(_values(evaluator, param))
    for values in product(*choices):
        evaluator.budget.spend()
        yield key, values


def _knots(evaluator: Evaluator, instances: list[_Instance], world: World) -> list[_Knot]:
    """The cycles that remain in the worlds that agree with `world`."""
    graph: dict[_Node, list[_Node]] = {}
    links = []
    for instance in instances:
        guard, args = instance.edge.follow(evaluator, instance.scope, world)
        if guard is not evaluator.terms.false:
            targets = list(_targets(evaluator, instance.edge.target, args))
            graph.setdefault(instance.source, []).extend(targets)
            for target in targets:
                graph.setdefault(target, [])
            links.append((instance, targets, [guard, *args]))
    part_of = {node: index for index, part in enumerate(cycles(graph)) for node in part}
    found: dict[int, _Knot] = defaultdict(dict)
    for instance, targets, deciders in links:
        part = part_of.get(instance.source)
        if part is not None and part in map(part_of.get, targets):
            found[part][instance] = deciders
    return list(found.values())


def _always_cut(evaluator: Evaluator, knot: _Knot) -> bool:
    """Whether the cycles vanish for all values of the random variables that steer them."""
    pending: list[tuple[_Knot, World]] = [(knot, {})]
    while pending:
        knot, world = pending.pop()
        if (switch := _switch(evaluator, knot)) is None:
            return False
        for value in (*evaluator.listed(switch.type), *([] if switch.never_null else [None])):
            evaluator.budget.spend(len(world))
            case = {**world, switch: evaluator.terms.const(switch.type, value)}
            pending += ((part, case) for part in _knots(evaluator, list(knot), case))
    return True


def _switch(evaluator: Evaluator, knot: _Knot) -> Term | None:
    """A random variable with finitely many values, on which some instance depends."""
    for term in subterms(decider for deciders in knot.values() for decider in deciders):
        ground = term.op is Op.READ and all(arg.is_const for arg in term.args)
        if ground and evaluator.is_finite(term.type):
            return term
    return None

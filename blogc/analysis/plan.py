"""The last step before a target: a lowered program, and how to apply each observation.

Every observation is a test that a world must pass. Where it names a variable, it is also a clamp:
that variable is not drawn but given the observed value, and the world is weighted by its
probability. All clamps are placed before any test, so nothing draws their variables first.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from blogc import ir
from blogc.analysis.graph import components, cycles, reachable, symbol_graph, uses
from blogc.analysis.nulls import NullLowering
from blogc.analysis.objects import TRUE, count_without_listing
from blogc.diagnostics import Diagnostic, Label, ModelError, Span
from blogc.ir.walk import children, leaves, walk
from blogc.library.distributions import DISTRIBUTIONS


@dataclass(frozen=True, slots=True)
class Clamp:
    """Does nothing in a world where an argument or the value is null."""

    family: str
    args: tuple[ir.Expr, ...]
    value: ir.Expr
    parents: frozenset[str]
    """The families that finding its variable and value may read."""


@dataclass(frozen=True, slots=True)
class Evidence:
    test: ir.Expr
    clamp: Clamp | None
    span: Span
    measure_zero: bool
    """It asks a continuous quantity that cannot be weighted to hit one value."""


@dataclass(frozen=True, slots=True)
class Plan:
    program: ir.Program
    evidence: tuple[Evidence, ...]
    """Each clamp comes after those of the families that it reads."""
    observed: frozenset[str]
    recursive: frozenset[str]
    order_matters: bool
    """Some clamp reads a family that is clamped no earlier than itself."""


def is_continuous(leaf: ir.Expr) -> bool:
    return isinstance(leaf, ir.Draw) and DISTRIBUTIONS[leaf.distribution].result == ir.REAL


def plan(source: ir.Program) -> Plan:
    nulls = NullLowering(source)

    def lower(expr: ir.Expr) -> ir.Expr:
        return count_without_listing(source, nulls.lower(expr))

    program = replace(
        source,
        functions={
            key: replace(function, body=count_without_listing(source, function.body))
            for key, function in nulls.program.functions.items()
        },
        families={
            key: replace(family, body=count_without_listing(source, family.body))
            for key, family in nulls.program.families.items()
        },
        observations=(),
        queries=tuple(replace(query, expr=lower(query.expr)) for query in source.queries),
    )
    graph = symbol_graph(program)
    smooth = _smooth_families(program, graph)

    @cache
    def families_behind(*keys: str) -> frozenset[str]:
        return frozenset(reachable(graph, keys) & program.families.keys())

    evidence = []
    for observation in source.observations:
        left, right = _sides(observation)
        test = lower(ir.Equal(ir.BOOLEAN, left, right, span=observation.span))
        if isinstance(left, ir.Aggregate) and not any(isinstance(n, ir.Read) for n in walk(left)):
            left = lower(left)  # the size of a set may be one count
        clamp, weighted = None, False
        if isinstance(left, ir.Read):
            *args, value = map(lower, (*left.args, right))
            parents = families_behind(*(key for e in (*args, value) for key in uses(program, e)))
            clamp = Clamp(left.family, tuple(args), value, parents)
            weighted = _is_weighted(program.families[left.family], smooth, observation.span)
        measure_zero = not weighted and any(_is_smooth(side, smooth) for side in (left, right))
        evidence.append(Evidence(test, clamp, observation.span, measure_zero))

    clamps = [each.clamp for each in evidence if each.clamp]
    waits_for: dict[str, set[str]] = {clamp.family: set() for clamp in clamps if clamp.parents}
    for clamp in clamps:
        if clamp.parents:
            waits_for[clamp.family] |= clamp.parents & waits_for.keys()
    ordered = {family: sorted(others) for family, others in waits_for.items()}
    rank = {key: i for i, component in enumerate(components(ordered)) for key in component}
    evidence.sort(key=lambda e: rank[e.clamp.family] if e.clamp and e.clamp.parents else -1)
    return Plan(
        program,
        tuple(evidence),
        observed=frozenset(clamp.family for clamp in clamps),
        recursive=frozenset(key for cycle in cycles(graph) for key in cycle),
        order_matters=bool(cycles(ordered)),
    )


def _sides(observation: ir.Observation) -> tuple[ir.Expr, ir.Expr]:
    """With a random variable on the left, if either side is one."""
    left, right = observation.left, observation.right
    if isinstance(equal := left, ir.Equal) and right == TRUE:
        left, right = equal.left, equal.right
    swap = isinstance(left, ir.Const) or (
        isinstance(right, ir.Read) and not isinstance(left, ir.Read)
    )
    return (right, left) if swap else (left, right)


def _smooth_families(program: ir.Program, graph: dict[str, list[str]]) -> set[str]:
    """The Real families whose values may come from a density."""
    smooth: set[str] = set()
    for component in components(graph):
        families = [program.families[key] for key in component if key in program.families]
        while found := {f.key for f in families if _is_smooth(f.body, smooth)} - smooth:
            smooth |= found
    return smooth


def _is_smooth(expr: ir.Expr, smooth: set[str]) -> bool:
    if ir.REAL not in (expr.type, getattr(expr.type, "element", None)):
        return False
    parts: Iterable[ir.Expr]
    match expr:
        case ir.Read():
            return expr.family in smooth
        case ir.If() | ir.Case():
            parts = leaves(expr)
        case ir.Draw():
            chosen = DISTRIBUTIONS[expr.distribution].result is None
            parts = expr.args[:1] if chosen else ()
        case _:
            parts = children(expr)
    return is_continuous(expr) or any(_is_smooth(part, smooth) for part in parts)


def _is_weighted(family: ir.Family, smooth: set[str], observation: Span) -> bool:
    """Whether observing a family is weighted by a density. It must then have no other way to vary
    smoothly, as those worlds would silently be lost."""
    if family.key not in smooth or not any(map(is_continuous, leaves(family.body))):
        return False
    for leaf in leaves(family.body):
        if not is_continuous(leaf) and _is_smooth(leaf, smooth):
            raise ModelError(
                Diagnostic(
                    f"{family.name} cannot be observed, as its density is not always known",
                    observation,
                    (Label(observation), Label(leaf.span, "computed from a continuous variable")),
                    help="add measurement noise to that branch, as in Gaussian(value, 0.01)",
                )
            )
    return True

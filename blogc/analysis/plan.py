"""The last step before a target: a lowered program, and how to apply each observation.

Every observation is a test that a world must pass. Where it names a variable, it is also a clamp:
that variable is not drawn but given the observed value, and the world is weighted by its
probability. All clamps are placed before any test, so nothing draws their variables first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from blogc import ir
from blogc.analysis.exchange import fix_names
from blogc.analysis.gathering import gathered
from blogc.analysis.graph import components, cycles, reachable, symbol_graph, uses
from blogc.analysis.indexing import Indexer
from blogc.analysis.nulls import NullLowering
from blogc.analysis.objects import TRUE, balancing, count_without_listing
from blogc.analysis.times import Calendar
from blogc.diagnostics import Diagnostic, Label, ModelError, Span
from blogc.ir.walk import children, leaves
from blogc.library.distributions import DISTRIBUTIONS, is_continuous

_SMOOTH_TYPES = (ir.REAL, ir.MATRIX, ir.REALS)


@dataclass(frozen=True, slots=True)
class Clamp:
    """For each binding that passes the condition. It does nothing where a part of it is null."""

    family: str
    args: tuple[ir.Expr, ...]
    value: ir.Expr
    bindings: tuple[ir.Binding, ...]
    condition: ir.Expr
    parents: frozenset[str]
    """The families that finding its variable and value may read."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """Its expressions may use the columns of its observation, and hold for each of those rows."""

    observation: ir.Observation
    test: ir.Expr
    clamp: Clamp | None
    is_clamp: bool
    """The test says no more than that the clamped variable has its value."""
    times: Sequence[int]
    measure_zero: bool
    """It asks a continuous quantity that cannot be weighted to hit one value."""

    @property
    def span(self) -> Span:
        return self.observation.span


@dataclass(frozen=True, slots=True)
class Plan:
    source: ir.Program
    program: ir.Program
    evidence: tuple[Evidence, ...]
    """Each clamp comes after those of the families that it reads."""
    observed: frozenset[str]
    recursive: frozenset[str]
    order_matters: bool
    """Some clamp reads a family that is clamped no earlier than itself."""

    def locate(self, row: int) -> tuple[Evidence, Span]:
        """By its number among all the rows of all the evidence."""
        for each in self.evidence:
            if row < len(each.observation):
                return each, rows.place(row) if (rows := each.observation.rows) else each.span
            row -= len(each.observation)
        raise IndexError(row)


def plan(given: ir.Program) -> Plan:
    source = fix_names(replace(given, observations=gathered(given.observations)))
    indexer = Indexer(source)
    nulls = NullLowering(_map_bodies(source, indexer.rewrite))

    def lower(expr: ir.Expr) -> ir.Expr:
        return count_without_listing(source, nulls.lower(indexer.rewrite(expr)))

    program = replace(
        _map_bodies(nulls.program, lambda body: count_without_listing(source, body)),
        observations=(),
        queries=tuple(replace(query, expr=lower(query.expr)) for query in source.queries),
    )
    graph = symbol_graph(program)
    smooth, calendar = _smooth_families(program, graph), Calendar(source)

    @cache
    def families_behind(*keys: str) -> frozenset[str]:
        return frozenset(reachable(graph, keys) & program.families.keys())

    evidence = []
    for each in source.observations:
        left, right = _sides(each)
        if isinstance(left, ir.Read) and _is_column(source.families[left.family]):
            right = ir.Builtin(left.type, "as_column", (right,), span=right.span)
        test = lower(_for_all(each, ir.Equal(ir.BOOLEAN, left, right, span=each.span)))
        balanced = balancing(source, left, right)
        is_clamp = not balanced or lower(left) == balanced[0]
        left, right = balanced or (left, right)
        clamp, weighted = None, False
        if isinstance(left, ir.Read):
            parts = ir.Collection(ir.TupleType(()), (*left.args, right))
            found = lower(
                ir.Comprehension(ir.SetType(ir.NULL), parts, each.bindings, each.condition)
            )
            assert isinstance(found, ir.Comprehension)
            *args, value = children(found.element)
            parents = families_behind(*uses(program, found))
            clamp = Clamp(left.family, (*args,), value, found.bindings, found.condition, parents)
            weighted = _is_weighted(program.families[left.family], smooth, each.span)
        measure_zero = not weighted and any(_is_smooth(side, smooth) for side in (left, right))
        evidence.append(Evidence(each, test, clamp, is_clamp, calendar.of_rows(each), measure_zero))

    clamps = [each.clamp for each in evidence if each.clamp]
    waits_for: dict[str, set[str]] = {clamp.family: set() for clamp in clamps if clamp.parents}
    for clamp in clamps:
        if clamp.parents:
            waits_for[clamp.family] |= clamp.parents & waits_for.keys()
    ordered = {family: sorted(others) for family, others in waits_for.items()}
    rank = {key: i for i, component in enumerate(components(ordered)) for key in component}
    evidence.sort(key=lambda e: rank[e.clamp.family] if e.clamp and e.clamp.parents else -1)
    return Plan(
        source,
        program,
        tuple(evidence),
        observed=frozenset(clamp.family for clamp in clamps),
        recursive=frozenset(key for cycle in cycles(graph) for key in cycle),
        order_matters=bool(cycles(ordered)),
    )


def _map_bodies(program: ir.Program, f: Callable[[ir.Expr], ir.Expr]) -> ir.Program:
    return replace(
        program,
        functions={key: replace(d, body=f(d.body)) for key, d in program.functions.items()},
        families={key: replace(d, body=f(d.body)) for key, d in program.families.items()},
    )


def _for_all(observation: ir.Observation, claim: ir.Expr) -> ir.Expr:
    bindings, condition, span = observation.bindings, observation.condition, observation.span
    if bindings:
        each = ir.Comprehension(ir.SetType(ir.BOOLEAN), claim, bindings, condition, span=span)
        return ir.Aggregate(ir.BOOLEAN, "all", each, span=span)
    if condition == TRUE:
        return claim
    return ir.Or(ir.BOOLEAN, (ir.Not(ir.BOOLEAN, condition), claim), span=span)


def _is_column(family: ir.Family) -> bool:
    """Whether it always draws a vector, so that evidence may as well write a row."""
    return family.type == ir.MATRIX and all(
        leaf == ir.Const(leaf.type, None)
        or (
            isinstance(leaf, ir.Draw)
            and DISTRIBUTIONS[leaf.distribution].packed
            and leaf.distribution != "InverseWishart"
        )
        for leaf in leaves(family.body)
    )


def _sides(observation: ir.Observation) -> tuple[ir.Expr, ir.Expr]:
    """With a random variable on the left, if either side is one."""
    left, right = observation.left, observation.right
    if isinstance(equal := left, ir.Equal) and right == TRUE:
        left, right = equal.left, equal.right
    swap = isinstance(left, ir.Const | ir.Var) or (
        isinstance(right, ir.Read) and not isinstance(left, ir.Read)
    )
    return (right, left) if swap else (left, right)


def _smooth_families(program: ir.Program, graph: dict[str, list[str]]) -> set[str]:
    """The families whose values may come from a density."""
    smooth: set[str] = set()
    for component in components(graph):
        families = [program.families[key] for key in component if key in program.families]
        while found := {f.key for f in families if _is_smooth(f.body, smooth)} - smooth:
            smooth |= found
    return smooth


def _is_smooth(expr: ir.Expr, smooth: set[str]) -> bool:
    if getattr(expr.type, "element", expr.type) not in _SMOOTH_TYPES:
        return False
    parts: Iterable[ir.Expr]
    match expr:
        case ir.Read():
            return expr.family in smooth
        case ir.If() | ir.Case():
            parts = leaves(expr)
        case ir.Draw():
            chosen = expr.distribution in ("Categorical", "UniformChoice")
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

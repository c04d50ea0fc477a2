"""The edges of the contingent network: what each definition reads, and on what condition."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from blogc import ir
from blogc.analysis.graph import cycles, statements_behind
from blogc.analysis.wellformed.evaluator import Evaluator, Scope, World, scope_of
from blogc.analysis.wellformed.terms import Term
from blogc.diagnostics import NOWHERE, Span
from blogc.ir.walk import children


@dataclass(frozen=True, slots=True)
class Context:
    """What it takes for evaluation to reach a place in a body."""

    guard: tuple[ir.Expr, ...] = ()
    """Conditions that are all true whenever it gets there."""
    variables: tuple[ir.Var, ...] = ()
    """Variables beside the parameters that the conditions and arguments may use."""
    provisos: tuple[ir.Expr, ...] = ()
    """Conditions that, with the guard, make sure that it gets there."""

    def given(self, *conditions: ir.Expr) -> Context:
        return replace(self, guard=(*self.guard, *conditions))

    def provided(self, *conditions: ir.Expr) -> Context:
        return replace(self, provisos=(*self.provisos, *conditions))

    def over(self, *variables: ir.Var) -> Context:
        return replace(self, variables=(*self.variables, *variables))


@dataclass(frozen=True, eq=False, slots=True)
class Edge:
    source: ir.Definition
    target: str
    args: tuple[ir.Expr, ...]
    context: Context
    span: Span

    def scope(self, evaluator: Evaluator, args: Iterable[Term], tag: int = 0) -> dict[str, Term]:
        """The source's parameters bound to `args`, and the other variables to symbols."""
        others = {var.name: evaluator.terms.symbol(var, tag) for var in self.context.variables}
        return scope_of(self.source.params, args) | others

    def follow(
        self, evaluator: Evaluator, scope: Scope, world: World | None = None
    ) -> tuple[Term, tuple[Term, ...]]:
        """The condition of the read and, unless that is plainly false, its arguments."""
        terms = evaluator.terms
        guard = terms.all_of(evaluator.term(test, scope, world) for test in self.context.guard)
        if guard is terms.false:
            return guard, ()
        return guard, tuple(evaluator.term(arg, scope, world) for arg in self.args)


def by_source(edges: Iterable[Edge]) -> dict[str, list[Edge]]:
    grouped: dict[str, list[Edge]] = defaultdict(list)
    for edge in edges:
        grouped[edge.source.key].append(edge)
    return grouped


def knots(edges: list[Edge]) -> list[list[Edge]]:
    """The edges that lie on cycles, grouped by strongly connected component."""
    graph: dict[str, list[str]] = {key: [] for e in edges for key in (e.source.key, e.target)}
    for edge in edges:
        graph[edge.source.key].append(edge.target)
    part_of = {key: index for index, part in enumerate(cycles(graph)) for key in part}
    found: dict[int, list[Edge]] = defaultdict(list)
    for edge in edges:
        if edge.target in part_of and part_of[edge.target] == part_of.get(edge.source.key):
            found[part_of[edge.target]].append(edge)
    return list(found.values())


def edges_within(evaluator: Evaluator, source: ir.Definition, keys: set[str]) -> Iterator[Edge]:
    """The edges from `source` to the definitions in `keys`, in the order of evaluation."""
    pending = [(source.body, Context())]
    while pending:
        expr, context = pending.pop()
        for target, args, where in _reads(evaluator.program, expr, context):
            if target in keys:
                span = source.span if expr.span is NOWHERE else expr.span
                yield Edge(source, target, args, where.given(*map(_present, args)), span)
        first = len(pending)
        for child, where in _inner(evaluator.program, expr, context):
            evaluator.budget.spend(1 + (len(where.guard) + len(where.provisos)) // 50)
            pending.append((child, where))
        pending[first:] = reversed(pending[first:])


_Read = tuple[str, tuple[ir.Expr, ...], Context]
_NEVER = ir.Const(ir.BOOLEAN, False)


def _reads(program: ir.Program, expr: ir.Expr, context: Context) -> Iterator[_Read]:
    """The definitions that the node itself calls on."""
    match expr:
        case ir.Read(family=key) | ir.Apply(function=key):
            yield key, expr.args, context
        case ir.Objects(type=ir.SetType(element=element)):
            pins = {pin.origin: pin.value for pin in expr.pins}
            for statement in program.number_statements(element):
                unused = (_is_null(v) for key, v in pins.items() if key not in statement.origins)
                yield from _counts(program, statement, pins, context.given(*unused))
        case _:
            pass


def _counts(
    program: ir.Program, statement: ir.Family, pins: dict[str, ir.Expr], context: Context
) -> Iterator[_Read]:
    """The reads of one number statement, and of those that make its unpinned origins."""
    free = dict(zip(statement.origins, _any_arguments(statement), strict=True))
    unpinned = [var for origin, var in free.items() if origin not in pins]
    yield statement.key, tuple(pins.get(o, var) for o, var in free.items()), context.over(*unpinned)
    for var in unpinned:
        for maker in statements_behind(program, ir.Objects(ir.SetType(var.type))):
            args = _any_arguments(maker)
            yield maker.key, args, context.over(*args).provided(_NEVER)


def _any_arguments(statement: ir.Family) -> tuple[ir.Var, ...]:
    """A variable for each parameter, under a name that no source variable has."""
    return tuple(ir.Var(param.type, f"any {param.name}") for param in statement.params)


def _inner(
    program: ir.Program, expr: ir.Expr, context: Context
) -> Iterator[tuple[ir.Expr, Context]]:
    """The children of `expr`, each with its context."""
    match expr:
        case ir.If():
            yield expr.test, context
            yield expr.then, context.given(expr.test)
            yield expr.orelse, context.given(ir.Equal(ir.BOOLEAN, expr.test, _NEVER))
        case ir.And() | ir.Or():
            for operand in expr.operands:
                yield operand, context
                goes_on = operand if isinstance(expr, ir.And) else ir.Not(ir.BOOLEAN, operand)
                context = context.given(goes_on)
        case ir.Case():
            yield from ((subject, context) for subject in expr.subjects)
            matches = tuple(_matches(expr.subjects, arm) for arm in expr.arms)
            for arm, match in zip(expr.arms, matches, strict=True):
                yield arm.result, context.given(match)
            yield expr.default, context.given(ir.Not(ir.BOOLEAN, ir.Or(ir.BOOLEAN, matches)))
        case ir.Comprehension():
            for binding in expr.bindings:
                yield binding.source, context
                context = _bind(program, binding, context)
            yield expr.condition, context
            yield expr.element, context.given(expr.condition)
        case ir.Aggregate(op="any" | "all", of=ir.Comprehension()):
            yield expr.of, context.provided(_NEVER)  # it may stop before any given element
        case ir.Read() | ir.Apply() | ir.Builtin() | ir.Range() | ir.Objects():
            for arg in children(expr):  # after a null, the other arguments need not be evaluated
                yield arg, context
                context = context.provided(_present(arg))
        case _:
            yield from ((child, context) for child in children(expr))


def _bind(program: ir.Program, binding: ir.Binding, context: Context) -> Context:
    """The context in which a variable is an element of its source."""
    var, source = binding.var, binding.source
    context = context.over(var)
    match source:
        case ir.Range():
            key = "at_most_time" if var.type is ir.TIMESTEP else "at_most"
            pairs = (source.low, var), (var, source.high)
            return context.given(*(ir.Builtin(ir.BOOLEAN, key, pair) for pair in pairs))
        case ir.Objects():
            for pin in source.pins:
                origin = ir.Origin(program.origins[pin.origin].type, pin.origin, var)
                context = context.given(ir.Equal(ir.BOOLEAN, origin, pin.value))
            return context
        case _:
            return context.provided(_NEVER)


def _matches(subjects: tuple[ir.Expr, ...], arm: ir.Arm) -> ir.Expr:
    pairs = zip(subjects, arm.keys, strict=True)
    return ir.And(ir.BOOLEAN, tuple(ir.Equal(ir.BOOLEAN, *pair) for pair in pairs))


def _is_null(expr: ir.Expr) -> ir.Expr:
    return ir.Equal(ir.BOOLEAN, expr, ir.Const(expr.type, None))


def _present(expr: ir.Expr) -> ir.Expr:
    return ir.Not(ir.BOOLEAN, _is_null(expr))

"""Sets of objects that may take infinitely many counts to list."""

from __future__ import annotations

from collections.abc import Iterator

from blogc import ir
from blogc.analysis.graph import components
from blogc.diagnostics import NOWHERE, Diagnostic, Label, Span
from blogc.ir.walk import walk


def endless_listings(program: ir.Program) -> list[Diagnostic]:
    """A warning for each number statement that may make a set of the program infinite."""
    causes = _endless_types(program)
    found: dict[str, Diagnostic] = {}
    for expr, place in _expressions(program):
        for node in walk(expr):
            if isinstance(node, ir.Objects) and (cause := _cause(program, node, causes)):
                span = place if node.span is NOWHERE else node.span
                found.setdefault(cause.key, _warning(cause, span))
    return list(found.values())


def _expressions(program: ir.Program) -> Iterator[tuple[ir.Expr, Span]]:
    for definition in (*program.functions.values(), *program.families.values()):
        yield definition.body, definition.span
    for observation in program.observations:
        yield observation.left, observation.span
        yield observation.right, observation.span
    for query in program.queries:
        yield query.expr, query.expr.span


def _endless_types(program: ir.Program) -> dict[ir.Type, ir.Family]:
    """The types that may have infinitely many objects, each with a statement to blame."""
    makers: dict[ir.Type, list[ir.Family]] = {t.type: [] for t in program.types.values()}
    for family in program.families.values():
        if family.makes:
            makers[family.makes].append(family)
    graph = {
        of: [param.type for s in statements for param in s.params if param.type in makers]
        for of, statements in makers.items()
    }
    causes: dict[ir.Type, ir.Family] = {}
    for part in components(graph):
        members = set(part)
        for statement in (statement for of in part for statement in makers[of]):
            for param in statement.params:
                if param.type in members or _is_unbounded(param.type):
                    causes |= dict.fromkeys(members - causes.keys(), statement)
                elif param.type in causes:
                    causes |= dict.fromkeys(members - causes.keys(), causes[param.type])
    return causes


def _is_unbounded(of: ir.Type) -> bool:
    return of is not ir.BOOLEAN and not isinstance(of, ir.ObjectType)


def _cause(
    program: ir.Program, objects: ir.Objects, causes: dict[ir.Type, ir.Family]
) -> ir.Family | None:
    assert isinstance(objects.type, ir.SetType)
    if objects.type.element not in causes:
        return None
    nulls = {p.origin for p in objects.pins if p.value == ir.Const(p.value.type, None)}
    values = {p.origin for p in objects.pins if isinstance(p.value, ir.Const | ir.Var)} - nulls
    pinned = {pin.origin for pin in objects.pins}
    for statement in program.number_statements(objects.type.element):
        if nulls.isdisjoint(statement.origins) and values.issubset(statement.origins):
            for origin, param in zip(statement.origins, statement.params, strict=True):
                if origin not in pinned and (_is_unbounded(param.type) or param.type in causes):
                    return causes.get(param.type, statement)
    return None


def _warning(statement: ir.Family, listing: Span) -> Diagnostic:
    return Diagnostic(
        f"there may be infinitely many objects of type {statement.makes}",
        statement.span,
        (
            Label(statement.span, "this may make objects without end"),
            Label(listing, "this needs them all"),
        ),
        help="the model is well defined if their number is finite with probability 1",
        warning=True,
    )

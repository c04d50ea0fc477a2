"""Lowers `if`, `case` and the tables that stand for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import operators
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import convert, unify
from blogc.frontend.faults import Fault, counted

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

Leaf = Callable[[s.Expr], ir.Expr]
Row = tuple[Sequence[ir.Expr], ir.Expr]
"""Keys, and the result that they select."""


def lower(context: Context, node: s.If | s.Case, want: ir.Type | None, leaf: Leaf) -> ir.Expr:
    """`leaf` lowers a branch. If `want` is None, the branches decide the type."""
    context.descend(node.span)
    if isinstance(node, s.If):
        result = _if(context, node, want, leaf)
    else:
        result = _case(context, node, want, leaf)
    context.ascend()
    return result


def _if(context: Context, node: s.If, want: ir.Type | None, leaf: Leaf) -> ir.Expr:
    links = [node]
    while (last := links[-1].orelse) and isinstance(last := s.bare(last), s.If):
        links.append(last)
    tests, results = [], []
    with context.chain(len(links), node.span):
        for link in links:
            tests.append(context.check(link.test, ir.BOOLEAN, "the test of an if"))
            results.append(leaf(link.then))
        results.append(leaf(last) if last else ir.Const(want or ir.NULL, None, span=links[-1].span))
    if want is None:
        want, results = unify(results, "the branches of an if")
    result = results.pop()
    for link in reversed(links):
        result = ir.If(want, tests.pop(), results.pop(), result, span=link.span)
    return result


def _case(context: Context, node: s.Case, want: ir.Type | None, leaf: Leaf) -> ir.Expr:
    several = s.vector(node.subject)
    subjects = [context.infer(subject) for subject in several or [node.subject]]
    keys, results = [], []
    for key, result in node.arms:
        parts = s.vector(key) or [key]
        if len(parts) != len(subjects):
            raise Fault(f"this key must have {counted(len(subjects), 'value')}", key.span)
        keys.append([context.infer(part) for part in parts])
        results.append(leaf(result))
    if want is None:
        want, results = unify(results, "the arms of a case")
    default = ir.Const(want, None, span=node.span)
    return select(context, subjects, list(zip(keys, results, strict=True)), default, node.span)


def select(
    context: Context,
    subjects: Sequence[ir.Expr],
    rows: Sequence[Row],
    default: ir.Expr,
    span: Span,
) -> ir.Expr:
    """A `Case` if every key is a literal, and otherwise a chain of `If`."""
    columns = [
        unify([subject, *(keys[place] for keys, _ in rows)], "a case's subject and keys")[1]
        for place, subject in enumerate(subjects)
    ]
    subjects = [column[0] for column in columns]
    for subject in subjects:
        if isinstance(subject.type, ir.SetType) or subject.type in ir.MATRICES:
            raise Fault("a case cannot choose by a set or a matrix", subject.span)
    rows = [([c[place] for c in columns], result) for place, (_, result) in enumerate(rows, 1)]
    if not all(isinstance(key, ir.Const) for keys, _ in rows for key in keys):
        with context.chain(len(rows), span):
            return _tests(subjects, rows, default, span)
    arms: dict[tuple[ir.Const, ...], ir.Expr] = {}
    for keys, result in rows:
        constants = tuple(key for key in keys if isinstance(key, ir.Const))
        if constants in arms and arms[constants] != result:
            where = constants[0].span if constants else span
            context.report.warn("this key is repeated, and only its last result counts", where)
        arms[constants] = result
    if not (subjects and arms):
        return arms.get((), default)
    listed = tuple(ir.Arm(keys, result) for keys, result in arms.items())
    return ir.Case(default.type, tuple(subjects), listed, default, span=span)


def _tests(subjects: list[ir.Expr], rows: Sequence[Row], default: ir.Expr, span: Span) -> ir.Expr:
    chain = default
    for keys, result in reversed(rows):
        equal = [
            ir.Equal(ir.BOOLEAN, subject, key, span=key.span)
            for subject, key in zip(subjects, keys, strict=True)
        ]
        chain = ir.If(default.type, operators.all_of(equal, keys[0].span), result, chain, span=span)
    return chain


def interpretation(
    context: Context, node: s.Expr, params: Sequence[ir.Expr], want: ir.Type
) -> ir.Expr | None:
    """The body of a fixed function that is given as a table. None for any other body."""
    if not isinstance(node := s.bare(node), s.Call) or node.name.text in context.scope.functions:
        return None
    form = node.name.text.rpartition(".")[2]
    items = [*(node.brackets or ()), *(node.args or ())]
    if form == "ConstantInterp" and len(items) == 1:
        return context.check(items[0], want, "the value")
    if form not in ("ListInterp", "TabularInterp"):
        return None
    arity = len(params)
    if not (items and isinstance(items[0], ir.Const) and items[0] == ir.Const(ir.INTEGER, arity)):
        message = f"{form} must start with the number of the function's arguments, which is {arity}"
        raise Fault(message, items[0].span if items else node.span)
    listing = form == "ListInterp"
    if listing and want is not ir.BOOLEAN:
        help = "use TabularInterp for other types"
        raise Fault("ListInterp defines only Boolean functions", node.name.span, help)
    width = arity if listing else arity + 1
    if width == 0 or (len(items) - 1) % width:
        raise Fault(f"each entry of this table needs {counted(width, 'value')}", items[-1].span)
    rows: list[Row] = []
    for start in range(1, len(items), width):
        entry = items[start : start + width]
        keys = [
            convert(context.infer(item), param.type, "this key")
            for item, param in zip(entry, params, strict=False)
        ]
        true = ir.Const(ir.BOOLEAN, True, span=entry[0].span)
        rows.append((keys, true if listing else context.check(entry[-1], want, "the value")))
    default = ir.Const(want, False if listing else None, span=node.span)
    return select(context, params, rows, default, node.span)

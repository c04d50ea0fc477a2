"""Builds the syntax tree: a function for each alias and declared token of grammar.lark."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import syntax as s
from blogc.frontend.faults import Fault
from blogc.library.functions import MAX_INTEGER

MAX_NAME = 500
MAX_EXPANDED = 10_000

_ESCAPES = dict(zip("btnfr\"'\\", "\b\t\n\f\r\"'\\", strict=True))


def _name(span: Span) -> s.Name:
    if span.end - span.start > MAX_NAME:
        raise Fault(f"a name may have at most {MAX_NAME} characters", span)
    return s.Name(span, span.text)


def _whole_number(digits: str, span: Span) -> int:
    digits = digits.lstrip("0") or "0"
    if len(digits) > len(str(MAX_INTEGER)) or int(digits) > MAX_INTEGER:
        help = "write it with a decimal point to make it Real"
        raise Fault("this number does not fit an Integer, whose limit is 9e18", span, help)
    return int(digits)


def _real(span: Span) -> ir.Const:
    if math.isinf(value := float(span.text)):
        raise Fault("this number is too large for a Real", span)
    return ir.Const(ir.REAL, value, span=span)


def _string(span: Span) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[1] or match[2]:
            return chr(int(match[1], 16) if match[1] else int(match[2], 8))
        if match[3] not in _ESCAPES:
            place = Span(span.source, span.start + 1 + match.start(), span.start + 1 + match.end())
            raise Fault("this escape has no meaning", place, "write \\\\ for a backslash")
        return _ESCAPES[match[3]]

    text = re.sub(r"\\(?:u([0-9a-fA-F]{4})|([0-3]?[0-7]{1,2})|(.))", unescape, span.text[1:-1])
    # As in Java, two escapes may make one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _constant(span: Span) -> ir.Const:
    if span.text == "null":
        return ir.Const(ir.NULL, None, span=span)
    return ir.Const(ir.BOOLEAN, span.text == "true", span=span)


def _more(_: Span, items: list[Any], item: Any) -> list[Any]:
    """`EXPAND(v, 0, 2)` adds `v[0], v[1], v[2]`."""
    match item:
        case s.Call(
            name=s.Name(text="EXPAND"),
            args=[s.Name() as of, ir.Const(value=int(first)), ir.Const(value=int(last))],
        ):
            if not 0 <= last - first < MAX_EXPANDED:
                raise Fault(f"EXPAND must give from 1 to {MAX_EXPANDED:,} items", item.span)
            places = (ir.Const(ir.INTEGER, i, span=item.span) for i in range(first, last + 1))
            items += (s.Call(item.span, of, [place], None) for place in places)
        case _:
            items.append(item)
    return items


def _slot(span: Span, of: s.Expr, names: s.Name, args: list[s.Expr] | None) -> s.Slot:
    slot = s.follow(of, names)
    slot.span, slot.args = span, args or []
    return slot


def _braces(span: Span, items: list[s.Expr] | None) -> s.Expr:
    """Braces around a clause only group it."""
    if items and len(items) == 1:
        first = items[0]
        while isinstance(first, s.If):
            first = first.then
        if isinstance(first, s.Group) and first.clause:
            return s.Group(span, items[0], clause=True)
    return s.Braces(span, items or [])


def _case(span: Span, subject: s.Expr, items: list[s.Expr]) -> s.Case:
    arms = []
    for item in items:
        if not (isinstance(item, s.Binary) and item.op == "->"):
            raise Fault("each arm of a case has the form key -> result", item.span)
        arms.append((item.left, item.right))
    return s.Case(span, subject, arms)


def _classic_set(span: Span, binders: list[s.Parameter], condition: s.Expr | None) -> s.Expr:
    return s.Comprehension(
        span, [b.name for b in binders if b.name], s.Loop(span, binders, condition)
    )


def _count_type(span: Span, name: s.Name) -> s.Count:
    variable = s.Name(name.span, name.text[0].lower())
    return s.Count(span, _classic_set(span, [s.Parameter(name.span, name, variable)], None))


def _arrow_number(
    span: Span, type: s.Name, origins: list[s.Name], variables: list[s.Name], body: s.Expr
) -> s.Number:
    if len(origins) != len(variables):
        raise Fault("each origin function needs one variable", variables[-1].span)
    params = [s.Parameter(name.span, None, name) for name in variables]
    return s.Number(span, type, list(zip(origins, params, strict=True)), body)


ACTIONS: dict[str, Callable[..., Any]] = {
    # Tokens
    "NAME": _name,
    "INTEGER": lambda span: ir.Const(ir.INTEGER, _whole_number(span.text, span), span=span),
    "TIMESTEP": lambda span: ir.Const(ir.TIMESTEP, _whole_number(span.text[1:], span), span=span),
    "REAL": _real,
    "STRING": _string,
    # Lists and parts
    "nothing": lambda _: [],
    "first": lambda span, item: _more(span, [], item),
    "more": _more,
    "pair": lambda _, left, right: (left, right),
    "array_type": lambda span, of: s.Name(span, of.text + "[]"),
    "parameter": s.Parameter,
    "origin": lambda span, origin, type, name: (origin, s.Parameter(span, type, name)),
    # Statements
    "types": s.Types,
    "distinct": lambda span, word, *rest: s.Distinct(span, word == "guaranteed", *rest),
    "function": lambda span, role, type, name, params, body: s.Function(
        span, role, type, name, params or [], body
    ),
    "implied_random": lambda span, type, name, params, body: s.Function(
        span, "random", type, name, params or [], body
    ),
    "dependency": lambda span, name, given, body: s.Dependency(span, name, given or [], body),
    "number": lambda span, type, origins, body: s.Number(span, type, origins or [], body),
    "plain_number": lambda span, type, body: s.Number(span, type, [], body),
    "arrow_number": _arrow_number,
    "observation": s.Observation,
    "query": s.Query,
    # Expressions
    "clause": lambda span, inner: s.Group(span, inner, clause=True),
    "conditional": s.If,
    "arrow": lambda span, left, right: s.Binary(span, left, "->", right),
    "binary": s.Binary,
    "unary": s.Unary,
    "quantified": s.Quantified,
    "case": _case,
    "constant": _constant,
    "joined": lambda span, parts: ir.Const(ir.STRING, "".join(parts), span=span),
    "call": lambda span, name, args: s.Call(span, name, None, args),
    "bracket_call": s.Call,
    "index": s.Index,
    "group": s.Group,
    "count_type": _count_type,
    "count_set": s.Count,
    "matrix": lambda span, rows: s.Matrix(span, rows or []),
    "list_comprehension": s.ListComprehension,
    "slot": _slot,
    "braces": _braces,
    "comprehension": s.Comprehension,
    "loop": s.Loop,
    "classic_set": _classic_set,
    "open_set": lambda span, items=None: s.OpenSet(span, items or []),
}

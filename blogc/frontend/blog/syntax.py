"""The syntax tree. It no longer shows which dialect a construct was written in."""

from __future__ import annotations

from dataclasses import dataclass

from blogc import ir
from blogc.diagnostics import Span


@dataclass(eq=False, repr=False)
class Name:
    span: Span
    text: str


@dataclass(eq=False, repr=False)
class Call:
    """`name[brackets](args)`, with at least one of the two lists."""

    span: Span
    name: Name
    brackets: list[Expr] | None
    args: list[Expr] | None


@dataclass(eq=False, repr=False)
class Index:
    span: Span
    of: Expr
    indices: list[Expr]


@dataclass(eq=False, repr=False)
class Group:
    """Parentheses, or a `clause`: `~ inner`, `= inner` or either in braces."""

    span: Span
    inner: Expr
    clause: bool = False


@dataclass(eq=False, repr=False)
class Unary:
    span: Span
    op: str
    operand: Expr


@dataclass(eq=False, repr=False)
class Binary:
    span: Span
    left: Expr
    op: str
    right: Expr


@dataclass(eq=False, repr=False)
class If:
    span: Span
    test: Expr
    then: Expr
    orelse: Expr | None


@dataclass(eq=False, repr=False)
class Case:
    span: Span
    subject: Expr
    arms: list[tuple[Expr, Expr]]


@dataclass(eq=False, repr=False)
class Braces:
    """An explicit set, or a map if its items are arrows."""

    span: Span
    items: list[Expr]


@dataclass(eq=False, repr=False)
class Matrix:
    span: Span
    rows: list[list[Expr]]


@dataclass(eq=False, repr=False)
class Parameter:
    """A declaration may leave out the name, and a dependency statement the type."""

    span: Span
    type: Name | None
    name: Name | None


@dataclass(eq=False, repr=False)
class Loop:
    """`for T x, U y : condition`."""

    span: Span
    binders: list[Parameter]
    condition: Expr | None


@dataclass(eq=False, repr=False)
class Comprehension:
    span: Span
    elements: list[Expr]
    loop: Loop


@dataclass(eq=False, repr=False)
class ListComprehension:
    span: Span
    items: list[Expr]
    loop: Loop


@dataclass(eq=False, repr=False)
class Slot:
    """`of.name` or `of.name(args)`."""

    span: Span
    of: Expr
    name: Name
    args: list[Expr]


@dataclass(eq=False, repr=False)
class Quantified:
    span: Span
    quantifier: str
    binder: Parameter
    body: Expr


@dataclass(eq=False, repr=False)
class Count:
    """`#T` or `#{...}`."""

    span: Span
    of: Expr


@dataclass(eq=False, repr=False)
class OpenSet:
    """`{A, B, ...}`, whose other names come from tables."""

    span: Span
    items: list[Expr]


Expr = (
    ir.Const
    | Name
    | Call
    | Index
    | Group
    | Unary
    | Binary
    | If
    | Case
    | Braces
    | Matrix
    | Comprehension
    | Quantified
    | Count
    | ListComprehension
    | Slot
    | OpenSet
)


@dataclass(eq=False, repr=False)
class Types:
    span: Span
    names: list[Name]


@dataclass(eq=False, repr=False)
class Distinct:
    span: Span
    classic: bool
    type: Name
    symbols: list[tuple[Name, ir.Const | None]]


@dataclass(eq=False, repr=False)
class Function:
    span: Span
    role: str
    type: Name
    name: Name
    params: list[Parameter]
    body: Expr | None


@dataclass(eq=False, repr=False)
class Dependency:
    """The body of a function that another statement declares."""

    span: Span
    name: Name
    variables: list[Parameter | Expr]
    body: Expr


@dataclass(eq=False, repr=False)
class Number:
    span: Span
    type: Name
    origins: list[tuple[Name, Parameter]]
    body: Expr


@dataclass(eq=False, repr=False)
class Observation:
    span: Span
    left: Expr
    right: Expr | None
    loop: Loop | None


@dataclass(eq=False, repr=False)
class Query:
    span: Span
    expr: Expr
    loop: Loop | None


Statement = Types | Distinct | Function | Dependency | Number | Observation | Query


def bare(node: Expr) -> Expr:
    while isinstance(node, Group):
        node = node.inner
    return node


def follow(chain: Expr, names: Name) -> Slot:
    """The chain with each of the dotted names as one more slot."""
    source, start = names.span.source, names.span.start
    for text in names.text.split("."):
        name = Name(Span(source, start, start + len(text)), text)
        chain = slot = Slot(Span(source, chain.span.start, name.span.end), chain, name, [])
        start += len(text) + 1
    return slot


def entries(node: Expr) -> list[tuple[Expr, Expr]] | None:
    """The keys and values of a map, or None if `node` is not one."""
    if not isinstance(node := bare(node), Braces):
        return None
    pairs = [(i.left, i.right) for i in node.items if isinstance(i, Binary) and i.op == "->"]
    return pairs if pairs and len(pairs) == len(node.items) else None


def vector(node: Expr) -> list[Expr] | None:
    """The items of a list, a row or a column, or None if `node` is none of these."""
    if not isinstance(node := bare(node), Matrix):
        return None
    items = [item for row in node.rows for item in row]
    return items if len(node.rows) in (1, len(items)) else None

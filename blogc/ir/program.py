"""A whole program in the IR: declarations, evidence and queries.

Functions overload on argument types, so each has a `key` that is unique in the program, by which
expressions refer to it, beside the `name` that it has in the source.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from blogc.diagnostics import Span
from blogc.ir.nodes import Binding, Const, Expr, Var
from blogc.ir.types import BOOLEAN, ObjectType, Type
from blogc.ir.values import Rows


@dataclass(frozen=True, slots=True)
class Symbols:
    """One distinct object, or `count` of them: `Pup[0]`, `Pup[1]` or, if `classic`, `Pup1`..."""

    name: str
    count: int | None = None
    classic: bool = False
    names: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Of objects that tables bring in. Then `name` is their type's."""

    def __len__(self) -> int:
        return 1 if self.count is None else self.count

    def spell(self, index: int) -> str:
        if self.count is None:
            return self.name
        if self.names:
            return self.names[index]
        return f"{self.name}{index + 1}" if self.classic else f"{self.name}[{index}]"


@dataclass(frozen=True, slots=True)
class TypeDeclaration:
    type: ObjectType
    symbols: tuple[Symbols, ...]
    span: Span = field(compare=False)

    @property
    def size(self) -> int:
        """The number of distinct objects."""
        return sum(map(len, self.symbols))

    @property
    def from_data(self) -> bool:
        return bool(self.symbols and self.symbols[-1].names)

    def locate(self, position: int) -> tuple[Symbols, int]:
        """The symbols that a distinct object belongs to, and its index among them."""
        for symbols in self.symbols:
            if position < len(symbols):
                return symbols, position
            position -= len(symbols)
        raise IndexError(position)

    def spell(self, position: int) -> str:
        symbols, index = self.locate(position)
        return symbols.spell(index)


@dataclass(frozen=True, slots=True)
class OriginFunction:
    key: str
    name: str
    of: ObjectType
    type: Type
    span: Span = field(compare=False)


@dataclass(frozen=True, slots=True)
class Definition:
    """A function with a body. `span` is its whole statement."""

    key: str
    name: str
    params: tuple[Var, ...]
    type: Type
    body: Expr
    span: Span = field(compare=False)


@dataclass(frozen=True, slots=True)
class Family(Definition):
    """A random variable for each tuple of arguments.

    The body is a tree of `If` and `Case` whose leaves are draws or plain expressions. Where it
    gives null, a Boolean variable is false and a count is 0.

    A number statement is an Integer family that counts objects of the type that it `makes`. Its
    parameters are the values of its `origins`, and its name is `#` and the type's.
    """

    makes: ObjectType | None = None
    origins: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Naming:
    """The names that symbol evidence gives: `family(*args, i)` for each i from 0.

    The family's body is a uniform choice from the set, less the objects named before.
    """

    family: str
    args: tuple[Expr, ...]
    open: bool
    """Tables give the names."""


@dataclass(frozen=True, slots=True)
class Observation:
    """Evidence that two expressions of one type are equal.

    That holds in each of the `rows`, which give values to the `columns`, and there for each way to
    bind the variables of `bindings` under which `condition` is true.
    """

    left: Expr
    right: Expr
    span: Span = field(compare=False)
    columns: tuple[Var, ...] = ()
    rows: Rows | None = None
    bindings: tuple[Binding, ...] = ()
    condition: Expr = Const(BOOLEAN, True)  # noqa: RUF009 (it is immutable)
    naming: Naming | None = None
    """Of symbol evidence, which observes the size of its set."""

    def __len__(self) -> int:
        return len(self.rows.values) if self.rows else 1


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    expr: Expr


@dataclass(frozen=True, slots=True)
class Program:
    """Mappings are by key, in source order."""

    types: Mapping[str, TypeDeclaration]
    origins: Mapping[str, OriginFunction]
    functions: Mapping[str, Definition]
    families: Mapping[str, Family]
    observations: tuple[Observation, ...]
    queries: tuple[Query, ...]

    def number_statements(self, of: Type) -> list[Family]:
        return [family for family in self.families.values() if family.makes == of]

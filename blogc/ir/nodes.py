"""IR expressions: immutable and typed, with spans that equality ignores.

Within one world an expression is pure, since each random variable has one value. Evaluation is
lazy and left to right, and that decides which variables are parents. Any value may be null except
a set; `analysis.nulls` spells out what null does to each node.

Conversions are explicit: an operand of type Real is never an integer expression, and a null
literal has the type of its context. NaturalNum alone stands wherever Integer does.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from blogc.diagnostics import NOWHERE, Span
from blogc.ir.types import Type
from blogc.ir.values import Plugin, Table, Value


@dataclass(frozen=True, slots=True)
class Node:
    type: Type
    span: Span = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Const(Node):
    value: Value
    from_data: bool = field(default=False, compare=False, repr=False, kw_only=True)
    """It changes with the rows of a table, so native code must not hold it."""


@dataclass(frozen=True, slots=True)
class Var(Node):
    """A parameter, or a comprehension's variable. It is never null, and never shadows another."""

    name: str


@dataclass(frozen=True, slots=True)
class Read(Node):
    """The random variable `family(args)`, instantiated on first use."""

    family: str
    args: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Apply(Node):
    """A call of one of the program's fixed functions."""

    function: str
    args: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Builtin(Node):
    """A call of an entry of `library.functions.FUNCTIONS`."""

    function: str
    args: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Foreign(Node):
    """A call of a plug-in function. It gives null only if an argument is null."""

    plugin: Plugin
    args: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Lookup(Node):
    """A function that is given as data. A set is empty where anything else would be null."""

    table: Table
    args: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Position(Node):
    """The place of a distinct object in its type, from 0. Null for a generated object."""

    of: Expr


@dataclass(frozen=True, slots=True)
class Origin(Node):
    """An origin function's value at an object. Null if it was not used to make that object."""

    function: str
    of: Expr


@dataclass(frozen=True, slots=True)
class Equal(Node):
    """Equality of two values of one type, where null is a value like any other."""

    left: Expr
    right: Expr


@dataclass(frozen=True, slots=True)
class Not(Node):
    operand: Expr


@dataclass(frozen=True, slots=True)
class And(Node):
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Or(Node):
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class If(Node):
    """A null test takes neither branch, and gives null."""

    test: Expr
    then: Expr
    orelse: Expr


@dataclass(frozen=True, slots=True)
class Arm:
    keys: tuple[Const, ...]
    result: Expr


@dataclass(frozen=True, slots=True)
class Case(Node):
    """Evaluates every subject, then the arm whose keys equal them. No two arms share keys."""

    subjects: tuple[Expr, ...]
    arms: tuple[Arm, ...]
    default: Expr


@dataclass(frozen=True, slots=True)
class Collection(Node):
    """Listed items: a list, a tuple, or a set, in which duplicates collapse. The type tells."""

    items: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Range(Node):
    """The set of integers or timesteps from `low` to `high` inclusive. Empty if either is null."""

    low: Expr
    high: Expr


@dataclass(frozen=True, slots=True)
class Pin:
    origin: str
    value: Expr


@dataclass(frozen=True, slots=True)
class Objects(Node):
    """The objects of a type that exist in the world and whose origins equal the pins."""

    pins: tuple[Pin, ...] = ()


@dataclass(frozen=True, slots=True)
class Binding:
    var: Var
    source: Expr


@dataclass(frozen=True, slots=True)
class Comprehension(Node):
    """A multiset: `element` for each binding of the variables under which `condition` is true."""

    element: Expr
    bindings: tuple[Binding, ...]
    condition: Expr


@dataclass(frozen=True, slots=True)
class Aggregate(Node):
    """A summary of a set.

    `size` counts it. `sum` adds Reals, and is null if one is. `min` and `max` take numbers,
    timesteps or distinct objects, are null if one is, and fail on an empty set. `only` is the one
    element, null if there is none, and fails on several. `any` and `all` stop early.

    `mean`, `median` and `mode` are null if the set is empty or holds null. Of two in the middle,
    Reals give their mean and others the lesser. Of equally common values, the mode is the least.
    """

    op: str
    of: Expr


@dataclass(frozen=True, slots=True)
class Pick(Node):
    """The object at an index, from 0, in a fixed order of `of`. Null if there is none."""

    of: Expr
    index: Expr


@dataclass(frozen=True, slots=True)
class Draw(Node):
    """A draw from an entry of `library.distributions.DISTRIBUTIONS`.

    It stands only at a leaf of a family's body, and has the family's type or the distribution's
    own. In the second case the family is Real and the value is widened.
    """

    distribution: str
    args: tuple[Expr, ...]
    plugin: Plugin | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class Fail(Node):
    """A fault of the model, reported if evaluation gets here."""

    message: str


Expr = (
    Const
    | Var
    | Read
    | Apply
    | Builtin
    | Foreign
    | Lookup
    | Position
    | Origin
    | Equal
    | Not
    | And
    | Or
    | If
    | Case
    | Collection
    | Range
    | Objects
    | Comprehension
    | Aggregate
    | Pick
    | Draw
    | Fail
)

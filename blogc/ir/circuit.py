"""A ground logic program: a graph of conditions and numbers over independent random variables.

A node refers to others by their places. Only `Either` may refer to a later node, and so close a
cycle. In a world, the conditions have the values of the well-founded model.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from blogc.diagnostics import Span
from blogc.ir.terms import Term

Ref = int
FALSE, TRUE = 0, 1
"""The first two nodes of every circuit: `Either(())` and `Both(())`."""


@dataclass(frozen=True, slots=True)
class Both:
    parts: tuple[Ref, ...]


@dataclass(frozen=True, slots=True)
class Either:
    parts: tuple[Ref, ...]


@dataclass(frozen=True, slots=True)
class Negation:
    part: Ref


@dataclass(frozen=True, slots=True)
class Outcome:
    """Whether a `Selection` came out at this place."""

    selection: Ref
    place: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """Of two numbers, by `<` or `=<`."""

    operator: str
    left: Ref
    right: Ref


@dataclass(frozen=True, slots=True)
class Match:
    """Whether a `Variate` has this value.

    Where evidence needs that of a continuous one, it takes the value, and the world is weighted by
    its density times `slope`. Of the worlds that fit, only those with the fewest densities count.
    """

    variate: Ref
    value: Ref
    slope: float = 1.0


@dataclass(frozen=True, slots=True)
class Constant:
    value: float


@dataclass(frozen=True, slots=True)
class Operation:
    function: str
    """One of `OPERATIONS`."""
    args: tuple[Ref, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Selection:
    """A random place, by the numbers `chances`. With any remaining mass, it is none of them."""

    chances: tuple[Ref, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Variate:
    """A random number from a scalar entry of `library.distributions.DISTRIBUTIONS`.

    Its arguments need be valid only in the worlds that get to it, going through each `Both` from
    left to right.
    """

    distribution: str
    args: tuple[Ref, ...]


OPERATIONS = {"+": 2, "-": 2, "*": 2, "/": 2, "**": 2, "min": 2, "max": 2}
OPERATIONS |= {"abs": 1, "exp": 1, "log": 1, "sqrt": 1, "sin": 1, "cos": 1}
Condition = Both | Either | Negation | Outcome | Comparison | Match
Node = Condition | Constant | Operation | Selection | Variate


class Asked(NamedTuple):
    """Whether `condition` holds or, if there are `cases`, a number.

    That is the second node of the first case whose first node holds, and null if none does.
    """

    text: str
    condition: Ref = TRUE
    cases: tuple[tuple[Ref, Ref], ...] | None = None


@dataclass(frozen=True, slots=True)
class Circuit:
    """It may hold nodes that neither the evidence nor the queries need."""

    nodes: Sequence[Node]
    evidence: Sequence[tuple[Ref, Span]]
    queries: Sequence[Asked]
    atoms: Mapping[Ref, tuple[Term, Span]] = field(default_factory=dict)
    """The atom that an `Either` stands for, with a clause that proves it."""
    places: Mapping[Ref, Span] = field(default_factory=dict)
    """The clause of each `Selection` and `Variate`."""
    exclusive: Sequence[tuple[Ref, ...]] = ()
    """Groups of conditions of which at most one holds, such as the values of a variable."""

"""Whole worlds as plain data, and what a target makes of one.

Values are as `Vocabulary.decode` gives them. Null is None, a distinct object is its name, and a
generated one is a tuple such as `("Blip", ("Source", ("Plane", 1)), 2)`, whose index counts from 1.
A Timestep is such as "@3", a set is a list, and a matrix is an `ir.Matrix`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from blogc import ir
from blogc.runtime.values import spell

RELATIVE_ROUNDING = 1e-7
ABSOLUTE_ROUNDING = 1e-9
KEY_DIGITS = 9  # of a Real that is an argument, as two targets may round it differently


@dataclass(frozen=True, slots=True)
class Variable:
    family: str
    """A key of the plan's `program.families`."""
    arguments: tuple[Any, ...]
    value: Any
    log_probability: float
    """Given its parents. It is 0 if the value is computed."""
    drawn: bool
    """It has a distribution in this world. Otherwise it is computed."""
    observed: bool


@dataclass(frozen=True, slots=True)
class World:
    """It fits the evidence, and holds just what the evidence and the queries need."""

    variables: tuple[Variable, ...]
    """In order of evaluation, so each comes after its parents."""
    answers: tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class Score:
    value: Any
    """As in a `World`, or as `plain` gives it."""
    log_probability: float


@dataclass(frozen=True, slots=True)
class Scores:
    """A target's own evaluation of a world whose drawn values it was given."""

    variables: Sequence[Score | None]
    """One for each of the world's, or None if the target has nothing to say about it."""
    answers: Sequence[Any]
    """Empty if the evaluation stopped."""
    failed_observation: int | None = None
    """The row of the evidence, as `Plan.locate` counts them, that ruled the world out."""
    fault: str = ""
    """Why the evaluation stopped."""


Scorer = Callable[[World], Scores | None]
"""Gives None for a world that the target is not meant to hold, such as one beyond a capacity."""


def plain(value: Any, of: ir.Type) -> Any:
    """One form for every target's values: an object is spelled, a Timestep is its number, a
    matrix is a tuple of rows, and a set is a sorted tuple."""
    if value is None:
        return None
    if hasattr(value, "tolist"):
        value = value.tolist()
    match of:
        case ir.ObjectType():
            return spell(value)
        case ir.SetType() | ir.ListType():
            if isinstance(value, frozenset):  # of pairs of an element and its multiplicity
                value = [item for item, count in value for _ in range(count)]
            return tuple(sorted((plain(item, of.element) for item in value), key=_order))
        case ir.TupleType():
            return tuple(map(plain, value, of.parts))
        case ir.TIMESTEP:
            return int(value.removeprefix("@") if isinstance(value, str) else value)
        case ir.MATRIX | ir.REALS | ir.INTEGERS:
            if isinstance(value, str):  # as an answer spells one that is inside a set
                value = [row.split(",") for row in value.strip("[]").split(";")]
            return tuple(tuple(map(float, row)) for row in value)
        case ir.REAL:
            return float(value)
        case _:
            return value


def same(first: Any, second: Any) -> bool:
    """Whether two plain values differ by no more than rounding."""
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, float) and isinstance(second, float):
        close = math.isclose(first, second, rel_tol=RELATIVE_ROUNDING, abs_tol=ABSOLUTE_ROUNDING)
        return close or (math.isnan(first) and math.isnan(second))
    return bool(first == second)


def address(family: ir.Family, arguments: Iterable[Any]) -> Hashable:
    """A key for a variable that is the same on every target."""
    types = (param.type for param in family.params)
    return family.key, _rounded(tuple(map(plain, arguments, types)))


def _rounded(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_rounded, value))
    return float(f"{value:.{KEY_DIGITS}g}") if isinstance(value, float) else value


def _order(value: Any) -> Any:
    if isinstance(value, tuple):
        return 1, tuple(map(_order, value))
    return (0, 0) if value is None else (1, _rounded(value))

"""The types of IR expressions."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Scalar(Enum):
    BOOLEAN = "Boolean"
    NATURAL = "NaturalNum"
    INTEGER = "Integer"
    REAL = "Real"
    TIMESTEP = "Timestep"
    STRING = "String"
    MATRIX = "RealMatrix"
    REALS = "Real[]"
    INTEGERS = "Integer[]"
    NULL = "Null"  # the literal `null`, where nothing gives it another type

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, slots=True)
class ObjectType:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class SetType:
    """A finite multiset."""

    element: Type

    def __str__(self) -> str:
        return f"set of {self.element}"


@dataclass(frozen=True, slots=True)
class ListType:
    element: Type

    def __str__(self) -> str:
        return f"{self.element}[]"


@dataclass(frozen=True, slots=True)
class TupleType:
    parts: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.parts))})"


Type = Scalar | ObjectType | SetType | ListType | TupleType

BOOLEAN = Scalar.BOOLEAN
NATURAL = Scalar.NATURAL
INTEGER = Scalar.INTEGER
REAL = Scalar.REAL
TIMESTEP = Scalar.TIMESTEP
STRING = Scalar.STRING
MATRIX = Scalar.MATRIX
REALS = Scalar.REALS
INTEGERS = Scalar.INTEGERS
NULL = Scalar.NULL
MATRICES = (MATRIX, REALS, INTEGERS)
"""An array is held as a matrix with one column."""

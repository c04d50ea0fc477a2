"""The values of a grounding, beyond the IR's constants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from blogc import ir
from blogc.diagnostics import Span

ABSENT = object()
"""In a place of a set that holds no element."""


@dataclass(frozen=True, slots=True)
class Stuck:
    """Evaluation stopped here. It is passed on as a value, so only a world that needs it has it."""

    message: str
    span: Span
    is_fault: bool = True
    """Otherwise the model may be sound, but its values cannot be listed."""


@dataclass(frozen=True, eq=False, slots=True)
class Made:
    """An object of a number statement. There is one instance for each."""

    statement: ir.Family
    origins: tuple[Any, ...]
    index: int


Bag = frozenset[tuple[Any, int]]
"""A set as a value: its elements with their multiplicities."""


def bag(elements: Iterable[Any]) -> Bag:
    return frozenset(Counter(elements).items())


def plain(program: ir.Program, of: ir.Type, value: Any) -> Any:
    """As `runtime.values.spell` takes it."""
    match of:
        case _ if value is None:
            return None
        case ir.TIMESTEP:
            return f"@{value}"
        case ir.REAL:
            return value + 0.0
        case ir.SetType():
            return [plain(program, of.element, x) for x, count in value for _ in range(count)]
        case ir.TupleType():
            return tuple(plain(program, *pair) for pair in zip(of.parts, value, strict=True))
        case ir.ObjectType() if isinstance(value, Made):
            origins = [program.origins[key] for key in value.statement.origins]
            pairs = zip(origins, value.origins, strict=True)
            history = [(origin.name, plain(program, origin.type, x)) for origin, x in pairs]
            return (of.name, *history, value.index + 1)
        case ir.ObjectType():
            return program.types[of.name].spell(value)
        case _:
            return value

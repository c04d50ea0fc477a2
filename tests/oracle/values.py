"""Values and their spelling.

A distinct object is its position, a list or tuple is a tuple, and null is None.
"""

from dataclasses import dataclass
from functools import partial

from blogc import ir


@dataclass(frozen=True)
class Generated:
    type: str
    origins: tuple  # pairs of an origin function's key and its value
    index: int


class Bag(tuple):
    """A multiset, sorted so that equal bags are equal tuples."""

    def __new__(cls, items):
        return super().__new__(cls, sorted(items, key=rank))


def rank(value):
    if isinstance(value, Generated):
        return 2, rank(value.origins), value.index
    if isinstance(value, tuple):
        return 1, tuple(map(rank, value))
    if isinstance(value, bool):
        return 0, not value
    return (3,) if value is None else (0, value)


def spell(program, of, value):
    if value is None:
        return "null"
    if isinstance(value, Generated):
        origins = [(program.origins[key], origin) for key, origin in value.origins]
        parts = [f"({f.name}, {spell(program, f.type, origin)})" for f, origin in origins]
        return f"({', '.join([value.type, *parts, str(value.index)])})"
    match of:
        case ir.ObjectType():
            return program.types[of.name].spell(value)
        case ir.SetType() | ir.ListType():
            items = ", ".join(spell(program, of.element, item) for item in value)
            return f"{{{items}}}" if isinstance(of, ir.SetType) else f"[{items}]"
        case ir.TupleType():
            return f"({', '.join(map(partial(spell, program), of.parts, value))})"
        case ir.BOOLEAN:
            return "true" if value else "false"
        case ir.TIMESTEP:
            return f"@{value}"
        case ir.REAL:
            return repr(value + 0.0)  # which makes -0.0 into 0.0
        case _:
            return '"null"' if value == "null" else str(value)

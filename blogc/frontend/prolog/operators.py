"""The operators of SWI-Prolog, cplint and ProbLog, and those that a program declares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

Declaration = tuple[int, str, str]
"""The arguments of `op/3`."""
SHAPES = ("xfx", "xfy", "yfx", "fy", "fx", "xf", "yf")
CLAUSE = 1200
ARGUMENT = 999

_PROLOG = (
    (1200, "xfx", ":- -->"),
    (1200, "fx", ":- ?-"),
    (1150, "fx", "dynamic discontiguous initialization meta_predicate module_transparent"),
    (1150, "fx", "multifile public table thread_initialization thread_local volatile"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ","),
    (900, "fy", "\\+"),
    (700, "xfx", "< = =.. =@= \\=@= =:= =< == =\\= > >= @< @=< @> @>= \\= \\== as is >:< :<"),
    (600, "xfy", ":"),
    (500, "yfx", "+ - /\\ \\/"),
    (400, "yfx", "* / // mod rdiv div rem << >> xor"),
    (200, "xfx", "**"),
    (200, "xfy", "^"),
    (200, "fy", "- + \\"),
    (1, "fx", "$"),
)
_PROBABILISTIC = (
    (1200, "xfy", ":="),
    (1200, "xfx", "<-"),
    (1200, "fy", "map_query abducible"),
    (1150, "fx", "action mcaction"),
    (900, "fy", "not"),
    (700, "xfx", "=>"),
    (600, "xfy", ":: ~"),
    (500, "xfx", "~="),
)


class Operator(NamedTuple):
    """`left` and `right` are the highest priorities that its operands may have."""

    priority: int
    left: int
    right: int


class Operators:
    def __init__(self, declared: Iterable[Declaration] = ()) -> None:
        self.prefix: dict[str, Operator] = {}
        self.infix: dict[str, Operator] = {}
        self.postfix: dict[str, Operator] = {}
        for priority, shape, names in _PROLOG + _PROBABILISTIC:
            for name in names.split():
                self._set(priority, shape, name)
        self.declared: list[Declaration] = []
        for declaration in declared:
            self.declare(*declaration)

    def __contains__(self, name: str) -> bool:
        return name in self.infix or name in self.prefix or name in self.postfix

    def declare(self, priority: int, shape: str, name: str) -> None:
        """A priority of 0 removes the operator."""
        self.declared.append((priority, shape, name))
        self._set(priority, shape, name)

    def _set(self, priority: int, shape: str, name: str) -> None:
        table = self.infix if len(shape) == 3 else self.prefix if shape[0] == "f" else self.postfix
        if priority:
            left, right = (priority - (side != "y") for side in (shape[0], shape[-1]))
            table[name] = Operator(priority, left, right)
        else:
            table.pop(name, None)

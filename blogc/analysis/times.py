"""The times that evidence and queries are about, and whether the model ever looks ahead."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from blogc import ir
from blogc.analysis.constants import Folder
from blogc.ir.walk import walk

TIMELESS = -1


class Calendar:
    def __init__(self, program: ir.Program) -> None:
        self._program, self._folder = program, Folder(program)
        self._of_constants: dict[str, set[int]] = {}

    def mentioned(self, expr: ir.Expr) -> set[int]:
        """Its constant times, and those in the bodies of the random constants that it reads."""
        found: set[int] = set()
        for node in walk(self._folder.fold(expr)):
            match node:
                case ir.Const(type=ir.TIMESTEP, value=int(time)):
                    found.add(time)
                case ir.Read(family=key, args=()):
                    if key not in self._of_constants:
                        self._of_constants[key] = set()  # ends a cycle
                        self._of_constants[key] = self.mentioned(self._program.families[key].body)
                    found |= self._of_constants[key]
        return found

    def latest(self, expr: ir.Expr) -> int:
        return max(self.mentioned(expr), default=TIMELESS)

    def of_rows(self, observation: ir.Observation) -> list[int]:
        """The latest time in each row. The time that a variable is seen to equal does not count."""
        sides = [observation.left, observation.right]
        about: list[ir.Expr] = [side for side in sides if not isinstance(side, ir.Const | ir.Var)]
        about += (binding.source for binding in observation.bindings)
        least = max(map(self.latest, about), default=TIMELESS)
        if observation.rows is None:
            return [least]
        times = [least] * len(observation)
        for place, var in enumerate(observation.columns):
            if var.type == ir.TIMESTEP and var not in sides:
                column: list[Any] = [row[place] for row in observation.rows.values]
                times = [*map(max, times, column)]
        return times

    def until(self, time: float) -> tuple[ir.Observation, ...]:
        """The evidence up to a time."""
        kept = []
        for observation in self._program.observations:
            places = [i for i, own in enumerate(self.of_rows(observation)) if own <= time]
            if places and (rows := observation.rows):
                kept.append(replace(observation, rows=_some(rows, places)))
            elif places:
                kept.append(observation)
        return tuple(kept)

    def looks_ahead(self) -> bool:
        """Whether something about one time may need a variable of a later time."""
        program = self._program
        sides = (side for each in program.observations for side in (each.left, each.right))
        bodies = [(family.body, not family.params) for family in program.families.values()]
        bodies += ((expr, True) for expr in (*sides, *(query.expr for query in program.queries)))
        constants = (
            node
            for body, dated in bodies
            for node in (() if dated else walk(body))
            if isinstance(node, ir.Read) and not node.args
        )
        return any(self.latest(constant) > 0 for constant in constants) or any(
            not _is_past(self._folder.fold(time), dated)
            for body, dated in bodies
            for time in _times_read(body)
        )


def _some(rows: ir.Rows, places: list[int]) -> ir.Rows:
    return ir.Rows([rows.values[i] for i in places], lambda i: rows.place(places[i]))


def _times_read(expr: ir.Expr) -> Iterator[ir.Expr]:
    for node in walk(expr):
        match node:
            case ir.Read():
                parts = node.args
            case ir.Objects():
                parts = tuple(pin.value for pin in node.pins)
            case ir.Range():
                parts = (node.high,)
            case _:
                continue
        yield from (part for part in parts if part.type == ir.TIMESTEP)


def _is_past(time: ir.Expr, dated: bool) -> bool:
    """Whether it is never after the time in hand, which a `dated` expression's constants set."""
    match time:
        case ir.Const():
            return dated or not time.value
        case ir.Builtin(function="prev" | "divide_time" | "remainder_time", args=(start, *_)):
            return _is_past(start, dated)
        case ir.Builtin(function="subtract_time", args=(start, ir.Const(value=int(lag)))):
            return lag >= 0 and _is_past(start, dated)
    return isinstance(time, ir.Var | ir.Origin)

"""The order in which arrays are filled, with a loop for each cycle of statements."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from blogc import ir
from blogc.analysis.extents import Extents
from blogc.analysis.graph import components, cycles, statements_behind
from blogc.analysis.intervals import WHOLE_TYPES
from blogc.ir.walk import walk

MAX_LAG = 50
MAX_ORDERS_TRIED = 64


@dataclass(frozen=True, slots=True)
class Series:
    """A cycle that only ever looks back along one argument of each family."""

    along: Mapping[str, int]
    """The place of that argument, for each family in the order of one step."""
    lags: int


def reads(program: ir.Program, extents: Extents, expr: ir.Expr) -> Iterator[str]:
    """The families that an expression reads in some world."""
    for node in filter(extents.reaches, walk(expr)):
        if isinstance(node, ir.Read):
            yield node.family
        elif isinstance(node, ir.Objects):
            yield from counts_behind(program, node.type.element)  # type: ignore[union-attr]


def counts_behind(program: ir.Program, of: ir.Type) -> Iterator[str]:
    """The number statements that tell which slots of a type hold objects."""
    return (statement.key for statement in statements_behind(program, ir.Objects(ir.SetType(of))))


def series(program: ir.Program, extents: Extents, cycle: Sequence[str]) -> Series | None:
    families = [program.families[key] for key in cycle]
    choices = [[i for i, p in enumerate(f.params) if p.type in WHOLE_TYPES] for f in families]
    for places in itertools.islice(itertools.product(*choices), MAX_ORDERS_TRIED):
        along = dict(zip(cycle, places, strict=True))
        lags = {
            (family.key, node.family, _lag(node.args[along[node.family]], family.params[place]))
            for family, place in zip(families, places, strict=True)
            for node in filter(extents.reaches, walk(family.body))
            if isinstance(node, ir.Read) and node.family in along
        }
        same_step = {key: sorted(b for a, b, lag in lags if (a, lag) == (key, 0)) for key in cycle}
        if all(0 <= lag <= MAX_LAG for *_, lag in lags) and not cycles(same_step):
            order = {key: along[key] for (key,) in components(same_step)}
            return Series(order, max(lag for *_, lag in lags))
    return None


def _lag(time: ir.Expr, now: ir.Var) -> int:
    """How far it is before `now`. Negative if that is not known."""
    match time:
        case ir.Builtin(function="prev" | "pred", args=(later,)):
            back = 1
        case ir.Builtin(
            function="subtract" | "subtract_time", args=(later, ir.Const(value=int(back)))
        ) if back >= 0:
            pass
        case ir.Builtin(function="to_natural" | "to_time" | "time_to_integer", args=(later,)):
            back = 0
        case _:
            return 0 if time == now else -1
    return lag + back if (lag := _lag(later, now)) >= 0 else -1

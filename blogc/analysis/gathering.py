"""Turns many plain observations of one function into rows, as a table would give them."""

from __future__ import annotations

from collections.abc import Sequence

from blogc import ir

MANY = 40


def gathered(observations: Sequence[ir.Observation]) -> tuple[ir.Observation, ...]:
    """The rows stand where the first of them did."""
    groups: dict[object, list[ir.Observation]] = {}
    for place, each in enumerate(observations):
        groups.setdefault(getattr(each.left, "family", "") if _row(each) else place, []).append(
            each
        )
    many = {id(each): group for group in groups.values() if len(group) >= MANY for each in group}
    return tuple(
        _as_rows(group) if group else each
        for each in observations
        if (group := many.get(id(each))) is None or group[0] is each
    )


def _row(each: ir.Observation) -> tuple[ir.Value, ...]:
    """Its arguments and its value, if it has only those and they are all constants. Else empty."""
    if not isinstance(each.left, ir.Read) or each.rows or each.bindings:
        return ()
    row = tuple(getattr(part, "value", None) for part in (*each.left.args, each.right))
    return () if None in row else row


def _as_rows(group: list[ir.Observation]) -> ir.Observation:
    first = group[0]
    assert isinstance(first.left, ir.Read)
    args = [
        ir.Var(arg.type, f"{str(arg.type).lower()}:column {place}")
        for place, arg in enumerate(first.left.args)
    ]
    value = ir.Var(first.right.type, "value:column")
    left = ir.Read(first.left.type, first.left.family, tuple(args), span=first.left.span)
    rows = ir.Rows([_row(each) for each in group], lambda row: group[row].span)
    return ir.Observation(left, value, first.span, (*args, value), rows)

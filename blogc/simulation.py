"""Worlds from the prior, as the tables that would observe them."""

from __future__ import annotations

import csv
import io
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from blogc import ir
from blogc.analysis.objects import TRUE, every
from blogc.analysis.plan import plan
from blogc.analysis.times import Calendar
from blogc.analysis.wellformed import Verdict
from blogc.diagnostics import UsageError, did_you_mean
from blogc.ir.walk import leaves
from blogc.program import Program
from blogc.runtime import engines
from blogc.runtime.options import Options
from blogc.runtime.values import natural_order, spell

DEFAULT_STEPS = 10
Row = dict[int, str]
"""Cells by their column."""


@dataclass(frozen=True)
class Simulation:
    header: Sequence[str]
    worlds: Sequence[Sequence[Sequence[str]]]
    """Each is a list of rows. A row fills the functions of just its own arguments."""
    seed: int
    warnings: Sequence[str]

    def csv(self, world: int | None = None) -> str:
        """One world by its place, or else all, which are numbered if there are several."""
        chosen = self.worlds if world is None else [self.worlds[world]]
        numbered = len(chosen) > 1
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["world"] * numbered + [*self.header])
        for number, rows in enumerate(chosen, 1):
            writer.writerows([str(number)] * numbered + [*row] for row in rows)
        return text.getvalue()


def simulate(
    program: ir.Program,
    verdict: Verdict,
    only: Sequence[str],
    steps: int | None,
    target: str,
    options: Options,
) -> Simulation:
    domains = _Domains(program, steps)
    families = [f for f in program.families.values() if "." not in f.key and not f.origins]
    for name in only:
        if name not in (names := [family.name for family in families]):
            raise UsageError(
                f"{name} is not a random function. {did_you_mean(name, names)}".strip()
            )
    wanted = [family for family in families if not only or family.name in only]
    written = [family for family in wanted if domains.can_list(family)]
    left_out = ", ".join(family.name for family in wanted if family not in written)
    warnings = [f"a table cannot hold {left_out}, for want of names or values"] * bool(left_out)
    if not written:
        raise UsageError(warnings[0] if warnings else "this model has no random functions")

    inputs = [family for family in program.families.values() if _is_input(family)]
    given = [
        o for o in program.observations if getattr(o.left, "family", "") in {f.key for f in inputs}
    ]
    queries = tuple(ir.Query(family.key, domains.listing(family)) for family in written)
    prior = replace(program, observations=tuple(given), queries=queries)
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    header, places = _layout(written)
    emitted, worlds = Program.of(plan(prior), target, verdict), []
    with emitted.located():
        sampler = emitted.runnable().load([engines.likelihood_weighting], chain=False)()
        for samples in sampler.run(
            engines.likelihood_weighting, options.samples or 1, seed % 2**63
        ):
            for words in zip(*(column.words.tolist() for column in samples.columns), strict=True):
                sets = [c.decode(word) for c, word in zip(samples.columns, words, strict=True)]
                worlds.append(_rows(written, sets, places, len(header)))
    return Simulation(header, worlds, seed, warnings)


def _is_input(family: ir.Family) -> bool:
    """It cannot be drawn, so its evidence stays."""
    return any(getattr(leaf, "distribution", "") == "DontCare" for leaf in leaves(family.body))


class _Domains:
    """The values of each type that a table can name."""

    def __init__(self, program: ir.Program, steps: int | None) -> None:
        self._program, calendar = program, Calendar(program)
        times = [time for each in program.observations for time in calendar.of_rows(each)]
        latest = max(
            [*times, *(calendar.latest(query.expr) for query in program.queries)], default=-1
        )
        self._steps = steps or (latest + 1 if latest >= 0 else DEFAULT_STEPS)
        self._open = {
            each.left.of.type.element: each.left.of
            for each in program.observations
            if each.naming and each.naming.open and isinstance(each.left, ir.Aggregate)
            if isinstance(each.left.of.type, ir.SetType)
        }

    def can_list(self, family: ir.Family) -> bool:
        named = not self._program.number_statements(family.type)
        types = (param.type for param in family.params)
        return named and not _is_input(family) and all(self._of(of) for of in types)

    def listing(self, family: ir.Family) -> ir.Expr:
        """A set with a tuple for each variable: its arguments, then its value, then a filler."""
        params = tuple(replace(param, name=f"{param.name}:listed") for param in family.params)
        value: ir.Expr = ir.Read(family.type, family.key, params, span=family.span)
        if family.makes:
            value = ir.Aggregate(ir.INTEGER, "size", ir.Objects(ir.SetType(family.makes)))
        parts = *params, value, TRUE
        row = ir.Collection(ir.TupleType(tuple(part.type for part in parts)), parts)
        if not params:
            return ir.Collection(ir.SetType(row.type), (row,), span=family.span)
        bindings = tuple(ir.Binding(param, self._of(param.type) or TRUE) for param in params)
        return ir.Comprehension(ir.SetType(row.type), row, bindings, TRUE, span=family.span)

    def _of(self, of: ir.Type) -> ir.Expr | None:
        if of in (ir.TIMESTEP, ir.NATURAL, ir.INTEGER):
            return ir.Range(ir.SetType(of), ir.Const(of, 0), ir.Const(of, self._steps - 1))
        if self._program.number_statements(of):
            return self._open.get(of)
        return every(of) if of == ir.BOOLEAN or isinstance(of, ir.ObjectType) else None


def _layout(families: Sequence[ir.Family]) -> tuple[list[str], dict[str, list[int]]]:
    """The header, and for each family the columns of its arguments and its own."""
    columns: dict[tuple[str, int], int] = {}
    places = {
        family.key: [columns.setdefault(key, len(columns)) for key in _argument_keys(family)]
        for family in families
    }
    for family in families:
        places[family.key].append(columns.setdefault((family.name, -1), len(columns)))
    return [name for name, _ in columns], places


def _argument_keys(family: ir.Family) -> Iterator[tuple[str, int]]:
    types = [str(param.type) for param in family.params]
    return ((name, types[:place].count(name)) for place, name in enumerate(types))


def _rows(
    families: Sequence[ir.Family], sets: Sequence[Any], places: Mapping[str, list[int]], width: int
) -> list[list[str]]:
    rows: dict[tuple[tuple[int, str], ...], Row] = {}
    for family, members in zip(families, sets, strict=True):
        types = [*(param.type for param in family.params), family.type]
        for member in members:
            cells = dict(zip(places[family.key], map(_cell, types, member), strict=False))
            rows.setdefault(tuple(sorted(cells.items())[:-1]), {}).update(cells)
    order = sorted(
        rows, key=lambda args: ([c for c, _ in args], [natural_order(x) for _, x in args])
    )
    return [[rows[args].get(column, "") for column in range(width)] for args in order]


def _cell(of: ir.Type, value: Any) -> str:
    text = spell(value)
    if isinstance(of, ir.ObjectType) and text.startswith(f"({of}, "):
        return re.sub(r"\W+", "_", text).strip("_")
    return text.removeprefix("@") if of == ir.TIMESTEP else text

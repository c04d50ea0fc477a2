"""Worlds from the prior, as the tables that would observe them."""

from __future__ import annotations

import csv
import io
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from blogc import ir
from blogc.analysis.objects import TRUE, every
from blogc.analysis.plan import plan
from blogc.analysis.times import Calendar
from blogc.analysis.wellformed import Verdict
from blogc.diagnostics import UsageError, did_you_mean
from blogc.frontend.cells import MISSING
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


@dataclass(frozen=True)
class _Function:
    """One that a table could hold. Without a heading, it only lists the objects of a type."""

    name: str
    heading: str
    params: tuple[ir.Var, ...]
    value: ir.Expr


def simulate(
    program: ir.Program,
    verdict: Verdict,
    only: Sequence[str],
    steps: int | None,
    target: str,
    options: Options,
) -> Simulation:
    if steps is not None and not (isinstance(steps, int) and steps > 0):
        raise UsageError("the number of steps must be a whole number, at least 1")
    domains = _Domains(program, steps)
    written, warnings = _chosen(program, domains, only)
    inputs = [family for family in program.families.values() if _is_input(family)]
    given = [
        o for o in program.observations if getattr(o.left, "family", "") in {f.key for f in inputs}
    ]
    queries = tuple(ir.Query(str(n), domains.listing(f)) for n, f in enumerate(written))
    prior = replace(program, observations=tuple(given), queries=queries)
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    header, places = _layout(written)
    emitted, worlds = Program.of(plan(prior), target, verdict), []
    cells = _Cells(program)
    with emitted.located():
        sampler = emitted.runnable().load([engines.likelihood_weighting], chain=False)()
        for samples in sampler.run(
            engines.likelihood_weighting, options.samples or 1, seed % 2**63
        ):
            for words in zip(*(column.words.tolist() for column in samples.columns), strict=True):
                sets = [c.decode(word) for c, word in zip(samples.columns, words, strict=True)]
                worlds.append(_rows(written, sets, places, len(header), cells))
    warnings += [f"the string {text!r} will not be read back as it is" for text in cells.unreadable]
    return Simulation(header, worlds, seed, warnings)


def _chosen(
    program: ir.Program, domains: _Domains, only: Sequence[str]
) -> tuple[list[_Function], list[str]]:
    """The functions to write, and warnings about what will be missing."""
    functions = list(_functions(program, domains))
    for name in only:
        if name not in (names := [function.name for function in functions]):
            hint = did_you_mean(name, names)
            raise UsageError(f"{name} is not a random function. {hint}".strip())
    wanted = [function for function in functions if not only or function.name in only]
    written = [function for function in wanted if domains.can_list(function)]
    left_out = ", ".join(function.name for function in wanted if function not in written)
    warnings = [f"a table cannot hold {left_out}, for want of names or values"] * bool(left_out)
    if not written:
        raise UsageError(warnings[0] if warnings else "this model has no random functions")
    types = dict.fromkeys(param.type for function in written for param in function.params)
    for of in types:
        closed = isinstance(of, ir.ObjectType) and of not in domains.open
        if closed and not program.types[str(of)].size:
            warnings.append(f"there is no {of}: declare some, or name them in a table with --data")
    for of, observation in domains.open.items():
        if of not in types:  # or else the table would say that the set is empty
            written.append(_Function("", "", (ir.Var(of, "x:listed"),), TRUE))
        if getattr(observation.right, "value", 0):
            warnings.append(f"the names of each {of} are new, and add to those given already")
    return written, warnings


def _functions(program: ir.Program, domains: _Domains) -> Iterator[_Function]:
    """The random functions, and the origins of the objects that a table will name."""
    defined = *program.families.values(), *program.functions.values()
    names = [each.name for each in defined] + [each.name for each in program.origins.values()]
    uses = Counter([*names, *program.types, "world"])

    def function(name: str, params: tuple[ir.Var, ...], value: ir.Expr) -> _Function:
        in_full = f"{name}({', '.join(str(param.type) for param in params)})"
        return _Function(name, in_full if uses[name] > 1 else name, params, value)

    for family in program.families.values():
        params = tuple(replace(param, name=f"{param.name}:listed") for param in family.params)
        if family.makes and not family.origins:
            size = ir.Aggregate(ir.INTEGER, "size", ir.Objects(ir.SetType(family.makes)))
            yield _Function(family.name, family.name, (), size)
        elif "." not in family.key and not family.origins and not _is_input(family):
            value = ir.Read(family.type, family.key, params, span=family.span)
            yield function(family.name, params, value)
    for origin in program.origins.values():
        if origin.of in domains.open:
            var = ir.Var(origin.of, "x:listed")
            yield function(origin.name, (var,), ir.Origin(origin.type, origin.key, var))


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
        self._ends = (0, steps - 1 if steps else latest if latest >= 0 else DEFAULT_STEPS - 1)
        self._given: dict[ir.Type, list[Any]] = {}
        for function in () if steps else program.functions.values():
            if isinstance(function.body, ir.Lookup):
                for place, param in enumerate(function.params):
                    column = (args[place] for args in function.body.table.results)
                    self._given.setdefault(param.type, []).extend(column)
        self.open = {
            each.left.of.type.element: each
            for each in program.observations
            if each.naming and each.naming.open and isinstance(each.left, ir.Aggregate)
            if isinstance(each.left.of.type, ir.SetType)
        }

    def can_list(self, function: _Function) -> bool:
        named = not self._program.number_statements(function.value.type)
        return named and all(self._of(param.type) for param in function.params)

    def listing(self, function: _Function) -> ir.Expr:
        """A set with a tuple for each variable: its arguments, then its value, then a filler."""
        parts, span = (*function.params, function.value, TRUE), function.value.span
        row = ir.Collection(ir.TupleType(tuple(part.type for part in parts)), parts)
        if not function.params:
            return ir.Collection(ir.SetType(row.type), (row,), span=span)
        bindings = tuple(ir.Binding(var, self._of(var.type) or TRUE) for var in function.params)
        return ir.Comprehension(ir.SetType(row.type), row, bindings, TRUE, span=span)

    def _of(self, of: ir.Type) -> ir.Expr | None:
        """Whole numbers and times run over those for which tables define fixed functions."""
        if of in (ir.TIMESTEP, ir.NATURAL, ir.INTEGER):
            ends = self._given.get(of) or self._ends
            return ir.Range(ir.SetType(of), ir.Const(of, min(ends)), ir.Const(of, max(ends)))
        if self._program.number_statements(of):
            size = self.open[of].left if of in self.open else None
            return size.of if isinstance(size, ir.Aggregate) else None
        return every(of) if of == ir.BOOLEAN or isinstance(of, ir.ObjectType) else None


def _layout(functions: Sequence[_Function]) -> tuple[list[str], list[list[int]]]:
    """The header, and for each function the columns of its arguments and its own."""
    columns: dict[tuple[str, int], int] = {}
    places = [
        [columns.setdefault(key, len(columns)) for key in _argument_keys(function)]
        for function in functions
    ]
    for function, own in zip(functions, places, strict=True):
        if function.heading:
            own.append(columns.setdefault((function.heading, -1), len(columns)))
    return [name for name, _ in columns], places


def _argument_keys(function: _Function) -> Iterator[tuple[str, int]]:
    types = [str(param.type) for param in function.params]
    return ((name, types[:place].count(name)) for place, name in enumerate(types))


class _Cells:
    """Spells values. Objects that number statements make are numbered afresh in each world."""

    def __init__(self, program: ir.Program) -> None:
        self._declared: dict[ir.Type, set[str]] = {
            each.type: {each.spell(place) for place in range(each.size)}
            for each in program.types.values()
            if program.number_statements(each.type)
        }
        self.names: dict[ir.Type, dict[str, str]] = {}
        self.unreadable: dict[str, None] = {}

    def __call__(self, of: ir.Type, value: Any) -> str:
        text = spell(value)
        if of in self._declared and text not in self._declared[of]:
            names = self.names.setdefault(of, {})
            return names.setdefault(text, f"{of}_{len(names) + 1}")
        if of == ir.STRING and value is not None and (text in MISSING or text.strip() != value):
            self.unreadable[value] = None
        return text.removeprefix("@") if of == ir.TIMESTEP else text


def _rows(
    functions: Sequence[_Function],
    sets: Sequence[Any],
    places: Sequence[list[int]],
    width: int,
    cell: _Cells,
) -> list[list[str]]:
    rows: dict[tuple[tuple[int, str], ...], Row] = {}
    cell.names.clear()
    for function, members, columns in zip(functions, sets, places, strict=True):
        types = [*(param.type for param in function.params), function.value.type]
        for member in members:
            cells = list(zip(columns, map(cell, types, member), strict=False))
            rows.setdefault(tuple(sorted(cells[: len(function.params)])), {}).update(cells)
    order = sorted(
        rows, key=lambda args: ([c for c, _ in args], [natural_order(x) for _, x in args])
    )
    return [[rows[args].get(column, "") for column in range(width)] for args in order]

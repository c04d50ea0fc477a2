"""Matches a table's header to the program: its functions, and their arguments."""

from __future__ import annotations

import re
from dataclasses import dataclass

from blogc import ir
from blogc.diagnostics import did_you_mean
from blogc.frontend.blog.scope import SCALARS, Scope, Signature
from blogc.frontend.faults import Fault, Report, shortened
from blogc.frontend.grid import HEADER, Grid


@dataclass(frozen=True, slots=True)
class Use:
    """A column that gives a function's values, and the columns of its arguments."""

    function: Signature
    column: int
    args: tuple[int, ...]


def _loose(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


class Headings:
    def __init__(self, scope: Scope) -> None:
        counts = (s for each in scope.numbers.values() for s in each if not s.origins)
        self._functions = {**scope.functions, **{count.name.text: [count] for count in counts}}
        signatures = [f for overloads in self._functions.values() for f in overloads]
        params = (p.name.text for f in signatures for p in f.variables if p.name)
        self._known = [*self._functions, *scope.types, *SCALARS, *params]
        self._loosely_known = set(map(_loose, self._known))

    def is_heading(self, text: str) -> bool:
        return _loose(text) in self._loosely_known

    def uses(self, grid: Grid, report: Report) -> list[Use]:
        """A column that could be a function or an argument is an argument if one is wanted."""
        options = [self._named(heading) for heading in grid.header]
        found = [
            max(fits, key=lambda use: len(use.args))
            for column, functions in enumerate(options)
            if (fits := [use for f in functions if (use := _with_arguments(grid, f, column))])
        ]
        args = {arg for use in found for arg in use.args}
        found = [use for use in found if use.args or use.column not in args]
        taken = args | {use.column for use in found}
        for column, heading in enumerate(grid.header):
            if column not in taken and any(grid.columns[column]):
                self._unmatched(grid, column, options[column], report)
            elif heading and column not in args and grid.header.index(heading) < column:
                raise Fault(f"there are two columns {heading}", grid.span(HEADER, column))
        if not found:
            message = "no column of this table is headed by a function of the program"
            raise Fault(message, grid.span(HEADER, 0), "the first row must be a header")
        return found

    def _named(self, heading: str) -> list[Signature]:
        if heading in self._functions or heading in self._known:
            return self._functions.get(heading, [])
        alike = (name for name in self._functions if _loose(name) == _loose(heading))
        return [function for name in alike for function in self._functions[name]]

    def _unmatched(self, grid: Grid, column: int, named: list[Signature], report: Report) -> None:
        heading, span = shortened(grid.header[column]), grid.span(HEADER, column)
        if named:
            unknown = (other for other in grid.header if not self.is_heading(other))
            hints = (f"{other}: {hint}" for other in unknown if (hint := self._nearest(other)))
            help = next(hints, "head each argument's column with its type or its name")
            raise Fault(f"{named[0]} needs a column for each argument", span, help)
        if self.is_heading(heading):
            return  # a type or a parameter that this table's functions do not need
        if hint := self._nearest(heading):
            raise Fault(f"the column {heading} matches nothing in the program", span, hint)
        if heading and _loose(heading) != "world":
            report.warn(f"the column {heading} matches nothing, and is left out", span)
        elif heading and len(set(grid.columns[column])) > 1:
            help = "keep the rows of one world, or write each to its own file with sample -o"
            raise Fault("this table holds several worlds", span, help)
        elif not heading:
            report.warn("this column has no heading, and is left out", span)

    def _nearest(self, heading: str) -> str:
        return did_you_mean(heading, (name for name in self._known if len(name) > 1))


def _with_arguments(grid: Grid, function: Signature, column: int) -> Use | None:
    """An argument's column has its name or else its type. Those of one type come in order."""
    free = {place: heading for place, heading in enumerate(grid.header) if place != column}
    names = [param.name.text if param.name else "" for param in function.variables]
    types = [_type_names(of) for of in function.params]
    args: dict[int, int] = {}
    for wanted in ([{name} for name in names], types):
        for spell in (str, _loose):
            for param, headings in enumerate(wanted):
                spelled = set(map(spell, headings)) - {""}
                place = next((p for p, heading in free.items() if spell(heading) in spelled), None)
                if param not in args and place is not None:
                    args[param] = place
                    del free[place]
    if len(args) < len(function.params):
        return None
    return Use(function, column, tuple(args[param] for param in sorted(args)))


def _type_names(of: ir.Type) -> set[str]:
    return {str(of), *(["Integer"] if of == ir.NATURAL else [])}

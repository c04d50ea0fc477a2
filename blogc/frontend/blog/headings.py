"""Matches a table's header to the program: its functions, and their arguments."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import get_close_matches

from blogc import ir
from blogc.diagnostics import did_you_mean
from blogc.frontend.blog.scope import SCALARS, Scope, Signature
from blogc.frontend.faults import Fault, Report, listed, shortened
from blogc.frontend.grid import HEADER, Grid

MISSPELT = 0.75  # a heading this like a name is taken for a slip, and not for other data


@dataclass(frozen=True, slots=True)
class Use:
    """A column that gives a function's values, and the columns of its arguments."""

    function: Signature
    column: int
    args: tuple[int, ...]


def _loose(name: str) -> str:
    """pandas reads a repeated heading as `Person.1`."""
    return re.sub(r"[\s_-]|\.[0-9]+$", "", name).casefold()


class Headings:
    def __init__(self, scope: Scope) -> None:
        counts = (s for each in scope.numbers.values() for s in each if not s.origins)
        self._functions = {**scope.functions, **{count.name.text: [count] for count in counts}}
        signatures = [f for overloads in self._functions.values() for f in overloads]
        params = (p.name.text for f in signatures for p in f.variables if p.name)
        self._known = [*self._functions, *scope.types, *SCALARS, *params]
        self._functions |= {str(f): [f] for each in scope.functions.values() for f in each}
        self._loose_functions = set(map(_loose, self._functions))
        self._loosely_known = set(map(_loose, self._known)) | self._loose_functions
        self._types = {spell(name): name for spell in (_loose, str) for name in scope.types}

    def is_heading(self, text: str) -> bool:
        return _loose(text) in self._loosely_known

    def match(self, grid: Grid, report: Report) -> tuple[list[Use], dict[int, ir.Type]]:
        """The functions' columns, and the other columns that list objects of a type.

        A column that could be a function or an argument is an argument if one is wanted.
        """
        options = [self._named(heading) for heading in grid.header]
        found = [use for c, named in enumerate(options) if (use := self._use(grid, named, c))]
        args = {arg for use in found for arg in use.args}
        found = [use for use in found if use.args or use.column not in args]
        taken = args | {use.column for use in found}
        lists: dict[int, ir.Type] = {}
        for column, heading in enumerate(grid.header):
            name = self._types.get(heading) or self._types.get(_loose(heading))
            if column not in taken and name and not options[column]:
                lists[column] = ir.ObjectType(name)
            elif column not in taken and any(grid.columns[column]):
                self._unmatched(grid, column, options[column], report)
            elif heading and column not in args and grid.header.index(heading) < column:
                raise Fault(f"there are two columns {heading}", grid.span(HEADER, column))
        if not (found or lists):
            message = "no column of this table is headed by a function of the program"
            raise Fault(message, grid.span(HEADER, 0), "the first row must be a header")
        return found, lists

    def _use(self, grid: Grid, overloads: list[Signature], column: int) -> Use | None:
        """Of overloaded functions, the one with the most arguments that have columns."""
        fits = [use for f in overloads if (use := self._with_arguments(grid, f, column))]
        best = [use for use in fits if len(use.args) == max(len(each.args) for each in fits)]
        if len(best) > 1:
            message = f"this column could be {listed([str(use.function) for use in best])}"
            raise Fault(message, grid.span(HEADER, column), "head it with one of those")
        return best[0] if best else None

    def _with_arguments(self, grid: Grid, function: Signature, column: int) -> Use | None:
        """An argument's column has its name or else its type. Those of one type come in order."""
        free = {place: heading for place, heading in enumerate(grid.header) if place != column}
        names = [{param.name.text} if param.name else set() for param in function.variables]
        own = [{n for n in each if _loose(n) not in self._loose_functions} for each in names]
        types = [_type_names(of) for of in function.params]
        args: dict[int, int] = {}
        for wanted, spell in (
            *((wanted, spell) for spell in (str, _loose) for wanted in (own, types)),
            (names, str),
            (names, _loose),
        ):
            for param, headings in enumerate(wanted):
                spelled = set(map(spell, headings)) - {""}
                place = next((p for p, heading in free.items() if spell(heading) in spelled), None)
                if param not in args and place is not None:
                    args[param] = place
                    del free[place]
        if len(args) < len(function.params):
            return None
        return Use(function, column, tuple(args[param] for param in sorted(args)))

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
            return  # a built-in type or a parameter that this table's functions do not need
        hint = self._nearest(heading)
        if hint and get_close_matches(_loose(heading), self._loosely_known, 1, MISSPELT):
            raise Fault(f"the column {heading} matches nothing in the program", span, hint)
        if heading and _loose(heading) != "world":
            report.warn(f"the column {heading} matches nothing, and is left out", span, hint)
        elif heading and len(set(grid.columns[column])) > 1:
            help = "keep the rows of one world, or write each to its own file with sample -o"
            raise Fault("this table holds several worlds", span, help)
        elif not heading:
            report.warn("this column has no heading, and is left out", span)

    def _nearest(self, heading: str) -> str:
        return did_you_mean(heading, (name for name in self._known if len(name) > 1))


def _type_names(of: ir.Type) -> set[str]:
    return {str(of), *(["Integer"] if of == ir.NATURAL else [])}

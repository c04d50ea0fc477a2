"""The chart predicates, and their drawing on the terminal.

A chart is a ground term: `chart(Kind, Labels, Heights)` for the kinds `probability` and `bar`, and
`chart(Kind, Edges, Heights...)` for `histogram`, `density` and `densities`.
"""

from __future__ import annotations

import math
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from blogc.diagnostics import printable
from blogc.goals.summaries import Sample, finite, samples, total, weight
from blogc.ir.terms import (
    CONS,
    NIL,
    Term,
    deref,
    has_functor,
    is_compound,
    make_list,
    number,
    split_list,
)
from blogc.logic.arithmetic import FUNCTIONS
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import (
    error,
    integer,
    items,
    known,
    out_of_range,
    pair,
    written,
)
from blogc.logic.builtins.table import builtin

BINS = 40
MAX_BINS = 1000
MAX_BARS = 40
BAR_WIDTH = 30
HEADINGS = {
    "probability": ("",),
    "bar": ("",),
    "histogram": ("weight",),
    "density": ("density",),
    "densities": ("prior", "posterior"),
}
"""Of each kind's series."""
LABELLED = ("probability", "bar")
Options = dict[str, Term]


def _chart(kind: str, *series: Iterable[Any]) -> Term:
    return ("chart", kind, *(make_list(map(number, figures)) for figures in series))


def bar_chart(successes: Term, failures: Term) -> Term:
    return _chart("bar", ["true", "false"], [weight(successes), weight(failures)])


def argbar_chart(pairs: Iterable[tuple[Term, Term]]) -> Term:
    """From Python pairs of a value and its count or weight. Values that read alike share a bar."""
    heights: dict[str, Any] = {}
    for term, count in pairs:
        label = written(term)
        heights[label] = total([heights.get(label, 0), weight(count)])
    return _chart("bar", heights, heights.values())


def _probability(term: Term, *labels: str) -> Term:
    if not -1e-9 <= (p := finite(term)) <= 1 + 1e-9:
        raise out_of_range(number(p), "probability", "a probability")
    p = min(max(p, 0), 1)
    return _chart("probability", labels, [p, 1 - p][: len(labels)])


builtin("bar")(lambda p, chart: unify(chart, _probability(p, "true", "false")))
builtin("bar1")(lambda p, chart: unify(chart, _probability(p, "true")))
builtin("bar")(lambda successes, failures, chart: unify(chart, bar_chart(successes, failures)))
builtin("argbar")(lambda pairs, chart: unify(chart, argbar_chart(map(pair, items(pairs)))))


def _options(term: Term) -> Options:
    """From `name(Value)` or `name=Value`. The first of each name counts."""
    found: Options = {}
    for option in items(term):
        if has_functor(option, "=", 2):
            option = (known(option[1]), option[2])
        if not is_compound(option) or len(option) != 2 or type(option[0]) is not str:
            raise out_of_range(option, "option", "an option such as nbins(20)")
        found.setdefault(option[0], option[1])
    return found


def _coordinates(term: Term, size: int) -> list[float]:
    parts = items(term) if has_functor(term, CONS, 2) else [term]
    if len(parts) != size:
        words = "one number" if size == 1 else "a point [X,Y]"
        raise out_of_range(term, "sample", f"{words} in each sample")
    return [float(finite(part)) for part in parts]


def _edges(values: list[float], options: Options, axis: str = "") -> list[float]:
    if not 1 <= (bins := integer(options.get("nbins", BINS))) <= MAX_BINS:
        raise out_of_range(bins, "nbins", f"from 1 to {MAX_BINS:,} bins")
    low, high = min(values), max(values)
    if (margin := abs(low) * 1e-9) >= high - low:
        low, high = low - max(margin, 0.5), high + max(margin, 0.5)
    low, high = (
        float(finite(options.get(axis + name, end))) for name, end in (("min", low), ("max", high))
    )
    edges = [*(low + (high - low) / bins * n for n in range(bins)), high]
    if not all(0 < b - a < math.inf for a, b in pairwise(edges)):
        problem = f"the range from {low:g} to {high:g} cannot be divided into {bins} bins"
        raise error(problem, "domain_error", "range", ("-", number(low), number(high)))
    return edges


def _bin(x: float, edges: list[float]) -> int | None:
    """The last bin includes its upper edge."""
    return bisect_right(edges, x, hi=len(edges) - 1) - 1 if edges[0] <= x <= edges[-1] else None


def _heights(data: list[Sample], edges: list[float], as_density: bool) -> list[Any]:
    whole, heights = total([w for _, w in data]), [0] * (len(edges) - 1)
    for x, w in data:
        if (place := _bin(x, edges)) is not None:
            heights[place] += w
    width = edges[1] - edges[0]
    return [FUNCTIONS["/", 2](h / whole, width) for h in heights] if as_density else heights


def _binned(kind: str, *args: Term) -> bool:
    """The samples precede `Chart`, `Chart, Options`, `Bins, Chart` or `Bins, Min, Max, Chart`."""
    count = len(HEADINGS[kind])
    lists, rest = args[:count], args[count:]
    if len(rest) == 4 or (len(rest) == 2 and type(known(rest[0])) is int):
        chart, options = rest[-1], dict(zip(("nbins", "min", "max"), rest[:-1], strict=False))
    else:
        chart, options = rest[0], _options(rest[1] if rest[1:] else NIL)
    series = [[(_coordinates(x, 1)[0], w) for x, w in samples(each)] for each in lists]
    edges = _edges([x for data in series for x, _ in data], options)
    heights = (_heights(data, edges, kind != "histogram") for data in series)
    return unify(chart, _chart(kind, edges, *heights))


builtin("histogram", 2, 3, 5)(lambda *args: _binned("histogram", *args))
builtin("density", 2, 3, 5)(lambda *args: _binned("density", *args))
builtin("densities", 3, 4)(lambda *args: _binned("densities", *args))


@builtin("density2d", 2, 3)
def _density2d(term: Term, grid: Term, options: Term = NIL) -> bool:
    """No chart, but for each bin of X a list of `[X,Y]-Weight` at the centres of the cells."""
    data, given = [(_coordinates(x, 2), w) for x, w in samples(term)], _options(options)
    xs, ys = (_edges([at[n] for at, _ in data], given, axis) for n, axis in enumerate("xy"))
    cells: dict[tuple[int | None, int | None], Any] = {}
    for (x, y), w in data:
        cell = _bin(x, xs), _bin(y, ys)
        cells[cell] = total([cells.get(cell, 0), w])
    across, up = ([number(a / 2 + b / 2) for a, b in pairwise(edges)] for edges in (xs, ys))
    rows = (
        make_list(("-", make_list([x, y]), number(cells.get((i, j), 0))) for j, y in enumerate(up))
        for i, x in enumerate(across)
    )
    return unify(grid, make_list(rows))


def _is_figure(x: Term) -> bool:
    return isinstance(x, int | float) and abs(x) <= sys.float_info.max


def is_chart(term: Term) -> bool:
    """False for a term that only looks like one, so that `draw` never fails."""
    kind = deref(term[1]) if is_compound(term := deref(term)) and len(term) > 3 else None
    if type(kind) is not str or kind not in HEADINGS:
        return False
    if not has_functor(term, "chart", 2 + len(HEADINGS[kind])):
        return False
    (keys, *series), ends = zip(*map(split_list, term[2:]), strict=True)
    labelled = kind in LABELLED
    return (
        all(end == NIL for end in ends)
        and all(type(key) is str if labelled else _is_figure(key) for key in keys)
        and all(len(heights) == len(keys) - (not labelled) for heights in series)
        and all(_is_figure(h) and h >= 0 for heights in series for h in heights)
    )


def draw(term: Term) -> Any:
    """A renderable for rich."""
    keys, *series = map(items, (term := deref(term))[2:])
    kind = deref(term[1])
    return _Drawing(kind, keys if kind in LABELLED else _centres(keys), series)


def _centres(edges: list[float]) -> list[str]:
    """With enough digits to tell the bins apart."""
    width, reach = abs(edges[-1] / 2 - edges[0] / 2) / len(edges), max(map(abs, edges))
    last = math.floor(math.log10(width * 2 or 1)) - 1
    digits = math.floor(math.log10(reach or 1)) - last
    form = f"z.{max(-last, 0)}f" if last > -8 and reach < 1e9 else f".{max(digits, 1)}e"
    return [format(a / 2 + b / 2, form) for a, b in pairwise(edges)]


@dataclass(frozen=True, slots=True)
class _Drawing:
    kind: str
    labels: list[str]
    series: list[list[Any]]

    def __rich_console__(self, console: Any, options: Any) -> Iterator[Any]:
        from rich.table import Table
        from rich.text import Text

        labelled, block = self.kind in LABELLED, "#" if options.ascii_only else "█"
        table = Table(box=None, show_header=not labelled, padding=(0, 0, 0, 2))
        table.add_column("value", justify="left" if labelled else "right", overflow="fold")
        for heading, colour in zip(HEADINGS[self.kind], ("cyan", "magenta"), strict=False):
            table.add_column(heading, justify="right", overflow="fold")
            table.add_column(style=colour, no_wrap=True, overflow="crop")
        rows = [*zip(self.labels, *self.series, strict=True)]
        ranked = sorted(range(len(rows)), key=lambda n: -rows[n][1])
        hidden = set(ranked[MAX_BARS:] if labelled else ())
        tallest = 1 if self.kind == "probability" else max([0, *(max(r[1:]) for r in rows)]) or 1
        width = max(min(BAR_WIDTH, (options.max_width - 12) // len(self.series) - 13), 4)
        for label, *heights in (row for n, row in enumerate(rows) if n not in hidden):
            cells = [printable(label)]
            for height in heights:
                cells += self._figure(height), block * round(width * min(height / tallest, 1))
            table.add_row(*map(Text, cells))
        if hidden:
            rest = self._figure(sum(rows[n][1] for n in hidden))
            table.add_row(Text(f"{len(hidden):,} more"), Text(rest), style="dim")
        yield table if rows else Text("  no samples", style="dim")

    @staticmethod
    def _figure(x: Any) -> str:
        if type(x) is int or 1000 <= x < 1e9:
            return f"{round(x):,}"
        return f"{x:#.4g}" if x >= 5e-4 else f"{x:.0e}" if x else "0"

"""A report and its progress on the terminal."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from rich.text import Text

from blogc.diagnostics import printable
from blogc.diff.results import DensityCheck, Report, Row, Verdict
from blogc.program import Progress

HEADINGS = "way", "estimate", "error", "could show", "seconds", "verdict"
STYLES = {Verdict.AGREE: "green", Verdict.DISAGREE: "bold red", Verdict.FAILED: "bold red"}
STYLES |= {Verdict.TOO_NOISY: "yellow", Verdict.NOT_RUN: "yellow"}
LISTED_QUERIES = 3


def show(report: Report, *, as_json: bool) -> None:
    for warning in report.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if as_json:
        print(json.dumps(report.as_json()))
        return
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    sections = _table(report), _reasons(report), _densities(report.densities), _summary(report)
    console.print(Text("\n\n").join(Text("\n").join(lines) for lines in sections if lines))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    with Bar(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda step, share: bar.update(task, description=step, completed=share, refresh=True)


def _table(report: Report) -> list[Text]:
    """The rows about one figure stand under a line that names it, however long that is."""
    if not report.rows:
        return []
    seconds = {way.way: way.seconds for way in report.ways}
    cells = [_cells(row, seconds[row.way]) for row in report.rows]
    widths = [max(map(cell_len, column)) for column in zip(HEADINGS, *cells, strict=True)]

    def line(texts: Sequence[str], style: str = "") -> Text:
        numbers = (text.rjust(width) for text, width in zip(texts[1:-1], widths[1:], strict=False))
        return Text.assemble(
            "  ".join(["", texts[0].ljust(widths[0]), *numbers, ""]), (texts[-1], style)
        )

    lines = [Text(line(HEADINGS).plain, "dim")]
    title = ""
    for row, texts in zip(report.rows, cells, strict=True):
        if (own := printable(f"{row.query}: {row.figure}")) != title:
            lines.append(Text(title := own, "bold"))
        lines.append(line(texts, STYLES.get(row.verdict, "")))
    return lines


def _cells(row: Row, seconds: float) -> list[str]:
    resolution = "" if row.resolution is None else f"{row.resolution:.2g}"
    verdict = str(row.verdict)
    if row.verdict is Verdict.DISAGREE and row.reference is not None:
        verdict += f": the reference has {_number(row.reference, row.error)}"
    elif row.verdict is Verdict.TOO_NOISY:
        verdict += f" ({row.effective_size:,.0f} effective)"
    estimate = _number(row.estimate, row.error)
    return [row.way, estimate, f"{row.error:.2g}", resolution, f"{seconds:.1f}", verdict]


def _number(value: float, error: float) -> str:
    """To the second digit of its error."""
    if not (0 < error < math.inf and math.isfinite(value)) or value == 0:
        return f"{value:.9g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    return f"{value:#.{min(max(digits, 2), 12)}g}".rstrip(".")


def _reasons(report: Report) -> list[Text]:
    """Of the ways that have no rows, or whose rows are in doubt."""
    order = [*Verdict]
    ways = sorted((way for way in report.ways if way.reason), key=lambda w: order.index(w.verdict))
    width = max((len(way.way) for way in ways), default=0)
    lines = []
    for verdict, group in groupby(ways, key=lambda way: way.verdict):
        lines.append(Text(verdict.capitalize(), STYLES.get(verdict, "bold")))
        lines += (Text(f"  {way.way:<{width}}  {printable(way.reason)}") for way in group)
    return lines


def _densities(checks: Sequence[DensityCheck]) -> list[Text]:
    lines = [Text("Log densities in the same worlds as native", "bold")] if checks else []
    width = max((len(check.program) for check in checks), default=0)
    for check in checks:
        detail = printable(check.reason)
        if check.mismatch:
            detail = f"first at {printable(check.mismatch.variable)}\n{check.mismatch.diagnostic}"
        elif check.verdict is Verdict.AGREE:
            amounts = (
                f"{_counted(check.variables, 'variable')} in {_counted(check.worlds, 'world')}"
            )
            detail = f"{amounts}, to within {check.largest_gap:.0e}"
        verdict = check.verdict, STYLES.get(check.verdict, "")
        lines.append(Text.assemble(f"  {check.program:<{width}}  ", verdict, f": {detail}"))
    return lines


def _summary(report: Report) -> list[Text]:
    lines = []
    wrong = [way.way for way in report.ways if way.verdict in (Verdict.DISAGREE, Verdict.FAILED)]
    wrong += [
        f"{check.program} densities"
        for check in report.densities
        if check.verdict in (Verdict.DISAGREE, Verdict.FAILED)
    ]
    if wrong:
        lines.append(Text(f"Disagreement: {', '.join(wrong)}", "bold red"))
    for target, queries in report.unchecked.items():
        named = ", ".join(map(printable, queries[:LISTED_QUERIES]))
        more = f" and {len(queries) - LISTED_QUERIES} more" * (len(queries) > LISTED_QUERIES)
        lines.append(Text(f"Too noisy: no method could check {target} on {named}{more}", "yellow"))
    if report.unchecked:
        lines.append(Text("  help: allow more --time"))
    if not lines:
        judged = {row.way for row in report.rows if row.verdict is not Verdict.TOO_NOISY}
        lines.append(Text(f"All {len(judged)} ways that could be judged agree", "bold green"))
    footer = (
        f"{_counted(report.figures, 'figure')}, at most 1 false alarm in "
        f"{1 / report.false_alarm_rate:,.0f} runs, {report.seconds:.0f} s, seed {report.seed}"
    )
    return [*lines, Text(footer, "dim")]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

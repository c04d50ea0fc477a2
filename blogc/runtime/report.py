"""Results and progress on the terminal."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from blogc.diagnostics import printable
from blogc.runtime.results import Answer, Posterior

BAR_WIDTH = 30
CLAUSE_WIDTH = 60
MAX_ROWS = 20
QUIET_SECONDS = 1.5
METHOD_NAMES = {
    "lw": "likelihood weighting",
    "rejection": "rejection",
    "mh": "Metropolis-Hastings",
    "smc": "particle filters",
    "nuts": "NUTS",
    "gibbs": "Gibbs sampling",
    "exact": "enumeration",
}
SOLVERS = {"elimination": "variable elimination", "diagrams": "decision diagrams"}
UNITS = {"mh": "step", "smc": "particle", "nuts": "step", "gibbs": "step", "exact": "world"}


def show(posterior: Posterior, *, as_json: bool) -> None:
    for warning in posterior.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if as_json:
        print(json.dumps(posterior.as_json()))
        return
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    for answer in posterior:
        console.print(printable(answer.query), style="bold", soft_wrap=True)
        if answer.probs:
            console.print(_bars(answer, "#" if console.options.ascii_only else "█"))
        for line in _figures(answer, approximate=posterior.method == "bp"):
            console.print(f"  {line}", soft_wrap=True)
        for line in _proofs(answer):
            console.print(f"  {printable(line)}", soft_wrap=True)
        console.print()
    console.print(_footer(posterior), style="dim", soft_wrap=True)


def _bars(answer: Answer, block: str) -> Any:
    from rich.table import Table

    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(justify="left" if answer.mean is None else "right", overflow="fold")
    table.add_column(justify="right")
    table.add_column(style="cyan", no_wrap=True)
    likeliest = sorted(answer.probs, key=lambda level: -answer.probs[level])[:MAX_ROWS]
    shown = {level for level in likeliest if len(answer.probs) <= 8 or answer.probs[level] >= 5e-4}
    tallest = 1.0 if answer.quantiles else max(answer.probs.values())
    for level, p in answer.probs.items():
        if level in shown:
            figure = f"{p:.4f}" if p >= 5e-4 else f"{p:.0e}"
            table.add_row(printable(level), figure, block * round(BAR_WIDTH * p / tallest))
    if rest := [p for level, p in answer.probs.items() if level not in shown]:
        table.add_row(f"{len(rest):,} more", f"{sum(rest):.4f}", "", style="dim")
    return table


def _figures(answer: Answer, *, approximate: bool = False) -> Iterator[str]:
    sampled = answer.ess < math.inf
    size = f"{answer.ess:,.0f} effective samples" if sampled else "exact"
    size = "approximate" if approximate else size
    if isinstance(answer.mean, list):
        yield from (*_grid("mean", answer.mean), *_grid("sd", answer.sd))
    if answer.mean is None or isinstance(answer.mean, list):
        yield f"error {answer.mcse:.2g}, " * sampled + size
        return
    if not sampled:
        digits = 4 if approximate else 12
        yield f"mean {answer.mean:.{digits}g}, sd {answer.sd:.3g}, {size}"
        if answer.quantiles and answer.sd:
            yield "   ".join(f"{float(q) * 100:g}%: {x:.12g}" for q, x in answer.quantiles.items())
        return
    exact = not 0 < answer.mcse < math.inf or answer.mcse < 1e-11 * abs(answer.mean)

    def figure(x: float) -> str:
        if exact or x == 0 or not math.isfinite(x):
            return f"{x:.12g}"
        digits = math.floor(math.log10(abs(x))) - math.floor(math.log10(answer.mcse)) + 1
        return f"{x:#.{max(digits, 2)}g}".rstrip(".")

    yield f"mean {figure(answer.mean)} (error {answer.mcse:.2g}), sd {answer.sd:.3g}, {size}"
    if answer.quantiles and not exact:
        yield "   ".join(f"{float(q) * 100:g}%: {figure(x)}" for q, x in answer.quantiles.items())


def _proofs(answer: Answer) -> Iterator[str]:
    for number, proof in enumerate(answer.proofs or (), 1):
        given = " given the evidence" * proof.given_evidence
        certain = ": it needs no choice" * (not proof.steps)
        yield f"proof {number}, of probability {proof.probability:.4g}{given}{certain}"
        steps = proof.steps[:MAX_ROWS]
        width = max((len(step.choice) for step in steps), default=0)
        for step in steps:
            clause = step.clause[:CLAUSE_WIDTH] + "..." * (len(step.clause) > CLAUSE_WIDTH)
            yield f"  {step.choice:<{width}}  {step.probability:<6.4g}  {step.place}  {clause}"
        if more := len(proof.steps) - len(steps):
            yield f"  {more:,} more steps"


def _grid(label: str, cells: list[Any]) -> Iterator[str]:
    rows = cells if isinstance(cells[0], list) else [cells]
    texts = [[f"{cell:.5g}" for cell in row[:MAX_ROWS]] for row in rows[:MAX_ROWS]]
    width = max(len(text) for row in texts for text in row)
    for place, row in enumerate(texts):
        shown = "  ".join(text.rjust(width) for text in row)
        yield f"{label * (place == 0):<4}  {shown}{'  ...' * (len(rows[0]) > MAX_ROWS)}"
    if len(rows) > MAX_ROWS:
        yield f"      {len(rows) - MAX_ROWS:,} more rows"


def _footer(posterior: Posterior) -> str:
    seconds = f"{posterior.seconds['infer']:.2f} s"
    evidence = posterior.log_evidence
    last = [] if evidence is None else [f"log evidence {evidence:z.2f}"]
    if posterior.method == "bp":
        outcome = "converged" if posterior.converged else "did not converge"
        count = f"{posterior.iterations:,} iteration" + "s" * (posterior.iterations != 1)
        return f"approximate, by loopy belief propagation, which {outcome} in {count} and {seconds}"
    if posterior.solver:
        return ", ".join([f"exact, by {SOLVERS[posterior.solver]} in {seconds}", *last])
    sweeps = (posterior.engine, posterior.method) == ("backend", "gibbs")
    unit = "sweep" if sweeps else UNITS.get(posterior.method, "sample")
    unit += "s" * (posterior.samples != 1)
    method = "the backend's " * (posterior.engine == "backend") + METHOD_NAMES[posterior.method]
    parts = [
        f"{method} on {posterior.target}" + " arrays" * (posterior.form == "array"),
        f"{posterior.samples:,} {unit} in {seconds}",
        f"seed {posterior.seed}",
    ]
    return ", ".join([*parts, *last])


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar on stderr, if that is a terminal, from the moment that the run proves long."""
    start = math.inf
    bar: Any = None

    def update(method: str, share: float) -> None:
        nonlocal bar, start
        start = min(start, time.perf_counter())
        if bar is None and sys.stderr.isatty() and time.perf_counter() - start > QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task("", total=1.0)
        if bar is not None:
            bar.update(bar.task_ids[0], description=METHOD_NAMES[method], completed=share)

    with ExitStack() as stack:
        yield update

"""Sampling of logic programs beside cplint's MCINTYRE, with both answers checked."""

from __future__ import annotations

import re
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from logic_cases import FINITE, INFINITE, Case, Result, disagreements
from logic_peers import BLOGC, NoAnswer, cplint_option, for_mcintyre, run_mcintyre, swipl, timed

import blogc

TABLES = ("ratio", "growth", "process")


def run_blogc(case: Case, seed: int) -> tuple[Result, float, float]:
    """The result, its error and the seconds. A fresh model remembers no ground program or world."""
    model = blogc.load(case.program)
    start = time.perf_counter()
    solutions = model.query(f"Samples = {case.samples}, {case.goal}", seed=seed, threads=1)
    seconds = time.perf_counter() - start
    return solutions[0]["Result"], solutions.mcse or 0.0, seconds


def ratios(cases: Sequence[Case], packs: Path, rounds: int, limit: float) -> list[str]:
    """Prints the comparison, and gives its faults."""
    print("| Program | Samples | MCINTYRE | blogc | Ratio | MCINTYRE on a tenth | Answers |")
    print("|---|--:|--:|--:|--:|--:|---|")
    faults: list[str] = []
    for case in cases:
        ours, theirs, few = [], [], max(1, case.samples // 10)
        mcintyre = partial(run_mcintyre, packs, case.program, case.goal, limit=limit)
        try:
            run_blogc(case, rounds)  # fills the cache
            for seed in range(rounds):
                theirs += [mcintyre(case.samples, seed)]
                ours += [run_blogc(case, seed)]
            early = few / min(mcintyre(few, seed)[1] for seed in range(rounds)) / 1e3
        except NoAnswer as failure:
            print(f"| {case.name} | {case.samples:,} | no answer | | | | |", flush=True)
            faults.append(f"{case.name}: MCINTYRE: {failure}")
            continue
        results, errors, seconds = zip(*ours, strict=True)
        peer_results, peer_seconds = zip(*theirs, strict=True)
        found = [*disagreements(results, peer_results, max(errors), case.samples)]
        peer, own = (case.samples / min(side) / 1e3 for side in (peer_seconds, seconds))
        figures = f"{case.samples:,} | {peer:,.2f} | {own:,.2f} | {own / peer:,.1f} | {early:,.2f}"
        print(f"| {case.name} | {figures} | {'DIFFER' if found else 'agree'} |", flush=True)
        faults += (f"{case.name}, {fault}" for fault in found)
    print("\nThousands of samples a second. MCINTYRE's rate can fall as the samples grow.\n")
    return faults


def growth(cases: Sequence[Case]) -> None:
    print("| Program | Samples | A tenth | As many | Ten times | Growth |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in cases:
        counts = max(1, case.samples // 10), case.samples, case.samples * 10
        sized = [replace(case, samples=count) for count in counts]
        seconds = [min(run_blogc(own, seed)[2] for seed in range(2)) for own in sized]
        figures = " | ".join(f"{own:.3f}" for own in seconds)
        row = f"{case.name} | {case.samples:,} | {figures} | {seconds[2] / seconds[1]:.1f}"
        print(f"| {row} |", flush=True)
    print("\nblogc's seconds. Growth is of the last step, and at most 10 if time is linear.\n")


def processes(packs: Path, folder: Path, facts: int, rounds: int, limit: float) -> None:
    coin, table = FINITE[0].program, folder / "facts.pl"
    links = "".join(f"link(n{i}, n{i + 1}):0.{1 + i % 9}.\n" for i in range(facts))
    table.write_text(coin.read_text().replace(":- end_lpad.", f"{links}:- end_lpad."))
    print("| Whole process | MCINTYRE | blogc |\n|---|--:|--:|")
    for label, program, goal in (
        ("coin, 1,000 samples", coin, "mc_sample(lands(up),1000,P)"),
        (f"{facts:,} probabilistic facts", table, "mc_sample(link(n0,n1),1000,P)"),
    ):
        ours: list[str | Path] = [BLOGC, "query", program, goal, "--threads", "1"]
        cells = [_best(command, rounds, limit) for command in (swipl(packs, program, goal), ours)]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    print("\nSeconds.")


def _best(command: Sequence[str | Path], rounds: int, limit: float) -> str:
    try:
        return f"{min(timed(command, limit)[1] for _ in range(rounds)):.2f}"
    except NoAnswer as failure:
        return " ".join(str(failure).split())


def _given(pairs: Sequence[str], folder: Path) -> list[Case]:
    if len(pairs) % 2:
        raise click.UsageError("each FILE needs a GOAL")
    cases = []
    for place, (file, goal) in enumerate(zip(map(Path, pairs[::2]), pairs[1::2], strict=True)):
        if not file.is_file():
            raise click.UsageError(f"there is no file {file}")
        if not {"Samples", "Result"} <= {*re.findall(r"\w+", goal)}:
            raise click.UsageError(f"{goal} must read Samples and bind Result")
        copy = folder / f"{place}_{file.name}"
        copy.write_text(for_mcintyre(file.read_text("utf-8")), "utf-8")
        cases.append(Case(f"{file.stem}, {goal.partition('(')[0]}", copy, goal))
    return cases


@click.command()
@click.argument("pairs", nargs=-1, metavar="[FILE GOAL]...")
@cplint_option
@click.option(
    "-n",
    "samples",
    type=click.IntRange(1),
    help="Samples on each side. MCINTYRE's rate can fall as they grow. "
    "[default: a few seconds' worth, or 100,000 for a FILE]",
)
@click.option("--only", default="", help="Only the cases with this in their name.")
@click.option(
    "--table",
    "tables",
    multiple=True,
    type=click.Choice(TABLES),
    help="Only this table. [default: all, or the first two for a FILE]",
)
@click.option(
    "--rounds",
    default=3,
    type=click.IntRange(1),
    help="Each side runs this often, in turn. The best counts.",
)
@click.option("--limit", default=120.0, help="The most seconds for a process.")
@click.option("--facts", default=100_000, type=click.IntRange(1), help="For the process table.")
def main(
    pairs: Sequence[str],
    cplint: Path,
    samples: int | None,
    only: str,
    tables: Sequence[str],
    rounds: int,
    limit: float,
    facts: int,
) -> None:
    """Time the programs in benchmarks/logic, or each FILE, under blogc and MCINTYRE.

    A GOAL reads Samples and binds Result to a number or to Value-Count pairs, as in
    'mc_sample(wet,Samples,Result)'. Both sides have one thread.
    """
    tables, faults = tables or TABLES[: 2 if pairs else 3], []
    with tempfile.TemporaryDirectory() as name:
        cases = _given(pairs, Path(name)) or [*FINITE, *INFINITE]
        cases = [replace(c, samples=samples or c.samples) for c in cases if only in c.name]
        if "ratio" in tables:
            faults = ratios(cases, cplint, rounds, limit)
        if "growth" in tables:
            growth(cases)
        if "process" in tables:
            processes(cplint, Path(name), facts, rounds, limit)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()

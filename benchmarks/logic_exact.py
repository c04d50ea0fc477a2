"""Exact inference beside ProbLog and PITA: seconds of the whole process, with answers checked."""

from __future__ import annotations

import json
import math
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import click
import logic_generator
from logic_peers import BLOGC, NoAnswer, TooSlow, cplint_option, run_pita, run_problog, timed

OWN_SIZES = ("ladder:16,256", "diagnosis:16,24,256", "majority:64,128")
GENERATOR_SIZES = ("grid:8,10,16", "hmm:32,128,4096", "bloodtype:16,512", "smokers:8,13")
TOLERANCE = 1e-6  # relative, as ProbLog prints eight digits
IMPROBABLE = math.log(1e-8)  # PITA's absolute rounding errors show below about this evidence
REPEATED_BELOW = 2.0  # seconds


@dataclass(frozen=True)
class Run:
    seconds: float = math.inf
    answer: float | None = None
    note: str = ""
    """Why there is no answer."""

    def __str__(self) -> str:
        return self.note or f"{self.seconds:.2f}"

    def agrees(self, other: Run) -> bool:
        if self.answer is None or other.answer is None:
            return False
        return math.isclose(self.answer, other.answer, rel_tol=TOLERANCE, abs_tol=1e-300)


@dataclass
class Family:
    """Runs growing programs. An engine that runs out of time is spared the larger ones."""

    packs: Path
    problog: Path
    limit: float
    rounds: int
    outgrown: set[str] = field(default_factory=set)
    log_evidence: float = 0.0

    def row(self, problog_form: Path, cplint_form: Path) -> tuple[str, bool]:
        """The cells, and whether blogc answered and no sound peer differs."""
        ours = self._run("blogc", partial(self._blogc, problog_form))
        engines = {
            engine: self._run(engine, partial(run_problog, self.problog, engine, problog_form))
            for engine in ("sdd", "ddnnf")
        }
        engine, problog = min(engines.items(), key=lambda e: (e[1].seconds, e[1].note == "failed"))
        pita = self._run("PITA", partial(run_pita, self.packs, cplint_form))
        wrong = not (pita.note or ours.note or pita.agrees(ours)) and (
            problog.agrees(ours) or self.log_evidence < IMPROBABLE
        )
        peers = [problog] if wrong else [problog, pita]
        sound = [run for run in (*engines.values(), *peers) if not run.note]
        agree = not ours.note and all(run.agrees(ours) for run in sound)
        verdict = "NONE" if ours.note else "DIFFER" if not agree else "agree"
        cells = [
            problog.note or f"{problog} ({engine})",
            f"{pita}{' (wrong)' * wrong}",
            str(ours),
            self._ratio(ours, peers) if agree else "",
            "unchecked" if agree and not sound else verdict,
        ]
        if not agree:
            answers = {"blogc": ours, **engines, "PITA": pita}
            print({name: run.answer for name, run in answers.items()}, file=sys.stderr)
        return " | ".join(cells), agree

    def _ratio(self, ours: Run, peers: Sequence[Run]) -> str:
        if math.isfinite(best := min(run.seconds for run in peers)):
            return f"{best / ours.seconds:.1f}"
        slow = any(run.note != "failed" for run in peers)
        return f"over {self.limit / ours.seconds:.1f}" if slow else ""

    def _blogc(self, program: Path, limit: float) -> tuple[float, float]:
        output, seconds = timed([BLOGC, "run", program, "--method", "exact", "--json"], limit)
        posterior = json.loads(output)
        self.log_evidence = posterior["log_evidence"] or 0.0
        return posterior["queries"][0]["probs"].get("true", 0.0), seconds

    def _run(self, name: str, run: Callable[[float], tuple[float, float]]) -> Run:
        if name in self.outgrown:
            return Run(note="not run")
        try:
            answer, seconds = run(self.limit)
            for _ in range(self.rounds - 1 if seconds < REPEATED_BELOW else 0):
                seconds = min(seconds, run(self.limit)[1])
        except TooSlow:
            self.outgrown |= {name} - {"blogc"}
            return Run(note=f"over {self.limit:g}")
        except NoAnswer as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            return Run(note="failed")
        return Run(seconds, answer)


def _parsed(text: str, generator: Path | None) -> tuple[str, list[int], Path]:
    if not re.fullmatch(r"\w+:\d+(,\d+)*", text):
        raise click.UsageError(f"{text} is not like ladder:4,8")
    name, _, sizes = text.partition(":")
    if name in logic_generator.FAMILIES:
        generator = Path(logic_generator.__file__)
    if generator is None:
        raise click.UsageError(f"{name} needs --generator")
    return name, sorted(map(int, sizes.split(","))), generator


def _written(generator: Path, name: str, size: int, syntax: str, folder: Path) -> Path:
    program = folder / f"{syntax}.pl"
    try:
        text, _ = timed([sys.executable, generator, name, str(size), "--syntax", syntax], 60)
    except NoAnswer as failure:
        raise click.ClickException(str(failure)) from None
    program.write_text(text)
    return program


@click.command()
@click.argument("families", nargs=-1, metavar="[FAMILY:SIZE,SIZE]...")
@cplint_option
@click.option(
    "--problog",
    required=True,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="The problog command, installed with PySDD.",
)
@click.option(
    "--generator",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A script with the command line of logic_generator.py, for other families. "
    "By default it is asked for grid, hmm, bloodtype and smokers.",
)
@click.option("--limit", default=15.0, help="The most seconds for a run.")
@click.option("--rounds", default=2, help="How often a quick run is made. The best counts.")
def main(
    families: Sequence[str],
    cplint: Path,
    problog: Path,
    generator: Path | None,
    limit: float,
    rounds: int,
) -> None:
    """Time each FAMILY at each SIZE under blogc, ProbLog and PITA."""
    families = families or (*(GENERATOR_SIZES if generator else ()), *OWN_SIZES)
    plans = [_parsed(text, generator) for text in families]
    print("| Family | Size | ProbLog | PITA | blogc | Ratio | Answers |")
    print("|---|--:|--:|--:|--:|--:|---|")
    faults: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, sizes, script in plans:
            family = Family(cplint, problog, limit, rounds)
            for size in sizes:
                forms = (
                    _written(script, name, size, s, Path(folder)) for s in ("problog", "cplint")
                )
                cells, agree = family.row(*forms)
                print(f"| {name} | {size:,} | {cells} |", flush=True)
                faults += [f"{name} {size}"] * (not agree)
    print("\nSeconds. The ratio is to the quickest peer whose answer is not wrong.")
    print("A peer is not run on a larger size than one that took it over the limit.")
    if faults:
        sys.exit(f"blogc failed or differs on {', '.join(faults)}")


if __name__ == "__main__":
    main()

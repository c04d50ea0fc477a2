"""Runs ready-installed cplint and ProbLog, and blogc as a command, and reads what they print."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

BLOGC = Path(sys.executable).with_name("blogc")
WARM_UP_SAMPLES = 10

cplint_option = click.option(
    "--cplint",
    required=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder of SWI-Prolog packs: cplint, bddem (built), auc and matrix.",
)


class NoAnswer(Exception):
    """A program failed, or printed no answer."""


class TooSlow(NoAnswer):
    """A program was stopped at its time limit."""


def timed(command: Sequence[str | Path], limit: float) -> tuple[str, float]:
    """Its output and seconds. Its children end with it: ProbLog's compiler is one."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no child outlives us
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            raise TooSlow(f"no answer in {limit:g} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise NoAnswer((errors or output).strip()[-500:] or f"status {process.returncode}")
    return output, time.perf_counter() - start


def swipl(packs: Path, program: Path, goal: str) -> list[str | Path]:
    """The command that loads a program and proves a goal."""
    folder, file = (str(p).replace("\\", "\\\\").replace("'", "\\'") for p in (packs, program))
    goals = [f"attach_packs('{folder}')", f"consult('{file}')", goal]
    return ["swipl", "-q", "-f", "none", *(x for own in goals for x in ("-g", own)), "-t", "halt"]


def for_mcintyre(text: str) -> str:
    """A cplint program that names PITA as its engine, made to name MCINTYRE."""
    text = text.replace("library(pita)", "library(mcintyre)")
    return re.sub(r"^:-\s*pita\s*\.", ":- mc.", text, flags=re.MULTILINE)


def run_mcintyre(
    packs: Path, program: Path, goal: str, samples: int, seed: int, limit: float
) -> tuple[float | list[str], float]:
    """The goal's `Result`, and its seconds. A few samples go first, to load what they need."""
    driver = f"""
        set_random(seed({seed})),
        \\+ \\+ (Samples = {WARM_UP_SAMPLES}, ignore(catch(({goal}), _, true))),
        Samples = {samples}, get_time(Began), ({goal}), get_time(Ended),
        Taken is Ended - Began, format('~nseconds ~w~n', [Taken]),
        ( is_list(Result)
        -> forall(lists:member(Item, Result), format('item ~q~n', [Item]))
        ;  format('number ~w~n', [Result]) )
    """
    output, _ = timed(swipl(packs, program, driver), limit)
    seconds = _number(r"^seconds (\S+)$", output)
    if items := re.findall(r"^item (.*)$", output, re.MULTILINE):
        return items, seconds
    return _number(r"^number (\S+)$", output), seconds


def run_pita(packs: Path, program: Path, limit: float) -> tuple[float, float]:
    """The answer to the goal in the program's first comment, and the seconds of the process.

    The answer is NaN where PITA takes the evidence to be impossible.
    """
    goal = program.read_text().partition("\n")[0].removeprefix("% ?-").strip(" .")
    driver = f"{goal}, (var(P) -> Shown = nan ; Shown = P), format('~nnumber ~w~n', [Shown])"
    output, seconds = timed(swipl(packs, program, driver), limit)
    return _number(r"^number (\S+)$", output), seconds


def run_problog(problog: Path, engine: str, program: Path, limit: float) -> tuple[float, float]:
    """The answer to the program's one query, and the seconds of the process."""
    output, seconds = timed([problog, program, "--knowledge", engine], limit)
    return _number(r":\s+(\S+)\s*\Z", output), seconds


def _number(pattern: str, output: str) -> float:
    if found := re.search(pattern, output, re.MULTILINE):
        with suppress(ValueError):
            return float(found[1])
    raise NoAnswer(f"no number in {output.strip()[-200:]!r}")

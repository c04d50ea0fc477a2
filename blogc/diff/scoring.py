"""Makes the density checks of a target, here or in a second process.

JAX compiles each operation that it meets, which takes seconds in all. On a second core that costs
nothing. Only agreement is taken from there: any other outcome is worked out again here.
"""

from __future__ import annotations

import math
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from blogc import ir
from blogc.diagnostics import NOWHERE, Span, UnsuitedError, UsageError
from blogc.diff.results import DensityCheck, Mismatch, Verdict
from blogc.diff.running import one_line
from blogc.diff.subject import Checker, Subject
from blogc.runtime.threads import deeply

T = TypeVar("T")
LEAST_WAIT = 10.0  # seconds for the second process, even after the time has run out
_WORKER = f"import sys, {__name__} as scoring; scoring.serve(sys.argv[1])"


@dataclass(frozen=True, slots=True)
class Scoring:
    subject: Subject
    worlds: Sequence[Any]
    seconds: float
    """For each program, after its first world."""

    def check(self, target: str, form: str, seconds_left: float = math.inf) -> DensityCheck:
        return deeply(partial(self._check, target, form, seconds_left))

    def _check(self, target: str, form: str, seconds_left: float) -> DensityCheck:
        name = f"{target} {form}"
        try:
            checker = self.subject.checker(target, form)
            if seconds_left <= 0:
                return DensityCheck(name, Verdict.NOT_RUN, reason="the time ran out")
            return _checked(name, checker, within(self.worlds, self.seconds))
        except (UnsuitedError, UsageError) as error:
            return DensityCheck(name, Verdict.UNSUITED, reason=one_line(error))
        except Exception as error:
            return DensityCheck(name, Verdict.FAILED, reason=one_line(error))


def _checked(name: str, checker: Checker, worlds: Iterable[Any]) -> DensityCheck:
    """Stops at the first mismatch."""
    count = variables = 0
    gap = 0.0
    for found in map(checker, worlds):
        if isinstance(found, Mismatch):
            return DensityCheck(name, Verdict.DISAGREE, count + 1, variables, mismatch=found)
        if found is not None:
            count, variables, gap = count + 1, variables + len(found), max([gap, *found])
    if count == 0:
        return DensityCheck(name, Verdict.NOT_RUN, reason="there was no world to score")
    return DensityCheck(name, Verdict.AGREE, count, variables, gap)


def within(worlds: Iterable[T], seconds: float) -> Iterator[T]:
    """The clock starts after the first, which pays for compiling."""
    end = math.inf
    for world in worlds:
        yield world
        end = min(end, time.perf_counter() + seconds)
        if time.perf_counter() > end:
            return


@contextmanager
def aside(scoring: Scoring, target: str) -> Iterator[Callable[[float], list[DensityCheck]] | None]:
    """Starts the second process, and gives a function that takes the seconds left and waits for
    its checks. Gives None if the model cannot be sent there, as with some plug-ins."""
    with tempfile.TemporaryDirectory(prefix="blogc-diff-") as folder:
        if (worker := _start(scoring, target, Path(folder))) is None:
            yield None
            return

        def collect(seconds_left: float) -> list[DensityCheck]:
            left = math.inf
            try:
                worker.wait(max(seconds_left, LEAST_WAIT))
            except subprocess.TimeoutExpired:
                left = 0.0
            return [
                _agreement(Path(folder, form)) or scoring.check(target, form, left)
                for form in scoring.subject.forms
            ]

        try:
            yield collect
        finally:
            worker.kill()
            worker.wait()


def serve(folder: str) -> None:
    """The second process."""
    scoring, target = deeply(lambda: pickle.loads(Path(folder, "job").read_bytes()))
    for form in scoring.subject.forms:
        if (check := scoring.check(target, form)).verdict is Verdict.AGREE:
            Path(folder, form).write_bytes(pickle.dumps(check))


class _Pickler(pickle.Pickler):
    """Leaves out where the rows of tables were given, which only a mismatch would need."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, ir.Rows):
            return ir.Rows, (value.values, _nowhere)
        return NotImplemented


def _nowhere(_row: int) -> Span:
    return NOWHERE


def _start(scoring: Scoring, target: str, folder: Path) -> subprocess.Popen[bytes] | None:
    with suppress(Exception):  # pickling raises many kinds
        with (folder / "job").open("wb") as file:
            deeply(lambda: _Pickler(file).dump((scoring, target)))
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER, str(folder)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "JAX_PLATFORMS": "cpu"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    return None


def _agreement(path: Path) -> DensityCheck | None:
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        check: DensityCheck = pickle.loads(path.read_bytes())
        return check
    return None

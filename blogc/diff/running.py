"""Runs one way once, within a time, and turns whatever stops it into a verdict."""

from __future__ import annotations

import importlib.util
import math
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from blogc.diagnostics import BlogcError, InferenceError, ModelError, UnsuitedError, UsageError
from blogc.diff.results import Verdict
from blogc.diff.subject import Subject
from blogc.diff.ways import Way
from blogc.runtime.chains import APART, MAX_RHAT
from blogc.runtime.filtering import FILTERS
from blogc.runtime.limits import OBSERVED_TOO_LATE
from blogc.runtime.results import Posterior
from blogc.runtime.runs import derived_seed

PATIENCE = 3  # how many times longer than planned a run may take
WARM_UP_SECONDS = 2.0  # and this much more, as a backend compiles while it samples
GRACE = 1.25  # how many times its time a way that keeps its own clock may take
NATIVE_SETTLING_SECONDS = 0.3
NEARLY_DONE = 0.8
DOUBTFUL = "these answers are doubtful: "
NO_WORLD = "no world fits this observation"
CHAIN_TOO_LARGE = "too many variables", "too many dependencies"


@dataclass(frozen=True, slots=True)
class Run:
    way: Way
    posterior: Posterior | None = None
    seconds: float = 0.0
    verdict: Verdict = Verdict.TOO_NOISY
    """If it has no posterior."""
    reason: str = ""
    """Why it has no posterior, or why none of its answers can be trusted."""


class Overrun(Exception):
    """A run is on course to take `seconds`, which is too long."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


class Watchdog:
    """A progress callback that stops a run. Its clock starts once the run has compiled."""

    def __init__(self, limit: float, settling: float) -> None:
        """It judges the pace after `settling` seconds of progress."""
        self._limit, self._settling = limit, settling
        self._start = self._moving_since = math.inf
        self._first_share = self._last_share = math.inf

    def __call__(self, _method: str, share: float) -> None:
        now = time.perf_counter()
        if share < self._last_share:  # it has begun, or begun again with larger arrays
            self._start, self._first_share = now, share
        self._last_share = share
        if (done := share - self._first_share) <= 0:
            self._moving_since = now
            if now - self._start > self._limit:
                raise Overrun(FILTERS * self._limit)  # not even one of them has finished
        elif now - self._moving_since > self._settling and share < NEARLY_DONE:
            whole = now - self._start + (now - self._moving_since) * (1 - share) / done
            if whole > self._limit:
                raise Overrun(whole)


@dataclass(frozen=True, slots=True)
class Runner:
    subject: Subject
    seed: int
    threads: int | None
    deadline: float

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.perf_counter()

    def seed_for(self, *place: object) -> int:
        return derived_seed(self.seed, *place) >> 32

    def counted(self, way: Way, samples: int, planned: float, fewest: float = 1) -> Run:
        """If `samples` take far longer than the `planned` seconds, it starts again with fewer."""
        start = time.perf_counter()
        while True:
            if self.seconds_left <= 0:
                run = out_of_time(way)
                break
            limit = min(PATIENCE * planned + WARM_UP_SECONDS, self.seconds_left)
            try:
                run = self._attempt(way, samples, limit)
                break
            except Overrun as overrun:
                each = overrun.seconds / samples
                samples >>= max(1, math.ceil(math.log2(overrun.seconds / min(planned, limit / 2))))
                if samples < fewest:
                    run = too_slow(way, fewest, fewest * each)
                    break
        return replace(run, seconds=time.perf_counter() - start)

    def timed(self, way: Way, seconds: float) -> Run:
        if (left := self.seconds_left) <= 0:
            return out_of_time(way)
        start = time.perf_counter()
        limit = min(seconds, left)
        try:
            with _alarm(way, start + GRACE * limit + WARM_UP_SECONDS):
                run = self._attempt(way, None, limit)
        except Overrun:
            run = Run(way, reason=f"it had no answer after {limit:.2g} s")
        return replace(run, seconds=time.perf_counter() - start)

    def _attempt(self, way: Way, samples: int | None, limit: float) -> Run:
        settling = NATIVE_SETTLING_SECONDS if way.target == "native" else limit / 2
        try:
            posterior = self.subject.infer(
                method=way.method,
                target=way.target,
                form=way.form,
                engine=way.engine,
                samples=samples,
                seed=self.seed_for(way.name, samples),
                threads=self.threads,
                time=limit,
                progress=Watchdog(limit if samples else math.inf, settling),
            )
        except Overrun:
            raise
        except Exception as error:
            return stopped(way, error)
        return Run(way, posterior, reason=_doubt(posterior) if way.errors.mixes else "")


def _alarm(way: Way, end: float) -> AbstractContextManager[object]:
    if way.target != "pyro" or importlib.util.find_spec("pyro") is None:
        return nullcontext()
    from blogc.diff.pyro_alarm import Alarm

    def check() -> None:
        if time.perf_counter() > end:
            raise Overrun(math.inf)

    return Alarm(check)


def out_of_time(way: Way) -> Run:
    return Run(way, verdict=Verdict.NOT_RUN, reason="the time ran out")


def too_slow(way: Way, samples: float, seconds: float) -> Run:
    rough = float(f"{samples:.2g}")
    needs = f"it needs about {rough:,.0f} samples, or {seconds:,.0f} s"
    return Run(way, reason=f"{needs}, which is beyond its share")


def stopped(way: Way, error: Exception) -> Run:
    """A fault that the native target meets is the model's, and is raised again."""
    reason = one_line(error)
    message = error.diagnostics[0].message if isinstance(error, ModelError) else ""
    unsuited = isinstance(error, UnsuitedError | UsageError)
    unsuited |= way.method == "smc" and message == OBSERVED_TOO_LATE
    unsuited |= way.method in ("mh", "gibbs") and message.startswith(CHAIN_TOO_LARGE)
    unsuited |= way.name == "native exact" and isinstance(error, InferenceError)  # too costly
    if unsuited:
        return Run(way, verdict=Verdict.UNSUITED, reason=reason)
    if isinstance(error, InferenceError) or message.startswith(NO_WORLD):
        return Run(way, reason=reason)
    if message and way.target == "native":
        raise error
    return Run(way, verdict=Verdict.FAILED, reason=reason)


def one_line(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0]
    return line if isinstance(error, BlogcError) else f"{type(error).__name__}: {line}"


def _doubt(posterior: Posterior) -> str:
    for warning in posterior.warnings:
        if warning.startswith((DOUBTFUL, APART)):
            return warning.removeprefix(DOUBTFUL)
    rhat = max((answer.rhat or 1.0 for answer in posterior), default=1.0)
    return f"the chains disagree (R-hat {rhat:.2f})" if rhat > MAX_RHAT else ""

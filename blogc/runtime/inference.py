"""Chooses a method, runs it until the answers are good enough, and refuses them if they are not."""

from __future__ import annotations

import math
import os
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from blogc.diagnostics import InferenceError
from blogc.runtime.chains import ChainRun
from blogc.runtime.native import sums
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import NATIVE, REPLAYED, Run, Setting
from blogc.runtime.target import Target
from blogc.runtime.threads import deep_threads
from blogc.runtime.weighting import WeightedRun

LEAST_EFFECTIVE_SIZE = 400
AFFORDABLE_PILOTS = 20  # weighting that is this close to its goal is not worth a chain's pilot
SHORTEST_CHAINS = 5_000  # fewer steps in all would not forget where they began
Progress = Callable[[str, float], None]
"""Told the method in use, and about what share of the run is done."""


@dataclass(slots=True)
class _Clock:
    budget: float
    start: float
    compiling: float = 0.0

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.start - self.compiling


def infer(target: Target, options: Options, progress: Progress = lambda *_: None) -> Posterior:
    """May raise `Fault` or `NoWorld`, which the caller can place in the source."""
    pace = NATIVE if target.name == "native" else REPLAYED
    threads = (options.threads or _cores()) if pace.parallel else 1
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    sums.kernel()  # loaded before the clock starts
    clock = _Clock(math.inf if options.samples else options.time, time.perf_counter())
    with deep_threads(threads) as pool:
        setting = Setting(target, pace, seed, threads, pool)
        run, pilot = _choose(setting, options, clock)
        _finish(run, options.samples, pace.goal, clock, progress)
        if run.method == "rejection" and run.effective_size() == 0:
            _refuse_if_possible(setting, run.count, clock)
        warnings = _judge(run, options, pace.goal)
        answers = run.answers()
        log_evidence = run.log_evidence() if pilot is None else _trusted_evidence(pilot)
        seconds = {"compile": clock.compiling, "infer": clock.elapsed}
    for answer, (_, kind) in zip(answers, target.queries, strict=True):
        if kind != "real" and sum(answer.probs.values()) < 0.999999:
            warnings.append(f"{answer.query} takes too many values to list")
    return Posterior(
        tuple(answers),
        run.method,
        target.name,
        run.count,
        seed,
        log_evidence,
        (*warnings,),
        seconds,
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start(setting: Setting, method: str, limit: int | None, clock: _Clock) -> Run:
    run = ChainRun(setting, limit) if method == "mh" else WeightedRun(setting, method, limit)
    clock.compiling += run.compile_seconds
    return run


def _choose(setting: Setting, options: Options, clock: _Clock) -> tuple[Run, Run | None]:
    """The run to go on with and, if it is a chain, a weighted pilot for the log evidence."""
    pace, limit = setting.pace, options.samples
    if options.method in ("lw", "rejection"):
        return _start(setting, options.method, limit, clock), None
    if options.method == "mh":
        weighted = _start(setting, "lw", limit, clock)
        _pilot(weighted, pace.pilot_work, pace.goal, clock)
        return _start(setting, "mh", limit, clock), weighted

    weighted = _start(setting, "lw", limit, clock)
    size = _pilot(weighted, pace.pilot_work, LEAST_EFFECTIVE_SIZE, clock)
    if size == 0 or size >= LEAST_EFFECTIVE_SIZE:  # a chain needs one weighted world to start from
        return weighted, None
    if limit is None and size * AFFORDABLE_PILOTS >= pace.goal:
        return weighted, None
    if limit is not None and size * limit / weighted.count >= LEAST_EFFECTIVE_SIZE and size >= 20:
        return weighted, None
    if limit is not None and limit < SHORTEST_CHAINS:
        return weighted, None

    chains = _start(setting, "mh", None, clock)
    chain_size = _pilot(chains, pace.pilot_work, LEAST_EFFECTIVE_SIZE, clock)
    if limit is None:
        costs = weighted.work, chains.work * pace.chain_cost
    else:
        costs = weighted.count, max(1, chains.count)
    # A weighted run that rests on a few samples says nothing about how it will go on.
    if size >= 10 and (chains.doubt() or size / costs[0] > chain_size / costs[1]):
        return weighted, None
    return chains if limit is None else _start(setting, "mh", limit, clock), weighted


def _pilot(run: Run, work: int, enough: float, clock: _Clock) -> float:
    for fit in run.advance():
        done = fit and (run.effective_size() >= enough and not run.doubt())
        if done or (run.work >= work * (1 if fit else 4)) or clock.elapsed > clock.budget / 3:
            break
    return run.effective_size()


def _finish(run: Run, limit: int | None, goal: int, clock: _Clock, progress: Progress) -> None:
    size = 0.0
    for fit in run.advance():
        if limit is None and fit:
            size = run.effective_size()
            if size >= goal and not run.doubt():
                return
        if clock.elapsed > clock.budget:
            return
        share = run.count / limit if limit else max(size / goal, clock.elapsed / clock.budget)
        progress(run.method, min(share, 1.0))


def _refuse_if_possible(setting: Setting, tried: int, clock: _Clock) -> None:
    """Rejection kept nothing. If weighting finds a world, the method is to blame."""
    weighted = WeightedRun(setting, "lw", tried)
    if _pilot(weighted, setting.pace.pilot_work, 1, clock) > 0:
        weighted.refuse_densities()
        raise InferenceError(
            f"rejection kept none of {tried:,} worlds: the evidence is possible, but too "
            "improbable\n  help: use --method lw"
        )


def _judge(run: Run, options: Options, goal: int) -> list[str]:
    """Warnings about the run. Unless the user chose its length, a doubtful one is refused."""
    size = run.effective_size()
    if size == 0 and run.method != "mh":
        return []  # there is no answer at all, and the evidence is to blame
    doubt = run.doubt()
    if not doubt and size < LEAST_EFFECTIVE_SIZE:
        doubt = f"{run.count:,} samples are worth only {size:,.0f} independent ones"
    if doubt and options.samples:
        return [f"these answers are doubtful: {doubt}"]
    if doubt:
        other = "lw" if run.method == "mh" else "mh"
        raise InferenceError(
            f"no trustworthy answer in {options.time:g} s of {run.method}: {doubt}\n"
            f"  help: allow more --time, try --method {other}, or give -n to see the estimate"
        )
    warnings = [caveat] if (caveat := run.caveat()) else []
    if size < goal and not options.samples:
        warnings.append(
            f"time ran out at {size:,.0f} effective samples, so errors are wider than usual"
        )
    return warnings


def _trusted_evidence(pilot: Run) -> float | None:
    return pilot.log_evidence() if pilot.effective_size() >= 20 else None

"""Runs a method until the answers are good enough, and refuses them if they are not."""

from __future__ import annotations

import math
import os
import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack

from blogc.diagnostics import InferenceError
from blogc.runtime.chains import CHAIN_METHODS
from blogc.runtime.choice import choose, pilot
from blogc.runtime.native import sums
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import LEAST_EFFECTIVE_SIZE, NATIVE, REPLAYED, Clock, Pace, Run, Setting
from blogc.runtime.target import Target
from blogc.runtime.threads import deep_threads
from blogc.runtime.weighting import WeightedRun

Progress = Callable[[str, float], None]
"""Told the method in use, and about what share of the run is done."""
Begin = Callable[[Setting, Options, Clock], tuple[Run, Run | None]]


def infer(
    target: Target,
    options: Options,
    progress: Progress = lambda *_: None,
    pace: Pace | None = None,
    begin: Begin = choose,
) -> Posterior:
    """May raise `Fault` or `NoWorld`, which the caller can place in the source."""
    pace = pace or (NATIVE if target.name == "native" else REPLAYED)
    threads = (options.threads or _cores()) if pace.parallel else 1
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    sums.kernel()  # loaded before the clock starts
    clock = Clock(math.inf if options.samples else options.time, time.perf_counter())
    with deep_threads(threads) as pool, ExitStack() as cleanup:
        setting = Setting(target, pace, seed, threads, pool)
        cleanup.callback(setting.over.set)
        run, weighted = begin(setting, options, clock)
        _finish(run, options.samples, pace.goal, clock, progress)
        if run.method == "rejection" and run.effective_size() == 0:
            _refuse_if_possible(setting, run.count, clock)
        warnings = _judge(run, options, pace.goal)
        answers = run.answers()
        log_evidence = run.log_evidence() if weighted is None else _trusted_evidence(weighted)
        seconds = {"compile": clock.compiling, "infer": clock.elapsed}
    for answer, (_, kind) in zip(answers, target.queries, strict=True):
        if kind in ("label", "integer") and sum(answer.probs.values()) < 0.999999:
            warnings.append(f"{answer.query} takes too many values to list")
    return Posterior(
        tuple(answers),
        run.method,
        target.name,
        run.count,
        seed,
        log_evidence,
        (*target.notes, *warnings),
        seconds,
        options.engine or "bundled",
        target.form,
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _finish(run: Run, limit: int | None, goal: int, clock: Clock, progress: Progress) -> None:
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


def _refuse_if_possible(setting: Setting, tried: int, clock: Clock) -> None:
    """Rejection kept nothing. If weighting finds a world, the method is to blame."""
    weighted = WeightedRun(setting, "lw", tried)
    if pilot(weighted, setting.pace.pilot_work, 1, clock) > 0:
        weighted.refuse_densities()
        raise InferenceError(
            f"rejection kept none of {tried:,} worlds: the evidence is possible, but too "
            "improbable\n  help: use --method lw"
        )


def _judge(run: Run, options: Options, goal: int) -> list[str]:
    """Warnings about the run. Unless the user chose its length, a doubtful one is refused."""
    size = run.effective_size()
    if size == 0 and run.method not in CHAIN_METHODS and run.count:
        return []  # there is no answer at all, and the evidence is to blame
    doubt = run.doubt()
    if not doubt and size < LEAST_EFFECTIVE_SIZE:
        doubt = f"{run.count:,} samples are worth only {size:,.0f} independent ones"
    if doubt and options.samples:
        return [f"these answers are doubtful: {doubt}"]
    if doubt:
        other = "lw" if run.method in CHAIN_METHODS else "mh"
        other += " or nuts" * (run.method in ("lw", "mh"))
        other += " or --filter" * (run.method == "smc" and not options.filter)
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


def _trusted_evidence(run: Run) -> float | None:
    assert isinstance(run, WeightedRun)
    return run.log_evidence() if run.effective_weights >= 20 else None

"""Sampled values of a term, one by one with their weights, for the predicates that list them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from blogc.diagnostics import UsageError
from blogc.goals.gathering import gather
from blogc.goals.jobs import Job
from blogc.goals.routes import Inquiry
from blogc.ir.terms import Ungroundable
from blogc.logic.errors import LogicError
from blogc.logic.lazy import PACE, LazyTarget
from blogc.logic.readings import Reading
from blogc.logic.traces import Trace
from blogc.runtime import engines, smc
from blogc.runtime.filtering import first_population
from blogc.runtime.runs import NoWorld
from blogc.runtime.schedule import Retention, Schedule

MAX_VALUES = 1_000_000


@dataclass(frozen=True, slots=True)
class Values:
    answers: list[Any]
    """One ask's answer in each sample. It is None in one that does not fit the evidence."""
    log_weights: list[float]
    effective_size: float
    warnings: tuple[str, ...] = ()

    def weights(self) -> list[float]:
        """Scaled to sum to their number."""
        weights = np.exp(np.array(self.log_weights) - max(self.log_weights))
        return (weights * len(weights) / weights.sum()).tolist()  # type: ignore[no-any-return]


def sampled_values(inquiry: Inquiry, job: Job, *, stepwise: bool = False) -> list[Values]:
    """For each ask."""
    method, count = job.options.method, job.options.samples or 0
    most = smc.MAX_PARTICLES if method == "smc" else MAX_VALUES
    if count > most:
        raise UsageError(f"at most {most:,} of these samples can be listed")
    readings = [Reading("the goal", ask) for ask in range(len(inquiry.question.asks))]
    traces: list[Trace] = []
    question = inquiry.question

    def run(target: LazyTarget) -> list[Values]:
        traces.clear()
        if stepwise and target.question is not question:
            raise LogicError("a step of the evidence gives a value that an earlier one has read")
        if method == "smc":
            return [*_filtered(replace(target, stepwise=stepwise), job, traces)]
        if method in ("mh", "gibbs"):
            posterior = job.run(target, PACE)
            return [
                _values(traces[-count:], 0, [0.0] * count, posterior[0].ess, posterior.warnings)
            ]
        if method == "rejection":
            job.run(target, PACE)  # it may have kept a few more, which are as good
            return [_values(traces, 0, [0.0] * count, count)]
        return [_weighted(target, job, traces)]

    try:
        if method != "smc" and job.is_long:
            with suppress(Ungroundable):
                answers, logs, densities, posterior = gather(inquiry, job)
                size = posterior[0].ess
                return [
                    replace(
                        _best(answers, logs, densities, count),
                        effective_size=size,
                        warnings=posterior.warnings,
                    )
                ]
        return inquiry.resolving(readings, run, traces.extend, job.is_long)
    except NoWorld as failure:
        raise inquiry.refusal(failure) from None


def _values(
    traces: list[Trace], ask: int, logs: list[float], size: float, warnings: tuple[str, ...] = ()
) -> Values:
    answers = [trace.answers[ask] for trace in traces[: len(logs)] if trace.answers]
    return Values(answers, logs, size, warnings)


def _weighted(target: LazyTarget, job: Job, traces: list[Trace]) -> Values:
    count, sampler = job.options.samples or 0, target.load([], chain=False)()
    (samples,) = sampler.run(engines.likelihood_weighting, count, job.options.seed or 0)
    if not traces:
        raise NoWorld(sampler.blame[1], count)
    answers = [trace.answers[0] for trace in traces if trace.answers]
    return _best(answers, samples.log_weights, samples.densities, count)


def _best(answers: list[Any], logs: Any, densities: Any, count: int) -> Values:
    """Only the samples with the fewest densities fit."""
    fewest = densities == densities.min()
    weights, lost = np.exp(logs[fewest] - logs[fewest].max()), count - int(fewest.sum())
    return Values(
        [*compress(answers, fewest.tolist()), *[None] * lost],
        logs[fewest].tolist() + [-math.inf] * lost,
        float(weights.sum() ** 2 / np.square(weights).sum()),
    )


def _filtered(target: LazyTarget, job: Job, traces: list[Trace]) -> Iterator[Values]:
    count, swarm = job.options.samples or 0, target.load_swarm()()
    schedule = Schedule.of(target.stages, filtered=target.stepwise)
    population, step = first_population(count, schedule, True), 0
    swarm.start(count, job.options.seed or 0, schedule, Retention())
    for ask, pause in enumerate(schedule.queries):
        if (step := swarm.advance(step, pause + 1, population)) <= pause:
            raise NoWorld(int(np.flatnonzero(schedule.observations == step)[0]), count)
        traces.clear()
        swarm.columns([], alive := population.weights > 0)
        size = float(population.ledger[smc.EFFECTIVE])
        yield _values(traces, ask, np.log(population.weights[alive]).tolist(), size)

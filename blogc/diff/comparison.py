"""The course of a comparison: scout, run the native ways, score worlds, run the rest, and judge."""

from __future__ import annotations

import os
import secrets
import time as clock
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from blogc.diagnostics import InferenceError, ModelError, UsageError
from blogc.diff.effort import Effort
from blogc.diff.judging import Judgement, Questions, way_result
from blogc.diff.margins import FALSE_ALARM_RATE
from blogc.diff.probes import Probe, probes
from blogc.diff.results import DensityCheck, Report, Verdict
from blogc.diff.running import Runner
from blogc.diff.scoring import Scoring, aside, within
from blogc.diff.subject import Subject
from blogc.diff.ways import Way
from blogc.inputs import Texts
from blogc.program import Progress
from blogc.runtime.options import Options
from blogc.runtime.threads import deeply

SCOUTING = 0.08  # of the whole time
LEAST_SCOUTING_SECONDS = 3.0
SCORING = 0.03  # for each program, after its first world
WORLDS_PER_SECOND = 1  # of the whole time
VARIABLES_PER_SECOND = 100  # in all those worlds
SLOW_TO_SCORE = "numpyro"
MAX_TIME = 1e6


def compare(
    model: Any,
    *,
    seed: int | None = None,
    time: float = 60.0,
    targets: Texts = (),
    methods: Texts = (),
    threads: int | None = None,
    progress: Progress = lambda *_: None,
) -> Report:
    """Run a model in every way that applies, and compare the answers and the log densities.

    No way starts after `time` seconds, and each gets samples in proportion to it. `targets` and
    `methods` leave out the others, but the native target always runs. `progress` is told what is
    running and what share of the ways is done. With `threads=1`, everything
    runs in this process. A fault of the model raises `ModelError`.
    """
    start = clock.perf_counter()
    seed = Options(seed=seed, threads=threads, time=time).seed
    if time > MAX_TIME:
        raise UsageError(f"the time must be at most {MAX_TIME:,.0f} seconds")
    seed = secrets.randbelow(10**9) if seed is None else seed
    subject = _subject(model)
    ways = _chosen(subject.ways, targets, methods)
    steps, total = count(), 1 + len(ways) + len(_backends(ways)) * len(subject.forms)

    def announce(step: str) -> None:
        progress(step, min(1.0, next(steps) / total))

    announce("a first run")
    warnings = []
    if not subject.queries:
        warnings.append("nothing was asked, so only the evidence is compared")
        subject = subject.asking("true")
    runner = Runner(subject, seed, threads, start + time)
    probed, found = _probed(runner, time, warnings)
    questions = Questions(subject.queries, found, subject.has_evidence)
    runner = replace(runner, subject=probed)
    worlds = deeply(partial(_worlds, runner, time))

    effort = Effort(runner, questions, time, probed.world_size(worlds), announce)
    checks = _run_all(effort, ways, Scoring(probed, worlds, SCORING * time))

    runs = sorted(effort.runs, key=lambda run: ways.index(run.way))
    judgement = Judgement(runs, questions)
    rows = judgement.rows()
    results = tuple(way_result(run, rows) for run in runs)
    applicable = dict.fromkeys(r.target for r in results if r.verdict is not Verdict.UNSUITED)
    for place in judgement.unlisted:
        warnings.append(f"{questions.queries[place][0]} takes too many values to compare each")
    return Report(
        tuple(rows),
        results,
        tuple(checks),
        {
            target: own
            for target in applicable or ["native"]
            if (own := judgement.unchecked(target))
        },
        judgement.figures,
        FALSE_ALARM_RATE,
        seed,
        clock.perf_counter() - start,
        tuple(warnings),
    )


def _subject(model: Any) -> Subject:
    """A `Model` lies above this package, so its language is told by what it has."""
    if hasattr(type(model), "survey"):
        from blogc.diff.logic import LogicSubject

        return LogicSubject(model)
    from blogc.diff.blog import BlogSubject

    return BlogSubject(model)


def _run_all(effort: Effort, ways: Sequence[Way], scoring: Scoring) -> list[DensityCheck]:
    runner, backends = effort.runner, _backends(ways)
    apart = SLOW_TO_SCORE in backends and min(runner.threads or 2, os.cpu_count() or 1) > 1
    apart &= runner.subject.is_portable
    with aside(scoring, SLOW_TO_SCORE) if apart else nullcontext() as collect:
        effort.run_native([way for way in ways if way.target == "native"])
        checks = []
        for target in (target for target in backends if not (collect and target == SLOW_TO_SCORE)):
            for form in runner.subject.forms:
                effort.announce(f"{target} {form} densities")
                checks.append(scoring.check(target, form, runner.seconds_left))
        effort.run_others([way for way in ways if way.target != "native"])
        if collect:
            effort.announce(f"{SLOW_TO_SCORE} densities")
            checks += collect(runner.seconds_left)
    return checks


def _backends(ways: Sequence[Way]) -> list[str]:
    return [*dict.fromkeys(way.target for way in ways if way.target != "native")]


def _chosen(every: Sequence[Way], targets: Texts, methods: Texts) -> list[Way]:
    """With the native ways that they are compared with, which are all if none guides them."""

    def named(names: Texts, field: str) -> set[str]:
        known = dict.fromkeys(getattr(way, field) for way in every)
        wanted = [names] if isinstance(names, str) else [*names]
        for name in (name for name in wanted if name not in known):
            raise UsageError(f"unknown {field} {name!r}: choose from {', '.join(known)}")
        return {*(wanted or known)}

    on, by = named(targets, "target") | {"native"}, named(methods, "method")
    ways = [way for way in every if way.target in on and way.method in by]
    if any(way.target == "native" and way.speed for way in ways):
        return ways
    return [way for way in every if way.target == "native" or way in ways]


def _probed(runner: Runner, time: float, warnings: list[str]) -> tuple[Subject, list[Probe]]:
    """A first run, as `blogc run` would make it, finds the model's faults and places the probes."""
    subject = runner.subject
    try:
        scouted = subject.infer(
            method="auto",
            target="native",
            seed=runner.seed_for("scout"),
            threads=runner.threads,
            time=max(SCOUTING * time, LEAST_SCOUTING_SECONDS),
        )
    except InferenceError:
        if any(kind != "label" for _, kind in subject.queries):
            warnings.append("spreads are not compared, as a first run was too noisy to place them")
        return subject, []
    found = probes(scouted)
    try:
        return subject.probing(found), found
    except ModelError as error:
        warnings.append(f"spreads are not compared: {error.diagnostics[0].message}")
        return subject, []


def _worlds(runner: Runner, time: float) -> list[Any]:
    worlds = []
    room = VARIABLES_PER_SECOND * time
    for world in within(runner.subject.worlds(runner.seed_for("worlds")), SCORING * time):
        worlds.append(world)
        if (room := room - len(world.variables)) < 0 or len(worlds) >= WORLDS_PER_SECOND * time:
            break
    return worlds

"""The course of a comparison: scout, run the native ways, score worlds, run the rest, and judge."""

from __future__ import annotations

import math
import os
import secrets
import time as clock
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import count

from blogc_backends.scalar.emit import query_kinds

from blogc.diagnostics import InferenceError, ModelError, UsageError
from blogc.diff import densities
from blogc.diff.effort import Effort
from blogc.diff.judging import Judgement, Questions, way_result
from blogc.diff.margins import FALSE_ALARM_RATE
from blogc.diff.native import native_worlds
from blogc.diff.probes import Probe, probes
from blogc.diff.results import DensityCheck, Report, Verdict
from blogc.diff.running import Runner
from blogc.diff.scoring import Scoring, aside, within
from blogc.diff.subject import Subject
from blogc.diff.ways import WAYS, Way
from blogc.diff.worlds import World
from blogc.inputs import Texts
from blogc.program import Progress
from blogc.runtime.native.target import NativeTarget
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
    model: Subject,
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
    ways = _chosen(targets, methods)
    steps, total = count(), 1 + len(ways) + len(_backends(ways)) * len(densities.SCORERS)

    def announce(step: str) -> None:
        progress(step, min(1.0, next(steps) / total))

    announce("a first run")
    warnings = []
    if not model.plan.program.queries:
        warnings.append("nothing was asked, so only the evidence is compared")
        model = model.extend(queries=["true"])
    runner = Runner(model, seed, threads, start + time)
    probed, found = _probed(runner, time, warnings)
    questions = Questions(query_kinds(model.plan.program), found, bool(model.plan.evidence))
    runner = replace(runner, model=probed)
    worlds = deeply(partial(_worlds, runner, time))

    effort = Effort(runner, questions, time, _world_size(worlds, model), announce)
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


def _run_all(effort: Effort, ways: Sequence[Way], scoring: Scoring) -> list[DensityCheck]:
    runner, backends = effort.runner, _backends(ways)
    apart = SLOW_TO_SCORE in backends and min(runner.threads or 2, os.cpu_count() or 1) > 1
    with aside(scoring, SLOW_TO_SCORE) if apart else nullcontext() as collect:
        effort.run_native([way for way in ways if way.target == "native"])
        checks = []
        for target in (target for target in backends if not (collect and target == SLOW_TO_SCORE)):
            for form in densities.SCORERS:
                effort.announce(f"{target} {form} densities")
                checks.append(scoring.check(target, form, runner.seconds_left))
        effort.run_others([way for way in ways if way.target != "native"])
        if collect:
            effort.announce(f"{SLOW_TO_SCORE} densities")
            checks += collect(runner.seconds_left)
    return checks


def _backends(ways: Sequence[Way]) -> list[str]:
    return [*dict.fromkeys(way.target for way in ways if way.target != "native")]


def _chosen(targets: Texts, methods: Texts) -> list[Way]:
    """With the native ways that they are compared with, which are all if none guides them."""

    def named(names: Texts, field: str) -> set[str]:
        known = dict.fromkeys(getattr(way, field) for way in WAYS)
        wanted = [names] if isinstance(names, str) else [*names]
        for name in (name for name in wanted if name not in known):
            raise UsageError(f"unknown {field} {name!r}: choose from {', '.join(known)}")
        return {*(wanted or known)}

    on, by = named(targets, "target") | {"native"}, named(methods, "method")
    ways = [way for way in WAYS if way.target in on and way.method in by]
    if any(way.target == "native" for way in ways):
        return ways
    return [way for way in WAYS if way.target == "native"] + ways


def _probed(runner: Runner, time: float, warnings: list[str]) -> tuple[Subject, list[Probe]]:
    """A first run, as `blogc run` would make it, finds the model's faults and places the probes."""
    model = runner.model
    try:
        scouted = model.infer(
            method="auto",
            target="native",
            seed=runner.seed_for("scout"),
            threads=runner.threads,
            time=max(SCOUTING * time, LEAST_SCOUTING_SECONDS),
        )
    except InferenceError:
        if any(kind != "label" for _, kind in query_kinds(model.plan.program)):
            warnings.append("spreads are not compared, as a first run was too noisy to place them")
        return model, []
    found = probes(scouted)
    try:
        return model.extend(queries=[probe.text for probe in found]), found
    except ModelError as error:
        warnings.append(f"spreads are not compared: {error.diagnostics[0].message}")
        return model, []


def _worlds(runner: Runner, time: float) -> list[World]:
    program = runner.model.compile("native")
    target = program.runnable()
    assert isinstance(target, NativeTarget)
    worlds: list[World] = []
    room = VARIABLES_PER_SECOND * time
    with program.located():
        found = native_worlds(target, runner.model.plan.program, runner.seed_for("worlds"))
        for world in within(found, SCORING * time):
            worlds.append(world)
            if (room := room - len(world.variables)) < 0 or len(worlds) >= WORLDS_PER_SECOND * time:
                break
    return worlds


def _world_size(worlds: Sequence[World], model: Subject) -> int:
    if not worlds:
        return 2 * sum(len(each.observation) for each in model.plan.evidence)
    first = worlds[0::2][:4]  # fresh ones, of which even a slow machine finds as many
    return math.ceil(sum(len(world.variables) for world in first) / len(first))

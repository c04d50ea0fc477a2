"""A run of sequential Monte Carlo: several independent filters, whose spread gives the error.

One filter cannot tell when its particles have come to share their ancestors. Several can, as they
then disagree. Without a set number of particles, each round starts afresh with larger filters.
"""

from __future__ import annotations

import math
import queue
import time
from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import wait
from dataclasses import dataclass

import numpy as np

from blogc.diagnostics import InferenceError
from blogc.runtime import smc
from blogc.runtime.estimates import Mixing, chain_answer
from blogc.runtime.results import Answer
from blogc.runtime.runs import NoWorld, Setting
from blogc.runtime.schedule import Forgotten, Retention, Schedule, TooManyParticles
from blogc.runtime.tally import Tally, tally
from blogc.runtime.target import Swarm

FILTERS = 16
FEWEST_FILTERS = 4
FULL_SIZE = 250  # with fewer particles in all than this for each, there are fewer filters
LEAST_WORTH = 25  # of each filter, in independent samples, for its bias to be below its error
MOST_GROWTH = 8
ROUGH_EVIDENCE = 1.5  # a spread of the filters' log evidence that deserves a warning


@dataclass(slots=True)
class _Outcome:
    """Of one filter. If it lost all its particles, it has no tallies."""

    tallies: list[Tally]
    """Each has a total weight of 1."""
    sizes: list[float]
    """For each query, what the weights are worth."""
    lineages: list[float]
    """The same, counting the descendants of one first particle as one."""
    log_evidence: float = -math.inf
    densities: float = math.inf
    work: int = 0
    blame: tuple[int, int] = (0, 0)


def first_population(count: int, schedule: Schedule, mixed: bool) -> smc.Population:
    ledger = np.ones(smc.LEDGER_SIZE)
    ledger[: smc.SCALES] = 0.0
    ledger[[smc.TOTAL, smc.EFFECTIVE, smc.MIXED]] = count, count, mixed
    ledger[smc.NEXT_MOVE] = 0 if schedule.moved else math.inf
    ledger[smc.LAST_STEP] = schedule.length - 1
    places = np.arange(count, dtype=np.int64)
    founders = places * smc.MAX_PARTICLES + places
    excess = np.zeros(count, np.int64)
    return smc.Population(np.zeros(count), np.ones(count), places, founders, excess, ledger)


class FilterRun:
    method = "smc"

    def __init__(self, setting: Setting, limit: int | None, *, filtered: bool) -> None:
        assert setting.target.stages
        self._setting, self._limit, self._stages = setting, limit, setting.target.stages
        start = time.perf_counter()
        self._new_swarm = setting.target.load_swarm()
        self.compile_seconds = time.perf_counter() - start
        self._schedule = Schedule.of(self._stages, filtered=filtered)
        self._asked: dict[int, list[int]] = {}
        for query, step in enumerate(self._schedule.queries):
            self._asked.setdefault(step, []).append(query)
        self._retention = Retention()
        self._idle: queue.SimpleQueue[Swarm] = queue.SimpleQueue()
        self._outcomes: list[_Outcome] = []
        self._alive: list[_Outcome] = []
        self._answers: list[Answer] = []
        self._kinds = [kind for _, kind in setting.target.queries]
        self._progress = self._rounds()
        self.count = self.work = 0

    def advance(self) -> Iterator[bool]:
        for fit in self._progress:  # noqa: UP028 (`yield from` would close the generator)
            yield fit

    def _rounds(self) -> Iterator[bool]:
        pace, limit = self._setting.pace, self._limit
        total, largest = limit or FILTERS * pace.first_task, smc.MAX_PARTICLES
        scouted = False
        while True:
            count = (
                min(FILTERS, max(FEWEST_FILTERS, total // FULL_SIZE), total) if limit else FILTERS
            )
            count = max(count, -(-total // largest))
            sizes = [(total + number) // count for number in range(count)]
            try:
                if not scouted:  # a small filter finds out what all must remember
                    yield from self._run([min(sizes[0], pace.first_task // 4)], self._retention)
                    scouted = True
                outcomes = yield from self._run(sizes, None)
            except TooManyParticles:
                if (largest := sizes[-1] // 2) < pace.first_task // 4:
                    raise InferenceError(
                        "the particles of this model are too large for smc\n"
                        "  help: try --method mh or --method lw"
                    ) from None
                continue
            self._take(outcomes, total)
            size = self.effective_size()
            if limit or (size == 0 and self.work > pace.search_work):
                return
            yield True
            total *= min(MOST_GROWTH, max(2, math.ceil(1.3 * pace.goal / max(size, 1))))

    def _run(
        self, sizes: list[int], shared: Retention | None
    ) -> Generator[bool, None, list[_Outcome]]:
        setting = self._setting
        seeds = [setting.seed_for("filter", sum(sizes), number) for number in range(len(sizes))]
        running = [
            setting.pool.submit(self._filter, size, seed, shared or self._retention.copy())
            for size, seed in zip(sizes, seeds, strict=True)
        ]
        try:
            for number, task in enumerate(running):
                while not wait([task], timeout=0.2).done:
                    yield False
                task.result()
                if self._limit and not shared:
                    self.count = sum(sizes[: number + 1])
        finally:
            for task in running:
                task.cancel()
        return [task.result() for task in running]

    def _filter(self, count: int, seed: int, retention: Retention) -> _Outcome:
        try:
            swarm = self._idle.get_nowait()
        except queue.Empty:
            swarm = self._new_swarm()
        before: Counter[str] = Counter()
        try:
            while True:
                try:
                    swarm.start(count, seed, self._schedule, retention)
                    return self._attempt(swarm, count)
                except Forgotten as miss:
                    retention.learn(miss, self._schedule, before)
        finally:
            self._idle.put(swarm)

    def _attempt(self, swarm: Swarm, count: int) -> _Outcome:
        schedule, setting, work = self._schedule, self._setting, swarm.work
        population = first_population(count, schedule, self._stages.mixed)
        queries = len(schedule.queries)
        outcome = _Outcome([Tally()] * queries, [0.0] * queries, [0.0] * queries)
        stride = max(1, setting.pace.task_work // count)  # short enough to be interrupted
        step = 0
        for pause in sorted({*self._asked, schedule.length - 1}):
            while step <= pause:
                goal = min(pause + 1, step + stride)
                if (step := swarm.advance(step, goal, population)) < goal or setting.over.is_set():
                    return _Outcome(
                        [], [], [], work=swarm.work - work, blame=(step, swarm.blame[1])
                    )
            self._answer(swarm, self._asked.get(pause, []), population, outcome)
        outcome.log_evidence = population.ledger[smc.LOG_EVIDENCE]
        outcome.densities, outcome.work = population.ledger[smc.DENSITIES], swarm.work - work
        return outcome

    def _answer(
        self, swarm: Swarm, queries: list[int], population: smc.Population, outcome: _Outcome
    ) -> None:
        if not queries:
            return
        alive = population.weights > 0
        weights = population.weights[alive]
        weights /= weights.sum()
        size = lineages = float(population.ledger[smc.EFFECTIVE])
        if any(self._schedule.dated[query] for query in queries):
            shares = np.bincount(population.founders[alive] // smc.MAX_PARTICLES, weights)
            lineages = 1 / float(np.square(shares).sum())
        for query, column in zip(queries, swarm.columns(queries, alive), strict=True):
            outcome.tallies[query] = tally(column, self._kinds[query], weights)
            outcome.sizes[query] = size
            outcome.lineages[query] = lineages if self._schedule.dated[query] else size

    def _take(self, outcomes: list[_Outcome], total: int) -> None:
        """Filters count equally. One that met more densities than another has missed a world."""
        self._outcomes, self.count = outcomes, total
        self.work += sum(outcome.work for outcome in outcomes)
        fewest = min(outcome.densities for outcome in outcomes)
        self._alive = [each for each in outcomes if each.densities == fewest < math.inf]
        self._answers = []
        for query, (text, _) in enumerate(self._setting.target.queries if self._alive else ()):
            size = sum(each.sizes[query] for each in self._alive) / len(self._alive)
            constant = Mixing(0.0, sum(each.lineages[query] for each in self._alive), 1.0)
            tallies = [[each.tallies[query].scaled(size)] for each in self._alive]
            self._answers.append(
                chain_answer(text, tallies, np.full((len(tallies), 1), size), constant)
            )

    def effective_size(self) -> float:
        return min((answer.ess for answer in self._answers), default=self.count * bool(self._alive))

    def answers(self) -> list[Answer]:
        if not self._alive:
            raise NoWorld(max(outcome.blame for outcome in self._outcomes)[1], self.count)
        return self._answers

    def doubt(self) -> str:
        if not self._outcomes:
            return "the filters did not reach the end of the evidence"
        if self._alive and (lost := len(self._outcomes) - len(self._alive)):
            return f"{lost} of {len(self._outcomes)} filters lost all their particles"
        for answer, dated in zip(self._answers, self._schedule.dated, strict=False):
            if answer.ess < LEAST_WORTH * len(self._outcomes):
                cause = "have too few ancestors" if dated else "are too few"
                return f"the particles {cause} to answer {answer.query}"
        return ""

    def caveat(self) -> str:
        spread = float(np.std([outcome.log_evidence for outcome in self._alive]))
        if spread <= ROUGH_EVIDENCE:
            return ""
        return f"with so few particles, the log evidence may be {spread**2 / 2:.0f} too low"

    def log_evidence(self) -> float | None:
        logs = [outcome.log_evidence for outcome in self._alive]
        return float(np.logaddexp.reduce(logs)) - math.log(len(self._outcomes)) if logs else None

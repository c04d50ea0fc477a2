"""A run of independent samples: likelihood weighting or rejection."""

from __future__ import annotations

import math
import queue
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace

from blogc.diagnostics import UsageError
from blogc.runtime import engines
from blogc.runtime.estimates import describe, weighted_error
from blogc.runtime.results import Answer
from blogc.runtime.runs import NoWorld, Setting
from blogc.runtime.tally import Summary, summarise
from blogc.runtime.target import Sampler

ENGINES = {"lw": engines.likelihood_weighting, "rejection": engines.rejection}


class WeightedRun:
    """Tasks have their own seeds and are merged in order, whichever thread ran them."""

    def __init__(self, setting: Setting, method: str, limit: int | None) -> None:
        self.method, self._setting, self._limit = method, setting, limit
        self._kinds = [kind for _, kind in setting.target.queries]
        self._summary = Summary.empty(self._kinds)
        self._blame = (0, -1)
        start = time.perf_counter()
        self._new_sampler = setting.target.load([ENGINES[method]], chain=False)
        self.compile_seconds = time.perf_counter() - start
        self._idle: queue.SimpleQueue[Sampler] = queue.SimpleQueue()
        self._progress = self._merge_tasks()

    @property
    def count(self) -> int:
        return self._summary.count

    @property
    def work(self) -> int:
        return self._summary.work

    @property
    def effective_weights(self) -> float:
        """The effective size of the weights alone, whatever the queries."""
        return self._summary.effective_size

    def advance(self) -> Iterator[bool]:
        for _ in self._progress:
            searched = self._limit is None and self.work > self._setting.pace.search_work
            if self._summary.weight == 0.0 and searched:
                break
            yield True

    def _merge_tasks(self) -> Iterator[None]:
        setting = self._setting
        running: deque[Future[tuple[Summary, tuple[int, int]]]] = deque()
        left = math.inf if self._limit is None else self._limit
        size = largest = setting.pace.first_task
        task = 0
        while left or running:
            # The first task runs alone, as its work sets the size of the rest.
            while left and len(running) < (2 * setting.threads if self.count else 1):
                count = int(min(size, left))
                running.append(setting.pool.submit(self._run, count, setting.seed_for(task)))
                task, left, size = task + 1, left - count, min(2 * size, largest)
            part, blame = running.popleft().result()
            if not self.count:
                affordable = setting.pace.task_work * part.count // part.work
                largest = max(1, min(setting.pace.largest_task, affordable))
                size = min(8 * size, largest)
            self._summary.add(part)
            if self.method == "rejection":
                self.refuse_densities()
            self._blame = max(self._blame, blame)
            yield

    def refuse_densities(self) -> None:
        if 0 < self._summary.densities < math.inf:
            raise UsageError(
                "rejection cannot match continuous evidence, nor weigh names: use --method lw"
            )

    def _run(self, count: int, seed: int) -> tuple[Summary, tuple[int, int]]:
        try:
            sampler = self._idle.get_nowait()
        except queue.Empty:
            sampler = self._new_sampler()
        summary = Summary.empty(self._kinds)
        before = sampler.work
        for samples in sampler.run(ENGINES[self.method], count, seed):
            summary.add(summarise(samples, self._kinds))
        summary.work, blame = sampler.work - before, sampler.blame
        self._idle.put(sampler)
        return summary, blame

    def effective_size(self) -> float:
        run = self._summary
        sizes = (weighted_error(tally, run)[1] for tally in run.tallies)
        return min(sizes, default=run.effective_size) if run.weight else 0.0

    def answers(self) -> list[Answer]:
        run = self._summary
        if run.weight == 0.0:
            raise NoWorld(self._blame[1], self.count)
        answers = []
        for (text, _), tally in zip(self._setting.target.queries, run.tallies, strict=True):
            mcse, ess = weighted_error(tally, run)
            answers.append(replace(describe(text, tally, run.weight), mcse=mcse, ess=ess))
        return answers

    def doubt(self) -> str:
        return ""

    def caveat(self) -> str:
        return ""

    def log_evidence(self) -> float | None:
        run = self._summary
        return run.log_scale + math.log(run.weight / run.count) if run.weight else None

"""Shares the time among the ways.

Numbers of samples follow from the size of a world, each way's nominal speed, and the efficiency of
its guide. Clocks play no part unless a run is far slower than planned, so a seed fixes the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from blogc.diff.judging import LONGER, Judgement, Questions, guide_of
from blogc.diff.results import Verdict
from blogc.diff.running import Run, Runner, stopped, too_slow
from blogc.diff.ways import WAYS, Way

SMALLEST_WORLD = 8  # a sample costs as much as this many variables more than it has
LARGEST_STEP = 40  # variables, as a native chain evaluates only what a step changes
FEWEST_SAMPLES = 64
TIMED_VARIABLES = 1_500  # in the short run that times a slow target
FAR_SLOWER = 4  # than its nominal speed, from which the measured one counts
WEAK_REFERENCE = 4_000  # effective samples, below which the best native ways run again
PROMISING = 20  # effective samples, from which that is worth while
SECOND_RUNS = {"auto": (10, 10), "lazy": (8, 3)}  # of the best two, in times their first samples
LEAST_EXACT_SECONDS = 3.0
SIZE_PER_SECOND = 1_000  # of the whole time: the effective size that is enough for any way

# Shares of the whole time.
SLOW_WAYS = 0.07  # for all of those whose targets are checked already
UNCHECKED = 0.05  # for a slow way whose target is not
MOST_UNCHECKED = 0.3  # for any such way that needs it


@dataclass(slots=True)
class Effort:
    runner: Runner
    questions: Questions
    time: float
    world_size: int
    announce: Callable[[str], None]
    runs: list[Run] = field(default_factory=list)
    _slow_seconds: float = 0.0
    _slowness: dict[str, int] = field(default_factory=dict)
    _refusals: dict[tuple[str, str], Exception | None] = field(default_factory=dict)

    def run_native(self, ways: Sequence[Way]) -> None:
        runs = {way: self._native(way, way.share * self.time) for way in ways}
        for form, factors in SECOND_RUNS.items():
            sampled = (run for way, run in runs.items() if way.speed and way.form == form)
            best = sorted(sampled, key=lambda run: -_least_size(run))
            for first, factor in zip(best, factors, strict=False):
                size = _least_size(first)
                promises = first is best[0] or size >= PROMISING
                if promises and (size < WEAK_REFERENCE or first.reason):
                    second = self._native(first.way, factor * first.way.share * self.time)
                    kept = second if second.posterior else first
                    runs[first.way] = replace(kept, seconds=first.seconds + second.seconds)
        self.runs += runs.values()

    def run_others(self, ways: Sequence[Way]) -> None:
        slow = sorted((way for way in ways if way.is_slow), key=self._seconds_needed)
        for way in [*(way for way in ways if not way.is_slow), *slow]:
            self.announce(way.name)
            self.runs.append(next(self._obstacles(way), None) or self._other(way))

    def _native(self, way: Way, seconds: float) -> Run:
        self.announce(way.name)
        if way.speed is None:
            return self.runner.timed(way, max(seconds, LEAST_EXACT_SECONDS))
        samples = max(FEWEST_SAMPLES, _rounded(seconds * self._rate(way)))
        return self.runner.counted(way, samples, seconds)

    def _obstacles(self, way: Way) -> Iterator[Run]:
        """What rules a way out before it runs."""
        guide = guide_of(way, self.runs)
        if guide and guide.verdict is Verdict.UNSUITED:
            yield replace(guide, way=way, seconds=0.0)
        if guide and (refusal := self._refusal(way)):
            yield stopped(way, refusal)
        if guide and self._samples_needed(way) == math.inf:
            yield Run(way, reason=f"even the far longer run of {guide.way.name} is too noisy")

    def _refusal(self, way: Way) -> Exception | None:
        if (key := (way.target, way.form)) not in self._refusals:
            self._refusals[key] = None
            try:
                self.runner.subject.load(*key)
            except Exception as error:
                self._refusals[key] = error
        return self._refusals[key]

    def _other(self, way: Way) -> Run:
        unchecked = bool(Judgement(self.runs, self.questions).unchecked(way.target))
        usual = self.time * max(way.share, UNCHECKED * unchecked * way.is_slow)
        if way.speed is None:
            return self.runner.timed(way, self.time * MOST_UNCHECKED if unchecked else usual)
        most = self.time * (MOST_UNCHECKED if unchecked else SLOW_WAYS)
        if way.is_slow and not unchecked:
            most -= self._slow_seconds
        fewest = self._samples_needed(way)
        if way.is_slow and self._seconds_needed(way) <= most and way.target not in self._slowness:
            self._slowness[way.target] = self._measured_slowness(way.target)
        safe, rate = way.errors.spare * fewest, self._rate(way)
        if safe / rate > most:
            return too_slow(way, safe, safe / rate)
        enough = SIZE_PER_SECOND * self.time / self._efficiency(way)
        samples = _rounded(max(safe, min(enough, min(usual, most) * rate)))
        self._slow_seconds += way.is_slow * (not unchecked) * samples / rate
        return self.runner.counted(way, samples, max(usual, samples / rate), fewest)

    def _measured_slowness(self, target: str) -> int:
        """Matrices and large sets cost far more than their number of variables says.

        The same short run is made twice, as the first compiles. The factor is a power of 2.
        """
        way = next(
            way for way in WAYS if way.is_slow and (way.target, way.method) == (target, "lw")
        )
        samples = math.ceil(TIMED_VARIABLES / (self.world_size + SMALLEST_WORLD))
        *_, run = (self.runner.counted(way, samples, self.time) for _ in range(2))
        seconds = run.posterior.seconds["infer"] if run.posterior else run.seconds
        factor = seconds * self._rate(way) / samples
        return 1 << round(math.log2(factor)) if factor > FAR_SLOWER else 1

    def _rate(self, way: Way) -> float:
        """Samples a second."""
        assert way.speed
        incremental = (way.target, way.form) == ("native", "auto") and way.method in ("mh", "gibbs")
        size = min(self.world_size, LARGEST_STEP) if incremental else self.world_size
        slowness = self._slowness.get(way.target, 1) if way.is_slow else 1
        return way.speed / (size + SMALLEST_WORLD) / slowness

    def _efficiency(self, way: Way) -> float:
        """Effective samples for each sample, on the hardest query that its guide can answer."""
        guide = guide_of(way, self.runs)
        if guide is None or guide.posterior is None or guide.reason:
            return 0.0
        sizes = [answer.ess for answer in guide.posterior if answer.ess >= way.errors.least_size]
        return min(sizes, default=0.0) / guide.posterior.samples

    def _samples_needed(self, way: Way) -> float:
        guide, efficiency = guide_of(way, self.runs), self._efficiency(way)
        if not (efficiency and guide and guide.posterior):
            return math.inf
        guided = way.errors.least_guided_size / efficiency
        is_short = way.errors.spare * guided * LONGER <= guide.posterior.samples
        return guided if is_short else way.errors.least_size / efficiency

    def _seconds_needed(self, way: Way) -> float:
        return way.errors.spare * self._samples_needed(way) / self._rate(way)


def _least_size(run: Run) -> float:
    return min(answer.ess for answer in run.posterior) if run.posterior else -1.0


def _rounded(samples: float) -> int:
    return max(1, int(float(f"{samples:.2g}")))

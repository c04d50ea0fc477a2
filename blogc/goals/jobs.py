"""How long to sample and by what method, on whichever target a question is given to."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from blogc.diagnostics import NOWHERE, InferenceError, ModelError
from blogc.ir.circuit import Circuit
from blogc.ir.terms import Ungroundable
from blogc.logic.effort import tick
from blogc.runtime.chains import CHAIN_METHODS, ChainRun
from blogc.runtime.choice import choose
from blogc.runtime.inference import Progress, infer
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import Clock, NoWorld, Pace, Run, Setting
from blogc.runtime.target import Column, Engine, Sampler, Samples, Target

FEW_SAMPLES = 2_000  # which take less time to resolve than to prepare for
MOST_AT_ONCE = 1 << 18
PATIENCE = 50  # times the work of a search for one world, that rejection may spend on a task


@dataclass(frozen=True)
class Job:
    options: Options
    progress: Progress = lambda *_: None
    accepted: bool = False
    """The samples count only the worlds that rejection keeps."""
    burn_in: int | None = None
    nested: bool = False
    """It is one of many, as a clause asks for it in each world."""
    lazy: bool = False
    """It must not be grounded."""
    tap: Callable[[Samples], None] | None = None
    """Is shown every sample."""

    @property
    def is_long(self) -> bool:
        return (self.options.samples or FEW_SAMPLES) >= FEW_SAMPLES

    def run(self, target: Target, pace: Pace) -> Posterior:
        target = self._wrapped(target, pace)
        return infer(target, self.options, self._report, pace, self._begin)

    def on_bits(self, circuit: Circuit) -> Posterior:
        from blogc.ground.bits import infer_bits

        def wrap(target: Any) -> Any:
            return self._wrapped(target, target.pace)

        return infer_bits(circuit, self.options, self._report, wrap)

    def on_families(self, circuit: Circuit) -> Posterior:
        from blogc.analysis.plan import plan
        from blogc.ground.lowering import VERDICT, lower
        from blogc.program import Program
        from blogc.runtime.runs import NATIVE

        start = time.perf_counter()
        for located in (False, True):  # code that can place a fault is not shared with others
            program = Program.of(plan(lower(circuit, located=located)), "native", VERDICT)
            try:
                with program.located():
                    posterior = self.run(program.runnable(), NATIVE)
                break
            except ModelError as error:
                if error.diagnostics[0].span is not NOWHERE:
                    raise
                reason = error.diagnostics[0].message
        else:
            raise Ungroundable(reason)  # the resolver can tell where
        sampling = posterior.seconds["infer"]
        seconds = {"compile": time.perf_counter() - start - sampling, "infer": sampling}
        return replace(posterior, seconds=seconds)

    def _report(self, method: str, share: float) -> None:
        tick(0)  # an interrupt goes to the thread that waits for this one
        self.progress(method, share)

    def _wrapped(self, target: Any, pace: Pace) -> Any:
        if self.accepted:
            target = _Altered(target, partial(_keeping, pace.search_work))
        return _Altered(target, partial(_tapped, self.tap)) if self.tap else target

    def _begin(self, setting: Setting, options: Options, clock: Clock) -> tuple[Run, Run | None]:
        if self.burn_in is None or options.method not in CHAIN_METHODS:
            return choose(setting, options, clock)
        run = ChainRun(setting, options.samples, options.method, burn_in=self.burn_in)
        clock.compiling += run.compile_seconds
        return run, None


@dataclass(frozen=True)
class _Altered:
    """A target, or one of its samplers, which runs through a function."""

    inner: Any
    through: Callable[[Sampler, Engine, int, int], Iterator[Samples]]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Any]:
        make = self.inner.load(engines, chain=chain)
        return lambda: _Altered(make(), self.through)

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        return self.through(self.inner, engine, count, seed)


def _tapped(
    tap: Callable[[Samples], None], sampler: Sampler, engine: Engine, count: int, seed: int
) -> Iterator[Samples]:
    for samples in sampler.run(engine, count, seed):
        tap(samples)
        yield samples


def _keeping(
    search_work: int, sampler: Sampler, engine: Engine, count: int, seed: int
) -> Iterator[Samples]:
    """Goes on until it has kept the number of worlds asked for."""
    kept = tried = 0
    before = sampler.work
    while kept < count:
        work = sampler.work - before
        if work > search_work and not kept:
            raise NoWorld(sampler.blame[1], tried)
        if work > PATIENCE * search_work:
            raise InferenceError(
                f"rejection kept only {kept:,} of {tried:,} worlds: the evidence is too "
                "improbable\n  help: use likelihood weighting or Metropolis-Hastings"
            )
        size = min(MOST_AT_ONCE, (count - kept) * (tried + 1) // (kept + 1) + 1, 8 * tried + count)
        for samples in sampler.run(engine, size, (seed + tried) % 2**63):
            if take := min(len(samples.log_weights), count - kept):
                yield _first(samples, take)
            kept += take
        tried += size


def _first(samples: Samples, count: int) -> Samples:
    columns = [Column(column.words[:count], column.decode) for column in samples.columns]
    return Samples(samples.log_weights[:count], samples.densities[:count], columns, count)

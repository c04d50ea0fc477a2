"""A run of several Markov chains, each kept as the tallies of its batches."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from blogc.runtime import engines
from blogc.runtime.estimates import Mixing, chain_answer, mobility, moment_mixing
from blogc.runtime.results import Answer
from blogc.runtime.runs import NoWorld, Setting
from blogc.runtime.tally import Moments, Tally, tally
from blogc.runtime.target import Sampler, Snapshot

CHAIN_METHODS = ("mh", "nuts", "gibbs")
CHAINS = 8
BATCHES = 20  # when there are twice as many, neighbours merge
WARM_UP = 0.2  # the share of each chain that is left out
MAX_RHAT = 1.05
SLOW, STUCK = 0.5, 0.05  # of `mobility`
APART = "the chains are stuck at different values of some variable"


@dataclass(slots=True)
class Batch:
    tallies: list[Tally]
    log_joint: Moments = field(default_factory=Moments)
    last: Snapshot = field(default_factory=dict)

    def add(self, other: Batch) -> Batch:
        self.last = other.last
        self.log_joint += other.log_joint
        for own, theirs in zip(self.tallies, other.tallies, strict=True):
            own.add(theirs)
        return self


class ChainRun:
    warm_up = WARM_UP

    def __init__(
        self,
        setting: Setting,
        limit: int | None,
        method: str = "mh",
        chains: int = CHAINS,
        *,
        burn_in: int | None = None,
    ) -> None:
        """A `burn_in` is a number of steps that each chain takes first, in place of `warm_up`.

        They are not recorded, and are no part of `limit` or `count`.
        """
        self._setting, self._limit, self.method = setting, limit, method
        self._engine = engines.gibbs if method == "gibbs" else engines.metropolis_hastings
        self._burn_in = burn_in or 0
        if burn_in is not None:
            self.warm_up = 0.0
        self._kinds = [kind for _, kind in setting.target.queries]
        start = time.perf_counter()
        make = setting.target.load([engines.start_chain, self._engine], chain=True)
        self.compile_seconds = time.perf_counter() - start
        self._samplers = [make() for _ in range(min(chains, limit or chains))]
        self._chains: list[list[Batch]] = [[] for _ in self._samplers]
        self._judged: tuple[int, list[Answer], Mixing] | None = None
        self._mobility = 1.0
        self._progress = self._run_batches()
        self._taken = self.count = 0  # steps, with and without the burn-in

    @property
    def work(self) -> int:
        return sum(sampler.work for sampler in self._samplers)

    def advance(self) -> Iterator[bool]:
        for fit in self._progress:  # noqa: UP028 (`yield from` would close the generator)
            yield fit

    def _run_batches(self) -> Iterator[bool]:
        yield from self._start()
        chains = len(self._chains)
        yield from self._walk([self._burn_in] * chains, [None] * chains)
        if self._limit is not None:
            batches = min(BATCHES, self._limit // chains)
            edges = [self._limit * i // (batches * chains) for i in range(batches * chains + 1)]
            for lengths in np.diff(edges).reshape(batches, chains).tolist():
                yield from self._extend(lengths)
            return
        length = self._setting.pace.first_task // 4
        while True:
            while len(self._chains[0]) < 2 * BATCHES:
                yield from self._extend([length] * chains)
                if len(self._chains[0]) in (3 * BATCHES // 2, 2 * BATCHES):
                    yield True
            for chain in self._chains:
                chain[:] = [a.add(b) for a, b in zip(chain[::2], chain[1::2], strict=True)]
            length *= 2

    def _start(self) -> Iterator[bool]:
        """Find each chain a first world, in turn and with the same patience for each."""
        setting = self._setting
        patience = setting.pace.search_work // setting.pace.chain_cost
        for number, sampler in enumerate(self._samplers):
            tried, tries = 0, 1
            while not setting.pool.submit(self._try, sampler, tries, (number, tried)).result():
                tried += tries
                if sampler.work > patience and number == 0:
                    raise NoWorld(sampler.blame[1], tried)
                tries = min(tried, 1 + setting.pace.task_work * tried // sampler.work)
                yield False

    def _try(self, sampler: Sampler, tries: int, place: tuple[int, int]) -> bool:
        seed = self._setting.seed_for("start", *place)
        return bool(next(sampler.run(engines.start_chain, tries, seed)).done)

    def _extend(self, lengths: list[int]) -> Iterator[bool]:
        """Add a batch to each chain."""
        batches = [Batch([Tally() for _ in self._kinds]) for _ in lengths]
        yield from self._walk(lengths, batches)
        for chain, batch, sampler in zip(self._chains, batches, self._samplers, strict=True):
            batch.last = sampler.snapshot()
            chain.append(batch)
        yield False

    def _walk(self, lengths: list[int], batches: Sequence[Batch | None]) -> Iterator[bool]:
        """Step the chains, in tasks short enough to be interrupted."""
        while any(lengths):
            affordable = self._setting.pace.task_work * (self._taken + 1) // self.work
            steps = [min(length, affordable // 4 + 1) for length in lengths]
            list(self._setting.pool.map(self._step, range(len(steps)), steps, batches))
            lengths = [length - done for length, done in zip(lengths, steps, strict=True)]
            self._taken += sum(steps)
            self.count += sum(steps) if batches[0] else 0
            if any(lengths):
                yield False

    def _step(self, chain: int, steps: int, batch: Batch | None) -> None:
        seed = self._setting.seed_for("chain", chain, self._taken)
        for samples in self._samplers[chain].run(self._engine, steps, seed):
            if batch is None:
                continue
            ones = np.ones(samples.done)
            columns = zip(samples.columns, self._kinds, strict=True)
            tallies = [tally(column, kind, ones) for column, kind in columns]
            batch.add(Batch(tallies, Moments.of(samples.log_weights, ones)[0]))

    def _judge(self) -> tuple[list[Answer], Mixing]:
        """The answers, and how well the log probability of the whole world mixes."""
        if self._judged is None or self._judged[0] != self.count:
            kept = [chain[int(self.warm_up * len(chain)) :] for chain in self._chains]
            joints = [[batch.log_joint for batch in chain] for chain in kept]
            steps = np.array([[joint.weight for joint in chain] for chain in joints])
            world = moment_mixing(joints) or Mixing(0.0, float(steps.sum()), 1.0)
            if world.mcse == math.inf:
                world = replace(world, rhat=math.inf)
            self._mobility = mobility([[batch.last for batch in chain] for chain in kept])
            if self._mobility < SLOW:
                world = replace(world, ess=min(world.ess, len(kept) + self._mobility * steps.size))
            answers = [
                chain_answer(text, [[b.tallies[i] for b in chain] for chain in kept], steps, world)
                for i, (text, _) in enumerate(self._setting.target.queries)
            ]
            self._judged = self.count, answers, world
        return self._judged[1:]

    def effective_size(self) -> float:
        if not self._chains[0]:
            return 0.0
        answers, world = self._judge()
        return min((answer.ess for answer in answers), default=world.ess)

    def answers(self) -> list[Answer]:
        return self._judge()[0]

    def doubt(self) -> str:
        if not self._chains[0]:
            return "the chains did not get started, or are still warming up"
        answers, world = self._judge()
        if self._mobility < STUCK and any(answer.mcse == 0.0 for answer in answers):
            return APART
        judged = [(answer.rhat or 1.0, answer.query) for answer in answers]
        rhat, subject = max([*judged, (world.rhat, "which worlds are likely")])
        return f"the chains disagree about {subject} (R-hat {rhat:.2f})" if rhat > MAX_RHAT else ""

    def caveat(self) -> str:
        self._judge()
        return f"{APART}: answers that depend on it may be wrong" if self._mobility < STUCK else ""

    def log_evidence(self) -> float | None:
        return None

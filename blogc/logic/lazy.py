"""A logic program as a target of the engines, resolved afresh in each world."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from blogc.analysis.stages import Stages
from blogc.logic.machine import Machine
from blogc.logic.questions import Question
from blogc.logic.readings import Reading
from blogc.logic.sampling import log_density
from blogc.logic.scene import SELECTION
from blogc.logic.traces import NOTHING, Dice, Trace, Tree
from blogc.runtime.replay.columns import column
from blogc.runtime.runs import Pace
from blogc.runtime.target import MAX_WATCHED, Column, Engine, Kind, Sampler, Samples, Snapshot

if TYPE_CHECKING:
    from blogc.runtime.target import Swarm

PACE = Pace(10_000, 64, 100_000, 300_000, 5_000_000, 1, parallel=False, largest_task=1 << 15)
FRESH_TRIES = 4
Watch = Callable[[Sequence[Trace]], None]


@dataclass
class LazyTarget:
    machine: Machine
    question: Question
    readings: Sequence[Reading]
    tree: Tree
    watch: Watch = lambda _: None
    """Is shown the worlds that an engine records, in order."""
    stepwise: bool = False
    """Each ask belongs to the observation at its own place."""
    missed: bool = field(default=False, init=False)
    densities: float = field(default=math.inf, init=False)
    name, form, notes = "native", "lazy", ()

    @property
    def queries(self) -> list[tuple[str, Kind]]:
        return [(reading.text, reading.kind) for reading in self.readings]

    @property
    def stages(self) -> Stages:
        count = len(self.question.evidence)
        times = [reading.ask + 1 if self.stepwise else count for reading in self.readings]
        oldest = times if self.stepwise else [0] * len(times)
        return Stages(range(count), times, oldest, (), 1, causal=self.stepwise, mixed=True)

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        return lambda: LazyWorld(self)

    def load_swarm(self) -> Callable[[], Swarm]:
        from blogc.logic.swarm import LazySwarm

        return lambda: LazySwarm(self)

    def columns(self, traces: Sequence[Trace], queries: Sequence[int]) -> list[Column]:
        """Worlds repeat, so each is read once."""
        self.watch(traces)
        places: dict[Trace, int] = {}
        order = np.array([places.setdefault(trace, len(places)) for trace in traces], np.int64)
        self.densities = min([self.densities, *(trace.densities for trace in places)])
        found = []
        for reading in map(self.readings.__getitem__, queries):
            values = [reading.of(t.answers[reading.ask]) for t in places if t.answers is not None]
            own = column(values, reading.kind)
            found.append(Column(own.words[order], own.decode))
        return found


class LazyWorld:
    """A key has one law, so a value that is kept has the same probability in both worlds."""

    def __init__(self, target: LazyTarget) -> None:
        self._target, self._dice, self._world = target, Dice(), target.tree.world
        self._current = self._proposed = self._shortlisted = Trace(self._dice)
        self._picked: list[Hashable] = []
        self.work, self.blame = 0, (0, 0)

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        if count == 0:
            return
        self._dice.seed(seed)
        self._traces: list[Trace] = []
        self._log_weights: list[float] = []
        done = engine(self, count)
        densities = np.array([trace.densities for trace in self._traces], np.int64)
        columns = self._target.columns(self._traces, range(len(self._target.readings)))
        yield Samples(np.array(self._log_weights, np.float64), densities, columns, done)

    def snapshot(self) -> Snapshot:
        return dict(islice(self._current.latents.items(), MAX_WATCHED))

    def random(self) -> float:
        return self._dice.random() or 0.5

    def generate(self) -> float:
        self._current = trace = self._world(self._dice)
        self.work += trace.work
        if trace.answers is None or trace.missed:
            self._note(trace)
        return trace.log_weight

    def record(self, log_weight: float) -> bool:
        self._traces.append(self._current)
        self._log_weights.append(log_weight)
        return True

    def size(self) -> int:
        return len(self._proposed.latents)

    def pick(self, index: int) -> None:
        self._picked.append([*self._current.latents][index])

    def redraw(self) -> float:
        kept = self._current.latents.copy()
        for key in self._picked:
            kept.pop(key, None)
        log_ratio = self._propose(kept)
        return (
            log_ratio if all(map(self._proposed.latents.__contains__, self._picked)) else -math.inf
        )

    def regenerate(self) -> float:
        """The first of a few that fits. Each world's chance of that has the same extra factor."""
        for _ in range(FRESH_TRIES - 1):
            log_ratio = self._propose(NOTHING)
            if self._proposed.answers is not None:
                return log_ratio
        return self._propose(NOTHING)

    def accept(self) -> None:
        self._current = self._proposed
        self._picked.clear()

    def revert(self) -> None:
        self._proposed = self._current
        self._picked.clear()

    def log_joint(self) -> float:
        return self._current.log_joint

    def focus(self, index: int, most: int) -> int:
        self._key, now = [*self._current.latents.items()][index]
        self._law = law = self._current.laws[index]
        if law.family != SELECTION or len(law.params) > most:
            return 0
        self._values = [now, *(place for place, p in enumerate(law.params) if p and place != now)]
        return len(self._values)

    def assign(self, number: int) -> float:
        latents, new = self._current.latents, self._values[number]
        prior = log_density(self._law, new) - log_density(self._law, latents[self._key])
        return prior + self._propose(latents | {self._key: new})

    def shortlist(self, proposed: bool) -> None:
        self._shortlisted = self._proposed if proposed else self._current

    def recall(self) -> None:
        self._current = self._proposed = self._shortlisted

    def _propose(self, kept: Any) -> float:
        old = self._current
        self._proposed = new = self._world(self._dice, kept)
        self.work += new.work
        if new.answers is None or new.missed:
            self._note(new)
        if new.answers is None or old.answers is None:
            return -math.inf if new.answers is None else math.inf
        if new.densities != old.densities:  # a point mass outweighs any density
            return math.inf if new.densities < old.densities else -math.inf
        return new.log_weight - old.log_weight

    def _note(self, trace: Trace) -> None:
        self._target.missed |= trace.missed
        if trace.answers is None and trace.reached > self.blame[0]:
            self.blame = trace.reached, trace.reached

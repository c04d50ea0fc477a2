"""`pyro.infer.Importance`, which takes any model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from blogc.runtime.arrays.program import ArrayProgram, Batch
from blogc.runtime.arrays.target import ArrayTarget
from blogc.runtime.inference import Progress, infer
from blogc.runtime.options import Options
from blogc.runtime.replay.target import ReplayTarget
from blogc.runtime.replay.world import BACKEND_LOCK, faults_of
from blogc.runtime.results import Posterior
from blogc.runtime.runs import Pace
from blogc.runtime.target import Engine, Sampler, Samples, Snapshot

PACE = Pace(1_000, 16, 100, 0, 10_000, 1, parallel=False)  # work is counted in worlds


def by_importance(target: ReplayTarget, options: Options, progress: Progress) -> Posterior:
    own = _ImportanceTarget(target.name, target.model, target.queries, None)
    return infer(own, options, progress, PACE)


def by_importance_on_arrays(
    program: ArrayProgram, options: Options, progress: Progress
) -> Posterior:
    return infer(_OneAtATime(program, 1), options, progress, PACE)


class _OneAtATime(ArrayTarget):
    @cached_property
    def draw(self) -> Callable[[int], Batch]:
        worlds: Any = self.program.worlds
        return worlds.by_importance  # type: ignore[no-any-return]


@dataclass(frozen=True)
class _ImportanceTarget(ReplayTarget):
    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        return lambda: _Importance(self)


class _Importance:
    def __init__(self, target: ReplayTarget) -> None:
        self._target, self.work, self.blame = target, 0, (0, -1)

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        from pyro.infer import Importance

        from blogc.runtime.backend import traces

        target, stopping = self._target, traces.Stopping()
        importance = Importance(stopping.model(target.model), num_samples=count)
        with BACKEND_LOCK, faults_of(target.model), target.backend.seeded(seed):
            # Its `run` would fail if no world were possible.
            found = traces.samples(importance._traces(), target.queries)
        self.work, self.blame = self.work + count, stopping.blame
        yield found

    def snapshot(self) -> Snapshot:
        return {}

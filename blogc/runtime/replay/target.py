"""A Pyro or NumPyro program as the drivers see it."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from blogc.analysis.stages import Stages
from blogc.runtime.replay.laws import Backend
from blogc.runtime.replay.swarm import ReplaySwarm
from blogc.runtime.replay.world import ReplayWorld
from blogc.runtime.target import Engine, Kind, Sampler, Swarm


@dataclass(frozen=True)
class ReplayTarget:
    name: str
    model: Callable[[], dict[str, Any]]
    queries: Sequence[tuple[str, Kind]]
    stages: Stages | None
    """If the program offers its evidence and queries one by one."""
    notes = ()
    form = "scalar"

    @property
    def backend(self) -> Backend:
        module = importlib.import_module(f"blogc.runtime.replay.{self.name}_backend")
        return module.Backend()  # type: ignore[no-any-return]

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        return lambda: ReplayWorld(self, chain)

    def load_swarm(self) -> Callable[[], Swarm]:
        return lambda: ReplaySwarm(self)

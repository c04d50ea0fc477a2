"""Pyro's NUTS."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from pyro.infer import NUTS
from pyro.infer.autoguide import init_to_value

from blogc.runtime.arrays.program import Batch, Values
from blogc.runtime.arrays.pyro_worlds import Worlds
from blogc.runtime.backend.chains import CHUNK, MAX_DENSE, SHRINKAGES, shrinkage
from blogc.runtime.replay.world import BACKEND_LOCK


@dataclass(slots=True)
class _State:
    nuts: Any
    position: dict[str, Any]
    seeds: np.random.Generator


class Kernel:
    warm_up = 200

    def __init__(self, worlds: Worlds, method: str) -> None:
        self._worlds = worlds

    def start(self, seed: int, values: Values) -> _State:
        tensors = {name: torch.tensor(value) for name, value in values.items()}
        dimension = sum(value.numel() for value in tensors.values())
        nuts = NUTS(
            self._worlds.program,
            full_mass=dimension <= MAX_DENSE,
            init_strategy=init_to_value(values=tensors),
        )
        with BACKEND_LOCK, self._worlds.running(seed):
            nuts.setup(self.warm_up)
            first = nuts.initial_params
            starts = [{name: scale * first[name] for name in first} for scale in SHRINKAGES]
            energies = np.array([float(nuts.potential_fn(start)) for start in starts])
            if place := shrinkage(np.nan_to_num(energies, nan=np.inf), dimension):
                nuts.initial_params = starts[place]
                nuts.clear_cache()
                nuts.setup(self.warm_up)
        return _State(nuts, nuts.initial_params, np.random.default_rng(seed))

    def advance(self, state: _State) -> tuple[_State, Batch, int]:
        nuts, positions = state.nuts, []
        before = len(nuts._divergences)  # `diagnostics` cannot be called during the warm-up
        with BACKEND_LOCK, self._worlds.running(int(state.seeds.integers(2**63))):
            for _ in range(CHUNK):
                positions.append(position := nuts.sample(state.position))
                state.position = position
            values = {
                name: transform.inv(torch.stack([each[name].detach() for each in positions]))
                for name, transform in nuts.transforms.items()
            }
            batch = self._worlds.batch(CHUNK, values, latents=True)
        return state, batch, len(nuts._divergences) - before

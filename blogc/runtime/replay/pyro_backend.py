"""Pyro's effect handlers and random numbers, for `ReplayWorld`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pyro.poutine.messenger import Messenger

from blogc.runtime.replay.laws import Visit

BATCH = 32


class _Handler(Messenger):  # type: ignore[misc]
    def __init__(self, visit: Visit) -> None:
        super().__init__()
        self._visit = visit

    def _pyro_sample(self, site: dict[str, Any]) -> None:
        site["value"] = self._visit(site["name"], site["fn"], site["value"])
        site["done"] = True


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on small tensors, more threads only wait for each other
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


class Backend:
    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        with seeded(seed), torch.inference_mode():
            yield

    def handler(self, visit: Visit) -> _Handler:
        return _Handler(visit)

    def draw(self, distribution: Any) -> Any:
        return distribution.sample()

    def draws(self, distribution: Any) -> Iterator[Any]:
        return map(distribution.sample((BATCH,)).__getitem__, range(BATCH))

    def score(self, distribution: Any, value: Any) -> float:
        inside = distribution.support.check(value)
        return float(distribution.log_prob(value)) if inside else -math.inf

"""NumPyro's effect handlers and random keys, for `ReplayWorld`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpyro.primitives import Messenger

from blogc.runtime.replay.world import Visit


class _Handler(Messenger):  # type: ignore[misc]
    def __init__(self, visit: Visit) -> None:
        super().__init__()
        self._visit = visit

    def process_message(self, site: dict[str, Any]) -> None:
        if site["type"] == "sample":
            site["value"] = self._visit(site["name"], site["fn"], site["value"])


class Backend:
    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        self._keys = np.random.default_rng(seed)
        yield

    def handler(self, visit: Visit) -> _Handler:
        return _Handler(visit)

    def draw(self, distribution: Any) -> Any:
        return distribution.sample(self._keys.integers(2**32, size=2, dtype=np.uint32))

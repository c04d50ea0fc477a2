"""NumPyro's effect handlers and random keys, for `ReplayWorld`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np
from numpyro.primitives import Messenger

from blogc.runtime.replay.laws import Visit

BATCH = 32
_draws = jax.jit(lambda distribution, key: distribution.sample(key, (BATCH,)))


@jax.jit  # type: ignore[untyped-decorator]
def _score(distribution: Any, value: Any) -> Any:
    return jax.numpy.where(distribution.support.check(value), distribution.log_prob(value), -np.inf)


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
        with np.errstate(all="ignore"):
            yield

    def handler(self, visit: Visit) -> _Handler:
        return _Handler(visit)

    def draw(self, distribution: Any) -> Any:
        return distribution.sample(self._key())

    def _key(self) -> Any:
        return self._keys.integers(2**32, size=2, dtype=np.uint32)

    def draws(self, distribution: Any) -> Any:
        """As NumPy's scalars, since arithmetic on JAX's own is far slower."""
        return np.asarray(_draws(distribution, self._key()))

    def score(self, distribution: Any, value: Any) -> float:
        return float(np.asarray(_score(distribution, value)))

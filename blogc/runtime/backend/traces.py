"""A scalar Pyro program under Pyro's own inference, and what its traces come to."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from pyro.poutine.messenger import Messenger

from blogc.runtime.limits import INFINITE_DENSITY, TOO_MANY_WORLDS
from blogc.runtime.replay.columns import column
from blogc.runtime.replay.world import FAILED_OBSERVATION
from blogc.runtime.target import Kind, Samples
from blogc.runtime.world import Impossible, Unsuited

MAX_RUNS = 10_000
MAX_BRANCHES = 1e6  # along one run, if every variable on it had as many worlds below each value


class Stopping(Messenger):  # type: ignore[misc]
    """Ends a run once its world is impossible, as what follows may have no meaning there."""

    blame = (0, -1)

    def model(self, model: Callable[[], Any]) -> Callable[[], Any]:
        def stopping() -> Any:
            self._observed = 0
            try:
                with self:
                    return model()
            except Impossible:
                return None

        return stopping

    def _pyro_post_sample(self, site: dict[str, Any]) -> None:
        if site["value"] is None:  # enumeration stops here, to come back with each value
            return
        name = site["name"]
        self._observed += site["is_observed"]
        if name.startswith(FAILED_OBSERVATION):
            self.blame = max(self.blame, (self._observed, int(name.split()[-1]) - 1))
        if (log_probability := float(site["fn"].log_prob(site["value"]).sum())) == -math.inf:
            raise Impossible
        if site["is_observed"] and not log_probability < math.inf:
            raise ValueError(INFINITE_DENSITY)


class Counting(Stopping):
    """Refuses a model once it shows more worlds than can be enumerated."""

    def __init__(self, source: Callable[[], Any]) -> None:
        super().__init__()
        self._source, self._runs = source, 0

    def __enter__(self) -> Any:
        self._runs, self._branches = self._runs + 1, 1.0
        return super().__enter__()

    def _pyro_sample(self, site: dict[str, Any]) -> None:
        if site["is_observed"]:
            return
        law = site["fn"]
        low, high = (getattr(law.support, *end) for end in (("lower_bound", 0), ("upper_bound", 1)))
        self._branches *= float(high - low + 1) if law.has_enumerate_support else math.inf
        if self._runs > MAX_RUNS or self._branches > MAX_BRANCHES or high - low > MAX_RUNS:
            frames = traceback.walk_stack(None)
            lines = [n for frame, n in frames if frame.f_globals is self._source.__globals__]
            raise Unsuited(f"{TOO_MANY_WORLDS}, counting {site['name']}", *reversed(lines[:20]))


def samples(weighted: Iterable[tuple[Any, Any]], queries: Sequence[tuple[str, Kind]]) -> Samples:
    """From traces of a `Stopping` model, each with its log weight."""
    log_weights, densities, answers, done = [], [], [], 0
    for done, (trace, log_weight) in enumerate(weighted, 1):  # noqa: B007
        if (values := trace.nodes["_RETURN"]["value"]) is not None:
            observed = (trace.nodes[name]["fn"] for name in trace.observation_nodes)
            densities.append(sum(not law.support.is_discrete for law in observed))
            log_weights.append(float(log_weight))
            answers.append(values)
    columns = [column([values[text] for values in answers], kind) for text, kind in queries]
    return Samples(np.array(log_weights, np.float64), np.array(densities, np.int64), columns, done)

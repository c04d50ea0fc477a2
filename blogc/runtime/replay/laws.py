"""Draws and scores from a backend's own distributions, with few calls into the backend.

One call costs about as much for a batch as for a single value. So values are drawn in batches, and
distributions with equal parameters share their batch and remember their scores.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from blogc.runtime.limits import INFINITE_DENSITY
from blogc.runtime.world import Impossible

Visit = Callable[[str, Any, Any], Any]
"""Given a site's name, distribution and observed value or None, gives its value."""
MAX_LAWS = 4096


class Backend(Protocol):
    def seeded(self, seed: int) -> AbstractContextManager[None]: ...

    def handler(self, visit: Visit) -> AbstractContextManager[Any]: ...

    def draw(self, distribution: Any) -> Any: ...

    def draws(self, distribution: Any) -> Iterable[Any]:
        """A batch of independent values."""

    def score(self, distribution: Any, value: Any) -> float:
        """The log probability, which is -inf outside the support."""


@dataclass(slots=True)
class _Law:
    draws: Iterator[Any] = field(default_factory=lambda: iter(()))
    scores: dict[float, float] = field(default_factory=dict)


class Laws:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._by_parameters: dict[Hashable, _Law] = {}
        self._by_identity: WeakKeyDictionary[Any, _Law] = WeakKeyDictionary()

    def draw(self, distribution: Any) -> Any:
        if hasattr(distribution, "plugin"):  # it has no batches
            return self._backend.draw(distribution)
        law = self._law(distribution)
        if (value := next(law.draws, None)) is None:
            law.draws = iter(self._backend.draws(distribution))
            value = next(law.draws)
        return value

    def score(self, distribution: Any, value: Any) -> float:
        if hasattr(distribution, "plugin"):
            score = float(distribution.log_prob(value))
        elif tuple(getattr(value, "shape", ())) != tuple(distribution.event_shape):
            score = -math.inf
        else:
            scores = self._law(distribution).scores
            if (key := _frozen(value)) not in scores:
                scores[key] = self._backend.score(distribution, value)
            score = scores[key]
        if not score < math.inf:
            raise ValueError(INFINITE_DENSITY)
        return score

    def possible_score(self, distribution: Any, value: Any) -> float:
        if (score := self.score(distribution, value)) == -math.inf:
            raise Impossible
        return score

    def values(self, distribution: Any, like: Any, most: int) -> list[Any]:
        """The possible values, of the type of `like`, if they lie among `most` whole numbers."""
        support = distribution.support
        if like.ndim or not support.is_discrete or not hasattr(support, "upper_bound"):
            return []
        low, high = int(support.lower_bound), int(support.upper_bound)
        values = [like * 0 + value for value in range(low, high + 1)] if high - low < most else []
        return [value for value in values if self.score(distribution, value) > -math.inf]

    def _law(self, distribution: Any) -> _Law:
        if (law := self._by_identity.get(distribution)) is None:
            if len(self._by_parameters) >= MAX_LAWS:
                self._by_parameters.clear()
            law = self._by_parameters.setdefault(_frozen(distribution), _Law())
            self._by_identity[distribution] = law
        return law


def _frozen(value: Any) -> Any:
    """A key that is equal for equal tensors, and for distributions made of equal tensors."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    if hasattr(value, "__dict__") and not isinstance(value, tuple):
        return type(value), *((name, _frozen(part)) for name, part in vars(value).items())
    return value if isinstance(value, int | float | tuple | None) else object()

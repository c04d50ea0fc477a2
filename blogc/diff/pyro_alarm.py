"""Stops Pyro's own samplers from inside, as their warm-up can outlast any time budget."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyro.poutine.messenger import Messenger


class Alarm(Messenger):  # type: ignore[misc]
    """Calls `check`, which may raise, at each sample site of any thread."""

    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__()
        self._check = check

    def _pyro_sample(self, site: dict[str, Any]) -> None:
        self._check()

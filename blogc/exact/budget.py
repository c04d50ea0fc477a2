"""Limits on exact inference. Work is counted and never timed, so all machines decide alike."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Budget:
    seconds: float = 60
    """Of predicted work, for compiling and for solving once."""
    bytes: int = 2**31


DEFAULT = Budget()
CHEAP = Budget(2, 2**29)
"""The budget under which exact inference is better than sampling."""


class TooCostly(Exception):
    """Exact inference would not fit its budget. The message gives the size that was found."""


class Meter:
    """What is left of a budget."""

    def __init__(self, budget: Budget) -> None:
        self.seconds, self.bytes = budget.seconds, budget.bytes

    def require(self, seconds: float, size: float, reason: str) -> None:
        """Refuse, unless this much time and memory are left."""
        if seconds > self.seconds or size > self.bytes:
            raise TooCostly(reason)

    def charge(self, seconds: float, reason: str) -> None:
        self.require(seconds, 0, reason)
        self.seconds -= seconds

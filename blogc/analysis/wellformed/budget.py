"""A bound on work, counted in steps so that a verdict never depends on the clock."""

from __future__ import annotations

from dataclasses import dataclass


class Exhausted(Exception):
    """The analysis has used all its steps."""


@dataclass(slots=True)
class Budget:
    steps: int

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Exhausted

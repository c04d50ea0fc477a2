"""Counts resolution steps, so that a goal that never ends is stopped, and always at one point."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

MAX_STEPS = 10_000_000  # in one world


class Exhausted(Exception):
    """The steps that were allowed are spent."""


class _Effort:
    left = MAX_STEPS
    interrupted = False
    """Set by the thread that was waiting for the answer."""


EFFORT = _Effort()


def tick(steps: int = 1) -> None:
    EFFORT.left -= steps
    if EFFORT.left < 0 or EFFORT.interrupted:
        raise KeyboardInterrupt if EFFORT.interrupted else Exhausted


@contextmanager
def allowing(steps: int) -> Iterator[None]:
    """What is spent within does not count outside."""
    outer, EFFORT.left = EFFORT.left, steps
    try:
        yield
    finally:
        EFFORT.left = outer

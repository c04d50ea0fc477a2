"""Threads with stacks deep enough for long chains of dependencies."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

STACK_BYTES = 1 << 28
PYTHON_FRAMES = 420_000
OBJECTS_PER_COLLECTION = 100_000  # at the usual 700, collecting takes a third of a large load
T = TypeVar("T")


class _RaisedLimits:
    """The limits belong to the process, so they stay raised until their last user is done."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._stack = threading.stack_size(STACK_BYTES)
                self._frames = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._frames, PYTHON_FRAMES))
                self._garbage = gc.get_threshold()
                gc.set_threshold(self._garbage[0] and max(self._garbage[0], OBJECTS_PER_COLLECTION))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                threading.stack_size(self._stack)
                sys.setrecursionlimit(self._frames)
                gc.set_threshold(*self._garbage)


_RAISED_LIMITS = _RaisedLimits()


@contextmanager
def deep_threads(count: int) -> Iterator[ThreadPoolExecutor]:
    with _RAISED_LIMITS:
        pool = ThreadPoolExecutor(count)
        interrupted = False
        try:
            yield pool
        except KeyboardInterrupt:
            interrupted = True
            _RAISED_LIMITS.__enter__()  # for good, as lowering them under a deep thread is fatal
            raise
        finally:
            pool.shutdown(wait=not interrupted, cancel_futures=True)


def deeply(job: Callable[[], T]) -> T:
    with deep_threads(1) as pool:
        return pool.submit(job).result()

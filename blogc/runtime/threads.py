"""Threads with stacks deep enough for long chains of dependencies."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

STACK_BYTES = 1 << 28
PYTHON_FRAMES = 200_000
T = TypeVar("T")


@contextmanager
def deep_threads(count: int) -> Iterator[ThreadPoolExecutor]:
    stack, frames = threading.stack_size(STACK_BYTES), sys.getrecursionlimit()
    sys.setrecursionlimit(max(frames, PYTHON_FRAMES))
    pool = ThreadPoolExecutor(count)
    interrupted = False
    try:
        yield pool
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        pool.shutdown(wait=not interrupted, cancel_futures=True)
        threading.stack_size(stack)
        sys.setrecursionlimit(frames)


def deeply(job: Callable[[], T]) -> T:
    with deep_threads(1) as pool:
        return pool.submit(job).result()

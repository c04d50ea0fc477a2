"""The choices that a user makes about a run."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

from blogc.diagnostics import UsageError

METHODS = ("auto", "lw", "rejection", "mh", "smc")
MAX_THREADS = 256


@dataclass(frozen=True, slots=True)
class Options:
    method: str = "auto"
    samples: int | None = None
    seed: int | None = None
    threads: int | None = None
    time: float = 60.0
    filter: bool = False

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UsageError(f"unknown method {self.method!r}: choose from {', '.join(METHODS)}")
        for name in ("samples", "seed", "threads"):
            if isinstance(value := getattr(self, name), Integral):  # NumPy's too
                object.__setattr__(self, name, int(value))
        if not isinstance(self.seed, int | None):
            raise UsageError("the seed must be a whole number")
        if self.samples is not None and not (isinstance(self.samples, int) and self.samples > 0):
            raise UsageError("the number of samples must be a whole number, at least 1")
        if self.threads is not None and self.threads not in range(1, MAX_THREADS + 1):
            raise UsageError(f"the number of threads must be from 1 to {MAX_THREADS}")
        if not self.time > 0:
            raise UsageError("the time budget must be positive")

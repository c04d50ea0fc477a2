"""The choices that a user makes about a run."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

from blogc.diagnostics import UsageError

METHODS = ("auto", "lw", "rejection", "mh", "smc", "nuts", "gibbs", "exact", "bp")
ONLY = {"bundled": ("rejection", "mh", "smc", "bp"), "backend": ("nuts",)}
ENGINES = tuple(ONLY)
TARGETS = ("native", "pyro", "numpyro")
FORMS = ("auto", "scalar", "array")
DEVICES = ("cpu", "gpu")
MAX_THREADS = 256


def check_choice(what: str, given: object, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise UsageError(f"unknown {what} {given!r}: choose from {', '.join(choices)}")


@dataclass(frozen=True, slots=True)
class Options:
    method: str = "auto"
    samples: int | None = None
    seed: int | None = None
    threads: int | None = None
    time: float = 60.0
    filter: bool = False
    engine: str | None = None
    """By default, the bundled one if that has the method."""
    device: str = "cpu"

    def __post_init__(self) -> None:
        needed = next((engine for engine in ONLY if self.method in ONLY[engine]), None)
        object.__setattr__(self, "engine", self.engine or needed or "bundled")
        check_choice("method", self.method, METHODS)
        check_choice("engine", self.engine, ENGINES)
        check_choice("device", self.device, DEVICES)
        if needed not in (None, self.engine):
            raise UsageError(f"--method {self.method} needs --engine {needed}")
        weighs = self.engine == "bundled" and self.method in ("auto", "lw", "rejection")
        if self.device == "gpu" and not weighs:
            raise UsageError("--device gpu runs only the bundled lw and rejection")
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

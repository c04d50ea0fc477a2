"""The table of the ways to run a model. A new method or form is one more row."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Errors:
    """How far the errors that a kind of method reports can be trusted."""

    least_size: float
    """With fewer effective samples, an answer is too noisy to judge."""
    least_guided_size: float
    """The same, if a run ten times as long has measured the method's efficiency."""
    spare: float = 1.5
    """How many times that size to aim at, so as not to fall just short of it."""
    freedom: float = math.inf
    """The degrees of freedom of its estimate of an error."""
    mixes: bool = False
    """Its chains or filters must agree among themselves."""
    equal_weights: bool = False
    """Its samples are independent and count equally, so that each level is binomial."""
    has_evidence: bool = False
    """Its effective size bounds the error of its log evidence."""


EXACT = Errors(0, 0, equal_weights=True, has_evidence=True)
INDEPENDENT = Errors(100, 100, equal_weights=True, has_evidence=True)
WEIGHTED = Errors(1_000, 100, has_evidence=True)
CHAINS = Errors(400, 400, spare=2, freedom=30, mixes=True)
FILTERS = Errors(400, 400, spare=3, freedom=15, mixes=True)


@dataclass(frozen=True, slots=True)
class Way:
    target: str
    form: str
    engine: str
    method: str
    errors: Errors
    speed: float | None
    """Roughly how many variables it evaluates in a second, which sets its number of samples. A
    way without one is given a time instead, and chooses its own length."""
    share: float
    """Of the whole time, to spend on sampling when its target is checked already."""

    @property
    def name(self) -> str:
        kind = "backend" if self.engine == "backend" else self.form
        is_plain = (self.target, self.form) == ("native", "auto")
        return " ".join([self.target, *[kind] * (not is_plain), self.method])

    @property
    def is_slow(self) -> bool:
        return self.form == "scalar"


WAYS = (
    Way("native", "auto", "bundled", "lw", WEIGHTED, 1e8, 0.012),
    Way("native", "auto", "bundled", "rejection", INDEPENDENT, 1e8, 0.006),
    Way("native", "auto", "bundled", "mh", CHAINS, 4e7, 0.01),
    Way("native", "auto", "bundled", "gibbs", CHAINS, 2e7, 0.01),
    Way("native", "auto", "bundled", "smc", FILTERS, 2e7, 0.006),
    Way("native", "auto", "bundled", "exact", EXACT, None, 0.05),
    Way("pyro", "array", "bundled", "lw", WEIGHTED, 5e6, 0.015),
    Way("pyro", "array", "bundled", "rejection", INDEPENDENT, 5e6, 0.015),
    Way("numpyro", "array", "bundled", "lw", WEIGHTED, 2.5e7, 0.008),
    Way("numpyro", "array", "bundled", "rejection", INDEPENDENT, 2.5e7, 0.008),
    Way("pyro", "auto", "backend", "exact", EXACT, None, 0.05),
    Way("numpyro", "auto", "backend", "exact", EXACT, None, 0.05),
    Way("numpyro", "auto", "backend", "nuts", CHAINS, None, 0.08),
    Way("pyro", "auto", "backend", "nuts", CHAINS, None, 0.15),
    Way("numpyro", "auto", "backend", "gibbs", CHAINS, None, 0.03),
    Way("pyro", "scalar", "bundled", "lw", WEIGHTED, 4e4, 0.005),
    Way("pyro", "scalar", "bundled", "rejection", INDEPENDENT, 4e4, 0.005),
    Way("pyro", "scalar", "bundled", "mh", CHAINS, 3e4, 0.005),
    Way("pyro", "scalar", "bundled", "gibbs", CHAINS, 1.5e4, 0.005),
    Way("pyro", "scalar", "bundled", "smc", FILTERS, 1.5e4, 0.005),
    Way("pyro", "scalar", "backend", "lw", WEIGHTED, 8e3, 0.005),
    Way("numpyro", "scalar", "bundled", "lw", WEIGHTED, 4e4, 0.005),
    Way("numpyro", "scalar", "bundled", "rejection", INDEPENDENT, 4e4, 0.005),
    Way("numpyro", "scalar", "bundled", "mh", CHAINS, 3e4, 0.005),
    Way("numpyro", "scalar", "bundled", "gibbs", CHAINS, 1.5e4, 0.005),
    Way("numpyro", "scalar", "bundled", "smc", FILTERS, 1.5e4, 0.005),
)
"""They run in this order, except that the slow ones come last, cheapest first. A way with a speed
needs a native one with the same method, which is its guide."""

LOGIC_WAYS = (
    *(way for way in WAYS if way.target == "native"),
    Way("native", "lazy", "bundled", "lw", WEIGHTED, 1.6e5, 0.015),
    Way("native", "lazy", "bundled", "rejection", INDEPENDENT, 1.6e5, 0.008),
    Way("native", "lazy", "bundled", "mh", CHAINS, 9e4, 0.015),
    Way("native", "lazy", "bundled", "gibbs", CHAINS, 4e4, 0.015),
    Way("native", "lazy", "bundled", "smc", FILTERS, 7e4, 0.01),
    *(way for way in WAYS if way.name == "pyro backend exact"),
    *(way for way in WAYS if way.is_slow and way.method != "smc"),
)
"""The lazy ones check the grounder. They are the guides, as emitted programs resolve as they do."""

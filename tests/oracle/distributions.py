"""Distributions, from SciPy and their definitions."""

import itertools
import math
from collections import Counter
from functools import lru_cache

from scipy import stats

from .errors import Fault


class Finite:
    listable, continuous = True, False

    def __init__(self, pairs):
        self.weights = Counter()
        for value, weight in pairs:
            if weight is None or not 0 <= weight < math.inf:
                raise Fault(f"a weight of {weight}")
            self.weights[value] += weight
        self.total = math.fsum(self.weights.values())
        if self.total == 0:
            raise Fault("all weights are zero")

    def outcomes(self, least):
        masses = ((value, weight / self.total) for value, weight in self.weights.items())
        return [(value, mass) for value, mass in masses if mass > least]

    def mass(self, seen, convert):
        return sum(w for value, w in self.weights.items() if convert(value) == seen) / self.total


class Count:
    """A distribution on the integers from `low` up, by its mass and survival functions."""

    listable, continuous = True, False

    def __init__(self, pmf, sf, low=0):
        self.pmf, self.sf, self.low = lru_cache(None)(pmf), lru_cache(None)(sf), low

    def outcomes(self, least):
        for k in itertools.count(self.low):
            if self.pmf(k) > least:
                yield k, float(self.pmf(k))
            if self.sf(k) <= least:
                return

    def mass(self, seen, convert):
        return 0.0 if seen is None or seen != int(seen) else float(self.pmf(int(seen)))


class Density:
    listable = False

    def __init__(self, pdf, continuous=True):
        self.pdf, self.continuous = lru_cache(None)(pdf), continuous

    def mass(self, seen, convert):
        return 0.0 if seen is None and self.continuous else float(self.pdf(seen))


def _checked(law):
    if math.isnan(law.support()[0]):
        raise Fault(f"invalid parameters for {law.dist.name}: {law.args} {law.kwds}")
    return law


def _count(law):
    return Count(law.pmf, law.sf, int(_checked(law).support()[0]))


def _bounded_geometric(alpha, bound):
    return Finite([*((k, (1 - alpha) * alpha**k) for k in range(bound)), (bound, alpha**bound)])


def _rounded_log_normal(median, variance):
    law = _checked(stats.lognorm(math.sqrt(variance), scale=median))
    return Count(lambda k: law.sf(k - 0.5) - law.sf(k + 0.5), lambda k: law.sf(k + 0.5))


def _truncated_gaussian(mean, variance, low, high):
    sd = math.sqrt(variance)
    return stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)


_DISCRETE = {
    "Categorical": lambda values, weights: Finite(zip(values, weights, strict=True)),
    "UniformChoice": lambda items: Finite((item, 1) for item in items or [None]),
    "BooleanDistrib": lambda p: Finite([(1, p), (0, 1 - p)]),
    "Bernoulli": lambda p: Finite([(1, p), (0, 1 - p)]),
    "Binomial": lambda n, p: _count(stats.binom(n, p)),
    "Poisson": lambda mean: _count(stats.poisson(mean)),
    "Geometric": lambda p: _count(stats.nbinom(1, p)),
    "NegativeBinomial": lambda r, p: _count(stats.nbinom(r, p)),
    "UniformInt": lambda low, high: _count(stats.randint(low, high + 1)),
    "BoundedGeometric": _bounded_geometric,
    "RoundedLogNormal": _rounded_log_normal,
}
_CONTINUOUS = {
    "UniformReal": lambda low, high: stats.uniform(low, math.nextafter(high - low, 0)),  # half open
    "Gaussian": lambda mean, variance: stats.norm(mean, math.sqrt(variance)),
    "TruncatedGauss": _truncated_gaussian,
    "Laplace": stats.laplace,
    "Exponential": lambda rate: stats.expon(scale=1 / rate),
    "Gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "InvGamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "Beta": stats.beta,
}


def law_of(name, args):
    # True equals 1 and 1.0, so the cache must also see how the arguments are written.
    return _cached_law(name, args, repr(args))


@lru_cache(maxsize=4096)
def _cached_law(name, args, _written):
    if None in args:
        raise Fault(f"{name} has a null parameter")
    if name == "DontCare":
        return Density(lambda _: 1.0, continuous=False)
    try:
        if name in _DISCRETE:
            return _DISCRETE[name](*args)
        return Density(_checked(_CONTINUOUS[name](*args)).pdf)
    except (ArithmeticError, ValueError) as error:
        raise Fault(f"invalid parameters for {name}: {args}") from error

"""The table of distributions. One class is one entry, and all that any stage knows of it.

`valid`, `draw` and `log_density` are in numba's subset of Python. `draw` and `log_density` may
assume valid parameters. The `pyro` and `numpyro` templates take the arguments by position, and may
use the helpers of `templates/blogc_templates/scalar`. The `array` template serves both backends,
and may use those of `templates/blogc_templates/array`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

from blogc.ir import BOOLEAN, INTEGER, MATRIX, REAL, Draw, Expr, Type
from blogc.library import variates
from blogc.library.functions import floor, round_half_up
from blogc.library.variates import Words

DISTRIBUTIONS: dict[str, type[Distribution]] = {}


class Distribution:
    params: ClassVar[dict[str, Type]] = {}
    result: ClassVar[Type | None] = None
    """None if the arguments or the family decide."""
    continuous: ClassVar[bool] = False
    packed: ClassVar[bool] = False
    """Its functions all take the world first, as some of their arguments are matrices in it."""
    prepared: ClassVar[dict[str, str]] = {}
    """A built-in that native code applies to a parameter first, and folds if it is constant."""
    requirement: ClassVar[str] = ""
    """What `valid` asks of the parameters, in words."""
    ends: ClassVar[str] = ""
    """Its least and greatest values in terms of its parameters, if it has finitely many."""
    pyro: ClassVar[str] = ""
    numpyro: ClassVar[str] = ""
    """Empty if it is the same as for Pyro."""
    array: ClassVar[str] = ""
    """Empty if the array form lacks it. `{0:positive}` checks an argument that is not constant."""
    typical: ClassVar[tuple[float, ...]] = ()
    """Valid parameters, for the places of an array at which it is not used."""
    valid: ClassVar[Callable[..., bool]]
    draw: ClassVar[Callable[..., Any]]
    log_density: ClassVar[Callable[..., float]]

    def __init_subclass__(cls) -> None:
        cls.continuous = cls.continuous or cls.result in (REAL, MATRIX)
        cls.packed = MATRIX in (cls.result, *cls.params.values())
        DISTRIBUTIONS[cls.__name__] = cls


def is_continuous(leaf: Expr) -> bool:
    return isinstance(leaf, Draw) and DISTRIBUTIONS[leaf.distribution].continuous


def positive(x: float) -> bool:
    return 0.0 < x < math.inf


def log_or_zero(x: float) -> float:
    """The logarithm, with -inf for 0."""
    return math.log(x) if x > 0.0 else -math.inf


def times_log(k: float, x: float) -> float:
    """k log x, where 0 log 0 is 0."""
    return 0.0 if k == 0.0 else k * log_or_zero(x)


def times_log_complement(k: float, p: float) -> float:
    """k log(1 - p), accurate for small p, where 0 log 0 is 0."""
    return 0.0 if k == 0.0 else k * (math.log1p(-p) if p < 1.0 else -math.inf)


LOG_COUNTS = tuple(log_or_zero(n) for n in range(256))
LOG_FACTORIALS = tuple(math.lgamma(n + 1.0) for n in range(256))


def log_count(n: int) -> float:
    return LOG_COUNTS[n] if n < 256 else math.log(n)


def log_factorial(n: int) -> float:
    return LOG_FACTORIALS[n] if n < 256 else math.lgamma(n + 1.0)


def log_rising(start: float, count: float) -> float:
    """log Gamma(start + count) - log Gamma(start), by Stirling's series where they cancel."""
    end = start + count
    if start < 1e5:
        return math.lgamma(end) - math.lgamma(start)
    leading = (start - 0.5) * math.log1p(count / start) + count * (math.log(end) - 1.0)
    return leading + (1.0 / end - 1.0 / start) / 12.0


def log_normal_tail(z: float) -> float:
    """The log probability that a standard normal exceeds z, also where that underflows."""
    if z < 30.0:
        return math.log(0.5 * math.erfc(z / math.sqrt(2.0)))
    t = 1.0 / (z * z)
    series = 1.0 - t * (1.0 - 3.0 * t * (1.0 - 5.0 * t * (1.0 - 7.0 * t)))
    return -0.5 * z * z - math.log(z * math.sqrt(math.tau) / series)


def log_normal_mass(low: float, high: float) -> float:
    """The log probability that a standard normal lies between two points, accurate in the tails."""
    if low + high < 0.0:
        return log_normal_mass(-high, -low)
    if (high - low) * max(high, 1.0) < 1e-5:  # the density is all but flat
        return log_or_zero(high - low) + Gaussian.log_density(0.5 * (low + high), 0.0, 1.0)
    beyond = log_normal_tail(low)
    return beyond + log_or_zero(-math.expm1(log_normal_tail(high) - beyond))


class Categorical(Distribution):
    """Its arguments are a list of values and a list of Real weights, which it normalises."""

    requirement = "the weights must be finite, not negative and not all zero"


class UniformChoice(Distribution):
    """Its argument is a set. Elements count by multiplicity, and an empty set gives null.

    A second argument is a set of elements to leave out.
    """


class PluggedMass(Distribution):
    """A plug-in, which the draw holds."""


class PluggedDensity(Distribution):
    continuous = True


class Subsets(Distribution):
    """Not a distribution: observing it weights a world by the ways to choose k of n objects."""

    params: ClassVar = {"n": INTEGER, "k": INTEGER}
    result = REAL
    pyro = "Subsets({0}, {1})"
    array = "Subsets({0}, {1})"
    typical = (0, 0)

    @staticmethod
    def valid(n: int, k: int) -> bool:
        return True

    @staticmethod
    def draw(w: Words, n: int, k: int) -> float:
        return 0.0

    @staticmethod
    def log_density(x: float, n: int, k: int) -> float:
        return log_rising(n - k + 1.0, k) - log_factorial(k) if n >= k else -math.inf


class DontCare(Distribution):
    """Gives weight 1 to any observed value, and cannot be drawn from."""


class BooleanDistrib(Distribution):
    params: ClassVar = {"p": REAL}
    result = BOOLEAN
    requirement = "p must be between 0 and 1"
    ends = "0, 1"
    pyro = "bernoulli({0})"
    array = "Bernoulli({0:probability})"
    typical = (0.5,)

    @staticmethod
    def valid(p: float) -> bool:
        return 0.0 <= p <= 1.0

    @staticmethod
    def draw(w: Words, p: float) -> int:
        return int(variates.uniform(w) < p)

    @staticmethod
    def log_density(x: int, p: float) -> float:
        return log_or_zero(p if x == 1 else 1.0 - p if x == 0 else 0.0)


class Bernoulli(BooleanDistrib):
    result = INTEGER


class Binomial(Distribution):
    params: ClassVar = {"n": INTEGER, "p": REAL}
    result = INTEGER
    requirement = "n must not be negative, and p must be between 0 and 1"
    ends = "0, n"
    pyro = "binomial({0}, {1})"
    array = "Binomial({0:count}, {1:probability})"
    typical = (0, 0.5)

    @staticmethod
    def valid(n: int, p: float) -> bool:
        return n >= 0 and 0.0 <= p <= 1.0

    @staticmethod
    def draw(w: Words, n: int, p: float) -> int:
        return variates.binomial(w, n, p)

    @staticmethod
    def log_density(x: int, n: int, p: float) -> float:
        if not 0 <= x <= n:
            return -math.inf
        if n >= 256:  # two Poisson counts, given their sum
            both = Poisson.log_density(x, n * p) + Poisson.log_density(n - x, n * (1.0 - p))
            return both - Poisson.log_density(n, n)
        ways = log_factorial(n) - log_factorial(x) - log_factorial(n - x)
        return ways + times_log(x, p) + times_log_complement(n - x, p)


class Poisson(Distribution):
    params: ClassVar = {"mean": REAL}
    result = INTEGER
    requirement = "the mean must be finite and not negative"
    pyro = "dist.Poisson({0})"
    array = "dist.Poisson({0:not_negative})"
    typical = (1.0,)

    @staticmethod
    def valid(mean: float) -> bool:
        return 0.0 <= mean < math.inf

    @staticmethod
    def draw(w: Words, mean: float) -> int:
        return variates.poisson(w, mean)

    @staticmethod
    def log_density(x: int, mean: float) -> float:
        if x > 100_000 and mean > 0.5 * x:  # Stirling's series, since large terms would cancel
            gap = mean - x
            return x * math.log1p(gap / x) - gap - 0.5 * math.log(math.tau * x) - 1.0 / 12.0 / x
        return times_log(x, mean) - mean - log_factorial(x) if x >= 0 else -math.inf


class Geometric(Distribution):
    """The number of failures before the first success."""

    params: ClassVar = {"p": REAL}
    result = INTEGER
    requirement = "p must be above 0 and at most 1"
    pyro = "dist.Geometric({0})"
    array = "Failures(1, {0:chance})"
    typical = (0.5,)

    @staticmethod
    def valid(p: float) -> bool:
        return 0.0 < p <= 1.0

    @staticmethod
    def draw(w: Words, p: float) -> int:
        return floor(variates.exponential(w) / -math.log1p(-p)) if p < 1.0 else 0

    @staticmethod
    def log_density(x: int, p: float) -> float:
        return math.log(p) + times_log_complement(x, p) if x >= 0 else -math.inf


class BoundedGeometric(Distribution):
    """(1 - alpha) alpha^k below the bound, and the remaining mass at the bound."""

    params: ClassVar = {"alpha": REAL, "bound": INTEGER}
    result = INTEGER
    requirement = "alpha must be at least 0 and below 1, and the bound must not be negative"
    ends = "0, bound"
    pyro = "bounded_geometric({0}, {1})"

    @staticmethod
    def valid(alpha: float, bound: int) -> bool:
        return 0.0 <= alpha < 1.0 and bound >= 0

    @staticmethod
    def draw(w: Words, alpha: float, bound: int) -> int:
        return min(Geometric.draw(w, 1.0 - alpha), bound)

    @staticmethod
    def log_density(x: int, alpha: float, bound: int) -> float:
        if not 0 <= x <= bound:
            return -math.inf
        return times_log(x, alpha) + (math.log1p(-alpha) if x < bound else 0.0)


class NegativeBinomial(Distribution):
    """The number of failures before success number r."""

    params: ClassVar = {"r": REAL, "p": REAL}
    result = INTEGER
    requirement = "r must be positive, and p must be above 0 and at most 1"
    pyro = "negative_binomial({0}, {1})"
    array = "Failures({0:positive}, {1:chance})"
    typical = (1.0, 0.5)

    @staticmethod
    def valid(r: float, p: float) -> bool:
        return positive(r) and 0.0 < p <= 1.0

    @staticmethod
    def draw(w: Words, r: float, p: float) -> int:
        return variates.poisson(w, variates.gamma(w, r) * (1.0 - p) / p)

    @staticmethod
    def log_density(x: int, r: float, p: float) -> float:
        if x < 0:
            return -math.inf
        ways = log_rising(r, x) - log_factorial(x)
        return ways + r * math.log(p) + times_log_complement(x, p)


class UniformInt(Distribution):
    params: ClassVar = {"low": INTEGER, "high": INTEGER}
    result = INTEGER
    requirement = "low must not be above high, nor 9e18 below it"
    ends = "low, high"
    pyro = "DiscreteUniform({0}, {1})"
    numpyro = "dist.DiscreteUniform({0}, {1})"

    @staticmethod
    def valid(low: int, high: int) -> bool:
        return low <= high and float(high) - low < 9e18

    @staticmethod
    def draw(w: Words, low: int, high: int) -> int:
        return low + variates.below(w, high - low + 1)

    @staticmethod
    def log_density(x: int, low: int, high: int) -> float:
        return -math.log(high - low + 1.0) if low <= x <= high else -math.inf


class RoundedLogNormal(Distribution):
    """exp(Z) to the nearest integer, where Z is Gaussian around log(median)."""

    params: ClassVar = {"median": REAL, "variance": REAL}
    result = INTEGER
    requirement = "the median and the variance must be positive"
    pyro = "RoundedLogNormal({0}, {1})"
    array = "RoundedLogNormal({0:positive}, {1:positive})"
    typical = (1.0, 1.0)

    @staticmethod
    def valid(median: float, variance: float) -> bool:
        return positive(median) and positive(variance)

    @staticmethod
    def draw(w: Words, median: float, variance: float) -> int:
        return round_half_up(median * math.exp(math.sqrt(variance) * variates.normal(w)))

    @staticmethod
    def log_density(x: int, median: float, variance: float) -> float:
        if x < 0:
            return -math.inf
        sd = math.sqrt(variance)
        low = log_or_zero((x - 0.5) / median)
        high = math.log((x + 0.5) / median)
        return log_normal_mass(low / sd, high / sd)


class UniformReal(Distribution):
    params: ClassVar = {"low": REAL, "high": REAL}
    result = REAL
    requirement = "low must be below high, and both must be finite"
    pyro = "dist.Uniform({0}, {1})"
    array = "uniform({0}, {1})"
    typical = (0.0, 1.0)

    @staticmethod
    def valid(low: float, high: float) -> bool:
        return positive(high - low)

    @staticmethod
    def draw(w: Words, low: float, high: float) -> float:
        x = low + (high - low) * variates.uniform(w)
        return x if x < high else low  # rounding can reach the open end

    @staticmethod
    def log_density(x: float, low: float, high: float) -> float:
        return -math.log(high - low) if low <= x < high else -math.inf


class Gaussian(Distribution):
    params: ClassVar = {"mean": REAL, "variance": REAL}
    result = REAL
    requirement = "the mean must be finite, and the variance positive"
    pyro = "dist.Normal({0}, {1:sqrt})"
    array = "dist.Normal({0}, {1:sqrt})"
    typical = (0.0, 1.0)

    @staticmethod
    def valid(mean: float, variance: float) -> bool:
        return abs(mean) < math.inf and positive(variance)

    @staticmethod
    def draw(w: Words, mean: float, variance: float) -> float:
        return mean + math.sqrt(variance) * variates.normal(w)

    @staticmethod
    def log_density(x: float, mean: float, variance: float) -> float:
        return -0.5 * ((x - mean) * (x - mean) / variance + math.log(math.tau * variance))


class TruncatedGauss(Distribution):
    params: ClassVar = {"mean": REAL, "variance": REAL, "low": REAL, "high": REAL}
    result = REAL
    requirement = "the variance must be positive, and low below high and within 35 sd of the mean"
    pyro = "truncated_normal({0}, {1:sqrt}, {2}, {3})"
    array = "truncated_normal({0}, {1:sqrt}, {2}, {3})"
    typical = (0.0, 1.0, -1.0, 1.0)

    @staticmethod
    def valid(mean: float, variance: float, low: float, high: float) -> bool:
        if not (Gaussian.valid(mean, variance) and low < high):
            return False
        return max(low - mean, mean - high) < 35.0 * math.sqrt(variance)

    @staticmethod
    def draw(w: Words, mean: float, variance: float, low: float, high: float) -> float:
        """Rejection from a normal, a uniform or an exponential, whichever fits the interval."""
        sd = math.sqrt(variance) if high > mean else -math.sqrt(variance)  # mirror a left tail
        a = min((low - mean) / sd, (high - mean) / sd)
        b = max((low - mean) / sd, (high - mean) / sd)
        peak = max(a, 0.0)
        rate = 0.5 * (peak + math.sqrt(peak * peak + 4.0))
        while True:
            if (b - a) * rate < 2.0:
                z = a + (b - a) * variates.uniform(w)
                cost = 0.5 * (z * z - peak * peak)
            elif a > 0.0:
                z = a + variates.exponential(w) / rate
                cost = 0.5 * (z - rate) * (z - rate)
            else:
                z = variates.normal(w)
                cost = 0.0
            if a <= z <= b and cost <= variates.exponential(w):
                return min(max(mean + sd * z, low), high)

    @staticmethod
    def log_density(x: float, mean: float, variance: float, low: float, high: float) -> float:
        if not low <= x <= high:
            return -math.inf
        sd = math.sqrt(variance)
        mass = log_normal_mass((low - mean) / sd, (high - mean) / sd)
        return Gaussian.log_density(x, mean, variance) - mass


class Laplace(Distribution):
    params: ClassVar = {"mean": REAL, "scale": REAL}
    result = REAL
    requirement = "the mean must be finite, and the scale positive"
    pyro = "dist.Laplace({0}, {1})"
    array = "dist.Laplace({0}, {1:positive})"
    typical = (0.0, 1.0)

    @staticmethod
    def valid(mean: float, scale: float) -> bool:
        return abs(mean) < math.inf and positive(scale)

    @staticmethod
    def draw(w: Words, mean: float, scale: float) -> float:
        sign = 1.0 if variates.uniform(w) < 0.5 else -1.0
        return mean + sign * scale * variates.exponential(w)

    @staticmethod
    def log_density(x: float, mean: float, scale: float) -> float:
        return -abs(x - mean) / scale - math.log(2.0 * scale)


class Exponential(Distribution):
    params: ClassVar = {"rate": REAL}
    result = REAL
    requirement = "the rate must be positive"
    pyro = "dist.Exponential({0})"
    array = "dist.Exponential({0:positive})"
    typical = (1.0,)

    @staticmethod
    def valid(rate: float) -> bool:
        return positive(rate)

    @staticmethod
    def draw(w: Words, rate: float) -> float:
        return variates.exponential(w) / rate

    @staticmethod
    def log_density(x: float, rate: float) -> float:
        return math.log(rate) - rate * x if x >= 0.0 else -math.inf


class Gamma(Distribution):
    params: ClassVar = {"shape": REAL, "rate": REAL}
    result = REAL
    requirement = "the shape and the rate must be positive"
    pyro = "dist.Gamma({0}, {1})"
    array = "dist.Gamma({0:positive}, {1:positive})"
    typical = (2.0, 1.0)

    @staticmethod
    def valid(shape: float, rate: float) -> bool:
        return positive(shape) and positive(rate)

    @staticmethod
    def draw(w: Words, shape: float, rate: float) -> float:
        return variates.gamma(w, shape) / rate

    @staticmethod
    def log_density(x: float, shape: float, rate: float) -> float:
        if not 0.0 <= x < math.inf:
            return -math.inf
        return shape * math.log(rate) - math.lgamma(shape) + times_log(shape - 1.0, x) - rate * x


class InvGamma(Distribution):
    params: ClassVar = {"shape": REAL, "scale": REAL}
    result = REAL
    requirement = "the shape and the scale must be positive"
    pyro = "dist.InverseGamma({0}, {1})"
    array = "dist.InverseGamma({0:positive}, {1:positive})"
    typical = (3.0, 1.0)

    @staticmethod
    def valid(shape: float, scale: float) -> bool:
        return positive(shape) and positive(scale)

    @staticmethod
    def draw(w: Words, shape: float, scale: float) -> float:
        return scale / variates.gamma(w, shape)

    @staticmethod
    def log_density(x: float, shape: float, scale: float) -> float:
        if not positive(x):
            return -math.inf
        return Gamma.log_density(1.0 / x, shape, scale) - 2.0 * math.log(x)


class Beta(Distribution):
    params: ClassVar = {"a": REAL, "b": REAL}
    result = REAL
    requirement = "a and b must be positive"
    pyro = "dist.Beta({0}, {1})"
    array = "dist.Beta({0:positive}, {1:positive})"
    typical = (1.0, 1.0)

    @staticmethod
    def valid(a: float, b: float) -> bool:
        return positive(a) and positive(b)

    @staticmethod
    def draw(w: Words, a: float, b: float) -> float:
        return variates.beta(w, a, b)

    @staticmethod
    def log_density(x: float, a: float, b: float) -> float:
        if not 0.0 <= x <= 1.0:
            return -math.inf
        scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        return scale + times_log(a - 1.0, x) + times_log_complement(b - 1.0, x)

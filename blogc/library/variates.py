"""Random numbers and the standard variates that distributions are built from.

Everything here is in numba's subset of Python. The generator's state is word 0 of `w`.
"""

from __future__ import annotations

import math
from collections.abc import MutableSequence

from blogc.library.hints import inline, rare

Words = MutableSequence[int]
RANDOM_STATE = 0


def wide_product(a: int, b: int) -> int:
    """The high word of the unsigned 128-bit product of two words, exclusive-or its low word."""
    product = (a % 2**64) * (b % 2**64)
    return ((product >> 64 ^ product) + 2**63) % 2**64 - 2**63


def wrapping_add(a: int, b: int) -> int:
    return (a + b + 2**63) % 2**64 - 2**63


def random_bits(w: Words) -> int:
    """63 random bits, from the wyrand generator."""
    state = wrapping_add(w[RANDOM_STATE], 0x2D358DCCAA6C78A5)
    w[RANDOM_STATE] = state
    return wide_product(state, state ^ -0x744B_47C6_9D11_5337) & 0x7FFF_FFFF_FFFF_FFFF


def uniform(w: Words) -> float:
    """Uniform on [0, 1)."""
    return (random_bits(w) >> 10) * 1.1102230246251565e-16


def open_uniform(w: Words) -> float:
    """Uniform on (0, 1)."""
    return ((random_bits(w) >> 11) + 0.5) * 2.220446049250313e-16


@inline
def below(w: Words, count: int) -> int:
    """Uniform on 0 to `count` - 1."""
    return (random_bits(w) >> 10) * count >> 53 if count <= 1 << 10 else below_many(w, count)


@rare
def below_many(w: Words, count: int) -> int:
    while True:
        bits = random_bits(w)
        value = bits % count
        if bits - value <= 0x7FFF_FFFF_FFFF_FFFF - count:
            return value


def exponential(w: Words) -> float:
    return -math.log(open_uniform(w))


def _ziggurat(layers: int, edge: float) -> tuple[float, ...]:
    """The widths of layers of equal area under exp(-x^2 / 2). The lowest includes the tail."""
    height = math.exp(-0.5 * edge * edge)
    area = edge * height + math.sqrt(math.pi / 2) * math.erfc(edge / math.sqrt(2))
    widths = [area / height, edge]
    while len(widths) < layers:
        height += area / widths[-1]
        widths.append(math.sqrt(-2.0 * math.log(height)))
    return (*widths, 0.0)


TAIL = 3.6541528853610088  # makes 256 layers end exactly at the peak
WIDTHS = _ziggurat(256, TAIL)


@inline
def normal(w: Words) -> float:
    """A standard normal, by Marsaglia and Tsang's ziggurat."""
    bits = random_bits(w)
    layer = bits & 255
    x = ((bits >> 10) - (1 << 52)) * 2.220446049250313e-16 * WIDTHS[layer]
    return x if abs(x) < WIDTHS[layer + 1] else normal_at_edge(w, layer, x)


@rare
def normal_at_edge(w: Words, layer: int, x: float) -> float:
    while layer == 0:
        beyond = exponential(w) / TAIL
        if 2.0 * exponential(w) > beyond * beyond:
            return TAIL + beyond if x > 0.0 else -TAIL - beyond
    low = math.exp(-0.5 * WIDTHS[layer] * WIDTHS[layer])
    high = math.exp(-0.5 * WIDTHS[layer + 1] * WIDTHS[layer + 1])
    return x if low + uniform(w) * (high - low) < math.exp(-0.5 * x * x) else normal(w)


def large_gamma(w: Words, shape: float) -> float:
    """A unit-rate gamma with shape at least 1, by Marsaglia and Tsang's method."""
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        x = normal(w)
        root = 1.0 + c * x
        if root > 0.0:
            v = root * root * root
            u = open_uniform(w)
            squeeze = u < 1.0 - 0.0331 * x * x * x * x
            if squeeze or math.log(u) < 0.5 * x * x + d * (1.0 - v + math.log(v)):
                return d * v


def log_gamma_variate(w: Words, shape: float) -> float:
    """The logarithm of a unit-rate gamma, which itself underflows when the shape is small."""
    return math.log(large_gamma(w, shape + 1.0)) - exponential(w) / shape


def gamma(w: Words, shape: float) -> float:
    if shape >= 1.0:
        return large_gamma(w, shape)
    return max(math.exp(log_gamma_variate(w, shape)), 1e-300)


def beta(w: Words, a: float, b: float) -> float:
    """A beta variate, kept strictly inside (0, 1) so that its density is finite."""
    if min(a, b) >= 1.0:
        odds = large_gamma(w, b) / large_gamma(w, a)
    else:
        odds = math.exp(min(log_gamma_variate(w, b) - log_gamma_variate(w, a), 690.0))
    return min(1.0 / (1.0 + odds), 0.9999999999999999)


def binomial(w: Words, trials: int, p: float) -> int:
    """Halves the trials at their median order statistic, a beta, until few are left."""
    successes = 0
    while trials > 24:
        rank = (trials + 1) // 2
        median = beta(w, float(rank), float(trials + 1 - rank))
        if median < p:
            successes += rank
            trials -= rank
            p = (p - median) / (1.0 - median)
        else:
            trials = rank - 1
            p /= median
    while trials > 0:
        successes += int(uniform(w) < p)
        trials -= 1
    return successes


def poisson(w: Words, mean: float) -> int:
    """Skips arrivals in bulk by their gamma waiting time, then multiplies uniforms."""
    if mean > 1e18:
        raise OverflowError("this count does not fit an Integer, whose limit is 9e18")
    count = 0
    while mean > 24.0:
        arrivals = int(0.875 * mean)
        wait = large_gamma(w, float(arrivals))
        if wait >= mean:
            return count + binomial(w, arrivals - 1, mean / wait)
        count += arrivals
        mean -= wait
    threshold = math.exp(-mean)
    product = uniform(w)
    while product >= threshold:
        count += 1
        product *= uniform(w)
    return count

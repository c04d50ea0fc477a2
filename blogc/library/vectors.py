"""The entries of the table of distributions that take or give vectors and matrices.

A vector parameter may be a row or a column. A vector that is drawn is a column, and a value of any
other shape has probability zero.
"""

from __future__ import annotations

import math
from typing import ClassVar

from blogc.ir import INTEGER, INTEGERS, MATRIX, REAL
from blogc.library import packed, variates
from blogc.library.distributions import (
    Distribution,
    Gaussian,
    UniformReal,
    log_factorial,
    log_or_zero,
    positive,
    times_log,
)
from blogc.library.packed import get, put, size
from blogc.library.primitives import succeeds
from blogc.library.variates import Words

TINY = 1e-300  # the least weight drawn, so that its density is finite
SUM_TOLERANCE = 1e-6


def is_column(w: Words, x: int, length: int) -> bool:
    return packed.height(w, x) == length and packed.width(w, x) == 1


def is_vector_above(w: Words, a: int, floor: float) -> bool:
    """Whether it is a vector of finite numbers above `floor`."""
    fits = packed.is_vector(w, a)
    for i in range(size(w, a)):
        fits &= floor < get(w, a, i) < math.inf
    return fits


def are_weights(w: Words, a: int) -> bool:
    return is_vector_above(w, a, -5e-324) and positive(packed.total(w, a))


def on_simplex(w: Words, x: int, length: int) -> bool:
    summed = abs(packed.total(w, x) - 1.0) < SUM_TOLERANCE
    return is_column(w, x, length) and summed and are_weights(w, x)


def half_log_determinant(w: Words, lower: int) -> float:
    n = packed.height(w, lower)
    result, product = 0.0, 1.0
    for i in range(n):
        product *= get(w, lower, i * n + i)
        if not 1e-100 < product < 1e100:
            result, product = result + math.log(product), 1.0
    return result + math.log(product)


def sum_of_squares(w: Words, a: int) -> float:
    result = 0.0
    for i in range(size(w, a)):
        result += get(w, a, i) * get(w, a, i)
    return result


class Discrete(Distribution):
    params: ClassVar = {"weights": MATRIX}
    result = INTEGER
    requirement = "the weights must be a vector, finite, not negative and not all zero"
    pyro = "discrete({0})"
    array = "discrete({0})"

    @staticmethod
    def valid(w: Words, weights: int) -> bool:
        return are_weights(w, weights)

    @staticmethod
    def draw(w: Words, weights: int) -> int:
        position = variates.uniform(w) * packed.total(w, weights)
        chosen = 0
        for i in range(size(w, weights)):
            chosen = i if get(w, weights, i) > 0.0 and position >= 0.0 else chosen
            position -= get(w, weights, i)
        return chosen

    @staticmethod
    def log_density(w: Words, x: int, weights: int) -> float:
        if not 0 <= x < size(w, weights):
            return -math.inf
        return log_or_zero(get(w, weights, x) / packed.total(w, weights))


class Multinomial(Distribution):
    params: ClassVar = {"n": INTEGER, "weights": MATRIX}
    result = INTEGERS
    requirement = f"n must not be negative, and {Discrete.requirement}"
    pyro = "multinomial({0}, {1})"

    @staticmethod
    def valid(w: Words, n: int, weights: int) -> bool:
        return n >= 0 and are_weights(w, weights)

    @staticmethod
    def draw(w: Words, n: int, weights: int) -> int:
        counts = packed.reserve(w, size(w, weights), 1)
        rest = 0.0
        for i in range(size(w, weights) - 1, -1, -1):  # first, each weight's share of the rest
            rest += get(w, weights, i)
            put(w, counts, i, get(w, weights, i) / rest if rest > 0.0 else 0.0)
        for i in range(size(w, weights)):
            count = variates.binomial(w, n, get(w, counts, i))
            put(w, counts, i, count)
            n -= count
        return counts

    @staticmethod
    def log_density(w: Words, x: int, n: int, weights: int) -> float:
        if not is_column(w, x, size(w, weights)) or packed.total(w, x) != n:
            return -math.inf
        result, total = log_factorial(n), packed.total(w, weights)
        for i in range(size(w, x)):
            count = get(w, x, i)
            if count < 0.0 or count % 1.0 != 0.0:
                return -math.inf
            result += times_log(count, get(w, weights, i) / total) - log_factorial(int(count))
        return result


class Dirichlet(Distribution):
    params: ClassVar = {"alpha": MATRIX}
    result = MATRIX
    requirement = "alpha must be a vector of two or more positive numbers"
    pyro = "dirichlet({0})"
    array = "dirichlet({0})"

    @staticmethod
    def valid(w: Words, alpha: int) -> bool:
        return size(w, alpha) > 1 and is_vector_above(w, alpha, 0.0)

    @staticmethod
    def draw(w: Words, alpha: int) -> int:
        n = size(w, alpha)
        x = packed.reserve(w, n, 1)
        least = math.inf
        for i in range(n):
            least = min(least, get(w, alpha, i))
        if least > 0.1:
            for i in range(n):
                put(w, x, i, variates.gamma(w, get(w, alpha, i)))
        else:  # in logs, as every term may underflow
            peak = -math.inf
            for i in range(n):
                put(w, x, i, variates.log_gamma_variate(w, get(w, alpha, i)))
                peak = max(peak, get(w, x, i))
            for i in range(n):
                put(w, x, i, math.exp(get(w, x, i) - peak))
        scale = 1.0 / packed.total(w, x)
        for i in range(n):
            put(w, x, i, max(get(w, x, i) * scale, TINY))
        return x

    @staticmethod
    def log_density(w: Words, x: int, alpha: int) -> float:
        if not on_simplex(w, x, size(w, alpha)):
            return -math.inf
        result = math.lgamma(packed.total(w, alpha))
        for i in range(size(w, x)):
            a = get(w, alpha, i)
            result += times_log(a - 1.0, get(w, x, i)) - math.lgamma(a)
        return result


class GEM(Distribution):
    """The pieces of a stick: each break takes a Beta(1, concentration) share of what is left."""

    params: ClassVar = {"concentration": REAL, "pieces": INTEGER}
    result = MATRIX
    requirement = "the concentration must be positive, and there must be two or more pieces"
    pyro = "BrokenStick({0}, {1})"

    @staticmethod
    def valid(w: Words, concentration: float, pieces: int) -> bool:
        return positive(concentration) and pieces > 1

    @staticmethod
    def draw(w: Words, concentration: float, pieces: int) -> int:
        x = packed.new(w, pieces, 1)
        left = 1.0
        for i in range(pieces - 1):
            log_share = -variates.exponential(w) / concentration
            put(w, x, i, max(-left * math.expm1(log_share), TINY))
            left *= math.exp(log_share)
        put(w, x, pieces - 1, max(left, TINY))
        return x

    @staticmethod
    def log_density(w: Words, x: int, concentration: float, pieces: int) -> float:
        if not on_simplex(w, x, pieces):
            return -math.inf
        left = get(w, x, pieces - 1)
        result = (pieces - 1) * math.log(concentration) + times_log(concentration - 1.0, left)
        for i in range(pieces - 2, 0, -1):
            left += get(w, x, i)
            result -= math.log(left)
        return result


class MultivarGaussian(Distribution):
    params: ClassVar = {"mean": MATRIX, "covariance": MATRIX}
    prepared: ClassVar = {"covariance": "cholesky"}
    result = MATRIX
    requirement = "the mean must be a finite vector, as long as a side of the covariance"
    pyro = "multivariate_normal({0}, {1})"
    array = "multivariate_normal({0}, {1})"

    @staticmethod
    def valid(w: Words, mean: int, lower: int) -> bool:
        return size(w, mean) == packed.height(w, lower) and is_vector_above(w, mean, -math.inf)

    @staticmethod
    def draw(w: Words, mean: int, lower: int) -> int:
        n = size(w, mean)
        x = packed.reserve(w, n, 1)
        for i in range(n):
            put(w, x, i, variates.normal(w))
        for i in range(n - 1, -1, -1):  # from the last, which alone needs its own noise
            cell = get(w, mean, i)
            for k in range(i + 1):
                cell += get(w, lower, i * n + k) * get(w, x, k)
            put(w, x, i, cell)
        return x

    @staticmethod
    def log_density(w: Words, x: int, mean: int, lower: int) -> float:
        n = size(w, mean)
        if not is_column(w, x, n):
            return -math.inf
        noise = packed.solved(w, lower, packed.minus(w, x, packed.as_column(w, mean)))
        scale = half_log_determinant(w, lower) + 0.5 * n * math.log(math.tau)
        return -0.5 * sum_of_squares(w, noise) - scale


class DiagGaussian(Distribution):
    """Independent Gaussians. One variance serves them all."""

    params: ClassVar = {"mean": MATRIX, "variances": MATRIX}
    result = MATRIX
    requirement = "the mean must be a finite vector, with a positive variance for each cell"
    pyro = "diagonal_normal({0}, {1})"
    array = "diagonal_normal({0}, {1})"

    @staticmethod
    def valid(w: Words, mean: int, variances: int) -> bool:
        fits = size(w, variances) == 1 or size(w, variances) == size(w, mean)
        return fits and is_vector_above(w, mean, -math.inf) and is_vector_above(w, variances, 0.0)

    @staticmethod
    def draw(w: Words, mean: int, variances: int) -> int:
        x, last = packed.reserve(w, size(w, mean), 1), size(w, variances) - 1
        for i in range(size(w, mean)):
            put(w, x, i, Gaussian.draw(w, get(w, mean, i), get(w, variances, min(i, last))))
        return x

    @staticmethod
    def log_density(w: Words, x: int, mean: int, variances: int) -> float:
        if not is_column(w, x, size(w, mean)):
            return -math.inf
        result, last = 0.0, size(w, variances) - 1
        for i in range(size(w, mean)):
            variance = get(w, variances, min(i, last))
            result += Gaussian.log_density(get(w, x, i), get(w, mean, i), variance)
        return result


class UniformVector(Distribution):
    params: ClassVar = {"box": MATRIX}
    result = MATRIX
    requirement = "each row must be a finite [low, high], with low below high"
    pyro = "uniform_vector({0})"
    array = "uniform_vector({0})"

    @staticmethod
    def valid(w: Words, box: int) -> bool:
        fits = packed.width(w, box) == 2
        for i in range(packed.height(w, box)):
            fits = fits and UniformReal.valid(get(w, box, 2 * i), get(w, box, 2 * i + 1))
        return fits

    @staticmethod
    def draw(w: Words, box: int) -> int:
        x = packed.reserve(w, packed.height(w, box), 1)
        for i in range(size(w, x)):
            put(w, x, i, UniformReal.draw(w, get(w, box, 2 * i), get(w, box, 2 * i + 1)))
        return x

    @staticmethod
    def log_density(w: Words, x: int, box: int) -> float:
        if not is_column(w, x, packed.height(w, box)):
            return -math.inf
        result = 0.0
        for i in range(size(w, x)):
            low, high = get(w, box, 2 * i), get(w, box, 2 * i + 1)
            result += UniformReal.log_density(get(w, x, i), low, high)
        return result


class InverseWishart(Distribution):
    params: ClassVar = {"scale": MATRIX, "freedom": REAL}
    prepared: ClassVar = {"scale": "cholesky"}
    result = MATRIX
    requirement = "the degrees of freedom must be above the side of the scale less 1"
    pyro = "InverseWishart({0}, {1})"

    @staticmethod
    def valid(w: Words, lower: int, freedom: float) -> bool:
        return positive(freedom - packed.height(w, lower) + 1.0)

    @staticmethod
    def draw(w: Words, lower: int, freedom: float) -> int:
        """By Bartlett's triangle."""
        n = packed.height(w, lower)
        triangle = packed.filled(w, n, n, 0.0)
        for i in range(n):
            put(w, triangle, i * n + i, math.sqrt(2.0 * variates.gamma(w, 0.5 * (freedom - i))))
            for j in range(i):
                put(w, triangle, i * n + j, variates.normal(w))
        root = packed.solved(w, triangle, packed.transpose(w, lower))
        return packed.product(w, packed.transpose(w, root), root)

    @staticmethod
    def log_density(w: Words, x: int, lower: int, freedom: float) -> float:
        if not (packed.alike(w, x, lower) and succeeds(packed.cholesky, w, x)):
            return -math.inf
        n, root = packed.height(w, lower), packed.cholesky(w, x)
        result = freedom * (half_log_determinant(w, lower) - 0.5 * n * math.log(2.0))
        result -= (freedom + n + 1.0) * half_log_determinant(w, root)
        for i in range(n):
            result -= math.lgamma(0.5 * (freedom - i)) + 0.5 * i * math.log(math.pi)
        return result - 0.5 * sum_of_squares(w, packed.solved(w, root, lower))

"""The passes over weighted samples that tallies need, in native code that serves every target."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blogc.library.variates import Words
from blogc.runtime.native import linker
from blogc.runtime.native.primitives import as_real, as_word

Floats = NDArray[np.float64]
LANES = 4  # copies of each sum, so that neighbouring samples need not wait for each other


def by_level(words: NDArray[np.int64], weights: Floats, low: int, top: int) -> Floats:
    """The summed weights, and summed squares, of each word from `low` to `top`.

    No word may be below `low`. Those above `top` count as `top`.
    """
    bins = np.zeros((top - low + 1, LANES, 2))
    _call(_add_levels, [bins, words, weights], low, top)
    sums: Floats = bins.sum(axis=1).T
    return sums


def powers(values: Floats, weights: Floats, origin: float) -> list[list[float]]:
    """The sums of deviations to the powers 0, 1 and 2, under the weights and their squares."""
    sums = np.full((2, 3), origin)
    _call(_add_powers, [sums, values, weights])
    rows: list[list[float]] = sums.tolist()
    return rows


def at_equal_steps(values: Floats, weights: Floats, step: float, points: int) -> Floats:
    """The values at which the running weight passes the middle of each step."""
    taken = np.full(points, step)
    return taken[: _call(_take_steps, [taken, values, weights], points)]


@cache
def kernel() -> linker.Kernel:
    return linker.link("", sys.modules[__name__], [_add_levels, _add_powers, _take_steps])


def _call(entry: Callable[..., int], arrays: list[NDArray[Any]], *numbers: int) -> int:
    arrays = [np.ascontiguousarray(array) for array in arrays]
    return kernel().call(entry, *(array.ctypes.data for array in arrays), len(arrays[-1]), *numbers)


def _add_levels(bins: Words, words: Words, weights: Words, count: int, low: int, top: int) -> int:
    for i in range(count):
        at = 2 * (LANES * (min(words[i], top) - low) + (i & LANES - 1))
        weight = as_real(weights[i])
        bins[at] = as_word(as_real(bins[at]) + weight)
        bins[at + 1] = as_word(as_real(bins[at + 1]) + weight * weight)
    return count


def _add_powers(sums: Words, values: Words, weights: Words, count: int) -> int:
    """`sums` comes filled with the origin."""
    origin = as_real(sums[0])
    plain0 = plain1 = plain2 = square0 = square1 = square2 = 0.0
    for i in range(count):
        weight = as_real(weights[i])
        deviation = as_real(values[i]) - origin
        weighted = weight * deviation
        plain0 += weight
        plain1 += weighted
        plain2 += weighted * deviation
        square0 += weight * weight
        square1 += weight * weighted
        square2 += weighted * weighted
    sums[0], sums[1], sums[2] = as_word(plain0), as_word(plain1), as_word(plain2)
    sums[3], sums[4], sums[5] = as_word(square0), as_word(square1), as_word(square2)
    return count


def _take_steps(taken: Words, values: Words, weights: Words, count: int, points: int) -> int:
    """`taken` comes filled with the step."""
    step = as_real(taken[0])
    total = 0.0
    goal = 0.5 * step
    used = 0
    for i in range(count):
        total += as_real(weights[i])
        while total > goal and used < points:
            taken[used] = values[i]
            used += 1
            goal += step
    return used

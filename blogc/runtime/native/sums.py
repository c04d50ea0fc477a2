"""The passes over weighted samples that tallies need, in native code that serves every target."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blogc.library.hints import inline
from blogc.library.primitives import as_real, as_word, select
from blogc.library.variates import Words
from blogc.runtime.native import linker

Floats = NDArray[np.float64]
LANES = 4  # copies of each sum, so that neighbouring samples need not wait for each other
ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in a double's low bits
LOG_2_HIGH = float.fromhex("0x1.62e42feep-1")  # short, so that its multiples are exact
LOG_2_LOW = 1.9082149292705877e-10
TAYLOR = tuple(1.0 / math.factorial(n) for n in range(12))


def exponentiate(logs: Floats, scale: float) -> None:
    """Turn log weights into weights relative to exp(`scale`), in place."""
    _call(_exponentiate, [np.array([scale]), logs])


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
    entries: list[Callable[..., int]] = [_exponentiate, _add_levels, _add_powers, _take_steps]
    return linker.link("", sys.modules[__name__], entries)


def _call(entry: Callable[..., int], arrays: list[NDArray[Any]], *numbers: int) -> int:
    arrays = [np.ascontiguousarray(array) for array in arrays]
    return kernel().call(entry, *(array.ctypes.data for array in arrays), len(arrays[-1]), *numbers)


@inline
def weight_of(x: float) -> float:
    """exp(x) for x up to 0, to 14 digits. With no call or branch, a loop does several at once."""
    rounded = x * (1.0 / (LOG_2_HIGH + LOG_2_LOW)) + ROUNDER
    r = x - (rounded - ROUNDER) * LOG_2_HIGH - (rounded - ROUNDER) * LOG_2_LOW
    c, r2 = TAYLOR, r * r
    r4 = r2 * r2
    low = c[0] + c[1] * r + (c[2] + c[3] * r) * r2
    middle = c[4] + c[5] * r + (c[6] + c[7] * r) * r2
    high = c[8] + c[9] * r + (c[10] + c[11] * r) * r2
    power = as_real((as_word(rounded) + 1023) << 52)
    return as_real(select(x > -700.0, as_word((low + (middle + high * r4) * r4) * power), 0))


def _exponentiate(scale: Words, logs: Words, count: int) -> int:
    shift = as_real(scale[0])
    for i in range(count):
        logs[i] = as_word(weight_of(as_real(logs[i]) - shift))
    return count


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

"""Between the words of a frame and a plug-in's values. These run as Python, or under numba."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blogc.library.packed import ARENA_END, ARENA_FULL, ARENA_TOP, CELLS

Words = NDArray[np.int64]


def read_boolean(w: Words, at: int) -> bool:
    return bool(w[at])


def read_integer(w: Words, at: int) -> int:
    return int(w[at])


def read_real(w: Words, at: int) -> float:
    return float(w.view(np.float64)[at])


def read_name(w: Words, at: int, names: Sequence[str]) -> str:
    return names[int(w[at])]


def read_string(w: Words, at: int) -> str:
    start = w[at] + CELLS
    codes = w[start : start + w[start - 1]]
    text = "".join([chr(codes[i]) for i in range(len(codes))])
    return ("é" + text)[1:] if (codes > 127).any() else text  # numba's chr calls Latin-1 ASCII


def read_array(w: Words, at: int) -> Any:
    start = w[at] + CELLS
    return w.view(np.float64)[start : start + w[start - 2] * w[start - 1]].copy()


def read_integers(w: Words, at: int) -> Any:
    return read_array(w, at).astype(np.int64)


def read_matrix(w: Words, at: int) -> Any:
    return read_array(w, at).reshape(w[w[at]], w[w[at] + 1])


def write_boolean(w: Words, at: int, value: Any) -> None:
    if bool(value) != value:
        raise TypeError("the result must be True or False")
    w[at] = bool(value)


def write_integer(w: Words, at: int, value: Any) -> None:
    if not abs(value) <= 9e18 or int(value) != value:
        raise TypeError("the result must be a whole number, at most 9e18")
    w[at] = int(value)


def write_natural(w: Words, at: int, value: Any) -> None:
    write_integer(w, at, value)
    if value < 0:
        raise TypeError("the result must not be negative")


def write_real(w: Words, at: int, value: Any) -> None:
    if math.isnan(value):
        raise TypeError("the result must not be NaN")
    w.view(np.float64)[at] = value + 0.0


def write_name(w: Words, at: int, value: Any, names: Sequence[str]) -> None:
    w[at] = names.index(value)


def reserve(w: Words, at: int, rows: int, columns: int) -> int:
    start = w[at] = w[ARENA_TOP]
    if start + CELLS + rows * columns > ARENA_END:
        raise MemoryError(ARENA_FULL)
    w[start], w[start + 1] = rows, columns
    return int(start + CELLS)


def write_string(w: Words, at: int, value: Any) -> None:
    if not isinstance(value, str):
        raise TypeError("the result must be a string")
    start = reserve(w, at, 1, len(value))
    for i, character in enumerate(value):
        w[start + i] = ord(character)


def write_matrix(w: Words, at: int, value: Any) -> None:
    """A flat array is a column."""
    matrix = np.asarray(value, np.float64)
    if matrix.size == 0 or matrix.ndim > 2 or np.isnan(matrix).any():
        raise TypeError("the result must be a vector or a matrix of numbers")
    start = reserve(w, at, len(matrix), matrix.size // len(matrix))
    reals = w.view(np.float64)
    for i, cell in enumerate(matrix.ravel()):
        reals[start + i] = cell


def write_array(w: Words, at: int, value: Any) -> None:
    write_matrix(w, at, np.asarray(value, np.float64).ravel())


def write_integers(w: Words, at: int, value: Any) -> None:
    if (np.asarray(value, np.float64) % 1 != 0).any():
        raise TypeError("the result must hold whole numbers")
    write_array(w, at, value)

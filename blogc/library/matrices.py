"""The built-in functions on matrices, in what NumPy, JAX and torch have in common.

Here `xp` is NumPy, which folds constants. An emitted program carries copies of the functions that
it uses, and has its own `xp` and `real`.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as xp

from blogc.ir import Matrix
from blogc.library.functions import CELLWISE
from blogc.library.shapes import (
    BAD_SIZE,
    MAX_CELLS,
    NO_PRODUCT,
    NO_REAL_RESULT,
    NOT_A_VECTOR,
    NOT_ONE_CELL,
    NOT_POSITIVE,
    NOT_SQUARE,
    NOT_WHOLE,
    OUTSIDE,
    SINGULAR,
    UNLIKE_HEIGHTS,
    UNLIKE_SHAPES,
    UNLIKE_WIDTHS,
)

Array = Any


def compute(key: str, args: Sequence[Any]) -> Any:
    """A built-in function of constants."""
    arrays = [
        xp.frombuffer(arg.doubles).reshape(arg.rows, -1) if isinstance(arg, Matrix) else arg
        for arg in args
    ]
    with xp.errstate(all="ignore"):
        result = xp.asarray(globals()[f"matrix_{key}"](*arrays))
    if result.ndim == 0:
        return result.item()
    return Matrix(result.shape[0], result.shape[1], (result + 0.0).tobytes())


def real(value: Any) -> Array:
    return xp.asarray(value, float)


def ensure(holds: Any, message: str) -> None:
    if not holds:
        raise ValueError(message)


def matrix_size(rows: int, columns: int) -> tuple[int, int]:
    ensure(min(rows, columns) > 0 and rows * columns <= MAX_CELLS, BAD_SIZE)
    return rows, columns


def matrix_square(a: Array) -> Array:
    ensure(a.shape[0] == a.shape[1], NOT_SQUARE)
    return a


def matrix_vector(a: Array) -> Array:
    ensure(1 in a.shape, NOT_A_VECTOR)
    return a.reshape(-1)


def matrix_plus(a: Array, b: Array) -> Array:
    ensure(a.shape == b.shape, UNLIKE_SHAPES)
    return a + b


def matrix_minus(a: Array, b: Array) -> Array:
    ensure(a.shape == b.shape, UNLIKE_SHAPES)
    return a - b


def matrix_product(a: Array, b: Array) -> Array:
    ensure(a.shape[1] == b.shape[0], NO_PRODUCT)
    matrix_size(a.shape[0], b.shape[1])
    return a @ b


def matrix_scaled(a: Array, x: float) -> Array:
    return a * x


def matrix_shifted(a: Array, x: float) -> Array:
    return a + x


def matrix_defined(a: Array) -> Array:
    ensure(not xp.isnan(a).any(), NO_REAL_RESULT)
    return a


def matrix_divided(a: Array, x: float) -> Array:
    return matrix_defined(a / real(x))


def matrix_cellwise(a: Array, function: int) -> Array:
    if CELLWISE[function] == "round":  # halves go up
        return xp.floor(a) + (a - xp.floor(a) >= 0.5)
    return matrix_defined(getattr(xp, CELLWISE[function])(a))


def matrix_transpose(a: Array) -> Array:
    return a.T


def matrix_inverse(a: Array) -> Array:
    ensure(xp.linalg.slogdet(matrix_square(a))[0] != 0, SINGULAR)
    return xp.linalg.inv(a)


def matrix_cholesky(a: Array) -> Array:
    """The lower triangle L for which a is L times its transpose."""
    spread = xp.sqrt(xp.diag(matrix_square(a)))
    ensure((abs(a - a.T) <= 1e-8 * xp.outer(spread, spread)).all(), NOT_POSITIVE)
    ensure(xp.linalg.eigvalsh(a / xp.outer(spread, spread))[0] > 0, NOT_POSITIVE)
    return xp.linalg.cholesky(a)


def matrix_determinant(a: Array) -> Array:
    return xp.linalg.det(matrix_square(a))


def matrix_log_determinant(a: Array) -> Array:
    sign, log_size = xp.linalg.slogdet(matrix_square(a))
    ensure(sign >= 0, NO_REAL_RESULT)
    return log_size


def matrix_trace(a: Array) -> Array:
    return xp.trace(matrix_square(a))


def matrix_pseudo_inverse(a: Array) -> Array:
    return xp.linalg.pinv(a, rtol=max(a.shape) * math.ulp(1.0))


def matrix_norm(a: Array) -> Array:
    return xp.linalg.norm(a, 2)


def matrix_condition(a: Array) -> Array:
    return xp.linalg.cond(a)


def matrix_rank(a: Array) -> int:
    return int(xp.linalg.matrix_rank(a))


def matrix_row(*cells: float) -> Array:
    return xp.stack([real(cell) for cell in cells])[None]


def matrix_filled(rows: int, columns: int, x: float) -> Array:
    return xp.zeros(matrix_size(rows, columns)) + x


def matrix_identity(rows: int, columns: int) -> Array:
    return xp.eye(*matrix_size(rows, columns))


def matrix_noise(rows: int, columns: int, gaussian: bool, seed: int) -> Array:
    """Noise that is the same in every world."""
    source = random.Random(seed)
    count = math.prod(matrix_size(rows, columns))
    cells = [source.gauss() if gaussian else source.random() for _ in range(count)]
    return real(cells).reshape(rows, columns)


def matrix_diagonal(a: Array) -> Array:
    matrix_size(max(a.shape), max(a.shape))
    return xp.diag(matrix_vector(a))


def matrix_tiled(a: Array, down: int, across: int) -> Array:
    matrix_size(a.shape[0] * down, a.shape[1] * across)
    return xp.tile(a, (down, across))


def matrix_beside(a: Array, b: Array) -> Array:
    ensure(a.shape[0] == b.shape[0], UNLIKE_HEIGHTS)
    matrix_size(a.shape[0], a.shape[1] + b.shape[1])
    return xp.hstack([a, b])


def matrix_above(a: Array, b: Array) -> Array:
    ensure(a.shape[1] == b.shape[1], UNLIKE_WIDTHS)
    matrix_size(a.shape[0] + b.shape[0], a.shape[1])
    return xp.vstack([a, b])


def matrix_height(a: Array) -> int:
    return len(a)


def matrix_width(a: Array) -> int:
    return len(a[0])


def matrix_some_rows(a: Array, first: int, last: int) -> Array:
    ensure(0 <= first <= last < a.shape[0], OUTSIDE)
    return a[first : last + 1]


def matrix_some_columns(a: Array, first: int, last: int) -> Array:
    return matrix_some_rows(a.T, first, last).T


def matrix_column_sums(a: Array) -> Array:
    return a.sum(0)[None]


def matrix_row_sums(a: Array) -> Array:
    return a.sum(1)[:, None]


def matrix_total(a: Array) -> Array:
    return a.sum()


def matrix_entry(a: Array, row: int, column: int) -> Array:
    ensure(0 <= row < a.shape[0] and 0 <= column < a.shape[1], OUTSIDE)
    return a[row, column]


def matrix_item(a: Array, index: int) -> Array:
    """Cells count down each column in turn."""
    return matrix_entry(a, index % a.shape[0], index // a.shape[0])


def matrix_scalar(a: Array) -> Array:
    ensure(a.shape == (1, 1), NOT_ONE_CELL)
    return a[0, 0]


def matrix_within(a: Array, low: Array, high: Array) -> bool:
    ensure(a.shape == low.shape == high.shape, UNLIKE_SHAPES)
    return bool(((low <= a) & (a <= high)).all())


def matrix_as_column(a: Array) -> Array:
    return matrix_vector(a)[:, None]


def matrix_as_integers(a: Array) -> Array:
    ensure((xp.floor(a) == a).all(), NOT_WHOLE)
    return matrix_as_column(a)

"""Matrices in a native world, in numba's subset of Python.

A matrix is the address of its height, its width and its cells, row by row. New ones go on an arena
that lasts for one world, and none changes once it is made. Most are tiny, so a loop beats LAPACK.
"""

from __future__ import annotations

import math

from blogc.library import functions, shapes
from blogc.library.hints import inline
from blogc.library.primitives import as_real, as_word
from blogc.library.variates import Words

ARENA_TOP = 26  # a word of the world's header
ARENA = 1 << 28
ARENA_END = ARENA + (1 << 25)
CELLS = 2
ARENA_FULL = "one world makes too many matrices: the limit is about 30,000,000 cells"


def height(w: Words, a: int) -> int:
    return w[a]


def width(w: Words, a: int) -> int:
    return w[a + 1]


def size(w: Words, a: int) -> int:
    return w[a] * w[a + 1]


def get(w: Words, a: int, index: int) -> float:
    return as_real(w[a + CELLS + index])


def put(w: Words, a: int, index: int, x: float) -> None:
    w[a + CELLS + index] = as_word(x)


@inline
def reserve(w: Words, rows: int, columns: int) -> int:
    a = w[ARENA_TOP]
    if a + CELLS + rows * columns > ARENA_END:
        raise MemoryError(ARENA_FULL)
    w[ARENA_TOP] = a + CELLS + rows * columns
    w[a], w[a + 1] = rows, columns
    return a


def new(w: Words, rows: int, columns: int) -> int:
    """A matrix whose cells are still to be put."""
    if min(rows, columns) < 1 or float(rows) * columns > shapes.MAX_CELLS:
        raise ValueError(shapes.BAD_SIZE)
    return reserve(w, rows, columns)


def like(w: Words, a: int) -> int:
    return reserve(w, w[a], w[a + 1])


def is_vector(w: Words, a: int) -> bool:
    return w[a] == 1 or w[a + 1] == 1


def alike(w: Words, a: int, b: int) -> bool:
    return w[a] == w[b] and w[a + 1] == w[b + 1]


def order(w: Words, a: int) -> int:
    """The height of a matrix that must be square."""
    if w[a] != w[a + 1]:
        raise ValueError(shapes.NOT_SQUARE)
    return w[a]


def combined(w: Words, a: int, sign: float, b: int) -> int:
    if not alike(w, a, b):
        raise ValueError(shapes.UNLIKE_SHAPES)
    out = like(w, a)
    for i in range(size(w, a)):
        put(w, out, i, get(w, a, i) + sign * get(w, b, i))
    return out


def plus(w: Words, a: int, b: int) -> int:
    return combined(w, a, 1.0, b)


def minus(w: Words, a: int, b: int) -> int:
    return combined(w, a, -1.0, b)


def product(w: Words, a: int, b: int) -> int:
    rows, inner, columns = w[a], w[b], w[b + 1]
    if w[a + 1] != inner:
        raise ValueError(shapes.NO_PRODUCT)
    out = new(w, rows, columns)
    for i in range(rows):
        for j in range(columns):
            x = 0.0
            for k in range(inner):
                x += get(w, a, i * inner + k) * get(w, b, k * columns + j)
            put(w, out, i * columns + j, x)
    return out


def affine(w: Words, a: int, scale: float, shift: float) -> int:
    out = like(w, a)
    for i in range(size(w, a)):
        put(w, out, i, get(w, a, i) * scale + shift)
    return out


def scaled(w: Words, a: int, x: float) -> int:
    return affine(w, a, x, 0.0)


def shifted(w: Words, a: int, x: float) -> int:
    return affine(w, a, 1.0, x)


def divided(w: Words, a: int, x: float) -> int:
    out = like(w, a)
    for i in range(size(w, a)):
        put(w, out, i, functions.divide(get(w, a, i), x))
    return out


def applied(function: int, x: float) -> float:
    """By its place in `functions.CELLWISE`."""
    if function < 2:
        return abs(x) if function == 0 else math.exp(x)
    if function < 4:
        return math.log(x) if function == 2 else math.sqrt(x)
    if function < 7:
        return math.sin(x) if function == 4 else math.cos(x) if function == 5 else math.tan(x)
    if not abs(x) < 9e18:
        return x
    if function < 9:
        return float(math.floor(x) if function == 7 else math.ceil(x))
    return float(functions.round_half_up(x))


@inline
def cellwise(w: Words, a: int, function: int) -> int:
    out = like(w, a)
    for i in range(size(w, a)):
        put(w, out, i, functions.defined(applied(function, get(w, a, i))))
    return out


def transpose(w: Words, a: int) -> int:
    rows, columns = w[a], w[a + 1]
    out = reserve(w, columns, rows)
    for i in range(rows):
        for j in range(columns):
            put(w, out, j * rows + i, get(w, a, i * columns + j))
    return out


def eliminate(w: Words, a: int) -> float:
    """Make the leading square of a scratch matrix diagonal, by Gauss-Jordan steps with pivoting.

    Gives the sign that swapping rows lends to the determinant, or 0 if the square is singular.
    """
    n, columns = w[a], w[a + 1]
    sign = 1.0
    for k in range(n):
        best = k
        for i in range(k + 1, n):
            if abs(get(w, a, i * columns + k)) > abs(get(w, a, best * columns + k)):
                best = i
        pivot = get(w, a, best * columns + k)
        if pivot == 0.0:
            return 0.0
        if best != k:
            sign = -sign
            for j in range(columns):
                x = get(w, a, best * columns + j)
                put(w, a, best * columns + j, get(w, a, k * columns + j))
                put(w, a, k * columns + j, x)
        for i in range(n):
            ratio = get(w, a, i * columns + k) / pivot
            for j in range(k, columns if i != k else k):
                x = get(w, a, i * columns + j) - ratio * get(w, a, k * columns + j)
                put(w, a, i * columns + j, x)
    return sign


def inverse(w: Words, a: int) -> int:
    n = order(w, a)
    both = beside(w, a, identity(w, n, n))
    if eliminate(w, both) == 0.0:
        raise ValueError(shapes.SINGULAR)
    out = like(w, a)
    for i in range(n):
        for j in range(n):
            put(w, out, i * n + j, get(w, both, 2 * n * i + n + j) / get(w, both, 2 * n * i + i))
    return out


def determinant(w: Words, a: int) -> float:
    n, scratch = order(w, a), scaled(w, a, 1.0)
    result = eliminate(w, scratch)
    for i in range(n):
        result *= get(w, scratch, i * n + i)
    return result


def log_determinant(w: Words, a: int) -> float:
    n, scratch = order(w, a), scaled(w, a, 1.0)
    sign = eliminate(w, scratch)
    result = 0.0
    for i in range(n):
        x = get(w, scratch, i * n + i)
        sign = sign if x > 0.0 else -sign
        result += math.log(abs(x))
    return result + functions.log(sign)


def cholesky(w: Words, a: int) -> int:
    n = order(w, a)
    out = filled(w, n, n, 0.0)
    for i in range(n):
        for j in range(i + 1):
            x = get(w, a, i * n + j)
            gap = x - get(w, a, j * n + i)
            symmetric = gap * gap <= 1e-16 * get(w, a, i * n + i) * get(w, a, j * n + j)
            for k in range(j):
                x -= get(w, out, i * n + k) * get(w, out, j * n + k)
            if not symmetric or (i == j and not x > 0.0):
                raise ValueError(shapes.NOT_POSITIVE)
            put(w, out, i * n + j, math.sqrt(x) if i == j else x / get(w, out, j * n + j))
    return out


def solved(w: Words, lower: int, b: int) -> int:
    """The x for which a lower triangle times x is b."""
    n, columns = w[b], w[b + 1]
    out = like(w, b)
    for j in range(columns):
        for i in range(n):
            x = get(w, b, i * columns + j)
            for k in range(i):
                x -= get(w, lower, i * n + k) * get(w, out, k * columns + j)
            put(w, out, i * columns + j, x / get(w, lower, i * n + i))
    return out


def trace(w: Words, a: int) -> float:
    n = order(w, a)
    result = 0.0
    for i in range(n):
        result += get(w, a, i * n + i)
    return result


def filled(w: Words, rows: int, columns: int, x: float) -> int:
    out = new(w, rows, columns)
    for i in range(rows * columns):
        put(w, out, i, x)
    return out


def identity(w: Words, rows: int, columns: int) -> int:
    out = filled(w, rows, columns, 0.0)
    for i in range(min(rows, columns)):
        put(w, out, i * columns + i, 1.0)
    return out


def diagonal(w: Words, a: int) -> int:
    n = size(w, as_column(w, a))
    out = filled(w, n, n, 0.0)
    for i in range(n):
        put(w, out, i * n + i, get(w, a, i))
    return out


def paste(w: Words, out: int, row: int, column: int, a: int) -> int:
    for i in range(w[a]):
        for j in range(w[a + 1]):
            put(w, out, (row + i) * w[out + 1] + column + j, get(w, a, i * w[a + 1] + j))
    return out


def tiled(w: Words, a: int, down: int, across: int) -> int:
    out = new(w, functions.multiply(w[a], down), functions.multiply(w[a + 1], across))
    for i in range(down):
        for j in range(across):
            paste(w, out, i * w[a], j * w[a + 1], a)
    return out


def beside(w: Words, a: int, b: int) -> int:
    if w[a] != w[b]:
        raise ValueError(shapes.UNLIKE_HEIGHTS)
    return paste(w, paste(w, new(w, w[a], w[a + 1] + w[b + 1]), 0, 0, a), 0, w[a + 1], b)


def above(w: Words, a: int, b: int) -> int:
    if w[a + 1] != w[b + 1]:
        raise ValueError(shapes.UNLIKE_WIDTHS)
    return paste(w, paste(w, new(w, w[a] + w[b], w[a + 1]), 0, 0, a), w[a], 0, b)


def block(w: Words, a: int, top: int, bottom: int, left: int, right: int) -> int:
    if not (0 <= top <= bottom < w[a] and 0 <= left <= right < w[a + 1]):
        raise ValueError(shapes.OUTSIDE)
    columns = right - left + 1
    out = reserve(w, bottom - top + 1, columns)
    for i in range(w[out]):
        for j in range(columns):
            put(w, out, i * columns + j, get(w, a, (top + i) * w[a + 1] + left + j))
    return out


def some_rows(w: Words, a: int, first: int, last: int) -> int:
    return block(w, a, first, last, 0, w[a + 1] - 1)


def some_columns(w: Words, a: int, first: int, last: int) -> int:
    return block(w, a, 0, w[a] - 1, first, last)


def column_sums(w: Words, a: int) -> int:
    return product(w, filled(w, 1, w[a], 1.0), a)


def row_sums(w: Words, a: int) -> int:
    return product(w, a, filled(w, w[a + 1], 1, 1.0))


def total(w: Words, a: int) -> float:
    result = 0.0
    for i in range(size(w, a)):
        result += get(w, a, i)
    return result


def entry(w: Words, a: int, row: int, column: int) -> float:
    if not (0 <= row < w[a] and 0 <= column < w[a + 1]):
        raise ValueError(shapes.OUTSIDE)
    return get(w, a, row * w[a + 1] + column)


def item(w: Words, a: int, index: int) -> float:
    return entry(w, a, index, 0) if index < w[a] else entry(w, a, index % w[a], index // w[a])


def scalar(w: Words, a: int) -> float:
    if size(w, a) != 1:
        raise ValueError(shapes.NOT_ONE_CELL)
    return get(w, a, 0)


def within(w: Words, a: int, low: int, high: int) -> bool:
    if not (alike(w, a, low) and alike(w, a, high)):
        raise ValueError(shapes.UNLIKE_SHAPES)
    inside = True
    for i in range(size(w, a)):
        inside = inside and get(w, low, i) <= get(w, a, i) <= get(w, high, i)
    return inside


def as_column(w: Words, a: int) -> int:
    if not is_vector(w, a):
        raise ValueError(shapes.NOT_A_VECTOR)
    return a if w[a + 1] == 1 else transpose(w, a)


def as_integers(w: Words, a: int) -> int:
    for i in range(size(w, a)):
        if get(w, a, i) % 1.0 != 0.0:
            raise ValueError(shapes.NOT_WHOLE)
    return as_column(w, a)

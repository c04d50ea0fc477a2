"""The native world that is only ever drawn whole. A new one costs one increment of its stamp."""

from __future__ import annotations

import math

from blogc.library.hints import inline
from blogc.library.primitives import as_real, as_word, is_possible, select
from blogc.library.variates import Words, open_uniform
from blogc.runtime.limits import CYCLE
from blogc.runtime.native import blobs, hooks, memory, rows
from blogc.runtime.native.layout import (
    CELLS,
    CHEAP,
    CROWDED_AT,
    DENSITIES,
    DENSITY,
    HEAP_TOP,
    LOG_WEIGHT,
    NOW,
    OBSERVED_VALUE,
    RECURSIVE,
    STAMP,
    VALUE,
    WORK,
)

CELL_WORDS = 5

random = open_uniform
clamp = rows.clamp
keep_answer = blobs.recorded


def generate(w: Words) -> float:
    w[NOW] += 1
    w[LOG_WEIGHT] = as_word(0.0)
    w[DENSITIES] = 0
    rows.begin_world(w)
    if is_possible(hooks.weigh_rows, w):
        return as_real(w[LOG_WEIGHT])
    rows.blame(w)
    return -math.inf


def record(w: Words, log_weight: float) -> bool:
    hooks.answer_rows(w, rows.open_record(w, log_weight))
    return w[HEAP_TOP] < w[CROWDED_AT]


def dense_cell(index: int) -> int:
    return CELLS + CELL_WORDS * index


def hashed_cell(w: Words, parent: int, key: int) -> int:
    return memory.find(w, parent, key, CELL_WORDS)


@inline
def known(w: Words, cell: int, family: int, cost: int, a: int, b: int, c: int) -> bool:
    if cost != CHEAP and w[cell + STAMP] == w[NOW]:
        return True
    if cost == RECURSIVE:
        if w[cell + STAMP] == -w[NOW]:
            raise RecursionError(CYCLE)
        w[cell + STAMP] = -w[NOW]
        memory.guard_stack(w)
    return False


def offer(w: Words, cell: int, form: int, a: int, b: int) -> None:
    pass


def is_given(w: Words, cell: int, observable: bool, kind: int) -> bool:
    return observable and rows.is_clamped(w, cell)


def given(w: Words, cell: int) -> int:
    return w[cell + OBSERVED_VALUE]


def is_scored(w: Words, cell: int, observable: bool) -> bool:
    return observable and rows.is_clamped(w, cell)


@inline
def score(w: Words, cell: int, kind: int, log_probability: float) -> None:
    if not log_probability > -math.inf or (kind == DENSITY and log_probability == math.inf):
        rows.refuse(w, cell, log_probability)
    w[LOG_WEIGHT] = as_word(as_real(w[LOG_WEIGHT]) + log_probability)
    if kind == DENSITY:
        w[DENSITIES] += 1


def settle(w: Words, cell: int, value: int) -> int:
    w[WORK] += 1
    w[cell + STAMP] = w[NOW]
    w[cell + VALUE] = value
    return value


def settle_first(w: Words, cell: int, value: int) -> int:
    """Drawing a value in vain costs less than a branch that cannot be predicted."""
    return settle(w, cell, select(w[cell + STAMP] == w[NOW], w[cell + VALUE], value))


def keep(w: Words, cell: int, matrix: int) -> int:
    return matrix

"""The native world that is only ever drawn whole. A new one costs one increment of its stamp."""

from __future__ import annotations

import math

from blogc.library.variates import Words, open_uniform
from blogc.runtime.limits import CYCLE
from blogc.runtime.native import hooks, memory, rows
from blogc.runtime.native.layout import (
    BLAMED,
    CAPACITY,
    CELLS,
    CROWDED,
    DENSITIES,
    DENSITY,
    END_OF_ROWS,
    FIRST_LOCATOR,
    FIRST_QUERY,
    FIRST_TEST,
    HEAP_TOP,
    LOG_WEIGHT,
    NOW,
    OBSERVED_VALUE,
    ROW,
    ROW_SHAPE,
    STAMP,
    STRIDE,
    VALUE,
    WORK,
)
from blogc.runtime.native.primitives import as_real, as_word, is_possible
from blogc.runtime.world import Impossible

CELL_WORDS = 5

random = open_uniform
clamp = rows.clamp


def generate(w: Words) -> float:
    w[NOW] += 1
    w[LOG_WEIGHT] = as_word(0.0)
    w[DENSITIES] = 0
    rows.begin_world(w)
    if is_possible(weigh_evidence, w):
        return as_real(w[LOG_WEIGHT])
    rows.blame(w)
    return -math.inf


def weigh_evidence(w: Words) -> None:
    row = w[FIRST_LOCATOR]
    while row < w[FIRST_QUERY]:
        w[ROW] = row
        if hooks.statement(w, w[row + ROW_SHAPE], row) == 0 and row >= w[FIRST_TEST]:
            w[BLAMED] = row
            raise Impossible
        row += w[STRIDE]


def record(w: Words, log_weight: float) -> bool:
    at = rows.open_record(w, log_weight)
    row = w[FIRST_QUERY]
    while row < w[END_OF_ROWS]:
        w[at] = hooks.statement(w, w[row + ROW_SHAPE], row)
        at += w[CAPACITY]
        row += w[STRIDE]
    return w[HEAP_TOP] < CROWDED


def dense_cell(index: int) -> int:
    return CELLS + CELL_WORDS * index


def hashed_cell(w: Words, parent: int, key: int) -> int:
    return memory.find(w, parent, key, CELL_WORDS)


def known(w: Words, cell: int, family: int, recursive: bool, a: int, b: int, c: int) -> bool:
    if w[cell + STAMP] == w[NOW]:
        return True
    w[WORK] += 1
    if recursive:
        if w[cell + STAMP] == -w[NOW]:
            raise RecursionError(CYCLE)
        w[cell + STAMP] = -w[NOW]
        memory.guard_stack(w)
    return False


def is_given(w: Words, cell: int, observable: bool, kind: int) -> bool:
    return observable and rows.is_clamped(w, cell)


def given(w: Words, cell: int) -> int:
    return w[cell + OBSERVED_VALUE]


def is_scored(w: Words, cell: int, observable: bool) -> bool:
    return observable and rows.is_clamped(w, cell)


def score(w: Words, cell: int, kind: int, log_probability: float) -> None:
    if not abs(log_probability) < math.inf:
        rows.refuse(w, cell, log_probability)
    w[LOG_WEIGHT] = as_word(as_real(w[LOG_WEIGHT]) + log_probability)
    if kind == DENSITY:
        w[DENSITIES] += 1


def settle(w: Words, cell: int, value: int) -> int:
    w[cell + STAMP] = w[NOW]
    w[cell + VALUE] = value
    return value

"""What the native worlds do with rows: clamp evidence, lay blame, and record answers.

Evidence and queries are rows of data, in four runs: locators with constant arguments, which are
run once; other locators; the tests of all observations; and queries. A last row has no shape.
"""

from __future__ import annotations

import math

from blogc.library.hints import inline
from blogc.library.packed import ARENA, ARENA_TOP
from blogc.library.primitives import as_word, stack_address
from blogc.library.variates import RANDOM_STATE, Words, wide_product
from blogc.runtime.limits import INFINITE_DENSITY, OBSERVED_TOO_LATE
from blogc.runtime.native import hooks
from blogc.runtime.native.layout import (
    BLAMED,
    CAPACITY,
    CULPRIT,
    DENSITIES,
    FIRST_LOCATOR,
    FIRST_ROW,
    FOREVER,
    FURTHEST,
    NOW,
    NULL,
    OBSERVED_ROW,
    OBSERVED_UNTIL,
    OBSERVED_VALUE,
    RECORDED,
    ROW,
    ROW_SHAPE,
    SAMPLES,
    SCRATCH,
    SCRATCH_TOP,
    STACK_FLOOR,
    STAMP,
    STRIDE,
    VISITED,
)
from blogc.runtime.threads import STACK_BYTES
from blogc.runtime.world import Impossible


def attach(w: Words, seed: int) -> int:
    """Get ready to run on the calling thread."""
    w[RANDOM_STATE] = seed
    w[STACK_FLOOR] = stack_address() - STACK_BYTES + (1 << 22)
    return 0


def clamp_constant_evidence(w: Words, _: int) -> int:
    begin_world(w)
    row = w[FIRST_ROW]
    while row < w[FIRST_LOCATOR]:
        w[ROW] = row
        hooks.clamp_row(w, w[row + ROW_SHAPE], row)
        row += w[STRIDE]
    return 0


def begin_world(w: Words) -> None:
    w[SCRATCH_TOP] = SCRATCH
    w[VISITED] = 0
    w[ARENA_TOP] = ARENA


def is_clamped(w: Words, cell: int) -> bool:
    return w[cell + OBSERVED_UNTIL] >= w[NOW]


def clamp(w: Words, cell: int, row: int, value: int, continuous: bool) -> int:
    """A variable that is clamped or drawn already stays as it is, for the row's test to judge."""
    if value != NULL and not is_clamped(w, cell):
        if w[cell + STAMP] < w[NOW]:
            w[cell + OBSERVED_UNTIL] = FOREVER if row < w[FIRST_LOCATOR] else w[NOW]
            w[cell + OBSERVED_VALUE] = value
            w[cell + OBSERVED_ROW] = row
        elif continuous:
            raise ValueError(OBSERVED_TOO_LATE)
    return cell


def mixed(cells: int, cell: int) -> int:
    """One word for all the cells that a locator has clamped."""
    return wide_product(cells ^ cell ^ 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3)


def has_shape(w: Words, row: int, shape: int) -> bool:
    w[ROW] = row
    return w[row + ROW_SHAPE] == shape


def require(w: Words, row: int, holds: int) -> None:
    if holds == 0:
        w[BLAMED] = row
        raise Impossible


@inline
def refuse(w: Words, cell: int, log_probability: float) -> None:
    """Stop at a value whose log probability is not finite."""
    if log_probability != -math.inf:
        raise ValueError(INFINITE_DENSITY)
    w[BLAMED] = w[cell + OBSERVED_ROW]
    raise Impossible


def blame(w: Words) -> None:
    if w[ROW] >= w[FURTHEST]:
        w[FURTHEST] = w[ROW]
        w[CULPRIT] = w[BLAMED]


def open_record(w: Words, log_weight: float) -> int:
    """Start a sample, and give the place of its first answer. The next is a column further."""
    at = SAMPLES + w[RECORDED]
    w[ROW] = 0
    w[RECORDED] += 1
    w[at] = as_word(log_weight)
    w[at + w[CAPACITY]] = w[DENSITIES]
    return at + 2 * w[CAPACITY]


def answer(w: Words, place: int, value: int) -> int:
    w[place] = value
    return place + w[CAPACITY]

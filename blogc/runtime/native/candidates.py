"""The native world of Gibbs sampling: `tracked`, which can also try each value of a variable.

A shortlisted world is recalled by proposing it again. One that was only proposed needs the same
random numbers. One that was current needs the values that it lost, which are set aside.
"""

from __future__ import annotations

import math
from typing import Any

from blogc.library.primitives import as_real
from blogc.library.variates import RANDOM_STATE, Words
from blogc.runtime.native import blobs, domains, hooks, memory, tracked
from blogc.runtime.native import graph as g
from blogc.runtime.native import layout as at
from blogc.runtime.native.graph import KIND, LOG_PROBABILITY, OLD
from blogc.runtime.native.layout import NULL, VALUE

# The rest of the header.
(
    FOCUS,  # the cell of the focused variable
    MOST,  # while its values are being listed, how many there may be; else 0
    VALUES,  # the address of that list
    VALUE_COUNT,
    SPACE,  # holds the list, then the matrices that are set aside
    SPACE_TOP,
    SPACE_END,
    ASSIGNED,  # the value that is proposed
    ASSIGNED_AT,  # the proposal that it is for
    STREAM,  # the state of the random generator before that proposal
    SHORTLISTED,  # the focused variable's value in the shortlisted world
    SHORTLISTED_STREAM,
    LOST_AT,  # the proposal in which that world lost values, or 0; negative until they are wanted
) = range(g.END_OF_HEADER, at.DATA)

# A variable that is not picked has two words to spare for its lost value.
LOST_MARK, LOST_VALUE = g.PICKED_AT, g.NEXT_PICKED


def __getattr__(name: str) -> Any:
    """In all else, this is the tracked world."""
    return getattr(tracked, name)


def focus(w: Words, index: int, most: int) -> int:
    """Evaluates the variable again, with its value kept, for its draw to `offer` the others."""
    cell = w[FOCUS] = w[at.LATENTS + index]
    if w[cell + KIND] != at.MASS:
        return 0
    w[SPACE_TOP] = w[SPACE]
    w[VALUES] = reserve(w, most + 1)
    w[w[VALUES]] = w[cell + VALUE]
    w[VALUE_COUNT] = 0
    w[MOST] = most
    tracked.begin_proposal(w, tracked.RIPPLE)
    w[g.MODE] = tracked.REPLAY  # all its parents stand, so no edge can close a cycle
    g.touch(w, cell)
    w[cell + at.STAMP] = 0
    args = cell + g.ARGUMENTS
    hooks.evaluate(w, w[cell + g.FAMILY], w[args], w[args + 1], w[args + 2])
    tracked.undo(w)
    w[MOST] = 0
    return w[VALUE_COUNT]


def assign(w: Words, number: int) -> float:
    cell = w[FOCUS]
    log_ratio = propose(w, w[w[VALUES] + number])
    if abs(log_ratio) == math.inf:
        return log_ratio
    return log_ratio + as_real(w[cell + LOG_PROBABILITY]) - as_real(w[cell + OLD + LOG_PROBABILITY])


def propose(w: Words, value: int) -> float:
    w[ASSIGNED] = value
    w[ASSIGNED_AT] = w[g.PROPOSAL]
    w[STREAM] = w[RANDOM_STATE]
    tracked.pick(w, w[w[FOCUS] + g.SLOT])
    return tracked.redraw(w)


def shortlist(w: Words, proposed: bool) -> None:
    w[SHORTLISTED] = w[ASSIGNED] if proposed else w[w[FOCUS] + OLD + VALUE]
    w[SHORTLISTED_STREAM] = w[STREAM]
    w[LOST_AT] = 0 if proposed else -w[g.PROPOSAL]
    cell = 0 if proposed else w[g.LAST_TOUCHED]
    while cell != 0:
        kind, value = w[cell + OLD + KIND], w[cell + OLD + VALUE]
        if tracked.is_latent(kind) and kind != w[cell + KIND]:
            if is_buffered(w, cell, value):
                value = blobs.copy(w, value, reserve(w, blobs.length(w, value)))
            w[cell + LOST_MARK] = lost_mark(w[g.PROPOSAL], kind)
            w[cell + LOST_VALUE] = value
        cell = w[cell + g.NEXT_TOUCHED]


def recall(w: Words) -> None:
    stream = w[RANDOM_STATE]
    w[RANDOM_STATE] = w[SHORTLISTED_STREAM]
    w[LOST_AT] = -w[LOST_AT]
    if propose(w, w[SHORTLISTED]) == -math.inf:
        raise ValueError("Gibbs sampling cannot repeat a world: a plug-in has its own randomness")
    tracked.accept(w)
    w[LOST_AT] = 0
    w[RANDOM_STATE] = stream


def lost_mark(proposal: int, kind: int) -> int:
    return -(tracked.OBSERVED * proposal + kind)


def is_buffered(w: Words, cell: int, value: int) -> bool:
    return w[cell + g.BUFFERS] != 0 and value != NULL


def reserve(w: Words, words: int) -> int:
    """Room until the next `focus`. Space that is outgrown stays as it is."""
    if w[SPACE_TOP] + words > w[SPACE_END]:
        room = 2 * (w[SPACE_END] - w[SPACE] + words)
        w[SPACE] = w[SPACE_TOP] = memory.allocate(w, room)
        w[SPACE_END] = w[SPACE] + room
    w[SPACE_TOP] += words
    return w[SPACE_TOP] - words


# The hooks that the model calls.


def offer(w: Words, cell: int, form: int, a: int, b: int) -> None:
    if w[MOST] != 0:
        w[VALUE_COUNT] = domains.list_values(w, w[VALUES], w[MOST], form, a, b)


def is_given(w: Words, cell: int, observable: bool, kind: int) -> bool:
    if tracked.is_given(w, cell, observable, kind):
        return True
    if cell == w[FOCUS] and w[ASSIGNED_AT] == w[g.PROPOSAL] and kind == at.MASS:
        w[cell + VALUE] = w[ASSIGNED]
        return True
    if w[LOST_AT] > 0 and w[cell + LOST_MARK] == lost_mark(w[LOST_AT], kind):
        value = w[cell + LOST_VALUE]
        w[cell + VALUE] = tracked.keep(w, cell, value) if is_buffered(w, cell, value) else value
        return True
    return False

"""The native world of a Markov chain, which rescores only the children of what changed.

A proposal is defined by replaying the model from its rows: picked and new variables are drawn, and
the others keep their values. `ripple` gets to the same world from the other end, by evaluating the
picked variables again, then the children of each that changed, until nothing does. On the way it
may evaluate a variable that the new world does not need, so a failure there proves nothing, and
the proposal is replayed instead. Both ways make the same draws, as each variable's random numbers
are keyed by the proposal and its cell.
"""

from __future__ import annotations

import math

from blogc.library.primitives import as_real, as_word, is_possible, succeeds
from blogc.library.variates import RANDOM_STATE, Words, open_uniform, random_bits, wide_product
from blogc.runtime.limits import CYCLE
from blogc.runtime.native import blobs, hooks, memory, rows
from blogc.runtime.native import graph as g
from blogc.runtime.native import layout as at
from blogc.runtime.native.graph import KIND, LOG_PROBABILITY, MODE, OLD, STEP
from blogc.runtime.native.layout import COMPUTED, DENSITY, MASS, NOW, STAMP, VALUE
from blogc.runtime.world import Impossible

OBSERVED = 4  # added to a kind
ROOT = -1  # the family of the cell that holds a row's result
RIPPLE, REPLAY, FRESH = range(3)  # values of MODE
MAX_CANCELLATION = 1e4

random = open_uniform


def size(w: Words) -> int:
    return w[g.NEW_LATENT_COUNT]


def log_joint(w: Words) -> float:
    return as_real(w[g.LOG_JOINT])


def pick(w: Words, index: int) -> None:
    cell = w[at.LATENTS + index]
    if w[cell + g.PICKED_AT] != w[g.PROPOSAL]:
        w[cell + g.PICKED_AT] = w[g.PROPOSAL]
        w[cell + g.NEXT_PICKED] = w[g.LAST_PICKED]
        w[g.LAST_PICKED] = cell


def redraw(w: Words) -> float:
    """A running log joint that has shrunk by far is mostly rounding error. A replay mends it."""
    accurate = as_real(w[g.PEAK_LOG_JOINT]) < MAX_CANCELLATION * (1.0 + abs(log_joint(w)))
    return propose(w, RIPPLE if w[at.INCREMENTAL] and accurate else REPLAY)


def regenerate(w: Words) -> float:
    return propose(w, FRESH)


def propose(w: Words, mode: int) -> float:
    w[g.DRAW_KEY] = random_bits(w)
    stream = w[RANDOM_STATE]
    begin_proposal(w, mode)
    if mode == RIPPLE and not succeeds(ripple, w):
        undo(w)
        begin_proposal(w, REPLAY)
    possible = w[MODE] == RIPPLE or is_possible(replay, w)
    w[RANDOM_STATE] = stream
    if not possible:
        rows.blame(w)
        return -math.inf
    g.prune(w)
    return log_ratio(w)


def begin_proposal(w: Words, mode: int) -> None:
    rows.begin_world(w)
    w[MODE] = mode
    w[STEP] += 1
    w[at.WORK] += 1
    w[g.OLD_NOW] = w[NOW]
    w[g.LAST_TOUCHED] = w[g.READER] = 0
    if mode != RIPPLE:
        w[NOW] = w[STEP]


def replay(w: Words) -> None:
    row = w[at.FIRST_LOCATOR]
    while row < w[at.END_OF_ROWS]:
        w[at.ROW] = row
        if w[row + at.ROW_CELL] == 0:
            w[row + at.ROW_CELL] = hashed_cell(w, ROOT, row)
        run_row(w, row)
        row += w[at.STRIDE]


def ripple(w: Words) -> None:
    cell = w[g.LAST_PICKED]
    while cell != 0:
        g.enqueue(w, cell)
        cell = w[cell + g.NEXT_PICKED]
    patience = w[g.EVALUATIONS] + 8 * w[g.LATENT_COUNT] + w[at.END_OF_ROWS] - w[at.FIRST_ROW] + 64
    while w[g.QUEUE_HEAD] != g.END:
        cell = g.dequeue(w)
        g.touch(w, cell)
        before = w[cell + VALUE]
        w[cell + STAMP] = 0
        args = cell + g.ARGUMENTS
        if w[cell + g.FAMILY] == ROOT:
            run_row(w, w[args])
            if w[args] < w[at.FIRST_TEST] and w[cell + VALUE] != before:
                raise Impossible  # the evidence is now about another variable
        else:
            hooks.evaluate(w, w[cell + g.FAMILY], w[args], w[args + 1], w[args + 2])
            if w[cell + VALUE] != before:
                g.enqueue_children(w, cell)
        if w[g.EVALUATIONS] > patience:
            raise Impossible  # replaying is quicker


def run_row(w: Words, row: int) -> None:
    cell = w[row + at.ROW_CELL]
    begin_evaluation(w, cell, ROOT, row, 0, 0)
    result = hooks.evaluate_row(w, w[row + at.ROW_SHAPE], row)
    if result == 0 and w[at.FIRST_TEST] <= row < w[at.FIRST_QUERY]:
        w[cell + at.OBSERVED_ROW] = row
        score(w, cell, MASS, -math.inf)
    settle(w, cell, result)


def log_ratio(w: Words) -> float:
    ratio = 0.0
    partial = w[MODE] == RIPPLE
    joint = log_joint(w) if partial else 0.0
    latents = w[g.LATENT_COUNT]
    densities = w[at.DENSITIES]
    cell = w[g.LAST_TOUCHED]
    while cell != 0:
        new, old = w[cell + KIND], w[cell + OLD + KIND]
        new_score = as_real(w[cell + LOG_PROBABILITY]) if new != 0 else 0.0
        old_score = as_real(w[cell + OLD + LOG_PROBABILITY]) if old != 0 else 0.0
        if new_score == -math.inf or (is_picked(w, cell) and not is_latent(new)):
            return -math.inf
        kept = is_kept(w, cell)
        ratio += (new_score if kept or new > OBSERVED else 0.0) - (
            old_score if kept or old > OBSERVED else 0.0
        )
        joint += new_score - old_score if partial else new_score
        latents += int(is_latent(new)) - int(is_latent(old))
        densities += int(new == OBSERVED + DENSITY) - int(old == OBSERVED + DENSITY)
        cell = w[cell + g.NEXT_TOUCHED]
    w[g.NEW_LOG_JOINT] = as_word(joint)
    w[g.NEW_LATENT_COUNT] = latents
    w[g.NEW_DENSITIES] = densities
    if densities != w[at.DENSITIES] and w[g.OLD_NOW] > 1:  # a point mass outweighs any density
        return math.inf if densities < w[at.DENSITIES] else -math.inf
    return ratio


def accept(w: Words) -> None:
    cell = w[g.LAST_TOUCHED]
    while cell != 0:
        g.commit(w, cell)
        count = w[g.LATENT_COUNT]
        if is_latent(w[cell + KIND]) and not is_latent(w[cell + OLD + KIND]):
            w[at.LATENTS + count] = cell
            w[cell + g.SLOT] = count
            w[g.LATENT_COUNT] = count + 1
        elif is_latent(w[cell + OLD + KIND]) and not is_latent(w[cell + KIND]):
            last = w[at.LATENTS + count - 1]
            w[at.LATENTS + w[cell + g.SLOT]] = last
            w[last + g.SLOT] = w[cell + g.SLOT]
            w[g.LATENT_COUNT] = count - 1
        cell = w[cell + g.NEXT_TOUCHED]
    w[g.LOG_JOINT] = w[g.NEW_LOG_JOINT]
    peak = as_real(w[g.PEAK_LOG_JOINT]) if w[MODE] == RIPPLE else 0.0
    w[g.PEAK_LOG_JOINT] = as_word(max(peak, abs(log_joint(w))))
    w[at.DENSITIES] = w[g.NEW_DENSITIES]
    end_proposal(w)


def revert(w: Words) -> None:
    undo(w)
    end_proposal(w)


def undo(w: Words) -> None:
    while w[g.QUEUE_HEAD] != g.END:
        g.dequeue(w)
    cell = w[g.LAST_TOUCHED]
    while cell != 0:
        g.restore(w, cell)
        cell = w[cell + g.NEXT_TOUCHED]
    w[NOW] = w[g.OLD_NOW]


def end_proposal(w: Words) -> None:
    w[g.NEW_LATENT_COUNT] = w[g.LATENT_COUNT]
    w[g.PROPOSAL] += 1
    w[g.LAST_PICKED] = 0


def record(w: Words, log_weight: float) -> bool:
    place = rows.open_record(w, log_weight)
    row = w[at.FIRST_QUERY]
    while row < w[at.END_OF_ROWS]:
        cell = w[row + at.ROW_CELL]
        is_matrix = w[cell + g.BUFFERS] != 0
        value = blobs.recorded(w, w[cell + VALUE]) if is_matrix else w[cell + VALUE]
        place = rows.answer(w, place, value)
        row += w[at.STRIDE]
    return w[at.CROWDED_AT] != 0


def is_latent(kind: int) -> bool:
    return COMPUTED < kind < OBSERVED


def is_picked(w: Words, cell: int) -> bool:
    return w[cell + g.PICKED_AT] == w[g.PROPOSAL]


def is_kept(w: Words, cell: int) -> bool:
    kind = w[cell + KIND]
    same = is_latent(kind) and kind == w[cell + OLD + KIND]
    return same and w[MODE] != FRESH and not is_picked(w, cell)


def begin_evaluation(w: Words, cell: int, family: int, a: int, b: int, c: int) -> None:
    g.touch(w, cell)
    w[at.WORK] += 1
    w[g.EVALUATIONS] += 1
    w[cell + g.EVALUATION] = w[g.EVALUATIONS]
    w[cell + STAMP] = -1
    w[cell + KIND] = COMPUTED
    w[cell + LOG_PROBABILITY] = as_word(0.0)
    w[cell + g.FAMILY] = family
    w[cell + g.ARGUMENTS] = a
    w[cell + g.ARGUMENTS + 1] = b
    w[cell + g.ARGUMENTS + 2] = c
    w[cell + g.CURSOR] = cell + g.PARENTS
    w[cell + g.CALLER] = w[g.READER]
    w[g.READER] = cell


# The hooks that the model calls.


def dense_cell(index: int) -> int:
    return at.CELLS + g.CELL_WORDS * index


def hashed_cell(w: Words, parent: int, key: int) -> int:
    return memory.find(w, parent, key, g.CELL_WORDS)


def known(w: Words, cell: int, family: int, cost: int, a: int, b: int, c: int) -> bool:
    new_edge = w[g.READER] != 0 and g.note_read(w, w[g.READER], cell)
    if w[cell + STAMP] >= w[NOW]:
        if cost == at.RECURSIVE and new_edge and w[MODE] == RIPPLE and w[at.MAY_CYCLE]:
            raise Impossible  # only a replay can tell whether this edge closes a cycle
        return True
    if w[cell + STAMP] < 0:
        raise RecursionError(CYCLE)
    memory.guard_stack(w)
    begin_evaluation(w, cell, family, a, b, c)
    return False


def offer(w: Words, cell: int, form: int, a: int, b: int) -> None:
    pass


def is_given(w: Words, cell: int, observable: bool, kind: int) -> bool:
    if observable and rows.is_clamped(w, cell):
        w[cell + KIND] = OBSERVED + kind
        w[cell + VALUE] = w[cell + at.OBSERVED_VALUE]
        return True
    w[cell + KIND] = kind
    if is_kept(w, cell):
        w[cell + VALUE] = w[cell + OLD + VALUE]
        return True
    w[RANDOM_STATE] = wide_product(w[g.DRAW_KEY] + cell, 0x4B33A62ED433D4A3)
    return False


def given(w: Words, cell: int) -> int:
    return w[cell + VALUE]


def is_scored(w: Words, cell: int, observable: bool) -> bool:
    return True


def score(w: Words, cell: int, kind: int, log_probability: float) -> None:
    if not log_probability < math.inf or (log_probability == -math.inf and w[MODE] != RIPPLE):
        rows.refuse(w, cell, log_probability)
    w[cell + LOG_PROBABILITY] = as_word(log_probability)


def settle(w: Words, cell: int, value: int) -> int:
    w[cell + STAMP] = w[STEP]
    w[cell + VALUE] = value
    w[cell + g.UNUSED] = w[w[cell + g.CURSOR]]
    w[g.READER] = w[cell + g.CALLER]
    return value


settle_first = settle


def keep(w: Words, cell: int, matrix: int) -> int:
    """Its address changes just when its content does, which is how `ripple` tells."""
    present, old = w[cell + VALUE], w[cell + OLD + VALUE]
    if matrix == at.NULL or (present != 0 and blobs.equal(w, present, matrix)):
        return matrix if matrix == at.NULL else present
    slot = cell + g.BUFFERS
    while w[slot] != 0 and (w[slot] == present or w[slot] == old):
        slot += 1
    words = blobs.length(w, matrix)
    if w[slot] == 0 or w[w[slot] - 1] < words:  # the word before a buffer is its size
        w[slot] = memory.allocate(w, 2 * words + 1) + 1
        w[w[slot] - 1] = 2 * words
    return blobs.copy(w, matrix, w[slot])


def keep_answer(w: Words, matrix: int) -> int:
    return keep(w, w[g.READER], matrix)


def clamp(w: Words, cell: int, row: int, value: int, continuous: bool) -> int:
    if row >= w[at.FIRST_LOCATOR]:
        same = rows.is_clamped(w, cell) and w[cell + at.OBSERVED_VALUE] == value
        if w[MODE] == RIPPLE and not same:
            raise Impossible  # the evidence has changed, which only a replay can follow
        g.touch(w, cell)
    return rows.clamp(w, cell, row, value, continuous)

"""The native world of a particle filter. Each particle in turn is loaded, extended and saved.

Saving keeps only the newest few variables of each family, and marks the cells of the rest. If a
marked cell is needed again, the run stops, and is repeated with the same random numbers and a
longer memory. So the result is that of a filter which forgets nothing, whatever the model's lags.
"""

from __future__ import annotations

import math

from blogc.library.hints import inline, rare
from blogc.library.primitives import as_real, as_word, is_possible
from blogc.library.variates import Words, open_uniform
from blogc.runtime.limits import CYCLE
from blogc.runtime.native import blobs, hooks, memory, records, rows
from blogc.runtime.native import layout as at
from blogc.runtime.native.layout import DENSITY, MASS, NOW, STAMP, VALUE
from blogc.runtime.native.records import COUNT, FAMILIES, FLAGS, MATRIX, OBSERVED, TRAIL
from blogc.runtime.schedule import SHALLOW
from blogc.runtime.world import Impossible

# The rest of the header.
(
    STEP,
    LAST_STEP,
    TICK,  # counts steps and rounds of moves, over all runs
    FIRST_TICK,
    MODE,
    KEEPS_PATHS,
    RETRACES,  # the last step starts from the whole path
    TRAIL_TOP,
    MISSED,
    PARTICLE,
    PATH,
    RESUMED,  # counts the particles whose paths have been recalled
    RECALLED,  # how many variables the last of them has
    REUSED,
    PARAMETER_COUNT,
    PICKED,
    SHIFT,
    LOG_JOINT,
    KEPT_DENSITIES,
) = range(records.FREE_HEADER, records.FREE_HEADER + 19)
EXTENDING, RETRACING, COMPLETE = range(3)  # values of MODE

# The rest of a cell, and the words for each family.
FAMILY, DROPPED_AT, READ_AT, RECALLED_AT, KEPT_FLAGS, KEPT_VALUE, SCORE, KEPT_SCORE = range(6, 14)
CELL_WORDS = 14
DEPTH, STATIC, COUNTED, COUNTED_AT, FAMILY_WORDS = range(5)
FORGOTTEN = "a variable that was dropped is needed again"

random = open_uniform
clamp = rows.clamp


def has_evidence(w: Words, step: int) -> bool:
    return w[w[records.SCHEDULE + step]] < w[at.FIRST_QUERY]


def begin_step(w: Words, step: int) -> None:
    w[STEP] = step
    w[TICK] += 1
    w[at.ANSWERS_TOP] = at.ANSWERS
    records.turn(w)


def extend(w: Words, parent: int, particle: int) -> float:
    record, last = w[w[records.OLD_INDEX] + parent], w[STEP] == w[LAST_STEP]
    w[PARTICLE], w[PATH] = particle, w[record + records.PATH]
    rows.begin_world(w)
    if last and w[RETRACES]:
        recall(w, record)
        retrace(w, 0, 0.0)
        w[MODE] = COMPLETE
    else:
        load(w, record)
    loaded = w[TRAIL_TOP]
    w[at.LOG_WEIGHT], w[at.DENSITIES] = as_word(0.0), 0
    if not is_possible(run_step, w, w[STEP]):
        w[at.CULPRIT] = w[at.BLAMED]
        return -math.inf
    if not last:
        if w[KEEPS_PATHS]:
            lengthen_path(w, loaded)
        save(w, loaded)
    return as_real(w[at.LOG_WEIGHT])


def densities(w: Words) -> int:
    return w[at.DENSITIES]


@inline
def run_step(w: Words, step: int) -> None:
    place = at.SAMPLES + w[PARTICLE]
    for listed in range(w[records.SCHEDULE + step], w[records.SCHEDULE + step + 1]):
        row = w[at.ROW] = w[listed]
        result = hooks.evaluate_row(w, w[row + at.ROW_SHAPE], row)
        if row >= w[at.FIRST_QUERY]:
            if w[MODE] != RETRACING:
                w[place] = result
                place += w[COUNT]
        elif row >= w[at.FIRST_TEST]:
            rows.require(w, row, result)


@inline
def load(w: Words, record: int) -> None:
    w[NOW] += 1
    w[at.WORK] += 1 + w[record + records.LENGTH]
    w[MODE], w[TRAIL_TOP] = EXTENDING, TRAIL + w[record + records.LENGTH]
    entry = record + records.ENTRIES
    for place in range(w[TRAIL_TOP] - 1, TRAIL - 1, -1):
        cell = w[place] = records.cell_at(w, entry)
        w[cell + STAMP], w[cell + VALUE] = w[NOW], records.value_at(w, entry)
        w[cell + FLAGS] = records.flags_at(w, entry)
        if w[cell + FLAGS] & OBSERVED:
            w[cell + at.OBSERVED_UNTIL] = max(w[cell + at.OBSERVED_UNTIL], w[NOW])
        entry = records.after(w, entry)


@inline
def save(w: Words, loaded: int) -> None:
    """A family with a long memory also keeps the old variables that this step has read."""
    record = w[records.RECORDS_TOP]
    entry, length = record + records.ENTRIES, 0
    for place in range(w[TRAIL_TOP] - 1, TRAIL - 1, -1):
        cell = w[place]
        family = FAMILIES + FAMILY_WORDS * w[cell + FAMILY]
        count = w[family + COUNTED] + 1 if w[family + COUNTED_AT] == w[NOW] else 1
        w[family + COUNTED], w[family + COUNTED_AT] = count, w[NOW]
        depth = w[family + DEPTH]
        in_use = depth > SHALLOW and place < loaded and w[cell + READ_AT] == w[NOW]
        if count <= depth or in_use or is_parameter(w, cell, w[cell + FLAGS]):
            entry = records.write(w, entry, w[records.RECORDS_END], cell)
            length += 1
        elif w[cell + DROPPED_AT] < w[FIRST_TICK]:
            w[cell + DROPPED_AT] = w[TICK]
    if entry + records.ENTRIES > w[records.RECORDS_END]:
        raise MemoryError(records.FULL)
    w[record + records.LENGTH], w[record + records.PATH] = length, w[PATH]
    w[w[records.NEW_INDEX] + w[PARTICLE]], w[records.RECORDS_TOP] = record, entry


def lengthen_path(w: Words, loaded: int) -> None:
    node = w[records.PATHS_TOP]
    entry = node + records.NODE_ENTRIES
    for place in range(loaded, w[TRAIL_TOP]):
        cell = w[place]
        if w[cell + FLAGS] & MASS and not is_parameter(w, cell, w[cell + FLAGS]):
            entry = records.write(w, entry, at.HEAP, cell)
    if entry > node + records.NODE_ENTRIES:
        w[node + records.NODE_SIZE], w[node + records.NODE_MOVED] = entry - node, 0
        w[node + records.NODE_PARENT] = w[PATH]
        w[PATH], w[records.PATHS_TOP] = node, entry


def is_parameter(w: Words, cell: int, flags: int) -> bool:
    """Those are in every record and in no path. Both kinds of draw have the bit of `MASS`."""
    return flags & MASS != 0 and w[FAMILIES + FAMILY_WORDS * w[cell + FAMILY] + STATIC] != 0


# Moves on parameters, which run a particle's whole past again.


def recall(w: Words, record: int) -> None:
    w[RESUMED] += 1
    w[RECALLED] = w[PARAMETER_COUNT] = 0
    entry = record + records.ENTRIES
    for _ in range(w[record + records.LENGTH]):
        if is_parameter(w, records.cell_at(w, entry), records.flags_at(w, entry)):
            if records.PARAMETERS + w[PARAMETER_COUNT] >= records.INDEXES:
                raise MemoryError(records.FULL)
            w[records.PARAMETERS + w[PARAMETER_COUNT]] = recall_entry(w, entry)
            w[PARAMETER_COUNT] += 1
        entry = records.after(w, entry)
    node = w[record + records.PATH]
    while node != 0:
        entry = node + records.NODE_ENTRIES
        while entry < node + w[node + records.NODE_SIZE]:
            recall_entry(w, entry)
            entry = records.after(w, entry)
        node = w[node + records.NODE_PARENT]


def recall_entry(w: Words, entry: int) -> int:
    cell = records.cell_at(w, entry)
    w[cell + RECALLED_AT], w[cell + KEPT_VALUE] = w[RESUMED], records.value_at(w, entry)
    w[cell + KEPT_FLAGS] = records.flags_at(w, entry)
    w[RECALLED] += 1
    return cell


def retrace(w: Words, picked: int, shift: float) -> bool:
    """False if the steps so far are now impossible, or need other variables than before."""
    w[NOW] += 1
    w[MODE], w[TRAIL_TOP], w[REUSED] = RETRACING, TRAIL, 0
    w[PICKED], w[SHIFT] = picked, as_word(shift)
    w[at.LOG_WEIGHT], w[at.DENSITIES] = as_word(0.0), 0
    w[at.SCRATCH_TOP], w[at.VISITED] = at.SCRATCH, 0
    step = 0
    while step < w[STEP] and is_possible(run_step, w, step):
        step += 1
    return step == w[STEP] and w[REUSED] == w[RECALLED]


def resume(w: Words, parent: int, particle: int) -> None:
    record = w[w[records.OLD_INDEX] + parent]
    w[PARTICLE], w[PATH] = particle, w[record + records.PATH]
    rows.begin_world(w)
    recall(w, record)
    retrace(w, 0, 0.0)
    accept(w)


def size(w: Words) -> int:
    return w[PARAMETER_COUNT]


def is_real(w: Words, index: int) -> bool:
    return w[w[records.PARAMETERS + index] + KEPT_FLAGS] == DENSITY


def nudge(w: Words, index: int, shift: float) -> float:
    cell = w[records.PARAMETERS + index]
    if not retrace(w, cell, shift) or w[at.DENSITIES] != w[KEPT_DENSITIES]:
        return -math.inf
    ratio = as_real(w[at.LOG_WEIGHT]) - as_real(w[LOG_JOINT])
    drawn = as_real(w[cell + SCORE]) - as_real(w[cell + KEPT_SCORE])
    return ratio if shift != 0.0 else ratio - drawn


def accept(w: Words) -> None:
    for place in range(records.PARAMETERS, records.PARAMETERS + w[PARAMETER_COUNT]):
        cell = w[place]
        w[cell + KEPT_VALUE], w[cell + KEPT_SCORE] = w[cell + VALUE], w[cell + SCORE]
    w[LOG_JOINT], w[KEPT_DENSITIES] = w[at.LOG_WEIGHT], w[at.DENSITIES]
    if w[w[records.NEW_INDEX] + w[PARTICLE]] != records.NO_RECORD:
        w[records.RECORDS_TOP] = w[w[records.NEW_INDEX] + w[PARTICLE]]
    save(w, w[TRAIL_TOP])


# The hooks that the model calls.


def dense_cell(index: int) -> int:
    return at.CELLS + CELL_WORDS * index


def hashed_cell(w: Words, parent: int, key: int) -> int:
    return memory.find(w, parent, key, CELL_WORDS)


@inline
def known(w: Words, cell: int, family: int, cost: int, a: int, b: int, c: int) -> bool:
    if w[cell + STAMP] == w[NOW]:
        w[cell + READ_AT] = w[NOW]
        return True
    if w[FIRST_TICK] <= w[cell + DROPPED_AT] < w[TICK] and w[MODE] == EXTENDING:
        w[MISSED] = family
        raise LookupError(FORGOTTEN)
    if cost == at.RECURSIVE:
        if w[cell + STAMP] == -w[NOW]:
            raise RecursionError(CYCLE)
        w[cell + STAMP] = -w[NOW]
        memory.guard_stack(w)
    w[cell + FAMILY], w[cell + FLAGS] = family, 0
    return False


def offer(w: Words, cell: int, form: int, a: int, b: int) -> None:
    pass


@inline
def is_given(w: Words, cell: int, observable: bool, kind: int) -> bool:
    if observable and rows.is_clamped(w, cell):
        w[cell + FLAGS], w[cell + VALUE] = OBSERVED, w[cell + at.OBSERVED_VALUE]
        return True
    w[cell + FLAGS] = kind
    return w[MODE] == RETRACING and is_kept(w, cell, kind)


@rare
def is_kept(w: Words, cell: int, kind: int) -> bool:
    if w[cell + RECALLED_AT] != w[RESUMED] or w[cell + KEPT_FLAGS] & DENSITY != kind:
        raise Impossible
    w[REUSED] += 1
    w[cell + VALUE] = w[cell + KEPT_VALUE]
    if cell == w[PICKED] and w[SHIFT] != 0:
        w[cell + VALUE] = as_word(as_real(w[cell + VALUE]) + as_real(w[SHIFT]))
    return cell != w[PICKED] or w[SHIFT] != 0


def given(w: Words, cell: int) -> int:
    return w[cell + VALUE]


def is_scored(w: Words, cell: int, observable: bool) -> bool:
    return w[MODE] == RETRACING or (observable and w[cell + FLAGS] == OBSERVED)


@inline
def score(w: Words, cell: int, kind: int, log_probability: float) -> None:
    if not -math.inf < log_probability < math.inf:
        rows.refuse(w, cell, log_probability)
    w[cell + SCORE] = as_word(log_probability)
    w[at.LOG_WEIGHT] = as_word(as_real(w[at.LOG_WEIGHT]) + log_probability)
    w[at.DENSITIES] += int(kind == DENSITY and w[cell + FLAGS] == OBSERVED)


@inline
def settle(w: Words, cell: int, value: int) -> int:
    if w[TRAIL_TOP] >= records.PARAMETERS:
        raise MemoryError("too many variables for smc: the limit is about 4,000,000")
    w[at.WORK] += 1
    w[cell + STAMP], w[cell + VALUE] = w[NOW], value
    w[w[TRAIL_TOP]] = cell
    w[TRAIL_TOP] += 1
    return value


settle_first = settle


def keep(w: Words, cell: int, matrix: int) -> int:
    w[cell + FLAGS] |= MATRIX * int(matrix != at.NULL)
    return matrix


def keep_answer(w: Words, matrix: int) -> int:
    if w[at.ANSWERS_TOP] > at.ANSWERS + blobs.ANSWER_ROOM:
        raise MemoryError(records.FULL)
    return matrix if w[MODE] == RETRACING else blobs.recorded(w, matrix)

"""How a native world lies in memory: one array `w` of 64-bit words, committed as it is touched.

    header | model data | dense cells | samples | scratch lists | latent cells | edges | heap
    | arena of matrices | matrices that are answers | rows and tables of data

A value is one word. Booleans are 0 and 1, a Real is its bits, and a string or a matrix is its
address. Distinct objects count from 0, and objects without origins follow them. An object with
origins packs its number statement, the cell of its count, and its index.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from blogc.library.packed import ARENA_END, ARENA_TOP

NULL = (
    0x7FF8_0000_0000_0B10  # above every Integer and, as a Real, a NaN that arithmetic never makes
)

FIELD_BITS = 28
FIELD_MASK = (1 << FIELD_BITS) - 1
STATEMENT_SHIFT = 2 * FIELD_BITS

# The header, which code reaches only as `w[NAME]`. Word 0 is the state of the random generator.
NOW = 1  # the stamp of the cells that are up to date
LOG_WEIGHT = 2
DENSITIES = 3  # how many observations were weighted by a density, not a mass
WORK = 4  # variables evaluated and set elements visited: a clock that is the same on every machine
ROW = 5  # the row being evaluated
BLAMED = 6  # the row of the observation that made the world impossible
FURTHEST = 7  # the latest row at which any world failed
CULPRIT = 8  # the row blamed there
RECORDED = 9
SCRATCH_TOP = 10
HEAP_TOP = 11
BUCKETS = 12
BUCKET_MASK = 13
ENTRIES = 14
STACK_FLOOR = 15
STRIDE = 16  # the words in a row
FIRST_LOCATOR = 17
FIRST_TEST = 18
FIRST_QUERY = 19
END_OF_ROWS = 20
INCREMENTAL = 21  # whether a chain may update its world in part
CAPACITY = 22  # of each column of recorded samples
FIRST_ROW = 23
VISITED = 24  # set elements, in this world
MAY_CYCLE = 25  # the model is not proved free of cycles
ANSWERS_TOP = ARENA_TOP + 1
CROWDED_AT = 28  # a top of the heap at which sampling pauses
CALLS = 29  # the address of the addresses of the compiled plug-ins
INTERPRETER = 30
MARKER = 31  # counts the uses of `sets.without`
OWN_HEADER = 32  # where the words of each kind of world start
DATA = 64

# Odd offsets keep the busy starts of the regions from competing for the same cache lines.
CELLS = (1 << 24) + 1672
SAMPLES = (3 << 24) + 5000
SCRATCH = (4 << 24) + 9088
LATENTS = 7 << 24
EDGES = 15 << 23
HEAP = 10 << 24
SIZE = 1 << FIELD_BITS
ANSWERS = ARENA_END
BULK = ANSWERS + (5 << 20)

MAX_DENSE_CELLS = 1 << 18
MAX_DATA_CELLS = 5 << 17  # more of them, for arguments whose number comes from tables
MAX_VISITED = 2_000_000_000  # in one world

# A cell holds one variable. `tracked` adds more fields.
STAMP = 0
VALUE = 1
OBSERVED_UNTIL = 2  # the last stamp at which it is clamped
OBSERVED_VALUE = 3
OBSERVED_ROW = 4
FOREVER = 1 << 62

# The words of a row, before its constants.
ROW_SHAPE = 0
ROW_CELL = 1
ROW_CONSTANTS = 2

# What it costs to evaluate a family. A cheap one is a quick draw with no parents.
CHEAP, PLAIN, RECURSIVE = range(3)

# How a variable got its value.
COMPUTED, MASS, DENSITY = 1, 2, 3

# The forms in which a draw offers its values, and the two words that go with each.
(
    WHOLES,  # the least and the greatest
    WHOLE_REALS,  # the same, to be taken as Reals
    TABLE,  # a distribution and its count
    WEIGHTS,  # a list of values and then their weights
    LIST,
    REST,  # a count of objects, and a list of those left out
) = range(6)

# The status that compiled functions return.
FAULT, IMPOSSIBLE = 1, 2
LINE_SHIFT = 2

MODEL = "model"


def symbol_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__qualname__}"

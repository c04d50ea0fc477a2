"""How many slots a number statement gets at first."""

from __future__ import annotations

import math
from collections.abc import Iterable

from blogc import ir
from blogc.analysis.extents import Extents
from blogc.ir.walk import leaves
from blogc.library.distributions import DISTRIBUTIONS

NEGLIGIBLE = 1e-9
GUESS = 16  # for a count whose parameters are random
MAX_CAPACITY = 20_000


def first_capacity(extents: Extents, statement: ir.Family, observed: Iterable[ir.Value]) -> int:
    """Enough for what is observed, and for all but a negligible tail of the prior."""
    reached = filter(extents.reaches, leaves(statement.body))
    seen = (count for count in observed if isinstance(count, int))
    return max(1, *seen, *(_most(extents, leaf) for leaf in reached))


def _most(extents: Extents, leaf: ir.Expr) -> int:
    if (high := extents.of(leaf).high) <= MAX_CAPACITY:
        return int(max(high, 0))
    if not isinstance(leaf, ir.Draw):
        return GUESS
    entry = DISTRIBUTIONS[leaf.distribution]
    args = [arg.value for arg in leaf.args if isinstance(arg, ir.Const)]
    if entry.packed or not entry.params or len(args) < len(leaf.args) or not entry.valid(*args):
        return GUESS
    tail = 1.0
    for count in range(MAX_CAPACITY):
        if (tail := tail - math.exp(entry.log_density(count, *args))) < NEGLIGIBLE:
            return count
    return MAX_CAPACITY + 1

"""Which draws can be made from a table that is worked out at compile time."""

from __future__ import annotations

import math

from blogc import ir
from blogc.library.distributions import DISTRIBUTIONS
from blogc_backends.native.storage import Storage

MAX_COUNTS = 512
UNRESOLVED = 1e-22  # far below the least probability that 63 random bits can express


def constant_weights(storage: Storage, leaf: ir.Expr) -> dict[int, float]:
    """The weights of a constant choice, by word. Empty for any other leaf, or an invalid one."""
    match leaf:
        case ir.Draw(distribution="BooleanDistrib", args=(ir.Const(value=float(p)),)):
            return {0: 1.0 - p, 1: p} if 0.0 <= p <= 1.0 else {}
        case ir.Draw(
            distribution="Categorical",
            args=(ir.Collection(items=values), ir.Collection(items=weights)),
        ):
            found: dict[int, float] = {}
            for value, weight in zip(values, weights, strict=True):
                if not (isinstance(value, ir.Const) and isinstance(weight, ir.Const)):
                    return {}
                if not (isinstance(weight.value, float) and 0.0 <= weight.value < 1e300):
                    return {}
                word = storage.word(value)
                found[word] = found.get(word, 0.0) + weight.value
            return found if any(found.values()) else {}
    return {}


def count_masses(draw: ir.Draw) -> dict[int, float]:
    """The masses of a constant count, if a table can hold every value that could be drawn."""
    distribution = DISTRIBUTIONS[draw.distribution]
    params = [arg.value for arg in draw.args if isinstance(arg, ir.Const) and not arg.from_data]
    if distribution.result != ir.INTEGER or len(params) < len(draw.args) or None in params:
        return {}
    if draw.distribution == "UniformInt" or distribution.packed or not distribution.valid(*params):
        return {}
    masses = [math.exp(distribution.log_density(x, *params)) for x in range(MAX_COUNTS)]
    if masses[-1] > UNRESOLVED or abs(math.fsum(masses) - 1.0) > 1e-12:
        return {}
    while masses[-1] <= UNRESOLVED:
        masses.pop()
    return dict(enumerate(masses))

"""A NumPyro program, compiled by blogc from urn.blog.

It is in the scalar form, since the number of objects is unknown, and arrays would have to limit it.

Each statement is a function, and a random variable is drawn the first time that it is read.
`model` needs only NumPyro. Running this file prints the answers, through blogc's runtime.
"""

import functools
import math
from collections import Counter

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist

numpyro.enable_x64()

WORLD = {}  # the value of each variable read so far


def variable(function):
    """Make a function a random variable: one value for each tuple of arguments, in each world."""

    @functools.wraps(function)
    def read(*args):
        key = (read, *map(plain, args))
        if key not in WORLD:
            WORLD[key] = ...
            WORLD[key] = function(*key[1:])
        if WORLD[key] is ...:
            raise RecursionError(CYCLE)
        return WORLD[key]

    return read


# ---- The model ---------------------------------------------------------------------------------

# The distinct objects of type Draw.
Draw = [f"Draw[{i}]" for i in range(10)]

# The distinct objects of type Colour.
Red = "Red"
White = "White"


# #Ball ~ Poisson(5)
@variable
def number_Ball():
    return int(numpyro.sample("#Ball", dist.Poisson(5.0)))


def all_Ball():
    return [f"(Ball, {i})" for i in between(1, number_Ball())]


# random Colour Paint(Ball b) ~ Categorical({Red -> 0.5, White -> 0.5})
@variable
def Paint(b):
    odds = {Red: 0.5, White: 0.5}
    index = numpyro.sample(f"Paint({b})", categorical(odds))
    return list(odds)[index]


# random Ball Drawn(Draw d) ~ UniformChoice({b for Ball b})
@variable
def Drawn(d):
    odds = Counter(all_Ball())
    if not odds:
        return None
    index = numpyro.sample(f"Drawn({d})", categorical(odds))
    return list(odds)[index]


# random Colour Seen(Draw d) ~
#   case Paint(Drawn(d)) in {
#     Red   -> Categorical({Red -> 0.9, White -> 0.1}),
#     White -> Categorical({Red -> 0.1, White -> 0.9})
#   }
@variable
def Seen(d):
    drawn = Drawn(d)
    if drawn is None:
        return None
    paint = Paint(drawn)
    if paint == Red:
        odds = {Red: 0.9, White: 0.1}
    else:
        odds = {Red: 0.1, White: 0.9}
    prior = categorical(odds)
    index = numpyro.sample(f"Seen({d})", prior, obs=observed(prior, Seen, d, among=odds))
    return list(odds)[index]


def model():
    """Draw one world, weigh it by the evidence, and return the queries' values."""
    new_world()
    observe(Seen, Draw[0], value=Red)
    observe(Seen, Draw[1], value=Red)
    observe(Seen, Draw[2], value=Red)
    observe(Seen, Draw[3], value=White)
    observe(Seen, Draw[4], value=Red)
    observe(Seen, Draw[5], value=Red)
    observe(Seen, Draw[6], value=Red)
    observe(Seen, Draw[7], value=Red)
    observe(Seen, Draw[8], value=Red)
    observe(Seen, Draw[9], value=Red)
    weigh_evidence()
    return {
        "#Ball": number_Ball(),
        "Drawn(Draw[0]) == Drawn(Draw[1])": Drawn(Draw[0]) == Drawn(Draw[1]),
    }


# ---- Support -----------------------------------------------------------------------------------

CLAMPS = {}  # the observed value of a variable, and the number of its observation
TESTS = []  # what the world must satisfy
MAX_ELEMENTS = 10_000_000  # in a set that is listed, not just counted
TOO_MANY_ELEMENTS = "this set is too large to list: the limit is 10,000,000 elements"
CYCLE = "cyclic dependency: this variable is needed to work out its own value"
INVALID_WEIGHTS = "the weights of Categorical must be finite, not negative and not all zero"
OBSERVED_TOO_LATE = "this continuous variable cannot be observed: the observation itself needs it"


def new_world():
    WORLD.clear()
    CLAMPS.clear()
    TESTS.clear()


def observe(function, *args, value):
    """Have a variable take this value when it is read, in place of being drawn."""
    key, value = (function, *map(plain, args)), plain(value)
    TESTS.append(lambda: value == (None if None in key else plain(function(*args))))
    if value is not None and key not in WORLD:
        CLAMPS.setdefault(key, (value, len(TESTS)))
    elif isinstance(value, float | tuple) and key not in CLAMPS and hasattr(WORLD[key], "ndim"):
        raise ValueError(OBSERVED_TOO_LATE)


def observed(prior, function, *args, among=None):
    """The `obs` of a variable's sample site. An impossible value rules out the world."""
    if (function, *args) not in CLAMPS:
        return None
    value, number = CLAMPS[function, *args]
    if among is not None:
        return list(among).index(value) if value in among else rule_out(number)
    if not prior.support.check(value):
        return rule_out(number)
    return int(value) if prior.support.is_discrete else value


def weigh_evidence():
    """Read the observed variables, which weighs them, and check each observation."""
    for number, test in enumerate(TESTS, 1):
        if not test():
            return rule_out(number)
    return None


def rule_out(number):
    """Give the world weight zero, because of the observation with this number."""
    if not WORLD.get(rule_out):
        WORLD[rule_out] = True
        numpyro.factor(f"obs {number}", real(-math.inf))


def plain(value):
    """A Python number, or a tuple of rows, in place of a tensor."""
    if not hasattr(value, "ndim"):
        return value
    return tuple(map(tuple, value.tolist())) if value.ndim else value.item()


def real(value):
    return jnp.asarray(value, dtype=float)


def between(low, high):
    """The integers from `low` to `high`, both included."""
    if high - low >= MAX_ELEMENTS:
        raise MemoryError(TOO_MANY_ELEMENTS)
    return range(low, high + 1)


def categorical(odds):
    """A distribution over the places in a dictionary of weights. Constant ones are reused."""
    weights = tuple(odds.values())
    return (weighted if set(map(type, weights)) <= {int, float} else weighted.__wrapped__)(weights)


@functools.lru_cache(256)
def weighted(weights):
    if not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
        raise ValueError(INVALID_WEIGHTS)
    return dist.Categorical(real(weights) / sum(weights), validate_args=False)


if __name__ == "__main__":
    from blogc.runtime.standalone import run

    run(model, "numpyro", {"#Ball": "integer", "Drawn(Draw[0]) == Drawn(Draw[1])": "label"})

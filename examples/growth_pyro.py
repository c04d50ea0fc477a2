"""A Pyro program, compiled by blogc from growth.blog.

It is in the array form, since the model is closed.

Each statement is a function of arrays, and `model` calls it once, in a plate for each argument.
Calling it anywhere else looks its values up. An object is a number, and null is NULL.
A site named "fault ..." is true where the model has no meaning, as with a negative variance.

`model` needs only Pyro. Running this file prints the answers, through blogc's runtime.
"""

import contextlib
import functools
import math
from collections import namedtuple

import numpy as np
import pyro
import pyro.distributions as dist
import torch

torch.set_default_dtype(torch.float64)

NULL = -(2**63)
WORLD = {}  # the array of each statement, and what is being worked out


def variable(kind, shape=(), counts=None):
    """Make a function a statement: `draw` or `observe` runs it, and a call reads its values."""

    def decorate(body):
        @functools.wraps(body)
        def read(*args, when=True):
            return look_up(read, args, when)

        read.kind, read.shape, read.counts = kind, shape, counts
        return read

    return decorate


# ---- The model ---------------------------------------------------------------------------------

# Distinct objects of type Seedling.
Seedling = range(4)


# fixed Real Age(Seedling s) = 2 + toInt(s)
def Age(s):
    return real(2 + integer(s))


# random Real Rate ~ Gaussian(1, 4)
@variable(float)
def Rate():
    return pyro.sample("Rate", dist.Normal(1.0, 2.0))


# random Real Height(Seedling s) ~ Gaussian(Rate * Age(s), 0.25)
@variable(float)
def Height(s, obs):
    prior = dist.Normal(Rate() * Age(s), 0.5)
    return pyro.sample("Height", prior, obs=obs)


def model():
    """Draw every array, weigh the world by the evidence, and return the queries' values."""
    new_world()
    draw(Rate)
    observe(Height, HEIGHT_ROWS, all_Seedling)
    answers = {
        "Rate": Rate(),
    }
    return as_sites(answers, but=["Rate"])


# ---- Support -----------------------------------------------------------------------------------

Table = namedtuple("Table", "values cells axes along")


def new_world():
    WORLD.clear()
    WORLD.update(rank=0, suffix="", faults={}, overflow={}, grid=((), ()))


def site(name):
    return name + WORLD["suffix"]


def plate(axis, dim):
    name = axis.name if dim == -1 else f"{axis.name}, axis {dim}"
    if (name, "plate") not in WORLD:  # Pyro makes each plate once
        WORLD[name, "plate"] = pyro.plate(name, axis.size, dim=dim)
    return WORLD[name, "plate"]


@functools.lru_cache(256)
def values_on(at, size, dim):
    return as_data(at(torch.arange(size).reshape(-1, *[1] * (-dim - 1))))


@contextlib.contextmanager
def grid(axes):
    """Enter a plate for each axis, and give the values along them."""
    with contextlib.ExitStack() as stack:
        args = []
        for dim, axis in enumerate(axes, -len(axes)):
            stack.enter_context(plate(axis, dim))
            args.append(values_on(axis.at, axis.size, dim))
        WORLD["grid"], WORLD["rank"] = (axes, args), max(WORLD["rank"], len(axes))
        yield args
        WORLD["grid"] = (), ()


def draw(variable, *axes):
    with grid(axes) as args:
        values, _ = work_out(variable, args, lambda: exist(axes, args))
    WORLD[variable] = table(variable, values, axes)


def observe(variable, rows, *axes):
    """Weigh the world by rows of values. With `axes`, there is a row for each place in them."""
    WORLD[variable, "observed"] = rows
    if axes or not rows.columns:
        with grid(axes) as args:
            weigh(variable, args, rows(*args))
            note_faults(variable.__name__)
    else:
        with grid((Axis(f"{variable.__name__} rows", 0, rows.size),)):
            weigh(variable, rows.arguments(), array(rows.values))
            note_faults(variable.__name__)


def weigh(variable, args, observed):
    """A value that the statement could not have given rules the world out."""
    WORLD["statement"] = variable
    if (value := variable.__wrapped__(*args, observed)) is not observed:
        require(f"{variable.__name__} matches", value == observed)


def work_out(variable, args, wanted, given=None):
    """A statement's values, and the places at which all that they read was settled."""
    WORLD["statement"] = variable
    values = as_kind(variable.__wrapped__(*args), variable.kind)
    settled = True
    if WORLD["faults"]:
        note_faults(variable.__name__, wanted() & settled)
    return values, settled


def exist(axes, args):
    """Which places of a grid are those of objects, and not of padding."""
    tests = (axis.has(x) for axis, x in zip(axes, args, strict=True))
    return functools.reduce(lambda a, b: a & b, tests, True)


def table(variable, values, axes):
    """Its cells lie along one axis, so that one index finds each."""
    shape = (*(axis.size for axis in axes), *variable.shape)
    batch = values.shape[: max(0, values.ndim - len(shape))]
    WORLD["rank"] = max(WORLD["rank"], len(batch) + len(axes))
    full = values if values.shape == shape else torch.broadcast_to(values, (*batch, *shape))
    cells = full.reshape(*batch, *[1] * len(axes) * bool(batch), -1, *variable.shape)
    enumerated = batch and values.shape != full.shape
    if enumerated:  # unless those axes are all plates, as for particles
        plates = [-frame.dim for frame in pyro.poutine.runtime.get_plates()]
        enumerated = len(batch) + len(axes) > max(plates, default=0)
    return Table(values if batch else full, None if enumerated else cells, axes, 0)


def look_up(variable, args, when):
    observed, depth = WORLD.get((variable, "observed")), len(variable.shape)
    if variable not in WORLD:
        return as_kind(observed(*args), variable.kind)
    return cell(WORLD[variable], args, depth)


def cell(found, args, depth=0):
    """An argument outside its axis, such as NULL, gives a value that nothing uses."""
    axes, own = WORLD["grid"]
    same = found.axes == axes and all(a is b for a, b in zip(args, own, strict=False))
    if found.values is not None and (same or not args):
        return found.values
    if found.cells is None:
        raise ValueError("a variable that is enumerated in a plate can be read only in that plate")
    pairs = [*zip(found.axes, args, strict=True)]
    index = 0
    for axis, arg in [pairs.pop(found.along), *pairs]:
        index = index * axis.size + (integer(arg) - axis.low).clip(0, axis.size - 1)
    return pick(found.cells, index, depth)


def require(name, holds):
    pyro.factor(site(name), where(holds, 0.0, -math.inf))


def note_faults(name, wanted=True):
    for message, bad in WORLD["faults"].items():
        answer(site(f"fault in {name}") + f": {message}", bad & wanted)
    WORLD["faults"].clear()


def answer(name, value, shape=()):
    return pyro.deterministic(name, value, event_dim=len(shape))


def as_sites(answers, but=()):
    note_faults("a query or the evidence")
    for text in answers:
        if text not in but:
            is_matrix = QUERIES[text] in ("matrix", "array")
            answer(text, answers[text], answers[text].shape[-2:] if is_matrix else ())
    return answers


class Axis:
    """The whole numbers that an argument ranges over."""

    def __init__(self, name, low, size):
        self.name, self.low, self.size = name, low, size

    def at(self, places):
        return places + self.low if self.low else places

    def has(self, x):
        return (self.low <= x) & (x < self.low + self.size)


class Objects(Axis):
    def __init__(self, name, distinct):
        super().__init__(name, 0, len(distinct))
        self.distinct = distinct

    def origin(self, name, slot):
        return array(NULL)

    def spell(self, slot):
        return self.distinct[slot]


class Rows:
    """A table by its arguments: a dictionary of values, or a list, whose values are its places."""

    def __init__(self, rows, otherwise=NULL):
        self.size, self.otherwise = len(rows), otherwise
        self.values = np.array([*rows.values()] if isinstance(rows, dict) else range(len(rows)))
        keys = (key if isinstance(key, tuple) else (key,) for key in rows)
        self.columns = [*map(np.array, zip(*keys, strict=True))]
        self.levels = [np.unique(1 * column) for column in self.columns]
        codes = np.zeros(len(rows), int)
        for column, levels in zip(self.columns, self.levels, strict=True):
            codes = codes * len(levels) + np.searchsorted(levels, column)
        self.codes, self.sorted = np.sort(codes), self.values[np.argsort(codes)]
        self.columns, self.found = [as_data(array(column)) for column in self.columns], {}

    def arguments(self):
        return [array(column) for column in self.columns]

    def __call__(self, *args):
        """At arguments that are the same in every world, it looks only once."""
        if not all(hasattr(arg, "is_data") for arg in args):
            return self.find(args)
        if (key := tuple(map(id, args))) not in self.found:
            self.found[key] = as_data(self.find(args)), args
        return self.found[key][0]

    def find(self, args):
        code, found = array(0), True
        for arg, levels in zip(args, self.levels, strict=True):
            place, present = locate(levels, arg)
            code, found = code * len(levels) + place, found & present
        if len(args) > 1:
            code, present = locate(self.codes, code)
            found = found & present
        return where(found, array(self.sorted)[code], self.otherwise, axes=self.values.ndim - 1)


def as_data(tensor):
    tensor.is_data = True
    return tensor


def locate(levels, x):
    """The place of `x` among sorted numbers, and whether it is there."""
    x = real(x) if levels.dtype == float else integer(x)
    if levels.dtype != float and int(levels[-1]) - int(levels[0]) == len(levels) - 1:
        place = (x - int(levels[0])).clip(0, len(levels) - 1)
    else:
        place = torch.searchsorted(array(levels), x.reshape(-1))
        place = place.clip(0, len(levels) - 1).reshape(x.shape)
    return place, array(levels)[place] == x


def array(value):
    """A list becomes a last axis."""
    if isinstance(value, list) and any(hasattr(item, "shape") for item in value):
        items = [*map(array, value)]
        shape = torch.broadcast_shapes(*(item.shape for item in items))
        return torch.stack([torch.broadcast_to(item, shape) for item in items], -1)
    return torch.as_tensor(value)


def as_kind(value, kind):
    return array(value).to(kind)


def integer(value):
    return as_kind(value, int)


def real(value):
    return as_kind(value, float)


def where(test, then, otherwise, axes=0):
    """`axes` counts those of one value, as of a list or a matrix."""
    return torch.where(array(test)[(..., *[None] * axes)], array(then), array(otherwise))


def pick(values, index, depth=0):
    """From the last axis of `values`, or the last before the `depth` axes of each."""
    values = array(values)
    *batch, size = values.shape[: values.ndim - depth]
    starts = torch.arange(math.prod(batch)).reshape(batch) * size
    cells = values.reshape(-1, *values.shape[values.ndim - depth :])
    return cells[starts + integer(index) if batch else integer(index)]


# ---- Axes and data -----------------------------------------------------------------------------

all_Seedling = Objects("Seedling", [*(f"Seedling[{i}]" for i in range(4))])

HEIGHT_ROWS = Rows({Seedling[0]: 3.1, Seedling[1]: 4.4, Seedling[2]: 6.3, Seedling[3]: 7.4})

QUERIES = {"Rate": "real"}


if __name__ == "__main__":
    from blogc.runtime.standalone import run_arrays

    REFUSALS = {
        "gibbs": "Gibbs sampling has nothing to move: no discrete variable is left unobserved",
        "exact": "enumeration tries every value, and Rate has too many",
    }
    run_arrays(model, "pyro", REFUSALS)

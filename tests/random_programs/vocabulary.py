"""What a program has declared so far. Types and expressions are their source text."""

import itertools
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

BOOLEAN, INTEGER, REAL, TIMESTEP = "Boolean", "Integer", "Real", "Timestep"
LITERALS = {
    BOOLEAN: ["true", "false"],
    INTEGER: ["0", "1", "2", "3", "(-1)"],
    REAL: ["0.5", "0.0", "2.0", "(-1.5)"],  # binary fractions, so that sums do not round
    TIMESTEP: ["@0", "@1", "@2", "@3"],
}


class Term(NamedTuple):
    """An expression that is ready for use: a variable, or a read that only this place may make."""

    text: str
    type: str


class Function(NamedTuple):
    name: str
    params: tuple[str, ...]
    type: str
    kind: str = "random"  # or "fixed", or "origin"


@dataclass
class ObjectType:
    distinct: list[str]
    generated: bool = False
    clock: str = ""
    """An origin whose value is a Timestep. A set must bound it to be finite."""


@dataclass
class Vocabulary:
    rng: Random
    risky: bool
    """Whether expressions may meet a fault, such as a division by zero."""
    types: dict[str, ObjectType] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)
    _numbers: itertools.count = field(default_factory=itertools.count)

    def fresh(self, stem):
        return f"{stem}{next(self._numbers)}"

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, options):
        return self.rng.choice(list(options))

    def weighted(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def recent(self, options):
        """Favours the last, so that declarations build on each other."""
        return self.rng.choices(options, range(1, len(options) + 1))[0]

    def constants(self, of):
        return self.types[of].distinct if of in self.types else LITERALS[of]

    def value_type(self):
        return self.weighted({BOOLEAN: 4, INTEGER: 3, REAL: 0.7} | self._objects(3))

    def key_type(self):
        return self.weighted({BOOLEAN: 1, INTEGER: 1} | self._objects(4))

    def object_type(self):
        return self.recent(list(self.types))

    def random_functions(self):
        return [function for function in self.functions if function.kind == "random"]

    def _objects(self, weight):
        return {name: weight / len(self.types) for name in self.types}

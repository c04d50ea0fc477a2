"""A network of variables with several values, and of tables over them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from blogc.exact.forms import Form, Test, ones
from blogc.exact.problem import Floats, Ints, Problem, logs
from blogc.ir.circuit import Ref

CERTAIN = 0
"""A variable with one value, which no table has. Its tests are the constants."""


@dataclass
class Batch:
    """The tables of one form, with the variables and the selections of each."""

    form: Form
    problem: Problem
    scopes: list[tuple[int, ...]] = field(default_factory=list)
    selections: list[tuple[Ref, ...]] = field(default_factory=list)

    @cached_property
    def starts(self) -> Ints:
        starts = self.problem.starts
        return np.array([[starts[ref] for ref in own] for own in self.selections], np.intp)


@dataclass
class Network:
    """The product of its tables is the joint probability of the variables and the evidence."""

    problem: Problem
    sizes: list[int]
    batches: list[Batch]
    queries: list[Test]
    maximised: set[Ref]
    decided: set[int]
    """The variables that depend only on those selections."""

    def scopes(self) -> Iterator[tuple[int, ...]]:
        return (scope for batch in self.batches for scope in batch.scopes)

    def tables(self, masses: Floats) -> list[Floats]:
        """In logarithms, stacked by batch."""
        log_masses = logs(masses)
        return [batch.form.tables(batch.starts, log_masses) for batch in self.batches]

    def probabilities(self, marginals: dict[int, list[float]]) -> list[float]:
        """Of the queries, from those of their variables' values."""
        marginals = {CERTAIN: [1.0]} | marginals
        return [
            sum(map(marginals[variable].__getitem__, ones(mask))) / sum(marginals[variable])
            for variable, mask in self.queries
        ]

    def posteriors(self, masses: Floats, beliefs: Sequence[Floats]) -> Floats:
        """Of the places of all selections, from those of the tables' cells."""
        counts, free, log_masses = np.zeros(len(masses)), np.ones(len(masses)), logs(masses)
        for batch, own in zip(self.batches, beliefs, strict=True):
            if batch.starts.size:
                free[batch.starts] = batch.form.count(batch.starts, log_masses, own, counts)
        starts = np.fromiter(self.problem.starts.values(), np.intp)
        return counts + masses * np.repeat(free[starts], np.diff(starts, append=len(masses)))

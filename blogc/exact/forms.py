"""The form of a local table: which chances each cell is made of.

Time steps, people and rows repeat a few forms, so each is worked out once and filled in bulk.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from blogc.exact.budget import Meter
from blogc.exact.problem import Floats, Ints

Test = tuple[int, int]
"""A variable or a selection, and a mask of the values or places that pass."""
Rule = tuple[int, tuple[Test, ...], tuple[Test, ...]]
"""A head's bit, with tests of the table's parents and of its own selections, by their ranks."""
Draft = tuple[int, int, tuple[Test, ...]]
"""A row, the heads that hold, and the places of the selections that lead there."""
SECONDS_PER_FORM, SECONDS_PER_STEP, BYTES_PER_STEP = 2e-4, 3e-6, 250
NEGLIGIBLE = 1e-13  # a difference of probabilities that may be all rounding
MOST_DEPTH = 6  # selections that matter in one row


class Plan(NamedTuple):
    """All that decides a form."""

    rules: tuple[Rule, ...]
    sizes: tuple[int, ...]
    """Of the parents."""
    places: tuple[int, ...]
    """For each selection, a mask of the possible ones."""
    true: int
    false: int
    """The heads that the evidence fixes."""
    exclusive: bool
    maximises: bool


class Form:
    """A table over the parents and one more variable, whose values are `patterns` of true heads.

    A cell is a sum of products, and each factor of a product is the mass of a set of places.
    """

    def __init__(self, plan: Plan, drafts: Sequence[Draft], patterns: Sequence[int]) -> None:
        self.plan, self.size = plan, len(patterns)
        self.relabels = not plan.places and plan.sizes == (len(drafts),)
        """Whether the heads are only tests of the one parent, and need no table."""
        self.masks: dict[int, int] = {}
        """By the rank of a head, the values with which it holds."""
        for value, heads in enumerate([d[1] for d in drafts] if self.relabels else patterns):
            for rank in ones(heads):
                self.masks[rank] = self.masks.get(rank, 0) | 1 << value
        self.shape = tuple(size for size in (*plan.sizes, len(patterns)) if size > 1)
        values = {pattern: value for value, pattern in enumerate(patterns)}
        drafts = sorted((row * len(patterns) + values[heads], 0, own) for row, heads, own in drafts)
        self._cells = np.array([cell for cell, _, _ in drafts], np.intp)
        self._filled, self._firsts = np.unique(self._cells, return_index=True)

        sets: dict[Test, int] = {}
        depth = max((len(own) for _, _, own in drafts), default=0)
        factors = [
            [sets.setdefault(test, len(sets)) for test in own] + [-1] * (depth - len(own))
            for _, _, own in drafts
        ]
        self._factors = np.array(factors, np.intp).reshape(len(drafts), depth)
        members = [(at, rank, p) for at, (rank, mask) in enumerate(sets) for p in ones(mask)]
        self._sets, self._ranks, self._places = np.array(members, np.intp).reshape(-1, 3).T
        self._set_starts = np.unique(self._sets, return_index=True)[1]
        self.steps = self._factors.size + len(drafts) + len(members) + math.prod(self.shape)

    def tables(self, starts: Ints, masses: Floats) -> Floats:
        """In logarithms, as `masses` are, for each row of the `starts` of a table's selections."""
        return self._levels(starts, masses)[-1].reshape(len(starts), *self.shape)

    def count(self, starts: Ints, masses: Floats, beliefs: Floats, counts: Floats) -> Floats:
        """Add to `counts` the posterior of each place in the rows where its selection matters.

        Gives the probability of the other rows, for each selection.
        """
        members, sets, products, cells = self._levels(starts, masses)
        beliefs = beliefs.reshape(cells.shape)
        beliefs = beliefs / beliefs.sum(1, keepdims=True)
        by_product = beliefs[:, self._cells] * ratio(products, cells[:, self._cells])
        by_set, by_rank = np.zeros(sets.shape), np.zeros(starts.shape)
        for column in self._factors.T:
            np.add.at(by_set.T, column, by_product.T)
        by_member = by_set[:, self._sets] * ratio(members, sets[:, self._sets])
        np.add.at(counts, starts[:, self._ranks] + self._places, by_member)
        np.add.at(by_rank.T, self._ranks, by_member.T)
        return np.where(by_rank < 1 - NEGLIGIBLE, 1 - by_rank, 0.0)

    def best(self, starts: Ints, masses: Floats, cells: Ints) -> Iterator[tuple[int, int, int]]:
        """The table, the rank and the place of each selection in these cells' best products."""
        members, _, products, _ = self._levels(starts, masses)
        chosen = np.where(self._cells == cells[:, None], products, -np.inf).argmax(1)
        for column in self._factors[chosen].T:
            member = np.where(self._sets == column[:, None], members, -np.inf).argmax(1)
            for table in np.flatnonzero(column >= 0).tolist():
                yield table, self._ranks.item(member[table]), self._places.item(member[table])

    def _levels(self, starts: Ints, masses: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        join = np.maximum if self.plan.maximises else np.logaddexp
        members = masses[starts[:, self._ranks] + self._places]
        sets = np.zeros((len(starts), len(self._set_starts) + 1))
        sets[:, :-1] = join.reduceat(members, self._set_starts, axis=1)
        products = sets[:, self._factors].sum(2)
        cells = np.full((len(starts), math.prod(self.shape)), -np.inf)
        cells[:, self._filled] = join.reduceat(products, self._firsts, axis=1)
        return members, sets, products, cells


def ratio(part: Floats, whole: Floats) -> Floats:
    """From logarithms, with 0 for a part of nothing."""
    return np.exp(part - np.maximum(whole, -1e300))


def ones(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def work_out(plan: Plan, meter: Meter) -> Form | None:
    """None if too many selections matter at once, or the heads are far from exclusive."""
    count = math.prod(plan.sizes)
    reason = f"a table has {count:,} rows"
    meter.require(count * SECONDS_PER_STEP, count * BYTES_PER_STEP, reason)
    rows: list[list[tuple[int, tuple[Test, ...]]]] = [[] for _ in range(count)]
    strides = [math.prod(plan.sizes[rank + 1 :]) for rank in range(len(plan.sizes))]
    steps = count
    for head, tests, own in plan.rules:
        offsets = [[*range(0, size * by, by)] for size, by in zip(plan.sizes, strides, strict=True)]
        for rank, mask in tests:
            offsets[rank] = [value * strides[rank] for value in ones(mask)]
        steps += math.prod(map(len, offsets))
        meter.require(steps * SECONDS_PER_STEP, steps * BYTES_PER_STEP, reason)
        for row in map(sum, product(*offsets)):
            rows[row].append((head, own))
    meter.charge(SECONDS_PER_FORM + steps * SECONDS_PER_STEP, reason)

    drafts: list[Draft] = []
    for row, rules in enumerate(rows):
        for made, (heads, own) in enumerate(_expand(plan.places, rules, 0, ())):
            if len(own) > MOST_DEPTH or made > 4 * len(rules) + 16:
                return None
            fits = heads & plan.true == plan.true and not heads & plan.false
            if fits and not (plan.exclusive and heads & heads - 1):
                drafts.append((row, heads, own))
    patterns = sorted({heads for _, heads, _ in drafts}) or [0]
    if len(patterns) > 4 * len({head for head, _, _ in plan.rules}) + 1:
        return None
    meter.require(0, 32 * count * len(patterns), reason)
    meter.charge(len(drafts) * SECONDS_PER_STEP, reason)
    return Form(plan, drafts, patterns)


def _expand(
    places: Sequence[int],
    rules: Sequence[tuple[int, tuple[Test, ...]]],
    heads: int,
    path: tuple[Test, ...],
) -> Iterator[tuple[int, tuple[Test, ...]]]:
    """Splits on one selection after another, until no rule is in doubt."""
    for head, tests in rules:
        heads |= 0 if tests else head
    rules = [rule for rule in rules if not rule[0] & heads]
    if not rules or len(path) > MOST_DEPTH:
        yield heads, path
        return
    rank = rules[0][1][0][0]
    passing: dict[int, list[int]] = {place: [] for place in ones(places[rank])}
    others, rests = [], []
    for at, (head, tests) in enumerate(rules):
        rests.append((head, tuple(test for test in tests if test[0] != rank)))
        if (mask := dict(tests).get(rank)) is None:
            others.append(at)
        for place in ones(mask or 0):
            passing[place].append(at)
    classes: dict[tuple[int, ...], int] = {}
    for place, own in passing.items():
        classes[tuple(own)] = classes.get(tuple(own), 0) | 1 << place
    for key, mask in classes.items():
        yield from _expand(
            places, [rests[at] for at in (*key, *others)], heads, (*path, (rank, mask))
        )

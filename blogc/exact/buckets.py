"""Variable elimination, and the pass back through its tree of buckets.

A table's axes are in the order of elimination, so a bucket's own variable is its first axis. The
way up is in rescaled probabilities, or in logarithms if any of those would underflow. The way
back carries posteriors, in which underflow is harmless.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np

from blogc.exact.forms import ratio
from blogc.exact.network import Network
from blogc.exact.orders import Order
from blogc.exact.problem import Floats
from blogc.exact.solution import ImpossibleEvidence


class Inlet(NamedTuple):
    """How a table or a message lies in a bucket."""

    source: int
    """A table's place among all of them. The buckets' messages are numbered after those."""
    axes: tuple[int, ...] | None
    shape: tuple[int, ...]


class Bucket(NamedTuple):
    scope: list[int]
    inlets: list[Inlet]


class Tree:
    def __init__(self, network: Network, order: Order) -> None:
        sizes, scopes = network.sizes, list(network.scopes())
        self.ranks = ranks = {variable: rank for rank, (variable, _) in enumerate(order.steps)}
        self.buckets = [
            Bucket([v, *sorted(own, key=ranks.__getitem__)], []) for v, own in order.steps
        ]
        self.tables = len(scopes)
        self.constants: list[int] = []
        for source, scope in enumerate([*scopes, *(bucket.scope[1:] for bucket in self.buckets)]):
            if not scope:
                self.constants += [source] * (source < self.tables)
                continue
            ordered = sorted(scope, key=ranks.__getitem__)
            bucket = self.buckets[ranks[ordered[0]]]
            axes = tuple(map(scope.index, ordered)) if source < self.tables else None
            shape = tuple(
                [sizes[variable] if variable in scope else 1 for variable in bucket.scope]
            )
            bucket.inlets.append(Inlet(source, axes, shape))
        for bucket in self.buckets:
            bucket.inlets.sort(key=lambda inlet: math.prod(inlet.shape))

    def paths(self, variables: Set[int]) -> set[int]:
        """The buckets of some variables, and those above them."""
        found = {self.ranks[variable] for variable in variables}
        for rank, (scope, _) in enumerate(self.buckets):
            if rank in found and len(scope) > 1:
                found.add(self.ranks[scope[1]])
        return found


class Pass:
    """The way up, with some variables held to some values, and some maximised."""

    def __init__(
        self,
        tree: Tree,
        tables: Sequence[Floats],
        allowed: Mapping[int, Floats],
        maximised: Set[int] = frozenset(),
    ) -> None:
        self._tree, self._allowed, self._maximised = tree, allowed, maximised
        try:
            with np.errstate(under="raise", over="raise"):
                self._climb([np.exp(batch) for batch in tables], in_logs=False)
        except FloatingPointError:
            self._climb(tables, in_logs=True)

    def _climb(self, tables: Sequence[Floats], in_logs: bool) -> None:
        self._in_logs, nothing = in_logs, -math.inf if in_logs else 0.0
        self._times: np.ufunc = np.add if in_logs else np.multiply
        self._plus: np.ufunc = np.logaddexp if in_logs else np.add
        self._sources = sources = [table for batch in tables for table in batch]
        scales = [float(sources[source]) for source in self._tree.constants]
        if nothing in scales:
            raise ImpossibleEvidence
        for bucket in self._tree.buckets:
            join = np.maximum if bucket.scope[0] in self._maximised else self._plus
            message = join.reduce(self._product(bucket), 0, keepdims=True)
            if (scale := np.maximum.reduce(message, None)) == nothing:
                raise ImpossibleEvidence
            (np.subtract if in_logs else np.divide)(message, scale, out=message)
            sources.append(message)
            scales.append(scale)
        self.log_total = math.fsum(scales if in_logs else map(math.log, scales))

    def _product(self, bucket: Bucket, values: Mapping[int, int] | None = None) -> Floats:
        """All of it, or only where the later variables have these values."""
        product = None
        if (allowed := self._allowed.get(bucket.scope[0])) is not None:
            product = np.where(allowed, 0.0, -np.inf) if self._in_logs else allowed
            product = product.reshape(-1, *[1] * (len(bucket.scope) - 1))
        for source, axes, shape in bucket.inlets:
            factor = self._sources[source]
            factor = (factor.transpose(axes) if axes else factor).reshape(shape)
            if values is not None:
                later = zip(bucket.scope[1:], shape[1:], strict=True)
                factor = factor[:, *(values[variable] % size for variable, size in later)]
            product = factor if product is None else self._times(product, factor, order="C")
        assert product is not None
        return product

    def descend(self, ranks: Set[int]) -> Iterator[tuple[Bucket, Floats]]:
        """The posterior over each of these buckets, which must include all above them."""
        tree = self._tree
        handed: dict[int, Floats] = {}
        for rank in sorted(ranks, reverse=True):
            product = self._product(bucket := tree.buckets[rank])
            total = self._plus.reduce(product, 0, keepdims=True)
            above = handed.pop(rank).reshape(total.shape) if len(bucket.scope) > 1 else 1.0
            if self._in_logs:
                belief = ratio(product, total)
            else:
                belief = product / np.maximum(total, math.ulp(0.0), out=total)
            belief *= above
            for inlet in bucket.inlets:
                if (child := inlet.source - tree.tables) in ranks:
                    handed[child] = margin(belief, inlet.shape)
            yield bucket, belief

    def best(self, tie: float = 0.0) -> Iterator[dict[int, int]]:
        """Each best setting of the maximised variables, which must be the last to be eliminated."""
        buckets = [
            each for each in reversed(self._tree.buckets) if each.scope[0] in self._maximised
        ]
        values: dict[int, int] = {}
        choices: list[list[int]] = []
        while True:
            if len(choices) < len(buckets):
                row = self._product(buckets[len(choices)], values)
                least = row.max() - tie if self._in_logs else row.max() * (1 - tie)
                choices.append(np.flatnonzero(row >= least).tolist())
            else:
                yield dict(values)
                while choices and not choices[-1]:
                    choices.pop()
                if not choices:
                    return
            values[buckets[len(choices) - 1].scope[0]] = choices[-1].pop()


def margin(table: Floats, shape: tuple[int, ...]) -> Floats:
    """Sums over the axes that `shape` lacks."""
    axes = tuple([axis for axis, size in enumerate(shape) if size == 1])
    summed: Floats = np.add.reduce(table, axes) if axes else table
    return summed

"""The engine of variable elimination."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from blogc.exact.buckets import Pass, Tree, margin
from blogc.exact.budget import Meter
from blogc.exact.network import CERTAIN, Network
from blogc.exact.orders import find_order
from blogc.exact.problem import Floats
from blogc.exact.solution import Found, ImpossibleEvidence

SECONDS_PER_BUCKET = 2e-5


class Elimination:
    name = "elimination"

    def __init__(self, network: Network, meter: Meter) -> None:
        self.network = network
        self._order = find_order([*network.scopes()], network.sizes, meter, network.decided)
        self.size = f"width {self._order.width}"
        self.wide_seconds = self._order.seconds
        """The part of the work that is due to the width."""
        self.seconds = self.wide_seconds + len(network.sizes) * SECONDS_PER_BUCKET
        self._asked = {variable for variable, _ in network.queries} - {CERTAIN}

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.network, self._order)

    @cached_property
    def _paths(self) -> set[int]:
        return self.tree.paths(self._asked)

    def solve(self, observed: Mapping[int, bool], masses: Floats) -> Found:
        network = self.network
        tables = network.tables(masses)
        climbed = Pass(self.tree, tables, self._allowed(observed))
        marginals = {
            bucket.scope[0]: belief.reshape(len(belief), -1).sum(1).tolist()
            for bucket, belief in climbed.descend(self._paths)
            if bucket.scope[0] in self._asked
        }
        return Found(
            climbed.log_total,
            network.probabilities(marginals),
            lambda: network.posteriors(masses, self._beliefs(climbed, tables)),
        )

    def maximise(self) -> tuple[Pass, Floats]:
        """With its masses, in which those of a maximised selection are relative to its greatest."""
        network, problem = self.network, self.network.problem
        masses = problem.masses.copy()
        for ref in network.maximised:
            masses[problem.span(ref)] /= max(problem.shares[ref])
        return Pass(self.tree, network.tables(masses), {}, network.decided), masses

    def _allowed(self, observed: Mapping[int, bool]) -> dict[int, Floats]:
        masks: dict[int, int] = {}
        for place, holds in observed.items():
            variable, mask = self.network.queries[place]
            masks[variable] = masks.get(variable, -1) & (mask if holds else ~mask)
        if not masks.pop(CERTAIN, 1) & 1:
            raise ImpossibleEvidence
        return {
            variable: np.array(
                [mask >> at & 1 for at in range(self.network.sizes[variable])], float
            )
            for variable, mask in masks.items()
        }

    def _beliefs(self, climbed: Pass, tables: list[Floats]) -> list[Floats]:
        """The posterior of each cell of each table."""
        beliefs = [np.ones(batch.shape) for batch in tables]
        views = [table for batch in beliefs for table in batch]
        for bucket, belief in climbed.descend(set(range(len(self.tree.buckets)))):
            for source, axes, shape in bucket.inlets:
                if axes:
                    views[source].transpose(axes)[...] = margin(belief, shape)
        return beliefs

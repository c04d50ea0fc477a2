"""Loopy belief propagation, on all the tables of one shape at once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from blogc.exact.budget import Budget, Meter
from blogc.exact.elimination import Elimination
from blogc.exact.network import Network
from blogc.exact.problem import Floats, Ints, Problem, logs
from blogc.exact.recovery import recover
from blogc.exact.solution import ImpossibleEvidence
from blogc.ir.circuit import Circuit
from blogc.runtime.threads import deeply

ROOMY = Budget(math.inf, 2**33)
FLOOR = -600.0  # for the logarithm of a product of messages, which a loop may drive down for ever


class Beliefs(NamedTuple):
    probabilities: list[float]
    converged: bool
    iterations: int


def beliefs(
    circuit: Circuit,
    damping: float = 0.3,
    tolerance: float = 1e-8,
    iterations: int = 500,
    budget: Budget = ROOMY,
) -> Beliefs:
    """Approximate probabilities of the queries. `damping` is the weight of a message's last value.

    A network without loops takes one sweep up and down, which is exact.
    """
    if not 0 <= damping < 1:
        raise ValueError("the damping must be at least 0, and less than 1")
    meter = Meter(budget)
    network = deeply(lambda: recover(Problem(circuit, meter), meter))
    if _is_forest(network):
        found = deeply(lambda: Elimination(network, meter).solve({}, network.problem.masses))
        return Beliefs(found.probabilities, True, 1)
    flood, converged, done = _Flood(network), False, 0
    while done < iterations and not converged:
        converged, done = flood.step(damping) < tolerance, done + 1
    return Beliefs(network.probabilities(flood.marginals()), converged, done)


def _is_forest(network: Network) -> bool:
    leaders = list(range(len(network.sizes)))
    for scope in network.scopes():
        found = set()
        for variable in scope:
            while leaders[variable] != variable:
                leaders[variable] = leaders[leaders[variable]]
                variable = leaders[variable]
            found.add(variable)
        if len(found) < len(scope):
            return False
        for leader in found:
            leaders[leader] = min(found)
    return True


class _Flood:
    """Messages are logarithms, in one row. Each entry is for one value of one variable."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._starts = np.cumsum([0, *network.sizes])
        shapes: dict[tuple[int, ...], list[tuple[Floats, Sequence[Sequence[int]]]]] = {}
        for batch, own in zip(network.batches, network.tables(network.problem.masses), strict=True):
            shapes.setdefault(batch.form.shape, []).append((own, batch.scopes))
        self._stacks: list[tuple[Floats, list[slice]]] = []
        targets: list[Ints] = []
        end = 0
        for shape, batches in shapes.items():
            # The tables run along the last axis, so that the inner loops are long.
            tables = np.moveaxis(np.concatenate([own for own, _ in batches]), 0, -1).copy()
            scopes = np.array([scope for _, own in batches for scope in own], np.intp)
            spans = []
            for axis, size in enumerate(shape):
                targets.append((self._starts[scopes[:, axis]] + np.arange(size)[:, None]).ravel())
                spans.append(slice(end, end := end + len(targets[-1])))
            cells = np.exp(_levelled(tables.reshape(-1, len(scopes))))
            self._stacks.append((cells.reshape(tables.shape), spans))
        self._targets = np.concatenate(targets)
        self._messages = np.zeros(end)

    def _gathered(self) -> tuple[Floats, Floats]:
        """For each value, the sum of the finite messages and the number of the others."""
        zeros, count = np.isinf(self._messages), self._starts[-1]
        finite = np.bincount(self._targets, np.where(zeros, 0.0, self._messages), count)
        return finite.astype(float), np.bincount(self._targets, zeros, count).astype(float)

    def step(self, damping: float) -> float:
        """Gives the greatest change in a message."""
        old, (finite, zeros) = self._messages, self._gathered()
        own = np.isinf(old)
        incoming = finite[self._targets] - np.where(own, 0.0, old)
        incoming[zeros[self._targets] > own] = -np.inf
        new = np.empty_like(old)
        for tables, spans in self._stacks:
            axes, count = list(range(len(spans) + 1)), tables.shape[-1]
            floor = FLOOR / max(len(spans) - 1, 1)
            inputs = [_lifted(incoming[span].reshape(-1, count), floor) for span in spans]
            for axis, span in enumerate(spans):
                operands: list[Any] = [tables, axes]
                for other, columns in enumerate(inputs):
                    operands += (columns, [other, axes[-1]]) * (other != axis)
                message = logs(np.einsum(*operands, [axis, axes[-1]]))
                if damping:
                    message = (1 - damping) * message + damping * old[span].reshape(-1, count)
                new[span] = _levelled(message).ravel()
        self._messages = new
        return float(np.abs(np.exp(new) - np.exp(old)).max())

    def marginals(self) -> dict[int, list[float]]:
        finite, zeros = self._gathered()
        totals = np.where(zeros > 0, -np.inf, finite)
        peaks = np.maximum.reduceat(totals, self._starts[:-1])
        if np.isinf(peaks).any():
            raise ImpossibleEvidence
        row = np.exp(totals - np.repeat(peaks, self._network.sizes)).tolist()
        return {v: row[self._starts[v] : self._starts[v + 1]] for v, _ in self._network.queries}


def _levelled(columns: Floats) -> Floats:
    """With 0 for the greatest logarithm in each column."""
    peaks = columns.max(0)
    if np.isinf(peaks).any():
        raise ImpossibleEvidence
    levelled: Floats = columns - peaks
    return levelled


def _lifted(columns: Floats, floor: float) -> Floats:
    """As probabilities, in which no possible value is so small that a product would vanish."""
    return np.where(np.isinf(columns), 0.0, np.exp(np.maximum(_levelled(columns), floor)))

"""Proofs that two conditions never hold in one world."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

from blogc.ground import structure
from blogc.ir.circuit import (
    FALSE,
    Both,
    Comparison,
    Constant,
    Either,
    Match,
    Negation,
    Node,
    Outcome,
    Ref,
)

MOST_DEPTH = 20_000


class _Case(NamedTuple):
    """What must be so for one part of a disjunction to hold."""

    values: dict[Hashable, Hashable]
    disjunctions: list[Ref]


class Exclusion:
    """Sound, but not complete. After `steps` it proves nothing more. It needs a deep stack."""

    def __init__(self, nodes: Sequence[Node], steps: int) -> None:
        self._nodes, self._steps, self._depth = nodes, steps, 0
        self._cases: dict[Ref, list[_Case]] = {}
        self._reaches: dict[Ref, tuple[Ref, Ref]] = {}
        self._known: dict[tuple[Ref, Ref], bool] = {}

    def among(self, refs: Sequence[Ref]) -> bool:
        return all(self.between(a, b) for a, b in combinations(refs, 2))

    def between(self, a: Ref, b: Ref) -> bool:
        if FALSE in (a, b):
            return True
        if (known := self._known.get(pair := (min(a, b), max(a, b)))) is not None:
            return known
        self._steps -= 1
        if a == b or self._steps < 0 or self._depth > MOST_DEPTH or not self._related(a, b):
            return False
        self._known[pair] = False  # for a proof that comes back to it
        self._depth += 1
        proved = self._known[pair] = self._prove(a, b)
        self._depth -= 1
        return proved

    def _prove(self, a: Ref, b: Ref) -> bool:
        for first in self._split(a):
            for second in self._split(b):
                self._steps -= 1
                if self._steps < 0 or not self._apart(a, first, b, second):
                    return False
        return True

    def _apart(self, a: Ref, first: _Case, b: Ref, second: _Case) -> bool:
        few, many = sorted((first.values, second.values), key=len)
        if any(many.get(key, value) != value for key, value in few.items()):
            return True
        pairs = [(x, y) for x in first.disjunctions for y in second.disjunctions]
        pairs += [(x, b) for x in first.disjunctions] + [(a, y) for y in second.disjunctions]
        for x, y in pairs:  # noqa: SIM110 (a generator would use the C stack)
            if self.between(x, y):
                return True
        return False

    def _split(self, ref: Ref) -> list[_Case]:
        if ref not in self._cases:
            node = self._nodes[ref]
            parts = node.parts if type(node) is Either else (ref,)
            self._cases[ref] = [self._case(part, {ref: True}) for part in parts]
        return self._cases[ref]

    def _case(self, ref: Ref, values: dict[Hashable, Hashable]) -> _Case:
        disjunctions = []
        pending, seen = [(ref, True)], set()
        while pending and self._steps >= 0:
            if (claim := pending.pop()) in seen:
                continue
            seen.add(claim)
            self._steps -= 1
            ref, holds = claim
            values[ref] = holds
            match node := self._nodes[ref]:
                case Negation():
                    pending.append((node.part, not holds))
                case Both() | Either() if holds == (type(node) is Both):
                    pending += ((part, holds) for part in node.parts)
                case Either():
                    disjunctions.append(ref)
                case Outcome() if holds:
                    values[node.selection] = node.place
                case Match() if holds and type(self._nodes[node.value]) is Constant:
                    values[node.variate] = self._nodes[node.value]
                case Comparison(operator="<"):
                    values[node.left, node.right] = holds
                    values |= {(node.right, node.left): False} if holds else {}
                case Comparison(operator="=<"):
                    values[node.right, node.left] = not holds
        return _Case(values, disjunctions)

    def _related(self, a: Ref, b: Ref) -> bool:
        (low, high), (other_low, other_high) = self._reach(a), self._reach(b)
        return low <= other_high and other_low <= high

    def _reach(self, ref: Ref) -> tuple[Ref, Ref]:
        """The least and the greatest of the random variables behind a node."""
        reaches, pending = self._reaches, [ref]
        while pending:
            node = self._nodes[top := pending[-1]]
            reads = structure.inputs(node)
            if missing := [each for each in reads if each not in reaches]:
                pending += missing
                continue
            own = [(top, top)] * structure.is_random(node) + [reaches[each] for each in reads]
            lows, highs = zip((1 << 62, -1), *own, strict=True)
            reaches[pending.pop()] = min(lows), max(highs)
        return reaches[ref]

"""The likeliest proofs of a condition in a circuit, by best-first search.

A proof is a set of demands on selections, each that it comes out at one of some places. What is
left to prove is bounded by the product of the parts that share no selection, which is exact for a
grammar or a hidden Markov model, so that the search there goes straight to the best.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from blogc.exact import TooCostly
from blogc.ground import structure
from blogc.ir.circuit import Both, Circuit, Negation, Outcome, Ref
from blogc.library.distributions import log_or_zero

MAX_STEPS = 1_000_000
Literal = tuple[Ref, bool]


class Proof(NamedTuple):
    log_probability: float
    demands: dict[Ref, frozenset[int]]
    """In the order of the proof."""


class _Agenda(NamedTuple):
    """A linked list of what is left to prove. An item without a sign ends an atom's proof."""

    ref: Ref
    sign: bool | None
    rest: _Agenda | None
    bound: float
    support: int
    """The selections that the `bound` counts, as bits."""


def likeliest(circuit: Circuit, root: Ref) -> Iterator[Proof]:
    """Best first. None makes all the demands of an earlier one."""
    search, given = _Search(circuit, root), list[dict[Ref, frozenset[int]]]()
    for proof in search.proofs(root):
        own = proof.demands
        if not any(
            all(s in own and own[s] <= places for s, places in old.items()) for old in given
        ):
            given.append(own)
            yield proof


class _Search:
    def __init__(self, circuit: Circuit, root: Ref) -> None:
        self._nodes = nodes = circuit.nodes
        self._masses: dict[Ref, list[float]] = {}
        self._bits: dict[Any, int] = {}
        self._bounds: dict[Literal, float] = {}
        self._supports: dict[Ref, int] = {}
        self._cyclic: set[Ref] = set()
        edges = structure.behind(nodes, [root], structure.parts)
        for component in structure.components(edges):
            support = 0
            for ref in component:
                if type(node := nodes[ref]) is Outcome:
                    self._masses[node.selection] = structure.masses(nodes, node.selection) or []
                    support |= self._bit(node.selection)
                for part in edges[ref]:
                    support |= self._supports.get(part, 0)
            self._supports |= dict.fromkeys(component, support)
            if structure.is_cycle(edges, component):
                self._cyclic.update(component)
            for literal in ((ref, sign) for ref in component for sign in (True, False)):
                self._bounds[literal] = 0.0 if literal[0] in self._cyclic else self._bound(*literal)

    def _bit(self, name: Any) -> int:
        return 1 << self._bits.setdefault(name, len(self._bits))

    def _places(self, node: Outcome, sign: bool) -> frozenset[int]:
        masses = self._masses[node.selection]
        return frozenset(p for p, mass in enumerate(masses) if mass and (p == node.place) == sign)

    def _log_mass(self, selection: Ref, places: frozenset[int]) -> float:
        return log_or_zero(sum(self._masses[selection][place] for place in places))

    def _bound(self, ref: Ref, sign: bool) -> float:
        node: Any = self._nodes[ref]
        if type(node) is Outcome:
            return self._log_mass(node.selection, self._places(node, sign))
        if type(node) is Negation:
            return self._bounds[node.part, not sign]
        bounds = [self._bounds[part, sign] for part in node.parts]
        if (type(node) is Both) != sign:
            return max(bounds, default=-math.inf)
        agenda = self._pushed(node.parts, sign, None)
        return min([agenda.bound, *bounds]) if agenda else 0.0

    def _pushed(self, refs: tuple[Ref, ...], sign: bool, rest: _Agenda | None) -> _Agenda | None:
        for ref in reversed(refs):
            bound, support = (rest.bound, rest.support) if rest else (0.0, 0)
            if not support & self._supports[ref] or self._bounds[ref, sign] == -math.inf:
                bound, support = bound + self._bounds[ref, sign], support | self._supports[ref]
            rest = _Agenda(ref, sign, rest, bound, support)
        return rest

    def _hope(self, agenda: _Agenda | None, used: int) -> float:
        """A part that shares a selection with the demands so far may cost nothing."""
        hope = 0.0
        while agenda and agenda.support & used and agenda.bound > -math.inf:
            if agenda.sign is not None and not self._supports[agenda.ref] & used:
                hope, used = (
                    hope + self._bounds[agenda.ref, agenda.sign],
                    used | self._supports[agenda.ref],
                )
            agenda = agenda.rest
        return hope + (agenda.bound if agenda else 0.0)

    def proofs(self, root: Ref) -> Iterator[Proof]:
        heap: list[tuple[float, int, Any]] = []
        order = count(0, -1)  # of equals, the newest first

        def offer(agenda: _Agenda | None, log: float, demands: Any, used: int, *marks: int) -> None:
            if (best := log + self._hope(agenda, used)) > -math.inf:
                heapq.heappush(
                    heap, (-round(best, 9), next(order), (agenda, log, demands, used, *marks))
                )

        offer(self._pushed((root,), True, None), 0.0, None, 0, 0, 0)
        for _ in range(MAX_STEPS):
            if not heap:
                return
            agenda, log, demands, used, begun, unfinished = heapq.heappop(heap)[2]
            if agenda is None:
                yield Proof(log, _listed(demands))
                continue
            ref, sign, rest = agenda[:3]
            node: Any = self._nodes[ref]
            if sign is None:
                offer(rest, log, demands, used, begun, unfinished & ~self._bit((ref, True)))
            elif type(node) is Outcome:
                selection, places = node.selection, self._places(node, sign)
                if used & self._bit(selection):
                    before = _find(demands, selection)
                    log, places = log - self._log_mass(selection, before), places & before
                log, used = log + self._log_mass(selection, places), used | self._bit(selection)
                offer(rest, log, (demands, selection, places), used, begun, unfinished)
            elif type(node) is Negation:
                offer(
                    self._pushed((node.part,), not sign, rest),
                    log,
                    demands,
                    used,
                    begun,
                    unfinished,
                )
            elif begun & (own := self._bit((ref, sign))):  # only a refutation may rest on itself
                if not unfinished & own:
                    offer(rest, log, demands, used, begun, unfinished)
            elif not begun & self._bit((ref, not sign)):
                if sign and ref in self._cyclic:
                    closing = (rest.bound, rest.support) if rest else (0.0, 0)
                    rest, unfinished = _Agenda(ref, None, rest, *closing), unfinished | own
                every = (type(node) is Both) == sign
                for parts in [node.parts] if every else [(part,) for part in reversed(node.parts)]:
                    offer(
                        self._pushed(parts, sign, rest), log, demands, used, begun | own, unfinished
                    )
        raise TooCostly(f"the search for proofs took more than {MAX_STEPS:,} steps")


def _find(demands: Any, selection: Ref) -> frozenset[int]:
    while demands[1] != selection:
        demands = demands[0]
    return demands[2]  # type: ignore[no-any-return]


def _listed(demands: Any) -> dict[Ref, frozenset[int]]:
    steps = []
    while demands:
        demands, *step = demands
        steps.append(step)
    return dict(reversed(steps))

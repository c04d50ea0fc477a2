"""A circuit without cycles, constants or repeated gates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from blogc.exact.algebra import evaluate
from blogc.exact.budget import Meter, TooCostly
from blogc.exact.problem import BYTES_PER_NODE, SECONDS_PER_NODE, Problem
from blogc.ir.circuit import FALSE, TRUE, Ref

Literal = int
"""Twice a gate, plus 1 for its negation. Gate 0 is false, which gives `FALSE` and `TRUE`."""
OR, AND, OUTCOME = range(3)
STEPS_PER_NODE, LEEWAY = 30, 20_000  # a cycle that unrolls to more is too wide as well


class Gates:
    """Each gate follows its parts. Those of an outcome are its selection and its place."""

    def __init__(self, problem: Problem, meter: Meter) -> None:
        self.problem, self._meter = problem, meter
        self.kinds: list[int] = [OR]
        self.parts: list[tuple[int, ...]] = [()]
        self._known: list[dict[tuple[int, ...], Literal]] = [{}, {}, {}]
        self._steps, self._sound = 0, False
        values = evaluate(problem, self)
        self.evidence = [values[ref] for ref in problem.evidence]
        self.queries = [values[ref] for ref in problem.queries]
        self.exclusive = [
            [values[ref] for ref in group if ref in values] for group in problem.circuit.exclusive
        ]
        self._known.clear()

    def both(self, parts: Sequence[Literal]) -> Literal:
        return self._join(AND, parts, TRUE)

    def either(self, parts: Sequence[Literal]) -> Literal:
        return self._join(OR, parts, FALSE)

    def negation(self, part: Literal) -> Literal:
        return part ^ 1

    def outcome(self, selection: Ref, place: int) -> Literal:
        shares = self.problem.shares[selection]
        if not shares[place] or shares.count(0.0) == len(shares) - 1:
            return TRUE if shares[place] else FALSE
        return self._gate(OUTCOME, (selection, place))

    def spend(self, steps: int) -> None:
        self._steps += steps
        reason = f"without its cycles the program has over {self._steps:,} conditions"
        if self._steps > STEPS_PER_NODE * len(self.problem.edges) + LEEWAY:
            raise TooCostly(reason)
        self._meter.require(0, self._steps * BYTES_PER_NODE, reason)
        self._meter.charge(steps * SECONDS_PER_NODE / 4, reason)

    def confirm(self, cycle: Sequence[Ref], bounds: Iterable[tuple[Literal, Literal]]) -> None:
        from blogc.ground.soundness import check_negation

        if not self._sound and any(low != high for low, high in bounds):
            self._sound = check_negation(self.problem.circuit)
            if not self._sound:
                raise TooCostly("a cycle through negation has too many worlds to check")

    def _join(self, kind: int, parts: Sequence[Literal], unit: Literal) -> Literal:
        own = set(parts)
        own.discard(unit)
        if unit ^ 1 in own:
            return unit ^ 1
        return self._gate(kind, tuple(sorted(own))) if len(own) > 1 else next(iter(own), unit)

    def _gate(self, kind: int, parts: tuple[int, ...]) -> Literal:
        literal = self._known[kind].setdefault(parts, fresh := 2 * len(self.kinds))
        if literal == fresh:
            self.kinds.append(kind)
            self.parts.append(parts)
        return literal

"""The conditions of a circuit as values of a Boolean algebra, with cycles solved."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from blogc.exact.equations import Equations
from blogc.exact.problem import Problem
from blogc.ground import structure
from blogc.ir.circuit import Both, Either, Negation, Outcome, Ref

T = TypeVar("T")


class Algebra(Protocol[T]):
    def both(self, parts: Sequence[T]) -> T: ...
    def either(self, parts: Sequence[T]) -> T: ...
    def negation(self, part: T) -> T: ...
    def outcome(self, selection: Ref, place: int) -> T: ...

    def spend(self, steps: int) -> None:
        """Account for the work on a cycle."""

    def confirm(self, cycle: Sequence[Ref], bounds: Iterable[tuple[T, T]]) -> None:
        """Make sure that a cycle's negations are true wherever they are not false."""


def evaluate(problem: Problem, algebra: Algebra[T]) -> dict[Ref, T]:
    """The values of the evidence and the queries, among others."""
    nodes, edges = problem.nodes, problem.edges
    values: dict[Ref, T] = {}
    exits: set[Ref] | None = None
    for component in problem.components:
        if structure.is_cycle(edges, component):
            exits = _exits(problem) if exits is None else exits
            wanted = [ref for ref in component if ref in exits]
            values |= _well_founded(problem, algebra, component, wanted, values)
            continue
        node = nodes[ref := component[0]]
        if type(node) is Both:
            values[ref] = algebra.both([values[part] for part in node.parts])
        elif type(node) is Either:
            values[ref] = algebra.either([values[part] for part in node.parts])
        elif type(node) is Outcome:
            values[ref] = algebra.outcome(node.selection, node.place)
        elif type(node) is Negation:
            values[ref] = algebra.negation(values[node.part])
        else:
            raise ValueError(f"exact inference needs a Boolean circuit, but this has {node}")
    return values


def _exits(problem: Problem) -> set[Ref]:
    """The nodes that are read from outside their components."""
    found = {*problem.evidence, *problem.queries}
    for component in problem.components:
        found |= {part for ref in component for part in problem.edges[ref]}.difference(component)
    return found


def _well_founded(
    problem: Problem,
    algebra: Algebra[T],
    cycle: Sequence[Ref],
    wanted: Sequence[Ref],
    values: Mapping[Ref, T],
) -> dict[Ref, T]:
    """By the alternating fixed point, in which each round settles a negation of each world."""
    negated = {ref: n.part for ref in cycle if type(n := problem.nodes[ref]) is Negation}
    positive = [ref for ref in cycle if ref not in negated]
    sought = [ref for ref in dict.fromkeys([*wanted, *negated.values()]) if ref not in negated]
    equations = Equations(problem.nodes, positive, sought, algebra.spend)
    given = {ref: values[ref] for ref in equations.inputs if ref not in negated}

    def least(assumed: dict[Ref, T]) -> dict[Ref, T]:
        return assumed | equations.solve(algebra, given | assumed)

    def denied(model: dict[Ref, T]) -> dict[Ref, T]:
        return {ref: algebra.negation(model[part]) for ref, part in negated.items()}

    sure = dict.fromkeys(negated, algebra.either(()))
    model = least(sure)
    if negated:
        for _ in negated:
            if (open_ := denied(model)) == sure or (more := denied(least(open_))) == sure:
                break
            model = least(sure := more)
        algebra.confirm(cycle, zip(sure.values(), denied(model).values(), strict=True))
    return {ref: model[ref] for ref in wanted}

"""The least solution of a cycle's Boolean equations, in any algebra.

An atom can be eliminated as in Gauss's method, since the least `x` with `x = f(x)` is `f(false)`.
In a good order that follows a tree decomposition of the cycle, and keeps the solution as local as
the program was. Where the equations would grow too much, they are iterated instead.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from blogc.ground import structure
from blogc.ir.circuit import Both, Either, Node, Ref

if TYPE_CHECKING:
    from blogc.exact.algebra import Algebra

T = TypeVar("T")
Polynomial = dict[frozenset[Ref], int]
"""A disjunction of products of unknowns, each with the step that gives its coefficient."""
GROWTH, LEEWAY = 20, 2000  # the steps that elimination may take: for each node, and in any case
MOST_KEPT = 3  # so few wanted atoms are eliminated last, which saves substituting back


class Equations:
    """Of `members`, which are `Both` and `Either` nodes. All else that they read is an input."""

    def __init__(
        self,
        nodes: Sequence[Node],
        members: Sequence[Ref],
        wanted: Sequence[Ref],
        spend: Callable[[int], None],
    ) -> None:
        self._nodes, self._members, self._wanted = nodes, members, wanted
        self._readers: dict[Ref, list[Ref]] = {ref: [] for ref in members}
        self.inputs: dict[Ref, None] = {}
        for ref in members:
            for part in structure.parts(nodes[ref]):
                if part in self._readers:
                    self._readers[part].append(ref)
                else:
                    self.inputs[part] = None
        self._gauss = _Gauss(nodes, members, self.inputs)
        self._results = self._gauss.solve(wanted)
        spend(len(self._gauss.steps))

    def solve(self, algebra: Algebra[T], given: Mapping[Ref, T]) -> dict[Ref, T]:
        if self._results is None:
            return self._iterate(algebra, given)
        values = dict(enumerate(given[ref] for ref in self.inputs))
        steps = self._gauss.steps_to(self._results)
        algebra.spend(len(steps))
        for place in steps:
            conjoins, parts = self._gauss.steps[place]
            values[place] = (algebra.both if conjoins else algebra.either)(
                [values[part] for part in parts]
            )
        return {ref: values[place] for ref, place in zip(self._wanted, self._results, strict=True)}

    def _iterate(self, algebra: Algebra[T], given: Mapping[Ref, T]) -> dict[Ref, T]:
        """In each world, each sweep proves another atom, until there is none to prove."""
        order = sorted(self._members, key=lambda ref: (type(self._nodes[ref]) is Either, ref))
        atoms = sum(type(self._nodes[ref]) is Either for ref in order)
        values = {**given, **dict.fromkeys(order, algebra.either(()))}
        stale = set(order)
        for _ in range(atoms + 1):
            algebra.spend(len(stale) + len(order) // 50)
            for ref in filter(stale.__contains__, order):
                stale.remove(ref)
                join = algebra.both if type(node := self._nodes[ref]) is Both else algebra.either
                value = join([values[part] for part in structure.parts(node)])
                if value != values[ref]:
                    values[ref] = value
                    stale.update(self._readers[ref])
            if not stale:
                break
        return {ref: values[ref] for ref in self._wanted}


class _Gauss:
    """Writes the solution down as steps, each a conjunction or disjunction of earlier ones."""

    def __init__(
        self, nodes: Sequence[Node], members: Sequence[Ref], inputs: Iterable[Ref]
    ) -> None:
        self._nodes, self._members = nodes, sorted(members)
        self._products: dict[Ref, tuple[frozenset[Ref], int]] = {
            ref: (frozenset(), place) for place, ref in enumerate(inputs)
        }
        self._first = len(self._products)
        self.steps: list[tuple[bool, tuple[int, ...]]] = [(False, ())] * self._first
        self._most = self._first + GROWTH * len(members) + LEEWAY

    def solve(self, wanted: Sequence[Ref]) -> list[int] | None:
        """The steps that give the wanted nodes. None if there would be too many."""
        equations = self._equations()
        products = [self._products[ref] for ref in wanted]
        needed = {atom for unknowns, _ in products for atom in unknowns}
        order = self._eliminate(equations, needed if len(needed) <= MOST_KEPT else set())
        if order is None:
            return None
        solved: dict[Ref, int] = {}

        def known(unknowns: frozenset[Ref], coefficient: int) -> int:
            return self._step(True, [coefficient, *(solved[atom] for atom in unknowns)])

        for atom in reversed(order):
            solved[atom] = self._step(False, [known(*term) for term in equations[atom].items()])
        return [known(*product) for product in products]

    def steps_to(self, results: Iterable[int]) -> list[int]:
        live = set(results)
        for place in reversed(range(len(self.steps))):
            if place in live:
                live.update(self.steps[place][1])
        return sorted(place for place in live if place >= self._first)

    def _step(self, conjoins: bool, parts: Sequence[int]) -> int:
        if len(parts) == 1:
            return parts[0]
        self.steps.append((conjoins, tuple(parts)))
        return len(self.steps) - 1

    def _add(self, polynomial: Polynomial, unknowns: frozenset[Ref], coefficient: int) -> None:
        parts = [polynomial[unknowns], coefficient] if unknowns in polynomial else [coefficient]
        polynomial[unknowns] = self._step(False, parts)

    def _equations(self) -> dict[Ref, Polynomial]:
        nodes, products, true = self._nodes, self._products, self._step(True, ())
        equations: dict[Ref, Polynomial] = {}
        for ref in self._members:
            if type(nodes[ref]) is Either:
                products[ref], equations[ref] = (frozenset([ref]), true), {}
        for ref in self._members:
            if ref not in equations:
                sets, factors = zip(*map(products.__getitem__, structure.parts(nodes[ref])))  # noqa: B905
                products[ref] = frozenset().union(*sets), self._step(True, factors)
        for atom, polynomial in equations.items():
            for unknowns, coefficient in map(products.__getitem__, structure.parts(nodes[atom])):
                if atom not in unknowns:
                    self._add(polynomial, unknowns, coefficient)
        return equations

    def _eliminate(self, equations: dict[Ref, Polynomial], kept: set[Ref]) -> list[Ref] | None:
        """Leaves each equation in terms of the atoms that follow it in the order returned."""
        users: dict[Ref, set[Ref]] = {atom: set() for atom in equations}
        for atom, polynomial in equations.items():
            for other in frozenset().union(*polynomial):
                users[other].add(atom)

        def cost(atom: Ref) -> tuple[bool, int, Ref]:
            return atom in kept, len(users[atom]) * len(equations[atom]), atom

        order, queue = [], sorted(map(cost, equations))
        while queue:
            atom = (entry := heapq.heappop(queue))[2]
            if atom not in users or entry != cost(atom):
                continue
            order.append(atom)
            readers = {user for user in users.pop(atom) if user in users}
            reads = frozenset().union(*equations[atom])
            for user in sorted(readers):
                if not self._substitute(atom, equations[atom], user, equations[user]):
                    return None
            for other in reads:
                users[other] |= readers
                users[other] -= {atom, other}
            for other in readers | reads:
                heapq.heappush(queue, cost(other))
        return order

    def _substitute(self, atom: Ref, value: Polynomial, user: Ref, target: Polynomial) -> bool:
        for unknowns in [each for each in target if atom in each]:
            coefficient, others = target.pop(unknowns), unknowns - {atom}
            for more, factor in value.items():
                if user not in more:
                    self._add(target, others | more, self._step(True, [coefficient, factor]))
            if len(self.steps) > self._most:
                return False
        return True

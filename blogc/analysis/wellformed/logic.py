"""Whether conditions can hold together. The test finds only real contradictions, but not all."""

from __future__ import annotations

from collections.abc import Hashable

from blogc.analysis.wellformed.bounds import Bounds
from blogc.analysis.wellformed.terms import STRICT, Op, Term, Terms, subterms

Literal = tuple[Term, bool]
"""A condition, and whether it is true. Null counts as false."""


def possible(terms: Terms, *conditions: Term) -> bool:
    """False only if no world makes all the conditions true."""
    cases: list[tuple[list[Literal], list[Literal]]] = [([(c, True) for c in conditions], [])]
    while cases:
        pending, atoms = cases.pop()
        choices = _flatten(terms, pending, atoms)
        if choices is None or (atoms and _Facts(terms, atoms).conflict()):
            continue
        if not choices:
            return True
        first, *rest = choices
        terms.budget.spend(len(first.args) * (len(rest) + len(atoms)))
        for operand in first.args:
            cases.append(([(operand, False), *((c, False) for c in rest)], list(atoms)))
    return False


def entails(terms: Terms, premise: Term, conclusion: Term) -> bool:
    """True only if `conclusion` holds in every world in which `premise` does."""
    return not possible(terms, premise, terms.negation(conclusion))


def _flatten(terms: Terms, pending: list[Literal], atoms: list[Literal]) -> list[Term] | None:
    """Adds to `atoms`, and returns the conjunctions that must fail. None if a constant objects."""
    choices = []
    while pending:
        terms.budget.spend()
        term, truth = pending.pop()
        if term.is_const:
            if bool(term.value) != truth:
                return None
        elif term.op is Op.NOT:
            pending.append((term.args[0], not truth))
        elif term.op is not Op.AND:
            atoms.append((term, truth))
        elif truth:
            pending += ((operand, True) for operand in term.args)
        else:
            choices.append(term)
    return choices


class _Facts:
    """What a conjunction of atoms says about equality, null and order."""

    def __init__(self, terms: Terms, atoms: list[Literal]) -> None:
        self._budget = terms.budget
        self._terms = subterms([terms.true, *(term for term, _ in atoms)])
        self._leader: dict[Term, Term] = {}
        self._equal: list[tuple[Term, ...]] = []
        self._unequal: list[tuple[Term, ...]] = []
        self._orders = [(t, truth) for t, truth in atoms if t.op in (Op.LESS, Op.AT_MOST)]
        for term, truth in atoms:
            pair = term.args if term.op is Op.EQUAL else (term, terms.true)
            (self._equal if truth else self._unequal).append(pair)

    def conflict(self) -> bool:
        self._merge_equals()
        values: dict[Term, Hashable] = {}
        for term in self._terms:
            if term.is_const and values.setdefault(self._find(term), term.value) != term.value:
                return True
        if any(self._find(left) is self._find(right) for left, right in self._unequal):
            return True
        nulls = {leader for leader, value in values.items() if value is None}
        absent = [term for term in self._terms if self._find(term) in nulls]
        present = self._present(nulls, {term for term in self._terms if term.never_null})
        while present.isdisjoint(absent):
            # A shifted number is null exactly if it would be negative.
            shifts = [t for t in self._terms if t.shift and present.issuperset(t.args)]
            shifts = [term for term in shifts if term not in present]
            bounds = self._bounds(present, [t for t in shifts if self._find(t) in nulls])
            safe = {term for term in shifts if bounds.is_natural(term)}
            if bounds.broken or not safe:
                return bounds.broken
            present = self._present(nulls, present | safe)
        return True

    def _find(self, term: Term) -> Term:
        while term in self._leader:
            self._budget.spend()
            term = self._leader[term]
        return term

    def _merge(self, left: Term, right: Term) -> None:
        if (left := self._find(left)) is not (right := self._find(right)):
            self._leader[left] = right

    def _merge_equals(self) -> None:
        """Congruence closure: a function has equal values at equal arguments."""
        for left, right in self._equal:
            self._merge(left, right)
        merged = 0
        while merged < len(self._leader):
            merged = len(self._leader)
            self._budget.spend(len(self._terms))
            calls: dict[Hashable, Term] = {}
            for term in self._terms:
                if term.args:
                    call = (term.op, term.type, term.label, *map(self._find, term.args))
                    self._merge(term, calls.setdefault(call, term))

    def _present(self, nulls: set[Term], given: set[Term]) -> set[Term]:
        """The terms that cannot be null, if those `given` are not."""
        find = self._find
        known = set(map(find, given))
        known |= {find(arg) for order, truth in self._orders if truth for arg in order.args}
        for pair in self._unequal:
            known |= {find(this) for this, other in (pair, pair[::-1]) if find(other) in nulls}
        count = 0
        while count < len(known):
            count = len(known)
            self._budget.spend(len(self._terms))
            for term in self._terms:
                if term.op in STRICT and find(term) in known:
                    known.update(map(find, term.args))
                elif term.total and known.issuperset(map(find, term.args)):
                    known.add(find(term))
        return {term for term in self._terms if find(term) in known}

    def _bounds(self, present: set[Term], negative: list[Term]) -> Bounds:
        """What is known of the order of the numbers that are not null."""
        numbers = [term for term in self._terms if term in present]
        bounds = Bounds(numbers, self._find, self._budget)
        for order, truth in self._orders:
            if present.issuperset(order.args):
                low, high = order.args if truth else order.args[::-1]
                bounds.order(low, high, strictly=(order.op is Op.LESS) == truth)
        for left, right in self._equal:
            if left in bounds and right in bounds:
                bounds.order(left, right)
                bounds.order(right, left)
        for term in negative:
            bounds.negative(term)
        bounds.tighten([pair for pair in self._unequal if all(side in bounds for side in pair)])
        return bounds

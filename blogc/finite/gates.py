"""Builds a circuit, and folds the conditions that the values of single variables decide."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from blogc.diagnostics import Span
from blogc.ir.circuit import (
    FALSE,
    TRUE,
    Both,
    Constant,
    Either,
    Negation,
    Node,
    Outcome,
    Ref,
    Selection,
)

Facts = Mapping[int, int]
"""What a condition implies: for some variables, a bit for each value that they may still have."""
NO_FACTS: Facts = {}
MOST_FACTS = 6  # of one condition, so that long series take linear time


class Exhausted(Exception):
    """The steps are spent."""


class Gates:
    def __init__(self, steps: int) -> None:
        self.steps = steps
        """Those that are left."""
        self.nodes: list[Node] = [Either(()), Both(())]
        self.places: dict[Ref, Span] = {}
        self.variables: list[tuple[Ref, ...]] = []
        """The conditions of each one's values, of which exactly one holds."""
        self.facts: dict[Ref, Facts] = {}
        self._literals: dict[Ref, tuple[int, int]] = {}  # those that are equivalent to one fact
        self._of_literal: dict[tuple[int, int], Ref] = {}
        self._boths: dict[tuple[Ref, ...], Ref] = {}
        self._eithers: dict[tuple[Ref, ...], Ref] = {}
        self._opposites = {TRUE: FALSE, FALSE: TRUE}
        self._constants: dict[float, Ref] = {}

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Exhausted

    def outcomes(self, chances: Sequence[float], span: Span) -> list[Ref]:
        """Of a new selection."""
        self.spend(1 + len(chances))
        for chance in chances:
            if chance not in self._constants:
                self._constants[chance] = self._add(Constant(chance))
        selection = self._add(Selection(tuple([self._constants[chance] for chance in chances])))
        self.places[selection] = span
        return [self._add(Outcome(selection, place)) for place in range(len(chances))]

    def declare(self, conditions: Sequence[Ref]) -> None:
        """Exactly one of them holds in every world."""
        owners = {self._literals.get(ref, (-1,))[0] for ref in conditions}
        if len(conditions) < 2 or (len(owners) == 1 and owners != {-1}):
            return
        variable = len(self.variables)
        self.variables.append(tuple(conditions))
        for place, ref in enumerate(conditions):
            self._equate(ref, variable, 1 << place)

    def both(self, a: Ref, b: Ref) -> Ref:
        if a in (TRUE, b) or b == FALSE:
            return b
        if b == TRUE or a == FALSE:
            return a
        self.spend(1)
        if (known := self._boths.get((a, b))) is None:
            known = self._boths[a, b] = self._conjoin(a, b)
        return known

    def all(self, parts: Iterable[Ref]) -> Ref:
        kept = tuple(dict.fromkeys(part for part in parts if part != TRUE))
        if len(kept) <= 2:
            return self.both(*(*kept, TRUE, TRUE)[:2])
        self.spend(len(kept))
        if kept not in self._boths:
            facts: Facts | None = NO_FACTS
            for part in kept:
                if part == FALSE or (facts := self.assuming(facts or NO_FACTS, part)) is None:
                    return FALSE
            self._boths[kept] = self._add(Both(kept), facts)
        return self._boths[kept]

    def either(self, parts: Sequence[Ref]) -> Ref:
        if len(parts) == 1:
            return parts[0]
        self.spend(len(parts))
        kept = tuple(dict.fromkeys([part for part in parts if part != FALSE]))
        if TRUE in kept:
            return TRUE
        if len(kept) <= 1:
            return kept[0] if kept else FALSE
        if (known := self._eithers.get(kept)) is None:
            known = self._eithers[kept] = self._disjoin(kept)
        return known

    def no(self, ref: Ref) -> Ref:
        if ref not in self._opposites:
            if literal := self._literals.get(ref):
                opposite = self._literal(literal[0], self._full(literal[0]) ^ literal[1])
            else:
                opposite = self._add(Negation(ref))
            self._opposites[ref], self._opposites[opposite] = opposite, ref
        return self._opposites[ref]

    def assuming(self, given: Facts, ref: Ref) -> Facts | None:
        """What is known if the condition holds too. None if it cannot."""
        if not (facts := self.facts.get(ref)) or not given:
            return facts or given
        merged = {**given, **facts}
        if len(merged) < len(given) + len(facts):
            for variable in given.keys() & facts.keys():
                if not (common := given[variable] & facts[variable]):
                    return None
                merged[variable] = common
        return _newest(merged)

    def allows(self, given: Facts, ref: Ref) -> bool:
        for variable, values in self.facts.get(ref, NO_FACTS).items():
            if not given.get(variable, values) & values:
                return False
        return True

    def _conjoin(self, a: Ref, b: Ref) -> Ref:
        own = self.facts.get(a, NO_FACTS)
        if (facts := self.assuming(own, b)) is None or self._opposites.get(a) == b:
            return FALSE
        first, second = self._literals.get(a), self._literals.get(b)
        if first and second and first[0] == second[0]:
            return self._literal(first[0], first[1] & second[1])
        if second and not own.get(second[0], -1) & ~second[1]:
            return a
        if first and not self.facts.get(b, NO_FACTS).get(first[0], -1) & ~first[1]:
            return b
        return self._add(Both((a, b)), facts)

    def _disjoin(self, parts: tuple[Ref, ...]) -> Ref:
        common = self.facts.get(parts[0], NO_FACTS)
        for part in parts[1:]:
            if not common:
                break
            own = self.facts.get(part, NO_FACTS)
            common = {key: values | own[key] for key, values in common.items() if key in own}
        if first := self._literals.get(parts[0]):
            literals = [self._literals.get(part, (-1, 0)) for part in parts]
            if all(variable == first[0] for variable, _ in literals):
                return self._literal(first[0], common[first[0]])
        facts = {key: values for key, values in common.items() if values != self._full(key)}
        return self._add(Either(parts), facts)

    def _literal(self, variable: int, values: int) -> Ref:
        if values in (0, self._full(variable)):
            return TRUE if values else FALSE
        if (variable, values) not in self._of_literal:
            members = self.variables[variable]
            self.spend(1 + len(members) // 8)
            parts = tuple([ref for place, ref in enumerate(members) if values >> place & 1])
            self._equate(self._add(Either(parts)), variable, values)
        return self._of_literal[variable, values]

    def _equate(self, ref: Ref, variable: int, values: int) -> None:
        self._of_literal[variable, values] = ref
        self._literals[ref] = variable, values
        self.facts[ref] = _newest({**self.facts.get(ref, NO_FACTS), variable: values})

    def _full(self, variable: int) -> int:
        return (1 << len(self.variables[variable])) - 1

    def _add(self, node: Node, facts: Facts | None = None) -> Ref:
        if facts:
            self.facts[len(self.nodes)] = facts
        self.nodes.append(node)
        return len(self.nodes) - 1


def _newest(facts: Facts) -> Facts:
    if len(facts) <= MOST_FACTS:
        return facts
    return {variable: facts[variable] for variable in sorted(facts)[-MOST_FACTS:]}

"""A random value as a map from values to conditions, and a random set as a list of such maps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from blogc.finite.gates import Facts, Gates
from blogc.finite.values import ABSENT, Stuck
from blogc.ir.circuit import FALSE, TRUE, Ref

Cases = dict[Any, Ref]
"""At most one of the conditions holds, and one does in each world that evaluates the expression.

Some may hold in no world at all. A map is never changed once it is made.
"""
Slots = list[Cases]
"""The places of a set, in the order of evaluation. Each holds an element, or is `ABSENT`."""
NOTHING: Cases = {ABSENT: TRUE}


class Algebra(Gates):
    def __init__(self, steps: int) -> None:
        super().__init__(steps)
        self.groups: list[tuple[Ref, ...]] = []
        """The new conditions of each map, for an engine to treat as one variable."""
        self._grouped: set[Ref] = set()

    def group(self, conditions: Iterable[Ref]) -> None:
        if len(new := tuple([ref for ref in conditions if ref not in self._grouped])) > 1:
            self.groups.append(new)
            self._grouped.update(new)

    def gather(self, pairs: Iterable[tuple[Any, Ref]]) -> Cases:
        ways: dict[Any, list[Ref]] = {}
        for value, condition in pairs:
            if condition != FALSE:
                ways.setdefault(value, []).append(condition)
        if len(ways) == 1:
            return dict.fromkeys(ways, TRUE)
        cases = {value: self.either(conditions) for value, conditions in ways.items()}
        if TRUE in cases.values():
            return {value: TRUE for value, condition in cases.items() if condition == TRUE}
        self.group(cases.values())
        return cases

    def narrowed(self, cases: Cases, given: Facts) -> Cases:
        if not given or len(cases) == 1:
            return cases
        self.spend(len(cases) // 4)
        kept = {value: ref for value, ref in cases.items() if self.allows(given, ref)}
        return dict.fromkeys(kept, TRUE) if len(kept) == 1 else kept

    def branches(self, cases: Cases, given: Facts) -> Iterator[tuple[Any, Ref, Facts]]:
        """Each value that is possible, with its condition and what is then known."""
        for value, condition in cases.items():
            if (known := self.assuming(given, condition)) is not None:
                yield value, condition, known

    def mapped(self, cases: Cases, function: Callable[[Any], Any]) -> Cases:
        self.spend(len(cases))
        if len(cases) == 1:
            return {x if type(x) is Stuck else function(x): TRUE for x in cases}
        pairs = cases.items()
        return self.gather([(x if type(x) is Stuck else function(x), ref) for x, ref in pairs])

    def paired(self, left: Cases, right: Cases, function: Callable[[Any, Any], Any]) -> Cases:
        self.spend(len(left) * len(right))
        pairs = []
        for a, first in left.items():
            if type(a) is Stuck:
                pairs.append((a, first))
                continue
            for b, second in right.items():
                if (condition := self.both(first, second)) != FALSE:
                    pairs.append((b if type(b) is Stuck else function(a, b), condition))
        return self.gather(pairs)

    def bound(self, cases: Cases, given: Facts, rest: Callable[[Any, Facts], Cases]) -> Cases:
        """What `rest` gives for whichever value holds."""
        if len(cases) == 1:
            (value,) = cases
            return cases if type(value) is Stuck else rest(value, given)
        return self.mixed(
            [
                (condition, {value: TRUE} if type(value) is Stuck else rest(value, known))
                for value, condition, known in self.branches(cases, given)
            ]
        )

    def bound_set(self, cases: Cases, given: Facts, rest: Callable[[Any, Facts], Slots]) -> Slots:
        sets = [
            (condition, [{value: TRUE}] if type(value) is Stuck else rest(value, known))
            for value, condition, known in self.branches(cases, given)
        ]
        if len(sets) == 1:
            return sets[0][1]
        return [
            self.mixed([(ref, own[place] if place < len(own) else NOTHING) for ref, own in sets])
            for place in range(max((len(own) for _, own in sets), default=0))
        ]

    def mixed(self, parts: Sequence[tuple[Ref, Cases]]) -> Cases:
        self.spend(len(parts))
        if parts and all(cases == parts[0][1] for _, cases in parts):
            return parts[0][1]
        both = self.both
        return self.gather(
            [(x, both(context, ref)) for context, cases in parts for x, ref in cases.items()]
        )

    def decided(self, operands: Iterable[Cases], decisive: bool) -> Cases:
        """A disjunction, or else a conjunction, of which each operand is needed only if those
        before it do not have the decisive value."""
        passed: list[Ref] = []
        stuck: list[tuple[Any, Ref]] = []
        for cases in operands:
            self.spend(1)
            if faults := [(x, ref) for x, ref in cases.items() if type(x) is Stuck]:
                passed = [self.all(passed)]
                stuck += [(x, self.both(passed[0], ref)) for x, ref in faults]
            going = [r for x, r in cases.items() if x is ABSENT or x is (not decisive)]
            passed.append(self.either(going) if len(going) < len(cases) else TRUE)
            if passed[-1] == FALSE:
                break
        undecided = self.all(passed)
        rest = self.no(self.either([undecided, *(ref for _, ref in stuck)]))
        return self.gather([(not decisive, undecided), (decisive, rest), *stuck])

    def folded(self, slots: Slots, start: Any, step: Callable[[Any, Any], Any]) -> Cases:
        """Runs through a set with a partial result, so the work follows the number of those."""
        state = start
        rest: Slots = []
        for slot in slots:
            if len(slot) == 1 and type(value := next(iter(slot))) is not Stuck and not rest:
                state = state if value is ABSENT or type(state) is Stuck else step(state, value)
            else:
                rest.append(slot)
        self.spend(len(slots))
        cases = {state: TRUE}
        for slot in rest:
            cases = self.paired(cases, slot, lambda a, b: a if b is ABSENT else step(a, b))
        return cases

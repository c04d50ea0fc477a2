"""Lists the places of random sets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

from blogc import ir
from blogc.analysis import objects
from blogc.finite.cases import NOTHING, Cases, Slots
from blogc.finite.expressions import Evaluator, Scope
from blogc.finite.gates import Facts
from blogc.finite.values import ABSENT, Made, Stuck
from blogc.ir.circuit import TRUE

Rest = Callable[[Scope, Facts], Slots]


class Lister(Evaluator):
    def __init__(self, program: ir.Program, steps: int) -> None:
        super().__init__(program, steps)
        self._sources = cache(partial(objects.sources, program))
        self._lineage = cache(partial(objects.lineage, program))
        self._made: dict[tuple[str, tuple[Any, ...]], Slots] = {}
        self._counted: dict[object, Slots] = {}

    def members(self, expr: ir.Expr, scope: Scope, given: Facts) -> Slots:
        match expr:
            case ir.Comprehension():
                element = partial(self.value, expr.element)
                return self.each(expr.bindings, expr.condition, element, scope, given)
            case ir.Objects():
                wanted, pins = objects.listing(expr)
                rest = partial(self._objects, wanted)
                return self.bound_set(self.tupled(pins, scope, given), given, rest)
            case ir.If() | ir.Case():
                chosen, arm = self.arms(expr, scope, given)
                return self.bound_set(chosen, given, lambda x, f: self.members(arm(x), scope, f))
            case ir.Range():
                ends = self.tupled((expr.low, expr.high), scope, given)
                return self.bound_set(ends, given, lambda pair, _: self._range(*pair))
            case ir.Lookup(table=table):
                keys = self.tupled(expr.args, scope, given)
                return self.bound_set(
                    keys, given, lambda x, _: self._sure(table.results.get(x, table.default) or ())
                )
            case ir.Collection():
                return self._unique(self.value(item, scope, given) for item in expr.items)
            case ir.Fail():
                return [{Stuck(expr.message, expr.span): TRUE}]
            case _:
                raise AssertionError(expr)

    def each(
        self,
        bindings: Sequence[ir.Binding],
        condition: ir.Expr,
        element: Callable[[Scope, Facts], Cases],
        scope: Scope,
        given: Facts,
    ) -> Slots:
        def filtered(inner: Scope, known: Facts) -> Slots:
            test = self.value(condition, inner, known)
            slot = self.bound(test, known, lambda x, f: element(inner, f) if x else NOTHING)
            return [] if slot == NOTHING else [slot]

        return self._loop(bindings, filtered, scope, given)

    def without(self, slots: Slots, taken: Slots) -> Slots:
        for other in taken:
            slots = [self._unless(slot, other) for slot in slots]
        return slots

    def _unless(self, slot: Cases, other: Cases) -> Cases:
        self.spend(1)
        if slot.keys().isdisjoint(other) and Stuck not in map(type, other):
            return slot
        relevant = self.mapped(other, lambda x: x if x in slot else ABSENT)
        return self.paired(slot, relevant, lambda a, b: ABSENT if a == b else a)

    def _unique(self, items: Iterable[Cases]) -> Slots:
        sure: dict[Any, Cases] = {}
        slots: Slots = []
        for item in items:
            if len(item) == 1 and not slots:
                sure |= dict.fromkeys(item, item)
            else:
                slots += self.without([item], [*(sure[x] for x in item if x in sure), *slots])
        return [*sure.values(), *slots]

    def _sure(self, values: Sequence[Any]) -> Slots:
        self.spend(len(values))
        return [{value: TRUE} for value in values]

    def _range(self, low: int | None, high: int | None) -> Slots:
        if low is None or high is None:
            return []
        self.spend(max(high - low, 0))
        return self._sure(range(low, high + 1))

    def _loop(
        self, bindings: Sequence[ir.Binding], rest: Rest, scope: Scope, given: Facts
    ) -> Slots:
        if not bindings:
            return rest(scope, given)
        first, *others = bindings

        def inner(value: Any, known: Facts) -> Slots:
            if value is ABSENT:
                return []
            return self._loop(others, rest, {**scope, first.var.name: value}, known)

        slots = self.members(first.source, scope, given)
        return [each for slot in slots for each in self.bound_set(slot, given, inner)]

    def _objects(self, wanted: objects.Listing, pins: tuple[Any, ...], given: Facts) -> Slots:
        if None in pins:
            return []
        if lineage := self._lineage(wanted):
            return self._generations(lineage, given)[wanted.of]
        names = (var.name for var in objects.parameters(self.program, wanted))
        scope = dict(zip(names, pins, strict=True))
        slots = self._sure(range(objects.distinct_count(self.program, wanted)))
        for source in self._sources(wanted):
            slots += self._loop(source.bindings, partial(self._of_source, source), scope, given)
        return slots

    def _of_source(self, source: objects.Source, scope: Scope, given: Facts) -> Slots:
        origins = tuple(scope[arg.name] for arg in source.count.args if isinstance(arg, ir.Var))
        return self._of_count(source.statement, origins, given)

    def _of_count(self, statement: ir.Family, origins: tuple[Any, ...], given: Facts) -> Slots:
        if ABSENT in origins:
            return []
        name = statement.key, origins
        count, made = self.narrowed(self.variable(name), given), self._made.setdefault(name, [])

        def first(n: int, _: Facts) -> Slots:
            self.spend(n)
            made.extend({Made(statement, origins, i): TRUE} for i in range(len(made), n))
            return made[:n]

        if (key := (name, *count.items())) not in self._counted:
            self._counted[key] = self.bound_set(count, {}, first)
        self.spend(len(self._counted[key]))
        return self._counted[key]

    def _generations(self, lineage: Sequence[ir.ObjectType], given: Facts) -> dict[ir.Type, Slots]:
        """For types that make each other: it goes on until no choice of origins is new."""
        found: dict[ir.Type, Slots] = {
            of: self._sure(range(self.program.types[of.name].size)) for of in lineage
        }
        statements = [(of, each) for of in lineage for each in self.program.number_statements(of)]
        done: set[tuple[str, tuple[int, ...]]] = set()
        before = -1
        while before < len(done):
            before = len(done)
            for of, statement in statements:
                ranges = [
                    [*found[p.type]]
                    if p.type in found
                    else self.members(objects.every(p.type), {}, given)
                    for p in statement.params
                ]
                for places in product(*(range(len(slots)) for slots in ranges)):
                    self.spend(1)
                    if (statement.key, places) in done:
                        continue
                    done.add((statement.key, places))
                    origins: Cases = {(): TRUE}
                    for slots, place in zip(ranges, places, strict=True):
                        origins = self.paired(origins, slots[place], lambda a, b: (*a, b))
                    made = self.bound_set(origins, given, partial(self._of_count, statement))
                    known = [slot for slot in made if any(type(x) is Made for x in slot)]
                    stuck = made[:1] if not known and made[:1] not in ([], [NOTHING]) else []
                    found[of] += known + [slot for slot in stuck if slot not in found[of]]
        return found

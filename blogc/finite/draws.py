"""The body of a random variable as its leaves, each with the context that leads to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

from blogc import ir
from blogc.diagnostics import Span
from blogc.finite import aggregates, laws
from blogc.finite.cases import Cases, Slots
from blogc.finite.expressions import Name, Scope
from blogc.finite.gates import Facts
from blogc.finite.laws import Law
from blogc.finite.sets import Lister
from blogc.finite.values import ABSENT, Stuck
from blogc.ir.circuit import FALSE, TRUE, Ref

Leaf = tuple[Ref, Law | Cases, Span]
LEAST_CHANCE = 1e-300
FEW_SETS = 32  # up to which each set that a choice may be from has a selection of its own


class Drawer(Lister):
    def __init__(self, program: ir.Program, steps: int) -> None:
        super().__init__(program, steps)
        self.faint: list[tuple[Ref, Span]] = []
        """Conditions whose chances were too small for a double, and have been raised."""
        self._laws: dict[Hashable, Law | Stuck] = {}
        self._drawn: dict[tuple[Name, Law], Cases] = {}
        self._wholes: dict[Hashable, Cases | None] = {}

    def leaves(
        self, name: Name, expr: ir.Expr, scope: Scope, given: Facts, context: Ref = TRUE
    ) -> list[Leaf]:
        if isinstance(expr, ir.Draw):
            own = self._draw(name, expr, scope, given)
            return [(self.both(context, ref), law, expr.span) for ref, law in own]
        if not isinstance(expr, ir.If | ir.Case):
            return [(context, self.value(expr, scope, given), expr.span)]
        chosen, arm = self.arms(expr, scope, given)
        found: list[Leaf] = []
        for key, condition, known in self.branches(chosen, given):
            if (inner := self.both(context, condition)) == FALSE:
                continue
            if type(key) is Stuck:
                found.append((inner, {key: TRUE}, expr.span))
            else:
                found += self.leaves(name, arm(key), scope, known, inner)
        return found

    def drawn(self, name: Name, law: Law, span: Span) -> Cases:
        """A variable has one selection for each law, however often its body is evaluated."""
        if len(masses := law.log_masses) == 1:
            return dict.fromkeys(masses, TRUE)
        if (name, law) not in self._drawn:
            chances = [math.exp(mass) for mass in masses.values()]
            total = math.fsum(chances)
            outcomes = self.outcomes([max(p / total, LEAST_CHANCE) for p in chances], span)
            if faint := [ref for ref, p in zip(outcomes, chances, strict=True) if p < LEAST_CHANCE]:
                self.faint.append((self.either(faint), span))
            self._drawn[name, law] = dict(zip(masses, outcomes, strict=True))
        return self._drawn[name, law]

    def _draw(
        self, name: Name, draw: ir.Draw, scope: Scope, given: Facts
    ) -> Iterator[tuple[Ref, Law | Cases]]:
        make: Callable[[Any], Law | Stuck]
        if draw.distribution == "UniformChoice":
            slots, *taken = (self.members(arg, scope, given) for arg in draw.args)
            slots = self.without(slots, taken[0]) if taken else slots
            if (parameters := self._sets(draw.type, slots)) is None:
                yield TRUE, self._by_index(name, draw, slots, given)
                return
            make = partial(_uniform, draw)
        elif draw.distribution == "Categorical":
            values, weights = draw.args
            assert isinstance(values, ir.Collection) and isinstance(weights, ir.Collection)
            items = [self.value(item, scope, given) for item in values.items]
            odds = self.tupled(weights.items, scope, given)
            if any(len(item) != 1 or Stuck in map(type, item) for item in items):
                yield TRUE, self._among(name, draw, items, odds, given)
                return
            sure = tuple(value for item in items for value in item)
            parameters = {x if type(x) is Stuck else (*sure, x): ref for x, ref in odds.items()}
            make = partial(_categorical, draw)
        else:
            parameters = self.tupled(draw.args, scope, given)
            make = partial(self._named, draw)
        for args, condition in parameters.items():
            law = args if type(args) is Stuck else self._law(draw, args, make)
            yield condition, {law: TRUE} if isinstance(law, Stuck) else law

    def _named(self, draw: ir.Draw, args: tuple[Any, ...]) -> Law | Stuck:
        return _null(draw) if None in args else laws.law_of(draw, args, self.program, self.caller)

    def _law(self, draw: ir.Draw, args: Any, make: Callable[[Any], Law | Stuck]) -> Law | Stuck:
        if (law := self._laws.get(key := (id(draw), args))) is None:
            law = self._laws[key] = make(args)
            self.spend(1 + (len(law.values or ()) if isinstance(law, Law) else 0))
        return law

    def _sets(self, of: ir.Type, slots: Slots) -> Cases | None:
        """Each tuple of elements that the set may be, unless there are many."""
        key = of, *(tuple(slot.items()) for slot in slots)  # with the type, as True equals 1
        if key not in self._wholes:
            found: Cases | None = None
            if all(len(slot) == 1 and Stuck not in map(type, slot) for slot in slots):
                found = {tuple(x for slot in slots for x in slot if x is not ABSENT): TRUE}
            else:
                found = {(): TRUE}
                for slot in slots:
                    found = self.paired(found, slot, lambda a, b: a if b is ABSENT else (*a, b))
                    if len(found) > max(FEW_SETS, len(slots) + 2):
                        found = None
                        break
            self._wholes[key] = found
        return self._wholes[key]

    def _by_index(self, name: Name, draw: ir.Draw, slots: Slots, given: Facts) -> Cases:
        def index(size: int, _: Facts) -> Cases:
            law = self._law(draw, size, lambda n: _uniform(draw, range(n or 1)))
            assert isinstance(law, Law)
            return self.drawn(name, law, draw.span)

        return aggregates.nth(self, slots, self.bound(aggregates.size(self, slots), given, index))

    def _among(self, name: Name, draw: ir.Draw, items: Slots, odds: Cases, given: Facts) -> Cases:
        """A `Categorical` whose values are random. All are evaluated, and then a place is drawn."""

        def chosen(weights: tuple[Any, ...], known: Facts) -> Cases:
            key = ("places", weights)
            law = self._law(draw, key, lambda _: _categorical(draw, (*range(len(items)), weights)))
            if isinstance(law, Stuck):
                return {law: TRUE}
            return self.bound(self.drawn(name, law, draw.span), known, lambda i, _: items[i])

        sound = self.decided((self.mapped(item, lambda _: True) for item in items), False)
        return self.bound(sound, given, lambda _, known: self.bound(odds, known, chosen))


def _uniform(draw: ir.Draw, elements: Any) -> Law | Stuck:
    return laws.weighted(draw, ((element, 1.0) for element in elements or [None]))


def _categorical(draw: ir.Draw, args: tuple[Any, ...]) -> Law | Stuck:
    *values, weights = args
    if None in weights:
        return _null(draw)
    return laws.weighted(draw, zip(values, weights, strict=True))


def _null(draw: ir.Draw) -> Stuck:
    return Stuck(f"a parameter of {draw.distribution} is null", draw.span)

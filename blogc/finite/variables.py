"""Grounds random variables on demand, with what the evidence claims of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from blogc import ir
from blogc.diagnostics import Span
from blogc.finite.cases import NOTHING, Cases
from blogc.finite.draws import Drawer, Leaf
from blogc.finite.expressions import Name, scope_of
from blogc.finite.gates import NO_FACTS
from blogc.finite.laws import Law
from blogc.finite.values import ABSENT, Stuck, plain
from blogc.ir.circuit import FALSE, TRUE, Ref
from blogc.runtime.limits import CYCLE, INFINITE_DENSITY, NEGATIVE_COUNT
from blogc.runtime.values import spell

COIN_RANGE = 600.0  # the log of the least chance that one coin stands for
MOST_COINS = 4


@dataclass(frozen=True, slots=True)
class Factor:
    """The likelihood of a claimed variable: exp(`log_scale`) times the chance that `fits` holds."""

    fits: Ref
    log_scale: float
    density: Ref
    """Among the worlds that fit, those in which it is a density."""


class Variables(Drawer):
    """A variable that is claimed in every world reads as a constant, which keeps circuits narrow.

    When `blaming`, it does not, so that each observation means the same without the others.
    """

    def __init__(self, program: ir.Program, steps: int, *, blaming: bool) -> None:
        super().__init__(program, steps)
        self.claims: dict[Name, Cases] = {}
        """The value that the evidence gives a variable, or `ABSENT`."""
        self.factors: dict[Name, Factor] = {}
        self.known: dict[Name, Cases] = {}
        self.pending: list[Name] = []
        """Those being evaluated, and those that wait for a cycle to close (Tarjan's stack)."""
        self.blaming = blaming
        self._places: dict[Name, int] = {}
        self._lowest = math.inf
        self._provisional: dict[Name, Cases] = {}
        self._guesses: dict[Name, Cases] = {}
        self._guessed: set[Name] = set()

    def variable(self, name: Name) -> Cases:
        """A cycle is evaluated in rounds, each of which reads the last where it closes.

        In any world, a round that changes anything settles one more of those reads.
        """
        if (cases := self.known.get(name)) is not None:
            return cases
        if name in self._places:
            self._lowest = min(self._lowest, self._places[name])
            return self._provisional.get(name) or self._guess(name)
        outer, place, rounds = self._lowest, len(self.pending), 0
        closing: set[Name] = set()
        self.descend()
        while True:
            self._places[name], self._lowest = place, math.inf
            self.pending.append(name)
            cases = self._provisional[name] = self._instantiate(name)
            if self._lowest < place:
                outer = min(outer, self._lowest)
                break
            found = {member: self._provisional.pop(member) for member in self.pending[place:]}
            for member in found:
                del self._places[member]
            del self.pending[place:]
            closing |= self._guessed.intersection(found)
            rounds += 1
            if (
                self._lowest > place
                or rounds > len(closing)
                or not any(map(_loops, found.values()))
            ):
                self.known |= found
                break
            self._guesses |= found
        self._lowest = outer
        self.depth -= 1
        return cases

    def spelled(self, name: Name) -> str:
        family = self.program.families[name[0]]
        pairs = zip(family.params, name[1], strict=True)
        args = ", ".join(spell(plain(self.program, param.type, arg)) for param, arg in pairs)
        return f"{family.name}({args})" if args else family.name

    def _guess(self, name: Name) -> Cases:
        self._guessed.add(name)
        return self._guesses.get(name) or {Stuck(CYCLE, self.program.families[name[0]].span): TRUE}

    def _instantiate(self, name: Name) -> Cases:
        family = self.program.families[name[0]]
        contexts: dict[Law, tuple[list[Ref], Span]] = {}
        leaves: list[Leaf] = []
        for leaf in self.leaves(name, family.body, scope_of(family, name[1]), NO_FACTS):
            if isinstance(law := leaf[1], Law):
                contexts.setdefault(law, ([], leaf[2]))[0].append(leaf[0])
            else:
                leaves.append(leaf)
        leaves += [(self.either(refs), law, span) for law, (refs, span) in contexts.items()]
        if any(len(refs) > 1 for refs, _ in contexts.values()):
            self.group(context for context, _, _ in leaves)
        cases = self._weighed(name, leaves)
        if family.makes and any(type(n) is int and n < 0 for n in cases):
            negative = Stuck(NEGATIVE_COUNT, family.span)
            cases = self.mapped(cases, lambda n: negative if n < 0 else n)
        self.declare([*cases.values()])
        return cases

    def _weighed(self, name: Name, leaves: list[Leaf]) -> Cases:
        """The variable's values. If it is claimed, this also sets its factor."""
        claim = self.claims.get(name, NOTHING)
        is_fixed = ABSENT not in claim and len(claim) == 1 and not self.blaming
        values: list[tuple[Any, Ref]] = []
        weights: list[tuple[float, Ref]] = []
        densities: list[Ref] = []
        has_point = is_weighed = False
        for context, law, span in leaves:
            if isinstance(law, Law) and (law.values is None or is_fixed):
                for value, claimed in claim.items():
                    if (condition := self.both(context, claimed)) == FALSE:
                        continue
                    weight = self._weight(name, law, value, span)
                    if isinstance(weight, Stuck):
                        value, weight = weight, 0.0
                    elif weight > -math.inf:
                        densities += [condition] * law.continuous
                        has_point |= not law.continuous
                    values.append((value, condition))
                    weights.append((weight, condition))
                    is_weighed |= type(value) is not Stuck
                continue
            own = self.drawn(name, law, span) if isinstance(law, Law) else law
            has_point |= not own.keys().isdisjoint(claim)
            for value, ref in own.items():
                fits = not is_fixed or type(value) is Stuck or value in claim
                values.append((value if fits else next(iter(claim)), self.both(context, ref)))
                weights += [(0.0 if fits else -math.inf, values[-1][1])] * is_fixed
            weights += [(0.0, context)] * (not is_fixed)
        if is_fixed or is_weighed:
            span = self.program.families[name[0]].span
            density = self.either(densities) if has_point or not densities else TRUE
            fits_, scale = self._likelihood(weights, span)
            if self.blaming:  # without its observation, it might have any value
                (seen,), unknown = self.outcomes([0.5], span), Stuck("", span, is_fault=False)
                values = [(x, self.both(ref, seen)) for x, ref in values]
                values.append((unknown, self.no(seen)))
                fits_ = self.both(fits_, seen)
            self.factors[name] = Factor(fits_, scale, density)
        return self.gather(values)

    def _weight(self, name: Name, law: Law, value: Any, span: Span) -> float | Stuck:
        self.spend(1)
        if value is ABSENT:
            return Stuck(f"{self.program.families[name[0]].name} {law.why_not}", span, False)
        try:
            weight = law.log_density(value)
        except (ArithmeticError, ValueError):
            return Stuck("this density is beyond the range of a double", span, False)
        is_infinite = isinstance(weight, float) and not weight < math.inf
        return Stuck(INFINITE_DENSITY, span) if is_infinite else weight

    def _likelihood(self, weights: list[tuple[float, Ref]], span: Span) -> tuple[Ref, float]:
        """A condition whose chance in each context is its weight over the greatest."""
        if self.blaming:
            weights = [(0.0 if weight > -math.inf else weight, ref) for weight, ref in weights]
        contexts = self.gather(weights)
        peak, ways = max(contexts, default=-math.inf), []
        for weight, context in contexts.items():
            if weight == -math.inf:
                continue
            coins = min(math.ceil((peak - weight) / COIN_RANGE), MOST_COINS)
            if peak - weight > MOST_COINS * COIN_RANGE:
                self.faint.append((context, span))
            for _ in range(coins):
                chance = math.exp(max((weight - peak) / coins, -COIN_RANGE))
                context = self.both(context, self.outcomes([chance], span)[0])
            ways.append(context)
        return self.either(ways), peak if ways else 0.0


def _loops(cases: Cases) -> bool:
    return any(type(value) is Stuck and value.message == CYCLE for value in cases)

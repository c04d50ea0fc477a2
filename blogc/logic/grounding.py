"""The scene of all worlds at once: each choice comes out in every way, on an assumption."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from blogc.diagnostics import NOWHERE, Span
from blogc.ir import circuit
from blogc.ir.circuit import TRUE, Ref
from blogc.ir.terms import Term, Ungroundable, deref, number
from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.effort import tick
from blogc.logic.laws import Key
from blogc.logic.scene import SELECTION, USER, Goals, Law, Mode, Scene
from blogc.logic.symbols import Symbol

if TYPE_CHECKING:
    from blogc.logic.machine import Machine


class Grounding(Scene):
    usual = Mode.LOCAL

    def __init__(self, machine: Machine, deciding: str = "") -> None:
        """`deciding` is the law, if any, whose choices are to be set and not drawn."""
        super().__init__(machine)
        self._deciding = deciding
        self.selections: dict[Ref, tuple[Key, Sequence[Term]]] = {}
        self.choices: dict[Key, Ref] = {}
        self.places: dict[Ref, Span] = {}
        self._symbols: dict[Ref, Symbol] = {}
        self._matched: dict[Ref, list[Any]] = {}

    def select(self, key: Key, law: Law, values: Sequence[Term], outcome: Term) -> Goals:
        chances, start = law.params, mark()
        if (selection := self.choices.get(key)) is None:
            node = circuit.Selection(tuple(map(self.number, chances[: len(values)])))
            selection = self._choice(key, node)
            self.selections[selection] = key, values
        is_head = type(values) is range and type(outcome := deref(outcome)) is int
        for place in [outcome] if is_head else range(len(values)):
            tick()
            chance = 0.5 if isinstance(chances[place], Symbol) else chances[place]
            if chance > 0 and unify(outcome, values[place]):
                only = chance == 1 and not any(chances[:place] + chances[place + 1 :])
                self.assume(
                    TRUE if only else self.formulas.shared(circuit.Outcome(selection, place))
                )
                yield
            undo(start)

    def draw(self, key: Key, law: Law, wanted: Any = None, slope: float = 1.0) -> Any:
        if law.family == USER:
            raise Ungroundable("a user's density is drawn by running it")
        if (variate := self.choices.get(key)) is None:
            node = circuit.Variate(law.family, tuple(map(self.number, law.params)))
            variate, diffuse = self._choice(key, node), DISTRIBUTIONS[law.family].continuous
            self._symbols[variate] = Symbol(
                self, variate, variate, diffuse=diffuse, whole=not diffuse
            )
            self.symbolic = True
        if wanted is not None and self.number(wanted) != variate:
            self._matched.setdefault(variate, []).append(wanted)
            self.assume(self.formulas.shared(circuit.Match(variate, self.number(wanted), slope)))
        return self._symbols[variate]

    def decide(self, key: Key, law: str) -> Iterable[Any]:
        if law != self._deciding:
            return super().decide(key, law)
        return self.select(key, Law(SELECTION, (0.5, 0.5)), range(1), 0)

    def effect(self) -> NoReturn:
        raise Ungroundable("a proof samples, catches an error or changes clauses")

    def cut(self, start: int) -> None:
        if self.since(start):
            raise Ungroundable("a cut follows an uncertain goal")

    def compare(self, operator: str, a: Any, b: Any) -> bool:
        return self.assume(
            self.formulas.shared(circuit.Comparison(operator, *map(self.number, (a, b))))
        )

    def number(self, x: Any) -> Ref:
        if isinstance(x, Symbol):
            return x.ref
        if isinstance(x, int) and abs(x) > 2**53:
            raise Ungroundable("an integer is too large for a float")
        return self.formulas.shared(circuit.Constant(float(x)))

    def operation(self, function: str, args: Sequence[Any]) -> Symbol:
        ref = self.formulas.shared(circuit.Operation(function, tuple(map(self.number, args))))
        if ref not in self._symbols:
            own = [arg for arg in args if isinstance(arg, Symbol)]
            flat = function in ("min", "max") or (len(own) == 2 and own[0].newest == own[1].newest)
            flat |= function not in "+-" and any(isinstance(a, int | float) and not a for a in args)
            whole = function in "+-*" and all(getattr(a, "whole", type(a) is int) for a in args)
            diffuse = not flat and all(arg.diffuse for arg in own)
            newest = max(arg.newest for arg in own)
            self._symbols[ref] = Symbol(self, ref, newest, diffuse=diffuse, whole=whole)
        return self._symbols[ref]

    def _choice(self, key: Key, node: circuit.Node) -> Ref:
        ref = self.choices[key] = self.formulas.fresh(node)
        self.places[ref] = clause.span if (clause := self.machine.choosers.get(key[0])) else NOWHERE
        return ref

    def check_keys(self) -> None:
        """Choices that differ here only by random numbers must differ in every world."""
        if not self.symbolic:
            return
        for observed in (False, True):
            blurred = [self._blur(key, observed) for key in self.choices]
            if len(set(blurred)) < len(blurred):
                raise Ungroundable("two choices may be one, as their keys hold random numbers")

    def _blur(self, term: Term, observed: bool) -> Hashable:
        if type(term) is tuple:
            return tuple([self._blur(part, observed) for part in term])
        if not isinstance(term, Symbol):
            return term  # type: ignore[no-any-return]
        if not term.diffuse:
            raise Ungroundable("a choice depends on a random number that may repeat")
        given = self._matched.get(term.ref, [term])[0] if observed else term
        return (None, given.newest, "random") if isinstance(given, Symbol) else number(float(given))

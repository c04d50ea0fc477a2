"""The scene of one world, in which a choice is drawn when a goal first reaches it."""

from __future__ import annotations

import math
from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from blogc.ir.terms import Term, Var, copy, deref, indicator
from blogc.library.distributions import DISTRIBUTIONS, log_or_zero
from blogc.logic.arithmetic import value
from blogc.logic.bindings import WATCHERS, OnBacktracking, mark, undo, unify
from blogc.logic.builtins.arguments import written
from blogc.logic.errors import ProgramFault
from blogc.logic.laws import ROUNDING, Key, user_goal
from blogc.logic.scene import SELECTION, USER, Goals, Law, Mode, Scene

if TYPE_CHECKING:
    from blogc.logic.machine import Machine

MAX_DISCRETE_CLAMPS = 64  # for one observation, which may have no end of proofs
_ONCE = (None,)


class Source(Protocol):
    """Where a world's randomness comes from, and its weight goes. A key has only one law."""

    def sample(self, key: Key, law: Law) -> Any: ...

    def observe(self, key: Key, law: Law, observed: Any, log_density: float) -> None:
        """Of a continuous variable."""

    def weigh(self, key: Key, log_weight: float) -> None: ...


@dataclass(frozen=True, slots=True)
class Clamp:
    """The assumption that a choice which is not yet drawn has a value."""

    key: Key
    law: Law
    value: Any
    log_density: float
    slope: float | None
    """None if the choice is discrete."""


class TooLate(ProgramFault):
    """Evidence gives the value of a continuous variable that has been drawn already."""

    def __init__(self, drawn_by: int, observation: int) -> None:
        super().__init__(
            "the evidence gives this continuous variable a value after it is drawn",
            help="observe it before any goal that reads it, and outside a test, findall or cycle",
        )
        self.drawn_by, self.observation = drawn_by, observation


class CutAfterClamp(Exception):
    """The observation must be proved again, with its discrete choices drawn."""


def log_density(law: Law, x: Any) -> float:
    if law.family == SELECTION:
        return log_or_zero(law.params[x])
    return DISTRIBUTIONS[law.family].log_density(x, *law.params)


class Sampling(Scene):
    sampled = True
    weighable: Container[str] = ()
    """The labels of the discrete choices that the present observation may clamp."""
    clamps_left = 0
    observation = -1
    missed = False
    """Some evidence failed only because `is` and `=` do not run backwards through a draw."""

    def __init__(self, machine: Machine, source: Source) -> None:
        super().__init__(machine)
        self.source = source
        self.values: dict[Hashable, Any] = {}
        self.continuous: dict[Hashable, int] = {}
        """Those that were drawn, each with the observation that was being proved."""
        self.clamps: dict[Hashable, Clamp] = {}

    def select(self, key: Key, law: Law, values: Sequence[Term], outcome: Term) -> Iterable[Any]:
        if (place := self._known(key) if self.clamps else self.values.get(key)) is None:
            if self.clamps_left and self._may_clamp(key) and type(deref(outcome)) is not Var:
                return self._clamp_each(key, law, values, outcome)
            place = self.values[key] = self.source.sample(key, law)
        if type(outcome) is int and type(values) is range:
            return _ONCE if place == outcome else ()
        return _ONCE if place < len(values) and unify(outcome, values[place]) else ()

    def draw(self, key: Key, law: Law, wanted: Any = None, slope: float = 1.0) -> Any:
        continuous = self._is_continuous(law)
        if (drawn := self._known(key)) is None:
            weighable = continuous or (law.family != USER and self._may_clamp(key))
            if self.clamping and wanted is not None and weighable:
                return self._clamp_at(key, law, wanted, slope if continuous else None)
            drawn = self._by_user(key, law) if law.family == USER else self.source.sample(key, law)
            self.values[key] = drawn
            if continuous:
                self.continuous[key] = self.observation
                WATCHERS[:] = [self.compare_reals] if self.observing else WATCHERS
        if wanted is None or _same(drawn, wanted, key not in self.continuous):
            return drawn
        if self.observing and key in self.continuous:
            raise TooLate(self.continuous[key], self.observation)
        return None

    def cut(self, start: int) -> None:
        for assumption in self.since(start):
            if type(assumption) is not Clamp:
                raise ProgramFault("a cut cannot follow a goal that depends on its own clause")
            if assumption.slope is None:
                raise CutAfterClamp

    def unsatisfied(self) -> None:
        if self.observing and self.continuous:
            raise ProgramFault(
                "the evidence fixes an equation whose continuous variables are drawn already",
                help="put the constraint before the goal that draws its last variable",
            )

    def compare_reals(self, a: Term, b: Term) -> bool:
        """Notes whether they first differ where one has a number as long as only a draw gives."""
        while type(a) is tuple and type(b) is tuple and len(a) == len(b):
            a, b = next(pair for pair in zip(a, b, strict=True) if pair[0] != pair[1])
        if self.observing and isinstance(a, int | float) and isinstance(b, int | float):
            self.missed |= any(
                isinstance(x, float) and float(f"{x:.12g}") != float(x) for x in (a, b)
            )
        return False

    def _known(self, key: Key) -> Any:
        if self.clamps and key in self.clamps:
            self.effects += 1
            return self.clamps[key].value
        return self.values.get(key)

    def _may_clamp(self, key: Key) -> bool:
        """One discrete choice at a time, so that the proofs are a noisy-or."""
        if not self.clamping or self.clamps_left <= 0 or key[0] not in self.weighable:
            return False
        return all(clamp.slope is not None for clamp in self.clamps.values())

    def _clamp(self, clamp: Clamp) -> None:
        self.effects += 1
        self.clamps_left -= clamp.slope is None
        self.clamps[clamp.key] = clamp
        OnBacktracking(lambda: self._release(clamp))
        self.push(clamp)

    def _release(self, clamp: Clamp) -> None:
        del self.clamps[clamp.key]
        while self.doubtful:
            self.tables.pop(self.doubtful.pop(), None)

    def _clamp_each(self, key: Key, law: Law, values: Sequence[Term], outcome: Term) -> Goals:
        start = mark()
        self.effects += 1
        for place, own in enumerate(values):
            if law.params[place] > 0 and unify(outcome, own):
                self._clamp(Clamp(key, law, place, log_density(law, place), None))
                yield
            undo(start)

    def _clamp_at(self, key: Key, law: Law, wanted: Any, slope: float | None) -> Any:
        self.effects += 1
        if law.family == USER:
            score = log_or_zero(value(self._once(law, wanted)))
        elif slope is None and not float(wanted).is_integer():
            return None
        else:
            wanted = int(wanted) if slope is None else float(wanted)
            score = log_density(law, wanted)
        if not score < math.inf:
            raise ProgramFault("the density of the observed value is infinite or undefined")
        if score == -math.inf:
            return None
        self._clamp(Clamp(key, law, wanted, score, slope))
        return wanted

    def _is_continuous(self, law: Law) -> bool:
        if law.family != USER:
            return DISTRIBUTIONS[law.family].continuous
        if ("disc", 1) not in self.machine.procedures:
            return True
        return not self.proofs(self.machine.call(("disc", indicator(law.params[0])[0])))

    def _by_user(self, key: Key, law: Law) -> Term:
        """Its random numbers belong to the choice, whenever that is drawn."""
        outer = self.steps, self.effects
        self.steps = (key, 0)
        try:
            return self._once(law)
        finally:
            self.steps, self.effects = outer

    def _once(self, law: Law, *given: Term) -> Term:
        result, start = Var(), mark()
        for _ in self.under(Mode.STREAM, self.machine.call(user_goal(law, *given, result))):
            found = copy(result)
            undo(start)
            return found
        raise ProgramFault(f"{written(user_goal(law, *given, result))} failed to give a value")


def _same(drawn: Any, wanted: Any, rounded: bool) -> bool:
    """A value that evidence gave may come back `rounded`, through a constraint."""
    if not (isinstance(drawn, int | float) and isinstance(wanted, int | float)):
        return drawn == wanted  # type: ignore[no-any-return]
    gap = abs(drawn - wanted)
    return gap <= (ROUNDING * 1e-3 if rounded else 4e-16) * abs(wanted) * isinstance(drawn, float)

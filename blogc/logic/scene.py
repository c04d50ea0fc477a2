"""The setting in which goals run: one sampled world, or all worlds at once while grounding.

Compiled clauses are the same for both. An answer may rest on *assumptions*, which the trail undoes
like bindings. In one world a choice has one outcome, and so assumptions are rare.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from blogc.ir.circuit import FALSE, TRUE, Either, Ref
from blogc.ir.rules import DECISION
from blogc.ir.terms import Term, copy
from blogc.logic.bindings import TRAIL, WAKERS, OnBacktracking, mark, undo
from blogc.logic.errors import ProgramFault
from blogc.logic.formulas import Formulas

if TYPE_CHECKING:
    from blogc.logic.machine import Machine
    from blogc.logic.tabling import Entry

Goals = Iterator[Any]
"""A running goal. It yields at each answer, with the answer's bindings in place."""
SELECTION, USER = "Categorical", "User"


class Law(NamedTuple):
    """An entry of `DISTRIBUTIONS` with its parameters, a `SELECTION` with its chances, or a
    `USER`'s density with the term that names it."""

    family: str
    params: tuple[Any, ...]


class Mode(Enum):
    """How a tabled predicate gives its answers."""

    STREAM = "each once, as they are found"
    ORDERED = "once for each proof, as Prolog does"
    LOCAL = "each once, when all are known"


class Scene:
    usual = Mode.STREAM
    """The mode where the order of the answers does not matter."""
    clamping = False
    """Choices that the evidence asks about are assumed, and not drawn."""
    observing = refuting = False
    """The goal is evidence, under an even number of negations or under an odd one."""
    steps: tuple[Any, ...] = (0,)
    """The last name that `unique` gave. Its last part counts."""
    given: Mapping[Any, int] = {}
    """The numbers in the observation that is being proved, each with its last place there."""
    sampled = False
    """It is one world."""
    untabled: Container[Any] = ()
    """Procedures to resolve without their tables."""
    symbolic = False
    """Terms may hold a `Symbolic`."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.mode = machine, self.usual
        self.assumed: list[tuple[int, Any]] = []
        """Each with its place on the trail."""
        self.effects = 0
        """Counts what makes an answer unfit to be remembered."""
        self.tables: dict[Hashable, Entry] = {}
        self.doubtful: list[Hashable] = []
        """The keys of unfinished tables that may rest on what is now assumed."""
        self.streaming: set[Hashable] = set()
        self.incomplete: list[Entry] = []
        self.begun = self.depth = self.borrowings = 0
        self.oldest: float = math.inf
        """The first begun of the incomplete tables that the present goal has read."""
        self.changed: set[Hashable] = set()
        """The procedures whose clauses are to be restored."""
        self._restores: list[Callable[[], None]] = []

    def __enter__(self) -> Any:
        self._outer, NOW.scene = NOW.scene, self
        self._start, self._wakers = mark(), WAKERS[:]
        WAKERS.clear()
        return self

    def __exit__(self, *_: object) -> None:
        undo(self._start)
        while self._restores:
            self._restores.pop()()
        NOW.scene, WAKERS[:] = self._outer, self._wakers

    def on_leaving(self, restore: Callable[[], None]) -> None:
        self._restores.append(restore)

    @cached_property
    def formulas(self) -> Formulas:
        return Formulas()

    # What sampling and grounding do differently.

    def select(
        self, key: tuple[Any, ...], law: Law, values: Sequence[Term], outcome: Term
    ) -> Iterable[Any]:
        """Unify `outcome` with the value at the place that a finite choice comes out at."""
        raise NotImplementedError

    def draw(self, key: tuple[Any, ...], law: Law, wanted: Any = None, slope: float = 1.0) -> Any:
        """A random number, or None if it is not the one `wanted`."""
        raise NotImplementedError

    def decide(self, key: tuple[Any, ...], law: str) -> Iterable[Any]:
        """Of a decision or an abducible."""
        goal = "dt_solve/2" if law == DECISION else "abd_prob/3"
        raise ProgramFault(f"this is chosen, and has no probability: ask with {goal}")

    def unique(self) -> tuple[Any, ...]:
        """Notes a step that must not be skipped. Gives a name that no other in this world has."""
        self.effects += 1
        self.steps = (*self.steps[:-1], self.steps[-1] + 1)
        return self.steps

    def effect(self) -> tuple[Any, ...]:
        """The same, for a step that only one world can take."""
        return self.unique()

    def cut(self, start: int) -> None:
        """The alternatives since a mark are about to be dropped, which assumptions forbid."""
        raise NotImplementedError

    def unsatisfied(self) -> None:
        """Notes that an equation between known numbers does not hold."""

    # Assumptions.

    def push(self, assumption: Any) -> None:
        self.assumed.append((len(TRAIL), assumption))
        OnBacktracking(self.assumed.pop)

    def since(self, start: int) -> list[Any]:
        first = len(self.assumed)
        while first and self.assumed[first - 1][0] >= start:
            first -= 1
        return [assumption for _, assumption in self.assumed[first:]]

    def assume(self, condition: Ref) -> bool:
        if condition > TRUE:
            self.push(condition)
        return condition != FALSE

    def condition(self, start: int) -> Ref:
        """Under which the present answer of a goal that began at this mark holds."""
        if not self.assumed or self.assumed[-1][0] < start:
            return TRUE
        return self.formulas.both(self.since(start))

    def negation(self, condition: Ref) -> Ref:
        return TRUE - condition if condition <= TRUE else self.formulas.negation(condition)

    def unless(self, proofs: list[Ref], provisional: bool) -> Ref:
        """That none of these holds. They are `provisional` if a table may yet gain answers."""
        if provisional:
            return self.negation(self.formulas.fresh(Either(tuple(proofs))))
        return self.negation(self.formulas.either(proofs)) if proofs else TRUE

    # Ways to consume a goal.

    def proofs(self, goals: Goals) -> list[Ref]:
        """The conditions of its answers, up to one that is certain."""
        start, found = mark(), []
        outer = self.mode, self.clamping, self.observing, self.refuting
        self.mode = Mode.LOCAL if self.mode is Mode.LOCAL else self.usual
        self.clamping, self.observing, self.refuting = False, self.refuting, self.observing
        try:
            for _ in goals:
                if (condition := self.condition(start)) == TRUE:
                    return [TRUE]
                found.append(condition)
            return found
        finally:
            self.mode, self.clamping, self.observing, self.refuting = outer
            undo(start)

    def under(self, mode: Mode, goals: Goals) -> Goals:
        """The same answers. What runs between them is not affected."""
        while True:
            outer = self.mode, self.clamping
            self.mode, self.clamping = mode, False
            try:
                if next(goals, self) is self:
                    return
            finally:
                self.mode, self.clamping = outer
            yield

    def solutions(self, template: Term, goals: Goals, mode: Mode) -> list[tuple[Term, Ref]]:
        """A copy of the template for each answer, with its condition."""
        start, outer, self.oldest = mark(), self.oldest, math.inf
        try:
            found = [(copy(template), self.condition(start)) for _ in self.under(mode, goals)]
            if self.oldest < math.inf:
                raise ProgramFault(
                    "cyclic definition: this collects the answers of a goal that depends on them"
                )
        finally:
            self.oldest = outer
            undo(start)
        return [pair for pair in found if pair[1] != FALSE]


class _Now:
    scene: Scene = None  # type: ignore[assignment]


NOW = _Now()

"""A predicate as the resolver calls it: its clauses, indexed, and compiled when first tried."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

from blogc.diagnostics import NOWHERE, Span
from blogc.ir.rules import Clause
from blogc.ir.terms import Indicator, Symbolic, Term, Var, arguments, deref
from blogc.logic.bindings import TRAIL, undo
from blogc.logic.compiling import Code, compiled, compiled_whole
from blogc.logic.effort import EFFORT, tick
from blogc.logic.errors import FAULTS, placed
from blogc.logic.scene import NOW, Goals
from blogc.logic.tabling import tabled

if TYPE_CHECKING:
    from blogc.logic.machine import Machine

HOT, SMALL = 30, 12  # the calls and the clauses of a predicate that is compiled whole
FEW = 4  # clauses, which are not worth a look at a further argument
CALLS_PER_ANCHOR = 211  # a prime, so that a regular recursion does not skip them all
MAX_INDEX = 4_000_000  # entries, as a clause with a variable is listed under every key


class Procedure:
    def __init__(
        self, machine: Machine, name: Indicator, clauses: Sequence[Clause], *, library: bool = False
    ) -> None:
        self.indicator, self._machine, self._library = name, machine, library
        self.tabled = self.certain = False
        """`certain` if its answers are the same in every world."""
        self.calls = self.hits = 0
        """Of its table. A call of a goal that is still being proved is many hits."""
        self.code: Code | None = None
        """In an emitted program, the function that stands for all the clauses."""
        self.intervention: Callable[[tuple[Term, ...]], Goals] | None = None
        self._compiled: dict[Clause, Code] = {}
        self.replace(clauses)

    def replace(self, clauses: Sequence[Clause]) -> None:
        self.clauses = clauses
        self.span = clauses[0].span if clauses else NOWHERE
        self._indexes: dict[tuple[int, bool], dict[Hashable, list[Clause]] | None] = {}
        self._whole: Code | None = None
        self._uses = 0
        heads = (arg for clause in clauses for arg in arguments(clause.head))
        self._selective = len(clauses) > 1 and any(type(arg) is not Var for arg in heads)

    def call(self, *args: Term, unaltered: bool = False) -> Goals:
        """Nothing runs until the first answer is asked for."""
        if self.intervention and not unaltered:
            return self.intervention(args)
        scene = NOW.scene
        if self.tabled and self not in scene.untabled:
            goals = tabled(self, args)
        elif self._whole and scene.sampled:
            goals = self._whole(*args)
        else:
            goals = self.resolve(args)
        return goals if EFFORT.left % CALLS_PER_ANCHOR else _anchored(goals)

    __call__ = call

    def unaltered(self, args: tuple[Term, ...]) -> Goals:
        return self.call(*args, unaltered=True)

    def resolve(self, args: Sequence[Term], trying: list[Span] | None = None) -> Goals:
        """`trying` is kept holding the place of the clause in use."""
        if self._whole and NOW.scene.sampled and not trying:
            return self._whole(*args)  # type: ignore[no-any-return]
        self._uses += 1
        if self._uses == HOT and 0 < len(self.clauses) <= SMALL and not self.code:
            self._whole = compiled_whole(self.clauses, self._machine, library=self._library)
        return self._clause_by_clause(args, trying)

    def _clause_by_clause(self, args: Sequence[Term], trying: list[Span] | None) -> Goals:
        start, clause = len(TRAIL), None
        try:
            EFFORT.left -= 1
            if EFFORT.left < 0 or EFFORT.interrupted:
                tick()
            if self.code:
                yield from self.code(*args)
                return
            for clause in self.candidates(args) if self._selective else self.clauses:
                if len(TRAIL) > start:
                    undo(start)
                if trying:
                    trying[0] = clause.span
                if (yield from (self._compiled.get(clause) or self._compile(clause))(*args)):
                    return
        except FAULTS as error:
            span = clause.span if clause else self.span
            raise placed(error, NOWHERE if self._library else span) from None

    def candidates(self, args: Sequence[Term]) -> Sequence[Clause]:
        """By the first bound argument, and by further ones while many clauses are left."""
        found = self.clauses
        for place, arg in enumerate(args):
            if len(found) <= (FEW if place else 1):
                break
            if type(arg := deref(arg)) is Var or isinstance(arg, Symbolic):
                continue
            whole = type(arg) is tuple and len(found) > FEW and not NOW.scene.symbolic
            index = self._index(place, True) if whole else None
            key = arg if index is not None else _principal(arg)
            if index is not None or (index := self._index(place, False)) is not None:
                found = min(found, index.get(key, index[None]), key=len)
        if len(found) > FEW:
            tick(len(found) // FEW)
        return found

    def _index(self, place: int, whole: bool) -> dict[Hashable, list[Clause]] | None:
        """By a `whole` ground argument or by its functor. Under None are those that fit any."""
        if (place, whole) not in self._indexes:
            self._indexes[place, whole] = _index(self.clauses, place + 1, whole)
        return self._indexes[place, whole]

    def _compile(self, clause: Clause) -> Code:
        code = self._compiled[clause] = compiled(clause, self._machine, library=self._library)
        return code


def _anchored(goals: Goals) -> Goals:
    """Runs them while an exception is being handled.

    To raise one, as it does to close a generator, Python looks through all the running generators
    for the one that is being handled. Without these, a deep recursion would take quadratic time.
    """
    try:
        raise LookupError
    except LookupError as anchor:
        anchor.__context__ = anchor.__traceback__ = None
        while next(goals, _anchored) is not _anchored:  # `yield from` would close them unanchored
            yield


def _principal(term: Term) -> Hashable:
    return (term[0], len(term)) if type(term) is tuple or type(term) is list else term


def _index(
    clauses: Sequence[Clause], place: int, whole: bool
) -> dict[Hashable, list[Clause]] | None:
    index: dict[Hashable, list[Clause]] = {None: []}
    size = 0
    for clause in clauses:
        arg = clause.head[place]
        if type(arg) is Var or (whole and type(arg) is list):
            if (size := size + len(index)) > MAX_INDEX or type(arg) is list:
                return None
            for listed in index.values():
                listed.append(clause)
        elif (key := arg if whole else _principal(arg)) in index:
            index[key].append(clause)
        else:
            index[key] = [*index[None], clause]
    return index

"""A predicate as the resolver calls it: its clauses, indexed, and compiled when first tried."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from blogc.diagnostics import NOWHERE, Span
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import Choice, Clause
from blogc.ir.terms import Indicator, Symbolic, Term, Var, arguments, deref, indicator
from blogc.logic import support
from blogc.logic.arithmetic import FUNCTIONS
from blogc.logic.bindings import TRAIL, undo, unify
from blogc.logic.effort import EFFORT, Exhausted, tick
from blogc.logic.errors import LogicError, placed
from blogc.logic.scene import NOW, Goals
from blogc.logic.tabling import tabled
from blogc.logic.translation import Translation, definition, has_cut

if TYPE_CHECKING:
    from blogc.logic.machine import Machine

Code = Callable[..., Any]
FEW = 4  # clauses, which are not worth a look at a further argument
CALLS_PER_ANCHOR = 211  # a prime, so that a regular recursion does not skip them all
STEPS_PER_FLOOR = 127  # a prime, so that no recursion keeps missing it
MAX_INDEX = 4_000_000  # entries, as a clause with a variable is listed under every key


class Procedure:
    def __init__(
        self, machine: Machine, name: Indicator, clauses: Sequence[Clause], *, library: bool = False
    ) -> None:
        self.indicator, self._machine, self._library = name, machine, library
        self.tabled = self.certain = False
        """`certain` if its answers are the same in every world."""
        self.calls = self.hits = 0
        """Of its table."""
        self.code: Code | None = None
        """In an emitted program, the function that stands for all the clauses."""
        self.intervention: Callable[[tuple[Term, ...]], Goals] | None = None
        self._compiled: dict[Clause, Code] = {}
        self.replace(clauses)

    def replace(self, clauses: Sequence[Clause]) -> None:
        self.clauses = clauses
        self.span = clauses[0].span if clauses else NOWHERE
        self._indexes: dict[tuple[int, bool], dict[Hashable, list[Clause]] | None] = {}
        heads = (arg for clause in clauses for arg in arguments(clause.head))
        self._selective = len(clauses) > 1 and any(type(arg) is not Var for arg in heads)

    def call(self, *args: Term) -> Goals:
        """Nothing runs until the first answer is asked for."""
        if self.intervention:
            return self.intervention(args)
        goals = tabled(self, args) if self.tabled else self.resolve(args)
        return goals if EFFORT.left % CALLS_PER_ANCHOR else _anchored(goals)

    __call__ = call

    def unaltered(self, args: tuple[Term, ...]) -> Goals:
        return tabled(self, args) if self.tabled else self.resolve(args)

    def resolve(self, args: Sequence[Term], trying: list[Span] | None = None) -> Goals:
        """`trying` is kept holding the place of the clause in use."""
        start, clause = len(TRAIL), None
        try:
            EFFORT.left -= 1
            if EFFORT.left < 0 or EFFORT.interrupted:
                tick()
            if not EFFORT.left % STEPS_PER_FLOOR:
                yield from _on_floor(self, args, trying)
                return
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
        except (LogicError, Exhausted, ArithmeticError, RecursionError) as error:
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
        if clause.choice:
            self._machine.choosers[label(clause.choice)] = clause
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
        yield from goals


def _on_floor(procedure: Procedure, args: Sequence[Term], trying: list[Span] | None) -> Goals:
    """To close a generator, Python searches those that are running for one within an `except`.

    This ends that search, which would make a deep recursion take quadratic time.
    """
    try:
        raise LookupError
    except LookupError as floor:
        floor.__context__ = None
        for _ in procedure.resolve(args, trying):  # `yield from` would close it while suspended
            yield


def _principal(term: Term) -> Hashable:
    return (term[0], len(term)) if type(term) is tuple or type(term) is list else term  # type: ignore[no-any-return]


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


def label(choice: Choice) -> str:
    """Names a clause's choices, as in `edge(a,b)#3` or `heads#1`."""
    head = choice.heads[0]
    return f"{indicator(head)[0] if type(head) is list else write(head)}#{choice.number + 1}"


def compiled(clause: Clause, machine: Machine, *, library: bool = False) -> Code:
    """Clauses that differ only in their constants and predicates share one piece of code."""
    if type(clause.head) is not list and clause.body == "true":
        choice = clause.choice
        if choice is None or (not choice.key and type(choice.law) is not list):
            return partial(_fact, clause, choice and label(choice))
    spelling = _Anonymous(machine, library)
    translation = Translation(spelling)
    params = [f"a{place}" for place in range(len(arguments(clause.head)))]
    lines = ["start = mark()"] * has_cut(clause.body) + translation.clause(clause, params)
    functions = [*translation.helpers, definition("clause", params, lines)]
    body = "".join(f" {line}\n" for function in functions for line in function)
    names = ", ".join(f"c{place}" for place in range(len(spelling.values)))
    return _maker(f"def make({names}):\n{body} return clause")(*spelling.values)  # type: ignore[no-any-return]


def _fact(clause: Clause, name: str | None, *args: Term) -> Goals:
    if all(map(unify, args, arguments(clause.head))):
        if clause.choice and name:
            yield from support.choose(name, [], clause.choice.law, clause.outcome)
        else:
            yield


@lru_cache(maxsize=4096)
def _maker(source: str) -> Code:
    """The source holds none of the user's text."""
    space = {name: getattr(support, name) for name in support.__all__}
    exec(compile(source, "<clause>", "exec"), space)
    return space["make"]  # type: ignore[no-any-return]


class _Anonymous:
    """Spells everything by number, and collects the values to hand in."""

    def __init__(self, machine: Machine, library: bool) -> None:
        self._machine, self._library = machine, library
        self._variables: dict[Hashable, str] = {}
        self.values: list[Any] = []

    def variable(self, var: Hashable) -> str:
        return self._variables.setdefault(var, f"v{len(self._variables)}")

    def fresh(self, wish: str) -> str:
        return self.variable(object())

    def constant(self, term: Any) -> str:
        self.values.append(term)
        return f"c{len(self.values) - 1}"

    def predicate(self, called: Indicator) -> tuple[str, bool]:
        function, generates = self._machine.lookup(called, library=self._library)
        return self.constant(function.call if type(function) is Procedure else function), generates

    def function(self, called: Indicator) -> str:
        return self.constant(FUNCTIONS[called])

    def label(self, choice: Choice) -> str:
        return self.constant(label(choice))

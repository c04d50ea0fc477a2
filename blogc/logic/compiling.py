"""Turns translated clauses into functions.

A clause is first compiled alone. A small predicate that sampled worlds call often is compiled again
whole, with its head matching and arithmetic spelled for speed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from blogc.diagnostics import NOWHERE
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import Choice, Clause
from blogc.ir.terms import Indicator, Term, Var, arguments, indicator
from blogc.logic import support
from blogc.logic.arithmetic import FUNCTIONS
from blogc.logic.bindings import TRAIL, unify
from blogc.logic.effort import EFFORT, tick
from blogc.logic.errors import FAULTS, placed
from blogc.logic.scene import Goals
from blogc.logic.translation import MAX_NESTING, Translation, definition, has_cut, indented

if TYPE_CHECKING:
    from blogc.logic.machine import Machine

Code = Callable[..., Any]


def label(choice: Choice) -> str:
    """Names a clause's choices, as in `edge(a,b)#3` or `heads#1`."""
    head = choice.heads[0]
    return f"{indicator(head)[0] if type(head) is list else write(head)}#{choice.number + 1}"


def compiled(clause: Clause, machine: Machine, *, library: bool = False) -> Code:
    """Clauses that differ only in their constants and predicates share one piece of code."""
    if choice := clause.choice:
        machine.choosers[name := label(choice)] = clause
    if type(clause.head) is not list and clause.body == "true":
        if choice is None:
            return partial(_fact, clause, "")
        if not choice.key and type(choice.law) is not list:
            return partial(_fact, clause, name)
    spelling = _Anonymous(machine, library)
    translation, params = Translation(spelling), _params(clause)
    lines = ["start = mark()"] * has_cut(clause.body) + translation.clause(clause, params)
    return spelling.function_of([*translation.helpers, definition("entry", params, lines)])


def compiled_whole(clauses: Sequence[Clause], machine: Machine, *, library: bool) -> Code:
    """It does all that `Procedure.resolve` would, in a scene that has no `Symbolic`."""
    spelling = _Anonymous(machine, library)
    translation, params = _Quick(spelling), _params(clauses[0])
    lines = ["EFFORT.left -= 1", "if EFFORT.left < 0 or EFFORT.interrupted: tick()"]
    lines += [f"while type({a}) is Var and {a}.ref is not None: {a} = {a}.ref" for a in params]
    tried = []
    for place, clause in enumerate(clauses):
        if clause.choice:
            machine.choosers[label(clause.choice)] = clause
        tried += ["if len(TRAIL) > start: undo(start)"] * (place > 0)
        tried += [f"at = {place}", *translation.clause(clause, params)]
    spans = spelling.constant([NOWHERE if library else clause.span for clause in clauses])
    lines += ["start = len(TRAIL)", "try:", *indented(tried), "except FAULTS as error:"]
    lines += indented([f"raise placed(error, {spans}[at]) from None"])
    return spelling.function_of([*translation.helpers, definition("entry", params, lines)])


def _params(clause: Clause) -> list[str]:
    return [f"a{place}" for place in range(len(arguments(clause.head)))]


def _fact(clause: Clause, name: str, *args: Term) -> Goals:
    if all(map(unify, args, arguments(clause.head))):
        if clause.choice:
            yield from support.choose(name, [], clause.choice.law, clause.outcome)
        else:
            yield


def _opened(term: Term, name: str, length: int) -> Term:
    """The term if it has this functor, or a new one that it is bound to. Else None."""
    while type(term) is Var:
        if term.ref is None:
            fresh = (
                [name, Var(), Var()] if length == 3 else [name, *[Var() for _ in range(1, length)]]
            )
            return fresh if unify(term, fresh) else None
        term = term.ref
    fits = (type(term) is tuple or type(term) is list) and term[0] == name and len(term) == length
    return term if fits else None


class _Quick(Translation):
    comparisons = Translation.comparisons | {"<": "{0} < {1}", "=<": "{0} <= {1}"}
    comparisons |= {">": "{0} > {1}", ">=": "{0} >= {1}"}

    def match(
        self, matches: list[tuple[str, Term]], known: set[Var], before: list[str], after: list[str]
    ) -> list[str]:
        """A term is taken apart, and not built and then unified."""
        tests: list[str] = []
        found: dict[Var, str] = {}

        def one(given: str, pattern: Term, depth: int) -> None:
            if type(pattern) is Var and pattern not in known and pattern not in found:
                found[pattern] = given
            elif type(pattern) is Var:
                tests.append(f"unify({given}, {found.get(pattern) or self.name(pattern)})")
            elif type(pattern) is list:
                own, name = self.spell.fresh("part"), self.spell.constant(pattern[0])
                tests.append(f"({own} := opened({given}, {name}, {len(pattern)}))")
                for place in range(1, len(pattern)):
                    one(f"{own}[{place}]", pattern[place], depth + 1)
            elif depth or type(pattern) is tuple:
                tests.append(f"unify({given}, {self.spell.constant(pattern)})")
            else:
                own = self.spell.constant(pattern)
                tests.append(
                    f"({given} == {own} or type({given}) is Var and unify({given}, {own}))"
                )

        for given, pattern in matches:
            one(given, pattern, 0)
        if len(tests) > MAX_NESTING:
            return super().match(matches, known, before, after)
        known.update(found)
        after += (f"{self.name(var)} = {given}" for var, given in found.items())
        return tests

    def value(self, term: Term, lines: list[str]) -> str:
        if type(term) is not Var:
            return super().value(term, lines)
        return "({0} if type({0}) is int else value({0}))".format(self.name(term))


@lru_cache(maxsize=4096)
def _maker(source: str) -> Code:
    """The source holds none of the user's text."""
    space = {name: getattr(support, name) for name in support.__all__}
    space |= {"EFFORT": EFFORT, "FAULTS": FAULTS, "TRAIL": TRAIL}
    space |= {"opened": _opened, "placed": placed, "tick": tick}
    exec(compile(source, "<clause>", "exec"), space)
    return space["make"]  # type: ignore[no-any-return]


class _Anonymous:
    """Spells everything by number, and collects the values to hand in."""

    def __init__(self, machine: Machine, library: bool) -> None:
        self._machine, self._library = machine, library
        self._variables: dict[Hashable, str] = {}
        self._values: list[Any] = []

    def function_of(self, definitions: list[list[str]]) -> Code:
        """The one named `entry`."""
        body = "".join(f" {line}\n" for lines in definitions for line in lines)
        names = ", ".join(f"c{place}" for place in range(len(self._values)))
        return _maker(f"def make({names}):\n{body} return entry")(*self._values)  # type: ignore[no-any-return]

    def variable(self, var: Hashable) -> str:
        return self._variables.setdefault(var, f"v{len(self._variables)}")

    def fresh(self, wish: str) -> str:
        return self.variable(object())

    def constant(self, term: Any) -> str:
        self._values.append(term)
        return f"c{len(self._values) - 1}"

    def predicate(self, called: Indicator) -> tuple[str, bool]:
        function, generates = self._machine.lookup(called, library=self._library)
        return self.constant(getattr(function, "call", function)), generates

    def function(self, called: Indicator) -> str:
        return self.constant(FUNCTIONS[called])

    def label(self, choice: Choice) -> str:
        return self.constant(label(choice))

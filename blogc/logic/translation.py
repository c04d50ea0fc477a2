"""Translates a clause into the lines of a Python generator.

The generator yields at each answer, and returns True if a cut has dropped the later clauses. The
resolver and the Pyro and NumPyro targets share this, and differ in their `Spelling`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from blogc.ir.rules import Choice, Clause
from blogc.ir.terms import (
    CONS,
    NIL,
    Indicator,
    Term,
    Var,
    arguments,
    has_functor,
    indicator,
    is_compound,
    operands,
    split_list,
    variables,
)
from blogc.logic.arithmetic import FUNCTIONS

INDENT = "    "
MAX_BLOCKS = 12  # Python allows 20 within one another
MAX_NESTING = 30  # and 200 brackets
COMPARISONS = {"<": "less({0}, {1})", "=<": "at_most({0}, {1})", "=:=": "equal({0}, {1})"}
COMPARISONS |= {">": "less({1}, {0})", ">=": "at_most({1}, {0})", "=\\=": "{0} != {1}"}
CONTROL = frozenset({(",", 2), (";", 2), ("|", 2), ("->", 2), ("*->", 2), ("\\+", 1), ("not", 1)})
"""Their arguments are goals."""
INLINE = CONTROL | {("!", 0), ("true", 0), ("fail", 0), ("false", 0), ("is", 2), ("=", 2)}
INLINE |= {(name, 2) for name in COMPARISONS}
_FAIL = ("fail", "false")


class Spelling(Protocol):
    def variable(self, var: Var) -> str: ...

    def fresh(self, wish: str) -> str:
        """A name for a local, or for a function that the clause needs."""

    def constant(self, term: Term) -> str: ...

    def predicate(self, called: Indicator) -> tuple[str, bool]:
        """Its name, and whether it is a generator and not a test."""

    def function(self, called: Indicator) -> str: ...

    def label(self, choice: Choice) -> str: ...


@dataclass(frozen=True, slots=True)
class _Ending:
    """What follows a body's goals: the clause's choice, or a call of the rest of the body."""

    lines: tuple[str, ...] = ("yield",)
    choice: Clause | None = None
    params: tuple[str, ...] = ()
    """The names that the lines use."""

    def variables(self) -> list[Var]:
        clause = self.choice
        if clause is None or clause.choice is None:
            return []
        return variables(["", *clause.choice.key, clause.outcome])


def indented(lines: Sequence[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def _when(test: str, lines: list[str]) -> list[str]:
    """It joins a test that follows."""
    is_test = lines[0].startswith("if ") and "yield" not in lines[0]
    if is_test and all(line.startswith(INDENT) for line in lines[1:]):
        return [f"if {test} and {lines[0][3:]}", *lines[1:]]
    return [f"if {test}:", *indented(lines)]


def definition(name: str, params: Sequence[str], lines: Sequence[str]) -> list[str]:
    generates = any(line.lstrip().startswith(("yield", "if (yield")) for line in lines)
    return [
        f"def {name}({', '.join(params)}):",
        *indented([*lines, *["yield from ()"][generates:]]),
    ]


def has_cut(goal: Term) -> bool:
    """One that reaches the clause, and so is not in a test or a negation."""
    if not is_compound(goal) or indicator(goal) not in CONTROL or len(goal) < 3:
        return type(goal) is str and goal == "!"
    return any(map(has_cut, goal[2:] if goal[0] in ("->", "*->") else operands(goal, goal[0])))


class Translation:
    comparisons: ClassVar = COMPARISONS

    def __init__(self, spelling: Spelling) -> None:
        self.spell = spelling
        self.helpers: list[list[str]] = []
        """The functions that the lines call, for parts of the body."""
        self._aliases: dict[Var, str] = {}

    def clause(self, clause: Clause, params: Sequence[str]) -> list[str]:
        """If the clause has a cut, the lines need `start`, a mark from before its head."""
        self._aliases, matches = {}, []
        for param, arg in zip(params, arguments(clause.head), strict=True):
            if type(arg) is Var and arg not in self._aliases:
                self._aliases[arg] = param
            else:
                matches.append((param, arg))
        known = {*self._aliases}
        lines, body = list[str](), list[str]()
        tests = self.match(matches, known, lines, body)
        ending = _Ending(choice=clause if clause.choice else None)
        body += self._goals(operands(clause.body, ","), ending, known, 1)
        return lines + _when(" and ".join(tests), body or ["pass"]) if tests else body

    def match(
        self, matches: list[tuple[str, Term]], known: set[Var], before: list[str], after: list[str]
    ) -> list[str]:
        """The tests that parameters fit parts of a head, with any lines to go around them."""
        before += self._declare([pattern for _, pattern in matches], known)
        return [f"unify({param}, {self.term(pattern, before)})" for param, pattern in matches]

    def value(self, term: Term, lines: list[str]) -> str:
        return f"value({self.term(term, lines)})"

    def name(self, var: Var) -> str:
        return self._aliases.get(var) or self.spell.variable(var)

    def _declare(self, terms: Sequence[Term], known: set[Var]) -> list[str]:
        new = [var for var in variables(["", *terms]) if var not in known]
        known.update(new)
        return [f"{self.name(var)} = Var()" for var in new]

    def term(self, term: Term, lines: list[str], depth: int = 0) -> str:
        """`lines` gains the parts that are too deep for one expression."""
        if type(term) is not list:
            return self.name(term) if type(term) is Var else self.spell.constant(term)
        if depth > MAX_NESTING:
            expression, name = self.term(term, lines), self.spell.fresh("part")
            lines.append(f"{name} = {expression}")
            return name
        if has_functor(term, CONS, 2) and len((parts := split_list(term))[0]) > 1:
            items = ", ".join(self.term(item, lines, depth + 2) for item in parts[0])
            tail = "" if parts[1] == NIL else f", {self.term(parts[1], lines, depth + 1)}"
            return f"make_list([{items}]{tail})"
        return f"compound({', '.join(self.term(part, lines, depth + 1) for part in term)})"

    def _number(self, term: Term, lines: list[str], depth: int = 0) -> str:
        if isinstance(term, int | float):
            return self.spell.constant(term if isinstance(term, int) else float(term))
        if not is_compound(term) or indicator(term) not in FUNCTIONS or depth > MAX_NESTING:
            return self.value(term, lines)
        args = [self._number(arg, lines, depth + 1) for arg in term[1:]]
        if term[0] in ("+", "-", "*") and len(args) == 2:
            return ("({} {} {})" if depth else "{} {} {}").format(args[0], term[0], args[1])
        return f"{self.spell.function(indicator(term))}({', '.join(args)})"

    def _goals(self, goals: list[Term], ending: _Ending, known: set[Var], depth: int) -> list[str]:
        while goals and type(goals[0]) is str and goals[0] == "true":
            goals = goals[1:]
        if not goals:
            return self._end(ending, known)
        goal, rest = goals[0], goals[1:]
        if depth > MAX_BLOCKS:
            return [*self._continuation(goals, ending, known).lines]
        if type(goal) is str and goal in ("!", *_FAIL):
            after = [] if goal in _FAIL else self._goals(rest, ending, known, depth)
            return ["cut(start)", *after, "return True"] * (goal == "!")
        if is_compound(goal) and indicator(goal) in CONTROL and len(goal) == 3:
            lines = self._declare([goal], known)
            if rest or ending.choice:
                ending = self._continuation(rest, ending, known)
            return lines + self._alternatives(goal, ending, known, depth)
        lines = []
        if has_functor(goal, "is", 2) and type(goal[1]) is Var and goal[1] not in known:
            lines = self._declare([goal[2]], known)
            if goal[1] not in known:
                known.add(goal[1])
                lines.append(f"{self.name(goal[1])} = number({self._number(goal[2], lines)})")
                return lines + self._goals(rest, ending, known, depth)
        lines += self._declare([goal], known)
        code, generates = self._call(goal, lines)
        after = self._goals(rest, ending, known, depth + 1) or ["pass"]
        return lines + (
            [f"for _ in {code}:", *indented(after)] if generates else _when(code, after)
        )

    def _alternatives(self, goal: Term, ending: _Ending, known: set[Var], depth: int) -> list[str]:
        def block(part: Term, deeper: int = 0) -> list[str]:
            return self._goals(operands(part, ","), ending, {*known}, depth + deeper)

        first, second = (goal[1], goal[2]) if goal[0] in (";", "|") else (goal, "fail")
        if has_functor(first, "->", 2) or has_functor(first, "*->", 2):
            lines: list[str] = []
            test, holds = self.generator(first[1], lines), self.spell.fresh("holds")
            otherwise = block(second, 2)
            arms = [f"if {holds}:", *indented(block(first[2], 2) or ["pass"])]
            arms += ["else:", *indented(otherwise)] * bool(otherwise)
            function = "branch" if first[0] == "->" else "soft_branch"
            return [*lines, f"for {holds} in {function}({test}):", *indented(arms)]
        start = self.spell.fresh("before")
        return [f"{start} = mark()", *block(first), f"undo({start})", *block(second)]

    def _call(self, goal: Term, lines: list[str]) -> tuple[str, bool]:
        if not (type(goal) is str or is_compound(goal)):
            goal = ["call", goal]
        name, arity = called = indicator(goal)
        if called in CONTROL:
            return f"no({self.generator(goal[1], lines)})", True
        if arity == 2 and name in COMPARISONS:
            return self.comparisons[name].format(
                *(self._number(arg, lines) for arg in goal[1:])
            ), False
        if called == ("is", 2):
            return (
                f"unify({self.term(goal[1], lines)}, number({self._number(goal[2], lines)}))",
                False,
            )
        function, generates = (
            ("unify", False) if called == ("=", 2) else self.spell.predicate(called)
        )
        return f"{function}({', '.join(self.term(a, lines) for a in arguments(goal))})", generates

    def generator(self, goal: Term, lines: list[str]) -> str:
        """An expression that runs a goal, whose cuts stay within it."""
        if (type(goal) is str or is_compound(goal)) and indicator(goal) not in INLINE:
            code, generates = self._call(goal, lines)
            if generates:
                return code
        own = variables(goal)
        body = self._goals(operands(goal, ","), _Ending(), {*own}, 0)
        return self._helper(
            "test", [*map(self.name, own)], ["start = mark()"] * has_cut(goal) + body
        )

    def _continuation(self, goals: list[Term], ending: _Ending, known: set[Var]) -> _Ending:
        """The rest of a body as a function, so that each alternative before it can call it."""
        used = variables(["", *goals, *ending.variables()])
        passed = [var for var in used if var in known]
        body = self._goals(goals, ending, {*known}, 0)
        cuts = any(line.lstrip() == "return True" for line in body)
        params = [*dict.fromkeys([*map(self.name, passed), *ending.params, *["start"] * cuts])]
        call = self._helper("rest", params, body)
        lines = (f"if (yield from {call}):", f"{INDENT}return True")
        return _Ending(lines if cuts else (f"yield from {call}",), None, tuple(params))

    def _helper(self, wish: str, params: list[str], body: list[str]) -> str:
        name = self.spell.fresh(wish)
        self.helpers.append(definition(name, params, body))
        return f"{name}({', '.join(params)})"

    def _end(self, ending: _Ending, known: set[Var]) -> list[str]:
        if (clause := ending.choice) is None or (choice := clause.choice) is None:
            return [*ending.lines]
        lines = self._declare(ending.variables(), known)
        key = ", ".join(map(self.name, choice.key))
        law, outcome = (self.term(term, lines) for term in (choice.law, clause.outcome))
        return [
            *lines,
            f"yield from choose({self.spell.label(choice)}, [{key}], {law}, {outcome})",
        ]

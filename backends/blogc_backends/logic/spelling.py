"""Python's names and literals for the parts of a clause."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Mapping, Sequence

from blogc.frontend.prolog import write
from blogc.ir.rules import HEADS, Choice
from blogc.ir.terms import (
    CONS,
    NIL,
    Indicator,
    String,
    Term,
    Var,
    Whole,
    indicator,
    is_compound,
    split_list,
)
from blogc.logic import emitted
from blogc.logic.arithmetic import FUNCTIONS
from blogc.logic.compiling import label
from blogc.logic.machine import Machine
from blogc.logic.translation import MAX_NESTING, Translation
from blogc_backends.names import Names, quoted

LONGEST_DECIMAL = 10**1000  # Python refuses to read much longer ones
_PREDICATES = {"\\=": "differ", "==": "identical", "\\==": "distinct", "=..": "univ"}
_PREDICATES |= {"{}": "constrain", "@<": "precedes", "@>": "follows"}
_FUNCTIONS = {"/": "divide", "//": "quotient", "**": "power", "^": "power", "-": "negate"}


class Speller:
    """The `Spelling` of a whole file. No local has the name of a global."""

    def __init__(self, machine: Machine, own: Sequence[Indicator], reserved: set[str]) -> None:
        self._machine = machine
        self._globals = Names({*reserved, *emitted.__all__, "start"})
        self._every_local: set[str] = set()
        arities: dict[str, int] = {}
        for name, _ in own:
            arities[name] = arities.get(name, 0) + 1
        self.own = {
            (name, arity): self._global(f"{name}_{arity}" if arities[name] > 1 else name)
            for name, arity in own
        }
        self.borrowed: dict[str, str] = {}
        """A name for each expression that gives a built-in predicate or function."""
        self.enter("")

    def enter(self, function: str) -> None:
        """Begin the locals of a function."""
        self._function, self._locals = function, Names(outer=self._globals)
        self.source_names: Mapping[Var, str] = {}

    def local(self, key: Hashable, wish: str) -> str:
        self._every_local.add(name := self._locals.name(key, wish))
        return name

    def companion(self, wish: str) -> str:
        """A global that serves the present function."""
        return self._global(f"{self._function.rstrip('_')}_{wish}")

    def _global(self, wish: str) -> str:
        while (name := self._globals.fresh(wish)) in self._every_local:
            pass
        return name

    def _borrow(self, expression: str, name: str, words: Mapping[str, str]) -> str:
        if expression not in self.borrowed:
            wish = name if re.match("[a-z]", name) else words.get(name, "operator")
            self.borrowed[expression] = self._global(wish)
        return self.borrowed[expression]

    def variable(self, var: Var) -> str:
        name = self.source_names.get(var)
        return self.local(name or var, capitalised(name or "Any"))

    def fresh(self, wish: str) -> str:
        return self.companion(wish) if wish in ("test", "rest") else self.local(object(), wish)

    def constant(self, term: Term, depth: int = 0) -> str:
        if not is_compound(term):
            return _atomic(term)
        if depth > MAX_NESTING:
            return f"term({quoted(write(term))})"
        if term[0] == CONS and (parts := split_list(term))[1] == NIL:
            return f"make_list([{', '.join(self.constant(item, depth + 2) for item in parts[0])}])"
        return f"({', '.join(self.constant(part, depth + 1) for part in term)})"

    def predicate(self, called: Indicator) -> tuple[str, bool]:
        if called in self.own:
            return self.own[called], True
        expression = f"program.provided({quoted(called[0])}, {called[1]})"
        return self._borrow(expression, called[0], _PREDICATES), self._machine.lookup(called)[1]

    def function(self, called: Indicator) -> str:
        return self._borrow(f"FUNCTIONS[{quoted(called[0])}, {called[1]}]", called[0], _FUNCTIONS)

    def label(self, choice: Choice) -> str:
        return quoted(label(choice))


class Printing(Translation):
    def term(self, term: Term, lines: list[str], depth: int = 0) -> str:
        if is_compound(term) and term[0] == HEADS:
            return f"chances({', '.join(self.term(part, lines, depth + 1) for part in term[1:])})"
        return super().term(term, lines, depth)

    def _number(self, term: Term, lines: list[str], depth: int = 0) -> str:
        """With no brackets around a whole argument."""
        is_call = is_compound(term) and indicator(term) in FUNCTIONS and not _is_infix(term)
        if not is_call or depth > MAX_NESTING:
            return super()._number(term, lines, depth)
        args = (self._number(arg, lines, depth + 1) for arg in term[1:])
        bare = (arg[1:-1] if arg.startswith("(") else arg for arg in args)
        return f"{self.spell.function(indicator(term))}({', '.join(bare)})"


def _is_infix(term: Term) -> bool:
    return len(term) == 3 and term[0] in ("+", "-", "*")


def capitalised(name: str) -> str:
    stem = re.sub(r"^[^A-Za-z]+", "", name) or "any"
    return stem[0].upper() + stem[1:]


def _atomic(term: Term) -> str:
    if isinstance(term, float):
        text = repr(float(term)) if math.isfinite(term) else f'float("{float(term)}")'
        return f"Whole({text})" if type(term) is Whole else text
    if type(term) is String:
        return f"String({quoted(term.text)})"
    if type(term) is str:
        return quoted(term)
    return str(term) if abs(term) < LONGEST_DECIMAL else hex(term)

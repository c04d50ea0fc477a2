"""A predicate as a function, with its clauses as comments."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace

from blogc.frontend.prolog import write
from blogc.ir.rules import Choice, Clause
from blogc.ir.terms import (
    CONS,
    NIL,
    Indicator,
    String,
    Term,
    Var,
    Whole,
    arguments,
    has_functor,
    is_compound,
    split_list,
)
from blogc.logic import support
from blogc.logic.arithmetic import value
from blogc.logic.errors import LogicError
from blogc.logic.machine import Machine
from blogc.logic.procedures import label
from blogc.logic.translation import MAX_NESTING, Translation, definition, has_cut
from blogc_backends.layout import INDENT, Line, comment, literal
from blogc_backends.names import Names, quoted

MOST_FACTS = 12  # that are written as code, and not as rows


class Predicates:
    """It is also the `Spelling` of their clauses."""

    def __init__(self, machine: Machine, own: Sequence[Indicator], reserved: set[str]) -> None:
        self._machine, self._own = machine, set(own)
        self.names = Names({*reserved, *support.__all__, "start", "term"})
        arities = {name: [a for other, a in own if other == name] for name, _ in own}
        for name, arity in own:
            self.names.name((name, arity), f"{name}_{arity}" if len(arities[name]) > 1 else name)
        self.provided: dict[Indicator, str] = {}
        self.enter("")

    def enter(self, function: str) -> None:
        """Begin the locals of a function."""
        self._function, self._locals = function, Names(outer=self.names)
        self.source_names: dict[Var, str] = {}

    def variable(self, var: Var) -> str:
        """It starts with a capital, unlike any function that is named later."""
        name = self.source_names.get(var)
        return self._locals.name(name or var, _capitalised(name or ""))

    def fresh(self, wish: str) -> str:
        if wish in ("test", "rest"):
            return self.names.fresh(f"{self._function}_{wish}")
        return self._locals.fresh(wish)

    def constant(self, term: Term, depth: int = 0) -> str:
        if isinstance(term, float):
            text = repr(float(term)) if math.isfinite(term) else f'float("{float(term)}")'
            return f"Whole({text})" if type(term) is Whole else text
        if type(term) is String:
            return f"String({quoted(term.text)})"
        if not is_compound(term):
            return quoted(term) if type(term) is str else repr(term)
        if depth > MAX_NESTING:
            return f"term({quoted(write(term))})"
        if has_functor(term, CONS, 2) and (parts := split_list(term))[1] == NIL:
            return f"make_list([{', '.join(self.constant(item, depth + 2) for item in parts[0])}])"
        return f"({', '.join(self.constant(part, depth + 1) for part in term)})"

    def predicate(self, called: Indicator) -> tuple[str, bool]:
        if called in self._own:
            return self.names[called], True
        wish = called[0] if re.match("[a-z]", called[0]) else _WORDS.get(called[0], "operator")
        name = self.provided[called] = self.names.name(called, wish)
        return name, self._machine.lookup(called)[1]

    def function(self, called: Indicator) -> str:
        return f"FUNCTIONS[{quoted(called[0])}, {called[1]}]"

    def label(self, choice: Choice) -> str:
        return quoted(label(choice))

    def define(self, key: Indicator) -> list[list[Line]]:
        """Its function, and then those for parts of its clauses."""
        procedure = self._machine.procedures[key]
        clauses, name = procedure.clauses, self.names[key]
        if len(clauses) > MOST_FACTS and all(map(_is_row, clauses)):
            opening = f"{name} = program.facts({quoted(key[0])}, {key[1]}, ["
            note = f"# {len(clauses):,} facts, each with any probability and its number."
            return [[*map(Line, [note, *literal(opening, map(self._row, clauses), "])")])]]
        self.enter(name)
        params = [self._parameter(clauses, place) for place in range(key[1])]
        marks = len(clauses) > 1 or any(has_cut(clause.body) for clause in clauses)
        body, helpers = [Line("start = mark()")] * marks, []
        for place, clause in enumerate(clauses):
            self.source_names, translation = dict(clause.names), Translation(self)
            lines = ["undo(start)"] * (place > 0) + translation.clause(_evaluated(clause), params)
            body += [*[Line()] * (place > 0), *comment(clause.span, len(INDENT))]
            body += [Line(text, clause.span) for text in lines]
            helpers += [[Line(text, clause.span) for text in own] for own in translation.helpers]
        flags = [f"{flag}=True" for flag in ("tabled", "certain") if getattr(procedure, flag)]
        decorator = f"@program.predicate({', '.join([quoted(key[0]), *flags * procedure.tabled])})"
        texts = definition(name, params, [line.text for line in body])
        spans = [procedure.span, *(line.span for line in body), procedure.span]
        return [[Line(decorator), *map(Line, texts, spans)], *helpers]

    def _parameter(self, clauses: Sequence[Clause], place: int) -> str:
        """The name of the variable that is first there, if no clause uses that name elsewhere."""
        heads = [(clause, clause.head[place + 1]) for clause in clauses]
        wish = next((c.names[a] for c, a in heads if type(a) is Var and a in c.names), "")
        key: Hashable = wish
        for clause, arg in heads:
            first = type(arg) is Var and not any(arg is x for x in clause.head[1 : place + 1])
            if wish in clause.names.values() and not (first and clause.names.get(arg) == wish):
                wish = ""
        return self._locals.name(key if wish else place, _capitalised(wish or f"arg{place + 1}"))

    def _row(self, clause: Clause) -> str:
        cells = [*map(self.constant, arguments(clause.head))]
        if choice := _evaluated(clause).choice:
            cells += self.constant(choice.law[1]), str(choice.number + 1)
        return f"({', '.join(cells)}{',' * (len(cells) == 1)})"


_WORDS = {"\\=": "differ", "==": "identical", "\\==": "distinct", "=..": "univ", "{}": "constrain"}
_WORDS |= {"@<": "precedes", "@>": "follows"}


def _capitalised(name: str) -> str:
    stem = re.sub(r"^[^A-Za-z]+", "", name) or "any"
    return stem[0].upper() + stem[1:]


def _is_row(clause: Clause) -> bool:
    choice = clause.choice
    single = choice is None or (type(choice.law) is tuple and choice.law[0] == "$heads")
    single = single and (choice is None or len(choice.heads) == 1)
    return type(clause.head) is not list and clause.body == "true" and single


def _evaluated(clause: Clause) -> Clause:
    """With numbers for the constant parameters of its law."""
    if clause.choice is None or not is_compound(law := clause.choice.law) or law[0] == "user":
        return clause
    parts = [law[0], *map(_constant, law[1:])]
    return replace(clause, choice=replace(clause.choice, law=type(law)(parts)))


def _constant(term: Term) -> Term:
    if type(term) is Whole or (type(term) is tuple and term[0] in ("+", "-", "*", "/")):
        with suppress(LogicError, AttributeError):
            return value(term)
    return term

"""The directives that declare something about a program."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from blogc.diagnostics import Span
from blogc.frontend.faults import Fault, shortened
from blogc.frontend.prolog.operators import CLAUSE, SHAPES
from blogc.frontend.prolog.statements import Syntax
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import Switch
from blogc.ir.terms import (
    CONS,
    NIL,
    Indicator,
    Term,
    has_functor,
    indicator,
    is_compound,
    operands,
    split_list,
)

_SETTERS = ("set_pita", "set_mc", "set_pitaind", "set_vit", "set_viterbi", "set_kbest")
_WITHOUT_EFFECT = frozenset(
    {"action", "mcaction", "discontiguous", "multifile", "meta_predicate", "module_transparent"}
    | {"public", "style_check", "set_prolog_flag", "use_rendering", "encoding", "true"}
)


@dataclass(slots=True)
class Declarations:
    syntax: Syntax = field(default_factory=Syntax)
    switches: list[Switch] = field(default_factory=list)
    settings: dict[str, Term] = field(default_factory=dict)
    dynamic: dict[Indicator, None] = field(default_factory=dict)
    tabled: set[Indicator] = field(default_factory=set)

    def declare(self, goal: Term, span: Span) -> bool:
        """Whether `goal`, which is callable, is such a directive."""
        match [goal] if type(goal) is str else goal:
            case ["op", priority, shape, names]:
                self._operators(priority, shape, names, span)
            case ["module", _, exports]:
                for export in items(exports):
                    if has_functor(export, "op", 3):
                        self.declare(export, span)
            case ["set_sw", name, law]:
                self.switches.append(Switch(name, law, span))
            case [setter, str(key), value] if setter in _SETTERS:
                self.settings[key] = value
            case ["unknown", value] | ["set_prolog_flag", "unknown", value]:
                self.settings["unknown"] = value
            case ["set_prolog_flag", "double_quotes", str(value)]:
                self.syntax.strings = value
            case ["dynamic" | "thread_local", *specifications]:
                self.dynamic |= dict.fromkeys(_indicators(specifications, span))
            case ["table", *specifications]:
                self.tabled.update(_indicators(specifications, span))
            case _:
                return indicator(goal)[0] in _WITHOUT_EFFECT
        return True

    def _operators(self, priority: Term, shape: Term, names: Term, span: Span) -> None:
        if type(priority) is not int or not 0 <= priority <= CLAUSE:
            raise Fault(f"an operator's priority is a whole number from 0 to {CLAUSE}", span)
        if shape not in SHAPES:
            raise Fault(f"an operator's type is one of {', '.join(SHAPES)}", span)
        for name in items(names):
            name = name[2] if has_functor(name, ":", 2) else name
            if type(name) is not str or name in (",", "|", "{}", ""):
                raise Fault(f"{shortened(write(name))} cannot be made an operator", span)
            self.syntax.operators.declare(priority, shape, name)


def items(term: Term) -> list[Term]:
    """Those of a list, or else the term alone."""
    return split_list(term)[0] if term == NIL or has_functor(term, CONS, 2) else [term]


def _indicators(specifications: list[Term], span: Span) -> Iterator[Indicator]:
    for term in (x for each in specifications for part in operands(each, ",") for x in items(part)):
        match term:
            case ["as", inner, _] | [":", _, inner]:
                yield from _indicators([inner], span)
            case ["/" | "//" as slash, str(name), int(arity)] if arity >= 0:
                yield name, arity + 2 * (slash == "//")
            case _ if is_compound(term) and term[0].isidentifier():
                yield indicator(term)
            case _:
                message = f"expected a predicate such as edge/2, not {shortened(write(term))}"
                raise Fault(message, span)

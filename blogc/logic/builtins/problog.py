"""ProbLog's own ways to collect answers and to look at clauses."""

from __future__ import annotations

from blogc.ir.rules import HEADS
from blogc.ir.terms import Term, copy, deref, indicator, is_compound, make_list, number, variant
from blogc.logic.arithmetic import value
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import items, written
from blogc.logic.builtins.control import call, lists
from blogc.logic.builtins.database import matching
from blogc.logic.builtins.table import builtin
from blogc.logic.scene import NOW, Goals


@builtin("all_or_none")
def all_or_none(template: Term, goal: Term, result: Term) -> Goals:
    """Like `findall`, with each answer once."""
    for found in lists(template, goal, NOW.scene.usual):
        if unify(result, make_list({variant(term, {}): term for term in found}.values())):
            yield


@builtin("try_call", *range(1, 9))
def try_call(goal: Term, *more: Term) -> Goals:
    """It fails if there is no such predicate."""
    if type(goal := deref(goal)) is str or is_compound(goal):
        name, arity = indicator(goal)
        if NOW.scene.machine.knows((name, arity + len(more))):
            yield from call(goal, *more)


@builtin("clause")
def clause_with_chance(head: Term, body: Term, chance: Term) -> Goals:
    for _, own in matching(head, body):
        law = own.choice and copy(own.choice.law)
        given = law[own.outcome + 1] if law and law[0] == HEADS else 1.0
        if unify(chance, number(float(value(given))) if type(law) is not list else copy(given)):
            yield


@builtin("join")
def join(separator: Term, parts: Term, whole: Term) -> bool:
    between, *words = (written(part, quoted=False) for part in (separator, *items(parts)))
    return unify(whole, between.join(words))

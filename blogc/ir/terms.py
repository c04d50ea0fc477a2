"""Prolog terms, as plain Python values.

An atom is a `str`, and a number an `int` or a `float`. A compound term is its name followed by its
arguments: a `tuple` if it is known to be ground, and else a `list`. So a ground term is compared
and hashed by Python itself, and is never copied. `compound` and `number` keep those rules.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

Term = Any
Indicator = tuple[str, int]
"""A predicate's name and arity."""
NIL = "[]"
CONS = "[|]"
MAX_PARTS = 4_000_000  # a term with more is taken to be cyclic


class Var:
    __slots__ = ("ref",)

    def __init__(self) -> None:
        self.ref: Term = None


class Whole(float):
    """A float with a whole value, which unlike Python's own is not equal to the integer."""

    __slots__ = ()
    __hash__ = float.__hash__

    def __eq__(self, other: object) -> bool:
        return not isinstance(other, int) and float(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other


@dataclass(frozen=True, slots=True)
class String:
    text: str


class Symbolic:
    """A number that depends on the world. Only a program that is being grounded meets one."""

    __slots__ = ()


class Ungroundable(Exception):
    """The goal has no ground program that is finite and small, so it is resolved in each world."""


def number(value: Any) -> Term:
    """The term for a result of arithmetic."""
    return Whole(value) if type(value) is float and value.is_integer() else value


def deref(term: Term) -> Term:
    while type(term) is Var and term.ref is not None:
        term = term.ref
    return term


def compound(*parts: Term) -> Term:
    """The term with this name and these arguments."""
    for part in parts:
        if type(part) is Var or type(part) is list:
            break
    else:
        return parts
    known = []
    ground = True
    for part in parts:
        while type(part) is Var and part.ref is not None:
            part = part.ref
        ground = ground and type(part) is not Var and type(part) is not list
        known.append(part)
    return tuple(known) if ground else known


def is_compound(term: Term) -> bool:
    return type(term) is tuple or type(term) is list


def has_functor(term: Term, name: str, arity: int) -> bool:
    return is_compound(term) and term[0] == name and len(term) == arity + 1


def indicator(goal: Term) -> Indicator:
    """Of an atom or a compound term."""
    return (goal, 0) if type(goal) is str else (goal[0], len(goal) - 1)


def arguments(goal: Term) -> Sequence[Term]:
    return () if type(goal) is str else goal[1:]


def make_list(items: Iterable[Term], tail: Term = NIL) -> Term:
    for item in reversed([*items]):
        ground = type(tail) is tuple and type(item) is not Var and type(item) is not list
        tail = (CONS, item, tail) if ground else compound(CONS, item, tail)
    return tail


def split_list(term: Term) -> tuple[list[Term], Term]:
    """A list's items, and what ends it: `NIL` unless it is partial or no list at all."""
    items = []
    while has_functor(term := deref(term), CONS, 2):
        items.append(deref(term[1]))
        term = term[2]
        if len(items) > MAX_PARTS:
            raise RecursionError
    return items, term


def operands(term: Term, name: str) -> list[Term]:
    """The parts of a chain of one binary operator, such as a conjunction."""
    found, pending = [], [term]
    while pending:
        if has_functor(term := deref(pending.pop()), name, 2):
            pending += term[2], term[1]
        else:
            found.append(term)
    return found


def chain(name: str, parts: Sequence[Term], empty: Term = "true") -> Term:
    """The inverse of `operands`."""
    term = parts[-1] if parts else empty
    for part in reversed(parts[:-1]):
        term = compound(name, part, term)
    return term


def variables(term: Term) -> list[Var]:
    """The unbound ones, in the order in which they first occur."""
    found: dict[Var, None] = {}
    pending = [term]
    for _ in range(MAX_PARTS):
        if not pending:
            return [*found]
        if type(term := deref(pending.pop())) is Var:
            found[term] = None
        elif type(term) is list:
            pending += term[:0:-1]
    raise RecursionError


def substitute(term: Term, renaming: dict[Var, Term]) -> Term:
    """A copy that no later binding or backtracking changes. `renaming` gains its new variables."""
    while type(term) is Var:
        if term.ref is None:
            if term not in renaming:
                renaming[term] = Var()
            return renaming[term]
        term = term.ref
    if type(term) is not list:
        return term
    parts = []
    ground = True
    for part in term:
        if type(part) is Var or type(part) is list:
            part = substitute(part, renaming)
            ground = ground and type(part) is not Var and type(part) is not list
        parts.append(part)
    return tuple(parts) if ground else parts


def copy(term: Term) -> Term:
    return substitute(term, {})


def variant(term: Term, seen: dict[Var, Term]) -> Term:
    """A key that is equal for terms that differ only in their variables, which `seen` gains."""
    while type(term) is Var:
        if term.ref is None:
            return seen.setdefault(term, (None, len(seen)))
        term = term.ref
    if type(term) is not list:
        return term
    parts = []
    for part in term:
        parts.append(variant(part, seen) if type(part) is Var or type(part) is list else part)
    return tuple(parts)

"""Reading the arguments of a built-in, refusing wrong ones, and giving answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from blogc.ir.terms import (
    NIL,
    Symbolic,
    Term,
    Ungroundable,
    Var,
    compound,
    deref,
    has_functor,
    is_compound,
    split_list,
)
from blogc.logic import effort
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.errors import LogicError

MAX_ITEMS = 1_000_000
MAX_CHARACTERS = 10_000_000
MAX_SUBTERMS = 5_000_000
SHOWN_CHARACTERS = 60


def error(message: str, *formal: Term, help: str = "") -> LogicError:
    """With the ISO term whose name and arguments are `formal`."""
    term = compound(*formal) if len(formal) > 1 else formal[0]
    return LogicError(message, compound("error", term, Var()), help=help)


def wrong(term: Term, kind: str, words: str = "", *, formal: str = "type_error") -> LogicError:
    """For a `term` that is not a `kind`, which a user knows as `words`."""
    words = words or f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"
    if is_unbound(term):
        return error(f"expected {words}, but found an unbound variable", "instantiation_error")
    text = written(term)
    shown = text[:SHOWN_CHARACTERS] + "..." * (len(text) > SHOWN_CHARACTERS)
    return error(f"expected {words}, but found {shown}", formal, kind, term)


def out_of_range(term: Term, kind: str, words: str) -> LogicError:
    return wrong(term, kind, words, formal="domain_error")


def limit_items(count: int) -> int:
    return _limit(count, MAX_ITEMS, "items")


def limit_characters(count: int) -> int:
    return _limit(count, MAX_CHARACTERS, "characters")


def _limit(count: int, most: int, unit: str) -> int:
    if count > most:
        raise error(f"the result would have more than {most:,} {unit}", "resource_error", "memory")
    return count


def known(term: Term) -> Term:
    """`term`, dereferenced, unless it depends on the world."""
    if isinstance(term := deref(term), Symbolic):
        raise Ungroundable("a built-in needs the value of a random number")
    return term


def subterms(term: Term) -> Iterator[Term]:
    """`term` and all its parts, from left to right. None may depend on the world."""
    pending = [term]
    for _ in range(MAX_SUBTERMS):
        yield (term := known(pending.pop()))
        if is_compound(term):
            pending += term[:0:-1]
        if not pending:
            return
    raise error("a term is cyclic, or too large to go through", "resource_error", "memory")


def written(term: Term, *, quoted: bool = True) -> str:
    from blogc.frontend.prolog.writer import write

    for _ in subterms(term):
        pass
    return write(term, quoted=quoted)


def is_unbound(term: Term) -> bool:
    return type(deref(term)) is Var


def integer(term: Term) -> int:
    if type(term := deref(term)) is not int:
        raise wrong(term, "integer")
    return term


def natural(term: Term) -> int:
    if (count := integer(term)) < 0:
        raise out_of_range(count, "not_less_than_zero", "an integer that is not negative")
    return count


def real(term: Term) -> Any:
    """An int or a plain float."""
    if not isinstance(term := deref(term), int | float):
        raise wrong(term, "number")
    return term if type(term) is int else float(term)


def items(term: Term) -> list[Term]:
    found, end = split_list(term)
    if found and type(end) is Var:
        raise error("expected a list, but its end is unbound", "instantiation_error")
    if known(end) != NIL:
        raise wrong(term, "list")
    return found


def pair(term: Term) -> tuple[Term, Term]:
    if not has_functor(term := deref(term), "-", 2):
        raise wrong(term, "pair", "a pair such as Key-Value")
    return deref(term[1]), deref(term[2])


def answers(term: Term, candidates: Iterable[Term]) -> Iterator[None]:
    """Unifies `term` with each candidate in turn."""
    start = mark()
    for candidate in candidates:
        effort.tick()
        if unify(term, candidate):
            yield
        undo(start)

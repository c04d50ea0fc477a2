"""Testing the type of a term, taking it apart and building it."""

from __future__ import annotations

from collections.abc import Iterator

from blogc.ir.terms import (
    NIL,
    String,
    Symbolic,
    Term,
    Var,
    compound,
    copy,
    deref,
    is_compound,
    make_list,
    split_list,
    variables,
)
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import (
    answers,
    integer,
    is_unbound,
    items,
    known,
    limit_items,
    natural,
    out_of_range,
    wrong,
)
from blogc.logic.builtins.table import builtin
from blogc.logic.errors import ProgramFault

builtin("var")(is_unbound)
builtin("nonvar")(lambda term: type(deref(term)) is not Var)
builtin("compound")(lambda term: is_compound(deref(term)))
builtin("atomic")(lambda term: type(deref(term)) not in (Var, tuple, list))
builtin("number")(lambda term: isinstance(deref(term), int | float | Symbolic))
builtin("integer")(lambda term: type(known(term)) is int)
builtin("float")(lambda term: isinstance(known(term), float))
builtin("string")(lambda term: type(deref(term)) is String)
builtin("ground")(lambda term: not variables(term))
builtin("copy_term")(lambda term, result: unify(result, copy(term)))
builtin("term_variables")(lambda term, found: unify(found, make_list(variables(term))))


@builtin("atom")
def _is_atom(term: Term) -> bool:
    return type(term := deref(term)) is str and term != NIL


@builtin("callable")
def _is_callable(term: Term) -> bool:
    return _is_atom(term) or is_compound(deref(term))


@builtin("is_list")
def _is_list(term: Term) -> bool:
    return type(end := split_list(term)[1]) is str and end == NIL


def _parts(term: Term) -> Term:
    return term if is_compound(term) else (term,)


def _build(name: Term, args: list[Term]) -> Term:
    if type(name := deref(name)) is Var or is_compound(name) or (args and type(name) is not str):
        raise wrong(name, "atom", "an atom as the name of a term")
    return compound(name, *args) if args else name


@builtin("functor")
def _functor(term: Term, name: Term, arity: Term) -> bool:
    if type(term := deref(term)) is Var:
        return unify(term, _build(name, [Var() for _ in range(limit_items(natural(arity)))]))
    return unify(name, _parts(term)[0]) and unify(arity, len(_parts(term)) - 1)


@builtin("=..")
def _univ(term: Term, parts: Term) -> bool:
    if type(term := deref(term)) is not Var:
        return unify(parts, make_list(_parts(term)))
    if not (found := items(parts)):
        raise out_of_range(parts, "non_empty_list", "a list of a name and its arguments")
    return unify(term, _build(found[0], found[1:]))


@builtin("arg")
def _arg(place: Term, term: Term, argument: Term) -> Iterator[None]:
    if not is_compound(term := deref(term)):
        raise wrong(term, "compound", "a compound term")
    if is_unbound(place):
        yield from answers(["-", place, argument], (["-", n, term[n]] for n in range(1, len(term))))
    elif 0 < (n := integer(place)) < len(term) and unify(argument, term[n]):
        yield


@builtin("numbervars", 1, 3)
def _numbervars(term: Term, start: Term = 0, end: Term = None) -> bool:
    first, free = integer(start), variables(term)
    named = all(unify(var, ("$VAR", n)) for n, var in enumerate(free, first))
    return named and (end is None or unify(end, first + len(free)))


@builtin("$reads_dict", 0)
def reads_dict() -> bool:
    help = "ask for a chart of histogram/2 or density/2 as it is, or for the samples"
    raise ProgramFault("this clause reads a field of a dict, which only SWI-Prolog has", help=help)

"""Predicates that read and change the clauses. A change lasts until its world or its goal ends."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from blogc.diagnostics import NOWHERE, ModelError
from blogc.frontend import prolog
from blogc.ir.rules import Clause
from blogc.ir.terms import (
    Term,
    Var,
    arguments,
    copy,
    deref,
    has_functor,
    indicator,
    is_compound,
)
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.builtins.arguments import answers, wrong
from blogc.logic.builtins.table import builtin
from blogc.logic.effort import tick
from blogc.logic.errors import LogicError
from blogc.logic.procedures import Procedure
from blogc.logic.scene import NOW, Goals


def matching(head: Term, body: Term) -> Iterator[tuple[Procedure, Clause]]:
    start, procedures = mark(), NOW.scene.machine.procedures
    if type(head := deref(head)) is Var:
        found = [(procedure, procedure.clauses) for procedure in procedures.values()]
    elif type(head) is str or is_compound(head):
        named = procedures.get(indicator(head))
        found = [(named, named.candidates(arguments(head)))] if named else []
    else:
        raise wrong(head, "callable", "the head of a clause")
    for procedure, clauses in found:
        for own in clauses:
            if unify([":-", head, body], copy([":-", own.head, own.body])):
                yield procedure, own
            undo(start)


@builtin("clause")
def clause(head: Term, body: Term) -> Goals:
    yield from matching(head, body)


@builtin("current_predicate")
def current_predicate(name: Term) -> Goals:
    own = NOW.scene.machine.procedures
    yield from answers(name, [("/", *each) for each in own if own[each].clauses])


def _change(procedure: Procedure, clauses: Sequence[Clause]) -> None:
    scene = NOW.scene
    if procedure not in scene.changed:
        scene.changed.add(procedure)
        scene.on_leaving(partial(_restore, procedure, procedure.clauses, procedure.certain))
    tick(len(clauses) // 1000)
    procedure.replace(clauses)
    procedure.certain, procedure.code = False, None
    scene.machine.changed()
    for key in [key for key, entry in scene.tables.items() if entry.complete]:
        del scene.tables[key]


def _restore(procedure: Procedure, clauses: Sequence[Clause], certain: bool) -> None:
    procedure.replace(clauses)
    procedure.certain = certain
    NOW.scene.machine.changed()


def _add(term: Term, *, first: bool) -> bool:
    machine = NOW.scene.machine
    try:
        clauses = prolog.clauses_of(copy(term), NOWHERE, {}, machine.next_choice)
    except ModelError as error:
        raise LogicError(error.diagnostics[0].message) from None
    if any(own.choice for own in clauses):
        NOW.scene.on_leaving(partial(setattr, machine, "next_choice", machine.next_choice))
        machine.next_choice += 1
    if any(own.choice or own.body != "true" for own in clauses):  # callers may now be uncertain
        for procedure in machine.procedures.values():
            if procedure.certain:
                NOW.scene.on_leaving(partial(setattr, procedure, "certain", True))
                procedure.certain = False
    for own in clauses:
        if (name := indicator(own.head)) not in machine.procedures:
            machine.procedures[name] = Procedure(machine, name, [])
        old = (procedure := machine.procedures[name]).clauses
        procedure.tabled |= own.body != "true"
        _change(procedure, [own, *old] if first else [*old, own])
    return True


@builtin("assert", effects=True)
@builtin("assertz", effects=True)
def assertz(term: Term) -> bool:
    return _add(term, first=False)


@builtin("asserta", effects=True)
def asserta(term: Term) -> bool:
    return _add(term, first=True)


@builtin("retract", effects=True)
def retract(term: Term) -> Goals:
    term = deref(term)
    for procedure, own in matching(*term[1:] if has_functor(term, ":-", 2) else (term, "true")):
        if own in procedure.clauses:
            NOW.scene.effect()
            _change(procedure, [other for other in procedure.clauses if other is not own])
            yield


@builtin("retractall", effects=True)
def retractall(head: Term) -> bool:
    if type(deref(head)) is Var:
        raise wrong(head, "callable", "the head of a clause")
    if found := [*matching(head, Var())]:
        procedure, gone = found[0][0], {own for _, own in found}
        _change(procedure, [own for own in procedure.clauses if own not in gone])
    return True

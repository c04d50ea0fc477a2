"""Predicates that call goals."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from blogc.ir.circuit import TRUE, Ref
from blogc.ir.terms import (
    NIL,
    Term,
    Var,
    arguments,
    compound,
    copy,
    deref,
    has_functor,
    indicator,
    is_compound,
    make_list,
    number,
    variables,
    variant,
)
from blogc.logic.arithmetic import value
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.builtins.arguments import limit_items, written, wrong
from blogc.logic.builtins.comparison import order_key
from blogc.logic.builtins.table import builtin
from blogc.logic.effort import tick
from blogc.logic.errors import LogicError, ProgramFault
from blogc.logic.scene import NOW, Goals, Mode
from blogc.logic.support import branch, no


@builtin("call", *range(1, 9))
@builtin("db", 1)
@builtin("~=", 2)
def call(goal: Term, *more: Term) -> Goals:
    if more:
        if not (type(goal := deref(goal)) is str or is_compound(goal)):
            raise wrong(goal, "callable", "a goal")
        goal = [indicator(goal)[0], *arguments(goal), *more]
    tick()
    yield from NOW.scene.machine.call(goal)


@builtin("^")
@builtin(":")
def some(_: Term, goal: Term) -> Goals:
    """There are no modules to tell apart."""
    yield from call(goal)


@builtin("phrase", 2, 3)
def phrase(body: Term, words: Term, rest: Term = NIL) -> Goals:
    yield from call(body, words, rest)


@builtin("once")
def once(goal: Term) -> Goals:
    yield from filter(None, branch(call(goal)))


@builtin("ignore")
def ignore(goal: Term) -> Goals:
    yield from branch(call(goal))


@builtin("repeat")
def repeat() -> Goals:
    start = mark()
    while True:
        tick()
        yield
        undo(start)


@builtin("forall")
def forall(condition: Term, action: Term) -> Goals:
    yield from no(None for _ in call(condition) for _ in no(call(action)))


@builtin("throw")
def throw(ball: Term) -> bool:
    raise LogicError(f"nothing caught {written(ball)}", copy(ball))


@builtin("catch")
def catch(goal: Term, catcher: Term, recovery: Term) -> Goals:
    start, scene = mark(), NOW.scene
    try:
        for _ in call(goal):
            if scene.symbolic:
                break
            yield
        if scene.symbolic:
            scene.effect()  # arithmetic on a random number may fail in some worlds
    except LogicError as error:
        if isinstance(error, ProgramFault):
            raise
        if scene.usual is Mode.LOCAL:
            scene.effect()  # it may have been thrown in only some worlds
        undo(start)
        if not unify(catcher, error.term or compound("error", error.message, Var())):
            raise
    else:
        return
    yield from call(recovery)


def lists(template: Term, goal: Term, mode: Mode = Mode.ORDERED) -> Iterator[list[Term]]:
    """All the answers. While grounding, each list that they may make, on its assumption."""
    scene = NOW.scene
    found = scene.solutions(template, call(goal), mode)
    limit_items(len(found))
    doubts = [*dict.fromkeys(condition for _, condition in found if condition != TRUE)]
    for holding in _subsets(doubts, {TRUE}):
        tick(len(found))
        yield [term for term, condition in found if condition in holding]


def _subsets(conditions: list[Ref], holding: set[Ref], first: int = 0) -> Iterator[set[Ref]]:
    if first == len(conditions):
        yield holding
        return
    scene, start, condition = NOW.scene, mark(), conditions[first]
    for own, more in ((condition, {condition}), (scene.negation(condition), set())):
        if scene.assume(own):
            yield from _subsets(conditions, holding | more, first + 1)
        undo(start)


@builtin("findall", 3, 4)
def findall(template: Term, goal: Term, result: Term, tail: Term = NIL) -> Goals:
    for found in lists(template, goal):
        if unify(result, make_list(found, tail)):
            yield


def _bags(template: Term, goal: Term, mode: Mode) -> Iterator[list[Term]]:
    """One for each value of the goal's free variables, which it binds."""
    bound = variables(template)
    while has_functor(goal := deref(goal), "^", 2):
        bound, goal = bound + variables(goal[1]), goal[2]
    witness = compound("free", *(var for var in variables(goal) if var not in bound))
    for found in lists(["-", witness, template], goal, mode):
        groups: dict[Hashable, list[Term]] = {}
        for pair in sorted(found, key=lambda pair: order_key(pair[1])):
            groups.setdefault(variant(pair[1], {}), []).append(pair)
        start = mark()
        for pairs in groups.values():
            if all(unify(witness, pair[1]) for pair in pairs):
                yield [pair[2] for pair in pairs]
            undo(start)


def as_set(terms: list[Term]) -> list[Term]:
    ordered = sorted(((order_key(term), term) for term in terms), key=lambda pair: pair[0])
    return [term for at, (key, term) in enumerate(ordered) if not at or key != ordered[at - 1][0]]


@builtin("bagof")
def bagof(template: Term, goal: Term, result: Term) -> Goals:
    for bag in _bags(template, goal, Mode.ORDERED):
        if unify(result, make_list(bag)):
            yield


@builtin("setof")
def setof(template: Term, goal: Term, result: Term) -> Goals:
    for bag in _bags(template, goal, NOW.scene.usual):
        if unify(result, make_list(as_set(bag))):
            yield


@builtin("aggregate_all")
def aggregate_all(kind: Term, goal: Term, result: Term) -> Goals:
    kind = deref(kind)
    name, template = ("count", 0) if kind == "count" else (None, None)
    if is_compound(kind) and len(kind) == 2:
        name, template = kind
    if name not in _AGGREGATES:
        raise wrong(kind, "aggregate", "count, or sum, max, min, bag or set of a term")
    for found in lists(template, goal):
        if (found or name not in ("max", "min")) and unify(result, _AGGREGATES[name](found)):
            yield


_AGGREGATES: dict[Any, Any] = {
    "count": len,
    "sum": lambda found: number(sum(map(value, found))),
    "max": lambda found: number(max(map(value, found))),
    "min": lambda found: number(min(map(value, found))),
    "bag": make_list,
    "set": lambda found: make_list(as_set(found)),
}

"""What compiled clauses call, here and in an emitted Pyro or NumPyro program."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

from blogc.ir.circuit import FALSE, TRUE, Ref
from blogc.ir.terms import String, Ungroundable, Var, Whole, compound, make_list, number
from blogc.logic.arithmetic import FUNCTIONS, value
from blogc.logic.bindings import WATCHERS, mark, undo, unify
from blogc.logic.laws import choose
from blogc.logic.scene import NOW, Goals, Mode

__all__ = [
    "FUNCTIONS",
    "String",
    "Var",
    "Whole",
    "at_most",
    "branch",
    "choose",
    "compound",
    "cut",
    "equal",
    "less",
    "make_list",
    "mark",
    "no",
    "number",
    "soft_branch",
    "undo",
    "unify",
    "value",
]


def no(goals: Goals) -> Goals:
    """Negation as failure."""
    scene = NOW.scene
    outer, scene.oldest = scene.oldest, math.inf
    try:
        proofs, provisional = scene.proofs(goals), scene.oldest < math.inf
    finally:
        scene.oldest = min(outer, scene.oldest)
    if proofs != [TRUE] and scene.assume(scene.unless(proofs, provisional)):
        yield


def branch(goals: Goals, *, soft: bool = False) -> Iterator[bool]:
    """The test of an if-then-else: True with its first answer's bindings, or else False."""
    scene, start = NOW.scene, mark()
    earlier: list[Ref] = []
    goals, provisional = scene.under(Mode.STREAM, goals), False
    while True:
        outer, scene.oldest = scene.oldest, math.inf
        try:
            ended = next(goals, scene) is scene
            provisional = provisional or scene.oldest < math.inf
        finally:
            scene.oldest = min(outer, scene.oldest)
        if ended:
            break
        if (condition := scene.condition(start)) == FALSE:
            continue
        inner = mark()
        if soft or scene.assume(scene.unless(earlier, False)):
            yield True
        if condition == TRUE and not soft:
            return
        undo(inner)
        earlier = [scene.formulas.either([*earlier, condition])]
    undo(start)
    if TRUE not in earlier and scene.assume(scene.unless(earlier, provisional)):
        yield False


def soft_branch(goals: Goals) -> Iterator[bool]:
    """The test of `*->`, which is True with each of its answers."""
    return branch(goals, soft=True)


def cut(start: int) -> None:
    """Called at a cut. The clause then drops its alternatives by returning."""
    if NOW.scene.assumed:
        NOW.scene.cut(start)


def equal(a: Any, b: Any) -> bool:
    return a == b or (bool(WATCHERS) and WATCHERS[-1](a, b))


def _comparison(name: str, test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(a: Any, b: Any) -> bool:
        try:
            return test(a, b)
        except Ungroundable:
            return NOW.scene.compare(name, a, b)  # type: ignore[attr-defined, no-any-return]

    return compare


less = _comparison("<", operator.lt)
at_most = _comparison("=<", operator.le)

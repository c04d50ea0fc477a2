"""Unification, and the trail by which backtracking undoes it.

Whoever has another alternative takes a `mark` before the first and calls `undo` before the next.
Nothing else cleans up: not a failed unification, nor a goal that has run out of answers.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from blogc.ir.terms import Term, Var

TRAIL: list[Any] = []
"""Bound variables, and other changes that are undone by setting their `ref` to None."""
WAKERS: list[Callable[[], bool]] = []
"""While constraints are waiting, what to call after each binding."""
WATCHERS: list[Callable[[Term, Term], bool]] = []
"""While evidence may meet a drawn real number, what to show ground terms that differ."""

mark: Callable[[], int] = partial(len, TRAIL)


def undo(start: int) -> None:
    while len(TRAIL) > start:
        TRAIL.pop().ref = None


class OnBacktracking:
    """An entry of the trail that calls a function when it is undone."""

    __slots__ = ("_restore",)

    def __init__(self, restore: Callable[[], object]) -> None:
        self._restore = restore
        TRAIL.append(self)

    ref = property(fset=lambda self, _: self._restore())


def unify(a: Term, b: Term) -> bool:
    while True:
        while type(a) is Var and a.ref is not None:
            a = a.ref
        while type(b) is Var and b.ref is not None:
            b = b.ref
        if a is b:
            return True
        if type(b) is Var:
            a, b = b, a
        if type(a) is Var:
            a.ref = b
            TRAIL.append(a)
            return not WAKERS or WAKERS[-1]()
        if type(a) is not list:
            if type(b) is not list:
                return a == b or (bool(WATCHERS) and WATCHERS[-1](a, b))
            a, b = b, a
        if (type(b) is not tuple and type(b) is not list) or a[0] != b[0] or len(a) != len(b):
            return False
        for place in range(1, len(a) - 1):
            if not unify(a[place], b[place]):
                return False
        a, b = a[-1], b[-1]

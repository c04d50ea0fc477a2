"""Linear constraints, `{Y =:= S + E}`. Each waits until it has one unknown, or none."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from blogc.ir.terms import Symbolic, Term, Var, deref, is_compound, number, operands, variables
from blogc.logic.arithmetic import value
from blogc.logic.bindings import WAKERS, OnBacktracking, unify
from blogc.logic.builtins.arguments import written, wrong
from blogc.logic.builtins.table import builtin
from blogc.logic.errors import ProgramFault
from blogc.logic.laws import Solved
from blogc.logic.scene import NOW
from blogc.logic.support import at_most, less

EQUAL = ("=", "=:=")
TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "<": less,
    "=<": at_most,
    "<=": at_most,
    "=\\=": lambda a, b: not _close(a, b),
}
TESTS |= {">": lambda a, b: less(b, a), ">=": lambda a, b: at_most(b, a)}
Linear = tuple[dict[Var, Any], Any]
"""Each unknown's coefficient, and a constant."""


class _Store:
    """Those that wait. It takes no part in a binding that it makes itself."""

    def __init__(self) -> None:
        self.waiting: tuple[Term, ...] = ()
        self._busy = False

    def __call__(self) -> bool:
        return self._busy or self.solve(self.waiting)

    def solve(self, constraints: tuple[Term, ...]) -> bool:
        self._busy = True
        try:
            while True:
                left = []
                for constraint in constraints:
                    if (holds := _attempt(constraint)) is None:
                        left.append(constraint)
                    elif not holds:
                        return False
                if len(left) == len(constraints):
                    break
                constraints = tuple(left)
        finally:
            self._busy = False
        if constraints is not self.waiting:
            OnBacktracking(partial(self._keep, self.waiting))
            self._keep(constraints)
        return True

    def _keep(self, waiting: tuple[Term, ...]) -> None:
        self.waiting, WAKERS[:] = waiting, [self] * bool(waiting)


@builtin("{}")
def post(constraints: Term) -> bool:
    new = operands(constraints, ",")
    for each in new:
        if not (is_compound(each) and len(each) == 3 and each[0] in (*EQUAL, *TESTS)):
            raise wrong(each, "constraint", "an equation or a comparison")
    store: Any = WAKERS[-1] if WAKERS else _Store()
    return store.solve((*store.waiting, *new))  # type: ignore[no-any-return]


def check_solved() -> None:
    """An answer that leaves a constraint waiting may not be one."""
    if WAKERS:
        store: Any = WAKERS[-1]
        raise ProgramFault(
            f"the constraint {{{written(store.waiting[0])}}} is left unsolved",
            help="an equation must end with one unknown, in which it is linear, and a "
            "comparison with none",
        )


def _attempt(constraint: Term) -> bool | None:
    """None if it must wait."""
    name, left, right = constraint
    unknowns = variables(constraint)
    if not unknowns:
        if name not in EQUAL:
            return TESTS[name](value(left), value(right))
        if not (equal := _close(value(left), value(right))):
            NOW.scene.unsatisfied()
        return equal
    if name not in EQUAL or len(unknowns) > 1 or not (form := _linear(["-", left, right])):
        return None
    (unknown,), (coefficients, constant) = unknowns, form
    if (factor := coefficients[unknown]) == 0:
        return _close(constant, 0)
    solution = -constant if factor == 1 else constant if factor == -1 else -constant / factor
    if (slope := _slope(constraint, unknown)) is None:
        return unify(
            unknown, solution if isinstance(solution, Symbolic) else number(solution + 0.0)
        )
    if isinstance(solution, Symbolic):
        return unify(unknown, solution.sloping(slope))  # type: ignore[attr-defined]
    solved = Solved(solution)
    solved.slope = slope
    return unify(unknown, solved)


def _close(a: Any, b: Any) -> bool:
    return a is b or math.isclose(a, b, rel_tol=1e-10, abs_tol=1e-10)


def _slope(equation: Term, unknown: Var) -> float | None:
    """How fast the unknown changes with the observed number, if the equation holds that.

    It is a side by itself, or what an earlier constraint made of it, or else the last observed.
    """
    if not (given := NOW.scene.given):
        return None
    found = [
        (len(path) == 1, isinstance(leaf, Solved | Symbolic), given.get(leaf, 0), path, leaf)
        for path, leaf in _numbers(equation)
        if getattr(leaf, "slope", None)
        or (not isinstance(leaf, Solved | Symbolic) and leaf in given)
    ]
    for *_, path, leaf in sorted(found, key=lambda each: each[:3], reverse=True):
        _, left, right = _replaced(equation, path, observed := Var())
        if (form := _linear(["-", left, right])) and (rate := form[0][observed] / form[0][unknown]):
            return float(abs(rate)) * (getattr(leaf, "slope", None) or 1.0)
    if any(isinstance(leaf, float) for *_, leaf in found):
        raise ProgramFault("an equation must be linear in the number that the evidence gives it")
    return None


def _numbers(term: Term, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Term]]:
    if is_compound(term := deref(term)):
        for place in range(1, len(term)):
            yield from _numbers(term[place], (*path, place))
    elif isinstance(term, int | float | Symbolic):
        yield path, term


def _replaced(term: Term, path: tuple[int, ...], new: Term) -> Term:
    if not path:
        return new
    parts = [*deref(term)]
    parts[path[0]] = _replaced(parts[path[0]], path[1:], new)
    return parts


def _linear(term: Term) -> Linear | None:
    if type(term := deref(term)) is Var:
        return {term: 1}, 0
    if not variables(term):
        return {}, value(term)
    name, parts = term[0], [_linear(part) for part in term[1:]]
    if name not in ("+", "-", "*", "/") or None in parts:
        return None
    forms: Any = [({}, 0), *parts][-2:]
    (first, a), (second, b) = forms
    if name in ("+", "-"):
        sign = 1 if name == "+" else -1
        merged = {var: first.get(var, 0) + sign * second.get(var, 0) for var in first | second}
        return merged, a + b if name == "+" else a - b
    if len(parts) < 2 or (second and (first or name == "/")):
        return None
    if name == "/":
        return {var: c / b for var, c in first.items()}, a / b
    return {var: c * (b if first else a) for var, c in (first or second).items()}, a * b

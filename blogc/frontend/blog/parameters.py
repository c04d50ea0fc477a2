"""Checks the parameters of distributions, as far as they are the same in every world."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

from blogc import ir
from blogc.analysis.constants import Folder
from blogc.frontend.faults import Fault
from blogc.library.distributions import DISTRIBUTIONS


def check(family: ir.Family, folder: Folder) -> None:
    for draw in _reachable_draws(family.body, folder):
        if draw.distribution == "Categorical":
            _check_weights(draw, folder)
        elif (entry := DISTRIBUTIONS[draw.distribution]).params and not entry.packed:
            _check_numbers(draw, [_number(arg, folder) for arg in draw.args])


def _constant(expr: ir.Expr, folder: Folder) -> ir.Const | None:
    try:
        folded = expr if isinstance(expr, ir.Const) else folder.fold(expr)
    except (RecursionError, KeyError):  # too long to fold, or uses a function that has a fault
        return None
    return folded if isinstance(folded, ir.Const) else None


def _number(expr: ir.Expr, folder: Folder) -> float | None:
    if (constant := _constant(expr, folder)) is None:
        return None
    if not isinstance(constant.value, int | float):
        raise Fault("a distribution's parameter cannot be null", expr.span)
    return constant.value


def _reachable_draws(body: ir.Expr, folder: Folder) -> Iterator[ir.Draw]:
    """The draws, but for those behind a constant test that never lets a world get there."""
    pending = [body]
    while pending:
        match node := pending.pop():
            case ir.Draw():
                yield node
            case ir.If():
                test = _constant(node.test, folder)
                options = ((False, node.orelse), (True, node.then))
                pending += (branch for value, branch in options if not test or test.value is value)
            case ir.Case():
                subjects = [_constant(subject, folder) for subject in node.subjects]
                for arm in reversed(node.arms):
                    pairs = zip(subjects, arm.keys, strict=True)
                    if all(not subject or subject.value == key.value for subject, key in pairs):
                        pending.append(arm.result)


def _check_weights(draw: ir.Draw, folder: Folder) -> None:
    weights = draw.args[1]
    assert isinstance(weights, ir.Collection)
    message = f"invalid parameters for Categorical: {DISTRIBUTIONS['Categorical'].requirement}"
    numbers = [_number(weight, folder) for weight in weights.items]
    for weight, number in zip(weights.items, numbers, strict=True):
        if number is not None and not 0.0 <= number < math.inf:
            raise Fault(message, weight.span)
    if all(number == 0.0 for number in numbers):
        raise Fault(message, draw.span)


def _check_numbers(draw: ir.Draw, numbers: Sequence[float | None]) -> None:
    """The known parameters are at fault if no trial values of the others make them valid."""
    entry = DISTRIBUTIONS[draw.distribution]
    known = [number for number in numbers if number is not None]
    trials = [0.5, 1, 2, *(x + sign * (abs(x) + 1) for x in known for sign in (0, 1, -1)), 1e300]
    choices = [trials if number is None else [number] for number in numbers]
    if not any(entry.valid(*values) for values in itertools.product(*choices)):
        given = (
            f"{p} is {x:g}" for p, x in zip(entry.params, numbers, strict=True) if x is not None
        )
        message = f"invalid parameters for {draw.distribution}: {entry.requirement}"
        raise Fault(message, draw.span, f"here {', '.join(given)}")
    if draw.distribution == "UniformInt" and draw.type is not ir.INTEGER and (numbers[0] or 0) < 0:
        raise Fault(f"a {draw.type} cannot be negative", draw.args[0].span)

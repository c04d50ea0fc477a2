"""The mean and the spread of a list of samples."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from blogc.ir.terms import CONS, NIL, Term, has_functor, make_list, number
from blogc.logic.arithmetic import FUNCTIONS, value
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import error, items, known, out_of_range, pair
from blogc.logic.builtins.table import builtin

FAILURES = (NIL, "failure")
"""What stands for the value in a sample where the goal had no answer."""
Sample = tuple[Term, Any]
"""A value and its weight."""
Statistic = Callable[[list[Sample]], Any]
_add, _times, _divide = (FUNCTIONS[name, 2] for name in "+*/")


def finite(term: Term) -> Any:
    x = known(value(term))
    if not math.isfinite(FUNCTIONS["float", 1](x)):
        raise out_of_range(x, "finite_number", "a finite number")
    return x


def weight(term: Term) -> Any:
    if (x := finite(term)) < 0:
        raise out_of_range(number(x), "not_less_than_zero", "a weight that is not negative")
    return x


def samples(term: Term) -> list[Sample]:
    """From values or `Value-Weight` pairs, without the failures and those of no weight."""
    pairs = [pair(item) if has_functor(item, "-", 2) else (item, 1) for item in items(term)]
    found = [(x, w) for x, given in pairs if (w := weight(given)) and known(x) not in FAILURES]
    if not found:
        problem = "every sample failed or has no weight" if pairs else "there are no samples"
        raise error(problem, "domain_error", "samples", term)
    return found


def total(numbers: list[Any]) -> Any:
    result = 0
    for x in numbers:
        result = _add(result, x)
    return result


def _mean(data: list[Sample]) -> Any:
    return _divide(total([_times(x, w) for x, w in data]), total([w for _, w in data]))


def _variance(data: list[Sample]) -> Any:
    mean = _mean(data)
    return _mean([(_times(x - mean, x - mean), w) for x, w in data])


def _deviation(data: list[Sample]) -> Any:
    return FUNCTIONS["sqrt", 1](_variance(data))


def _elementwise(statistic: Statistic, data: list[Sample]) -> Term:
    if not any(has_functor(x, CONS, 2) for x, _ in data):
        return number(statistic([(finite(x), w) for x, w in data]))
    rows, weights = [items(x) for x, _ in data], [w for _, w in data]
    for row in rows:
        if len(row) != len(rows[0]):
            raise out_of_range(make_list(row), "same_length", f"a list of length {len(rows[0])}")
    columns = ([*zip(column, weights, strict=True)] for column in zip(*rows, strict=True))
    return make_list(_elementwise(statistic, column) for column in columns)


def _summary(*statistics: Statistic) -> Callable[..., bool]:
    def summarise(term: Term, *results: Term) -> bool:
        data = samples(term)
        return unify(make_list(results), make_list(_elementwise(s, data) for s in statistics))

    return summarise


builtin("average", 2)(_summary(_mean))
for _name, _spread in (("variance", _variance), ("std_dev", _deviation)):
    builtin(_name, 2)(_summary(_spread))
    builtin(_name, 3)(_summary(_mean, _spread))

"""Distributions with known parameters: their values, where those can be listed, and densities."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, pairwise
from typing import Any

from blogc import ir
from blogc.finite.calls import Caller
from blogc.finite.suitability import can_be_listed
from blogc.finite.values import Stuck
from blogc.library import packed, plugins
from blogc.library.distributions import DISTRIBUTIONS, log_or_zero
from blogc.runtime.limits import INVALID_WEIGHTS

MOST_VALUES = 20_000


@dataclass(frozen=True, eq=False)
class Law:
    log_density: Callable[[Any], float | Stuck]
    values: Sequence[Any] | None
    """All that it may give, if they can be listed."""
    why_not: str = ""
    """Otherwise, what is said of a variable that has it."""
    continuous: bool = False

    @cached_property
    def log_masses(self) -> dict[Any, float]:
        """Of the listed values that are possible."""
        pairs = ((value, self.log_density(value)) for value in self.values or ())
        return {x: mass for x, mass in pairs if isinstance(mass, float) and mass > -math.inf}


def why_not(draw: ir.Draw) -> str:
    if draw.distribution == "DontCare":
        return "is not observed, and DontCare cannot be drawn from"
    if DISTRIBUTIONS[draw.distribution].continuous:
        return "is continuous and not observed"
    return "has no bound on its values and is not observed"


def weighted(draw: ir.Draw, pairs: Iterable[tuple[Any, float]]) -> Law | Stuck:
    """A choice by weights, which add up where values coincide."""
    weights: dict[Any, float] = {}
    for value, weight in pairs:
        weights[value] = weights.get(value, 0.0) + (weight if weight >= 0 else math.nan)
    if not 0 < (total := sum(weights.values())) < math.inf:
        return Stuck(INVALID_WEIGHTS, draw.span)
    return Law(lambda x: log_or_zero(weights.get(x, 0.0) / total), [*weights])


def law_of(draw: ir.Draw, args: Sequence[Any], program: ir.Program, caller: Caller) -> Law | Stuck:
    """For any distribution but `Categorical` and `UniformChoice`."""
    entry = DISTRIBUTIONS[draw.distribution]
    if draw.distribution == "DontCare":
        return Law(lambda _: 0.0, None, why_not(draw))
    if draw.plugin:
        return _plugged(draw, draw.plugin, args, program, caller)
    try:
        valid = _call(entry.valid, draw, (), args)
    except ValueError as error:
        return Stuck(str(error), draw.span)
    if not valid:
        message = f"invalid parameters for {draw.distribution}: {entry.requirement}"
        return Stuck(message, draw.span)

    def log_density(value: Any) -> float:
        if value is None or (not entry.continuous and isinstance(value, float) and value % 1):
            return -math.inf
        whole = isinstance(value, float) and not entry.continuous
        return float(_call(entry.log_density, draw, (int(value) if whole else value,), args))

    if not can_be_listed(draw):
        return Law(log_density, None, why_not(draw), entry.continuous)
    count, values = _support(draw, args)
    if count > MOST_VALUES:
        return Law(log_density, None, f"has {count:,} values, which are too many to list")
    kind: Any = bool if draw.type == ir.BOOLEAN else float if draw.type == ir.REAL else None
    return Law(log_density, [*(map(kind, values) if kind else values)])


def _support(draw: ir.Draw, args: Sequence[Any]) -> tuple[int, Iterable[Any]]:
    entry = DISTRIBUTIONS[draw.distribution]
    if draw.distribution == "Multinomial":
        total, parts = args[0], args[1].rows * args[1].columns
        count = math.comb(total + parts - 1, parts - 1) if parts <= MOST_VALUES else parts
        return count, _counts(total, parts)
    if draw.distribution == "Discrete":
        low, high = 0, args[0].rows * args[0].columns - 1
    else:
        named = dict(zip(entry.params, args, strict=True))
        low, high = (named[end] if end in named else int(end) for end in entry.ends.split(", "))
    return high - low + 1, range(low, high + 1)


def _counts(total: int, parts: int) -> Iterator[ir.Matrix]:
    for bars in combinations(range(total + parts - 1), parts - 1):
        yield ir.Matrix.of([[b - a - 1] for a, b in pairwise((-1, *bars, total + parts - 1))])


def _plugged(
    draw: ir.Draw, plugin: ir.Plugin, args: Sequence[Any], program: ir.Program, caller: Caller
) -> Law | Stuck:
    typed = [(arg.type, value) for arg, value in zip(draw.args, args, strict=True)]
    call = partial(caller.plugged, plugin, plugins.method(plugin, "log_density"))

    def log_density(value: Any) -> Any:
        return (
            -math.inf if value is None else call([(draw.type, value), *typed], ir.REAL, draw.span)
        )

    if not can_be_listed(draw):
        return Law(log_density, None, why_not(draw), DISTRIBUTIONS[draw.distribution].continuous)
    values = (False, True) if draw.type == ir.BOOLEAN else range(program.types[str(draw.type)].size)
    masses = {value: log_density(value) for value in values}
    if fault := next((mass for mass in masses.values() if isinstance(mass, Stuck)), None):
        return fault
    if not math.isclose(sum(math.exp(min(mass, 1.0)) for mass in masses.values()), 1.0):
        return Law(log_density, None, "has a plug-in whose masses do not sum to 1")
    return Law(lambda value: masses.get(value, -math.inf), values)


class _Words(dict[int, int]):
    """As much of a native world as the distributions over matrices need."""

    def place(self, value: Any) -> Any:
        if not isinstance(value, ir.Matrix):
            return value
        words: Any = self
        address = packed.reserve(words, value.rows, value.columns)
        self.update(enumerate(memoryview(value.doubles).cast("q"), address + packed.CELLS))
        return address


def _call(
    function: Callable[..., Any], draw: ir.Draw, first: Sequence[Any], args: Sequence[Any]
) -> Any:
    entry = DISTRIBUTIONS[draw.distribution]
    if not entry.packed:
        return function(*first, *args)
    words = _Words({packed.ARENA_TOP: packed.ARENA})
    placed = [
        getattr(packed, entry.prepared[name])(words, arg) if name in entry.prepared else arg
        for name, arg in zip(entry.params, map(words.place, args), strict=True)
    ]
    return function(words, *map(words.place, first), *placed)

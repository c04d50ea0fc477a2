"""The values of a circuit's random conditions in many worlds, as the bits of integers."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

from blogc.ground import structure
from blogc.ground.numbers import compute, parameters
from blogc.ir.circuit import (
    Comparison,
    Constant,
    Match,
    Node,
    Operation,
    Outcome,
    Ref,
    Selection,
    Variate,
)
from blogc.library.distributions import DISTRIBUTIONS

Worlds = tuple[dict[Ref, int], int]
"""The worlds in which each condition holds, and those that count."""
Choice = list[list[Ref]]
"""For each way that something may turn out, the conditions that then hold."""
MOST_NUMBERS = 100_000  # to work out one by one


def outcomes(nodes: Sequence[Node], leaves: Sequence[Ref]) -> dict[Ref, dict[int, list[Ref]]]:
    """The `Outcome` nodes among the leaves, by selection and place."""
    found: dict[Ref, dict[int, list[Ref]]] = {}
    for ref in leaves:
        if type(node := nodes[ref]) is Outcome:
            found.setdefault(node.selection, {}).setdefault(node.place, []).append(ref)
    return found


def ways(masses: Sequence[float], places: dict[int, list[Ref]]) -> list[tuple[float, list[Ref]]]:
    """A selection's possible results with their masses. Those that nothing reads are one."""
    rest = math.fsum(mass for place, mass in enumerate(masses) if place not in places)
    found = [*((masses[place], refs) for place, refs in places.items()), (rest, [])]
    return [way for way in found if way[0] > 0.0]


def choices(nodes: Sequence[Node], leaves: Sequence[Ref]) -> tuple[list[Choice], bool]:
    """Choices that cover every world, and whether each combination of them is possible."""
    found: list[Choice] = [[[ref], []] for ref in leaves if type(nodes[ref]) is not Outcome]
    exact = not found
    for selection, places in outcomes(nodes, leaves).items():
        if masses := structure.masses(nodes, selection):
            found.append([refs for _, refs in ways(masses, places)])
        else:
            found.append([*places.values(), []])
            exact = False
    return found, exact


def every(choices: Sequence[Choice]) -> Worlds:
    words: dict[Ref, int] = {}
    count = 1
    for choice in sorted(choices, key=len, reverse=True):
        if len(choice) > 1:
            shifts = range(0, len(choice) * count, count)
            words = {ref: sum(word << by for by in shifts) for ref, word in words.items()}
        for way, refs in enumerate(choice):
            words |= dict.fromkeys(refs, (1 << count) - 1 << way * count)
        count *= len(choice)
    return words, (1 << count) - 1


def at_random(nodes: Sequence[Node], leaves: Sequence[Ref], count: int) -> Worlds:
    """Worlds that are possible, the same each time. Rare outcomes get more than their share."""
    source = random.Random(0)
    words: dict[Ref, int] = {}
    settled: set[Ref] = set()
    for selection, places in outcomes(nodes, leaves).items():
        if masses := structure.masses(nodes, selection):
            words |= _spread(source, ways(masses, places), count)
            settled.update(*places.values())
    rest = [ref for ref in leaves if ref not in settled]
    if not rest:
        return words, (1 << count) - 1
    order, state, live = sorted(structure.behind(nodes, rest)), [0], 0
    words |= dict.fromkeys(rest, 0)
    for world in range(min(count, 1 + MOST_NUMBERS // len(order))):
        values: dict[Ref, Any] = {}
        try:
            for ref in order:
                args = [values[each] for each in structure.inputs(nodes[ref])]
                values[ref] = _value(nodes[ref], args, source, state)
        except (ArithmeticError, ValueError):
            continue
        live |= 1 << world
        for ref in rest:
            words[ref] |= values[ref] << world
    return words, live


def _spread(
    source: random.Random, ways: list[tuple[float, list[Ref]]], count: int
) -> dict[Ref, int]:
    """Halves the ways by coins. In a third of the worlds these are fair, and in the others they
    lean to one side, since a long cycle closes only if many choices agree."""
    third = count // 3
    words: dict[Ref, int] = {}
    pending = [(ways, (1 << count) - 1)]
    while pending:
        some, among = pending.pop()
        if len(some) == 1:
            words |= dict.fromkeys(some[0][1], among)
            continue
        coin = source.getrandbits(count)
        for lean in range(1, 16):  # each further coin reaches fewer of the worlds
            reach = third * (16 - lean) // 15
            extra = source.getrandbits(reach)
            coin = (coin | extra) & ~(extra << third)
        half = len(some) // 2
        pending += (some[:half], among & coin), (some[half:], among & ~coin)
    return words


def _value(node: Node, args: list[Any], source: random.Random, state: list[int]) -> Any:
    match node:
        case Constant():
            return float(node.value)
        case Operation(function=name) | Comparison(operator=name):
            return compute(name, args)
        case Match():
            return args[0] == args[1]
        case Outcome():
            return args[0] == node.place
        case Selection() if masses := structure.completed(args):
            return source.choices(range(len(masses)), masses)[0]
        case Variate() if (given := parameters(node.distribution, args)) is not None:
            return float(DISTRIBUTIONS[node.distribution].draw(state, *given))
    raise ValueError("invalid parameters")

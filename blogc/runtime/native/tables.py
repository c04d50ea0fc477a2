"""Constant maps and constant discrete distributions, as data.

A map is its size, then each key with its result, in order of key. A distribution is a map from
values to log probabilities, then the slots of Walker's alias method, which draws without a branch.
Each slot holds a threshold, its own value and its alias, and their number is a power of two.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Collection, Mapping
from fractions import Fraction

from blogc.library.distributions import log_or_zero
from blogc.library.hints import inline
from blogc.library.primitives import as_real, as_word
from blogc.library.variates import Words, random_bits, wrapping_add
from blogc.runtime.native.layout import NULL


def word_of(real: float) -> int:
    return int(struct.unpack("q", struct.pack("d", real + 0.0))[0])


def slot_count(values: int) -> int:
    return 1 if values <= 2 else 1 << (values - 1).bit_length()


def outline(values: Collection[int]) -> tuple[int, int, int]:
    """What code that uses a distribution's table is told as constants: its `count` of values, its
    `slots`, and its `first` value if the rest follow without a gap."""
    consecutive = max(values) - min(values) == len(values) - 1
    return len(values), slot_count(len(values)), min(values) if consecutive else NULL


def pack_map(results: Mapping[int, int]) -> list[int]:
    return [len(results), *(word for entry in sorted(results.items()) for word in entry)]


def pack_distribution(weights: Mapping[int, float]) -> list[int]:
    values = sorted(weights)
    total = math.fsum(weights.values())
    words = pack_map({value: word_of(log_or_zero(weights[value] / total)) for value in values})

    if len(values) <= 2:
        share = Fraction(weights[values[0]]) / sum(map(Fraction, weights.values()))
        return [*words, _threshold(share), values[0], values[-1]]
    slots = slot_count(len(values))
    owners = values + values[:1] * (slots - len(values))
    loads = [weights[value] / total * slots for value in values] + [0.0] * (slots - len(values))
    light = [slot for slot in range(slots) if loads[slot] < 1]
    heavy = [slot for slot in range(slots) if loads[slot] >= 1]
    aliases = list(owners)
    while light and heavy:
        slot, donor = light.pop(), heavy[-1]
        aliases[slot] = owners[donor]
        loads[donor] -= 1 - loads[slot]
        if loads[donor] < 1:
            light.append(heavy.pop())
    for load, owner, alias in zip(loads, owners, aliases, strict=True):
        words += _threshold(load), owner, alias
    return words


def _threshold(share: float | Fraction) -> int:
    """The greatest random bits that choose a slot's own value."""
    return min(int(share * 2**63), 2**63) - 1


@inline
def draw(w: Words, table: int, count: int, slots: int, first: int) -> int:
    bits = random_bits(w)
    slot = table + 1 + 2 * count + 3 * (bits & slots - 1)
    aliased = int(bits > w[slot])
    return first + aliased if count == 2 and first != NULL else w[slot + 1 + aliased]


@inline
def log_mass(w: Words, table: int, count: int, first: int, value: int) -> float:
    if first == NULL:
        return as_real(look_up(w, table, value, as_word(-math.inf)))
    inside = first <= value < first + count
    return as_real(w[table + 2 + 2 * (value - first)]) if inside else -math.inf


def look_up(w: Words, table: int, key: int, default: int) -> int:
    place = wrapping_add(key, -w[table + 1])  # right if the keys are consecutive
    if 0 <= place < w[table] and w[table + 1 + 2 * place] == key:
        return w[table + 2 + 2 * place]
    return search(w, table, key, default)


def search(w: Words, table: int, key: int, default: int) -> int:
    low = 0
    high = w[table]
    while low < high:
        middle = (low + high) >> 1
        found = w[table + 1 + 2 * middle]
        if found == key:
            return w[table + 2 + 2 * middle]
        if found < key:
            low = middle + 1
        else:
            high = middle
    return default

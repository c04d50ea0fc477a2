"""Constant maps and constant discrete distributions, as data.

A map is its size, then each key with its result, in order of key. A distribution is a map from
values to log probabilities, then the slots of Walker's alias method, which draws without a branch.
Each slot holds a threshold, its own value and its alias, and their number is a power of two.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping

from blogc.library.distributions import log_or_zero
from blogc.library.variates import Words, random_bits
from blogc.runtime.native.primitives import as_real, as_word


def word_of(real: float) -> int:
    return int(struct.unpack("q", struct.pack("d", real + 0.0))[0])


def slots_for(count: int) -> int:
    return 1 << (count - 1).bit_length()


def pack_map(results: Mapping[int, int]) -> list[int]:
    return [len(results), *(word for entry in sorted(results.items()) for word in entry)]


def pack_distribution(weights: Mapping[int, float]) -> list[int]:
    values = sorted(weights)
    total = math.fsum(weights.values())
    words = pack_map({value: word_of(log_or_zero(weights[value] / total)) for value in values})

    slots = slots_for(len(values))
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
        words += min(int(load * 2.0**63), 2**63 - 1), owner, alias
    return words


def draw(w: Words, table: int, count: int, slots: int) -> int:
    bits = random_bits(w)
    slot = table + 1 + 2 * count + 3 * (bits & slots - 1)
    return w[slot + 1 + int(bits >= w[slot])]


def log_mass(w: Words, table: int, value: int) -> float:
    return as_real(look_up(w, table, value, as_word(-math.inf)))


def look_up(w: Words, table: int, key: int, default: int) -> int:
    place = key - w[table + 1]  # right if the keys are consecutive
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

"""Constant discrete distributions as data, drawn from without a branch by Walker's alias method.

A table holds each value with its log probability, in order, and then each slot's threshold, own
value and alias. The number of slots is a power of two.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping

from blogc.library.variates import Words, random_bits
from blogc.runtime.native.primitives import as_real


def word_of(real: float) -> int:
    return int(struct.unpack("q", struct.pack("d", real + 0.0))[0])


def slots_for(count: int) -> int:
    return 1 << (count - 1).bit_length()


def pack(weights: Mapping[int, float]) -> list[int]:
    values = sorted(weights)
    total = math.fsum(weights.values())
    words: list[int] = []
    for value in values:
        share = weights[value] / total
        words += value, word_of(math.log(share) if share > 0 else -math.inf)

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
    slot = table + 2 * count + 3 * (bits & slots - 1)
    return w[slot + 1 + int(bits >= w[slot])]


def log_mass(w: Words, table: int, count: int, value: int) -> float:
    guess = value - w[table]  # right if the values are consecutive
    if 0 <= guess < count and w[table + 2 * guess] == value:
        return as_real(w[table + 1 + 2 * guess])
    for at in range(table, table + 2 * count, 2):
        if w[at] == value:
            return as_real(w[at + 1])
    return -math.inf

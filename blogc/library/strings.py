"""The classic distributions over strings. They are written as plug-ins are, and run the same way.

An emitted program carries a copy of those that it uses.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

CHARACTERS = 1 << 16
TYPED = "abcdefghijklmnopqrstuvwxyz 0123456789`~!@#$%^&*()_-+=[{]}\\|;:'\",<.>/?"
TYPED_ODDS = np.repeat([0.8 / 26, 0.1, 0.05 / 10, 0.05 / 32], [26, 1, 10, 32])
UNTYPED_SHARE = 0.005
INSERTION = 0.0025
DELETION = 0.0025
SUBSTITUTION = 0.005


def draw_character(rng: Any, listed: str, odds: Any, uniform_share: float) -> str:
    if rng.random() < uniform_share:
        return chr(int(rng.random() * CHARACTERS))
    totals = np.cumsum(odds)
    return listed[int((totals <= rng.random() * totals[-1]).sum())]


def character_mass(character: str, listed: str, odds: Any, uniform_share: float) -> float:
    code, mass = ord(character), 0.0
    for place, other in enumerate(listed):
        mass += odds[place] * (ord(other) == code)
    uniform = (code < CHARACTERS) / CHARACTERS
    return float(mass / odds.sum() * (1 - uniform_share) + uniform * uniform_share)


def check_characters(listed: str, odds: Any, uniform_share: float) -> None:
    if len(listed) != len(odds) or odds.min() < 0 or odds.sum() <= 0 or not 0 <= uniform_share <= 1:
        raise ValueError("each character needs a weight, and the share must be between 0 and 1")


class CharDistrib:
    """One of the listed characters, or with some share any of the first 65,536."""

    @staticmethod
    def sample(rng: Any, listed: str, odds: Any, uniform_share: float) -> str:
        check_characters(listed, odds, uniform_share)
        return draw_character(rng, listed, odds, uniform_share)

    @staticmethod
    def log_density(value: str, listed: str, odds: Any, uniform_share: float) -> float:
        check_characters(listed, odds, uniform_share)
        mass = character_mass(value, listed, odds, uniform_share) if len(value) == 1 else 0.0
        return math.log(mass) if mass > 0 else -math.inf


class StringEditModel:
    """A copy of a string with rare insertions, deletions and substitutions."""

    @staticmethod
    def sample(rng: Any, original: str) -> str:
        copy = ""
        for place in range(len(original) + 1):
            chance = rng.random()
            while chance < INSERTION:
                copy += draw_character(rng, TYPED, TYPED_ODDS, UNTYPED_SHARE)
                chance = rng.random()
            if place < len(original) and chance >= INSERTION + DELETION + SUBSTITUTION:
                copy += original[place]
            elif place < len(original) and chance >= INSERTION + DELETION:
                copy += draw_character(rng, TYPED, TYPED_ODDS, UNTYPED_SHARE)
        return copy

    @staticmethod
    def log_density(copy: str, original: str) -> float:
        """Sums over all ways to edit. `ways[i]` is for having read i characters."""
        codes = [ord(character) for character in original]
        ways = np.arange(len(codes) + 1) * math.log(DELETION)
        for written in copy:
            stray = character_mass(written, TYPED, TYPED_ODDS, UNTYPED_SHARE)
            inserted, changed = np.log(INSERTION * stray), np.log(SUBSTITUTION * stray)
            same = math.log(1 - INSERTION - DELETION - SUBSTITUTION * (1 - stray))
            before = ways[0]
            ways[0] += inserted
            for i, code in enumerate(codes, 1):
                moved = before + (same if code == ord(written) else changed)
                before = ways[i]
                stayed = np.logaddexp(before + inserted, ways[i - 1] + math.log(DELETION))
                ways[i] = np.logaddexp(moved, stayed)
        return float(ways[-1] + math.log(1 - INSERTION))

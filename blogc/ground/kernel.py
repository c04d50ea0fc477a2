"""Native code that draws the worlds of any Boolean circuit, 64 to a word."""

from __future__ import annotations

import hashlib
import math
from functools import cache
from pathlib import Path
from types import ModuleType

from blogc.ground import wellfounded
from blogc.ground.wellfounded import END, FIRST_FREE_KIND, KIND, OPERANDS, SLOT, evaluate
from blogc.library.hints import inline
from blogc.library.variates import Words, random_bits, wrapping_add
from blogc.runtime.native import linker

DRAW, OBSERVE, STORE = range(FIRST_FREE_KIND, FIRST_FREE_KIND + 3)
BLAME = 1  # in the header: 1 more than the place of the latest observation that a world failed
SOUND = -1


@cache
def load() -> linker.Kernel:
    """The linker's cache knows nothing of these files, so their digest is the world's name."""
    code = b"".join(Path(str(path)).read_bytes() for path in (__file__, wellfounded.__file__))
    return linker.link("", ModuleType(hashlib.sha256(code).hexdigest()), [draw_worlds])


def expansion(chance: float) -> tuple[int, int]:
    """Of a number between 0 and 1: how many zeros follow the point, and a word of the rest."""
    fraction, exponent = math.frexp(chance)
    return -exponent, int(fraction * 2**64) - 2**64


def draw_worlds(code: Words, end: int, v: Words, width: int, rows: Words, words: int) -> int:
    """Fill `rows` of `words` each. Gives `SOUND`, or the place of a cycle that is not."""
    for column in range(0, words, width):
        at = 0
        while at < end:
            kind, slot, operand = code[at + KIND], code[at + SLOT], at + OPERANDS
            if kind < DRAW:
                if not evaluate(code, v, at, width, -1):
                    return at
            elif kind == DRAW:
                among, zeros, digits = code[operand], code[operand + 1], code[operand + 2]
                for lane in range(width):
                    v[slot + lane] = some(v, v[among + lane], zeros, digits)
            elif kind == OBSERVE:
                failed = 0
                for lane in range(width):
                    failed |= v[slot + lane] & ~v[code[operand] + lane]
                    v[slot + lane] &= v[code[operand] + lane]
                if failed != 0:
                    v[BLAME] = max(v[BLAME], code[operand + 1] + 1)
            else:
                for lane in range(width):
                    rows[code[operand] * words + column + lane] = v[slot + lane]
            at = code[at + END]
    return SOUND


@inline
def some(v: Words, worlds: int, zeros: int, digits: int) -> int:
    """Each of the worlds, with the chance that has this `expansion`.

    A world takes the digit at which its coin first comes up 0, which halves those that are left.
    """
    chosen = 0
    spare = random_bits(v)  # for the 64th bit of each word of coins
    while worlds != 0 and digits != 0:
        coins = random_bits(v) | spare << 63
        spare >>= 1
        if zeros > 0:
            zeros -= 1
        else:
            chosen |= worlds & ~coins & digits >> 63
            digits = wrapping_add(digits, digits)
        worlds &= coins
    return chosen

"""The native side of a call to a plug-in, or to a built-in function that only Python has.

Its frame is a list: the state of NumPy's SFC64 generator, a slot for the call's number and then its
result, the value to be scored, and the arguments. A matrix or a string that comes back lies at the
top of the arena.
"""

from __future__ import annotations

from blogc.library import packed
from blogc.library.primitives import as_real, call_out
from blogc.library.variates import RANDOM_STATE, Words, random_bits
from blogc.runtime.native import blobs, sets
from blogc.runtime.native.hooks import given, is_given, is_scored, score
from blogc.runtime.native.layout import CALLS, INTERPRETER

RESULT, SCORED, ARGUMENTS = 5, 6, 7
WORD, MATRIX, STRING = range(3)  # what comes back
FAILED = "a call out of native code failed"


def frame(w: Words) -> int:
    items = sets.new_list(w)
    w[items + sets.LENGTH] = ARGUMENTS
    return items


def attempt(w: Words, address: int, number: int, items: int, draws: bool) -> bool:
    if draws:
        for i in range(3):  # its first number is a sum of these, so all 64 bits must be random
            w[items + i] = (random_bits(w) << 32) ^ random_bits(w)
        w[items + 3], w[items + 4] = 1, 0
    w[items + RESULT] = number
    return call_out(address, w, items) == 0


def call(w: Words, number: int, gives: int, items: int, draws: bool) -> int:
    """If compiled code fails, the interpreter tries with the same numbers, to tell why."""
    compiled, stream = w[w[CALLS] + number], w[RANDOM_STATE]
    if compiled == 0 or not attempt(w, compiled, number, items, draws):
        w[RANDOM_STATE] = stream
        if not attempt(w, w[INTERPRETER], number, items, draws):
            raise ValueError(FAILED)
    result = w[items + RESULT]
    if gives == MATRIX:
        return packed.reserve(w, packed.height(w, result), packed.width(w, result))
    return blobs.canonical(w, result) if gives == STRING else result


def apply(w: Words, number: int, gives: int, items: int) -> int:
    sets.release(w, items)
    return call(w, number, gives, items, False)


def from_plugin(
    w: Words, cell: int, observable: bool, kind: int, sampler: int, gives: int, items: int
) -> int:
    """The call after the sampler's is that of the log density."""
    sets.release(w, items)
    if is_given(w, cell, observable, kind):
        x = given(w, cell)
    else:
        x = call(w, sampler, gives, items, True)
    if is_scored(w, cell, observable):
        w[items + SCORED] = x
        score(w, cell, kind, as_real(call(w, sampler + 1, WORD, items, False)))
    return x

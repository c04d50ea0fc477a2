"""The well-founded model of many worlds at once, each a bit of a word.

This is in numba's subset of Python. Run as it is, its words are integers of any length.

`code` is a tape of records, each a kind, a slot, its own end, and its operands. A slot is the place
in `v` of `width` words. A cycle's record holds one for each of its members, followed by a record of
the other members that read it positively, whose slot links it into a queue.
"""

from __future__ import annotations

from blogc.library.hints import inline
from blogc.library.variates import Words

KIND, SLOT, END, OPERANDS = range(4)
BOTH, EITHER, NEGATION, CYCLE, FIRST_FREE_KIND = range(5)
IDLE, LAST = 0, -1  # links


@inline
def evaluate(code: Words, v: Words, at: int, width: int, live: int) -> bool:
    """Run a record. False if it leaves something undefined in one of the `live` worlds.

    Then its slot tells which those are.
    """
    if code[at + KIND] == CYCLE:
        return alternate(code, v, at, width, live)
    gate(code, v, at, width)
    return True


@inline
def gate(code: Words, v: Words, at: int, width: int) -> None:
    """By De Morgan's laws, each of the three kinds is a conjunction."""
    kind, slot = code[at + KIND], code[at + SLOT]
    flip, flip_result = -int(kind != BOTH), -int(kind == EITHER)
    for lane in range(width):
        v[slot + lane] = conjunction(code, v, at, lane, flip) ^ flip_result


@inline
def conjunction(code: Words, v: Words, at: int, lane: int, flip: int) -> int:
    word = -1
    for operand in range(at + OPERANDS, code[at + END]):
        word &= v[code[operand] + lane] ^ flip
    return word


@inline
def next_member(code: Words, member: int) -> int:
    return code[code[member + END] + END]


@inline
def link(code: Words, member: int) -> int:
    return code[code[member + END] + SLOT]


def alternate(code: Words, v: Words, cycle: int, width: int, live: int) -> bool:
    """Van Gelder's alternating fixed point: each least model gives the next one its negations.

    The slot after a negation's own holds its value from the round before.
    """
    undefined, end = code[cycle + SLOT], code[cycle + END]
    member = cycle + OPERANDS
    while member < end and code[member + KIND] == NEGATION:  # they come first
        for lane in range(width):
            v[code[member + SLOT] + lane] = -1
        member = next_member(code, member)
    positive, moving = member, -1
    while True:
        least_model(code, v, cycle, width)
        open_worlds = 0
        for lane in range(width):
            differing = 0
            member = cycle + OPERANDS
            while member < positive:
                slot = code[member + SLOT] + lane
                word = ~v[code[member + OPERANDS] + lane]
                moving |= word ^ v[slot + width]
                differing |= word ^ v[slot]
                v[slot + width] = word
                member = next_member(code, member)
            v[undefined + lane] = differing & live
            open_worlds |= differing & live
        if open_worlds == 0 or moving & live == 0:
            return open_worlds == 0
        take_negations(code, v, cycle, width)
        moving = 0


def take_negations(code: Words, v: Words, cycle: int, width: int) -> None:
    member = cycle + OPERANDS
    while member < code[cycle + END] and code[member + KIND] == NEGATION:
        for slot in range(code[member + SLOT], code[member + SLOT] + width):
            v[slot], v[slot + width] = v[slot + width], v[slot]
        member = next_member(code, member)


def least_model(code: Words, v: Words, cycle: int, width: int) -> None:
    """With the negations held fixed. After one sweep, only the readers of a change are visited."""
    end = code[cycle + END]
    first = last = LAST
    member = cycle + OPERANDS
    while member < end:
        following = next_member(code, member)
        if code[member + KIND] != NEGATION:
            for lane in range(width):
                v[code[member + SLOT] + lane] = 0
            v[link(code, member)] = following if following < end else LAST
            first, last = member if first == LAST else first, member
        member = following
    member = first
    while member < end:
        gate(code, v, member, width)
        member = next_member(code, member)

    while first != LAST:
        readers = code[first + END]
        for place in range(readers + OPERANDS, code[readers + END]):
            reader = code[place]
            if raised(code, v, reader, code[first + SLOT], width) and v[link(code, reader)] == IDLE:
                v[link(code, last)] = reader
                v[link(code, reader)] = LAST
                last = reader
        following = v[code[readers + SLOT]]
        v[code[readers + SLOT]] = IDLE
        first = following


@inline
def raised(code: Words, v: Words, reader: int, changed: int, width: int) -> bool:
    """Bring a gate up to date with the slot of one operand. Whether it now holds in more worlds."""
    slot, gained = code[reader + SLOT], 0
    for lane in range(width):
        fresh = v[changed + lane] & ~v[slot + lane]
        if code[reader + KIND] == BOTH:
            fresh &= conjunction(code, v, reader, lane, 0)
        v[slot + lane] |= fresh
        gained |= fresh
    return gained != 0

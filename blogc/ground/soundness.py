"""Well-founded models in plain Python: of one certain world, and in search of an unsound one."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from blogc.ground import structure, worlds
from blogc.ground import wellfounded as wf
from blogc.ground.tape import Tape
from blogc.ground.unsound import Atoms, Unsound, unsound
from blogc.ir.circuit import Circuit, Node, Ref

MOST_WORLDS = 1 << 20  # to go through
MOST_BITS = 1 << 30  # worlds times nodes


def settle(nodes: Sequence[Node], refs: Sequence[Ref], atoms: Atoms | None = None) -> list[bool]:
    """The values of conditions that depend on nothing random. `atoms` are for `Unsound` to name."""
    tape = _lay_out(nodes, refs)
    assert not tape.leaves
    v = _model(tape, atoms or {}, {}, 1)
    return [bool(v[tape.slots[ref]] & 1) for ref in refs]


def check_negation(circuit: Circuit) -> bool:
    """Whether all worlds are proved to have two-valued models. Raises `Unsound` if one has not."""
    nodes = circuit.nodes
    cycles = structure.cycles(structure.behind(nodes, structure.roots(circuit), structure.parts))
    knots = [cycle[0] for cycle in cycles if structure.has_negation(nodes, cycle)]
    if not knots:
        return True
    whole = _lay_out(nodes, knots)
    if _exhaust(whole, circuit.atoms):
        return True
    count = max(64, min(1 << 16, MOST_BITS // 4 // len(whole.edges)))
    _model(whole, circuit.atoms, *worlds.at_random(nodes, whole.leaves, count))

    allowance = 4 * len(whole.edges) + 100_000  # nodes, as the cycles may share their causes
    proved = len(knots) > 1
    for knot in knots if proved else ():
        tape = _lay_out(nodes, [knot])
        if (allowance := allowance - len(tape.edges)) < 0:
            return False
        proved &= _exhaust(tape, circuit.atoms, MOST_BITS // len(knots))
    return proved


def _lay_out(nodes: Sequence[Node], refs: Sequence[Ref]) -> Tape:
    tape = Tape(nodes, refs)
    for component in structure.components(tape.edges):
        tape.add(component)
    return tape


def _exhaust(tape: Tape, atoms: Atoms, bits: int = MOST_BITS) -> bool:
    """Whether going through every world proves it sound."""
    choices, exact = worlds.choices(tape.nodes, tape.leaves)
    most = min(MOST_WORLDS, max(1, bits // len(tape.edges)))
    if sum(math.log2(len(choice)) for choice in choices) > math.log2(most):
        return False
    try:
        _model(tape, atoms, *worlds.every(choices))
    except Unsound:
        if exact:
            raise
        return False
    return True


def _model(tape: Tape, atoms: Atoms, leaves: Mapping[Ref, int], live: int) -> list[int]:
    v, code = [0] * tape.size, tape.code
    for ref, word in leaves.items():
        v[tape.slots[ref]] = word
    at = 0
    while at < len(code):
        if not wf.evaluate(code, v, at, 1, live):
            raise unsound(tape.nodes, atoms, tape.undefined(v, at))
        at = code[at + wf.END]
    return v

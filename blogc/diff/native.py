"""Draws the worlds that other targets score, and gives them their native log probabilities."""

from __future__ import annotations

import random
from collections.abc import Iterator

from blogc_backends.native.calls import form

from blogc import ir
from blogc.diff.worlds import Variable, World
from blogc.runtime import engines
from blogc.runtime.native import graph, reading, tracked
from blogc.runtime.native import layout as at
from blogc.runtime.native.samplers import NativeSampler
from blogc.runtime.native.target import NativeTarget

SEARCH_WORK = 20_000_000  # to spend in looking for one world that fits the evidence
CHAIN_WORK = 200_000  # about that of the steps between two worlds
MAX_STEPS = 1_000


def native_worlds(target: NativeTarget, program: ir.Program, seed: int) -> Iterator[World]:
    """In turn, a fresh world and one that a chain reaches from it, which is more typical of the
    posterior. It ends if no more can be found. Use it from one of `deep_threads`."""
    sampler = target.load([engines.start_chain, engines.metropolis_hastings], chain=True)()
    assert isinstance(sampler, NativeSampler)
    seeds = random.Random(seed)

    while True:
        start, tries = sampler.work, 1
        while not next(sampler.run(engines.start_chain, tries, seeds.getrandbits(62))).done:
            if sampler.work - start > SEARCH_WORK:
                return
            tries = min(2 * tries, 1 << 16)
        yield (world := _read(sampler, target, program))
        steps = min(MAX_STEPS, 1 + CHAIN_WORK // (1 + len(world.variables)))
        for _ in sampler.run(engines.metropolis_hastings, steps, seeds.getrandbits(62)):
            pass
        yield _read(sampler, target, program)


def _read(sampler: NativeSampler, target: NativeTarget, program: ir.Program) -> World:
    w = sampler.words

    def decode(word: int, of: ir.Type) -> object:
        return target.vocabulary.decode(w, form(of), word)

    def variable(cell: int) -> Variable:
        family = program.families[target.families[w[cell + graph.FAMILY]]]
        types = [param.type for param in family.params]
        kind = int(w[cell + graph.KIND])
        return Variable(
            family.key,
            tuple(map(decode, reading.arguments(w, cell, len(types)), types)),
            decode(int(w[cell + at.VALUE]), family.type),
            float(w[cell + graph.LOG_PROBABILITY].view("float64")),
            drawn=kind != at.COMPUTED,
            observed=kind > tracked.OBSERVED,
        )

    answers = map(decode, reading.answers(w), (query.expr.type for query in program.queries))
    return World(tuple(map(variable, reading.variables(w))), tuple(answers))

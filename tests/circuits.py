"""Builds ground circuits, by hand and at random, and enumerates their worlds."""

import itertools
import math
import random

import numpy as np
from checks import assert_probs

from blogc.diagnostics import Source, Span
from blogc.ground import structure
from blogc.ir.circuit import (
    TRUE,
    Asked,
    Both,
    Circuit,
    Comparison,
    Constant,
    Either,
    Match,
    Negation,
    Operation,
    Outcome,
    Selection,
    Variate,
)

SOURCE = Source("model.pl", "clause.\n" * 1000)


def line(number):
    return Span(SOURCE, 8 * (number - 1), 8 * number - 2)


class Builder:
    """Floats stand for constants, and integers for nodes."""

    def __init__(self):
        self.nodes, self.atoms = [Either(()), Both(())], {}

    def add(self, node):
        self.nodes.append(node)
        return len(self.nodes) - 1

    def numbers(self, values):
        return tuple(self.add(Constant(x)) if isinstance(x, float) else x for x in values)

    def select(self, *chances):
        selection = self.add(Selection(self.numbers(chances)))
        return [self.add(Outcome(selection, place)) for place in range(len(chances))]

    def flip(self, chance):
        return self.select(chance)[0]

    def both(self, *parts):
        return self.add(Both(parts))

    def either(self, *parts):
        return self.add(Either(parts))

    def no(self, part):
        return self.add(Negation(part))

    def atom(self, name):
        ref = self.either()
        self.atoms[ref] = name, line(len(self.atoms) % 1000 + 1)
        return ref

    def rule(self, head, *body):
        self.nodes[head] = Either((*self.nodes[head].parts, self.both(*body)))

    def variate(self, distribution, *args):
        return self.add(Variate(distribution, self.numbers(args)))

    def apply(self, function, *args):
        return self.add(Operation(function, self.numbers(args)))

    def less(self, *sides):
        return self.add(Comparison("<", *self.numbers(sides)))

    def match(self, variate, value, slope=1.0):
        return self.add(Match(variate, *self.numbers([value]), slope))

    def number(self, ref):
        return Asked("number", cases=((TRUE, ref),))

    def circuit(self, queries, evidence=()):
        asked = [q if isinstance(q, Asked) else Asked(f"q{i}", q) for i, q in enumerate(queries)]
        observed = [(ref, line(place + 1)) for place, ref in enumerate(evidence)]
        return Circuit(self.nodes, observed, asked, self.atoms)


def well_founded(nodes, chosen):
    """The true nodes and the undefined ones, by the definition."""

    def least(assumed):
        true = set()
        while True:
            found = {
                ref
                for ref, node in enumerate(nodes)
                if (isinstance(node, Both) and true.issuperset(node.parts))
                or (isinstance(node, Either) and not true.isdisjoint(node.parts))
                or (isinstance(node, Negation) and node.part not in assumed)
                or (isinstance(node, Outcome) and chosen[node.selection] == node.place)
            }
            if found == true:
                return true
            true = found

    true = set()
    while (more := least(possible := least(true))) != true:
        true = more
    return true, possible - true


def enumerate_worlds(circuit):
    """The mass of the evidence and each query's probability, or None if it is unsound."""
    nodes, needed, ways = circuit.nodes, set(structure.needed(circuit)), {}
    for ref, node in enumerate(nodes):
        if isinstance(node, Selection):
            chances = [nodes[chance].value for chance in node.chances]
            masses = enumerate([*chances, 1 - sum(chances)] if ref in needed else [1])
            ways[ref] = [(place, mass) for place, mass in masses if mass > 1e-12]
    total, hits = 0.0, np.zeros(len(circuit.queries))
    for world in itertools.product(*ways.values()):
        true, undefined = well_founded(nodes, dict(zip(ways, (w[0] for w in world), strict=True)))
        if undefined & needed:
            return None
        if all(ref in true for ref, _ in circuit.evidence):
            total += (mass := math.prod(mass for _, mass in world))
            hits += [mass * (query.condition in true) for query in circuit.queries]
    return total, hits / (total or 1)


def random_circuit(seed, negation=0.25):
    """Some atoms have choices of their own, as the heads of probabilistic clauses do."""
    rng, b = random.Random(seed), Builder()
    shapes = [(0.3,), (0.5,), (0.9,), (0.2, 0.5), (0.1, 0.2, 0.7), (0.0, 0.6), (1.0,)]
    shared = [ref for _ in range(3) for ref in b.select(*rng.choice(shapes))]
    own = [b.select(*rng.choice(shapes)) for _ in range(3)]
    atoms = [b.atom(f"a{i}") for i in range(rng.randint(2, 6))]
    for place, head in enumerate(atoms):
        for _ in range(rng.randint(0, 3)):
            among = shared + (atoms if seed % 3 else atoms[:place])
            body = [rng.choice(among) for _ in range(rng.randint(1, 2))]
            body = [b.no(ref) if rng.random() < negation else ref for ref in body]
            if own and rng.random() < 0.5:
                for outcome in own.pop():
                    b.rule(
                        head if rng.random() < 0.6 else rng.choice(atoms[place:]), *body, outcome
                    )
            else:
                b.rule(head, *body)
    evidence = [rng.choice([ref, b.no(ref)]) for ref in rng.sample(atoms, rng.randint(0, 2))]
    return b.circuit([*rng.sample(atoms, 2), shared[0]], evidence)


def assert_answers(posterior, probabilities, resolves=0.05):
    for answer, p in zip(posterior.answers, probabilities, strict=True):
        truth = {level: q for level, q in (("true", p), ("false", 1 - p)) if q > 1e-12}
        assert_probs(answer, truth, resolves=resolves)


def ring(size, chance, source=0.5):
    """Each atom follows from the one before it, and the first also from a coin."""
    b = Builder()
    atoms = [b.atom(("r", i)) for i in range(size)]
    b.rule(atoms[0], b.flip(source) if source < 1 else TRUE)
    for place, atom in enumerate(atoms):
        b.rule(atom, atoms[place - 1], b.flip(chance) if chance < 1 else TRUE)
    return b, atoms

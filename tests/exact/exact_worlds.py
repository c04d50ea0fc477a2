"""Random circuits, and their worlds by brute force."""

import itertools
import random
from dataclasses import replace

import numpy as np
from circuits import Builder, random_circuit

from blogc.ground import structure
from blogc.ir.circuit import Both, Either, Negation, Outcome, Selection

SHAPES = [(0.3,), (0.5,), (0.9,), (0.2, 0.5), (0.1, 0.2, 0.7), (0.0, 0.6), (1.0,)]


def selections(circuit):
    return [ref for ref, node in enumerate(circuit.nodes) if isinstance(node, Selection)]


class Worlds:
    """All those with some mass, each with its well-founded model by the definition."""

    def __init__(self, circuit, chances=None):
        self.circuit, nodes, ways = circuit, circuit.nodes, {}
        for ref in selections(circuit):
            own = (chances or {}).get(ref) or [nodes[each].value for each in nodes[ref].chances]
            ways[ref] = np.array([*own, 1 - sum(own)])
        grid = np.meshgrid(*(np.flatnonzero(own > 1e-12) for own in ways.values()))
        self.places = {ref: places.ravel() for ref, places in zip(ways, grid, strict=True)}
        self.priors = np.prod([ways[ref][places] for ref, places in self.places.items()], 0)
        self.true = np.zeros((len(nodes), len(self.priors)), bool)
        while ((more := self._least(possible := self._least(self.true))) != self.true).any():
            self.true = more
        self.sound = (possible == self.true)[structure.needed(circuit)].all()
        self.masses = self.priors * self.true[[ref for ref, _ in circuit.evidence]].all(0)
        self.asked = self.true[[query.condition for query in circuit.queries]]

    def _least(self, assumed):
        true, count = np.zeros_like(assumed), -1
        while count != (count := true.sum()):
            for ref, node in enumerate(self.circuit.nodes):
                if isinstance(node, Both):
                    true[ref] = true[list(node.parts)].all(0)
                elif isinstance(node, Either):
                    true[ref] = true[list(node.parts)].any(0)
                elif isinstance(node, Negation):
                    true[ref] = ~assumed[node.part]
                elif isinstance(node, Outcome):
                    true[ref] = self.places[node.selection] == node.place
        return true

    def totals(self, refs, values):
        """The sum of the values of the worlds, for each way that these selections can fall."""
        found = {}
        for world, value in enumerate(values):
            key = tuple(self.places[ref].item(world) for ref in refs)
            found[key] = found.get(key, 0.0) + value
        return found


def tangle(seed):
    """Wide gates, nested at random, over selections that many of them share."""
    rng, b = random.Random(seed), Builder()
    refs = [ref for _ in range(6) for ref in b.select(*rng.choice(SHAPES[:5]))]
    for _ in range(rng.randint(3, 12)):
        terms = []
        for _ in range(rng.randint(1, 5)):
            parts = rng.sample(refs, rng.choice([1, 2, 2, 3, 6]))
            terms.append(b.both(*(b.no(p) if rng.random() < 0.3 else p for p in parts)))
        refs += b.either(*terms), rng.choice(terms)
    evidence = [rng.choice([ref, b.no(ref)]) for ref in rng.sample(refs, rng.randint(0, 2))]
    return b.circuit([*refs[-2:], *rng.sample(refs, 2)], evidence)


def add_variable(b, parents, row):
    """The values of a variable, with a selection for each of the parents' rows."""
    terms = [
        [b.both(*given, outcome) for outcome in b.select(*row())]
        for given in itertools.product(*parents)
    ]
    return tuple(b.either(*column) for column in zip(*terms, strict=True))


def network(seed):
    """A small Bayesian network, whose variables may or may not be declared."""
    rng, b = random.Random(seed), Builder()
    rows = [(0.3, 0.7), (0.9, 0.1), (1.0, 0.0), (0.0, 1.0), (0.0, 0.4)]
    variables = [add_variable(b, [], lambda: (0.2, 0.5, 0.3))]
    for count in 1, rng.randint(1, 2), 1:
        parents = rng.sample(variables, count)
        variables.append(add_variable(b, parents, lambda: rng.choice(rows)))
    values = [value for variable in variables for value in variable]
    circuit = b.circuit(rng.sample(values, 4), rng.sample(values[3:], rng.randint(0, 2)))
    return replace(circuit, exclusive=variables if seed % 2 else ())


def knot(seed):
    """A dense cycle, with several of its atoms in one body."""
    rng, b = random.Random(seed), Builder()
    refs = [ref for _ in range(6) for ref in b.select(*rng.choice(SHAPES[:5]))]
    atoms = [b.atom(f"a{i}") for i in range(rng.randint(3, 6))]
    for head in atoms:
        b.rule(head, *rng.sample(refs, 2))
        for _ in range(rng.randint(1, 3)):
            b.rule(head, *rng.sample(atoms, rng.randint(1, 2)), rng.choice(refs))
    return b.circuit(rng.sample(atoms, rng.randint(1, 3)), [b.no(rng.choice(atoms))][: seed % 2])


KINDS = [random_circuit, tangle, network, knot]

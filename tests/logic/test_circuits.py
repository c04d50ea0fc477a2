"""Ground circuits, by each way of running them, against an enumerator and closed forms."""

import itertools
import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from checks import Z, assert_fits, assert_probs, assert_within

from blogc.diagnostics import Source, Span
from blogc.ground import structure
from blogc.ground.bits import BitTarget, acceptance, infer_bits
from blogc.ground.soundness import check_negation, settle
from blogc.ground.unsound import Unsound
from blogc.ir.circuit import (
    FALSE,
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
from blogc.runtime import engines
from blogc.runtime.options import Options
from blogc.runtime.runs import NoWorld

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


def assert_mean(answer, truth, resolves):
    assert_within(answer.mean, truth, Z * answer.mcse, resolves=resolves)


def by_bits(circuit, samples=200_000, **options):
    return infer_bits(circuit, Options(samples=samples, **{"seed": 1, "threads": 1} | options))


def ring(size, chance, source=0.5):
    """Each atom follows from the one before it, and the first also from a coin."""
    b = Builder()
    atoms = [b.atom(("r", i)) for i in range(size)]
    b.rule(atoms[0], b.flip(source) if source < 1 else TRUE)
    for place, atom in enumerate(atoms):
        b.rule(atom, atoms[place - 1], b.flip(chance) if chance < 1 else TRUE)
    return b, atoms


def stay_or_leave(guards):
    b = Builder()
    stay, leave = b.atom("stay"), b.atom("leave")
    first, second = guards(b)
    b.rule(stay, first, b.no(leave))
    b.rule(leave, second, b.no(stay))
    return b.circuit([stay])


def test_only_what_is_needed_counts():
    b = Builder()
    coin, height = b.flip(0.5), b.less(b.variate("Gaussian", 0.0, 1.0), 0.0)
    assert structure.needed(b.circuit([coin])) == [coin - 2, coin - 1, coin]
    assert structure.is_boolean(b.circuit([coin]))
    assert not structure.is_boolean(b.circuit([coin], [height]))
    assert not structure.is_boolean(b.circuit([b.flip(b.variate("Beta", 1.0, 1.0))]))


def test_settle_gives_the_least_model_of_a_long_cycle():
    b, atoms = ring(20_000, 1.0, 1.0)
    loop = b.atom("loop")
    b.rule(loop, loop)
    assert settle(b.nodes, [atoms[-1], loop, b.no(loop), FALSE]) == [True, False, True, False]


def test_unsound_negation_shows_its_cycle():
    with pytest.raises(Unsound) as caught:
        check_negation(stay_or_leave(lambda b: (b.flip(1e-9), TRUE)))
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.message == (
        r"unsound negation: the cycle stay -> \+ leave -> \+ stay "
        "has no well-founded model in some world"
    )
    assert [(label.span.line, label.text) for label in diagnostic.labels] == [
        (1, r"stay needs \+ leave"),
        (2, r"leave needs \+ stay"),
    ]


def test_a_long_unsound_cycle_is_found_and_abridged():
    b, atoms = ring(200, 0.5)
    b.rule(atoms[0], b.no(atoms[-1]))
    with pytest.raises(Unsound, match=r"r\(0\) -> \\\+ r\(199\) -> .* \(188 more\) -> r\(0\) "):
        check_negation(b.circuit([atoms[0]]))


def signs(b, gap):
    x = b.variate("Gaussian", 0.0, 1.0)
    return b.less(x, 0.0), b.less(gap, x)


def test_a_guarded_cycle_through_negation_is_sound():
    assert check_negation(stay_or_leave(lambda b: (c := b.flip(0.3), b.no(c))))
    assert check_negation(stay_or_leave(lambda b: (b.flip(0.0), TRUE)))
    assert check_negation(stay_or_leave(lambda b: (b.no(b.either(*b.select(0.1, 0.2, 0.7))), TRUE)))
    assert not check_negation(stay_or_leave(lambda b: signs(b, 0.0)))
    with pytest.raises(Unsound):
        check_negation(stay_or_leave(lambda b: signs(b, -0.5)))


def test_bits_agree_with_enumeration():
    seen = Counter()
    for seed in range(90):
        circuit = random_circuit(seed)
        truth = enumerate_worlds(circuit)
        seen[kind := "unsound" if truth is None else "sound" if truth[0] else "impossible"] += 1
        if kind == "unsound":
            with pytest.raises(Unsound):
                check_negation(circuit)
            with pytest.raises(Unsound, match="the cycle a"):
                by_bits(circuit)
            continue
        assert check_negation(circuit)
        if kind == "impossible":
            with pytest.raises(NoWorld):
                by_bits(circuit)
        else:
            assert_answers(by_bits(circuit, int(50_000 / truth[0])), truth[1])
    assert min(seen[kind] for kind in ("sound", "unsound", "impossible")) >= 5


def test_bits_on_a_long_cycle():
    b, atoms = ring(2000, 0.999)
    assert_answers(by_bits(b.circuit([atoms[-1]]), 20_000), [0.5 * 0.999**1999])


def test_every_bit_of_a_word_has_the_right_chances():
    b = Builder()
    chances = [0.003, 1 / 3, 0.0, 0.25, 0.1]
    cases = zip(b.select(*chances), b.numbers(map(float, range(5))), strict=True)
    target = BitTarget(b.circuit([Asked("place", cases=tuple(cases))]))
    (samples,) = target.load([], chain=False)().run(engines.rejection, 1 << 21, 3)
    places = np.nan_to_num(samples.columns[0].words.view(float), nan=5).astype(int)
    counts = np.bincount(places + 6 * (np.arange(len(places)) % 64))
    assert_fits(counts, np.tile([*chances, 1 - sum(chances)], 64) / 64)


def test_bits_do_not_depend_on_threads():
    b, atoms = ring(5, 0.8)
    circuit = b.circuit(atoms[2:], [atoms[1]])
    one, three = (by_bits(circuit, 300_001, threads=n, method="rejection") for n in (1, 3))
    assert replace(one, seconds={}) == replace(three, seconds={})
    assert_within(acceptance(circuit, 1), 0.4, Z * math.sqrt(0.24 / 65_536), resolves=0.03)


def test_bits_blame_the_observation_that_the_best_worlds_fail():
    b = Builder()
    a, c = b.flip(0.5), b.flip(0.5)
    with pytest.raises(NoWorld) as caught:
        by_bits(b.circuit([a], [a, c, b.no(a), c]))
    assert caught.value.observation == 2

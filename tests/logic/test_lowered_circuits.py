"""Circuits lowered to the IR, against an enumerator and closed forms.

Those with one set of node kinds share a kernel, which keeps these tests quick.
"""

import itertools
import math
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from checks import Z, assert_within
from circuits import (
    Builder,
    assert_answers,
    enumerate_worlds,
    line,
    random_circuit,
    ring,
)
from scipy import stats

from blogc.analysis.plan import plan
from blogc.analysis.stages import stages
from blogc.diagnostics import ModelError
from blogc.ground.lowering import VERDICT, lower
from blogc.ir.circuit import (
    FALSE,
    OPERATIONS,
    TRUE,
    Asked,
    Outcome,
    Selection,
)
from blogc.ir.terms import Ungroundable
from blogc.ir.walk import leaves
from blogc.program import Program
from blogc.runtime.options import Options


def assert_mean(answer, truth, resolves):
    assert_within(answer.mean, truth, Z * answer.mcse, resolves=resolves)


def compiled(circuit):
    return Program.of(plan(lower(circuit)), "native", VERDICT)


def lowered(circuit, method="lw", samples=100_000):
    return compiled(circuit).infer(Options(method, samples, 1, 1), lambda *_: None)


def assert_evidence(posterior, log_truth, resolves=0.1):
    """The relative variance of a mean weight is 1 / ESS - 1 / n."""
    size = min(answer.ess for answer in posterior.answers)
    assert_within(posterior.log_evidence, log_truth, Z / math.sqrt(size), resolves=resolves)


@pytest.mark.parametrize(("method", "seeds"), [("lw", 70), ("gibbs", 14)])
def test_lowered_circuits_agree_with_enumeration(method, seeds):
    """Some of the steps of Gibbs sampling are those of mh."""
    compared = 0
    for seed in range(seeds):
        circuit = random_circuit(seed, negation=0.12)
        truth = enumerate_worlds(circuit)
        try:
            program = lower(circuit)
        except Ungroundable:
            assert seed % 3, "it has no cycle"
            continue
        if not program.observations:
            continue
        if truth[0] == 0 and method == "lw":
            with pytest.raises(ModelError, match="no world fits"):
                lowered(circuit, samples=1000)
        elif truth[0] > 0.02:
            posterior = lowered(circuit, method, int(20_000 / truth[0] ** (method != "smc")))
            assert_answers(posterior, truth[1], resolves=0.2)
            if method == "lw":
                assert_evidence(posterior, math.log(truth[0]))
            compared += 1
    assert compared > seeds / 8


def test_a_circuit_is_data():
    def source(size):
        b, atoms = ring(size, 0.9)
        return compiled(b.circuit([atoms[-1]], [atoms[1]]))._code.source

    assert source(3) == source(300)


def test_an_unrolled_clique_reaches_its_least_fixed_point():
    b = Builder()
    atoms = [b.atom(f"a{i}") for i in range(5)]
    b.rule(atoms[2], TRUE)
    for first, second in itertools.combinations(atoms, 2):
        b.rule(first, second, edge := b.flip(0.4))
        b.rule(second, first, edge)
    circuit = b.circuit([atoms[0]], [b.no(atoms[4])])
    assert_answers(lowered(circuit), enumerate_worlds(circuit)[1])


def test_every_operation():
    b = Builder()
    x = b.apply("+", b.apply("*", b.variate("Gaussian", 0.0, 1.0), 0.0), 2.0)
    truths = {"+": 5, "-": -1, "*": 6, "/": 2 / 3, "**": 8, "min": 2, "max": 3, "abs": 2}
    truths |= {name: getattr(math, name)(2) for name in OPERATIONS.keys() - truths.keys()}
    results = {name: b.apply(name, *(x, 3.0)[:arity]) for name, arity in OPERATIONS.items()}
    gaps = [b.apply("abs", b.apply("-", results[name], float(truths[name]))) for name in results]
    circuit = b.circuit([FALSE, *(b.less(gap, 1e-12) for gap in gaps)], [b.flip(0.5)])
    assert_answers(lowered(circuit, samples=1000), [0] + [1] * len(gaps))


def test_rare_discrete_evidence_is_weighted():
    b = Builder()
    old = b.flip(0.3)
    failures = [b.either(b.both(old, b.flip(0.001)), b.flip(0.004)) for _ in range(6)]
    posterior = lowered(b.circuit([old, failures[0]], failures))
    masses = 0.3 * (1 - 0.999 * 0.996) ** 6, 0.7 * 0.004**6
    assert_answers(posterior, [masses[0] / sum(masses), 1])
    assert_evidence(posterior, math.log(sum(masses)))


def test_a_choice_that_others_read_is_imposed():
    b = Builder()
    old = b.flip(0.5)
    (cracked, bent), (scratched,) = b.select(1e-9, 0.5), b.select(3e-9)
    faulty = b.either(b.both(old, cracked), b.both(b.no(old), scratched))
    assert_answers(lowered(b.circuit([old, bent, scratched], [faulty])), [0.25, 0.375, 0.75])


def hidden_markov(length, emit):
    """Also gives the probability of the last state, and the log evidence."""
    b, moves = Builder(), np.array([[0.8, 0.2], [0.3, 0.7]])
    states, evidence, belief = b.select(0.5, 0.5), [], np.array([0.5, 0.5])
    for time in range(length):
        steps = [b.select(*row) for row in moves.tolist()]
        states = [b.either(*(b.both(states[i], steps[i][j]) for i in (0, 1))) for j in (0, 1)]
        seen, likelihoods = emit(b, time)
        evidence.append(b.either(*map(b.both, states, seen)))
        belief = belief @ moves * likelihoods
    return b.circuit([states[0]], evidence), belief[0] / belief.sum(), math.log(belief.sum())


def letters(b, time):
    rows, letter = [(0.7, 0.2, 0.1), (0.1, 0.3, 0.6)], time * time % 7 % 3
    return [b.select(*row)[letter] for row in rows], [row[letter] for row in rows]


def readings(b, time):
    value, means = math.sin(time), (-0.5, 0.5)
    matches = [b.match(b.variate("Gaussian", mean, 1.0), value) for mean in means]
    return matches, stats.norm.pdf(value, means)


def test_a_long_series_is_filtered():
    circuit, last, _ = hidden_markov(200, letters)
    assert_answers(lowered(circuit, "smc", 4000), [last], resolves=0.2)


def test_each_reading_of_a_series_is_one_stage():
    found = stages(plan(lower(hidden_markov(200, readings)[0])))
    assert (list(found.observations), list(found.parameters)) == ([*range(200)], [])


def test_readings_under_exclusive_guards():
    circuit, last, log_evidence = hidden_markov(5, readings)
    posterior = lowered(circuit)
    assert_answers(posterior, [last])
    assert_evidence(posterior, log_evidence)


def kalman(values):
    b = Builder()
    state, mean, variance, matches = b.variate("Gaussian", 0.0, 1.0), 0.0, 1.0, []
    for value in values:
        state = b.apply("+", state, b.variate("Gaussian", 0.0, 2.0))
        matches.append(b.match(b.variate("Gaussian", 0.0, 1.0), b.apply("-", value, state)))
        gain = (variance + 2) / (variance + 3)
        mean, variance = mean + gain * (value - mean), gain
    return b, state, b.both(*matches), mean, variance


def test_a_kalman_filter():
    b, state, seen, mean, variance = kalman([2.5, 1.0, 3.0, 2.0])
    posterior = lowered(b.circuit([b.less(state, 2.0)], [seen]), samples=400_000)
    assert_answers(posterior, [stats.norm.cdf(2.0, mean, math.sqrt(variance))])


def test_slopes_masses_and_later_tests_weigh_together():
    b = Builder()
    double, x = b.flip(0.5), b.variate("Gaussian", 0.0, 1.0)
    doubled = b.both(double, b.less(0.0, x), b.match(x, 1.0, 0.5), b.flip(0.2))
    seen = b.either(doubled, b.both(b.no(double), b.match(x, 2.0)))
    alarm = b.either(b.both(double, b.flip(0.5)), b.flip(0.1))
    posterior = lowered(b.circuit([double, b.match(x, 2.0)], [seen, alarm]))
    masses = 0.5 * stats.norm.pdf(1) * 0.5 * 0.2 * 0.55, 0.5 * stats.norm.pdf(2) * 0.1
    assert_answers(posterior, np.divide(masses, sum(masses)))
    assert_evidence(posterior, math.log(sum(masses)))


def test_a_point_mass_outweighs_a_density():
    b = Builder()
    exact, fair = b.flip(0.01), b.flip(0.5)
    x, y = b.variate("Gaussian", 4.0, 0.01), b.variate("Gaussian", 4.0, 0.01)
    circuit = b.circuit([exact, b.less(x, 4.0)], [b.either(exact, b.match(x, 4.0, 2.0))])
    assert_answers(lowered(circuit, samples=1_000_000), [1, 0.5], resolves=0.1)
    again = b.either(b.both(fair, b.match(x, 4.0, 2.0)), b.both(b.no(fair), b.match(y, 4.0, 2.0)))
    assert_answers(lowered(b.circuit([fair], [b.match(x, 4.0, 2.0), again])), [1])


def random_readings(seed):
    """A circuit with matches, and one in which they are outcomes with tiny chances."""
    rng, b = random.Random(seed), Builder()
    guards = [*b.select(0.2, 0.3, 0.5), coin := b.flip(0.4), b.no(coin)]
    values, twin = (0.5, 1.0), {}
    variates = [b.variate("Gaussian", mean, 1.0) for mean in (-1.0, 0.0, 2.0)]
    matches = [b.match(x, value, value) for x in variates for value in values]
    for x, mean in zip(variates, (-1, 0, 2), strict=True):
        twin[x] = Selection(b.numbers([1e-7 * v * float(stats.norm.pdf(v, mean)) for v in values]))
    twin |= {ref: Outcome(variates[i // 2], i % 2) for i, ref in enumerate(matches)}
    atoms, own = [], [b.flip(0.3), b.flip(0.6)]
    for _ in range(3):
        proofs = []
        for guard in rng.choice([guards[:3], guards[3:], guards[:2], rng.sample(guards, 2)]):
            body = rng.sample(matches + atoms * 2, rng.choice([0, 1, 1, 1, 1, 2]))
            proofs.append(b.both(guard, *body, *rng.sample(own, rng.random() < 0.2)))
        atoms.append(b.either(*proofs))
    evidence = [atoms[2], *rng.sample([*atoms, b.no(atoms[0]), matches[0]], rng.randint(0, 1))]
    circuit = b.circuit([guards[0], coin, matches[1], own[0]], evidence)
    return circuit, replace(circuit, nodes=[twin.get(i, node) for i, node in enumerate(b.nodes)])


def test_continuous_evidence_is_the_limit_of_rare_outcomes():
    compared = 0
    for seed in range(12):
        circuit, twin = random_readings(seed)
        mass, truth = enumerate_worlds(twin)
        with suppress(Ungroundable):
            if mass:
                assert_answers(lowered(circuit), truth.round(5), resolves=0.1)
                compared += 1
    assert compared >= 6


def test_observed_counts_and_computed_chances():
    b = Builder()
    rate, bias = b.variate("Gamma", 2.0, 0.1), b.variate("Beta", 1.0, 1.0)
    counts = [b.match(b.variate("Poisson", rate), n) for n in (30.0, 34.0, 28.0, 31.0, 35.0)]
    half = b.apply("/", bias, 2.0)
    tosses = [b.flip(bias), b.no(b.flip(bias)), b.either(*b.select(half, half))]
    never = Asked("never", cases=((FALSE, rate),))
    posterior = lowered(b.circuit([b.number(rate), b.number(bias), never], counts + tosses))
    assert_mean(posterior.answers[0], 160 / 5.1, resolves=0.5)
    assert_mean(posterior.answers[1], 3 / 5, resolves=0.05)
    assert posterior.answers[2].probs == {"null": pytest.approx(1)}


def test_parameters_are_checked_only_where_they_are_reached():
    b = Builder()
    x, seen = b.variate("Gaussian", 0.0, 1.0), b.flip(0.5)
    y, z = b.variate("Gaussian", 0.0, x), b.variate("Gaussian", x, 1.0)
    guarded = b.circuit([b.both(b.less(0.0, x), b.less(y, 0.0))], [seen])
    assert_answers(lowered(guarded), [0.25])
    places = {x: line(5), y: line(7), z: line(9)}
    with pytest.raises(ModelError, match=r"model\.pl:7:1: invalid parameters for Gaussian"):
        lowered(replace(b.circuit([b.less(y, 0.0)], [seen]), places=places))
    program = lower(replace(b.circuit([b.less(y, z)]), places=places), located=True)
    assert {leaf.span for leaf in leaves(program.families["value"].body)} >= {line(7), line(9)}


def test_the_impossible_observation_is_blamed():
    b = Builder()
    a, c, x = b.flip(0.5), b.flip(0.5), b.variate("Gaussian", 0.0, 1.0)
    evidence = [b.either(a, c), b.match(x, 1.0), b.both(b.no(a), b.less(x, 0.0)), c]
    with pytest.raises(ModelError, match=r"model\.pl:3:1: no world fits"):
        lowered(b.circuit([a], evidence), samples=1000)


@pytest.mark.parametrize(
    ("reason", "observe"),
    [
        (
            "exclude",
            lambda b, x, y: b.either(b.both(b.flip(0.5), b.match(x, 1.0)), b.match(y, 1.0)),
        ),
        ("twice", lambda b, x, y: b.both(b.match(x, 1.0), b.match(x, y))),
        ("depends", lambda b, x, y: b.match(x, b.apply("sin", x))),
        ("random value", lambda b, x, y: b.match(b.variate("Beta", 2.0, 2.0), x)),
    ],
)
def test_evidence_that_cannot_be_weighed_is_refused(reason, observe):
    b = Builder()
    x, y = b.variate("Gaussian", 0.0, 1.0), b.variate("Gaussian", 0.0, 1.0)
    with pytest.raises(Ungroundable, match=reason):
        lower(b.circuit([TRUE], [observe(b, x, y)]))

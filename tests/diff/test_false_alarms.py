"""The test's false-alarm rate, by simulating correct samplers in the cases that strain it.

The rate is raised to 1 in 50, so that a few hundred comparisons can show it to be exceeded.
"""

import math
from functools import partial

import numpy as np
import pytest
from scipy import signal, stats

from blogc.diff import margins
from blogc.diff.judging import Judgement, Questions
from blogc.diff.running import Run
from blogc.diff.ways import WAYS
from blogc.runtime.estimates import Mixing, chain_answer, describe, weighted_error
from blogc.runtime.results import Answer, Posterior
from blogc.runtime.tally import summarise, tally
from blogc.runtime.target import Column, Samples

RATE = 0.02
TRIALS = 400
WAY = {way.name: way for way in WAYS}


@pytest.fixture(autouse=True)
def raised_rate(monkeypatch):
    monkeypatch.setattr(margins, "critical_value", partial(margins.critical_value, rate=RATE))


def column(values):
    return Column(np.ascontiguousarray(values).view(np.int64), int)


def kind_of(values):
    return "real" if values.dtype == float else "integer"


def run_of(name, answer, samples=1, log_evidence=None):
    return Run(WAY[name], Posterior((answer,), "", "", samples, 0, log_evidence, (), {}))


def weighted(name, values, log_weights):
    count = len(values)
    samples = Samples(log_weights, np.zeros(count, np.int64), [column(values)], count)
    summary = summarise(samples, [kind_of(values)])
    (own,) = summary.tallies
    mcse, ess = weighted_error(own, summary)
    answer = describe("x", own, summary.weight)
    answer = Answer("x", answer.probs, answer.mean, answer.sd, {}, mcse, ess)
    return run_of(name, answer, count, summary.log_scale + math.log(summary.weight / count))


def exact(probs=None, mean=None, sd=None, log_evidence=None):
    if probs:
        mean = sum(level * p for level, p in probs.items())
        sd = math.sqrt(sum((level - mean) ** 2 * p for level, p in probs.items()))
    levels = {str(level): p for level, p in (probs or {}).items()}
    answer = Answer("x", levels, mean, sd, ess=math.inf)
    return run_of("pyro backend exact", answer, log_evidence=log_evidence)


def verdicts(runs, way, kind="real"):
    rows = Judgement(runs, Questions([("x", kind)], [], has_evidence=True)).rows()
    return {row.verdict for row in rows if row.way == way} - {"reference"}


def assert_rate_holds(simulate, others, kind="real", judged=0.5):
    rng = np.random.default_rng(1)
    found = []
    for _ in range(TRIALS):
        run = simulate(rng)
        found.append(verdicts([*others, run], run.way.name, kind))
    assert sum("disagree" in each for each in found) <= stats.binom.isf(1e-3, TRIALS, RATE)
    assert sum("agree" in each for each in found) >= judged * TRIALS


def test_rare_levels():
    probs = {0: 0.99, **dict.fromkeys(range(1, 11), 0.001)}

    def simulate(rng):
        values = rng.choice([*probs], 150, p=[*probs.values()])
        return weighted("native rejection", values, np.zeros(150))

    assert_rate_holds(simulate, [exact(probs)], "integer")


def alarms(rng, name, count):
    """One sample in 1,000 has nearly a third of the weight."""
    rare = rng.random(count) < 0.001
    return weighted(name, rare.astype(np.int64), np.where(rare, math.log(400), 0.0))


def test_a_short_run_that_misses_the_heavy_samples_is_too_noisy():
    guide = alarms(np.random.default_rng(0), "native lw", 1_000_000)
    short = partial(alarms, name="pyro scalar lw", count=1_500)
    assert_rate_holds(short, [guide], "integer", judged=0)
    assert_rate_holds(partial(short, count=30_000), [guide], "integer")


@pytest.mark.parametrize(("shift", "count", "judged"), [(1, 10_000, 0.5), (3, 20_000, 0)])
def test_degenerate_weights(shift, count, judged):
    def simulate(rng):
        values = rng.standard_normal(count)
        return weighted("native lw", values, shift * values - shift**2 / 2)

    assert_rate_holds(simulate, [exact(None, shift, 1.0, 0.0)], judged=judged)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, count: rng.lognormal(0, 2.5, count),
        lambda rng, count: rng.pareto(1.2, count),
        lambda rng, count: rng.standard_cauchy(count),
    ],
)
def test_heavy_tails(draw):
    def simulate(rng, name="pyro scalar lw", count=200):
        return weighted(name, draw(rng, count), np.zeros(count))

    assert_rate_holds(simulate, [simulate(np.random.default_rng(0), "native lw", 100_000)])


def chains(rng, steps, offsets=0.0):
    noise = rng.standard_normal((8, steps + 100)) * math.sqrt(1 - 0.9**2)
    values = signal.lfilter([1], [1, -0.9], noise)[:, 100:] + offsets
    ones = np.ones(steps // 8)
    batches = [[tally(column(b), "real", ones) for b in np.split(c, 8)] for c in values]
    answer = chain_answer("x", batches, np.full((8, 8), len(ones)), Mixing(0.0, 8 * steps, 1.0))
    return run_of("native mh", answer, 8 * steps)


def test_chains_near_the_least_effective_size():
    assert_rate_holds(partial(chains, steps=1_200), [exact(None, 0.0, 1.0)], judged=0.3)


def test_chains_that_disagree_are_too_noisy():
    apart = chains(np.random.default_rng(0), 8_000, np.arange(8.0)[:, None])
    assert verdicts([exact(None, 0.0, 1.0), apart], "native mh") == {"too noisy"}


def test_constant_answers_may_differ_only_by_rounding():
    def constant(value):
        return weighted("native rejection", np.full(200, value), np.zeros(200))

    for value, truth, verdict in (
        (0.1 + 0.2, 0.3, "agree"),
        (math.sin(math.pi), 0.0, "agree"),
        (0.30001, 0.3, "disagree"),
    ):
        assert verdicts([exact(None, truth, 0.0), constant(value)], "native rejection") == {verdict}


def test_a_difference_of_twice_the_stated_resolution_is_caught():
    rng, truth = np.random.default_rng(0), exact(None, 0.0, 1.0)
    questions = Questions([("x", "real")], [], has_evidence=False)

    def row(bias):
        run = weighted("native rejection", rng.standard_normal(400) + bias, np.zeros(400))
        return Judgement([truth, run], questions).rows()[1]

    resolution = row(0.0).resolution
    assert sum(row(2 * resolution).verdict == "disagree" for _ in range(100)) >= 95


def test_cells_shapes_and_log_evidence_are_compared():
    def matrix(name, mean, log_evidence=-1.0):
        answer = Answer("x", {}, mean, np.ones_like(mean).tolist(), mcse=0.01, ess=10_000)
        return run_of(name, answer, 10_000, log_evidence)

    reference = matrix("native rejection", [[0.0, 1.0], [2.0, 3.0]])

    def wrong_figures(run):
        rows = Judgement([reference, run], Questions([("x", "matrix")], [], True)).rows()
        return [row.figure for row in rows if row.verdict == "disagree"]

    assert wrong_figures(matrix("native lw", [[0.0, 1.0], [2.0, 3.01]])) == []
    assert wrong_figures(matrix("native lw", [[0.0, 1.0], [2.2, 3.0]])) == ["mean[1][0]"]
    assert wrong_figures(matrix("native lw", [[0.0, 1.0]])) == ["P(2x2)"]
    assert wrong_figures(matrix("native lw", [[0.0, 1.0], [2.0, 3.0]], -1.2)) == ["log P"]


@pytest.mark.parametrize("freedom", [15, 30])
@pytest.mark.parametrize("figures", [1, 100, 100_000])
def test_the_critical_value_bounds_students(figures, freedom):
    quantile = stats.t.isf(RATE / 2 / figures, freedom)
    assert quantile <= margins.critical_value(figures, freedom) < 1.03 * quantile

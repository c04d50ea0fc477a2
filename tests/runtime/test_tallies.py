"""Summaries merge as if their samples had come at once, in memory that is bounded."""

import math
import tracemalloc

import checks
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import special

import blogc
from blogc.runtime import engines
from blogc.runtime.estimates import describe, weighted_error
from blogc.runtime.native import layout, sums
from blogc.runtime.native.layout import NULL
from blogc.runtime.native.samplers import SPARE_HEAP
from blogc.runtime.tally import MAX_LEVELS, SKETCH_POINTS, Summary, summarise
from blogc.runtime.target import Column, Samples
from blogc.runtime.threads import deeply


def spell(word):
    return None if word == NULL else str(word)


def merged(parts, kind):
    """Each part has log weights, counts of densities, and words."""
    whole = Summary.empty([kind])
    for log_weights, densities, words in parts:
        column = Column(np.array(words, np.int64), spell)
        arrays = np.array(log_weights, float), np.array(densities, np.int64)
        whole.add(summarise(Samples(*arrays, [column], len(words)), [kind]))
    return whole


SAMPLE = st.tuples(
    st.floats(-20, 20), st.integers(0, 1), st.none() | st.integers(-3, 3) | st.just(10**6)
)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.lists(st.lists(SAMPLE, max_size=6), min_size=1, max_size=5).filter(any),
    st.sampled_from([0.0, -5_000.0, 5_000.0]),
    st.sampled_from(["integer", "real"]),
)
def test_merged_parts_give_the_estimates_of_the_whole(parts, shift, kind):
    def word(value):
        return (
            NULL if value is None else value if kind == "integer" else np.float64(value).view(int)
        )

    columns = [
        ([s[0] + shift for s in part], [s[1] for s in part], [word(s[2]) for s in part])
        for part in parts
    ]
    whole = merged(columns, kind)
    samples = [sample for part in parts for sample in part]
    counted = [sample for sample in samples if sample[1] == min(s[1] for s in samples)]
    log_weights = np.array([sample[0] + shift for sample in counted]) - shift
    weights = special.softmax(log_weights)
    values = np.array([sample[2] for sample in counted], float)
    known = ~np.isnan(values)

    assert whole.count == len(samples)
    assert whole.log_scale + math.log(whole.weight) == approx(
        special.logsumexp(log_weights) + shift, abs=1e-9
    )
    assert whole.effective_size == approx(1 / np.sum(weights**2))
    answer = describe("", whole.tallies[0], whole.weight)
    probs = {} if known.all() else {"null": weights[~known].sum()}
    if kind == "integer":
        probs |= {str(int(x)): weights[values == x].sum() for x in values[known]}
    assert answer.probs == approx(probs)
    if known.any():
        values, weights = values[known], weights[known] / weights[known].sum()
        mean = weights @ values
        assert answer.mean == approx(mean, abs=1e-8)
        assert answer.sd == approx(math.sqrt(weights @ (values - mean) ** 2), abs=1e-8)
        error = weighted_error(whole.tallies[0], whole)[0]
        assert error == approx(np.linalg.norm(weights * (values - mean)), abs=1e-8)


def test_a_sketch_stays_small_and_keeps_its_quantiles():
    rng = np.random.default_rng(1)
    values = rng.random((60, 10_000))
    whole = merged([(np.log(x), np.zeros(len(x)), x.view(np.int64)) for x in values], "real")
    assert whole.tallies[0].sketch.shape[1] <= 8 * SKETCH_POINTS
    for q, x in describe("", whole.tallies[0], whole.weight).quantiles.items():
        margin = checks.Z * 0.5 / math.sqrt(len(values) * SKETCH_POINTS) + 1 / SKETCH_POINTS
        checks.assert_within(x**2, float(q), margin, resolves=0.02)  # the density is 2x


def test_too_many_levels_leave_null_with_its_error():
    words = [*range(MAX_LEVELS + 1), *[NULL] * (MAX_LEVELS + 1)]
    zeros = np.zeros(len(words))
    whole = merged([(zeros, zeros, words)], "label")
    assert describe("", whole.tallies[0], whole.weight).probs == {"null": 0.5}
    assert weighted_error(whole.tallies[0], whole)[0] == approx(0.5 / math.sqrt(len(words)))


@pytest.fixture(scope="module")
def ever_new():
    """Each world has variables and answers that no other has."""
    return blogc.parse("""
        random Real x ~ Gaussian(0, 1);
        random Boolean mark(Real at) ~ Bernoulli(0.5);
        query x; query mark(x); query floor(x * 1e9);""")


def test_python_memory_does_not_grow_with_the_samples(ever_new):
    def peak(samples):
        tracemalloc.start()
        try:
            ever_new.infer(method="lw", samples=samples, seed=1, threads=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    ever_new.infer(method="lw", samples=1)
    assert peak(2_400_000) < 1.5 * peak(600_000)


def test_the_native_heap_does_not_grow_with_the_samples(ever_new):
    sampler = ever_new.compile().runnable().load([engines.likelihood_weighting], chain=False)()

    def tops():
        run = sampler.run(engines.likelihood_weighting, 1_000_000, 1)
        return [sampler._w[layout.HEAP_TOP] for _ in run]

    found = deeply(tops)
    assert len(found) > 2
    assert max(found) - layout.HEAP < 2 * SPARE_HEAP


def test_weights_from_their_logs():
    logs = np.array([*np.random.default_rng(1).uniform(-690, 3, 1001), 3, -np.inf, -1e300, -800])
    weights = logs.copy()
    sums.exponentiate(weights, 3.0)
    assert weights == approx(np.exp(logs - 3), rel=2e-14, abs=0)

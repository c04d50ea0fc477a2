"""Gibbs sampling against enumeration and closed forms, where a value changes the world's shape."""

import math
from functools import cache

import checks
import oracle
import pytest
from scipy import stats
from ways import lazy

import blogc
from blogc.runtime import choice, engines
from blogc.runtime.chains import ChainRun

# Only two of the three values need `hidden`, so it is neither always kept nor always new.
PARTLY_SHARED = """
    random Integer way ~ Categorical({0 -> 0.5, 1 -> 0.3, 2 -> 0.2});
    random Boolean hidden ~ Bernoulli(if way == 1 then 0.1 else 0.2);
    random Boolean seen ~ Bernoulli(if way == 0 then 0.1 else if hidden then 0.9 else 0.01);
    obs seen = true;
    query way; query way > 0 & hidden;"""
MODELS = {
    "partly-shared": PARTLY_SHARED,
    "sizes-and-domains-that-vary": """
        type Ball; #Ball ~ UniformInt(0, 4);
        random Boolean red(Ball b) ~ Bernoulli(0.4);
        random Ball first ~ UniformChoice({b for Ball b});
        random Ball second ~ UniformChoice({b for Ball b : b != first});
        random Ball third ~ UniformChoice({b for Ball b : red(b)});
        random Real share ~ Binomial(#Ball, 0.5);
        random Integer vote ~ Categorical({0 -> 1, #Ball -> 2, 2 -> share});
        random Boolean seen ~ Bernoulli(if second == third then 0.9 else 0.2);
        obs seen = true; obs vote = 2;
        query #Ball; query first == third; query share > 1;""",
    "evidence-that-moves-and-ties": """
        type Door; distinct Door Door[3];
        random Door chosen ~ Categorical({Door[0] -> 0.5, Door[1] -> 0.3, Door[2] -> 0.2});
        random Integer lock(Door d) ~
          if d == Door[0] then UniformInt(0, 2) else BoundedGeometric(0.5, lock(Door[0]) + 1);
        random Integer few ~ UniformInt(1, 3);
        random Integer many ~ UniformInt(1, 100);
        obs lock(chosen) = 1; obs (few == 1) == (many > 60);
        query chosen; query lock(Door[0]); query lock(Door[1]); query few;""",
}
# `x` and `v` are each a density, a mass or a constant. Only the point masses explain `dial`.
MIXED = """
    random Integer kind ~ UniformInt(0, 3);
    random Real x ~ if kind == 0 then 1.0 else if kind == 1 then Bernoulli(0.5) else Gaussian(0, 1);
    random RealMatrix v ~
      if kind == 1 then [x; x] else MultivarGaussian([0; 0], [1, 0; 0, 1]);
    random Real y ~ Gaussian(x + v[0], 0.25);
    random Real dial ~
      if kind == 3 then Gaussian(1, 0.0001) else if kind == 2 then Bernoulli(0.5) else 1.0;
    obs y = 2.0; obs dial = 1.0;
    query kind;"""

model = cache(blogc.parse)


def assert_exact(text, target, samples, resolves):
    posterior = model(text).infer(method="gibbs", **lazy(target), samples=samples, seed=1)
    assert (posterior.method, posterior.engine) == ("gibbs", "bundled")
    for answer, truth in zip(posterior, oracle.exact(model(text).ir).probs, strict=True):
        checks.assert_probs(answer, truth, resolves=resolves)


@pytest.mark.parametrize("name", MODELS)
def test_native(name):
    assert_exact(MODELS[name], "native", 2_500_000, 0.04)


def test_replayed():
    assert_exact(PARTLY_SHARED, "pyro", 4_000, 0.4)


def test_point_masses_and_densities():
    def fit(mean, variance):
        return stats.norm.pdf(2.0, mean, math.sqrt(variance))

    masses = {"0": fit(1, 1.25), "1": (fit(0, 0.25) + fit(2, 0.25)) / 2, "2": fit(0, 2.25) / 2}
    (kind,) = model(MIXED).infer(method="gibbs", samples=1_000_000, seed=1)
    checks.assert_probs(kind, checks.normalised(masses), resolves=0.03)


def test_a_gibbs_step_draws_from_the_full_conditional(monkeypatch):
    """So with one variable the steps are independent, though the prior seldom fits."""
    monkeypatch.setattr(engines, "METROPOLIS_SHARE", 0.0)
    samples = 800
    (n,) = model("""
        random Integer n ~ Binomial(5, 0.01);
        random Real y ~ Gaussian(n, 0.3);
        obs y = 4.0; query n;""").infer(method="gibbs", **lazy("numpyro"), samples=samples, seed=1)
    masses = [stats.binom.pmf(k, 5, 0.01) * stats.norm.pdf(4, k, math.sqrt(0.3)) for k in range(6)]
    counts = [n.probs.get(str(k), 0.0) * 0.8 * samples for k in range(6)]
    checks.assert_fits(counts, [mass / sum(masses) for mass in masses])
    assert n.ess > samples / 4


def test_a_burn_in_is_neither_counted_nor_recorded(monkeypatch):
    runs = {}

    def infer(burn_in):
        def start(*args):
            runs[burn_in] = ChainRun(*args, burn_in=burn_in)
            return runs[burn_in]

        monkeypatch.setattr(choice, "ChainRun", start)
        return model(PARTLY_SHARED).infer(method="gibbs", samples=1_001, seed=1)

    for posterior in infer(0), infer(5_000):
        counts = [p * 1_001 for p in posterior["way"].probs.values()]
        assert posterior.samples == 1_001
        assert counts == pytest.approx([round(count) for count in counts])
    assert runs[5_000].work > 30 * runs[0].work

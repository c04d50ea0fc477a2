"""The backends' own samplers against exact answers, and the models that each must refuse."""

import math

import checks
import numpy as np
import oracle
import pytest
from array_models import MODELS
from scipy import special, stats

import blogc

LINE = """
type Day; distinct Day Day[5];
random Real slope ~ Gaussian(1, 9);
random Real rate ~ Gamma(3, 2);
random Real y(Day d) ~ Gaussian(slope * toInt(d), 4);
random Integer calls(Day d) ~ Poisson(rate);
obs y(Day[1]) = 2; obs y(Day[3]) = 7; obs calls(Day[0]) = 4; obs calls(Day[2]) = 0;
query slope; query rate; query y(Day[4]);
"""


def assert_moments(answer, mean, variance, *, resolves):
    sd = math.sqrt(variance)
    checks.assert_within(answer.mean, mean, checks.Z * answer.mcse, resolves=resolves * sd)
    checks.assert_within(answer.sd, sd, checks.Z * answer.mcse * 1.5, resolves=2 * resolves * sd)


def test_pyro_nuts_finds_a_conjugate_posterior(monkeypatch):
    monkeypatch.setattr("blogc.runtime.backend.pyro_kernel.Kernel.warm_up", 50)
    model = blogc.parse("random Real r ~ Gamma(3, 2); random Integer n ~ Poisson(r); obs n = 9;")
    (rate,) = model.infer(queries="r", method="nuts", target="pyro", samples=1000, seed=1)
    assert_moments(rate, 4, 4 / 3, resolves=1.0)


def test_nuts_finds_a_conjugate_posterior():
    posterior = blogc.parse(LINE).infer(method="nuts", samples=8000, seed=1)
    assert (posterior.target, posterior.engine) == ("numpyro", "backend")
    variance = 1 / (1 / 9 + 10 / 4)
    mean = variance * (1 / 9 + 23 / 4)
    truths = [(mean, variance), (7 / 4, 7 / 16), (4 * mean, 16 * variance + 4)]
    for answer, truth in zip(posterior, truths, strict=True):
        assert_moments(answer, *truth, resolves=0.3)


def test_nuts_follows_a_series_and_a_moving_support():
    level, inner = blogc.parse("""
        random Real level(Timestep t) ~ Gaussian(if t == @0 then 0 else level(prev(t)), 1);
        random Real outer ~ UniformReal(0, 1);
        random Real inner ~ UniformReal(0, outer);
        obs level(@3) = 4;
        query level(@1); query inner;""").infer(method="nuts", samples=8000, seed=1)
    assert_moments(level, 2, 1, resolves=0.4)
    assert_moments(inner, 1 / 4, 1 / 9 - 1 / 16, resolves=0.4)


def test_gibbs_moves_a_count_with_continuous_means():
    (count,) = blogc.parse("""
        type Source; #Source ~ Poisson(2);
        random Real mean(Source s) ~ Gaussian(0, 4);
        random Source by(Integer i) ~ UniformChoice({s for Source s});
        random Real x(Integer i) ~ if by(i) != null then Gaussian(mean(by(i)), 1);
        obs x(0) = -2; obs x(1) = 2;
        query #Source;""").infer(method="gibbs", engine="backend", samples=16_000, seed=1)
    together, apart = math.exp(-4) / 3, math.exp(-0.8) / 5
    masses = {
        str(n): 2**n / math.factorial(n) * (together / n + apart * (1 - 1 / n))
        for n in range(1, 30)
    }
    checks.assert_probs(count, checks.normalised(masses), resolves=0.3)


def test_gibbs_follows_the_evidence_far_into_the_tail_of_a_count():
    (count,) = blogc.parse("""
        type Bee; #Bee ~ Poisson(3);
        random Real buzz ~ Gaussian(#Bee, 1); obs buzz = 60;
        query #Bee;""").infer(method="gibbs", engine="backend", samples=4000, seed=1)
    masses = {str(n): stats.poisson.pmf(n, 3) * stats.norm.pdf(60, n) for n in range(40, 70)}
    checks.assert_probs(count, checks.normalised(masses), resolves=0.12)


def test_nuts_leaves_a_vague_prior_with_large_inputs_and_zeros():
    x, y = np.array([0, 100, 200, 300, 400, 500]), np.array([0, 0, 1, 0, 1, 1])
    text = """
        fixed Real chance(Real x) = 1 / (1 + exp(-x));
        random Real slope ~ Gaussian(0, 100); random Real power ~ Gamma(2, 1);
        random Boolean ill(Real dose) ~ Bernoulli(chance(slope * dose + (0 * power) ^ 0.5));
        query slope;"""
    text += "".join(f"obs ill({a}) = {str(bool(b)).lower()};" for a, b in zip(x, y, strict=True))
    (slope,) = blogc.parse(text).infer(method="nuts", samples=8000, seed=1)
    grid = np.linspace(-0.05, 0.1, 3001)
    weights = np.exp(special.log_expit(np.outer(grid, x * (2 * y - 1))).sum(1))
    mean = np.average(grid, weights=weights)
    assert_moments(slope, mean, np.average((grid - mean) ** 2, weights=weights), resolves=0.4)


@pytest.mark.parametrize(
    ("name", "target"), [("cycles", "pyro"), ("names", "pyro"), ("summaries", "numpyro")]
)
def test_enumeration_is_exact(name, target):
    model = blogc.parse(MODELS[name])
    exact, posterior = oracle.exact(model.ir), model.infer(method="exact", target=target)
    assert posterior.log_evidence == pytest.approx(math.log(exact.evidence))
    for answer, truth in zip(posterior, exact.probs, strict=True):
        assert answer.probs == pytest.approx(truth)
        assert (answer.mcse, answer.ess) == (0, math.inf)


GUARDED = """
random Integer n ~ UniformInt(0, 2);
random Real x ~ if n == 1 then 0 else Gaussian(0, 1);
random Boolean b ~ Bernoulli(0.3);
obs n > 0; obs x = 0;
query 6 / n; query b; query {n};
"""


def test_importance_stops_at_an_impossible_world_and_prefers_a_mass():
    posterior = blogc.parse(GUARDED).infer(engine="backend", method="lw", samples=900, seed=1)
    assert (posterior.target, posterior.form) == ("pyro", "scalar")
    assert posterior[0].probs == {"6": pytest.approx(1)}
    checks.assert_probs(posterior[1], {"true": 0.3, "false": 0.7}, resolves=0.3)


def test_importance_takes_an_array_program():
    model = blogc.parse(MODELS["origins"])
    posterior = model.infer(engine="backend", method="lw", form="array", samples=500, seed=1)
    assert (posterior.target, posterior.form) == ("pyro", "array")
    for answer, truth in zip(posterior, oracle.exact(model.ir).probs, strict=True):
        checks.assert_probs(answer, truth, resolves=0.6)


def test_the_clock_ends_a_warm_up():
    with pytest.raises(blogc.InferenceError, match="did not get started"):
        blogc.parse(LINE).infer(method="nuts", target="pyro", time=1e-9)


@pytest.mark.parametrize("method", ["lw", "exact"])
def test_impossible_evidence_is_located(method):
    model = blogc.parse("random Integer n ~ UniformInt(0, 2);\nobs n < 2;\nobs n > 1;", "m.blog")
    with pytest.raises(blogc.ModelError, match=r"m\.blog:3:1: no world fits"):
        model.infer(target="pyro", engine="backend", method=method, samples=50)


def test_auto_takes_the_first_backend_method_that_suits():
    def method(text):
        return blogc.parse(text).infer(target="pyro", engine="backend", samples=4).method

    assert method("random Boolean b ~ Bernoulli(0.5); query b;") == "exact"
    assert method("random Integer n ~ Poisson(2); query n;") == "lw"


X = "random Real x ~ Gaussian(0, 1);"
AB = "random Integer a ~ UniformInt(0, 3); random Integer b ~ UniformInt(0, 3);"
COPY = "random Boolean c ~ Bernoulli"
REFUSED = [
    ("nuts", "numpyro", f"{X}\nrandom Integer n ~ Poisson(x * x); query n;", "n is discrete"),
    ("nuts", "numpyro", f"{X}\nobs abs(x) > 1;", "NUTS cannot cross"),
    ("nuts", "pyro", f"{X}\nrandom Real y ~ UniformReal(x, x + 1); query y;", "that of y moves"),
    ("nuts", "pyro", f"{X}\nquery {{x}};", "needs the array form"),
    ("gibbs", "numpyro", f"{AB}\nobs a + b = 3;", "ties variables together"),
    ("gibbs", "numpyro", f"{AB}\nrandom Integer c ~ a - b; obs c = 0;", "ties variables together"),
    ("gibbs", "numpyro", f"{AB}\nrandom Integer c ~ UniformInt(a, a); query c;", "rule out values"),
    ("gibbs", "numpyro", f"{AB}\nrandom Integer c ~ Poisson(a); query c;", "c has too many"),
    (
        "gibbs",
        "numpyro",
        f"{AB}\nrandom Real y ~ if a == b then Gaussian(0, 1); obs y = 1;",
        "ties",
    ),
    ("nuts", "pyro", f"{X}\nrandom Real y ~ if x * x > 1 then Gaussian(x, 1); obs y = 1;", "cross"),
    ("gibbs", "numpyro", f"{AB}\n{COPY}(if a > 2 then 1 else 0); query c;", "rule out values"),
    ("gibbs", "numpyro", f"{AB}\n{COPY}(a / 3.0); query c;", "rule out values"),
    ("exact", "numpyro", f"{AB}\n{X} query x > a;", "x has too many"),
    ("exact", "pyro", f"{AB}\n{X} query x > a;", "too many worlds"),
    (
        "exact",
        "numpyro",
        "type T; distinct T T[40];\nrandom Boolean f(T t) ~ Bernoulli(0.5); query exists T t f(t);",
        "too many worlds",
    ),
]


@pytest.mark.parametrize(("method", "target", "text", "reason"), REFUSED)
def test_a_sampler_that_could_be_wrong_is_refused_at_its_line(method, target, text, reason):
    with pytest.raises(blogc.UnsuitedError, match=rf"m\.blog:2:\d+: .*{reason}"):
        blogc.parse(text, "m.blog").infer(method=method, target=target, engine="backend")


def test_chains_in_separate_modes_are_doubted():
    model = blogc.parse(f"{X} random Real y ~ Gaussian(x * x, 0.001); obs y = 4; query x;")
    posterior = model.infer(method="nuts", samples=800, seed=1)
    assert any("chains disagree" in warning for warning in posterior.warnings)

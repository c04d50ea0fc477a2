"""Each sampler on each target, against enumeration and closed forms."""

import math
from functools import cache

import checks
import oracle
import pytest
from pytest import approx
from scipy import stats
from ways import lazy

import blogc

METHODS = ("lw", "rejection", "mh")
WEIGHERS = [("native", "lw"), ("native", "mh"), ("pyro", "lw"), ("numpyro", "mh")]
MODELS = {
    "unknown-size": """
        type Ball; type Draw; distinct Draw Draw[2];
        #Ball ~ UniformInt(0, 4);
        random Boolean red(Ball b) ~ Bernoulli(0.4);
        random Ball drawn(Draw d) ~ UniformChoice({b for Ball b});
        random Boolean seen(Draw d) ~ if red(drawn(d)) then Bernoulli(0.8) else Bernoulli(0.2);
        obs seen(Draw[0]) = true; obs seen(Draw[1]) = true;
        query #Ball; query drawn(Draw[0]) == drawn(Draw[1]); query {b for Ball b : red(b)};""",
    "reversing-dependencies": """
        type Town; distinct Town A, B;
        random Town first ~ Categorical({A -> 0.7, B -> 0.3});
        random Town second ~ UniformChoice({t for Town t : t != first});
        random Boolean ready(Town t) ~
          if t == first then Bernoulli(0.4)
          else if hit(first) then Bernoulli(0.95) else Bernoulli(0.2);
        random Boolean hit(Town t) ~ if ready(t) then Bernoulli(0.15) else Bernoulli(0.7);
        obs hit(B) = true;
        query first; query hit(second); query ready(A);""",
    "origins-and-a-hard-sum": """
        type Craft; type Blip; origin Craft Source(Blip);
        #Craft ~ Poisson(0.8);
        #Blip(Source = c) ~ Bernoulli(0.7);
        #Blip ~ Binomial(3, 0.3);
        random Blip picked ~ UniformChoice({b for Blip b});
        obs #Craft < 5; obs #Blip = 2;
        query #Craft; query Source(picked) == null; query picked;""",
    "evidence-on-a-random-object": """
        type Door; distinct Door Door[3];
        random Door chosen ~ Categorical({Door[0] -> 0.5, Door[1] -> 0.3, Door[2] -> 0.2});
        random Boolean open(Door d) ~
          if d == Door[0] then Bernoulli(0.3)
          else if open(Door[0]) then Bernoulli(0.9) else Bernoulli(0.25);
        random Integer knocks(Door d) ~ if open(d) then UniformInt(0, 2);
        random Door other ~ UniformChoice({d for Door d : d != chosen & open(d)});
        obs open(chosen) = true;
        query chosen; query other; query knocks(other); query open(Door[0]);""",
    "evidence-that-reads-its-own-variable": """
        type Cell; distinct Cell Cell[3];
        random Cell link(Cell c) ~
          Categorical({Cell[0] -> 0.2, Cell[1] -> 0.3, Cell[2] -> 0.5});
        obs link(link(link(Cell[0]))) = Cell[1];
        query link(Cell[0]); query link(Cell[1]);""",
}
NULL_REAL = """
    random Boolean lit ~ Bernoulli(0.75);
    random Real x ~ Gaussian(1, 4);
    random Real y ~ Gaussian(x, 2);
    random Real shown ~ if lit then x;
    obs y = 4.0;
    query x; query shown;"""
UNDERFLOW = """
    random Boolean high ~ Bernoulli(0.5);
    random Real far ~ Gaussian(if high then 0.02 else 0.0, 1);
    random Boolean rare(Integer i) ~ Bernoulli(1e-200);
    obs far = 50.0; obs rare(0) = true; obs rare(1) = true;
    query high;"""
POINT_MASS = """
    random Boolean stuck ~ Bernoulli(0.2);
    random Boolean worn ~ if stuck then Bernoulli(0.7) else Bernoulli(0.1);
    random Real dial ~ if stuck then 1.0 else Gaussian(1, 0.0001);
    obs dial = 1.0;
    query stuck; query worn;"""

model = cache(blogc.parse)


@cache
def exact(text):
    return oracle.exact(model(text).ir)


def infer(text, target, method):
    samples = {"lw": 2_000, "rejection": 2_000, "mh": 4_000}[method]
    samples *= 250 if target == "native" else 1
    return model(text).infer(**lazy(target), method=method, samples=samples, seed=1)


def assert_exact(text, target, method):
    for answer, truth in zip(infer(text, target, method), exact(text).probs, strict=True):
        checks.assert_probs(answer, truth, resolves=0.03 if target == "native" else 0.4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", MODELS)
def test_native(name, method):
    assert_exact(MODELS[name], "native", method)


@pytest.mark.parametrize(
    ("name", "method", "target"),
    [
        ("unknown-size", "lw", "pyro"),
        ("origins-and-a-hard-sum", "rejection", "pyro"),
        ("reversing-dependencies", "mh", "pyro"),
        ("origins-and-a-hard-sum", "lw", "numpyro"),
        ("reversing-dependencies", "rejection", "numpyro"),
        ("evidence-on-a-random-object", "mh", "numpyro"),
    ],
)
def test_replayed(name, method, target):
    assert_exact(MODELS[name], target, method)


@pytest.mark.parametrize("method", METHODS)
def test_the_evidence_is_unbiased(method):
    text = MODELS["unknown-size"]

    def evidence(seed):
        posterior = model(text).infer(method=method, samples=20_000, seed=seed)
        return math.exp(posterior.log_evidence) / exact(text).evidence

    checks.assert_converges(evidence, 1.0, resolves=0.1, runs=12)


@pytest.mark.parametrize(("target", "method"), WEIGHERS)
def test_a_gaussian_posterior_that_may_be_null(target, method):
    posterior = infer(NULL_REAL, target, method)
    truth = stats.norm(3, math.sqrt(4 / 3))
    scale = 0.05 if target == "native" else 1
    for answer in posterior:
        checks.assert_within(answer.mean, 3, checks.Z * answer.mcse, resolves=scale)
        margin = checks.Z * truth.std() / math.sqrt(answer.ess)
        checks.assert_within(answer.sd, truth.std(), margin, resolves=scale)
        for q, x in answer.quantiles.items():  # these rest on a sketch of the samples
            margin = checks.Z * math.sqrt(float(q) * (1 - float(q)) / min(answer.ess, 4096))
            checks.assert_within(truth.cdf(x), float(q), margin, resolves=0.4)
    assert not posterior["x"].probs
    checks.assert_probs(posterior["shown"], {"null": 0.25}, resolves=0.4 * scale)


@pytest.mark.parametrize(("target", "method"), WEIGHERS)
def test_evidence_too_improbable_for_a_double(target, method):
    posterior = model(UNDERFLOW).infer(**lazy(target), method=method, samples=2_000, seed=1)
    low, high = stats.norm.logpdf(50, [0, 0.02])
    odds = math.exp(high - low)
    truth = {"true": odds / (1 + odds), "false": 1 / (1 + odds)}
    checks.assert_probs(posterior["high"], truth, resolves=0.4)
    log_evidence = low + math.log((1 + odds) / 2) + 2 * math.log(1e-200)
    assert math.exp(log_evidence) == 0
    margin = checks.Z * (odds - 1) / (odds + 1) / math.sqrt(1_000)
    checks.assert_within(posterior.log_evidence, log_evidence, margin, resolves=0.2)


@pytest.mark.parametrize(("target", "method"), WEIGHERS)
def test_a_point_mass_outweighs_a_density(target, method):
    assert exact(POINT_MASS).probs[0] == {"true": approx(1)}
    assert_exact(POINT_MASS, target, method)


def test_a_rare_number_does_not_cost_a_chain_its_log_evidence():
    text = "random Boolean rare ~ Bernoulli(0.0005); random Integer n ~ if rare then 1; query n;"
    assert model(text).infer(method="mh", samples=10_000, seed=1).log_evidence == 0

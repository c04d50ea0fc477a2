"""The array form gives the answers of the oracle and of closed forms, and truncates nothing."""

import math
import re
import subprocess
import sys

import checks
import numpy as np
import oracle
import pytest
from array_models import MODELS
from scipy import stats

import blogc

BACKENDS = ["pyro", "numpyro"]


def weigh(text, target="pyro", samples=40_000, **options):
    options = {"form": "array", "method": "lw", "seed": 1} | options
    return blogc.parse(text, "m.blog").infer(target=target, samples=samples, **options)


@pytest.mark.parametrize("target", BACKENDS)
@pytest.mark.parametrize("name", MODELS)
def test_it_agrees_with_the_oracle(name, target):
    exact, posterior = oracle.exact(blogc.parse(MODELS[name]).ir), weigh(MODELS[name], target)
    assert posterior.form == "array"
    for answer, truth in zip(posterior, exact.probs, strict=True):
        checks.assert_probs(answer, truth, resolves=0.15)
    margin = checks.Z / math.sqrt(min(answer.ess for answer in posterior))
    checks.assert_within(math.exp(posterior.log_evidence) / exact.evidence, 1, margin, resolves=0.3)


def test_an_origin_of_a_named_object_needs_no_listing():
    (home,) = weigh("""
        type Fox; type Den; distinct Fox Vixen; distinct Den Burrow; origin Den Home(Fox);
        #Fox(Home = d) ~ Poisson(1);
        query Home(Vixen);""")
    assert home.probs == {"null": pytest.approx(1)}


def test_rejection_agrees_with_the_oracle():
    exact = oracle.exact(blogc.parse(MODELS["cycles"]).ir)
    for answer, truth in zip(weigh(MODELS["cycles"], method="rejection"), exact.probs, strict=True):
        checks.assert_probs(answer, truth, resolves=0.06)


def test_rejection_refuses_a_density():
    with pytest.raises(blogc.UsageError, match="continuous evidence"):
        weigh(MODELS["rows"], method="rejection")


@pytest.mark.parametrize("target", BACKENDS)
def test_a_series_of_vectors_matches_the_kalman_filter(target):
    (last,) = weigh(
        """
        fixed RealMatrix drift = [1, 0.5; 0, 1];
        random RealMatrix state(Timestep t) ~
          MultivarGaussian(if t == @0 then [0; 1] else drift * state(prev(t)), [1, 0.2; 0.2, 0.5]);
        random Real seen(Timestep t) ~ Gaussian(state(t)[0], 4);
        obs seen(@1) = 2; obs seen(@2) = 1;
        query state(@2);""",
        target,
    )
    drift, noise = np.array([[1, 0.5], [0, 1]]), np.array([[1, 0.2], [0.2, 0.5]])
    mean, spread = np.array([0.0, 1.0]), noise
    for seen in (2, 1):
        mean, spread = drift @ mean, drift @ spread @ drift.T + noise
        gain = spread[0] / (spread[0, 0] + 4)
        mean, spread = mean + gain * (seen - mean[0]), spread - np.outer(gain, spread[0])
    for cell, truth in zip(np.ravel(last.mean), mean, strict=True):
        checks.assert_within(cell, truth, checks.Z * last.mcse, resolves=0.15)


def test_a_topic_indexes_a_family_of_vectors():
    (same,) = weigh("""
        random RealMatrix mix ~ Dirichlet([1; 1]);
        random RealMatrix words(Integer topic) ~ Dirichlet([1; 1; 1]);
        random Integer topic(Integer i) ~ Discrete(mix);
        random Integer word(Integer i) ~ Discrete(words(topic(i)));
        obs word(0) = 2; obs word(1) = 2;
        query topic(0) == topic(1);""")
    truth = checks.normalised({"true": 2 / 3 / 6, "false": 1 / 3 / 9})
    checks.assert_probs(same, truth, resolves=0.05)


@pytest.mark.parametrize("target", BACKENDS)
def test_edges_tails_and_names_that_the_backends_use(target):
    p, overflow, row = posterior = weigh(
        """
        type Ant; #Ant ~ Geometric(0.5);
        random Real p ~ Categorical({1 -> 1, 0.5 -> 1});
        random Integer _RETURN ~ Geometric(p); obs _RETURN = 0;
        random Boolean overflow ~ Bernoulli(0.5);
        random Integer misses ~ NegativeBinomial(2, if overflow then 1 else 0.5); obs misses = 1;
        random Real far ~ TruncatedGauss(-20, 1, 0, 100); obs far = 0.1;
        random Integer next ~ Discrete(getrow([1, 0; 1, 3], toInt(#Ant > 0)));
        query p > 0.7; query overflow; query next;""",
        target,
    )
    checks.assert_probs(p, {"true": 2 / 3, "false": 1 / 3}, resolves=0.05)
    assert overflow.probs == {"false": pytest.approx(1)}
    checks.assert_probs(row, {"0": 5 / 8, "1": 3 / 8}, resolves=0.05)
    truth = math.log(0.75 * 0.5 * 0.25) + stats.truncnorm.logpdf(0.1, 20, 120, -20)
    checks.assert_within(posterior.log_evidence, truth, checks.Z / math.sqrt(p.ess), resolves=0.1)


CROWD = """
type Fish; random Real rate ~ Categorical({2 -> 1, 70 -> 1});
#Fish ~ Poisson(rate);
random Boolean big(Fish f) ~ Bernoulli(0.5);
query size({f for Fish f : big(f)});
"""


def test_the_capacity_grows_until_no_world_overflows():
    (big,) = weigh(CROWD, samples=20_000)
    checks.assert_within(big.mean, 18, checks.Z * big.mcse, resolves=1.5)


def test_the_capacity_allows_for_an_observed_total():
    (own,) = weigh("""
        type Nest; type Egg; origin Nest In(Egg); distinct Nest Low, High;
        #Egg(In = n) ~ Poisson(1);
        random Egg laid ~ UniformChoice({e for Egg e});
        obs size({e for Egg e}) = 40;
        query In(laid) == null;""")
    assert own.probs == {"false": pytest.approx(1)}


def test_a_count_that_outgrows_every_array_is_refused_or_run_lazily():
    text = "type Star; random Real n ~ 3e5; #Star ~ Poisson(n); random Star s ~ UniformChoice({s for Star s}); query s == null;"  # noqa: E501
    with pytest.raises(blogc.InferenceError, match="#Star outgrew"):
        weigh(text, samples=2)
    assert weigh(text, samples=1, form="auto").form == "scalar"


def test_the_tail_of_a_count_is_one_outcome_of_its_table():
    import pyro

    model = blogc.parse("type Cat; #Cat ~ Poisson(3); query #Cat;").compile("pyro", "array").model
    site = pyro.poutine.trace(model).get_trace(capacity=4).nodes["#Cat"]
    masses = [*stats.poisson.pmf(range(5), 3), stats.poisson.sf(4, 3)]
    np.testing.assert_allclose(site["fn"].probs, masses)


FAULTS = """
random Integer n ~ UniformInt(0, 2);
random Real spread(Integer i) ~ Gaussian(0, n - i);
random Real part ~ if n > 0 then Gaussian(sqrt(n - 1) + 6 / n, 1) else 0;
"""


@pytest.mark.parametrize("target", BACKENDS)
def test_a_branch_that_is_not_taken_cannot_fail(target):
    (part,) = weigh(FAULTS + "query part;", target)
    checks.assert_within(part.mean, 10 / 3, checks.Z * part.mcse, resolves=0.2)


@pytest.mark.parametrize("form", ["auto", "array"])
def test_a_fault_is_located(form):
    with pytest.raises(blogc.ModelError, match=r"m\.blog:3:\d+: invalid parameters for Gaussian"):
        weigh(FAULTS + "query spread(0);", form=form)


@pytest.mark.parametrize("draw", ["Bernoulli", "Geometric", "Poisson", "Exponential"])
def test_an_invalid_constant_among_a_parameters_choices_is_a_fault(draw):
    text = f"random Real x ~ {draw}(if n > 0 then 0.5 else -1); query x;"
    with pytest.raises(blogc.ModelError, match=rf"m\.blog:5:\d+: invalid parameters for {draw}"):
        weigh(FAULTS + text, samples=100)


def test_a_fault_that_rules_its_own_world_out_is_still_found():
    with pytest.raises(blogc.ModelError, match=r"m\.blog:5:\d+: integer division by zero"):
        weigh(FAULTS + "obs 6 / n == 3;")


def test_a_fault_in_a_variable_that_is_not_needed_leaves_the_scalar_form():
    text = FAULTS + "query if n > 0 then spread(0) > 100;"
    assert weigh(text, samples=50, form="auto").form == "scalar"
    with pytest.raises(blogc.UnsuitedError, match=r"(?s)m\.blog:3:.*--form scalar"):
        weigh(text)


def test_impossible_evidence_is_located():
    with pytest.raises(blogc.ModelError, match=r"m\.blog:6:1: no world fits"):
        weigh(FAULTS + "obs n < 2;\nobs n = 7;", samples=100)


def test_a_seed_gives_the_same_answers_on_any_threads():
    one, two = (weigh(MODELS["cycles"], "numpyro", 300_000, threads=t).answers for t in (1, 2))
    assert one == two


def test_the_programs_pass_ruff_and_run_alone(tmp_path):
    for name, text in MODELS.items():
        for target in BACKENDS:
            source = blogc.parse(text).compile(target, "array").source
            (tmp_path / f"{name}_{target}.py").write_text(source, encoding="utf-8")
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", tmp_path]
    done = subprocess.run(ruff, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    script = [sys.executable, tmp_path / "origins_pyro.py", "-n", "5000"]
    done = subprocess.run(script, capture_output=True, text=True, check=True)
    assert re.search(
        r"(?s)\(Fruit, \(On, Oak\), \(Facing, South\), 1\).*on pyro arrays", done.stdout
    )

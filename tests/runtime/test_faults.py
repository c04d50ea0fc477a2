"""What goes wrong in a run: faults in their place, impossible evidence, refusals and warnings."""

import math
from dataclasses import replace
from functools import cache

import checks
import pytest
from ways import lazy

import blogc
from blogc.diagnostics import InferenceError, ModelError, UsageError
from blogc.runtime import inference

# Observing `mode` chooses the line that goes wrong. So all cases share one compiled model.
FAULTY = """random Integer mode ~ UniformInt(0, 9);
    type Thing; random Integer two ~ UniformInt(2, 2);
    random Integer loop(Integer i) ~ if i < 0 then 0 else loop((i * i * two + 1) % 3);
    random Integer endless(Integer i) ~ if i * i * two == 6 then 0 else endless(i + 1);
    random Integer spread ~ Poisson(1 - two);
    random Integer vast ~ size({i for Integer i : i < two * 10000000 & i % 3 == 0});
    random Integer ratio ~ 1 / (two - 2);
    random Integer odds ~ Categorical({0 -> 1 - two, 1 -> 1});
    #Thing ~ 1 - two;
    random Integer least ~ min({i for Integer i : i < two & i * i > 5});
    random Integer root ~ floor(sqrt(1 - two));
    random Integer huge ~ two * 9000000000000000000;
    query case mode in {0 -> loop(0), 1 -> endless(0), 2 -> spread, 3 -> vast, 4 -> ratio,
                        5 -> odds, 6 -> #Thing, 7 -> least, 8 -> root, 9 -> huge};"""
FAULTS = [
    "cyclic dependency",
    "recursion does not end",
    "Poisson",
    "too large to list",
    "division by zero",
    "weights of Categorical",
    "cannot be negative",
    "empty set",
    "no real result",
    "does not fit an Integer",
]
COINS = """
    random Boolean heads(Integer i) ~ Bernoulli(0.5);
    random Integer count ~ size({i for Integer i : i < 2 & heads(i)});
    random Integer roll ~ UniformInt(1, 6);
    random Boolean freak ~ Bernoulli(1e-30);
    query count;"""
GAUSSIAN = "random Real x ~ Gaussian(0, 1); random Real y ~ Gaussian(x, 1); query x;"
FROZEN = """
    random Integer die(Integer i) ~ UniformInt(0, 99);
    random Real heads ~ UniformReal(0, 2);
    random Boolean coin ~ Bernoulli(heads);
    obs die(0) == die(1) & die(1) == die(2) & die(2) == die(3);"""

model = cache(blogc.parse)


def fault_of(text, **options):
    with pytest.raises(ModelError) as caught:
        model(text).infer(**{"samples": 100, "seed": 1, **options})
    (diagnostic,) = caught.value.diagnostics
    return diagnostic


@pytest.mark.parametrize(
    ("mode", "target"),
    [(mode, "native") for mode in range(len(FAULTS))]
    + [(0, "pyro"), (1, "pyro"), (2, "pyro"), (2, "numpyro"), (3, "numpyro"), (5, "numpyro")],
)
def test_a_fault_is_placed_in_the_source(mode, target):
    fault = fault_of(FAULTY, evidence=f"mode = {mode}", **lazy(target), method="lw")
    assert FAULTS[mode] in fault.message
    assert fault.span.line == mode + 3


def test_a_chain_reports_a_cycle_that_only_some_worlds_have():
    text = """
        random Integer step ~ Categorical({1 -> 0.99999, 0 -> 0.00001});
        random Integer walk(Integer i) ~ if i == 0 then 0 else walk(i - step * step);
        query walk(3);"""
    fault = fault_of(text, method="mh", samples=10_000_000)
    assert "cyclic" in fault.message
    assert fault.span.line == 3


def test_a_long_chain_of_dependencies_is_no_fault():
    text = """
        random Integer walk(Integer i) ~ if i == 0 then 0 else walk(i - 1) + 1;
        query walk(100000);"""
    assert model(text).infer(method="lw", samples=2, seed=1)[0].probs == {"100000": 1}


@pytest.mark.parametrize(
    ("target", "method"),
    [("native", "lw"), ("native", "rejection"), ("pyro", "lw"), ("numpyro", "rejection")],
)
@pytest.mark.parametrize("culprit", ["count = 0", "roll = 7"])
def test_impossible_evidence_is_named(culprit, target, method):
    evidence = ["heads(0) = true", culprit, "heads(1) = true"]
    fault = fault_of(COINS, evidence=evidence, **lazy(target), method=method)
    assert "no world fits" in fault.message
    assert fault.span.text == culprit


@pytest.fixture
def impatient(monkeypatch):
    """Gives up sooner in the search for a first world."""
    pace = replace(inference.NATIVE, pilot_work=100_000, search_work=1_000_000)
    monkeypatch.setattr(inference, "NATIVE", pace)


@pytest.mark.parametrize("method", ["auto", "mh"])
def test_the_search_for_a_world_ends(impatient, sampling, method):
    evidence = ["heads(0) = true", "count = 0", "heads(1) = true"]
    fault = fault_of(COINS, evidence=evidence, method=method, samples=None, time=math.inf)
    assert fault.span.text == "count = 0"


@pytest.mark.parametrize("value", [0.5, 50.0])
def test_rejection_refuses_continuous_evidence(value):
    with pytest.raises(UsageError, match="continuous"):
        model(GAUSSIAN).infer(evidence=f"y = {value}", method="rejection", samples=100, seed=1)


def test_rejection_does_not_call_improbable_evidence_impossible():
    with pytest.raises(InferenceError, match="--method lw"):
        model(COINS).infer(evidence="freak = true", method="rejection", samples=100, seed=1)


@pytest.mark.parametrize("method", ["lw", "mh"])
def test_a_doubtful_answer_is_refused_unless_its_length_was_chosen(method):
    doubtful = model(GAUSSIAN).extend(evidence="y = 50.0")
    with pytest.raises(InferenceError, match="no trustworthy answer") as caught:
        doubtful.infer(method=method, seed=1, time=0.05)
    assert caught.value.exit_status == 3
    (warning,) = doubtful.infer(method=method, samples=10_000, seed=1).warnings
    assert "doubtful" in warning
    assert not model(GAUSSIAN).infer(evidence="y = 0.5", method=method, seed=1).warnings


@pytest.mark.parametrize("samples", [1, 2, 7, 9, 170])
def test_the_shortest_chains_give_a_warning(samples):
    posterior = model(GAUSSIAN).infer(evidence="y = 0.5", method="mh", samples=samples, seed=1)
    assert posterior.samples == samples
    assert math.isfinite(posterior[0].mean)
    assert "doubtful" in posterior.warnings[0]


def test_frozen_chains_that_happen_to_agree_are_not_believed():
    """Each chain keeps its first dice, and all worlds are equally likely."""
    options = {"queries": "coin & die(0) < 99", "method": "mh", "samples": 20_000, "seed": 1}
    posterior = model(FROZEN).infer(evidence="heads = 1.0", **options)
    assert posterior[0].probs == {"true": 1}
    assert posterior[0].ess < 20
    assert "doubtful: the chains are stuck" in posterior.warnings[0]

    posterior = model(FROZEN).infer(evidence="heads = 0.5", **options)
    assert "stuck" in posterior.warnings[0]
    assert "doubtful" not in posterior.warnings[0]


def test_a_constant_query_is_believed_if_the_world_moves():
    text = """
        type Nest; type Egg; origin Nest In(Egg);
        #Nest ~ UniformInt(1, 3); #Egg(In = n) ~ Bernoulli(0.5);
        random Egg found ~ UniformChoice({e for Egg e});
        random Boolean cracked(Egg e) ~ Bernoulli(0.5);
        obs cracked(found) = true; query #Egg > 0;"""
    posterior = model(text).infer(method="mh", seed=1)
    assert posterior[0].probs == {"true": 1}
    assert posterior[0].ess >= 10_000
    assert not posterior.warnings


def test_a_chain_forgets_an_absurd_first_world():
    """A vague variance starts near 1e-100, which makes the first log joint about -1e100."""
    text = """
        random Real variance ~ Gamma(0.01, 0.01);
        random Real noise ~ Gaussian(0, variance);
        random Real x(Integer i) ~ Gaussian(0, 1);
        random Real y(Integer i) ~ Gaussian(x(i), 1);
        obs noise = 1.0; query x(0);"""
    evidence = [f"y({i}) = 2.0" for i in range(24)]
    posterior = model(text).infer(evidence=evidence, method="mh", samples=800_000, seed=1)
    assert not posterior.warnings
    checks.assert_within(posterior[0].mean, 1, checks.Z * posterior[0].mcse, resolves=0.2)


@pytest.mark.parametrize("method", ["lw", "mh"])
def test_a_variance_beyond_a_double_gives_an_infinite_error(method):
    text = GAUSSIAN.replace("query x", "query x * 1e200")
    (answer,) = model(text).infer(evidence="y = 0.5", method=method, samples=10_000, seed=1)
    assert answer.mcse == math.inf
    assert answer.as_json()["mcse"] is None

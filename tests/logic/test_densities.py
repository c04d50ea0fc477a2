"""Each density has cplint's parameters, when it is sampled and when it is observed."""

import functools
import math

import checks
import numpy as np
import pytest
from scipy import stats

import blogc

COVARIANCE = [[2, 0.6], [0.6, 1]]
SCALARS = {
    "gaussian(X,1,2*2)": (stats.norm(1, 2), 0.5),
    "uniform_dens(X,-1,3)": (stats.uniform(-1, 4), 2.5),
    "beta(X,2,5)": (stats.beta(2, 5), 0.3),
    "gamma(X,2,3)": (stats.gamma(2, scale=3), 4),
    "exponential(X,4)": (stats.expon(scale=0.25), 0.5),
    "poisson(X,3)": (stats.poisson(3), 2),
    "binomial(X,10,0.3)": (stats.binom(10, 0.3), 4),
    "geometric(X,0.25)": (stats.geom(0.25), 3),
    "negative_binomial(X,3,0.4)": (stats.nbinom(3, 0.4), 2),
}
VECTORS = {
    f"gaussian(X,[1,-1],{COVARIANCE})": (
        stats.multivariate_normal([1, -1], COVARIANCE),
        [0.5, 0.25],
    ),
    "dirichlet(X,[2,3,4])": (stats.dirichlet([2, 3, 4]), [0.2, 0.3, 0.5]),
    "multinomial(X,6,[0.2,0.3,0.5])": (stats.multinomial(6, [0.2, 0.3, 0.5]), [1, 2, 3]),
}
LAWS = SCALARS | VECTORS
USERS = """
:- begin_lpad.
r(X):user(X, ramp(2)).
k(X):user(X, die(4)).
:- end_lpad.
ramp(Top, X) :- random(U), X is Top * sqrt(U).
ramp(Top, X, D) :- X >= 0, X =< Top -> D is 2 * X / Top**2 ; D = 0.
die(N, X) :- random(U), X is 1 + floor(N * U).
die(N, _, D) :- D is 1 / N.
disc(die).
"""
SAMPLES = {"lazy": 1500, "auto": 20_000}


def log_density(law, x):
    return law.logpmf(x) if hasattr(law, "logpmf") else law.logpdf(x)


def observed(text, *evidence, samples=4, form="lazy"):
    model = blogc.parse(text, "m.pl")
    return model.infer(
        queries=["true"], evidence=evidence, method="lw", samples=samples, seed=1, form=form
    )


@functools.cache
def program():
    return "".join(f"x{at}(X):{law}.\n" for at, law in enumerate(LAWS))


def assert_moments(values, mean, variance):
    """By the values' own spread."""
    for power, (own, truth) in enumerate([(values, mean), ((values - mean) ** 2, variance)], 1):
        checks.assert_unbiased(own, truth, resolves=0.9 * variance ** (power / 2))


def draws(text, goal):
    asked = f"mc_sample_arg_raw({goal}, {SAMPLES['lazy']}, X, Vs)"
    return np.array(blogc.parse(text, "m.pl").query(asked, seed=1)[0]["Vs"])


@pytest.mark.parametrize("law", SCALARS)
def test_the_mean_and_variance_of_a_number(law):
    truth = SCALARS[law][0]
    assert_moments(draws(f"x(X):{law}.", "x(X)"), truth.mean(), truth.var())


@pytest.mark.parametrize("law", VECTORS)
def test_the_means_and_covariances_of_a_vector(law):
    truth, values = VECTORS[law][0], draws(f"x(X):{law}.", "x(X)")
    mean, cov = (own() if callable(own) else own for own in (truth.mean, truth.cov))
    for way in [*np.eye(len(mean)), np.eye(len(mean))[:2].sum(axis=0)]:
        assert_moments(values @ way, mean @ way, way @ cov @ way)


def test_the_means_and_variances_of_a_ground_program():
    """Of each number plus a little noise, which makes a count a real number too."""
    text = program() + "noise(E):uniform_dens(E,-0.01,0.01).\n"
    text += "".join(f"y{at}(Y) :- x{at}(X), noise(E), Y is X + E.\n" for at in range(len(SCALARS)))
    queries = [f"y{at}(Y)" for at in range(len(SCALARS))]
    posterior = blogc.parse(text, "m.pl").infer(
        queries=queries, method="lw", samples=SAMPLES["auto"], seed=1
    )
    assert posterior.form != "lazy"
    for answer, (truth, _) in zip(posterior, SCALARS.values(), strict=True):
        variance, margin = truth.var() + 0.02**2 / 12, checks.Z / math.sqrt(SAMPLES["auto"])
        checks.assert_within(
            answer.mean, truth.mean(), margin * variance**0.5, resolves=0.1 * variance**0.5
        )
        spread = variance * math.sqrt(truth.stats("k") + 2)
        checks.assert_within(answer.sd**2, variance, margin * spread, resolves=0.25 * variance)


@pytest.mark.parametrize("law", LAWS)
def test_an_observed_value_has_its_density(law):
    truth, x = LAWS[law]
    samples = 2000 if law.startswith("multinomial") else 4  # one count of it is drawn
    found = observed(f"x(X):{law}.", f"x({x})", samples=samples).log_evidence
    if samples == 4:
        assert found == pytest.approx(log_density(truth, x))
    else:
        p = truth.pmf(x)
        checks.assert_within(math.exp(found), p, checks.Z * math.sqrt(p / samples), resolves=0.1)


def test_observed_values_have_their_densities_in_a_ground_program():
    evidence = [f"x{at}({x})" for at, (_, x) in enumerate(LAWS.values())]
    posterior = observed(program(), *evidence, samples=SAMPLES["auto"], form="auto")
    assert posterior.form != "lazy"
    assert posterior.log_evidence == pytest.approx(sum(log_density(*own) for own in LAWS.values()))


@pytest.mark.parametrize(
    ("law", "x"),
    [
        ("uniform_dens(X,0,1)", 1.5),
        ("beta(X,2,2)", -0.1),
        ("gamma(X,2,1)", -1),
        ("exponential(X,1)", -1),
        ("poisson(X,3)", 1.5),
        ("binomial(X,3,0.5)", 4),
        ("geometric(X,0.5)", 0),
        ("dirichlet(X,[1,1])", [0.5, 0.6]),
        ("multinomial(X,3,[0.5,0.5])", [1, 1]),
        ("gaussian(X,0,1)", "tall"),
    ],
)
def test_a_value_outside_the_support_is_impossible(law, x):
    with pytest.raises(blogc.ModelError, match="no world fits"):
        observed(f"x(X):{law}.", f"x({x})", samples=50)


@pytest.mark.parametrize(
    "law",
    [
        "gaussian(X,0,0)",
        "gaussian(X,[0,0],[[1,2],[2,1]])",
        "gaussian(X,[0,0],[[1]])",
        "uniform_dens(X,1,0)",
        "beta(X,0,1)",
        "gamma(X,1,0)",
        "exponential(X,-1)",
        "poisson(X,-1)",
        "binomial(X,2.5,0.5)",
        "geometric(X,1.5)",
        "dirichlet(X,[1,-1])",
        "multinomial(X,3,[0.2,0.2])",
    ],
)
def test_invalid_parameters_are_located(law):
    with pytest.raises(blogc.ModelError, match=r"^m\.pl:2:"):
        blogc.parse(f"a.\nx(X):{law}.", "m.pl").query("x(X)", seed=1)


def test_a_users_density():
    assert_moments(draws(USERS, "r(X)"), 4 / 3, 2 / 9)
    assert observed(USERS, "r(1.5)").log_evidence == pytest.approx(math.log(0.75))


def test_a_users_discrete_density():
    checks.assert_fits(np.bincount(draws(USERS, "k(X)")), [0, 0.25, 0.25, 0.25, 0.25])
    found = math.exp(observed(USERS, "k(2)", samples=1000).log_evidence)
    checks.assert_within(found, 0.25, checks.Z * math.sqrt(0.25 * 0.75 / 1000), resolves=0.15)


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("x ~ gaussian(1,4).", "x ~= X"),
        ("values(s,real). :- set_sw(s,norm(1,4)).", "msw(s,X)"),
    ],
)
def test_other_spellings_take_a_variance_too(text, goal):
    assert_moments(draws(text, goal), 1, 4)

"""Every distribution's sampler and density against SciPy, in native code and in the backends."""

import math
from fractions import Fraction
from functools import cache

import checks
import numpy as np
import pytest
from pytest import approx
from scipy import special, stats
from ways import lazy

import blogc
from blogc.ir import BOOLEAN, INTEGER, REAL
from blogc.library.distributions import DISTRIBUTIONS
from blogc.runtime.native import forward, linker, tables
from blogc.runtime.native.layout import MODEL

DRAWS = 100_000


class Rounded:
    """A continuous distribution on the positive numbers, to the nearest integer."""

    def __init__(self, base):
        self.base = base

    def cdf(self, k):
        return self.base.cdf(k + 0.5)

    def ppf(self, q):
        return np.floor(self.base.ppf(q) + 0.5)

    def pmf(self, k):
        left, right = self.cdf(k) - self.cdf(k - 1), self.base.sf(k - 0.5) - self.base.sf(k + 0.5)
        return np.where(k < self.base.median(), left, right)


def bounded_geometric(alpha, bound):
    masses = [*stats.geom(1 - alpha).pmf(np.arange(1, bound + 1)), alpha**bound]
    return stats.rv_discrete(values=(range(bound + 1), masses))


def truncated(mean, variance, low, high):
    sd = math.sqrt(variance)
    return stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)


# For each name, SciPy's version and some parameters. The first parameters are ordinary ones.
CASES = {
    "BooleanDistrib": (stats.bernoulli, [(0.3,), (0.0,), (1.0,)]),
    "Bernoulli": (stats.bernoulli, [(0.8,), (1e-3,)]),
    "Binomial": (
        stats.binom,
        [(9, 0.3), (0, 0.5), (40, 0.0), (40, 1.0), (25, 0.5), (1000, 0.999), (10**15, 3e-15)],
    ),
    "Poisson": (stats.poisson, [(3.5,), (0.0,), (1e-3,), (24.0,), (24.5,), (400.0,), (1e6,)]),
    "Geometric": (lambda p: stats.geom(p, loc=-1), [(0.3,), (1.0,), (2.0**-30,)]),
    "BoundedGeometric": (bounded_geometric, [(0.7, 4), (0.0, 3), (0.5, 0)]),
    "NegativeBinomial": (
        stats.nbinom,
        [(2.5, 0.4), (3.0, 1.0), (0.01, 0.01), (1e-20, 0.5), (1e6, 0.99999)],
    ),
    "UniformInt": (
        lambda low, high: stats.randint(low, high + 1),
        [(-2, 4), (5, 5), (0, 1023), (0, 1024), (-(10**12), 10**12)],
    ),
    "RoundedLogNormal": (
        lambda median, variance: Rounded(stats.lognorm(math.sqrt(variance), scale=median)),
        [(4.0, 0.5), (0.3, 2.0), (1e6, 1.0)],
    ),
    "UniformReal": (lambda low, high: stats.uniform(low, high - low), [(-1.0, 3.0), (0.0, 1e-200)]),
    "Gaussian": (
        lambda mean, variance: stats.norm(mean, math.sqrt(variance)),
        [(1.0, 4.0), (0.0, 1e-200), (-1e9, 1e200)],
    ),
    "TruncatedGauss": (
        truncated,
        [
            (1.0, 4.0, 0.0, 6.0),
            (0.0, 1.0, -0.5, 0.7),
            (0.0, 1.0, 1.0, math.inf),
            (0.0, 1.0, -math.inf, -30.0),
            (0.0, 1.0, 34.0, 34.01),
            (0.0, 1.0, 0.5, 0.500001),
        ],
    ),
    "Laplace": (stats.laplace, [(1.0, 2.0), (0.0, 1e-100)]),
    "Exponential": (lambda rate: stats.expon(scale=1 / rate), [(2.5,), (1e-100,), (1e100,)]),
    "Gamma": (
        lambda shape, rate: stats.gamma(shape, scale=1 / rate),
        [(2.5, 3.0), (1.0, 1.0), (0.99, 1e-50), (0.02, 0.02), (1e6, 1e6)],
    ),
    "InvGamma": (
        lambda shape, scale: stats.invgamma(shape, scale=scale),
        [(3.0, 2.0), (0.02, 0.02), (1e5, 1.0)],
    ),
    "Beta": (stats.beta, [(2.0, 5.0), (1.0, 1.0), (0.5, 0.5), (0.02, 3.0), (1e6, 3e6)]),
}
EVERY = [(name, params) for name, (_, cases) in CASES.items() for params in cases]
ENTRIES = """
def draw_{name}(w: Words, params: Words, out: Words, count: int) -> int:
    for i in range(count):
        out[i] = as_word(float(distributions.{name}.draw(w, {params})))
    return count

def score_{name}(params: Words, values: Words, count: int) -> int:
    for i in range(count):
        x = {cast}(as_real(values[i]))
        values[i] = as_word(distributions.{name}.log_density(x, {params}))
    return count
"""
HEADER = """
from __future__ import annotations
from blogc.library import distributions
from blogc.library.primitives import as_real, as_word
"""


def is_discrete(name):
    return DISTRIBUTIONS[name].result != REAL


@cache
def native():
    """Calls a distribution's compiled code, by the name of one of the `ENTRIES`."""
    source = HEADER
    for name in CASES:
        casts = ["float" if of == REAL else "int" for of in DISTRIBUTIONS[name].params.values()]
        params = ", ".join(f"{cast}(as_real(params[{i}]))" for i, cast in enumerate(casts))
        cast = "int" if is_discrete(name) else "float"
        source += ENTRIES.format(name=name, params=params, cast=cast)
    space = {"__name__": MODEL}
    exec(source, space)
    entries = [space[f"{verb}_{name}"] for name in CASES for verb in ("draw", "score")]
    kernel = linker.link(source, forward, entries)

    def call(entry, *arrays):
        kernel.call(space[entry], *(array.ctypes.data for array in arrays), len(arrays[-1]))
        return arrays[-1]

    return call


def draw(name, params, count=DRAWS):
    return native()(f"draw_{name}", np.array([1]), np.array(params, float), np.empty(count))


def score(name, params, values):
    return native()(f"score_{name}", np.array(params, float), np.array(values, float))


def assert_drawn_from(draws, law, what, bins=40):
    tails = np.array([1e-3, 1e-4]) if len(draws) >= DRAWS else np.array([])
    with np.errstate(divide="ignore"):
        edges = np.unique(law.ppf([*tails, *np.arange(1, bins) / bins, *(1 - tails)]))
        probs = np.diff([0, *law.cdf(edges), 1])
    counts = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    checks.assert_fits(counts, probs, what)


def log_density(name, law, values):
    with np.errstate(divide="ignore"):
        return np.log(law.pmf(values)) if is_discrete(name) else law.logpdf(values)


def test_every_scalar_distribution_has_cases():
    scalar = {name for name, entry in DISTRIBUTIONS.items() if entry.params and not entry.packed}
    assert CASES.keys() == scalar - {"Subsets"}


@pytest.mark.parametrize(("name", "params"), EVERY, ids=str)
def test_native_draws_and_densities(name, params):
    assert DISTRIBUTIONS[name].valid(*params)
    law, draws = CASES[name][0](*params), draw(name, params)
    assert_drawn_from(draws, law, name)
    assert np.isfinite(score(name, params, draws)).all()
    values = np.array([*draws[:20], draws.min(), draws.max()])
    assert score(name, params, values) == approx(log_density(name, law, values), abs=1e-7)


@pytest.mark.parametrize("name", CASES)
def test_native_densities_outside_the_support(name):
    make, (params, *_) = CASES[name]
    values = np.array([-3, -1, 0, 1, 2, 4, 5, 10]) + (0 if is_discrete(name) else 0.25)
    assert score(name, params, values) == approx(log_density(name, make(*params), values))


def test_densities_that_scipy_rounds_away():
    assert score("BoundedGeometric", (1e-20, 3), [1])[0] == approx(math.log(1e-20))
    assert score("TruncatedGauss", (0, 1, 0, 1e-30), [0])[0] == approx(math.log(1e30))
    assert score("Poisson", (1e15,), [1e15])[0] == approx(stats.norm(0, 1e15**0.5).logpdf(0))
    assert score("Binomial", (4e14, 0.5), [2e14])[0] == approx(stats.norm(0, 1e7).logpdf(0))
    tail = special.log_ndtr(-math.log(99.5 / 10) / 0.01)
    assert score("RoundedLogNormal", (10, 1e-4), [100])[0] == approx(tail, rel=1e-9)


def test_the_tails_of_the_normal():
    edges = np.array([-4.2, -3.9, -3.65, -3.3, -3, 0, 3, 3.3, 3.65, 3.9, 4.2])
    counts = np.bincount(np.searchsorted(edges, draw("Gaussian", (0, 1), 8_000_000)))
    checks.assert_fits(counts, np.diff([0, *stats.norm.cdf(edges), 1]))


@pytest.mark.parametrize("name", CASES)
def test_no_real_parameter_may_be_nan(name):
    entry, params = DISTRIBUTIONS[name], CASES[name][1][0]
    for place, of in enumerate(entry.params.values()):
        spoilt = [*params[:place], math.nan, *params[place + 1 :]]
        assert of != REAL or not entry.valid(*spoilt)


@pytest.mark.parametrize(
    "weights", [[1], [1, 3], [0, 1], [1, 0], [5, 0, 1], [1e-12, 1, 1, 0, 7], [*range(37)]]
)
def test_an_alias_table_holds_the_weights(weights):
    words = tables.pack_distribution(dict(enumerate(weights)))
    slots = np.reshape(words[1 + 2 * len(weights) :], (-1, 3)).tolist()
    masses = [Fraction(0)] * len(weights)
    for threshold, own, alias in slots:
        share = Fraction(threshold + 1, 2**63)
        masses[own] += share / len(slots)
        masses[alias] += (1 - share) / len(slots)
    assert masses == approx([weight / sum(weights) for weight in weights], rel=1e-6, abs=0)


def ordinary(name):
    """A variable of this distribution, SciPy's version of it, and a value that it may take."""
    make, (params, *_) = CASES[name]
    law, result = make(*params), DISTRIBUTIONS[name].result
    declaration = f"random {result} x{name} ~ {name}({', '.join(map(str, params))});"
    return declaration, law, {BOOLEAN: bool, INTEGER: int, REAL: float}[result](law.ppf(0.8))


def test_constant_parameters_which_native_code_may_tabulate():
    model = blogc.parse("".join(f"{ordinary(name)[0]} query x{name};" for name in CASES))
    posterior = model.infer(method="lw", samples=DRAWS, seed=1)
    for name, answer in zip(CASES, posterior, strict=True):
        law = ordinary(name)[1]
        if not is_discrete(name):
            checks.assert_within(answer.mean, law.mean(), checks.Z * answer.mcse, resolves=0.2)
            continue
        levels = [int({"true": 1, "false": 0}.get(level, level)) for level in answer.probs]
        counts = np.round(np.array([*answer.probs.values()]) * DRAWS).astype(int)
        assert_drawn_from(np.repeat(levels, counts), law, name)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("UniformInt", "pyro"),
        ("TruncatedGauss", "pyro"),
        ("RoundedLogNormal", "pyro"),
        ("RoundedLogNormal", "numpyro"),
    ],
)
def test_the_samplers_that_a_backend_lacks(name, target):
    declaration, law, _ = ordinary(name)
    text = f"{declaration} query floor(4 * x{name});"
    (answer,) = blogc.parse(text).infer(**lazy(target), method="lw", samples=1_000, seed=1)
    counts = np.round(np.array([*answer.probs.values()]) * 1_000).astype(int)
    draws = np.repeat([int(level) for level in answer.probs], counts) / 4
    edges = np.array([1, 2, 3])
    below = law.cdf(edges - is_discrete(name))
    checks.assert_fits(np.bincount(np.digitize(draws, edges)), np.diff([0, *below, 1]), name)


@pytest.mark.parametrize("target", ["native", "pyro", "numpyro"])
def test_evidence_is_weighed_by_its_density(target):
    text, truth = "", 0.0
    for name in CASES:
        declaration, law, value = ordinary(name)
        text += f"{declaration} obs x{name} = {str(value).lower()};\n"
        truth += log_density(name, law, value + 0)
    posterior = blogc.parse(text + "query 1;").infer(**lazy(target), method="lw", samples=2, seed=1)
    assert posterior.log_evidence == approx(truth, abs=1e-9)


@pytest.mark.parametrize("target", ["native", "pyro", "numpyro"])
def test_the_edges_of_a_support(target):
    model = blogc.parse("""
        random Integer rate ~ UniformInt(1, 2);  random Integer top ~ UniformInt(1, 2);
        random Real wait ~ Exponential(rate);    obs wait = 0;
        random Real pause ~ Gamma(1, rate);      obs pause = 0;
        random Real place ~ UniformReal(0, top); obs place = 1;
        random Integer crowd ~ Poisson(1e9);
        random Integer misses ~ NegativeBinomial(1e9, 0.5);
        query rate; query top; query crowd % 2; query misses % 2;""")
    posterior = model.infer(**lazy(target), method="lw", samples=2000, seed=1)
    truths = [{"1": 0.2, "2": 0.8}, {"2": 1.0}, *[{"0": 0.5, "1": 0.5}] * 2]
    for answer, truth in zip(posterior, truths, strict=True):
        checks.assert_probs(answer, truth, resolves=0.2)


@pytest.mark.parametrize("target", ["native", "pyro", "numpyro"])
@pytest.mark.parametrize("draw", ["UniformInt(n, 1)", "UniformReal(1, n)"])
def test_ends_that_cross_in_some_world(draw, target):
    model = blogc.parse(f"random Integer n ~ UniformInt(1, 2); random Real x ~ {draw}; query x;")
    with pytest.raises(blogc.ModelError, match="low"):
        model.infer(**lazy(target), method="lw", samples=100, seed=1)

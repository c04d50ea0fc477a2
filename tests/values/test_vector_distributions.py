"""Distributions over vectors and matrices: densities against SciPy, and samplers by moments."""

import checks
import numpy as np
import pytest
from scipy import stats
from ways import lazy

import blogc

TARGETS = ["native", "pyro", "numpyro"]
NATIVE = [("native", "lw"), ("native", "mh")]
MEAN, COV = np.array([1.0, -2.0]), np.array([[2.0, 0.6], [0.6, 0.5]])
ALPHA = np.array([2.0, 0.5, 3.5])
WEIGHTS = ALPHA / ALPHA.sum()
PARAMETERS = """
random Boolean sure ~ BooleanDistrib(1.0);
random RealMatrix m = if sure then [1; -2];
random RealMatrix S = if sure then [2, 0.6; 0.6, 0.5];
random RealMatrix a = if sure then [2; 0.5; 3.5];
"""
POINT, SHARES = [0.5, -1.0], [0.2, 0.3, 0.5]


def gaussian(mean, cov):
    return stats.multivariate_normal(mean, cov).logpdf(POINT)


def stick(concentration):
    first, second = SHARES[0], SHARES[1] / (1 - SHARES[0])
    return stats.beta(1, concentration).logpdf([first, second]).sum() - np.log(1 - first)


VECTORS = {
    "MultivarGaussian(m, S)": gaussian(MEAN, COV),
    "MultivarGaussian([1, -2], [[2, 0.6], [0.6, 0.5]])": gaussian(MEAN, COV),
    "MultivarGaussian[2, [1, -2], [2, 0.6; 0.6, 0.5]]()": gaussian(MEAN, COV),
    "MultivarGaussian[2, [2, 0.6; 0.6, 0.5]](m)": gaussian(MEAN, COV),
    "MultivarGaussian[2](m, S)": gaussian(MEAN, COV),
    "MultivarGaussian(m, 3)": gaussian(MEAN, 3),
    "IsotropicMultivarGaussian(m, 0.7)": gaussian(MEAN, 0.7),
    "DiagGaussian(m, [2; 0.5])": gaussian(MEAN, [2, 0.5]),
    "PrecisionGaussian(m, S)": gaussian(MEAN, np.linalg.inv(COV)),
    "LinearGaussian[[1; 0], [1, 0, 2; 0, 1, 0], eye(2)](m, 0.25)": gaussian([2.5, -2], 1),
    "UniformVector([0, 2], [-3, 0])": -np.log(6),
    "UniformVector([0; -3], [2; 1])": -np.log(8),
    "UniformVector([0, 2; -3, 2])": -np.log(10),
    "UniformVector[0, 3, -3, 1]()": -np.log(12),
}
WISHART = stats.invwishart(5, COV).logpdf([[1, 0.2], [0.2, 0.4]])
DENSITIES = [
    *(("RealMatrix", law, "[0.5; -1]", truth) for law, truth in VECTORS.items()),
    ("Real[]", "MultivarGaussian(m, S)", POINT, gaussian(MEAN, COV)),
    ("RealMatrix", "Dirichlet(a)", "[0.2; 0.3; 0.5]", stats.dirichlet(ALPHA).logpdf(SHARES)),
    ("Real[]", "Dirichlet([2, 0.5, 3.5])", SHARES, stats.dirichlet(ALPHA).logpdf(SHARES)),
    ("RealMatrix", "GEM(2.5, 3)", "[0.2; 0.3; 0.5]", stick(2.5)),
    ("RealMatrix", "InverseWishart(S, 5)", "[1, 0.2; 0.2, 0.4]", WISHART),
    ("RealMatrix", "InvWishart(S, 5.0)", "[1, 0.2; 0.2, 0.4]", WISHART),
    ("Integer[]", "Multinomial(5, a)", [2, 0, 3], stats.multinomial(5, WEIGHTS).logpmf([2, 0, 3])),
    ("Integer[]", "Multinomial(3, [1; 0; 1])", [2, 0, 1], np.log(3 / 8)),
    ("Integer[]", "Multinomial(0, a)", [0, 0, 0], 0.0),
    ("Integer", "Discrete(a)", 2, np.log(WEIGHTS[2])),
    ("Integer", "Categorical(a)", 1, np.log(WEIGHTS[1])),
]


@pytest.mark.parametrize("target", TARGETS)
def test_densities_agree_with_scipy(target):
    lines = [f"random {of} x{n} ~ {law};" for n, (of, law, _, _) in enumerate(DENSITIES)]
    evidence = [f"x{n} = {value}" for n, (_, _, value, _) in enumerate(DENSITIES)]
    posterior = blogc.parse(PARAMETERS + "\n".join(lines)).infer(
        evidence=evidence, queries="sure", **lazy(target), method="lw", samples=2, seed=1
    )
    assert posterior.log_evidence == pytest.approx(sum(row[3] for row in DENSITIES), abs=1e-8)


@pytest.mark.parametrize("target", TARGETS)
def test_a_value_outside_the_support_has_no_weight(target):
    """Each variable has a second law, which must then be the one that gave its value."""
    cases = [
        ("RealMatrix", "Dirichlet([1; 1])", "[0.5; 0.6]", "MultivarGaussian([0; 0], 1)"),
        ("RealMatrix", "GEM(1, 2)", "[-0.5; 1.5]", "MultivarGaussian([0; 0], 1)"),
        ("RealMatrix", "UniformVector[0, 1, 0, 1]()", "[0.5; 1]", "MultivarGaussian([0; 0], 1)"),
        ("RealMatrix", "MultivarGaussian(zeros(3), 1)", "[0; 0]", "MultivarGaussian([0; 0], 1)"),
        ("RealMatrix", "InverseWishart(eye(2), 3)", "[1, 2; 2, 1]", "EqualsCPD([1, 2; 2, 1])"),
        ("Integer[]", "Multinomial(3, [1; 1])", "[1, 1]", "Multinomial(2, [1; 1])"),
        ("Integer[]", "Multinomial(2, [1; 0])", "[1, 1]", "Multinomial(2, [1; 1])"),
    ]
    text = f"random Integer k ~ UniformInt(0, {len(cases)}); query k;"
    for n, (of, law, value, other) in enumerate(cases):
        text += f"random {of} x{n} ~ if k == {n} then {law} else {other}; obs x{n} = {value};"
    posterior = blogc.parse(text).infer(**lazy(target), method="lw", samples=100, seed=1)
    assert posterior["k"].probs == {str(len(cases)): 1.0}


def moments():
    """For each law, a number that is computed from its value, with that number's mean."""
    small = np.array([0.01, 0.03])
    return {
        "MultivarGaussian(m, S)": {"x[1]": -2, "x[0] * x[1]": COV[0, 1] - 2, "(x[1] + 2)^2": 0.5},
        "DiagGaussian(m, [2; 0.5])": {"x[0]": 1, "(x[1] + 2)^2": 0.5},
        "UniformVector([0, 2], [-3, 0])": {"x[0]": 1, "x[1]^2": 3},
        "Dirichlet(a)": {"x[2]": WEIGHTS[2], "x[0]^2": stats.beta(2, 4).moment(2)},
        "Dirichlet([0.01; 0.03])": {"x[0]": stats.dirichlet(small).mean()[0]},
        "GEM(2, 3)": {"x[0]": 1 / 3, "x[2]": 4 / 9},
        "InverseWishart(S, 14)": {"x[0][0]": 2 / 11, "x[1][0]": 0.6 / 11, "inv(x)[0][0]": 7 / 0.64},
        "Multinomial(6, a)": {"x[1]": 0.5, "x[0]^2": stats.binom(6, WEIGHTS[0]).moment(2)},
        "Discrete(a)": {"x": WEIGHTS @ [0, 1, 2]},
    }


@pytest.mark.parametrize("target", TARGETS)
def test_samplers_have_the_right_moments(target):
    text, truths = PARAMETERS, []
    for n, (law, means) in enumerate(moments().items()):
        text += f"random {'Real' if 'Discrete' in law else 'RealMatrix'} x{n} ~ {law};"
        text += "".join(f"query {number.replace('x', f'x{n}')};" for number in means)
        truths += means.values()
    samples, share = (200_000, 0.06) if target == "native" else (500, 1.1)
    posterior = blogc.parse(text).infer(**lazy(target), method="lw", samples=samples, seed=1)
    for answer, truth in zip(posterior, truths, strict=True):
        margin, resolves = checks.Z * answer.mcse, share * abs(truth)
        checks.assert_within(answer.mean, truth, margin, resolves=resolves, what=answer.query)


@pytest.mark.parametrize(("target", "method"), [*NATIVE, ("numpyro", "lw")])
def test_a_conjugate_posterior(target, method):
    model = blogc.parse("""
        random RealMatrix x ~ MultivarGaussian([1; -2], [2, 0.6; 0.6, 0.5]);
        random RealMatrix y ~ MultivarGaussian(x, 4 * eye(2));
        random RealMatrix p ~ Dirichlet([2; 0.5; 3.5]);
        random Integer[] counts ~ Multinomial(2, p);
        obs y = [3; -1]; obs counts = [2, 0, 0];
        query x; query p;
    """)
    samples, share = (500_000, 0.07) if target == "native" else (700, 1.0)
    x, p = model.infer(**lazy(target), method=method, samples=samples, seed=1)
    gain = COV @ np.linalg.inv(COV + 4 * np.eye(2))
    shares = stats.dirichlet(np.add(ALPHA, [2, 0, 0]))
    truths = (
        (MEAN + gain @ ([3, -1] - MEAN), np.diag(COV - gain @ COV)),
        (shares.mean(), shares.var()),
    )
    for answer, (means, variances) in zip((x, p), truths, strict=True):
        assert np.shape(answer.mean) == np.shape(answer.sd) == (len(means), 1)
        sds, margin = np.sqrt(variances), checks.Z * answer.mcse
        for estimate, truth in zip(np.ravel([answer.mean, answer.sd]), [*means, *sds], strict=True):
            checks.assert_within(estimate, truth, margin, resolves=share * sds.max())


@pytest.mark.parametrize(("target", "method"), [*NATIVE, ("pyro", "mh")])
def test_a_dimension_that_is_random(target, method):
    model = blogc.parse("""
        random Integer n ~ Categorical({1 -> 0.5, 4 -> 0.5});
        random RealMatrix x ~ MultivarGaussian(ones(n), eye(n));
        random Real y ~ Gaussian(matsum(x), 9);
        obs y = 6.0;
        query n;
    """)
    samples, resolves = (200_000, 0.03) if target == "native" else (2000, 0.3)
    masses = {str(n): stats.norm.pdf(6, n, np.sqrt(n + 9)) for n in (1, 4)}
    truth = {n: mass / sum(masses.values()) for n, mass in masses.items()}
    (answer,) = model.infer(**lazy(target), method=method, samples=samples, seed=1)
    checks.assert_probs(answer, truth, resolves=resolves)


BAD_PARAMETERS = [
    "MultivarGaussian(a, S)",
    "MultivarGaussian(m, -S)",
    "MultivarGaussian(S, eye(4))",
    "MultivarGaussian(m / 0.0, S)",
    "DiagGaussian(m, m)",
    "DiagGaussian(m / 0.0, [1; 1])",
    "DiagGaussian(m, a)",
    "Dirichlet(m)",
    "Dirichlet(a / 0.0)",
    "Dirichlet(getrow(a, 0))",
    "GEM(m[1], 3)",
    "UniformVector(S)",
    "UniformVector([0, m[0] / 0.0])",
    "InverseWishart(S, m[0])",
    "Multinomial(2, m)",
    "Multinomial(toInt(m[1]), a)",
]


@pytest.mark.parametrize("target", TARGETS)
def test_a_bad_parameter_is_located(target):
    arms = "".join(f"{n} -> {law},\n" for n, law in enumerate(BAD_PARAMETERS))
    head = (
        f"{PARAMETERS}random Integer k ~ UniformInt(0, 99);\nrandom RealMatrix x ~ case k in {{\n"
    )
    model = blogc.parse(f"{head}{arms}99 -> m}};\nquery x;", "m.blog")
    for n in range(len(BAD_PARAMETERS)):
        with pytest.raises(blogc.BlogcError, match=f"m.blog:{head.count(chr(10)) + n + 1}:"):
            model.infer(evidence=f"k = {n}", **lazy(target), method="lw", samples=2)

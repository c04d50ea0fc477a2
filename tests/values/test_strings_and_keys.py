"""Strings and their distributions, and matrices where values are compared or stored."""

import math
import subprocess
import sys
from collections import Counter

import checks
import numpy as np
import pytest
from ways import lazy

import blogc
from blogc.library import strings

TARGETS = ["native", "pyro", "numpyro"]
COIN = "random Boolean c ~ BooleanDistrib(0.25);"
TEXTS = """
type T; distinct T A, B;
random String s = if c then "12" else "";
random Integer i = toInt(c);
"""
MATRICES = """
random RealMatrix M = if c then [1, 2] else [3; 4; 5];
random RealMatrix Z = if c then [1, 2];
random Integer[] N = if c then [1] else [1, 2];
random Real g(RealMatrix m) ~ Gaussian(matsum(m), 1);
random RealMatrix same ~ Categorical({M -> 1, M * 1 -> 2});
"""
OUTCOMES = {  # when c is true, and when it is false
    's + "é"': ("12é", "é"),
    'Concat("-", s)': ("-12", "-"),
    "isEmptyString(s)": ("false", "true"),
    'toInt("-1" + s)': ("-112", "-1"),
    'toReal(s + "0.5") > 120': ("true", "false"),
    's + "3" == "1" + "23"': ("true", "false"),
    'size({s, "1" + toString(2)})': ("1", "2"),
    'case s + "a" in {"12a" -> A}': ("A", "null"),
    "toString(i) + toString(i / 2.0) + toString(c)": ("10.5true", "00.0false"),
    "toString(if c then B) + toString(@2 + i)": ("B@3", "null"),
    "toString(M)": ("[1.0, 2.0]", "[3.0; 4.0; 5.0]"),
    "M": ("1x2", "3x1"),
    "N": ("length 1", "length 2"),
    "Z * 2 == null": ("false", "true"),
    "g(M) == g([1, 2])": ("true", "false"),
    "size({M, same, [1, 2]})": ("1", "2"),
}


@pytest.mark.parametrize(("target", "method"), [("native", "mh"), *((t, "lw") for t in TARGETS)])
def test_values_follow_a_coin(target, method):
    model = blogc.parse(COIN + TEXTS + MATRICES)
    coin, nullable, *answers = model.infer(
        queries=["c", "Z", *OUTCOMES], **lazy(target), method=method, samples=200, seed=1
    )
    shares = coin.probs["true"], coin.probs["false"]
    assert nullable.probs["null"] == pytest.approx(shares[1])
    np.testing.assert_allclose([nullable.mean, nullable.sd], [[[1, 2]], [[0, 0]]], atol=1e-6)
    for answer, levels in zip(answers, OUTCOMES.values(), strict=True):
        assert answer.probs == pytest.approx(dict(zip(levels, shares, strict=True))), answer.query


@pytest.mark.parametrize("target", TARGETS)
def test_evidence_on_a_choice_of_matrices_and_on_strings_is_weighted(target):
    model = blogc.parse("""
        random Boolean sure ~ BooleanDistrib(1.0);
        random RealMatrix M = if sure then [1, 2];
        random RealMatrix C ~ Categorical({[1, 2] -> 0.2, [1; 2] -> 0.5, M -> 0.3});
        random RealMatrix U ~ UniformChoice({[1, 2], [5, 6], M});
        random String letter ~ CharDistrib("ab", [0.3, 0.7], 0.1);
        random String copy ~ StringEditModel(letter + "c");
        obs C = [1, 2]; obs U = [1, 2]; obs letter = "b"; obs copy = "c";
        query sure;
    """)
    posterior = model.infer(**lazy(target), method="lw", samples=2, seed=1)
    truth = math.log(0.5 * 0.5 * (0.9 * 0.7 + 0.1 / 2**16))
    truth += strings.StringEditModel.log_density("c", "bc")
    assert posterior.log_evidence == pytest.approx(truth)
    assert not [warning for warning in posterior.warnings if "numba" in warning]


def test_the_edit_sampler_agrees_with_its_density(monkeypatch):
    """Edits are made common, so that the many ways to reach one string all count."""
    for name, rate in {"INSERTION": 0.15, "DELETION": 0.2, "SUBSTITUTION": 0.25}.items():
        monkeypatch.setattr(strings, name, rate)
    monkeypatch.setattr(strings, "TYPED", "ab")
    monkeypatch.setattr(strings, "TYPED_ODDS", np.array([0.7, 0.3]))
    rng, law = np.random.default_rng(1), strings.StringEditModel
    counts = Counter(law.sample(rng, "aab") for _ in range(40_000))
    short = [text for text in counts if len(text) <= 4 and set(text) <= set("ab")]
    probs = [math.exp(law.log_density(text, "aab")) for text in short]
    seen = [counts[text] for text in short]
    checks.assert_fits([*seen, counts.total() - sum(seen)], [*probs, 1 - sum(probs)])


def test_compiled_string_samplers_agree_with_their_densities():
    model = blogc.parse("""
        random String letter ~ CharDistrib("ab", [0.3, 0.7], 0.1);
        random String copy ~ StringEditModel("ab");
        query case letter in {"a" -> 0, "b" -> 1};
        query case copy in {"ab" -> 0, "a" -> 1, "b" -> 2};
    """)
    posterior = model.infer(method="lw", samples=200_000, seed=1)
    letters = [0.9 * odds + 0.1 / 2**16 for odds in (0.3, 0.7)]
    copies = [math.exp(strings.StringEditModel.log_density(s, "ab")) for s in ("ab", "a", "b")]
    for answer, probs in zip(posterior, (letters, copies), strict=True):
        shares = [answer.probs[level] for level in (*map(str, range(len(probs))), "null")]
        checks.assert_fits(np.multiply(shares, posterior.samples), [*probs, 1 - sum(probs)])


@pytest.mark.parametrize("target", TARGETS)
def test_a_string_that_is_no_number_is_located(target):
    model = blogc.parse(f'{COIN}\nquery toInt(toString(c) + "1");', "m.blog")
    with pytest.raises(blogc.BlogcError, match=r"m\.blog:2:.*does not spell a number"):
        model.infer(**lazy(target), method="lw", samples=2)


@pytest.mark.parametrize("target", TARGETS)
def test_an_emitted_program_passes_the_linter(target, tmp_path):
    laws = """
        random String letter ~ CharDistrib("ab", [0.3, 0.7], 0.1);
        random String copy ~ StringEditModel(s);
        random RealMatrix S ~ InverseWishart(eye(2), 3);
        random RealMatrix x ~ MultivarGaussian(zeros(2), S);
        random RealMatrix p ~ GEM(1, 2);
        random Integer[] counts ~ Multinomial(3, p);
        obs counts = [1, 2]; query letter + copy; query pinv(exp(x)) * inv(S);
    """
    model = blogc.parse(COIN + TEXTS + MATRICES + laws).extend(queries=[*OUTCOMES])
    (script := tmp_path / "out.py").write_text(model.compile(target).source, "utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", script]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout

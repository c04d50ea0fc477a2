"""Distributions and functions that a user writes in Python."""

import json
import math
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import checks
import numpy as np
import pytest
from scipy import stats
from ways import lazy

import blogc

TARGETS = ["native", "pyro", "numpyro"]
RUNS = [("native", "mh"), ("pyro", "mh"), ("numpyro", "lw")]
EXAMPLES = Path(__file__).parents[2] / "examples"
URN, NOISY_COPY = EXAMPLES / "urn-lecture.blog", EXAMPLES / "noisy_copy.py"


def urn():
    """Given `blue` of `n` balls, the looks are independent."""
    count, colour = Counter(), Counter()
    for n in range(1, 60):
        for blue in range(n + 1):
            look = 0.2 + 0.6 * blue / n
            mass = stats.poisson.pmf(n, 6) * stats.binom.pmf(blue, n, 0.5) * look**2 * (1 - look)
            count[str(n)] += mass
            colour.update(Blue=mass * look, Green=mass * (1 - look))
    return checks.normalised(count), checks.normalised(colour)


def test_the_lecture_urn_gives_its_exact_answer():
    model = blogc.load(URN, plugins=NOISY_COPY)
    for method in ("lw", "mh"):
        posterior = model.infer(method=method, samples=800_000, seed=1)
        assert not posterior.warnings
        for answer, truth in zip(posterior, urn(), strict=True):
            checks.assert_probs(answer, truth, resolves=0.03)


@pytest.mark.parametrize("target", TARGETS)
def test_an_emitted_program_finds_its_plugin(target, tmp_path):
    script = tmp_path / "out.py"
    script.write_text(blogc.load(URN, plugins=NOISY_COPY).compile(target).source, "utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "check", "--isolated", script], check=True)
    options = ["-n", "2000", "--seed", "1", "--method", "lw", "--json"]
    command = [sys.executable, script, *options]
    done = subprocess.run(command, capture_output=True, check=True, cwd=tmp_path)
    for query, truth in zip(json.loads(done.stdout)["queries"], urn(), strict=True):
        checks.assert_probs(blogc.Answer(**query), truth, resolves=0.2)


class Shifted:
    @staticmethod
    def sample(rng, start: float):
        return start + rng.random()

    @staticmethod
    def log_density(value, start: float):
        return 0.0 if start <= value < start + 1 else -math.inf


def test_compiled_and_plain_code_draw_the_same_uniform_numbers():
    text = """
        random Real x ~ Shifted(0); random Real y ~ Shifted(x);
        query floor(8 * x); query floor(8 * (y - x)); query y;
    """
    plain = SimpleNamespace(sample=partial(Shifted.sample), log_density=Shifted.log_density)
    fast, slow = (
        blogc.parse(text, plugins={"Shifted": code}).infer(method="lw", samples=10_000, seed=1)
        for code in (Shifted, plain)
    )
    assert fast.answers == slow.answers
    assert not fast.warnings
    assert ["Shifted" in warning and "plain Python" in warning for warning in slow.warnings] == [
        True
    ]
    for answer in fast.answers[:2]:
        counts = [answer.probs[str(k)] * fast.samples for k in range(8)]
        checks.assert_fits(counts, np.full(8, 1 / 8))


def test_compiled_code_follows_a_change_in_what_it_reads():
    factor = 2.0

    def scale(x):
        return factor * x

    def scaled(x: float) -> float:
        return scale(x)

    def run():
        posterior = blogc.parse("query scaled(5);", plugins=scaled).infer(method="lw", samples=2)
        assert not [warning for warning in posterior.warnings if "numba" in warning]
        return posterior[0].mean

    assert run() == 10
    factor = 3.0
    assert run() == 15


class Die:
    def sample(self, rng, sides):
        return rng.integers(1, sides + 1)

    def log_density(self, value, sides):
        return -math.log(sides) if 1 <= value <= sides else -math.inf


class Blur:
    def __init__(self, sd):
        self.sd = sd

    def sample(self, rng, centre):
        return centre + self.sd * rng.standard_normal(centre.shape)

    def log_density(self, value, centre):
        return -0.5 * (((value - centre) / self.sd) ** 2 + math.log(math.tau * self.sd**2)).sum()


@pytest.mark.parametrize(("target", "method"), RUNS)
def test_classes_and_objects_are_distributions(target, method):
    text = """
        random Integer sides ~ Die(3);
        random Integer roll ~ Die(sides);
        random RealMatrix x ~ Blur([0; 0]);
        random RealMatrix y ~ Blur(x);
        obs roll = 2; obs y = [2; -1];
        query sides; query x[0];
    """
    model = blogc.parse(text, plugins={"Die": Die, "Blur": Blur(1.5)})
    samples, scale = (20_000, 1) if target == "native" else (2500, 3)
    sides, x = posterior = model.infer(**lazy(target), method=method, samples=samples, seed=1)
    assert not [warning for warning in posterior.warnings if "numba" in warning]
    checks.assert_probs(sides, checks.normalised({"2": 1 / 2, "3": 1 / 3}), resolves=0.15 * scale)
    checks.assert_within(x.mean, 1.0, checks.Z * x.mcse, resolves=0.4 * scale)


def half(x: float) -> float:
    return x / 2


def shout(text: str) -> str:
    return text.upper() + "!"


def other(side):
    return "Tails" if side == "Heads" else "Heads"


def backwards(counts):
    return counts[::-1]


def outer(vector: np.ndarray) -> np.ndarray:
    return vector * vector.T


@pytest.mark.parametrize("target", TARGETS)
def test_functions_are_declared_or_annotated(target):
    text = """
        type Side; distinct Side Heads, Tails;
        fixed Side other(Side s);
        extern Integer[] backwards(Integer[] counts);
        random Integer n ~ UniformInt(3, 3);
        query half(n); query backwards([n, 1]); query outer([n; 1]);
        query shout("é" + toString(n)); query other(Heads); query other(if n == 0 then Heads);
    """
    model = blogc.parse(text, plugins=[half, shout, other, backwards, outer])
    posterior = model.infer(**lazy(target), method="lw", samples=2, seed=1)
    assert not [warning for warning in posterior.warnings if "numba" in warning]
    assert [answer.mean for answer in posterior][:3] == [1.5, [1, 3], [[9, 3], [3, 1]]]
    assert [[*answer.probs] for answer in posterior][3:] == [["É3!"], ["Tails"], ["null"]]


def divided(n):
    return 1 / (n - n)


WRONG = [
    ("Real", divided, rf"test_plugins.py:{divided.__code__.co_firstlineno + 1}: ZeroDivision"),
    ("Real", lambda _: None, "None"),
    ("Real", lambda _: math.nan, "(?i)nan"),
    ("Integer", lambda _: 0.5, "result must"),
    ("NaturalNum", lambda _: -1, "negative"),
    ("Boolean", lambda _: 2, "result must"),
    ("String", lambda _: 2, "result must"),
    ("Side", lambda _: "Edge", "Edge"),
    ("RealMatrix", lambda _: np.zeros((2, 2, 2)), "vector or a matrix"),
    ("Real[]", lambda _: [math.nan], "vector or a matrix"),
    ("Integer[]", lambda _: [0.5], "whole"),
]


@pytest.mark.parametrize("target", TARGETS)
def test_a_fault_in_a_plugin_is_located(target):
    lines = [f"extern {of} f{n}(Integer k);" for n, (of, _, _) in enumerate(WRONG)]
    lines += ["type Side; distinct Side Heads; random Integer k ~ UniformInt(0, 99);"]
    lines += [f"query if k == {n} then f{n}(k);" for n in range(len(WRONG))]
    code = {f"f{n}": partial(function) for n, (_, function, _) in enumerate(WRONG)}
    model = blogc.parse("\n".join(lines), "m.blog", plugins=code)
    for n, (_, _, words) in enumerate(WRONG):
        with pytest.raises(blogc.BlogcError, match=words) as caught:
            model.infer(evidence=f"k = {n}", **lazy(target), method="lw", samples=2)
        assert str(caught.value).startswith(f"m.blog:{n + 1}:")


def test_a_fault_in_compiled_code_is_explained():
    model = blogc.parse("extern Real divided(Integer n); query divided(1);", plugins=divided)
    with pytest.raises(blogc.BlogcError, match=WRONG[0][2]):
        model.infer(method="lw", samples=2)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(:", "SyntaxError.*line 1"),
        ("\nraise KeyError(3)", "mine.py:2: KeyError"),
        ("class D:\n    def sample(rng): ...", "both sample and log_density"),
        ("def D(): ...", "m.blog:1:.*is not known"),
        ("class D:\n    def sample(rng, a): ...\n    def log_density(x, a): ...", "m.blog:1:.*'a'"),
    ],
)
def test_a_bad_plugin_file_is_explained(tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(blogc.BlogcError, match=words):
        blogc.parse("random Real x ~ D();", "m.blog", plugins=tmp_path / "mine.py")

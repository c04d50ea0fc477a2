"""Each target gives the language the meaning that the oracle does."""

import functools
import math
import re
import subprocess
import sys

import checks
import oracle
import pytest
from features import MODELS
from ways import lazy

import blogc
from blogc.program import TARGETS


@functools.cache
def solved(name):
    model = blogc.parse(MODELS[name])
    return model, oracle.exact(model.ir)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", MODELS)
def test_a_target_agrees_with_the_oracle(name, target):
    model, exact = solved(name)
    samples, resolves = (200_000, 0.02) if target == "native" else (2000, 0.2)
    posterior = model.infer(**lazy(target), method="lw", samples=samples, seed=1)
    for answer, truth in zip(posterior, exact.probs, strict=True):
        checks.assert_probs(answer, truth, resolves=resolves)
    ratio = math.exp(posterior.log_evidence) / exact.evidence
    variance = (1 / exact.evidence - 1) / samples  # at most, as no weight here is above 1
    checks.assert_within(ratio, 1, checks.Z * math.sqrt(abs(variance)), resolves=5 * resolves)


@pytest.mark.parametrize("target", TARGETS)
def test_equal_reals_are_spelled_alike(target):
    model = blogc.parse("""
        type Nothing;
        random Real sign ~ Categorical({-1 -> 1, 1 -> 1});
        query {sign * 0.0};
        query {sum({sign for Nothing n})};""")
    posterior = model.infer(**lazy(target), method="lw", samples=100, seed=1)
    assert [list(answer.probs) for answer in posterior] == [["{0.0}"], ["{0.0}"]]


FAULTS = """
random Integer n ~ UniformInt(0, 2);
random Real spread ~ Gaussian(0, n - 1);
random Integer maybe ~ if n > 0 then n;
random Integer count ~ Poisson(maybe);
random Boolean loops(Integer i) ~ if n == 1 then loops(i * i) else true;
fixed Integer share(Integer parts) = 6 / parts;
type Thing; #Thing ~ n - 1;
random Integer pick(Integer i) ~ case i in {
  0 -> toInt(spread),
  1 -> count,
  2 -> toInt(loops(n)),
  3 -> share(n),
  4 -> #Thing,
  5 -> min({k for Integer k : k < n})};
"""


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("choice", "line", "cause"),
    [
        (0, 3, "(Gaussian|Normal)"),
        (1, 5, "Poisson is null"),
        (2, 6, "cyclic"),
        (3, 7, "division by zero"),
        (4, 8, "negative"),
        (5, 15, "empty"),
    ],
)
def test_a_fault_in_some_world_is_located(target, choice, line, cause):
    model = blogc.parse(FAULTS, "m.blog")
    with pytest.raises(blogc.ModelError) as caught:
        model.infer(queries=f"pick({choice})", **lazy(target), method="lw", samples=200, seed=1)
    assert re.match(rf"m\.blog:{line}:\d+: .*{cause}", str(caught.value))


def test_emitted_programs_pass_ruff(tmp_path):
    long_query = " | ".join(f"n == {k}" for k in range(20))
    more = {
        "constant": "fixed Real half = 1.0 / 2; query half;",
        "setting": "fixed Integer k = 2; query case k in {null -> 0, 1 -> 10, 2 -> 20};",
        "long": f"random Integer n ~ Poisson(3); query {long_query};",
    }
    for name, text in (MODELS | more).items():
        for target in TARGETS:
            source = blogc.parse(text).compile(**lazy(target)).source
            (tmp_path / f"{name}_{target}.py").write_text(source, encoding="utf-8")
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", tmp_path]
    done = subprocess.run(ruff, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_equal_keys_of_two_types_add_their_weights(target):
    model = blogc.parse("random Integer n ~ Categorical({0 -> 1, toInt(false) -> 1, 2 -> 2});")
    (answer,) = model.infer(queries="n", **lazy(target), method="lw", samples=3000, seed=1)
    checks.assert_probs(answer, {"0": 0.5, "2": 0.5}, resolves=0.1)

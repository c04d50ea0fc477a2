"""Each example gives its exact answer, and the emitted urn programs are current and run."""

import itertools
import json
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import checks
import oracle
import pytest
from scipy import stats

import blogc

EXAMPLES = Path(__file__).parents[2] / "examples"


def urn():
    """Given `red` of `n` balls, the looks are independent. The first two both saw red."""
    count, same = Counter(), Counter()
    for n in range(1, 60):
        for red in range(n + 1):
            share = red / n
            look = 0.9 * share + 0.1 * (1 - share)
            rest = stats.poisson.pmf(n, 5) * stats.binom.pmf(red, n, 0.5) * look**7 * (1 - look)
            one_ball = (0.9**2 * share + 0.1**2 * (1 - share)) / n
            count[str(n)] += rest * look**2
            same["true"] += rest * one_ball
            same["false"] += rest * (look**2 - one_ball)
    return [checks.normalised(count), checks.normalised(same)]


def aircraft():
    """By thinning, the aircraft with no, one and two blips are independent Poisson counts."""
    count, alarms, unseen = Counter(), Counter(), Counter()
    for none, one, two in itertools.product(range(20), range(5), range(3)):
        false = 4 - one - 2 * two
        mass = math.prod(stats.poisson.pmf([none, one, two, false], [0.2, 1.4, 0.4, 0.5]))
        if false >= 0:
            count[str(none + one + two)] += mass
            alarms[str(false)] += mass
            unseen["true" if none else "false"] += mass
    return [checks.normalised(count), checks.normalised(alarms), checks.normalised(unseen)]


def hurricane():
    return oracle.exact(blogc.load(EXAMPLES / "hurricane.blog").ir).probs


TRUTHS = {"aircraft": aircraft, "hurricane": hurricane, "urn": urn, "urn-classic": urn}


@pytest.mark.parametrize("name", TRUTHS)
def test_an_example_gives_its_exact_answer(name, sampling):
    model = blogc.load(EXAMPLES / f"{name}.blog")
    assert model.verdict.status == "proved"
    assert not model.warnings
    posterior = model.infer(samples=1_000_000, seed=1)
    assert not posterior.warnings
    for answer, truth in zip(posterior, TRUTHS[name](), strict=True):
        checks.assert_probs(answer, truth, resolves=0.03)


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
@pytest.mark.parametrize("name", ["urn", "growth"])
def test_an_emitted_example_is_current(name, target):
    emitted = blogc.load(EXAMPLES / f"{name}.blog").compile(target).source
    assert (EXAMPLES / f"{name}_{target}.py").read_text("utf-8") == emitted, (
        f"run: blogc compile examples/{name}.blog --target {target} -o examples/{name}_{target}.py"
    )


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_the_emitted_urn_runs_to_the_posterior(target):
    script = EXAMPLES / f"urn_{target}.py"
    options = ["-n", "15000", "--seed", "1", "--method", "lw", "--json"]
    done = subprocess.run([sys.executable, script, *options], capture_output=True, check=True)
    result = json.loads(done.stdout)
    assert (result["target"], result["samples"]) == (target, 15000)
    count, same = (blogc.Answer(**query) for query in result["queries"])
    true_count, true_same = urn()
    checks.assert_probs(count, true_count, resolves=0.18)
    checks.assert_probs(same, true_same, resolves=0.2)
    mean = sum(int(n) * p for n, p in true_count.items())
    checks.assert_within(count.mean, mean, checks.Z * count.mcse, resolves=1.0)

"""Reported errors are honest, and a seed fixes the answer."""

import math
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import checks
import numpy as np
import pytest
from scipy import stats
from ways import lazy

import blogc
from blogc.runtime import engines
from blogc.runtime.threads import PYTHON_FRAMES, deeply

RUNS = 60
WIDE, NARROW = stats.norm.pdf(3, 0, math.sqrt(10)), stats.norm.pdf(3, 0, math.sqrt(2))
P_WIDE = 0.3 * WIDE / (0.3 * WIDE + 0.7 * NARROW)
MEAN_X = P_WIDE * 3 * 9 / 10 + (1 - P_WIDE) * 3 / 2


@cache
def mixture():
    return blogc.parse("""
        random Boolean wide ~ Bernoulli(0.3);
        random Real x ~ Gaussian(0, if wide then 9 else 1);
        random Real y ~ Gaussian(x, 1);
        random Boolean mark(Real at) ~ Bernoulli(0.5);
        obs y = 3.0;
        query wide; query x; query mark(toReal(floor(x)));""")


@pytest.mark.parametrize(("method", "samples"), [("lw", 5_000), ("mh", 32_000)])
def test_the_reported_error_matches_the_spread_of_runs(method, samples):
    options = {"method": method, "samples": samples, "threads": 1}
    runs = [mixture().infer(seed=seed, **options) for seed in range(RUNS)]
    for estimates, errors, truth in [
        ([run[0].probs["true"] for run in runs], [run[0].mcse for run in runs], P_WIDE),
        ([run[1].mean for run in runs], [run[1].mcse for run in runs], MEAN_X),
    ]:
        checks.assert_unbiased(estimates, truth, resolves=0.05)
        ratio = np.sum((np.array(estimates) - truth) ** 2) / np.mean(np.square(errors))
        low, high = stats.chi2.ppf([checks.FALSE_ALARM / 2, 1 - checks.FALSE_ALARM / 2], RUNS)
        assert low < ratio < high


@pytest.mark.parametrize("method", ["lw", "mh"])
def test_the_effective_size_explains_the_error(method):
    wide, x, _ = mixture().infer(method=method, seed=1)
    assert min(wide.ess, x.ess) >= 10_000
    assert wide.mcse <= math.sqrt(wide.probs["true"] * wide.probs["false"] / wide.ess) * (1 + 1e-9)
    assert x.mcse <= x.sd / math.sqrt(x.ess) * (1 + 1e-9)


def outcome(**options):
    posterior = mixture().infer(**options)
    return posterior.answers, posterior.log_evidence, posterior.samples, posterior.method


@pytest.mark.parametrize(
    ("method", "samples"), [("auto", None), ("lw", 300_007), ("mh", 50_021), ("mh", None)]
)
def test_a_seed_gives_one_answer_for_any_number_of_threads(method, samples):
    first, second = (outcome(method=method, samples=samples, seed=5, threads=n) for n in (1, 5))
    assert first == second
    assert samples in (None, first[2])


def test_a_task_does_the_same_work_whichever_world_runs_it():
    """Pilot runs decide by work, and the number of threads decides which world gets a task."""
    model = blogc.parse("random Boolean a ~ Bernoulli(0.5); query a;")
    sampler = model.compile().runnable().load([engines.likelihood_weighting], chain=False)()

    def work():
        before = sampler.work
        list(sampler.run(engines.likelihood_weighting, 100, 1))
        return sampler.work - before

    assert deeply(work) == deeply(work) > 0


def test_the_seed_that_is_reported_repeats_the_run():
    first = mixture().infer(samples=1_000)
    again = mixture().infer(samples=np.int64(1_000), seed=np.int64(first.seed))
    assert again.answers == first.answers
    assert mixture().infer(samples=1_000, seed=first.seed + 1).answers != first.answers


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_replayed_runs_repeat_even_side_by_side(target):
    def run(threads):
        return outcome(**lazy(target), method="lw", samples=70, seed=5, threads=threads)

    alone = run(1)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, [1, 3])) == [alone, alone]


def test_a_run_that_ends_leaves_another_its_deep_stack():
    before = sys.getrecursionlimit()
    started, overlapping = threading.Event(), threading.Event()

    def first():
        started.set()
        overlapping.wait()

    def second():
        overlapping.set()
        earlier.join()
        return sys.getrecursionlimit()

    earlier = threading.Thread(target=deeply, args=[first])
    earlier.start()
    started.wait()
    assert deeply(second) >= PYTHON_FRAMES
    assert sys.getrecursionlimit() == before

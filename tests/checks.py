"""Statistical assertions. Each comparison fails a correct sampler about once in a million.

That rate takes estimates to be near normal. An assertion also fails if its margin is too wide to
show a bias of `resolves`, so that a noisy sampler cannot pass.
"""

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-6
Z = stats.norm.isf(FALSE_ALARM / 2)
ROUNDING = 1e-9


def normalised(masses):
    return {level: mass / sum(masses.values()) for level, mass in masses.items()}


def assert_within(estimate, truth, margin, *, resolves, what="the estimate"):
    assert margin < resolves / 2, f"{what} is too noisy to tell (±{margin:.3g}): draw more samples"
    assert abs(estimate - truth) <= margin + ROUNDING * max(1, abs(truth)), (
        f"{what} is {estimate:.6g} ± {margin:.3g}, not {truth:.6g}"
    )


def assert_unbiased(estimates, truth, *, resolves, what="the estimate"):
    """For estimates from independent runs. It puts no trust in the errors that they report."""
    margin = stats.t.isf(FALSE_ALARM / 2, df=len(estimates) - 1) * stats.sem(estimates)
    assert_within(np.mean(estimates), truth, margin, resolves=resolves, what=what)


def assert_converges(run, truth, *, resolves, runs=32):
    """`run` gives an estimate from a seed."""
    assert_unbiased([run(seed) for seed in range(runs)], truth, resolves=resolves)


def assert_probs(answer, truth, *, resolves):
    """For one run, by the error that it reports, whose calibration has tests of its own."""
    assert answer.probs.keys() <= truth.keys(), f"{answer.query} takes an impossible value"
    for level, p in truth.items():
        margin = Z * max(np.sqrt(abs(p * (1 - p)) / answer.ess), 1 / answer.ess)
        what = f"P({answer.query} = {level})"
        assert_within(answer.probs.get(level, 0.0), p, margin, resolves=resolves, what=what)


def assert_fits(counts, probs, what="the sample"):
    """Pearson's test of independent draws. Cells that expect fewer than 50 are pooled."""
    counts, expected = np.asarray(counts, float), np.asarray(probs) * np.sum(counts)
    assert not counts[expected == 0].any(), f"{what} has an impossible value"
    small = expected < 50
    into = np.where(small, np.inf, expected).argmin()
    counts[into] += counts[small].sum()
    expected[into] += expected[small].sum()
    statistic = ((counts - expected)[~small] ** 2 / expected[~small]).sum()
    p_value = stats.chi2.sf(statistic, max(1, (~small).sum() - 1))
    assert p_value > FALSE_ALARM, f"{what} does not fit its distribution (p = {p_value:.2g})"

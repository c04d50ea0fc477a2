"""Time series with exact answers: a Kalman filter and smoother, and the forward algorithm."""

import numpy as np
from scipy import stats

DRIFT = """
random Real x(Timestep t) ~ if t == @0 then Gaussian(0, 2) else Gaussian({pull} * x(prev(t)), 0.5);
random Real y(Timestep t) ~ Gaussian(x(t), 1);
"""


def readings(length, pull=0.8, seed=0):
    rng = np.random.default_rng(seed)
    x, found = 0.0, []
    for _ in range(length):
        x = pull * x + rng.normal(0, 0.5**0.5)
        found.append(round(x + rng.normal(), 3))
    return found


def observed(values, name="y"):
    return "".join(f"obs {name}(@{t}) = {str(value).lower()};\n" for t, value in enumerate(values))


def kalman(values, pull=0.8):
    """The filtered means, the smoothed means and the log evidence of `DRIFT`."""
    mean, variance, log_evidence, filtered = 0.0, 2.0, 0.0, []
    for value in values:
        log_evidence += stats.norm.logpdf(value, mean, (variance + 1) ** 0.5)
        gain = variance / (variance + 1)
        filtered.append((mean + gain * (value - mean), (1 - gain) * variance))
        mean, variance = pull * filtered[-1][0], pull**2 * filtered[-1][1] + 0.5
    smoothed = [filtered[-1][0]]
    for mean, variance in filtered[-2::-1]:
        gain = pull * variance / (pull**2 * variance + 0.5)
        smoothed.append(mean + gain * (smoothed[-1] - pull * mean))
    return [mean for mean, _ in filtered], smoothed[::-1], log_evidence

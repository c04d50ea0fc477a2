"""Rejuvenation in replayed programs, where no first particle is near the posterior."""

import checks
import numpy as np
import pytest
from pytest import approx
from series import observed
from ways import lazy

import blogc


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_moves_find_the_posterior(target):
    values = np.random.default_rng(1).normal(3, 1, 12).round(3)
    model = blogc.parse(f"""
        random Real mu ~ Gaussian(0, 10000); random Real y(Timestep t) ~ Gaussian(mu, 1);
        {observed(values)} query mu;""")
    (mu,) = model.infer(method="smc", **lazy(target), samples=200, seed=1)
    checks.assert_within(mu.mean, values.mean(), checks.Z * mu.mcse, resolves=0.8)
    assert mu.sd == approx(len(values) ** -0.5, rel=0.4)

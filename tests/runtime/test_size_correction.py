"""Metropolis-Hastings between worlds of very different size, where its corrections matter most.

With no evidence, `large` keeps its prior. A chain picks it far more often in the world where it
stands alone, so without the factor |V|/|V'| the chain lingers in the large world.
"""

import checks
import pytest
from ways import lazy

import blogc


def lopsided(coins):
    return blogc.parse(f"""
        random Boolean large ~ Bernoulli(0.5);
        random Boolean coin(Integer i) ~ Bernoulli(0.5);
        query large;
        query if large then size({{i for Integer i : i < {coins} & coin(i)}}) else 0;""")


@pytest.mark.parametrize("coins", [3, 60])  # with 60, fresh worlds are proposed less often too
def test_native(coins):
    model = lopsided(coins)

    def run(seed):
        return model.infer(method="mh", samples=40_000, seed=seed)["large"].probs["true"]

    checks.assert_converges(run, 0.5, resolves=0.05, runs=24)


def test_replayed():
    posterior = lopsided(3).infer(method="mh", **lazy("numpyro"), samples=10_000, seed=1)
    checks.assert_probs(posterior["large"], {"true": 0.5, "false": 0.5}, resolves=0.14)

"""An emitted model is an ordinary one: the backend's own handlers run it without blogc."""

import ast
import builtins
import math
from collections import Counter

import checks
import numpy as np
import oracle
import pytest
from features import MODELS
from scipy import stats
from ways import lazy

import blogc

pytestmark = pytest.mark.parametrize("target", ["pyro", "numpyro"])


def alone(text, target):
    """The emitted model, in a namespace that cannot import blogc."""

    def guarded_import(name, *args):
        assert not name.startswith("blogc")
        return builtins.__import__(name, *args)

    namespace = {"__name__": "emitted", "__builtins__": {**vars(builtins)}}
    namespace["__builtins__"]["__import__"] = guarded_import
    exec(blogc.parse(text).compile(**lazy(target)).source, namespace)
    return namespace["model"]


def traced(model, target, seed):
    """The answers, the sample sites and the log weight. Both backends refuse a repeated name."""
    if target == "pyro":
        import pyro

        with pyro.poutine.trace() as tracer, pyro.poutine.seed(rng_seed=seed):
            answers = model()
        sites = tracer.trace.nodes
    else:
        import numpyro

        with numpyro.handlers.trace() as sites, numpyro.handlers.seed(rng_seed=seed):
            answers = model()
    observed = (site for site in sites.values() if site["is_observed"])
    return answers, sites, sum(float(s["fn"].log_prob(s["value"]).sum()) for s in observed)


def test_sites_have_the_names_of_the_source_and_the_right_weights(target):
    model = alone(
        """
        type Ball; type Draw; distinct Draw Draw[2];
        #Ball ~ UniformInt(1, 3);
        random Real mass(Ball b) ~ Gamma(2, 1);
        random Ball drawn(Draw d) ~ UniformChoice({b for Ball b});
        random Real scale(Draw d) ~ Gaussian(mass(drawn(d)), 4);
        obs scale(Draw[1]) = 1.5;
        obs #Ball < 3;
        query drawn(Draw[1]);
        query #Ball;""",
        target,
    )
    counts = set()
    for seed in range(40):
        answers, sites, log_weight = traced(model, target, seed)
        mass = f"mass({answers['drawn(Draw[1])']})"
        counts.add(answers["#Ball"])
        if answers["#Ball"] == 3:
            assert log_weight == -math.inf
            continue
        assert list(sites) == ["#Ball", "drawn(Draw[1])", mass, "scale(Draw[1])"]
        assert log_weight == pytest.approx(stats.norm.logpdf(1.5, float(sites[mass]["value"]), 2))
    assert counts == {1, 2, 3}


def test_importance_sampling_by_the_handlers_agrees_with_the_oracle(target):
    model = alone(MODELS["tables"], target)
    masses, weights = Counter(), []
    for seed in range(700):
        answers, _, log_weight = traced(model, target, seed)
        weights.append(math.exp(log_weight))
        masses[answers["sky"]] += weights[-1]
    total = sum(weights)
    probs = {sky: mass / total for sky, mass in masses.items()}
    answer = blogc.Answer("sky", probs, ess=total**2 / np.square(weights).sum())
    checks.assert_probs(
        answer, oracle.exact(blogc.parse(MODELS["tables"]).ir).probs[0], resolves=0.22
    )


def test_every_feature_runs_under_the_handlers(target):
    for text in MODELS.values():
        model, queries = alone(text, target), [q.text for q in blogc.parse(text).ir.queries]
        for seed in range(5):
            answers, _, log_weight = traced(model, target, seed)
            assert list(answers) == queries
            assert log_weight <= 0


def test_gradients_flow_through_reals(target):
    model = alone(
        """
        random Real x ~ Gaussian(0, 1);
        random Real y ~ Gaussian(sin(x) + x * x / 2, 0.25);
        obs y = 1;""",
        target,
    )
    if target == "pyro":
        import pyro
        import torch

        x = torch.tensor(0.3, requires_grad=True)
        trace = pyro.poutine.trace(pyro.condition(model, {"x": x})).get_trace()
        (slope,) = torch.autograd.grad(trace.log_prob_sum(), x)
    else:
        import jax
        from numpyro.infer.util import log_density

        slope = jax.grad(lambda x: log_density(model, (), {}, {"x": x})[0])(0.3)
    expected = -0.3 + (1 - math.sin(0.3) - 0.045) / 0.25 * (math.cos(0.3) + 0.3)
    assert float(slope) == pytest.approx(expected)


def test_a_program_carries_only_the_helpers_that_it_uses(target):
    for text in MODELS.values():
        tree = ast.parse(source := blogc.parse(text).compile(**lazy(target)).source)
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        support = source[: source.index("# ---- Support")].count("\n")
        helpers = {n.name for n in tree.body if hasattr(n, "name") and n.lineno > support}
        assert helpers and helpers <= used

"""An array program is an ordinary model, which a user's own Pyro or NumPyro code can run."""

import re
from pathlib import Path

import checks
import jax
import numpy as np
import numpyro
import oracle
import pyro
import pytest
import torch
from array_models import MODELS
from numpyro.infer import Predictive

import blogc

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/backends.md").read_text("utf-8"), re.S)


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_the_manual_shows_the_emitted_program_and_fits_it(target, monkeypatch):
    shown, fitting = (b for b in BLOCKS if re.search(rf"\b{target}\.sample|growth_{target}", b))
    source = blogc.load(ROOT / "examples/growth.blog").compile(target).source
    assert set(shown.splitlines()) <= set(source.splitlines())
    monkeypatch.syspath_prepend(ROOT / "examples")
    exec(fitting, scope := {})
    ages, heights = np.arange(2, 6), np.array([3.1, 4.4, 6.3, 7.4])
    precision = 1 / 4 + ages @ ages / 0.25
    mean = (1 / 4 + ages @ heights / 0.25) / precision
    assert float(scope["rate"]) == pytest.approx(mean, abs=precision**-0.5)


def test_rows_are_plates_and_time_is_a_scan():
    rows = blogc.parse(MODELS["rows"]).compile("pyro").model
    sites = pyro.poutine.trace(rows).get_trace().nodes
    observed = sites["sold 2: Binomial"]
    assert observed["is_observed"]
    assert [(p.name, p.size) for p in observed["cond_indep_stack"]] == [("sold rows", 3)]
    assert sites["sold 2: Binomial unobserved"]["value"].shape == (2,)

    series = blogc.parse(MODELS["series"]).compile("numpyro").model
    traced = jax.make_jaxpr(lambda key: numpyro.handlers.seed(series, key)())(jax.random.key(0))
    assert [each.primitive.name for each in traced.eqns].count("scan") == 2


def test_an_exported_count_shows_its_overflow():
    model = (
        blogc.parse("""
        type Cat; #Cat ~ Poisson(3);
        random Boolean black(Cat c) ~ Bernoulli(0.5);
        query size({c for Cat c : black(c)});""")
        .compile("numpyro", "array")
        .model
    )
    samples = Predictive(model, num_samples=4000)(jax.random.key(0), capacity=2)
    assert samples["black"].shape == (4000, 2)
    beyond = 1 - np.exp(-3) * (1 + 3 + 4.5)
    checks.assert_fits(np.bincount(samples["overflow"]), [1 - beyond, beyond])
    with pytest.raises(ValueError, match="#Cat"):
        model(capacity={"#Dog": 3})


HOUSES = """
type House; distinct House House[3];
random Boolean quake ~ Bernoulli(0.2);
random Boolean burgled(House h) ~ Bernoulli(0.1);
random Boolean alarm(House h) ~ Bernoulli(if quake | burgled(h) then 0.9 else 0.05);
obs alarm(House[0]) = true; obs alarm(House[1]) = true; obs alarm(House[2]) = false;
query quake;
"""


def test_parallel_enumeration_sums_out_a_plate():
    model = blogc.parse(HOUSES)
    enumerated = pyro.infer.config_enumerate(model.compile("pyro").model)
    loss = pyro.infer.TraceEnum_ELBO(max_plate_nesting=1).loss(enumerated, lambda: None)
    assert np.exp(-loss) == pytest.approx(oracle.exact(model.ir).evidence)


def test_parallel_enumeration_cannot_read_across_a_plate():
    model = blogc.parse(HOUSES + "obs exists House h burgled(h);").compile("pyro").model
    with pytest.raises(ValueError, match="only in that plate"):
        pyro.infer.TraceEnum_ELBO(max_plate_nesting=1).loss(
            pyro.infer.config_enumerate(model), lambda: None
        )


def test_a_branch_that_is_not_taken_spoils_no_gradient():
    model = (
        blogc.parse("""
        random Real x ~ Gaussian(0, 1);
        random Real y ~ Gaussian(if x > 0 then sqrt(x) + 1 / x else 3 * x, 1);
        obs y = 0;""")
        .compile("pyro")
        .model
    )
    x = torch.tensor(-1.0, requires_grad=True)
    trace = pyro.poutine.trace(pyro.condition(model, {"x": x})).get_trace()
    assert torch.autograd.grad(trace.log_prob_sum(), x)[0].item() == pytest.approx(10)


def test_numpyro_cannot_enumerate_through_a_series():
    class enum(numpyro.primitives.Messenger):
        """Stands for the handler of that name, which needs funsor."""

    model = blogc.parse(MODELS["series"]).compile("numpyro").model
    with pytest.raises(ValueError, match="cannot enumerate"):
        enum(numpyro.handlers.seed(model, 0))()

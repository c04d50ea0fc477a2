"""Which form a program gets, and what it says about that."""

import re

import pytest
from array_models import MODELS

import blogc

COIN = "random Boolean heads ~ Bernoulli(0.5); query heads;"


def header(text, *choice):
    return " ".join(blogc.parse(text).compile(*choice).source.split('"""')[1].split())


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_compile_keeps_the_scalar_form_for_an_open_universe(target):
    assert "array form, since the model is closed" in header(MODELS["rows"], target)
    assert "scalar form, since the number of objects is" in header(MODELS["names"], target)
    assert "scalar form, as was asked for" in header(COIN, target, "scalar")
    assert "capacity" in header(MODELS["names"], target, "array")
    assert "capacity" not in header(COIN, target)


def test_a_statement_that_nothing_needs_is_kept_if_it_can_be():
    program = blogc.parse(COIN + "random Real spare ~ Gaussian(0, 1);").compile("pyro")
    assert 'pyro.sample("spare"' in program.source
    endless = COIN + "random Real x(Integer i) ~ Gaussian(0, 1);"
    assert "array form" in header(endless, "pyro")
    assert "leaves out x, which nothing needs" in header(endless, "pyro")


UNBOUNDED = {
    "random Integer n ~ Poisson(2);\nrandom Real x(Integer i) ~ Gaussian(0, 1); query x(n);": (
        "nothing bounds the argument i of x"
    ),
    "random Integer n ~ Binomial(3, 0.5);\nfixed Integer f(Integer k) = if k > 0 then f(k - 1) "
    "else 1; query f(n);": "this function is recursive",
    "type Cell; distinct Cell Egg; origin Cell From(Cell);\n#Cell(From = c) ~ Bernoulli(0.1); "
    "random Cell c ~ UniformChoice({c for Cell c}); query c;": "this count depends on itself",
    "random Integer n ~ Binomial(3, 0.5);\nquery {n, 1};": "cannot hold a set of Integer",
    "random Boolean b ~ Bernoulli(0.5); random Real x ~ if b then 0 else Gaussian(0, 1);\n"
    "obs x = 0; query b;": "a density in one world and a mass in another",
    "type A; distinct A A[3000];\nrandom Boolean r(A a, A b) ~ Bernoulli(0.5); "
    "query exists A a r(a, a);": "more than 4,000,000 cells",
}


@pytest.mark.parametrize(("text", "reason"), UNBOUNDED.items(), ids=[*UNBOUNDED.values()])
def test_what_arrays_cannot_hold_is_named_with_its_line(text, reason):
    model = blogc.parse(text, "m.blog")
    with pytest.raises(blogc.UnsuitedError, match=rf"m\.blog:2:\d+: .*{reason}"):
        model.compile("pyro", "array")
    assert model.compile("pyro").form == "scalar"
    if "#" not in text:
        assert re.search(f"scalar form, since at line 2 .*{reason}", header(text, "pyro"))


def test_only_the_arguments_that_may_be_needed_get_a_place():
    source = (
        blogc.parse("""
        random Integer spot(Timestep t) ~ if t == @0 then 2 else
          Categorical({(if spot(t - 1) < 5 then spot(t - 1) + 1 else 5) -> 1, spot(t - 1) -> 1});
        random Boolean lit(Integer i) ~ Bernoulli(0.5);
        random Real far(Integer i) ~ Gaussian(0, 1);
        query lit(2 * spot(@30)); query far(1000000000000) + far(-5);""")
        .compile("pyro")
        .source
    )
    assert "draw(lit, numbers_4_to_10)" in source
    assert "draw(spot, times_0_to_30)" in source
    assert "Rows([-5, 1000000000000])" in source


def test_run_takes_arrays_where_the_method_has_them():
    model = blogc.parse(COIN)
    forms = {m: model.infer(target="pyro", method=m, samples=20).form for m in ("auto", "lw", "mh")}
    assert forms == {"auto": "array", "lw": "array", "mh": "scalar"}
    assert model.infer(method="lw", samples=20).form is None
    unasked = blogc.parse("random Boolean b ~ Bernoulli(0.5); obs b = true;")
    assert unasked.infer(target="pyro", samples=20).form == "array"


@pytest.mark.parametrize(
    ("choice", "complaint"),
    [
        ({"target": "native", "form": "array"}, "needs --target pyro or"),
        ({"target": "pyro", "form": "array", "method": "mh"}, "--target pyro --form scalar"),
        ({"target": "native", "method": "nuts"}, "--target numpyro --form array"),
        ({"target": "native", "engine": "backend"}, "needs --target pyro, or"),
        ({"target": "pyro", "engine": "backend", "method": "gibbs"}, "numpyro --form array"),
        ({"target": "numpyro", "form": "array", "method": "gibbs"}, "scalar or --engine backend"),
        ({"target": "numpyro", "engine": "backend", "method": "lw"}, "--target pyro --form scalar"),
        ({"engine": "bundled", "method": "nuts"}, "needs --engine backend"),
        ({"engine": "backend", "method": "mh"}, "needs --engine bundled"),
        ({"target": "pyro", "device": "gpu"}, "--device gpu needs --target numpyro --form array"),
        ({"form": "tensor"}, "unknown form"),
    ],
)
def test_options_that_do_not_go_together(choice, complaint):
    with pytest.raises(blogc.UsageError, match=complaint):
        blogc.parse(COIN).infer(**choice)


def test_the_gpu_is_used_if_there_is_one(monkeypatch):
    import jax

    def none(kind):
        raise RuntimeError(f"no {kind}")

    asked, cpus, model = [], jax.devices("cpu"), blogc.parse(COIN)
    monkeypatch.setattr(jax, "devices", lambda kind: asked.append(kind) or cpus)
    posterior = model.infer(device="gpu", samples=1000)
    assert (asked, posterior.target, posterior.form) == (["gpu"], "numpyro", "array")
    monkeypatch.setattr(jax, "devices", none)
    with pytest.raises(blogc.UsageError, match="JAX finds no GPU"):
        model.infer(device="gpu", samples=1000)

"""`obs ... for`, `query ... for` and `[e for T x]`."""

from functools import cache

import checks
import oracle
import pandas as pd
import pytest
from pytest import approx
from ways import lazy

import blogc

COINS = """
    type Coin; distinct Coin Coin[3];
    fixed Integer tosses = 3;
    fixed Boolean spare(Coin c) = c == Coin[2];
    fixed Real reading(Integer i) = 0.25 * i;
    random Boolean bent ~ Bernoulli(0.5);
    random Boolean heads(Coin c, Integer i) ~ Bernoulli(if bent then 0.8 else 0.7);
    random Real weight(Integer i) ~ Gaussian(if bent then 1 else 0, 2);
    random Boolean lit(Timestep t) ~ Bernoulli(if t == @0 then 0.5 else if lit(t - 1) & bent
                                               then 0.9 else 0.6);
"""
REPEATED = """
    obs heads(c, i) = true for Coin c, Integer i : !spare(c) & 0 < i & i < tosses;
    obs weight(i) = reading(i) for Integer i : i >= 0 & i < 2;
    obs lit(t) for Timestep t : t >= @1 & t <= @3 & t != @2;
    obs lit(t) = false for Timestep t : t > @5 & t < @5;
    query bent;
    query heads(c, i) for Coin c, Integer i : spare(c) & 0 <= i & i < 2;
    query lit(t) for Timestep t : t < @3;
"""
WRITTEN_OUT = """
    obs heads(Coin[0], 1); obs heads(Coin[0], 2); obs heads(Coin[1], 1); obs heads(Coin[1], 2);
    obs weight(0) = 0; obs weight(1) = 0.25; obs lit(@1); obs lit(@3);
    query bent; query heads(Coin[2], 0); query heads(Coin[2], 1);
    query lit(@0); query lit(@1); query lit(@2);
"""
BIRDS = """
    type Bird; #Bird ~ UniformInt(0, 3);
    random Boolean male(Bird b) ~ Bernoulli(0.5);
    random Boolean sings(Bird b) ~ Bernoulli(if male(b) then 0.7 else 0.4);
    random Real mass(Bird b) ~ Gaussian(if male(b) then 2 else 1, 0.25);
    random Integer days ~ UniformInt(1, 3);
    random Boolean dry(Integer d) ~ Bernoulli(0.8);
    obs sings(b) = true for Bird b : male(b);
    obs dry(d) for Integer d : 0 <= d & d < days;
"""
COUNTED = "query #Bird; query #{b for Bird b : male(b)}; query days; query dry(1);"
WRITTEN_BIRDS = BIRDS.split("obs")[0] + (
    "obs forall Bird b (male(b) => sings(b)); obs forall Integer d (0 <= d & d < days => dry(d));"
)
PAIRS = {
    "closed": (COINS + REPEATED, COINS + WRITTEN_OUT),
    "open": (BIRDS + COUNTED, WRITTEN_BIRDS + COUNTED),
}


@cache
def written_out(name):
    model = blogc.parse(PAIRS[name][1])
    return [query.text for query in model.ir.queries], oracle.exact(model.ir)


@pytest.mark.parametrize("name", PAIRS)
def test_for_means_each_statement_written_out(name):
    model, (texts, truth) = blogc.parse(PAIRS[name][0]), written_out(name)
    found = oracle.exact(model.ir)
    assert [query.text for query in model.ir.queries] == texts
    assert found.evidence == approx(truth.evidence)
    assert found.probs == [approx(probs) for probs in truth.probs]


@pytest.mark.parametrize(
    ("name", "target", "method", "samples", "resolves"),
    [
        ("closed", "native", "lw", 200_000, 0.03),
        ("open", "native", "mh", 500_000, 0.08),
        ("closed", "pyro", "lw", 1_200, 0.2),
        ("open", "numpyro", "lw", 1_500, 0.2),
    ],
)
def test_samplers_weigh_repeated_evidence(name, target, method, samples, resolves):
    model = blogc.parse(PAIRS[name][0])
    posterior = model.infer(**lazy(target), method=method, samples=samples, seed=1)
    for answer, truth in zip(posterior, written_out(name)[1].probs, strict=True):
        checks.assert_probs(answer, truth, resolves=resolves)


@pytest.mark.parametrize(("target", "samples"), [("native", 100_000), ("pyro", 2_000)])
def test_a_density_is_observed_of_each_object_in_a_random_number(target, samples, sampling):
    model = blogc.parse(f"{BIRDS} obs #Bird = 2; obs mass(b) = 1.6 for Bird b; {COUNTED}")
    posterior = model.infer(**lazy(target), samples=samples, seed=1)
    for answer, truth in zip(posterior, oracle.exact(model.ir).probs, strict=True):
        checks.assert_probs(answer, truth, resolves=12 / samples**0.5)


@pytest.mark.parametrize("target", ["native", "pyro", "numpyro"])
def test_lists_and_queries_range_over_a_table(target, sampling):
    text = """
        type Town; fixed Real Area(Town t); fixed Boolean Port(Town t);
        random Real twice(Town t) ~ 2 * Area(t);
        query [twice(t) for Town t];
        query [i * j for Integer i, Integer j : 1 <= i & i <= 2 & i <= j & j <= 3];
        query twice(t) for Town t : Port(t);"""
    towns = pd.DataFrame({"Town": ["up", "mid", "low"], "Area": [3, 1, 2], "Port": [1, 0, 1]})
    areas, products, *ports = blogc.parse(text, data=towns).infer(**lazy(target), samples=10)
    assert list(pd.DataFrame(areas.mean).to_numpy().flat) == approx([6, 2, 4])
    assert list(pd.DataFrame(products.mean).to_numpy().flat) == approx([1, 2, 3, 4, 6])
    assert {port.query: port.mean for port in ports} == approx({"twice(up)": 6, "twice(low)": 4})


def test_a_bound_may_be_defined_below_its_list():
    text = "random RealMatrix v ~ [i for Integer i : 0 <= i & i < n]; fixed Integer n = 3; query v;"
    (answer,) = blogc.parse(text).infer(**lazy("pyro"), samples=10)
    assert list(pd.DataFrame(answer.mean).to_numpy().flat) == approx([0, 1, 2])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("query male(b) for Bird b;", "b must range over the same values in every world"),
        ("query [mass(b) for Bird b];", "b must range over the same values in every world"),
        ("query dry(d) for Integer d : 0 <= d & d < days;", "d must range over the same"),
        ("query dry(d) for Integer d : 0 <= d & d < 3 & dry(d);", "must be known before"),
        ("query dry(d) for Integer d : 0 <= d & d < 1000000;", "repeats more than"),
        ("obs dry(d) for Integer d;", "infinite|bound"),
    ],
)
def test_what_cannot_be_repeated_is_explained(statement, message):
    with pytest.raises(blogc.ModelError, match=message):
        blogc.parse(BIRDS + statement)

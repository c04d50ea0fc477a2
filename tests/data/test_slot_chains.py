"""Slot chains, inverse slots and aggregates, against enumeration and values worked by hand."""

from functools import cache
from pathlib import Path

import checks
import oracle
import pandas as pd
import pytest
from pytest import approx
from ways import lazy

import blogc

ACADEMIC = Path(__file__).parents[2] / "examples" / "academic"
RUNS = [
    ("academic", "native", "lw", 200_000, 0.04),
    ("academic", "pyro", "lw", 2_600, 0.3),
    ("herd", "native", "mh", 300_000, 0.1),
    ("herd", "numpyro", "lw", 1_400, 0.2),
]
SHOPS = """
    type Town; type Shop; type Item; type Size; distinct Size Small, Medium, Large;
    fixed Town In(Shop s); fixed Shop SoldBy(Item i);
    fixed Integer Stock(Item i); fixed Real Price(Item i); fixed Size Fit(Item i);
    fixed Boolean Sale(Item i); fixed Real Rent(Shop s);
"""
SKELETON = [
    pd.DataFrame({"Shop": ["s1", "s2", "s3", "s4"], "In": ["t1", "t1", "t2", None]}),
    pd.DataFrame({"Shop": ["s1", "s2"], "Rent": [7.5, 2.0]}),
    pd.DataFrame(
        [
            ("i1", "s1", 4, 1.5, "Large", True),
            ("i2", "s1", 1, 2.5, "Small", False),
            ("i3", "s1", 4, 8.0, "Large", True),
            ("i4", "s1", 2, 4.0, "Medium", True),
            ("i5", "s2", 9, None, "Medium", False),
            ("i6", "s2", 3, 1.0, "Small", True),
            ("i7", None, 5, 1.0, "Small", True),
        ],
        columns=["Item", "SoldBy", "Stock", "Price", "Fit", "Sale"],
    ),
]
BY_HAND = {
    "i1.SoldBy.In": "t1",
    "i7.SoldBy.In": "null",
    "i1.SoldBy.Rent": 7.5,
    "SoldBy(i5).In": "t1",
    "s1.inverse(SoldBy).Stock": "{1, 2, 4, 4}",
    "s3.inverse(SoldBy)": "{}",
    "count(s1.inverse(SoldBy))": "4",
    "count(s1.inverse(SoldBy).Stock, 4)": "2",
    "count(s1.inverse(SoldBy).Sale, true)": "3",
    "count(s2.inverse(SoldBy).Price, null)": "1",
    "count(s3.inverse(SoldBy))": "0",
    "count(i7.SoldBy.inverse(SoldBy))": "0",
    "count(t1.inverse(In).inverse(SoldBy))": "6",
    "count(i1.SoldBy.In.inverse(In))": "2",
    "count(s1.inverse(SoldBy).SoldBy.inverse(SoldBy))": "16",
    "count({s for Shop s}.In.inverse(In))": "5",
    "count({i1, i2}.Fit, Large)": "1",
    "mean(s1.inverse(SoldBy).Stock)": 2.75,
    "mean(s1.inverse(SoldBy).Sale)": 0.75,
    "mean(s2.inverse(SoldBy).Price)": "null",
    "mean(s3.inverse(SoldBy).Price)": "null",
    "sum(s3.inverse(SoldBy).Price)": 0.0,
    "median(s1.inverse(SoldBy).Stock)": 3.0,
    "median(s1.inverse(SoldBy).Price)": 3.25,
    "median(s1.inverse(SoldBy).Fit)": "Medium",
    "median(s2.inverse(SoldBy).Sale)": "false",
    "median(s2.inverse(SoldBy).Price)": "null",
    "median(s3.inverse(SoldBy).Fit)": "null",
    "mode(s1.inverse(SoldBy).Stock)": "4",
    "mode(s1.inverse(SoldBy).Fit)": "Large",
    "mode(s2.inverse(SoldBy).Fit)": "Small",
    "mode(s2.inverse(SoldBy).Sale)": "false",
    "mode(s1.inverse(SoldBy).Price)": 1.5,
    "mode(s3.inverse(SoldBy).Sale)": "null",
    "min(t1.inverse(In).inverse(SoldBy).Stock)": "1",
    "max(t1.inverse(In).inverse(SoldBy).Stock)": "9",
    "max(s2.inverse(SoldBy).Fit)": "Medium",
    "max(s2.inverse(SoldBy).Sale)": "true",
    "min(s2.inverse(SoldBy).Sale)": "false",
    "max(s2.inverse(SoldBy).Price)": "null",
}
HERD = """
    type Farm; distinct Farm North, South; type Cow; origin Farm Home(Cow);
    #Cow(Home = f) ~ UniformInt(0, 2);
    random Integer Calves(Cow c) ~ UniformInt(0, 1);
    random Farm Grazes(Cow c) ~ if Calves(c) == 0 then UniformChoice({f for Farm f});
    random Cow Prize ~ UniformChoice({c for Cow c});
    obs count(North.inverse(Home).Calves, 1) < 2;
    query Prize.Home; query count(Prize.Grazes.inverse(Grazes));
    query mode(North.inverse(Home).Calves); query median(South.inverse(Home).Grazes);
    query mean(South.inverse(Grazes).Home.inverse(Home).Calves) > 0.2;
    query mode({c for Cow c}.Home);
"""


@cache
def random_model(name):
    if name == "herd":
        model = blogc.parse(HERD)
    else:
        model = blogc.load(ACADEMIC / "academic.blog", data=sorted(ACADEMIC.glob("*.csv")))
    return model, oracle.exact(model.ir).probs


@pytest.mark.parametrize(("name", "target", "method", "samples", "resolves"), RUNS)
def test_a_relational_model_gives_its_exact_answer(name, target, method, samples, resolves):
    model, truths = random_model(name)
    assert model.verdict.status == "proved"
    assert not model.warnings
    posterior = model.infer(**lazy(target), method=method, samples=samples, seed=1)
    for answer, truth in zip(posterior, truths, strict=True):
        checks.assert_probs(answer, truth, resolves=resolves)


def test_chains_mean_what_calls_and_sets_do():
    model, _ = random_model("academic")
    taught = "for Course c : TaughtBy(c) == prof1"
    pairs = {
        "reg6.InCourse.TaughtBy.Demanding": "Demanding(TaughtBy(InCourse(reg6)))",
        "prof1.inverse(TaughtBy).Hard": f"{{Hard(c) {taught}}}",
        "count(prof1.inverse(TaughtBy).Hard, true)": f"size({{c {taught} & Hard(c)}})",
    }
    for pair in pairs.items():
        chain, plain = oracle.exact(model.extend(queries=pair).ir).probs[-2:]
        assert chain == approx(plain)


@pytest.mark.parametrize("target", ["native", "pyro", "numpyro"])
def test_aggregates_of_a_skeleton(target, sampling):
    model = blogc.parse(SHOPS, data=SKELETON)
    posterior = model.infer(queries=BY_HAND.keys(), **lazy(target), samples=10, seed=1)
    found = {
        query: answer.mean if isinstance(BY_HAND[query], float) else max(answer.probs or [""])
        for query, answer in zip(BY_HAND, posterior, strict=True)
    }
    assert found == approx(BY_HAND)


def test_the_oracle_has_the_same_aggregates():
    model = blogc.parse(SHOPS, data=SKELETON).extend(queries=BY_HAND.keys())
    found = dict(zip(BY_HAND, oracle.exact(model.ir).probs, strict=True))
    assert found == {query: {str(value): 1} for query, value in BY_HAND.items()}


@pytest.mark.parametrize("target", ["native", "pyro"])
def test_the_least_of_nothing_is_a_fault(target, sampling):
    model = blogc.parse(SHOPS, data=SKELETON)
    with pytest.raises(blogc.ModelError, match=r"<query 1>:1:1: .*empty"):
        model.infer(queries="min(s3.inverse(SoldBy).Stock)", **lazy(target), samples=10)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("i1.SoldBy.Rant", r"(?s):1:11: .*Rant.*did you mean Rent"),
        ("i1.Rent", r"argument of Rent"),
        ("t1.inverse(SoldBy)", r":1:12: SoldBy must be one function from objects to a Town"),
        ("s1.inverse(SoldBy, In)", r"inverse takes the name of one slot"),
        ("mean(s1.inverse(SoldBy).Fit)", r"argument of mean"),
        ("mode(i1.Stock)", r"argument of mode"),
        ("count(s1.inverse(SoldBy).Fit, 3)", r"of count"),
    ],
)
def test_a_wrong_chain_is_explained(query, message):
    with pytest.raises(blogc.ModelError, match=message):
        blogc.parse(SHOPS, data=SKELETON).extend(queries=query)

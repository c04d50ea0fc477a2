"""Each way of running a model agrees with the oracle on random programs.

The environment can ask for a long run, in which each variable is optional:

    BLOGC_PROGRAMS=2000 BLOGC_SEED=7 BLOGC_WAYS=native-lw,native-mh pytest tests/random_programs
"""

import functools
import os
from dataclasses import replace

import pytest

import blogc

from . import sample
from .comparison import assert_agrees
from .exactness import assert_exact
from .strategy import solve

WAYS = [
    {"target": "native", "method": "lw", "samples": 50_000},
    {"target": "native", "method": "mh", "samples": 16_000},
    {"target": "native", "method": "gibbs", "samples": 64_000},
    {"target": "native", "method": "smc", "samples": 32_000},
    {"target": "pyro", "method": "lw", "form": "scalar", "samples": 1000},
    {"target": "numpyro", "method": "lw", "form": "scalar", "samples": 1000},
    {"target": "pyro", "method": "lw", "form": "array", "samples": 10_000},
    {"target": "numpyro", "method": "lw", "form": "array", "samples": 10_000},
]


def name_of(way):
    return "-".join(value for value in way.values() if isinstance(value, str))


BY_NAME = {name_of(way): way for way in WAYS}
PROGRAMS = int(os.environ.get("BLOGC_PROGRAMS", "4"))
SEED = int(os.environ.get("BLOGC_SEED", "0"))
USUAL = [name for name in BY_NAME if name != "native-gibbs"]  # which runs only if it is named
EXACT = {"native-exact-elimination": "elimination", "native-exact-diagrams": "diagrams"}
CHOSEN = os.environ.get("BLOGC_WAYS", ",".join([*USUAL, *EXACT])).split(",")


@functools.cache
def cases():
    return sample(PROGRAMS, SEED)


@pytest.mark.parametrize("way", CHOSEN)
@pytest.mark.parametrize("number", range(PROGRAMS))
def test_a_random_program(number, way):
    assert way in BY_NAME | EXACT, f"the ways are {', '.join(BY_NAME | EXACT)}"
    case = cases()[number]
    print(case.text)  # shown if the test fails
    try:
        if way in EXACT:
            assert_exact(case, EXACT[way])
        else:
            assert_agrees(case, BY_NAME[way])
    except blogc.UnsuitedError as refusal:
        pytest.skip(refusal.diagnostics[0].message)


COIN = """
random Real bias ~ Categorical({0.25 -> 1, 0.75 -> 1});
random Boolean toss(Integer i) ~ Bernoulli(bias);
random Boolean seen ~ Bernoulli(0.5);
obs seen = true;
query bias; query toss(0) == toss(1);
"""


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("0.75 -> 1", "0.75 -> 3", "the mean of bias is"),
        ("toss(0) ==", "toss(0) !=", r"P\(toss"),
        ("Bernoulli(0.5)", "Bernoulli(0.45)", "the evidence"),
    ],
)
def test_the_comparison_tells_another_model(right, wrong, complaint):
    case = replace(solve(COIN), text=COIN.replace(right, wrong))
    with pytest.raises(AssertionError, match=rf"{complaint}.* ± .*, not"):
        assert_agrees(case, BY_NAME["pyro-lw-scalar"] | {"samples": 400})

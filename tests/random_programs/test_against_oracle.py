"""Each way of running a model agrees with the oracle on random programs.

The environment can ask for a long run, in which each variable is optional:

    BLOGC_PROGRAMS=2000 BLOGC_SEED=7 BLOGC_WAYS=native-lw,native-mh pytest tests/random_programs
"""

import functools
import os

import pytest

from . import sample
from .comparison import assert_agrees

WAYS = [
    {"target": "native", "method": "lw", "samples": 50_000},
    {"target": "native", "method": "mh", "samples": 16_000},
    {"target": "native", "method": "smc", "samples": 32_000},
    {"target": "pyro", "method": "lw", "form": "scalar", "samples": 1000},
    {"target": "numpyro", "method": "lw", "form": "scalar", "samples": 1000},
]


def name_of(way):
    return "-".join(value for value in way.values() if isinstance(value, str))


BY_NAME = {name_of(way): way for way in WAYS}
PROGRAMS = int(os.environ.get("BLOGC_PROGRAMS", "4"))
SEED = int(os.environ.get("BLOGC_SEED", "0"))
CHOSEN = os.environ.get("BLOGC_WAYS", ",".join(BY_NAME)).split(",")


@functools.cache
def cases():
    return sample(PROGRAMS, SEED)


@pytest.mark.parametrize("way", CHOSEN)
@pytest.mark.parametrize("number", range(PROGRAMS))
def test_a_random_program(number, way):
    assert way in BY_NAME, f"the ways are {', '.join(BY_NAME)}"
    case = cases()[number]
    print(case.text)  # shown if the test fails
    assert_agrees(case, BY_NAME[way])

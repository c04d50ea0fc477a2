"""Each logic example gives the answer of its closed form, or of an enumeration."""

import csv
import itertools
import math
from collections import Counter
from pathlib import Path

import checks
import numpy as np
import pytest
from scipy import signal, stats

import blogc

EXAMPLES = Path(__file__).parents[2] / "examples"
ROADS = {
    ("town", "mill"): 0.8,
    ("town", "farm"): 0.6,
    ("mill", "farm"): 0.7,
    ("mill", "pass"): 0.4,
    ("farm", "lake"): 0.5,
    ("pass", "lake"): 0.3,
}


def assert_runs_to(model, truth, method, samples, *, resolves):
    assert not model.warnings
    (answer,) = model.infer(method=method, samples=samples, seed=1, threads=1)
    checks.assert_probs(answer, {"true": truth, "false": 1 - truth}, resolves=resolves)


def assert_gives(model, goal, truth, *, resolves):
    """The goal binds `Result`."""
    solutions = model.query(goal, seed=1, threads=1)
    checks.assert_within(
        solutions[0]["Result"], truth, checks.Z * solutions.mcse, resolves=resolves
    )


def lines(steepest=12, highest=80):
    """Every function is a line. The masses of each slope and intercept, as a fixed point."""
    leaves = np.zeros((2 * steepest + 1, 2 * highest + 1))
    leaves[steepest + 1, highest] = 0.35
    leaves[steepest, highest : highest + 10] = 0.035
    mass = leaves
    for _ in range(60):
        mass = leaves + 0.15 * signal.fftconvolve(mass, mass + mass[::-1, ::-1], "same")
    return {(a - steepest, b - highest): p for (a, b), p in np.ndenumerate(mass)}


def test_random_arithmetic_by_rejection():
    mass = lines()
    truth = mass[1, 2] / sum(p for (slope, at_0), p in mass.items() if slope + at_0 == 3)
    assert truth == pytest.approx(0.1045, abs=5e-5)
    model = blogc.load(EXAMPLES / "arithmetic.pl")
    assert_runs_to(model, truth, "rejection", 25_000, resolves=0.1)


def test_the_mixture_by_likelihood_weighting():
    brief, long = 0.35 * stats.norm.sf(65, 55, 8), 0.65 * stats.norm.sf(65, 80, 10)
    model = blogc.load(EXAMPLES / "mixture.pl")
    assert_runs_to(model, long / (brief + long), "lw", 500_000, resolves=0.005)


def test_the_readings_by_likelihood_weighting():
    variance = 1 / (1 / 4 + 2)
    mean = variance * (10 / 4 + 12.5 + 11.5)
    model = blogc.load(EXAMPLES / "readings.pl")
    assert_runs_to(model, stats.norm.sf(12, mean, variance**0.5), "lw", 500_000, resolves=0.015)
    goal = "mc_lw_expectation(weight(W), (reading(1,12.5), reading(2,11.5)), 100000, W, Result)"
    assert_gives(model, goal, mean, resolves=0.04)


def lake_without_pass(roads):
    mass = Counter()
    for world in itertools.product((False, True), repeat=len(roads)):
        reached = {"town"}
        for _ in roads:
            reached = reached.union(
                *(r for r in itertools.compress(roads, world) if reached & {*r})
            )
        if "pass" not in reached:
            chances = (
                p if clear else 1 - p for p, clear in zip(roads.values(), world, strict=True)
            )
            mass["lake" in reached] += math.prod(chances)
    return checks.normalised(mass)[True]


@pytest.mark.parametrize("tables", [[], [EXAMPLES / "road.csv"]], ids=["alone", "with its table"])
def test_reachability_by_rejection(tables):
    rows = [row for table in tables for row in csv.DictReader(table.read_text().splitlines())]
    roads = ROADS | {(row["from"], row["to"]): float(row["probability"]) for row in rows}
    model = blogc.load(EXAMPLES / "reachability.pl", data=tables)
    assert_runs_to(model, lake_without_pass(roads), "rejection", 1_000_000, resolves=0.008)

"""`diff` must catch each of these faults, and find none in the same models without them."""

import importlib.util
import sys
from pathlib import Path

import pytest
from diffing import SCALES, URN, density_check, verdicts

import blogc
from blogc.diff import compare
from blogc.library.distributions import Gaussian, Poisson
from blogc.runtime import chains, engines

HASTINGS_TERM = "if log_ratio > -math.inf and world.size(w) != size:"
DICE = """\
random Integer die(Integer i) ~ UniformInt(1, 6);
obs die(1) + die(2) > 4 = true;
query die(1) / 2.0 + die(2);
"""
FORK = """\
random Boolean long ~ BooleanDistrib(0.5);
random Boolean step(Integer i) ~ BooleanDistrib(0.5);
random Integer total ~ if long then size({i for Integer i : i >= 0 & i < 6 & step(i)}) else 0;
query long;
query total;
"""


@pytest.mark.parametrize("text", [URN, SCALES])
def test_a_clean_model_agrees(only, text):
    only("native lw", "native rejection", "pyro scalar lw")
    report = compare(blogc.parse(text), seed=1, time=10)
    assert report.exit_status == 0
    assert verdicts(report)["pyro scalar lw"] == "agree"
    assert density_check(report, "pyro scalar").verdict == "agree"


def test_an_exact_answer_is_the_reference(only):
    only("native lw", "native exact", "pyro scalar lw")
    report = compare(blogc.parse(DICE), seed=1, time=10)
    assert report.exit_status == 0
    assert {row.way for row in report.rows if row.verdict == "reference"} == {"native exact"}
    assert any(row.figure.endswith(")") and " < x < " in row.figure for row in report.rows)
    assert verdicts(compare(blogc.parse(URN), seed=1, time=4))["native exact"] == "does not apply"


def test_a_variance_that_is_used_as_an_sd(only, monkeypatch):
    only("native lw", "pyro scalar lw")
    monkeypatch.setattr(Gaussian, "pyro", "dist.Normal({0}, {1})")
    report = compare(blogc.parse(SCALES, "scales.blog"), seed=1, time=10)
    assert report.exit_status == 3
    mean, spread, _ = (row for row in report.rows if row.way == "pyro scalar lw")
    assert (mean.verdict, spread.verdict) == ("agree", "disagree")
    mismatch = density_check(report, "pyro scalar").mismatch
    assert mismatch.variable == "weight"
    assert str(mismatch.diagnostic).startswith("scales.blog:1:1: weight has at ")


def test_a_truncated_count(only, monkeypatch):
    only("native lw", "pyro scalar lw")
    truncated = "categorical({{k: {0} ** k / math.factorial(k) for k in range(6)}})"
    monkeypatch.setattr(Poisson, "pyro", truncated)
    report = compare(blogc.parse(URN), seed=1, time=10)
    assert report.exit_status == 3
    assert verdicts(report)["pyro scalar lw"] == "disagree"
    assert density_check(report, "pyro scalar").mismatch.variable == "#Ball"


def test_a_dropped_hastings_term(only, monkeypatch, tmp_path):
    only("native lw", "native mh")
    model = blogc.parse(FORK)
    assert compare(model, seed=1, time=5).exit_status == 0

    # Under another name, so that the cache keeps its machine code apart from the right one.
    source = Path(engines.__file__).read_text(encoding="utf-8")
    assert source.count(HASTINGS_TERM) == 1
    path = tmp_path / "faulty_engines.py"
    path.write_text(source.replace(HASTINGS_TERM, "if size < 0:"), encoding="utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    faulty = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, path.stem, faulty)
    spec.loader.exec_module(faulty)
    monkeypatch.setattr(chains, "engines", faulty)

    report = compare(model, seed=1, time=5)
    assert report.exit_status == 3
    assert verdicts(report) == {"native lw": "reference", "native mh": "disagree"}

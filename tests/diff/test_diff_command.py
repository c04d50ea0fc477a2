"""`blogc diff`: its table, its JSON and its exit statuses."""

import importlib.util
import itertools
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from diffing import SCALES, URN, verdicts

import blogc
from blogc.cli import main
from blogc.diff import compare, comparison, running
from blogc.diff.ways import WAYS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, only):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    only("native lw", "native rejection", "pyro scalar lw")


def diff(text, *args, status=0):
    Path("model.blog").write_text(text, encoding="utf-8")
    args = ["diff", "model.blog", "--seed", "1", "--time", "4", *args]
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(text, *args, status=0):
    return json.loads(diff(text, "--json", *args, status=status).stdout, parse_constant=pytest.fail)


def test_the_table_shows_the_users_text_as_it_is():
    shown = diff(URN, "--query", '"[bold]:smile:"', "--target", "native").stdout
    assert " ".join(shown.split()).startswith("way estimate error could show seconds verdict")
    assert '"[bold]:smile:": P([bold]:smile:)' in shown
    assert "All 2 ways that could be judged agree" in shown
    assert "1 false alarm in 10,000 runs" in shown and "seed 1" in shown


def test_json_is_complete_and_a_seed_fixes_it():
    report = as_json(URN)
    assert report == as_json(URN)
    assert (report["verdict"], report["seed"], report["unchecked"]) == ("agree", 1, {})
    assert {row["query"] for row in report["rows"]} == {"#Ball", "log evidence"}
    row = next(row for row in report["rows"] if row["way"] == "pyro scalar lw")
    assert abs(row["estimate"] - row["reference"]) < row["resolution"] > 4 * row["error"] > 0
    assert [way["verdict"] for way in report["ways"]] == ["reference", "agree", "agree"]
    assert report["densities"][0]["variables"] > 0


def test_a_target_that_is_too_noisy_gives_status_3(monkeypatch):
    monkeypatch.setattr(comparison, "LEAST_SCOUTING_SECONDS", 0.0)
    rare = URN.replace("0.9", "0.009").replace("0.6", "0.000001").replace("(3)", "(3000)")
    shown = diff(rare, status=3).stdout
    assert "Too noisy: no method could check pyro on #Ball" in shown
    assert "Disagreement" not in shown and "All " not in shown


def test_one_way_checks_nothing():
    report = as_json(URN, "--method", "lw", "--target", "native", status=3)
    assert (report["verdict"], report["unchecked"]) == ("too noisy", {"native": ["#Ball"]})


def test_a_method_that_guides_nothing_brings_the_native_samplers(only):
    only("native lw", "native exact", "pyro scalar lw")
    report = as_json(URN, "--method", "exact", status=3)
    assert [way["way"] for way in report["ways"]] == ["native lw", "native exact"]


def test_a_way_that_does_not_apply_gives_its_reason():
    report = as_json(SCALES.replace("heavy = true", "weight = 1.5"))
    (rejection,) = (way for way in report["ways"] if way["way"] == "native rejection")
    assert rejection["verdict"] == "does not apply" and "continuous" in rejection["reason"]


def test_a_backend_that_is_not_installed_does_not_apply(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "pyro" else find(n))
    assert "pyro is not installed" in diff(URN).stdout


def test_a_way_that_crashes_is_a_disagreement(monkeypatch):
    from blogc.runtime.replay.pyro_backend import Backend

    monkeypatch.setattr(Backend, "draws", lambda *_: [][0])
    assert "IndexError: list index out of range" in diff(URN, status=3).stdout


def test_a_fault_of_the_model_gives_status_1():
    result = diff("random Real x ~ Gaussian(0, 1);\nquery log(x);", status=1)
    assert result.stdout == "" and result.stderr.startswith("model.blog:2:")


@pytest.mark.parametrize("args", [("--method", "guess"), ("--time", "inf"), ("--time", "nan")])
def test_bad_options_give_status_2(args):
    assert diff(URN, *args, status=2).stderr


def test_a_run_that_is_far_slower_than_planned_starts_again_with_fewer_samples(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(running, "time", SimpleNamespace(perf_counter=lambda: now.seconds))
    posterior = blogc.parse(URN).infer(method="lw", samples=1_000, seed=1)
    asked = []

    def infer(samples, progress, **_):
        asked.append(samples)
        for done in range(samples):
            now.seconds += 0.01
            progress("lw", done / samples)
        return posterior

    runner = running.Runner(SimpleNamespace(infer=infer), 1, None, deadline=20.0)
    assert runner.counted(WAYS[0], 8_000, planned=1.0).posterior
    assert asked == [8_000, 62]
    assert "needs about 1,000 samples, or 10 s" in runner.counted(WAYS[0], 8_000, 1.0, 1_000).reason
    now.seconds = 21.0
    assert runner.counted(WAYS[0], 10, planned=1.0).verdict == "not run"


def test_a_pyro_sampler_that_ignores_its_time_is_stopped(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(running, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    program = (
        blogc.parse("random Real x ~ Gaussian(0, 1); query x;").compile("pyro", "scalar").model
    )

    def infer(**_):
        for _ in range(100):
            program()

    way = next(way for way in WAYS if way.name == "pyro backend nuts")
    run = running.Runner(SimpleNamespace(infer=infer), 1, None, deadline=60.0).timed(way, 10.0)
    assert (run.verdict, run.reason) == ("too noisy", "it had no answer after 10 s")
    program()  # the alarm is gone


def test_progress_is_told_each_way():
    told = []
    report = compare(blogc.parse(URN), time=4, targets="native", progress=lambda *a: told.append(a))
    assert {step for step, _ in told} >= verdicts(report).keys()
    assert all(0 <= share <= 1 for _, share in told)


def test_the_command_line_starts_without_it():
    code = "import sys, blogc.cli; sys.exit('blogc.diff' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

"""Logic programs on the command line."""

import json
import subprocess
import sys

import checks
import pytest
from click.testing import CliRunner

from blogc.cli import main

FILES = {
    "wet.pl": "0.3::rain.\n0.9::wet :- rain.\n0.1::wet :- \\+ rain.\nquery(rain).\n",
    "path.pl": "path(X,Y) :- road(X,Y).\npath(X,Y) :- path(X,Z), road(Z,Y).\n",
    "road.csv": "from,to,probability\na,b,0.5\nb,c,0.4\nc,a,1\n",
    "sound.pl": "c:0.5.\nw :- c, \\+ v.\nv :- \\+ c, \\+ w.\n",
    "unsound.pl": "c:0.5.\nx :- c, \\+ y.\ny :- c, \\+ x.\n",
}
SAMPLED = ("--method", "lw", "-n", "20000", "--seed", "1", "--json")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


def blogc(*args, status=0):
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def assert_reports(result, truth):
    found = {own["query"]: own for own in json.loads(result.stdout)["queries"]}
    assert [*found] == [*truth]
    for text, p in truth.items():
        own = found[text]
        checks.assert_within(own["probs"].get("true", 0), p, checks.Z * own["mcse"], resolves=0.06)


def test_run_answers_the_files_queries_and_then_the_others():
    result = blogc("run", "wet.pl", "--query", "\\+ wet", "--evidence", "wet", *SAMPLED)
    assert_reports(result, {"rain": 0.27 / 0.34, "\\+wet": 0})


def test_run_reads_facts_from_a_table():
    result = blogc("run", "path.pl", "--data", "road.csv", "--query", "path(a,X)", *SAMPLED)
    assert_reports(result, {"path(a,a)": 0.2, "path(a,b)": 0.5, "path(a,c)": 0.2})


def test_a_sampled_goal_gives_its_seed_and_error():
    command = [sys.executable, "-c", "from blogc.cli import main; main()", "query", "wet.pl"]
    command += ["mc_sample(wet,1500,P)", "--seed", "7", "--json"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert found["seed"] == 7
    checks.assert_within(found["answers"][0]["P"], 0.34, checks.Z * found["mcse"], resolves=0.15)


def test_a_certain_goal_gives_each_solution_and_no_seed():
    found = json.loads(blogc("query", "wet.pl", "member(X,[1,2.5,[a],f(b)])", "--json").stdout)
    assert found["answers"] == [{"X": 1}, {"X": 2.5}, {"X": ["a"]}, {"X": "f(b)"}]
    assert "seed" not in found


def test_a_goal_without_answers_is_false():
    assert blogc("query", "wet.pl", "1 > 2").stdout == "false\n"


def test_a_chart_is_drawn():
    goal = "mc_sample_arg_bar(path(a,X),1000,X,Chart)"
    shown = blogc("query", "path.pl", goal, "--data", "road.csv", "--seed", "1").stdout
    assert "[b]" in shown
    assert "chart(" not in shown


@pytest.mark.parametrize("name", ["wet.pl", "sound.pl"])
def test_check_proves_a_sound_program(name):
    assert blogc("check", name).stdout.startswith("proved")


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["check", "unsound.pl"], "unsound.pl:2:1: unsound negation"),
        (["run", "path.pl", "--query", "path(a,b)"], "path.pl:1:14: undefined predicate road/2"),
        (["run", "wet.pl", "--evidence", "rian"], "<evidence>:1:1: undefined predicate rian/0"),
        (["query", "wet.pl", "mc_sample(wet,"], "<goal>:1:"),
    ],
)
def test_a_fault_is_located_on_standard_error(args, complaint):
    result = blogc(*args, status=1)
    assert result.stderr.startswith(complaint)
    assert not result.stdout

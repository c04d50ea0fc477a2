"""The `blogc` command: its output, its streams and its exit statuses."""

import json
import re
import subprocess
import sys
from pathlib import Path

import checks
import pytest
from click.testing import CliRunner

import blogc
from blogc.cli import main

CLINIC = """\
random Boolean ill ~ BooleanDistrib(0.1);
random Boolean positive ~ if ill then BooleanDistrib(0.9) else BooleanDistrib(0.2);
random Integer visits ~ Binomial(2, if ill then 0.8 else 0.5);
random Real fever ~ if ill then Gaussian(39, 0.25);
"""
CASE = "obs positive = true;\nquery ill;\nquery visits;\nquery fever;\n"
RUN = ["run", "clinic.blog", "case.blog"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    Path("clinic.blog").write_text(CLINIC)
    Path("case.blog").write_text(CASE)


def command(*args, status=0):
    """An exception that the command lets through, and so a traceback, fails the test."""
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert status == 0 or result.stdout == ""
    return result


def as_json(*args):
    return json.loads(command(*args, "--json").stdout, parse_constant=pytest.fail)


def model(text):
    Path("model.blog").write_text(text, encoding="utf-8")
    return "model.blog"


def test_json_has_the_agreed_shape_and_the_right_answers():
    result = as_json(*RUN, "-n", "200000", "--seed", "7")
    ill, visits, fever = result.pop("queries")
    assert result.pop("seconds").keys() == {"compile", "infer"}
    assert result.pop("log_evidence") == pytest.approx(-1.3093, abs=0.01)  # log 0.27
    assert result == {
        "method": "lw",
        "target": "native",
        "engine": "bundled",
        "form": None,
        "samples": 200000,
        "seed": 7,
        "warnings": [],
    }

    assert ill.keys() == {"query", "probs", "mcse", "ess"}
    assert visits.keys() == {*ill, "mean", "sd"}
    assert fever.keys() == {*visits, "quantiles"}
    checks.assert_probs(blogc.Answer(**ill), {"true": 1 / 3, "false": 2 / 3}, resolves=0.03)
    checks.assert_probs(blogc.Answer(**visits), {"0": 0.18, "1": 0.44, "2": 0.38}, resolves=0.03)
    checks.assert_probs(blogc.Answer(**fever), {"null": 2 / 3}, resolves=0.1)
    checks.assert_within(fever["mean"], 39, checks.Z * fever["mcse"], resolves=0.1)


def test_the_table_shows_what_json_does():
    options = ["-n", "50000", "--seed", "7"]
    ill, visits, _ = as_json(*RUN, *options)["queries"]
    result = command(*RUN, *options)
    *blocks, footer = result.stdout.split("\n\n")
    assert [block.splitlines()[0] for block in blocks] == ["ill", "visits", "fever"]
    for block, query in zip(blocks, (ill, visits), strict=False):
        rows = re.findall(r"^ +(\S+) +(0\.\d+) +(█+)", block, re.MULTILINE)
        assert [row[:2] for row in rows] == [(v, f"{p:.4f}") for v, p in query["probs"].items()]
        assert sorted(rows, key=lambda row: row[1]) == sorted(rows, key=lambda row: row[2])
        assert "error" in block
    assert "50,000 samples" in footer and "seed 7" in footer
    assert "\x1b" not in result.stdout
    assert result.stderr == ""


def test_a_fresh_seed_is_printed_and_repeats_the_run_on_any_number_of_threads():
    first, second = (as_json(*RUN, "-n", "100000") for _ in range(2))
    assert first["seed"] != second["seed"]
    for threads in "13":
        again = as_json(*RUN, "-n", "100000", "--seed", str(first["seed"]), "--threads", threads)
        assert again["queries"] == first["queries"] != second["queries"]


def test_without_n_a_run_goes_on_until_it_is_accurate():
    assert min(query["ess"] for query in as_json(*RUN, "--seed", "1")["queries"][:2]) >= 10_000


def test_options_add_evidence_and_queries_after_those_of_the_files():
    options = ["--query", "visits > 1", "--query", "query !ill;", "--evidence", "visits = 2"]
    queries = as_json(*RUN, *options, "-n", "100000", "--seed", "1")["queries"]
    assert [query["query"] for query in queries] == ["ill", "visits", "fever", "visits > 1", "!ill"]
    ill = 0.09 * 0.64 / (0.09 * 0.64 + 0.18 * 0.25)
    checks.assert_probs(blogc.Answer(**queries[4]), {"true": 1 - ill, "false": ill}, resolves=0.05)


def test_files_come_in_any_order_and_each_is_read_once():
    options = ["-n", "1000", "--seed", "1"]
    shuffled = as_json("run", "case.blog", "clinic.blog", "./case.blog", *options)
    assert shuffled["queries"] == as_json(*RUN, *options)["queries"]


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_run_takes_a_target_and_a_method(target):
    result = as_json(*RUN, "--target", target, "--method", "rejection", "-n", "3000", "--seed", "1")
    assert (result["target"], result["method"], result["samples"]) == (target, "rejection", 3000)
    ill = blogc.Answer(**result["queries"][0])
    checks.assert_probs(ill, {"true": 1 / 3, "false": 2 / 3}, resolves=0.2)


def test_a_doubtful_answer_of_a_chosen_length_comes_with_a_warning():
    result = command(*RUN, "-n", "20", "--seed", "1", "--json")
    (warning,) = json.loads(result.stdout)["warnings"]
    assert "doubtful" in warning
    assert result.stderr == f"warning: {warning}\n"


def test_an_untrustworthy_answer_is_refused():
    needle = model("""
        random Real x ~ Gaussian(0, 1);
        random Real y ~ Gaussian(x, 1e-24);
        obs y = 0.5;
        query x;""")
    refusal = command("run", needle, "--method", "lw", "--time", "0.05", status=3).stderr
    assert "no trustworthy answer" in refusal and "help:" in refusal


def test_check_gives_its_verdict_on_stdout_and_warnings_on_stderr():
    proved = command("check", "clinic.blog", "case.blog")
    assert proved.stdout.startswith("proved: ")
    assert proved.stderr == ""
    wandering = """
        random Integer step(Integer n) ~ UniformInt(-1, 1);
        random Boolean stops(Integer n) ~ if step(n) == 0 then true else stops(n + step(n));"""
    unknown = command("check", model(wandering))
    assert unknown.stdout.startswith("unknown: ")
    assert re.match(r"model\.blog:3:\d+: warning: ", unknown.stderr)


@pytest.mark.parametrize("verb", ["check", "compile", "run"])
def test_a_fault_is_shown_in_its_own_file_with_a_caret(verb):
    result = command(verb, "clinic.blog", model("// a case\nobs positve = true;\n"), status=1)
    assert result.stderr.splitlines() == [
        "model.blog:2:5: unknown name positve",
        "  2 | obs positve = true;",
        "    |     ^^^^^^^",
        "  help: did you mean positive?",
    ]


@pytest.mark.parametrize(
    ("args", "start"),
    [
        (["--query", "ill", "--query", "1 + ilk"], "<query 2>:1:5: "),
        (["--query", ""], "<query 1>:1:1: "),
        (["--query", "ill; obs ill"], "<query 1>:1:6: "),
        (["--evidence", "visits = true"], "<evidence 1>:1:"),
        (["--evidence", "positive = false"], "<evidence 1>:1:1: "),
        (["--evidence", "visits = 3", "-n", "1000"], "<evidence 1>:1:1: no world fits"),
    ],
)
def test_a_fault_in_an_option_is_located(args, start):
    assert command(*RUN, *args, status=1).stderr.startswith(start)


def test_a_refuted_model_is_a_fault():
    cycle = model("random Boolean a ~ b;\nrandom Boolean b ~ !a;")
    assert re.match(r"model\.blog:\d:\d+: cyclic", command("check", cycle, status=1).stderr)


@pytest.mark.parametrize(
    "args",
    [
        ["run"],
        ["check", "missing.blog"],
        ["check", "."],
        ["check", "notes.txt"],
        [*RUN, "-n", "0"],
        [*RUN, "--method", "guess"],
        [*RUN, "--target", "stan"],
        [*RUN, "--threads", "0"],
        [*RUN, "--time", "nan"],
        ["compile", "clinic.blog", "-o", "missing/out.py"],
        ["compile", "clinic.blog", "-o", "."],
        ["compile", "clinic.blog", "-o", "x" * 300],
        ["compile", "clinic.blog", "-o", "case.blog"],
    ],
)
def test_misuse_has_status_2(args):
    Path("notes.txt").write_text(CLINIC)
    assert command(*args, status=2).stderr
    assert Path("case.blog").read_text() == CASE


@pytest.mark.parametrize("target", ["native", "pyro", "numpyro"])
def test_compile_writes_to_stdout_or_to_a_file(target):
    args = ["compile", "clinic.blog", "case.blog", "--target", target]
    source = blogc.load("clinic.blog", "case.blog").compile(target).source
    assert command(*args).stdout == command(*args, "-o", "-").stdout == source
    assert command(*args, "-o", "out.py").output == ""
    assert Path("out.py").read_text("utf-8") == source


def test_compile_emits_the_ir_with_the_options_in_it():
    shown = command("compile", "clinic.blog", "--emit", "ir", "--query", "visits").stdout
    assert "random ill(): Boolean\n  ~BooleanDistrib(0.1)\n" in shown
    assert shown.splitlines()[-1].startswith("query visits")


def test_an_emitted_native_program_answers_as_the_command_does():
    command("compile", "clinic.blog", "case.blog", "-o", "out.py")
    options = ["-n", "5000", "--seed", "3"]
    script = [sys.executable, "out.py", *options, "--json"]
    alone = json.loads(subprocess.run(script, capture_output=True, check=True).stdout)
    assert alone["queries"] == as_json(*RUN, *options)["queries"]


def test_check_and_compile_import_no_heavy_library():
    script = """if True:
        import sys
        from blogc.cli import main

        main(["check", "clinic.blog", "case.blog"], standalone_mode=False)
        for target in "native", "pyro", "numpyro":
            main(["compile", "clinic.blog", "case.blog", "--target", target], standalone_mode=False)
        print(*sys.modules, file=sys.stderr)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    modules = set(done.stderr.decode().split())
    assert "blogc_backends.native.emit" in modules
    assert not modules & {"jax", "llvmlite", "numba", "numpyro", "pyro", "torch"}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").rstrip().encode(),
    ],
    ids=["byte order mark", "CRLF", "CR", "no-break spaces"],
)
def test_a_file_reads_the_same_however_it_was_saved(save):
    Path("saved.blog").write_bytes(save(f"// Müller's clinic\n{CLINIC}"))
    shown = [command("compile", f, "--emit", "ir").stdout for f in ("saved.blog", "clinic.blog")]
    assert shown[0] == shown[1]


def test_a_file_that_is_not_utf8_is_refused_with_the_remedy():
    Path("wide.blog").write_bytes(CLINIC.encode("utf-16"))
    assert "save it as UTF-8" in command("check", "wide.blog", status=1).stderr


@pytest.mark.parametrize(
    ("text", "name"),
    [("\x1b[1mquery 1;", "U+001B, a control character"), ("query \N{MINUS SIGN}1;", "minus sign")],
)
def test_a_character_that_is_hard_to_see_is_named(text, name):
    assert name in command("check", model(text), status=1).stderr

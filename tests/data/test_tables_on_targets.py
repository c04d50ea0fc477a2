"""Models with tables, run on each target and as the programs that `compile` writes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import checks
import oracle
import pandas as pd
import pytest
from click.testing import CliRunner

import blogc
from blogc.cli import main

TARGETS = ["native", "pyro", "numpyro"]
POND = """
    type Newt; type Night;
    fixed Real Effort(Night n); fixed String Note(Night n);
    #Newt ~ UniformInt(1, 3);
    random Boolean Warm ~ Bernoulli(0.5);
    random Boolean Caught(Newt x, Night n) ~ Bernoulli(Effort(n) * (if Warm then 1 else 0.8));
    random Real Depth(Night n) ~ if Effort(n) > 0.5 then Gaussian(if Warm then 1 else 2, 1);
    random Integer Herons ~ if Warm | #Newt < 3 then null else Poisson(0.5);
    obs {x for Newt x : exists Night n Caught(x, n)} = {...};
    query #Newt; query Warm; query Caught(newt1, n) for Night n : Effort(n) < 0.5;
    query {Note(n) for Night n};
"""
ODD = ["\"\"\" + str(1 / 0) + '''", "a\\\n{b} # é", "{{ 1 }}"]


def tables(nights=ODD, depth=1.25):
    efforts = [0.9, 0.3, *[0.1] * (len(nights) - 2)]
    depths = [depth, "null", *[None] * (len(nights) - 2)]
    return [
        pd.DataFrame({"Night": nights, "Effort": efforts, "Note": nights, "Depth": depths}),
        pd.DataFrame({"Newt": ["newt1", nights[0]], "Night": nights[0], "Caught": [True, True]}),
        pd.DataFrame({"Herons": ["null"]}),
    ]


@pytest.mark.parametrize("target", TARGETS)
def test_a_compiled_program_holds_its_tables(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pond.blog").write_text(POND)
    paths = [Path(f"{number}.csv") for number in range(len(tables()))]
    for path, table in zip(paths, tables(), strict=True):
        table.to_csv(path, index=False)
    options = [f"--data={path}" for path in paths] + ["--target", target, "-o", "out.py"]
    done = CliRunner().invoke(main, ["compile", "pond.blog", *options], catch_exceptions=False)
    assert (done.exit_code, done.output) == (0, "")
    for path in paths:
        path.unlink()

    subprocess.run([sys.executable, "-m", "ruff", "check", "--isolated", "out.py"], check=True)
    samples = 100_000 if target == "native" else 1_500
    options = ["-n", str(samples), "--seed", "1", "--method", "lw", "--threads", "1", "--json"]
    ran = subprocess.run([sys.executable, "out.py", *options], stdout=subprocess.PIPE, check=True)
    *answers, notes = (blogc.Answer(**query) for query in json.loads(ran.stdout)["queries"])
    truths = oracle.exact(blogc.parse(POND, data=tables()).ir).probs[:-1]
    for answer, truth in zip(answers, truths, strict=True):
        checks.assert_probs(answer, truth, resolves=12 / samples**0.5)
    assert [answer.query for answer in answers[2:]] == [f"Caught(newt1, {n})" for n in ODD[1:]]
    assert all(text in max(notes.probs) for text in ODD)


def test_other_values_and_more_rows_use_the_cached_code():
    text = POND.replace("query Caught", "// query Caught").replace("query {Note", "// ")
    cache = Path(os.environ["BLOGC_CACHE"])
    model = blogc.parse(text)
    model.infer(data=tables(), samples=1_000, method="lw")
    before = set(cache.rglob("*"))
    more = tables(["n1", "n2", "n3", "n4"], depth=3.0)
    more[1].loc[2] = ["newt3", "n2", True]
    posterior = model.infer(data=more, samples=200_000, seed=1, method="lw")
    assert set(cache.rglob("*")) == before != set()
    for answer, truth in zip(
        posterior, oracle.exact(model.extend(data=more).ir).probs, strict=True
    ):
        checks.assert_probs(answer, truth, resolves=0.06)

"""`blogc sample` draws from the prior, and `--data` reads what it writes."""

import io
import math
from pathlib import Path

import checks
import numpy as np
import oracle
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy import stats

import blogc
from blogc.cli import main

TARGETS = ["native", "pyro", "numpyro"]
GARDEN = """
    type Bed; fixed Real Sun(Bed b);
    random Boolean Wet ~ Bernoulli(0.3);
    random Integer Plants(Bed b) ~ if Wet then Binomial(2, Sun(b));
    obs Wet = true;
"""
BEDS = "Bed,Sun\nfront,0.8\nback,0.4\n"
WALK = """
    random RealMatrix Start ~ MultivarGaussian([0; 0], eye(2));
    random RealMatrix Seen(Timestep t) ~ MultivarGaussian(Start, 4 * eye(2));
    query Start; query Seen(@3);
"""
NESTS = """
    type Egg; origin Integer Nest(Egg); #Egg(Nest = n) ~ UniformInt(1, 2);
    random Boolean Found(Egg e) ~ Bernoulli(0.8);
    random Boolean Blue(Egg e) ~ Bernoulli(0.3);
    random Boolean Spring ~ Bernoulli(0.5);
    obs {e for Egg e : -1 <= Nest(e) & Nest(e) <= 1 & Found(e)} = {...};
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("garden.blog").write_text(GARDEN)
    Path("beds.csv").write_text(BEDS)


def frame(simulation, world=None):
    return pd.read_csv(io.StringIO(simulation.csv(world)), dtype=str, keep_default_na=False)


def sample(*args, status=0):
    options = ["sample", "garden.blog", "--data", "beds.csv", *args]
    result = CliRunner().invoke(main, options, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize("target", TARGETS)
def test_worlds_come_from_the_prior_whatever_the_evidence(target):
    model = blogc.load("garden.blog", data="beds.csv")
    rows = frame(model.sample(1_500, seed=1, target=target))
    wet = rows[rows.Bed == ""].set_index("world").Wet
    plants = rows.pivot(index="world", columns="Bed", values="Plants")
    assert len(wet) == 1_500
    assert ((plants.front == "null") == (wet == "false").loc[plants.index]).all()
    for bed, sun in ("front", 0.8), ("back", 0.4):
        counts = [(plants[bed] == level).sum() for level in ("0", "1", "2", "null")]
        checks.assert_fits(counts, [*0.3 * stats.binom.pmf(range(3), 2, sun), 0.7])


@pytest.mark.parametrize(("target", "samples"), [("native", 100_000), ("pyro", 1_000)])
def test_a_series_of_vectors_is_simulated_and_fitted(target, samples):
    model = blogc.parse(WALK)
    table = frame(model.sample(only="Seen", seed=1, target=target))
    assert table.Timestep.tolist() == ["0", "1", "2", "3"]
    seen = np.array([cell.strip("[]").split(";") for cell in table.Seen], float)
    start, last = model.infer(data=table, target=target, method="lw", samples=samples, seed=1)
    assert np.ravel(last.mean) == approx(seen[3], rel=1e-12)
    for found, truth in zip(np.ravel(start.mean), seen.mean(0) / 2, strict=True):
        margin = checks.Z * math.sqrt(0.5 / start.ess)
        checks.assert_within(found, truth, margin, resolves=16 / samples**0.5)


@pytest.mark.parametrize("target", ["native", "numpyro"])
def test_each_object_of_an_open_set_gets_a_name_and_its_origin(target):
    model = blogc.parse(NESTS)
    simulation = model.sample(600, only=["Blue", "Nest"], seed=1, target=target)
    rows = frame(simulation)
    assert not simulation.warnings
    for nest in "-1", "1":
        found = rows[rows.Nest == nest].groupby("world").size()
        counts = [600 - len(found), (found == 1).sum(), (found == 2).sum()]
        checks.assert_fits(counts, stats.binom.pmf(range(3), [[1], [2]], 0.8).mean(0))
    table = frame(simulation, 0)
    asked = model.extend(data=table, queries=["Nest(Egg_1)", "Blue(Egg_1)"])
    assert oracle.exact(asked.ir).probs == [approx({table.Nest[0]: 1}), approx({table.Blue[0]: 1})]


def test_an_open_set_is_listed_even_if_nothing_is_said_of_its_members():
    model = blogc.parse(NESTS.replace("0.8", "1").replace("(1, 2)", "(2, 2)"))
    table = frame(model.sample(only="Spring", seed=1, target="pyro"))
    assert oracle.exact(model.extend(data=table).ir).evidence == approx(0.5)


def test_names_that_clash_are_read_back():
    model = blogc.parse("""
        type A; type B; distinct A a1, a2; distinct B b;
        random A A ~ UniformChoice({x for A x});
        random Boolean world ~ Bernoulli(0.5);
        random Boolean n ~ Bernoulli(0.5);
        random Boolean f(A x) ~ Bernoulli(0.5);
        random Boolean f(B x) ~ Bernoulli(0.5);
        random Boolean g(Integer n) ~ Bernoulli(0.5);
        random Boolean h(A x, A y) ~ Bernoulli(0.5);""")
    Path("all.csv").write_text(model.sample(steps=2, seed=1, target="pyro").csv())
    assert oracle.exact(model.extend(data="all.csv").ir).evidence == approx(0.5**12)


def test_whole_numbers_run_over_those_of_the_tables():
    text = "fixed Real x(Integer year); random Real y(Integer year) ~ 2 * x(year);"
    model = blogc.parse(text, data=pd.DataFrame({"year": [2001, 2002], "x": [1, 4]}))
    assert model.sample(target="pyro").csv() == "Integer,y\n2001,2.0\n2002,8.0\n"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (GARDEN, "there is no Bed"),
        (GARDEN + "distinct Bed b; #Bed ~ 1;", "a table cannot hold Plants"),
        ('random String s ~ "NA";', "the string 'NA' will not be read back"),
        (NESTS.replace("{...}", "{first, ...}"), "add to those given already"),
    ],
)
def test_what_will_not_read_back_is_said(text, warning):
    (found,) = blogc.parse(text).sample(target="pyro").warnings
    assert warning in found


@pytest.mark.parametrize(
    ("options", "message"), [({"only": "Plant"}, "did you mean Plants"), ({"steps": 0}, "steps")]
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(blogc.UsageError, match=message):
        blogc.load("garden.blog").sample(**options)


def test_the_command_writes_each_world_to_its_own_file():
    printed = sample("-n", "3")
    sample("-n", "3", "--seed", printed.stderr.removeprefix("seed ").strip(), "-o", "out.csv")
    files = [Path(f"out-{n}.csv").read_text().splitlines() for n in (1, 2, 3)]
    rows = [f"{n},{row}" for n, lines in enumerate(files, 1) for row in lines[1:]]
    assert printed.stdout.splitlines() == [f"world,{files[0][0]}", *rows]


def test_the_command_never_writes_over_an_input():
    Path("garden.blog").write_text(GARDEN + 'fixed RealMatrix m = loadRealMatrix("m-2.csv");')
    Path("m-2.csv").write_text("1,2\n")
    before = {path: path.read_text() for path in Path().iterdir()}
    for options in ["./beds.csv"], ["garden.blog"], ["m-2.csv"], ["m.csv", "-n", "2"]:
        assert "refusing to write over" in sample("-o", *options, status=2).stderr
    assert {path: path.read_text() for path in Path().iterdir()} == before

"""The particle filter against exact answers, on each target."""

import json
import math
import subprocess
import sys

import checks
import numpy as np
import oracle
import pytest
from pytest import approx
from series import DRIFT, kalman, observed, readings
from ways import lazy

import blogc
from blogc.program import TARGETS
from blogc.runtime import filtering
from blogc.runtime.native import records
from blogc.runtime.native.samplers import NativeSwarm

PLAIN = DRIFT.format(pull=0.8)


def assert_mean(answer, truth, resolves):
    """Errors come from 16 filters, so their tails are those of Student's t."""
    margin = checks.stats.t.isf(checks.FALSE_ALARM / 2, filtering.FILTERS - 1) * answer.mcse
    checks.assert_within(answer.mean, truth, margin, resolves=resolves, what=answer.query)


@pytest.mark.parametrize("target", TARGETS)
def test_smoothing_and_filtering(target):
    values = readings(5)
    filtered, smoothed, log_evidence = kalman(values)
    model = blogc.parse(PLAIN + observed(values) + "query x(t) for Timestep t : t < @5;")
    samples, resolves = (200_000, 0.1) if target == "native" else (1500, 1.0)
    for truths, filter in ((smoothed, False), (filtered, True))[: 1 + (target != "numpyro")]:
        run = model.infer(method="smc", **lazy(target), samples=samples, seed=1, filter=filter)
        for answer, truth in zip(run, truths, strict=True):
            assert_mean(answer, truth, resolves)
        assert run.log_evidence == approx(log_evidence, abs=10 / samples**0.5)


@pytest.mark.parametrize("method", ["lw", "mh"])
def test_other_methods_filter_too(method):
    values = readings(3)
    model = blogc.parse(PLAIN + observed(values) + "query x(@2); query x(@0);")
    run = model.infer(method=method, samples=400_000, seed=1, filter=True)
    for answer, truth in zip(run, kalman(values)[0][::-2], strict=True):
        assert_mean(answer, truth, 0.2)


def test_a_model_that_looks_ahead_is_filtered_time_by_time(sampling):
    model = blogc.parse("""
        random Boolean rain(Timestep t) ~ Bernoulli(0.3);
        random Boolean forecast(Timestep t) ~ rain(next(t));
        obs rain(@1) = true; query forecast(@0); query rain(@1);""")
    before, after = model.infer(filter=True, samples=100_000, seed=1)
    checks.assert_probs(before, {"true": 0.3, "false": 0.7}, resolves=0.02)
    assert after.probs == {"true": 1.0}


def test_a_random_constant_does_not_leak_later_evidence(sampling):
    model = blogc.parse("""
        random Boolean rain(Timestep t) ~ Bernoulli(0.3); random Boolean washout ~ rain(@3);
        random Boolean omen(Timestep t) ~ washout; obs rain(@3) = true; query omen(@0);""")
    (answer,) = model.infer(filter=True, samples=100_000, seed=1)
    checks.assert_probs(answer, {"true": 0.3, "false": 0.7}, resolves=0.02)


def test_a_name_from_later_evidence_is_still_a_random_member_of_its_set(sampling):
    model = blogc.parse("""
        type Vole; #Vole ~ UniformInt(2, 2);
        random Boolean out(Vole v, Timestep t) ~ if t == @0 then Bernoulli(0.5) else true;
        random Boolean same(Timestep t) ~ A == B;
        obs {v for Vole v : out(v, @0)} = {A}; obs out(A, @1) = true;
        obs {v for Vole v : out(v, @2)} = {B, C}; query same(@1);""")
    (answer,) = model.infer(filter=True, samples=100_000, seed=1)
    checks.assert_probs(answer, {"true": 0.5, "false": 0.5}, resolves=0.03)


def test_auto_filters_a_variable_that_is_needed_before_it_is_observed(sampling):
    model = blogc.parse("""
        random Real depth(Integer well) ~ Gaussian(0, 1);
        random Integer tried(Timestep t) ~ UniformInt(0, 1);
        obs depth(tried(@1)) = 0.5; query depth(tried(@0)) > 0; query depth(tried(@2)) > 0;""")
    before, after = model.infer(filter=True, samples=100_000, seed=1)
    checks.assert_probs(before, {"true": 0.5, "false": 0.5}, resolves=0.02)
    checks.assert_probs(after, {"true": 0.75, "false": 0.25}, resolves=0.02)


def test_a_long_series_is_filtered_by_default_and_its_errors_hold():
    values = readings(300)
    filtered, _, log_evidence = kalman(values)
    model = blogc.parse(PLAIN + observed(values) + "query x(@299);")
    assert model.infer(seed=1).method == "smc"
    runs = [model.infer(samples=4000, seed=seed) for seed in range(32)]
    checks.assert_unbiased([run[0].mean for run in runs], filtered[-1], resolves=0.04)
    checks.assert_unbiased([math.exp(r.log_evidence - log_evidence) for r in runs], 1, resolves=1)
    scores = [(run[0].mean - filtered[-1]) / run[0].mcse for run in runs]
    assert 0.4 < np.std(scores) < 1.8


def test_a_collapsed_past_is_refused():
    model = blogc.parse(PLAIN + observed(readings(3000)) + "query x(@0); query x(@0) < 99;")
    with pytest.raises(blogc.InferenceError, match="no trustworthy answer"):
        model.infer(method="smc", seed=1, time=2)
    run = model.infer(method="smc", seed=1, samples=4000)
    assert all(answer.ess < 400 for answer in run)
    assert "too few ancestors" in run.warnings[0]


def test_an_old_query_is_answered_from_the_tree_of_paths():
    values = readings(150)
    model = blogc.parse(PLAIN + observed(values) + "query x(@3); query x(@100);")
    early, late = model.infer(method="smc", samples=160_000, seed=1)
    assert_mean(early, kalman(values)[1][3], 0.6)
    assert_mean(late, kalman(values)[1][100], 0.4)


LAGS = """
random Boolean on(Timestep t) ~
  if t < @3 then Bernoulli(0.5) else if on(t - 3) == on(@0) then Bernoulli(0.9) else Bernoulli(0.2);
random Boolean seen(Timestep t) ~ if on(t) then Bernoulli(0.8) else Bernoulli(0.1);
random Integer total(Timestep t) ~ if t == @0 then 0 else total(prev(t)) + toInt(on(t));
obs seen(@0) = true; obs seen(@1) = false; obs seen(@4) = false; obs seen(@7) = true;
obs seen(@8) = true; query total(@8); query on(@1);
"""
NAMED = """
type Blip; origin Timestep Time(Blip); origin Boolean Real_(Blip);
random Boolean near(Timestep t) ~ if t == @0 then Bernoulli(0.5) else
  if near(prev(t)) then Bernoulli(0.8) else Bernoulli(0.3);
#Blip(Time = t) ~ UniformInt(0, 2);
#Blip(Time = t, Real_ = r) ~ if r & near(t) then Bernoulli(0.9);
random Boolean bright(Blip b) ~ if Real_(b) == true then Bernoulli(0.9) else Bernoulli(0.2);
obs {b for Blip b : Time(b) == @0} = {A}; obs bright(A) = true;
obs {b for Blip b : Time(b) == @1} = {B, C}; obs bright(B) = false; obs bright(C) = true;
query near(@0); query Real_(C);
"""
MASSES = """
random Boolean stuck ~ Bernoulli(0.3);
random Boolean low(Timestep t) ~ Bernoulli(0.4);
random Real shown(Timestep t) ~ if stuck & low(t) then 0.0 else Gaussian(toInt(low(t)), 1);
obs shown(@0) = 0.7; obs shown(@1) = 0.0; obs shown(@2) = -0.2; query stuck; query low(@2);
"""
OVERTAKEN = """
random Boolean early ~ Bernoulli(0.3); random Boolean odd ~ Bernoulli(0.5);
random Real shown(Timestep t) ~ if early == (t < @2) then 0.0 else Gaussian(toInt(odd), 1);
obs shown(t) = 0.0 for Timestep t : t < @5; query early; query odd;
"""
ALIASED = """
random Boolean locked(Integer door) ~ Bernoulli(0.3);
random Integer tried(Timestep t) ~ UniformInt(0, 2);
obs locked(tried(@0)) = true; obs locked(tried(@1)) = false; obs locked(tried(@2)) = true;
query tried(@0) == tried(@2); query locked(0);
"""


@pytest.mark.parametrize("target", ["native", "pyro"])
@pytest.mark.parametrize("text", [LAGS, NAMED, MASSES, ALIASED, OVERTAKEN], ids=range(5))
def test_against_enumeration(text, target):
    model = blogc.parse(text)
    exact = oracle.exact(model.ir)
    samples, resolves = (400_000, 0.04) if target == "native" else (1500, 0.7)
    run = model.infer(method="smc", **lazy(target), samples=samples, seed=1)
    for answer, truth in zip(run, exact.probs, strict=True):
        checks.assert_probs(answer, truth, resolves=resolves)
    assert run.log_evidence == approx(math.log(exact.evidence), abs=20 / samples**0.5)


def static_posterior(values):
    pulls = np.linspace(0, 1, 201)[1::2]
    logs = np.array([kalman(values, pull)[2] for pull in pulls])
    return np.average(pulls, weights=np.exp(logs - logs.max()))


UNKNOWN_PULL = "random Real pull ~ UniformReal(0, 1);" + DRIFT.format(pull="pull")


@pytest.mark.parametrize(
    ("target", "length", "samples"), [("native", 60, 64_000), ("pyro", 8, 200)]
)
def test_parameters_are_rejuvenated(target, length, samples):
    values = readings(length)
    model = blogc.parse(UNKNOWN_PULL + observed(values) + "query pull;")
    (answer,) = model.infer(method="smc", **lazy(target), samples=samples, seed=1)
    assert_mean(answer, static_posterior(values), 0.04 if target == "native" else 0.8)


def test_moves_reach_a_parameter_that_no_particle_starts_near():
    values = np.random.default_rng(1).normal(3, 1, 200).round(3)
    model = blogc.parse(f"""
        random Real mu ~ Gaussian(0, 10000); random Boolean wide ~ Bernoulli(0.5);
        random Real y(Timestep t) ~ Gaussian(mu, if wide then 1.0 else 1.0);
        {observed(values)} query mu; query toInt(wide);""")
    mu, wide = model.infer(method="smc", samples=96_000, seed=1)
    assert_mean(mu, values.sum() / (len(values) + 1e-4), 0.03)
    assert mu.sd == approx(len(values) ** -0.5, rel=0.1)
    assert_mean(wide, 0.5, 0.2)


def test_matrices_travel_with_their_particles():
    values = readings(30)
    model = blogc.parse(f"""
        random RealMatrix push ~ MultivarGaussian([0; 0], 1e-12 * eye(2));
        random RealMatrix x(Timestep t) ~ if t == @0 then MultivarGaussian([0; 0], 2 * eye(2))
          else MultivarGaussian(0.8 * x(prev(t)) + push, 0.5 * eye(2));
        random Real y(Timestep t) ~ Gaussian(x(t)[1], 1);
        {observed(values)} query x(@29); query x(@2);""")
    run = model.infer(method="smc", samples=40_000, seed=1)
    for answer, truth in zip(run, np.array(kalman(values)[1])[[29, 2]], strict=True):
        for (found,), wanted in zip(answer.mean, (0, truth), strict=True):
            checks.assert_within(found, wanted, 8 * answer.mcse, resolves=0.8)


def test_threads_do_not_change_the_answer():
    model = blogc.parse(UNKNOWN_PULL + observed(readings(60)) + "query pull;")
    one, three = (model.infer(method="smc", samples=4000, seed=5, threads=t) for t in (1, 3))
    assert (one.answers, one.log_evidence) == (three.answers, three.log_evidence)


def test_a_chain_of_100_000_steps_takes_no_more_room_than_a_short_one(tmp_path, monkeypatch):
    used, advance = [], NativeSwarm.advance

    def watched(self, *args):
        step = advance(self, *args)
        w = self._w
        used.append(w[records.RECORDS_TOP] - w[records.RECORDS_END] + records.RECORD_ROOM)
        assert w[records.PATHS_TOP] == records.PATHS
        return step

    monkeypatch.setattr(NativeSwarm, "advance", watched)
    values = readings(100_000)
    table = tmp_path / "y.csv"
    table.write_text("t,y\n" + "".join(f"{t},{y}\n" for t, y in enumerate(values)))
    model = blogc.parse(PLAIN + "query x(@99999);", data=table)
    (answer,) = model.infer(samples=400, seed=1)
    assert_mean(answer, kalman(values[-50:])[0][-1], 1.5)
    assert max(used) <= 100 * 8


@pytest.mark.parametrize(
    ("target", "method"), [("native", "lw"), ("native", "smc"), ("pyro", "lw")]
)
def test_a_chain_of_100_000_steps_with_no_evidence_on_the_way(target, method):
    model = blogc.parse("""
        random Integer n(Timestep t) ~ if t == @0 then Poisson(3) else n(prev(t)) + 1;
        obs n(@0) = 2; query n(@100000);""")
    assert model.infer(**lazy(target), method=method, samples=4, seed=1)[0].mean == 100_002


def test_impossible_evidence_names_its_time():
    model = blogc.parse(
        "random Boolean on(Timestep t) ~ if t == @0 then Bernoulli(0.5) else on(prev(t));\n"
        "obs on(@0) = true;\nobs on(@2) = false;\nobs on(@1) = true; query on(@3);"
    )
    with pytest.raises(blogc.ModelError, match=":3:1: no world fits"):
        model.infer(method="smc", samples=100, seed=1)


@pytest.mark.parametrize("target", ["native", "pyro"])
def test_an_emitted_program_filters(tmp_path, target):
    values = readings(2)
    program = tmp_path / "drift.py"
    source = blogc.parse(PLAIN + observed(values) + "query x(@0);").compile(**lazy(target)).source
    program.write_text(source, encoding="utf-8")
    command = [sys.executable, program, "--filter", "-n", "2000", "--seed", "1", "--json"]
    (answer,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[
        "queries"
    ]
    checks.assert_within(answer["mean"], kalman(values)[0][0], 8 * answer["mcse"], resolves=0.6)
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", program]
    assert subprocess.run(ruff).returncode == 0

"""The check without sampling noise."""

import math
from dataclasses import replace
from itertools import islice

import pytest
from diffing import URN

import blogc
from blogc.diff.blog import BlogSubject
from blogc.diff.results import DensityCheck
from blogc.diff.scoring import Scoring, aside
from blogc.runtime.threads import deeply

RADAR = """\
type Plane;
type Blip;
type Tag;
distinct Tag Red, Green;
origin Plane Source(Blip);
origin Timestep Time(Blip);
#Plane ~ UniformInt(1, 2);
#Blip(Source = p, Time = t) ~ UniformInt(1, 2);
random RealMatrix place(Plane p) ~ MultivarGaussian([0; 0], [2, 1; 1, 2]);
random Blip first ~ UniformChoice({b for Blip b : Time(b) == @1});
random Real east ~ 2 * place(Source(first))[0];
random String word ~ Categorical({"up" -> 0.3, "null" -> 0.7});
random Tag tag(String s, Real x, Timestep t, Blip b) ~ Flip(Red);
random Real reading ~ Gaussian(east, 4);
obs reading = 0.5;
query tag(word, east, @1, first);
query {place(p)[1] for Plane p};
"""


class Flip:
    @staticmethod
    def sample(rng, tag):
        return tag if rng.random() < 0.75 else "Green"

    @staticmethod
    def log_density(seen, tag):
        return math.log(0.75 if seen == tag else 0.25)


@pytest.fixture(scope="module")
def model():
    return blogc.parse(RADAR, "radar.blog", plugins={"Flip": Flip})


@pytest.fixture(scope="module")
def worlds(model):
    return first_worlds(model)


def first_worlds(model):
    return deeply(lambda: [*islice(BlogSubject(model).worlds(1), 8)])


def check(model, worlds, target="pyro"):
    return Scoring(BlogSubject(model), worlds, math.inf).check(target, "scalar")


def changed(world, family, **fields):
    variables = (replace(v, **fields) if v.family == family else v for v in world.variables)
    return replace(world, variables=tuple(variables))


def test_a_world_is_plain_data_with_parents_first(worlds):
    for world in worlds:
        order = [variable.family for variable in world.variables]
        assert order.index("first") < order.index("east") < order.index("reading")
        first, east, reading = (
            world.variables[order.index(f)] for f in ("first", "east", "reading")
        )
        kind, (_, source), time, index = first.value
        assert (kind, source[0], time) == ("Blip", "Plane", ("Time", "@1")) and index in (1, 2)
        assert first.drawn and not first.observed and not east.drawn and reading.observed
        exact = -((0.5 - east.value) ** 2) / 8 - math.log(8 * math.pi) / 2
        assert reading.log_probability == pytest.approx(exact)


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_every_variable_gets_the_same_score(model, worlds, target):
    result = check(model, worlds, target)
    assert result.verdict == "agree"
    assert result.variables == sum(len(world.variables) for world in worlds)


def test_the_first_variable_that_differs_is_named(model, worlds):
    world = changed(changed(worlds[0], "reading", log_probability=0.0), "east", value=1e3)
    mismatch = check(model, [worlds[1], world]).mismatch
    assert mismatch.variable == "east"
    message, excerpt, _ = str(mismatch.diagnostic).splitlines()
    assert message.startswith("radar.blog:11:1: east has the value 1000.0 on native, but ")
    assert "random Real east" in excerpt


def test_a_value_that_a_target_cannot_take(model, worlds):
    mismatch = check(model, [changed(worlds[0], "word", value="down")]).mismatch
    assert mismatch.variable == "word" and "-inf on pyro" in mismatch.diagnostic.message


def test_a_query_that_differs(model, worlds):
    world = replace(worlds[0], answers=(worlds[0].answers[0], [1.0]))
    assert check(model, [world]).mismatch.variable == "{place(p)[1] for Plane p}"


def test_a_world_that_a_target_rules_out(worlds):
    stricter = blogc.parse(f"{RADAR}obs east > 100;", plugins={"Flip": Flip})
    mismatch = check(stricter, worlds).mismatch
    assert mismatch.diagnostic.span.line == RADAR.count("\n") + 1


def test_no_world_is_not_agreement(model):
    assert check(model, []).verdict == "not run"


def test_functions_whose_names_clash_in_python():
    model = blogc.parse(
        """type Ball;
        #Ball ~ Poisson(2);
        fixed Real number_Ball_ = 0.25;
        random Boolean number_Ball ~ BooleanDistrib(number_Ball_);
        random Boolean model(Integer i) ~ BooleanDistrib(0.1);
        random Boolean model(Boolean b) ~ BooleanDistrib(0.2);
        random Boolean model ~ BooleanDistrib(0.3);
        random Boolean model_ ~ BooleanDistrib(0.4);
        random Integer wide(Integer a, Integer b, Boolean c, Integer d) ~ UniformInt(a, b + d);
        query #Ball; query model(1) == model(model); query wide(1, 2, model_ == number_Ball, 3);"""
    )
    worlds = first_worlds(model)
    result = check(model, worlds)
    assert (result.verdict, result.variables) == ("agree", 7 * len(worlds))


def test_a_second_process_reports_agreement_and_leaves_the_rest(monkeypatch):
    model = blogc.parse(URN)
    world = first_worlds(model)[0]
    monkeypatch.setattr(Scoring, "check", lambda *_: DensityCheck("here", "not run"))
    for given, program in (world, "pyro scalar"), (changed(world, "#Ball", value=99), "here"):
        with aside(Scoring(BlogSubject(model), [given], 1.0), "pyro") as collect:
            assert collect(600.0)[0].program == program


def test_a_model_that_cannot_be_sent_stays_here():
    model = blogc.parse(RADAR, plugins={"Flip": type("Local", (Flip,), {})})
    with aside(Scoring(BlogSubject(model), [], 1.0), "pyro") as collect:
        assert collect is None

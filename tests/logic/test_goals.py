"""The `mc_*` predicates, with their options and older forms."""

import math

import checks
import pytest

import blogc

PROGRAM = """
:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.
a:0.3.
b:0.9 :- a.
b:0.1 :- \\+ a.
m(1):0.5.
m(2):0.5.
d(X):uniform(X,[1,2,3]).
pair([X,Y]) :- d(X), Y is 2*X.
g(X):gaussian(X,1,1).
o(_,Y):gaussian(Y,X,1) :- g(X).
:- end_lpad.
"""
GIVEN_B = 0.27 / 0.34


@pytest.fixture(scope="module")
def model():
    return blogc.parse(PROGRAM, "m.pl")


def pairs(texts):
    return [text.rsplit("-", 1) for text in texts]


@pytest.mark.parametrize(
    ("goal", "truth"),
    [
        ("mc_prob(a,R)", 0.3),
        ("mc_sample(a,2000,R)", 0.3),
        ("mc_sample(m(_),2000,R)", 0.75),
        ("mc_sample((a,\\+b),2000,R)", 0.03),
        ("mc_rejection_sample(a,b,2000,R)", GIVEN_B),
        ("mc_mh_sample(a,b,1900,R)", GIVEN_B),
        ("mc_mh_sample(a,b,1900,R,[mix(50),lag(2)])", GIVEN_B),
        ("mc_gibbs_sample(a,1900,R)", 0.3),
        ("mc_gibbs_sample(a,1900,R,[block(2)])", 0.3),
        ("mc_gibbs_sample(a,b,1900,R,[])", GIVEN_B),
        ("mc_lw_sample(a,b,2000,R)", GIVEN_B),
        ("mc_lw_sample(a,(do(b),b),2000,R)", 0.3),
        ("mc_particle_sample(a,[b,m(1)],1000,R)", GIVEN_B),
        ("mc_expectation(d(X),1900,X/3,R)", 2 / 3),
        ("mc_rejection_expectation(d(X),\\+d(1),1000,X,R)", 2.5),
        ("mc_mh_expectation(d(X),\\+d(1),1900,X,R)", 2.5),
        ("mc_mh_expectation(d(X),\\+d(1),1900,10,1,X,R)", 2.5),
        ("mc_gibbs_expectation(d(X),1900,X/3,R)", 2 / 3),
        ("mc_gibbs_expectation(d(X),\\+d(1),1900,X,R,[mix(5)])", 2.5),
        ("mc_lw_expectation(g(X),o(1,2),1500,X,R)", 1.5),
        ("mc_particle_expectation(g(X),[o(1,2),o(2,2)],1500,X,R)", 5 / 3),
        ("mc_lw_sample_arg(g(X),o(1,2),1900,X,_V), average(_V,R)", 1.5),
    ],
)
def test_an_estimate(model, goal, truth):
    solutions = model.query(goal, seed=1)
    checks.assert_within(solutions[0]["R"], truth, checks.Z * solutions.mcse, resolves=0.3)


@pytest.mark.parametrize(
    "goal",
    [
        "mc_sample(a,300,S,F,P)",
        "mc_sample(a,300,P,[successes(S),failures(F)])",
        "mc_rejection_sample(a,b,300,S,F,P)",
        "mc_rejection_sample(a,b,300,P,[failures(F),successes(S)])",
        "mc_mh_sample(a,b,300,10,1,S,F,P)",
        "mc_gibbs_sample(a,b,300,P,[successes(S),failures(F)])",
    ],
)
def test_successes_and_failures_make_up_the_samples(model, goal):
    (found,) = model.query(goal, seed=1)
    assert found["S"] + found["F"] == 300
    assert found["P"] == pytest.approx(found["S"] / 300)


EVERY_LIST = {"[]": 0.25, "[1]": 0.25, "[2]": 0.25, "[1,2]": 0.25}
WITH_ONE = {"[1]": 0.5, "[1,2]": 0.5}


@pytest.mark.parametrize(
    ("goal", "truth"),
    [
        ("mc_sample_arg(m(X),1901,X,V)", EVERY_LIST),
        ("mc_gibbs_sample_arg(m(X),1901,X,V)", EVERY_LIST),
        ("mc_rejection_sample_arg(m(X),m(1),1901,X,V)", WITH_ONE),
        ("mc_mh_sample_arg(m(X),m(1),1901,X,V)", WITH_ONE),
        ("mc_mh_sample_arg(m(X),m(1),1901,10,1,X,V)", WITH_ONE),
        ("mc_gibbs_sample_arg(m(X),m(1),1901,X,V,[mix(5)])", WITH_ONE),
        ("mc_sample_arg_first(m(X),1901,X,V)", {"1": 0.5, "2": 0.25, "failure": 0.25}),
        ("mc_sample_arg_one(m(X),1901,X,V)", {"1": 0.375, "2": 0.375, "failure": 0.25}),
    ],
)
def test_values_are_counted_commonest_first(model, goal, truth):
    counts = {value: int(count) for value, count in pairs(model.query(goal, seed=1)[0]["V"])}
    assert counts.keys() == truth.keys()
    assert sum(counts.values()) == 1901
    assert [*counts.values()] == sorted(counts.values(), reverse=True)
    slowness = 2 if "mh" in goal or "gibbs" in goal else 1
    for value, p in truth.items():
        margin = checks.Z * math.sqrt(slowness * p * (1 - p) / 1901)
        checks.assert_within(counts[value] / 1901, p, margin, resolves=0.2)


def test_raw_values(model):
    values = model.query("mc_sample_arg_raw(m(X),100,X,V)", seed=1)[0]["V"]
    assert (len(values), set(values)) == (100, {1, 2, "failure"})


def test_weights_sum_to_the_number_of_samples(model):
    found = dict(pairs(listed := model.query("mc_lw_sample_arg(a,b,50,x,V)", seed=1)[0]["V"]))
    assert sum(float(weight) for _, weight in pairs(listed)) == pytest.approx(50)
    assert float(found["x"]) / float(found["failure"]) == pytest.approx(9)


def test_log_weights_are_not_scaled(model):
    goal = "mc_lw_sample_arg_log(g(X),o(1,2),3,X,_V), member(Y-W,_V)"
    for found in (solutions := model.query(goal, seed=1)):
        assert found["W"] == pytest.approx(-((found["Y"] - 2) ** 2 + math.log(2 * math.pi)) / 2)
    assert len(solutions) == 3


def test_a_filter_is_asked_after_the_whole_of_each_step(model):
    goal = "mc_particle_sample_arg([m(X),m(2)],[(a,m(1)),m(2)],20,[X,yes],[_U,_V])"
    (found,) = model.query(
        f"{goal}, setof(K,W^member(K-W,_U),U), setof(K,W^member(K-W,_V),V)", seed=1
    )
    assert (found["U"], found["V"]) == ([1], ["yes"])


def test_a_list_is_averaged_element_by_element(model):
    first, second = model.query("mc_lw_expectation(pair(L),true,100,L,E)", seed=1)[0]["E"]
    assert 1 < first < 3
    assert second == pytest.approx(2 * first)


def test_samples_without_a_value_are_left_out_with_a_warning(model):
    solutions = model.query("mc_expectation(m(2),500,2,E)", seed=1)
    assert solutions[0]["E"] == pytest.approx(2)
    assert any("left out" in warning for warning in solutions.warnings)


@pytest.mark.parametrize(
    ("goal", "kind"),
    [
        ("mc_prob_bar(a,C)", "bar"),
        ("mc_sample_bar(a,50,C)", "bar"),
        ("mc_sample(a,50,_,[bar(C)])", "bar"),
        ("mc_sample_arg_bar(m(X),50,X,C)", "bar"),
        ("mc_mh_sample_arg_bar(m(X),m(1),50,10,1,X,C)", "bar"),
        ("mc_sample_arg(m(X),50,X,_V), argbar(_V,C)", "bar"),
        ("mc_sample_arg(g(X),50,X,_V), histogram(_V,C,[nbins(3)])", "histogram"),
        (
            "mc_sample_arg(g(X),50,X,_V), mc_lw_sample_arg(g(X),o(1,2),50,X,_W), "
            "densities(_V,_W,3,C)",
            "densities",
        ),
    ],
)
def test_samples_make_a_chart(model, goal, kind):
    assert model.query(goal, seed=1)[0]["C"].startswith(f"chart({kind},")


def test_a_seed_repeats_its_answer_and_each_call_draws_anew(model):
    goal = "mc_sample_arg_raw(g(X),2,X,U), mc_sample_arg_raw(g(X),2,X,V)"
    (first,), (again,), (other,) = (model.query(goal, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert first["U"] != first["V"]


@pytest.mark.parametrize(
    ("goal", "complaint"),
    [
        ("mc_sample(a,0,P)", "a number of samples"),
        ("mc_sample(a,N,P)", "unbound variable"),
        ("mc_sample(G,10,P)", "expected a goal"),
        ("mc_sample(a,10,P,[colour(red)])", "one of the options"),
        ("mc_sample(a,10,P,_)", "does not take these 4 arguments"),
        ("mc_sample(aa,10,P)", "undefined predicate aa/0"),
        ("mc_expectation(d(X),10,tall,E)", "must be a number"),
        ("mc_expectation(fail,10,1,E)", "nothing to average"),
        ("mc_lw_sample_arg(a,(a,\\+a),10,x,V)", "no world fits"),
        ("mc_particle_sample(a,[a,\\+a],10,P)", "no world fits"),
        ("mc_particle_sample_arg([a,a],[b],10,[x,y],V)", "one goal and one argument"),
        ("mc_particle_sample_arg([a,a],[o(1,2),g(1)],10,[x,y],V)", "an earlier one has read"),
    ],
)
def test_a_faulty_goal_is_located(model, goal, complaint):
    with pytest.raises(blogc.ModelError, match=rf"^<goal>:1:\d+: .*{complaint}"):
        model.query(goal, seed=1)

"""cplint's exact goals, ProbLog's libraries and --explain, against sums done by hand."""

import itertools
import json
import math
import random

import pytest
from click.testing import CliRunner

import blogc
from blogc.cli import main

PICNIC = """
:- begin_lpad.
map_query sky(clear):0.5; sky(grey):0.3; sky(black):0.2.
map_query wasps:0.4.
spoilt:0.9 :- sky(black).
spoilt:0.25 :- sky(grey), \\+ tent.
spoilt:0.5 :- wasps.
tent:0.6.
:- end_lpad.
"""


def ask(text, goal):
    return blogc.parse(text, "m.pl").query(goal)


def chances(text, **options):
    return {a.query: a.probs.get("true", 0.0) for a in blogc.parse(text, "m.pl").infer(**options)}


@pytest.mark.parametrize(
    ("goal", "truth"),
    [
        ("prob(spoilt, P)", 1 - (1 - 0.18 - 0.03) * 0.8),
        ("prob((spoilt, \\+ wasps), P)", 0.6 * 0.21),
        ("prob(sky(black), spoilt, P)", 0.2 * (1 - 0.1 * 0.8) / 0.368),
        ("prob(sky(black), do(spoilt), P)", 0.2),
        ("prob(spoilt, (do(\\+ wasps), sky(grey)), P)", 0.1),
        ("prob(sky(pink), P)", 0.0),
        ("prob_ind(spoilt, P)", 1 - 0.82 * 0.97 * 0.8),
        ("subquery(tent, P, [spoilt, sky(grey), \\+ wasps])", 0.0),
        ("viterbi(spoilt, P, _)", 0.2),
        ("kbest(spoilt, 2, P, [_, _])", 1 - 0.8 * 0.82),
        ("map(spoilt, P, _)", 0.2 * 0.6 * 0.9),
    ],
)
def test_a_probability(goal, truth):
    (answer,) = ask(PICNIC, goal)
    assert answer["P"] == pytest.approx(truth, abs=1e-12)


def test_each_instance_is_an_answer_and_nothing_is_sampled():
    found = ask(PICNIC, "prob(sky(S), \\+ sky(clear), P)")
    assert {a["S"]: a["P"] for a in found} == pytest.approx({"clear": 0, "grey": 0.6, "black": 0.4})
    assert found.seed is None


def test_explanations_name_their_rules():
    (best,) = ask(PICNIC, "map(spoilt, _, Rules)")
    assert best["Rules"] == [
        "rule(0,sky(black),[sky(clear):0.5,sky(grey):0.3,sky(black):0.2],true)",
        "rule(1,'',[wasps:0.4,'':0.6],true)",
    ]
    (best,) = ask(PICNIC, "viterbi(sky(S), P, [rule(_, Head, _, [])])")
    assert best == {"S": "clear", "P": pytest.approx(0.5), "Head": "sky(clear)"}


@pytest.mark.parametrize("seed", range(12))
def test_the_best_proofs_are_the_likeliest_simple_paths(seed):
    rng = random.Random(seed)
    pairs = rng.sample([*itertools.permutations(range(5), 2)], 11)
    edges = {pair: round(rng.uniform(0.1, 0.9), 3) for pair in pairs}
    text = "".join(f"{p}::e({a},{b}). " for (a, b), p in edges.items())
    text += "r(X,Y) :- e(X,Y). r(X,Y) :- e(X,Z), r(Z,Y)."
    routes = ((0, *via, 4) for n in range(4) for via in itertools.permutations((1, 2, 3), n))
    products = (math.prod(edges.get(e, 0) for e in itertools.pairwise(r)) for r in routes)
    (answer,) = ask(text, "kbest(r(0,4), 4, _Proofs), pairs_keys(_Proofs, Ps)")
    assert answer["Ps"] == pytest.approx(sorted(filter(None, products), reverse=True)[:4])


def test_a_choice_that_a_proof_needs_twice_counts_once():
    text = "0.3::a. 0.5::b. 0.5::c. p :- a. q :- a. both :- b, c. both :- p, q."
    assert ask(text, "viterbi(both, P, [_])")[0]["P"] == pytest.approx(0.3)


def test_viterbi_follows_a_long_chain():
    text = """
    0.7::s(T,a); 0.3::s(T,b) :- T > 0, U is T-1, s(U,a).
    0.4::s(T,a); 0.6::s(T,b) :- T > 0, U is T-1, s(U,b).
    s(0,a).
    """
    assert ask(text, "viterbi(s(200,b), P, _)")[0]["P"] == pytest.approx(
        0.7**199 * 0.3, rel=1e-9, abs=0
    )


def test_decisions_and_abduction():
    text = """
    ?::salt. ?::close. 0.3::ice.
    crash :- ice, \\+ salt, \\+ close.
    utility(crash, -100). utility(salt, -10). utility(close, -40).
    """
    assert ask(text, "dt_solve(S, V)")[0] == {"S": [["salt"]], "V": pytest.approx(-10)}
    text = """:- begin_lpad.
    abducible leak. abducible rain. abducible wind.
    wet:0.5 :- leak. wet:0.6 :- rain.
    0.5 :- leak, rain.
    :- end_lpad."""
    assert ask(text, "abd_prob(wet, P, S)")[0] == {"P": pytest.approx(0.6), "S": [["rain"]]}
    with pytest.raises(blogc.ModelError, match="abd_prob"):
        ask(text, "prob(wet, P)")


def test_a_nested_probability_leaves_the_world_alone():
    text = "0.7::a. b :- prob(a, P), P > 0.5, \\+ a. query(b)."
    assert chances(text) == {"b": pytest.approx(0.3)}
    (answer,) = blogc.parse(text).infer(method="lw", form="lazy", samples=4000, seed=1)
    assert abs(answer.probs["true"] - 0.3) < 5 * answer.mcse


def test_settings():
    walk = "on(0). on(s(N)):0.5 :- on(N). far(N) :- on(N). some :- far(s(s(_)))."
    bounded = (
        f":- set_pita(depth_bound,true). :- set_pita(depth,4). :- begin_lpad. {walk} :- end_lpad."
    )
    assert ask(bounded, "prob(some, P)")[0]["P"] == pytest.approx(0.25)
    assert ask(bounded, "prob(on(s(s(s(s(s(0)))))), P)")[0]["P"] == 0
    assert "left out" in blogc.parse(bounded).warnings[0].message
    twice = ":- begin_lpad. b(1). b(2). a:0.5 :- b(_). :- end_lpad."
    assert ask(":- set_pita(single_var,true). " + twice, "prob(a,P)")[0]["P"] == pytest.approx(0.5)


def test_a_diagram_is_text_and_never_a_file():
    assert ask(PICNIC, "bdd_dot_string(spoilt, Text, _)")[0]["Text"].startswith("digraph")
    with pytest.raises(blogc.ModelError, match="cannot write a file"):
        ask(PICNIC, "bdd_dot_file(spoilt, 'out.dot', _)")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("g(X):gaussian(X,0,1). a :- g(X), X > 0.", "continuous"),
        ("0.5::c. a :- c, !. a.", "a cut follows"),
        ("0.5::c(_). a :- up(0). up(N) :- c(N). up(N) :- M is N+1, up(M).", "infinite"),
    ],
)
def test_exact_refuses_what_does_not_ground(text, words):
    with pytest.raises(blogc.UnsuitedError, match=words):
        blogc.parse(text, "m.pl").infer(queries=["a"], method="exact", time=0.2)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("0.5::p(1). p(3). m(avg<X>) :- p(X). query(m(_)).", {"m(2.0)": 0.5, "m(3.0)": 0.5}),
        ("0.4::p(a). p(b). p(b). q(L) :- all(X, p(X), L). query(q([b])).", {"q([b])": 0.6}),
        ("0.3::r(1,a). r(2,b). t(X) :- cut(r(X)). query(t(_)).", {"t(a)": 0.3, "t(b)": 0.7}),
        ("p(k,1). p(k,2). l(K,L) :- p(K,X) => K/list(X,L). query(l(_,_)).", {"l(k,[1,2])": 1}),
        (":- use_module(library(scope)). 0.2::s:a. 0.5::b. query(s:(a,b)).", {"s:(a,b)": 0.1}),
        ("a(X,Y) :- X is 4/2, Y is -7//2. query(a(_,_)).", {"a(2.0,-4)": 1}),
        ("0.5::p(1). 0.2::p(2). evidence(p(_)). query(p(2)).", {"p(2)": 1}),
    ],
)
def test_problog(text, truth):
    assert chances(text) == pytest.approx(truth)


def test_impossible_evidence_names_the_conflict():
    text = "0.5::a.\n0.5::b.\nc :- a.\nevidence(a).\nevidence(b).\nevidence(c,false).\nquery(b)."
    with pytest.raises(blogc.ModelError, match="evidence is impossible") as caught:
        chances(text)
    assert [label.span.line for label in caught.value.diagnostics[0].labels] == [4, 6]


def test_explain_ranks_proofs_by_the_evidence(tmp_path):
    path = tmp_path / "m.pl"
    path.write_text(
        "0.6::a.\n0.3::b.\n0.2::c.\nq :- a.\nq :- b, \\+ c.\nevidence(a,false).\nquery(q)."
    )
    result = CliRunner().invoke(main, ["run", str(path), "--explain", "--json"])
    (proof,) = json.loads(result.stdout)["queries"][0]["proofs"]
    assert proof["probability"] == pytest.approx(0.24)
    steps = [(step["choice"], step["place"]) for step in proof["steps"]]
    assert steps == [("b", f"{path}:2"), ("\\+c", f"{path}:3")]
    assert "0.3::b." in CliRunner().invoke(main, ["run", str(path), "--explain"]).stdout


def test_belief_propagation_is_exact_on_a_tree_and_says_that_it_is_approximate():
    text = "0.3::a. 0.8::b :- a. 0.1::b :- \\+ a. evidence(b). query(a)."
    posterior = blogc.parse(text).infer(method="bp")
    assert posterior["a"].probs["true"] == pytest.approx(0.24 / 0.31, abs=1e-5)
    assert posterior.as_json()["approximate"]


def test_an_asserted_choice_makes_its_callers_uncertain():
    text = ":- dynamic e/2. r(X,Y) :- e(X,Y). r(X,Y) :- r(X,Z), e(Z,Y). q :- r(a,_), !."
    found = blogc.parse(text).query("assertz(0.5::e(a,b)), mc_sample(q, 1000, P)", seed=1)
    assert abs(found[0]["P"] - 0.5) < 5 * math.sqrt(0.25 / 1000)

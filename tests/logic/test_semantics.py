"""What programs mean, from closed forms. Each is held to it in every world, on both routes."""

import checks
import pytest
from random_programs.logic_worlds import grounded, resolved

import blogc
from blogc.ir.terms import Ungroundable

COINS = "a:0.5. b:0.4. c:0.3. n(1):0.5. n(2):0.5. n(3):0.5.\n"
TWICE = "m(2) :- a. m(1). m(2) :- b. "
SWITCH = "values(s,[u,v]). :- set_sw(s,[0.3,0.7]). "

CHOICES = [
    ("k(1). k(2). q:0.5 :- k(_).", 0.75),
    (":- set_pita(single_var,true). k(1). k(2). q:0.5 :- k(_).", 0.5),
    ("q:0.5 :- n(X).", 1 - 0.75**3),
    ("q:0.5 :- a ; b.", 0.35),
    ("q:0.5 :- \\+ n(_).", 0.0625),
    ("f(_):0.3. q :- f(1), f(2).", 0.09),
    ("f(_):0.3. q :- f(1), f(1).", 0.3),
    ("f(_):0.3. q :- f(1), f(1.0).", 0.09),
    ("f(_):0.3. q :- f(_), f(_).", 0.3),
    ("q:0.5. q:0.5.", 0.75),
    ("u:0.3; v:0.5. q :- u, v.", 0),
    ("0.3::u; 0.5::v. q :- \\+ u, \\+ v.", 0.2),
    ("u:0.3; v:0.5. v:0.1; w:0.2. q :- u, v.", 0.03),
    ("u:0.333333; v:0.333333; w:0.333333. q :- u ; v ; w.", 1),
    ("u:0.0. v:1.0. q :- v, \\+ u.", 1),
    ("f(P):P. q :- f(0.5), f(0.5).", 0.5),
    ("f(P):P. q :- f(0.5), f(0.4).", 0.2),
    ("w(4). P::q :- w(W), P is 1/W.", 0.25),
    ("0.5::\\+q :- a. q :- b.", 0.3),
    ("d(X):discrete(X,[u:0.2,v:0.3,u:0.1]). q :- d(u).", 0.3),
    ("d(X):finite(X,[u:0.2,v:0.8]). q :- d(u).", 0.2),
    ("d(X):uniform(X,L) :- findall(Y,n(Y),L), L \\= []. q :- d(1).", 7 / 24),
    ("x ~ finite([0.3:u,0.7:v]). y ~ val(V) := x ~= V. q :- y ~= u.", 0.3),
    (SWITCH + "p :- msw(s,u). q :- p, p.", 0.09),
    (SWITCH + ":- set_mc(prism_memoization,true). p :- msw(s,u). q :- p, p.", 0.3),
]
CYCLES = [
    ("p :- q. q :- p. p:0.3.", 0.3),
    ("q :- q.", 0),
    ("q :- G = q, G. q :- a.", 0.5),
    ("r(X) :- r(Y), X is Y+1, X < 4. r(X) :- n(X). q :- r(2).", 0.75),
    (
        "e(1,2):0.5. e(2,1):0.5. e(2,3):0.4. e(1,3):0.1. q :- p(1,3). "
        "p(X,Y) :- p(X,Z), p(Z,Y). p(X,Y) :- e(X,Y).",
        1 - 0.8 * 0.9,
    ),
    ("q :- c, \\+ v. v :- \\+ c, \\+ q.", 0.3),
    ("q :- \\+ n(_).", 0.125),
    ("q :- a ; \\+ a.", 1),
]
CONTROL = [
    ("q :- (n(X) -> X = 2 ; true).", 0.375),
    ("q :- (n(X) *-> X = 2 ; true).", 0.625),
    ("q :- once(n(X)), X = 3.", 0.125),
    (TWICE + "q :- m(Y), Y = 1, (m(X) -> X = 2).", 0.5),
    (TWICE + "r(X) :- once(m(X)). q :- m(_), r(Z), Z = 2.", 0.5),
    (TWICE + "q :- m(_), findall(X, m(X), [2,1,2]).", 0.2),
    ("p :- a. p :- b. q :- p, aggregate_all(count, p, 2).", 0.2),
    ("r(X) :- r(Y), X is Y-1, X > 0. r(X) :- n(X). q :- findall(X, r(X), [_,_]).", 0.25),
    ("q :- bagof(X, n(X), [_]).", 0.375),
    ("q :- \\+ bagof(X, n(X), _).", 0.125),
    ("k(1,u). k(2,u). k(3,v). q :- bagof(X, (n(X), k(X,K)), [_]), K = u.", 0.5),
    ("q :- setof(X-Y, (n(X), n(Y), X < Y), [_]).", 0.375),
    ("q :- forall(n(X), X > 1).", 0.5),
    ("q :- aggregate_all(sum(X), n(X), 3).", 0.25),
    ("q :- member(G, [a,b]), G.", 0.7),
    ("q :- G =.. [n,1], \\+ G.", 0.5),
    ("q :- include(n, [1,2,3], [_]).", 0.375),
]
IN_ONE_WORLD = [
    ("q :- a, !, b. q :- c.", 0.35),
    ("q :- (a, !, b ; c).", 0.35),
    ("q :- call((a, !, b)) ; c.", 0.44),
    ("q :- \\+ (a, !, b).", 0.8),
    ("q:0.5 :- a, !. q:0.2.", 0.35),
    ("f(X) :- n(X), !. q :- f(X), X = 2.", 0.25),
    ("m(2) :- a. m(1). m(2). f(X) :- m(X), !. q :- f(X), X = 2.", 0.5),
    ("nat(0). nat(N) :- nat(M), N is M+1. q :- a, !, nat(X), X > 5.", 0.5),
    ("q :- catch((a, throw(x) ; b), x, c).", 0.35),
    ("p :- r. r :- p. r :- a, throw(x). r :- b. q :- catch(p,x,fail). q :- catch(p,x,c).", 0.35),
    (":- dynamic s/1. t :- s(1). q :- \\+ t, (a -> assertz(s(1)) ; true), t.", 0.5),
    (
        ":- dynamic s/1. s(0). t(X) :- s(X). t(X) :- t(X). q :- (a -> retract(s(0)) ; true), t(0).",
        0.5,
    ),
    ("q :- assertz((z:0.25)), z.", 0.25),
    ("p :- \\+ a. q :- a, p, _ is 1/0.", 0),
]


def model_of(text, query="q", evidence=()):
    return blogc.parse(COINS + text, "m.pl").extend(queries=[query], evidence=evidence)


def chances(route, model):
    masses, evidence = route(model)
    return {text: mass / evidence for text, mass in masses.items()}


@pytest.mark.parametrize("route", [resolved, grounded])
@pytest.mark.parametrize(("text", "chance"), CHOICES + CYCLES + CONTROL)
def test_the_chance_of_a_goal(text, chance, route):
    assert chances(route, model_of(text)) == pytest.approx({"q": chance})


@pytest.mark.parametrize(("text", "chance"), IN_ONE_WORLD)
def test_what_only_one_world_can_do_is_not_grounded(text, chance):
    model = model_of(text)
    assert chances(resolved, model) == pytest.approx({"q": chance})
    with pytest.raises(Ungroundable):
        grounded(model)


@pytest.mark.parametrize("route", [resolved, grounded])
@pytest.mark.parametrize(
    ("text", "evidence", "query", "truth"),
    [
        ("", [], "n(X)", {"n(1)": 0.5, "n(2)": 0.5, "n(3)": 0.5}),
        ("p :- a.", ["p"], "a", {"a": 1}),
        ("p :- a. q :- p, b.", ["do(p)", "q"], "a", {"a": 0.5}),
        ("p :- a. q :- p, b.", ["do(\\+ p)"], "q", {"q": 0}),
        ("k(1). k(2). q :- k(X), n(X).", ["do(\\+ k(1))"], "q", {"q": 0.5}),
        ("q :- findall(X, n(X), [_]).", ["do(n(3))"], "q", {"q": 0.25}),
    ],
)
def test_open_queries_and_actions(text, evidence, query, truth, route):
    assert chances(route, model_of(text, query, evidence)) == pytest.approx(truth)


@pytest.mark.parametrize("form", ["lazy", "auto"])
@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("q:0.6; r:0.5.", "sum to 1.1"),
        ("f(P):P; g(P):P. q :- f(0.6).", "sum to 1.2"),
        ("f(P):P. q :- f(1.5).", "between 0 and 1"),
        ("f(P):P. q :- f(_).", "unbound variable"),
        ("q :- a, \\+ y. y :- a, \\+ q.", r"unsound negation: the cycle q -> \\\+ y -> \\\+ q"),
        ("q :- \\+ \\+ q.", "unsound negation"),
        ("q :- (q -> fail ; a).", "unsound negation"),
        ("q :- findall(x, q, []).", "cyclic definition"),
        ("q :- a, _ is 1/0.", "division by zero"),
        ("q :- a, throw(oops).", "nothing caught oops"),
        ("edge(1). q :- a, egde(1).", "(?s)undefined predicate egde/1.*edge/1"),
        ("q :- G = nowhere, G.", "undefined predicate nowhere/0"),
    ],
)
def test_a_fault_is_located(text, complaint, form):
    with pytest.raises(blogc.ModelError, match=complaint) as caught:
        model_of(text).infer(method="lw", samples=200, seed=1, form=form)
    assert str(caught.value).startswith("m.pl:2:")


def test_an_undefined_predicate_that_no_goal_reaches_is_allowed():
    assert chances(resolved, model_of("q :- a. chart :- nowhere.")) == {"q": 0.5}


def test_a_recursion_without_end_is_located():
    with pytest.raises(blogc.ModelError, match=r"m\.pl:2:\d+: this recursion does not end"):
        model_of("q :- up(0). up(N) :- M is N+1, up(M).").query("q")


@pytest.mark.parametrize(
    "text",
    [
        "d(0). d(N) :- N > 0, sure, M is N-1, d(M). sure:1.0.",
        "d(0). d(N) :- twice, !, M is N-1, d(M). twice. twice.",
    ],
)
def test_a_recursion_50_000_deep(text):
    assert model_of(text, "a").query("once(d(50000))").answers == [{}]


def test_a_program_with_infinitely_many_explanations():
    model = model_of(
        "h(_):0.5. first(N,N) :- h(N). first(N,K) :- \\+ h(N), M is N+1, first(M,K).", "a"
    )
    odd = model.infer(queries=["first(0,K), K mod 2 =:= 1"], method="lw", samples=8000, seed=1)
    for k in (1, 3):
        (answer,) = (own for own in odd if own.query.startswith(f"first(0,{k}),"))
        p = 0.5 ** (k + 1)
        checks.assert_probs(answer, {"true": p, "false": 1 - p}, resolves=0.06)


def test_a_sampler_within_a_body_leaves_the_world_as_it_was():
    model = model_of("q :- a, mc_sample(a, 200, P), P < 0.8, a.")
    (answer,) = model.infer(method="lw", samples=200, seed=1)
    checks.assert_probs(answer, {"true": 0.5, "false": 0.5}, resolves=0.4)

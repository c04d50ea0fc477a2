"""Evidence is weighted exactly, however it is proved."""

import itertools
import math

import checks
import pytest
from random_programs.logic_worlds import resolved
from scipy import stats

import blogc

COINS = "a:0.5. b:0.4. c:0.3. n(1):0.5. n(2):0.5.\n"
NORMALS = "c:0.3. x(X):gaussian(X,0,1). z(X):gaussian(X,0,4). e(X):gaussian(X,0,1).\n"
READING = "y(Y):gaussian(Y,X,1) :- x(X). "
LOOP = "p(X) :- p(X). p(1) :- a. r :- p(_). "
X, Z = stats.norm(0, 1).pdf, stats.norm(0, 2).pdf
SAMPLES = 20_000


def infer(text, evidence, query="c", method="lw", samples=SAMPLES, form="lazy"):
    model = blogc.parse(NORMALS + text, "m.pl")
    return model.infer(
        queries=[query], evidence=evidence, method=method, samples=samples, seed=1, form=form
    )


@pytest.mark.parametrize(
    ("text", "evidence", "query", "joint", "mass"),
    [
        ("s:0.9 :- a. s:0.1 :- \\+ a.", ["s"], "a", 0.45, 0.5),
        ("s:0.9 :- a. s:0.1 :- \\+ a.", ["\\+ s"], "a", 0.05, 0.5),
        ("s:0.5 :- a. s:0.5 :- b.", ["s"], "a", 0.3, 0.4),
        ("s:0.5; t:0.3. t:0.5.", ["t"], "s", 0.25, 0.65),
        ("", ["n(X), X > 1"], "n(1)", 0.25, 0.5),
        ("", ["\\+ n(_)"], "a", 0.125, 0.25),
        ("", ["(a ; b)"], "a", 0.5, 0.7),
        ("", ["\\+ (a, b)"], "a", 0.3, 0.8),
        ("d(X):discrete(X,[f(1):0.2,f(2):0.3,g:0.5]).", ["d(f(_))"], "d(f(1))", 0.2, 0.5),
        ("q :- a, !, b. q :- c.", ["q"], "a", 0.2, 0.35),
        ("q :- a, !, fail. q :- a. q :- b.", ["q"], "a", 0, 0.2),
        ("q :- a, findall(x, a, [_]), a.", ["q"], "a", 0.5, 0.5),
        ("q :- catch((a, throw(x)), x, true). q :- b, a.", ["q"], "a", 0.5, 0.5),
        (":- dynamic s/0. q :- a, assertz(s), a. r :- s.", ["\\+ q"], "r", 0, 0.5),
        (LOOP + "q :- a, \\+ \\+ p(_), a.", ["\\+ q"], "r", 0, 0.5),
        (LOOP + "q :- a, once(p(_)), c. q :- b, a.", ["\\+ q"], "r", 0.21, 0.71),
    ],
)
def test_discrete_evidence(text, evidence, query, joint, mass):
    model = blogc.parse(COINS + text, "m.pl").extend(queries=[query], evidence=evidence)
    masses, found = resolved(model)
    assert (masses[query], found) == pytest.approx((joint, mass))


MIXTURES = [
    ("o(Y) :- c, x(Y). o(Y) :- \\+ c, z(Y).", X(1), Z(1)),
    ("o(Y) :- (c -> x(Y) ; z(Y)).", X(1), Z(1)),
    ("o(Y) :- c, !, x(Y). o(Y) :- z(Y).", X(1), Z(1)),
    ("o(Y) :- c, x(Y). o(Y) :- z(Y).", X(1) + Z(1), Z(1)),
    ("o(Y) :- c, x(Y). o(Y) :- x(Y).", X(1), X(1)),
    ("o(Y):gaussian(Y,0,1) :- member(_, [u,v]), c. o(Y) :- \\+ c, z(Y).", 2 * X(1), Z(1)),
    ("o(Y) :- c, {Y =:= 2*X + 3}, x(X). o(Y) :- \\+ c, z(Y).", X(-1) / 2, Z(1)),
    ("o(Y) :- c, {Y =:= -X/8}, z(X). o(Y) :- \\+ c, z(Y).", 8 * Z(-8), Z(1)),
    ("o(Y) :- c, {Y = 2*W, W = 3*X}, x(X). o(Y) :- \\+ c, z(Y).", X(1 / 6) / 6, Z(1)),
    ("o(Y) :- {Y = 2*W}, w(W). w(W) :- c, x(W). w(W) :- z(W).", (X(0.5) + Z(0.5)) / 2, Z(0.5) / 2),
    ("o(Y) :- x(Y), z(Y). o(Y) :- c, e(Y).", X(1), 0),
    ("o(Y) :- c, x(Y). o(1) :- \\+ c.", 0, 1),
    ("o(Y) :- \\+ c, x(Y). o(1):0.5 :- c.", 0.5, 0),
]
"""With the likelihood of `o(1)` where `c` holds, and where it does not."""


@pytest.mark.parametrize(("text", "given", "otherwise"), MIXTURES)
def test_every_proof_of_a_continuous_value_counts(text, given, otherwise):
    for form in ("lazy", "auto"):
        posterior = infer(text, ["o(1)"], form=form)
        mass = 0.3 * given + 0.7 * otherwise
        p = 0.3 * given / mass
        margin = checks.Z * math.sqrt(0.21 / SAMPLES) * abs(given - otherwise)
        checks.assert_within(math.exp(posterior.log_evidence), mass, margin, resolves=mass / 5)
        margin = checks.Z * p * (1 - p) / math.sqrt(0.21 * SAMPLES)
        checks.assert_within(posterior[0].probs.get("true", 0), p, margin, resolves=0.05)


@pytest.mark.parametrize("method", ["mh", "gibbs", "smc"])
def test_a_point_mass_outweighs_a_density(method):
    posterior = infer("o(Y) :- \\+ c, x(Y). o(4.0) :- c.", ["o(4.0)"], method=method, samples=500)
    assert posterior[0].probs["true"] == pytest.approx(1)


@pytest.mark.parametrize("form", ["lazy", "auto"])
@pytest.mark.parametrize("evidence", [*itertools.permutations(["x(2)", "y(1)", "s(7)"])][::2])
def test_the_order_of_the_evidence_does_not_matter(evidence, form):
    text = READING + "s(S) :- {S =:= 2*X + 3*E}, x(X), e(E)."
    posterior = infer(text, evidence, "e(E)", form=form)
    assert posterior[0].mean == pytest.approx(1)
    assert posterior.log_evidence == pytest.approx(math.log(X(2) * X(-1) * X(1) / 3))


@pytest.mark.parametrize(
    ("method", "form", "samples"),
    [(method, "lazy", 1200) for method in ("lw", "mh", "smc")] + [("lw", "auto", SAMPLES)],
)
def test_a_constraint_runs_backwards(method, form, samples):
    text = "s(S) :- {S =:= 2*X + 3*E}, x(X), e(E)."
    (answer,) = infer(text, ["s(5)"], "x(X)", method, samples, form)
    margin = checks.Z * math.sqrt(9 / 13 / answer.ess)
    checks.assert_within(answer.mean, 10 / 13, margin, resolves=0.75)


def test_a_value_that_is_observed_twice_counts_once():
    assert infer("", ["x(1)", "x(1.0)"], samples=9).log_evidence == pytest.approx(math.log(X(1)))
    with pytest.raises(blogc.ModelError, match="no world fits"):
        infer("", ["x(1)", "x(2)"], samples=9)


def test_denying_one_value_tells_nothing():
    assert infer("", ["\\+ x(1)"], samples=9).log_evidence == 0


@pytest.mark.parametrize(
    ("proof", "complaint"),
    [
        ("x(X), Y is 2*X", "drawn already"),
        ("x(X), {Y =:= 2*X}", "drawn already"),
        ("once(x(Y))", "after it is drawn"),
        ("forall(true, x(Y))", "after it is drawn"),
    ],
)
def test_a_proof_that_cannot_be_weighted_is_refused_and_not_ignored(proof, complaint):
    with pytest.raises((blogc.ModelError, blogc.InferenceError), match=complaint):
        infer(f"o(Y) :- c, {proof}. o(Y) :- \\+ c, z(Y).", ["o(1.0)"], samples=100)


def test_an_error_in_arithmetic_on_a_random_number_can_be_caught():
    text = "q :- x(X), catch(Y is log(X), _, Y = 9), Y > 8."
    (answer,) = infer(text, [], "q", samples=2000, form="auto")
    checks.assert_probs(answer, {"true": 0.5, "false": 0.5}, resolves=0.15)


@pytest.mark.parametrize("method", ["mh", "gibbs"])
def test_a_chain_corrects_for_worlds_of_different_size(method):
    text = "h(_):0.5. q :- c. q :- \\+ c, findall(I, (between(1,8,I), h(I)), _)."
    (answer,) = infer(text, ["q"], method=method, samples=14_000)
    checks.assert_probs(answer, {"true": 0.3, "false": 0.7}, resolves=0.15)


def test_evidence_on_a_switch_needs_it_to_keep_its_value():
    with pytest.raises(blogc.ModelError, match="prism_memoization"):
        infer("values(s,[u,v]). q :- msw(s,u).", ["q"])


@pytest.mark.parametrize("form", ["lazy", "auto"])
@pytest.mark.parametrize(
    ("equation", "density"),
    [
        ("{2*Y =:= -X/4}", 8 * X(0.8)),
        ("{X =:= Y/2 - 1}", X(-0.95) / 2),
        ("{Y =:= V + 1}, {3*V =:= X}", 3 * X(-2.7)),
    ],
)
def test_a_slope_is_taken_against_the_observed_number(equation, density, form):
    (answer,) = infer(f"o(Y) :- c, {equation}, x(X). o(Y) :- \\+ c, z(Y).", ["o(0.1)"], form=form)
    truth = 0.3 * density / (0.3 * density + 0.7 * Z(0.1))
    assert abs(answer.probs["true"] - truth) < 5 * answer.mcse


@pytest.mark.parametrize("test", ["Y = X", "Y =:= X", "f([Y]) = f([X])"])
def test_a_proof_that_equates_a_drawn_value_is_not_dropped_in_silence(test):
    with pytest.raises(blogc.InferenceError, match="drawn already"):
        infer(f"o(Y) :- c, x(X), {test}. o(Y) :- \\+ c, z(Y).", ["o(1.0)"], samples=200)

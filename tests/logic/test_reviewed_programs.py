"""Programs as users of cplint and ProbLog write them, with their slips."""

import numpy as np
import pytest

import blogc
from blogc.diagnostics import ModelError


def ask(text, goal):
    return blogc.parse(text, "m.pl").query(goal)


def chances(text):
    return {a.query: a.probs.get("true", 0.0) for a in blogc.parse(text, "m.pl").infer()}


@pytest.mark.parametrize(
    ("rules", "assumed"),
    [
        ("q :- c, c.", 0.16),
        ("q :- a, b.", 0.15),
        ("q :- c. q :- c.", 0.64),
        ("q :- c, \\+ c.", 0.24),
    ],
)
def test_prob_ind_takes_even_the_same_choice_to_be_independent(rules, assumed):
    (found,) = ask(f"a:0.3; b:0.5. c:0.4. {rules}", "prob_ind(q, P)")
    assert found["P"] == pytest.approx(assumed)


@pytest.mark.parametrize("worths", [(3, 1, 2), (-3, -1, -2), (1, 2, 3), (-3, -2, -1)])
def test_a_disjunction_of_decisions_takes_exactly_one(worths):
    text = "?::bus(D); ?::car(D); ?::walk(D) :- member(D, [1, 2]). ?::hat. utility(hat, 1)."
    ways = dict(zip(("bus", "car", "walk"), worths, strict=True))
    text += "".join(f" utility({way}(_), {worth})." for way, worth in ways.items())
    (found,), best = ask(text, "dt_solve(S, V)"), max(ways, key=ways.get)
    assert sorted(found["S"]) == sorted([["hat"], [f"{best}(1)"], [f"{best}(2)"]])
    assert found["V"] == pytest.approx(1 + 2 * ways[best])


def test_an_uncertain_utility_is_averaged():
    found = ask("?::a. 0.7::r. utility(a, 10) :- r. utility(a, -6).", "dt_solve(S, V)")
    assert found.seed is None and [*found] == [{"S": [["a"]], "V": pytest.approx(1)}]


def test_an_error_in_an_exact_proof_is_shown_at_its_clause():
    with pytest.raises(ModelError, match=r"m\.pl:2:1: foo is not a number"):
        ask("0.5::a.\nq :- a, X is foo + 1, X > 0.", "prob(q, P)")


@pytest.mark.parametrize("slip", ["evidense(a).", "evidence(a, true, 1).", "querry(a)."])
def test_a_misspelt_statement_is_noticed(slip):
    (warning,) = blogc.parse(f"0.5::a. {slip} query(a).", "m.pl").warnings
    assert "nothing calls" in warning.message
    assert not blogc.parse(f"0.5::a. {slip} b :- {slip} query(b).", "m.pl").warnings


@pytest.mark.parametrize("slip", ["0.5:a.", "a::0.5."])
def test_a_probability_on_the_wrong_side_is_refused(slip):
    with pytest.raises(ModelError, match="wrong side"):
        blogc.parse(f"{slip} query(a).", "m.pl")


def test_a_query_without_answers_is_mentioned():
    posterior = blogc.parse("0.5::e(a, b). query(e(a, _)). query(e(z, X)).", "m.pl").infer()
    assert posterior.warnings == ("no answer was found to e(z,X)",)


def test_a_goal_says_what_it_does_not_condition_on():
    text = "0.5::a(1). 0.5::b(1)."
    assert "shares no variables" in ask(text, "prob(a(X), b(X), P)").warnings[0]
    assert "evidence facts" in ask(text + " evidence(a(1)).", "prob(a(1), P)").warnings[0]
    assert not ask(text, "prob(a(X), b(Y), P)").warnings


def test_evidence_of_none_says_nothing():
    assert chances("0.3::a. evidence(a, none). query(a).") == {"a": pytest.approx(0.3)}


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ("all(Y, Y is 4/2, X)", "[2.0]"),
        ("once(X is -7 // 2)", "-4"),
        ("X is exp(2.0, 3)", "8.0"),
        ("join('-', [a, 1], X), writenl(x, X), write(user_error, X)", "'a-1'"),
        ("str2lst(ab, L), lst2str([c|L], X)", "cab"),
        ("groupby([[a, 1], [a, 2], [b, 3]], X)", "[[a,[[2],[1]]],[b,[[3]]]]"),
        ("sub_list([a, b, c], [_], 1, _, X)", "[b]"),
    ],
)
def test_problogs_own_ways(body, answer):
    assert chances(f"q(X) :- {body}. query(q(_)).") == {f"q({answer})": 1}


A, S = np.array([[0, 2, 1], [1, 5, -3], [4, 1, 2]]), np.array([[4, 2, 1], [2, 5, 3], [1, 3, 6]])


@pytest.mark.parametrize(
    ("goal", "truth"),
    [
        ("transpose(_A, X)", A.T),
        ("matrix_multiply(_A, _S, X)", A @ S),
        ("matrix_sum(_A, _S, _T), matrix_mult_scal(_T, 3, X)", 3 * (A + S)),
        ("matrix_diff(_A, _S, _T), matrix_div_scal(_T, 4, X)", (A - S) / 4),
        ("matrix_inversion(_A, X)", np.linalg.inv(A)),
        ("determinant(_A, X)", np.linalg.det(A)),
        ("determinant([[1, 2], [2, 4]], X)", 0),
        ("cholesky_decomposition(_S, X)", np.linalg.cholesky(S)),
    ],
)
def test_matrices(goal, truth):
    (found,) = ask("", f"_A = {A.tolist()}, _S = {S.tolist()}, {goal}")
    np.testing.assert_allclose(found["X"], truth, atol=1e-12)


def test_impossible_evidence_is_named_when_proofs_are_wanted():
    model = blogc.parse("0.5::a. 0.5::b. evidence(a). evidence(a, false). query(b).", "m.pl")
    with pytest.raises(ModelError, match="the evidence is impossible"):
        model.infer(explain=True)


def test_map_explains_what_is_too_improbable_for_a_float():
    text = "map_query a:0.5. b:1.0e-200 :- a. c:1.0e-200 :- b."
    assert ask(text, "map(c, _, [rule(_, Head, _, _)])")[0]["Head"] == "a"


def test_a_programs_own_do_is_observed():
    text = "0.5::a. do(x) :- a. evidence(do(x)). query(a)."
    assert chances(text) == {"a": pytest.approx(1)}


def test_reading_a_dict_is_an_error_and_not_a_failure():
    with pytest.raises(ModelError, match=r"m\.pl:2:1: this clause reads a field of a dict"):
        ask("0.5::a.\nq(X) :- bar(0.5, C), [X|_] = C.data.columns.", "q(X)")


def test_a_directive_may_build_the_program():
    text = "make :- forall(between(1,3,I), assertz(n(I))). :- make. 0.5::q :- n(_). :- q. query(q)."
    model = blogc.parse(text)
    assert model.infer()["q"].probs["true"] == pytest.approx(0.875)
    assert [warning.span.text for warning in model.warnings] == [":- q."]
    with pytest.raises(blogc.ModelError, match="depend on chance"):
        blogc.parse("0.5::c. :- (c -> assertz(a) ; assertz(b)).")


def test_a_table_that_is_named_twice_is_read_once(tmp_path):
    (table := tmp_path / "up.csv").write_text("part,probability\npump,0.5\n")
    posterior = blogc.parse("query(up(pump)).", data=[table, str(table)]).infer()
    assert posterior[0].probs["true"] == pytest.approx(0.5)


def test_an_atom_cannot_be_done_both_ways():
    with pytest.raises(blogc.ModelError, match="both true and false"):
        blogc.parse("0.5::a. c :- a.").query("prob(c, (do(a), do(\\+ a)), P)")

"""The Pyro and NumPyro programs of a logic program."""

import json
import math
import runpy
import subprocess
import sys
from itertools import islice
from pathlib import Path

import checks
import numpyro
import pyro
import pytest
import torch

import blogc
from blogc.diagnostics import ModelError
from blogc.diff.logic import LogicSubject
from blogc.diff.scoring import Scoring

BACKENDS = ("pyro", "numpyro")
COIN = """
:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.
heads(C):1/2; tails(C):1/2 :- toss(C), \\+ biased(C).
heads(C):0.9; tails(C):0.1 :- toss(C), biased(C).
fair(coin):0.8; biased(coin):0.2.
weight(C, W):gaussian(W, 5, 1) :- toss(C).
:- end_lpad.
toss(coin).
chart(C) :- missing(C).
"""
TABLE = " ".join(f"0.{n % 9 + 1}::link({n}, {n + 1})." for n in range(20))
PROGRAMS = {
    "densities": """
        a(X):gaussian(X, 1, 4).        b(X):uniform_dens(X, 1, 3).   c(X):beta(X, 2, 3).
        d(X):gamma(X, 2, 3).           e(X):exponential(X, 2).       f(X):poisson(X, 3).
        g(X):binomial(X, 5, 0.3).      h(X):geometric(X, 0.4).       i(X):uniform(X, [u, v, w]).
        j(X):negative_binomial(X, 3, 0.5).       k(X):discrete(X, [u:0.2, v:0.8]).
        l(X):dirichlet(X, [1, 2, 3]).            m(X):multinomial(X, 4, [0.2, 0.3, 0.5]).
        n(X):gaussian(X, [0, 1], [[2, 1], [1, 2]]).
        all(L) :- L = [A, B, C, D, E, F, G, H, I, J, K, P, M, N], a(A), b(B), c(C), d(D), e(E),
            f(F), g(G), h(H), i(I), j(J), k(K), l(P), m(M), n(N).
        query(all(L)).""",
    "observed_densities": """
        s(S):uniform_dens(S, 1, 2).
        a(X):gaussian(X, S, S*S) :- s(S).     b(X):uniform_dens(X, 0, S) :- s(S).
        c(X):beta(X, S, 3) :- s(S).           d(X):gamma(X, 2, S) :- s(S).
        e(X):exponential(X, S) :- s(S).       f(X):poisson(X, S) :- s(S).
        l(X):dirichlet(X, [1, S, 3]) :- s(S).
        evidence(a(1.0)). evidence(b(1.2)). evidence(c(0.3)). evidence(d(2)). evidence(e(0.0)).
        evidence(f(2)). evidence(l([0.2, 0.3, 0.5])). query(s(S)).""",
    "user_density": """
        :- use_module(library(mcintyre)). :- mc. :- begin_lpad.
        top(X):user(X, flat(2)).  seen(X):user(X, flat(H)) :- top(T), H is T + 1.
        die(X):user(X, sided(6)).
        :- end_lpad.
        flat(H, X) :- random(U), X is U * H.
        flat(H, X, D) :- X < H -> D is 1 / H ; D = 0.
        sided(N, X) :- random_between(1, N, X).
        disc(sided).""",
    "switches": """
        values(coin, [h, t]). values(noise, real).
        :- set_sw(coin, [0.3, 0.7]), set_sw(noise, norm(0, 4)).
        twice :- msw(coin, X), msw(coin, X).
        query(twice). query(msw(noise, X)). query(msw(coin, h)).""",
    "constraints": """
        s(X):gaussian(X, 0, 1).  e(X):gaussian(X, 0, 2).
        y(Y) :- {Y =:= S + 3 * E}, s(S), e(E).
        evidence(y(1.5)). query(s(S)).""",
    "evidence": f"""
        {TABLE} link(X, Y) :- X = 30, Y = 31.
        0.5::a. 0.4::b :- a. 0.3::b. 0.2::c; 0.3::d :- b. 0.6::e :- a. 0.5::e :- c. 0.5::f :- e.
        evidence(b). evidence(d, false). evidence(link(3, 4)). evidence(do(\\+ e)).
        query(a). query(f). query(link(X, 5)). query(link(30, Y)). query(link(99, Y)).""",
    "control": """
        0.5::p(1). 0.5::p(2). 0.5::p(3). 0.4::q(_).
        first(X) :- p(X), !.
        first(none).
        size(N) :- findall(X, p(X), L), length(L, N).
        kind(K) :- ( p(1) -> K = a ; p(2) *-> K = b ; K = c ), ( q(K) ; \\+ p(3) ), !.
        P::scaled(X) :- call(p, X), P is X / 4.
        every :- forall(p(X), q(X)), maplist(q, [a, b]), G =.. [q, c], G.
        unused :- X is 1 + 2, fail, !.
        query(first(X)). query(size(N)). query(kind(K)). query(scaled(X)). query(every).
        query(unused). query((p(X), X > 1, \\+ q(X))).""",
    "database": """
        :- dynamic seen/1, none/0.
        0.5::seen(1). seen(2). 0.7::go. rule(X) :- go, seen(X).
        add(X) :- assertz(X).
        changed(X) :- add(seen(3)), (go -> retract(seen(2)) ; true), add(0.5::seen(4)), seen(X).
        prove((A, B)) :- !, prove(A), prove(B).
        prove(G) :- G = rule(_) -> clause(G, B), prove(B) ; G.
        query(prove(rule(X))). query(changed(X)). query(none).""",
    "libraries": """
        :- use_module(library(cut)). :- use_module(library(lists)).
        0.5::a. r(1, x) :- a. r(2, y).
        pick(X) :- select_uniform(id, [1, 2, 3], X, _).
        query(cut(r(X))). query(pick(X)).""",
    "nested": """
        0.3::a. 0.9::b :- a. 0.2::b.
        likely :- mc_lw_sample(a, b, 20, P), P > 0.6.
        share(P) :- mc_sample(a, 3, P).
        sure :- prob(b, P), abs(P - 0.41) < sqrt(2 * 1.0e-9).
        query(sure). query(likely). query(share(0.0)). query(a).""",
    "cycles": """
        0.6::edge(a, b). 0.6::edge(b, a). 0.5::edge(b, c). 0.5::edge(c, a).
        path(X, Y) :- path(X, Z), edge(Z, Y).
        path(X, Y) :- edge(X, Y).
        0.5::c. w :- c, \\+ v. v :- \\+ c, \\+ w.
        evidence(path(a, a)). query(path(c, X)). query(w).""",
    "names": r"""
        :- op(700, xfx, likes).
        0.5::model. 0.5::class(_). 0.5::'a"b\'c\\'(_). 0.5::'two\nlines'. 0.5::'obs 1'(_).
        0.5::'"); raise SystemExit("'. 0.5::'Var'(_). 0.5::'été'. 0.5::'_RETURN'. 0.5::''.
        0.5::unify(_, _). 0.5::start. 0.5::holds. 0.5::world. 0.5::pyro. 0.5::real(_).
        0.5::f(_). 0.5::f(_, _). 0.5::f_1. 0.5::(_ likes _). 0.5::'X'. 0.5::range. 0.5::found.
        keys :- ( f(1), f(1.0), f('1'), f("1"), f([]), f('a,b'), f(a, b), f(_), f('$unbound'(0)),
            fail ; 'a"b\'c\\'('{{ x }}\n# data\t\n'), class(None), 'obs 1'(None), fail ; true ).
        locals(I, Var, _Var, True, X) :- ( holds -> start ; world ), 'Var'(Var), 'X', unify(I, X),
            real(_Var), f_1, pyro, range, X likes True.
        query(keys). query(locals(1, 2, 3, 4, 5)). query(model). query('two\nlines'). query('été').
        query('"); raise SystemExit("'). query('_RETURN'). query(''). query(found).
        query((member(X, [a, 'B']), a likes X)).""",
    "nesting": f"""
        0.9::p(_).
        long :- {", ".join(f"p({n})" for n in range(40))}.
        deep(X) :- X = {"s(" * 300}Y{")" * 300}, Y = {"t(" * 300}0{")" * 300}.
        query(long). query(\\+ \\+ deep(_)).""",
}
ASKED = {"user_density": {"evidence": "seen(1.5)", "queries": ["top(X)", "die(3)"]}}


def parse(text):
    return blogc.parse(text, "model.pl")


@pytest.fixture(scope="module")
def models():
    return {name: parse(text).extend(**ASKED.get(name, {})) for name, text in PROGRAMS.items()}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_world_has_the_native_sites_scores_and_answers(models, name):
    subject = LogicSubject(models[name])
    scoring = Scoring(subject, [*islice(subject.worlds(1), 12)], math.inf)
    for backend in BACKENDS:
        check = scoring.check(backend, "scalar")
        assert check.verdict == "agree", check.reason or str(check.mismatch.diagnostic)
        assert check.variables >= check.worlds == 12


@pytest.mark.parametrize("name", PROGRAMS)
def test_pyro_can_trace_it(models, name):
    trace = pyro.poutine.trace(models[name].compile("pyro").model).get_trace()
    assert trace.log_prob_sum() < math.inf and trace.nodes["_RETURN"]["value"]


def test_the_programs_pass_ruff(models, tmp_path):
    for name, model in (models | {"coin": parse(COIN)}).items():
        for backend in BACKENDS:
            path = tmp_path / f"{name}_{backend}.py"
            path.write_text(model.compile(backend).source, encoding="utf-8")
    ruff = [sys.executable, "-m", "ruff", "check", "--no-cache", tmp_path]
    settings = Path(__file__).parents[2] / "pyproject.toml"
    for options in (["--isolated"], ["--config", settings, "--exclude", "nesting_*"]):
        result = subprocess.run([*ruff, *options], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout


def test_it_has_the_clauses_as_comments_and_only_what_it_uses():
    source = parse(COIN).compile("pyro").source
    assert "def heads(C):" in source and "    # fair(coin):0.8; biased(coin):0.2.\n" in source
    assert "def toss(" in source and "dist.Normal(" in source
    assert not any(word in source for word in ("chart", "Uniform", "def mean", "clauses=", " cut,"))


def test_enumeration_gives_the_closed_form():
    asked = {"evidence": "heads(coin)", "queries": "biased(coin)"}
    posterior = parse(COIN).infer(**asked, method="exact", engine="backend", target="pyro")
    assert posterior[0].probs["true"] == pytest.approx(0.18 / 0.58)
    assert posterior.log_evidence == pytest.approx(math.log(0.58))


def test_importance_takes_goals_from_python():
    pyro.set_rng_seed(1)
    sampler = pyro.infer.Importance(parse(COIN).compile("pyro").model, num_samples=30)
    sampler.run(
        "biased(coin)", "toss(X)", "toss(f(X))", given=["weight(coin, 6)", "do(biased(coin))"]
    )
    assert sampler.get_log_normalizer() == pytest.approx(-0.5 - math.log(2 * math.pi) / 2)
    answers = sampler.exec_traces[0].nodes["_RETURN"]["value"]
    assert answers == {"biased(coin)": True, "toss(X)": {"X": "coin"}, "toss(f(X))": None}


def test_numpyro_draws_under_a_seed():
    model = parse(COIN).compile("numpyro").model
    seeded = numpyro.handlers.seed(model, 1)
    trace = numpyro.handlers.trace(seeded).get_trace("heads(coin)")
    assert [name.partition("#")[0] for name in trace][:2] == ["fair(coin)", "heads"]


@pytest.mark.parametrize("goal", ["random(X)", "assertz(toss(other))"])
def test_a_goal_that_it_was_not_compiled_for_is_refused(goal):
    with pytest.raises(ModelError, match="--query"):
        parse(COIN).compile("pyro").model(goal)


def test_running_the_file_prints_the_answers(tmp_path, monkeypatch, capsys):
    path = tmp_path / "coin.py"
    path.write_text(parse(COIN).extend(queries="heads(coin)").compile("numpyro").source)
    monkeypatch.setattr(sys, "argv", [str(path), "-n", "4000", "--seed", "1", "--json"])
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(path), run_name="__main__")
    assert ending.value.code == 0
    (answer,) = json.loads(capsys.readouterr().out)["queries"]
    margin = checks.Z * math.sqrt(0.58 * 0.42 / 4000)
    checks.assert_within(answer["probs"]["true"], 0.58, margin, resolves=0.08)


@pytest.mark.parametrize(
    "faulty", ["b(X) :- a, X is 1 / 0.", "b(X) :- a, \\+ (X > z, a).", "query((a, 1 > z))."]
)
def test_a_fault_is_placed_at_its_clause(faulty):
    model = parse(f"0.001::a.\nb(1) :- !, fail.\n{faulty}\nquery(b(3)).")
    program = model.compile("pyro")
    forced = pyro.poutine.condition(program.model, {"a#1": torch.tensor(0)})
    with pytest.raises(ModelError, match=r"^model\.pl:3:"), program.located():
        forced()


def test_recursion_is_as_deep_as_on_native_and_its_end_is_an_error():
    text = "down(0). down(N) :- N \\== 0, M is N - 1, down(M)."
    model = parse(text).compile("pyro").model
    assert model("down(20000)") == {"down(20000)": True}
    with pytest.raises(ModelError, match="too deep"):
        model("down(-1)")

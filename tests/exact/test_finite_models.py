"""Finite BLOG models under `exact`, `bp` and `auto`."""

import json
import math
import subprocess
import sys

import numpy as np
import oracle
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy import special, stats

import blogc
from blogc.cli import main
from blogc.finite import inference
from blogc.finite.grounder import ground
from blogc.runtime.threads import deeply

URN = """
    type Ball; #Ball ~ UniformInt(0, 4);
    random Boolean red(Ball b) ~ Bernoulli(0.3);
    random Ball drawn(Integer i) ~ UniformChoice({b for Ball b});"""
DICE = "random Integer die(Integer i) ~ UniformInt(1, 3);"
ROLLS = "{die(i) for Integer i : i < die(9) + 1}"
MODELS = {
    "contingent cycle": """
        type City; distinct City A, B, C;
        random City first ~ UniformChoice({c for City c});
        random Boolean ready(City c) ~ Bernoulli(if first == c then 0.5 else
                                                 if hit(first) then 0.9 else 0.1);
        random Boolean hit(City c) ~ Bernoulli(if ready(c) then 0.2 else 0.8);
        obs hit(A) = true; query first; query hit(B);""",
    "cycle whose values grow": """
        random Integer way ~ UniformInt(0, 2);
        random Integer at(Integer i) ~
          if i == way then UniformInt(0, 1) else at((i + 1) % 3) + 1;
        query at(0); query at(1) + at(2);""",
    "null": URN + "obs drawn(0) == drawn(1); query red(drawn(0)); query drawn(1); query #Ball;",
    "choice from a filtered set": """
        type Key; distinct Key K[7]; random Boolean fits(Key k) ~ Bernoulli(0.4);
        random Key tried ~ UniformChoice({k for Key k : fits(k)});
        obs tried != K[0]; query tried; query fits(K[0]);""",
    "origins": """
        type Nest; type Egg; origin Nest In(Egg); distinct Nest Home;
        #Nest ~ Binomial(2, 0.5); #Egg(In = n) ~ Categorical({0 -> 1, 2 -> 1}); #Egg ~ 1;
        random Egg found ~ UniformChoice({e for Egg e});
        obs #Egg > 1; query In(found); query #{e for Egg e : In(e) == null};""",
    "generations": """
        type Cell; origin Cell Mother(Cell); #Cell ~ 1;
        #Cell(Mother = c) ~ if Mother(Mother(c)) == null then UniformInt(0, 2);
        query #Cell;""",
    "names": URN + "obs {b for Ball b : red(b)} = {R, S}; obs drawn(0) = R; query #Ball;",
    "aggregates": DICE
    + "".join(f"query {op}({ROLLS});" for op in ("size", "min", "max", "mode"))
    + "".join(f"query round(6 * {op}({ROLLS}));" for op in ("sum", "mean", "median"))
    + f"query {ROLLS}; query {{die(0), die(1), 2}}; query exists Integer i i < 4 & die(i) == 3;",
    "strings and time": """
        random String word(Timestep t) ~
          if t == @0 then "" else Categorical({"rain" -> 1, word(prev(t)) -> 2});
        random Timestep end ~ Categorical({@1 -> 1, @3 -> 1});
        obs word(end) != ""; query word(@2); query prev(end);""",
    "an observed count with no bound": """
        type Fox; #Fox ~ Poisson(3); random Boolean seen(Fox f) ~ Bernoulli(0.4);
        obs #Fox = 3; query #{f for Fox f : seen(f)};""",
    "densities at random places": URN
    + """random Real mass(Ball b) ~ Gaussian(if red(b) then 1 else 2, 0.5);
        obs mass(drawn(0)) = 1.2; obs mass(drawn(1)) = 1.9; query #Ball; query red(drawn(1));""",
    "one density outweighs two": URN
    + """random Real mass(Ball b) ~ Gaussian(0, 1);
        obs mass(drawn(0)) = 1.2; obs mass(drawn(1)) = 1.2; query #Ball;""",
    "a point mass outweighs a density": """
        random Boolean idle(Integer i) ~ Bernoulli(0.01);
        random Real load(Integer i) ~ if idle(i) & i < 2 then 0.0 else Gaussian(0, 1e-6);
        obs load(0) = 0.0; obs load(1) = 0.001; obs load(2) = 0.0; query idle(0); query idle(1);""",
    "a fault that the evidence rules out": DICE
    + "obs die(0) + die(1) > 2; query 6 / (die(0) + die(1) - 2);",
}
CHAIN = """
    random Boolean wet(Timestep t) ~
      Bernoulli(if t == @0 then 0.5 else if wet(prev(t)) then 0.8 else 0.3);
    random Real gauge(Timestep t) ~ Gaussian(if wet(t) then 1 else 0, 1);"""
SCHOOL = """
    type Course; type Student; type Seat; fixed Course In(Seat s); fixed Student Of(Seat s);
    random Boolean hard(Course c) ~ Bernoulli(0.4);
    random Boolean smart(Student s) ~ Bernoulli(0.5);
    random Boolean tired(Student s) ~
      Bernoulli(if #{x for Seat x : Of(x) == s & hard(In(x))} > 1 then 0.7 else 0.3);
    random Boolean passes(Seat x) ~ case [hard(In(x)), smart(Of(x))] in {
      [true, true] -> Bernoulli(0.6), [true, false] -> Bernoulli(0.3),
      [false, true] -> Bernoulli(0.8), [false, false] -> Bernoulli(0.6)};
    query hard(c0); query smart(s0); query #{x for Seat x : Of(x) == s0 & hard(In(x))};"""


def exactly(text, **options):
    return blogc.parse(text, "m.blog").infer(method="exact", **options)


def chain(length):
    readings = np.random.default_rng(0).normal(0.5, 1, length).round(3)
    text = CHAIN + "".join(f"obs gauge(@{t}) = {x};" for t, x in enumerate(readings))
    belief, log_evidence, filtered = np.array([0.5, 0.5]), 0.0, []
    for reading in readings:
        belief = belief * stats.norm.pdf(reading, [1, 0])
        log_evidence += math.log(belief.sum())
        filtered.append(belief[0] / belief.sum())
        belief = belief / belief.sum() @ [[0.8, 0.2], [0.3, 0.7]]
    return text, filtered, log_evidence


def school(courses, students):
    rng = np.random.default_rng(1)
    seats = [(s, c) for s in range(students) for c in rng.choice(courses, 3, replace=False)]
    tables = [
        {"Course": [f"c{c}" for c in range(courses)]},
        {"Student": [f"s{s}" for s in range(students)], "tired": rng.random(students) < 0.4},
        {
            "Seat": [f"x{i}" for i in range(len(seats))],
            "Of": [f"s{s}" for s, _ in seats],
            "In": [f"c{c}" for _, c in seats],
            "passes": rng.random(len(seats)) < 0.6,
        },
    ]
    return blogc.parse(SCHOOL, data=[*map(pd.DataFrame, tables)])


def steps(model):
    return 10**7 - deeply(lambda: ground(model.plan, 10**7)).steps_left


@pytest.mark.parametrize("name", MODELS)
def test_answers_are_those_of_the_enumerator(name):
    model = blogc.parse(MODELS[name])
    posterior, truth = model.infer(samples=10), oracle.exact(model.ir)
    assert posterior.method == "exact"
    assert posterior.log_evidence == approx(math.log(truth.evidence), abs=1e-9)
    for answer, probs in zip(posterior, truth.probs, strict=True):
        assert answer.probs == approx(probs, abs=1e-9), answer.query
        assert (answer.mcse, answer.ess) == (0, math.inf)


def test_numbers_and_matrices_have_moments():
    real, matrix, counts, shapes = exactly("""
        random Real x ~ Categorical({1.0 -> 1, 2.0 -> 1, 4.0 -> 2, null -> 4});
        random Integer k ~ Discrete([1, 3]);
        random Integer[] counts ~ Multinomial(4, [1, 3]);
        query x; query [k, 2] * 2; query counts; query ones(k + 1);""")
    assert (real.probs["null"], real.mean, real.sd**2) == approx((0.5, 2.75, 1.6875))
    assert [*real.quantiles.values()] == [1, 1, 2, 4, 4]
    np.testing.assert_allclose([matrix.mean, matrix.sd], [[[1.5, 4]], [[0.75**0.5, 0]]])
    np.testing.assert_allclose([counts.mean, counts.sd], [[1, 3], [0.75**0.5] * 2])
    assert shapes.probs == approx({"1x1": 0.25, "2x1": 0.75})


def test_an_observed_vector_is_a_likelihood():
    posterior = exactly("""
        random Integer k ~ Bernoulli(0.5);
        random RealMatrix y ~ MultivarGaussian([k; 0], [2, 1; 1, 2]);
        obs y = [1, 2]; query k;""")
    densities = [stats.multivariate_normal.pdf([1, 2], [k, 0], [[2, 1], [1, 2]]) for k in (0, 1)]
    assert posterior[0].mean == approx(densities[1] / sum(densities))
    assert posterior.log_evidence == approx(math.log(sum(densities) / 2))


def test_a_plug_in_function_is_called_on_each_value():
    def vowels(name):
        return sum(map(name.count, "aeiou"))

    text = """
        type Pet; distinct Pet Rex, Fido; fixed Integer vowels(Pet p);
        random Pet pet ~ Categorical({Rex -> 1, Fido -> 3}); query vowels(pet);"""
    (answer,) = blogc.parse(text, plugins=vowels).infer(method="exact")
    assert answer.probs == approx({"1": 0.25, "2": 0.75})


def test_a_long_sum_takes_few_steps():
    text = "random Integer bit(Integer i) ~ Bernoulli(0.3);"
    (answer,) = exactly(text + "query #{i for Integer i : i < 60 & bit(i) == 1};")
    assert [*answer.probs.values()] == approx(stats.binom.pmf(range(61), 60, 0.3), rel=1e-9, abs=0)


def test_small_probabilities_keep_their_digits():
    rare, usual = exactly("random Boolean b ~ Bernoulli(1e-40); query b; query !b;")
    assert (rare.probs["true"], usual.probs["false"]) == approx((1e-40, 1e-40), rel=1e-9, abs=0)


def test_a_likelihood_beyond_a_double_still_counts():
    text = """
        random Integer k ~ UniformInt(0, 1);
        random Real y(Integer i) ~ Gaussian(k, 0.0005);
        obs y(0) = 0.0; obs y(1) = 0.999; query k;"""
    logs = [stats.norm.logpdf([0, 0.999], k, 0.0005**0.5).sum() for k in (0, 1)]
    posterior = exactly(text)
    assert posterior[0].mean == approx(special.softmax(logs)[1], rel=1e-9)
    assert posterior.log_evidence == approx(special.logsumexp(logs) - math.log(2), rel=1e-12)
    with pytest.raises(blogc.UnsuitedError, match="too improbable"):
        exactly(text.replace("0.0005", "1e-9"))


def test_a_series_is_smoothed_and_filtered():
    text, filtered, log_evidence = chain(300)
    posterior = exactly(text + "query wet(@299);")
    assert posterior[0].probs["true"] == approx(filtered[-1])
    assert posterior.log_evidence == approx(log_evidence)
    early = blogc.parse(text + "query wet(@2); query wet(@0);").infer(filter=True)
    assert early.method == "exact"
    assert [answer.probs["true"] for answer in early] == approx([filtered[2], filtered[0]])


def test_repeated_structure_grounds_in_linear_time():
    short, long = (steps(blogc.parse(chain(length)[0])) for length in (100, 400))
    assert long < 4.2 * short
    assert steps(school(40, 200)) < 4.2 * steps(school(10, 50))


def test_beliefs_are_near_the_exact_answer():
    model = school(12, 16)
    beliefs, truth = model.infer(method="bp"), model.infer(method="exact")
    assert beliefs.converged and beliefs.log_evidence is None and not beliefs.warnings
    for answer, right in zip(beliefs, truth, strict=True):
        assert answer.probs == approx(right.probs, abs=0.05)


def test_beliefs_warn_of_random_arguments():
    assert "far off" in blogc.parse(MODELS["contingent cycle"]).infer(method="bp").warnings[-1]


def test_a_wide_model_is_refused_with_its_width():
    model = school(60, 200)
    with pytest.raises(blogc.InferenceError, match=r"(?s)width of \d+.*--method bp"):
        model.infer(method="exact", time=2)
    assert model.infer(method="bp").converged


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("random Real x ~ Gaussian(0, 1);", "x is continuous"),
        ("random Integer x ~ if die(0) == 1 then Poisson(1) else 0;", "x has no bound"),
        ("random Integer x ~ UniformInt(1, 1000000);", "x has 1,000,000 values"),
        ("random Real x ~ sum({die(i) * 3 ^ i for Integer i : i < 30});", "too large"),
        (
            "random Integer n(Integer i) ~ if die(i) == 1 then 0 else n(i + 1);"
            "random Integer x ~ n(0);",
            "too large",
        ),
    ],
)
def test_a_model_that_is_not_finite_is_refused_at_its_line(text, reason):
    with pytest.raises(blogc.UnsuitedError, match=rf"m\.blog:\d:.*{reason}") as caught:
        exactly(f"{DICE}\n{text} query x;", time=0.1)
    assert caught.value.diagnostics[0].span.line == 2 or reason == "too large"


def test_a_branch_that_no_world_takes_may_be_infinite():
    text = "random Integer x ~ if die(0) + die(1) < 3 then Poisson(1) else 7;"
    assert exactly(f"{DICE} {text} obs die(0) > die(1); query x;")[0].probs == {"7": 1}


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("1 / (die(0) - 1)", "division by zero"),
        ("Binomial(2, die(0) / 2.0)", "invalid parameters for Binomial"),
        ("if die(0) == 1 then x(i * die(0)) else 0", "cyclic dependency"),
        ("iota({k for Integer k : k < die(0)})", "more than one element"),
    ],
)
def test_a_fault_that_a_world_reaches_is_an_error(body, fault):
    with pytest.raises(blogc.ModelError, match=rf"m\.blog:2:.*{fault}") as caught:
        exactly(f"{DICE}\nrandom Integer x(Integer i) ~ {body};\nquery x(1);")
    assert not isinstance(caught.value, blogc.UnsuitedError)


@pytest.mark.parametrize(
    ("evidence", "culprits"),
    [
        (["die(0) = 1", "die(1) = 2", "die(2) = 3", "total = 6"], ["die(0) = 1", "total = 6"]),
        (["die(1) = 2", "die(0) = 4"], ["die(0) = 4"]),
        (["n = 2", "die(0) = 1", "kept = 3"], ["n = 2", "kept = 3"]),
    ],
)
def test_impossible_evidence_is_narrowed_to_a_smallest_conflict(evidence, culprits):
    text = """random Integer total ~ die(0) + die(2);
        random Integer n ~ Poisson(2); random Integer kept ~ Binomial(n, 0.5);"""
    with pytest.raises(blogc.ModelError, match="the evidence is impossible") as caught:
        blogc.parse(DICE + text).infer(evidence=evidence)
    (fault,) = caught.value.diagnostics
    assert ([label.span.text for label in fault.labels] or [fault.span.text]) == culprits


def test_auto_samples_what_is_infinite_or_large(monkeypatch):
    model = blogc.parse(DICE + "random Integer n ~ Poisson(2);")
    large = "sum({die(i) * 3 ^ i for Integer i : i < 30})"
    assert model.infer(queries=large, samples=10).method == "lw"
    monkeypatch.setattr(inference, "infer", lambda *_: pytest.fail("it was grounded"))
    assert model.infer(queries="n", samples=10).method == "lw"


@pytest.mark.parametrize("method", ["exact", "bp"])
def test_the_output_says_how_far_to_trust_it(method, tmp_path):
    (path := tmp_path / "m.blog").write_text(DICE + "query die(0); query die(1) > 1;")
    args = ["run", str(path), "--method", method]
    text = CliRunner().invoke(main, args).stdout
    result = json.loads(CliRunner().invoke(main, [*args, "--json"]).stdout)
    assert not any(word in text for word in ("error", "seed", "sample"))
    assert result["method"] == method
    if method == "exact":
        assert "exact, by variable elimination" in text
        assert result["queries"][0]["mcse"] == 0
    else:
        assert "approximate" in text and "converged" in text and "exact" not in text
        assert result["approximate"] and result["converged"]
        assert result["queries"][0].keys() == {"query", "probs", "mean", "sd"}


def test_a_small_model_waits_for_no_compiler():
    script = f"""if True:
        import sys, blogc
        print(blogc.parse({DICE!r}).infer(queries="die(0)").method, *sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    method, *modules = done.stdout.decode().split()
    assert method == "exact"
    assert not {"numba", "llvmlite"} & set(modules)

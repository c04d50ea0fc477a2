"""The oracle against closed forms, and the well-definedness check against the oracle."""

import math
import random

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from blogc.analysis.wellformed import judge
from blogc.diagnostics import Source
from blogc.frontend.blog.checker import read


def program(text):
    return read([Source("model.blog", text)]).program


def exact(text):
    return oracle.exact(program(text))


def normal(x, mean, variance):
    return math.exp(-((x - mean) ** 2) / (2 * variance)) / math.sqrt(math.tau * variance)


def test_bayes_rule():
    found = exact("""
        random Boolean ill ~ BooleanDistrib(0.1);
        random Boolean positive ~ if ill then BooleanDistrib(0.9) else BooleanDistrib(0.2);
        obs positive = true;
        query ill;""")
    assert found.evidence == approx(0.27)
    assert found.probs == [approx({"true": 1 / 3, "false": 2 / 3})]


def test_an_unbounded_count():
    found = exact("""
        random Integer sent ~ Poisson(6);
        random Integer received ~ Binomial(sent, 0.25);
        obs received = 2;
        query sent - received;""")
    assert found.evidence == approx(math.exp(-1.5) * 1.5**2 / 2)
    for lost in range(15):
        assert found.probs[0][str(lost)] == approx(
            math.exp(-4.5) * 4.5**lost / math.factorial(lost)
        )


def test_an_urn_of_unknown_size():
    found = exact("""
        type Ball; type Draw; distinct Draw Draw[2];
        #Ball ~ UniformInt(1, 2);
        random Ball drawn(Draw d) ~ UniformChoice({b for Ball b});
        obs drawn(Draw[0]) = drawn(Draw[1]);
        query size({b for Ball b});
        query drawn(Draw[0]);""")
    assert found.evidence == approx(0.75)
    assert found.probs[0] == approx({"1": 2 / 3, "2": 1 / 3})
    assert found.probs[1] == approx({"(Ball, 1)": 5 / 6, "(Ball, 2)": 1 / 6})


def test_observed_densities_in_any_order():
    found = exact("""
        random Boolean far ~ BooleanDistrib(0.5);
        random Real x ~ if far then Gaussian(3, 4) else Gaussian(0, 1);
        random Real y ~ Gaussian(x, 9);
        obs y = 2.0; obs x = 1.0;
        query far;""")
    far, near = normal(1, 3, 4), normal(1, 0, 1)
    assert found.evidence == approx((far + near) / 2 * normal(2, 1, 9))
    assert found.probs[0]["true"] == approx(far / (far + near))


def test_a_point_mass_outweighs_a_density():
    found = exact("""
        random Boolean stuck ~ BooleanDistrib(0.01);
        random Real dial ~ if stuck then 1.0 else Gaussian(1, 0.01);
        obs dial = 1.0;
        query stuck;""")
    assert found.probs == [{"true": approx(1)}]


def test_a_type_that_generates_itself():
    found = exact("""
        type Link; origin Link After(Link);
        #Link ~ 1; #Link(After = l) ~ Bernoulli(0.25);
        query size({l for Link l});""")
    assert [found.probs[0][n] for n in "123"] == approx([3 / 4, 3 / 16, 3 / 64])


@pytest.mark.parametrize(
    ("query", "spelled"),
    [
        ("@1 + 2", "@3"),
        ("prev(@0)", "null"),
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ('"a b"', "a b"),
        ("Pup[1]", "Pup[1]"),
        ("{Pup[1], Pup[0], Pup[1]}", "{Pup[0], Pup[1]}"),
        ("{f for Flea f : Host(f) == null}", "{(Flea, 1)}"),
        ("iota({f for Flea f : Host(f) != null})", "(Flea, (Host, (Dog, 1)), 1)"),
        ("barks(nobody)", "null"),
        ("!barks(nobody)", "true"),
        ("barks(nobody) == false", "false"),
        ("barks(Pup[1])", "false"),
        ("age(nobody) + 1", "null"),
        ("age(nobody) < 9", "false"),
        ("if barks(nobody) then 1 else 2", "null"),
    ],
)
def test_spelling_and_null(query, spelled):
    found = exact(f"""
        type Dog; type Flea; distinct Dog Pup[2]; origin Dog Host(Flea);
        #Dog ~ 1; #Flea ~ 1; #Flea(Host = d) ~ if d != Pup[0] & d != Pup[1] then 1;
        random Dog nobody ~ null;
        random Boolean barks(Dog d) ~ if d == Pup[0] then true;
        random Integer age(Dog d) ~ 3;
        query {query};""")
    assert found.probs == [{spelled: approx(1)}]


def test_what_it_refuses():
    with pytest.raises(oracle.Unsupported):
        exact("random Real x ~ Gaussian(0, 1); query x > 0.0;")
    with pytest.raises(oracle.Unsupported, match="null"):
        exact("random Integer none ~ null; random Integer zero ~ 0; query none + 1 / zero;")
    with pytest.raises(oracle.Cycle):
        exact("random Boolean a ~ !a; query a;")
    with pytest.raises(oracle.NoFit):
        exact("random Integer n ~ UniformInt(1, 3); obs n = 4;")
    with pytest.raises(oracle.Fault, match="negative"):
        exact("type Dog; #Dog ~ UniformInt(-1, 1); query #Dog;")
    with pytest.raises(oracle.TooLarge):
        oracle.exact(program("random Integer n ~ UniformInt(1, 9); query n;"), most_worlds=5)


def test_zero_has_one_spelling():
    found = exact("random Real sign ~ Categorical({-1 -> 1, 1 -> 1}); query 0.0 / sign;")
    assert found.probs == [{"0.0": approx(1)}]


def random_model(rng):
    """A finite model whose variables may read each other, with a query for each variable."""

    def pick(*choices):
        return rng.choice(choices)

    def town(names):
        plain = pick("A", "B", "Pick", *names, *names)
        return f"Next({plain})" if rng.random() < 0.25 else plain

    def condition(names, depth=1):
        if depth and rng.random() < 0.3:
            left, right = condition(names, 0), condition(names, 0)
            return pick(f"(!{left})", f"({left} & {right})", f"({left} | {right})")
        return pick(
            "flip",
            f"coin({town(names)})",
            f"({town(names)} {pick('==', '!=')} {pick(town(names), 'Pick', 'null')})",
            f"(level {pick('<', '>=', '==')} {pick(0, 1, 2)})",
        )

    def body(names, depth=2):
        roll = rng.random()
        if depth == 0 or roll < 0.25:
            return pick("true", "false", "flip", "z", f"x({town(names)})", f"y({town(names)})")
        first, second = body(names, depth - 1), body(names, depth - 1)
        if roll < 0.75:
            return f"(if {condition(names)} then {first} else {second})"
        if roll < 0.8:
            each = (*names, f"u{depth}")
            return f"(exists Town u{depth} ({condition(each)} & {body(each, depth - 1)}))"
        return pick(
            f"(case {town(names)} in {{A -> {first}, B -> {second}}})",
            f"({first} {pick('&', '|', '==')} {second})",
        )

    def maybe(draw):
        return pick(draw, draw, f"if flip then {draw}")

    after_a, after_b = pick("A", "B", "B"), pick("A", "B", "null")
    return f"""
        type Town; distinct Town A, B; {pick("", "", "#Town ~ Bernoulli(0.5);")}
        fixed Town Next(Town t) = if t == A then {after_a} else {after_b};
        random Boolean flip ~ BooleanDistrib(0.5);
        random Boolean coin(Town t) ~ BooleanDistrib(0.5);
        random Integer level ~ {maybe("UniformInt(0, 2)")};
        random Town Pick ~ {maybe("UniformChoice({t for Town t})")};
        random Boolean x(Town t) ~ {body(("t",))};
        random Boolean y(Town s) ~ {body(("s",))};
        random Boolean z ~ {body(())};
        query z; query {{x(t) for Town t}}; query {{y(t) for Town t}};"""


def meets_a_cycle(model):
    try:
        oracle.exact(model)
    except oracle.Cycle:
        return True
    return False


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.integers(0, 2**32).map(random.Random).map(random_model))
def test_verdicts_agree_with_enumeration(text):
    model = program(text)
    status = judge(model).status
    if status != "unknown":
        assert meets_a_cycle(model) == (status == "refuted")

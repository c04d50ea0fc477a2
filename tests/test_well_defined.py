"""The three verdicts of the well-definedness check."""

import subprocess
import sys

import pytest

from blogc.analysis.wellformed import judge
from blogc.diagnostics import Source
from blogc.frontend.blog.checker import read

TOWNS = "type Town; distinct Town Ayr, Bude, Cork;"
LEADER = "random Town Leader ~ UniformChoice({t for Town t});"
FLIP = "random Boolean flip ~ BooleanDistrib(0.5);"
TREE = """type Node; origin Node Parent(Node);
    #Node ~ 1; #Node(Parent = n) ~ Bernoulli(0.4);"""
RING = "fixed Town Next(Town t) = case t in {Ayr -> Bude, Bude -> Cork, Cork -> Ayr};"
COPYING = """
    random Real price(Town t) ~ if t == Leader then Gaussian(0, 1) else Gaussian(sales(Leader), 1);
    random Real sales(Town t) ~ Gaussian(price(t), 1);"""


def verdict(text):
    return judge(read([Source("model.blog", text)]).program)


PROVED = {
    "acyclic": ("acyclic", FLIP + "random Boolean copy ~ flip;"),
    "time": (
        "time",
        "random Real x(Timestep t) ~ if t == @0 then Gaussian(0, 1) else Gaussian(x(prev(t)), 1);",
    ),
    "time stops at null": ("time", "random Boolean x(Timestep t) ~ !x(t - 2);"),
    "time falls over the whole cycle": (
        "time",
        "random Boolean x(Timestep t) ~ !y(t + 1); random Boolean y(Timestep t) ~ !x(t - 2);",
    ),
    "back to the start": (
        "time",
        "random Real x(Timestep t) ~ if t == @0 then 1.0 else x(@0) + x(prev(t));",
    ),
    "all earlier times": (
        "time",
        "random Real x(Timestep t) ~ Gaussian(sum({x(s) for Timestep s : s < t}), 1);",
    ),
    "the time of an object": (
        "time",
        """type Order; origin Timestep Placed(Order);
        #Order(Placed = t) ~ Poisson(demand(t));
        random Real worth(Order o) ~ Gamma(demand(Placed(o)), 1);
        random Real demand(Timestep t) ~
          if t == @0 then 1.0 else 1 + sum({worth(o) for Order o : Placed(o) == prev(t)});""",
    ),
    "natural number": (
        "natural",
        "random Real x(NaturalNum n) ~ if n == 0 then 1.0 else Gaussian(x(Pred(n)), 1);",
    ),
    "floor": ("floor", "fixed Integer f(Integer n) = if n <= 1 then 1 else f(n - 1) + f(n - 2);"),
    "random floor": (
        "floor",
        """random Integer k ~ Poisson(2);
        random Real x(Integer n) ~ if n > k then Gaussian(x(n - 1), 1) else 0.0;""",
    ),
    "halving": ("floor", "fixed Integer f(Integer n) = if n > 0 then 1 + f(n / 2) else 0;"),
    "step through a fixed function": (
        "floor",
        """fixed Integer before(Integer n) = n - 1;
        random Real x(Integer n) ~ if n > 0 then Gaussian(x(before(n)), 1) else 0.0;""",
    ),
    "two measures": (
        "floor",
        """fixed Integer ack(Integer m, Integer n) =
          if m <= 0 then n + 1 else if n <= 0 then ack(m - 1, 1) else ack(m - 1, ack(m, n - 1));""",
    ),
    "ceiling": ("ceiling", "random Real x(Timestep t) ~ if t < @9 then x(t + 1) else 0.0;"),
    "origin": ("origin", TREE + "random Boolean odd(Node n) ~ !odd(Parent(n));"),
    "pedigree": (
        "distinct objects",
        TOWNS
        + """fixed Town Above(Town t) = case t in {Bude -> Ayr, Cork -> Bude};
        random Boolean wet(Town t) ~ !wet(Above(t));""",
    ),
    "fixed relation": (
        "distinct objects",
        TOWNS
        + """fixed Boolean feeds(Town a, Town b) = ListInterp(2, Ayr, Bude, Ayr, Cork, Bude, Cork);
        random Boolean wet(Town t) ~ exists Town u (feeds(u, t) & wet(u));""",
    ),
    "flip": (
        "cannot all hold",
        FLIP
        + """random Real a ~ if flip then Gaussian(b, 1) else Gaussian(0, 1);
        random Real b ~ if flip then Gaussian(0, 1) else Gaussian(a, 1);""",
    ),
    "flip for each object": (
        "cannot all hold",
        """type Pair; #Pair ~ Poisson(3);
        random Boolean flip(Pair p) ~ BooleanDistrib(0.5);
        random Boolean a(Pair p) ~ flip(p) & b(p);
        random Boolean b(Pair q) ~ flip(q) | a(q);""",
    ),
    "flip at each time": (
        "cannot all hold",
        """random Boolean flip(Timestep t) ~ !a(prev(t));
        random Boolean a(Timestep t) ~ if flip(t) then b(t) else b(prev(t));
        random Boolean b(Timestep t) ~ if flip(t) then a(prev(t)) else a(t);""",
    ),
    "case": (
        "cannot all hold",
        TOWNS
        + LEADER
        + """random Real a ~ case Leader in {Ayr -> b, Bude -> 0.0, Cork -> b};
        random Real b ~ case Leader in {Ayr -> 1.0, Bude -> a};""",
    ),
    "threshold": (
        "cannot all hold",
        """random Real u ~ Gaussian(0, 1);
        random Real a ~ if u < 0.25 then b else 0.0;
        random Real b ~ if u < 0.5 then 1.0 else a;""",
    ),
    "leader": ("cannot all hold", TOWNS + LEADER + COPYING),
    "leader among unknown objects": (
        "cannot all hold",
        "type Town; #Town ~ Poisson(4);" + LEADER + COPYING,
    ),
    "ring with a cut": (
        "cannot all hold",
        TOWNS + LEADER + RING + "random Boolean lit(Town t) ~ (t == Leader) | lit(Next(t));",
    ),
    "dead branch": ("cannot all hold", "fixed Boolean on = false; random Boolean a ~ on & a;"),
}

REFUTED = {
    "itself": ("a -> a", "random Real a ~ Gaussian(a, 1);"),
    "both branches": (
        "a -> b -> a",
        FLIP + "random Real a ~ if flip then b else 2 * b; random Real b ~ Gaussian(a, 1);",
    ),
    "unknown objects": (
        "a(p) -> b(p) -> a(p)",
        """type Pair; #Pair ~ Poisson(3);
        random Boolean a(Pair p) ~ !b(p); random Boolean b(Pair q) ~ a(q);""",
    ),
    "same time": (
        "x(t) -> x(t)",
        "random Real x(Timestep t) ~ if t == @0 then 0.0 else Gaussian(x(t), 1);",
    ),
    "there and back": (
        "x(t) -> y(t + 1) -> x(t)",
        "random Boolean x(Timestep t) ~ y(t + 1); random Boolean y(Timestep t) ~ x(prev(t));",
    ),
    "through a random argument": (
        "sales(Leader) -> price(Leader) -> sales(Leader)",
        TOWNS + LEADER + COPYING.replace("if t == Leader then Gaussian(0, 1) else", ""),
    ),
    "ring": (
        "lit(Ayr) -> lit(Bude) -> lit(Cork) -> lit(Ayr)",
        TOWNS + RING + "random Boolean lit(Town t) ~ !lit(Next(t));",
    ),
    "sum that includes itself": (
        "x(Ayr) -> x(Ayr)",
        TOWNS + "random Real x(Town t) ~ Gaussian(sum({x(u) for Town u}), 1);",
    ),
    "count": ("#Ball -> #Ball", "type Ball; #Ball ~ Poisson(size({b for Ball b}));"),
    "constants": ("a -> b -> a", "fixed Real a = b + 1; fixed Real b = a;"),
    "the future": (
        "x(t) -> x(t + 1) -> ...",
        "random Real x(Timestep t) ~ if t == @0 then 0.0 else Gaussian(x(t + 1), 1);",
    ),
    "no base case": ("x(n) -> x(n - 1) -> ...", "random Real x(Integer n) ~ x(n - 1) + 1;"),
}

UNKNOWN = {
    "in some worlds": FLIP + "random Boolean a ~ flip & b; random Boolean b ~ a;",
    "almost surely finite": """random Boolean hit(Integer n) ~ BooleanDistrib(0.5);
        random Integer tries(Integer n) ~ if hit(n) then n else tries(n + 1);""",
    "no floor": "random Real x(Integer n) ~ if n == 0 then 0.0 else Gaussian(x(n - 1), 1);",
    "no ceiling": "random Real x(Timestep t) ~ if t == @9 then 0.0 else Gaussian(x(t + 1), 1);",
    "rises and falls": """random Boolean up(Timestep t) ~ BooleanDistrib(0.5);
        random Boolean x(Timestep t) ~ if up(t) then x(t + 1) else x(prev(t));""",
    "collatz": """fixed Integer steps(Integer n) =
        if n <= 1 then 0 else 1 + steps(if n % 2 == 0 then n / 2 else 3 * n + 1);""",
    "self-generating type": TREE + "query size({n for Node n});",
    "down the tree": TREE
    + "random Real leaves(Node n) ~ 1 + sum({leaves(m) for Node m : Parent(m) == n});",
    "no objects": "type Town; #Town ~ 0; random Boolean a(Town t) ~ a(t);",
    "null defeats both comparisons": FLIP
    + """random Real u ~ if flip then Gaussian(0, 1);
        random Real a ~ if u < 0.0 then 0.0 else b;
        random Real b ~ if u >= 0.0 then 0.0 else a;""",
    "the cut may be missing": TOWNS
    + FLIP
    + RING
    + """random Town Leader ~ if flip then UniformChoice({t for Town t});
        random Boolean lit(Town t) ~ (t == Leader) | lit(Next(t));""",
    "different flips": TOWNS
    + RING
    + """random Boolean flip(Town t) ~ BooleanDistrib(0.5);
        random Boolean a(Town t) ~ flip(t) & b(t);
        random Boolean b(Town t) ~ flip(Next(t)) | a(t);""",
}


@pytest.mark.parametrize(("why", "text"), PROVED.values(), ids=PROVED)
def test_proved(why, text):
    found = verdict(text)
    assert (found.status, found.diagnostics) == ("proved", ())
    assert why in found.reason


@pytest.mark.parametrize(("route", "text"), REFUTED.values(), ids=REFUTED)
def test_refuted(route, text):
    found = verdict(text)
    assert found.status == "refuted"
    (error,) = found.diagnostics
    assert not error.warning
    assert error.message.endswith(f": {route}")
    assert len(error.labels) == route.removesuffix(" -> ...").count("->")


@pytest.mark.parametrize("text", UNKNOWN.values(), ids=UNKNOWN)
def test_unknown(text):
    found = verdict(text)
    assert found.status == "unknown"
    (warning,) = found.diagnostics
    assert warning.warning
    assert warning.span.source.name == "model.blog"


def test_a_cycle_is_shown_edge_by_edge():
    found = verdict(
        f"{TOWNS}\n"
        "random Boolean busy(Town t) ~ !cheap(t);\n"
        "random Boolean cheap(Town u) ~ busy(u);\n"
    )
    assert str(found.diagnostics[0]).splitlines() == [
        "model.blog:2:32: cyclic dependency: busy(t) -> cheap(t) -> busy(t)",
        "  2 | random Boolean busy(Town t) ~ !cheap(t);",
        "    |                                ^^^^^^^^ busy(t) reads cheap(t)",
        "  3 | random Boolean cheap(Town u) ~ busy(u);",
        "    |                                ^^^^^^^ cheap(t) reads busy(t)",
        "  help: a cycle is allowed if its reads can never all happen in one world; "
        "these always do",
    ]


def test_each_cycle_gets_an_error():
    found = verdict("random Real a ~ a; random Real b ~ b;" + UNKNOWN["no floor"])
    assert [error.message for error in found.diagnostics] == [
        "cyclic dependency: a -> a",
        "cyclic dependency: b -> b",
    ]


def test_a_long_cycle_is_abridged():
    found = verdict("".join(f"random Real x{i} ~ x{(i + 1) % 400};" for i in range(400)))
    (error,) = found.diagnostics
    assert error.message.endswith("x11 -> (388 more) -> x0")
    assert len(error.labels) == 12


def test_a_large_pedigree_is_proved():
    pairs = ", ".join(f"P[{i}], P[{i // 2}]" for i in range(1, 500))
    found = verdict(
        f"""type Person; distinct Person P[500];
        fixed Person Mother(Person p) = TabularInterp(1, {pairs});
        random Boolean gene(Person p) ~ if gene(Mother(p)) then BooleanDistrib(0.5);"""
    )
    assert found.status == "proved"


def test_work_is_bounded():
    found = verdict(
        """type Site; distinct Site S[2000];
        random Boolean link(Site a, Site b) ~ BooleanDistrib(0.5);
        random Boolean on(Site a, Site b) ~ exists Site c (link(a, c) & on(c, a));"""
    )
    assert found.status == "unknown"
    assert "too much work" in found.diagnostics[0].message


def test_it_imports_no_numerical_library():
    code = "import sys, blogc.analysis.wellformed; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

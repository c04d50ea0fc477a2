"""`diff` on logic programs, with and without planted faults."""

import checks
import pytest
from blogc_backends.logic import predicates
from diffing import density_check, verdicts

import blogc
from blogc.diff.logic import LogicSubject
from blogc.diff.probes import Probe
from blogc.library.distributions import Gaussian
from blogc.logic.formulas import Formulas

ALARM = """\
0.3::burglary. 0.2::quake.
0.9::alarm :- burglary.
0.4::alarm :- quake.
0.7::calls(ann) :- alarm.
0.00001::calls(bob) :- alarm.
evidence(alarm). query(burglary). query(calls(X)).
"""
SCALES = """\
0.5::a.
weight(X):gaussian(X, 10, 4).
shown(X) :- (a, ! ; true), weight(X).
query(shown(X)).
"""
ENDLESS = "0.5::more(_). count(N, M) :- more(N) -> K is N + 1, count(K, M) ; M = N."


def diff(text, time=10):
    return blogc.parse(text, "model.pl").diff(seed=1, time=time)


def test_the_ways_agree_though_they_list_different_instances(only):
    ways = "native lw", "native exact", "native lazy lw", "pyro backend exact", "pyro scalar lw"
    only(*ways)
    report = diff(ALARM)
    assert verdicts(report) == dict.fromkeys(ways, "agree") | {"native exact": "reference"}
    queries = {"burglary", "calls(ann)", "calls(bob)", "log evidence"}
    assert {row.query for row in report.rows} == queries
    assert [(check.program, check.verdict) for check in report.densities] == [
        ("pyro scalar", "agree")
    ]


def test_a_program_that_does_not_ground_is_compared_lazily(only):
    only("native lw", "native lazy lw", "native lazy rejection")
    report = diff(f"{ENDLESS} query(count(0, 2)).", time=3)
    assert report.exit_status == 0 and verdicts(report)["native lw"] == "does not apply"


def test_a_spread_is_measured_without_losing_the_ground_program():
    subject = LogicSubject(
        blogc.parse("v(X):gaussian(X, [0, 5], [[1, 0], [0, 1]]). query(v(X)).", "model.pl")
    )
    probed = subject.probing([Probe(1, (), 5.0, 1.0)])
    assert probed._survey.ungroundable is None
    *_, band = probed.infer(method="lw", target="native", form="lazy", samples=3000, seed=1)
    checks.assert_probs(band, {"true": 0.682689, "false": 0.317311}, resolves=0.1)


def test_a_variance_that_is_used_as_an_sd(only, monkeypatch):
    only("native lazy lw", "pyro scalar lw")
    assert diff(SCALES).exit_status == 0
    monkeypatch.setattr(Gaussian, "pyro", "dist.Normal({0}, {1})")
    report = diff(SCALES)
    mean, spread = (row for row in report.rows if row.way == "pyro scalar lw")
    assert (report.exit_status, mean.verdict, spread.verdict) == (3, "agree", "disagree")
    message = str(density_check(report, "pyro scalar").mismatch.diagnostic)
    assert message.startswith("model.pl:2:1: weight#2 has at ")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("chances(0.2)", "chances(0.2001)", "quake#2 has at "),
        ('"quake#2"', '"burglary#1"', "site on "),
        ('unify(Arg1, "ann")', 'unify(Arg1, "al")', "calls(ann) has the value true on native"),
    ],
)
def test_a_fault_in_an_emitted_clause(only, monkeypatch, right, wrong, message):
    only("native lazy lw", "pyro backend exact")
    whole = predicates.definition
    monkeypatch.setattr(
        predicates, "definition", lambda *a: [x.replace(right, wrong) for x in whole(*a)]
    )
    report = diff(ALARM)
    assert report.exit_status == 3
    assert message in density_check(report, "pyro scalar").mismatch.diagnostic.message


def test_a_fault_of_the_grounder(only, monkeypatch):
    only("native lw", "native lazy lw")
    either = Formulas.either
    monkeypatch.setattr(Formulas, "either", lambda self, refs: either(self, [*refs][:1]))
    report = diff("0.5::a. 0.5::b. query((a ; b)).")
    assert "disagree" in verdicts(report).values()

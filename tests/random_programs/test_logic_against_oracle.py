"""Each way of running a logic program agrees with the oracle on random ones.

The environment can ask for a long run, in which each variable is optional:

    BLOGC_PROGRAMS=2000 BLOGC_SEED=7 pytest tests/random_programs/test_logic_against_oracle.py

The checks without noise take that many programs, and each sampler a tenth as many.
"""

import functools
import math
import os

import checks
import pytest
from oracle import TooLarge
from oracle.logic import Atom, Clause, Lpad, Not, exact

import blogc
from blogc.exact import TooCostly
from blogc.ground.unsound import Unsound
from blogc.logic import grounder

from .logic_programs import logic_case
from .logic_worlds import grounded, resolved, solved

PROGRAMS = int(os.environ.get("BLOGC_PROGRAMS", "20"))
FIRST = int(os.environ.get("BLOGC_SEED", "0")) * 1_000_000
SEEDS = range(FIRST, FIRST + PROGRAMS)
WITHOUT_NOISE = {
    "resolved": functools.partial(resolved, most=400),
    "grounded": grounded,
    "elimination": functools.partial(solved, engine="elimination"),
    "diagrams": functools.partial(solved, engine="diagrams"),
}
SAMPLERS = [(method, "lazy") for method in ("lw", "rejection", "mh", "gibbs", "smc")]
SAMPLERS += [("rejection", "auto")]
if "BLOGC_PROGRAMS" in os.environ:  # each takes seconds to compile
    SAMPLERS += [(method, "auto") for method in ("lw", "mh", "gibbs", "smc")]
SAMPLES = {"lazy": 2_000, "auto": 64_000}
LEAST_EVIDENCE = 0.1

case_of = functools.cache(logic_case)


def model_of(case):
    print(case.text, case.actions)  # shown if the test fails
    return blogc.parse(case.text, "m.pl").extend(evidence=case.actions)


@pytest.mark.parametrize("way", WITHOUT_NOISE)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_world_of_a_random_program(seed, way):
    case = case_of(seed)
    try:
        masses, evidence = WITHOUT_NOISE[way](model_of(case))
    except (TooLarge, grounder.TooLarge, TooCostly):
        pytest.skip("it is too large for this way")
    except Unsound:
        assert not case.truth.sound, "a sound program is refused"
        return
    assert case.truth.answerable, "an unsound program is answered"
    assert evidence == pytest.approx(case.truth.evidence, abs=1e-9)
    truth = {text: p * case.truth.evidence for text, p in case.truth.probs.items()}
    assert dict.fromkeys(truth, 0.0) | masses == pytest.approx(truth, abs=1e-9)


@functools.cache
def samplable():
    cases = map(case_of, SEEDS)
    return [
        case for case in cases if case.truth.sound and LEAST_EVIDENCE < case.truth.evidence < 0.99
    ]


def assert_samples_agree(model, truth, resolves, **way):
    posterior = model.infer(**way)
    for answer in posterior:
        p = truth.probs[answer.query]
        checks.assert_probs(answer, {"true": p, "false": 1 - p}, resolves=resolves)
    for text in truth.probs.keys() - {answer.query for answer in posterior}:
        assert truth.probs[text] < 50 / way["samples"], f"{text} is not listed"


@pytest.mark.parametrize(("method", "form"), SAMPLERS)
@pytest.mark.parametrize("number", range(math.ceil(PROGRAMS / 10)))
def test_samples_of_a_random_program(number, method, form):
    """A run that fails is decided by a longer one, in which a real bias stands out more."""
    if number >= len(samplable()):
        pytest.skip("too few of the programs are sound and have evidence")
    case, samples = samplable()[number], SAMPLES[form]
    resolves = checks.Z / math.sqrt(samples / 10)
    run = functools.partial(assert_samples_agree, model_of(case), case.truth, resolves)
    try:
        run(method=method, form=form, samples=samples, seed=1)
    except AssertionError:
        run(method=method, form=form, samples=20 * samples, seed=2)


C, P, Q = Atom("c"), Atom("p"), Atom("q")
COIN = Clause((C,), (0.3,), (), ())


def rule(head, *body):
    return Clause((head,), (), body, ())


@pytest.mark.parametrize(
    ("clauses", "chance", "sound"),
    [
        ([rule(P, Q), rule(Q, P), rule(Q, C)], 0.3, True),
        ([rule(P, C, Not((Q,))), rule(Q, Not((C,)), Not((P,)))], 0.3, True),
        ([rule(P, C, Not((Q,))), rule(Q, C, Not((P,)))], 0.0, False),
        ([Clause((P, Q), (0.5, 0.5), (Atom("b", ("X",)),), ("X",))], 0.75, True),
    ],
)
def test_the_oracle_on_programs_with_known_answers(clauses, chance, sound):
    facts = [rule(Atom("b", (constant,))) for constant in "uv"]
    truth = exact(Lpad(("u", "v"), (COIN, *facts, *clauses), (P,)))
    assert truth.probs == pytest.approx({"p": chance})
    assert truth.sound is truth.answerable is sound

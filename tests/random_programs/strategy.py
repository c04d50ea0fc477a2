"""Programs that the oracle can solve quickly and that a short run of a sampler can be held to."""

import re
from dataclasses import dataclass, field, replace
from random import Random

import hypothesis
import oracle
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import blogc

from .programs import write_program

NEGLIGIBLE = 1e-8  # the prior probability of a world that the oracle leaves out
MOST_WORLDS = 1500
LEAST_EVIDENCE = 0.02
MOSTLY_NULL = 0.98  # past which few samples are left for a mean
LEAST_FAULT = 0.02  # the prior probability of a faulty world that a sampler must meet
IMPOSSIBLE_SHARE = 0.03  # of the programs with impossible evidence, those that are kept
REFUSED_ON_READING = "two different values|invalid parameters|by zero|negative"


@dataclass(frozen=True)
class Case:
    text: str
    exact: oracle.Exact | None = field(repr=False)
    """None if the model must be refused."""
    fault: str = ""
    """Why it must be refused."""


class Unfit(Exception):
    """A program would make a slow or a weak test."""


def solve(text):
    """Raises `ModelError` if blogc does not accept the text."""
    try:
        program = blogc.parse(text).ir
    except blogc.ModelError as error:
        if re.search(REFUSED_ON_READING, error.diagnostics[0].message):
            raise Unfit("it has a fault that constants alone show") from error
        raise
    try:
        exact = oracle.exact(program, NEGLIGIBLE, MOST_WORLDS)
    except (oracle.TooLarge, oracle.Unsupported, RecursionError) as error:
        raise Unfit("it cannot be enumerated") from error
    except oracle.NoFit:
        return Case(text, None, "impossible evidence")
    except oracle.Fault as fault:
        if not _faults_often(program):
            raise Unfit("its fault is rare") from fault
        return Case(text, None, str(fault))
    if exact.evidence < LEAST_EVIDENCE:
        raise Unfit("its evidence is improbable")
    if any(len(probs) > 1 and probs.get("null", 0) > MOSTLY_NULL for probs in exact.probs):
        raise Unfit("a query is too seldom anything but null")
    return Case(text, exact)


def _faults_often(program):
    try:
        oracle.exact(program, LEAST_FAULT)
    except (oracle.NoFit, oracle.Unsupported):
        return False
    except oracle.Fault:
        return True
    return False


def _without_dull_queries(case):
    """Keeps the first query, and the others whose answers vary. The queries are the last lines."""
    lines, probs = case.text.splitlines(True), case.exact.probs
    kept = [i for i, answer in enumerate(probs) if i == 0 or len(answer) > 1]
    text = "".join(lines[: -len(probs)] + [lines[i - len(probs)] for i in kept])
    return Case(text, replace(case.exact, probs=[probs[i] for i in kept]))


def draw_case(rng):
    while True:
        text = write_program(rng)
        try:
            case = solve(text)
        except Unfit:
            continue
        except Exception as error:
            error.add_note(text)
            raise
        if case.exact:
            if any(len(probs) > 1 for probs in case.exact.probs):
                return _without_dull_queries(case)
        elif case.fault != "impossible evidence" or rng.random() < IMPOSSIBLE_SHARE:
            return case


# Hypothesis chooses only a seed. Left to make each choice, it gives many near copies of a program,
# and each costs a compilation.
cases = st.binary(min_size=16, max_size=16).map(Random).map(draw_case)


def sample(count, seed=0):
    """`count` distinct cases, which the seed fixes."""
    found = {}

    @hypothesis.seed(seed)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases.filter(lambda case: case.text not in found))
    def keep(case):
        found[case.text] = case

    keep()
    return list(found.values())

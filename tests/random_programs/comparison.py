"""Holds one way of running a model to the oracle."""

import math
import re
from collections import Counter
from dataclasses import replace

import checks
import pytest

import blogc
from blogc import ir
from blogc.runtime import inference
from blogc.runtime.runs import NATIVE, REPLAYED

LEAST_EFFICIENCY = 1 / 30  # effective samples for each one drawn, below which a run is too noisy
SECOND_RUN = 10  # times as long as the first


def assert_agrees(case, way):
    """`way` has keyword arguments for `Model.infer`, among them `samples`.

    The errors of rare answers are far from normal, and a long test makes 100,000 comparisons. So a
    run that fails is decided by a longer one, in which a real bias stands out more.
    """
    model = blogc.parse(case.text)
    if case.exact is None:
        return _assert_refused(model, case.fault, way)
    resolves = checks.Z / math.sqrt(way["samples"] * LEAST_EFFICIENCY)
    try:
        _compare(model, case, model.infer(**way, seed=1), resolves)
    except AssertionError:
        longer = way | {"samples": SECOND_RUN * way["samples"]}
        _compare(model, case, model.infer(**longer, seed=2), resolves)


def _assert_refused(model, fault, way):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(blogc.ModelError) as caught:
        for name, pace in {"NATIVE": NATIVE, "REPLAYED": REPLAYED}.items():  # a chain gives up soon
            patch.setattr(inference, name, replace(pace, search_work=pace.search_work // 100))
        model.infer(**way, seed=1)
    assert re.match(r"<model>:\d+:\d+: \w", str(caught.value)), "the error has no place"
    blames_evidence = "no world fits" in str(caught.value)
    if fault == "impossible evidence":
        assert blames_evidence, f"the evidence is impossible, but the error is: {caught.value}"
    else:
        assert not blames_evidence, f"the error blames the evidence for this fault: {fault}"


def _compare(model, case, posterior, resolves):
    endless = re.search("Poisson|Geometric", case.text)
    for query, answer, truth in zip(model.ir.queries, posterior, case.exact.probs, strict=True):
        if query.expr.type is ir.REAL:
            _compare_real(answer, truth, resolves)
            continue
        answer, truth = comparable(model, query, answer, truth)
        left_out = dict.fromkeys(answer.probs, 0.0) if endless else {}  # by the oracle, as rare
        checks.assert_probs(answer, left_out | truth, resolves=resolves)
    _compare_evidence(posterior, case.exact.evidence, resolves)


def comparable(model, query, answer, truth):
    """Both, less the differences in spelling that the language leaves open."""
    named = any(observation.naming for observation in model.ir.observations)
    for step in [_without_indices] * named + [_sorted] * isinstance(query.expr.type, ir.SetType):
        answer, truth = replace(answer, probs=_merged(answer.probs, step)), _merged(truth, step)
    return answer, truth


def _merged(probs, respell):
    masses = Counter()
    for level, p in probs.items():
        masses[respell(level)] += p
    return dict(masses)


def _without_indices(spelled):
    """Names may take interchangeable objects in order, where the oracle deals them at random."""
    return re.sub(r", \d+\)", ")", spelled)


def _sorted(spelled):
    """The language does not fix the order in which a set's members are spelled."""
    members = []
    for part in spelled[1:-1].split(", "):
        inside = members and members[-1].count("(") > members[-1].count(")")
        members.append(f"{members.pop()}, {part}" if inside else part)
    return f"{{{', '.join(sorted(members))}}}"


def _compare_real(answer, truth, resolves):
    """The share of null, and the mean of the rest."""
    masses = {float(level): p for level, p in truth.items() if level != "null"}
    checks.assert_probs(answer, {"null": truth.get("null", 0.0)}, resolves=resolves)
    if answer.mean is None:
        return
    assert masses, f"{answer.query} must be null"
    masses = checks.normalised(masses)
    mean = sum(value * p for value, p in masses.items())
    sd = math.sqrt(sum((value - mean) ** 2 * p for value, p in masses.items()))
    span = max(masses) - min(masses)
    margin = checks.Z * max(sd / math.sqrt(answer.ess), span / answer.ess)
    what = f"the mean of {answer.query}"
    checks.assert_within(answer.mean, mean, margin, resolves=resolves * max(span, 1), what=what)


def _compare_evidence(posterior, evidence, resolves):
    count = posterior.samples
    variance = abs(1 / evidence - 1) / count  # at most, where no weight is above 1
    if posterior.method == "lw":
        variance = abs(1 / max(answer.ess for answer in posterior) - 1 / count)
    elif posterior.method in ("mh", "gibbs"):  # its pilot may stop at the goal
        variance = max(variance, 1 / (NATIVE if posterior.target == "native" else REPLAYED).goal)
    margin = checks.Z * max(math.sqrt(variance), 1 / (count * min(evidence, 1)))
    assert posterior.log_evidence is not None, "there is no log evidence"
    ratio = math.exp(posterior.log_evidence) / evidence
    what = "the evidence, over its true value,"
    checks.assert_within(ratio, 1, margin, resolves=5 * resolves, what=what)

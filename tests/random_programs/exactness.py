"""Holds the bundled exact method to the oracle."""

import math
import re
from functools import partial

import oracle
import pytest

import blogc
from blogc import exact, ir

from .comparison import comparable

ACCURACY = 1e-9


def assert_exact(case, engine):
    """Raises `UnsuitedError` if the program is not finite."""
    model = blogc.parse(case.text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exact, "compile_exact", partial(exact.compile_exact, engine=engine))
        if case.exact is None:
            return _assert_refused(model, case.fault)
        posterior = model.infer(method="exact")
    truths = oracle.exact(model.ir, negligible=0.0 if _is_finite(case) else 1e-14)
    assert math.exp(posterior.log_evidence) == pytest.approx(truths.evidence, rel=ACCURACY)
    for query, answer, truth in zip(model.ir.queries, posterior, truths.probs, strict=True):
        if query.expr.type is ir.REAL:
            _compare_real(answer, truth)
            continue
        answer, truth = comparable(model, query, answer, truth)
        expected = dict.fromkeys(answer.probs, 0.0) | truth
        found = dict.fromkeys(expected, 0.0) | answer.probs
        assert found == pytest.approx(expected, abs=ACCURACY), query.text
        assert answer.probs.keys() <= truth.keys() or not _is_finite(case)


def _is_finite(case):
    return not re.search("Poisson|Geometric|NegativeBinomial", case.text)


def _assert_refused(model, fault):
    with pytest.raises(blogc.ModelError) as caught:
        model.infer(method="exact")
    if isinstance(caught.value, blogc.UnsuitedError):
        raise caught.value
    assert re.match(r"<model>:\d+:\d+: \w", str(caught.value)), "the error has no place"
    assert ("evidence is impossible" in str(caught.value)) == (fault == "impossible evidence")


def _compare_real(answer, truth):
    assert answer.probs.get("null", 0) == pytest.approx(truth.get("null", 0), abs=ACCURACY)
    masses = {float(level): p for level, p in truth.items() if level != "null"}
    masses = {x: p for x, p in masses.items() if math.isfinite(x)}
    assert (answer.mean is None) == (not masses), answer.query
    if masses:
        mean = sum(x * p for x, p in masses.items()) / sum(masses.values())
        assert answer.mean == pytest.approx(mean, rel=ACCURACY, abs=ACCURACY), answer.query

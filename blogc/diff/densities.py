"""The check without sampling noise: every target must make the same of the same worlds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from blogc import ir
from blogc.analysis.plan import Plan
from blogc.diagnostics import NOWHERE, Diagnostic, Span
from blogc.diff.arrays import ArrayScorer
from blogc.diff.results import DensityCheck, Mismatch, Verdict
from blogc.diff.scalar import ScalarScorer
from blogc.diff.subject import Subject
from blogc.diff.worlds import Scorer, Scores, Variable, World, plain, same
from blogc.runtime.values import spell

LOG_ROUNDING = 1e-6  # both absolute, and relative to the log probability
LONGEST_VALUE = 60

SCORERS: dict[str, Callable[[Subject, str], Scorer]] = {
    "scalar": lambda model, target: ScalarScorer(model.compile(target, "scalar"), model.plan),
    "array": lambda model, target: ArrayScorer(model.compile(target, "array")),
}
"""For each form of a Pyro or NumPyro program, what makes its scorer for one of those targets.
It raises `UnsuitedError` or `UsageError` if there is no such program."""


def check(name: str, scorer: Scorer, worlds: Iterable[World], plan: Plan) -> DensityCheck:
    """Stops at the first mismatch."""
    count = variables = 0
    gap = 0.0
    for world in worlds:
        if (scores := scorer(world)) is None:
            continue
        count += 1
        if mismatch := first_mismatch(name, world, scores, plan):
            return DensityCheck(name, Verdict.DISAGREE, count, variables, mismatch=mismatch)
        for variable, score in zip(world.variables, scores.variables, strict=True):
            if score:
                variables += 1
                gap = max(gap, abs(score.log_probability - variable.log_probability))
    if count == 0:
        return DensityCheck(name, Verdict.NOT_RUN, reason="there was no world to score")
    return DensityCheck(name, Verdict.AGREE, count, variables, gap)


def first_mismatch(name: str, world: World, scores: Scores, plan: Plan) -> Mismatch | None:
    def differs(subject: str, span: Span, what: str, native: str, other: str) -> Mismatch:
        message = f"{subject} has {what} {native} on native, but {other} on {name}"
        return Mismatch(subject, Diagnostic(message, span))

    program = plan.program
    for variable, score in zip(world.variables, scores.variables, strict=True):
        family, expected = program.families[variable.family], variable.log_probability
        if score is None:
            continue
        values = plain(variable.value, family.type), plain(score.value, family.type)
        if not same(*values):
            subject = _spelled(variable, family)
            return differs(subject, family.span, "the value", *_shown(values, family.type))
        found = score.log_probability
        if not math.isclose(found, expected, rel_tol=LOG_ROUNDING, abs_tol=LOG_ROUNDING):
            what = f"at {_shown(values, family.type)[0]} the log probability"
            subject = _spelled(variable, family)
            return differs(subject, family.span, what, f"{expected:.9g}", f"{found:.9g}")
    if scores.failed_observation is not None:
        _, span = plan.locate(scores.failed_observation)
        message = f"a world fits this observation on native, but not on {name}"
        return Mismatch(span.text, Diagnostic(message, span))
    if scores.fault:
        pairs = zip(world.variables, scores.variables, strict=True)
        unscored = next((variable for variable, score in pairs if score is None), None)
        subject, span = "a query or an observation", NOWHERE
        if unscored:
            family = program.families[unscored.family]
            subject, span = _spelled(unscored, family), family.span
        message = f"{subject} has a value on native, but fails on {name}: {scores.fault}"
        return Mismatch(subject, Diagnostic(message, span))
    for query, ours, theirs in zip(program.queries, world.answers, scores.answers, strict=False):
        values = plain(ours, query.expr.type), plain(theirs, query.expr.type)
        if not same(*values):
            shown = _shown(values, query.expr.type)
            return differs(query.text, query.expr.span, "the value", *shown)
    return None


def _spelled(variable: Variable, family: ir.Family) -> str:
    arguments = ", ".join(map(spell, variable.arguments))
    return f"{family.name}({arguments})" if variable.arguments else family.name


def _shown(values: Sequence[Any], of: ir.Type) -> list[str]:
    """Plain values, as the source would write them."""
    texts = []
    for value in values:
        if value is not None and of in ir.MATRICES:
            value = ir.Matrix.of(value)
        text = spell(list(value) if value and isinstance(of, ir.SetType) else value)
        texts.append(text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}...")
    return texts

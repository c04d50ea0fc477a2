"""The check without sampling noise: every target must make the same of the same worlds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from blogc import ir
from blogc.analysis.plan import Plan
from blogc.diagnostics import NOWHERE, Diagnostic, Span
from blogc.diff.results import Mismatch
from blogc.diff.worlds import Scorer, Scores, Variable, World, plain, same
from blogc.runtime.values import spell

LOG_ROUNDING = 1e-6  # both absolute, and relative to the log probability
LONGEST_VALUE = 60


def is_same_log(native: float, other: float) -> bool:
    return math.isclose(native, other, rel_tol=LOG_ROUNDING, abs_tol=LOG_ROUNDING)


def differs(name: str, subject: str, span: Span, what: str, native: str, other: str) -> Mismatch:
    message = f"{subject} has {what} {native} on native, but {other} on {name}"
    return Mismatch(subject, Diagnostic(message, span))


def gaps(name: str, scorer: Scorer, plan: Plan, world: World) -> Mismatch | list[float] | None:
    """A `Checker` of a BLOG model's worlds."""
    if (scores := scorer(world)) is None:
        return None
    pairs = zip(world.variables, scores.variables, strict=True)
    return first_mismatch(name, world, scores, plan) or [
        abs(score.log_probability - variable.log_probability) for variable, score in pairs if score
    ]


def first_mismatch(name: str, world: World, scores: Scores, plan: Plan) -> Mismatch | None:
    program = plan.program
    for variable, score in zip(world.variables, scores.variables, strict=True):
        family, expected = program.families[variable.family], variable.log_probability
        if score is None:
            continue
        values = plain(variable.value, family.type), plain(score.value, family.type)
        if not same(*values):
            subject = _spelled(variable, family)
            return differs(name, subject, family.span, "the value", *_shown(values, family.type))
        found = score.log_probability
        if not is_same_log(expected, found):
            what = f"at {_shown(values, family.type)[0]} the log probability"
            subject = _spelled(variable, family)
            return differs(name, subject, family.span, what, f"{expected:.9g}", f"{found:.9g}")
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
            return differs(name, query.text, query.expr.span, "the value", *shown)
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

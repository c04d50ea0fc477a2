"""Answers a finite BLOG model: grounds it, rules out its faults, and solves the circuit."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from blogc.analysis.plan import Plan
from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, UnsuitedError
from blogc.finite.grounder import Grounded, ground, unsuited
from blogc.finite.sought import Sought
from blogc.ir.circuit import FALSE, TRUE, Asked, Circuit, Ref
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior

if TYPE_CHECKING:
    from blogc.exact import Budget

CHEAP_STEPS = 100_000
STEPS_PER_SECOND = 300_000
USUAL_STEPS, STEPS_PER_ROW = 1_000_000, 400  # for each minute of --time
MOST_STEPS = 12_000_000  # which take about 2 GB
NEGLIGIBLE = 1e-30
SHORT_LOOPS = "random arguments make short loops, on which belief propagation may be far off"
TOO_FAINT = "the evidence needs an outcome that is too improbable for a double"


@dataclass
class Allowance:
    """Of runs that share one budget."""

    runs: int = 1
    steps: int = CHEAP_STEPS
    """Those that `auto` has left."""


def infer(plan: Plan, options: Options, allowance: Allowance) -> Posterior:
    """Raises `UnsuitedError` if the model is not finite, and `Unaffordable` if it is too wide."""
    start, steps = time.perf_counter(), allowance.steps
    if options.method != "auto":
        steps = _steps(plan, options.time / allowance.runs)
    try:
        grounded = ground(plan, steps)
        allowance.steps = grounded.steps_left
        posterior = _solve(plan, grounded, options, steps, allowance.runs)
    except UnsuitedError as error:
        reason = error.diagnostics[0]
        message = f"--method {options.method} cannot answer this: {reason.message}"
        help = reason.help or "sample with --method auto"
        raise UnsuitedError(replace(reason, message=message, help=help)) from None
    solving = posterior.seconds["infer"]
    seconds = {"compile": time.perf_counter() - start - solving, "infer": solving}
    return replace(posterior, seconds=seconds)


def _steps(plan: Plan, seconds: float) -> int:
    """They grow with the data, so that a small model that never ends is refused soon."""
    rows = sum(len(each.observation) for each in plan.evidence)
    usual = (USUAL_STEPS + STEPS_PER_ROW * rows) * max(seconds / 60, 1)
    return int(max(min(usual, seconds * STEPS_PER_SECOND, MOST_STEPS), CHEAP_STEPS))


def _solve(plan: Plan, grounded: Grounded, options: Options, steps: int, runs: int) -> Posterior:
    from blogc.finite import answers  # only a model that grounds waits for the engines to load

    budget = answers.budget_for(options)
    budget = replace(budget, seconds=budget.seconds / runs / len(grounded.tiers))
    _check_stuck(grounded, options, budget)
    circuit, sought = grounded.circuit, grounded.sought
    if options.method == "bp" and len(grounded.tiers) > 1:
        message = "some worlds explain the evidence by a point mass, and others by a density"
        raise UnsuitedError(Diagnostic(message, circuit.evidence[0][1]))

    def to_blame() -> Circuit:
        if is_last:
            with suppress(UnsuitedError):
                return ground(plan, 2 * steps, blaming=True).circuit
        raise answers.unexplained(circuit)

    guards = [Sought.whether("", ref) for ref, _ in grounded.faint]
    for tier in grounded.tiers:
        is_last = tier == grounded.tiers[-1]
        own = circuit if is_last else _also(circuit, tier)  # then no world has fewer densities
        try:
            found = answers.answer(own, [*sought, *guards], options, budget, to_blame=to_blame)
            break
        except answers.Impossible:
            if is_last:
                raise
    for (_, span), guard in zip(grounded.faint, found.answers[len(sought) :], strict=True):
        if guard.probs.get("true", 0.0) > NEGLIGIBLE:
            raise UnsuitedError(Diagnostic(TOO_FAINT, span))
    if options.method == "bp" and grounded.selects:
        found = replace(found, warnings=(*found.warnings, SHORT_LOOPS))
    evidence = None if found.log_evidence is None else found.log_evidence + grounded.log_scale
    return replace(found, answers=found.answers[: len(sought)], log_evidence=evidence)


def _also(circuit: Circuit, condition: Ref) -> Circuit:
    return replace(circuit, evidence=[*circuit.evidence, (condition, NOWHERE)])


def _check_stuck(grounded: Grounded, options: Options, budget: Budget) -> None:
    """Raises the likeliest fault that some world reaches, or else a reason to refuse."""
    from blogc import exact

    if grounded.any_stuck == FALSE:
        return
    reasons = [stuck for stuck, ref in grounded.stuck.items() if ref != FALSE]
    if options.method != "auto" and not all(stuck.is_fault for stuck in reasons):
        budget = replace(budget, seconds=budget.seconds / 10)  # as it is most likely infinite
    queries = [Asked("", grounded.stuck[stuck]) for stuck in reasons]
    evidence = [(grounded.any_stuck, NOWHERE)] * (grounded.any_stuck != TRUE)
    circuit = replace(grounded.circuit, evidence=evidence, queries=queries)
    try:
        chances: Sequence[float] = exact.compile_exact(circuit, budget).solve().probabilities
    except exact.ImpossibleEvidence:
        return
    except exact.TooCostly:
        message = f"it is too costly to tell whether some world finds that {reasons[0].message}"
        raise UnsuitedError(Diagnostic(message, reasons[0].span)) from None
    ranks = {x: (p > 0, x.is_fault, p) for x, p in zip(reasons, chances, strict=True)}
    worst = max(reasons, key=ranks.__getitem__)
    raise ModelError(Diagnostic(worst.message, worst.span)) if worst.is_fault else unsuited(worst)

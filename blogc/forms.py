"""Chooses the target and the form of a program, to export it or to run it."""

from __future__ import annotations

import importlib.util
import math
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from blogc.analysis.plan import Plan
from blogc.analysis.wellformed import Verdict
from blogc.diagnostics import NOWHERE, ModelError, UnsuitedError, UsageError
from blogc.program import Program, Progress, Unexplained
from blogc.runtime.options import FORMS, TARGETS, Options, check_choice

if TYPE_CHECKING:
    from blogc.runtime.results import Posterior

CELLS_PER_VARIABLE = 10_000  # about as many take as long as one variable of the scalar form
SCOUTING = 20_000_000  # variables, among which native code looks for a fault


def export(plan: Plan, verdict: Verdict, target: str, form: str) -> Program:
    _check(target, form)
    if target == "native" or form == "scalar":
        return Program.of(plan, target, verdict, why=", as was asked for")
    if form == "auto" and any(family.makes for family in plan.program.families.values()):
        why = ", since the number of objects is unknown, and arrays would have to limit it"
        return Program.of(plan, target, verdict, why=why)
    why = ", since the model is closed" if form == "auto" else ", as was asked for"
    try:
        if plan.evidence or plan.program.queries:
            with suppress(UnsuitedError):
                return Program.in_arrays(plan, target, why, whole=True)
            return Program.in_arrays(plan, target, why)
        return Program.in_arrays(plan, target, why, whole=True)
    except UnsuitedError as error:
        if form == "array":
            raise _without_arrays(error, "the array form cannot hold this model") from None
        reason = error.diagnostics[0]
        place = f" at line {reason.span.line}" * (reason.span is not NOWHERE)
        return Program.of(plan, target, verdict, why=f", since{place} {reason.message}")


def grounds(options: Options, target: str | None, form: str) -> bool:
    """Whether the model is to be grounded: in any case or, under `auto`, if that is cheap."""
    is_native = (target or "native", form, options.device) == ("native", "auto", "cpu")
    if options.engine != "bundled" or options.method not in ("auto", "exact", "bp"):
        return False
    if not is_native and options.method != "auto":
        _check(target or "native", form)
        raise UsageError(f"the bundled --method {options.method} needs --target native")
    return is_native


def run(
    plan: Plan,
    options: Options,
    verdict: Verdict,
    target: str | None,
    form: str,
    progress: Progress,
) -> Posterior:
    """Where the form is left open, this takes arrays if they serve, except under `Importance`."""
    from blogc.runtime import dispatch

    if (options.engine, options.method) == ("backend", "auto"):
        return _by_any_backend_method(plan, options, verdict, target, form, progress)
    target = target or _default_target(options, form)
    _check(target, form)
    possible = [own for own in dispatch.forms_for(target, options) if form in ("auto", own)]
    if not possible:
        dispatch.check_form(target, form, options)
    optional = "scalar" in possible
    if "array" in possible and not (optional and options.engine == "backend"):
        try:
            program = Program.in_arrays(plan, target)
        except UnsuitedError as error:
            if not optional:
                lead = f"--method {options.method} needs the array form"
                lead = "the array form cannot hold this model" if form == "array" else lead
                raise _without_arrays(error, lead) from None
        else:
            posterior = _in_arrays(program, plan, options, verdict, progress, optional)
            if posterior is not None:
                return posterior
    return Program.of(plan, target, verdict, options).infer(options, progress)


def _check(target: str, form: str) -> None:
    check_choice("target", target, TARGETS)
    check_choice("form", form, FORMS)
    if target == "native" and form != "auto":
        raise UsageError(f"--form {form} needs --target pyro or --target numpyro")


def _default_target(options: Options, form: str) -> str:
    from blogc.runtime.dispatch import forms_for

    able = [
        target
        for target in ("native", "numpyro", "pyro")
        if any(form in ("auto", own) for own in forms_for(target, options))
    ]
    installed = (t for t in able if t == "native" or importlib.util.find_spec(t))
    return next(installed, able[0] if able else "numpyro")


def _without_arrays(error: UnsuitedError, lead: str) -> UnsuitedError:
    reason = error.diagnostics[0]
    return UnsuitedError(replace(reason, message=f"{lead}: {reason.message}"))


def _in_arrays(
    program: Program,
    plan: Plan,
    options: Options,
    verdict: Verdict,
    progress: Progress,
    optional: bool,
) -> Posterior | None:
    """None if the form is `optional`, and the scalar one is needed after all."""
    from blogc_backends.array.suitability import refusals

    from blogc.runtime.dispatch import GaveUp

    assert program.arrays
    if refusal := refusals(program.arrays, program.target).get(options.method):
        raise UnsuitedError(refusal)
    variables = 20 + sum(len(each.observation) for each in plan.evidence)
    scout = cache(partial(_scout, plan, verdict, 1 + SCOUTING // variables))
    most_cells = CELLS_PER_VARIABLE * variables if optional else math.inf
    try:
        return program.infer(options, progress, most_cells=most_cells, on_doubt=scout)
    except GaveUp:
        if optional:
            return None
        raise
    except Unexplained as failure:
        if optional and options.method == "auto" and not options.samples:
            return None
        _scout(plan, verdict, failure.tried, blaming=True)
        raise
    except UnsuitedError:
        raise
    except ModelError as error:
        scout()
        if optional:
            return None
        help = "arrays work out every variable, needed or not: try --form scalar"
        raise UnsuitedError(replace(error.diagnostics[0], help=help)) from None


def _scout(plan: Plan, verdict: Verdict, samples: int, *, blaming: bool = False) -> None:
    """Native code is lazy, and so knows which faults matter and which observation fails."""
    options = Options("lw", samples, seed=0)
    try:
        Program.of(plan, "native", verdict).infer(options, lambda *_: None)
    except ModelError as error:
        if blaming or not error.diagnostics[0].message.startswith("no world"):
            raise


def _by_any_backend_method(
    plan: Plan,
    options: Options,
    verdict: Verdict,
    target: str | None,
    form: str,
    progress: Progress,
) -> Posterior:
    from blogc.runtime.dispatch import forms_for

    refusal: Exception = UsageError(
        "--engine backend needs --target pyro, or the array form of --target numpyro"
    )
    for method in ("nuts", "exact", "gibbs", "lw"):
        own = replace(options, method=method)
        name = target or _default_target(own, form)
        if any(form in ("auto", each) for each in forms_for(name, own)):
            try:
                return run(plan, own, verdict, name, form, progress)
            except UnsuitedError as error:
                refusal = error
    raise refusal

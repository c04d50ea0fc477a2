"""Hands a program to the sampler that the options ask for, or says why its form has none."""

from __future__ import annotations

import math
from collections.abc import Callable, Container
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from blogc.diagnostics import InferenceError, UsageError
from blogc.runtime.choice import pilot
from blogc.runtime.inference import Progress, infer
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import Clock, Run, Setting
from blogc.runtime.target import Target
from blogc.runtime.weighting import WeightedRun

if TYPE_CHECKING:
    from blogc.runtime.arrays.program import ArrayProgram

MAX_CAPACITY = 1 << 16
LEAST_PILOT_SIZE = 10
MANY = 100_000  # samples, which the scalar form would take minutes over
_BUNDLED = ("auto", "lw", "rejection", "mh", "gibbs", "smc")
_FORMS = {
    ("native", None): _BUNDLED,
    ("pyro", "scalar"): (*_BUNDLED, "backend lw", "backend exact"),
    ("numpyro", "scalar"): _BUNDLED,
    ("pyro", "array"): ("auto", "lw", "rejection", "backend lw", "backend nuts"),
    ("numpyro", "array"): (
        *("auto", "lw", "rejection"),
        *("backend nuts", "backend gibbs", "backend exact"),
    ),
}


class GaveUp(InferenceError):
    """The array form cannot answer, though the scalar form may."""


def forms_for(target: str, options: Options) -> list[str | None]:
    """Those in which a target can run the method."""
    way = "backend " * (options.engine == "backend") + options.method
    found = [form for (name, form), ways in _FORMS.items() if name == target and way in ways]
    if options.device == "gpu":
        return ["array"] if target == "numpyro" and "array" in found else []
    return ["scalar"] * ("scalar" in found) if options.filter and target != "native" else found


def check_form(target: str, form: str | None, options: Options) -> None:
    if form in forms_for(target, options):
        return
    if options.engine == "bundled" and options.method in ("exact", "bp"):
        raise UsageError(f"the bundled --method {options.method} needs blogc run --target native")
    what = "--device gpu" if options.device == "gpu" else f"--method {options.method}"
    what += " --engine backend" * (options.engine == "backend") + " --filter" * options.filter
    places = [
        f"--target {name}" + f" --form {own}" * (own is not None)
        for name, own in _FORMS
        if own in forms_for(name, options)
    ]
    if what == "--method gibbs" and "backend gibbs" in _FORMS.get((target, form), ()):
        places.append("--engine backend")
    raise UsageError(f"{what} needs {' or '.join(places)}" if places else f"nothing runs {what}")


def backend_method(options: Options, backend: str, refused: Container[str]) -> str:
    """What `auto` means for an array program under the backend's own samplers."""
    if (options.engine, options.method) != ("backend", "auto"):
        return options.method
    methods = ("nuts", "lw") if backend == "pyro" else ("nuts", "exact", "gibbs")
    return next((method for method in methods if method not in refused), methods[-1])


def infer_scalar(target: Target, options: Options, progress: Progress) -> Posterior:
    """For a native program too."""
    if (options.engine, options.method) == ("backend", "auto"):
        options = replace(options, method="lw")
    check_form(target.name, target.form, options)
    if options.engine == "bundled":
        return infer(target, options, progress)
    from blogc.runtime.backend import enumeration, importance

    replayed: Any = target
    if options.method == "exact":
        return enumeration.over_traces(replayed, options)
    return importance.by_importance(replayed, options, progress)


def infer_arrays(
    backend: str,
    model: Callable[..., dict[str, Any]],
    options: Options,
    progress: Progress,
    most_cells: float = math.inf,
    on_doubt: Callable[[], None] = lambda: None,
) -> Posterior:
    """Starts again with twice the slots for as long as some world overflows.

    Finite `most_cells` say that the scalar form is at hand. Then it raises `GaveUp` if one world
    has more, or if `auto` finds that weighting will not do.
    """
    from blogc.runtime.arrays.program import ArrayProgram, Overflow, TooLarge

    check_form(backend, "array", options)
    program = ArrayProgram(backend, model, {}, options.device, on_doubt)
    cause = "the arrays are too large"
    while max(program.capacity.values(), default=0) <= MAX_CAPACITY:
        try:
            if program.worlds.cells > most_cells:
                break
            fussy = options.method == "auto" and (options.samples or 0) < MANY
            return _infer_arrays(program, options, progress, fussy and most_cells < math.inf)
        except Overflow as overflow:
            program = program.grown(overflow.args)
            cause = f"{' and '.join(overflow.args)} outgrew every array that fits"
        except TooLarge:
            break
    raise GaveUp(f"no trustworthy answer: {cause}\n  help: use --form scalar or --target native")


def _infer_arrays(
    program: ArrayProgram, options: Options, progress: Progress, may_give_up: bool
) -> Posterior:
    from blogc.runtime.arrays.target import ArrayTarget
    from blogc.runtime.backend import chains, enumeration, importance

    if options.method in ("nuts", "gibbs"):
        return chains.infer_by_chains(program, options, progress)
    if options.method == "exact":
        return enumeration.over_arrays(program, options)
    if options.engine == "backend":
        return importance.by_importance_on_arrays(program, options, progress)
    target = ArrayTarget(program, options.samples)
    return infer(target, options, progress, target.pace, partial(_weigh, may_give_up))


def _weigh(may_give_up: bool, setting: Setting, options: Options, clock: Clock) -> tuple[Run, None]:
    run = WeightedRun(
        setting, "lw" if options.method == "auto" else options.method, options.samples
    )
    clock.compiling += run.compile_seconds
    work = setting.pace.pilot_work
    if may_give_up and pilot(run, work, LEAST_PILOT_SIZE, clock) < LEAST_PILOT_SIZE:
        raise GaveUp("weighting is too slow for this evidence")
    return run, None

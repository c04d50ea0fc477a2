"""`python OUT.py`: the command line of an emitted program."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from blogc.analysis.stages import Stages
from blogc.diagnostics import BlogcError
from blogc.runtime.command import SETTINGS, reporting, run_options
from blogc.runtime.dispatch import backend_method, infer_arrays, infer_scalar
from blogc.runtime.inference import Progress
from blogc.runtime.options import Options
from blogc.runtime.replay.target import ReplayTarget
from blogc.runtime.report import progress_bar, show
from blogc.runtime.results import Posterior
from blogc.runtime.runs import NoWorld
from blogc.runtime.target import Kind
from blogc.runtime.world import Fault


def run(
    model: Callable[[], dict[str, Any]],
    backend: str,
    queries: Mapping[str, Kind],
    stages: Mapping[str, Any] | None = None,
) -> None:
    """Answer the queries of a Pyro or NumPyro program."""
    staged = Stages(**stages) if stages else None
    target = ReplayTarget(backend, model, list(queries.items()), staged)
    _main(partial(infer_scalar, target), model.__code__.co_filename)


def run_arrays(
    model: Callable[..., dict[str, Any]], backend: str, refusals: Mapping[str, str]
) -> None:
    """The same for the array form. `refusals` says why a method cannot be right for it."""
    path = model.__code__.co_filename

    def infer(options: Options, progress: Progress) -> Posterior:
        options = replace(options, method=backend_method(options, backend, refusals))
        if options.engine == "backend" and options.method in refusals:
            raise BlogcError(f"{path}: {refusals[options.method]}")
        return infer_arrays(backend, model, options, progress)

    _main(infer, path)


def run_native(path: str, data: Mapping[str, Any]) -> None:
    from blogc.runtime.native.target import NativeTarget

    target = NativeTarget(Path(path).read_text(encoding="utf-8"), **data)
    _main(partial(infer_scalar, target), path)


def _main(infer: Callable[[Options, Progress], Posterior], path: str) -> None:
    @click.command(context_settings=SETTINGS)
    @run_options
    @reporting
    def command(as_json: bool, **options: Any) -> None:
        """Answer this program's queries with blogc's runtime."""
        if options["method"] == "exact":  # the bundled one grounds the source, which is not here
            options["engine"] = options["engine"] or "backend"
        try:
            with progress_bar() as progress:
                posterior = infer(Options(**options), progress)
        except Fault as fault:
            raise BlogcError(f"{path}:{fault.lines[-1] if fault.lines else 1}: {fault}") from None
        except NoWorld as failure:
            culprit = f"observation {failure.observation + 1}" * (failure.observation >= 0)
            raise BlogcError(
                f"{path}: {culprit or 'the evidence'} is impossible, or too improbable: "
                f"none of {failure.tried:,} worlds fits it"
            ) from None
        if not posterior.answers:
            print("warning: nothing was asked: compile the model with --query", file=sys.stderr)
        show(posterior, as_json=as_json)

    command()

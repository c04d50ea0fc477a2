"""`python OUT.py`: the command line of an emitted program."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from blogc.analysis.stages import Stages
from blogc.diagnostics import BlogcError
from blogc.runtime.command import SETTINGS, reporting, run_options
from blogc.runtime.inference import infer
from blogc.runtime.options import Options
from blogc.runtime.replay.target import ReplayTarget
from blogc.runtime.report import progress_bar, show
from blogc.runtime.runs import NoWorld
from blogc.runtime.target import Kind, Target
from blogc.runtime.world import Fault


def run(
    model: Callable[[], dict[str, Any]],
    backend: str,
    queries: Mapping[str, Kind],
    stages: Mapping[str, Any] | None = None,
) -> None:
    """Answer the queries of a Pyro or NumPyro program."""
    staged = Stages(**stages) if stages else None
    _main(ReplayTarget(backend, model, list(queries.items()), staged), model.__code__.co_filename)


def run_native(path: str, data: Mapping[str, Any]) -> None:
    from blogc.runtime.native.target import NativeTarget

    _main(NativeTarget(Path(path).read_text(encoding="utf-8"), **data), path)


def _main(target: Target, path: str) -> None:
    @click.command(context_settings=SETTINGS)
    @run_options
    @reporting
    def command(as_json: bool, **options: Any) -> None:
        """Answer this program's queries with blogc's runtime."""
        try:
            with progress_bar() as progress:
                posterior = infer(target, Options(**options), progress)
        except Fault as fault:
            raise BlogcError(f"{path}:{fault.lines[-1] if fault.lines else 1}: {fault}") from None
        except NoWorld as failure:
            raise BlogcError(
                f"{path}: observation {failure.observation + 1} is impossible, or too improbable: "
                f"none of {failure.tried:,} worlds fits it"
            ) from None
        show(posterior, as_json=as_json)

    command()

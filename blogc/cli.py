"""The `blogc` command: a thin layer over `api`."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from blogc import api
from blogc.diagnostics import UsageError
from blogc.ir import text
from blogc.runtime.command import SETTINGS, Command, reporting, run_options
from blogc.runtime.report import progress_bar, show
from blogc.runtime.threads import deeply


def program_options(command: Command) -> Command:
    for option in (
        click.option("--evidence", multiple=True, metavar="E", help="Also observe E: 'f(x) = v'."),
        click.option("--query", "queries", multiple=True, metavar="Q", help="Also ask for Q."),
        click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path()),
    ):
        command = option(command)
    return command


target_option = click.option(
    "--target", type=click.Choice(api.TARGETS), default="native", show_default=True
)


def _load(files: Sequence[str], evidence: Sequence[str], queries: Sequence[str]) -> api.Model:
    model = api.load(*files).extend(evidence=evidence, queries=queries)
    for warning in model.warnings:
        print(warning, file=sys.stderr)
    return model


@click.group(context_settings=SETTINGS)
@click.version_option(package_name="blogc")
def main() -> None:
    """Compile and run first-order probabilistic models."""
    gc.set_threshold(100_000)  # collecting takes a tenth of a short run, as does the last sweep
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


@main.command()
@program_options
@reporting
def check(**program: Any) -> None:
    """Check syntax and types, and whether the model is well defined."""
    model = _load(**program)
    _ = model.plan  # finds evidence that cannot be weighted
    print(f"{model.verdict.status}: {model.verdict.reason}")


@main.command("compile")
@program_options
@target_option
@click.option("--emit", type=click.Choice(["python", "ir"]), default="python", show_default=True)
@click.option("-o", "output", type=click.Path(), default="-", help="[default: standard output]")
@reporting
def compile_(target: str, emit: str, output: str, **program: Any) -> None:
    """Write the model as a Python program."""
    model = _load(**program)
    source = deeply(lambda: text.show(model.ir)) if emit == "ir" else model.compile(target).source
    try:
        if output == "-":
            click.echo(source.encode(), nl=False)
        elif _is_model(Path(output), program["files"]):
            raise UsageError(f"{output}: refusing to write over a model file")
        else:
            Path(output).write_text(source, encoding="utf-8")
    except BrokenPipeError:
        raise  # the reader has seen enough, and click leaves quietly
    except OSError as error:
        place = "standard output" if output == "-" else output
        raise UsageError(f"{place}: {error.strerror}") from None


def _is_model(path: Path, files: Sequence[str]) -> bool:
    return path.suffix.lower() in api.BLOG_SUFFIXES or (
        path.exists() and any(map(path.samefile, files))
    )


@main.command()
@program_options
@target_option
@run_options
@reporting
def run(
    files: Sequence[str],
    evidence: Sequence[str],
    queries: Sequence[str],
    as_json: bool,
    **options: Any,
) -> None:
    """Answer the model's queries."""
    model = _load(files, evidence, queries)
    with progress_bar() as progress:
        posterior = model.infer(progress=progress, **options)
    if not posterior.answers:
        print("warning: nothing was asked: add a query statement, or --query", file=sys.stderr)
    show(posterior, as_json=as_json)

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
from blogc.inputs import SUFFIXES
from blogc.model import Model
from blogc.runtime.command import (
    SETTINGS,
    Command,
    reporting,
    run_options,
    seed_option,
    threads_option,
)
from blogc.runtime.options import FORMS, TARGETS
from blogc.runtime.report import progress_bar, show


def program_options(command: Command) -> Command:
    for option in (
        click.option(
            "--evidence", multiple=True, metavar="E", help="Also observe 'f(x) = v', or a goal."
        ),
        click.option("--query", "queries", multiple=True, metavar="Q", help="Also ask for Q."),
        click.option("--data", multiple=True, metavar="TABLE", help="Read a CSV or TSV table."),
        click.option(
            "--plugin", "plugins", multiple=True, metavar="FILE.py", help="Use its Python."
        ),
        click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path()),
    ):
        command = option(command)
    return command


target_option = click.option(
    "--target", type=click.Choice(TARGETS), default="native", show_default=True
)


form_option = click.option(
    "--form",
    type=click.Choice(FORMS),
    default="auto",
    show_default=True,
    help="Of a Pyro or NumPyro program: a site for each variable, or for each statement.",
)


def _load(options: dict[str, Any]) -> Model:
    """Takes the `program_options` out of a command's."""
    model = api.load(
        *options.pop("files"), data=options.pop("data"), plugins=options.pop("plugins")
    )
    model = model.extend(evidence=options.pop("evidence"), queries=options.pop("queries"))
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
    model = _load(program)
    verdict = model.check()
    for warning in verdict.diagnostics:
        if warning not in model.warnings:
            print(warning, file=sys.stderr)
    print(f"{verdict.status}: {verdict.reason}")


@main.command("compile")
@program_options
@target_option
@form_option
@click.option("--emit", type=click.Choice(["python", "ir"]), default="python", show_default=True)
@click.option("-o", "output", type=click.Path(), default="-", help="[default: standard output]")
@reporting
def compile_(target: str, form: str, emit: str, output: str, **program: Any) -> None:
    """Write the model as a Python program."""
    read = _paths(program)
    model = _load(program)
    source = model.show_ir() if emit == "ir" else model.compile(target, form).source
    _write({output: source}, [*read, *model.files])


def _paths(options: dict[str, Any]) -> list[str]:
    return [*options["files"], *options["data"], *options["plugins"]]


def _write(texts: dict[str, str], read: Sequence[str]) -> None:
    """Each text to its path, or none if one of them would replace an input."""
    try:
        for output in texts:
            path = Path(output)
            is_input = output != "-" and path.exists() and any(map(path.samefile, read))
            if is_input or path.suffix.lower() in SUFFIXES:
                raise UsageError(f"{output}: refusing to write over a model file or its input")
        for output, content in texts.items():
            encoded = content.encode(errors="backslashreplace")
            if output == "-":
                click.echo(encoded, nl=False)
            else:
                Path(output).write_bytes(encoded)
    except BrokenPipeError:
        raise  # the reader has seen enough, and click leaves quietly
    except OSError as error:
        place = "standard output" if output == "-" else output
        raise UsageError(f"{place}: {error.strerror}") from None


@main.command()
@program_options
@target_option
@click.option("-n", "worlds", type=click.IntRange(1), default=1, show_default=True, help="Worlds.")
@click.option("--only", multiple=True, metavar="F", help="Write just this random function.")
@click.option(
    "--steps", type=click.IntRange(1), help="Times from 0.  [default: those mentioned, or 10]"
)
@seed_option
@click.option("-o", "output", type=click.Path(), default="-", help="[default: standard output]")
@reporting
def sample(output: str, **options: Any) -> None:
    """Write worlds from the prior, as tables that --data reads back.

    With -o DATA.csv, several worlds go to DATA-1.csv, DATA-2.csv and so on.
    """
    read = _paths(options)
    model = _load(options)
    simulation = model.sample(**options)
    for warning in simulation.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if options["seed"] is None:
        print(f"seed {simulation.seed}", file=sys.stderr)
    path, count = Path(output), len(simulation.worlds)
    if output == "-" or count == 1 or path.is_dir():
        texts = {output: simulation.csv()}
    else:
        paths = (path.parent / f"{path.stem}-{n + 1}{path.suffix}" for n in range(count))
        texts = {str(each): simulation.csv(place) for place, each in enumerate(paths)}
    _write(texts, [*read, *model.files])


@main.command()
@program_options
@click.option(
    "--target", type=click.Choice(TARGETS), help="[default: native, or a backend if it is needed]"
)
@form_option
@click.option("--explain", is_flag=True, help="Show each logic query's most probable proofs.")
@run_options
@reporting
def run(as_json: bool, **options: Any) -> None:
    """Answer the model's queries."""
    model = _load(options)
    with progress_bar() as progress:
        posterior = model.infer(progress=progress, **options)
    if not (posterior.answers or posterior.warnings):
        print("warning: nothing was asked: add a query statement, or --query", file=sys.stderr)
    show(posterior, as_json=as_json)


@main.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path())
@click.argument("goal")
@click.option("--data", multiple=True, metavar="TABLE", help="Read a CSV or TSV table as facts.")
@seed_option
@threads_option
@click.option("--json", "as_json", is_flag=True, help="Print the answers as JSON.")
@reporting
def query(files: Sequence[str], goal: str, data: Any, as_json: bool, **options: Any) -> None:
    """Answer one goal of a logic program, as in 'mc_sample(heads(coin),1000,P)'."""
    model = _load({"files": files, "data": data, "plugins": (), "evidence": (), "queries": ()})
    with progress_bar() as progress:
        solutions = model.query(goal, progress=progress, **options)
    solutions.show(as_json=as_json)


@main.command()
@program_options
@click.option(
    "--target",
    "targets",
    type=click.Choice(TARGETS),
    multiple=True,
    help="Compare just this one with native.  [default: all]",
)
@click.option(
    "--method", "methods", multiple=True, metavar="M", help="Run just this one.  [default: all]"
)
@click.option(
    "--time",
    type=click.FloatRange(0, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="About the longest to run for. More time shows smaller differences.",
)
@seed_option
@threads_option
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@reporting
def diff(as_json: bool, **options: Any) -> None:
    """Run the model in every way that applies, and say whether they agree.

    The exit status is 3 if they do not, or if no method could check some target.
    """
    from blogc.diff import compare, display

    model = _load(options)
    with display.progress_bar() as progress:
        report = compare(model, progress=progress, **options)
    display.show(report, as_json=as_json)
    sys.exit(report.exit_status)

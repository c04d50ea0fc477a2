"""The options and error handling that `blogc run` shares with the programs that it emits."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from blogc.diagnostics import BlogcError
from blogc.runtime.options import DEVICES, ENGINES, MAX_THREADS, METHODS

Command = Callable[..., Any]
INTERRUPTED = 130
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}

seed_option = click.option(
    "--seed", type=int, metavar="S", help="[default: a fresh one, which is printed]"
)
threads_option = click.option(
    "--threads", type=click.IntRange(1, MAX_THREADS), metavar="T", help="[default: all cores]"
)
_RUN_OPTIONS = (
    click.option("--method", type=click.Choice(METHODS), default="auto", show_default=True),
    click.option(
        "--engine",
        type=click.Choice(ENGINES),
        help="blogc's sampler, or the backend's own.  [default: bundled, if it has the method]",
    ),
    click.option(
        "--device",
        type=click.Choice(DEVICES),
        default="cpu",
        show_default=True,
        help="Where NumPyro's array form is weighted.",
    ),
    click.option(
        "-n",
        "samples",
        type=click.IntRange(1),
        metavar="N",
        help="Samples, steps or particles in all.  [default: until the answers are accurate]",
    ),
    seed_option,
    threads_option,
    click.option(
        "--time",
        type=click.FloatRange(0, min_open=True),
        default=60,
        show_default=True,
        metavar="SECONDS",
        help="The longest to sample for, without -n, or to spend on an exact answer.",
    ),
    click.option(
        "--filter", is_flag=True, help="Give each query only the evidence up to its own time."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the results as JSON."),
)


def run_options(command: Command) -> Command:
    for option in reversed(_RUN_OPTIONS):
        command = option(command)
    return command


def reporting(command: Command) -> Command:
    """Turn blogc's errors into a message and an exit status."""

    @functools.wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except BlogcError as error:
            print(error, file=sys.stderr)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr, flush=True)
            os._exit(INTERRUPTED)  # a normal exit would wait for threads in native code

    return guarded

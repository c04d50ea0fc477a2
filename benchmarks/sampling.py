"""Sampling beside Swift: samples or particle-steps a second, with both answers checked."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from peers import PeerAnswer, run_swift

import blogc
from blogc.analysis.times import Calendar

STANDARD_ERRORS = 5.0
PRINTED_PRECISION = 1e-6


def disagreements(ours: blogc.Posterior, theirs: Sequence[PeerAnswer]) -> Iterator[str]:
    """Both sides draw as many samples by the same method, so their errors are alike."""
    for answer, peer in zip(ours, theirs, strict=True):
        if peer.mean is not None:
            assert answer.mean is not None
            figures = [("the mean", answer.mean, peer.mean, answer.mcse)]
        else:
            error = answer.mcse if answer.mean is None else 0.5 / answer.ess**0.5
            figures = [
                (level, answer.probs.get(level, 0.0), peer.probs.get(level, 0.0), error)
                for level in {*answer.probs, *peer.probs}
            ]
        for label, own, other, error in figures:
            if not abs(own - other) <= STANDARD_ERRORS * 2**0.5 * error + PRINTED_PRECISION:
                yield f"{answer.query}, {label}: blogc {own:.5f}, Swift {other:.5f}"


def _times(model: Any) -> int:
    """How many steps a filter takes: from 0 to the latest time that is mentioned."""
    calendar = Calendar(model.ir)
    times = [time for each in model.ir.observations for time in calendar.of_rows(each)]
    return 1 + max(*times, *(calendar.latest(query.expr) for query in model.ir.queries))


@click.command()
@click.argument("models", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--swift",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with a built Swift program for each model, under the model's name.",
)
@click.option("-n", "samples", default=10_000_000, help="The samples that Swift was built to draw.")
@click.option("--rounds", default=5, help="Each side runs this often, in turn. The best counts.")
@click.option(
    "--filter", is_flag=True, help="Swift was built as a particle filter, with -n particles."
)
def main(models: Sequence[Path], swift: Path, samples: int, rounds: int, filter: bool) -> None:
    """Time each of MODELS under blogc and Swift. The default is likelihood weighting."""
    if missing := [str(swift / path.stem) for path in models if not (swift / path.stem).is_file()]:
        raise click.UsageError(f"no Swift program at {', '.join(missing)}")
    print("| Model | Swift | blogc | Ratio | Two threads against one | Answers |")
    print("|---|--:|--:|--:|--:|---|")
    ratios: list[float] = []
    faults: list[str] = []
    for path in models:
        model = blogc.load(path)
        infer = partial(
            model.infer, method="smc" if filter else "lw", filter=filter, samples=samples
        )
        work = samples * (_times(model) if filter else 1)
        seconds = []
        found: list[str] = []
        for seed in range(rounds):
            answers, peer_seconds = run_swift(swift / path.stem)
            runs = [infer(seed=seed, threads=t) for t in (1, 2)]
            seconds.append([peer_seconds, *(run.seconds["infer"] for run in runs)])
            found += disagreements(runs[0], answers)
        peer, one, two = (work / min(column) / 1e6 for column in zip(*seconds, strict=True))
        figures = f"{peer:.2f} | {one:.2f} | {one / peer:.1f} | {two / one:.2f}"
        print(f"| {path.stem} | {figures} | {'DIFFER' if found else 'agree'} |", flush=True)
        ratios += [one / peer] * (not found)
        faults += (f"{path.stem}: {fault}" for fault in found)
    if ratios:
        unit = "particle-steps" if filter else "samples"
        mean = statistics.geometric_mean(ratios)
        print(f"\nMillions of {unit} a second. Geometric mean of the ratios: {mean:.1f}.")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()

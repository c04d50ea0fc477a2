"""Likelihood weighting on the array form, beside Swift and Pyro's own importance sampler."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click
from peers import run_swift
from sampling import disagreements

import blogc


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("swift", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-n", "samples", default=10_000_000, help="The samples that Swift was built to draw.")
@click.option("--rounds", default=3, help="Each side runs this often, in turn. The best counts.")
@click.option("--device", default="cpu", help="For NumPyro: cpu or gpu.")
def main(model: Path, swift: Path, samples: int, rounds: int, device: str) -> None:
    """SWIFT is the program that Swift built from MODEL. Run this on one core, as with taskset."""
    ways: dict[str, dict[str, Any]] = {
        "NumPyro, array form": {"target": "numpyro", "samples": samples, "device": device},
        "Pyro, array form": {"target": "pyro", "samples": samples // 10},
        "Pyro's `Importance`, scalar form": {"engine": "backend", "samples": 3000},
    }
    rates = dict.fromkeys(["Swift", *ways], 0.0)
    loaded = blogc.load(model)
    faults: list[str] = []
    for seed in range(rounds):
        answers, seconds = run_swift(swift)
        rates["Swift"] = max(rates["Swift"], samples / seconds)
        for name, way in ways.items():
            run = loaded.infer(method="lw", seed=seed, threads=1, **way)
            rates[name] = max(rates[name], run.samples / run.seconds["infer"])
            faults += (f"{name}: {fault}" for fault in disagreements(run, answers))
    print("| Sampler | Samples a second | Against Swift |\n|---|--:|--:|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} | {rate / rates['Swift']:.2g} |")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()

"""NUTS on an emitted regression, beside the same model as an expert would write it."""

from __future__ import annotations

import csv
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import numpy as np

import blogc

MODEL = Path(__file__).parent / "models" / "line.blog"
Model = Callable[[], Any]


def by_hand(backend: str, x: Any, y: Any) -> Model:
    library = import_module(backend)
    dist = import_module(f"{backend}.distributions")
    as_array = (
        import_module("torch").tensor if backend == "pyro" else import_module("jax.numpy").array
    )
    x, y = as_array(x), as_array(y)

    def model() -> None:
        height = library.sample("height", dist.Normal(0.0, 10.0))
        gradient = library.sample("gradient", dist.Normal(0.0, 10.0))
        with library.plate("rows", len(x)):
            library.sample("y", dist.Normal(height + gradient * x, 2.0), obs=y)

    return model


def with_pyro(model: Model, steps: int) -> Any:
    import pyro
    import torch

    torch.set_num_threads(1)
    pyro.set_rng_seed(0)
    mcmc = pyro.infer.MCMC(pyro.infer.NUTS(model), steps, steps, disable_progbar=True)
    mcmc.run()
    return mcmc.get_samples()["gradient"].numpy()


def with_numpyro(model: Model, steps: int) -> Any:
    import jax
    from numpyro.infer import MCMC, NUTS

    jax.clear_caches()
    mcmc = MCMC(NUTS(model), num_warmup=steps, num_samples=steps, progress_bar=False)
    mcmc.run(jax.random.key(0))
    return np.asarray(mcmc.get_samples()["gradient"])


def read(table: Path | None) -> list[list[str]]:
    if table:
        with table.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))[1:]
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 10_000)
    return [[f"p{i}", str(a), str(random.normal(3 + a, 2))] for i, a in enumerate(x)]


@click.command()
@click.argument("table", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=3, help="Each side runs this often, in turn. The best counts.")
def main(table: Path | None, rounds: int) -> None:
    """TABLE has a header, then a name, x and perhaps y in each row. The default is simulated."""
    rows = read(table)
    x, y = np.array([row[1:] for row in rows if row[2] not in ("", "NA")], float).T
    design = np.stack([np.ones_like(x), x])
    spread = np.linalg.inv(design @ design.T / 4 + np.eye(2) / 100)
    mean, sd = (spread @ design @ y / 4)[1], spread[1, 1] ** 0.5
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "line.csv")
        path.write_text("\n".join(map(",".join, [["Point", "x", "y"], *rows])), encoding="utf-8")
        line = blogc.load(MODEL, data=path)
    print("| Backend | Steps | By hand | Emitted | Ratio | Answers |\n|---|--:|--:|--:|--:|---|")
    for backend, sample, steps in (("pyro", with_pyro, 300), ("numpyro", with_numpyro, 3000)):
        emitted = line.compile(backend).model  # which also makes float64 the default
        best, right = [np.inf, np.inf], True
        for _ in range(rounds):
            for side, model in enumerate((by_hand(backend, x, y), emitted)):
                start = time.perf_counter()
                draws = sample(model, steps)
                best[side] = min(best[side], time.perf_counter() - start)
                right &= abs(draws.mean() - mean) < 5 * sd / (steps / 10) ** 0.5
        figures = f"{best[0]:.2f} | {best[1]:.2f} | {best[1] / best[0]:.2f}"
        print(f"| {backend} | {2 * steps:,} | {figures} | {'right' if right else 'WRONG'} |")


if __name__ == "__main__":
    main()

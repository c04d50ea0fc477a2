"""Time and memory to load and compile a model with much evidence, each in a process of its own."""

from __future__ import annotations

import random
import subprocess
import sys
import tempfile
from pathlib import Path

MODEL = """
type Plot; fixed Real Rain(Plot p);
random Real Slope ~ Gaussian(0, 4);
random Real Yield(Plot p) ~ Gaussian(Slope * Rain(p), 1);
random Real Trial(Integer i) ~ Gaussian(Slope, 1);
query Slope;
"""
JOB = """
import resource, sys, time
start = time.perf_counter()
import blogc
blogc.load(sys.argv[1], data=sys.argv[2:]).infer(method="lw", samples=1, threads=1)
print(f"{time.perf_counter() - start:.1f} | {resource.getrusage(0).ru_maxrss / 1024:.0f}")
"""


def measure(label: str, folder: Path, lines: int = 0, rows: int = 0) -> None:
    """Each job has a constant of its own, so that it cannot use another's machine code."""
    model, table = folder / "model.blog", folder / "plots.csv"
    evidence = (f"obs Trial({i}) = {random.gauss(0, 1):.4f};\n" for i in range(lines))
    model.write_text(MODEL.replace("4", str(random.uniform(3, 5))) + "".join(evidence))
    cells = (f"p{i},{random.random():.5f},{random.gauss(0, 1):.5f}\n" for i in range(rows))
    table.write_text("Plot,Rain,Yield\n" + "".join(cells))
    command = [sys.executable, "-c", JOB, str(model), *[str(table)] * bool(rows)]
    figures = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    if label:
        print(f"| {label} | {figures} |", flush=True)


def main() -> None:
    print("| Evidence | Seconds | MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        measure("", Path(name), lines=1, rows=1)  # puts the runtime in the cache
        measure("10,000 `obs` lines", Path(name), lines=10_000)
        for rows in (10_000, 100_000, 1_000_000):
            measure(f"{rows:,} rows", Path(name), rows=rows)


if __name__ == "__main__":
    main()

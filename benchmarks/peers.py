"""Runs ready-built Swift programs, and reads what they print."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class PeerAnswer:
    probs: dict[str, float] = field(default_factory=dict)
    mean: float | None = None


def run_swift(program: Path) -> tuple[list[PeerAnswer], float]:
    """Its answers in order, and the seconds that it reports for sampling."""
    output = subprocess.run([program.resolve()], capture_output=True, text=True, check=True).stdout
    answers = []
    for block in output.split(">> query")[1:]:
        if mean := re.search(r"^Mean = (\S+)", block, re.MULTILINE):
            answers.append(PeerAnswer(mean=float(mean[1])))
        else:
            levels = re.findall(r"^(\S+) -> (\S+)$", block, re.MULTILINE)
            answers.append(PeerAnswer({level: float(p) for level, p in levels}))
    (seconds,) = re.findall(r"running time: ([\d.]+)s", output)
    return answers, float(seconds)

"""How answers are spelled."""

from __future__ import annotations

import math
import re
from typing import Any


def spell(value: Any) -> str:
    """A value as the source writes it. A list is a set, and objects are their names."""
    match value:
        case None:
            return "null"
        case "null":
            return '"null"'
        case bool():
            return "true" if value else "false"
        case float() if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        case list():
            return "{" + ", ".join(sorted(map(spell, value), key=natural_order)) + "}"
        case tuple():
            return "(" + ", ".join(map(spell, value)) + ")"
        case _:
            return str(value)


def natural_order(text: str) -> tuple[int, list[Any]]:
    """Sorts numbers by value, also inside names, with true first and null last."""
    parts = re.split(r"(-?[0-9]{1,19}(?:\.[0-9]+)?)", text)
    rank = {"true": -1, "null": 1}.get(text, 0)
    return rank, [float(part) if i % 2 else part for i, part in enumerate(parts)]

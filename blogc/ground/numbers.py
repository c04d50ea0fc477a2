"""What a circuit's operations, comparisons and variates are in the library."""

from __future__ import annotations

from blogc.ir.circuit import Node, Variate
from blogc.library.distributions import DISTRIBUTIONS

BUILTINS = {"+": "add_real", "-": "subtract_real", "*": "multiply_real", "/": "divide"}
BUILTINS |= {"**": "power", "abs": "abs_real", "<": "less_real", "=<": "at_most_real"}
BUILTINS |= {name: name for name in ("exp", "log", "sqrt", "sin", "cos")}
"""Keys of `FUNCTIONS`, which lacks `min` and `max`."""


def has_density(node: Node) -> bool:
    return type(node) is Variate and DISTRIBUTIONS[node.distribution].continuous

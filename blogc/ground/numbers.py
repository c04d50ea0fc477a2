"""What a circuit's operations, comparisons and variates are in the library."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from blogc import ir
from blogc.ir.circuit import Node, Variate
from blogc.library.distributions import DISTRIBUTIONS
from blogc.library.functions import FUNCTIONS

ARITHMETIC = {"+": "add_real", "-": "subtract_real", "*": "multiply_real", "/": "divide"}
ARITHMETIC |= {"**": "power", "abs": "abs_real"}
ARITHMETIC |= {name: name for name in ("exp", "log", "sqrt", "sin", "cos")}
ORDERS = {"<": "less_real", "=<": "at_most_real"}
"""Both give keys of `FUNCTIONS`."""
_COMPUTE: dict[str, Callable[..., Any]] = {"min": min, "max": max, "=": operator.eq}
_COMPUTE |= {name: FUNCTIONS[key].compute for name, key in (ARITHMETIC | ORDERS).items()}


def compute(name: str, args: Sequence[float]) -> Any:
    """May raise `ArithmeticError` or `ValueError`."""
    return _COMPUTE[name](*args)


def parameters(distribution: str, args: Sequence[float]) -> list[float] | None:
    """As the distribution takes them, or None if they are invalid."""
    entry = DISTRIBUTIONS[distribution]
    given = [
        int(x) if of == ir.INTEGER and abs(x) < 2**62 else x
        for x, of in zip(args, entry.params.values(), strict=True)
    ]
    return given if given == [*args] and entry.valid(*given) else None


def has_density(node: Node) -> bool:
    entry = DISTRIBUTIONS.get(node.distribution) if type(node) is Variate else None
    return entry is not None and entry.continuous

"""Exact answers by brute force, to hold the samplers to.

It interprets the IR directly, and takes nothing from blogc's library or runtime. A partial world
is evaluated until it needs a variable that it lacks, and then split on that variable's values.
A world whose prior probability falls below `negligible` is dropped, which ends unbounded counts.
"""

from .enumeration import Exact, exact
from .errors import Cycle, Fault, NoFit, TooLarge, Unsupported
from .values import spell

__all__ = ["Cycle", "Exact", "Fault", "NoFit", "TooLarge", "Unsupported", "exact", "spell"]

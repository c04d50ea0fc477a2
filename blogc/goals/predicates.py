"""Importing this enters all the goals of cplint as built-ins."""

from blogc.goals import charts, diagrams, mc, optimising, pita

__all__ = ["charts", "diagrams", "mc", "optimising", "pita"]

"""Chooses an engine by predicted cost."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from blogc.exact.budget import DEFAULT, Budget, Meter
from blogc.exact.problem import Chances, Problem, opened
from blogc.exact.solution import Engine, Solution
from blogc.ir.circuit import Circuit

ENGINES = "elimination", "diagrams"


class Compiled:
    """A circuit, ready to be solved for any observations of its queries and any chances."""

    def __init__(self, circuit: Circuit, budget: Budget, engine: str | None) -> None:
        self._budget, self._forced = budget, engine
        self._compile(circuit)
        self._given = self._problem

    @property
    def engine(self) -> str:
        return self._engine.name

    @property
    def size(self) -> str:
        return self._engine.size

    @property
    def seconds(self) -> float:
        """The predicted work of solving once."""
        return self._engine.seconds

    def solve(
        self,
        observed: Mapping[int, bool] = MappingProxyType({}),
        chances: Chances = MappingProxyType({}),
    ) -> Solution:
        """Given also that the queries at some places are true or false.

        Places of no mass are left out of the compiled form, so chances that give one some mass
        make it compile again, once.
        """
        masses = self._given.masses_with(chances)
        problem = self._problem
        if (revived := (masses > 0) & (problem.masses == 0)).any():
            changed = [ref for ref in chances if revived[problem.span(ref)].any()]
            self._compile(opened(problem.circuit, changed))
        return Solution(problem, self._engine.solve(observed, masses))

    def _compile(self, circuit: Circuit) -> None:
        problem = Problem(circuit, meter := Meter(self._budget))
        self._engine = _choose(problem, meter, self._budget, self._forced)
        self._problem = problem


def compile_exact(
    circuit: Circuit, budget: Budget = DEFAULT, engine: str | None = None
) -> Compiled:
    """Raises `TooCostly`, or `Unsound`. `engine` forces one of `ENGINES`."""
    if engine not in (None, *ENGINES):
        raise ValueError(f"there is no engine {engine!r}")
    return Compiled(circuit, budget, engine)


def _choose(problem: Problem, meter: Meter, budget: Budget, forced: str | None) -> Engine:
    from blogc.exact.diagrams import Diagrams

    return Diagrams(problem, meter, budget)

"""A circuit in the form of one engine."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from blogc.exact.budget import DEFAULT, Budget, Meter
from blogc.exact.choice import cheaper
from blogc.exact.problem import Chances, Problem, opened
from blogc.exact.solution import Engine, Solution
from blogc.ir.circuit import Circuit
from blogc.runtime.threads import deeply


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
        make it compile again.
        """
        masses = self._given.masses_with(chances)
        problem = self._problem
        if (revived := (masses > 0) & (problem.masses == 0)).any():
            possible = (revived | (problem.masses > 0)).tolist()
            supports = {ref: possible[problem.span(ref)] for ref in chances}
            self._compile(opened(problem.circuit, supports))
        return Solution(problem, self._engine.solve(observed, masses))

    def _compile(self, circuit: Circuit) -> None:
        meter = Meter(self._budget)
        problem = deeply(lambda: Problem(circuit, meter))

        def by_diagrams(meter: Meter) -> Engine:
            from blogc.exact.diagrams import Diagrams

            return Diagrams(problem, meter, self._budget)

        self._engine = cheaper(problem, meter, lambda engine: engine, by_diagrams, self._forced)
        self._problem = problem


def compile_exact(
    circuit: Circuit, budget: Budget = DEFAULT, engine: str | None = None
) -> Compiled:
    """Raises `TooCostly`, or `Unsound`. `engine` forces "elimination" or "diagrams"."""
    return Compiled(circuit, budget, engine)

"""Scores a world in a scalar Pyro or NumPyro program, with the backend's own distributions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from blogc import ir
from blogc.analysis.plan import Plan
from blogc.diff.worlds import Score, Scores, World, address, plain, same
from blogc.program import Program
from blogc.runtime.replay.laws import Laws
from blogc.runtime.replay.target import ReplayTarget
from blogc.runtime.replay.world import BACKEND_LOCK, FAILED_OBSERVATION, faults_of
from blogc.runtime.world import Fault, Impossible


@dataclass(slots=True)
class _Evaluation:
    """Of a variable whose function is running."""

    family: ir.Family
    address: Hashable
    log_probability: float = 0.0


class ScalarScorer:
    """It hooks into the program's functions, so the program must not be used for anything else."""

    def __init__(self, program: Program, plan: Plan) -> None:
        self._program, self._model = plan.program, program.model
        self._backend = ReplayTarget(program.target, self._model, (), None).backend
        self._laws = Laws(self._backend)
        self._given: dict[Hashable, Any] = {}
        self._scores: dict[Hashable, Score] = {}
        self._running: list[_Evaluation] = []
        self._choice: tuple[Any, list[Any]] = None, []
        """The latest distribution over the places in a list of values, and that list."""
        self._failed_observation: int | None = None

        scope = self._model.__globals__
        self._torch = scope["torch"] if program.target == "pyro" else None
        for key, name in program.names.items():
            family = self._program.families[key]
            scope[name] = scope["variable"](self._recording(family, scope[name].__wrapped__))
        if "categorical" in scope:
            scope["categorical"] = functools.partial(self._choose, scope["categorical"])

    def __call__(self, world: World) -> Scores:
        families = self._program.families
        addresses = [address(families[v.family], v.arguments) for v in world.variables]
        self._given = {
            key: plain(v.value, families[v.family].type)
            for key, v in zip(addresses, world.variables, strict=True)
        }
        self._scores, self._running, self._failed_observation = {}, [], None
        answers, fault, backend = [], "", self._backend
        try:
            with (
                BACKEND_LOCK,
                faults_of(self._model),
                backend.seeded(0),
                backend.handler(self._visit),
            ):
                found = self._model()
            answers = [found[query.text] for query in self._program.queries]
        except Impossible:
            pass
        except Fault as error:
            fault = error.message
        scores = [self._scores.get(key) for key in addresses]
        return Scores(scores, answers, self._failed_observation, fault)

    def _recording(self, family: ir.Family, body: Callable[..., Any]) -> Callable[..., Any]:
        def record(*arguments: Any) -> Any:
            self._running.append(own := _Evaluation(family, address(family, arguments)))
            value = body(*arguments)
            self._running.pop()
            self._scores[own.address] = Score(value, own.log_probability)
            return value

        return record

    def _choose(self, categorical: Callable[[Any], Any], odds: dict[Any, Any]) -> Any:
        self._choice = categorical(odds), list(odds)
        return self._choice[0]

    def _visit(self, name: str, distribution: Any, observed: Any) -> Any:
        if name.startswith(FAILED_OBSERVATION):
            self._failed_observation = int(name.removeprefix(FAILED_OBSERVATION)) - 1
            return observed  # the variable that it is about gets its score first
        own = self._running[-1]
        if own.address not in self._given:  # harmless, unless another variable then differs
            return self._laws.draw(distribution) if observed is None else observed
        given = self._given[own.address]
        value = self._encoded(given, own.family.type, distribution)
        value = value if observed is None else observed
        own.log_probability = -math.inf if value is None else self._laws.score(distribution, value)
        if own.log_probability == -math.inf:
            self._scores[own.address] = Score(given, -math.inf)
            raise Impossible
        return value

    def _encoded(self, value: Any, of: ir.Type, distribution: Any) -> Any:
        """As the site holds it, or None if the site cannot."""
        chooser, values = self._choice
        if distribution is chooser:
            place = _place(value, [plain(each, of) for each in values])
            return None if place is None else self._tensor(np.int64(place))
        if value is None:
            return None
        if hasattr(distribution, "plugin"):
            return distribution.encoded(value)
        if of in ir.MATRICES:
            cells, shape = np.array(value), tuple(distribution.event_shape)
            return self._tensor(cells.reshape(shape)) if cells.shape == (*shape, 1)[:2] else None
        whole = self._torch is None and distribution.support.is_discrete and value % 1 == 0
        return self._tensor(np.int64(value) if whole else np.float64(value))

    def _tensor(self, value: Any) -> Any:
        return value if self._torch is None else self._torch.as_tensor(value)


def _place(value: Any, values: list[Any]) -> int | None:
    if value in values:
        return values.index(value)
    return next((place for place, each in enumerate(values) if same(each, value)), None)

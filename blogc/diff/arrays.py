"""Scores a world in an array program, with the backend's own distributions."""

from __future__ import annotations

import importlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from blogc import ir
from blogc.diff.worlds import Score, Scores, World, plain
from blogc.program import Program
from blogc.runtime.arrays.program import ARRAY_NULL
from blogc.runtime.replay.world import BACKEND_LOCK, faults_of
from blogc.runtime.world import Fault

Place = tuple[str, tuple[Any, ...]]
"""A statement's function, and the numbers that stand for its arguments."""


class ArrayScorer:
    """It runs a copy of the program in which every statement can be told its values."""

    def __init__(self, program: Program) -> None:
        program = program.observable()
        assert program.arrays
        self._program, self._names = program.arrays.plan.program, program.names
        self._model, self._scope = program.model, program.model.__globals__
        self._backend = importlib.import_module(f"blogc.runtime.arrays.{program.target}_worlds")
        self._spellings: dict[ir.Type, list[str]] = {}
        self._slots: dict[ir.Type, dict[str, int]] = {}
        self._given: dict[str, dict[tuple[Any, ...], Any]] = {}
        self._log_probabilities: dict[Place, float] = {}
        self._failure = ""

        scope = self._scope
        self._own = dict(scope)
        scope.update(work_out=self._work_out, weigh=self._weigh, require=self._require)
        scope.update(repeat=self._repeat, padded=lambda prior, _=None: self._own["padded"](prior))
        if "CAPACITY" in scope:
            scope["set_capacity"](None)

    def __call__(self, world: World) -> Scores | None:
        self._given, self._log_probabilities = defaultdict(dict), defaultdict(float)
        self._failure, places = "", []
        for variable in world.variables:
            family = self._program.families[variable.family]
            types = (*(param.type for param in family.params), family.type)
            *args, value = map(self._number, (*variable.arguments, variable.value), types)
            function = self._scope.get(name := self._names[family.key])
            if any(number is None for number in (*args, value)):
                return None
            if getattr(function, "counts", None) and value > self._scope["capacity_of"](function):
                return None
            places.append((name, tuple(args)))
            if variable.drawn:
                self._given[name][tuple(args)] = value
        try:
            with BACKEND_LOCK, faults_of(self._model), self._backend.eagerly():
                found = self._model()
                scores = [
                    self._score(place, self._program.families[variable.family].type)
                    for place, variable in zip(places, world.variables, strict=True)
                ]
        except Fault as fault:
            return Scores([None] * len(places), [], fault=fault.message)
        answers = [self._value(found[q.text], q.expr.type) for q in self._program.queries]
        return Scores(scores, answers, fault=self._failure)

    def _score(self, place: Place, of: ir.Type) -> Score | None:
        name, args = place
        if name not in self._scope:
            return None
        value = self._value(self._scope[name](*args), of)
        return Score(value, self._log_probabilities.get(place, 0.0))

    def _work_out(self, variable: Any, args: Any, wanted: Any, given: Any = None) -> Any:
        scope, own = self._scope, self._given.get(variable.__name__, {})
        values, settled = self._own["work_out"](variable, args, wanted)
        if not own:
            return values, settled
        keys, shape = _arguments(args)
        stand_in = next(iter(own.values()))
        forced = np.reshape([own.get(key, stand_in) for key in keys], (*shape, *variable.shape))
        known = np.reshape([key in own for key in keys], shape)
        values = scope["where"](known, forced, values, axes=len(variable.shape))
        values = scope["as_kind"](values, variable.kind)
        self._weigh(variable, args, values, known & np.asarray(wanted() & settled))
        scope["WORLD"]["faults"].clear()
        return values, settled

    def _weigh(self, variable: Any, args: Any, values: Any, counted: Any = True) -> None:
        terms = self._backend.log_probabilities(lambda: self._own["weigh"](variable, args, values))
        keys, shape = _arguments(args)
        total = np.broadcast_to(np.where(counted, sum(terms), 0.0), shape)
        for key, term in zip(keys, total.ravel().tolist(), strict=True):
            self._log_probabilities[variable.__name__, key] += term

    def _require(self, name: str, holds: Any) -> None:
        self._own["require"](name, holds)
        if name.startswith("obs ") and not np.all(np.asarray(holds)):
            self._failure = "the world does not fit the evidence"

    def _repeat(self, step: Callable[..., Any], state: Any, first: int, end: int) -> Any:
        """A plain loop, since the values inside a compiled one cannot be looked at."""
        results = []
        for now in range(first, end):
            state, result = step(state, self._scope["array"](now))
            results.append(result)
        return state, [*map(list, zip(*results, strict=True))]

    def _number(self, value: Any, of: ir.Type) -> Any:
        """None for an object beyond the capacity."""
        value, spellings = plain(value, of), self._spelled(of)
        if value is None or spellings is None:
            return ARRAY_NULL if value is None else value
        return spellings.get(value)

    def _value(self, array: Any, of: ir.Type) -> Any:
        if np.any((array := np.asarray(array)) == ARRAY_NULL):
            return None
        if self._spelled(of) is not None:
            return self._spellings[of][int(array)]
        return bool(array) if of == ir.BOOLEAN else array.tolist()

    def _spelled(self, of: ir.Type) -> dict[str, int] | None:
        if of != ir.STRING and not isinstance(of, ir.ObjectType):
            return None
        if of not in self._spellings:
            self._spellings[of] = self._list(of)
            self._slots[of] = {name: slot for slot, name in enumerate(self._spellings[of])}
        return self._slots[of]

    def _list(self, of: ir.Type) -> list[str]:
        if of == ir.STRING:
            return list(self._scope.get("STRINGS", ()))
        for axis in self._scope.values():
            if hasattr(axis, "distinct") and axis.name.removeprefix("each ") == str(of):
                return [*map(axis.spell, range(axis.size))]
        declared = self._program.types[str(of)]
        return [*map(declared.spell, range(declared.size))]


def _arguments(args: Sequence[Any]) -> tuple[list[tuple[Any, ...]], tuple[int, ...]]:
    """Those at each place of a grid, and its shape."""
    columns = np.broadcast_arrays(*map(np.asarray, args))
    keys = [*zip(*(column.ravel().tolist() for column in columns), strict=True)]
    return keys or [()], columns[0].shape if columns else ()

"""An emitted array program, and what a batch of its worlds comes to."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from blogc.runtime.limits import INFINITE_DENSITY
from blogc.runtime.native.layout import NULL
from blogc.runtime.replay.world import BACKEND_LOCK
from blogc.runtime.target import KINDS, Column, Kind, Samples, matrix_column
from blogc.runtime.world import Fault

ARRAY_NULL = -(2**63)
FAULT, OVERFLOW = "fault in ", "overflow of "
MAX_CELLS = 200_000_000  # for one world
Array = NDArray[Any]
Values = Mapping[str, Any]


class Overflow(Exception):
    """Some world has more objects than slots, for each of these counts."""


class TooLarge(Exception):
    """The arrays that are needed would not fit."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Each array has a first axis of worlds."""

    log_weights: Array
    answers: Sequence[Array]
    flags: Mapping[str, Array]
    """Whether each site of a fault or an overflow is true anywhere in the world."""
    latents: Values = field(default_factory=dict)

    def __getitem__(self, worlds: Any) -> Batch:
        return Batch(
            self.log_weights[worlds],
            [answer[worlds] for answer in self.answers],
            {name: flag[worlds] for name, flag in self.flags.items()},
            {name: value[worlds] for name, value in self.latents.items()},
        )


class Worlds(Protocol):
    """One backend's way to run a program on many worlds."""

    cells: int
    """About how many one world needs at a time."""
    densities: int

    def drawer(self, size: int, *, latents: bool = False) -> Callable[[int], Batch]:
        """From a seed, draws `size` worlds from the prior and weighs them."""


@dataclass(frozen=True)
class ArrayProgram:
    backend: str
    model: Callable[..., dict[str, Any]]
    capacity: Mapping[str, int] = field(default_factory=dict)
    """Where it differs from the program's own."""
    device: str = "cpu"
    on_doubt: Callable[[], None] = field(default=lambda: None)
    """Called if a world that is ruled out has a fault, which may be what ruled it out."""

    def __call__(self) -> dict[str, Any]:
        return self.model(dict(self.capacity)) if self.capacity else self.model()

    def grown(self, counts: Sequence[str]) -> ArrayProgram:
        slots = self.model.__globals__["CAPACITY"] | dict(self.capacity)
        return replace(self, capacity=slots | {count: 2 * slots[count] for count in counts})

    @cached_property
    def worlds(self) -> Worlds:
        module = importlib.import_module(f"blogc.runtime.arrays.{self.backend}_worlds")
        with BACKEND_LOCK:
            worlds: Worlds = module.Worlds(self)
        if worlds.cells > MAX_CELLS:
            raise TooLarge
        return worlds

    @property
    def queries(self) -> list[tuple[str, Kind]]:
        readings = self.model.__globals__["QUERIES"].items()
        return [(text, how if how in KINDS.values() else "label") for text, how in readings]

    def check_capacity(self, batch: Batch) -> None:
        full = (
            name for name, flag in batch.flags.items() if name.startswith(OVERFLOW) and flag.any()
        )
        if counts := [name.removeprefix(OVERFLOW) for name in full]:
            raise Overflow(*counts)

    def samples(self, batch: Batch, densities: int = 0) -> Samples:
        """Its possible worlds. Raises `Overflow`, or a `Fault` of one of those."""
        self.check_capacity(batch)
        raised = [name for name, flag in batch.flags.items() if flag.any()]
        done, possible = len(batch.log_weights), batch.log_weights != -np.inf
        batch = batch if possible.all() else batch[possible]
        for name in raised:
            if batch.flags[name].any():
                place, _, message = name.removeprefix(FAULT).partition(": ")
                raise Fault(message, self.line_of(place.split()[0]))
        if raised:
            self.on_doubt()
        if not (batch.log_weights < np.inf).all():
            raise Fault(INFINITE_DENSITY)
        readings = self.model.__globals__["QUERIES"].values()
        columns = [*map(self._column, batch.answers, readings)]
        log_weights = np.array(batch.log_weights, np.float64)
        return Samples(log_weights, np.full(len(log_weights), densities), columns, done)

    def line_of(self, name: str) -> int:
        """Of a statement's function, by its name or that of one of its sites."""
        name = name.removesuffix(" observed").removesuffix(" unobserved")
        for key, function in self.model.__globals__.items():
            code = getattr(getattr(function, "__wrapped__", None), "__code__", None)
            if code and hasattr(function, "kind") and name in (key, *code.co_consts):
                return int(code.co_firstlineno)
        return 0

    def _column(self, values: Array, reading: Any) -> Column:
        null = values == ARRAY_NULL
        if reading in ("matrix", "array"):
            *_, rows, columns = values.shape
            shapes = np.where(null[:, 0, 0], NULL, rows << 32 | columns)
            return matrix_column(
                reading, shapes, lambda chosen, size: values[chosen].reshape(-1, size).T.copy()
            )
        words = (values + 0.0).view(np.int64) if reading == "real" else values.astype(np.int64)
        words[null] = NULL
        return Column(words, partial(self._decode, reading))

    def _decode(self, reading: Any, word: int) -> Any:
        match reading:
            case _ if word == NULL:
                return None
            case "real":
                return float(np.int64(word).view(np.float64))
            case "Boolean":
                return bool(word)
            case str():
                return f"@{word}" if reading == "Timestep" else word
        with BACKEND_LOCK:  # slots are laid out by the capacity of the latest world
            if "CAPACITY" in (namespace := self.model.__globals__):
                namespace["set_capacity"](dict(self.capacity))
            return reading.spell(word)

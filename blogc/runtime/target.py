"""What the drivers need of a compiled model, whichever target it was compiled for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from blogc.runtime.world import World

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Engine = Callable[[World, int], int]
Kind = Literal["real", "integer", "label"]
Snapshot = dict[Hashable, float]
MAX_WATCHED = 512


@dataclass(frozen=True, slots=True)
class Column:
    """One query's value in each sample, as words. Those of a Real are its bits."""

    words: NDArray[np.int64]
    spell: Callable[[int], str]


@dataclass(frozen=True, slots=True)
class Samples:
    """The worlds that an engine recorded. The arrays last until the sampler runs again."""

    log_weights: NDArray[np.float64]
    densities: NDArray[np.int64]
    columns: Sequence[Column]
    done: int


class Sampler(Protocol):
    """One world, for one thread at a time."""

    @property
    def work(self) -> int:
        """Variables evaluated and elements visited, in all."""

    @property
    def blame(self) -> tuple[int, int]:
        """How far through the evidence the best failed world got, and which observation it met."""

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]: ...

    def snapshot(self) -> Snapshot:
        """Up to `MAX_WATCHED` of a chain's latent variables with their values, in terms that
        compare with another chain's."""


class Target(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def queries(self) -> Sequence[tuple[str, Kind]]: ...

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        """Compile if need be, and give a maker of worlds for independent draws or for a chain."""

"""What the drivers need of a compiled model, whichever target it was compiled for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from blogc.runtime.native.layout import NULL
from blogc.runtime.world import World

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from blogc.analysis.stages import Stages
    from blogc.runtime.schedule import Retention, Schedule
    from blogc.runtime.smc import Population

Engine = Callable[[World, int], int]
Kind = Literal["real", "integer", "matrix", "array", "label"]
KINDS: dict[str, Kind] = {"Real": "real", "Integer": "integer", "NaturalNum": "integer"}
KINDS |= {"RealMatrix": "matrix", "Real[]": "array", "Integer[]": "array"}
"""By the name of a query's type. Any other gives labels."""
Snapshot = dict[Hashable, float]
Cells = Callable[[Any, int], Any]
"""Given which samples to take and their number of cells, gives a row of values for each cell."""
MAX_WATCHED = 512


@dataclass(frozen=True, slots=True)
class Column:
    """One query's value in each sample, as words. Those of a Real are its bits."""

    words: NDArray[np.int64]
    decode: Callable[[int], Any]
    cells: Cells | None = None


def matrix_column(kind: Kind, shapes: NDArray[np.int64], cells: Cells) -> Column:
    """Its words are null, or a height and a width in 32 bits each. They decode to such as 3x2."""

    def decode(word: int) -> str | None:
        form = "{}x{}" if kind == "matrix" else "length {}"
        return None if word == NULL else form.format(*divmod(word, 1 << 32))

    return Column(shapes, decode, cells)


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


class Swarm(Protocol):
    """The particles of one filter, for one thread at a time."""

    @property
    def work(self) -> int: ...

    @property
    def blame(self) -> tuple[int, int]: ...

    def start(self, count: int, seed: int, schedule: Schedule, retention: Retention) -> None: ...

    def advance(self, first: int, last: int, population: Population) -> int:
        """Run `smc.particle_filter`. May raise `Forgotten` or `TooManyParticles`."""

    def columns(self, queries: Sequence[int], alive: NDArray[np.bool_]) -> list[Column]:
        """The answers of the last step, whose queries these are."""


class Target(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def form(self) -> str | None: ...

    @property
    def queries(self) -> Sequence[tuple[str, Kind]]: ...

    @property
    def stages(self) -> Stages | None: ...

    @property
    def notes(self) -> Sequence[str]:
        """Warnings about how the model is run."""

    def load_swarm(self) -> Callable[[], Swarm]: ...

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        """Compile if need be, and give a maker of worlds for independent draws or for a chain."""

"""What the course of a comparison needs of a model, in either language."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, Self

from blogc.diff.probes import Probe
from blogc.diff.results import Mismatch
from blogc.diff.ways import Way
from blogc.runtime.results import Posterior
from blogc.runtime.target import Kind

Checker = Callable[[Any], Mismatch | Sequence[float] | None]
"""Scores a native world in one program. Unless something differs, it gives the gap between each
variable's log probabilities, or None for a world that the program is not meant to hold."""


class Subject(Protocol):
    forms: Sequence[str]
    """Of its Pyro and NumPyro programs."""
    is_portable: bool
    """It may be sent to another process."""

    @property
    def ways(self) -> Sequence[Way]: ...

    @property
    def queries(self) -> Sequence[tuple[str, Kind]]: ...

    @property
    def has_evidence(self) -> bool: ...

    def asking(self, query: str) -> Self:
        """With one more query."""

    def probing(self, probes: Sequence[Probe]) -> Self:
        """With a further query for each."""

    def infer(self, **options: Any) -> Posterior:
        """It takes the options of `Model.infer`, and gives an answer for each of `queries`."""

    def load(self, target: str, form: str) -> object:
        """A Pyro or NumPyro program. Raises `UnsuitedError` or `UsageError` if there is none."""

    def worlds(self, seed: int) -> Iterator[Any]:
        """Native ones, each with its `variables`. Use it from one of `deep_threads`."""

    def world_size(self, worlds: Sequence[Any]) -> int:
        """The variables of a typical one, or as many as cost the same."""

    def checker(self, target: str, form: str) -> Checker:
        """It raises as `load` does."""

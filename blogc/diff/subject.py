"""What `diff` needs of a `Model`, which lies above it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from blogc.analysis.plan import Plan
from blogc.program import Program, Progress
from blogc.runtime.results import Posterior


class Subject(Protocol):
    @property
    def plan(self) -> Plan: ...

    def extend(self, *, queries: Sequence[str]) -> Subject: ...

    def compile(self, target: str, form: str = ...) -> Program: ...

    def infer(
        self,
        *,
        method: str,
        target: str,
        form: str = ...,
        engine: str = ...,
        samples: int | None = ...,
        seed: int,
        threads: int | None,
        time: float = ...,
        progress: Progress = ...,
    ) -> Posterior: ...

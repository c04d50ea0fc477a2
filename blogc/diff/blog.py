"""A BLOG model as the subject of a comparison."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from blogc_backends.scalar.emit import query_kinds

from blogc.analysis.plan import Plan
from blogc.diff.arrays import ArrayScorer
from blogc.diff.densities import gaps
from blogc.diff.native import native_worlds
from blogc.diff.probes import Probe
from blogc.diff.scalar import ScalarScorer
from blogc.diff.subject import Checker
from blogc.diff.ways import WAYS, Way
from blogc.diff.worlds import World
from blogc.program import Program
from blogc.runtime.native.target import NativeTarget
from blogc.runtime.results import Posterior
from blogc.runtime.target import Kind


class BlogModel(Protocol):
    @property
    def plan(self) -> Plan: ...

    def extend(self, *, queries: Sequence[str]) -> BlogModel: ...

    def compile(self, target: str, form: str = ...) -> Program: ...

    def infer(self, **options: Any) -> Posterior: ...


class BlogSubject:
    ways: Sequence[Way] = WAYS
    forms: Sequence[str] = ("scalar", "array")
    is_portable = True

    def __init__(self, model: BlogModel) -> None:
        self._model = model

    @property
    def queries(self) -> Sequence[tuple[str, Kind]]:
        return query_kinds(self._model.plan.program)

    @property
    def has_evidence(self) -> bool:
        return bool(self._model.plan.evidence)

    def asking(self, query: str) -> BlogSubject:
        return BlogSubject(self._model.extend(queries=[query]))

    def probing(self, probes: Sequence[Probe]) -> BlogSubject:
        return BlogSubject(self._model.extend(queries=[*map(self._query, probes)]))

    def _query(self, probe: Probe) -> str:
        value, guard = f"({self.queries[probe.query][0]})", ""
        if len(probe.cell) == 2:  # a rare world may have a smaller matrix
            guard = f"numrows{value} > {probe.cell[0]} & numcols{value} > {probe.cell[1]} & "
        value += "".join(f"[{index}]" for index in probe.cell)
        return f"{guard}abs({value} - ({probe.centre!r})) < {probe.radius!r}"

    def infer(self, **options: Any) -> Posterior:
        return self._model.infer(**options)

    def load(self, target: str, form: str) -> object:
        return self._model.compile(target, form).model

    def worlds(self, seed: int) -> Iterator[World]:
        program = self._model.compile("native")
        target = program.runnable()
        assert isinstance(target, NativeTarget)
        with program.located():
            yield from native_worlds(target, self._model.plan.program, seed)

    def world_size(self, worlds: Sequence[World]) -> int:
        if not worlds:
            return 2 * sum(len(each.observation) for each in self._model.plan.evidence)
        first = worlds[0::2][:4]  # fresh ones, of which even a slow machine finds as many
        return math.ceil(sum(len(world.variables) for world in first) / len(first))

    def checker(self, target: str, form: str) -> Checker:
        program, plan = self._model.compile(target, form), self._model.plan
        scorer = ScalarScorer(program, plan) if form == "scalar" else ArrayScorer(program)
        return partial(gaps, f"{target} {form}", scorer, plan)

"""A native model as the drivers see it: its code and its data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from types import ModuleType
from typing import Any

import numpy as np

from blogc.analysis.stages import Stages
from blogc.ir import Plugin, Symbols
from blogc.runtime import smc
from blogc.runtime.engines import gibbs
from blogc.runtime.native import blobs, calls, candidates, forward, linker, particles, rows, tracked
from blogc.runtime.native.decoding import Form, Vocabulary, Words
from blogc.runtime.native.samplers import NativeSampler, NativeSwarm
from blogc.runtime.target import KINDS, Engine, Kind, Sampler, Swarm


@dataclass(frozen=True)
class NativeTarget:
    source: str
    tables: Sequence[int]
    """The words from `DATA` on, whose addresses the code holds."""
    bulk: Sequence[int]
    """The words from `BULK` on, which change with the evidence."""
    runs: Sequence[int]
    """The addresses at which the four runs of rows start, and that of their end."""
    stride: int
    observations: Sequence[int]
    """The row of the evidence that each row stems from."""
    constants: int
    """The address of a counted list of the constant strings and matrices."""
    answers: Sequence[tuple[str, Form]]
    distinct: Mapping[str, Sequence[tuple[str, int | None, bool, tuple[str, ...]]]]
    """The fields of each type's `Symbols`."""
    origins: Mapping[str, Sequence[Sequence[tuple[str, Form]]]]
    families: Sequence[str]
    calls: Sequence[calls.Call]
    plugins: Mapping[str, Plugin]
    staging: Mapping[str, Any]
    """The fields of its `Stages`."""
    incremental: bool
    may_cycle: bool
    name = "native"
    form = None

    @property
    def queries(self) -> list[tuple[str, Kind]]:
        return [(text, KINDS.get(form, "label")) for text, form in self.answers]

    @cached_property
    def stages(self) -> Stages:
        return Stages(**self.staging)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        symbols = {of: [Symbols(*fields) for fields in own] for of, own in self.distinct.items()}
        return Vocabulary(symbols, self.origins)

    @cached_property
    def bulk_words(self) -> Words:
        return np.array(self.bulk, np.int64)

    @cached_property
    def compiled_calls(self) -> list[Any]:
        return [calls.compile_call(call, self.plugins, self.vocabulary) for call in self.calls]

    @property
    def notes(self) -> list[str]:
        pairs = zip(self.calls, self.compiled_calls, strict=True)
        slow = {name: None for (kind, name, *_), c in pairs if kind != "builtin" and c is None}
        return [f"numba cannot compile {name}, so it runs as plain Python" for name in slow]

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        kind = candidates if gibbs in engines else tracked if chain else forward
        return partial(NativeSampler, self, self._link(kind, engines), chain)

    def load_swarm(self) -> Callable[[], Swarm]:
        return partial(NativeSwarm, self, self._link(particles, [smc.particle_filter]))

    def _link(self, kind: ModuleType, engines: Sequence[Callable[..., int]]) -> linker.Kernel:
        entries: list[Callable[..., int]] = [rows.attach, rows.clamp_constant_evidence, *engines]
        _ = self.compiled_calls, self.bulk_words  # now, and not in each thread
        return linker.link(
            self.source, kind, entries + [blobs.enter_constants] * bool(self.constants)
        )

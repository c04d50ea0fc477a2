"""A native model as the drivers see it: its code and data, and the worlds that run it."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blogc.diagnostics import InferenceError
from blogc.ir import Symbols
from blogc.runtime.native import forward, graph, linker, memory, rows, tracked
from blogc.runtime.native import layout as at
from blogc.runtime.target import MAX_WATCHED, Column, Engine, Kind, Sampler, Samples, Snapshot
from blogc.runtime.values import spell

Form = Any
"""A type as data: a built-in's name, ("object", name), ("set", element) or ("tuple", *parts)."""


@dataclass(frozen=True)
class NativeTarget:
    source: str
    tables: Sequence[int]
    """The words of all its tables, which start at `DATA`."""
    rows: Sequence[Sequence[Sequence[int]]]
    """The four runs of rows. Each row is its observation's number, its shape and its constants."""
    answers: Sequence[tuple[str, Form]]
    distinct: Mapping[str, Sequence[tuple[str, int | None, bool]]]
    """The fields of each type's `Symbols`."""
    origins: Mapping[str, Sequence[Sequence[tuple[str, Form]]]]
    """The origin functions of each type's number statements."""
    strings: Sequence[str]
    incremental: bool
    may_cycle: bool
    name = "native"

    @property
    def queries(self) -> list[tuple[str, Kind]]:
        kinds: dict[Form, Kind] = {"Real": "real", "Integer": "integer"}
        return [(text, kinds.get(form, "label")) for text, form in self.answers]

    @cached_property
    def observations(self) -> list[int]:
        """The observation that each row stems from."""
        return [row[0] for run in self.rows for row in run] or [0]

    def load(self, engines: Sequence[Engine], *, chain: bool) -> Callable[[], Sampler]:
        entries: list[Callable[..., int]] = [rows.attach, rows.clamp_constant_evidence, *engines]
        kernel = linker.link(self.source, tracked if chain else forward, entries)
        return partial(NativeSampler, self, kernel, self._image(), chain)

    def _image(self) -> list[int]:
        """The header and the model's data."""
        image = [0] * at.DATA + list(self.tables)
        stride = max((len(row) for run in self.rows for row in run), default=at.ROW_CONSTANTS)
        starts = (at.FIRST_ROW, at.FIRST_LOCATOR, at.FIRST_TEST, at.FIRST_QUERY)
        for start, run in zip(starts, self.rows, strict=True):
            image[start] = len(image)
            for _, shape, *constants in run:
                image += [shape, 0, *constants, *[0] * (stride - at.ROW_CONSTANTS - len(constants))]
        if len(image) >= at.CELLS:
            raise InferenceError("too much evidence: the limit is about 1,000,000 observations")
        image[at.END_OF_ROWS], image[at.STRIDE] = len(image), stride
        image.append(-1)
        image[at.INCREMENTAL], image[at.MAY_CYCLE] = self.incremental, self.may_cycle
        image[at.NOW] = image[graph.STEP] = image[graph.PROPOSAL] = 1
        image[graph.QUEUE_HEAD], image[graph.EDGES_TOP] = graph.END, at.EDGES
        return image


class NativeSampler:
    def __init__(self, model: NativeTarget, kernel: linker.Kernel, image: list[int], chain: bool):
        self._model, self._kernel, self._chain = model, kernel, chain
        try:
            pages = mmap.mmap(-1, 8 * at.SIZE, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise InferenceError(f"cannot reserve 2 GB of address space: {error}") from None
        self._w = np.frombuffer(pages, np.int64)
        self._address = self._w.ctypes.data
        self._w[: len(image)] = image
        self._room = (at.SCRATCH - at.SAMPLES) // (2 + len(model.answers))
        self._empty_heap = -1
        self._chores = 0  # work that depends on what this sampler ran before

    @property
    def work(self) -> int:
        return int(self._w[at.WORK] + (0 if self._chain else self._w[at.NOW])) - self._chores

    @property
    def blame(self) -> tuple[int, int]:
        w = self._w
        place = max(0, w[at.CULPRIT] - w[at.FIRST_ROW]) // w[at.STRIDE]
        return int(w[at.FURTHEST]), self._model.observations[place]

    def run(self, engine: Engine, count: int, seed: int) -> Iterator[Samples]:
        w = self._w
        self._kernel.call(rows.attach, self._address, seed)
        if not self._chain:
            w[at.FURTHEST] = w[at.CULPRIT] = 0
        while count > 0:
            if self._empty_heap < 0 or (w[at.HEAP_TOP] != self._empty_heap and not self._chain):
                self._clear_heap()
            w[at.CAPACITY] = capacity = min(count, self._room)
            w[at.RECORDED] = 0
            done = self._kernel.call(engine, self._address, capacity)
            count -= done
            forms = [form for _, form in self._model.answers]
            table = w[at.SAMPLES :][: (2 + len(forms)) * capacity].reshape(-1, capacity)
            weights, densities, *answers = table[:, : w[at.RECORDED]]
            columns = [
                Column(a, partial(self._spell, f)) for a, f in zip(answers, forms, strict=True)
            ]
            yield Samples(weights.view(np.float64), densities, columns, done)

    def snapshot(self) -> Snapshot:
        cells, names = self._watched
        values, kinds = self._w[cells + at.VALUE], self._w[cells + graph.KIND]
        shown = (kinds == at.DENSITY) | (kinds == at.MASS) & ~_may_hold_address(values)
        return dict(compress(zip(names, values.tolist(), strict=True), shown.tolist()))

    @cached_property
    def _watched(self) -> tuple[NDArray[np.int64], list[bytes]]:
        """The cells and names of the latent variables that have the least arguments."""
        cells = self._w[at.LATENTS :][: self._w[graph.LATENT_COUNT]]
        names = self._w[cells[:, None] + np.arange(graph.FAMILY, graph.CELL_WORDS)]
        order = np.lexsort(names.T)
        order = order[~_may_hold_address(names[order]).any(axis=1)][:MAX_WATCHED]
        return cells[order], [name.tobytes() for name in names[order]]

    def _clear_heap(self) -> None:
        w, before = self._w, self.work
        w[at.HEAP : w[at.HEAP_TOP]] = 0
        w[at.BUCKETS], w[at.BUCKET_MASK], w[at.ENTRIES] = at.HEAP, memory.FIRST_BUCKETS - 1, 0
        w[at.HEAP_TOP] = at.HEAP + memory.FIRST_BUCKETS
        w[at.NOW] += not self._chain
        self._kernel.call(rows.clamp_constant_evidence, self._address, 0)
        self._empty_heap = int(w[at.HEAP_TOP])
        self._chores += self.work - before

    def _spell(self, form: Form, word: int) -> str:
        return spell(self._decode(form, word))

    def _decode(self, form: Form, word: int) -> Any:
        match form:
            case _ if word == at.NULL:
                return None
            case "Boolean":
                return bool(word)
            case "Integer":
                return word
            case "Real":
                return struct.unpack("d", struct.pack("q", word))[0]
            case "Timestep":
                return f"@{word}"
            case "String":
                return self._model.strings[word]
            case ("set", element):
                return [self._decode(element, item) for item in self._items(word)]
            case ("tuple", *parts):
                return tuple(map(self._decode, parts, self._items(word)))
            case _:
                return self._object(form[1], word)

    def _items(self, node: int) -> list[int]:
        items = []
        while node > memory.EMPTY:
            items.append(int(self._w[node + memory.KEY]))
            node = int(self._w[node + memory.PARENT])
        return items[::-1]

    def _object(self, of: str, word: int) -> Any:
        if statement := word >> at.STATEMENT_SHIFT:
            values = self._items(word >> at.FIELD_BITS & at.FIELD_MASK)
            origins = zip(self._model.origins[of][statement - 1], values, strict=True)
            history = [(name, self._decode(form, value)) for (name, form), value in origins]
            return (of, *history, (word & at.FIELD_MASK) + 1)
        for fields in self._model.distinct[of]:
            if word < len(symbols := Symbols(*fields)):
                return symbols.spell(word)
            word -= len(symbols)
        return (of, word + 1)


def _may_hold_address(words: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Tuples, sets and objects with origins point into the heap, which differs between worlds."""
    made = (words >> at.STATEMENT_SHIFT > 0) & (words >> at.FIELD_BITS & at.FIELD_MASK >= at.HEAP)
    return made | (words >= at.HEAP) & (words < at.SIZE)

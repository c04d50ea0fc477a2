"""From the words of a native world back to values."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blogc.ir import Matrix, Symbols
from blogc.library.packed import CELLS
from blogc.runtime.native import layout as at
from blogc.runtime.native import memory
from blogc.runtime.target import KINDS, Column, matrix_column

Form = Any
"""A type as data: a built-in's name, ("object", name), ("set", element) or ("tuple", *parts)."""
Words = NDArray[np.int64]


@dataclass(frozen=True)
class Vocabulary:
    distinct: Mapping[str, Sequence[Symbols]]
    origins: Mapping[str, Sequence[Sequence[tuple[str, Form]]]]
    """For each type that has number statements, the origin functions of those that have any."""

    def names(self, of: str) -> list[str]:
        return [symbols.spell(i) for symbols in self.distinct[of] for i in range(len(symbols))]

    def column(self, w: Words, form: Form, words: Words) -> Column:
        if (kind := KINDS.get(form)) not in ("matrix", "array"):
            return Column(words, partial(self.decode, w, form))
        addresses = np.where(words == at.NULL, 0, words)
        shapes = np.where(words == at.NULL, words, w[addresses] << 32 | w[addresses + 1])
        return matrix_column(
            kind,
            shapes,
            lambda chosen, size: w.view(np.float64)[
                words[chosen] + CELLS + np.arange(size)[:, None]
            ],
        )

    def decode(self, w: Words, form: Form, word: int) -> Any:
        match form:
            case _ if word == at.NULL:
                return None
            case "Boolean":
                return bool(word)
            case "Integer" | "NaturalNum":
                return word
            case "Real":
                return struct.unpack("d", struct.pack("q", word))[0]
            case "Timestep":
                return f"@{word}"
            case str():
                rows, columns = w[word : word + CELLS].tolist()
                cells = w[word + CELLS :][: rows * columns]
                if form == "String":
                    return "".join(map(chr, cells.tolist()))
                return Matrix(rows, columns, (cells.view(np.float64) + 0.0).tobytes())
            case ("set", element):
                return [self.decode(w, element, item) for item in items(w, word)]
            case ("tuple", *parts):
                return tuple(map(partial(self.decode, w), parts, items(w, word)))
            case _:
                return self._object(w, form[1], word)

    def _object(self, w: Words, of: str, word: int) -> Any:
        if statement := word >> at.STATEMENT_SHIFT:
            values = items(w, word >> at.FIELD_BITS & at.FIELD_MASK)
            origins = zip(self.origins[of][statement - 1], values, strict=True)
            history = [(name, self.decode(w, form, value)) for (name, form), value in origins]
            return (of, *history, (word & at.FIELD_MASK) + 1)
        for symbols in self.distinct[of]:
            if word < len(symbols):
                return symbols.spell(word)
            word -= len(symbols)
        return (of, word + 1)


def items(w: Words, node: int) -> list[int]:
    """The words of a tuple or a set."""
    words = []
    while node > memory.EMPTY:
        words.append(int(w[node + memory.KEY]))
        node = int(w[node + memory.PARENT])
    return words[::-1]

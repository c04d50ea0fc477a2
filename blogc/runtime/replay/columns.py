"""A query's values from a replayed program, in the form that tallies take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from blogc.runtime.native.blobs import MAX_ANSWER
from blogc.runtime.native.layout import NULL
from blogc.runtime.native.tables import word_of
from blogc.runtime.target import Column, Kind, matrix_column
from blogc.runtime.values import spell
from blogc.runtime.world import Fault


def column(values: Sequence[Any], kind: Kind) -> Column:
    if kind == "label":
        firsts: dict[str, int] = {}
        words = [firsts.setdefault(spell(value), place) for place, value in enumerate(values)]
        return Column(np.array(words, np.int64), values.__getitem__)
    if kind in ("matrix", "array"):
        return _matrices(values, kind)
    encode: Callable[[Any], int] = int if kind == "integer" else lambda x: word_of(float(x))
    words = [NULL if value is None else encode(value) for value in values]
    if kind == "integer" and any(abs(value or 0) > 9 * 10**18 for value in values):
        raise Fault("an answer does not fit an Integer, whose limit is 9e18")
    decode = int if kind == "integer" else lambda word: float(np.int64(word).view(np.float64))
    return Column(np.array(words, np.int64), lambda word: None if word == NULL else decode(word))


def _matrices(values: Sequence[Any], kind: Kind) -> Column:
    arrays = [None if value is None else np.array(value.tolist(), float) for value in values]
    if any(a is not None and a.size > MAX_ANSWER for a in arrays):
        raise Fault(f"a matrix that is queried may have at most {MAX_ANSWER:,} cells")
    shapes = [NULL if a is None else a.shape[0] << 32 | a.shape[1] for a in arrays]
    return matrix_column(
        kind,
        np.array(shapes, np.int64),
        lambda chosen, size: np.reshape([arrays[i] for i in np.flatnonzero(chosen)], (-1, size)).T,
    )

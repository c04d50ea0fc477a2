"""Where a native model keeps things: the cells of its variables, its tables and its strings."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from blogc import ir
from blogc.analysis.cases import cardinality
from blogc.runtime.native import tables
from blogc.runtime.native.layout import DATA, MAX_DENSE_CELLS, NULL

WINDOW_CELLS = 1 << 14  # for a family whose arguments are unbounded


class Storage:
    def __init__(self, program: ir.Program) -> None:
        self._program = program
        self.strings = {"": 0}
        self.words: list[int] = []
        self._tables: dict[tuple[int, ...], int] = {}
        self._numbers = {key: i for i, key in enumerate([*program.families, *program.functions])}
        self._dense: dict[str, tuple[int, list[int]]] = {}
        self._cells = 0

    def number(self, key: str) -> int:
        return self._numbers[key]

    def word(self, const: ir.Const) -> int:
        match const.value:
            case None:
                return NULL
            case str(text):
                return self.strings.setdefault(text, len(self.strings))
            case value:
                return tables.word_of(value) if const.type == ir.REAL else int(value)

    def table(self, words: Sequence[int]) -> int:
        address = self._tables.setdefault(tuple(words), DATA + len(self.words))
        if address == DATA + len(self.words):
            self.words += words
        return address

    def nested_map(self, results: Mapping[tuple[int, ...], int]) -> int:
        """A map from the first key to a map from the second, and so on."""
        groups: dict[int, dict[tuple[int, ...], int]] = {}
        for (first, *rest), result in results.items():
            groups.setdefault(first, {})[tuple(rest)] = result
        inner = {key: g[()] if () in g else self.nested_map(g) for key, g in groups.items()}
        return self.table(tables.pack_map(inner))

    def address(self, family: ir.Family, args: Sequence[str]) -> str:
        """Code for a variable's cell, from the names of its arguments.

        Small arguments index an array, and the rest go to the hash table. Counts with origins are
        always hashed, since their objects find their origins in the table's keys.
        """
        hashed = self.hashed("hashed_cell", family.key, args)
        if family.key not in self._dense:
            self._dense[family.key] = self._cells, (extents := self._extents(family))
            self._cells += math.prod(extents)
        start, extents = self._dense[family.key]
        if 0 in extents:
            return hashed
        strides = [math.prod(extents[i + 1 :]) for i in range(len(args))]
        terms = (arg if by == 1 else f"{by} * {arg}" for arg, by in zip(args, strides, strict=True))
        dense = f"dense_cell({' + '.join([str(start), *terms])})"
        bounds = [
            f"0 <= {arg} < {extent}"
            for arg, extent, param in zip(args, extents, family.params, strict=True)
            if cardinality(self._program, param.type) > extent
        ]
        return f"{dense} if {' and '.join(bounds)} else {hashed}" if bounds else dense

    def hashed(self, finder: str, key: str, args: Sequence[str]) -> str:
        parent = str(-2 - self.number(key))
        *firsts, last = args or ["0"]
        for arg in firsts:
            parent = f"memory.pair(w, {parent}, {arg})"
        return f"{finder}(w, {parent}, {last})"

    def _extents(self, family: ir.Family) -> list[int]:
        sizes = [cardinality(self._program, param.type) for param in family.params]
        finite = math.prod(size for size in sizes if size < math.inf)
        unbounded = sizes.count(math.inf)
        window = int((WINDOW_CELLS / max(finite, 1)) ** (1 / unbounded)) if unbounded else 0
        extents = [int(size) if size < math.inf else window for size in sizes]
        unindexable = any(
            isinstance(p.type, ir.TupleType) or p.type == ir.REAL for p in family.params
        )
        room = (MAX_DENSE_CELLS - len(self._program.families) - self._cells) // 2
        return (
            [0]
            if sizes and (family.origins or unindexable or math.prod(extents) > room)
            else extents
        )

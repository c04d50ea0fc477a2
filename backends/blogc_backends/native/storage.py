"""Where a native model keeps things: the cells of its variables, its tables and its strings."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from blogc import ir
from blogc.analysis.cases import cardinality
from blogc.runtime.native import tables
from blogc.runtime.native.layout import BULK, DATA, MAX_DATA_CELLS, MAX_DENSE_CELLS, NULL

WINDOW_CELLS = 16_411  # for unbounded arguments; odd, so that families use different cache lines
Store = Callable[[Sequence[int]], int]


@dataclass(frozen=True, slots=True)
class _Block:
    """The dense cells of a family, as code. An extent is empty if every value lies below it."""

    start: str
    strides: list[str]
    extents: list[str]


class Storage:
    def __init__(self, program: ir.Program) -> None:
        self._program = program
        self.words: list[int] = []
        self.bulk: list[int] = []
        """Whatever changes with the evidence and the tables. Code holds no address in here."""
        self.blobs: dict[str | ir.Matrix, int] = {}
        self._lookups: dict[ir.Table, str] = {}
        self._tables: dict[tuple[int, ...], int] = {}
        self._numbers = {key: i for i, key in enumerate([*program.families, *program.functions])}
        self._dense: dict[str, _Block | None] = {}
        self._cells = self._data_cells = 0

    def number(self, key: str) -> int:
        return self._numbers[key]

    def word(self, const: ir.Const) -> int:
        return self._word(const.value, self.table)

    def datum(self, value: ir.Value) -> int:
        """The word for a value that only data will hold."""
        return self._word(value, self.data)

    def _word(self, value: ir.Value, store: Store) -> int:
        if isinstance(value, int):
            return int(value)
        if isinstance(value, float):
            return tables.word_of(value)
        if value is not None and value not in self.blobs:
            if isinstance(value, str):
                self.blobs[value] = store([1, len(value), *map(ord, value)])
            else:
                self.blobs[value] = store([value.rows, value.columns, *array("q", value.doubles)])
        return NULL if value is None else self.blobs[value]

    def data(self, words: Sequence[int]) -> int:
        self.bulk += words
        return BULK + len(self.bulk) - len(words)

    def parameter(self, value: int) -> str:
        """Code for a number that can change without changing the code."""
        self.words.append(value)
        return f"w[{DATA + len(self.words) - 1}]"

    def lookup(self, table: ir.Table) -> str:
        """Code for the address of a table's map. A set is the address of a counted list."""
        if table not in self._lookups:
            results = {
                (*map(self.datum, args),): (
                    self.data([len(x), *x]) if isinstance(x, tuple) else self.datum(x)
                )
                for args, x in table.results.items()
            }
            self._lookups[table] = self.parameter(self.nested_map(results, self.data))
        return self._lookups[table]

    def table(self, words: Sequence[int]) -> int:
        address = self._tables.setdefault(tuple(words), DATA + len(self.words))
        if address == DATA + len(self.words):
            self.words += words
        return address

    def nested_map(self, results: Mapping[tuple[int, ...], int], store: Store) -> int:
        """A map from the first key to a map from the second, and so on."""
        if len(next(iter(results), (0,))) == 1:
            return store(tables.pack_map({key: result for (key,), result in results.items()}))
        groups: dict[int, dict[tuple[int, ...], int]] = {}
        for (first, *rest), result in results.items():
            groups.setdefault(first, {})[tuple(rest)] = result
        return store(tables.pack_map({key: self.nested_map(g, store) for key, g in groups.items()}))

    def address(self, family: ir.Family, args: Sequence[str]) -> str:
        """Code for a variable's cell, from the names of its arguments.

        Small arguments index an array, and the rest go to the hash table. Counts with origins are
        always hashed, since their objects find their origins in the table's keys.
        """
        hashed = self.hashed("hashed_cell", family.key, args)
        if family.key not in self._dense:
            self._dense[family.key] = self._block(family)
        if (block := self._dense[family.key]) is None:
            return hashed
        terms = (
            a if by == "1" else f"{by} * {a}" for a, by in zip(args, block.strides, strict=True)
        )
        dense = f"dense_cell({' + '.join([block.start, *terms])})"
        bounds = [f"0 <= {a} < {end}" for a, end in zip(args, block.extents, strict=True) if end]
        return f"{dense} if {' and '.join(bounds)} else {hashed}" if bounds else dense

    def hashed(self, finder: str, key: str, args: Sequence[str]) -> str:
        parent = str(-2 - self.number(key))
        *firsts, last = args or ["0"]
        for arg in firsts:
            parent = f"memory.pair(w, {parent}, {arg})"
        return f"{finder}(w, {parent}, {last})"

    def _block(self, family: ir.Family) -> _Block | None:
        types = [param.type for param in family.params]
        if family.origins or any(of in (ir.REAL, ir.STRING, *ir.MATRICES) for of in types):
            return None
        sizes = [cardinality(self._program, of) for of in types]
        finite = math.prod(size for size in sizes if size < math.inf)
        unbounded = sizes.count(math.inf)
        window = int((WINDOW_CELLS / max(finite, 1)) ** (1 / unbounded)) if unbounded else 0
        extents = [int(size) if size < math.inf else window for size in sizes]
        strides = [math.prod(extents[i + 1 :]) for i in range(len(extents))]
        count = math.prod(extents)
        if any(
            isinstance(of, ir.ObjectType) and self._program.types[of.name].from_data for of in types
        ):
            fits = self._data_cells + count <= MAX_DATA_CELLS
            start = self.parameter(MAX_DENSE_CELLS + self._data_cells)
            self._data_cells += count * fits
            ends = [self.parameter(extent * fits) for extent in extents]
            return _Block(start, [*(self.parameter(by * fits) for by in strides[:-1]), "1"], ends)
        room = (MAX_DENSE_CELLS - len(self._program.families) - self._cells) // 2
        if types and not 0 < count <= room:
            return None
        self._cells += count
        ends = [str(extent) * (size > extent) for size, extent in zip(sizes, extents, strict=True)]
        return _Block(str(self._cells - count), [*map(str, strides)], ends)

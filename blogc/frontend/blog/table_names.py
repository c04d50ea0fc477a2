"""The objects that a table's cells name: declared ones, and those that it brings in."""

from __future__ import annotations

from collections.abc import Callable
from unicodedata import normalize

from blogc import ir
from blogc.diagnostics import did_you_mean
from blogc.frontend.blog.scope import Alias, Scope

MAX_OBJECTS = 5_000_000  # of one type


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold()


class TableNames:
    """The objects of one type, by the names that a table may give them."""

    def __init__(self, scope: Scope, of: ir.ObjectType) -> None:
        self._scope, self._type = scope, of
        self.declared: dict[str, int | Alias] = {**scope.declared_names(of)}
        self.declared |= {name: a for name, a in scope.aliases.items() if a.among.type == of}
        self._open = scope.open_sets.get(of)
        self.aliased = bool(self._open) or Alias in map(type, self.declared.values())
        self._folded: dict[str, list[str]] = {}
        for name in self.declared:
            self._folded.setdefault(_folded(name), []).append(name)
        self._new: dict[str, int | Alias] = {}
        self._new_folded: dict[str, str] = {}
        self._warned_of_case = self._warned_of_new = False

    def find(self, cell: str, warn: Callable[[str, str, str], None], *, drawn: bool) -> int | Alias:
        """A `drawn` name is the value of a random function."""
        text = normalize("NFC", cell)
        if text in self._new:
            return self._new[text]
        folded = _folded(text)
        if alike := [text] if text in self.declared else self._folded.get(folded):
            if len(alike) > 1:
                raise ValueError(f"could be {' or '.join(alike)}")
            return self.declared[alike[0]]
        if len(self._new) >= MAX_OBJECTS:
            raise ValueError(f"is one object too many: a type may have {MAX_OBJECTS:,}")
        other = self._new_folded.setdefault(folded, text)
        if advice := self._doubt(text, drawn):
            self._warned_of_new = True
            warn(cell, f"{text} is not declared, so it is a new {self._type}", advice)
        if other != text and not self._warned_of_case:
            self._warned_of_case = True
            warn(cell, f"{text} and {other} are taken to be different objects", "")
        found: int | Alias
        if self._open:
            self._open.size += 1
            found = Alias(self._open, self._open.size - 1)
            self._scope.aliases.setdefault(text, found)
        else:
            found = self._scope.add_listed(self._type, text)
        self._new[text] = found
        return found

    def _doubt(self, text: str, drawn: bool) -> str:
        """Advice, if a new object is likely to be a mistake."""
        few = len(self._new) < 100 and 0 < len(self.declared) <= 100
        if few and not text[-1].isdigit() and (near := did_you_mean(text, self.declared)):
            return near
        if self._warned_of_new or self._open:
            return ""
        if self._scope.numbers.get(self._type):
            evidence = f"obs {{x for {self._type} x : condition}} = {{...}};"
            return f"it adds to those that #{self._type} makes; to name those, write {evidence}"
        return "declare it with distinct, or mend the cell" if drawn and self.declared else ""

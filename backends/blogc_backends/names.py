"""Python identifiers for source names, and Python literals for source text."""

from __future__ import annotations

import builtins
import json
import keyword
import re
from collections.abc import Hashable, Iterable

_TAKEN = {*keyword.kwlist, *dir(builtins), "l", "I", "O"}


class Names:
    """Gives each key its own identifier: the one wished for, unless that is taken."""

    def __init__(self, reserved: Iterable[str] = (), outer: Names | None = None) -> None:
        self._taken = set(reserved)
        self._outer = outer
        self._given: dict[Hashable, str] = {}
        self._next_number: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._taken or name in (_TAKEN if self._outer is None else self._outer)

    def __getitem__(self, key: Hashable) -> str:
        return self._given[key]

    def name(self, key: Hashable, wish: str) -> str:
        if key not in self._given:
            self._given[key] = self.fresh(wish)
        return self._given[key]

    def fresh(self, wish: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", wish).lstrip("_0123456789")[:60] or "x"
        name = stem if stem not in self else f"{stem}_"
        while name in self:
            self._next_number[stem] = number = self._next_number.get(stem, 1) + 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)

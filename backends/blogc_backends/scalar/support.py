"""The helpers that an emitted program carries: those that it uses, and no others."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cache

from blogc.analysis.graph import reachable
from blogc.library import functions
from blogc.runtime import limits
from blogc_backends.layout import fill


class _Group(Enum):
    """In the order of the file, where the model follows the opening."""

    STANDARD_IMPORT, BACKEND_IMPORT, OPENING, VALUE, FUNCTION = range(5)


@dataclass(frozen=True, slots=True)
class _Helper:
    text: str
    uses: frozenset[str]
    group: _Group


def helper_names(backend: str) -> set[str]:
    return set(_helpers(backend))


def support(backend: str, used: Iterable[str]) -> list[list[str]]:
    """The helpers behind these names, by group."""
    helpers = _helpers(backend)
    graph = {name: helper.uses & helpers.keys() for name, helper in helpers.items()}
    needed = reachable(graph, set(used) & helpers.keys())
    chosen = [helper for name, helper in helpers.items() if name in needed]
    return [[helper.text for helper in chosen if helper.group == group] for group in _Group]


@cache
def _helpers(backend: str) -> dict[str, _Helper]:
    own = _definitions(fill("scalar/support.py.j2", backend=backend))
    shared = _definitions(inspect.getsource(limits)) | _definitions(inspect.getsource(functions))
    copied = {
        entry.compute.__name__ for entry in functions.FUNCTIONS.values() if not entry.operator
    }
    graph = {name: helper.uses & shared.keys() for name, helper in shared.items()}
    wanted = reachable(graph, (copied | vars(limits).keys()) & shared.keys())
    return own | {name: shared[name] for name in shared if name in wanted - own.keys()}


def _definitions(source: str) -> dict[str, _Helper]:
    lines, found = source.splitlines(), {}
    for node in ast.parse(source).body:
        match node:
            case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
                name = alias.asname or alias.name
                of_backend = alias.name.startswith(("jax", "numpy", "pyro", "torch"))
                group = _Group.BACKEND_IMPORT if of_backend else _Group.STANDARD_IMPORT
            case ast.Assign(targets=[ast.Name(id=name)]):
                group = _Group.VALUE
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                group = _Group.FUNCTION
            case _:
                continue
        if name in ("WORLD", "variable"):
            group = _Group.OPENING
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        uses = frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        found[name] = _Helper("\n".join(lines[first - 1 : node.end_lineno]), uses, group)
    return found

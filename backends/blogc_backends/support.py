"""The helpers that an emitted program carries: those that it uses, and no others."""

from __future__ import annotations

import ast
import inspect
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from importlib import resources

from blogc.analysis.graph import reachable
from blogc.library import functions
from blogc.runtime import limits
from blogc_backends.layout import fill
from blogc_backends.printer import Code, call, number

TENSORS = {"pyro": "torch", "numpyro": "jnp"}
COPIED_PLUGINS = ("CharDistrib", "StringEditModel")
TRACE_NODES = ("_INPUT", "_RETURN")  # which Pyro keeps among the sites
SAFE_PROBABILITY = 1e-12  # the backends' own Bernoulli clamps what lies nearer to 0 or 1
SAFE_MEAN = 1000  # of a Poisson count that JAX draws, in single precision
_SCALAR = ("scalar/support", "scalar/vectors", "scalar/plugins")
_TEMPLATES = {
    "scalar": _SCALAR,
    "array": ("array/worlds", "array/values", "array/distributions", "array/matrices", *_SCALAR),
}
"""Of two helpers with one name, a form has the first."""


class _Group(Enum):
    """In the order of the file, where the model follows the opening."""

    STANDARD_IMPORT, BACKEND_IMPORT, OPENING, VALUE, FUNCTION = range(5)


@dataclass(frozen=True, slots=True)
class _Helper:
    text: str
    uses: frozenset[str]
    group: _Group


def root(variance: float) -> Code:
    """A constant's square root, as a number if that is short."""
    short = round(math.sqrt(variance), 6)
    return number(short) if short**2 == variance else call("math.sqrt", number(variance))


def helper_names(backend: str, form: str) -> set[str]:
    return set(_helpers(backend, form))


def support(
    backend: str, form: str, used: Iterable[str], lacks: frozenset[str] = frozenset()
) -> list[list[str]]:
    """The helpers behind these names, by group, without their parts for what a model `lacks`."""
    helpers = _helpers(backend, form, lacks)
    graph = {name: helper.uses & helpers.keys() for name, helper in helpers.items()}
    needed = reachable(graph, set(used) & helpers.keys())
    chosen = [helper for name, helper in helpers.items() if name in needed]
    groups = [[helper.text for helper in chosen if helper.group == group] for group in _Group]
    for imports in groups[:2]:
        imports.sort(key=lambda line: (line.startswith("from"), line))
    return groups


@cache
def _helpers(backend: str, form: str, lacks: frozenset[str] = frozenset()) -> dict[str, _Helper]:
    own: dict[str, _Helper] = {}
    for template in _TEMPLATES[form]:
        for name, helper in _definitions(
            fill(f"{template}.py.j2", backend=backend, lacks=lacks), backend
        ).items():
            own.setdefault(name, helper)
    shared = _definitions(inspect.getsource(limits), backend)
    for module in ("shapes", "functions", "matrices", "strings"):  # two of them would import NumPy
        text = resources.files("blogc.library").joinpath(f"{module}.py").read_text("utf-8")
        shared |= _definitions(text, backend)
    copied = {
        f"matrix_{entry.key}" if entry.on_matrices else entry.compute.__name__
        for entry in functions.FUNCTIONS.values()
        if not entry.operator and entry.key != "to_string"
    }
    copied |= {*vars(limits), *COPIED_PLUGINS, *(name for h in own.values() for name in h.uses)}
    shared = {name: helper for name, helper in shared.items() if name not in own}
    graph = {name: helper.uses & shared.keys() for name, helper in shared.items()}
    wanted = reachable(graph, copied & shared.keys())
    return own | {name: shared[name] for name in shared if name in wanted}


def _definitions(source: str, backend: str) -> dict[str, _Helper]:
    """Without type annotations that name arrays, and with the backend's arrays for `xp`."""
    source = re.sub(
        r"\bxp(?=[.,])", TENSORS[backend], re.sub(r": (Any|Array)\b| -> Array\b", "", source)
    )
    lines, found = source.splitlines(), {}
    for node in ast.parse(source).body:
        match node:
            case ast.ImportFrom(module="numpyro.contrib.control_flow", names=[alias]):
                name, group = alias.name, _Group.BACKEND_IMPORT
            case ast.Import(names=[alias]) | ast.ImportFrom(module="collections", names=[alias]):
                name = alias.asname or alias.name.partition(".")[0]
                of_backend = alias.name.startswith(("jax", "numpy", "pyro", "torch"))
                group = _Group.BACKEND_IMPORT if of_backend else _Group.STANDARD_IMPORT
            case ast.Assign(targets=[ast.Name(id=name)]):
                group = _Group.VALUE
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                group = _Group.FUNCTION
            case _:
                continue
        if name in ("NULL", "WORLD", "variable"):
            group = _Group.OPENING
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        local = {each.id for each in names if isinstance(each.ctx, ast.Store)}
        local |= {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        uses = frozenset(each.id for each in names) - local
        found[name] = _Helper("\n".join(lines[first - 1 : node.end_lineno]), uses, group)
    return found

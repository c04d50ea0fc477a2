"""Compiles a plug-in with the whole of numba, as a C function that native code can call."""

from __future__ import annotations

import ctypes
import inspect
import pickle
import warnings
from collections import namedtuple
from collections.abc import Hashable
from functools import cache
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from blogc.runtime.native import codecs
from blogc.runtime.native.layout import BULK

ADDRESSABLE = 16 * BULK  # at least the words of any world
_BITS = np.random.SFC64().ctypes
_GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
_LIBRARIES = ("numpy", "numba", "scipy")  # whose functions numba knows as they are, or not at all
_entries: dict[Hashable, Any] = {}


def compile_entry(source: str, callee: Any, names: tuple[tuple[str, Any], ...]) -> Any:
    """None if numba cannot compile it."""
    try:
        known: list[Hashable] = [source, names]
        jitted = _jitted(callee, known, {})
        if (key := tuple(known)) not in _entries:
            _entries[key] = None
            _entries[key] = _compile(source, {**dict(names), "callee": jitted})
        return _entries[key]
    except Exception:  # numba has many ways to say that it cannot
        return None


@cache
def _codecs() -> dict[str, Any]:
    space = dict(vars(codecs))
    for name, function in inspect.getmembers(codecs, inspect.isfunction):
        space[name] = numba.njit(FunctionType(function.__code__, space))
    return space


def _compile(source: str, space: dict[str, Any]) -> Any:
    space |= {**_codecs(), "generator": _generator_in}
    exec(source, space)
    entry = numba.njit(space["entry"])

    def guarded(base: Any, frame: int) -> int:
        try:
            entry(numba.carray(base, ADDRESSABLE), frame)
        except Exception:
            return 1
        return 0

    with warnings.catch_warnings(action="ignore"):
        return numba.cfunc(types.int64(types.CPointer(types.int64), types.int64))(guarded)


def _jitted(value: Any, known: list[Hashable], copies: dict[FunctionType, Any]) -> Any:
    """A value for numba, in which each function is a jitted copy.

    numba freezes the variables that a function reads, so their present values are added to `known`.
    """
    if isinstance(value, MethodType):
        fields = {name: _jitted(x, known, copies) for name, x in vars(value.__self__).items()}
        known += fields
        this = namedtuple("Self", fields)(**fields) if fields else None
        method = _jitted(value.__func__, known, copies)
        return numba.njit(lambda *args: method(this, *args))
    if not isinstance(value, FunctionType) or str(value.__module__).startswith(_LIBRARIES):
        plain = isinstance(value, np.ndarray | np.generic | int | float | str | tuple)
        known.append(hash(pickle.dumps(value)) if plain else value if callable(value) else None)
        return value
    if value not in copies:
        known += value, repr(value.__defaults__)
        cells = tuple(CellType() for _ in value.__closure__ or ())
        copy = FunctionType(value.__code__, {}, value.__name__, value.__defaults__, cells)
        copies[value] = numba.njit(boundscheck=True)(copy)
        for cell, old in zip(cells, value.__closure__ or (), strict=True):
            cell.cell_contents = _jitted(old.cell_contents, known, copies)
        for name in sorted(_names(value.__code__) & value.__globals__.keys()):
            copy.__globals__[name] = _jitted(value.__globals__[name], known, copies)
    return copies[value]


def _names(code: CodeType) -> set[str]:
    inner = (part for part in code.co_consts if isinstance(part, CodeType))
    return {"__name__", *code.co_names}.union(*map(_names, inner))


@intrinsic  # type: ignore[untyped-decorator]
def _generator_in(_: Any, w: Any, frame: Any) -> Any:
    """A NumPy generator whose state is the start of the frame."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        bits = cgutils.create_struct_proxy(types.NumPyRandomBitGeneratorType("bit_generator"))
        source = bits(context, builder)
        source.state = builder.ptrtoint(builder.gep(data, [args[1]]), cgutils.intp_t)
        for name in ("next_uint64", "next_uint32", "next_double"):
            address = ctypes.cast(getattr(_BITS, name), ctypes.c_void_p).value
            setattr(source, f"fnptr_{name}", cgutils.intp_t(address))
        generator = cgutils.create_struct_proxy(_GENERATOR)(context, builder)
        generator.bit_generator = source._getvalue()
        return generator._getvalue()

    return _GENERATOR(w, frame), build

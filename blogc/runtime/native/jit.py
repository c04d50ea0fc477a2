"""Compiles a plug-in with the whole of numba, as a C function that native code can call."""

from __future__ import annotations

import ctypes
import inspect
import warnings
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic, is_jitted, register_jitable

from blogc.runtime.native import codecs
from blogc.runtime.native.layout import BULK

ADDRESSABLE = 16 * BULK  # at least the words of any world
_BITS = np.random.SFC64().ctypes
_GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")


@cache
def compile_entry(source: str, callee: Any, names: tuple[tuple[str, Any], ...]) -> Any:
    """None if numba cannot compile it."""
    if not (isinstance(callee, FunctionType) or is_jitted(callee)):
        return None
    space = {**vars(codecs), **dict(names), "generator": _generator_in}
    space["callee"] = callee if is_jitted(callee) else numba.njit(boundscheck=True)(callee)
    exec(source, space)
    _offer_helpers(space["entry"], codecs.__name__)
    if not is_jitted(callee):
        _offer_helpers(callee, callee.__module__)
    entry = numba.njit(space["entry"])

    def guarded(base: Any, frame: int) -> int:
        try:
            entry(numba.carray(base, ADDRESSABLE), frame)
        except Exception:
            return 1
        return 0

    try:
        with warnings.catch_warnings(action="ignore"):
            return numba.cfunc(types.int64(types.CPointer(types.int64), types.int64))(guarded)
    except Exception:  # numba has many ways to say that it cannot
        return None


_offered: set[FunctionType] = set()


def _offer_helpers(function: FunctionType, module: str) -> None:
    """Let numba follow calls to the other functions of a module."""
    for helper in inspect.getclosurevars(function).globals.values():
        own = isinstance(helper, FunctionType) and helper.__module__ == module
        if own and helper not in _offered:
            _offered.add(helper)
            register_jitable(boundscheck=module != codecs.__name__)(helper)
            _offer_helpers(helper, module)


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

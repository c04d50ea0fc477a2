"""Joins a model, a world and an engine into machine code, and keeps the result in the cache.

A repeated run loads that code without importing numba. A new model compiles only its own
functions, since the runtime's are cached one by one.
"""

from __future__ import annotations

import ctypes
import hashlib
import importlib
import marshal
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache as memoised
from functools import reduce
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from blogc import cache
from blogc.runtime import world
from blogc.runtime.native import hooks
from blogc.runtime.native.layout import LINE_SHIFT, MODEL, symbol_of
from blogc.runtime.world import Fault

_DECLARED = re.compile(r'^declare .*? @"([\w.]+:[\w.]+)"', re.MULTILINE)
LARGE_MODEL_CALLS = 600
EXPONENTIAL = "blogc.runtime.native.sums:weight_of"
_LOCK = threading.Lock()


class Kernel:
    """Loaded machine code. Its entries take addresses and integers, and return an integer."""

    def __init__(self, code: bytes, entries: Sequence[Callable[..., Any]]) -> None:
        self._jit = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._jit.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._jit.finalize_object()
        self._entries = {}
        for entry in entries:
            params = [ctypes.c_void_p] * 2 + [ctypes.c_int64] * entry.__code__.co_argcount
            address = self._jit.get_function_address(symbol_of(entry))
            self._entries[entry] = ctypes.CFUNCTYPE(ctypes.c_int32, *params)(address)

    def call(self, entry: Callable[..., Any], *args: int) -> int:
        result, message = ctypes.c_int64(), ctypes.c_char_p()
        status = self._entries[entry](ctypes.byref(result), ctypes.byref(message), *args)
        if status:
            raise Fault((message.value or b"").decode(), status >> LINE_SHIFT)
        return result.value


def link(source: str, kind: ModuleType, entries: Sequence[Callable[..., Any]]) -> Kernel:
    """Compile `entries`, with the hooks bound to a `kind` of world and to a model's `source`."""
    symbols = [symbol_of(entry) for entry in entries]
    name = _digest(_fingerprint(), source, kind.__name__, *symbols) + ".o"
    with _LOCK:
        if (code := cache.load(name)) is None:
            model: dict[str, Any] = {"__name__": MODEL}
            exec(compile(source, "<native>", "exec"), model)
            code = _optimise(_gather(symbols, model, kind), symbols)
            cache.store(name, code)
        return Kernel(code, entries)


def _gather(entries: list[str], model: Mapping[str, Any], kind: ModuleType) -> dict[str, str]:
    """The LLVM assembly of every function that the entries can reach."""
    from blogc.runtime.native.compiler import compile_function

    name = _digest(_fingerprint(), kind.__name__) + ".ll"
    runtime: dict[str, str] = marshal.loads(cache.load(name) or marshal.dumps({}))
    cached = len(runtime)
    modules: dict[str, str] = {}
    pending = list(entries)
    while pending:
        if (symbol := pending.pop()) in modules:
            continue
        function = _resolve(symbol, model, kind)
        if function.__module__ == MODEL:
            located = not function.__name__.startswith("_")
            modules[symbol] = compile_function(function, symbol, located=located)
        else:
            if symbol not in runtime:
                runtime[symbol] = compile_function(function, symbol, located=False)
            modules[symbol] = runtime[symbol]
        pending += _DECLARED.findall(modules[symbol])
    if len(runtime) > cached:
        cache.store(name, marshal.dumps(runtime))
    return modules


def _resolve(symbol: str, model: Mapping[str, Any], kind: ModuleType) -> FunctionType:
    module, name = symbol.split(":")
    function: Any
    if module == MODEL:
        function = model[name]
    elif module in (world.__name__, hooks.__name__):
        function = getattr(kind, name, None) or model[name]
    else:
        function = reduce(getattr, name.split("."), importlib.import_module(module))
    assert isinstance(function, FunctionType)
    return function


def _optimise(modules: Mapping[str, str], entries: list[str]) -> bytes:
    """A large model's functions stay apart, as LLVM's time grows faster than a function's size."""
    own = {symbol for symbol in modules if symbol.startswith(f"{MODEL}:")}
    large = sum(modules[symbol].count(" = call ") for symbol in own) > LARGE_MODEL_CALLS
    machine = _machine()
    texts = [text.replace(" alwaysinline\n", "\n") if large else text for text in modules.values()]
    whole = _joined(texts)
    whole.triple, whole.data_layout = machine.triple, str(machine.target_data)
    for function in whole.functions:
        if not function.is_declaration and function.name not in entries:
            function.linkage = "internal"
            if large and function.name in own:
                function.add_function_attribute("noinline")
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    if large:
        tuning.inlining_threshold = 25
    tuning.loop_unrolling = tuning.slp_vectorization = False
    tuning.loop_vectorization = EXPONENTIAL in modules  # other loops are short
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(whole, builder)
    code: bytes = machine.emit_object(whole)
    return code


def _joined(texts: Sequence[str]) -> Any:
    """In halves, since each join takes time for all that is joined already."""
    if len(texts) == 1:
        return llvm.parse_assembly(texts[0])
    whole = _joined(texts[: len(texts) // 2])
    whole.link_in(_joined(texts[len(texts) // 2 :]))
    return whole


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(cpu, features, codemodel="jitdefault", jit=True)


@memoised
def _fingerprint() -> str:
    """Changes with the processor, and with any code that goes into a kernel."""
    package = Path(cache.__file__).parent
    paths = sorted([*package.glob("library/*.py"), *package.glob("runtime/**/*.py")])
    texts = [path.read_text(encoding="utf-8") for path in paths]
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return _digest(llvmlite.__version__, llvm.get_process_triple(), cpu, features, *texts)


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]

"""One Python function to one LLVM module, through numba's type inference and lowering.

`numba.njit` is not used, for three reasons. It cannot compile mutual recursion. It optimises each
function on its own and again in each caller. And it first loads all of numba's NumPy support,
which takes longer than compiling a small model. Here every function declares its types, and a call
is a reference to a symbol that `linker` resolves. All use of numba's internals is in this file.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from functools import cache
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from llvmlite import ir as llvm
from numba.core import callconv, cgutils, compiler, cpu, funcdesc, lowering, targetconfig, types
from numba.core import ir as numba_ir
from numba.core.datamodel import models, register_default
from numba.core.typed_passes import type_inference_stage
from numba.core.typing import context, mathdecl, signature, templates
from numba.cpython import builtins, iterators, mathimpl, numbers, rangeobj, tupleobj  # noqa: F401

from blogc.library import primitives, variates
from blogc.runtime.native.layout import FAULT, IMPOSSIBLE, LINE_SHIFT, symbol_of
from blogc.runtime.world import Fault, Impossible

I32, I64, I128 = llvm.IntType(32), llvm.IntType(64), llvm.IntType(128)
WORDS = types.CPointer(types.int64)
TYPES = {
    "int": types.int64,
    "float": types.float64,
    "bool": types.boolean,
    "None": types.none,
    "Words": WORDS,
    "World": WORDS,
    "AnyWorld": WORDS,
    "ParticleWorld": WORDS,
    "Reals": types.CPointer(types.float64),
}


def compile_function(function: FunctionType, symbol: str, *, located: bool) -> str:
    """LLVM assembly that defines `symbol`.

    It returns a status: 0, or `FAULT` or `IMPOSSIBLE` with the exception's message left in its
    second argument. A `located` function adds its line to the status of a call that fails.
    """
    target = _target()
    params, result = _signature(function)
    body = compiler.run_frontend(function)
    facts = {"located": located, "named": _bind_names(body)}
    with targetconfig.ConfigStack().enter(compiler.Flags()):
        typed = type_inference_stage(target.typing_context, target, body, params, result)
        descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            body, typed.typemap, result, typed.calltypes, lambda *_, **__: symbol, False, False, ()
        )
        library = SimpleNamespace(create_ir_module=llvm.Module)
        with target.push_code_library(library):
            lower = _Lower(target, library, descriptor, body, metadata=facts)
            lower.lower_normal_function(descriptor)
    for attribute in vars(function).get("attributes", ()):
        lower.function.attributes.add(attribute)
    return str(lower.module)


class _TypingContext(context.BaseContext):  # type: ignore[misc]
    def load_additional_registries(self) -> None:
        self.install_registry(mathdecl.registry)

    def install_registry(self, registry: Any) -> None:
        super().install_registry(_without_attributes(registry))


@cache
def _without_attributes(registry: Any) -> Any:
    """Nothing here has attributes, and typing them would load the rest of numba, and SciPy."""
    lean = templates.Registry()
    lean.functions, lean.globals = list(registry.functions), list(registry.globals)
    return lean


class _TargetContext(cpu.CPUContext):  # type: ignore[misc]
    error_model = callconv.create_error_model("numpy", SimpleNamespace(call_conv=None))

    def load_additional_registries(self) -> None:
        self.install_registry(mathimpl.registry)


@cache
def _target() -> Any:
    target = _TargetContext(_TypingContext())
    target.refresh()
    return target


def _signature(function: Any) -> tuple[tuple[Any, ...], Any]:
    *params, result = (TYPES[name] for name in function.__annotations__.values())
    return tuple(params), result


class _Callee(types.Callable, types.Dummy):  # type: ignore[misc]
    """The numba type of a function that is called by its symbol, or of a primitive."""

    def __init__(self, function: Any) -> None:
        self.function = function
        super().__init__(f"{function.__name__}@{id(function)}")

    def get_call_type(self, _: Any, args: Sequence[Any], __: Any) -> Any:
        args = [types.unliteral(arg) for arg in args]
        if self.function in (min, max):
            common = types.float64 if types.float64 in args else types.int64
            return signature(common, common, common)
        if self.function in (int, bool):
            return signature(TYPES[self.function.__name__], *args)
        if self.function in (primitives.is_possible, primitives.succeeds):
            return signature(types.boolean, args[0], *_signature(args[0].function)[0])
        params, result = _signature(self.function)
        return signature(result, *params) if len(params) == len(args) else None

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), False

    def get_impl_key(self, _: Any) -> Any:
        return self.function


class _Table(types.CPointer):  # type: ignore[misc]
    """The numba type of a global tuple of floats, which becomes a constant array."""

    def __init__(self, values: tuple[float, ...]) -> None:
        self.values = values
        super().__init__(types.float64)

    @property
    def key(self) -> object:
        return self.values


register_default(_Callee)(models.OpaqueModel)
register_default(_Table)(models.PointerModel)


def _bind_names(body: Any) -> dict[str, Any]:
    """Look up `module.name` now, give functions their `_Callee` type, and fix what is raised.

    Returns the value of each temporary that holds a constant.
    """
    constants: dict[str, Any] = {}
    for block in body.blocks.values():
        for place, statement in enumerate(block.body):
            if isinstance(statement, numba_ir.Raise):
                error = body.infer_constant(statement.exception)
                kind, args = error if isinstance(error, tuple) else (error, ())
                block.body[place] = numba_ir.StaticRaise(kind, (*args,), statement.loc)
            elif isinstance(statement, numba_ir.Assign):
                _bind_name(statement, constants)
    return {name: value for name, value in constants.items() if name.startswith("$")}


def _bind_name(assign: Any, constants: dict[str, Any]) -> None:
    source = assign.value
    if isinstance(source, numba_ir.Global | numba_ir.Const):
        value = source.value
    elif getattr(source, "op", None) == "getattr":
        value = getattr(constants[source.value.name], source.attr)
    else:
        return
    constants[assign.target.name] = value
    if isinstance(value, int | float):
        assign.value = numba_ir.Const(value, source.loc, use_literal_type=False)
        return
    if inspect.isfunction(value) or value in (int, bool, min, max):
        value = SimpleNamespace(_numba_type_=_Callee(value))
    elif isinstance(value, tuple):
        value = SimpleNamespace(_numba_type_=_Table(value))
    elif isinstance(value, ModuleType | type) and not _numba_knows(value):
        value = None  # a name space, whose members have been looked up
    assign.value = numba_ir.Global("name", value, source.loc)


def _numba_knows(value: Any) -> bool:
    return value in (float, range, math) or (
        isinstance(value, type) and issubclass(value, Exception)
    )


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_assign(self, ty: Any, inst: Any) -> Any:
        if isinstance(ty, _Callee | types.StringLiteral):
            return self.context.get_constant_null(ty)
        if isinstance(ty, _Table):
            array = llvm.ArrayType(llvm.DoubleType(), len(ty.values))(ty.values)
            table = cgutils.global_constant(
                self.module, self.module.get_unique_name("table"), array
            )
            return self.builder.bitcast(table, llvm.DoubleType().as_pointer())
        return super().lower_assign(ty, inst)

    def lower_getitem(self, resty: Any, _: Any, array: Any, index: Any, __: Any) -> Any:
        load = self.builder.load(self._element(array, index))
        load.set_metadata("tbaa", self._region(array, index))
        return self.context.cast(self.builder, load, self.typeof(array.name).dtype, resty)

    def lower_setitem(self, array: Any, index: Any, value: Any, _: Any) -> None:
        stored = self._cast_var(value, self.typeof(array.name).dtype)
        store = self.builder.store(stored, self._element(array, index))
        store.set_metadata("tbaa", self._region(array, index))

    def _element(self, array: Any, index: Any) -> Any:
        place = self._cast_var(index, types.int64)
        return self.builder.gep(self.loadvar(array.name), [place], inbounds=True)

    def _region(self, array: Any, index: Any) -> Any:
        """Tells LLVM that `w[NAME]`, a word of the header, is never reached by a computed index.

        It can then keep the random generator and the counters in registers.
        """
        named = index.name in self.metadata["named"] and self.typeof(array.name) == WORDS
        tag = self.module.add_metadata
        region = tag(["header" if named else "body", tag(["world"]), I64(0)])
        return tag([region, region, I64(0)])

    def lower_static_raise(self, inst: Any) -> None:
        text = (inst.exc_args or [""])[0].encode() + b"\0"
        message = cgutils.global_constant(
            self.module, self.module.get_unique_name("message"), cgutils.make_bytearray(text)
        )
        slot = self.function.args[1]
        self.builder.store(self.builder.bitcast(message, slot.type.pointee), slot)
        self.builder.ret(I32(IMPOSSIBLE if inst.exc_class is Impossible else FAULT))

    def lower_call(self, resty: Any, expr: Any) -> Any:
        callee = self.typeof(expr.func.name)
        if not isinstance(callee, _Callee):
            return super().lower_call(resty, expr)
        if expr.vararg:  # how Python passes more than 30 arguments
            raise Fault("too many arguments for native code: the limit is 28", self.loc.line)
        called = self.fndesc.calltypes[expr]
        args = [self._cast_var(*pair) for pair in zip(expr.args, called.args, strict=True)]
        result = self._call(callee.function, called, args)
        return self.context.cast(self.builder, result, called.return_type, resty)

    def _call(self, function: Any, called: Any, args: list[Any]) -> Any:
        builder = self.builder
        if function in (int, bool):
            return self.context.cast(builder, args[0], called.args[0], called.return_type)
        if function in (min, max):
            compare = builder.icmp_signed if args[0].type == I64 else builder.fcmp_ordered
            return builder.select(
                compare("<" if function is min else ">", *args[::-1]), *args[::-1]
            )
        if function in _PRIMITIVES:
            return _PRIMITIVES[function](builder, *args)
        if function in (primitives.is_possible, primitives.succeeds):
            status, _ = self._call_symbol(called.args[0].function, args[1:])
            if function is primitives.is_possible:
                self._return_if_set(builder.and_(status, I32(FAULT)), status)
            return builder.icmp_signed("==", status, I32(0))
        status, result = self._call_symbol(function, args)
        self._return_if_set(status, status)
        return result

    def _call_symbol(self, function: FunctionType, args: list[Any]) -> tuple[Any, Any]:
        params, result = _signature(function)
        declared = self.call_conv.get_function_type(result, params)
        callee = cgutils.get_or_insert_function(self.module, declared, symbol_of(function))
        slot = cgutils.alloca_once(self.builder, declared.args[0].pointee)
        packed = self.context.get_arg_packer(params).as_arguments(self.builder, args)
        status = self.builder.call(callee, [slot, self.function.args[1], *packed])
        return status, self.context.get_returned_value(
            self.builder, result, self.builder.load(slot)
        )

    def _return_if_set(self, flag: Any, status: Any) -> None:
        builder = self.builder
        with builder.if_then(builder.icmp_signed("!=", flag, I32(0)), likely=False):
            if self.metadata["located"]:
                unplaced = builder.icmp_signed("==", status, I32(FAULT))
                status = builder.select(unplaced, I32(FAULT | self.loc.line << LINE_SHIFT), status)
            builder.ret(status)


def _wide_product(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, I128), builder.zext(b, I128))
    return builder.trunc(builder.xor(builder.lshr(product, I128(64)), product), I64)


def _call_out(builder: Any, address: Any, w: Any, frame: Any) -> Any:
    function = builder.inttoptr(address, llvm.FunctionType(I64, [w.type, I64]).as_pointer())
    return builder.call(function, [w, frame])


def _select(builder: Any, *args: Any) -> Any:
    choice = builder.select(*args)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


_PRIMITIVES: dict[Any, Callable[..., Any]] = {
    primitives.as_real: lambda builder, word: builder.bitcast(word, llvm.DoubleType()),
    primitives.as_word: lambda builder, real: builder.bitcast(real, I64),
    primitives.select: _select,
    primitives.call_out: _call_out,
    primitives.stack_address: lambda b: b.ptrtoint(cgutils.alloca_once(b, I64), I64),
    variates.wrapping_add: lambda builder, a, b: builder.add(a, b),
    variates.wide_product: _wide_product,
}

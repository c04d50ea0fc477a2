"""Calls of built-in functions and plug-ins, in native code or out of it."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from blogc import ir
from blogc.library import packed
from blogc.library.distributions import DISTRIBUTIONS
from blogc.library.functions import FUNCTIONS
from blogc_backends.layout import Line
from blogc_backends.printer import Code, call

if TYPE_CHECKING:
    from blogc_backends.native.expressions import NativeExpressions

_ON_STRINGS = {"join": "blobs.joined", "is_empty": "blobs.is_empty"}


def form(of: ir.Type) -> Any:
    """A type as data."""
    match of:
        case ir.SetType():
            return "set", form(of.element)
        case ir.TupleType():
            return "tuple", *map(form, of.parts)
        case ir.ObjectType():
            return "object", of.name
        case _:
            return str(of)


class Calls:
    def __init__(self, printer: NativeExpressions) -> None:
        self._printer = printer
        self.outside: dict[tuple[str, str, tuple[Any, ...], Any], int] = {}
        """The number of each call out of native code."""
        self.plugins: dict[str, ir.Plugin] = {}

    def builtin(self, expr: ir.Builtin) -> Code:
        printer, key = self._printer, expr.function
        compute, args = FUNCTIONS[key].compute, map(printer.code, expr.args)
        if key == "row":
            return printer.apart("cells", expr, lambda: self._row(expr))
        if key in _ON_STRINGS:
            return call(_ON_STRINGS[key], "w", *args)
        if FUNCTIONS[key].on_matrices and hasattr(packed, key):
            return call(f"packed.{key}", "w", *args)
        if FUNCTIONS[key].on_matrices or ir.STRING in (expr.type, expr.args[0].type):
            return self._apply("builtin", key, expr)
        if inspect.isfunction(compute):
            return call(f"functions.{compute.__name__}", *args)
        if compute.__module__ == "math":
            return call(f"math.{compute.__name__}", *args)
        return printer.operation(expr)

    def foreign(self, expr: ir.Foreign) -> Code:
        self.plugins[expr.plugin.name] = expr.plugin
        return self._apply("function", expr.plugin.name, expr)

    def draw(self, draw: ir.Draw, site: Sequence[object]) -> Code:
        assert draw.plugin
        self.plugins[name := draw.plugin.name] = draw.plugin
        sampler = self._number("sample", name, draw.args, draw.type)
        self._number("log_density", name, (draw, *draw.args), ir.REAL)
        kind = "DENSITY" if DISTRIBUTIONS[draw.distribution].continuous else "MASS"
        gives, frame = _gives(draw.type), self._frame(draw.args)
        return call("outside.from_plugin", *site, kind, sampler, gives, frame)

    def _apply(self, kind: str, name: str, expr: ir.Builtin | ir.Foreign) -> Code:
        number = self._number(kind, name, expr.args, expr.type)
        word = call("outside.apply", "w", number, _gives(expr.type), self._frame(expr.args))
        return self._printer.typed(word, expr.type)

    def _number(self, kind: str, name: str, args: Sequence[ir.Expr], result: ir.Type) -> int:
        key = kind, name, tuple(form(arg.type) for arg in args), form(result)
        return self.outside.setdefault(key, len(self.outside))

    def _frame(self, args: Sequence[ir.Expr]) -> Code:
        frame = call("outside.frame", "w")
        for arg in args:
            frame = call("sets.append", "w", frame, self._printer.passed(arg))
        return frame

    def _row(self, expr: ir.Builtin) -> list[Line]:
        cells = (
            call("packed.put", "w", "found", *c)
            for c in enumerate(map(self._printer.code, expr.args))
        )
        texts = f"found = packed.reserve(w, 1, {len(expr.args)})", *map(str, cells), "return found"
        return [Line(text, expr.span) for text in texts]


def _gives(of: ir.Type) -> str:
    return f"outside.{'MATRIX' if of in ir.MATRICES else 'STRING' if of == ir.STRING else 'WORD'}"

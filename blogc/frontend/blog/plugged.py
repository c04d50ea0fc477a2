"""Lowers uses of plug-ins, and of the distributions over strings, which are written as plug-ins."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog.conversions import convert, describe
from blogc.frontend.blog.scope import Scope
from blogc.frontend.faults import Fault, counted
from blogc.library import plugins

BUNDLED: dict[str, tuple[ir.Type, ...]] = {
    "CharDistrib": (ir.STRING, ir.REALS, ir.REAL),
    "StringEditModel": (ir.STRING,),
}
_ANNOTATIONS = {"bool": ir.BOOLEAN, "int": ir.INTEGER, "float": ir.REAL, "str": ir.STRING}
_ANNOTATIONS["ndarray"] = ir.MATRIX


def is_distribution(plugin: ir.Plugin) -> bool:
    return hasattr(plugin.code, "log_density")


def bundled_draw(name: str, args: Sequence[ir.Expr], want: ir.Type, span: Span) -> ir.Draw:
    from blogc.library import strings

    if len(args) != len(BUNDLED[name]):
        raise Fault(f"{name} takes {counted(len(BUNDLED[name]), 'parameter')}", span)
    if want is not ir.STRING:
        raise Fault(f"{name} gives a String, but {describe(want)} is needed", span)
    pairs = zip(args, BUNDLED[name], strict=True)
    converted = tuple(convert(arg, of, f"this parameter of {name}") for arg, of in pairs)
    plugin = ir.Plugin(name, getattr(strings, name))
    return ir.Draw(want, "PluggedMass", converted, plugin=plugin, span=span)


def draw(
    scope: Scope, plugin: ir.Plugin, args: Sequence[ir.Expr], want: ir.Type, span: Span
) -> ir.Draw:
    """Its values have the type of the function that draws from it."""
    try:
        sample, log_density = (plugins.method(plugin, name) for name in ("sample", "log_density"))
    except Exception as error:
        raise Fault(plugins.describe(f"{plugin.name}()", error), span) from None
    converted = _arguments(plugin.name, log_density, 1, args, span)
    converted = _arguments(plugin.name, sample, 1, converted, span)
    _check_types(scope, plugin, converted, want, span)
    smooth = want in (ir.REAL, ir.MATRIX, ir.REALS) and not getattr(plugin.code, "discrete", False)
    kind = "PluggedDensity" if smooth else "PluggedMass"
    return ir.Draw(want, kind, converted, plugin=plugin, span=span)


def call(
    scope: Scope, plugin: ir.Plugin, args: Sequence[ir.Expr], declared: ir.Type | None, span: Span
) -> ir.Foreign:
    """Unless the program declares the function, its annotations give its types."""
    converted = _arguments(plugin.name, plugin.code, 0, args, span, typed=declared is None)
    result = declared or _annotated(getattr(plugin.code, "__annotations__", {}).get("return"))
    if result is None:
        help = f"annotate what it returns, or declare it as in: extern Real {plugin.name}(Real x);"
        raise Fault(f"the type of the plug-in function {plugin.name} is not known", span, help)
    _check_types(scope, plugin, converted, result, span)
    return ir.Foreign(result, plugin, converted, span=span)


def _annotated(annotation: object) -> ir.Type | None:
    name = annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    return _ANNOTATIONS.get(name.rpartition(".")[2])


def _arguments(
    name: str,
    function: Callable[..., Any],
    leading: int,
    args: Sequence[ir.Expr],
    span: Span,
    *,
    typed: bool = True,
) -> tuple[ir.Expr, ...]:
    """A whole number becomes a Real where the annotation is `float`."""
    try:
        signature = inspect.signature(function)
        signature.bind(*[None] * leading, *args)
    except ValueError:  # a function written in C may have no signature
        return tuple(args)
    except TypeError as error:
        what = f"{name}.{getattr(function, '__name__', 'method')}" if leading else name
        raise Fault(f"the plug-in {what} cannot be called like this: {error}", span) from None
    types = [_annotated(param.annotation) for param in signature.parameters.values()][leading:]
    return tuple(
        convert(arg, ir.REAL, f"this argument of {name}") if typed and of is ir.REAL else arg
        for arg, of in zip(args, [*types, *[None] * len(args)], strict=False)
    )


def _check_types(
    scope: Scope, plugin: ir.Plugin, args: Sequence[ir.Expr], result: ir.Type, span: Span
) -> None:
    for of in (result, *(arg.type for arg in args)):
        if of is ir.NULL or not isinstance(of, ir.Scalar | ir.ObjectType):
            raise Fault(f"a plug-in cannot take or give {describe(of)}", span)
    if scope.numbers.get(result):
        message = f"{plugin.name} cannot give {describe(result)}, as their number is random"
        raise Fault(message, span, "a plug-in knows only distinct objects, by their names")

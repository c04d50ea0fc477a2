"""Finds the logistic function in a probability, which rounds to 1 where its logit is exact."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from blogc import ir
from blogc.ir.walk import substitute, walk
from blogc_backends.array.statements import Site
from blogc_backends.array.terms import WHEN

_ONE = ir.Const(ir.REAL, 1.0)


def with_logits(site: Site, functions: Mapping[str, ir.Definition]) -> Site:
    if site.law.name != "Bernoulli" or (logit := _logit(site.params[0], functions)) is None:
        return site
    return replace(
        site, law=replace(site.law, template="dist.Bernoulli(logits={0})"), params=(logit,)
    )


def _logit(p: ir.Expr, functions: Mapping[str, ir.Definition]) -> ir.Expr | None:
    """`x`, from `1 / (1 + exp(-x))` or `exp(x) / (1 + exp(x))`, also inside a fixed function."""
    if isinstance(p, ir.Apply):
        function = functions[p.function]
        inner = _logit(function.body, functions)
        if inner is None or any(n == WHEN or isinstance(n, ir.Aggregate) for n in walk(inner)):
            return None
        return substitute(inner, dict(zip(function.params, p.args, strict=False)))
    match _arguments(p, "divide"):
        case (top, ir.Builtin(function="add_real", args=terms)) if _ONE in terms:
            power = terms[terms[0] == _ONE]
            if not (exponent := _arguments(power, "exp")):
                return None
            return exponent[0] if top == power else _negated(exponent[0]) if top == _ONE else None
    return None


def _arguments(expr: ir.Expr, function: str) -> tuple[ir.Expr, ...]:
    match expr:
        case ir.Builtin(function="@calculate", args=(ir.Var(name=name), *args)):
            own = (arg for arg in args if getattr(arg, "function", "") != "@when")
            return tuple(own) if name == f"@{function}" else ()
    return ()


def _negated(x: ir.Expr) -> ir.Expr:
    if isinstance(x, ir.Builtin) and x.function == "negate_real":
        return x.args[0]
    return ir.Builtin(ir.REAL, "negate_real", (x,))

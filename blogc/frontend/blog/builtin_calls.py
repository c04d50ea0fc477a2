"""Chooses the built-in function that a name or an operator means for given arguments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import matrices, sets
from blogc.frontend.blog.conversions import (
    WHOLE,
    builtin,
    convert,
    cost,
    describe,
    is_count_literal,
    unify,
)
from blogc.frontend.faults import Fault, counted, listed
from blogc.library.functions import FUNCTIONS, Function

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

_SPELLED: dict[str, list[Function]] = {}
for _entry in FUNCTIONS.values():
    for _spelling in _entry.spellings:
        _SPELLED.setdefault(_spelling, []).append(_entry)

_AGGREGATES = {op: op for op in ("size", "sum", "min", "max", "mean", "median", "mode")}
_AGGREGATES |= {"count": "size", "iota": "only", "Iota": "only"}
_ON_TIMESTEPS = {"Pred": "prev", "Succ": "next", "Sum": "+", "Diff": "-"}
_ORDERS = {spelling for f in _SPELLED["<"] + _SPELLED[">"] for spelling in f.spellings}
_ORDERS |= {spelling for f in _SPELLED["<="] + _SPELLED[">="] for spelling in f.spellings}


@cache
def names() -> frozenset[str]:
    return frozenset((*_SPELLED, *_AGGREGATES, *matrices.NAMES, "toString"))


def named(context: Context, name: str, args: Sequence[ir.Expr], span: Span) -> ir.Expr:
    if name in matrices.NAMES and (name, len(args)) != ("eye", 2):
        return matrices.call(context, name, args, span)
    if name == "count" and len(args) == 2:
        return sets.aggregate("size", sets.matching(args[0], args[1], span), span)
    if name == "count" and args and args[0].type == ir.SetType(ir.BOOLEAN):
        help = "for the number that are true, write count(set, true)"
        context.report.warn("this counts the false elements too", span, help)
    return call(name, args, span)


def call(spelling: str, args: Sequence[ir.Expr], span: Span) -> ir.Expr:
    types = [arg.type for arg in args]
    if spelling == "sum" and len(args) == 1 and types[0] in ir.MATRICES:
        spelling = "matsum" if types[0] is not ir.MATRIX else "colsum"
    if spelling in _AGGREGATES:
        if len(args) > 1 and spelling in ("min", "max"):
            args = [sets.listing(args, span)]
        if len(args) != 1:
            raise Fault(f"{spelling} takes one argument, a set", span)
        return sets.aggregate(_AGGREGATES[spelling], args[0], span)
    if spelling in ("toInt", "toReal", "toString"):
        if len(args) != 1:
            raise Fault(f"{spelling} takes 1 argument, but is given {len(args)}", span)
        return _conversion(spelling, args[0], span)
    if found := matrices.operation(spelling, args, span):
        return found
    if spelling in _ORDERS and len(args) == 2:
        args = _comparable(args)
    if types[:1] == [ir.TIMESTEP]:
        spelling = _ON_TIMESTEPS.get(spelling, spelling)
    entry = _choose(spelling, args, span)
    converted = (convert(arg, want) for arg, want in zip(args, entry.params, strict=True))
    return builtin(entry.key, *converted, span=span)


def _conversion(spelling: str, arg: ir.Expr, span: Span) -> ir.Expr:
    if spelling == "toString":
        if isinstance(arg.type, ir.SetType | ir.TupleType):
            raise Fault(f"toString cannot be applied to {describe(arg.type)}", span)
        known = arg.type in (ir.STRING, ir.NULL)
        return convert(arg, ir.STRING) if known else builtin("to_string", arg, span=span)
    if arg.type in ir.MATRICES:
        arg = builtin("item", convert(arg, ir.MATRIX), ir.Const(ir.INTEGER, 0), span=span)
    if isinstance(arg.type, ir.ObjectType):
        arg = ir.Position(ir.INTEGER, arg, span=span)
    elif arg.type is ir.STRING:
        arg = builtin("integer_in" if spelling == "toInt" else "number_in", arg, span=span)
    elif arg.type is ir.BOOLEAN:
        arg = builtin("boolean_to_integer", arg, span=span)
    elif arg.type is ir.REAL and spelling == "toInt":
        arg = builtin("truncate", arg, span=span)
    want = ir.INTEGER if spelling == "toInt" else ir.REAL
    return convert(arg, want, f"the argument of {spelling}")


def _comparable(args: Sequence[ir.Expr]) -> Sequence[ir.Expr]:
    """Objects compare by position, and a literal beside a Timestep is one."""
    if any(isinstance(arg.type, ir.ObjectType) for arg in args):
        _, objects = unify(args, "the two sides of a comparison")
        return [ir.Position(ir.INTEGER, arg, span=arg.span) for arg in objects]
    if any(arg.type is ir.TIMESTEP for arg in args):
        return [convert(arg, ir.TIMESTEP) if is_count_literal(arg) else arg for arg in args]
    return args


def _choose(spelling: str, args: Sequence[ir.Expr], span: Span) -> Function:
    entries = [entry for entry in _SPELLED[spelling] if len(entry.params) == len(args)]
    if not entries:
        wanted = counted(len(_SPELLED[spelling][0].params), "argument")
        raise Fault(f"{spelling} takes {wanted}, but is given {len(args)}", span)
    fitting = []
    for entry in entries:
        pairs = list(zip((arg.type for arg in args), entry.params, strict=True))
        if any(cost(have, want) is None for have, want in pairs):
            continue
        # Arithmetic on timesteps loses negative results, so it needs just the types it names.
        exact = all((have is ir.TIMESTEP) == (want is ir.TIMESTEP) for have, want in pairs)
        if exact or ir.TIMESTEP not in entry.params:
            return entry
        fitting.append(entry)
    if fitting:
        return fitting[0]
    given = listed([describe(arg.type) for arg in args], "and")
    help = ""
    if any(arg.type is ir.BOOLEAN for arg in args) and entries[0].params[0] in (*WHOLE, ir.REAL):
        help = "toInt turns a Boolean into 0 or 1"
    raise Fault(f"{spelling} cannot be applied to {given}", span, help)

"""Chooses the built-in function that a name or an operator means for given arguments."""

from __future__ import annotations

from collections.abc import Sequence

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import sets
from blogc.frontend.blog.conversions import (
    WHOLE,
    builtin,
    convert,
    cost,
    describe,
    is_count_literal,
    unify,
)
from blogc.frontend.faults import Fault, counted, listed, unsupported
from blogc.library.functions import FUNCTIONS, Function

_SPELLED: dict[str, list[Function]] = {}
for _entry in FUNCTIONS.values():
    for _spelling in _entry.spellings:
        _SPELLED.setdefault(_spelling, []).append(_entry)

_AGGREGATES = {"size": "size", "sum": "sum", "min": "min", "max": "max"}
_AGGREGATES |= {"iota": "only", "Iota": "only"}
_ON_TIMESTEPS = {"Pred": "prev", "Succ": "next", "Sum": "+", "Diff": "-"}
_ORDERS = {spelling for f in _SPELLED["<"] + _SPELLED[">"] for spelling in f.spellings}
_ORDERS |= {spelling for f in _SPELLED["<="] + _SPELLED[">="] for spelling in f.spellings}

NAMES = frozenset((*_SPELLED, *_AGGREGATES))

_MATRIX_FUNCTIONS = """
    inv transpose det logdet trace eye zeros ones diag repmat hstack vstack numrows numcols getrow
    getcol getrows getcols submat colsum rowsum matsum loadRealMatrix VectorAdd VectorSubtract
    VectorInRect EXPAND toMatrix trans chol pinv diagmat norm cond rank accu as_scalar log_det
    randu randn
"""
UNSUPPORTED = dict.fromkeys(_MATRIX_FUNCTIONS.split(), "functions on matrices")
UNSUPPORTED |= dict.fromkeys(("Concat", "toString"), "operations on strings")


def call(spelling: str, args: Sequence[ir.Expr], span: Span) -> ir.Expr:
    types = [arg.type for arg in args]
    if spelling in _AGGREGATES:
        if len(args) > 1 and spelling in ("min", "max"):
            args = [sets.listing(args, span)]
        if len(args) != 1:
            raise Fault(f"{spelling} takes one argument, a set", span)
        return sets.aggregate(_AGGREGATES[spelling], args[0], span)
    if ir.STRING in types and spelling in ("+", "toInt", "toReal"):
        raise unsupported("operations on strings", span)
    if spelling in ("toInt", "toReal") and len(args) == 1:
        return _conversion(spelling, args[0], span)
    if spelling in _ORDERS and len(args) == 2:
        args = _comparable(args)
    if types[:1] == [ir.TIMESTEP]:
        spelling = _ON_TIMESTEPS.get(spelling, spelling)
    entry = _choose(spelling, args, span)
    converted = (convert(arg, want) for arg, want in zip(args, entry.params, strict=True))
    return builtin(entry.key, *converted, span=span)


def _conversion(spelling: str, arg: ir.Expr, span: Span) -> ir.Expr:
    if isinstance(arg.type, ir.ObjectType):
        arg = ir.Position(ir.INTEGER, arg, span=span)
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

"""Resolves names and calls: variables, objects, the program's functions, then built-ins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span, did_you_mean
from blogc.frontend.blog import builtin_calls, draws, matrices, naming, plugged
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import convert, cost, describe
from blogc.frontend.blog.scope import DIGITS, Named, Signature
from blogc.frontend.faults import AlreadyReported, Fault, counted, listed
from blogc.ir.walk import walk
from blogc.library.functions import CONSTANTS

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

MAX_EXPANSIONS = 200
MAX_INLINED_NODES = 2_000


def name(context: Context, node: s.Name) -> ir.Expr:
    if (value := context.variables.get(node.text)) is not None:
        if isinstance(value, ir.Var):
            return ir.Var(value.type, value.name, span=node.span)
        return value
    return context.scope.object(node) or apply(context, node, [], node.span)


def call(context: Context, node: s.Call) -> ir.Expr:
    name, scope = node.name, context.scope
    if node.brackets is None:
        if not node.args and name.text not in scope.functions and (found := scope.object(name)):
            return found
        return apply(context, name, node.args or [], node.span)
    if name.text in scope.faulty:
        raise AlreadyReported
    if name.text in scope.arrays and node.args is None:
        scope.indexed.add(name.text)
        return _member(scope.arrays[name.text], node)
    if node.args is None and (name.text in context.variables or scope.is_constant(name)):
        return matrices.index(context, context.infer(name), node.brackets, node.span)
    if name.text in context.variables or scope.object(name) or name.text in scope.functions:
        help = "a function's arguments go in parentheses" if name.text in scope.functions else ""
        raise Fault(f"{name.text} cannot be indexed", node.span, help)
    raise _unknown(context, name, node.span)


def _member(named: Named, node: s.Call) -> ir.Const:
    name, count = node.name.text, len(named.symbols)
    match node.brackets:
        case [ir.Const(type=ir.Scalar.INTEGER, value=int(index))]:
            if index < count:
                return ir.Const(named.type, named.start + index, span=node.span)
            help = f"the objects are {name}[0] to {name}[{count - 1}]" if count else ""
            raise Fault(f"there is no object {name}[{index}]", node.span, help)
    help = f"{name}[0] is the name of one object, not an item of an array"
    raise Fault(f"the brackets after {name} must hold one whole number", node.span, help)


def apply(context: Context, name: s.Name, nodes: Sequence[s.Expr | ir.Expr], span: Span) -> ir.Expr:
    """A call, whose arguments may have been lowered already."""
    scope = context.scope
    if name.text in scope.faulty:
        raise AlreadyReported
    declared = scope.functions.get(name.text, [])
    overloads = [f for f in declared if len(f.params) == len(nodes)]
    is_builtin = bool(nodes) and name.text in builtin_calls.names()
    plugin = scope.plugins.get(name.text)
    if plugin and not declared and not plugged.is_distribution(plugin):
        return plugged.call(scope, plugin, _lowered(context, nodes), None, span)
    if not (overloads or is_builtin):
        if not nodes and (found := _named_elsewhere(context, name)):
            return found
        if name.text in CONSTANTS and not nodes:
            return ir.Const(ir.REAL, CONSTANTS[name.text], span=span)
        if not declared or (nodes and draws.is_distribution(scope, name.text)):
            raise _unknown(context, name, span)
        wanted = listed([counted(n, "argument") for n in sorted({len(f.params) for f in declared})])
        help = "declared: " + ", ".join(map(str, declared))
        raise Fault(f"{name.text} takes {wanted}, but is given {len(nodes) or 'none'}", span, help)
    args = _lowered(context, nodes)
    if len(overloads) > 1 or is_builtin:
        chosen = _best(overloads, args, span)
        if chosen is None and is_builtin:
            return builtin_calls.named(context, name.text, args, span)
        if chosen is None:
            given = listed([describe(arg.type) for arg in args], "and")
            help = "declared: " + ", ".join(map(str, declared))
            raise Fault(f"{name.text} cannot be applied to {given}", span, help)
        overloads = [chosen]
    return _use(context, overloads[0], args, span)


def _lowered(context: Context, nodes: Sequence[s.Expr | ir.Expr]) -> list[ir.Expr]:
    return [node if isinstance(node, ir.Expr) else context.infer(node) for node in nodes]


def _named_elsewhere(context: Context, name: s.Name) -> ir.Expr | None:
    """An object that evidence or a table names."""
    if (alias := context.scope.aliases.get(name.text)) is None:
        return context.scope.listed_object(name)
    _refuse_in_fixed(context, name.text, name.span)
    return naming.read(context, alias, name.span)


def _refuse_in_fixed(context: Context, name: str, span: Span) -> None:
    if context.fixed:
        owner = context.fixed.name.text
        message = f"{owner} is fixed, so it cannot use the random function {name}"
        raise Fault(message, span, f"declare {owner} as random")


def _best(overloads: list[Signature], args: Sequence[ir.Expr], span: Span) -> Signature | None:
    ranked: dict[int, list[Signature]] = {}
    for signature in overloads:
        costs = [cost(arg.type, want) for arg, want in zip(args, signature.params, strict=True)]
        if None not in costs:
            ranked.setdefault(sum(filter(None, costs)), []).append(signature)
    if not ranked:
        return None
    best = ranked[min(ranked)]
    if len(best) > 1:
        raise Fault(f"this call could mean {listed([str(f) for f in best])}", span)
    return best[0]


def _use(context: Context, callee: Signature, given: Sequence[ir.Expr], span: Span) -> ir.Expr:
    name = callee.name.text
    args = tuple(
        convert(arg, want, f"{f'argument {place}' if len(given) > 1 else 'the argument'} of {name}")
        for place, (arg, want) in enumerate(zip(given, callee.params, strict=True), 1)
    )
    if callee.role == "random":
        _refuse_in_fixed(context, name, span)
    if callee.role == "origin":
        return ir.Origin(callee.type, callee.key, args[0], span=span)
    if callee.inlined:
        return inline(context, callee, args, span)
    node = ir.Read if callee.role == "random" else ir.Apply
    return node(callee.type, callee.key, args, span=span)


def inline(context: Context, callee: Signature, args: Sequence[ir.Expr], span: Span) -> ir.Expr:
    """The body of a function on sets, with `args` in place of its parameters."""
    if callee.body is None:
        raise AlreadyReported
    if callee in context.inlining:
        raise Fault("a function that takes or gives a set cannot be recursive", span)
    context.expansions.append(callee)
    nodes = [node for arg in args for node in islice(walk(arg), MAX_INLINED_NODES + 1)]
    if len(context.expansions) > MAX_EXPANSIONS or len(nodes) > MAX_INLINED_NODES:
        raise Fault("this use of functions on sets is too large to expand", span)
    inner = context.fork()
    inner.inlining += (callee,)
    inner.fixed = callee if callee.role == "fixed" else context.fixed
    inner.taken |= {
        b.var.name for n in nodes if isinstance(n, ir.Comprehension) for b in n.bindings
    }
    params = zip(callee.variables, args, strict=True)
    inner.variables = {param.name.text: arg for param, arg in params if param.name}
    result = inner.check(callee.body, callee.type, f"the value of {callee.name.text}")
    for arg in reversed(args):  # a null argument gives null
        if not (isinstance(arg.type, ir.SetType) or is_never_null(arg)):
            missing = ir.Equal(ir.BOOLEAN, arg, ir.Const(arg.type, None, span=span), span=span)
            null = ir.Const(result.type, None, span=span)
            result = ir.If(result.type, missing, null, result, span=span)
    return replace(result, span=span)


def is_never_null(expr: ir.Expr) -> bool:
    return isinstance(expr, ir.Var) or (isinstance(expr, ir.Const) and expr.value is not None)


def _unknown(context: Context, name: s.Name, span: Span) -> Exception:
    text, scope = name.text, context.scope
    if draws.is_distribution(scope, text):
        return draws.misplaced(context, name, span)
    if text in builtin_calls.names() and span != name.span:
        return Fault(f"{text} is given no arguments", span)
    if text in context.variables or scope.object(name):
        return Fault(f"{text} is not a function", span)
    if text in ("ListInterp", "TabularInterp"):
        return Fault(f"{text} can only be the whole body of a fixed function", span)
    if text.rstrip(DIGITS) in scope.faulty:
        return AlreadyReported()
    what = "name" if span == name.span else "function or distribution"
    known = [*context.variables, *scope.functions, *islice(scope.objects, 5_000), *scope.arrays]
    known += islice(scope.aliases, 5_000)
    known += (
        [*builtin_calls.names(), *draws.names(), *scope.plugins]
        if span != name.span
        else ["true", "false", "null"]
    )
    help = did_you_mean(text, known)
    named = scope.arrays.get(text) or next((n for n, _ in scope.numbered(text)), None)
    named = named or scope.arrays.get(text.removesuffix("0"))
    if named and len(named.symbols):
        spell = named.symbols.spell
        help = f"the objects are {spell(0)} to {spell(len(named.symbols) - 1)}"
    elif text in scope.types:
        help = f"{text} is a type; its objects are {{x for {text} x}}"
    elif text.lower() in ("true", "false", "null"):
        help = f"did you mean {text.lower()}?"
    elif not help and span != name.span:
        help = "if it is written in Python, name its file with --plugin"
    return Fault(f"unknown {what} {text}", name.span, help)

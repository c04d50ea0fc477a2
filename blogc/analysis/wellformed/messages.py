"""Diagnostics that show a cycle edge by edge."""

from __future__ import annotations

from collections.abc import Sequence

from blogc import ir
from blogc.analysis.wellformed.edges import Edge, by_source
from blogc.analysis.wellformed.refutation import Call, Step
from blogc.analysis.wellformed.terms import Op, Term
from blogc.diagnostics import Diagnostic, Label
from blogc.library.functions import FUNCTIONS

MAX_SHOWN = 12
"""A longer cycle is shown without its middle."""


def refutation(program: ir.Program, steps: list[Step]) -> Diagnostic:
    def spell(call: Call) -> str:
        return _call(_name(program, call.key), [_spell(program, arg) for arg in call.args])

    names = [spell(steps[0].source), *(spell(step.target) for step in steps)]
    labels = [Label(s.edge.span, f"{names[i]} reads {names[i + 1]}") for i, s in enumerate(steps)]
    if steps[0].source.identity == steps[-1].target.identity:
        message = f"cyclic dependency: {_route(names)}"
        hint = "a cycle is allowed if its reads can never all happen in one world; these always do"
    else:
        message = f"endless chain of dependencies: {_route(names)} -> ..."
        hint = "recursion must reach a case that does not recur; these reads always lead to more"
    return Diagnostic(message, labels[0].span, _abridge(labels), hint)


def doubt(program: ir.Program, knot: list[Edge]) -> Diagnostic:
    """A warning that shows one cycle of a knot that was neither ruled out nor confirmed."""
    cycle = _shortest_cycle(knot)
    names = [_head(cycle[0].source), *(_written(program, edge) for edge in cycle)]
    fixed = cycle[0].target in program.functions
    verb = "call" if fixed else "read"
    labels = [
        Label(edge.span, f"{_head(edge.source)} may {verb} {_written(program, edge)}")
        for edge in cycle
    ]
    if any(param.type is ir.INTEGER for edge in cycle for param in edge.source.params):
        hint = "an Integer that counts down needs a floor, such as `n <= 0` in place of `n == 0`"
    else:
        hint = "the model is well defined if, with probability 1, every such chain comes to an end"
    problem = "recursion may not end" if fixed else "dependency may be cyclic or endless"
    message = f"this {problem}: {_route(names)}"
    return Diagnostic(message, labels[0].span, _abridge(labels), hint, warning=True)


def too_large(definition: ir.Definition) -> Diagnostic:
    return Diagnostic(
        f"the cycles through {definition.name} take too much work to check",
        definition.span,
        help="a real cycle is still caught when the model runs",
        warning=True,
    )


def _shortest_cycle(knot: list[Edge]) -> list[Edge]:
    """The shortest way round through the first edge."""
    leaving = by_source(knot)
    arrivals = {knot[0].target: knot[0]}
    queue = [knot[0].target]
    for key in queue:
        for edge in leaving[key]:
            if edge.target not in arrivals:
                arrivals[edge.target] = edge
                queue.append(edge.target)
    cycle = [arrivals[knot[0].source.key]]
    while cycle[-1] is not knot[0]:
        cycle.append(arrivals[cycle[-1].source.key])
    return cycle[::-1]


def _route(names: list[str]) -> str:
    if len(names) > MAX_SHOWN + 1:
        names = [*names[:MAX_SHOWN], f"({len(names) - MAX_SHOWN - 1} more)", names[-1]]
    return " -> ".join(names)


def _abridge(labels: list[Label]) -> tuple[Label, ...]:
    return (*labels[:-1][: MAX_SHOWN - 1], labels[-1])


def _name(program: ir.Program, key: str) -> str:
    return (program.families.get(key) or program.functions[key]).name


def _written(program: ir.Program, edge: Edge) -> str:
    """The read as the source has it, if that is a short call, and else its target's name."""
    name, text = _name(program, edge.target), " ".join(edge.span.text.split())
    return text if text.startswith(f"{name}(") and len(text) <= 40 else name


def _head(definition: ir.Definition) -> str:
    return _call(definition.name, [param.name for param in definition.params])


def _call(name: str, args: Sequence[str]) -> str:
    return f"{name}({', '.join(args)})" if args else name


def _spell(program: ir.Program, term: Term, depth: int = 3) -> str:
    """A term much as the source would have it, with dots for what is deep or intricate."""
    base, offset = term.linear
    if base is not term:
        text = _spell(program, base, depth)
        return f"{text} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else text
    if term.is_const:
        return _constant(program, term)
    if term.op in (Op.SYMBOL, Op.GENERATED) and isinstance(term.label, tuple):
        return str(term.label[0])
    if depth == 0:
        return "..."
    args = [_spell(program, arg, depth - 1) for arg in term.args]
    key = str(term.label)
    match term.op:
        case Op.READ | Op.APPLY:
            return _call(_name(program, key), args)
        case Op.ORIGIN:
            return _call(program.origins[key].name, args)
        case Op.BUILTIN:
            name = (*FUNCTIONS[key].spellings, key)[0]
            if name.isidentifier() or len(args) == 1:
                return _call(name, args)
            return f" {name} ".join(f"({arg})" if " " in arg else arg for arg in args)
        case _:
            return "..."


def _constant(program: ir.Program, term: Term) -> str:
    if term.is_null:
        return "null"
    if isinstance(term.type, ir.ObjectType) and isinstance(term.value, int):
        return program.types[term.type.name].spell(term.value)
    if term.type is ir.BOOLEAN:
        return str(term.value).lower()
    if term.type is ir.STRING:
        return f'"{term.value}"'
    return f"@{term.value}" if term.type is ir.TIMESTEP else str(term.value)

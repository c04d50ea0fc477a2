"""The IR as text, for `blogc compile --emit ir`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import assert_never

from blogc import ir
from blogc.ir.walk import children


def show(program: ir.Program) -> str:
    return "".join(f"{line}\n" for line in _lines(program))


def spell(program: ir.Program, const: ir.Const) -> str:
    match const:
        case ir.Const(type=ir.ObjectType(name=name), value=int(position)):
            return program.types[name].spell(position)
        case ir.Const(type=ir.TIMESTEP, value=int(time)):
            return f"@{time}"
    return str(const.value) if isinstance(const.value, ir.Matrix) else json.dumps(const.value)


def _lines(program: ir.Program) -> Iterator[str]:
    for declared in program.types.values():
        names = [s.spell(0) + f"..{s.spell(len(s) - 1)}" * (len(s) > 1) for s in declared.symbols]
        yield f"type {declared.type}" + f" = {', '.join(names)}" * bool(names)
    for origin in program.origins.values():
        yield f"origin {origin.key}({origin.of}): {origin.type}"
    for keyword, definitions in (("fixed", program.functions), ("random", program.families)):
        for definition in definitions.values():
            params = ", ".join(f"{param.name}: {param.type}" for param in definition.params)
            yield f"{keyword} {definition.key}({params}): {definition.type}"
            yield from _tree(program, definition.body, "  ")
    for observation in program.observations:
        yield _observation(program, observation)
    for query in program.queries:
        yield f"query {_term(program, query.expr)}: {query.expr.type}"


def _observation(program: ir.Program, each: ir.Observation) -> str:
    text = f"observe {_term(program, each.left)} = {_term(program, each.right)}"
    if each.rows:
        text += f" for {', '.join(var.name for var in each.columns)} in {len(each)} rows"
    text += "".join(f" for {b.var.name} in {_term(program, b.source)}" for b in each.bindings)
    return text + f" if {_term(program, each.condition)}" * bool(each.bindings)


def _tree(program: ir.Program, expr: ir.Expr, indent: str) -> Iterator[str]:
    keyword = "if"
    while isinstance(expr, ir.If):
        yield f"{indent}{keyword} {_term(program, expr.test)}"
        yield from _tree(program, expr.then, indent + "  ")
        keyword, expr = "elif", expr.orelse
    if keyword == "elif":
        yield f"{indent}else"
        indent += "  "
    if isinstance(expr, ir.Case):
        yield f"{indent}case {', '.join(_term(program, subject) for subject in expr.subjects)}"
        for keys, result in [*((arm.keys, arm.result) for arm in expr.arms), ((), expr.default)]:
            yield f"{indent}  {', '.join(_term(program, key) for key in keys) or 'default'}"
            yield from _tree(program, result, indent + "    ")
    else:
        yield indent + _term(program, expr)


def _term(program: ir.Program, expr: ir.Expr) -> str:
    parts = [_term(program, child) for child in children(expr)]
    match expr:
        case ir.Const():
            return spell(program, expr)
        case ir.Var():
            return expr.name
        case ir.Fail():
            return f"fail({json.dumps(expr.message)})"
        case ir.Read(family=head) | ir.Aggregate(op=head):
            pass
        case ir.Apply(function=head) | ir.Builtin(function=head) | ir.Origin(function=head):
            pass
        case ir.Draw():
            head = f"~{expr.plugin.name if expr.plugin else expr.distribution}"
        case ir.Foreign():
            head = f"plugin {expr.plugin.name}"
        case ir.Lookup():
            head = f"table of {len(expr.table.results)} rows"
        case ir.Pick():
            head = "pick"
        case ir.Collection():
            return ("{%s}" if isinstance(expr.type, ir.SetType) else "[%s]") % ", ".join(parts)
        case ir.Objects(type=of):
            pins = [f"{pin.origin} = {part}" for pin, part in zip(expr.pins, parts, strict=True)]
            head, parts = "objects", [str(getattr(of, "element", of)), *pins]
        case ir.Comprehension():
            loops = (
                f"for {b.var.name} in {part}" for b, part in zip(expr.bindings, parts, strict=False)
            )
            return f"{{{parts[-1]} {' '.join(loops)} if {parts[-2]}}}"
        case ir.Case():
            keys = [", ".join(_term(program, key) for key in arm.keys) for arm in expr.arms]
            labels = [""] * len(expr.subjects) + [f"{key} -> " for key in [*keys, "default"]]
            head, parts = "case", [a + b for a, b in zip(labels, parts, strict=True)]
        case ir.Position() | ir.Equal() | ir.Not() | ir.And() | ir.Or() | ir.If() | ir.Range():
            head = type(expr).__name__.lower()
        case _:
            assert_never(expr)
    return f"{head}({', '.join(parts)})"

"""The function `model`, which applies the evidence and answers the queries."""

from __future__ import annotations

from blogc import ir
from blogc.analysis.objects import TRUE
from blogc.analysis.plan import Evidence
from blogc_backends.layout import Line, indented
from blogc_backends.names import quoted
from blogc_backends.printer import Binds, Code, call
from blogc_backends.scalar.expressions import ScalarExpressions

_DOCSTRING = '"""Draw one world, weigh it by the evidence, and return the queries\' values."""'


def model(printer: ScalarExpressions) -> list[list[Line]]:
    lines = [Line("WORLD.clear()")]
    if printer.plan.evidence:
        lines = [Line("new_world()"), *_observations(printer, ""), Line("weigh_evidence()")]
    answers = _answers(printer, "")
    lines += [Line("return {"), *indented(answers), Line("}")] if answers else [Line("return {}")]
    return [[Line("def model():"), *indented([Line(_DOCSTRING), *lines])]]


def staged_model(printer: ScalarExpressions) -> list[list[Line]]:
    """With the evidence and the queries apart, for a particle filter to take one by one."""
    purpose = Line('"""Each observation as a function, so that a filter can make them in turn."""')
    observations = _observations(printer, "yield lambda") or [Line("yield from ()")]
    body = [
        _DOCSTRING,
        "new_world()",
        "for observation in evidence():",
        "    observation()",
        "weigh_evidence()",
        "return {text: query() for text, query in QUERIES.items()}",
    ]
    return [
        [Line("def evidence():"), *indented([purpose, *observations])],
        [Line("QUERIES = {"), *indented(_answers(printer, "lambda: ")), Line("}")],
        [Line("def model():"), *indented(map(Line, body))],
    ]


def _observations(printer: ScalarExpressions, deferred: str) -> list[Line]:
    lines = []
    for each in printer.plan.evidence:
        with printer.function():
            columns, rows = each.observation.columns, each.observation.rows
            names = [printer.variable(var) for var in columns]
            bound = f" {', '.join(f'{name}={name}' for name in names)}".rstrip()
            statement = f"{deferred}{bound}: " * bool(deferred) + str(
                _observe(printer, each, bound)
            )
            if rows is None:
                lines.append(Line(statement, each.span))
                continue
            wish = getattr(each.clamp, "family", "observed")
            table = printer.listed(f"{wish}_rows", [var.type for var in columns], rows.values)
            loop = f"for {', '.join(names)} in {table}:"
            lines += [Line(loop, each.span), *indented([Line(statement, each.span)])]
    return lines


def _observe(printer: ScalarExpressions, evidence: Evidence, bound: str) -> Code:
    if (clamp := evidence.clamp) is None:
        return call("require", f"lambda{bound}: {printer.test(evidence.test)}")
    function, args = printer.names[clamp.family], [*map(printer.code, clamp.args)]
    value = printer.code(clamp.value)
    if clamp.bindings or clamp.condition != TRUE:
        loops = printer.loops(clamp.bindings) or " for _ in [0]"
        test = f" if {printer.test(clamp.condition).within(Binds.OR)}" * (clamp.condition != TRUE)
        row = ", ".join(map(str, (*args, value)))
        made = call("observe_each", function, f"([{row}]{loops}{test})")
    else:
        made = call("observe", function, *args, f"value={value}")
    if evidence.is_clamp:
        return made
    return call(
        "observe_to_meet", f"lambda{bound}: {printer.test(evidence.test)}", f"lambda: {made}"
    )


def _answers(printer: ScalarExpressions, deferred: str) -> list[Line]:
    queries = {query.text: query.expr for query in printer.program.queries}
    with printer.function():
        return [
            Line(f"{quoted(text)}: {deferred}{_answer(printer.code(expr), expr.type)},", expr.span)
            for text, expr in queries.items()
        ]


def _answer(code: Code, of: ir.Type) -> Code:
    """Inside a set or tuple, numbers are plain ones. Timesteps and matrices are spelled."""
    match of:
        case ir.TIMESTEP:
            return call("timestep", code)
        case ir.SetType() | ir.TupleType() if _needs_shaping(of):
            return call("shaped", code, repr(_shape(of)))
        case _:
            return code


def _needs_shaping(of: ir.Type) -> bool:
    match of:
        case ir.SetType():
            return _needs_shaping(of.element)
        case ir.TupleType():
            return any(map(_needs_shaping, of.parts))
        case _:
            return of in (ir.TIMESTEP, ir.REAL, *ir.MATRICES)


def _shape(of: ir.Type) -> object:
    match of:
        case ir.SetType():
            return [_shape(of.element)]
        case ir.TupleType():
            return tuple(map(_shape, of.parts))
        case _:
            return str(ir.MATRIX if of in ir.MATRICES else of)

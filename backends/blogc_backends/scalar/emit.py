"""A whole Pyro or NumPyro program."""

from __future__ import annotations

from pathlib import PurePath

from blogc import ir
from blogc.analysis.plan import Evidence, Plan
from blogc.diagnostics import printable
from blogc.runtime.target import Kind
from blogc_backends.layout import Emitted, Line, fit, identifiers, indented, render, separated
from blogc_backends.names import quoted
from blogc_backends.printer import Code, call
from blogc_backends.scalar.statements import ScalarStatements
from blogc_backends.scalar.support import helper_names, support

_RESERVED = {"found", "index", "made", "model", "odds", "prior", "run", "size_before"}


def emit(plan: Plan, backend: str) -> Emitted:
    program = plan.program
    printer = ScalarStatements(plan, backend, _RESERVED | helper_names(backend))
    definitions = [*program.functions.values(), *program.families.values()]
    blocks = [(origin.span, printer.origin(origin)) for origin in program.origins.values()]
    blocks += [
        (d.span, printer.family(d) if isinstance(d, ir.Family) else printer.fixed(d))
        for d in definitions
    ]
    model = _model(printer)

    # A listing follows the last number statement of its type, or else the distinct objects.
    listers, done = [], 0
    while done < len(printer.listings):
        wanted = list(printer.listings)[done]
        statements = program.number_statements(wanted.of)
        if statements:
            blocks.append((statements[-1].span, printer.lister(wanted)))
        else:
            listers.append(printer.lister(wanted))
        done += 1
    spans = [*(t.span for t in program.types.values()), *(d.span for d in definitions)]
    files = list(dict.fromkeys(span.source.name for span in spans))
    order = {name: place for place, name in enumerate(files)}
    blocks.sort(key=lambda block: (order.get(block[0].source.name, 0), block[0].start))

    symbols = [printer.symbols(declared) for declared in program.types.values()]
    constants = [line for block in symbols if block for line in (Line(), *block)][1:]
    body = separated(
        [constants, *listers, *(lines for _, lines in blocks), *printer.helpers, model]
    )
    used = identifiers(body) | {"torch" if backend == "pyro" else "numpyro"}
    kinds = ", ".join(
        f"{quoted(text)}: {quoted(kind)}" for text, kind in dict(query_kinds(program)).items()
    )
    return render(
        "scalar/program.py.j2",
        body,
        backend=backend,
        files=", ".join(_docstring_safe(PurePath(name).name) for name in files),
        support=support(backend, used | ({"sys"} if plan.recursive else set())),
        recursive=bool(plan.recursive),
        main="\n".join(fit(f"    run(model, {quoted(backend)}, {{{kinds}}})")),
    )


def query_kinds(program: ir.Program) -> list[tuple[str, Kind]]:
    kinds: dict[ir.Type, Kind] = {ir.REAL: "real", ir.INTEGER: "integer", ir.NATURAL: "integer"}
    return [(query.text, kinds.get(query.expr.type, "label")) for query in program.queries]


def _model(printer: ScalarStatements) -> list[Line]:
    with printer.function():
        lines = [Line("WORLD.clear()")]
        if printer.plan.evidence:
            lines = [Line("new_world()")]
            lines += (Line(str(_observe(printer, e)), e.span) for e in printer.plan.evidence)
            lines.append(Line("weigh_evidence()"))
        answers = [
            Line(
                f"{quoted(text)}: {_answer(printer.code(query.expr), query.expr.type)},",
                query.expr.span,
            )
            for text, query in {query.text: query for query in printer.program.queries}.items()
        ]
        lines += (
            [Line("return {"), *indented(answers), Line("}")] if answers else [Line("return {}")]
        )
    docstring = Line(
        '"""Draw one world, weigh it by the evidence, and return the queries\' values."""'
    )
    return [Line("def model():"), *indented([docstring, *lines])]


def _observe(printer: ScalarStatements, evidence: Evidence) -> Code:
    if (clamp := evidence.clamp) is None:
        return call("require", f"lambda: {printer.test(evidence.test)}")
    args = map(printer.code, clamp.args)
    return call("observe", printer.names[clamp.family], *args, f"value={printer.code(clamp.value)}")


def _answer(code: Code, of: ir.Type) -> Code:
    """Inside a set or tuple, numbers are plain ones. Timesteps are spelled."""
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
            return of in (ir.TIMESTEP, ir.REAL)


def _shape(of: ir.Type) -> object:
    match of:
        case ir.SetType():
            return [_shape(of.element)]
        case ir.TupleType():
            return tuple(map(_shape, of.parts))
        case _:
            return str(of)


def _docstring_safe(name: str) -> str:
    return printable(name).replace("\\", "/").replace('"', "'")[:60]

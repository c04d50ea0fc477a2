"""A whole Pyro or NumPyro program."""

from __future__ import annotations

import textwrap
from dataclasses import replace

from blogc import ir
from blogc.analysis.plan import Plan
from blogc.analysis.stages import Stages
from blogc.library import plugins
from blogc.runtime.target import KINDS, Kind
from blogc_backends.layout import (
    INDENT,
    Emitted,
    Line,
    data_lines,
    fit,
    identifiers,
    in_source_order,
    paragraph,
    render,
    separated,
    source_names,
)
from blogc_backends.names import quoted
from blogc_backends.scalar import evidence
from blogc_backends.scalar.statements import ScalarStatements
from blogc_backends.support import helper_names, support

_RESERVED = {"found", "index", "made", "model", "odds", "prior", "run", "size_before"}
_RESERVED |= {"QUERIES", "evidence", "observation", "stages"}


def emit(plan: Plan, backend: str, stages: Stages | None, why: str) -> Emitted:
    """With `stages`, the program can also be run by a particle filter."""
    program = plan.program
    printer = ScalarStatements(plan, backend, _RESERVED | helper_names(backend, "scalar"))
    definitions = [*program.functions.values(), *program.families.values()]
    blocks = [(origin.span, printer.origin(origin)) for origin in program.origins.values()]
    blocks += [
        (d.span, printer.family(d) if isinstance(d, ir.Family) else printer.fixed(d))
        for d in definitions
    ]
    model = (evidence.staged_model if stages else evidence.model)(printer)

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

    symbols = [printer.symbols(declared) for declared in program.types.values()]
    constants = [line for block in symbols if block for line in (Line(), *block)][1:]
    body = separated(
        [constants, *listers, *in_source_order(program, blocks), *printer.helpers, *model]
    )
    loads = {name: (_loading(p, name), p.code) for p, name in printer.plugins.items()}
    beside = [*(line for line, _ in loads.values()), *(block[0] for block in printer.data)]
    used = identifiers([*body, *map(Line, beside)]) | {"torch" if backend == "pyro" else "numpyro"}
    kinds = ", ".join(
        f"{quoted(text)}: {quoted(kind)}" for text, kind in dict(query_kinds(program)).items()
    )
    main = fit(f"    run(model, {quoted(backend)}, {{{kinds}}}{', stages' * bool(stages)})")
    if stages:
        main[:0] = textwrap.indent("stages = " + "\n".join(data_lines(vars(stages))), INDENT).split(
            "\n"
        )
    emitted = render(
        "scalar/program.py.j2",
        body,
        "".join("\n" + "\n".join(block) + "\n" for block in printer.data).rstrip(),
        plugins=[line for line, _ in loads.values()],
        backend=backend,
        files=source_names(program),
        why=paragraph(why),
        support=support(backend, "scalar", used | ({"sys"} if plan.recursive else set())),
        recursive=bool(plan.recursive),
        main="\n".join(main),
    )
    return replace(
        emitted, plugins=loads, names={key: printer.names[key] for key in program.families}
    )


def query_kinds(program: ir.Program) -> list[tuple[str, Kind]]:
    return [(query.text, KINDS.get(str(query.expr.type), "label")) for query in program.queries]


def _loading(plugin: ir.Plugin, name: str) -> str:
    path, module, attribute = plugins.origin(plugin)
    source = (
        f"plugin_file({quoted(path)})" if path else f"importlib.import_module({quoted(module)})"
    )
    return f"{name} = {source}.{attribute}" if attribute.isidentifier() else f"{name} = None"

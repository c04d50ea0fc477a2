"""A whole native program."""

from __future__ import annotations

from typing import Any

from blogc import ir
from blogc.analysis.graph import reachable, symbol_graph, uses
from blogc.analysis.plan import Plan
from blogc.analysis.stages import stages
from blogc.library import plugins
from blogc.runtime import world
from blogc.runtime.native import hooks, layout
from blogc_backends.layout import (
    Emitted,
    Line,
    data_lines,
    fill,
    identifiers,
    indented,
    render,
    separated,
)
from blogc_backends.names import quoted
from blogc_backends.native.calls import form
from blogc_backends.native.expressions import header
from blogc_backends.native.families import NativeFamilies
from blogc_backends.native.rows import Rows

_RESERVED = {
    *(name for module in (hooks, layout, world) for name in vars(module)),
    *("distributions", "functions", "limits", "math", "memory", "sets", "sites", "tables"),
    *("blobs", "find", "outside", "packed", "vectors"),
    *("arg_a", "arg_b", "arg_c", "as_real", "as_word", "cell", "family", "found", "made"),
    *(
        "mark",
        "mark_size",
        "row",
        "run_native",
        "shape",
        "table",
        "w",
        "inline",
        "count",
        "place",
        "rows",
    ),
}


def emit(plan: Plan, *, proved: bool) -> tuple[Emitted, dict[str, Any]]:
    """The code, and the other fields of its `NativeTarget`."""
    program = plan.program
    printer = NativeFamilies(plan, _RESERVED)
    roots = [*(e.test for e in plan.evidence), *(query.expr for query in program.queries)]
    used = reachable(symbol_graph(program), {key for root in roots for key in uses(program, root)})
    families = [family for key, family in program.families.items() if key in used]
    blocks = [printer.fixed(function) for key, function in program.functions.items() if key in used]
    blocks += (block for family in families for block in printer.family(family))
    rows = Rows(printer)
    blocks += rows.functions()
    dispatch = [line for family in families for line in printer.dispatch(family)]
    evaluate = header("evaluate", ["family", "arg_a", "arg_b", "arg_c"])
    blocks.append([evaluate, *indented([*dispatch, Line("return 0")])])

    body = separated([*printer.helpers, *blocks])
    sites = fill("native/sites.py.j2", sites=printer.sites, quoted=quoted).splitlines()
    body = [*map(Line, sites), *body]
    code = render("native/program.py.j2", body, used=identifiers(body))
    storage = printer.storage
    data = {
        **rows.store(),
        "constants": storage.data([len(storage.blobs), *storage.blobs.values()])
        * bool(storage.blobs),
        "tables": storage.words,
        "bulk": storage.bulk,
        "answers": [(query.text, form(query.expr.type)) for query in program.queries],
        "distinct": {
            name: [(s.name, s.count, s.classic, s.names) for s in declared.symbols]
            for name, declared in program.types.items()
        },
        "origins": {
            name: [
                [(program.origins[key].name, form(program.origins[key].type)) for key in s.origins]
                for s in statements
                if s.origins
            ]
            for name, declared in program.types.items()
            if (statements := program.number_statements(declared.type))
        },
        "families": list(program.families),
        "calls": list(printer.calls.outside),
        "plugins": printer.calls.plugins,
        "staging": vars(stages(plan)),
        "incremental": not plan.order_matters,
        "may_cycle": not proved,
    }
    return code, data


def standalone(code: Emitted, data: dict[str, Any]) -> str:
    """The program as a file that can be run."""
    text = "\n".join(data_lines(data, _leaf))
    return code.source + fill("native/main.py.j2", data=text, plugins=data["plugins"])


def _leaf(value: object) -> str:
    return (
        f"find{(value.name, *plugins.origin(value))!r}"
        if isinstance(value, ir.Plugin)
        else repr(value)
    )

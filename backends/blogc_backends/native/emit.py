"""A whole native program."""

from __future__ import annotations

import pprint
from typing import Any

from blogc import ir
from blogc.analysis.graph import reachable, symbol_graph, uses
from blogc.analysis.plan import Plan
from blogc.runtime import world
from blogc.runtime.native import hooks, layout
from blogc_backends.layout import Emitted, Line, fill, identifiers, indented, render, separated
from blogc_backends.names import quoted
from blogc_backends.native.expressions import header
from blogc_backends.native.families import NativeFamilies
from blogc_backends.native.rows import Rows

_RESERVED = {
    *(name for module in (hooks, layout, world) for name in vars(module)),
    *("distributions", "functions", "limits", "math", "memory", "sets", "sites", "tables"),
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
    data = {
        "tables": printer.storage.words,
        "rows": rows.runs,
        "answers": [(query.text, _form(query.expr.type)) for query in program.queries],
        "distinct": {
            name: [(s.name, s.count, s.classic) for s in declared.symbols]
            for name, declared in program.types.items()
        },
        "origins": {
            name: [
                [(program.origins[key].name, _form(program.origins[key].type)) for key in s.origins]
                for s in program.number_statements(declared.type)
                if s.origins
            ]
            for name, declared in program.types.items()
        },
        "strings": list(printer.storage.strings),
        "incremental": not plan.order_matters,
        "may_cycle": not proved,
    }
    return code, data


class _Unbroken(str):
    """A string that `pprint` leaves in one piece, however long."""

    def __repr__(self) -> str:
        return repr(str(self))


def standalone(code: Emitted, data: dict[str, Any]) -> str:
    """The program as a file that can be run."""
    texts = {
        "answers": [(_Unbroken(text), form) for text, form in data["answers"]],
        "strings": [*map(_Unbroken, data["strings"])],
    }
    literal = pprint.pformat(data | texts, width=100, compact=True, sort_dicts=False)
    return code.source + fill("native/main.py.j2", data=literal)


def _form(of: ir.Type) -> Any:
    match of:
        case ir.SetType():
            return "set", _form(of.element)
        case ir.TupleType():
            return "tuple", *map(_form, of.parts)
        case ir.ObjectType():
            return "object", of.name
        case _:
            return str(ir.INTEGER if of == ir.NATURAL else of)

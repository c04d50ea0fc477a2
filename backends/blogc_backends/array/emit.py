"""A whole Pyro or NumPyro program in the array form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from blogc import ir
from blogc.runtime.target import KINDS
from blogc_backends.array import terms
from blogc_backends.array.fills import Fill
from blogc_backends.array.functions import OWN_SITES, ArrayFunctions
from blogc_backends.array.lowering import Arrays, Block
from blogc_backends.array.suitability import refusals
from blogc_backends.layout import (
    WIDTH,
    Emitted,
    Line,
    fit,
    identifiers,
    in_source_order,
    indented,
    literal,
    paragraph,
    render,
    separated,
    source_names,
)
from blogc_backends.names import quoted
from blogc_backends.printer import call
from blogc_backends.support import helper_names, support

_RESERVED = {
    "CAPACITY",
    "QUERIES",
    "REFUSALS",
    "STRINGS",
    "answers",
    "capacity",
    "made",
    "model",
    "prior",
    "run_arrays",
}
_DOCSTRING = (
    '"""Draw every array, weigh the world by the evidence, and return the queries\' values."""'
)


def emit(arrays: Arrays, backend: str, why: str) -> Emitted:
    printer = ArrayFunctions(arrays, backend, _RESERVED | helper_names(backend, "array"))
    program = printer.program
    blocks = [
        (fill.statement.family.span, printer.statement(fill, in_loop=block.is_loop))
        for block in arrays.blocks
        for fill in block.fills
    ]
    model = _model(printer)
    for function in arrays.functions.values():
        if not isinstance(function.body, ir.Const) or function.type in ir.MATRICES:
            blocks.append((function.span, printer.fixed(function)))
    origins = [program.origins[key] for key in printer.origins]
    blocks += ((origin.span, printer.origin(origin)) for origin in origins)
    types = {query.text: query.expr.type for query in program.queries}
    queries = [f"{quoted(text)}: {_kind(printer, of)}" for text, of in types.items()]
    axes, bulk = [*_axes(printer)], printer.data
    short = f"QUERIES = {{{', '.join(queries)}}}"
    ending = [
        *axes,
        *bulk,
        [short] if len(short) <= WIDTH else literal("QUERIES = {", queries, "}"),
    ]
    if printer.strings:
        ending.insert(0, literal("STRINGS = [", map(quoted, printer.strings), "]"))
    body = separated(
        [_constants(printer), *in_source_order(program, blocks), *printer.helpers, *model]
    )
    beside = (Line(line) for block in ending for line in (block[:1] if block in bulk else block))
    used = identifiers([*body, *beside]) | {"NULL", "torch" if backend == "pyro" else "numpyro"}
    refused = {method: reason.message for method, reason in refusals(arrays, backend).items()}
    needed = {fill.statement.family.key for fill in arrays.fills}
    left_out = [family.name for key, family in program.families.items() if key not in needed]
    emitted = render(
        "array/program.py.j2",
        body,
        "".join("\n" + "\n".join(block) + "\n" for block in ending).rstrip(),
        backend=backend,
        files=source_names(program),
        why=paragraph(
            why + f" It leaves out {', '.join(left_out)}, which nothing needs." * bool(left_out)
        ),
        open=bool(arrays.capacity),
        support=support(backend, "array", used, _lacking(arrays)),
        refusals="\n    ".join(
            [
                "{",
                *(f"    {quoted(method)}: {quoted(why)}," for method, why in refused.items()),
                "}",
            ]
        ),
    )
    return replace(emitted, names={key: printer.names[key] for key in program.families})


def _lacking(arrays: Arrays) -> frozenset[str]:
    fills = arrays.fills
    features = {
        "counts": arrays.capacity,
        "given": any(fill.given or fill.observable for fill in fills),
        "loops": any(block.is_loop for block in arrays.blocks),
        "rounds": any(block.in_rounds for block in arrays.blocks),
        "rows": any(fill.unobserved for fill in fills),
        "matrices": any(fill.shape for fill in fills),
    }
    return frozenset(feature for feature, present in features.items() if not present)


def _constants(printer: ArrayFunctions) -> list[Line]:
    lines = []
    families = printer.program.families
    if capacity := printer.arrays.capacity:
        slots = (f"{quoted(printer.site_name(families[key]))}: {n}" for key, n in capacity.items())
        lines += ["# The slots for each count's objects.", f"CAPACITY = {{{', '.join(slots)}}}"]
    for declared in printer.program.types.values():
        start, own = 0, []
        for symbols in declared.symbols:
            if name := printer.constants.get((declared.type, symbols)):
                ends = [start] * bool(start) + [start + len(symbols)]
                own.append(f"{name} = {start if symbols.count is None else call('range', *ends)}")
            start += len(symbols)
        if own:
            lines += [""] * bool(lines) + [f"# Distinct objects of type {declared.type}.", *own]
    return [*map(Line, lines)]


def _model(printer: ArrayFunctions) -> list[list[Line]]:
    arrays = printer.arrays
    capacity = "capacity" * bool(arrays.capacity)
    lines = [Line(_DOCSTRING), Line("new_world()")]
    if capacity:
        lines.append(Line("set_capacity(capacity)"))
    with printer.function():
        for block in arrays.blocks:
            lines += _block(printer, block)
        roots = [*(test for _, test in arrays.tests), *(query.expr for query in arrays.queries)]
        lines += printer.shared(roots, ())
        for number, (each, test) in enumerate(arrays.tests, 1):
            lines.append(
                Line(call("require", f'"obs {number}"', printer.code(test)).text, each.span)
            )
        lines += [Line("note_overflow()")] * bool(capacity)
        lines += _answers(printer)
    return [[Line(f"def model({capacity and 'capacity=None'}):"), *indented(lines)]]


def _answers(printer: ArrayFunctions) -> list[Line]:
    """Each query gets a site under its text, unless a sample site has that name."""
    arrays, lines, taken = printer.arrays, [], []
    sites = {name: fill for fill in arrays.fills for name in printer.site_names(fill)}
    for query in arrays.queries:
        code = printer.code(terms.as_array(query.expr))
        if (fill := sites.get(query.text)) or query.text in OWN_SITES:
            taken.append(quoted(query.text))
            if not (fill and _is_its_site(fill)):
                shape = [f"shape={fill.shape}"] if fill and fill.shape else []
                code = call("answer", quoted(f"query {query.text}"), code, *shape)
        lines.append(Line(f"{quoted(query.text)}: {code},", query.expr.span))
    answers = (
        [Line("answers = {"), *indented(lines), Line("}")] if lines else [Line("answers = {}")]
    )
    more = [f"but=[{', '.join(taken)}]"] * bool(taken)
    return [*answers, Line(f"return {call('as_sites', 'answers', *more)}")]


def _is_its_site(fill: Fill) -> bool:
    own = fill.statement
    return len(own.sites) == 1 and own.result == own.sites[0].var and not fill.is_observed


def _block(printer: ArrayFunctions, block: Block) -> list[Line]:
    lines = [line for fill in block.fills for line in _filling(printer, fill, block)]
    if block.series:
        return [Line(f"with series(lags={block.series.lags}):"), *indented(lines)]
    return [Line("with rounds():"), *indented(lines)] if block.in_rounds else lines


def _filling(printer: ArrayFunctions, fill: Fill, block: Block) -> Iterator[Line]:
    family = fill.statement.family
    name, types = printer.names[family.key], [*(p.type for p in family.params), family.type]
    axes = [*map(printer.axis, fill.axes or ())]
    if fill.observed:
        rows = printer.rows(f"{name}_rows", (family.key, "rows"), types, fill.observed)
        yield Line(call("observe", name, rows, *axes).text, family.span)
    if fill.unobserved:
        rows = printer.rows(f"{name}_unobserved", (family.key, "rest"), types, fill.unobserved)
        yield Line(call("draw_rows", name, rows).text, family.span)
    elif not fill.observed:
        if fill.given:
            axes.append(f"given={_given(printer, family, fill.given)}")
        if block.series and (along := block.series.along[family.key]) < len(family.params) - 1:
            axes.append(f"along={along}")
        yield Line(call("draw", name, *axes).text, family.span)


def _given(printer: ArrayFunctions, family: ir.Family, value: ir.Expr) -> str:
    if isinstance(value, ir.Lookup) and value.args == family.params:
        return printer.table(value)
    name = printer.global_name(f"observed_{printer.names[family.key]}")
    with printer.function():
        head = Line(f"def {call(name, *map(printer.variable, family.params))}:")
        purpose = Line('"""What the evidence says of each variable, or NULL."""')
        printer.helpers.append(
            [head, *indented([purpose, *printer.returning(value, family.params)])]
        )
    return name


def _kind(printer: ArrayFunctions, of: ir.Type) -> str:
    """How the runtime reads a query's numbers."""
    if isinstance(of, ir.ObjectType):
        return printer.axis(ir.Objects(ir.SetType(of)))
    if of == ir.STRING:
        return 'Objects("String", STRINGS)' if printer.strings else '"Boolean"'
    return quoted(KINDS.get(str(of), str(of)))


def _axes(printer: ArrayFunctions) -> Iterator[list[str]]:
    program, arrays = printer.program, printer.arrays
    taken = {name for fill in arrays.fills for name in printer.site_names(fill)}
    taken |= {*OWN_SITES, *(query.text for query in arrays.queries)}
    made = {of: _made(printer, of) for of in reversed(arrays.types)}
    rank = {of: place for place, of in enumerate(arrays.types)}
    lines = []
    for axis in sorted(printer.axes, key=lambda axis: rank.get(terms.element_type(axis), -1)):
        of, name = terms.element_type(axis), printer.axes[axis]
        label = quoted(f"each {of}" if str(of) in taken else str(of))
        if of == ir.BOOLEAN:
            lines.append(f"{name} = Booleans({label}, 0, 2)")
        elif isinstance(axis, ir.Range):
            low, high = terms.ends(axis)
            lines.append(
                f"{name} = Axis({quoted(f'{of} {low} to {high}')}, {low}, {high - low + 1})"
            )
        else:
            names = [*map(_names, program.types[str(of)].symbols)]
            more = "".join(f", {block}" for block in made.get(of, ()))
            text = (
                f"{name} = Objects({label}, [{', '.join(n for own in names for n in own)}]{more})"
            )
            if len(text) > 1000:
                yield literal(f"{name}_names = [", (n for own in names for n in own), "]")
                text = f"{name} = Objects({label}, {name}_names{more})"
            lines += fit(text)
    yield from [lines] * bool(lines)


def _names(symbols: ir.Symbols) -> list[str]:
    if symbols.count is None or symbols.names:
        return [quoted(symbols.spell(i)) for i in range(len(symbols))]
    spelled = f"{symbols.name}{{i + 1}}" if symbols.classic else f"{symbols.name}[{{i}}]"
    return [f'*(f"{spelled}" for i in range({symbols.count}))']


def _made(printer: ArrayFunctions, of: ir.Type) -> list[str]:
    """Each number statement, with the axis of each of its origins."""
    blocks = []
    for statement in printer.program.number_statements(of):
        origins = [printer.program.origins[key] for key in statement.origins]
        axes = (
            terms.span_of(o.type, 0, 1) if o.type == ir.BOOLEAN else ir.Objects(ir.SetType(o.type))
            for o in origins
        )
        pairs = (f"{quoted(o.name)}: {printer.axis(a)}" for o, a in zip(origins, axes, strict=True))
        blocks.append(f"({printer.names[statement.key]}, {{{', '.join(pairs)}}})")
    return blocks

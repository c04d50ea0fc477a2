"""Lines of emitted code: fitting them to a width, and remembering where they came from."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath
from typing import Any

from blogc import ir
from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Span, printable

WIDTH = 100
INDENT = "    "
DATA_MARK = "\n# data\t\n"  # no statement's comment can hold a tab
TOO_NESTED = "this nests too deeply for Python: the limits are 90 branches and 20 variables"
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_BREAKS = (" for ", ", ", " if | else ", " or ", " and ", " == | != | [<>]=? ", " [-+] ", " [*/] ")
_TOKEN = re.compile(rf"{_STRING}|[][(){{}}]|{'|'.join(_BREAKS)}")
_STATEMENT = re.compile(
    rf"(yield lambda[^:]*: |return |(?:el)?if |\w+ \+?= |(?:{_STRING}): (?:lambda: )?)(.*?)([:,]?)$"
)


@dataclass(frozen=True, slots=True)
class Line:
    text: str = ""
    span: Span = NOWHERE


@dataclass(frozen=True, slots=True)
class Emitted:
    source: str
    places: Mapping[int, Span]
    """The part of the model that each line stems from."""
    plugins: Mapping[str, tuple[str, Any]] = field(default_factory=dict)
    """For the name of each plug-in, the line that loads it, and what that loads."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The function for each family, by its key."""


def indented(lines: Iterable[Line]) -> list[Line]:
    return [Line(line.text and INDENT + line.text, line.span) for line in lines]


def comment(span: Span, indent: int = 0) -> list[Line]:
    """A statement's own text."""
    lines = (printable(line.expandtabs(4)).rstrip() for line in span.text.splitlines())
    width = WIDTH - 2 - indent
    return [Line(f"# {part}") for line in lines for part in textwrap.wrap(line, width)]


def literal(opening: str, items: Iterable[str], closing: str) -> list[str]:
    """A long list or dictionary, with as many items on a line as fit."""
    lines, line = [opening], INDENT[1:]
    for item in items:
        if len(line) + len(item) + 2 > WIDTH and line.strip():
            lines.append(line)
            line = INDENT[1:]
        line += f" {item},"
    return [*lines, *[line] * bool(line.strip()), closing]


def data_lines(value: Any, spell: Callable[[Any], str] = repr) -> list[str]:
    """A literal for nested dictionaries, lists and tuples, in time that grows as they do."""
    if isinstance(value, dict):
        entries = [(f"{key!r}: ", item) for key, item in value.items()]
    elif isinstance(value, list | tuple):
        entries = [("", item) for item in value] if value and type(value[0]) is not int else []
    else:
        return [spell(value)]
    opening, closing = (
        "{}" if isinstance(value, dict) else "[]" if isinstance(value, list) else "()"
    )
    if not entries:
        parts = [[repr(item)] for item in value]
    else:
        parts = [data_lines(item, spell) for _, item in entries]
        for (key, _), part in zip(entries, parts, strict=True):
            part[0] = key + part[0]
    if all(len(part) == 1 for part in parts):
        short = len(parts) < WIDTH and ", ".join(part[0] for part in parts)
        if short is not False and len(short) < WIDTH - 30:
            return [opening + short + "," * (closing == ")" and len(parts) == 1) + closing]
        return literal(opening, (part[0] for part in parts), closing)
    lines = (INDENT + line for part in parts for line in (*part[:-1], f"{part[-1]},"))
    return [opening, *lines, closing]


def separated(blocks: Iterable[list[Line]]) -> list[Line]:
    return [line for block in blocks if block for line in (Line(), Line(), *block)][2:]


def in_source_order(program: ir.Program, blocks: list[tuple[Span, list[Line]]]) -> list[list[Line]]:
    order = {name: place for place, name in enumerate(_files(program))}
    blocks = sorted(blocks, key=lambda block: (order.get(block[0].source.name, 0), block[0].start))
    return [lines for _, lines in blocks]


def source_names(program: ir.Program) -> str:
    return ", ".join(_docstring_safe(PurePath(name).name)[:60] for name in _files(program))


def paragraph(text: str) -> str:
    """For a docstring."""
    return textwrap.fill(_docstring_safe(text), WIDTH)


def _files(program: ir.Program) -> list[str]:
    definitions = (*program.functions.values(), *program.families.values())
    spans = (*(t.span for t in program.types.values()), *(d.span for d in definitions))
    return list(dict.fromkeys(span.source.name for span in spans))


def _docstring_safe(text: str) -> str:
    return printable(text).replace("\\", "/").replace('"', "'")


def identifiers(lines: Iterable[Line]) -> set[str]:
    """The names that code uses, leaving out comments, strings and attributes."""
    code = (line.text for line in lines if not line.text.lstrip().startswith("#"))
    return set(re.findall(rf"f?(?:{_STRING})|\.\w+|(\w+)", "\n".join(code))) - {""}


def render(template: str, body: list[Line], data: str = "", **context: Any) -> Emitted:
    """Fill in a template, which has `body` once, and after it perhaps a mark for `data`."""
    fitted = [Line(text, line.span) for line in body for text in fit(line.text)]
    text = "\n".join(line.text for line in fitted)
    source = fill(template, body=text, data=data and DATA_MARK, **context)
    first = source.count("\n", 0, source.index(text)) + 1
    places = {first + i: line.span for i, line in enumerate(fitted) if line.span is not NOWHERE}
    try:
        compile(source, template, "exec")
    except SyntaxError as error:
        if not error.msg.startswith("too many"):
            raise
        span = next((places[n] for n in places if n >= (error.lineno or 0)), NOWHERE)
        raise ModelError(Diagnostic(TOO_NESTED, span)) from None
    return Emitted(source.replace(DATA_MARK, data), places)


def fill(template: str, **context: Any) -> str:
    return str(_templates().get_template(template).render(context))


@cache
def _templates() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("blogc_templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def fit(line: str) -> list[str]:
    """One line of Python as several of at most `WIDTH`, where it can be broken."""
    text = line.lstrip()
    indent = line[: len(line) - len(text)]
    if len(line) <= WIDTH or text.startswith("#"):
        return [line]
    statement = _STATEMENT.match(text)
    if statement and (len(_pieces(statement[2])) > 1 or statement[3] == ","):
        head, value, tail = statement.groups()
        return [f"{indent}{head}(", *_fit_inside(value, indent + INDENT), f"{indent}){tail}"]
    return _open_bracket(text, indent)


def _fit_inside(text: str, indent: str) -> list[str]:
    """Lay out text that stands between brackets."""
    if len(indent + text) <= WIDTH or len(indent) > WIDTH - 30:
        return [indent + text]
    if len(pieces := _pieces(text)) > 1:
        return [line for piece in pieces for line in _fit_inside(piece, indent)]
    return _open_bracket(text, indent)


def _open_bracket(text: str, indent: str) -> list[str]:
    ends = [token for token, depth in _tokens(text) if depth == 0 and token[0] in "([{)]}"]
    pairs = [(a.end(), b.start()) for a, b in zip(ends[::2], ends[1::2], strict=False)]
    start, end = max(pairs, key=lambda pair: pair[1] - pair[0], default=(0, 0))
    if start == end:
        return [indent + text]
    inside = _fit_inside(text[start:end], indent + INDENT)
    return [indent + text[:start], *inside, indent + text[end:]]


def _pieces(text: str) -> list[str]:
    """Split at the loosest kind of break that lies outside all brackets."""
    outside = [token for token, depth in _tokens(text) if depth == 0]
    for pattern in _BREAKS:
        if cuts := [t.start() + (t[0] == ", ") for t in outside if re.fullmatch(pattern, t[0])]:
            pieces = [text[a:b].strip() for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
            return [*pieces[:-1], pieces[-1] + "," * (pattern == ", ")]
    return [text]


def _tokens(text: str) -> Iterator[tuple[re.Match[str], int]]:
    depth = 0
    for token in _TOKEN.finditer(text):
        depth -= token[0] in ")]}"
        yield token, depth
        depth += token[0] in "([{"

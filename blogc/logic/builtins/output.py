"""Printing. It all goes to stderr, since stdout is for results."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable

from blogc.diagnostics import printable
from blogc.ir.terms import NIL, String, Term, deref, has_functor
from blogc.logic.arithmetic import value
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import integer, known, limit_characters, out_of_range, written
from blogc.logic.builtins.formatting import formatted
from blogc.logic.builtins.table import builtin
from blogc.logic.builtins.text import Maker, character, chars, codes

STREAMS = ("user_output", "user_error")
SINKS: dict[str, Maker] = {"atom": str, "string": String, "chars": chars, "codes": codes}


def _emit(text: str, stream: Term = STREAMS[0]) -> bool:
    if known(stream) not in STREAMS:
        raise out_of_range(stream, "stream_or_alias", " or ".join(STREAMS))
    sys.stderr.write(re.sub(r"[^\n\t]+", lambda run: printable(run[0]), text))
    return True


def _printer(name: str, arity: int, make: Callable[..., str]) -> None:
    """Enters a predicate both with and without a stream as its first argument."""
    builtin(name, arity, effects=True)(lambda *args: _emit(make(*args)))
    builtin(name, arity + 1, effects=True)(lambda stream, *args: _emit(make(*args), stream))


_printer("nl", 0, lambda: "\n")
_printer("flush_output", 0, lambda: "")
_printer("put_char", 1, character)
_printer("tab", 1, lambda count: " " * limit_characters(max(integer(value(count)), 0)))
_printer("write", 1, lambda term: written(term, quoted=False))
_printer("writeln", 1, lambda term: written(term, quoted=False) + "\n")
for _name in ("print", "writeq", "write_canonical"):
    _printer(_name, 1, written)


@builtin("format", 1, 2, effects=True)
def _format(template: Term, arguments: Term = NIL) -> bool:
    return _emit(formatted(template, arguments))


@builtin("format", effects=True)
def _format_to(sink: Term, template: Term, arguments: Term) -> bool:
    text, sink = formatted(template, arguments), deref(sink)
    for name, make in SINKS.items():
        if has_functor(sink, name, 1):
            return unify(sink[1], make(text))
    return _emit(text, sink)

"""A whole Pyro or NumPyro program for a logic program."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from blogc.diagnostics import NOWHERE
from blogc.frontend.prolog import write
from blogc.ir.rules import Goal
from blogc.ir.terms import Indicator
from blogc.logic import emitted
from blogc.logic.machine import Machine
from blogc.logic.questions import Question
from blogc.logic.readings import Reading
from blogc_backends.layout import (
    INDENT,
    Emitted,
    Line,
    fit,
    identifiers,
    paragraph,
    render,
    separated,
)
from blogc_backends.logic import predicates
from blogc_backends.logic import question as asking
from blogc_backends.logic.contents import GOALS, Contents, clause_text
from blogc_backends.logic.samplers import samplers
from blogc_backends.logic.spelling import Speller
from blogc_backends.names import quoted
from blogc_backends.support import helper_names, support

_RESERVED = {"Weight", "evidence", "model", "program", "queries", "run", "world"}
_MODEL = (
    "def model(*goals, given=()):",
    '    """The answers in one world, by their text."""',
    "    return program.run(SAMPLERS, goals, given)",
)
LONGEST_EXAMPLE = 30
PIECE_WIDTH = 76
IMPORT_WIDTH = 88  # that import sorters take by default


def emit(
    machine: Machine,
    question: Question,
    goals: Sequence[Goal],
    readings: Sequence[Reading],
    backend: str,
) -> Emitted:
    """`goals` are the source of the question's asks."""
    contents = Contents(machine, question)
    sampling, names = samplers(contents.families(), backend)
    helpers = support(backend, "scalar", names | {"torch" if backend == "pyro" else "numpyro"})
    carried = identifiers(Line(text) for group in helpers for text in group)
    reserved = _RESERVED | names | {*contents.modules} | (carried & helper_names(backend, "scalar"))
    speller = Speller(machine, contents.predicates, reserved)

    procedures = [machine.procedures[key] for key in contents.predicates]
    blocks = [block for each in procedures for block in predicates.define(each, speller)]
    blocks += asking.define(question, goals, readings, speller)
    opening = _program(machine, contents)
    opening += (f"{name} = {expression}" for expression, name in speller.borrowed.items())
    body = separated([[*map(Line, opening)], *blocks, [*map(Line, _MODEL)], *sampling])

    spans = (each.span for each in procedures if each.span is not NOWHERE)
    files = ", ".join(dict.fromkeys(PurePath(span.source.name).name for span in spans))
    title = f"A {'Pyro' if backend == 'pyro' else 'NumPyro'} program, compiled by blogc"
    kinds = ", ".join(
        f"{quoted(t)}: {quoted(k)}" for t, k in {r.text: r.kind for r in readings}.items()
    )
    return render(
        "logic/program.py.j2",
        body,
        backend=backend,
        title=paragraph(f"...{title}{f' from {files}' * bool(files)}.")[3:],
        example=None if question.asks else _example(machine, contents.predicates),
        support=helpers,
        own_imports=_imports(contents.modules, identifiers(body)),
        main="\n".join(fit(f"{INDENT}run(model, {quoted(backend)}, {{{kinds}}})")),
    )


def _program(machine: Machine, contents: Contents) -> list[str]:
    as_data = contents.as_data()
    own = (machine.procedures[key] for key in contents.predicates if key in as_data)
    lists = {
        "directives": contents.directives(),
        "clauses": [clause_text(clause) for each in own for clause in each.clauses],
    }
    lines = []
    for name, texts in ((name, texts) for name, texts in lists.items() if texts):
        lines += [f"{name}=[", *(INDENT + line for text in texts for line in _item(text)), "],"]
    lines += [f"choices={machine.next_choice},"] * contents.changes
    if not lines:
        return ["program = Program()"]
    return ["program = Program(", *(INDENT + line for line in lines), ")"]


def _item(text: str) -> list[str]:
    """A string in a list, in pieces if it is long."""
    starts = range(0, len(text), PIECE_WIDTH)
    pieces = [quoted(text[start : start + PIECE_WIDTH]) for start in starts]
    return [f"{pieces[0]},"] if len(pieces) == 1 else ["(", *(INDENT + x for x in pieces), "),"]


def _imports(modules: Sequence[str], used: set[str]) -> list[str]:
    note = "# noqa: F401 (built-in predicates)"
    lines = [f"from {GOALS} import {', '.join(modules)}  {note}"] * bool(modules)
    names = sorted(used & {*emitted.__all__}, key=lambda x: (not x.isupper(), x[0].islower(), x))
    opening = f"from {emitted.__name__} import "
    if len(line := opening + ", ".join(names)) <= IMPORT_WIDTH:
        return [*lines, line]
    return [*lines, f"{opening}(", *(f"{INDENT}{name}," for name in names), ")"]


def _example(machine: Machine, own: Sequence[Indicator]) -> str:
    """A goal for the docstring."""
    for name, arity in sorted(own, key=lambda key: machine.procedures[key].certain):
        goal = name + f"({','.join('XYZUVW'[:arity])})" * bool(arity)
        plain = name.isascii() and name.isidentifier() and write(name) == name
        if plain and arity <= len("XYZUVW") and len(goal) <= LONGEST_EXAMPLE:
            return goal
    return "true"

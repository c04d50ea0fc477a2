"""Reads LPAD, cplint and ProbLog programs. Every fault is raised as a located `ModelError`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from blogc.diagnostics import ModelError, Source, Span
from blogc.frontend.faults import Fault
from blogc.frontend.prolog import clauses, goals
from blogc.frontend.prolog.files import SUFFIXES
from blogc.frontend.prolog.loader import Loader
from blogc.frontend.prolog.operators import Operators
from blogc.frontend.prolog.places import locate
from blogc.frontend.prolog.statements import only_statement
from blogc.frontend.prolog.tables import with_tables
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import Clause, Goal, LogicProgram
from blogc.ir.terms import Term, Var, chain, has_functor, operands, substitute

__all__ = [
    "SUFFIXES",
    "Operators",
    "clauses_of",
    "locate",
    "read",
    "read_evidence",
    "read_goal",
    "read_term",
    "with_tables",
    "write",
]


def read(sources: Sequence[Source], tables: Sequence[Source] = ()) -> LogicProgram:
    return with_tables(Loader(sources).program(), tables)


def read_goal(text: str, label: str, program: LogicProgram | None = None) -> Goal:
    """A leading `?-` and the full stop are optional. `program` lends its operators."""
    with _reported():
        term, span, names = only_statement(Source(label, text), _operators(program))
        term = term[1] if has_functor(term, "?-", 1) else term
        if type(term) is Var:
            help = "a name starts with a lower-case letter"
            raise Fault("expected a goal, but this is a variable", span, help)
        clauses.check_goal(term, span)
        return Goal(term, span, names)


def read_evidence(text: str, label: str, program: LogicProgram | None = None) -> Goal:
    """A goal, whose parts may also be written as in `evidence(a, false)`."""
    goal = read_goal(text, label, program)
    with _reported():
        parts = operands(goal.term, ",")
        parts = [goals.stated(x, goal.span) if goals.is_evidence(x) else x for x in parts]
        return replace(goal, term=chain(",", parts))


def read_term(text: str, program: LogicProgram | None = None) -> tuple[Term, dict[Var, str]]:
    with _reported():
        term, _, names = only_statement(Source("<term>", text), _operators(program))
        return term, names


def clauses_of(
    term: Term, span: Span, names: Mapping[Var, str], first_choice_number: int
) -> list[Clause]:
    """Those that a clause stands for, with variables of their own. They make at most one choice."""
    renaming: dict[Var, Term] = {}
    term = substitute(term, renaming)
    names = {renaming[old]: name for old, name in names.items() if old in renaming}
    with _reported():
        found = clauses.convert(term, span, names, first_choice_number)
        if any(clauses.is_negation(clause.head) for clause in found):
            raise Fault("a clause with a negated head cannot be added while running", span)
        return found


def _operators(program: LogicProgram | None) -> Operators:
    return Operators(program.operators if program else ())


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise ModelError(fault.diagnostic) from None

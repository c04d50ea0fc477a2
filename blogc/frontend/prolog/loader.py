"""Gathers the statements of a program's files into a `LogicProgram`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from blogc.diagnostics import Source, Span
from blogc.frontend.faults import Fault, Report
from blogc.frontend.prolog import clauses, conditionals, files, goals, inhibition
from blogc.frontend.prolog.clauses import Colon
from blogc.frontend.prolog.directives import Declarations, items
from blogc.frontend.prolog.statements import Statement, statements
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import ABDUCIBLE, Clause, Goal, LogicProgram
from blogc.ir.terms import (
    CONS,
    Indicator,
    Term,
    chain,
    compound,
    has_functor,
    indicator,
    is_compound,
    operands,
)

_CPLINT = ("pita", "mcintyre", "mc", "pitaind", "viterbi", "kbest")
_IMPORTS = ("consult", "ensure_loaded", "include", "use_module", "reexport", "load_files")
_STATED = (("query", 1), ("evidence", 1), ("evidence", 2))
_UNCONSTRAINED = "this is ignored: it would constrain abducibles, and there are none"
_IGNORED_HELP = "ask with query(Goal), --query or blogc query"


@dataclass(slots=True)
class _Dialect:
    """Of one file, as far as it has been read."""

    cplint: bool = False
    in_block: bool = False
    problog: bool = False

    @property
    def colon(self) -> Colon:
        if self.in_block:
            return Colon.ANNOTATION
        return Colon.SCOPE if self.problog and not self.cplint else Colon.EITHER


class Loader:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._report = Report(sources)
        self._declared = Declarations()
        self._predicates: dict[Indicator, list[Clause]] = {}
        self._queries: list[Goal] = []
        self._evidence: list[Goal] = []
        self._constraints: list[Clause] = []
        self._inside: set[Indicator] = set()
        self._libraries: set[str] = set()
        self._seen: set[tuple[str, str]] = set()
        self._files: list[str] = []
        self._startup: list[Goal] = []
        self._choices = 0
        self._is_cplint = self._has_labels = False

    def program(self) -> LogicProgram:
        for source in self._sources:
            self._load(source, _Dialect())
        self._report.raise_errors()
        declared, predicates = self._declared, self._predicates
        outside = frozenset(predicates.keys() - self._inside)
        inhibition.rewrite(predicates)
        for predicate in declared.dynamic:
            predicates.setdefault(predicate, [])
        if self._constraints and not any(map(_is_abducible, predicates.values())):
            for constraint in self._constraints:
                self._report.warn(_UNCONSTRAINED, constraint.span, _IGNORED_HELP)
        return LogicProgram(
            predicates,
            queries=tuple(self._queries),
            evidence=tuple(self._evidence),
            switches=tuple(declared.switches),
            settings=declared.settings,
            dynamic=frozenset(declared.dynamic),
            tabled=frozenset(declared.tabled),
            outside=outside,
            constraints=tuple(self._constraints),
            problog=not self._is_cplint and bool(self._has_labels or self._queries),
            startup=tuple(self._startup),
            libraries=frozenset(self._libraries),
            operators=tuple(declared.syntax.operators.declared),
            files=tuple(self._files),
            warnings=self._report.warnings,
        )

    def _load(self, source: Source, dialect: _Dialect, *, consulted: bool = False) -> None:
        if (identity := files.identity(source)) in self._seen:
            return
        self._seen.add(identity)
        if consulted:
            self._files.append(source.name)
        dialect.problog = "::" in source.text
        found = statements(source, self._declared.syntax)
        for statement in conditionals.selected(found, self._report):
            try:  # Report.statement would cost as much as a fact does
                self._statement(statement, dialect)
            except Fault as fault:
                self._report.add(fault)
            except RecursionError:
                self._report.add(Fault("this clause is nested too deeply", statement.span))
        self._is_cplint |= dialect.cplint
        self._has_labels |= dialect.problog

    def _statement(self, statement: Statement, dialect: _Dialect) -> None:
        term, span, names = statement
        head, body = clauses.split(term)
        if is_compound(head):
            if head is term and len(term) == 2 and term[0] in (":-", "?-"):
                return self._directive(statement, dialect)
            if (head[0], len(head) - 1) in _STATED:
                if not dialect.cplint or (body == "true" and goals.is_plain(head)):
                    clauses.check_goal(body, span)
                    goal = goals.stated(head, span, has_body=body != "true")
                    stated = self._queries if head[0] == "query" else self._evidence
                    stated.append(Goal(goal, span, names, body))
                if not dialect.cplint:
                    return None
        elif dialect.in_block and isinstance(head, int | float) and head is not term:
            self._constraints += self._converted(compound("::", head, "false"), body, statement)
            return None
        found = clauses.convert(term, span, names, self._choices, dialect.colon)
        chooses = found[0].choice is not None
        self._choices += chooses
        for clause in found:
            predicate = indicator(clause.head)
            self._predicates.setdefault(predicate, []).append(clause)
            if chooses or dialect.in_block or not dialect.cplint:
                self._inside.add(predicate)
        return None

    def _converted(self, head: Term, body: Term, statement: Statement) -> list[Clause]:
        _, span, names = statement
        found = clauses.convert(compound(":-", head, body), span, names, self._choices)
        self._choices += found[0].choice is not None
        return found

    def _directive(self, statement: Statement, dialect: _Dialect) -> None:
        term, span, _ = statement
        known = [self._obey(goal, span, dialect) for goal in operands(term[1], ",")]
        if dialect.in_block and term[0] == ":-" and not any(known):
            self._constraints += self._converted("false", term[1], statement)
        elif not all(known):
            pairs = zip(operands(term[1], ","), known, strict=True)
            self._startup.append(Goal(chain(",", [goal for goal, done in pairs if not done]), span))

    def _obey(self, goal: Term, span: Span, dialect: _Dialect) -> bool:
        if not clauses.is_callable(goal):
            return False
        name, arity = indicator(goal)
        if goal in ("begin_lpad", "begin_plp", "end_lpad", "end_plp"):
            dialect.cplint, dialect.in_block = True, name.startswith("begin")
        elif goal in _CPLINT:
            dialect.cplint = True
        elif has_functor(goal, CONS, 2) or (name in _IMPORTS and arity):
            for specification in items(goal if name == CONS else goal[1]):
                self._import(specification, span, dialect)
        else:
            return self._declared.declare(goal, span)
        return True

    def _import(self, specification: Term, span: Span, dialect: _Dialect) -> None:
        if has_functor(specification, "library", 1):
            library = write(specification[1], quoted=False)
            self._libraries.add(library)
            dialect.cplint |= library in _CPLINT
            dialect.problog |= library == "scope"
        else:
            self._load(files.consulted(specification, span), replace(dialect), consulted=True)


def _is_abducible(definition: Sequence[Clause]) -> bool:
    return any(clause.choice and clause.choice.law == ABDUCIBLE for clause in definition)

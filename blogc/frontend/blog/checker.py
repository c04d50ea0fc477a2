"""Reads a whole program: parses it, enters its declarations, and lowers its statements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from blogc import ir
from blogc.analysis.constants import Folder
from blogc.diagnostics import Diagnostic, ModelError, Source, Span
from blogc.frontend.blog import branches, calls, draws, evidence, parameters, sets
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.context import Context
from blogc.frontend.blog.declarations import Declarer
from blogc.frontend.blog.parser import MAX_SOURCE, parse_file, parse_option
from blogc.frontend.blog.scope import ANY_SET, Scope, Signature
from blogc.frontend.blog.tokens import normalised
from blogc.frontend.faults import Fault, Report, unsupported


@dataclass(frozen=True, slots=True)
class Checked:
    """A program that has passed name resolution and type checking."""

    program: ir.Program
    warnings: tuple[Diagnostic, ...]
    _scope: Scope = field(repr=False, compare=False)

    def extend(self, evidence: Sequence[str] = (), queries: Sequence[str] = ()) -> Checked:
        """This program with more evidence and queries, such as `f(x) = v` and `f(x)`."""
        options = [
            (Source(f"<{label} {number}>", text), keyword)
            for label, keyword, texts in (
                ("evidence", "obs", evidence),
                ("query", "query", queries),
            )
            for number, text in enumerate(texts, 1)
        ]
        report = _start([source for source, _ in options], self.warnings)
        statements = [x for source, word in options for x in parse_option(source, word, report)]
        scope = self._scope.copy()
        program = _Lowering(self.program, scope, report).run(statements)
        return Checked(program, report.warnings, scope)


def read(sources: Sequence[Source]) -> Checked:
    """The one program that the sources make together. Raises ModelError if they have faults."""
    report = _start(sources, ())
    statements = [statement for source in sources for statement in parse_file(source, report)]
    scope = Scope()
    program = _Lowering(ir.Program({}, {}, {}, {}, (), ()), scope, report).run(statements)
    return Checked(replace(program, types=scope.type_declarations()), report.warnings, scope)


def _start(sources: Sequence[Source], warnings: Sequence[Diagnostic]) -> Report:
    total = 0
    for source in sources:
        total += len(source.text)
        if total > MAX_SOURCE:
            message = f"a program may have at most {MAX_SOURCE // 10**6} MB of source"
            raise ModelError(Diagnostic(message, Span(source, 0, 1)))
    return Report(sources, warnings)


class _Lowering:
    """Adds statements to a copy of a program."""

    def __init__(self, base: ir.Program, scope: Scope, report: Report) -> None:
        self._base = base
        self._scope = scope
        self._report = report
        self._origins = dict(base.origins)
        self._functions = dict(base.functions)
        self._families = dict(base.families)
        self._observations = list(base.observations)
        self._queries = list(base.queries)

    def run(self, statements: Sequence[s.Statement]) -> ir.Program:
        report = self._report
        report.raise_errors()  # a statement that does not parse may declare what others use
        declarer = Declarer(self._scope, report)
        declarer.declare(statements)
        for statement in statements:
            with report.statement(statement.span):
                self._statement(statement, declarer.declared.get(statement, []))
        program = ir.Program(
            self._base.types,
            self._origins,
            self._functions,
            self._families,
            tuple(self._observations),
            tuple(self._queries),
        )
        folder = Folder(program)
        for key, family in self._families.items():
            if key not in self._base.families:
                with report.statement(family.span):
                    parameters.check(family, folder)
        for fault in evidence.conflicts(program.observations):
            report.add(fault)
        report.raise_errors()
        return program

    def _statement(self, statement: s.Statement, declared: list[Signature]) -> None:
        context = Context(self._scope, self._report)
        match statement:
            case s.Observation() if declared:
                observation, families = evidence.naming(context, statement, declared)
                self._observations.append(observation)
                self._families |= {family.key: family for family in families}
            case s.Observation():
                self._observations.append(evidence.value(context, statement))
            case s.Query():
                expr = sets.without_null(context.infer(statement.expr))
                self._queries.append(ir.Query(normalised(statement.expr.span), expr))
            case s.Unsupported():
                raise unsupported(statement.what, statement.span)
            case _:
                for signature in declared:
                    self._define(context, signature)

    def _define(self, context: Context, signature: Signature) -> None:
        key, name, type, span = signature.key, signature.name.text, signature.type, signature.span
        if signature.role == "origin":
            (of,) = signature.params
            assert isinstance(of, ir.ObjectType)
            self._origins[key] = ir.OriginFunction(key, name, of, type, span)
            return
        if signature.body is None:
            self._refuse_bodiless(signature)
            return
        context, params = context.bind(signature.variables, signature.params)
        context.fixed = signature if signature.role == "fixed" else None
        if signature.inlined:
            if ANY_SET not in signature.params:  # others are checked where their sets are known
                calls.inline(context, signature, params, span)
        elif signature.is_list:
            self._functions[key] = branches.list_items(context, signature)
        elif signature.role == "fixed":
            body = branches.interpretation(context, signature.body, params, type)
            body = body or context.check(signature.body, type, f"the value of {name}")
            self._functions[key] = ir.Definition(key, name, params, type, body, span)
        else:
            lowering = draws.Body(context, signature, params)
            body = lowering.lower(signature.body)
            origins = tuple(origin.key for origin in signature.origins)
            family = ir.Family(key, name, params, type, body, span, signature.makes, origins)
            self._families |= {f.key: f for f in (*lowering.helpers, family)}

    def _refuse_bodiless(self, signature: Signature) -> None:
        name = signature.name
        if name.text in self._scope.faulty:
            return
        if signature.role == "fixed":
            raise unsupported("fixed functions without a body", signature.span)
        help = "give it one after ~, here or in a statement of its own"
        raise Fault(f"{name.text} has no distribution", name.span, help)

"""Reads a whole program: parses it, enters its declarations, and lowers its statements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from blogc import ir
from blogc.analysis.constants import Folder
from blogc.diagnostics import Diagnostic, ModelError, Source, Span
from blogc.frontend.blog import (
    branches,
    calls,
    data,
    draws,
    evidence,
    matrices,
    naming,
    parameters,
    plugged,
    repetition,
    sets,
)
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.context import Context
from blogc.frontend.blog.declarations import Declarer
from blogc.frontend.blog.parser import MAX_SOURCE, parse_file, parse_option
from blogc.frontend.blog.scope import ANY_SET, Scope, Signature
from blogc.frontend.blog.tokens import normalised
from blogc.frontend.faults import Fault, Report


@dataclass(frozen=True, slots=True)
class Checked:
    """A program that has passed name resolution and type checking."""

    program: ir.Program
    warnings: tuple[Diagnostic, ...]
    _scope: Scope = field(repr=False, compare=False)
    _statements: Sequence[s.Statement] = field(repr=False, compare=False)
    _tables: Sequence[Source] = field(repr=False, compare=False)

    @property
    def files(self) -> frozenset[str]:
        """The paths that the program's own statements read."""
        return frozenset(self._scope.files)

    def extend(
        self,
        evidence: Sequence[str] = (),
        queries: Sequence[str] = (),
        tables: Sequence[Source] = (),
    ) -> Checked:
        """This program with more tables, evidence and queries, such as `f(x) = v` and `f(x)`."""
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
        every = [*self._statements, *statements]
        if tables:  # their names may change the meaning of any statement
            return _check(every, [*self._tables, *tables], self._scope.plugins, report)
        scope = self._scope.copy()
        program = _Lowering(scope, report).run(statements, ())
        return Checked(program, report.warnings, scope, every, self._tables)


def read(
    sources: Sequence[Source],
    tables: Sequence[Source] = (),
    plugins: Mapping[str, ir.Plugin] | None = None,
) -> Checked:
    """The one program that the sources make together. Raises ModelError if they have faults."""
    report = _start(sources, ())
    statements = [statement for source in sources for statement in parse_file(source, report)]
    return _check(statements, tables, plugins or {}, report)


def _check(
    statements: Sequence[s.Statement],
    tables: Sequence[Source],
    plugins: Mapping[str, ir.Plugin],
    report: Report,
) -> Checked:
    scope = Scope(plugins, ir.Program({}, {}, {}, {}, (), ()))
    program = _Lowering(scope, report).run(statements, tables)
    scope.program = replace(program, types=scope.type_declarations())  # spelled as they were used
    return Checked(scope.program, report.warnings, scope, statements, tables)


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

    def __init__(self, scope: Scope, report: Report) -> None:
        self._base = base = scope.program
        self._scope = scope
        self._report = report
        self._origins = dict(base.origins)
        self._functions = dict(base.functions)
        self._families = dict(base.families)
        self._observations = list(base.observations)
        self._queries = list(base.queries)

    def run(self, statements: Sequence[s.Statement], tables: Sequence[Source]) -> ir.Program:
        scope, report = self._scope, self._report
        report.raise_errors()  # a statement that does not parse may declare what others use
        declarer = Declarer(self._scope, report)
        declarer.declare(statements)
        self._data = data.Data(tables, scope, report)
        if tables:
            report.raise_errors()
        types = self._base.types or scope.type_declarations()
        scope.program = ir.Program(types, self._origins, self._functions, self._families, (), ())

        def turn(statement: s.Statement) -> int:
            """What a list or a statement is repeated for may depend on definitions below it."""
            if any(each.role == "fixed" for each in declarer.declared.get(statement, ())):
                return 0
            return 2 if isinstance(statement, s.Observation | s.Query) else 1

        for statement in sorted(statements, key=turn):
            with report.statement(statement.span):
                self._statement(statement, declarer)
        if tables:
            report.raise_errors()
        self._observations += self._data.observations(Context(scope, report))
        self._families |= scope.naming_families
        program = scope.program = replace(
            scope.program, observations=tuple(self._observations), queries=tuple(self._queries)
        )
        folder = Folder(program)
        for key, family in self._families.items():
            if key not in self._base.families:
                with report.statement(family.span):
                    parameters.check(family, folder)
        for fault in (
            *evidence.conflicts(program.observations),
            *data.conflicts(program.observations),
        ):
            report.add(fault)
        report.raise_errors()
        return program

    def _statement(self, statement: s.Statement, declarer: Declarer) -> None:
        context = Context(self._scope, self._report)
        match statement:
            case s.Observation() if named := declarer.named_sets.get(statement):
                self._observations.append(naming.observation(context, named))
            case s.Observation() if statement.loop:
                self._observations += repetition.observations(context, statement)
            case s.Query() if statement.loop:
                self._queries += repetition.queries(context, statement)
            case s.Observation():
                self._observations.append(evidence.value(context, statement))
            case s.Query():
                expr = sets.without_null(context.infer(statement.expr))
                self._queries.append(ir.Query(normalised(statement.expr.span), expr))
            case _:
                for signature in declarer.declared.get(statement, []):
                    self._define(context, signature)

    def _define(self, context: Context, signature: Signature) -> None:
        key, name, type, span = signature.key, signature.name.text, signature.type, signature.span
        if signature.role == "origin":
            (of,) = signature.params
            assert isinstance(of, ir.ObjectType)
            self._origins[key] = ir.OriginFunction(key, name, of, type, span)
            return
        context, params = context.bind(signature.variables, signature.params)
        if signature.body is None:
            if name not in self._scope.faulty:
                given = self._given_elsewhere(signature, params)
                self._functions[key] = ir.Definition(key, name, params, type, given, span)
            return
        context.fixed = signature if signature.role == "fixed" else None
        if signature.inlined:
            if ANY_SET not in signature.params:  # others are checked where their sets are known
                calls.inline(context, signature, params, span)
        elif signature.role == "fixed":
            body = branches.interpretation(context, signature.body, params, type)
            body = body or matrices.in_box(context, signature.body, params)
            body = body or context.check(signature.body, type, f"the value of {name}")
            self._functions[key] = ir.Definition(key, name, params, type, body, span)
        else:
            lowering = draws.Body(context, signature, params)
            body = lowering.lower(signature.body)
            origins = tuple(origin.key for origin in signature.origins)
            family = ir.Family(key, name, params, type, body, span, signature.makes, origins)
            self._families |= {f.key: f for f in (*lowering.helpers, family)}

    def _given_elsewhere(self, signature: Signature, params: tuple[ir.Var, ...]) -> ir.Expr:
        """The body of a fixed function that a table or a plug-in defines, now or later."""
        name, type, span = signature.name, signature.type, signature.span
        if signature.role != "fixed" or signature.inlined:
            help = "give it one after ~, here or in a statement of its own"
            if signature.role == "fixed":
                raise Fault("a function on sets needs a body", name.span)
            raise Fault(f"{name.text} has no distribution", name.span, help)
        if table := self._data.definition(signature):
            return ir.Lookup(type, table, params, span=span)
        plugin = self._scope.plugins.get(name.text)
        if plugin and not plugged.is_distribution(plugin):
            return plugged.call(self._scope, plugin, params, type, span)
        message = f"{name.text} has no body: give its values with --data, or its code with --plugin"
        return ir.Fail(type, message, span=span)

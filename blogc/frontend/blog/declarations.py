"""Enters every declaration in the scope before any body is read, so order does not matter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from blogc import ir
from blogc.diagnostics import did_you_mean
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.scope import (
    ANY_SET,
    DIGITS,
    SCALARS,
    Alias,
    Named,
    NamedSet,
    Scope,
    Signature,
)
from blogc.frontend.faults import AlreadyReported, Fault, Report, counted, repeated, unsupported

MAX_OBJECTS = 1_000_000
MAX_NAMED_BY_EVIDENCE = 1_000


class Declarer:
    def __init__(self, scope: Scope, report: Report) -> None:
        self._scope = scope
        self._report = report
        self._total = 0
        self._by_stem: dict[str, list[Named]] = {}  # by name, less its final digits
        self.declared: dict[s.Statement, list[Signature]] = {}
        self.named_sets: dict[s.Statement, NamedSet] = {}

    def declare(self, statements: Sequence[s.Statement]) -> None:
        self._each(statements, s.Types, self._types)
        self._each(statements, s.Distinct, self._distinct)
        self._each(statements, s.Function, self._function)
        self._each(statements, s.Observation, self._symbol_evidence)
        self._assign_keys()
        self._each(statements, s.Dependency, self._dependency)
        self._each(statements, s.Number, self._number)

    def _each(
        self, statements: Sequence[s.Statement], kind: type, declare: Callable[[Any], None]
    ) -> None:
        for statement in statements:
            if isinstance(statement, kind):
                with self._report.statement(statement.span):
                    try:
                        declare(statement)
                    except (Fault, AlreadyReported):
                        self._scope.faulty.update(name.text for name in _names(statement))
                        raise

    def _types(self, statement: s.Types) -> None:
        for name in statement.names:
            with self._report.statement(name.span):
                _check_plain(name)
                if name.text in SCALARS:
                    raise Fault(f"{name.text} is a built-in type", name.span)
                if first := self._scope.types.get(name.text):
                    raise repeated(f"the type {name.text} is declared twice", name.span, first)
                self._scope.types[name.text] = name.span

    def _distinct(self, statement: s.Distinct) -> None:
        scope = self._scope
        type = scope.object_type(statement.type, "distinct objects")
        for name, size in statement.symbols:
            _check_plain(name)
            count = size.value if size else None
            assert count is None or isinstance(count, int)
            total = self._total + (1 if count is None else count)
            if total > MAX_OBJECTS:
                span = size.span if size else name.span
                raise Fault(f"a program may have at most {MAX_OBJECTS:,} distinct objects", span)
            symbols = ir.Symbols(name.text, count, statement.classic and count is not None)
            named = Named(symbols, type, scope.sizes.get(type, 0), name.span)
            if clash := self._clash(symbols):
                raise repeated(f"the object {clash[0]} is declared twice", name.span, clash[1].span)
            (scope.objects if count is None else scope.arrays)[name.text] = named
            scope.sizes[type] = named.start + len(symbols)
            self._total = total
            self._by_stem.setdefault(name.text.rstrip(DIGITS), []).append(named)

    def _clash(self, new: ir.Symbols) -> tuple[str, Named] | None:
        """A name that both `new` and an earlier declaration give to an object."""
        scope = self._scope
        if same := (scope.objects if new.count is None else scope.arrays).get(new.name):
            return new.name, same
        if new.count is None or new.classic:
            for named, number in scope.numbered(new.spell(0)):
                if named.symbols.classic and number <= len(named.symbols):
                    return new.spell(0), named
        if new.classic:
            for named in self._by_stem.get(new.name.rstrip(DIGITS), ()):
                first = named.symbols.spell(0)
                digits = first.removeprefix(new.name)
                numbered = digits.isdigit() and digits[0] != "0" and len(digits) < 9
                if numbered and int(digits) <= len(new):
                    return first, named
        return None

    def _function(self, statement: s.Function) -> None:
        scope, name, role = self._scope, statement.name, statement.role
        role = "fixed" if role == "extern" else role
        type = scope.type(statement.type)
        params = tuple(scope.type(param.type) for param in statement.params if param.type)
        if role == "origin":
            _check_origin(statement, params, type)
        if role == "random" and ANY_SET in params:
            raise unsupported("sets as arguments of random functions", name.span)
        signature = Signature(
            role, name, params, type, statement.span, statement.params, statement.body
        )
        self._add(signature)
        self.declared[statement] = [signature]

    def _add(self, signature: Signature) -> None:
        name = signature.name
        _check_plain(name)
        overloads = self._scope.functions.setdefault(name.text, [])
        for other in overloads:
            if other.params == signature.params:
                what = signature if signature.params else name.text
                raise repeated(f"{what} is declared twice", name.span, other.name.span)
        overloads.append(signature)

    def _assign_keys(self) -> None:
        for name, overloads in self._scope.functions.items():
            for signature in overloads:
                signature.key = signature.key or (str(signature) if len(overloads) > 1 else name)

    def _symbol_evidence(self, statement: s.Observation) -> None:
        """Evidence that lists only known objects compares two sets, and declares nothing."""
        names, is_open = _names(statement), isinstance(statement.right, s.OpenSet)
        members = s.bare(statement.left)
        if not isinstance(members, s.Comprehension) or statement.loop:
            return
        if isinstance(statement.right, s.OpenSet) and len(names) < len(statement.right.items):
            raise Fault("only new names can stand before ...", statement.right.span)
        if not is_open and all(map(self._scope.is_constant, names)):
            return
        binder, element = members.loop.binders[0], s.bare(members.elements[0])
        assert binder.type
        assert binder.name
        plain = isinstance(element, s.Name) and element.text == binder.name.text
        if not (plain and len(members.loop.binders) == len(members.elements) == 1):
            message = "evidence can name only the members of a set of the form {x for T x : ...}"
            raise Fault(message, members.span)
        if len(names) > MAX_NAMED_BY_EVIDENCE:
            message = f"one observation may name at most {MAX_NAMED_BY_EVIDENCE:,} objects"
            raise Fault(message, names[MAX_NAMED_BY_EVIDENCE].span)
        named = NamedSet(statement, self._scope.type(binder.type), len(names))
        if is_open and (first := self._scope.open_sets.setdefault(named.type, named)) is not named:
            message = f"the tables' names for {named.type} can fill only one set"
            raise repeated(message, statement.span, first.statement.span)
        for place, name in enumerate(names):
            _check_plain(name)
            if self._scope.is_constant(name):
                help = "evidence about a set gives its members new names"
                raise Fault(f"the name {name.text} is already in use", name.span, help)
            self._scope.aliases[name.text] = Alias(named, place)
        self.named_sets[statement] = named

    def _dependency(self, statement: s.Dependency) -> None:
        name = statement.name
        signature = self._declaration_of(statement)
        gives_value = statement.body.span.text.startswith("=")
        help = "if this is evidence, write obs before it" if gives_value else ""
        variables = []
        for given in statement.variables:
            if isinstance(given, s.Name) and not (gives_value and self._scope.object(given)):
                given = s.Parameter(given.span, None, given)
            if not isinstance(given, s.Parameter):
                message = f"a statement that defines {name.text} takes variables as arguments"
                raise Fault(message, given.span, help)
            variables.append(given)
        if signature.role == "origin":
            raise Fault("an origin function has no body", statement.body.span, help)
        if signature.body is not None:
            raise repeated(f"{name.text} is defined twice", name.span, signature.span, help)
        signature.body, signature.span = statement.body, statement.span
        signature.variables = variables or signature.variables
        for variable, type in zip(variables, signature.params, strict=False):
            hidden = variable.name and not variable.type and self._scope.object(variable.name)
            if hidden and hidden.type == type:
                message = f"{hidden.span.text} is a variable here, and stands for every {type}"
                self._report.warn(message, hidden.span, "test for one object with an if")

    def _declaration_of(self, statement: s.Dependency) -> Signature:
        name, given, functions = statement.name, statement.variables, self._scope.functions
        if name.text in self._scope.faulty:
            raise AlreadyReported
        if name.text not in functions:
            help = did_you_mean(name.text, functions)
            self._scope.faulty.update(f for f in functions if help == f"did you mean {f}?")
            help = help or f"declare it with its type, as in: random Real {name.text} ..."
            raise Fault(f"{name.text} is not declared", name.span, help)
        types = [
            self._scope.type(v.type) if isinstance(v, s.Parameter) and v.type else None
            for v in given
        ]
        fitting = [
            f
            for f in functions[name.text]
            if (f.role == "fixed" and not given)  # a table needs no variables
            or (
                len(f.params) == len(given)
                and all(t in (None, p) for t, p in zip(types, f.params, strict=True))
            )
        ]
        if not fitting:
            help = "declared: " + ", ".join(map(str, functions[name.text]))
            what = counted(len(given), "such argument" if any(types) else "argument")
            raise Fault(f"no declaration of {name.text} takes {what}", name.span, help)
        fitting = [f for f in fitting if f.body is None and f.role != "origin"] or fitting[:1]
        if len(fitting) > 1:
            message = f"this could define {fitting[0]} or {fitting[1]}"
            raise Fault(message, name.span, "write the type before each variable")
        return fitting[0]

    def _number(self, statement: s.Number) -> None:
        type = self._scope.object_type(statement.type, "a number statement")
        origins: list[Signature] = []
        for name, variable in statement.origins:
            origin = self._origin(name, type)
            if origin in origins:
                raise Fault(f"the origin function {name.text} is listed twice", name.span)
            if variable.type and self._scope.type(variable.type) != origin.type:
                message = f"{name.text} has type {origin.type}, not {variable.type.text}"
                raise Fault(message, variable.type.span)
            origins.append(origin)
        others = self._scope.numbers.setdefault(type, [])
        for other in others:
            if set(other.origins) == set(origins):
                message = f"two number statements for {type} have the same origin functions"
                raise repeated(message, statement.type.span, other.name.span)
        name = s.Name(statement.type.span, f"#{type}")
        key = name.text + (f"({', '.join(o.name.text for o in origins)})" if origins else "")
        params = tuple(origin.type for origin in origins)
        signature = Signature("number", name, params, ir.INTEGER, statement.span, key=key)
        signature.variables = [variable for _, variable in statement.origins]
        signature.body, signature.makes, signature.origins = statement.body, type, tuple(origins)
        others.append(signature)
        self.declared[statement] = [signature]

    def _origin(self, name: s.Name, of: ir.ObjectType) -> Signature:
        functions = self._scope.functions
        for signature in functions.get(name.text, ()):
            if signature.role == "origin" and signature.params == (of,):
                return signature
        if name.text in self._scope.faulty:
            raise AlreadyReported
        known = [n for n, overloads in functions.items() for f in overloads if f.role == "origin"]
        help = did_you_mean(name.text, known) or f"declare it with: origin T {name.text}({of});"
        raise Fault(f"{name.text} is not an origin function of {of}", name.span, help)


def _names(statement: s.Statement) -> list[s.Name]:
    """The values that a statement declares, defines, or lists as the members of a set."""
    match statement:
        case s.Function() | s.Dependency():
            return [statement.name]
        case s.Distinct():
            return [name for name, _ in statement.symbols]
        case s.Observation(right=s.Braces(items=items) | s.OpenSet(items=items)):
            names = [item for item in items if isinstance(item, s.Name)]
            if isinstance(s.bare(statement.left), s.Comprehension) and len(names) == len(items):
                return names
    return []


def _check_plain(name: s.Name) -> None:
    if "." in name.text:
        raise Fault("a declared name cannot contain a dot", name.span)


def _check_origin(statement: s.Function, params: tuple[ir.Type, ...], type: ir.Type) -> None:
    if len(params) != 1 or not isinstance(params[0], ir.ObjectType):
        message = "an origin function takes one argument, of a declared type"
        raise Fault(message, statement.name.span)
    if statement.body:
        raise Fault("an origin function has no body", statement.body.span)
    if type in (ir.REAL, ANY_SET, *ir.MATRICES):
        raise Fault(f"an origin cannot be a {statement.type.text}", statement.type.span)

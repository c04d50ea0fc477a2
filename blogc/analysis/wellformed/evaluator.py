"""Partial evaluation of expressions to terms."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import assert_never

from blogc import ir
from blogc.analysis.wellformed.budget import Budget
from blogc.analysis.wellformed.terms import Op, Term, Terms
from blogc.ir.walk import children, walk

Scope = Mapping[str, Term]
World = Mapping[Term, Term]
"""Values assumed for some random variables."""

MAX_NESTING = 12
"""How many definitions deep evaluation looks."""
MAX_INLINED = 60
"""The size of the largest fixed function that is expanded on unknown arguments."""


def scope_of(params: Iterable[ir.Var], args: Iterable[Term]) -> dict[str, Term]:
    return {param.name: arg for param, arg in zip(params, args, strict=True)}


class Evaluator:
    def __init__(self, program: ir.Program, recursive: set[str], budget: Budget) -> None:
        self.program = program
        self.budget = budget
        self.terms = Terms(budget)
        self.definitions: dict[str, ir.Definition] = {**program.functions, **program.families}
        self._recursive = recursive
        self._generated = {family.makes for family in program.families.values()}
        self._total: dict[str, bool] = {}
        self._calls: dict[tuple[str, tuple[Term, ...]], Term] = {}
        self._tables: dict[int, tuple[ir.Case, dict[tuple[ir.Value, ...], ir.Expr]]] = {}
        self._nesting = 0

    def listed(self, of: ir.Type) -> Sequence[ir.Value]:
        """The values of a type that are declared one by one."""
        if isinstance(of, ir.ObjectType):
            return range(self.program.types[of.name].size)
        return (True, False) if of is ir.BOOLEAN else ()

    def is_finite(self, of: ir.Type) -> bool:
        """Whether a type has its listed values and no others."""
        return of is ir.BOOLEAN or (isinstance(of, ir.ObjectType) and of not in self._generated)

    def symbols(self, key: str) -> tuple[Term, ...]:
        """Unknown arguments for a definition."""
        return tuple(map(self.terms.symbol, self.definitions[key].params))

    def term(self, expr: ir.Expr, scope: Scope, world: World | None = None) -> Term:
        """The value of `expr`. `scope` has a term for each of its free variables."""
        terms = self.terms
        self.budget.spend()

        def parts() -> Iterable[Term]:
            return (self.term(child, scope, world) for child in children(expr))

        match expr:
            case ir.Const():
                return terms.const(expr.type, expr.value)
            case ir.Var():
                return scope[expr.name]
            case ir.Read():
                total = self._is_total(expr.family)
                read = terms.strict(Op.READ, expr.type, expr.family, tuple(parts()), total=total)
                return world.get(read, read) if world else read
            case ir.Apply():
                return self._apply(self.definitions[expr.function], tuple(parts()))
            case ir.Builtin():
                return terms.builtin(expr.function, tuple(parts()))
            case ir.Foreign():
                return terms.strict(Op.OTHER, expr.type, expr.plugin, tuple(parts()), total=True)
            case ir.Lookup():
                return self._lookup(expr, tuple(parts()))
            case ir.Pick():
                return terms.make(Op.OTHER, expr.type, "pick", tuple(parts()), total=False)
            case ir.Position():
                (of,) = parts()
                if of.is_const or of.op is Op.GENERATED:
                    return terms.const(expr.type, of.value)
                total = self.is_finite(of.type)
                return terms.make(Op.OTHER, expr.type, "position", (of,), total=total)
            case ir.Origin():
                return terms.origin(self.program.origins[expr.function], *parts())
            case ir.Equal():
                return terms.equal(*parts())
            case ir.Not():
                return terms.negation(*parts())
            case ir.And():
                return terms.all_of(parts())
            case ir.Or():
                return terms.any_of(parts())
            case ir.If():
                return self._if(expr, scope, world)
            case ir.Case():
                return self._case(expr, scope, world)
            case ir.Draw():
                total = self._gives_a_value(expr, scope)
                return terms.make(Op.OTHER, expr.type, ("draw", id(expr), total), total=total)
            case ir.Fail():
                return terms.make(Op.OTHER, expr.type, "fail", total=False)
            case ir.Aggregate():
                sure = expr.op in ("size", "any", "all")
                args = tuple(parts())
                return terms.make(Op.OTHER, expr.type, expr.op, args, total=False, never_null=sure)
            case ir.Comprehension():
                # The tag keeps these variables apart from those of an enclosing call.
                bound = {b.var.name: terms.symbol(b.var, -1 - self._nesting) for b in expr.bindings}
                args = tuple(self.term(part, {**scope, **bound}, world) for part in children(expr))
                return terms.make(Op.OTHER, expr.type, tuple(bound.values()), args, never_null=True)
            case ir.Collection() | ir.Range() | ir.Objects():
                args = tuple(parts())
                return terms.make(Op.OTHER, expr.type, _shape(expr), args, never_null=True)
            case _:
                assert_never(expr)

    def _lookup(self, expr: ir.Lookup, args: tuple[Term, ...]) -> Term:
        table = expr.table
        if all(arg.is_const and not arg.is_null for arg in args):
            key = tuple(arg.value for arg in args)
            return self.terms.const(expr.type, table.results.get(key, table.default))
        if any(arg.op is Op.GENERATED for arg in args):
            return self.terms.const(expr.type, table.default)
        return self.terms.strict(Op.APPLY, expr.type, table.name, args, total=table.total)

    def _if(self, expr: ir.If, scope: Scope, world: World | None) -> Term:
        test = self.term(expr.test, scope, world)
        if test.is_null:
            return self.terms.const(expr.type, None)
        if test.is_const:
            return self.term(expr.then if test.value else expr.orelse, scope, world)
        branches = self.term(expr.then, scope, world), self.term(expr.orelse, scope, world)
        return self.terms.make(Op.OTHER, expr.type, "if", (test, *branches))

    def _case(self, expr: ir.Case, scope: Scope, world: World | None) -> Term:
        subjects = [self.term(subject, scope, world) for subject in expr.subjects]
        table = self._table(expr)
        if any(subject.op is Op.GENERATED for subject in subjects):
            return self.term(expr.default, scope, world)
        if all(subject.is_const for subject in subjects):
            keys = tuple(subject.value for subject in subjects)
            return self.term(table.get(keys, expr.default), scope, world)
        results = list(table.values())
        covered = all(s.never_null and self.is_finite(s.type) for s in subjects) and (
            sum(None not in keys for keys in table)
            == math.prod(len(self.listed(s.type)) for s in subjects)
        )
        if not covered:
            results.append(expr.default)
        args = (*subjects, *(self.term(result, scope, world) for result in results))
        return self.terms.make(Op.OTHER, expr.type, ("case", *table), args)

    def _table(self, case: ir.Case) -> dict[tuple[ir.Value, ...], ir.Expr]:
        if id(case) not in self._tables:  # holding the node keeps its id from being reused
            arms = {tuple(key.value for key in arm.keys): arm.result for arm in case.arms}
            self._tables[id(case)] = case, arms
        return self._tables[id(case)][1]

    def _apply(self, function: ir.Definition, args: tuple[Term, ...]) -> Term:
        key = function.key
        if (key, args) not in self._calls:
            if self._expands(function, args):
                call = self._body(function, args)
            else:
                total = self._is_total(key)
                call = self.terms.strict(Op.APPLY, function.type, key, args, total=total)
            self._calls[key, args] = call
        return self._calls[key, args]

    def _expands(self, function: ir.Definition, args: tuple[Term, ...]) -> bool:
        if self._nesting >= MAX_NESTING or not all(arg.never_null for arg in args):
            return False
        if all(arg.is_const for arg in args):
            return True
        if function.key in self._recursive:
            return False
        if all(arg.is_const or arg.op is Op.GENERATED for arg in args):
            return True
        return next(islice(walk(function.body), MAX_INLINED, None), None) is None

    def _body(self, definition: ir.Definition, args: tuple[Term, ...]) -> Term:
        self._nesting += 1
        try:
            return self.term(definition.body, scope_of(definition.params, args))
        finally:
            self._nesting -= 1

    def _is_total(self, key: str) -> bool:
        """Whether a definition is seen never to give null, unless an argument is null."""
        if key not in self._total:
            family = self.program.families.get(key)
            self._total[key] = bool(family and (family.makes or family.type is ir.BOOLEAN))
            if not self._total[key] and self._nesting < MAX_NESTING:
                self._total[key] = self._body(self.definitions[key], self.symbols(key)).never_null
        return self._total[key]

    def _gives_a_value(self, draw: ir.Draw, scope: Scope) -> bool:
        if draw.distribution == "UniformChoice" and len(draw.args) > 1:
            return False
        if draw.distribution in ("Categorical", "UniformChoice"):
            return self._is_full(draw.args[0], scope)
        return draw.distribution != "DontCare"

    def _is_full(self, items: ir.Expr, scope: Scope) -> bool:
        """Whether a set or list surely has an element, and none that is null."""
        match items:
            case ir.Collection(items=listed):
                return bool(listed) and all(self.term(item, scope).never_null for item in listed)
            case ir.Objects(type=ir.SetType(element=element), pins=()):
                return bool(self.listed(element))
            case ir.Comprehension(element=ir.Var(), condition=ir.Const(value=True)):
                sources = [binding.source for binding in items.bindings]
                return len(sources) == 1 and self._is_full(sources[0], scope)
            case _:
                return False


def _shape(expr: ir.Expr) -> tuple[str, ...]:
    """What identifies a set or a list, beside its type and its children."""
    if isinstance(expr, ir.Objects):
        return "objects", *(pin.origin for pin in expr.pins)
    return (type(expr).__name__,)

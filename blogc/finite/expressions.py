"""Evaluates the expressions of a plan in all worlds at once.

`given` is what the branches taken so far imply, and only prunes. It cannot rule out every null
that a guard has, so a null where the plan allows none stands for no world, and is dropped.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from blogc import ir
from blogc.finite import aggregates
from blogc.finite.calls import Caller
from blogc.finite.cases import Algebra, Cases, Slots
from blogc.finite.gates import NO_FACTS, Exhausted, Facts
from blogc.finite.values import Made, Stuck
from blogc.ir.circuit import FALSE, TRUE, Ref

Scope = dict[str, Any]
Name = tuple[str, tuple[Any, ...]]
MOST_DEPTH = 20_000


class Evaluator(Algebra, ABC):
    def __init__(self, program: ir.Program, steps: int) -> None:
        super().__init__(steps)
        self.program, self.caller = program, Caller(program, self.spend)
        self.depth = 0
        self.selects = False
        """Some variable has been read at random arguments."""
        self._applied: dict[Name, Cases] = {}
        self._arms: dict[int, dict[tuple[Any, ...], int]] = {}
        self._rules: dict[type, Callable[[Any, Scope, Facts], Cases]] = {
            ir.Const: lambda expr, *_: {expr.value: TRUE},
            ir.Var: lambda expr, scope, _: {scope[expr.name]: TRUE},
            ir.Fail: lambda expr, *_: {Stuck(expr.message, expr.span): TRUE},
            ir.Read: self._read,
            ir.Equal: self._equal,
            ir.Not: self._not,
            ir.Collection: self._tuple,
            ir.Aggregate: self._aggregate,
            ir.Pick: self._pick,
        }
        self._rules |= dict.fromkeys((ir.If, ir.Case), self._branch)
        self._rules |= dict.fromkeys((ir.And, ir.Or), self._connective)
        self._rules |= dict.fromkeys((ir.Position, ir.Origin), self._attribute)
        self._rules |= dict.fromkeys((ir.Apply, ir.Builtin, ir.Foreign, ir.Lookup), self._call)

    @abstractmethod
    def variable(self, name: Name) -> Cases: ...

    @abstractmethod
    def members(self, expr: ir.Expr, scope: Scope, given: Facts) -> Slots: ...

    def value(self, expr: ir.Expr, scope: Scope, given: Facts) -> Cases:
        self.steps -= 1
        if type(expr.type) is ir.SetType:
            return aggregates.as_value(self, self.members(expr, scope, given))
        return self._rules[type(expr)](expr, scope, given)

    def tupled(self, exprs: Sequence[ir.Expr], scope: Scope, given: Facts) -> Cases:
        """The tuple of their values."""
        rows: list[tuple[tuple[Any, ...], Ref]] = [((), TRUE)]
        stuck: dict[Stuck, list[Ref]] = {}
        for expr in exprs:
            cases, longer = self.value(expr, scope, given), []
            self.spend(len(rows) * len(cases) - 1)
            for values, before in rows:
                for value, own in cases.items():
                    if (condition := self.both(before, own)) == FALSE:
                        continue
                    if type(value) is Stuck:
                        stuck.setdefault(value, []).append(condition)
                    else:
                        longer.append(((*values, value), condition))
            if not (rows := longer):
                break
        found: Cases = dict(rows)
        for value, conditions in stuck.items():
            found[value] = self.either(conditions)
        return dict.fromkeys(found, TRUE) if len(found) == 1 else found

    def arms(
        self, expr: ir.If | ir.Case, scope: Scope, given: Facts
    ) -> tuple[Cases, Callable[[Any], ir.Expr]]:
        """Which branch is taken, and the branch for each of those values."""
        if isinstance(expr, ir.If):
            test = self.value(expr.test, scope, given)
            return test, lambda holds: expr.then if holds else expr.orelse
        if (places := self._arms.get(id(expr))) is None:
            keys = (tuple(key.value for key in arm.keys) for arm in expr.arms)
            places = self._arms[id(expr)] = {key: place for place, key in enumerate(keys)}
        chosen = self.mapped(self.tupled(expr.subjects, scope, given), places.get)
        return chosen, lambda place: expr.default if place is None else expr.arms[place].result

    def descend(self) -> None:
        self.depth += 1
        self.spend(1)
        if self.depth > MOST_DEPTH:
            raise Exhausted

    def _read(self, expr: ir.Read, scope: Scope, given: Facts) -> Cases:
        def read(args: tuple[Any, ...], known: Facts) -> Cases:
            return {} if None in args else self.narrowed(self.variable((expr.family, args)), known)

        args = self.tupled(expr.args, scope, given)
        self.selects |= len(args) > 1
        return self.bound(args, given, read)

    def _call(
        self, expr: ir.Apply | ir.Builtin | ir.Foreign | ir.Lookup, scope: Scope, given: Facts
    ) -> Cases:
        def call(args: tuple[Any, ...], _: Facts) -> Cases:
            if None in args:
                return {}
            if isinstance(expr, ir.Builtin):
                return {self.caller.builtin(expr, args): TRUE}
            if isinstance(expr, ir.Apply):
                return self._apply((expr.function, args))
            if isinstance(expr, ir.Lookup):
                return {expr.table.results.get(args, expr.table.default): TRUE}
            typed = [(arg.type, value) for arg, value in zip(expr.args, args, strict=True)]
            plugin = expr.plugin
            return {self.caller.plugged(plugin, plugin.code, typed, expr.type, expr.span): TRUE}

        return self.bound(self.tupled(expr.args, scope, given), NO_FACTS, call)

    def _apply(self, name: Name) -> Cases:
        if name not in self._applied:
            function = self.program.functions[name[0]]
            self.descend()
            self._applied[name] = self.value(function.body, scope_of(function, name[1]), NO_FACTS)
            self.depth -= 1
        return self._applied[name]

    def _attribute(self, expr: ir.Position | ir.Origin, scope: Scope, given: Facts) -> Cases:
        def attribute(of: Any) -> Any:
            if isinstance(expr, ir.Position):
                return None if type(of) is Made else of
            keys = of.statement.origins if type(of) is Made else ()
            return of.origins[keys.index(expr.function)] if expr.function in keys else None

        return self.mapped(self.value(expr.of, scope, given), attribute)

    def _equal(self, expr: ir.Equal, scope: Scope, given: Facts) -> Cases:
        left, right = self.value(expr.left, scope, given), self.value(expr.right, scope, given)
        if min(len(left), len(right)) <= 2 or Stuck in map(type, (*left, *right)):
            return self.paired(left, right, lambda a, b: bool(a == b))
        same = self.either([self.both(ref, right[x]) for x, ref in left.items() if x in right])
        return self.gather([(True, same), (False, self.no(same))])

    def _not(self, expr: ir.Not, scope: Scope, given: Facts) -> Cases:
        return self.mapped(self.value(expr.operand, scope, given), lambda holds: not holds)

    def _connective(self, expr: ir.And | ir.Or, scope: Scope, given: Facts) -> Cases:
        decisive = isinstance(expr, ir.Or)

        def operands(known: Facts) -> Iterator[Cases]:
            for operand in expr.operands:
                yield (cases := self.narrowed(self.value(operand, scope, known), known))
                known = self.assuming(known, cases.get(not decisive, TRUE)) or known

        return self.decided(operands(given), decisive)

    def _branch(self, expr: ir.If | ir.Case, scope: Scope, given: Facts) -> Cases:
        chosen, arm = self.arms(expr, scope, given)
        return self.bound(chosen, given, lambda key, known: self.value(arm(key), scope, known))

    def _tuple(self, expr: ir.Collection, scope: Scope, given: Facts) -> Cases:
        return self.tupled(expr.items, scope, given)

    def _aggregate(self, expr: ir.Aggregate, scope: Scope, given: Facts) -> Cases:
        slots = self.members(expr.of, scope, given)
        if expr.op in ("any", "all"):
            return self.decided(slots, expr.op == "any")
        return aggregates.summarise(self, expr, slots)

    def _pick(self, expr: ir.Pick, scope: Scope, given: Facts) -> Cases:
        slots, index = self.members(expr.of, scope, given), self.value(expr.index, scope, given)
        return aggregates.nth(self, slots, {i: ref for i, ref in index.items() if i is not None})


def scope_of(definition: ir.Definition, args: Sequence[Any]) -> Scope:
    return {param.name: arg for param, arg in zip(definition.params, args, strict=True)}

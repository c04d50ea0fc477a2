"""Makes null explicit, so that no target needs rules for it.

A function of a null argument is null, and an ordering of one is false. A null Boolean is false
under `Not`, `And`, `Or` and in a condition. An `If` with a null test is null. A distribution with
a null parameter is a fault. This pass writes out those rules as tests, only where a value can be
null. Afterwards null reaches nothing but an `Equal`, a collection, a result, a `Case` subject that
has a null key, and a pin that is the literal null.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, assert_never

from blogc import ir
from blogc.analysis.cases import has_null_key, is_exhaustive
from blogc.analysis.constants import Folder
from blogc.analysis.graph import components, symbol_graph
from blogc.analysis.objects import FALSE, TRUE
from blogc.ir.walk import map_leaves
from blogc.library.functions import FUNCTIONS

Facts = frozenset[ir.Expr]
"""Lowered expressions that are known not to be null."""
D = TypeVar("D", bound=ir.Definition)
_AVERAGES = ("mean", "median", "mode")
_ORDERINGS = ("<", ">", "<=", ">=")


@dataclass(frozen=True, slots=True)
class Guarded:
    """Null if any of the `guards` holds, tried in order, and otherwise `core`."""

    core: ir.Expr
    nullable: bool = False
    """Whether `core` itself can be null or, if it is a set, can hold null."""
    guards: tuple[ir.Expr, ...] = ()

    def strict(self) -> Guarded:
        """The same, with a core that is never null."""
        if not self.nullable:
            return self
        return Guarded(self.core, False, (*self.guards, is_null(self.core)))

    def otherwise(self, fallback: ir.Expr) -> ir.Expr:
        """One expression, with `fallback` where a guard holds."""
        if TRUE in self.guards:
            return fallback
        tree = self.core
        for guard in reversed(self.guards):
            tree = ir.If(tree.type, guard, fallback, tree, span=tree.span)
        return tree

    def whole(self) -> Guarded:
        return Guarded(self.otherwise(null(self.core)), self.nullable or bool(self.guards))

    def truth(self) -> ir.Expr:
        """A Boolean that is false where this is null."""
        core = ir.Equal(ir.BOOLEAN, self.core, TRUE) if self.nullable else self.core
        return _all([*map(negation, self.guards), core])


def null(like: ir.Expr) -> ir.Expr:
    if isinstance(like.type, ir.SetType):
        return ir.Collection(like.type, (), span=like.span)
    return ir.Const(like.type, None, span=like.span)


def is_null(expr: ir.Expr) -> ir.Expr:
    if isinstance(expr, ir.Const):
        return TRUE if expr.value is None else FALSE
    return ir.Equal(ir.BOOLEAN, expr, null(expr), span=expr.span)


def negation(test: ir.Expr) -> ir.Expr:
    return test.operand if isinstance(test, ir.Not) else ir.Not(ir.BOOLEAN, test, span=test.span)


def _all(tests: Sequence[ir.Expr]) -> ir.Expr:
    flat = [part for t in tests for part in (t.operands if isinstance(t, ir.And) else [t])]
    return flat[0] if len(flat) == 1 else ir.And(ir.BOOLEAN, tuple(flat), span=flat[-1].span)


def learn(facts: Facts, test: ir.Expr, outcome: bool) -> Facts:
    """What is known once a lowered test has had this outcome."""
    match test:
        case ir.Not():
            return learn(facts, test.operand, not outcome)
        case ir.And() | ir.Or() if outcome == isinstance(test, ir.And):
            for operand in test.operands:
                facts = learn(facts, operand, outcome)
        case ir.Equal(right=ir.Const(value=value)) if (value is not None) == outcome:
            return facts | {test.left}
        case ir.Equal(left=ir.Var(type=ir.TIMESTEP), right=ir.Const(value=0)) if not outcome:
            return facts | {ir.Builtin(ir.TIMESTEP, "prev", (test.left,))}
    return facts


class NullLowering:
    """Holds the lowered definitions of a program, and lowers further expressions against them."""

    def __init__(self, program: ir.Program) -> None:
        self._source = program
        self._folder = Folder(program)
        self._nullable: set[str] = set()
        functions, families = dict(program.functions), dict(program.families)
        for component in components(symbol_graph(program)):
            while True:  # a recursive definition is assumed never null until it shows otherwise
                known = len(self._nullable)
                for key in component:
                    if key in families:
                        families[key] = self._define(program.families[key])
                    else:
                        functions[key] = self._define(program.functions[key])
                if len(self._nullable) == known:
                    break
        self.program = replace(program, functions=functions, families=families)

    def lower(self, expr: ir.Expr) -> ir.Expr:
        return self._guarded(self._folder.fold(expr), frozenset()).whole().core

    def _define(self, definition: D) -> D:
        default = null(definition.body)
        if isinstance(definition, ir.Family) and definition.makes is not None:
            default = ir.Const(ir.INTEGER, 0)
        elif isinstance(definition, ir.Family) and definition.type == ir.BOOLEAN:
            default = FALSE
        body = self._result(self._folder.fold(definition.body), frozenset(), default)
        if body.nullable:
            self._nullable.add(definition.key)
        return replace(definition, body=body.core)

    def _result(self, expr: ir.Expr, facts: Facts, default: ir.Expr) -> Guarded:
        """An expression without guards, which gives `default` in place of null."""
        if isinstance(expr, ir.If | ir.Case):
            branch = self._if if isinstance(expr, ir.If) else self._case
            found = branch(expr, facts, default)  # type: ignore[arg-type]
        else:
            found = self._guarded(expr, facts)
            if isinstance(default, ir.Const) and default.value is not None:
                if found.nullable and isinstance(expr, ir.Draw):
                    return Guarded(
                        map_leaves(found.core, lambda leaf: _without_null(leaf, default))
                    )
                found = found.strict()
        nullable = found.nullable or (bool(found.guards) and is_null(default) == TRUE)
        return Guarded(found.otherwise(default), nullable)

    def _guarded(self, expr: ir.Expr, facts: Facts) -> Guarded:
        found = self._lower(expr, facts)
        if found.nullable and facts and found.core in facts:
            return replace(found, nullable=False)
        return found

    def _lower(self, expr: ir.Expr, facts: Facts) -> Guarded:
        match expr:
            case ir.Const(type=ir.SetType()):
                return Guarded(null(expr))
            case ir.Const():
                return Guarded(expr, expr.value is None)
            case ir.Var() | ir.Fail():
                return Guarded(expr)
            case ir.Read(family=key) | ir.Apply(function=key):
                guards, args = self._arguments(expr.args, facts)
                return Guarded(replace(expr, args=args), key in self._nullable, guards)
            case ir.Builtin():
                return self._builtin(expr, facts)
            case ir.Foreign():
                guards, args = self._arguments(expr.args, facts)
                return Guarded(replace(expr, args=args), False, guards)
            case ir.Lookup():
                guards, args = self._arguments(expr.args, facts)
                found = Guarded(replace(expr, args=args), not expr.table.total, guards)
                is_set = isinstance(expr.type, ir.SetType)
                return Guarded(found.otherwise(null(expr))) if is_set else found
            case ir.Pick():
                guards, (index,) = self._arguments([expr.index], facts)
                of = self._lower(expr.of, facts).core
                return Guarded(replace(expr, of=of, index=index), True, guards)
            case ir.Position() | ir.Origin():
                guards, (of,) = self._arguments([expr.of], facts)
                return Guarded(replace(expr, of=of), self._is_partial(expr), guards)
            case ir.Equal():
                return Guarded(self._equal(expr, facts))
            case ir.Not():
                return Guarded(negation(self._guarded(expr.operand, facts).truth()))
            case ir.And() | ir.Or():
                operands = []
                for operand in expr.operands:
                    operands.append(self._guarded(operand, facts).truth())
                    facts = learn(facts, operands[-1], isinstance(expr, ir.And))
                return Guarded(replace(expr, operands=tuple(operands)))
            case ir.If():
                found = self._if(expr, facts, null(expr))
                is_set = isinstance(expr.type, ir.SetType)
                return Guarded(found.otherwise(null(expr)), found.nullable) if is_set else found
            case ir.Case():
                return self._case(expr, facts, null(expr))
            case ir.Collection():
                items = [self._guarded(item, facts).whole() for item in expr.items]
                listed = replace(expr, items=tuple(item.core for item in items))
                return Guarded(listed, not isinstance(expr.type, ir.TupleType) and _any(items))
            case ir.Range():
                guards, (low, high) = self._arguments([expr.low, expr.high], facts)
                bounded = Guarded(replace(expr, low=low, high=high), False, guards)
                return Guarded(bounded.otherwise(ir.Collection(expr.type, ())))
            case ir.Objects():
                return Guarded(self._objects(expr, (), facts))
            case ir.Comprehension():
                bindings = [
                    ir.Binding(b.var, self._lower(b.source, facts).core) for b in expr.bindings
                ]
                condition = self._guarded(expr.condition, facts).truth()
                element = self._guarded(expr.element, learn(facts, condition, True)).whole()
                core = replace(
                    expr, element=element.core, bindings=(*bindings,), condition=condition
                )
                return Guarded(core, element.nullable)
            case ir.Aggregate():
                return self._aggregate(expr, facts)
            case ir.Draw():
                return self._draw(expr, facts)
            case _:
                assert_never(expr)

    def _arguments(
        self, args: Iterable[ir.Expr], facts: Facts
    ) -> tuple[tuple[ir.Expr, ...], tuple[ir.Expr, ...]]:
        """The guards of all the arguments, and their cores."""
        found = [self._guarded(arg, facts).strict() for arg in args]
        guards = dict.fromkeys(guard for arg in found for guard in arg.guards)
        return tuple(guards), tuple(arg.core for arg in found)

    def _builtin(self, call: ir.Builtin, facts: Facts) -> Guarded:
        guards, args = self._arguments(call.args, facts)
        core, function = replace(call, args=args), FUNCTIONS[call.function]
        if function.operator in _ORDERINGS:
            return Guarded(Guarded(core, False, guards).truth())
        if function.null_if_negative and core not in facts:
            below = ir.Builtin(ir.BOOLEAN, "less", (core, ir.Const(ir.INTEGER, 0)), span=call.span)
            guards = (*guards, below)
        return Guarded(core, False, guards)

    def _is_partial(self, expr: ir.Position | ir.Origin) -> bool:
        assert isinstance(expr.of.type, ir.ObjectType)
        statements = self._source.number_statements(expr.of.type)
        if isinstance(expr, ir.Position):
            return bool(statements)
        named = self._source.types[expr.of.type.name].size
        return named > 0 or any(expr.function not in s.origins for s in statements)

    def _equal(self, expr: ir.Equal, facts: Facts) -> ir.Expr:
        left, right = self._guarded(expr.left, facts), self._guarded(expr.right, facts)
        if isinstance(left.core, ir.Const):
            left, right = right, left
        if isinstance(right.core, ir.Const) and not right.guards:
            if right.core.value is not None:
                return Guarded(
                    replace(expr, left=left.core, right=right.core), False, left.guards
                ).truth()
            if left.guards:
                tests = (*left.guards, is_null(left.core))  # the core is still read, as a parent
                return ir.Or(ir.BOOLEAN, tests, span=expr.span)
        return replace(expr, left=left.whole().core, right=right.whole().core)

    def _if(self, expr: ir.If, facts: Facts, default: ir.Expr) -> Guarded:
        test = self._guarded(expr.test, facts).strict()
        for guard in test.guards:
            facts = learn(facts, guard, False)
        then = self._result(expr.then, learn(facts, test.core, True), default)
        orelse = self._result(expr.orelse, learn(facts, test.core, False), default)
        core = replace(expr, test=test.core, then=then.core, orelse=orelse.core)
        if then.core != default == orelse.core and isinstance(test.core, ir.Not):
            core = replace(core, test=test.core.operand, then=orelse.core, orelse=then.core)
        return Guarded(core, _any([then, orelse]), test.guards)

    def _case(self, expr: ir.Case, facts: Facts, default: ir.Expr) -> Guarded:
        subjects = [
            found.whole() if has_null_key(expr, place) else found.strict()
            for place, found in enumerate(self._guarded(s, facts) for s in expr.subjects)
        ]
        guards = tuple(dict.fromkeys(guard for subject in subjects for guard in subject.guards))
        fallback = self._result(expr.default, facts, default)
        for guard in guards:
            facts = learn(facts, guard, False)
        results = [self._result(arm.result, facts, default) for arm in expr.arms]
        arms = tuple(ir.Arm(arm.keys, r.core) for arm, r in zip(expr.arms, results, strict=True))
        covered = bool(arms) and is_exhaustive(self._source, expr)
        last = results[-1] if covered else fallback
        core = replace(expr, subjects=tuple(s.core for s in subjects), arms=arms, default=last.core)
        nullable = _any([*results, last, fallback if guards else last])
        return Guarded(Guarded(core, False, guards).otherwise(fallback.core), nullable)

    def _objects(self, expr: ir.Objects, done: tuple[ir.Pin, ...], facts: Facts) -> ir.Expr:
        if len(done) == len(expr.pins):
            return replace(expr, pins=done)
        pin = expr.pins[len(done)]
        value = self._guarded(pin.value, facts).strict()
        present = self._objects(expr, (*done, ir.Pin(pin.origin, value.core)), facts)
        if not value.guards:
            return present
        absent = self._objects(expr, (*done, ir.Pin(pin.origin, null(pin.value))), facts)
        return Guarded(present, False, value.guards).otherwise(absent)

    def _aggregate(self, expr: ir.Aggregate, facts: Facts) -> Guarded:
        if expr.op in ("any", "all") and isinstance(expr.of, ir.Comprehension):
            truth = ir.And(ir.BOOLEAN, (expr.of.element,))
            expr = replace(expr, of=replace(expr.of, element=truth))
        of = self._lower(expr.of, facts)
        guards: tuple[ir.Expr, ...] = ()
        if of.nullable and expr.op in ("sum", "min", "max", *_AVERAGES):
            guards = (_holds_null(of.core),)
        return Guarded(replace(expr, of=of.core), expr.op in ("only", *_AVERAGES), guards)

    def _draw(self, draw: ir.Draw, facts: Facts) -> Guarded:
        nullable = False
        if draw.distribution == "UniformChoice":
            among = self._lower(draw.args[0], facts)
            empty = not (isinstance(among.core, ir.Collection) and among.core.items)
            if isinstance(among.core, ir.Objects) and not among.core.pins:
                empty = self._source.types[str(draw.args[0].type.element)].size == 0  # type: ignore[union-attr]
            taken = [self._lower(arg, facts).core for arg in draw.args[1:]]
            chosen = replace(draw, args=(among.core, *taken))
            return Guarded(chosen, among.nullable or empty or bool(taken))
        if draw.distribution == "Categorical":
            values, weights = draw.args
            assert isinstance(weights, ir.Collection)
            found = self._lower(values, facts)
            guards, items = self._arguments(weights.items, facts)
            args, nullable = (found.core, replace(weights, items=items)), found.nullable
        else:
            guards, args = self._arguments(draw.args, facts)  # type: ignore[assignment]
        name = draw.plugin.name if draw.plugin else draw.distribution
        fault = ir.Fail(draw.type, f"a parameter of {name} is null", span=draw.span)
        checked = Guarded(replace(draw, args=args), False, guards)
        return Guarded(checked.otherwise(fault), nullable)


def _any(found: Iterable[Guarded]) -> bool:
    return any(each.nullable for each in found)


def _holds_null(items: ir.Expr) -> ir.Expr:
    assert isinstance(items.type, ir.SetType)
    var = ir.Var(items.type.element, f"item:{items.span.start}")
    tests = ir.Comprehension(ir.SetType(ir.BOOLEAN), is_null(var), (ir.Binding(var, items),), TRUE)
    return ir.Aggregate(ir.BOOLEAN, "any", tests, span=items.span)


def _without_null(draw: ir.Expr, default: ir.Expr) -> ir.Expr:
    """A choice of a Boolean or a count, with `default` where it would give null."""

    def defaulted(value: ir.Expr) -> ir.Expr:
        return Guarded(value, True).strict().otherwise(default)

    if not isinstance(draw, ir.Draw):
        return draw
    among, *weights = draw.args
    if draw.distribution == "Categorical" and isinstance(among, ir.Collection):
        return replace(draw, args=(replace(among, items=(*map(defaulted, among.items),)), *weights))
    var = ir.Var(draw.type, f"item:{draw.span.start}")
    values = ir.Comprehension(among.type, defaulted(var), (ir.Binding(var, among),), TRUE)
    if weights:  # the names of symbol evidence, which has a value for each of them
        return draw
    empty = ir.Equal(ir.BOOLEAN, ir.Aggregate(ir.INTEGER, "size", among), ir.Const(ir.INTEGER, 0))
    return ir.If(draw.type, empty, default, replace(draw, args=(values,)), span=draw.span)

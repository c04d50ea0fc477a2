"""Lazy expressions as eager ones over arrays.

Both branches of a test are evaluated everywhere. So whatever can fail, or may read a variable of a
cycle too early, is told where lazy evaluation would have got to it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from blogc import ir
from blogc.analysis import objects
from blogc.analysis.extents import Extents
from blogc.analysis.intervals import WHOLE_TYPES, Interval
from blogc.analysis.objects import FALSE, TRUE
from blogc.diagnostics import Span
from blogc.ir.walk import leaves, walk
from blogc.library import functions
from blogc.library.functions import FUNCTIONS, MAX_INTEGER
from blogc_backends.array import terms
from blogc_backends.array.matrices import Matrices
from blogc_backends.array.sets import Context, Sets
from blogc_backends.array.terms import WHEN, Axis, helper, negated, operation, unbounded, where

MAX_CELLS = 4_000_000
MAX_GROWTH = 500
TOO_MANY_CELLS = "an array for this would have more than 4,000,000 cells"
_VALUE_TYPES = (ir.BOOLEAN, ir.REAL, ir.NULL, ir.STRING, *WHOLE_TYPES, *ir.MATRICES)
_CAN_FAIL = {"divide_time": "quotient", "remainder_time": "remainder", "round": "round_half_up"}
_CAN_FAIL |= {key: key for key in ("quotient", "remainder", "floor", "ceil", "truncate")}
_CAN_OVERFLOW = {"+": "add_real", "-": "subtract_real", "*": "multiply_real"}
Leaf = Callable[[ir.Expr, Context], ir.Expr]


class Vectoriser:
    def __init__(self, program: ir.Program, extents: Extents, capacity: dict[str, int]) -> None:
        self.program, self.extents, self._capacity = program, extents, capacity
        self.sets, self.matrices = Sets(self), Matrices(self)
        self.functions: dict[str, ir.Definition] = {}
        """The fixed functions that are used, lowered."""
        self.listed: dict[ir.Type, int] = {}
        """The types whose slots are an axis, with their number."""
        self.pending: frozenset[str] = frozenset()
        """The families of the cycle that is being lowered."""
        self._widths: dict[str, int] = {}
        self._widest = 1

    def axis(self, of: ir.Type, span: Span) -> Axis:
        """Over all the values of a finite type."""
        if of == ir.BOOLEAN:
            return terms.span_of(of, 0, 1)
        if not isinstance(of, ir.ObjectType):
            raise unbounded(f"no array has a place for every {of}", span)
        if of not in self.listed:
            if objects.lineage(self.program, objects.Listing(of)):
                raise unbounded(f"objects of type {of} can make more of their own kind", span)
            self.listed[of] = self.program.types[of.name].size + sum(
                self._capacity[statement.key]
                * self.cells([self.axis(p.type, statement.span) for p in statement.params])
                for statement in self.program.number_statements(of)
            )
        if not self.listed[of]:
            raise unbounded(f"type {of} has no objects", span)
        return ir.Objects(ir.SetType(of), span=span)

    def interval_axis(self, of: ir.Type, bounds: Interval, what: str, span: Span) -> ir.Range:
        if not bounds.size <= MAX_CELLS:
            raise unbounded(f"nothing bounds {what}", span)
        return replace(terms.span_of(of, int(bounds.low), int(bounds.high)), span=span)

    def cells(self, axes: Sequence[ir.Expr]) -> int:
        return math.prod(
            Interval(*terms.ends(axis)).size  # type: ignore[misc]
            if isinstance(axis, ir.Range)
            else self.listed[terms.element_type(axis)]
            for axis in axes
        )

    def spend(self, axes: Sequence[ir.Binding], span: Span, each: int = 1) -> None:
        """Allow for an array over these axes, with `each` cells at every place."""
        cells = each * self.cells([axis.source for axis in axes])
        self._widest = max(self._widest, cells)
        if cells > MAX_CELLS:
            raise unbounded(TOO_MANY_CELLS, span)

    def test(self, expr: ir.Expr, context: Context) -> ir.Expr:
        """A test holds the guards of what can fail in it, and they hold the tests before it."""
        lowered = self.truth(self.lower(expr, context))
        if next(islice(walk(lowered), MAX_GROWTH * sum(1 for _ in walk(expr)), None), None):
            raise unbounded("this depends on too many tests that can themselves fail", expr.span)
        return lowered

    def truth(self, lowered: ir.Expr) -> ir.Expr:
        """A Boolean that may be null is held as an integer, which cannot serve as a mask."""
        return terms.equal(lowered, TRUE) if self._is_integer(lowered) else lowered

    def _is_integer(self, lowered: ir.Expr) -> bool:
        match lowered:
            case ir.Const():
                return lowered.value is None
            case ir.If() | ir.Case():
                return any(map(self._is_integer, leaves(lowered)))
            case ir.Apply():
                return self._is_integer(self.functions[lowered.function].body)
            case ir.Aggregate():
                return lowered.op not in ("exists", "for_all")
            case ir.Builtin(function="@fault"):
                return self._is_integer(lowered.args[-1])
            case ir.Builtin(function="@pick", args=(ir.Collection(items=items), _)):
                return any(map(self._is_integer, items))
            case ir.Builtin():
                return lowered.function in ("@mode", "@lower_median")
        return isinstance(lowered, ir.Origin | ir.Lookup)

    def lower(self, expr: ir.Expr, context: Context) -> ir.Expr:
        if not (expr.type in _VALUE_TYPES or isinstance(expr.type, ir.ObjectType)):
            raise unbounded(f"an array cannot hold a {expr.type}", expr.span)
        if not self.extents.reaches(expr):
            return terms.blank(expr.type)
        match expr:
            case ir.Var():
                return context.values.get(expr, expr)
            case ir.Const():
                return expr
            case ir.Fail():
                return terms.fault(context.guard, expr.message, terms.blank(expr.type))
            case ir.If() | ir.Case():
                if expr.type in ir.MATRICES:
                    self.matrices.check(expr)
                return self.tree(expr, context, self.lower)
            case ir.Not():
                return negated(self.test(expr.operand, context))
            case ir.And() | ir.Or():
                tests = []
                for operand in expr.operands:
                    tests.append(test := self.test(operand, context))
                    context = context.given(test if isinstance(expr, ir.And) else negated(test))
                return (terms.both if isinstance(expr, ir.And) else terms.either)(*tests)
            case ir.Equal():
                left, right = self.lower(expr.left, context), self.lower(expr.right, context)
                if left.type in ir.MATRICES:
                    return self.matrices.equal(expr, left, right)
                return terms.equal(left, right)
            case ir.Aggregate() if expr.type in (ir.STRING, *ir.MATRICES):
                raise unbounded(f"an array cannot hold a set of {expr.type}", expr.span)
            case ir.Aggregate():
                return self.sets.aggregate(expr, context)
            case ir.Pick():
                return self.sets.pick(expr, context)
            case ir.Position():
                slot, named = self.lower(expr.of, context), self.program.types[str(expr.of.type)]
                if not self.program.number_statements(named.type):
                    return helper("integer", expr.type, slot)
                is_named = operation("less", ir.BOOLEAN, slot, terms.whole(named.size))
                return where(is_named, slot, ir.Const(expr.type, None))
            case ir.Origin():
                self.axis(expr.of.type, expr.span)
                return replace(expr, of=self.lower(expr.of, context))
            case ir.Read() | ir.Apply() | ir.Builtin() | ir.Lookup():
                return self._call(expr, [self.lower(arg, context) for arg in expr.args], context)
        raise unbounded("a plug-in takes one value at a time", expr.span)

    def tree(self, expr: ir.Expr, context: Context, leaf: Leaf) -> ir.Expr:
        """A tree of `If` and `Case`, without the branches that no world reaches."""
        reaches = self.extents.reaches
        if isinstance(expr, ir.If):
            if reaches(expr.then) != reaches(expr.orelse):
                return self.tree(expr.then if reaches(expr.then) else expr.orelse, context, leaf)
            test = self.test(expr.test, context)
            then = self.tree(expr.then, context.given(test), leaf)
            return where(test, then, self.tree(expr.orelse, context.given(negated(test)), leaf))
        if not isinstance(expr, ir.Case):
            return leaf(expr, context)
        subjects = [self.lower(subject, context) for subject in expr.subjects]
        arms, tests = [], []
        for arm in expr.arms:
            if reaches(arm.result) and (test := terms.chosen(subjects, arm)) != FALSE:
                arms.append(ir.Arm(arm.keys, self.tree(arm.result, context.given(test), leaf)))
                tests.append(test)
        if arms and (TRUE in tests or expr.default is expr.arms[-1].result):
            return terms.case(subjects, arms, arms[-1].result)
        rest = context.given(negated(terms.either(*tests)))
        return terms.case(subjects, arms, self.tree(expr.default, rest, leaf))

    def _call(
        self,
        expr: ir.Read | ir.Apply | ir.Builtin | ir.Lookup,
        args: list[ir.Expr],
        context: Context,
    ) -> ir.Expr:
        guard = helper("when", ir.BOOLEAN, context.guard)
        match expr:
            case ir.Builtin():
                return self._builtin(expr, args, context.guard)
            case ir.Apply():
                function = self._function(expr.function)
                self.spend(context.axes, expr.span, self._widths[expr.function])
                if isinstance(function.body, ir.Const) and expr.type not in ir.MATRICES:
                    return function.body
                args = [
                    terms.as_array(self.truth(arg) if arg.type == ir.BOOLEAN else arg)
                    for arg in args
                ]
                args += [guard] * (WHEN in function.params and context.guard != TRUE)
            case ir.Read() if expr.family in self.pending and context.guard != TRUE:
                args.append(guard)
            case ir.Lookup() if not expr.table.results:
                return ir.Const(expr.type, expr.table.default)
            case ir.Lookup() if not {expr.type, *(a.type for a in args)}.isdisjoint(ir.MATRICES):
                raise unbounded("an array cannot hold a table of matrices", expr.span)
        return replace(expr, args=tuple(args))

    def _function(self, key: str) -> ir.Definition:
        if key not in self.functions:
            function = self.program.functions[key]
            if any(param.type in ir.MATRICES for param in function.params):
                raise unbounded("the shape of a matrix parameter is not known", function.span)
            outer, self._widest = self._widest, 1
            body = self.lower(function.body, Context(WHEN))
            self._widths[key], self._widest = self._widest, outer
            params = (*function.params, *[WHEN] * (WHEN in walk(body)))
            self.functions[key] = replace(function, params=params, body=body)
        return self.functions[key]

    def _builtin(self, call: ir.Builtin, args: list[ir.Expr], guard: ir.Expr) -> ir.Expr:
        function, of, last = FUNCTIONS[call.function], call.type, args[-1]
        key, sure = function.key, isinstance(last, ir.Const) and bool(last.value)
        if ir.STRING in (of, *(arg.type for arg in args)):
            raise unbounded("an array holds only strings that the program lists", call.span)
        if function.compute is functions.identity:
            return last
        if function.on_matrices:
            return self.matrices.call(call, args, guard)
        if key in _CAN_FAIL:
            return helper(_CAN_FAIL[key], of, *args, when=TRUE if sure and args[1:] else guard)
        if key in ("to_real", "boolean_to_integer"):
            return helper("real" if of == ir.REAL else "integer", of, last)
        if key == "non_negative_part":
            return where(operation("less", ir.BOOLEAN, last, terms.whole(0)), terms.whole(0), last)
        if function.tensor and not (key == "divide" and sure):
            name = ir.Var(ir.NULL, f"@{function.tensor}")
            steep = key in ("sqrt", "power", "log")
            return helper("steep_at_zero" if steep else "calculate", of, name, *args, when=guard)
        value = operation(key, of, *args)
        grows = of in WHOLE_TYPES and function.operator in _CAN_OVERFLOW and len(args) == 2
        if grows and self.extents.of(call).reach > MAX_INTEGER:
            reals = (helper("real", ir.REAL, arg) for arg in args)
            estimate = operation(_CAN_OVERFLOW[function.operator], ir.REAL, *reals)
            return helper("fitting", of, value, estimate, when=guard)
        return value

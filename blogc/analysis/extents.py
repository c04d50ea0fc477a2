"""Which variables the evidence and the queries may need, and what whole numbers may arise.

This interprets the program over intervals until nothing grows. A test narrows the intervals in its
branches, so a recursion that stops at a constant gets that constant as its bound.
"""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from blogc import ir
from blogc.analysis import intervals
from blogc.analysis.graph import components, symbol_graph
from blogc.analysis.intervals import ANY, EMPTY, LARGE, NATURAL, WHOLE_TYPES, Interval, hull
from blogc.analysis.shapes import Shapes
from blogc.ir.walk import children, walk
from blogc.library.functions import FUNCTIONS

Known = Mapping[ir.Expr, Interval]
Root = tuple[ir.Expr, Known]
Row = tuple[ir.Value, ...]
PATIENCE = 6  # sweeps in which a bound may move, before it jumps to the program's next constant
MAX_THRESHOLDS = 60


class Extents:
    """`observed` has the arguments at which families are observed. `program` is lowered."""

    def __init__(
        self, program: ir.Program, roots: Sequence[Root], observed: Mapping[str, Iterable[Row]]
    ) -> None:
        self._program, self._roots = program, roots  # nodes are known by identity, so keep them
        self.needs: dict[str, tuple[Interval, ...]] = {}
        """For each family that is needed, an interval for each parameter."""
        self.values: dict[str, Interval] = {}
        self.instances: dict[str, set[Row] | None] = {}
        """The arguments at which a family is read, or None if they are not all constants."""
        self._shapes = Shapes(program)
        self._ranges: dict[int, Interval] = {}
        self._results: dict[tuple[str, tuple[Interval, ...]], Interval] = {}
        self._tables: dict[ir.Table, Interval] = {}
        for key, rows in observed.items():
            self._need(key, [around(column) for column in zip(*rows, strict=True)])
        self._settle(roots)

    def of(self, expr: ir.Expr) -> Interval:
        """Of this very node, null aside. For a set, of its elements."""
        return self._ranges[id(expr)]

    def reaches(self, expr: ir.Expr) -> bool:
        return id(expr) in self._ranges

    def _settle(self, roots: Sequence[Root]) -> None:
        program = self._program
        order = [key for part in components(symbol_graph(program)) for key in part]
        order = [key for key in order if key in program.families]
        bodies = [d.body for d in (*program.families.values(), *program.functions.values())]
        thresholds = _thresholds(bodies)
        moves: Counter[tuple[str, int]] = Counter()

        def widened(place: tuple[str, int], old: Interval, new: Interval) -> Interval:
            moves[place] += old != new
            return _widened(old, new, thresholds) if moves[place] > PATIENCE else new

        while True:
            needs, values = dict(self.needs), dict(self.values)
            self._results.clear()
            for expr, known in roots:
                self._visit(expr, known)
            for key in (*reversed(order), *order):  # needs flow one way, and values the other
                if key in self.needs:
                    family = program.families[key]
                    value = self._visit(family.body, _bound(family, self.needs[key]))
                    self.values[key] = self.values.get(key, EMPTY) | value
            if (needs, values) == (self.needs, self.values):
                return
            for key, old in needs.items():
                pairs = enumerate(zip(old, self.needs[key], strict=True))
                self.needs[key] = tuple(widened((key, i), *pair) for i, pair in pairs)
                self.values[key] = widened((key, -1), values.get(key, EMPTY), self.values[key])

    def _need(self, key: str, args: Sequence[Interval]) -> None:
        params = self._program.families[key].params
        args = [
            arg & NATURAL if param.type in (ir.NATURAL, ir.TIMESTEP) else arg
            for param, arg in zip(params, args, strict=True)
        ]
        old = self.needs.get(key, args)
        self.needs[key] = tuple(a | b for a, b in zip(old, args, strict=True))

    def _list(self, of: ir.Type) -> None:
        """Listing a type needs all its counts, and those of its origins' types."""
        for statement in self._program.number_statements(of):
            if self.instances.get(statement.key, ()) is not None:
                self.instances[statement.key] = None
                self._need(statement.key, [ANY] * len(statement.params))
                for param in statement.params:
                    self._list(param.type)

    def _visit(self, expr: ir.Expr, known: Known | None) -> Interval:
        """`known` is None where no world leads."""
        if known is None:
            return EMPTY
        found = self._interval(expr, known)
        if expr.type in WHOLE_TYPES:
            found &= known.get(expr, ANY)
        elif getattr(expr.type, "element", None) not in WHOLE_TYPES:
            found = ANY
        self._ranges[id(expr)] = self._ranges.get(id(expr), EMPTY) | found
        return found

    def _interval(self, expr: ir.Expr, known: Known) -> Interval:
        match expr:
            case ir.Const():
                return around([expr.value])
            case ir.Fail():
                return EMPTY
            case ir.If():
                self._visit(expr.test, known)
                then = self._visit(expr.then, self._given(expr.test, True, known))
                return then | self._visit(expr.orelse, self._given(expr.test, False, known))
            case ir.And() | ir.Or():
                rest: Known | None = known
                for operand in expr.operands:
                    self._visit(operand, rest)
                    rest = self._given(operand, isinstance(expr, ir.And), rest)
                return ANY
            case ir.Case():
                return self._case(expr, known)
            case ir.Comprehension():
                for binding in expr.bindings:
                    known = {**known, binding.var: self._visit(binding.source, known)}
                self._visit(expr.condition, known)
                return self._visit(expr.element, self._given(expr.condition, True, known))
        return self._combine(expr, [self._visit(child, known) for child in children(expr)])

    def _combine(self, expr: ir.Expr, args: list[Interval]) -> Interval:
        match expr:
            case ir.Read():
                return self._read(expr, args)
            case ir.Apply():
                return self._apply(expr.function, tuple(args))
            case ir.Builtin():
                return intervals.of_builtin(expr.function, args)
            case ir.Draw(distribution="Discrete") if shape := self._shapes.of(expr.args[0]):
                return Interval(0, math.prod(shape) - 1)
            case ir.Draw():
                return intervals.of_draw(expr.distribution, args)
            case ir.Lookup(table=table):
                if table not in self._tables:
                    results = (*table.results.values(), table.default)
                    flat = (x for r in results for x in (r if isinstance(r, tuple) else [r]))
                    self._tables[table] = around(flat)
                return self._tables[table]
            case ir.Position():
                return Interval(0, self._program.types[str(expr.of.type)].size - 1) or EMPTY
            case ir.Objects(type=ir.SetType(element=of)):
                self._list(of)
            case ir.Origin():
                self._list(expr.of.type)
            case ir.Range():
                return Interval(args[0].low, args[1].high) or EMPTY
            case ir.Aggregate(op="size"):
                return Interval(0, self._most(expr.of))
            case ir.Aggregate(op="sum"):
                total = args[0] * Interval(0, self._most(expr.of)) | Interval(0, 0)
                return total & Interval(-LARGE, LARGE) if args[0].reach <= LARGE else total
            case ir.Collection():
                return hull(args)
            case ir.Aggregate() | ir.Pick():
                return args[0]
        return ANY

    def _read(self, read: ir.Read, args: list[Interval]) -> Interval:
        self._need(read.family, args)
        for param in self._program.families[read.family].params:
            self._list(param.type)
        rows = self.instances.setdefault(read.family, set())
        constants = [arg.value for arg in read.args if isinstance(arg, ir.Const)]
        if len(constants) < len(args):
            self.instances[read.family] = None
        elif rows is not None:
            rows.add(tuple(constants))
        return self.values.get(read.family, EMPTY)

    def _apply(self, key: str, args: tuple[Interval, ...]) -> Interval:
        """Recursive functions must have been ruled out."""
        if (key, args) not in self._results:
            function = self._program.functions[key]
            self._results[key, args] = self._visit(function.body, _bound(function, args))
        return self._results[key, args]

    def _case(self, case: ir.Case, known: Known) -> Interval:
        for subject in case.subjects:
            self._visit(subject, known)
        found = self._visit(case.default, known)
        for arm in case.arms:
            pairs = zip(case.subjects, arm.keys, strict=True)
            test = ir.And(ir.BOOLEAN, tuple(ir.Equal(ir.BOOLEAN, *pair) for pair in pairs))
            found |= self._visit(arm.result, self._given(test, True, known))
        return found

    def _most(self, items: ir.Expr) -> float:
        """The greatest size of a set."""
        match items:
            case _ if not self.reaches(items):
                return 0
            case ir.Collection():
                return len(items.items)
            case ir.Range():
                return self.of(items).size
            case ir.Comprehension():
                sizes = [self._most(binding.source) for binding in items.bindings]
                return math.prod(sizes) if all(sizes) else 0
            case ir.Objects(type=ir.SetType(element=of)):
                if not self._program.number_statements(of):
                    return self._program.types[str(of)].size
        return LARGE

    def _given(self, test: ir.Expr, outcome: bool, known: Known | None) -> Known | None:
        """What is known once a test has had this outcome."""
        match test:
            case _ if known is None:
                return None
            case ir.Const():
                return known if bool(test.value) == outcome else None
            case ir.Not():
                return self._given(test.operand, not outcome, known)
            case ir.And() | ir.Or() if len(test.operands) == 1 or outcome == (type(test) is ir.And):
                for operand in test.operands:
                    known = self._given(operand, outcome, known)
            case ir.Equal(left=x, right=ir.Const(value=int(value))) if x.type in WHOLE_TYPES:
                old = self._visit(x, known)
                new = old & Interval(value, value) if outcome else old.without(value)
                may_be_null = not outcome and not isinstance(x, ir.Var)
                return {**known, x: new} if new or may_be_null else None
            case ir.Builtin(args=(a, b)) if a.type in WHOLE_TYPES:
                operator = FUNCTIONS[test.function].operator
                if operator.startswith("<") != outcome:
                    a, b = b, a
                gap = int(operator.endswith("=") != outcome)  # now a + gap <= b
                lesser, greater = self._visit(a, known), self._visit(b, known)
                if not (lesser and greater and lesser.low + gap <= greater.high):
                    return None
                return {
                    **known,
                    a: lesser & Interval(-math.inf, greater.high - gap),
                    b: greater & Interval(lesser.low + gap, math.inf),
                }
        return known


def around(values: Iterable[ir.Value]) -> Interval:
    """The least interval that holds the whole numbers among these."""
    whole = [value for value in values if isinstance(value, int)]
    return Interval(min(whole), max(whole)) if whole else EMPTY


def _bound(definition: ir.Definition, args: Sequence[Interval]) -> Known:
    return dict(zip(definition.params, args, strict=True))


def _thresholds(bodies: Iterable[ir.Expr]) -> list[float]:
    nodes = (node for body in bodies for node in walk(body) if isinstance(node, ir.Const))
    values = {n.value for n in nodes if n.type in WHOLE_TYPES and isinstance(n.value, int)}
    near = {value + step for value in (0, *values) for step in (-1, 0, 1)}
    return sorted([-math.inf, *sorted(near, key=abs)[:MAX_THRESHOLDS], math.inf])


def _widened(old: Interval, new: Interval, thresholds: Sequence[float]) -> Interval:
    if not old:
        return new
    low = thresholds[bisect.bisect_right(thresholds, new.low) - 1]
    high = thresholds[bisect.bisect_left(thresholds, new.high)]
    return Interval(
        low if new.low < old.low else old.low, high if new.high > old.high else old.high
    )

"""A graph as the data of a few generic families, whose code depends only on its kinds of nodes.

`holds` has the conditions, `value` the numbers and `seen` the evidence. The draws of a series are
in families over time, which a particle filter may forget.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from blogc import ir
from blogc.diagnostics import NOWHERE, Span
from blogc.ground import structure
from blogc.ground.graph import COIN, IF, INVALID, WEIGHT, Graph, Row
from blogc.ground.numbers import ARITHMETIC, ORDERS
from blogc.ground.tables import GATE, NUMBER, ROW, Columns, builtin, declared, equal, switch
from blogc.ir.circuit import (
    FALSE,
    OPERATIONS,
    Both,
    Comparison,
    Constant,
    Either,
    Match,
    Negation,
    Operation,
    Ref,
    Variate,
)
from blogc.library.distributions import DISTRIBUTIONS

CONSTANT = 0  # the number that stands for an operand that is in the table itself
COMPARISONS = (*ORDERS, "=")
MOST_TIMES = 2048
INVALID_CHANCES = "the probabilities of a clause must not be negative, nor sum to more than 1"
Members = Mapping[int, Ref]
"""The node at each place in a family."""


class Families:
    def __init__(
        self, graph: Graph, needed: Iterable[Ref], timed: Collection[Ref], *, located: bool
    ) -> None:
        self._graph, self._nodes, self._located = graph, graph.nodes, located
        self._columns = Columns()
        self._families: dict[str, ir.Family] = {}
        self._types: dict[str, ir.TypeDeclaration] = {}
        groups: list[list[Ref]] = [[] for _ in range(6)]
        gates, comparisons, coins, operations, choices, variates = groups
        for ref in needed:
            match node := self._nodes[ref]:
                case Both() | Either() if len(node.parts) != 1:
                    gates.append(ref)
                case Comparison() | Match():
                    comparisons.append(ref)
                case Operation():
                    (choices if node.function == IF else operations).append(ref)
                case Variate():
                    (coins if node.distribution == COIN else variates).append(ref)
        self._places: dict[Ref, int] = {}
        early = [[ref for ref in own if ref not in timed] for own in (coins, variates)]
        late = [[ref for ref in own if ref in timed] for own in (coins, variates)]
        conditions = self._number(GATE, 0, gates, comparisons, early[0], late[0])
        numbers = self._number(NUMBER, CONSTANT + 1, operations, choices, early[1], late[1])
        self._timed = bool(timed)
        self._arithmetic()
        self._holds(*conditions)
        self._value(*numbers)

    def program(
        self, rows: Sequence[Row], queries: Iterable[ir.Query], *, densities: bool
    ) -> ir.Program:
        """With `densities`, every row is one, and so every world has as many."""
        observations = (self._seen(rows, densities),) if rows else ()
        functions = self._columns.functions
        return ir.Program(self._types, {}, functions, self._families, observations, (*queries,))

    def condition(self, ref: Ref) -> ir.Expr:
        gate, sign = self._literal(ref)
        holds = ir.Read(ir.BOOLEAN, "holds", (ir.Const(GATE, gate),))
        return equal(holds, ir.Const(ir.BOOLEAN, sign))

    def number(self, ref: Ref) -> ir.Expr:
        """Of a node that is not a constant."""
        return ir.Read(ir.REAL, "value", (ir.Const(NUMBER, self._places[ref]),))

    def _number(self, of: ir.ObjectType, start: int, *groups: list[Ref]) -> list[Members]:
        found: list[Members] = []
        for group in groups:
            found.append(dict(enumerate(group, start)))
            self._places |= {ref: place for place, ref in found[-1].items()}
            start += len(group)
        self._types[of.name] = declared(of, start)
        return found

    def _define(self, name: str, key: ir.Var, of: ir.Type, body: ir.Expr) -> None:
        self._families[name] = ir.Family(name, name, (key,), of, body, NOWHERE)

    def _literal(self, ref: Ref) -> tuple[int, bool]:
        """A gate, and the value that it has if the node holds. That of a `Both` is its negation."""
        sign = True
        while ref not in self._places:
            sign ^= type(self._nodes[ref]) is Negation
            (ref,) = structure.parts(self._nodes[ref])
        return self._places[ref], sign ^ (type(self._nodes[ref]) is Both)

    def _test(self, name: str, key: ir.Var, literals: Mapping[int, tuple[int, bool]]) -> ir.Expr:
        gate = self._columns.column(name, GATE, key, {k: g for k, (g, _) in literals.items()})
        signs = {k: sign for k, (_, sign) in literals.items()}
        sign = self._columns.column(f"{name}_sign", ir.BOOLEAN, key, signs)
        return equal(ir.Read(ir.BOOLEAN, "holds", (gate,)), sign)

    def _operands(
        self, name: str, key: ir.Var, reads: Mapping[int, Sequence[Ref]], count: int
    ) -> list[ir.Expr]:
        found: list[ir.Expr] = []
        for at in range(count):
            refs = {k: own[at] for k, own in reads.items() if at < len(own)}
            places = {k: self._places.get(ref, CONSTANT) for k, ref in refs.items()}
            values = {
                k: n.value for k, ref in refs.items() if type(n := self._nodes[ref]) is Constant
            }
            number = self._columns.column(f"{name}_{at}", NUMBER, key, places)
            constant = self._columns.column(f"{name}_constant_{at}", ir.REAL, key, values)
            read = ir.Read(ir.REAL, "value", (number,))
            found.append(ir.If(ir.REAL, equal(number, CONSTANT), constant, read))
        return found

    def _reads(self, members: Members, start: int = 0) -> dict[int, Sequence[Ref]]:
        return {k: structure.inputs(self._nodes[ref])[start:] for k, ref in members.items()}

    def _choose(
        self, name: str, key: ir.Var, of: ir.Type, arms: Sequence[tuple[Members, ir.Expr]]
    ) -> ir.Expr:
        kinds = {k: kind for kind, (members, _) in enumerate(arms) for k in members}
        kind = self._columns.column(name, ir.INTEGER, key, kinds)
        return switch(of, kind, [arm for _, arm in arms])

    def _arithmetic(self) -> None:
        kind, a, b = ir.Var(ir.INTEGER, "kind"), ir.Var(ir.REAL, "a"), ir.Var(ir.REAL, "b")
        less = builtin(ir.BOOLEAN, ORDERS["<"], a, b)
        results: dict[str, ir.Expr] = {
            "min": ir.If(ir.REAL, less, a, b),
            "max": ir.If(ir.REAL, less, b, a),
        }
        for name, key in ARITHMETIC.items():
            results[name] = builtin(ir.REAL, key, *(a, b)[: OPERATIONS[name]])
        operate = switch(ir.REAL, kind, [results[name] for name in OPERATIONS])
        self._columns.define("operate", (kind, a, b), operate)
        tests = [*(builtin(ir.BOOLEAN, key, a, b) for key in ORDERS.values()), equal(a, b)]
        self._columns.define("compare", (kind, a, b), switch(ir.BOOLEAN, kind, tests))
        whole = builtin(ir.INTEGER, "truncate", a)
        fault = ir.Fail(ir.INTEGER, "this parameter of a distribution must be a whole number")
        is_whole = equal(builtin(ir.REAL, "to_real", whole), a)
        self._columns.define("whole", (a,), ir.If(ir.INTEGER, is_whole, whole, fault))

    def _call(self, function: str, key: ir.Var, members: Members, names: Sequence[str]) -> ir.Expr:
        """Of `operate` or `compare`. A `Match` compares by `=`."""
        kinds = {
            k: names.index(getattr(node, "function", None) or getattr(node, "operator", "="))
            for k, ref in members.items()
            for node in [self._nodes[ref]]
        }
        kind = self._columns.column("operator", ir.INTEGER, key, kinds)
        operands = self._operands("operand", key, self._reads(members), 2)
        return self._columns.call(function, kind, *operands)

    def _holds(self, gates: Members, comparisons: Members, coins: Members, later: Members) -> None:
        gate, part = ir.Var(GATE, "gate"), ir.Var(ir.INTEGER, "part")
        literals: dict[int, tuple[int, bool]] = {}
        firsts, lasts = {}, {}
        for k, ref in gates.items():
            firsts[k], is_both = len(literals), type(self._nodes[ref]) is Both
            for place, sign in map(self._literal, structure.parts(self._nodes[ref])):
                literals[len(literals)] = place, sign ^ is_both
            lasts[k] = len(literals) - 1
        first = self._columns.column("first", ir.INTEGER, gate, firsts)
        last = self._columns.column("last", ir.INTEGER, gate, lasts)
        parts = ir.Binding(part, ir.Range(ir.SetType(ir.INTEGER), first, last))
        test = self._test("gate", part, literals)
        tests = ir.Comprehension(ir.SetType(ir.BOOLEAN), test, (parts,), ir.Const(ir.BOOLEAN, True))
        arms = [
            (gates, ir.Aggregate(ir.BOOLEAN, "any", tests)),
            *self._random("tossed", gate, ir.BOOLEAN, coins, later, COIN),
            (comparisons, self._call("compare", gate, comparisons, COMPARISONS)),
        ]
        self._define("holds", gate, ir.BOOLEAN, self._choose("kind", gate, ir.BOOLEAN, arms))

    def _value(
        self, operations: Members, choices: Members, variates: Members, later: Members
    ) -> None:
        number = ir.Var(NUMBER, "number")
        guards = {k: self._literal(reads[0]) for k, reads in self._reads(choices).items()}
        branches = self._operands("branch", number, self._reads(choices, 1), 2)
        arms = [
            (operations, self._call("operate", number, operations, [*OPERATIONS])),
            (choices, ir.If(ir.REAL, self._test("guard", number, guards), *branches)),
            *self._random("drawn", number, ir.REAL, variates, later, "Gaussian"),
        ]
        self._define("value", number, ir.REAL, self._choose("kind", number, ir.REAL, arms))

    def _random(
        self, name: str, key: ir.Var, of: ir.Type, own: Members, later: Members, usual: str
    ) -> list[tuple[Members, ir.Expr]]:
        """The arms that draw. The `usual` one is always there, so more programs are alike."""
        arms = self._draws(key, own, [] if self._timed else [usual])
        if self._timed:
            time = ir.Var(ir.TIMESTEP, f"{name}_time")
            draws = self._draws(time, dict(enumerate(later.values())), [usual])
            self._define(name, time, of, self._choose("kind", time, of, draws))
            when = self._columns.column(
                "time", ir.TIMESTEP, key, {k: t for t, k in enumerate(later)}
            )
            arms.append((later, ir.Read(of, name, (when,))))
        return arms

    def _draws(
        self, key: ir.Var, members: Members, usual: Sequence[str]
    ) -> list[tuple[Members, ir.Expr]]:
        """An arm for each distribution or, if located, for each of its clauses that may fail."""
        groups: dict[tuple[str, Span], dict[int, Ref]] = {(name, NOWHERE): {} for name in usual}
        suspects: dict[tuple[str, Span], set[Span]] = {}
        for k, ref in members.items():
            node = self._nodes[ref]
            assert type(node) is Variate
            suspect = [self._graph.place(ref)] * self._graph.may_fail(ref)
            name = "Bernoulli" if node.distribution == WEIGHT else node.distribution
            group = name, suspect[0] if suspect and self._located else NOWHERE
            groups.setdefault(group, {})[k] = ref
            suspects.setdefault(group, set()).update(suspect)
        most = max((len(DISTRIBUTIONS[n].params) for n, _ in groups if n != INVALID), default=0)
        operands = self._operands("parameter", key, self._reads(members), most)
        arms: list[tuple[Members, ir.Expr]] = []
        for group in sorted(groups, key=lambda group: group[0]):
            name, places = group[0], suspects.get(group, set())
            span = places.pop() if len(places) == 1 else NOWHERE
            if name == INVALID:
                arms.append((groups[group], ir.Fail(ir.REAL, INVALID_CHANCES, span=span)))
                continue
            entry = DISTRIBUTIONS[name]
            args = (
                self._columns.call("whole", operand) if of == ir.INTEGER else operand
                for operand, of in zip(operands, entry.params.values(), strict=False)
            )
            arms.append(
                (groups[group], ir.Draw(entry.result or ir.REAL, name, (*args,), span=span))
            )
        return arms

    def _seen(self, rows: Sequence[Row], densities: bool) -> ir.Observation:
        self._types[ROW.name] = declared(ROW, len(rows))
        row = ir.Var(ROW, "evidence")
        by_place = dict(enumerate(rows))
        point = self._columns.column(
            "point", ir.REAL, row, {k: r.point for k, r in by_place.items()}
        )
        laws = {k: r.law for k, r in by_place.items() if r.guard != FALSE}
        usual = ["Exponential", "Gaussian"] if densities else ["Bernoulli"]
        weighed = self._choose("kind", row, ir.REAL, self._draws(row, laws, usual))
        unweighed = (
            ir.Draw(ir.REAL, "Laplace", (point, ir.Const(ir.REAL, 0.5))) if densities else point
        )
        test = self._test("test", row, {k: self._literal(r.test) for k, r in by_place.items()})
        guard = self._test("guard", row, {k: self._literal(r.guard) for k, r in by_place.items()})
        body = ir.If(
            ir.REAL, test, ir.If(ir.REAL, guard, weighed, unweighed), ir.Const(ir.REAL, None)
        )
        self._define("seen", row, ir.REAL, body)

        columns = row, ir.Var(ir.REAL, "point"), ir.Var(ir.TIMESTEP, "time")
        times = min(len(rows), MOST_TIMES)
        count = 2 + self._timed
        values = [(k, r.point, k * times // len(rows))[:count] for k, r in by_place.items()]
        spans = [r.span for r in rows]
        given = ir.Rows(values, spans.__getitem__)
        return ir.Observation(
            ir.Read(ir.REAL, "seen", (row,)), columns[1], NOWHERE, columns[:count], given
        )

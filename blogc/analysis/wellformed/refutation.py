"""The search for a cycle, or an endless chain, of reads that happen in every world."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import product

from blogc import ir
from blogc.analysis.wellformed.edges import Edge, by_source
from blogc.analysis.wellformed.evaluator import Evaluator, scope_of
from blogc.analysis.wellformed.logic import entails
from blogc.analysis.wellformed.terms import Term
from blogc.analysis.wellformed.witnesses import has_witness

_ALWAYS = ir.Const(ir.BOOLEAN, True)


@dataclass(frozen=True, slots=True)
class Call:
    key: str
    args: tuple[Term, ...]

    @property
    def identity(self) -> Hashable:
        return self.key, *(arg.linear for arg in self.args)


@dataclass(frozen=True, slots=True)
class Step:
    source: Call
    edge: Edge
    target: Call


def refute(evaluator: Evaluator, knot: list[Edge]) -> list[Step] | None:
    """Reads that end where they began, or at a call that must repeat them. None if none is seen."""
    search = _Search(evaluator, knot)
    for start, premise in search.general_starts():
        if cycle := search.cycle(start, premise, set(), limit=2 * len(search.leaving) + 2):
            return cycle
    finished: set[Hashable] = set()
    for call in search.ground_starts():
        if cycle := search.cycle(call, _ALWAYS, finished):
            return cycle
    return search.chain


class _Search:
    def __init__(self, evaluator: Evaluator, knot: list[Edge]) -> None:
        self._evaluator = evaluator
        self._terms = evaluator.terms
        self.leaving = by_source(knot)
        self.chain: list[Step] | None = None
        """The first endless chain seen. It is the answer only if there is no cycle to show."""

    def general_starts(self) -> Iterator[tuple[Call, ir.Expr]]:
        """Calls on unknown arguments, each with a premise that some real arguments satisfy."""
        evaluator = self._evaluator
        for key, edges in list(self.leaving.items()):
            definition = evaluator.definitions[key]
            start = Call(key, evaluator.symbols(key))
            premises = {self._holds(p, start): p for p in (_ALWAYS, *map(self._fixed_part, edges))}
            for premise in premises.values():
                if has_witness(evaluator, definition, premise):
                    yield start, premise

    def ground_starts(self) -> Iterator[Call]:
        """Calls on Booleans and distinct objects."""
        for key in list(self.leaving):
            types = [param.type for param in self._evaluator.definitions[key].params]
            values = ([self._terms.const(t, v) for v in self._evaluator.listed(t)] for t in types)
            if types:
                yield from (Call(key, args) for args in product(*values))

    def cycle(
        self, start: Call, premise: ir.Expr, finished: set[Hashable], limit: int | None = None
    ) -> list[Step] | None:
        """A depth-first search, at most `limit` deep, along the reads that `premise` ensures."""
        given = self._holds(premise, start)
        path: list[Step] = []
        place = {start.identity: 0}
        frontier = [(start, self._steps(start, given))]
        while frontier:
            self._evaluator.budget.spend()
            call, steps = frontier[-1]
            if (step := next(steps, None)) is None:
                finished.add(call.identity)
                del place[call.identity], frontier[-1], path[-1:]
                continue
            target = step.target
            if target.identity in place:
                return [*path[place[target.identity] :], step]
            if limit and self.chain is None and self._repeats(start, target, premise):
                self.chain = [*path, step]
            if target.identity not in finished and len(path) != limit:
                path.append(step)
                place[target.identity] = len(path)
                frontier.append((target, self._steps(target, given)))
        return None

    def _repeats(self, start: Call, end: Call, premise: ir.Expr) -> bool:
        """Whether a random variable has led to another of its family that meets the premise."""
        if end.key != start.key or start.key not in self._evaluator.program.families:
            return False
        return entails(self._terms, self._holds(premise, start), self._holds(premise, end))

    def _holds(self, premise: ir.Expr, call: Call) -> Term:
        params = self._evaluator.definitions[call.key].params
        return self._evaluator.term(premise, scope_of(params, call.args))

    def _fixed_part(self, edge: Edge) -> ir.Expr:
        """The conditions of an edge that are seen to depend on the parameters alone."""
        if edge.context.variables:
            return _ALWAYS
        call = Call(edge.source.key, self._evaluator.symbols(edge.source.key))
        tests = (test for test in edge.context.guard if not self._holds(test, call).random)
        return ir.And(ir.BOOLEAN, tuple(tests))

    def _steps(self, call: Call, given: Term) -> Iterator[Step]:
        """The reads that `call` is sure to make, by one edge or another."""
        evaluator, terms = self._evaluator, self._terms
        ways: dict[Hashable, tuple[Step, list[Term]]] = {}
        for edge in self.leaving[call.key]:
            variables = edge.context.variables
            if not all(evaluator.listed(var.type) for var in variables):
                continue
            scope = scope_of(edge.source.params, call.args)
            scope |= {v.name: terms.const(v.type, evaluator.listed(v.type)[0]) for v in variables}
            guard, args = edge.follow(evaluator, scope)
            if guard is not terms.false:
                step = Step(call, edge, Call(edge.target, args))
                provisos = (evaluator.term(test, scope) for test in edge.context.provisos)
                _, conditions = ways.setdefault(step.target.identity, (step, []))
                conditions.append(terms.all_of([guard, *provisos]))
        for step, conditions in ways.values():
            if entails(terms, given, terms.any_of(conditions)):
                yield step

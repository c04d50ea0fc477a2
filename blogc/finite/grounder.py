"""Grounds the evidence and the queries of a plan."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from blogc import ir
from blogc.analysis.plan import Evidence, Plan
from blogc.diagnostics import NOWHERE, Diagnostic, Span, UnsuitedError
from blogc.finite import aggregates
from blogc.finite.cases import NOTHING, Cases
from blogc.finite.expressions import MOST_DEPTH, Name, Scope
from blogc.finite.gates import NO_FACTS, Exhausted
from blogc.finite.sought import Sought
from blogc.finite.suitability import CHOICES
from blogc.finite.values import ABSENT, Stuck, plain
from blogc.finite.variables import Variables
from blogc.ir.circuit import FALSE, TRUE, Circuit, Ref
from blogc.ir.walk import leaves
from blogc.runtime.target import KINDS

STEPS_PER_ROW = 10  # of evidence, paid first so that a large table is refused at once


@dataclass(frozen=True, slots=True)
class Grounded:
    circuit: Circuit
    """Without queries."""
    sought: list[Sought]
    log_scale: float
    """The likelihood of the evidence is exp of this, times the circuit's."""
    stuck: dict[Stuck, Ref]
    """Where evaluation may stop, in a world that has fitted the evidence until then."""
    any_stuck: Ref
    tiers: list[Ref]
    """The worlds by how many densities they have, fewest first."""
    faint: list[tuple[Ref, Span]]
    """The answers hold only if these are all negligible."""
    selects: bool
    """Some variable is read at random arguments."""
    steps_left: int


def ground(plan: Plan, steps: int, *, blaming: bool = False) -> Grounded:
    """Raises `UnsuitedError`. When `blaming`, only the circuit's evidence has a meaning."""
    grounder = _Grounder(plan, steps, blaming=blaming)
    try:
        return grounder.run()
    except (Exhausted, RecursionError):
        raise grounder.too_large(steps) from None


def unsuited(stuck: Stuck) -> UnsuitedError:
    return UnsuitedError(Diagnostic(stuck.message, stuck.span))


class _Grounder(Variables):
    def __init__(self, plan: Plan, steps: int, *, blaming: bool) -> None:
        super().__init__(plan.program, steps, blaming=blaming)
        self._plan = plan
        self._at = NOWHERE
        self._claimants: dict[Name, int] = {}
        self._fresh: list[list[tuple[Ref, Name | None, Ref]]] = []
        """For each clamp: its cases, their variables, and where it is the first to claim that."""

    def run(self) -> Grounded:
        self.spend(STEPS_PER_ROW * sum(len(each.observation) for each in self._plan.evidence))
        rows = [(each, *row) for each in self._plan.evidence for row in _rows(each.observation)]
        for number, (each, scope, self._at) in enumerate(rows):
            self._claim(each, scope, number)
        tests, factors = [], []
        for each, scope, self._at in rows:
            tests.append(self._root(each.test, scope))
            factors.append(len(self.factors))
        answers = []
        for query in () if self.blaming else self.program.queries:
            self._at = query.expr.span
            answers.append(self._root(query.expr, {}))

        fits = [
            [self.no(t.get(False, FALSE)) if self.blaming else t.get(True, FALSE)] for t in tests
        ]
        for name, factor in self.factors.items():
            fits[self._claimants[name]].append(factor.fits)
        if self.blaming:
            fits = [[self.all(refs)] for refs in fits]
        pairs = zip(fits, rows, strict=True)
        evidence = [(ref, row[2]) for refs, row in pairs for ref in refs if ref != TRUE]
        stuck = {} if self.blaming else self._stuck(tests, factors, answers)
        any_stuck, tiers = self.either([*stuck.values()]), [] if self.blaming else self._tiers()
        return Grounded(
            Circuit(self.nodes, evidence, (), places=self.places, exclusive=self.groups),
            [*map(self._sought, self.program.queries, answers)],
            sum(factor.log_scale for factor in self.factors.values()),
            stuck,
            any_stuck,
            tiers,
            self.faint,
            self.selects,
            self.steps,
        )

    def too_large(self, steps: int) -> UnsuitedError:
        span = self.program.families[self.pending[-1][0]].span if self.pending else self._at
        if self.steps >= 0:
            message = f"this recursion may not end: it is {min(self.depth, MOST_DEPTH):,} deep"
        else:
            count = len(self.known) + len(self.pending)
            message = f"the model is too large: {steps:,} steps of grounding reached "
            message += f"{count:,} variable{'s' * (count != 1)} and {len(self.nodes):,} gates"
        where = f", at {self.spelled(self.pending[-1])[:100]}" if self.pending else ""
        help = "if it is finite, allow more --time, or else sample with --method auto"
        return UnsuitedError(Diagnostic(message + where, span, help=help * (self.steps < 0)))

    def _root(self, expr: ir.Expr, scope: Scope) -> Cases:
        cases = self.value(expr, scope, NO_FACTS)
        self.spend(0)
        only = next(iter(cases), None)
        if len(cases) == 1 and type(only) is Stuck and not (only.is_fault or self.blaming):
            raise unsuited(only)
        return cases

    def _claim(self, evidence: Evidence, scope: Scope, number: int) -> None:
        """A claim is ignored if it comes after its variable was read. The test still holds."""
        if (clamp := evidence.clamp) is None:
            return
        if clamp.parents and not _may_need_claims(self.program.families[clamp.family]):
            return
        parts = partial(self.tupled, (*clamp.args, clamp.value))
        for slot in self.each(clamp.bindings, clamp.condition, parts, scope, NO_FACTS):
            fresh: list[tuple[Ref, Name | None, Ref]] = []
            for row, condition in slot.items():
                if type(row) is Stuck:
                    continue
                if row is ABSENT or row[-1] is None or (clamp.family, row[:-1]) in self.known:
                    fresh.append((condition, None, FALSE))
                elif None not in row:
                    name, value = (clamp.family, row[:-1]), row[-1]
                    old = self.claims.get(name, NOTHING)
                    new = self.gather([(value, condition), (ABSENT, self.no(condition))])
                    self.claims[name] = self.paired(old, new, lambda a, b: b if a is ABSENT else a)
                    self._claimants.setdefault(name, number)
                    fresh.append((condition, name, self.no(old.get(value, FALSE))))
            self._fresh.append(fresh)

    def _tiers(self) -> list[Ref]:
        if all(factor.density == FALSE for factor in self.factors.values()):
            return [TRUE]

        def counted(name: Name | None, first: Ref) -> Cases:
            factor = self.factors.get(name) if name else None
            counts = self.both(first, factor.density) if factor else FALSE
            return self.gather([(True, counts), (ABSENT, self.no(counts))])

        slots = [
            self.mixed([(ref, counted(name, first)) for ref, name, first in fresh])
            for fresh in self._fresh
        ]
        counts = aggregates.size(self, slots)
        return [counts[count] for count in sorted(counts)] or [TRUE]

    def _stuck(
        self, tests: list[Cases], factors: list[int], answers: list[Cases]
    ) -> dict[Stuck, Ref]:
        """`factors` counts those that had been made by the end of each test."""
        likelihoods = [factor.fits for factor in self.factors.values()]
        ways: dict[Stuck, list[Ref]] = {}
        fitted, taken = [TRUE], 0
        for place, cases in enumerate((*tests, *answers)):
            if place < len(tests):
                fitted += likelihoods[taken : (taken := factors[place])]
            for value, condition in cases.items():
                if type(value) is Stuck:
                    fitted = [self.all(fitted)]
                    ways.setdefault(value, []).append(self.both(fitted[0], condition))
            if place < len(tests):
                fitted.append(cases.get(True, FALSE))
        return {stuck: self.either(conditions) for stuck, conditions in ways.items()}

    def _sought(self, query: ir.Query, cases: Cases) -> Sought:
        of = query.expr.type
        levels: list[tuple[Any, Ref | None]] = [
            (plain(self.program, of, x), ref) for x, ref in cases.items() if type(x) is not Stuck
        ]
        return Sought(query.text, levels, KINDS.get(str(of), "label"))


def _rows(observation: ir.Observation) -> Iterator[tuple[Scope, Span]]:
    if (rows := observation.rows) is None:
        yield {}, observation.span
        return
    names = [column.name for column in observation.columns]
    for place, values in enumerate(rows.values):
        yield dict(zip(names, values, strict=True)), rows.place(place)


def _may_need_claims(family: ir.Family) -> bool:
    """Whether it may have too many values to list."""
    few = (*CHOICES, "BooleanDistrib", "Bernoulli")
    return any(isinstance(x, ir.Draw) and x.distribution not in few for x in leaves(family.body))

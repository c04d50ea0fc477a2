"""Cuts the evidence into stages, between which a particle filter may resample."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from blogc import ir
from blogc.analysis.graph import reachable, symbol_graph, uses
from blogc.analysis.times import TIMELESS, Calendar
from blogc.ir.walk import leaves
from blogc.library.distributions import is_continuous

if TYPE_CHECKING:
    from blogc.analysis.plan import Evidence, Plan

STAGES_AT_ONE_TIME = 16
TIMELESS_STAGES = 256


@dataclass(frozen=True)
class Stages:
    observations: Sequence[int]
    """The stage of each row of the plan's evidence. They count from 0, without a gap."""
    filtered: Sequence[int]
    """For each query, how many stages hold the evidence up to its time."""
    oldest: Sequence[int]
    """The same for the earliest time that it is about."""
    parameters: Sequence[str]
    """The latent families that have no time."""
    times: int
    """How many different times have evidence."""
    causal: bool
    """Nothing looks ahead, so one pass can answer each query as its time comes."""
    mixed: bool
    """Worlds may differ in how many observations they weight by a density."""


def stages(plan: Plan) -> Stages:
    program, calendar = plan.program, Calendar(plan.source)
    graph = symbol_graph(program)
    causal, mixed = not calendar.looks_ahead(), _is_mixed(plan)
    read = {key for used in graph.values() for key in used}
    for each in plan.evidence:
        read |= each.clamp.parents if each.clamp else set(uses(program, each.test))

    # A clamp that depends on the world must be in place before anything reads its variable. So it
    # opens its time, unless nothing else reads that family. Densities compare only between worlds
    # that have seen the same evidence.
    rows = [
        (time if causal or not mixed else TIMELESS, leads)
        for each in plan.evidence
        for leads in [
            mixed or bool(each.clamp and each.clamp.parents and each.clamp.family in read)
        ]
        for time in each.times
    ]
    totals = Counter(time for time, leads in rows if not leads)
    seen: Counter[int] = Counter()
    keys = []
    for time, leads in rows:
        most = TIMELESS_STAGES if time == TIMELESS else STAGES_AT_ONE_TIME
        keys.append((time, -1 if leads else seen[time] * most // totals[time]))
        seen[time] += not leads
    order = {key: number for number, key in enumerate(sorted(set(keys)))}
    ends = [time for time, _ in order]

    filtered, oldest = [], []
    for query in plan.source.queries:
        times = calendar.mentioned(query.expr)
        random = reachable(graph, uses(program, query.expr)) & program.families.keys()
        filtered.append(bisect_right(ends, max(times)) if times else len(ends))
        oldest.append(bisect_right(ends, min(times)) if times else 0 if random else len(ends))
    needed = reachable(graph, {key for each in plan.evidence for key in uses(program, each.test)})
    parameters = [key for key in program.families if key in needed & read and _is_static(plan, key)]
    times_seen = len(set(ends) - {TIMELESS})
    return Stages([order[k] for k in keys], filtered, oldest, parameters, times_seen, causal, mixed)


def _is_static(plan: Plan, key: str) -> bool:
    family = plan.program.families[key]
    drawn = any(isinstance(leaf, ir.Draw) for leaf in leaves(family.body))
    timed = any(_has_time(plan.program, param.type) for param in family.params)
    return drawn and not timed and key not in plan.observed


def _has_time(program: ir.Program, of: ir.Type) -> bool:
    origins = {
        declared.type: [p.type for s in program.number_statements(declared.type) for p in s.params]
        for declared in program.types.values()
    }
    return ir.TIMESTEP in reachable({**{scalar: [] for scalar in ir.Scalar}, **origins}, [of])


def _is_mixed(plan: Plan) -> bool:
    by_family: dict[str, list[Evidence]] = {}
    for each in plan.evidence:
        if each.clamp:
            by_family.setdefault(each.clamp.family, []).append(each)
    for key, evidence in by_family.items():
        results = [
            is_continuous(leaf)
            for leaf in leaves(plan.program.families[key].body)
            if not isinstance(leaf, ir.Fail) and leaf != ir.Const(leaf.type, None)
        ]
        if any(results) and (not all(results) or _may_coincide(plan, evidence)):
            return True
    return False


def _may_coincide(plan: Plan, evidence: Sequence[Evidence]) -> bool:
    """Whether two observations may be of one variable, and agree."""
    if not any(each.clamp and each.clamp.parents for each in evidence):
        return False
    seen: list[tuple[int, ir.Value]] = []
    for each in evidence:
        assert each.clamp
        value, rows = each.clamp.value, each.observation.rows
        times = each.times if _is_dated(plan, each.clamp.family) else [TIMELESS] * len(each.times)
        if isinstance(value, ir.Const) and not each.clamp.bindings:
            seen += ((time, value.value) for time in times)
        elif rows and value in each.observation.columns:
            place = each.observation.columns.index(value)
            seen += zip(times, (row[place] for row in rows.values), strict=True)
        else:
            return True
    return len(set(seen)) < len(seen)


def _is_dated(plan: Plan, key: str) -> bool:
    return any(_has_time(plan.program, p.type) for p in plan.program.families[key].params)

"""Chooses a method by short pilot runs."""

from __future__ import annotations

from collections.abc import Callable

from blogc.diagnostics import UsageError
from blogc.runtime.chains import CHAIN_METHODS, ChainRun
from blogc.runtime.filtering import FilterRun
from blogc.runtime.limits import OBSERVED_TOO_LATE
from blogc.runtime.options import Options
from blogc.runtime.runs import LEAST_EFFECTIVE_SIZE, Clock, Run, Setting
from blogc.runtime.weighting import WeightedRun
from blogc.runtime.world import Fault

AFFORDABLE_PILOTS = 20  # weighting that is this close to its goal is not worth a chain's pilot
SHORTEST_CHAINS = 5_000  # fewer steps in all would not forget where they began
LONG_SERIES = 20  # times with evidence, from which a particle filter is tried first
LEAST_FILTERED_SIZE = 50  # filters whose particles have one ancestor each still reach 16
FILTER_COST = 3  # of a variable in a filter, against one drawn forward
Start = Callable[[str, int | None], Run]


def choose(setting: Setting, options: Options, clock: Clock) -> tuple[Run, Run | None]:
    """The run to go on with and, if it is a chain, a weighted pilot for the log evidence."""
    pace, limit, stages = setting.pace, options.samples, setting.target.stages

    def start(method: str, limit: int | None) -> Run:
        run: Run
        if method == "smc":
            run = FilterRun(setting, limit, filtered=options.filter)
        elif method in CHAIN_METHODS:
            run = ChainRun(setting, limit, method)
        else:
            run = WeightedRun(setting, method, limit)
        clock.compiling += run.compile_seconds
        return run

    if options.method == "smc" and stages is None:
        raise UsageError("this program has no stages for smc: use blogc run on its model")
    if options.filter and not (stages and stages.causal and options.method in ("auto", "smc")):
        raise UsageError("this program cannot be filtered in one pass: use blogc run on its model")
    if options.filter or options.method in ("lw", "rejection", "smc"):
        return start("smc" if options.filter else options.method, limit), None
    if options.method in CHAIN_METHODS:
        weighted = start("lw", limit)
        pilot(weighted, pace.pilot_work, pace.goal, clock)
        return start(options.method, limit), weighted
    return _automatic(start, setting, limit, clock)


def pilot(run: Run, work: int, enough: float, clock: Clock) -> float:
    for fit in run.advance():
        done = fit and (run.effective_size() >= enough and not run.doubt())
        if done or (run.work >= work * (1 if fit else 4)) or clock.elapsed > clock.budget / 3:
            break
    return run.effective_size()


def _automatic(
    start: Start, setting: Setting, limit: int | None, clock: Clock
) -> tuple[Run, Run | None]:
    pace, stages = setting.pace, setting.target.stages
    long = stages is not None and stages.times >= LONG_SERIES
    filters = _try_filters(start, setting, clock) if long else None
    near = filters and filters.effective_size() * AFFORDABLE_PILOTS >= pace.goal
    if filters and (limit or filters.count == 0 or near):
        return start("smc", limit) if limit else filters, None

    weighted = start("lw", limit)
    size = pilot(weighted, pace.pilot_work, LEAST_EFFECTIVE_SIZE, clock)
    if _weighting_will_do(weighted, size, limit, pace.goal):
        return weighted, None
    if filters and filters.effective_size() >= LEAST_FILTERED_SIZE:
        better = size >= 10 and size / weighted.work > _rate(filters)
        return weighted if better else filters, None
    if size == 0:  # a chain needs one weighted world to start from
        staged = not long and limit is None and stages and len(set(stages.observations)) > 1
        filters = _try_filters(start, setting, clock) if staged else filters
        return filters if filters and (long or filters.effective_size()) else weighted, None

    chains = start("mh", None)
    chain_size = pilot(chains, pace.pilot_work, LEAST_EFFECTIVE_SIZE, clock)
    if limit is None:
        costs = weighted.work, chains.work * pace.chain_cost
    else:
        costs = weighted.count, max(1, chains.count)
    # A run that rests on a few samples says nothing about how it will go on.
    rates = {chains: 0.0 if chains.doubt() else chain_size / costs[1]}
    rates[weighted] = size / costs[0] if size >= 10 else -1.0
    easy = rates[chains] > 0 and chain_size >= LEAST_EFFECTIVE_SIZE
    if not (long or easy or limit) and stages and len(set(stages.observations)) > 1:
        filters = _try_filters(start, setting, clock)
    if filters and filters.effective_size() >= LEAST_FILTERED_SIZE:
        rates[filters] = _rate(filters)
    elif filters and long:
        rates[filters] = 1e-300  # if nothing else works
    if (best := max(rates, key=rates.__getitem__)) is not chains:
        return best, None
    return chains if limit is None else start("mh", limit), weighted


def _rate(filters: Run) -> float:
    return filters.effective_size() / (filters.work * FILTER_COST)


def _weighting_will_do(run: Run, size: float, limit: int | None, goal: int) -> bool:
    if size >= LEAST_EFFECTIVE_SIZE or limit is None:
        return size >= min(LEAST_EFFECTIVE_SIZE, goal / AFFORDABLE_PILOTS)
    enough = size >= 20 and size * limit / run.count >= LEAST_EFFECTIVE_SIZE
    return enough or limit < SHORTEST_CHAINS


def _try_filters(start: Start, setting: Setting, clock: Clock) -> Run | None:
    """None if an observation turns out to be of a variable that an earlier stage has drawn."""
    filters = start("smc", None)
    try:
        pilot(filters, setting.pace.pilot_work // 2, LEAST_EFFECTIVE_SIZE, clock)
    except Fault as fault:
        if fault.message != OBSERVED_TOO_LATE:
            raise
        return None
    return filters

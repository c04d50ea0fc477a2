"""Which predicates call which: what a goal can reach, and what needs a table."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from blogc.analysis.graph import components, reachable
from blogc.ir.rules import Clause
from blogc.ir.terms import (
    Indicator,
    Term,
    Var,
    arguments,
    deref,
    has_functor,
    indicator,
    is_compound,
    operands,
    split_list,
    variables,
)
from blogc.logic.translation import COMPARISONS, CONTROL

UNKNOWN: Indicator = ("call", -1)
"""Stands for a goal that is known only when it runs."""
CHANGES = frozenset((name, 1) for name in ("assert", "asserta", "assertz", "retract", "retractall"))
_IRREVERSIBLE = CHANGES | {("catch", 3)}
"""What they do after a choice would outlast a mere assumption about it."""
_GOALS: dict[Indicator, dict[int, int]] = {
    name: dict.fromkeys(range(name[1]), 0) for name in CONTROL
}
"""The arguments that a predicate calls, each with the number of arguments that it adds."""
_GOALS |= {(name, 1): {0: 0} for name in ("once", "ignore", "db", "do")}
_GOALS |= {(name, 3): {1: 0} for name in ("findall", "bagof", "setof", "aggregate_all", "all")}
_GOALS |= {("all_or_none", 3): {1: 0}, ("findall", 4): {1: 0}, ("^", 2): {1: 0}, (":", 2): {1: 0}}
_GOALS |= {("forall", 2): {0: 0, 1: 0}, ("catch", 3): {0: 0, 2: 0}, ("~=", 2): {0: 1}}
_GOALS |= {(name, n + 1): {0: n} for name in ("call", "maplist", "foldl") for n in range(8)}
_GOALS |= {("include", 3): {0: 1}, ("exclude", 3): {0: 1}, ("partition", 4): {0: 1}}
_GOALS |= {("predsort", 3): {0: 3}, ("convlist", 3): {0: 2}, ("scanl", 4): {0: 3}}
_GOALS |= {("phrase", 2): {0: 2}, ("phrase", 3): {0: 2}, ("collectgroup", 4): {0: 0}}
_GOALS |= {(name, 5): {0: 2, 3: 0} for name in ("aggregate", "$aggregate")}
_GOALS |= {(name, 3): {0: 0, 1: 0} for name in ("prob", "prob_ind")}
_GOALS |= {(name, 2): {0: 0} for name in ("prob", "prob_ind", "subquery")}
_OPAQUE = (">>", "=>", "cut", "try_call", "collect_list")
_GIVEN_EVIDENCE = ("mc_rejection_", "mc_mh_", "mc_lw_", "mc_particle_")


def calls(goal: Term, own: Container[Indicator], more: int = 0) -> Iterator[Indicator]:
    """The predicates that a goal names, given `more` arguments. The user defines those in `own`."""
    pending = [(goal, more)]
    while pending:
        goal, more = pending.pop()
        if not (type(goal := deref(goal)) is str or is_compound(goal)):
            yield UNKNOWN
            continue
        (name, arity), args = indicator(goal), arguments(goal)
        if name == "[|]":
            pending += ((item, 0) for item in split_list(goal)[0])
            continue
        if (called := (name, arity + more)) in own or called not in (("do", 1), ("[]", 0)):
            yield called
        if called in own and called not in CONTROL:
            continue
        if (name == "is" or name in COMPARISONS) and any(map(_draws, args)):
            yield "random", 1
        places = _GOALS.get(called, {})
        if name.startswith("mc_"):
            places = dict.fromkeys(range(1 + name.startswith(_GIVEN_EVIDENCE)), 0)
        if name in _OPAQUE or any(place >= arity for place in places):
            yield UNKNOWN
        pending += ((args[at], added) for at, added in reversed(places.items()) if at < arity)


def goal_places(name: Indicator) -> list[int]:
    """The arguments that a built-in calls just as they are."""
    return [place for place, added in _GOALS.get(name, {}).items() if not added]


def _draws(expression: Term) -> bool:
    if is_compound(expression):
        return expression[0] == "random" or any(map(_draws, expression[1:]))
    return type(expression) is str and expression in ("random", "random_float")


def clause_calls(clause: Clause, own: Container[Indicator]) -> Iterator[Indicator]:
    if clause.body != "true":
        yield from calls(clause.body, own)
    if clause.choice and has_functor(law := clause.choice.law, "user", 1):
        yield from calls(law[1], own, 1)


class Traits(NamedTuple):
    loops: bool
    """It may call a variant of itself, and so needs a table."""
    shares: bool
    """A table may save proving uncertain goals again, or merge the proofs of an answer."""
    certain: bool
    """It is the same in every world."""


class CallGraph:
    """`has_effects` tells that of a predicate which the user has not defined."""

    def __init__(
        self,
        predicates: Mapping[Indicator, Sequence[Clause]],
        has_effects: Callable[[Indicator], bool],
    ) -> None:
        self._predicates, self._has_effects = predicates, has_effects
        self.called = {
            name: [
                *dict.fromkeys(called for c in clauses for called in clause_calls(c, predicates))
            ]
            for name, clauses in predicates.items()
        }
        self._own = {
            name: [called for called in every if called in predicates]
            for name, every in self.called.items()
        }

    def reached(self, goals: Iterable[Term]) -> list[Indicator]:
        """The user's predicates, in source order."""
        roots = (
            called for goal in goals for called in calls(goal, self._own) if called in self._own
        )
        found = reachable(self._own, roots)
        return [name for name in self._own if name in found]

    def reaches(self, goals: Sequence[Term]) -> set[Indicator]:
        """Those, and all others that they call."""
        named = {called for goal in goals for called in calls(goal, self._own)}
        return named.union(*(self.called[name] for name in self.reached(goals)))

    @cached_property
    def traits(self) -> dict[Indicator, Traits]:
        random: set[Indicator] = {UNKNOWN, ("select_uniform", 4)}
        random |= {("select_weighted", 4), ("select_weighted", 5), ("msw", 2)}
        impure: set[Indicator] = {("{}", 1)}
        found = {}
        for component in components(self._own):
            called = {each for name in component for each in self.called[name]}
            chooses = any(c.choice for name in component for c in self._predicates[name])
            if chooses or called & random:
                random.update(component)
            if called & impure or any(self._has_effects(c) for c in called if c not in self._own):
                impure.update(component)
            for name in component:
                loops = len(component) > 1 or not _progresses(name, self._predicates[name])
                shares = not random.isdisjoint(self.called[name]) or _has_causes(
                    self._predicates[name]
                )
                is_pure = name not in impure
                found[name] = Traits(
                    is_pure and loops, is_pure and shares, is_pure and name not in random
                )
        return found

    @cached_property
    def _is_irreversible(self) -> bool:
        return not all(map(_IRREVERSIBLE.isdisjoint, self.called.values()))

    def closing(self, goal: Term) -> list[Clause]:
        """The clauses whose choices may be the last step of a proof, and no earlier one."""
        found, seen = [], set()
        named = calls(goal, self._predicates)
        pending = [goal] * (not self._is_irreversible and _IRREVERSIBLE.isdisjoint(named))
        while pending:
            last = operands(pending.pop(), ",")[-1]
            if not (type(last) is str or is_compound(last)) or indicator(last) in seen:
                continue
            seen.add(name := indicator(last))
            for clause in self._predicates.get(name, ()):
                if clause.choice:
                    found.append(clause)
                elif name not in self.called[name]:
                    pending.append(clause.body)
        return found


def _has_causes(clauses: Sequence[Clause]) -> bool:
    """Whether several choices may prove one atom."""
    chosen = [clause for clause in clauses if clause.choice]
    if any(clause.body != "true" for clause in chosen):
        return True
    heads = [clause.head for clause in chosen if type(clause.head) is not list]
    return len(set(heads)) < len(heads)


def _progresses(name: Indicator, clauses: Sequence[Clause]) -> bool:
    """Whether one argument, a term or a count, always grows or always shrinks as it recurs."""
    common: set[tuple[int, int]] | None = None
    for clause in clauses:
        if count := sum(called == name for called in clause_calls(clause, ())):
            goals = [*_goals(clause.body)]
            own = [g for g in goals if type(g) is list and indicator(g) == name]
            if len(own) < count:
                return False
            for goal in own:
                moves = {*_moves(clause.head, goal, goals)}
                common = moves if common is None else common & moves
    return common is None or bool(common)


def _goals(body: Term) -> Iterator[Term]:
    for goal in operands(body, ","):
        if is_compound(goal) and indicator(goal) in CONTROL:
            for part in goal[1:]:
                yield from _goals(part)
        else:
            yield goal


def _moves(head: Term, call: Term, goals: list[Term]) -> Iterator[tuple[int, int]]:
    """Each argument that changes, with its step: 1 or -1 for a count, and 2 or -2 for a term."""
    for place, (old, new) in enumerate(zip(head[1:], call[1:], strict=True)):
        if type(new) is Var and type(old) is list and new in variables(old):
            yield place, -2
        if type(old) is Var and type(new) is list and old in variables(new):
            yield place, 2
        for step in (g[2] for g in goals if has_functor(g, "is", 2) and g[1] is new):
            for name, sign in (("+", 1), ("-", -1)):
                if has_functor(step, name, 2) and step[1] is old and type(step[2]) is int:
                    yield from [(place, sign)] * (step[2] > 0 and type(old) is Var)

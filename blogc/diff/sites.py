"""The check without sampling noise, for a logic program: lazy worlds, replayed site by site."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Span
from blogc.diff.densities import differs, is_same_log
from blogc.diff.results import Mismatch
from blogc.diff.worlds import same
from blogc.goals.exporting import Export, Survey
from blogc.goals.faults import request
from blogc.logic.emitted.sites import SiteNames
from blogc.logic.laws import Key
from blogc.logic.questions import Question
from blogc.logic.sampling import Sampling, log_density
from blogc.logic.scene import SELECTION, USER, Law
from blogc.logic.traces import Dice, Trace, Tree
from blogc.runtime.replay.laws import Laws
from blogc.runtime.replay.target import ReplayTarget
from blogc.runtime.replay.world import BACKEND_LOCK, faults_of
from blogc.runtime.values import spell

SEARCH_WORK = 20_000  # to spend in looking for one world that fits the evidence
UNCONDITIONED = 4  # one world in so many is taken as it comes


@dataclass(frozen=True, slots=True)
class Site:
    value: Any
    """None if it only weights the world."""
    log_probability: float
    span: Span
    is_observed: bool = True
    is_place: bool = False
    """Its value is a place in a list."""


@dataclass(frozen=True, slots=True)
class SiteWorld:
    variables: dict[str, Site]
    answers: dict[str, Any]
    """Empty if it does not fit the evidence."""


@dataclass
class _Recording:
    """A `Source` that notes what another is told."""

    trace: Trace
    question: Question
    spans: Mapping[str, Span]
    """Of each choice's clause, by the number that ends its label."""
    sites: dict[str, Site] = field(default_factory=dict)
    name: SiteNames = field(default_factory=SiteNames)

    def sample(self, key: Key, law: Law) -> Any:
        drawn = self.trace.sample(key, law)
        site = Site(drawn, log_density(law, drawn), self._span(key), False, law.family == SELECTION)
        self.sites[self.name(key)] = site
        return drawn

    def observe(self, key: Key, law: Law, observed: Any, log_density: float) -> None:
        value = None if law.family == USER else observed
        self.sites[self.name(key)] = Site(value, log_density, self._span(key))

    def weigh(self, key: Key, log_weight: float) -> None:
        self.sites[self.name(key)] = Site(None, log_weight, self._span(key))

    def _span(self, key: Key) -> Span:
        if key[0] == "evidence":
            return self.question.evidence[self.trace.reached].span
        return self.spans.get(key[0].rpartition("#")[2], NOWHERE)


def lazy_worlds(survey: Survey, seed: int) -> Iterator[SiteWorld]:
    """Most fit the evidence, if that is not too hard. Any other must be ruled out alike."""
    machine, question, dice = survey.inquiry.machine, survey.inquiry.question, Dice(seed)
    tree, patience = Tree(machine, question), SEARCH_WORK
    clauses = (clause for own in machine.program.predicates.values() for clause in own)
    spans = {str(clause.choice.number + 1): clause.span for clause in clauses if clause.choice}

    def world(may_search: bool) -> SiteWorld:
        nonlocal patience
        with machine.intervening(question.interventions):
            found, left = tree.world(dice), patience * may_search
            while found.answers is None and (left := left - found.work) > 0:
                found = tree.world(dice)
            if may_search and found.answers is None:
                patience //= 2
            return _recorded(survey, _Recording(Trace(dice, found.latents), question, spans))

    for number in count(1):
        yield request(machine, partial(world, number % UNCONDITIONED > 0))


def _recorded(survey: Survey, recording: _Recording) -> SiteWorld:
    question, trace = recording.question, recording.trace
    scene = Sampling(survey.inquiry.machine, recording)
    trace.run(scene, question, range(len(question.evidence)), question.asks)
    if trace.answers is None:
        name, span = SiteNames.of_failure(trace.reached), question.evidence[trace.reached].span
        return SiteWorld(recording.sites | {name: Site(None, -math.inf, span)}, {})
    answers = {each.text: each.of(trace.answers[each.ask]) for each in survey.readings}
    return SiteWorld(recording.sites, answers)


class _Differs(Exception):
    """Stops a program at its first mismatch."""


class SiteChecker:
    def __init__(self, program: Export, survey: Survey) -> None:
        self._program, self._name = program, f"{program.target} scalar"
        self._backend = ReplayTarget(program.target, program.model, (), None).backend
        self._laws = Laws(self._backend)
        asks = survey.inquiry.question.asks
        self._spans = {each.text: asks[each.ask].span for each in survey.readings}

    def __call__(self, world: SiteWorld) -> Mismatch | Sequence[float]:
        left, gaps, model = dict(world.variables), list[float](), self._program.model
        backend, visit = self._backend, partial(self._visit, left, gaps)
        try:
            with (
                BACKEND_LOCK,
                self._program.located(),
                faults_of(model),
                backend.seeded(0),
                backend.handler(visit),
            ):
                answers = model()
        except _Differs as found:
            return found.args[0]  # type: ignore[no-any-return]
        except ModelError as error:
            fault, subject = error.diagnostics[0], next(iter(left), "a query")
            message = f"{subject} has a value on native, but fails on {self._name}: {fault.message}"
            return Mismatch(subject, Diagnostic(message, fault.span))
        for name, site in left.items():
            message = f"{name} is a site on native, but not on {self._name}"
            return Mismatch(name, Diagnostic(message, site.span))
        for text, ours in world.answers.items():
            if not same(ours, theirs := answers[text]):
                shown = spell(ours), spell(theirs)
                return differs(self._name, text, self._spans[text], "the value", *shown)
        return gaps

    def _visit(
        self, left: dict[str, Site], gaps: list[float], name: str, law: Any, observed: Any
    ) -> Any:
        site = left.pop(name, None)
        if site is None or site.is_observed != (observed is not None):
            kind = "a drawn" if observed is None else "an observed"
            message = f"{name} is {kind} site on {self._name}, but not on native"
            span = next((each.span for each in (site, *left.values()) if each), NOWHERE)
            raise _Differs(Mismatch(name, Diagnostic(message, span)))
        value = self._encoded(site) if observed is None else observed
        mismatch = partial(differs, self._name, name, site.span)
        if site.value is not None and not same(float(site.value), float(value)):
            raise _Differs(mismatch("the value", repr(site.value), repr(float(value))))
        ours, theirs = site.log_probability, self._laws.score(law, value)
        if not is_same_log(ours, theirs):
            what = f"at {site.value} " * (site.value is not None) + "the log probability"
            raise _Differs(mismatch(what, f"{ours:.9g}", f"{theirs:.9g}"))
        gaps.append(0.0 if ours == theirs else abs(ours - theirs))
        return value

    def _encoded(self, site: Site) -> Any:
        """Pyro holds a count as a real number."""
        if self._program.target != "pyro":
            return np.asarray(site.value)[()]
        return sys.modules["torch"].as_tensor(site.value if site.is_place else float(site.value))

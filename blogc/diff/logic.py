"""A logic program as the subject of a comparison."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol

from blogc.diagnostics import NOWHERE, Diagnostic, UnsuitedError
from blogc.diff.probes import Probe
from blogc.diff.sites import SiteChecker, SiteWorld, lazy_worlds
from blogc.diff.subject import Checker
from blogc.diff.ways import LOGIC_WAYS, Way
from blogc.frontend.prolog import Operators, write
from blogc.goals.exporting import Export, Survey
from blogc.goals.faults import request
from blogc.ir.terms import Term, Var, chain, make_list, split_list, variables
from blogc.logic.traces import Dice, Tree
from blogc.runtime.results import Answer, Posterior
from blogc.runtime.target import Kind

MEASURED_WORLDS, MEASURED_WORK = 1_000, 20_000
MOST_GAIN = 12
CERTAIN = "true"
"""A last query, whose answer says how well a run has measured the instances that it never met."""
SELF_JUDGING = ("auto", "exact")  # which find out for themselves how far a program grounds


class LogicModel(Protocol):
    @property
    def survey(self) -> Survey: ...

    def extend(self, *, queries: Sequence[str]) -> LogicModel: ...

    def compile(self, target: str, form: str = ...) -> Export: ...

    def infer(self, **options: Any) -> Posterior: ...


class LogicSubject:
    """Its queries are the figures that the emitted programs report."""

    forms: Sequence[str] = ("scalar",)
    is_portable = False

    def __init__(self, model: LogicModel) -> None:
        self._given, self._model = model, model.extend(queries=[CERTAIN])
        self._survey = self._model.survey
        *self._readings, _ = self._survey.readings
        self.queries: Sequence[tuple[str, Kind]] = [
            (each.text, each.kind) for each in self._readings
        ]
        self.has_evidence = bool(self._survey.inquiry.question.evidence)

    @property
    def ways(self) -> Sequence[Way]:
        """Lazy worlds that repeat are remembered, and come that much faster."""
        mean, fresh = self._work
        gain = min(MOST_GAIN, mean / fresh) if fresh else MOST_GAIN
        return [
            replace(way, speed=gain * way.speed) if way.form == "lazy" and way.speed else way
            for way in LOGIC_WAYS
        ]

    @cached_property
    def _work(self) -> tuple[float, float]:
        """Of a world: all that it takes, and what is left once the commonest are remembered."""
        machine, question = self._survey.inquiry.machine, self._survey.inquiry.question

        def measure() -> tuple[float, float]:
            tree, dice, total, spent = Tree(machine, question), Dice(), 0, [0]
            with machine.intervening(question.interventions):
                while len(spent) <= MEASURED_WORLDS and tree.spent < MEASURED_WORK:
                    total += tree.world(dice).work
                    spent.append(tree.spent)
            count = len(spent) - 1
            return total / count, (tree.spent - spent[count // 2]) / (count - count // 2)

        return request(machine, measure)

    def asking(self, query: str) -> LogicSubject:
        return LogicSubject(self._given.extend(queries=[query]))

    def probing(self, probes: Sequence[Probe]) -> LogicSubject:
        if not probes:
            return self
        probed = LogicSubject(self._given.extend(queries=[*map(self._query, probes)]))
        added = probed.queries[-len(probes) :]
        probed.queries = [*self.queries, *added]
        return probed

    def _query(self, probe: Probe) -> str:
        """Whether an answer lies in the band. Only an endless program needs `once`, which would
        keep any other from being grounded."""
        reading, inquiry = self._readings[probe.query], self._survey.inquiry
        ask, (first, *path), x = inquiry.question.asks[reading.ask], reading.path or (0,), Var()
        pattern: Term = x
        for place in reversed(path):
            pattern = make_list([*(Var() for _ in range(place)), pattern], Var())
        parts = [
            ask.goal if self._survey.ungroundable is None else ["once", ask.goal],
            ["=", split_list(ask.template)[0][first], pattern],
            [">", x, probe.centre - probe.radius],
            ["<", x, probe.centre + probe.radius],
        ]
        goal = ["\\+", ["\\+", chain(",", parts)]]
        names = {var: f"V{place}" for place, var in enumerate(variables(goal))}
        return write(goal, names=names, operators=Operators(inquiry.machine.program.operators))

    def infer(self, **options: Any) -> Posterior:
        """A run lists only the instances that it finds, so those that it lacks are false."""
        samples_natively = options["target"] == "native" and options["method"] not in SELF_JUDGING
        if samples_natively and options["form"] != "lazy" and self._survey.ungroundable:
            message = f"it needs a finite ground program, but {self._survey.ungroundable}"
            raise UnsuitedError(Diagnostic(message, NOWHERE))
        posterior = self._model.infer(**options)
        found, certain = {answer.query: answer for answer in posterior}, posterior[-1]

        def answer(text: str, kind: Kind) -> Answer:
            absent = {"false" if kind == "label" else "null": 1.0}
            return found.get(text) or replace(certain, query=text, probs=absent)

        return replace(posterior, answers=tuple(answer(*query) for query in self.queries))

    def load(self, target: str, form: str) -> object:
        return self._model.compile(target, form).model

    def worlds(self, seed: int) -> Iterator[SiteWorld]:
        return lazy_worlds(self._survey, seed)

    def world_size(self, worlds: Sequence[SiteWorld]) -> int:
        return math.ceil(self._work[0])

    def checker(self, target: str, form: str) -> Checker:
        return SiteChecker(self._model.compile(target, form), self._survey)

"""A logic program as a Pyro or NumPyro program, and running that."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from blogc_backends.layout import Emitted
from blogc_backends.logic.emit import emit

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, UnsuitedError, UsageError
from blogc.goals.queries import Queries
from blogc.goals.routes import SCOUTING_WORK, SCOUTS, Inquiry
from blogc.ground.soundness import check_negation
from blogc.ir.rules import Goal
from blogc.ir.terms import Ungroundable
from blogc.logic.lazy import PACE, LazyTarget
from blogc.logic.questions import How
from blogc.logic.readings import Reading
from blogc.logic.traces import Dice
from blogc.program import load_model
from blogc.runtime.inference import Progress
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import NoWorld
from blogc.runtime.threads import deeply
from blogc.runtime.world import Fault, Unsuited

UNLISTED = "only the answers that a first run met are listed"


@dataclass(frozen=True)
class Survey:
    """What must be settled before a program is written: its figures, and its evidence's order."""

    inquiry: Inquiry
    goals: Sequence[Goal]
    readings: Sequence[Reading]
    ungroundable: str | None
    """Why it has no ground program."""

    @staticmethod
    def of(inquiry: Inquiry, asked: Queries) -> Survey:
        try:
            found = inquiry.ground(10 * PACE.goal)
            readings = asked.readings(found.answers)
            check_negation(found.circuit(readings))
            reason = None
        except Ungroundable as error:
            reason = str(error)
            inquiry.scouted()
        if inquiry.question.evidence:
            inquiry.resolving((), lambda target: _scout(target, inquiry))
        if reason is not None:
            readings = asked.readings(inquiry.scouted())
        return Survey(inquiry, asked.goals, readings, reason)

    @property
    def warnings(self) -> tuple[str, ...]:
        is_open = any(ask.how is How.SET for ask in self.inquiry.question.asks)
        return (UNLISTED,) if is_open and self.ungroundable is not None else ()


def _scout(target: LazyTarget, inquiry: Inquiry) -> None:
    """A few worlds find any fault that is common, and the answers that the evidence makes so."""
    dice, tree = Dice(), target.tree
    for _ in range(SCOUTS):
        answers = tree.world(dice).answers or ()
        for ask, seen, found in zip(target.question.asks, inquiry.seen, answers, strict=False):
            if ask.how is How.SET:
                seen |= found
        if tree.spent > 4 * SCOUTING_WORK:
            return


@dataclass(frozen=True)
class Export:
    target: str
    _survey: Survey
    _code: Emitted
    form = "scalar"

    @staticmethod
    def of(survey: Survey, target: str) -> Export:
        machine, question = survey.inquiry.machine, survey.inquiry.question
        code = deeply(lambda: emit(machine, question, survey.goals, survey.readings, target))
        return Export(target, survey, code)

    @property
    def source(self) -> str:
        return self._code.source

    @cached_property
    def model(self) -> Callable[..., dict[str, Any]]:
        """A plain Pyro or NumPyro model, which returns the queries' values by their text."""
        return load_model(self.target, self._code)

    def infer(self, options: Options, progress: Progress) -> Posterior:
        from blogc.runtime.dispatch import infer_scalar
        from blogc.runtime.replay.target import ReplayTarget

        if options.method == "smc":
            raise UsageError("--method smc runs a logic program on --target native")
        start, kinds = time.perf_counter(), [(r.text, r.kind) for r in self._survey.readings]
        target = ReplayTarget(self.target, self.model, kinds, None)
        with self.located():
            posterior = infer_scalar(target, options, progress)
        sampling = posterior.seconds["infer"]
        seconds = {"compile": time.perf_counter() - start - sampling, "infer": sampling}
        warnings = *self._survey.warnings, *posterior.warnings
        return replace(posterior, seconds=seconds, warnings=warnings)

    @contextmanager
    def located(self) -> Iterator[None]:
        """Moves faults from the lines of the emitted program to the clauses that they stem from."""
        places = self._code.places
        try:
            yield
        except NoWorld as failure:
            raise self._survey.inquiry.refusal(failure) from None
        except Fault as fault:
            span = next((places[n] for n in reversed(fault.lines) if n in places), NOWHERE)
            kind = UnsuitedError if isinstance(fault, Unsuited) else ModelError
            raise kind(Diagnostic(fault.message, span)) from None
        except ModelError as error:
            first = error.diagnostics[0]
            if first.span.source.name != self.model.__code__.co_filename:
                raise
            span = places.get(first.span.line, NOWHERE)
            raise ModelError(replace(first, span=span, labels=())) from None

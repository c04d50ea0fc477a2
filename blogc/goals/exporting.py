"""A logic program as a Pyro or NumPyro program, and running that."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from blogc_backends.layout import Emitted
from blogc_backends.logic.emit import emit

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, UnsuitedError, UsageError
from blogc.goals.queries import Queries
from blogc.goals.routes import Inquiry
from blogc.ground.soundness import check_negation
from blogc.ir.terms import Ungroundable
from blogc.logic.lazy import PACE
from blogc.logic.readings import Reading
from blogc.logic.traces import Dice
from blogc.program import load_model
from blogc.runtime.inference import Progress
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import NoWorld
from blogc.runtime.world import Fault, Unsuited

SCOUTS = 20


@dataclass(frozen=True)
class Export:
    target: str
    readings: Sequence[Reading]
    _code: Emitted
    _inquiry: Inquiry
    _notes: tuple[str, ...]
    form = "scalar"

    @property
    def source(self) -> str:
        return self._code.source

    @cached_property
    def model(self) -> Any:
        """A plain Pyro or NumPyro model, which returns the queries' values by their text."""
        return load_model(self.target, self._code)

    def infer(self, options: Options, progress: Progress) -> Posterior:
        from blogc.runtime.dispatch import infer_scalar
        from blogc.runtime.replay.target import ReplayTarget

        if options.method == "smc":
            raise UsageError("--method smc runs a logic program on --target native")
        start, kinds = time.perf_counter(), [(each.text, each.kind) for each in self.readings]
        try:
            posterior = infer_scalar(
                ReplayTarget(self.target, self.model, kinds, None), options, progress
            )
        except NoWorld as failure:
            raise self._inquiry.refusal(failure) from None
        except Fault as fault:
            places = [self._code.places[n] for n in fault.lines if n in self._code.places]
            error = UnsuitedError if isinstance(fault, Unsuited) else ModelError
            raise error(Diagnostic(fault.message, places[-1] if places else NOWHERE)) from None
        sampling = posterior.seconds["infer"]
        seconds = {"compile": time.perf_counter() - start - sampling, "infer": sampling}
        return replace(posterior, seconds=seconds, warnings=(*self._notes, *posterior.warnings))


def export(inquiry: Inquiry, asked: Queries, target: str) -> Export:
    """A few native worlds first find the order of the evidence, and any fault that is common."""
    if target == "native":
        raise UsageError(
            "a logic program runs natively as data, and is compiled for --target pyro or numpyro"
            "\n  help: --emit ir shows its ground program"
        )
    answers, notes = None, ()
    with suppress(Ungroundable):
        found = inquiry.ground(100 * PACE.goal)
        answers = [[term for term, _ in own] for own in found.solutions]
        check_negation(found.circuit(asked.readings(answers)))
    readings = asked.readings(inquiry.scouted() if answers is None else answers)
    if answers is None and any(each.instance for each in readings):
        notes = ("only the answers that a first run met are listed",)  # type: ignore[assignment]
    if inquiry.question.evidence:
        dice = Dice()
        inquiry.resolving(readings, lambda t: [t.tree.world(dice) for _ in range(SCOUTS)])
    code = emit(inquiry.machine, inquiry.question, asked.goals, readings, target)
    return Export(target, readings, code, inquiry, notes)

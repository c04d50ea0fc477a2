"""The pipeline of a BLOG model: read, judge, plan, emit, infer."""

from __future__ import annotations

import math
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from blogc import forms, inputs, ir
from blogc.analysis.plan import Plan, plan
from blogc.analysis.stages import stages
from blogc.analysis.times import TIMELESS, Calendar
from blogc.analysis.wellformed import Verdict, judge
from blogc.diagnostics import Diagnostic, InferenceError, ModelError, Source, UnsuitedError
from blogc.finite.suitability import may_be_finite
from blogc.frontend.blog import checker
from blogc.inputs import Texts
from blogc.ir import text
from blogc.library.plugins import gather
from blogc.model import Model
from blogc.program import Program, Progress
from blogc.runtime.limits import OBSERVED_TOO_LATE
from blogc.runtime.options import Options
from blogc.runtime.threads import deeply

if TYPE_CHECKING:
    from blogc.runtime.results import Answer, Posterior
    from blogc.simulation import Simulation


def read(sources: list[Source], data: Any, plugins: Any) -> BlogModel:
    tables, code = inputs.tables(data), gather(inputs.several(plugins))
    return deeply(lambda: BlogModel(checker.read(sources, tables, code)))


class BlogModel(Model):
    def __init__(self, checked: checker.Checked) -> None:
        self._checked = checked
        self.verdict: Verdict = judge(checked.program)
        if self.verdict.status == "refuted":
            raise ModelError(*self.verdict.diagnostics)

    @property
    def ir(self) -> ir.Program:
        return self._checked.program

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return (*self._checked.warnings, *self.verdict.diagnostics)

    @property
    def files(self) -> frozenset[str]:
        return self._checked.files

    def extend(self, *, evidence: Texts = (), queries: Texts = (), data: Any = ()) -> BlogModel:
        more = inputs.texts(evidence), inputs.texts(queries), inputs.tables(data)
        return deeply(lambda: BlogModel(self._checked.extend(*more))) if any(more) else self

    def compile(self, target: str = "native", form: str = "auto") -> Program:
        return forms.export(self.plan, self.verdict, target, form)

    def check(self) -> Verdict:
        _ = self.plan  # finds evidence that cannot be weighted
        return self.verdict

    def show_ir(self) -> str:
        return deeply(lambda: text.show(self.ir))

    def _infer(
        self, options: Options, target: str | None, form: str, progress: Progress
    ) -> Posterior:
        method, filter = options.method, options.filter
        if forms.grounds(options, target, form):
            if method != "auto":
                return self._by_grounding(options)
            if deeply(lambda: may_be_finite(self.plan)):
                with suppress(UnsuitedError, InferenceError):
                    return self._by_grounding(options)
        run = partial(forms.run, verdict=self.verdict, target=target, form=form, progress=progress)
        filters = method in ("auto", "smc") and options.engine == "bundled" and form != "array"
        if filter and not (
            filters and options.device == "cpu" and deeply(lambda: stages(self.plan)).causal
        ):
            return _filter_time_by_time(self, options, run)
        try:
            return run(self.plan, options)
        except ModelError as error:
            if filter and method == "auto" and error.diagnostics[0].message == OBSERVED_TOO_LATE:
                return _filter_time_by_time(self, options, run)
            raise

    def _by_grounding(self, options: Options) -> Posterior:
        from blogc.finite.inference import Allowance, infer

        allowance = Allowance(runs=len({*_times(self)}) or 1) if options.filter else Allowance()

        def run(plan: Plan, options: Options) -> Posterior:
            return deeply(lambda: infer(plan, options, allowance))

        if options.filter:
            return _filter_time_by_time(self, replace(options, seed=options.seed or 0), run)
        return run(self.plan, options)

    def sample(
        self,
        worlds: int = 1,
        *,
        only: Texts = (),
        steps: int | None = None,
        seed: int | None = None,
        target: str = "native",
    ) -> Simulation:
        from blogc.simulation import simulate

        options = Options("lw", worlds, seed)
        names = inputs.texts(only)
        return deeply(lambda: simulate(self.ir, self.verdict, names, steps, target, options))

    @cached_property
    def plan(self) -> Plan:
        return deeply(lambda: plan(self.ir))


def _times(model: BlogModel) -> list[float]:
    """The time up to which each query gets the evidence, in filtering."""
    latest = map(Calendar(model.ir).latest, (query.expr for query in model.ir.queries))
    return [math.inf if time == TIMELESS else time for time in latest]


def _filter_time_by_time(
    model: BlogModel, options: Options, run: Callable[[Plan, Options], Posterior]
) -> Posterior:
    """One run for each time that the queries are about. Timeless ones get all the evidence."""
    calendar, queries, times = Calendar(model.ir), model.ir.queries, _times(model)
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    options = replace(options, filter=False, seed=seed)
    runs = []
    answers: dict[int, Answer] = {}
    for time in sorted(set(times)) or [math.inf]:
        places = [place for place, own in enumerate(times) if own == time]
        asked = tuple(queries[place] for place in places)
        part = replace(model.ir, observations=calendar.until(time), queries=asked)
        runs.append(run(deeply(partial(plan, part)), options))
        answers |= dict(zip(places, runs[-1].answers, strict=True))
    whole = sum(map(len, part.observations)) == sum(map(len, model.ir.observations))
    return replace(
        runs[-1],
        answers=tuple(answers[place] for place in sorted(answers)),
        samples=sum(run.samples for run in runs),
        converged=runs[-1].converged and all(run.converged for run in runs),
        log_evidence=runs[-1].log_evidence if whole else None,
        warnings=tuple(dict.fromkeys(warning for run in runs for warning in run.warnings)),
        seconds={key: sum(run.seconds[key] for run in runs) for key in runs[-1].seconds},
    )

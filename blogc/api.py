"""The Python interface. `Model` holds the whole pipeline: read, judge, plan, emit, infer."""

from __future__ import annotations

import math
import os
import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blogc import forms, frontend, inputs, ir
from blogc.analysis.plan import Plan, plan
from blogc.analysis.stages import stages
from blogc.analysis.times import TIMELESS, Calendar
from blogc.analysis.wellformed import Verdict, judge
from blogc.diagnostics import Diagnostic, ModelError, Source, UsageError
from blogc.inputs import Texts
from blogc.library.plugins import gather
from blogc.program import Program, Progress
from blogc.runtime.limits import OBSERVED_TOO_LATE
from blogc.runtime.options import Options
from blogc.runtime.threads import deeply

if TYPE_CHECKING:
    from blogc.diff import Report
    from blogc.runtime.results import Answer, Posterior
    from blogc.simulation import Simulation


def load(*paths: str | os.PathLike[str], data: Any = (), plugins: Any = ()) -> Model:
    """Read one program from one or more files. A file that is named twice is read once.

    `data` is a table or a list of them: paths of CSV or TSV files, or DataFrames. `plugins` is a
    Python file's path, a function or a distribution, or a list of them, or a dictionary by name.
    """
    if not paths:
        raise UsageError("no file to load")
    files = {os.path.realpath(path): Path(path) for path in paths}
    return _checked([inputs.program(path) for path in files.values()], data, plugins)


def parse(text: str, name: str = "<model>", *, data: Any = (), plugins: Any = ()) -> Model:
    """Read a program from text. Messages call it `name`."""
    return _checked([Source(name, text)], data, plugins)


def _checked(sources: list[Source], data: Any, plugins: Any) -> Model:
    tables, code = inputs.tables(data), gather(inputs.several(plugins))
    return deeply(lambda: Model(frontend.read(sources, tables, code)))


class Model:
    """A program that has passed its checks."""

    def __init__(self, checked: frontend.Checked) -> None:
        self._checked = checked
        self.verdict: Verdict = judge(checked.program)
        """Whether it is proved well defined. A refuted program makes no `Model`."""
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
        """The paths that its statements read, as with `loadRealMatrix`."""
        return self._checked.files

    def extend(self, *, evidence: Texts = (), queries: Texts = (), data: Any = ()) -> Model:
        """A model with more evidence, such as `f(x) = v`, more queries and more tables."""
        more = inputs.texts(evidence), inputs.texts(queries), inputs.tables(data)
        return deeply(lambda: Model(self._checked.extend(*more))) if any(more) else self

    def compile(self, target: str = "native", form: str = "auto") -> Program:
        """By default, a Pyro or NumPyro program is in the array form if the model is closed."""
        return forms.export(self.plan, self.verdict, target, form)

    def infer(
        self,
        *,
        evidence: Texts = (),
        queries: Texts = (),
        data: Any = (),
        method: str = "auto",
        target: str | None = None,
        form: str = "auto",
        engine: str | None = None,
        device: str = "cpu",
        samples: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        time: float = 60.0,
        filter: bool = False,
        progress: Progress = lambda *_: None,
    ) -> Posterior:
        """Answer the program's queries, then `queries`.

        Without `samples`, this goes on until the answers are accurate or `time` seconds have
        passed, and raises `InferenceError` in place of an answer that cannot be trusted. With
        `filter`, each query is given only the evidence up to its own time.
        """
        options = Options(method, samples, seed, threads, time, filter, engine, device)
        model = self.extend(evidence=evidence, queries=queries, data=data)
        run = partial(forms.run, verdict=model.verdict, target=target, form=form, progress=progress)
        filters = method in ("auto", "smc") and options.engine == "bundled" and form != "array"
        if filter and not (
            filters and device == "cpu" and deeply(lambda: stages(model.plan)).causal
        ):
            return _filter_time_by_time(model, options, run)
        try:
            return run(model.plan, options)
        except ModelError as error:
            if filter and method == "auto" and error.diagnostics[0].message == OBSERVED_TOO_LATE:
                return _filter_time_by_time(model, options, run)
            raise

    def diff(self, **options: Any) -> Report:
        """Compare every way of running the model. It takes the options of `diff.compare`."""
        from blogc.diff import compare

        return compare(self, **options)

    def sample(
        self,
        worlds: int = 1,
        *,
        only: Texts = (),
        steps: int | None = None,
        seed: int | None = None,
        target: str = "native",
    ) -> Simulation:
        """Worlds from the prior, as tables that `data` reads back.

        `only` names the random functions to write, and times run from 0 to below `steps`.
        """
        from blogc.simulation import simulate

        options = Options("lw", worlds, seed)
        names = inputs.texts(only)
        return deeply(lambda: simulate(self.ir, self.verdict, names, steps, target, options))

    @cached_property
    def plan(self) -> Plan:
        return deeply(lambda: plan(self.ir))


def _filter_time_by_time(
    model: Model, options: Options, run: Callable[[Plan, Options], Posterior]
) -> Posterior:
    """One run for each time that the queries are about. Timeless ones get all the evidence."""
    calendar, queries = Calendar(model.ir), model.ir.queries
    times = [math.inf if (t := calendar.latest(q.expr)) == TIMELESS else t for q in queries]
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
        log_evidence=runs[-1].log_evidence if whole else None,
        warnings=tuple(dict.fromkeys(warning for run in runs for warning in run.warnings)),
        seconds={key: sum(run.seconds[key] for run in runs) for key in runs[-1].seconds},
    )

"""The pipeline of a logic program: read, check, ground or resolve, infer."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from blogc import inputs
from blogc.diagnostics import NOWHERE, Diagnostic, Source, UnsuitedError, UsageError
from blogc.frontend import prolog
from blogc.goals import predicates  # noqa: F401 (it enters the built-ins)
from blogc.goals.faults import check_defined, request
from blogc.goals.jobs import Job
from blogc.goals.queries import Queries
from blogc.goals.routes import Inquiry
from blogc.goals.session import Solutions, solve
from blogc.goals.starting import started
from blogc.inputs import Texts
from blogc.ir.rules import Goal, LogicProgram
from blogc.logic.machine import Machine
from blogc.logic.preparing import prepare
from blogc.model import Model
from blogc.runtime.inference import Progress
from blogc.runtime.options import FORMS, TARGETS, Options, check_choice
from blogc.runtime.results import Explanation, Posterior
from blogc.runtime.threads import deeply

if TYPE_CHECKING:
    from blogc.analysis.wellformed import Verdict
    from blogc.goals.exporting import Export, Survey

T = TypeVar("T")


def read(sources: list[Source], data: Any, plugins: Any) -> LogicModel:
    if inputs.several(plugins):
        raise UsageError("a logic program takes no plug-ins: write a user density in Prolog")
    tables = inputs.named_tables(data)
    return LogicModel(deeply(lambda: started(prepare(prolog.read(sources, tables)))))


class LogicModel(Model):
    def __init__(
        self, machine: Machine, queries: Sequence[Goal] = (), evidence: Sequence[Goal] = ()
    ) -> None:
        """The `queries` and `evidence` are besides the program's own."""
        self._machine, self._queries, self._evidence = machine, queries, evidence

    @property
    def ir(self) -> LogicProgram:
        return self._machine.program

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self.ir.warnings

    @property
    def files(self) -> frozenset[str]:
        return frozenset(self.ir.files)

    @cached_property
    def asked(self) -> Queries:
        goals = [*self.ir.queries, *self._queries, *self.ir.evidence, *self._evidence]

        def gather() -> Queries:
            check_defined(self._machine, goals)
            return Queries.of(self._machine, self._queries, self._evidence)

        return request(self._machine, gather)

    def _inquire(self, job: Callable[[Inquiry, Queries], T]) -> T:
        machine, asked = self._machine, self.asked

        def intervened() -> T:
            with machine.intervening(asked.question.interventions):
                return job(Inquiry(machine, asked.question), asked)

        spans = (goal.span for goal in (*self._evidence, *self.ir.evidence))
        return request(machine, intervened, next(spans, NOWHERE))

    def check(self) -> Verdict:
        from blogc.goals.checking import judge

        return self._inquire(judge)

    def show_ir(self) -> str:
        from blogc.goals.checking import show

        return self._inquire(show)

    def extend(self, *, evidence: Texts = (), queries: Texts = (), data: Any = ()) -> LogicModel:
        facts, asked, tables = (
            inputs.texts(evidence),
            inputs.texts(queries),
            inputs.named_tables(data),
        )

        def extended() -> LogicModel:
            return LogicModel(
                Machine(prolog.with_tables(self.ir, tables)) if tables else self._machine,
                [*self._queries, *(prolog.read_goal(x, "<query>", self.ir) for x in asked)],
                [*self._evidence, *(prolog.read_evidence(x, "<evidence>", self.ir) for x in facts)],
            )

        return deeply(extended) if facts or asked or tables else self

    @cached_property
    def survey(self) -> Survey:
        from blogc.goals.exporting import Survey

        return self._inquire(Survey.of)

    def compile(self, target: str = "native", form: str = "auto") -> Export:
        from blogc.goals.exporting import Export

        check_choice("target", target, TARGETS)
        check_choice("form", form, FORMS)
        if form == "array":
            raise UnsuitedError(Diagnostic("a logic program has no array form", NOWHERE))
        if target == "native":
            raise UsageError(
                "a logic program runs natively as data, and is compiled for --target pyro or "
                "numpyro\n  help: --emit ir shows its ground program"
            )
        return Export.of(self.survey, target)

    def _infer(
        self, options: Options, target: str | None, form: str, progress: Progress
    ) -> Posterior:
        if options.filter or options.device != "cpu" or options.method == "nuts":
            what = "--filter" if options.filter else "--device gpu"
            what = "--method nuts" if options.method == "nuts" else what
            raise UsageError(f"{what} is for BLOG models only")
        target = target or ("pyro" if options.engine == "backend" else "native")
        if target != "native":
            return self.compile(target, form).infer(options, progress)
        if form not in ("auto", "lazy") or options.engine == "backend":
            what = "--engine backend" if form == "auto" else f"--form {form}"
            raise UsageError(f"{what} needs --target pyro or --target numpyro")
        start, job = time.perf_counter(), Job(options, progress, lazy=form == "lazy")
        posterior = self._inquire(lambda inquiry, asked: asked.answer(inquiry, job))
        sampling = posterior.seconds["infer"]
        seconds = {"compile": time.perf_counter() - start - sampling, "infer": sampling}
        return replace(posterior, seconds=seconds)

    def _explain(self, options: Options) -> dict[str, list[Explanation]]:
        from blogc.goals.explaining import explain

        return self._inquire(lambda inquiry, asked: explain(inquiry, asked, options))

    def query(
        self,
        goal: str,
        *,
        seed: int | None = None,
        threads: int | None = None,
        progress: Progress = lambda *_: None,
    ) -> Solutions:
        machine, options = self._machine, Options(seed=seed, threads=threads)
        (text,) = inputs.texts(goal)
        own = deeply(lambda: prolog.read_goal(text, "<goal>", self.ir))

        def run() -> Solutions:
            check_defined(machine, [own])
            return solve(machine, own, options.seed, options.threads, progress)

        return request(machine, run, own.span)

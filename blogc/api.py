"""The Python interface. `Model` holds the whole pipeline: read, judge, plan, emit, infer."""

from __future__ import annotations

import importlib.util
import itertools
import linecache
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blogc_backends.layout import Emitted

from blogc import frontend, ir
from blogc.analysis.plan import Plan, plan
from blogc.analysis.wellformed import Verdict, judge
from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Source, UsageError
from blogc.runtime.options import Options
from blogc.runtime.threads import deeply
from blogc.runtime.world import Fault

if TYPE_CHECKING:
    from blogc.runtime.results import Posterior
    from blogc.runtime.target import Target

TARGETS = ("native", "pyro", "numpyro")
BLOG_SUFFIXES = (".blog", ".dblog", ".mblog", ".eblog", ".qblog")
MAX_FILE_BYTES = 20_000_000
Texts = str | Iterable[str]
_programs_run = itertools.count(1)


def load(*paths: str | os.PathLike[str]) -> Model:
    """Read one program from one or more files. A file that is named twice is read once."""
    if not paths:
        raise UsageError("no file to load")
    files = {os.path.realpath(path): Path(path) for path in paths}
    return _checked([_read(path) for path in files.values()])


def parse(text: str, name: str = "<model>") -> Model:
    """Read a program from text. Messages call it `name`."""
    return _checked([Source(name, text)])


def _read(path: Path) -> Source:
    try:
        with path.open(encoding="utf-8-sig") as file:
            if path.suffix.lower() not in BLOG_SUFFIXES:
                raise UsageError(
                    f"{path}: not a BLOG file, which ends in {' '.join(BLOG_SUFFIXES)}"
                )
            return Source(str(path), file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ModelError(Diagnostic(f"{path}: not UTF-8 text: save it as UTF-8", NOWHERE)) from None


def _checked(sources: list[Source]) -> Model:
    return deeply(lambda: Model(frontend.read(sources)))


def _texts(given: Texts) -> list[str]:
    """A dictionary is refused: its keys alone would read as evidence that each is true."""
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if isinstance(given, Mapping) or not all(isinstance(text, str) for text in texts):
        raise UsageError('evidence and queries are strings of BLOG, as in ["f(x) = v"]')
    return texts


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

    def extend(self, *, evidence: Texts = (), queries: Texts = ()) -> Model:
        """A model with more evidence, such as `f(x) = v`, and more queries."""
        texts = _texts(evidence), _texts(queries)
        return deeply(lambda: Model(self._checked.extend(*texts))) if any(texts) else self

    def compile(self, target: str = "native") -> Program:
        if target not in TARGETS:
            raise UsageError(f"unknown target {target!r}: choose from {', '.join(TARGETS)}")
        return deeply(lambda: self._emit(target))

    def infer(
        self,
        *,
        evidence: Texts = (),
        queries: Texts = (),
        method: str = "auto",
        target: str = "native",
        samples: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        time: float = 60.0,
        progress: Callable[[str, float], None] = lambda *_: None,
    ) -> Posterior:
        """Answer the program's queries, then `queries`.

        Without `samples`, this goes on until the answers are accurate or `time` seconds have
        passed, and raises `InferenceError` in place of an answer that cannot be trusted.
        """
        options = Options(method, samples, seed, threads, time)
        return _infer(self.extend(evidence=evidence, queries=queries), target, options, progress)

    @cached_property
    def plan(self) -> Plan:
        return deeply(lambda: plan(self.ir))

    def _emit(self, target: str) -> Program:
        if target == "native":
            from blogc_backends.native import emit as native

            code, data = native.emit(self.plan, proved=self.verdict.status == "proved")
            return Program(target, self.plan, code, data)
        from blogc_backends.scalar import emit as scalar

        return Program(target, self.plan, scalar.emit(self.plan, target))


@dataclass(frozen=True)
class Program:
    """An emitted program."""

    target: str
    _plan: Plan = field(repr=False)
    _code: Emitted = field(repr=False)
    _data: dict[str, Any] = field(repr=False, default_factory=dict)

    @cached_property
    def source(self) -> str:
        if self.target != "native":
            return self._code.source
        from blogc_backends.native.emit import standalone

        return standalone(self._code, self._data)

    @cached_property
    def model(self) -> Callable[[], dict[str, Any]]:
        """A plain Pyro or NumPyro model, which returns the queries' values by their text."""
        if self.target == "native":
            raise UsageError("only a Pyro or NumPyro program has a model function")
        if importlib.util.find_spec(self.target) is None:
            raise UsageError(f'{self.target} is not installed: pip install ".[{self.target}]"')
        name = f"<{self.target} program {next(_programs_run)}>"
        linecache.cache[name] = len(self.source), None, self.source.splitlines(True), name
        namespace: dict[str, Any] = {"__name__": "model"}
        exec(deeply(lambda: compile(self.source, name, "exec")), namespace)
        return namespace["model"]  # type: ignore[no-any-return]

    def _runnable(self) -> Target:
        if self.target == "native":
            from blogc.runtime.native.target import NativeTarget

            return NativeTarget(self._code.source, **self._data)
        from blogc_backends.scalar.emit import query_kinds

        from blogc.runtime.replay.world import replay_target

        return replay_target(self.target, self.model, query_kinds(self._plan.program))


def _infer(
    model: Model, target: str, options: Options, progress: Callable[[str, float], None]
) -> Posterior:
    from blogc.runtime.inference import infer
    from blogc.runtime.runs import NoWorld

    start = time.perf_counter()
    program = model.compile(target)
    try:
        posterior = infer(program._runnable(), options, progress)
    except Fault as fault:
        places = [program._code.places[n] for n in fault.lines if n in program._code.places]
        raise ModelError(Diagnostic(fault.message, places[-1] if places else NOWHERE)) from None
    except NoWorld as failure:
        evidence = model.plan.evidence[failure.observation]
        message = f"no world fits this observation, of {failure.tried:,} tried"
        advice = "it is impossible given the model and the other evidence, or too improbable to hit"
        if evidence.measure_zero:
            advice = (
                "a continuous quantity never hits one value: add noise, as in Gaussian(x, 0.01)"
            )
        raise ModelError(Diagnostic(message, evidence.span, help=advice)) from None
    sampling = posterior.seconds["infer"]
    seconds = {"compile": time.perf_counter() - start - sampling, "infer": sampling}
    return replace(posterior, seconds=seconds)

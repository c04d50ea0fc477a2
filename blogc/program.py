"""An emitted program, and running it with its faults placed in the model's source."""

from __future__ import annotations

import importlib.util
import itertools
import linecache
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from blogc_backends.layout import Emitted

from blogc import ir
from blogc.analysis.plan import Plan
from blogc.analysis.stages import Stages, stages
from blogc.analysis.wellformed import Verdict
from blogc.diagnostics import (
    NOWHERE,
    Diagnostic,
    InferenceError,
    Label,
    ModelError,
    UnsuitedError,
    UsageError,
)
from blogc.runtime.limits import OBSERVED_TOO_LATE
from blogc.runtime.options import TARGETS, Options, check_choice
from blogc.runtime.threads import deeply
from blogc.runtime.world import Fault, Unsuited

if TYPE_CHECKING:
    from blogc_backends.array.lowering import Arrays

    from blogc.runtime.results import Posterior
    from blogc.runtime.target import Target

Progress = Callable[[str, float], None]
_programs_run = itertools.count(1)


class Unexplained(InferenceError):
    """No world fits, and the sampler cannot tell which observation is to blame."""

    def __init__(self, tried: int) -> None:
        super().__init__(f"none of {tried:,} worlds fits the evidence: it is too improbable")
        self.tried = tried


def load_model(target: str, emitted: Emitted) -> Callable[..., dict[str, Any]]:
    if importlib.util.find_spec(target) is None:
        raise UsageError(f'{target} is not installed: pip install ".[{target}]"')
    name, source = f"<{target} program {next(_programs_run)}>", emitted.source
    namespace: dict[str, Any] = {"__name__": "model"}
    for plugin, (loading, code) in emitted.plugins.items():  # they are loaded already
        source, namespace[plugin] = source.replace(f"\n{loading}\n", "\n\n"), code
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    exec(deeply(lambda: compile(source, name, "exec")), namespace)
    return namespace["model"]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Program:
    target: str
    _plan: Plan = field(repr=False)
    _code: Emitted = field(repr=False)
    _seconds: float = field(repr=False)
    _data: dict[str, Any] = field(repr=False, default_factory=dict)
    _stages: Stages | None = field(repr=False, default=None)
    arrays: Arrays | None = field(repr=False, default=None)
    """What it was printed from, if it is in the array form."""

    @property
    def form(self) -> str | None:
        return None if self.target == "native" else "array" if self.arrays else "scalar"

    @staticmethod
    def of(
        plan: Plan, target: str, verdict: Verdict, options: Options | None = None, why: str = ""
    ) -> Program:
        """Native, or in the scalar form, for the reason `why`.

        The scalar form is staged if the model is temporal, or if the `options` need that.
        """
        check_choice("target", target, TARGETS)
        start = time.perf_counter()
        if target == "native":
            from blogc_backends.native import emit as native

            code, data = deeply(lambda: native.emit(plan, proved=verdict.status == "proved"))
            return Program(target, plan, code, time.perf_counter() - start, data)
        from blogc_backends.scalar import emit as scalar

        found = deeply(lambda: stages(plan))
        needed = found.times > 1 or (options and (options.filter or options.method == "smc"))
        staged = found if needed else None
        code = deeply(lambda: scalar.emit(plan, target, staged, f"It is in the scalar form{why}."))
        return Program(target, plan, code, time.perf_counter() - start, {}, staged)

    @staticmethod
    def in_arrays(plan: Plan, target: str, why: str = "", *, whole: bool = False) -> Program:
        """Raises `UnsuitedError`. With `whole`, it keeps the statements that nothing needs."""
        from blogc_backends.array import emit, lowering

        start = time.perf_counter()
        arrays = deeply(lambda: lowering.lower(plan, whole=whole))
        code = deeply(lambda: emit.emit(arrays, target, f"It is in the array form{why}."))
        return Program(target, plan, code, time.perf_counter() - start, arrays=arrays)

    def observable(self) -> Program:
        """A copy of an array program in which every statement's function takes `obs`."""
        from blogc_backends.array.emit import emit

        assert self.arrays
        arrays = self.arrays.observable()
        return replace(self, _code=deeply(lambda: emit(arrays, self.target, "")), arrays=arrays)

    @property
    def names(self) -> Mapping[str, str]:
        """The function for each family, by its key."""
        return self._code.names

    @cached_property
    def source(self) -> str:
        if self.target != "native":
            return self._code.source
        from blogc_backends.native.emit import standalone

        return standalone(self._code, self._data)

    @cached_property
    def model(self) -> Callable[..., dict[str, Any]]:
        """A plain Pyro or NumPyro model, which returns the queries' values by their text."""
        if self.target == "native":
            raise UsageError("only a Pyro or NumPyro program has a model function")
        return load_model(self.target, self._code)

    def runnable(self) -> Target:
        if self.target == "native":
            from blogc.runtime.native.target import NativeTarget

            return NativeTarget(self._code.source, **self._data)
        from blogc_backends.scalar.emit import query_kinds

        from blogc.runtime.replay.target import ReplayTarget

        return ReplayTarget(self.target, self.model, query_kinds(self._plan.program), self._stages)

    def infer(self, options: Options, progress: Progress, **limits: Any) -> Posterior:
        """`limits` are for `dispatch.infer_arrays`."""
        start = time.perf_counter() - self._seconds
        from blogc.runtime.dispatch import infer_arrays, infer_scalar

        with self.located():
            if self.arrays:
                posterior = infer_arrays(self.target, self.model, options, progress, **limits)
            else:
                posterior = infer_scalar(self.runnable(), options, progress)
        sampling = posterior.seconds["infer"]
        seconds = {"compile": time.perf_counter() - start - sampling, "infer": sampling}
        return replace(posterior, seconds=seconds)

    @contextmanager
    def located(self) -> Iterator[None]:
        """Turns what the runtime raises into errors about the model."""
        from blogc.runtime.runs import NoWorld

        try:
            yield
        except Fault as fault:
            error = UnsuitedError if isinstance(fault, Unsuited) else ModelError
            raise error(self._fault(fault)) from None
        except NoWorld as failure:
            if failure.observation < 0:
                raise Unexplained(failure.tried) from None
            evidence, span = self._plan.locate(failure.observation)
            message = f"no world fits this observation, of {failure.tried:,} tried"
            advice = (
                "it is impossible given the model and the other evidence, or too improbable to hit"
            )
            if evidence.measure_zero:
                advice = (
                    "a continuous quantity never hits one value: add noise, as in Gaussian(x, 0.01)"
                )
            elif evidence.observation.left.type in ir.MATRICES:
                advice = "it must have the shape of the variable, and lie within its support"
            raise ModelError(Diagnostic(message, span, help=advice)) from None

    def _fault(self, fault: Fault) -> Diagnostic:
        places = [self._code.places[n] for n in fault.lines if n in self._code.places]
        place = places[-1] if places else NOWHERE
        too_late = fault.message == OBSERVED_TOO_LATE
        help = "under smc, so may an earlier stage: try --method lw" if too_late else ""
        if fault.observation is None:
            return Diagnostic(fault.message, place, help=help)
        evidence, row = self._plan.locate(fault.observation)
        if any(place == each.span for each in self._plan.evidence):  # code that several share
            return Diagnostic(fault.message, row, help=help)
        labels = Label(place), Label(row, "in weighing this")
        return Diagnostic(fault.message, place, labels if evidence.observation.rows else (), help)

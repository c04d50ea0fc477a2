"""What a model offers, in either language."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from blogc.diagnostics import Diagnostic, UsageError
from blogc.inputs import Texts
from blogc.runtime.options import Options

if TYPE_CHECKING:
    from blogc.analysis.wellformed import Verdict
    from blogc.diff import Report
    from blogc.goals.session import Solutions
    from blogc.program import Progress
    from blogc.runtime.results import Explanation, Posterior
    from blogc.simulation import Simulation


class Model(ABC):
    """A program that has passed its checks."""

    @property
    @abstractmethod
    def warnings(self) -> tuple[Diagnostic, ...]: ...

    @property
    @abstractmethod
    def files(self) -> frozenset[str]:
        """The paths that it reads, as with `loadRealMatrix` or `consult`."""

    @abstractmethod
    def check(self) -> Verdict:
        """Whether it is proved well defined. Raises `ModelError` if it is proved not to be."""

    @abstractmethod
    def show_ir(self) -> str: ...

    @abstractmethod
    def extend(self, *, evidence: Texts = (), queries: Texts = (), data: Any = ()) -> Model:
        """A model with more evidence (`f(x) = v`, or a goal), more queries and more tables."""

    @abstractmethod
    def compile(self, target: str = "native", form: str = "auto") -> Any:
        """A program, with its `source` and, for Pyro or NumPyro, its `model` function."""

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
        explain: bool = False,
        progress: Progress = lambda *_: None,
    ) -> Posterior:
        """Answer the program's queries, then `queries`.

        Without `samples`, this goes on until the answers are accurate or `time` seconds have
        passed, and raises `InferenceError` in place of an answer that cannot be trusted. With
        `filter`, each query is given only the evidence up to its own time. With `explain`, each
        answer of a logic program has its likeliest `proofs`.
        """
        if method == "exact" and (target in ("pyro", "numpyro") or form in ("scalar", "array")):
            engine = engine or "backend"
        options = Options(method, samples, seed, threads, time, filter, engine, device)
        model = self.extend(evidence=evidence, queries=queries, data=data)
        proofs = model._explain(options) if explain else None
        posterior = model._infer(options, target, form, progress)
        if proofs is None:
            return posterior
        answers = (replace(answer, proofs=proofs.get(answer.query, [])) for answer in posterior)
        return replace(posterior, answers=tuple(answers))

    def _explain(self, options: Options) -> dict[str, list[Explanation]]:
        raise UsageError("only a logic program has proofs to --explain")

    @abstractmethod
    def _infer(
        self, options: Options, target: str | None, form: str, progress: Progress
    ) -> Posterior: ...

    def query(
        self,
        goal: str,
        *,
        seed: int | None = None,
        threads: int | None = None,
        progress: Progress = lambda *_: None,
    ) -> Solutions:
        """The answers of one goal of a logic program, such as `mc_sample(wet, 1000, P)`."""
        raise UsageError("only a logic program takes goals: ask a BLOG model with run --query")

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
        raise UsageError("only a BLOG model is sampled as tables: use mc_sample_arg in a query")

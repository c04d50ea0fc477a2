"""What inference returns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from blogc.diagnostics import did_you_mean

QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)


@dataclass(frozen=True, slots=True)
class Step:
    """A choice that a proof rests on, with the file, line and text of its clause."""

    choice: str
    probability: float
    place: str
    clause: str


@dataclass(frozen=True, slots=True)
class Explanation:
    probability: float
    """That all its steps hold."""
    given_evidence: bool
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Answer:
    """The posterior of one query. `mean`, `sd` and `quantiles` leave out the worlds in `probs`
    that give no number."""

    query: str
    probs: Mapping[str, float] = field(default_factory=dict)
    mean: Any = None
    """A number, or nested lists of them for a matrix or an array. Else None."""
    sd: Any = None
    quantiles: Mapping[str, float] = field(default_factory=dict)
    mcse: float = 0.0
    """The Monte Carlo standard error of the mean, or else the largest over cells or `probs`."""
    ess: float = 0.0
    """The number of independent samples that would be as accurate."""
    rhat: float | None = None
    """How far the chains disagree, where 1 is not at all."""
    proofs: list[Explanation] | None = None
    """The likeliest, if they were asked for."""

    def as_json(self) -> dict[str, Any]:
        return {
            key: _finite(value) for key, value in asdict(self).items() if value not in (None, {})
        }


@dataclass(frozen=True, slots=True)
class Posterior:
    """The answers in order. Index it by position, or by a query's text with any spacing."""

    answers: tuple[Answer, ...]
    method: str
    target: str
    samples: int
    seed: int
    log_evidence: float | None
    warnings: tuple[str, ...]
    seconds: Mapping[str, float]
    engine: str = "bundled"
    form: str | None = None
    """Of a Pyro or NumPyro program."""
    solver: str | None = None
    """Of the bundled `exact`: "elimination" or "diagrams". It and `bp` draw no samples."""
    converged: bool | None = None
    """Of `bp`, whose answers are approximate either way, by an error that is not known."""
    iterations: int | None = None

    def __getitem__(self, query: int | str) -> Answer:
        if isinstance(query, int):
            return self.answers[query]
        texts = [answer.query for answer in self.answers]
        for squeeze in (str.strip, lambda text: "".join(text.split())):
            for answer in self.answers:
                if squeeze(answer.query) == squeeze(query):
                    return answer
        raise KeyError(f"{query} was not queried. {did_you_mean(query, texts)}".strip())

    def __iter__(self) -> Iterator[Answer]:
        return iter(self.answers)

    def __len__(self) -> int:
        return len(self.answers)

    def as_json(self) -> dict[str, Any]:
        queries = [answer.as_json() for answer in self.answers]
        own: dict[str, Any] = {"solver": self.solver} if self.solver else {}
        if self.method == "bp":
            queries = [{k: v for k, v in q.items() if k not in ("mcse", "ess")} for q in queries]
            own = {"approximate": True, "converged": self.converged, "iterations": self.iterations}
        return {
            "queries": queries,
            "method": self.method,
            **own,
            "target": self.target,
            "engine": self.engine,
            "form": self.form,
            "samples": self.samples,
            "seed": self.seed,
            "log_evidence": self.log_evidence,
            "warnings": list(self.warnings),
            "seconds": dict(self.seconds),
        }


def _finite(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

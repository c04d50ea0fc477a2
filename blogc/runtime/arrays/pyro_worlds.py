"""Many worlds of a Pyro program at once, in a plate to the left of the program's own."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyro
import torch
from pyro.poutine.util import site_is_factor, site_is_subsample

from blogc.runtime.arrays.program import FAULT, OVERFLOW, Array, ArrayProgram, Batch, Values
from blogc.runtime.replay.pyro_backend import seeded
from blogc.runtime.replay.world import BACKEND_LOCK, faults_of


class _Widest(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    cells = 1

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        self.cells = max(self.cells, result.numel() if isinstance(result, torch.Tensor) else 0)
        return result


class Worlds:
    def __init__(self, program: ArrayProgram) -> None:
        self.program = program
        with self.running(0), _Widest() as widest:
            sites = _sample_sites(pyro.poutine.trace(program).get_trace())
        self.cells = 8 * (widest.cells + sum(site["value"].numel() for site in sites.values()))
        self._plates = {name: len(site["cond_indep_stack"]) for name, site in sites.items()}
        self._depth = program.model.__globals__["WORLD"]["rank"]
        self._latents = {
            name: s["value"].shape for name, s in sites.items() if not s["is_observed"]
        }
        weighed = (
            site for site in sites.values() if _is_evidence(site) and not site_is_factor(site)
        )
        self.densities = sum(not site["fn"].support.is_discrete for site in weighed)

    @contextmanager
    def running(self, seed: int) -> Iterator[None]:
        """The program checks its own parameters, and keeps observed values within supports."""
        with faults_of(self.program.model), seeded(seed), pyro.validation_enabled(False):
            yield

    def drawer(self, size: int, *, latents: bool = False) -> Callable[[int], Batch]:
        def draw(seed: int) -> Batch:
            with BACKEND_LOCK, self.running(seed):
                return self.batch(size, {}, latents=latents)

        return draw

    def batch(self, size: int, values: Values, *, latents: bool = False) -> Batch:
        """With `values`, which have a first axis of worlds, each weight is the joint."""
        lead = (size, *[1] * self._depth)
        worlds = pyro.plate("all the worlds", size, dim=-len(lead))
        with pyro.poutine.trace() as tracer, worlds:
            answers = pyro.poutine.replay(self.program, self._as_trace(values, lead))()
        sites = _sample_sites(tracer.trace)
        total, possible = torch.zeros(size), torch.ones(size, dtype=torch.bool)
        for site in sites.values():
            if _is_evidence(site) or (values and not site["is_observed"]):
                terms = site["fn"].log_prob(site["value"])
                terms = pyro.distributions.util.scale_and_mask(terms, mask=site["mask"])
                term = terms.reshape(size, -1).sum(1)
                total, possible = total + term, possible & (term != -math.inf)

        log_weights = torch.where(possible, total, -math.inf)
        return self._batch(lead, log_weights, answers, sites, latents=latents)

    def by_importance(self, seed: int) -> Batch:
        """One world from Pyro's own sampler, whose `run` would fail if it were impossible."""
        with BACKEND_LOCK, self.running(seed):
            ((trace, log_weight),) = pyro.infer.Importance(self.program, num_samples=1)._traces()
        lead, answers = (1,) * (1 + self._depth), trace.nodes["_RETURN"]["value"]
        log_weights = torch.as_tensor(log_weight, dtype=torch.float64).reshape(1)
        return self._batch(lead, log_weights, answers, _sample_sites(trace), latents=False)

    def _batch(
        self,
        lead: tuple[int, ...],
        log_weights: Any,
        answers: Values,
        sites: Values,
        *,
        latents: bool,
    ) -> Batch:
        size, nowhere = lead[0], torch.zeros(lead, dtype=torch.bool)

        def each(value: Any, kind: str) -> Any:
            shape = value.shape[-2:] if kind in ("matrix", "array") else ()
            return value.expand(*lead, *shape).reshape(size, *shape).numpy()

        flags = (n for n in sites if n.startswith((FAULT, OVERFLOW)) and n not in answers)
        kept = self._latents.items() if latents else ()
        return Batch(
            log_weights.numpy(),
            [each(answers[text], kind) for text, kind in self.program.queries],
            {n: (sites[n]["value"] | nowhere).reshape(size, -1).any(1).numpy() for n in flags},
            {n: sites[n]["value"].reshape(size, *shape).numpy() for n, shape in kept},
        )

    def _as_trace(self, values: Values, lead: tuple[int, ...]) -> Any:
        trace = pyro.poutine.Trace()
        for name, value in values.items():
            padding = [1] * (len(lead) - 1 - self._plates[name])
            value = value.reshape(lead[0], *padding, *self._latents[name])
            trace.add_node(name, type="sample", value=value, is_observed=False, infer={})
        return trace


@contextmanager
def eagerly() -> Iterator[None]:
    """For one world at a time."""
    with seeded(0), pyro.validation_enabled(False), pyro.poutine.block():
        yield


def log_probabilities(function: Callable[[], Any]) -> list[Array]:
    """At each place of each site that a function observes."""
    sites = _sample_sites(pyro.poutine.trace(function).get_trace()).values()
    return [site["fn"].log_prob(site["value"]).numpy() for site in sites]


def _sample_sites(trace: Any) -> dict[str, Any]:
    sites = trace.nodes.items()
    return {
        n: site for n, site in sites if site["type"] == "sample" and not site_is_subsample(site)
    }


def _is_evidence(site: dict[str, Any]) -> bool:
    return bool(site["is_observed"] and not site["infer"].get("_deterministic"))

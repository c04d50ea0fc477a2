"""Many worlds of a NumPyro program at once, through `jit` and `vmap`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import handlers

from blogc.diagnostics import UsageError
from blogc.runtime.arrays.program import FAULT, OVERFLOW, Array, ArrayProgram, Batch, Values
from blogc.runtime.arrays.splitmix import SPLITMIX
from blogc.runtime.replay.world import BACKEND_LOCK


class Worlds:
    def __init__(self, program: ArrayProgram) -> None:
        self.program = program
        try:
            self.device = jax.devices(program.device)[0]
        except RuntimeError:
            raise UsageError('JAX finds no GPU: for CUDA, pip install "jax[cuda12]"') from None
        self.densities = 0
        self.latents: dict[str, tuple[tuple[int, ...], int | None]] = {}
        """The shape of each latent site, and the size of its support if that is finite."""
        self.generator: Any = SPLITMIX
        try:
            equations = jax.make_jaxpr(self._survey)(jax.random.key(0, impl=SPLITMIX)).eqns
        except NotImplementedError:  # JAX draws Poisson counts with its own generator alone
            self.generator = None
            equations = jax.make_jaxpr(self._survey)(jax.random.key(0)).eqns
        self.cells = 1 + sum(math.prod(v.aval.shape) for each in equations for v in each.outvars)

    def _survey(self, key: Any) -> Any:
        _, sites = self.trace(key, {})
        for name, site in sites.items():
            law = site["fn"] if site["type"] == "sample" else None
            if law and not site["is_observed"]:
                size = len(law.enumerate_support(False)) if law.has_enumerate_support else None
                self.latents[name] = jnp.shape(site["value"]), size
            elif law and jnp.size(site["value"]):
                self.densities += not law.support.is_discrete
        return _log_density(sites, observed_only=True)

    def trace(self, key: Any, values: Values) -> tuple[dict[str, Any], dict[str, Any]]:
        given = handlers.substitute(data=values) if values else nullcontext()
        seeded = handlers.seed(rng_seed=key)
        with numpyro.validation_enabled(False), handlers.trace() as sites, seeded, given:
            return self.program(), sites

    def world(self, key: Any, values: Values, *, latents: bool = False) -> Any:
        """The fields of a `Batch`, for one world. With `values`, its weight is its joint."""
        answers, sites = self.trace(key, values)
        flags = (name for name in sites if name.startswith((FAULT, OVERFLOW)))
        return (
            _log_density(sites, observed_only=not values),
            [jnp.asarray(answer) for answer in answers.values()],
            {name: jnp.any(sites[name]["value"]) for name in flags if name not in answers},
            {name: sites[name]["value"] for name in self.latents if latents},
        )

    def compiled(self, function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
        """Tracing uses the handlers that all threads share, so it is done now."""
        with BACKEND_LOCK, jax.default_device(self.device), numpyro.validation_enabled(False):
            return jax.jit(function).lower(*examples).compile()  # type: ignore[no-any-return]

    def drawer(self, size: int, *, latents: bool = False) -> Callable[[int], Batch]:
        def draw(seed: Any) -> Any:
            keys = jax.random.split(jax.random.key(seed, impl=self.generator), size)
            return jax.vmap(lambda key: self.world(key, {}, latents=latents))(keys)

        compiled = self.compiled(draw, np.int64(0))
        return lambda seed: as_batch(compiled(np.int64(seed)))


@contextmanager
def eagerly() -> Iterator[None]:
    """For one world at a time."""
    with numpyro.validation_enabled(False), handlers.seed(rng_seed=0):
        yield


def log_probabilities(function: Callable[[], Any]) -> list[Array]:
    """At each place of each site that a function observes."""
    sites = (s for s in handlers.trace(function).get_trace().values() if s["type"] == "sample")
    return [np.asarray(site["fn"].log_prob(site["value"])) for site in sites]


def as_batch(fields: Any) -> Batch:
    return Batch(*jax.tree.map(np.asarray, fields))


def _log_density(sites: dict[str, Any], *, observed_only: bool) -> Any:
    """Once one site rules a world out, it does not matter what the others make of it."""
    total, possible = jnp.zeros(()), jnp.ones((), bool)
    for site in sites.values():
        if site["type"] == "sample" and (site["is_observed"] or not observed_only):
            term = jnp.sum(site["fn"].log_prob(site["value"]))
            total, possible = total + term, possible & (term != -jnp.inf)
    return jnp.where(possible, total, -jnp.inf)

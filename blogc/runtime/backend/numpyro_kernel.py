"""NumPyro's NUTS, and its Gibbs sampler for discrete variables."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers, infer
from numpyro.infer.gibbs import DiscreteGibbs
from numpyro.infer.util import potential_energy, unconstrain_fn

from blogc.runtime.arrays.numpyro_worlds import Worlds, as_batch
from blogc.runtime.arrays.program import Batch, Values
from blogc.runtime.backend.chains import CANDIDATES, CHUNK, MAX_DENSE, SHRINKAGES, shrinkage
from blogc.runtime.world import Unsuited


class Kernel:
    def __init__(self, worlds: Worlds, method: str) -> None:
        self._worlds, model = worlds, worlds.program
        self.warm_up = 1000 if method == "nuts" else 300
        self._smooth = [name for name, (_, size) in worlds.latents.items() if size is None]
        self._dimension = dimension = sum(
            math.prod(worlds.latents[name][0]) for name in self._smooth
        )
        self._kernel = infer.NUTS(model, dense_mass=dimension <= MAX_DENSE and method == "nuts")
        if method == "gibbs":
            refuse_moving_zeros(worlds)
        if method == "gibbs" and self._smooth:
            self._kernel = infer.DiscreteHMCGibbs(self._kernel)
        elif method == "gibbs":
            self._kernel = DiscreteGibbs(model)
        one = jax.eval_shape(lambda key: worlds.world(key, {}, latents=True), jax.random.key(0))[3]
        self._start = worlds.compiled(self._first_state, np.int64(0), one)
        self._advance = worlds.compiled(self._steps, self._start.out_info)  # type: ignore[attr-defined]

    def start(self, seed: int, values: Values) -> Any:
        return self._start(np.int64(seed), dict(values))

    def advance(self, state: Any) -> tuple[Any, Batch, int]:
        state, (fields, diverged) = self._advance(state)
        return state, as_batch(fields), int(np.sum(diverged))

    def _first_state(self, seed: Any, values: Values) -> Any:
        discrete = {name: value for name, value in values.items() if name not in self._smooth}
        smooth = {name: values[name] for name in self._smooth}
        model = handlers.condition(self._worlds.program, discrete)
        free = unconstrain_fn(model, (), {}, smooth)

        def shrunk(scale: Any) -> Any:
            return {name: scale * value for name, value in free.items()}

        scales = jnp.array(SHRINKAGES)
        energies = jax.vmap(lambda scale: potential_energy(model, (), {}, shrunk(scale)))(scales)
        place = shrinkage(jnp.nan_to_num(energies, nan=jnp.inf), self._dimension)
        return self._kernel.init(
            jax.random.key(seed), self.warm_up, discrete | shrunk(scales[place]), (), {}
        )

    def _steps(self, state: Any) -> Any:
        constrain = self._kernel.postprocess_fn((), {})

        def step(state: Any, _: Any) -> Any:
            state = self._kernel.sample(state, (), {})
            values = constrain(state.z)
            values = {name: values[name] for name in self._worlds.latents}
            smooth = getattr(state, "hmc_state", state)
            diverged = getattr(smooth, "diverging", jnp.zeros((), bool))
            return state, (self._worlds.world(jax.random.key(0), values, latents=True), diverged)

        return jax.lax.scan(step, state, length=CHUNK)


def refuse_moving_zeros(worlds: Worlds) -> None:
    """Looks among worlds of the prior for an outcome that other variables rule out.

    The compiler finds those that constants show. A choice among all of a count's objects is safe.
    """

    def zeros(key: Any) -> dict[str, Any]:
        found = {}
        for name, site in worlds.trace(key, {})[1].items():
            law = base = site.get("fn")
            while hasattr(base, "base_dist"):
                base = base.base_dist
            if site["type"] != "sample" or type(base).__name__ in ("Unit", "UniformChoice"):
                continue
            if site["is_observed"]:
                found[name] = law.log_prob(site["value"]) == -jnp.inf
            elif law.has_enumerate_support:
                values = law.enumerate_support(False).reshape(-1, *[1] * jnp.ndim(site["value"]))
                found[name] = law.log_prob(values) == -jnp.inf
        return found

    def moving(keys: Any) -> dict[str, Any]:
        return {n: jnp.any(z != z[0]) for n, z in jax.vmap(zeros)(keys).items()}

    keys = jax.random.split(
        jax.random.key(0, impl=worlds.generator), max(2, min(CANDIDATES, 2**24 // worlds.cells))
    )
    for name, moves in worlds.compiled(moving, keys)(keys).items():
        if moves:
            message = f"other variables rule out values of {name}, which can trap Gibbs sampling"
            raise Unsuited(message, worlds.program.line_of(name))

"""Exact answers for small discrete models, by going through all their worlds."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from blogc.runtime.arrays.program import ArrayProgram
from blogc.runtime.arrays.target import ArrayTarget
from blogc.runtime.estimates import describe
from blogc.runtime.limits import TOO_MANY_WORLDS
from blogc.runtime.options import Options
from blogc.runtime.replay.target import ReplayTarget
from blogc.runtime.replay.world import BACKEND_LOCK, faults_of
from blogc.runtime.results import Posterior
from blogc.runtime.runs import NoWorld
from blogc.runtime.tally import Summary, summarise
from blogc.runtime.target import Samples, Target
from blogc.runtime.world import Unsuited

MAX_BATCHES = 512


def over_traces(target: ReplayTarget, options: Options) -> Posterior:
    """Pyro's sequential enumeration, which visits only the variables that each world needs."""
    from pyro.infer import config_enumerate
    from pyro.infer.enum import iter_discrete_traces

    from blogc.runtime.backend import traces

    start, stopping = time.perf_counter(), traces.Counting(target.model)
    model = config_enumerate(stopping.model(target.model), "sequential")
    with BACKEND_LOCK, faults_of(target.model), target.backend.seeded(0):
        every = ((trace, trace.log_prob_sum()) for trace in iter_discrete_traces("flat", model))
        found = traces.samples(every, target.queries)
    return _posterior(target, [found], options, stopping.blame[1], start)


def over_arrays(program: ArrayProgram, options: Options) -> Posterior:
    """NumPyro's log density, at every combination of the values of the latent sites."""
    import jax

    from blogc.runtime.arrays.numpyro_worlds import as_batch

    target, worlds = ArrayTarget(program, None), program.worlds
    latents: dict[str, tuple[tuple[int, ...], int]] = worlds.latents  # type: ignore[attr-defined]
    count, strides = 1, {}
    for name, (shape, size) in latents.items():
        if math.prod(shape) * math.log(size) > math.log(MAX_BATCHES * target.batch_size / count):
            raise Unsuited(f"{TOO_MANY_WORLDS}, counting {name}", program.line_of(name))
        strides[name] = count * size ** np.arange(math.prod(shape)).reshape(shape)
        count *= size ** math.prod(shape)

    def world(number: Any) -> Any:
        values = {name: number // strides[name] % size for name, (_, size) in latents.items()}
        return worlds.world(jax.random.key(0), values)  # type: ignore[attr-defined]

    numbers = np.arange(min(count, target.batch_size))
    compiled = worlds.compiled(jax.vmap(world), numbers)  # type: ignore[attr-defined]
    start, firsts = time.perf_counter(), range(0, count, len(numbers))
    batches = (as_batch(compiled(first + numbers))[: count - first] for first in firsts)
    return _posterior(target, map(program.samples, batches), options, -1, start)


def _posterior(
    target: Target, parts: Iterable[Samples], options: Options, culprit: int, start: float
) -> Posterior:
    kinds = [kind for _, kind in target.queries]
    whole = Summary.empty(kinds)
    for samples in parts:
        whole.add(summarise(samples, kinds))
    if not whole.weight:
        raise NoWorld(culprit, whole.count)
    pairs = zip(target.queries, whole.tallies, strict=True)
    answers = (replace(describe(text, own, whole.weight), ess=math.inf) for (text, _), own in pairs)
    return Posterior(
        tuple(answers),
        "exact",
        target.name,
        whole.count,
        options.seed or 0,
        whole.log_scale + math.log(whole.weight),
        (),
        {"compile": 0.0, "infer": time.perf_counter() - start},
        "backend",
        target.form,
    )

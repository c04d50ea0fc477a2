"""SplitMix64 as a generator for JAX. On a processor, JAX's own takes most of a sample's time."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import define_prng_impl

_STEP = np.uint64(0x9E3779B97F4A7C15)


def _mixed(z: Any) -> Any:
    z = (z ^ z >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> 27) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> 31


def _as_key(word: Any) -> Any:
    return jax.lax.bitcast_convert_type(word, jnp.uint32)


def _words(key: Any, shape: tuple[int, ...], first: Any) -> Any:
    counts = jnp.arange(math.prod(shape), dtype=jnp.uint64).reshape(shape) + jnp.uint64(first)
    return _mixed(jax.lax.bitcast_convert_type(key, jnp.uint64) + counts * _STEP)


# Bits, split keys and folded keys come from parts of a key's stream that never meet.
SPLITMIX = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: _as_key(_mixed(seed.astype(jnp.uint64))),
    split=lambda key, shape: _as_key(_words(key, shape, 1 << 62)),
    fold_in=lambda key, data: _as_key(_words(key, (), data.astype(jnp.uint64) + (1 << 61))),
    random_bits=lambda key, width, shape: _words(key, shape, 1).astype(f"uint{width}"),
    name="splitmix64",
    tag="sm",
)

"""A compiler and runtime for first-order probabilistic models."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from blogc.diagnostics import BlogcError, InferenceError, ModelError, UnsuitedError, UsageError

if TYPE_CHECKING:
    from blogc.api import Model, load, parse
    from blogc.program import Program
    from blogc.runtime.results import Answer, Posterior

__all__ = [
    "Answer",
    "BlogcError",
    "InferenceError",
    "Model",
    "ModelError",
    "Posterior",
    "Program",
    "UnsuitedError",
    "UsageError",
    "load",
    "parse",
]


def __getattr__(name: str) -> Any:
    """Import the compiler on first use, so that an emitted program loads only the runtime."""
    if name not in __all__:
        raise AttributeError(f"module 'blogc' has no attribute {name!r}")
    module = "blogc.runtime.results" if name in ("Answer", "Posterior") else "blogc.api"
    return getattr(importlib.import_module(module), name)

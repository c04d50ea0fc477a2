"""A compiler and runtime for first-order probabilistic models."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from blogc.diagnostics import BlogcError, InferenceError, ModelError, UnsuitedError, UsageError

if TYPE_CHECKING:
    from blogc.api import load, parse
    from blogc.goals.session import Solutions
    from blogc.model import Model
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
    "Solutions",
    "UnsuitedError",
    "UsageError",
    "load",
    "parse",
]
_HOMES = {"Answer": "runtime.results", "Posterior": "runtime.results", "Model": "model"}
_HOMES |= {"Program": "program", "Solutions": "goals.session"}


def __getattr__(name: str) -> Any:
    """Import the compiler on first use, so that an emitted program loads only the runtime."""
    if name not in __all__:
        raise AttributeError(f"module 'blogc' has no attribute {name!r}")
    return getattr(importlib.import_module(f"blogc.{_HOMES.get(name, 'api')}"), name)

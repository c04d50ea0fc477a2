"""Hints to the native compiler. In plain Python they do nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def inline(function: F) -> F:
    """Copy this function into each caller."""
    vars(function)["attributes"] = ("alwaysinline",)
    return function


def rare(function: F) -> F:
    """Keep this function out of its callers' way."""
    vars(function)["attributes"] = ("cold", "noinline")
    return function

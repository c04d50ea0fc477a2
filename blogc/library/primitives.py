"""Operations that Python cannot express. The native compiler gives each its machine code."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from blogc.library.variates import Words


def as_real(word: int) -> float:
    """The double with the same bits."""
    raise NotImplementedError


def as_word(real: float) -> int:
    """The integer with the same bits."""
    raise NotImplementedError


def select(test: bool, then: int, otherwise: int) -> int:
    """A conditional without a branch."""
    raise NotImplementedError


def call_out(address: int, w: Words, frame: int) -> int:
    """Call the C function at an address."""
    raise NotImplementedError


def stack_address() -> int:
    """The address of the caller's stack frame."""
    raise NotImplementedError


def is_possible(function: Callable[..., Any], *args: Any) -> bool:
    """Call a function. False if it raises `Impossible`; any other exception goes on up."""
    raise NotImplementedError


def succeeds(function: Callable[..., Any], *args: Any) -> bool:
    """Call a function. False if it raises anything."""
    raise NotImplementedError

"""Operations for which the native compiler has its own code. Some exist only there."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from blogc.library.variates import Words


def as_real(word: int) -> float:
    """The double with the same bits."""
    return float(struct.unpack("d", struct.pack("Q", word % 2**64))[0])


def as_word(real: float) -> int:
    """The integer with the same bits."""
    return int(struct.unpack("q", struct.pack("d", real))[0])


def select(test: bool, then: int, otherwise: int) -> int:
    """A conditional without a branch."""
    return then if test else otherwise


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
    try:
        function(*args)
    except Exception:
        return False
    return True

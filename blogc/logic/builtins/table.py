"""The table of built-in predicates. Their arguments may be bound variables."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from blogc.ir.terms import Indicator

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Builtin:
    function: Callable[..., Any]
    """It returns whether it succeeded or, if it is a generator, yields at each answer."""
    generates: bool
    effects: bool
    """It is random, or reads or changes something besides its arguments."""


BUILTINS: dict[Indicator, Builtin] = {}


def builtin(name: str, *arities: int, effects: bool = False) -> Callable[[F], F]:
    """Enters a function, by default at the arity of its parameters."""

    def enter(function: F) -> F:
        for arity in arities or [function.__code__.co_argcount]:
            BUILTINS[name, arity] = Builtin(
                function, inspect.isgeneratorfunction(function), effects
            )
        return function

    return enter

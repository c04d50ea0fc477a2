"""A number that depends on the world, while grounding. Arithmetic on it builds nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from blogc.ir.circuit import OPERATIONS, Ref
from blogc.ir.terms import Symbolic, Ungroundable

if TYPE_CHECKING:
    from blogc.logic.grounding import Grounding


def _operator(name: str, *, reflected: bool = False) -> Any:
    return lambda a, b: a.apply(name, b, a) if reflected else a.apply(name, a, b)


class Symbol(Symbolic):
    __slots__ = ("diffuse", "newest", "ref", "scene", "slope", "whole")

    def __init__(
        self, scene: Grounding, ref: Ref, newest: Ref, *, diffuse: bool, whole: bool
    ) -> None:
        self.scene, self.ref = scene, ref
        self.slope: float | None = None
        """As for a `Solved` number."""
        self.newest = newest
        """The last of the variates that it depends on."""
        self.diffuse = diffuse
        """No one value of it has a positive probability."""
        self.whole = whole

    def apply(self, function: str, *args: Any) -> Any:
        function = {"^": "**", "divide": "/", "float": "+"}.get(function, function)
        if function in ("+", "-") and len(args) == 1:
            return self.apply(function, 0.0, *args)
        if OPERATIONS.get(function) != len(args):
            raise Ungroundable(f"{function}/{len(args)} is applied to a random number")
        return self.scene.operation(function, args)

    def sloping(self, slope: float) -> Symbol:
        twin = Symbol(self.scene, self.ref, self.newest, diffuse=self.diffuse, whole=self.whole)
        twin.slope = slope
        return twin

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)

    def __neg__(self) -> Any:
        return self.apply("-", self)

    def _unknown(self, *_: object) -> NoReturn:
        raise Ungroundable("the course of a proof depends on the value of a random number")

    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __float__ = __index__ = __abs__ = _unknown

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, int | float | Symbol) and self._unknown())

    __hash__ = object.__hash__

"""Calls built-in functions and plug-ins on a grounding's values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from blogc import ir
from blogc.diagnostics import Span
from blogc.finite.values import Stuck, plain
from blogc.library import plugins
from blogc.library.functions import FUNCTIONS, defined
from blogc.library.packed import ARENA_TOP, CELLS
from blogc.runtime.values import spell

_WRITERS: dict[ir.Type, str] = {ir.BOOLEAN: "boolean", ir.INTEGER: "integer", ir.REAL: "real"}
_WRITERS |= {ir.NATURAL: "natural", ir.TIMESTEP: "natural", ir.STRING: "string"}
_WRITERS |= {ir.MATRIX: "matrix", ir.REALS: "array", ir.INTEGERS: "integers"}
MOST_CHARACTERS = 10_000
CELLS_PER_STEP = 64


class Caller:
    def __init__(self, program: ir.Program, spend: Callable[[int], None]) -> None:
        self._program, self._spend = program, spend
        self._places: dict[str, dict[str, int]] = {}

    def builtin(self, call: ir.Builtin, args: Sequence[Any]) -> Any:
        function = FUNCTIONS[call.function]
        if function.key == "to_string":
            return spell(plain(self._program, call.args[0].type, args[0]))
        try:
            result = function.compute(*args)
        except (ArithmeticError, ValueError) as error:
            if function.tensor and function.key != "modulo":
                return _beyond_python(function.tensor, args, call.span)
            return Stuck(str(error), call.span)
        if function.on_matrices:
            cells = (len(x.doubles) // 8 for x in (*args, result) if isinstance(x, ir.Matrix))
            self._spend(10 + sum(cells) // CELLS_PER_STEP)
        elif function.key == "join" and len(result) > MOST_CHARACTERS:
            return Stuck("this string is too long", call.span, is_fault=False)
        return result

    def plugged(
        self,
        plugin: ir.Plugin,
        code: Callable[..., Any],
        args: Sequence[tuple[ir.Type, Any]],
        result: ir.Type,
        span: Span,
    ) -> Any:
        self._spend(10)
        try:
            return self._taken(result, code(*(self._given(*arg) for arg in args)))
        except Exception as error:
            return Stuck(plugins.describe(plugin.name, error), span)

    def _given(self, of: ir.Type, value: Any) -> Any:
        if isinstance(of, ir.ObjectType):
            return spell(plain(self._program, of, value))
        if not isinstance(value, ir.Matrix):
            return value
        import numpy as np

        cells = np.array(value.tolist(), np.int64 if of == ir.INTEGERS else np.float64)
        return cells if of == ir.MATRIX else cells.ravel()

    def _taken(self, of: ir.Type, value: Any) -> Any:
        """Held to its type by the code that serves the native target."""
        if isinstance(of, ir.ObjectType):
            if of.name not in self._places:
                declared = self._program.types[of.name]
                self._places[of.name] = {declared.spell(i): i for i in range(declared.size)}
            if value not in self._places[of.name]:
                raise TypeError(f"the result must be the name of a {of}, but is {value!r}")
            return self._places[of.name][value]
        import numpy as np

        from blogc.runtime.native import codecs

        cells = len(value) if isinstance(value, str) else int(np.size(value))
        top = ARENA_TOP + 1
        words = np.zeros(top + CELLS + cells, np.int64)
        words[ARENA_TOP] = top
        getattr(codecs, f"write_{_WRITERS[of]}")(words, 0, value)
        if of in ir.MATRICES:
            return ir.Matrix.of(codecs.read_matrix(words, 0).tolist())
        return getattr(codecs, f"read_{_WRITERS[of].replace('natural', 'integer')}")(words, 0)


def _beyond_python(function: str, args: Sequence[float], span: Span) -> float | Stuck:
    """Python raises where the targets give an infinity."""
    import numpy as np

    try:
        with np.errstate(all="ignore"):
            return defined(float(getattr(np, function)(*map(float, args))))
    except ValueError as error:
        return Stuck(str(error), span)

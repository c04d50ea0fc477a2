"""Values that the front end needs to know: a file's name, or what a statement is repeated for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from blogc import ir
from blogc.analysis.wellformed.budget import Budget, Exhausted
from blogc.analysis.wellformed.evaluator import Evaluator
from blogc.frontend.blog.scope import Scope
from blogc.frontend.faults import Fault

STEPS = 5_000_000
Values = Mapping[ir.Expr, ir.Const]


class FixedValues:
    """For one statement. It sees the fixed functions that have been lowered so far."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._evaluator = Evaluator(scope.program, set(), Budget(STEPS))

    def value(self, expr: ir.Expr, values: Values) -> ir.Const | None:
        const = self._evaluator.terms.const
        scope = {v.name: const(c.type, c.value) for v, c in values.items() if isinstance(v, ir.Var)}
        try:
            term = self._evaluator.term(expr, scope)
        except (KeyError, Exhausted):
            return None
        return ir.Const(expr.type, term.value, span=expr.span) if term.is_const else None

    def require(self, expr: ir.Expr, values: Values, what: str) -> ir.Const:
        if (found := self.value(expr, values)) is None:
            help = "use constants, and simple fixed functions that are defined above"
            raise Fault(f"{what} must be known before the model runs", expr.span, help)
        return found

    def members(self, source: ir.Expr, values: Values) -> Sequence[ir.Value] | None:
        """Those of a variable's range, or None if they are not the same in every world."""
        match source:
            case ir.Range():
                low, high = (self.value(end, values) for end in (source.low, source.high))
                if low is None or high is None:
                    return None
                whole = isinstance(low.value, int) and isinstance(high.value, int)
                return range(low.value, high.value + 1) if whole else ()  # type: ignore[arg-type, operator]
            case (
                ir.Objects(type=ir.SetType(element=of)) | ir.Collection(type=ir.SetType(element=of))
            ):
                return None if self._scope.numbers.get(of) else self._evaluator.listed(of)
        return None

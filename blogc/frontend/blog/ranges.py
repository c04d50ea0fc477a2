"""Finds the finite set that each variable of a comprehension or a quantifier ranges over.

Bounds and origin equations among the conjuncts of the condition move into the variable's source.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import calls
from blogc.frontend.blog.conversions import WHOLE, builtin, convert
from blogc.frontend.blog.scope import Signature
from blogc.frontend.faults import Fault
from blogc.ir.walk import walk

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

_MIRRORED = {"less": "greater", "greater": "less", "at_most": "at_least", "at_least": "at_most"}
_OPPOSITE = {"less": "at_least", "greater": "at_most", "at_most": "greater", "at_least": "less"}

Relation = tuple[ir.Expr, str, ir.Expr]
"""A conjunct, how it relates a term to a value ("equal", "less"...), and that value."""


def bind(
    context: Context, variables: Sequence[ir.Var], conjuncts: Sequence[ir.Expr], span: Span
) -> tuple[Context, tuple[ir.Binding, ...], list[ir.Expr]]:
    """The context with any added variables, the bindings, and the conjuncts left to test."""
    finder = _Finder(context, variables, conjuncts, span)
    while finder.pending:
        finder.bind_next()
    return finder.context, tuple(finder.bindings), finder.conjuncts


def _order(expr: ir.Expr) -> str:
    if isinstance(expr, ir.Builtin):
        return expr.function.removesuffix("_real").removesuffix("_time")
    return ""


def opposite(expr: ir.Expr) -> ir.Expr | None:
    """The negation of a comparison whose sides cannot be null."""
    order = _order(expr)
    if isinstance(expr, ir.Builtin) and order in _OPPOSITE:
        key = expr.function.replace(order, _OPPOSITE[order])
        if all(map(calls.is_never_null, expr.args)):
            return builtin(key, *expr.args, span=expr.span)
    return None


def _unwidened(expr: ir.Expr) -> ir.Expr:
    while isinstance(expr, ir.Builtin) and expr.function in ("to_real", "time_to_integer"):
        expr = expr.args[0]
    return expr


def _shifted(bound: ir.Expr, step: int) -> ir.Expr:
    span = bound.span
    if isinstance(bound, ir.Const) and isinstance(bound.value, int):
        value = bound.value + step
        if bound.type is ir.TIMESTEP:
            return ir.Const(ir.TIMESTEP, value if value >= 0 else None, span=span)
        return ir.Const(ir.INTEGER, value, span=span)
    if bound.type is ir.TIMESTEP:
        return builtin("next" if step > 0 else "prev", bound, span=span)
    one = ir.Const(ir.INTEGER, 1, span=span)
    return builtin("add" if step > 0 else "subtract", bound, one, span=span)


def _inclusive(relation: Relation, type: ir.Type, *, lower: bool) -> ir.Expr:
    """The end of a range of `type`. From a Real bound it may hold one value too many."""
    _, order, bound = relation
    span = bound.span
    if bound.type is ir.REAL:
        bound = builtin("ceil" if lower else "floor", bound, span=span)
    elif order in ("less", "greater"):
        bound = _shifted(bound, 1 if lower else -1)
    if type is ir.INTEGER or bound.type is ir.TIMESTEP:
        return bound
    if isinstance(bound, ir.Const) and isinstance(bound.value, int):
        return ir.Const(type, bound.value if bound.value >= 0 else 0 if lower else None, span=span)
    if lower and bound.type is ir.INTEGER:
        bound = builtin("non_negative_part", bound, span=span)
    return convert(bound, type)


class _Finder:
    def __init__(
        self,
        context: Context,
        variables: Sequence[ir.Var],
        conjuncts: Sequence[ir.Expr],
        span: Span,
    ) -> None:
        self.context = context
        self.pending = list(variables)
        self.conjuncts = list(conjuncts)
        self.bindings: list[ir.Binding] = []
        self._span = span

    def bind_next(self) -> None:
        """Binds the first variable that can be: a bound may use a variable listed later."""
        faults = []
        for var in sorted(self.pending, key=self._starts_at_zero_by_default):
            state = self.context, self.conjuncts.copy(), self.bindings.copy()
            try:
                source = self._source(var)
            except Fault as fault:
                faults.append(fault)
                self.context, self.conjuncts, self.bindings = state
            else:
                self.bindings.append(ir.Binding(var, source))
                self.pending.remove(var)
                return
        raise faults[0]

    def _starts_at_zero_by_default(self, var: ir.Var) -> bool:
        """Whether its only lower bounds wait for other variables."""
        if var.type is not ir.INTEGER or self._bound(var, "greater", "at_least"):
            return False
        return any(order in ("greater", "at_least") for _, order, _ in self._relations(var, ()))

    def _source(self, var: ir.Var) -> ir.Expr:
        if isinstance(var.type, ir.ObjectType):
            return self._objects(var, var.type)
        if var.type is ir.BOOLEAN:
            both = tuple(ir.Const(ir.BOOLEAN, value, span=var.span) for value in (True, False))
            return ir.Collection(ir.SetType(ir.BOOLEAN), both, span=self._span)
        if var.type not in WHOLE:
            raise Fault(f"a variable cannot range over every {var.type}", var.span)
        if found := self._range(var):
            return found
        limit = "@10" if var.type is ir.TIMESTEP else "10"
        message = f"{var.name} has no upper bound, so it ranges over infinitely many values"
        raise Fault(message, var.span, f"add a condition such as {var.name} < {limit}")

    def _relations(self, term: ir.Expr, unbound: Sequence[ir.Var]) -> Iterator[Relation]:
        """What the conjuncts say of `term`, in values that use none of the `unbound` variables."""
        for conjunct in self.conjuncts:
            if isinstance(conjunct, ir.Equal):
                order, left, right = "equal", conjunct.left, conjunct.right
            elif isinstance(conjunct, ir.Builtin) and (order := _order(conjunct)) in _MIRRORED:
                left, right = conjunct.args
            else:
                continue
            if _unwidened(left) != term:
                order, left, right = _MIRRORED.get(order, order), right, left
            uses = (node for node in walk(right) if isinstance(node, ir.Var))
            if _unwidened(left) == term and not any(var in unbound for var in uses):
                yield conjunct, order, right

    def _bound(self, term: ir.Expr, *orders: str) -> Relation | None:
        """An equation if there is one, or else the first bound with one of these orders."""
        relations = list(self._relations(term, self.pending))
        if isinstance(term, ir.Var):  # an origin's equation is a pin, since it may select null
            relations.sort(key=lambda relation: relation[1] != "equal")
            orders += ("equal",)
        return next((relation for relation in relations if relation[1] in orders), None)

    def _drop(self, conjunct: ir.Expr) -> None:
        self.conjuncts = [other for other in self.conjuncts if other is not conjunct]

    def _range(self, term: ir.Expr) -> ir.Range | None:
        lower = self._bound(term, "greater", "at_least")
        if not (upper := self._bound(term, "less", "at_most")):
            return None
        if not lower and isinstance(term, ir.Origin) and term.type is ir.INTEGER:
            return None  # objects are made for negative integers too
        for conjunct, _, bound in filter(None, (lower, upper)):
            if bound.type is not ir.REAL:
                self._drop(conjunct)
        zero = ir.Const(term.type, 0, span=term.span)
        low = _inclusive(lower, term.type, lower=True) if lower else zero
        high = _inclusive(upper, term.type, lower=False)
        return ir.Range(ir.SetType(term.type), low, high, span=self._span)

    def _objects(self, var: ir.Var, type: ir.ObjectType) -> ir.Objects:
        statements = self.context.scope.numbers.get(type, [])
        if statements and self.context.fixed:
            owner = self.context.fixed.name.text
            message = f"{owner} is fixed, so it cannot range over {type}, whose number is random"
            raise Fault(message, self._span, f"declare {owner} as random")
        origins = dict.fromkeys(origin for number in statements for origin in number.origins)
        terms = {o: ir.Origin(o.type, o.key, var, span=var.span) for o in origins}
        pins = {o: value for o, term in terms.items() if (value := self._pin(term))}
        while origin := self._endless_origin(type, pins):
            # Bounds on a numeric origin give it a variable of its own.
            if origin.type not in WHOLE or not (values := self._range(terms[origin])):
                name = origin.name.text
                message = f"this ranges over infinitely many objects: {type} is made for every "
                help = f"add a condition such as {name}({var.name}) == ..."
                raise Fault(f"{message}{name}", self._span, help)
            stem = origin.name.text[0].lower()
            self.context, added = self.context.fresh(stem, origin.type, var.span)
            self.bindings.append(ir.Binding(added, values))
            pins[origin] = added
        listed = tuple(ir.Pin(origin.key, pins[origin]) for origin in origins if origin in pins)
        return ir.Objects(ir.SetType(type), listed, span=self._span)

    def _pin(self, term: ir.Origin) -> ir.Expr | None:
        for conjunct, order, value in self._relations(term, self.pending):
            if order != "equal" or value.type is ir.REAL:
                continue
            if value.type == term.type or term.type is ir.INTEGER:
                self._drop(conjunct)
                return value
            # A negative value converts to null, so the equation must still be tested.
            return builtin(
                "to_time" if term.type is ir.TIMESTEP else "to_natural", value, span=value.span
            )
        return None

    def _endless_origin(self, type: ir.Type, pins: dict[Signature, ir.Expr]) -> Signature | None:
        """An origin that takes infinitely many values among the objects that `pins` selects."""
        null = {o for o, pin in pins.items() if isinstance(pin, ir.Const) and pin.value is None}
        endless = [
            origin
            for number in self.context.scope.numbers.get(type, ())
            if null.isdisjoint(number.origins) and pins.keys() - null <= set(number.origins)
            for origin in number.origins
            if origin not in pins and self._is_infinite(origin.type)
        ]
        return min(endless, key=lambda origin: origin.type not in WHOLE, default=None)

    def _is_infinite(self, type: ir.Type) -> bool:
        """A type that is its own origin may well die out, and counts as finite."""
        seen, pending = {type}, [type]
        while pending:
            for number in self.context.scope.numbers.get(pending.pop(), ()):
                pending += set(number.params) - seen
                seen.update(number.params)
        return any(isinstance(other, ir.Scalar) and other is not ir.BOOLEAN for other in seen)

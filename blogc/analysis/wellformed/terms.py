"""Terms: symbolic values, interned so that equal terms are one object."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from blogc import ir
from blogc.analysis.wellformed.budget import Budget
from blogc.library.functions import FUNCTIONS

WHOLE = (ir.INTEGER, ir.NATURAL, ir.TIMESTEP)

_STEPS = {"prev": -1, "pred": -1, "next": 1, "succ": 1}
_STEPS |= dict.fromkeys(("time_to_integer", "to_natural", "to_time"), 0)
_SIGNS = {"add": 1, "add_time": 1, "subtract": -1, "subtract_time": -1}


class Op(Enum):
    CONST = auto()
    SYMBOL = auto()  # any value but null
    GENERATED = auto()  # any object made by a number statement
    READ = auto()
    APPLY = auto()
    BUILTIN = auto()
    ORIGIN = auto()
    EQUAL = auto()
    LESS = auto()
    AT_MOST = auto()
    NOT = auto()
    AND = auto()
    OTHER = auto()  # some function of its arguments, which the label identifies


STRICT = (Op.READ, Op.APPLY, Op.BUILTIN, Op.ORIGIN)


@dataclass(eq=False, slots=True)
class Term:
    op: Op
    type: ir.Type
    label: Hashable
    args: tuple[Term, ...]
    total: bool
    """It is not null if its arguments are not."""
    never_null: bool
    random: bool
    closed: bool
    """It has no symbols, and so has one value in each world."""
    value: ir.Value = None
    shift: tuple[Term, int] | None = None

    @property
    def is_const(self) -> bool:
        return self.op is Op.CONST

    @property
    def is_null(self) -> bool:
        return self.op is Op.CONST and self.value is None

    @property
    def linear(self) -> tuple[Term, int]:
        """A base and an offset, whose sum this term is unless it is null."""
        return self.shift or (self, 0)


def subterms(roots: Iterable[Term]) -> list[Term]:
    """Each of `roots` and everything under them, once."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for term in found:
        for arg in term.args:
            if arg not in seen:
                seen.add(arg)
                found.append(arg)
    return found


class Terms:
    """Makes terms, and folds those whose value is plain."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._table: dict[Hashable, Term] = {}
        self.true = self.const(ir.BOOLEAN, True)
        self.false = self.const(ir.BOOLEAN, False)

    def make(
        self,
        op: Op,
        of: ir.Type,
        label: Hashable,
        args: tuple[Term, ...] = (),
        *,
        total: bool = True,
        never_null: bool = False,
    ) -> Term:
        self.budget.spend(1 + len(args))
        key = (op, of, label, args)
        if (term := self._table.get(key)) is None:
            never_null = never_null or (total and all(arg.never_null for arg in args))
            random = op is Op.READ or any(arg.random for arg in args)
            closed = op not in (Op.SYMBOL, Op.GENERATED) and all(arg.closed for arg in args)
            term = self._table[key] = Term(op, of, label, args, total, never_null, random, closed)
        return term

    def const(self, of: ir.Type, value: ir.Value) -> Term:
        of = ir.INTEGER if of is ir.NATURAL else of
        label = value if isinstance(value, ir.Matrix) else repr(value)
        term = self.make(Op.CONST, of, label, total=value is not None)
        term.value = value
        return term

    def boolean(self, truth: bool) -> Term:
        return self.true if truth else self.false

    def symbol(self, var: ir.Var, tag: Hashable = None) -> Term:
        """An unknown value of `var`. Symbols with different tags are unrelated."""
        return self.make(Op.SYMBOL, var.type, (var.name, tag))

    def generated(self, var: ir.Var) -> Term:
        return self.make(Op.GENERATED, var.type, (var.name, None))

    def strict(
        self, op: Op, of: ir.Type, label: Hashable, args: tuple[Term, ...], *, total: bool
    ) -> Term:
        """A call that gives null if an argument is null."""
        if any(arg.is_null for arg in args):
            return self.const(of, None)
        return self.make(op, of, label, args, total=total)

    def origin(self, function: ir.OriginFunction, of: Term) -> Term:
        if of.is_const:
            return self.const(function.type, None)
        return self.strict(Op.ORIGIN, function.type, function.key, (of,), total=False)

    def builtin(self, key: str, args: tuple[Term, ...]) -> Term:
        function = FUNCTIONS[key]
        if function.operator in ("<", "<=", ">", ">="):
            low, high = args if "<" in function.operator else reversed(args)
            return self.ordered(low, high, strictly="=" not in function.operator)
        if all(arg.is_const and not arg.is_null for arg in args):
            try:
                value = function.compute(*(arg.value for arg in args))
            except (ArithmeticError, ValueError):
                return self.make(Op.BUILTIN, function.result, key, args, total=False)
            vanishes = function.null_if_negative and value < 0
            return self.const(function.result, None if vanishes else value)
        total = not function.null_if_negative
        term = self.strict(Op.BUILTIN, function.result, key, args, total=total)
        if not term.is_null:
            term.shift = _shift(key, args)
        return term

    def ordered(self, low: Term, high: Term, *, strictly: bool) -> Term:
        if low.is_null or high.is_null:
            return self.false
        if isinstance(low.value, int | float) and isinstance(high.value, int | float):
            return self.boolean(low.value < high.value if strictly else low.value <= high.value)
        return self._test(Op.LESS if strictly else Op.AT_MOST, low, high)

    def equal(self, left: Term, right: Term) -> Term:
        if left.is_const:
            left, right = right, left
        if left.is_const or left is right:
            return self.boolean(left.value == right.value)
        if right.is_const and (left.op is Op.GENERATED or (right.is_null and left.never_null)):
            return self.false
        if right is self.true:
            return self.all_of([left])
        if right is self.false:
            return self.all_of([self.negation(left), self.present(left)])
        return self._test(Op.EQUAL, left, right)

    def present(self, term: Term) -> Term:
        """The condition that `term` is not null."""
        return self.negation(self.equal(term, self.const(term.type, None)))

    def negation(self, term: Term) -> Term:
        if term.is_const:
            return self.boolean(not term.value)
        if term.op is Op.NOT and term.args[0].never_null:
            return term.args[0]
        return self._test(Op.NOT, term)

    def all_of(self, operands: Iterable[Term]) -> Term:
        """A conjunction. It takes no operand after one that is plainly false."""
        kept = []
        for operand in operands:
            if not operand.is_const:
                kept.append(operand)
            elif not operand.value:
                return self.false
        if len(kept) == 1 and kept[0].never_null:
            return kept[0]
        return self._test(Op.AND, *kept) if kept else self.true

    def any_of(self, operands: Iterable[Term]) -> Term:
        return self.negation(self.all_of(map(self.negation, operands)))

    def _test(self, op: Op, *args: Term) -> Term:
        return self.make(op, ir.BOOLEAN, None, args, never_null=True)


def _shift(key: str, args: tuple[Term, ...]) -> tuple[Term, int] | None:
    """The base and offset of a call that only adds a constant."""
    first, last = args[0], args[-1]
    if key == "add" and first.is_const:
        first, last = last, first
    if key in _STEPS:
        step = _STEPS[key]
    elif key in _SIGNS and isinstance(last.value, int):
        step = _SIGNS[key] * last.value
    else:
        return None
    base, offset = first.linear
    return base, offset + step

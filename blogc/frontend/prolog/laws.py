"""What stands beside a head: a probability or a density."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Sequence

from blogc.diagnostics import Span, did_you_mean
from blogc.frontend.faults import Fault, counted, listed, shortened
from blogc.frontend.prolog.places import locate_anywhere
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import DENSITIES, SUM_TOLERANCE
from blogc.ir.terms import Term, Var, compound, indicator, is_compound, variables

_OPERATIONS: dict[tuple[str, int], Callable[..., float]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): operator.truediv,
    ("-", 1): operator.neg,
    ("+", 1): operator.pos,
}
_ARITHMETIC = re.compile(
    r"[-+*/^]|\*\*|//|<<|>>|mod|rem|div|rdiv|min|max|abs|sign|sqrt|exp|log|log2|log10|pow|gcd"
    r"|a?(sin|cos|tan|cot)h?|atan2|erfc?|lgamma|float|integer|round|truncate|floor|ceiling"
    r"|float_(integer|fractional)_part|copysign|succ|plus|pi|e|inf|nan|epsilon"
)
_ARITIES = {*DENSITIES, ("uniform", 2)}
_DENSITY_NAMES = sorted({name for name, _ in DENSITIES})
_SYNONYMS = {"normal": "gaussian", "norm": "gaussian", "categorical": "discrete"}


def is_probability(term: Term) -> bool:
    """Whether this has the form of one, whatever its value."""
    if type(term) is str or is_compound(term):
        return is_learnable(term) or bool(_ARITHMETIC.fullmatch(indicator(term)[0]))
    return isinstance(term, int | float | Var)


def is_learnable(term: Term) -> bool:
    return is_compound(term) and term[0] == "t"


def is_density(term: Term) -> bool:
    return is_compound(term) and term[0] in _DENSITY_NAMES


def is_evident(annotation: Term, head: Term) -> bool:
    """Whether `head:annotation` can hardly be a goal in a scope or a module."""
    if isinstance(annotation, int | float):
        return True
    if type(annotation) is Var:
        return annotation in variables(head)
    if not is_compound(annotation):
        return False
    if is_probability(annotation):
        operands = annotation[1:]
        return not annotation[0].isalpha() or any(is_evident(x, head) for x in operands)
    drawn = len(annotation) > 2 and any(x in variables(head) for x in variables(annotation[1]))
    return drawn and (is_density(annotation) or bool(_nearest(annotation[0])))


def probabilities(annotations: Sequence[Term], span: Span) -> list[Term]:
    """Those of one clause's heads, checked as far as they are constant."""
    found = []
    total = 0.0
    for term in annotations:
        if is_learnable(term) and not variables(term[1]):
            term = term[1]
        found.append(term)
        if (value := _constant(term, span)) is None:
            continue
        if not -SUM_TOLERANCE * is_compound(term) <= value <= 1 + SUM_TOLERANCE:
            side = "negative" if value < 0 else "above 1" if value > 1 else "not a number"
            raise Fault(f"the probability {shortened(write(term))} is {side}", span)
        total += value
    if total > 1 + SUM_TOLERANCE:
        help = "heads of one clause exclude each other: give independent ones a clause each"
        raise Fault(f"the probabilities of these heads sum to {total:.6g}, above 1", span, help)
    return found


def density(term: Term, span: Span, *, with_value: bool) -> Term:
    """The law that `term` names. If it is `with_value`, its first argument is the value drawn."""
    if type(term) is not str and not is_compound(term):
        raise Fault("expected a density, such as gaussian(0, 1)", span)
    name, arity = indicator(term)
    if (name, arity - with_value) not in _ARITIES:
        place = locate_anywhere(span, (name, arity))
        if name not in _DENSITY_NAMES:
            help = _nearest(name) or f"the densities are {listed(_DENSITY_NAMES, 'and')}"
            raise Fault(f"unknown density {shortened(write(name))}/{arity}", place, help)
        wanted = min(count for known, count in _ARITIES if known == name) + with_value
        help = "the first is the value that is drawn" if with_value else ""
        raise Fault(f"{name} takes {counted(wanted, 'argument')}, not {arity}", place, help)
    parameters = term[1 + with_value :]
    if name == "uniform" and len(parameters) == 2:
        name = "uniform_dens"
    return compound("discrete" if name == "finite" and with_value else name, *parameters)


def _nearest(name: str) -> str:
    if name in _SYNONYMS:
        return f"did you mean {_SYNONYMS[name]}?"
    return did_you_mean(name, _DENSITY_NAMES)


def _constant(term: Term, span: Span) -> float | None:
    """The value of a sum, difference, product or quotient of numbers."""
    if isinstance(term, int | float):
        return float(term) if abs(term) < 1e308 else math.inf if term > 0 else math.nan
    if type(term) is not tuple or indicator(term) not in _OPERATIONS:
        return None
    operands = [_constant(operand, span) for operand in term[1:]]
    try:
        return None if None in operands else _OPERATIONS[indicator(term)](*operands)
    except ZeroDivisionError:
        raise Fault("this probability divides by zero", span) from None

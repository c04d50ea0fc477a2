"""Arguments that really exist, to show that a faulty variable is part of the model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice, product

from blogc import ir
from blogc.analysis.wellformed.evaluator import Evaluator, scope_of
from blogc.analysis.wellformed.terms import WHOLE, Term, subterms
from blogc.ir.walk import children

MAX_TRIES = 200


def has_witness(evaluator: Evaluator, definition: ir.Definition, condition: ir.Expr) -> bool:
    """Whether some arguments that exist plainly satisfy a condition on the parameters."""
    params = definition.params
    general = evaluator.term(condition, scope_of(params, evaluator.symbols(definition.key)))
    mentioned = [term for term in subterms([general]) if term.is_const and not term.is_null]
    choices = [_candidates(evaluator, param, mentioned) for param in params]
    return any(
        evaluator.term(condition, scope_of(params, args)) is evaluator.terms.true
        for args in islice(product(*choices), MAX_TRIES)
    )


def _candidates(evaluator: Evaluator, param: ir.Var, mentioned: list[Term]) -> list[Term]:
    of = param.type
    values: Sequence[ir.Value] = evaluator.listed(of)[:MAX_TRIES]
    if of in WHOLE:
        numbers = [t.value for t in mentioned if t.type in WHOLE and isinstance(t.value, int)]
        near = (number + step for number in (1, *numbers) for step in (-1, 0, 1))
        values = [number for number in dict.fromkeys(near) if number >= 0 or of is ir.INTEGER]
    elif of in (ir.REAL, ir.STRING):
        values = [1.0 if of is ir.REAL else "", *(t.value for t in mentioned if t.type is of)]
    found = [evaluator.terms.const(of, value) for value in values]
    if _is_generated(evaluator, of, frozenset()):
        found.append(evaluator.terms.generated(param))
    return found


def _is_generated(evaluator: Evaluator, of: ir.Type, waiting: frozenset[ir.Type]) -> bool:
    """Whether objects of a type are made with positive probability, whatever else happens."""

    def inhabited(origin: ir.Type) -> bool:
        if not isinstance(origin, ir.ObjectType) or evaluator.listed(origin):
            return True
        return _is_generated(evaluator, origin, waiting | {of})

    evaluator.budget.spend(len(evaluator.program.families))
    return of not in waiting and any(
        _may_be_positive(evaluator, statement)
        and all(inhabited(param.type) for param in statement.params)
        for statement in evaluator.program.number_statements(of)
    )


def _may_be_positive(evaluator: Evaluator, statement: ir.Family) -> bool:
    count = statement.body
    scope = scope_of(statement.params, evaluator.symbols(statement.key))

    def number(expr: ir.Expr) -> float:
        value = evaluator.term(expr, scope).value
        return value if isinstance(value, int | float) else float("nan")  # fails every comparison

    match count:
        case ir.Draw(distribution="Categorical", args=(ir.Collection() as values, weights)):
            pairs = zip(values.items, children(weights), strict=False)
            listed = isinstance(weights, ir.Collection)
            return listed and any(number(value) > 0 and number(p) > 0 for value, p in pairs)
        case ir.Draw(distribution="Poisson" | "Bernoulli" | "Binomial" | "BoundedGeometric"):
            return all(number(arg) > 0 for arg in count.args)
        case ir.Draw(distribution="UniformInt"):
            return number(count.args[-1]) > 0
        case ir.Draw(distribution="Geometric" | "NegativeBinomial"):
            return number(count.args[-1]) < 1
        case _:
            return number(count) > 0

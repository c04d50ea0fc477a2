"""What each of cplint's densities means, in terms of a scene's `select` and `draw`.

A vector is drawn part by part, each given those before it. So it is sampled, observed and grounded
like any number.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from blogc.ir.rules import HEADS, SUM_TOLERANCE
from blogc.ir.terms import (
    Symbolic,
    Term,
    Ungroundable,
    Var,
    Whole,
    copy,
    deref,
    has_functor,
    indicator,
    is_compound,
    make_list,
    number,
    variant,
)
from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic.arithmetic import value
from blogc.logic.bindings import OnBacktracking, unify
from blogc.logic.builtins.arguments import items, written, wrong
from blogc.logic.errors import ProgramFault
from blogc.logic.scene import NOW, SELECTION, USER, Goals, Law, Scene

Key = tuple[Any, ...]
"""A choice's label, the values of its variables, and then any words that name a part of it."""
Chooser = Callable[[Scene, Key, Term], Iterable[Any]]
ROUNDING = 1e-9
_LAST_USED: dict[str, tuple[Term, Chooser]] = {}
"""By label, so that a constant law need not even be hashed."""


class Solved(Whole):
    """A number that a constraint found. `slope` is how fast it changes with what was given."""

    __slots__ = ("slope",)
    slope: float | None


def choose(label: str, variables: list[Term], law: Term, outcome: Term) -> Iterable[Any]:
    """Succeeds if the choice of a clause, for these values of its variables, is `outcome`."""
    known = _LAST_USED.get(label)
    if known is None or known[0] is not law:
        ground = copy(law)
        known = law, _chooser(law) if type(ground) is list else _remembered(ground)
        if type(law) is tuple:
            _LAST_USED[label] = known
    key, chooser = (label, variant(variables, {})), known[1]
    if type(chooser) is Selector:  # the commonest, which is worth a call less
        return NOW.scene.select(key, chooser.law, chooser.values, outcome)
    return chooser(NOW.scene, key, outcome)


def _chooser(law: Term) -> Chooser:
    if not is_compound(law):
        return lambda scene, key, _: scene.decide(key, law)
    name, *args = law
    if name == HEADS:
        if any(has_functor(deref(arg), "t", 1) for arg in args):
            raise ProgramFault("t(_) is a probability that is yet to be learnt: give a number")
        return Selector.of(range(len(args)), args)
    if name in ("discrete", "finite"):
        pairs = [_annotated(item)[:: 1 if name == "discrete" else -1] for item in items(args[0])]
        return Selector.of([own for own, _ in pairs], [chance for _, chance in pairs])
    if name == "uniform":
        values = items(args[0])
        return Selector.of(values, [1 / len(values) for _ in values])
    if name == "user":
        return partial(_user, Law(USER, (deref(args[0]),)))
    if name == "gaussian" and has_functor(deref(args[0]), "[|]", 2):
        return _vector(partial(_gaussians, _numbers(args[0]), _cholesky(args[1])), args[0])
    if name == "dirichlet":
        return _vector(partial(_sticks, _numbers(args[0])), args[0])
    if name == "multinomial":
        chances = _chances(items(args[1]))
        if len(chances) > len(items(args[1])) and not isinstance(chances[-1], Symbolic):
            raise ProgramFault("the probabilities of multinomial must sum to 1")
        return _vector(partial(_counts, value(args[0]), chances), args[1])
    params = [*map(value, args)]
    if name == "gamma":
        scale: Any = params[1]
        params[1] = 1 / scale if type(scale) not in (int, float) or scale else math.inf
    own = scalar(_FAMILIES[name], params, law)
    return partial(_scalar, own, 1 if name == "geometric" else 0)


_remembered = lru_cache(maxsize=4096)(_chooser)
_FAMILIES = {"gaussian": "Gaussian", "uniform_dens": "UniformReal", "beta": "Beta"}
_FAMILIES |= {"gamma": "Gamma", "exponential": "Exponential", "poisson": "Poisson"}
_FAMILIES |= {"binomial": "Binomial", "geometric": "Geometric"}
_FAMILIES |= {"negative_binomial": "NegativeBinomial"}


def families(name: str) -> list[str]:
    """Those that a law draws from. A user's density draws uniform numbers."""
    others = {
        "dirichlet": ["Beta"],
        "multinomial": ["Binomial"],
        "user": ["UniformReal", "Exponential"],
    }
    return others.get(name, [_FAMILIES.get(name, SELECTION)])


def _annotated(item: Term) -> tuple[Term, Term]:
    if not has_functor(item, ":", 2):
        raise wrong(item, "pair", "a value with its probability, such as a:0.5")
    return item[1], item[2]


def _numbers(term: Term) -> list[Any]:
    return [*map(value, items(term))]


@dataclass(frozen=True, slots=True)
class Selector:
    law: Law
    values: Sequence[Term]

    @staticmethod
    def of(values: Sequence[Term], chances: Sequence[Term]) -> Selector:
        return Selector(Law(SELECTION, _chances(chances)), values)

    def __call__(self, scene: Scene, key: Key, outcome: Term) -> Iterable[Any]:
        return scene.select(key, self.law, self.values, outcome)


def _chances(terms: Sequence[Term]) -> tuple[Any, ...]:
    """With one more for any mass that they leave."""
    chances = [*map(value, terms)]
    if any(isinstance(chance, Symbolic) for chance in chances):
        return (*chances, 1 - sum(chances))
    for chance in chances:
        if not -ROUNDING <= chance <= 1 + SUM_TOLERANCE:
            raise ProgramFault(f"a probability must be between 0 and 1, but this is {chance}")
    chances = [max(0.0, float(chance)) for chance in chances]
    if (total := math.fsum(chances)) > 1 + SUM_TOLERANCE:
        raise ProgramFault(f"these probabilities sum to {total:.6g}, which is more than 1")
    if total >= (1 - SUM_TOLERANCE if len(chances) > 1 else 1):
        return tuple(chance / total for chance in chances)
    return (*chances, 1 - total)


def scalar(family: str, params: Sequence[Any], source: Term = None) -> Law:
    entry = DISTRIBUTIONS[family]
    if not any(isinstance(param, Symbolic) for param in params):
        whole = family != "Binomial" or float(params[0]).is_integer()
        if not (whole and entry.valid(*params)):
            name = family.lower() if source is None else written(source)
            needs = entry.requirement.replace("rate", "scale" if family == "Gamma" else "rate")
            raise ProgramFault(
                f"invalid parameters in {name}: {needs * whole or 'n must be whole'}"
            )
        params = [int(params[0]), params[1]] if family == "Binomial" else [*map(float, params)]
    return Law(family, tuple(params))


def _part(scene: Scene, key: Key, law: Law, outcome: Term, shift: Any = 0, scale: Any = 1) -> Any:
    """Unifies `outcome` with `shift` plus `scale` times a draw. None if they differ."""
    if type(outcome := deref(outcome)) is Var:
        drawn = scene.draw(key, law)
        result = drawn * scale + shift if _moves(shift, scale) else drawn
        return result if unify(outcome, number(result)) else None
    if not isinstance(outcome, int | float | Symbolic):
        return None
    slope = getattr(outcome, "slope", None) or 1.0
    if type(outcome) is Solved:  # its slope counts once
        OnBacktracking(partial(setattr, outcome, "slope", outcome.slope))
        outcome.slope = None
    wanted = given = float(outcome) if isinstance(outcome, float) else outcome
    if _moves(shift, scale):
        if isinstance(scale, Symbolic):
            raise Ungroundable("a part of a vector is observed after one that is not")
        wanted, slope = (given - shift) / scale if scale != 1 else given - shift, slope / scale
    return None if scene.draw(key, law, wanted, slope) is None else given


def _moves(shift: Any, scale: Any) -> bool:
    return type(shift) is not int or type(scale) is not int or (shift, scale) != (0, 1)


def _scalar(law: Law, shift: int, scene: Scene, key: Key, outcome: Term) -> Goals:
    if _part(scene, key, law, outcome, shift) is not None:
        yield


def _user(law: Law, scene: Scene, key: Key, outcome: Term) -> Goals:
    if not (type(law.params[0]) is str or is_compound(law.params[0])):
        raise wrong(law.params[0], "callable", "the name of a density")
    wanted = copy(outcome)
    wanted = wanted if type(wanted) not in (Var, list) else None
    drawn = scene.draw(key, law, wanted, getattr(wanted, "slope", None) or 1.0)
    if drawn is not None and (wanted is not None or unify(outcome, drawn)):
        yield


def _vector(parts: Callable[[Scene, Key, list[Term]], bool], like: Term) -> Chooser:
    size = len(items(like))

    def chooser(scene: Scene, key: Key, outcome: Term) -> Goals:
        own = [Var() for _ in range(size)]
        if unify(outcome, make_list(own)) and parts(scene, key, own):
            yield

    return chooser


def _cholesky(term: Term) -> list[list[Any]]:
    matrix = [_numbers(row) for row in items(term)]
    rows: list[list[Any]] = []
    for i, given in enumerate(matrix):
        if len(given) != len(matrix) or any(
            abs(given[j] - matrix[j][i]) > ROUNDING * abs(given[j]) for j in range(i)
        ):
            raise ProgramFault("a covariance matrix must be square and symmetric")
        row: list[Any] = []
        for j, above in enumerate([*rows, row]):
            rest = given[j] - sum(a * b for a, b in zip(row, above, strict=False))
            if j == i and not rest > 0:
                raise ProgramFault("a covariance matrix must be positive definite")
            row.append(math.sqrt(rest) if j == i else rest / above[j])
        rows.append(row)
    return rows


def _gaussians(
    means: list[Any], root: list[list[Any]], scene: Scene, key: Key, parts: list[Term]
) -> bool:
    if len(root) != len(means):
        raise ProgramFault("a covariance matrix must have a row for each mean")
    noise: list[Any] = []
    for place, (mean, row, part) in enumerate(zip(means, root, parts, strict=True)):
        mean += sum(a * b for a, b in zip(row, noise, strict=False) if a)
        law = scalar("Gaussian", [mean, row[-1] ** 2])
        if (drawn := _part(scene, (*key, place + 1), law, part)) is None:
            return False
        noise.append((drawn - mean) / row[-1])
    return True


def _sticks(alphas: list[Any], scene: Scene, key: Key, parts: list[Term]) -> bool:
    left: Any = 1
    for place, part in enumerate(parts[:-1]):
        law = scalar("Beta", [alphas[place], sum(alphas[place + 1 :])], ("dirichlet", "..."))
        if (drawn := _part(scene, (*key, place + 1), law, part, 0, left)) is None:
            return False
        left = left - drawn if isinstance(drawn, Symbolic) else max(left - drawn, 1e-300)
    return _is_rest(parts[-1], left)


def _counts(total: Any, chances: Sequence[Any], scene: Scene, key: Key, parts: list[Term]) -> bool:
    for place, part in enumerate(parts[:-1]):
        mass = sum(chances[place : len(parts)])
        share = chances[place] / mass if isinstance(mass, Symbolic) or mass else 0.0
        law = scalar("Binomial", [total, share])
        if (drawn := _part(scene, (*key, place + 1), law, part)) is None:
            return False
        total -= drawn
    return _is_rest(parts[-1], total)


def _is_rest(part: Term, rest: Any) -> bool:
    if isinstance(part := deref(part), int | float):
        return bool(abs(part - rest) <= SUM_TOLERANCE)
    return unify(part, number(rest))


def user_goal(law: Law, *more: Term) -> Term:
    """Calls a user's density with these further arguments."""
    (head,) = law.params
    return [indicator(head)[0], *(head[1:] if is_compound(head) else ()), *more]

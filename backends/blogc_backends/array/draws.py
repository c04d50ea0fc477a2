"""One draw as a distribution over arrays, with a support that does not depend on the world."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from blogc import ir
from blogc.analysis.intervals import WHOLE_TYPES, Interval, hull
from blogc.analysis.objects import FALSE
from blogc.library import matrices
from blogc.library.distributions import DISTRIBUTIONS
from blogc_backends.array import terms
from blogc_backends.array.sets import Context, Members
from blogc_backends.array.terms import both, equal, negated, operation, unbounded, whole
from blogc_backends.array.vectorise import Vectoriser

MAX_SUPPORT = 4096  # of a distribution that Gibbs sampling and enumeration may go through
MAX_PADDING = 64
_BOUNDS = ("low", "high", "n")
_ONE = ir.Const(ir.REAL, 1.0)


@dataclass(frozen=True, slots=True)
class Law:
    """The draws of one body that have equal laws share a site, which chooses their parameters."""

    name: str
    template: str
    """Takes the parameters by position. `{0:positive}` passes one through that helper."""
    continuous: bool = False
    finite: bool = False
    values: ir.Expr | None = None
    """If the site gives a place in a list: that list, unless it is the first parameter."""
    indexed: bool = False
    offset: int = 0
    """The site's value is less than the variable's by this much."""
    shape: Hashable = None

    @property
    def parameters(self) -> Sequence[str]:
        if self.template.startswith("categorical"):
            return ("values", "odds") if "{1" in self.template else ("odds",)
        return [*DISTRIBUTIONS[self.name].params] or ["choices"]


@dataclass(frozen=True, slots=True)
class Drawn:
    law: Law
    params: tuple[ir.Expr, ...]
    harmless: tuple[ir.Expr | None, ...]
    """Valid parameters, for the places where another branch is taken. None if any will do."""
    empty: ir.Expr = FALSE
    """Where it gives null, as there is nothing to choose."""
    support: tuple[ir.Expr, ...] = ()
    """Whatever decides which values are possible."""


def drawn(owner: Vectoriser, draw: ir.Draw, siblings: Sequence[ir.Draw], context: Context) -> Drawn:
    """`siblings` are all the draws of its body."""
    if (odds := _constant_keys(draw)) is not None:
        keys = {key for other in siblings for key in _constant_keys(other) or ()}
        return _tabled(owner, draw, keys, odds, context)
    match draw.distribution, draw.args:
        case _ if draw.plugin:
            raise unbounded("a plug-in takes one value at a time", draw.span)
        case "Categorical", (ir.Collection(items=items), ir.Collection(items=weights)):
            if draw.type in ir.MATRICES:
                raise unbounded(f"an array cannot hold a set of {draw.type}", draw.span)
            values = terms.vector(draw.type, [owner.lower(item, context) for item in items])
            listed = terms.vector(ir.REAL, [owner.lower(weight, context) for weight in weights])
            return _among(values, listed, len(items))
        case "UniformChoice", _:
            return _choice(owner, draw, context)
        case "UniformInt", _:
            return _uniform(owner, draw, siblings, context)
    return _parametric(owner, draw, siblings, context)


def _constant_keys(draw: ir.Draw) -> dict[ir.Value, ir.Expr] | None:
    match draw.distribution, draw.args:
        case "Categorical", (ir.Collection(items=keys), ir.Collection(items=weights)):
            values = [key.value for key in keys if isinstance(key, ir.Const)]
            if len(set(values)) == len(keys) and draw.type not in ir.MATRICES:
                return dict(zip(values, weights, strict=True))
        case "BoundedGeometric", (ir.Const(value=float(alpha)), ir.Const(value=int(bound))):
            entry = DISTRIBUTIONS["BoundedGeometric"]
            if entry.valid(alpha, bound) and bound < MAX_SUPPORT:
                masses = (math.exp(entry.log_density(k, alpha, bound)) for k in range(bound + 1))
                return {k: ir.Const(ir.REAL, mass) for k, mass in enumerate(masses)}
    return None


def _tabled(
    owner: Vectoriser,
    draw: ir.Draw,
    keys: set[ir.Value],
    odds: dict[ir.Value, ir.Expr],
    context: Context,
) -> Drawn:
    """Where it costs little, the table is padded so that each value is its own place."""
    values: list[ir.Value] = sorted(keys, key=lambda key: (key is None, key))
    top = max((key if isinstance(key, int) and key >= 0 else math.inf for key in keys), default=0)
    own_places = draw.type != ir.REAL and top < max(MAX_PADDING, 2 * len(keys))
    if own_places and draw.type in WHOLE_TYPES:
        own_places = top < 2 * len(keys)
    if own_places:
        values = list(range(max(int(top), draw.type == ir.BOOLEAN) + 1))
    weights = [odds.get(value, ir.Const(ir.REAL, 0.0)) for value in values]
    weights = [w if isinstance(w, ir.Const) else owner.lower(w, context) for w in weights]
    listed = (
        None if own_places else terms.vector(draw.type, [ir.Const(draw.type, v) for v in values])
    )
    law = Law("Categorical", "categorical({0:weights})", False, True, listed, not own_places)
    possible = (ir.Const(ir.BOOLEAN, weight != ir.Const(ir.REAL, 0.0)) for weight in weights)
    harmless = terms.vector(ir.REAL, [_ONE] * len(values))
    return Drawn(law, (terms.vector(ir.REAL, weights),), (harmless,), support=tuple(possible))


def _among(values: ir.Expr, odds: ir.Expr, shape: Hashable, empty: ir.Expr = FALSE) -> Drawn:
    template = "categorical(merged({0}, {1:weights}))"
    law = Law("Categorical", template, finite=True, indexed=True, shape=shape)
    return Drawn(law, (values, odds), (None, _ONE), empty, (values, odds))


def _choice(owner: Vectoriser, draw: ir.Draw, context: Context) -> Drawn:
    among, *taken = draw.args
    if not taken and (count := owner.sets.count(among)) is not None:
        of = terms.element_type(among)
        slots = owner.axis(of, draw.span)
        law = Law("UniformChoice", "UniformChoice({0}, {1})", finite=True, shape=of)
        empty = FALSE if owner.program.types[str(of)].size else equal(count, whole(0))
        return Drawn(law, (count, slots), (whole(1), None), empty)
    found = owner.sets.members(among, context)
    for items in taken:
        if not found.are_places:
            raise unbounded("an array cannot name the elements of this set", draw.span)
        others = owner.sets.members(items, context.among(found))
        same = both(others.mask, equal(others.element, found.element))
        free = negated(others.reduce("exists", ir.BOOLEAN, same))
        found = Members(found.axes, both(found.mask, free), found.element)
    axes = tuple(axis.source for axis in found.axes)
    odds = found.listed(found.mask)
    if found.are_places and isinstance(axes[0], ir.Objects):
        law = Law("UniformChoice", "categorical({0})", finite=True, shape=axes)
        return Drawn(law, (odds,), (_ONE,), found.is_empty, (odds,))
    owner.spend(context.axes + found.axes + found.axes, draw.span)
    return _among(found.listed(found.element), odds, axes, found.is_empty)


def _uniform(
    owner: Vectoriser, draw: ir.Draw, siblings: Sequence[ir.Draw], context: Context
) -> Drawn:
    """Gibbs sampling takes a support to start at 0, so one that lies far from there is moved."""
    ends = (map(owner.extents.of, d.args) for d in siblings if d.distribution == "UniformInt")
    bounds = hull(Interval(low.low, high.high) for low, high in ends)
    params = tuple(owner.lower(arg, context) for arg in draw.args)
    if not 0 < bounds.size <= MAX_SUPPORT:
        law = Law("UniformInt", "UniformInt({0}, {1})")
        return Drawn(law, params, (whole(0), whole(0)), support=params)
    offset = 0 if 0 <= bounds.low < MAX_PADDING else int(bounds.low)
    law = Law(
        "UniformInt",
        f"UniformInt({{0}}, {{1}}, size={int(bounds.high) - offset + 1})",
        finite=True,
        offset=offset,
    )
    moved = tuple(_less(param, offset) for param in params)
    return Drawn(law, moved, (whole(0), whole(0)), support=params)


def _less(number: ir.Expr, offset: int) -> ir.Expr:
    if isinstance(number, ir.Const) and isinstance(number.value, int):
        return whole(number.value - offset)
    return operation("subtract", ir.INTEGER, number, whole(offset)) if offset else number


def _parametric(
    owner: Vectoriser, draw: ir.Draw, siblings: Sequence[ir.Draw], context: Context
) -> Drawn:
    entry = DISTRIBUTIONS[draw.distribution]
    if not entry.array:
        raise unbounded(f"{draw.distribution} takes one value at a time", draw.span)
    params = tuple(owner.lower(arg, context) for arg in draw.args)
    name = "Bernoulli" if draw.distribution == "BooleanDistrib" else draw.distribution
    constants = [param.value for param in params if isinstance(param, ir.Const)]
    if entry.packed:
        shapes = [owner.matrices.shape(arg) for arg in draw.args]
        harmless = _harmless_matrices(draw, shapes)
        if name == "Discrete" and owner.extents.of(draw).size < math.prod(shapes[0]):
            raise unbounded("the shape of this matrix varies", draw.span)
        law = Law(name, entry.array, entry.continuous, name == "Discrete", shape=tuple(shapes))
        return Drawn(law, params, harmless, support=params * (name == "UniformVector"))
    if len(constants) == len(params) and not entry.valid(*constants):
        raise unbounded(f"invalid parameters for {name}: {entry.requirement}", draw.span)
    support = tuple(p for key, p in zip(entry.params, params, strict=True) if key in _BOUNDS)
    if name == "Bernoulli":
        support = tuple(ir.Const(ir.BOOLEAN, constants == [edge]) for edge in (0, 1))
    finite = name == "Bernoulli"
    template = entry.array
    trials = (owner.extents.of(d.args[0]).high for d in siblings if d.distribution == "Binomial")
    if name == "Binomial" and 0 <= (most := max(trials)) < MAX_SUPPORT:
        template, finite = f"{template[:-1]}, size={int(most) + 1})", True
    harmless = tuple(map(ir.Const, entry.params.values(), entry.typical))
    return Drawn(Law(name, template, entry.continuous, finite), params, harmless, FALSE, support)


def _harmless_matrices(draw: ir.Draw, shapes: list[tuple[int, int]]) -> tuple[ir.Expr, ...]:
    (rows, columns), *rest = shapes
    cells, name = rows * columns, draw.distribution
    if name == "UniformVector":
        fits, values = columns == 2, [ir.Matrix.of([[0, 1]] * rows)]
    else:
        fits = 1 in (rows, columns) and (cells > 1 or name != "Dirichlet")
        values = [ir.Matrix.of([[1] * width] * height) for height, width in shapes]
    if name == "MultivarGaussian":
        fits, values[1] = fits and rest == [(cells, cells)], matrices.compute("identity", rest[0])
    elif name == "DiagGaussian":
        fits = fits and 1 in rest[0] and math.prod(rest[0]) in (1, cells)
    if not fits:
        requirement = DISTRIBUTIONS[name].requirement
        raise unbounded(f"invalid parameters for {name}: {requirement}", draw.span)
    return tuple(ir.Const(ir.MATRIX, value) for value in values)

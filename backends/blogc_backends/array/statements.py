"""A family's body as a few sample sites, one for each kind of distribution, and a result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from blogc import ir
from blogc.analysis.objects import FALSE, TRUE
from blogc.diagnostics import Span
from blogc.ir.walk import leaves, walk
from blogc_backends.array import terms
from blogc_backends.array.draws import Drawn, Law, drawn
from blogc_backends.array.sets import Context
from blogc_backends.array.terms import helper, operation, unbounded, where, whole
from blogc_backends.array.vectorise import Vectoriser

OBSERVED = ir.Var(ir.NULL, "obs:observed")
_EDGES = {"Bernoulli": (0, 1), "Binomial": (0, 1), "Categorical": (0,), "Poisson": (0,)}


@dataclass(frozen=True, slots=True)
class Site:
    var: ir.Var
    law: Law
    params: tuple[ir.Expr, ...]
    values: ir.Expr | None
    active: ir.Expr
    """Where its value is the variable's. Elsewhere it is drawn all the same, and not used."""
    moving: bool
    """Its possible values depend on other variables."""
    span: Span


@dataclass(frozen=True, slots=True)
class Statement:
    family: ir.Family
    sites: tuple[Site, ...]
    result: ir.Expr
    computed: Span | None
    """A branch that gives a value without a draw."""
    varies: bool
    """Which branch is taken depends on the world."""
    is_null: ir.Expr
    """Where a branch gives null."""


def statement(
    owner: Vectoriser, family: ir.Family, axes: Sequence[terms.Axis], *, all_observed: bool
) -> Statement:
    reached = [leaf for leaf in leaves(family.body) if owner.extents.reaches(leaf)]
    siblings = [leaf for leaf in reached if isinstance(leaf, ir.Draw)]
    draws: dict[ir.Expr, tuple[Drawn, Span]] = {}
    computed: list[Span] = []
    if family.type in ir.MATRICES:
        owner.matrices.check(family.body)

    def leaf(expr: ir.Expr, context: Context) -> ir.Expr:
        """A draw becomes a mark, so that the same tree can choose each of its parameters."""
        if not (isinstance(expr, ir.Draw) and owner.extents.reaches(expr)):
            value = owner.lower(expr, context)
            if not (isinstance(expr, ir.Fail) or value == ir.Const(value.type, None)):
                computed.append(expr.span)
            return value
        if expr.distribution == "DontCare":
            if not all_observed:
                raise unbounded("DontCare is not observed wherever it may be needed", expr.span)
            return replace(OBSERVED, type=family.type)
        found = drawn(owner, expr, siblings, context)
        draws[mark := ir.Var(family.type, f"draw:{len(draws)}")] = found, expr.span
        nothing = ir.Const(family.type, None)
        if family.type == ir.BOOLEAN or family.makes:
            nothing = terms.blank(family.type)
        return where(found.empty, nothing, mark)

    context = Context(axes=tuple(map(ir.Binding, family.params, axes)))
    tree = owner.tree(family.body, context, leaf)
    marks = [mark for mark in dict.fromkeys(leaves(tree)) if mark in draws]
    sites: list[Site] = []
    results: dict[ir.Expr, ir.Expr] = {}
    for law in dict.fromkeys(draws[mark][0].law for mark in marks):
        own = {mark: draws[mark][0] for mark in marks if draws[mark][0].law == law}
        var = ir.Var(family.type, f"{'index' if law.indexed else 'value'}:{len(sites)} of site")
        sites.append(site := _site(var, law, tree, own, draws[next(iter(own))][1]))
        results |= dict.fromkeys(own, _reading(site))
    result = _mapped(tree, lambda leaf: results.get(leaf, leaf))
    assert result is not None
    if family.makes and owner.extents.values[family.key].low < 0:
        result = helper("count", ir.INTEGER, result)
    is_null = _truth(tree, lambda leaf: isinstance(leaf, ir.Const) and leaf.value is None)
    first = next(iter(computed), None)
    return Statement(family, tuple(sites), result, first, _branches(tree), is_null)


def _site(var: ir.Var, law: Law, tree: ir.Expr, own: dict[ir.Expr, Drawn], span: Span) -> Site:
    active = _truth(tree, own.__contains__)
    first = next(iter(own.values()))
    sure = all(map(is_constant, (param for each in own.values() for param in each.params)))
    params = []
    for place, harmless in enumerate(first.harmless):
        param = _mapped(tree, {mark: each.params[place] for mark, each in own.items()}.get)
        assert param is not None
        params.append(param if sure or harmless is None else where(active, param, harmless))
    supports = {each.support for each in own.values()}
    moving = (len(supports) > 1 and _branches(tree)) or any(
        is_random(part) for support in supports for part in support
    )
    moving |= law.name in _EDGES and _may_reach(params[-1], _EDGES[law.name])
    values = law.values or (params[0] if law.indexed else None)
    return Site(var, law, tuple(params), values, active, moving, span)


def _may_reach(param: ir.Expr, edges: Sequence[int]) -> bool:
    """Whether a random choice gives a parameter a value that rules outcomes out."""
    if isinstance(param, ir.Collection):
        return any(_may_reach(item, edges) for item in param.items)
    constants = (leaf.value for leaf in leaves(param) if isinstance(leaf, ir.Const))
    return _branches(param) and any(value in edges for value in constants)


def _reading(site: Site) -> ir.Expr:
    if site.values:
        return helper("pick", site.var.type, site.values, site.var)
    if site.var.type in ir.MATRICES:
        return helper("column", site.var.type, site.var)
    offset = site.law.offset
    return operation("add", site.var.type, site.var, whole(offset)) if offset else site.var


def _mapped(tree: ir.Expr, f: Callable[[ir.Expr], ir.Expr | None]) -> ir.Expr | None:
    """The tree with other leaves. Where `f` gives None, any other branch will do."""
    match tree:
        case ir.If():
            then, orelse = _mapped(tree.then, f), _mapped(tree.orelse, f)
            return where(tree.test, then, orelse) if then and orelse else then or orelse
        case ir.Case():
            arms = [ir.Arm(arm.keys, r) for arm in tree.arms if (r := _mapped(arm.result, f))]
            default = _mapped(tree.default, f) or (arms[-1].result if arms else None)
            return default and terms.case(tree.subjects, arms, default)
    return f(tree)


def _truth(tree: ir.Expr, holds: Callable[[ir.Expr], bool]) -> ir.Expr:
    """Where the tree leads to a leaf of which something holds."""
    match tree:
        case ir.If(test=test):
            then, orelse = _truth(tree.then, holds), _truth(tree.orelse, holds)
            if then == FALSE:
                return terms.both(terms.negated(test), orelse)
            return terms.both(test, then) if orelse == FALSE else where(test, then, orelse)
        case ir.Case():
            arms = [ir.Arm(arm.keys, _truth(arm.result, holds)) for arm in tree.arms]
            return terms.case(tree.subjects, arms, _truth(tree.default, holds))
    return TRUE if holds(tree) else FALSE


def _branches(tree: ir.Expr) -> bool:
    match tree:
        case ir.If():
            return is_random(tree.test) or _branches(tree.then) or _branches(tree.orelse)
        case ir.Case():
            results = (*(arm.result for arm in tree.arms), tree.default)
            return any(map(is_random, tree.subjects)) or any(map(_branches, results))
    return False


def is_constant(expr: ir.Expr) -> bool:
    items = expr.items if isinstance(expr, ir.Collection) else (expr,)
    return all(isinstance(item, ir.Const) for item in items)


def is_random(expr: ir.Expr) -> bool:
    return any(
        isinstance(node, ir.Read) or getattr(node, "function", "") == ".has" for node in walk(expr)
    )

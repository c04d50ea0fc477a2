"""Which of the backends' own samplers could be wrong for a model, and the line that shows it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from blogc import ir
from blogc.diagnostics import NOWHERE, Diagnostic, Span
from blogc.ir.walk import children, walk
from blogc_backends.array.fills import Fill
from blogc_backends.array.lowering import Arrays
from blogc_backends.array.statements import Site, is_constant, is_random

_STUCK = "which can trap Gibbs sampling"


def refusals(arrays: Arrays, backend: str) -> dict[str, Diagnostic]:
    reasons = {"nuts": _nuts(arrays, backend), "gibbs": _gibbs(arrays), "exact": _exact(arrays)}
    return {method: first for method, own in reasons.items() if (first := next(own, None))}


def _latent(arrays: Arrays) -> Iterator[tuple[Fill, Site]]:
    return ((f, site) for f in arrays.fills if f.is_drawn for site in f.statement.sites)


def _name(fill: Fill) -> str:
    return fill.statement.family.name


def _walls(arrays: Arrays) -> Iterator[Span]:
    """Evidence that a world meets or fails, with no probability in between.

    A test of one discrete variable alone is no wall, as a Gibbs step tries all its values.
    """
    fills = {fill.statement.family.key: fill for fill in arrays.fills}
    for each, test in arrays.tests:
        clamp = each.clamp if each.is_clamp else None
        weighted = clamp and clamp.family in fills and fills[clamp.family].given
        if clamp and weighted and not _reads_any(clamp.value, ir.Read, ir.Objects):
            continue
        reads = {node for node in walk(test) if isinstance(node, ir.Read)}
        plain = [fills[read.family].statement for read in reads if not read.args]
        sites = [site for s in plain if not s.computed for site in s.sites]
        alone = len(reads) == len(sites) == 1 and not sites[0].law.continuous
        if is_random(test) and not (alone and not _reads_any(test, ir.Objects)):
            yield each.span
    for fill in arrays.fills:
        own = fill.statement
        if fill.is_observed and own.computed and is_random(own.result):
            yield own.computed
        elif fill.is_observed and _has_gaps(fills, own.is_null, set()):
            yield own.family.span


def _has_gaps(fills: Mapping[str, Fill], test: ir.Expr, seen: set[str]) -> bool:
    """Whether a test depends on the world in any way but by a count's being zero."""
    match test:
        case ir.Equal(left=ir.Read(family=key), right=ir.Const(value=0)):
            return not fills[key].statement.family.makes
        case ir.Equal(left=ir.Read(family=key), right=ir.Const(value=None)):
            own = fills[key].statement
            if key in seen:
                return False
            seen.add(key)
            values = (node for site in own.sites for node in walk(site.values or site.var))
            drawn = any(isinstance(node, ir.Const) and node.value is None for node in values)
            computed = own.computed is not None and is_random(own.result)
            return drawn or computed or _has_gaps(fills, own.is_null, seen)
        case ir.Not() | ir.And() | ir.Or() | ir.If():
            return any(_has_gaps(fills, part, seen) for part in children(test))
    return is_random(test)


def _reads_any(expr: ir.Expr, *kinds: type) -> bool:
    return any(isinstance(node, kinds) for node in walk(expr))


def _nuts(arrays: Arrays, backend: str) -> Iterator[Diagnostic]:
    for fill, site in _latent(arrays):
        if not site.law.continuous:
            message = f"NUTS moves only continuous variables, and {_name(fill)} is discrete"
            yield Diagnostic(message, site.span, help="try --method gibbs")
        elif site.moving and backend == "pyro":
            message = (
                f"Pyro's NUTS fixes each support at the start, and that of {_name(fill)} moves"
            )
            yield Diagnostic(message, site.span, help="try --target numpyro")
    for span in _walls(arrays):
        yield Diagnostic("NUTS cannot cross the worlds that observing this rules out", span)
    if not any(_latent(arrays)):
        yield Diagnostic("NUTS has nothing to move: no variable is left unobserved", NOWHERE)


def _gibbs(arrays: Arrays) -> Iterator[Diagnostic]:
    if all(site.law.continuous for _, site in _latent(arrays)):
        message = "Gibbs sampling has nothing to move: no discrete variable is left unobserved"
        yield Diagnostic(message, NOWHERE, help="try --method nuts")
    for fill, site in _latent(arrays):
        if not (site.law.continuous or site.law.finite or arrays.is_padded(fill, site)):
            message = f"Gibbs sampling tries every value, and {_name(fill)} has too many"
            yield Diagnostic(message, site.span)
        bounded = site.law.name in ("UniformReal", "TruncatedGauss")
        if site.law.name == "UniformVector" or (
            bounded and not all(map(is_constant, site.params[-2:]))
        ):
            message = f"NumPyro's Gibbs sampler needs two constants to bound {_name(fill)}"
            yield Diagnostic(message, site.span)
    for span in _walls(arrays):
        yield Diagnostic(f"observing this ties variables together, {_STUCK}", span)
    for fill in arrays.fills:
        for site in fill.statement.sites:
            if site.moving:
                message = f"other variables rule out values of {_name(fill)}, {_STUCK}"
                yield Diagnostic(message, site.span)


def _exact(arrays: Arrays) -> Iterator[Diagnostic]:
    for fill, site in _latent(arrays):
        if not site.law.finite:
            message = f"enumeration tries every value, and {_name(fill)} has too many"
            yield Diagnostic(message, site.span)

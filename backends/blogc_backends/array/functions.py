"""One Python function for each statement, which works on all its arguments at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from blogc import ir
from blogc.analysis.objects import TRUE
from blogc.ir.walk import leaves
from blogc.library.distributions import BooleanDistrib, Geometric, Poisson, positive
from blogc_backends.array.expressions import ArrayExpressions
from blogc_backends.array.fills import Fill
from blogc_backends.array.logits import with_logits
from blogc_backends.array.statements import OBSERVED, Site, is_constant
from blogc_backends.array.terms import WHEN
from blogc_backends.layout import Line, comment, indented
from blogc_backends.names import quoted
from blogc_backends.printer import Code, call
from blogc_backends.support import SAFE_MEAN, SAFE_PROBABILITY, TENSORS, TRACE_NODES, root

OWN_SITES = ("overflow", *TRACE_NODES)
_ON_THE_WHOLE_LINE = ("Gaussian", "Laplace", "Subsets")
_CHECKS: dict[str, Callable[..., bool]] = {
    "positive": positive,
    "not_negative": Poisson.valid,
    "count": Poisson.valid,
    "probability": BooleanDistrib.valid,
    "chance": Geometric.valid,
    "weights": lambda *odds: min(odds) >= 0 and positive(sum(odds)),
}
_KINDS: dict[ir.Type, str] = {ir.BOOLEAN: "bool", ir.REAL: "float"}


@dataclass(frozen=True, slots=True)
class _Argument:
    """`{0:positive}` passes it through that check, unless it is constant."""

    printer: ArrayExpressions
    expr: ir.Expr

    def __format__(self, check: str) -> str:
        code = self.printer.code(self.expr)
        if check == "sqrt" and isinstance(self.expr, ir.Const):
            return str(root(self.expr.value))  # type: ignore[arg-type]
        if check == "sqrt":
            return f"{TENSORS[self.printer.backend]}.sqrt(positive({code}))"
        return str(call(check, code) if check and not _is_sure(self.expr, check) else code)


def _is_sure(param: ir.Expr, check: str) -> bool:
    """Whether it is a choice among constants that pass the check."""
    if not all(map(is_constant, choices := [*leaves(param)])):
        return False
    values = ([item.value for item in getattr(leaf, "items", [leaf])] for leaf in choices)
    return all(_CHECKS[check](*numbers) for numbers in values)


class ArrayFunctions(ArrayExpressions):
    def fixed(self, function: ir.Definition) -> list[Line]:
        with self.function():
            params = [self.variable(p) + "=True" * (p == WHEN) for p in function.params]
            head = Line(f"def {call(self.names[function.key], *params)}:")
            body = self.returning(function.body, function.params)
        return [*comment(function.span), head, *indented(body)]

    def returning(self, expr: ir.Expr, params: Sequence[ir.Var]) -> list[Line]:
        return [*self.shared([expr], params), Line(f"return {self.code(expr)}", expr.span)]

    def origin(self, origin: ir.OriginFunction) -> list[Line]:
        objects = self.axis(ir.Objects(ir.SetType(origin.of)))
        body = Line(f"    return {objects}.origin({quoted(origin.name)}, made)")
        return [*comment(origin.span), Line(f"def {self.names[origin]}(made):"), body]

    def site_name(self, family: ir.Family) -> str:
        name = super().site_name(family)
        return f"{name} variable" if name in OWN_SITES else name

    def statement(self, fill: Fill, *, in_loop: bool) -> list[Line]:
        own, family = fill.statement, fill.statement.family
        if not fill.observable:  # it is compared with native code, which rounds the probability
            own = replace(
                own, sites=tuple(with_logits(s, self.arrays.functions) for s in own.sites)
            )
        renamed = (in_loop and self.backend == "pyro") or (fill.is_observed and fill.is_drawn)
        masked = fill.is_observed and (len(own.sites) > 1 or own.computed is not None)
        with self.function():
            params = [*map(self.variable, family.params)]
            if fill.is_observed:
                self.scope.names.name(OBSERVED, "obs")
                self.scope.locals[ir.Var(family.type, OBSERVED.name)] = self.variable(OBSERVED)
                params.append(self.variable(OBSERVED) + "=None" * fill.is_drawn)
            roots = [own.result]
            for site in own.sites:
                uses = site.law.template.count
                roots += (p for i, p in enumerate(site.params) for _ in range(uses(f"{{{i}")))
                roots += [site.active] * masked
                roots += [site.values] if site.values and fill.is_observed else []
            lines = self.shared(roots, family.params)
            for name, site in zip(self.site_names(fill), own.sites, strict=True):
                label = call("site", quoted(name)) if renamed else quoted(name)
                lines += self._site(fill, site, str(label), masked and site.active != TRUE)
            if len(own.sites) == 1 and own.result == own.sites[0].var:
                lines[-1] = Line(f"return {lines[-1].text.partition(' = ')[2]}", lines[-1].span)
            else:
                lines.append(Line(f"return {self.code(own.result)}", family.span))
        options = [_KINDS.get(family.type, "float" if fill.shape else "int")]
        options += [f"shape={fill.shape}"] * bool(fill.shape)
        if family.key in self.arrays.capacity:
            options.append(f"counts={quoted(self.site_name(family))}")
        return [
            *comment(family.span),
            Line(f"@{call('variable', *options)}", family.span),
            Line(f"def {call(self.names[family.key], *params)}:", family.span),
            *indented(lines),
        ]

    def site_names(self, fill: Fill) -> list[str]:
        """A site has the statement's own name only if it holds the variable's value."""
        name, sites = self.site_name(fill.statement.family), fill.statement.sites
        if len(sites) == 1:
            return [name + " index" * bool(sites[0].values or sites[0].law.offset)]
        return [f"{name} {place}: {site.law.name}" for place, site in enumerate(sites, 1)]

    def _site(self, fill: Fill, site: Site, label: str, masked: bool) -> list[Line]:
        lines = []
        for wish, param in zip(site.law.parameters, site.params, strict=False):
            if isinstance(param, ir.If | ir.Case) and param not in self.scope.locals:
                lines.append(self.named(param, wish).text)
        prior = self._template(fill, site).format(*(_Argument(self, p) for p in site.params))
        seen = self.variable(OBSERVED) if fill.is_observed else ""
        if self.arrays.is_padded(fill, site):
            prior = call("padded", prior, *filter(None, [seen])).text
        if seen or len(prior) > 60:
            lines.append(f"prior = {prior}")
            prior = "prior"
        evidence = []
        if seen:
            evidence = [f"obs={self._seen(site, seen, fill)}"]
            if masked:
                prior = call("masked", prior, seen, self.code(site.active)).text
        sample = call(f"{self.backend}.sample", label, prior, *evidence)
        return [Line(text, site.span) for text in (*lines, f"{self.variable(site.var)} = {sample}")]

    def _seen(self, site: Site, seen: str, fill: Fill) -> Code | str:
        if site.values:
            return call("position", self.code(site.values), seen)
        if fill.shape:
            return call("flat", seen)
        if site.law.name in _ON_THE_WHOLE_LINE:
            return seen
        return call("within", "prior", seen, *[f"less={site.law.offset}"] * bool(site.law.offset))

    def _template(self, fill: Fill, site: Site) -> str:
        """With the backend's own class wherever that is exact."""
        template, name = site.law.template, site.law.name
        numbers = [getattr(leaf, "value", None) for leaf in leaves(site.params[0])]
        known = [number for number in numbers if isinstance(number, float)]
        constant = len(known) == len(numbers)
        if template.startswith("Bernoulli") and constant:
            tame = all(SAFE_PROBABILITY < p < 1 - SAFE_PROBABILITY for p in known)
            return "dist." * tame + template
        if name == "Geometric" and constant and max(known) < 1:
            return "dist.Geometric({0:chance})"
        if name == "UniformReal" and all(map(is_constant, site.params)) and not fill.is_observed:
            return template.replace("uniform", "dist.Uniform")
        if self.backend == "numpyro" and name == "Poisson":
            tame = constant and max(known) < SAFE_MEAN
            return template if tame else template.removeprefix("dist.")
        if self.backend == "numpyro" and name in ("Exponential", "Gamma") and fill.is_observed:
            return template.removeprefix("dist.")
        return template

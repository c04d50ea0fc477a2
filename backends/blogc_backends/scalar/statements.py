"""One Python function for each statement, and one for each way of listing objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from blogc import ir
from blogc.analysis import objects
from blogc.diagnostics import Span
from blogc.ir.walk import leaves
from blogc.library.distributions import DISTRIBUTIONS
from blogc_backends.layout import Line, comment, indented
from blogc_backends.names import quoted
from blogc_backends.printer import Code, call
from blogc_backends.scalar.expressions import ScalarExpressions, are_distinct_constants
from blogc_backends.support import SAFE_MEAN, SAFE_PROBABILITY, TENSORS, TRACE_NODES, root

MAX_SHARED_DRAWS = 40  # beyond this many, the `elif`s could nest too deeply for Python
MENDED = ("DiscreteUniform", "Exponential", "Gamma", "Poisson", "Uniform")
"""NumPyro's versions differ from BLOG's at the edges, so the support file has its own."""


@dataclass(frozen=True, slots=True)
class _Argument:
    """An argument in a distribution's template, where `{0:sqrt}` is its square root."""

    code: Code
    root: Code

    def __format__(self, how: str) -> str:
        return str(self.root if how == "sqrt" else self.code)


class ScalarStatements(ScalarExpressions):
    def symbols(self, declared: ir.TypeDeclaration) -> list[Line]:
        lines = []
        for symbols in (symbols for symbols in declared.symbols if not symbols.names):
            name, value = self.names[declared.type, symbols], quoted(symbols.name)
            if symbols.count is not None and symbols.classic:
                value = f'[f"{symbols.name}{{i + 1}}" for i in range({symbols.count})]'
            elif symbols.count is not None:
                value = f'[f"{symbols.name}[{{i}}]" for i in range({symbols.count})]'
            lines.append(Line(f"{name} = {value}"))
        return lines and [Line(f"# The distinct objects of type {declared.type}."), *lines]

    def origin(self, origin: ir.OriginFunction) -> list[Line]:
        name = self.names[origin]
        body = Line(f'    return getattr(made, "origins", {{}}).get("{name}")')
        return [*comment(origin.span), Line(f"def {name}(made):"), body]

    def fixed(self, function: ir.Definition) -> list[Line]:
        with self.function(function.body):
            head = self._head(function)
            body = self.tree(function.body, self._result)
        kept = function.key in self.plan.recursive or (
            function.type in ir.MATRICES and not function.params
        )
        memo = [Line("@functools.cache")] * kept
        return [*comment(function.span), *memo, head, *indented(body)]

    def family(self, family: ir.Family) -> list[Line]:
        draws = [leaf for leaf in leaves(family.body) if isinstance(leaf, ir.Draw)]
        readings = {self._reading(family, draw) for draw in draws}
        shared = 1 < len(draws) <= MAX_SHARED_DRAWS and len(readings) == 1
        shared = shared and readings != {"observed"}

        def leaf(expr: ir.Expr) -> list[Line]:
            if not isinstance(expr, ir.Draw):
                counts = family.makes is not None and objects.may_be_negative(expr)
                return self._result(expr, "count" * counts)
            return self._prepare(family, expr) if shared else self._draw(family, expr)

        with self.function(family.body):
            head = self._head(family)
            body = self.tree(family.body, leaf, draws_return=not shared)
            if shared:
                counts = [draw for draw in draws if objects.may_be_negative(draw)]
                body += self._sample(family, (counts or draws)[0], "prior", family.span)
        return [*comment(family.span), Line("@variable"), head, *indented(body)]

    def lister(self, wanted: objects.Listing) -> list[Line]:
        lineage = objects.lineage(self.program, wanted)
        with self.function():
            params = map(self.variable, objects.parameters(self.program, wanted))
            head = Line(f"def {call(self.listing(wanted), *params)}:")
            if lineage:
                return [head, *indented(self._generations(wanted, lineage))]
            parts = self._parts(wanted, {})
            if len(parts) == 1:
                return [head, *indented([Line(f"return {parts[0].text}", parts[0].span)])]
            return [head, *indented([*_gathered("found", parts), Line("return found")])]

    def _head(self, definition: ir.Definition) -> Line:
        return Line(
            f"def {call(self.names[definition.key], *map(self.variable, definition.params))}:"
        )

    def _result(self, expr: ir.Expr, check: str = "") -> list[Line]:
        if isinstance(expr, ir.Fail):
            return [Line(f"raise ValueError({quoted(expr.message)})", expr.span)]
        return [
            Line(f"return {call(check, self.code(expr)) if check else self.code(expr)}", expr.span)
        ]

    def _reading(self, family: ir.Family, draw: ir.Draw) -> str:
        """How the value of a sample site becomes the variable's."""
        if draw.distribution == "DontCare":
            return "observed"
        if draw.plugin:
            return "prior.decoded"
        result = DISTRIBUTIONS[draw.distribution].result
        if result is None:
            return "index"
        if result in ir.MATRICES:
            return "as_matrix"
        casts: dict[ir.Type, str] = {ir.BOOLEAN: "bool", ir.REAL: "float"}
        return "" if result == ir.REAL else casts.get(family.type, "int")

    def _draw(self, family: ir.Family, draw: ir.Draw) -> list[Line]:
        reading = self._reading(family, draw)
        if reading == "observed":
            value = self.unkeyed(call("dont_care", *self._identity(family)), family.type)
            return [Line(f"return {value}", draw.span)]
        if reading == "index" or draw.plugin or family.key in self.plan.observed:
            return self._prepare(family, draw) + self._sample(family, draw, "prior", draw.span)
        return self._sample(family, draw, self._distribution(family, draw), draw.span)

    def _prepare(self, family: ir.Family, draw: ir.Draw) -> list[Line]:
        """Set the `prior` or, for a choice, the `odds` of each value."""
        match draw.distribution, draw.args:
            case "UniformChoice", (among, *taken):
                values = (
                    call("map", "plain", self.code(among))
                    if draw.type in (ir.REAL, *ir.MATRICES)
                    else self.code(among)
                )
                lines = [f"odds = Counter({values})"]
                lines += (f"odds -= Counter({self.code(left_out)})" for left_out in taken)
                if taken or not self._has_members(among):
                    lines += ["if not odds:", "    return None"]
            case "Categorical", (ir.Collection(items=keys), ir.Collection(items=weights)):
                pairs = [(self.key(k), self.code(w)) for k, w in zip(keys, weights, strict=True)]
                if are_distinct_constants(keys):
                    lines = [f"odds = {{{', '.join(f'{k}: {w}' for k, w in pairs)}}}"]
                else:
                    lines = [f"odds = {call('summed', *(f'({k}, {w})' for k, w in pairs))}"]
            case _:
                lines = [f"prior = {self._distribution(family, draw)}"]
        return [Line(text, draw.span) for text in lines]

    def _has_members(self, among: ir.Expr) -> bool:
        if isinstance(among, ir.Objects):
            return objects.distinct_count(self.program, objects.listing(among)[0]) > 0
        return isinstance(among, ir.Collection) and bool(among.items)

    def _sample(self, family: ir.Family, draw: ir.Draw, prior: str, span: Span) -> list[Line]:
        reading, lines = self._reading(family, draw), []
        observed = family.key in self.plan.observed
        among = []
        if reading == "index":
            prior, among = "categorical(odds)", ["among=odds"]
            if observed:
                lines.append(f"prior = {prior}")
                prior = "prior"
        seen = call("observed", prior, *self._identity(family), *among)
        if reading == "as_matrix":
            seen = call("observed_matrix", prior, *self._identity(family))
        elif draw.plugin:
            seen = call("prior.observed", *self._identity(family))
        evidence = [f"obs={seen}"] * observed
        value = call(f"{self.backend}.sample", self._site(family), prior, *evidence)
        if reading == "index":
            lines.append(f"index = {value}")
            value = self.unkeyed(Code("list(odds)[index]"), family.type)
        elif reading:
            value = call(reading, value)
        if family.makes is not None and objects.may_be_negative(draw):
            value = call("count", value)
        return [Line(text, span) for text in (*lines, f"return {value}")]

    def _identity(self, family: ir.Family) -> list[str]:
        return [self.names[family.key], *map(self.variable, family.params)]

    def _site(self, family: ir.Family) -> str:
        shown = [self._shown(param, quote=True) for param in family.params]
        name = self.site_name(family)
        return (
            f'f"{name}({", ".join(shown)})"'
            if shown
            else quoted(name + "()" * (name in TRACE_NODES))
        )

    def _shown(self, var: ir.Var, *, quote: bool) -> str:
        """A value in an f-string."""
        name = self.variable(var)
        if var.type == ir.BOOLEAN:
            return f"{{str({name}).lower()}}"
        return (
            "@" * (var.type == ir.TIMESTEP)
            + f"{{{name}{'!r' * (quote and var.type == ir.STRING)}}}"
        )

    def _distribution(self, family: ir.Family, draw: ir.Draw) -> str:
        entry = DISTRIBUTIONS[draw.distribution]
        if draw.plugin:
            parts = self.plugged(draw.plugin, draw.type, draw.args)
            return call("Plugged", *parts, f"discrete={not entry.continuous}").text
        template = (self.backend == "numpyro" and entry.numpyro) or entry.pyro
        match draw.args:
            case (ir.Const(value=float(p)),) if SAFE_PROBABILITY < p < 1 - SAFE_PROBABILITY:
                template = template.replace("bernoulli(", "dist.Bernoulli(")
        name = template.removeprefix("dist.").partition("(")[0]
        if self.backend == "numpyro" and name in MENDED and not self._is_tame(family, draw):
            template = template.removeprefix("dist.")
        return template.format(*map(self._argument, draw.args))

    def _is_tame(self, family: ir.Family, draw: ir.Draw) -> bool:
        """Whether it is sure to stay clear of the edges that `MENDED` is about."""
        match draw.distribution, draw.args:
            case "Poisson", (ir.Const(value=float(mean)),):
                return mean < SAFE_MEAN
        constant = all(isinstance(arg, ir.Const) for arg in draw.args)
        unobserved = family.key not in self.plan.observed
        return unobserved and (constant or draw.distribution in ("Exponential", "Gamma"))

    def _argument(self, arg: ir.Expr) -> _Argument:
        code = self.code(arg)
        if not (isinstance(arg, ir.Const) and isinstance(arg.value, float) and arg.value > 0):
            return _Argument(code, call(f"{TENSORS[self.backend]}.sqrt", call("real", code)))
        return _Argument(code, root(arg.value))

    def _parts(self, wanted: objects.Listing, listed: dict[ir.Type, ir.Expr]) -> list[Line]:
        """A list expression for the distinct objects, and one for each number statement's."""
        parts = []
        if objects.distinct_count(self.program, wanted):
            parts.append(Line(self.distinct(wanted.of)))
        index = self.variable(ir.Var(ir.INTEGER, "i:index"))
        for source in objects.sources(self.program, wanted, listed):
            origins = [self.program.origins[key] for key in source.statement.origins]
            values = [arg for arg in source.count.args if isinstance(arg, ir.Var)]
            pairs = list(zip(origins, values, strict=True))
            history = "".join(f"({o.name}, {self._shown(v, quote=False)}), " for o, v in pairs)
            made = Code(f'f"({wanted.of}, {history}{{{index}}})"')
            if pairs:
                made = call(
                    "Made", made, *(f"{self.names[o]}={self.variable(v)}" for o, v in pairs)
                )
            count = self.code(source.count)
            loops = f"{self.loops(source.bindings)} for {index} in between(1, {count})"
            parts.append(Line(f"[{made}{loops}]", source.statement.span))
        return parts or [Line("[]")]

    def _generations(self, wanted: objects.Listing, lineage: list[ir.ObjectType]) -> list[Line]:
        lists = [ir.Var(ir.SetType(of), f"{of.name.lower()}s:") for of in lineage]
        names = [self.variable(var) for var in lists]
        size = " + ".join(f"len({name})" for name in names)
        step = [Line(f"size_before = {size}")]
        for of, name in zip(lineage, names, strict=True):
            parts = self._parts(objects.Listing(of), dict(zip(lineage, lists, strict=True)))
            step += [*_gathered("found", parts), Line(f"{name} = found")]
        step += [
            Line(f"if {size} == size_before:"),
            Line(f"    return {names[lineage.index(wanted.of)]}"),
        ]
        return [
            *(Line(f"{name} = []") for name in names),
            Line("for _ in range(MAX_GENERATIONS):"),
            *indented(step),
            Line("raise RecursionError(TOO_MANY_GENERATIONS)"),
        ]


def _gathered(name: str, parts: Sequence[Line]) -> list[Line]:
    return [
        Line(f"{name} {'+=' if i else '='} {part.text}", part.span) for i, part in enumerate(parts)
    ]

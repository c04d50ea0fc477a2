"""The functions of a native model: one for each family and fixed function that is used."""

from __future__ import annotations

from dataclasses import dataclass

from blogc import ir
from blogc.analysis.constants import Folder
from blogc.analysis.objects import may_be_negative
from blogc.analysis.plan import Plan
from blogc.ir.walk import leaves, map_leaves, walk
from blogc.library.distributions import DISTRIBUTIONS, Distribution
from blogc.runtime.native import tables
from blogc.runtime.native.layout import NULL
from blogc_backends.layout import Line, comment, indented
from blogc_backends.native.expressions import NativeExpressions, header
from blogc_backends.native.tabulation import constant_weights, count_masses
from blogc_backends.printer import Code, call

MAX_TABLE_PADDING = 4
QUICK_DRAWS = ("Gaussian", "UniformInt", "UniformReal")


@dataclass(frozen=True, slots=True)
class Site:
    distribution: type[Distribution]
    widened: bool
    """Its integers are taken as Reals."""
    tabled: bool
    """It draws from a table, and uses its formula only to score."""


class NativeFamilies(NativeExpressions):
    def __init__(self, plan: Plan, reserved: set[str]) -> None:
        super().__init__(plan, reserved)
        self.sites: dict[str, Site] = {}
        """The sites that the template must define, by name."""
        self._folder = Folder(self.program)
        self._randomly_indexed = {
            node.family
            for family in self.program.families.values()
            for node in walk(family.body)
            if isinstance(node, ir.Read) and any(isinstance(arg, ir.Read) for arg in node.args)
        }

    def fixed(self, function: ir.Definition) -> list[Line]:
        recursive = function.key in self.plan.recursive

        def leaf(expr: ir.Expr) -> list[Line]:
            result = (
                call("memory.remember", "w", "cell", self.word(expr))
                if recursive
                else self.passed(expr)
            )
            return [Line(f"return {result}", expr.span)]

        with self.function(function.body):
            params = [self.variable(param) for param in function.params]
            lines = []
            if recursive:
                memo = self.storage.hashed("memory.memo", function.key, params)
                lines = [Line(f"cell = {memo}", function.span), Line("if w[cell]:")]
                lines.append(Line("    return w[cell + 1]"))
            lines += self.tree(function.body, leaf)
        return [*comment(function.span), header(self.names[function.key], params), *indented(lines)]

    def family(self, family: ir.Family) -> list[list[Line]]:
        """A function that reads a variable and, unless it is cheap, one that works it out."""
        name = self.names[family.key]
        cheap = self._is_cheap(family)
        cost = "CHEAP" if cheap else "RECURSIVE" if family.key in self.plan.recursive else "PLAIN"
        body_name = self.global_name(f"work_out_{name}")
        with self.function(family.body):
            params = [self.variable(param) for param in family.params]
            number = self.storage.number(family.key)
            known = call("known", "w", "cell", number, cost, *_three_words(params))
            bodies = []
            if cheap:
                assert isinstance(family.body, ir.Draw)
                result = call("settle_first", "w", "cell", self._draw(family, family.body))
            else:
                result = call(body_name, "w", "cell", *params)
                body = self._tabled(family) or self.tree(
                    family.body, lambda leaf: self._leaf(family, leaf)
                )
                bodies.append([header(body_name, ["cell", *params]), *indented(body)])
        lines = [
            Line(f"cell = {self.storage.address(family, params)}", family.span),
            Line(f"return w[cell + VALUE] if {known} else {result}", family.span),
        ]
        reader = [*comment(family.span), Line("@inline"), header(name, params), *indented(lines)]
        return [reader, *bodies]

    def dispatch(self, family: ir.Family) -> list[Line]:
        """A branch of the `evaluate` hook, which undoes `_three_words`."""
        count = len(family.params)
        rest = [f"memory.item(w, arg_c, {back})" for back in reversed(range(count - 2))]
        args = ["arg_a", "arg_b", *(rest if count > 3 else ["arg_c"])][:count]
        return [
            Line(f"if family == {self.storage.number(family.key)}:"),
            Line(f"    return {call(self.names[family.key], 'w', *args)}"),
        ]

    def _is_cheap(self, family: ir.Family) -> bool:
        """Whether it is quick to draw, and nobody can predict if a variable is drawn already."""
        body = family.body
        if family.key in self.plan.observed or family.key not in self._randomly_indexed:
            return False
        if family.makes is not None or not isinstance(body, ir.Draw):
            return False
        constant = all(isinstance(arg, ir.Const) for arg in body.args)
        quick = body.distribution in QUICK_DRAWS or bool(count_masses(body))
        return (constant and quick) or bool(self._weights(family, body))

    def _tabled(self, family: ir.Family) -> list[Line]:
        """A body of constant distributions only chooses a table, which needs no branch."""
        defaults = {leaf for leaf in leaves(family.body) if isinstance(leaf, ir.Const)}
        results = [leaf for leaf in leaves(family.body) if leaf not in defaults]
        weights = [self._weights(family, leaf) for leaf in results]
        values = {value for each in weights for value in each}
        if len(weights) < 2 or not all(weights) or len(defaults) > 1:
            return []
        if len(values) > MAX_TABLE_PADDING * max(map(len, weights)):
            return []

        def table(leaf: ir.Expr) -> ir.Expr:
            if isinstance(leaf, ir.Const):
                return ir.Const(ir.INTEGER, None)
            padded = dict.fromkeys(values, 0.0) | self._weights(family, leaf)
            return ir.Const(ir.INTEGER, self.storage.table(tables.pack_distribution(padded)))

        choice = map_leaves(family.body, table)
        lines = self.name_repeats(choice, choice)
        lines.append(Line(f"table = {self.code(choice)}", family.span))
        for default in defaults:
            lines += [Line("if table == NULL:"), *indented(self._leaf(family, default))]
        draw = self._from_table(family, "table", *map(_word, tables.outline(values)))
        return [*lines, Line(f"return settle(w, cell, {draw})", family.span)]

    def _weights(self, family: ir.Family, leaf: ir.Expr) -> dict[int, float]:
        weights = constant_weights(self.storage, leaf)
        return {} if family.makes is not None and min(weights, default=0) < 0 else weights

    def _table(self, weights: dict[int, float]) -> list[str]:
        """A distribution's address and outline."""
        address = self.storage.table(tables.pack_distribution(weights))
        return [*map(_word, (address, *tables.outline(weights)))]

    def _from_table(self, family: ir.Family, *table: str) -> Code:
        return call("sites.from_table", "w", "cell", family.key in self.plan.observed, *table)

    def _leaf(self, family: ir.Family, leaf: ir.Expr) -> list[Line]:
        value = self._draw(family, leaf) if isinstance(leaf, ir.Draw) else self.passed(leaf)
        if family.type in ir.MATRICES and not isinstance(leaf, ir.Const):
            names = {getattr(other, "distribution", "") for other in leaves(family.body)}
            chosen = names & {"Categorical", "UniformChoice"}  # which compare words
            value = (
                call("blobs.canonical", "w", value) if chosen else call("keep", "w", "cell", value)
            )
        code = call("settle", "w", "cell", value)
        if family.makes is not None and may_be_negative(leaf):
            code = call("sets.checked_count", code)
        return [Line(f"return {code}", leaf.span)]

    def _draw(self, family: ir.Family, draw: ir.Draw) -> Code:
        site = ["w", "cell", family.key in self.plan.observed]
        if weights := self._weights(family, draw):
            return self._from_table(family, *self._table(weights))
        match draw.distribution, draw.args:
            case "Categorical", (ir.Collection() as values, ir.Collection(items=odds)):
                both = ir.Collection(values.type, (*values.items, *odds), span=draw.span)
                return call("sites.from_weights", *site, self.code(both))
            case "UniformChoice", (among,):
                if (count := self.count(among)) is not None:
                    return call("sites.from_count", *site, count)
                if (rest := self.rest(among)) is not None:
                    return call("sites.from_rest", *site, *rest)
                return call("sites.from_list", *site, self.code(among))
            case "UniformChoice", (among, taken):
                left = call("sets.without", "w", self.code(among), self.code(taken))
                return call("sites.from_list", *site, left)
            case "PluggedMass" | "PluggedDensity", _:
                return self.calls.draw(draw, site)
            case "DontCare", _:
                return call("sites.dont_care", *site)
        distribution = DISTRIBUTIONS[draw.distribution]
        widened = family.type == ir.REAL != distribution.result
        table = self._table(masses) if (masses := count_masses(draw)) else []
        name = f"_from_{draw.distribution}{'_table' * bool(table)}{'_as_real' * widened}"
        self.sites[name] = Site(distribution, widened, bool(table))
        args = (
            self._folder.fold(ir.Builtin(arg.type, how, (arg,), span=arg.span)) if how else arg
            for param, arg in zip(distribution.params, draw.args, strict=True)
            for how in [distribution.prepared.get(param)]
        )
        return call(name, *site, *map(self.code, args), *table)


def _word(value: int) -> str:
    return "NULL" if value == NULL else str(value)


def _three_words(params: list[str]) -> list[str]:
    """Any number of arguments, as the three that a cell has room for."""
    if len(params) <= 3:
        return [*params, "0", "0", "0"][:3]
    packed = "memory.EMPTY"
    for param in params[2:]:
        packed = f"memory.pair(w, {packed}, {param})"
    return [*params[:2], packed]

"""The functions of a native model: one for each family and fixed function that is used."""

from __future__ import annotations

from blogc import ir
from blogc.analysis.objects import may_be_negative
from blogc.analysis.plan import Plan
from blogc.ir.walk import leaves, map_leaves
from blogc.library.distributions import DISTRIBUTIONS, Distribution
from blogc.runtime.native import tables
from blogc.runtime.native.layout import NULL
from blogc_backends.layout import Line, comment, indented
from blogc_backends.native.expressions import NativeExpressions, header
from blogc_backends.printer import Code, call

MAX_TABLE_PADDING = 4


class NativeFamilies(NativeExpressions):
    def __init__(self, plan: Plan, reserved: set[str]) -> None:
        super().__init__(plan, reserved)
        self.sites: dict[str, tuple[type[Distribution], bool]] = {}
        """The sites used, by name: a distribution, and whether its integers are widened."""

    def fixed(self, function: ir.Definition) -> list[Line]:
        recursive = function.key in self.plan.recursive

        def leaf(expr: ir.Expr) -> list[Line]:
            result = (
                call("memory.remember", "w", "cell", self.word(expr))
                if recursive
                else self.word(expr)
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

    def family(self, family: ir.Family) -> list[Line]:
        with self.function(family.body):
            params = [self.variable(param) for param in family.params]
            known = call(
                "known",
                "w",
                "cell",
                self.storage.number(family.key),
                family.key in self.plan.recursive,
                *_three_words(params),
            )
            lines = [
                Line(f"cell = {self.storage.address(family, params)}", family.span),
                Line(f"if {known}:", family.span),
                Line("    return w[cell + VALUE]"),
                *(self._tabled(family) or self.tree(family.body, lambda e: self._leaf(family, e))),
            ]
        return [*comment(family.span), header(self.names[family.key], params), *indented(lines)]

    def dispatch(self, family: ir.Family) -> list[Line]:
        """A branch of the `evaluate` hook, which undoes `_three_words`."""
        count = len(family.params)
        rest = [f"memory.item(w, arg_c, {back})" for back in reversed(range(count - 2))]
        args = ["arg_a", "arg_b", *(rest if count > 3 else ["arg_c"])][:count]
        return [
            Line(f"if family == {self.storage.number(family.key)}:"),
            Line(f"    return {call(self.names[family.key], 'w', *args)}"),
        ]

    def _tabled(self, family: ir.Family) -> list[Line]:
        """A body of constant distributions only chooses a table, which needs no branch."""
        results = [leaf for leaf in leaves(family.body) if leaf != ir.Const(leaf.type, None)]
        weights = [self._weights(family, leaf) for leaf in results]
        values = {value for each in weights for value in each}
        if len(weights) < 2 or not all(weights):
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
        if len(results) < len(list(leaves(choice))):
            lines += [Line("if table == NULL:"), Line("    return settle(w, cell, NULL)")]
        draw = self._from_table(family, "table", len(values))
        return [*lines, Line(f"return {draw}", family.span)]

    def _weights(self, family: ir.Family, leaf: ir.Expr) -> dict[int, float]:
        """The probabilities of a constant distribution that suits a table, by word."""
        match leaf:
            case ir.Draw(distribution="BooleanDistrib", args=(ir.Const(value=float(p)),)):
                return {0: 1.0 - p, 1: p} if 0.0 <= p <= 1.0 else {}
            case ir.Draw(args=(ir.Collection(items=values), ir.Collection(items=weights))):
                found: dict[int, float] = {}
                for value, weight in zip(values, weights, strict=True):
                    if not (isinstance(value, ir.Const) and isinstance(weight, ir.Const)):
                        return {}
                    if not (isinstance(weight.value, float) and 0.0 <= weight.value < 1e300):
                        return {}
                    word = self.storage.word(value)
                    found[word] = found.get(word, 0.0) + weight.value
                unchecked = family.makes is not None and min(found, default=NULL) < 0
                return found if any(found.values()) and not unchecked else {}
        return {}

    def _from_table(self, family: ir.Family, table: object, count: int) -> Code:
        observable = family.key in self.plan.observed
        return call(
            "sites.from_table", "w", "cell", observable, table, count, tables.slots_for(count)
        )

    def _leaf(self, family: ir.Family, leaf: ir.Expr) -> list[Line]:
        if isinstance(leaf, ir.Draw):
            code = self._draw(family, leaf)
        else:
            code = call("settle", "w", "cell", self.word(leaf))
        if family.makes is not None and may_be_negative(leaf):
            code = call("sets.checked_count", code)
        return [Line(f"return {code}", leaf.span)]

    def _draw(self, family: ir.Family, draw: ir.Draw) -> Code:
        site = ["w", "cell", family.key in self.plan.observed]
        if weights := self._weights(family, draw):
            table = self.storage.table(tables.pack_distribution(weights))
            return self._from_table(family, table, len(weights))
        match draw.distribution, draw.args:
            case "Categorical", (ir.Collection() as values, ir.Collection(items=odds)):
                both = ir.Collection(values.type, (*values.items, *odds), span=draw.span)
                return call("sites.from_weights", *site, self.code(both))
            case "UniformChoice", (among,):
                if (count := self.count(among)) is not None:
                    return call("sites.from_count", *site, count)
                return call("sites.from_list", *site, self.code(among))
            case "DontCare", _:
                return call("sites.dont_care", *site)
        distribution = DISTRIBUTIONS[draw.distribution]
        widened = family.type == ir.REAL != distribution.result
        name = f"_from_{draw.distribution}{'_as_real' * widened}"
        self.sites[name] = distribution, widened
        return call(name, *site, *map(self.code, draw.args))


def _three_words(params: list[str]) -> list[str]:
    """Any number of arguments, as the three that a cell has room for."""
    if len(params) <= 3:
        return [*params, "0", "0", "0"][:3]
    packed = "memory.EMPTY"
    for param in params[2:]:
        packed = f"memory.pair(w, {packed}, {param})"
    return [*params[:2], packed]

"""Lowers the body of a random function: a tree of branches with distributions at its leaves."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import branches, plugged, sets, tabular, vector_draws
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import NUMBERS, WHOLE, builtin, convert, describe
from blogc.frontend.blog.scope import Scope, Signature
from blogc.frontend.faults import Fault, counted, listed
from blogc.library.distributions import DISTRIBUTIONS

if TYPE_CHECKING:
    from blogc.frontend.blog.context import Context

_SYNONYMS = {
    "UnivarGaussian": "Gaussian",
    "BinaryBernoulliDistrib": "Bernoulli",
    "Uniform": "UniformChoice",
    "Exactly": "EqualsCPD",
    "InvWishart": "InverseWishart",
}
_DESUGARED = ("EqualsCPD", "TabularCPD", "ChooseFromArgs", "NatNumDistribWithTail")
_INTERNAL = {"PluggedMass", "PluggedDensity", "Subsets"}
_LONE_BRACKET_IS_LAST = ("Gaussian", "Binomial")


@cache
def names() -> frozenset[str]:
    others = *_SYNONYMS, *_DESUGARED, *vector_draws.NAMES, *plugged.BUNDLED
    return frozenset((*DISTRIBUTIONS.keys() - _INTERNAL, *others))


def _short(name: str) -> str:
    """A distribution may be named as a Java class, with its package."""
    return name.rpartition(".")[2] if name.startswith("blog.") else name


def is_distribution(scope: Scope, name: str) -> bool:
    if plugin := scope.plugins.get(name):
        return plugged.is_distribution(plugin)
    return _short(name) in names()


def misplaced(context: Context, name: s.Name, span: Span) -> Fault:
    if context.fixed:
        owner = context.fixed.name.text
        message = f"{owner} is fixed, so it cannot draw from {name.text}"
        return Fault(message, span, f"declare {owner} as random")
    message = f"{name.text} is a distribution, so it cannot be used as a value"
    return Fault(message, span, "declare a random function with this distribution, and use that")


def complement(p: ir.Expr) -> ir.Expr:
    if isinstance(p, ir.Const) and isinstance(p.value, float):
        return ir.Const(ir.REAL, float(f"{1.0 - p.value:.15g}"), span=p.span)  # 0.2, not 0.19999...
    return builtin("subtract_real", ir.Const(ir.REAL, 1.0, span=p.span), p, span=p.span)


class Body:
    def __init__(self, context: Context, owner: Signature, params: tuple[ir.Var, ...]) -> None:
        self._context = context
        self._key = owner.key
        self._name = owner.name.text
        self._params = params
        self._type = owner.type
        self._role = f"the value of {self._name}"
        self.helpers: list[ir.Family] = []
        """Further families that the body needs."""

    def lower(self, node: s.Expr) -> ir.Expr:
        node = s.bare(node)
        if isinstance(node, s.Name) and node.text == "DontCare":
            node = s.Call(node.span, node, None, [])
        if isinstance(node, s.If | s.Case):
            return branches.lower(self._context, node, self._type, self.lower)
        if isinstance(node, s.Call) and self._is_draw(node):
            return self._draw(node)
        return self._context.check(node, self._type, self._role)

    def _is_draw(self, node: s.Call) -> bool:
        """The program's own function or object of the same name wins."""
        scope, name = self._context.scope, node.name.text
        if not is_distribution(scope, name) or (name in scope.arrays and node.args is None):
            return False
        if node.brackets is not None:
            return True
        return all(len(f.params) != len(node.args or ()) for f in scope.functions.get(name, ()))

    def _draw(self, node: s.Call) -> ir.Expr:
        context, want, span = self._context, self._type, node.span
        name = _short(node.name.text)
        name = _SYNONYMS.get(name, name)
        brackets, args = node.brackets or [], node.args or []
        items = [*brackets, *args]
        if plugin := context.scope.plugins.get(node.name.text):
            return plugged.draw(context.scope, plugin, [*map(context.infer, items)], want, span)
        if name in plugged.BUNDLED:
            return plugged.bundled_draw(name, [*map(context.infer, items)], want, span)
        if name in vector_draws.NAMES:
            name, lowered = vector_draws.reduced(context, name, node)
            return self._from_table(name, node, lowered)
        match name:
            case "EqualsCPD":
                return context.check(_only(node, items, "a value"), want, self._role)
            case "DontCare":
                if items:
                    raise Fault("DontCare takes no arguments", span)
                return ir.Draw(want, name, (), span=span)
            case "UniformChoice":
                return self._uniform_choice(node, items)
            case "Discrete" if len(items) == 1 and want not in NUMBERS:
                return tabular.by_vector(context, context.infer(items[0]), want, span)
            case "Categorical":
                return self._categorical(node, items)
            case "TabularCPD" if not brackets and args and (arms := s.entries(args[0])):
                if len(args) < 2:
                    raise Fault("this TabularCPD needs a parent after its map", span)
                subject = args[1] if len(args) == 2 else s.Matrix(span, [args[1:]])
                return self.lower(s.Case(span, subject, arms))
            case "TabularCPD":
                return tabular.table(context, node, want)
            case "ChooseFromArgs":
                if not args or len(args) != len(brackets):
                    raise Fault("ChooseFromArgs needs one probability for each argument", span)
                return self._weighted(list(zip(args, brackets, strict=True)), span)
            case "NatNumDistribWithTail":
                return self._with_tail(node, items)
        if name in _LONE_BRACKET_IS_LAST and len(brackets) == 1:
            items = [*args, *brackets]
        if name == "Bernoulli" and want is ir.BOOLEAN:
            name = "BooleanDistrib"
        return self._from_table(name, node, items)

    def _from_table(self, name: str, node: s.Call, items: Sequence[s.Expr | ir.Expr]) -> ir.Draw:
        entry, want, spelled = DISTRIBUTIONS[name], self._type, node.name.text
        if len(items) != len(entry.params):
            wanted = f"{counted(len(entry.params), 'parameter')} ({', '.join(entry.params)})"
            raise Fault(f"{spelled} takes {wanted}, but is given {len(items) or 'none'}", node.span)
        args = tuple(
            self._parameter(item, type, f"the parameter {param} of {spelled}")
            for item, (param, type) in zip(items, entry.params.items(), strict=True)
        )
        if name == "Geometric" and node.brackets:
            args = (complement(args[0]),)
        assert entry.result is not None
        type = want if entry.result is ir.INTEGER and want in WHOLE else entry.result
        if type in ir.MATRICES and want in (ir.MATRIX, ir.REALS) and name != "InverseWishart":
            type = want
        if type != want and (type, want) != (ir.INTEGER, ir.REAL):
            message = f"{self._role} must be {describe(want)}, but {spelled} gives {describe(type)}"
            raise Fault(message, node.span)
        return ir.Draw(type, name, args, span=node.span)

    def _parameter(self, item: s.Expr | ir.Expr, type: ir.Type, role: str) -> ir.Expr:
        if isinstance(item, ir.Expr):
            return convert(item, type, role)
        return self._context.check(item, type, role)

    def _uniform_choice(self, node: s.Call, items: list[s.Expr]) -> ir.Expr:
        want, spelled = self._type, node.name.text
        if spelled == "Uniform" and len(items) == 2:
            help = "for a range of numbers, use UniformReal or UniformInt"
            raise Fault("Uniform takes one argument, a set", node.span, help)
        members = self._context.infer(_only(node, items, "a set"))
        sets.element_type(members, f"the argument of {spelled}")
        members = convert(members, ir.SetType(want), f"the argument of {spelled} in {self._name}")
        return sets.consume(
            members, want, lambda of: ir.Draw(want, "UniformChoice", (of,), span=node.span)
        )

    def _categorical(self, node: s.Call, items: list[s.Expr]) -> ir.Expr:
        if len(items) == 1 and (pairs := s.entries(items[0])):
            return self._weighted(pairs, node.span)
        row = (s.vector(items[0]) if len(items) == 1 else None) or node.brackets
        if not row or (node.brackets and node.args):
            if len(items) == 1 and not isinstance(s.bare(items[0]), s.Braces):
                weights = self._context.infer(items[0])
                if weights.type in ir.MATRICES and self._type in NUMBERS:
                    return self._from_table("Discrete", node, [weights])
                if weights.type in ir.MATRICES:
                    return tabular.by_vector(self._context, weights, self._type, node.span)
            help = "write Categorical({value -> weight, ...})"
            raise Fault("Categorical needs a map from values to weights", node.span, help)
        return tabular.row(self._context, row, self._type, node.span)

    def _weighted(self, pairs: list[tuple[s.Expr, s.Expr]], span: Span) -> ir.Draw:
        values, weights = [], []
        for value, weight in pairs:
            values.append(self._context.check(value, self._type, self._role))
            weights.append(self._context.check(weight, ir.REAL, "a weight"))
        return tabular.categorical(self._type, values, weights, span)

    def _with_tail(self, node: s.Call, items: list[s.Expr]) -> ir.Draw:
        """A Categorical whose last value adds a geometric variable of its own."""
        context, want, span = self._context, self._type, node.span
        if len(items) != 3 or not (head := s.vector(items[0])):
            wanted = listed(["a list of probabilities", "its weight", "the tail's ratio"], "and")
            raise Fault(f"NatNumDistribWithTail takes {wanted}", span)
        share, ratio = (context.check(item, ir.REAL, "this parameter") for item in items[1:])
        key = f"{self._key}.tail{len(self.helpers) + 1}"
        name = f"{self._name.lstrip('#')}_tail"
        geometric = ir.Draw(ir.INTEGER, "Geometric", (complement(ratio),), span=span)
        self.helpers.append(ir.Family(key, name, self._params, ir.INTEGER, geometric, span))
        counts: list[ir.Expr] = [ir.Const(ir.INTEGER, k, span=span) for k in range(len(head) + 1)]
        tail = ir.Read(ir.INTEGER, key, self._params, span=span)
        counts[-1] = builtin("add", counts[-1], tail, span=span)
        weights: list[ir.Expr] = [
            builtin("multiply_real", share, context.check(p, ir.REAL, "a probability"), span=p.span)
            for p in head
        ]
        values = [convert(count, want, self._role) for count in counts]
        return tabular.categorical(want, values, [*weights, complement(share)], span)


def _only(node: s.Call, items: list[s.Expr], what: str) -> s.Expr:
    if len(items) != 1:
        raise Fault(f"{node.name.text} takes one argument, {what}", node.span)
    return items[0]

"""The state in which expressions are checked and lowered, and the dispatch on their form."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import assert_never

from blogc import ir
from blogc.diagnostics import Span
from blogc.frontend.blog import branches, calls, draws, matrices, operators, sets, slots
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.conversions import convert
from blogc.frontend.blog.scope import Scope, Signature
from blogc.frontend.blog.tokens import MAX_NESTING
from blogc.frontend.faults import Fault, Report

MAX_CHAIN = 5_000


class Context:
    """One for each statement. Binding a variable gives a new context."""

    def __init__(self, scope: Scope, report: Report) -> None:
        self.scope = scope
        self.report = report
        self.variables: dict[str, ir.Expr] = {}
        self.taken: frozenset[str] = frozenset()
        """The IR names that a new variable would shadow."""
        self.fixed: Signature | None = None
        """The fixed function being defined, which may read nothing random."""
        self.inlining: tuple[Signature, ...] = ()
        self.expansions: list[Signature] = []
        """Every call inlined in this statement."""
        self._nesting = 0
        self._chained = 0

    def fork(self) -> Context:
        return copy.copy(self)

    def outermost(self) -> Context:
        """A context for another statement, which this one has come to need."""
        return Context(self.scope, self.report)

    def fresh(self, name: str, type: ir.Type, span: Span) -> tuple[Context, ir.Var]:
        """A variable that the source cannot refer to."""
        unique, number = name, 1
        while unique in self.taken:
            number += 1
            unique = f"{name}{number}"
        inner = self.fork()
        inner.taken = self.taken | {unique}
        return inner, ir.Var(type, unique, span=span)

    def bind(
        self, params: Sequence[s.Parameter], types: Sequence[ir.Type]
    ) -> tuple[Context, tuple[ir.Var, ...]]:
        if len(params) > MAX_NESTING:
            raise Fault(f"at most {MAX_NESTING} variables can be listed", params[-1].span)
        inner, bound = self, []
        named: dict[str, ir.Expr] = {}
        for param, type in zip(params, types, strict=True):
            name = param.name or s.Name(param.span, str(type)[0].lower())
            if param.name and name.text in named:
                raise Fault(f"the variable {name.text} is listed twice", name.span)
            if "." in name.text:
                raise Fault("a declared name cannot contain a dot", name.span)
            inner, var = inner.fresh(name.text, type, name.span)
            bound.append(var)
            if param.name:
                named[name.text] = var
        inner = inner.fork()
        inner.variables = self.variables | named
        return inner, tuple(bound)

    @contextmanager
    def chain(self, length: int, span: Span) -> Iterator[None]:
        """Accounts for a run of operators or of `else if`, which is read in a loop."""
        if self._chained + length > MAX_CHAIN:
            raise Fault(f"this chain is longer than {MAX_CHAIN:,} steps", span)
        self._chained += length
        yield
        self._chained -= length

    def descend(self, span: Span) -> None:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise Fault(f"this expression is nested more than {MAX_NESTING} deep", span)

    def ascend(self) -> None:
        self._nesting -= 1

    def check(self, node: s.Expr, want: ir.Type, role: str = "") -> ir.Expr:
        """`node` as a value of type `want`. `role` says what needs that type."""
        node = s.bare(node)
        if isinstance(node, s.If | s.Case) and not isinstance(want, ir.SetType):
            return branches.lower(self, node, want, lambda leaf: self.check(leaf, want, role))
        return convert(self.infer(node), want, role)

    def infer(self, node: s.Expr) -> ir.Expr:
        if isinstance(node := s.bare(node), ir.Const):
            return node
        if isinstance(node, s.If | s.Case):
            return branches.lower(self, node, None, self.infer)
        if isinstance(node, s.Name | s.Call):
            name = node.text if isinstance(node, s.Name) else node.name.text
            if "." in name and not draws.is_distribution(self.scope, name):
                return self.infer(slots.split(node))
        self.descend(node.span)
        result: ir.Expr
        match node:
            case s.Name():
                result = calls.name(self, node)
            case s.Call():
                result = calls.call(self, node)
            case s.Binary():
                result = operators.binary(self, node)
            case s.Unary():
                result = operators.unary(self, node)
            case s.Braces():
                result = sets.explicit(self, node)
            case s.Comprehension():
                result = sets.comprehension(self, node)
            case s.Quantified():
                result = sets.quantified(self, node)
            case s.Count():
                result = sets.aggregate("size", self.infer(node.of), node.span)
            case s.Index():
                result = matrices.unchained(self, node)
            case s.Matrix():
                result = matrices.literal(self, node)
            case s.ListComprehension():
                result = matrices.listing(self, node)
            case s.Slot():
                result = slots.lower(self, node)
            case s.OpenSet():
                help = "write it as in: obs {v for Vole v : Seen(v)} = {...};"
                raise Fault("... can stand only in evidence that names a set", node.span, help)
            case s.Group():
                raise AssertionError("groups were removed above")
            case _:
                assert_never(node)
        self.ascend()
        return result

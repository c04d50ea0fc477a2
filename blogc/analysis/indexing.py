"""Finds the objects that a table's slot leads from by an index, and not by a search."""

from __future__ import annotations

from dataclasses import replace

from blogc import ir
from blogc.analysis.objects import TRUE
from blogc.ir.walk import map_children, walk


class Indexer:
    def __init__(self, program: ir.Program) -> None:
        self._program = program
        self._slots = {
            key: function.body.table
            for key, function in program.functions.items()
            if isinstance(function.body, ir.Lookup) and len(function.params) == 1
        }
        self._inverses: dict[str, ir.Table] = {}

    def rewrite(self, expr: ir.Expr) -> ir.Expr:
        if not self._slots:
            return expr
        expr = map_children(expr, self.rewrite)
        if not isinstance(expr, ir.Comprehension):
            return expr
        condition, bindings = expr.condition, list(expr.bindings)
        tests: list[ir.Expr] = (
            [*condition.operands] if isinstance(condition, ir.And) else [condition]
        )
        for place, binding in enumerate(bindings):
            unbound = {later.var for later in bindings[place:]}
            for test in tests:
                if source := self._source(binding, test, unbound, first=test is tests[0]):
                    bindings[place] = ir.Binding(binding.var, source)
                    tests.remove(test)
                    break
        condition = ir.And(ir.BOOLEAN, tuple(tests), span=condition.span) if tests else TRUE
        changed = tuple(bindings) != expr.bindings
        return replace(expr, bindings=tuple(bindings), condition=condition) if changed else expr

    def _source(
        self, binding: ir.Binding, test: ir.Expr, unbound: set[ir.Var], *, first: bool
    ) -> ir.Lookup | None:
        """For the test `slot(x) == value`, the objects that pass it."""
        if not (isinstance(test, ir.Equal) and isinstance(binding.source, ir.Objects)):
            return None
        if self._program.number_statements(binding.var.type):
            return None
        for slot, value in ((test.left, test.right), (test.right, test.left)):
            if not (isinstance(slot, ir.Apply) and slot.args == (binding.var,)):
                continue
            nodes = list(walk(value))
            if slot.function not in self._slots or any(node in unbound for node in nodes):
                continue
            table = self._slots[slot.function]
            never_null = isinstance(value, ir.Var) or getattr(value, "value", None) is not None
            lazy = not first and any(isinstance(node, ir.Read) for node in nodes)
            if table.default is None and (table.total or never_null) and not lazy:
                return ir.Lookup(
                    binding.source.type, self._inverse(table), (value,), span=test.span
                )
        return None

    def _inverse(self, table: ir.Table) -> ir.Table:
        if table.name not in self._inverses:
            groups: dict[tuple[ir.Value, ...], list[ir.Value]] = {}
            for (of,), value in table.results.items():
                if value is not None:
                    groups.setdefault((value,), []).append(of)
            results = {key: tuple(group) for key, group in groups.items()}
            self._inverses[table.name] = ir.Table(f"{table.name} inverse", results, (), total=True)
        return self._inverses[table.name]

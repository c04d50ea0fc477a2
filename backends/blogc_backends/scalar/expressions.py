"""Expressions for Pyro and NumPyro.

Objects are their names, sets are lists and null is None. A Real that stems from a sample site stays
a tensor, so that gradients flow.
"""

from __future__ import annotations

from collections.abc import Sequence

from blogc import ir
from blogc.analysis import objects
from blogc.analysis.plan import Plan
from blogc.library import functions
from blogc_backends.layout import Line, indented
from blogc_backends.names import quoted
from blogc_backends.printer import Binds, Code, Printer, call, infix, number

TENSORS = {"pyro": "torch", "numpyro": "jnp"}


class ScalarExpressions(Printer):
    def __init__(self, plan: Plan, backend: str, reserved: set[str]) -> None:
        super().__init__(plan, reserved)
        self.backend = backend
        self.listings: dict[objects.Listing, str] = {}
        for declared in self.program.types.values():
            for symbols in declared.symbols:
                self.names.name((declared.type, symbols), symbols.name)

    def test(self, expr: ir.Expr) -> Code:
        code = self.code(expr)
        compares = isinstance(expr, ir.Builtin) and code.text.startswith("bool(")
        return Code(code.text[len("bool(") : -1], Binds.COMPARISON) if compares else code

    def compare(self, equal: ir.Equal, *, negated: bool) -> Code:
        if equal.right == ir.Const(equal.right.type, None):
            return infix(self.code(equal.left), "is not" if negated else "is", Code("None"))
        if equal.left.type == ir.BOOLEAN and isinstance(equal.right, ir.Const):
            return infix(
                self.code(equal.left), "is not" if negated else "is", self.code(equal.right)
            )
        return infix(self.key(equal.left), "!=" if negated else "==", self.key(equal.right))

    def key(self, expr: ir.Expr) -> Code:
        """A value that compares and hashes as it should."""
        code = self.code(expr)
        if isinstance(expr.type, ir.SetType):
            return call("multiset", code)
        return (
            call("plain", code) if expr.type == ir.REAL and not isinstance(expr, ir.Const) else code
        )

    def outline(self, expr: ir.Expr, variables: Sequence[ir.Var]) -> Code:
        name = self.global_name("part")
        with self.function():
            head = Line(f"def {call(name, *map(self.variable, variables))}:")
            self.helpers.append([head, *indented([Line(f"return {self.code(expr)}", expr.span)])])
        return call(name, *map(self.variable, variables))

    def special(self, expr: ir.Expr) -> Code:
        match expr:
            case ir.Const():
                return self._constant(expr)
            case ir.Var():
                return Code(self.variable(expr))
            case ir.Read(family=key) | ir.Apply(function=key):
                return call(self.names[key], *map(self.code, expr.args))
            case ir.Builtin():
                return self._builtin(expr)
            case ir.Position():
                return call("position", self.code(expr.of), self.distinct(expr.of.type))
            case ir.Origin():
                return call(self.names[self.program.origins[expr.function]], self.code(expr.of))
            case ir.Case():
                entries = (f"{self._keys(arm.keys)}: {self.code(arm.result)}" for arm in expr.arms)
                table = f"{{{', '.join(entries)}}}"
                default = (
                    [] if expr.default == ir.Const(expr.type, None) else [self.code(expr.default)]
                )
                return call(f"{table}.get", self._keys(expr.subjects), *default)
            case ir.Collection(type=ir.TupleType()):
                return Code(f"({', '.join(str(self.key(item)) for item in expr.items)})")
            case ir.Collection():
                items = f"[{', '.join(str(self.key(item)) for item in expr.items)}]"
                apart = len(expr.items) <= 1 or are_distinct_constants(expr.items)
                return Code(items) if apart else call("unique", items)
            case ir.Range():
                return call("between", self.code(expr.low), self.code(expr.high))
            case ir.Objects():
                wanted, values = objects.listing(expr)
                return call(self.listing(wanted), *map(self.code, values))
            case ir.Comprehension():
                return Code(f"[{self.generator(expr)}]")
            case ir.Aggregate():
                return self._aggregate(expr)
            case ir.Fail():
                return call("fail", quoted(expr.message))
            case _:
                raise AssertionError(expr)

    def generator(self, expr: ir.Comprehension) -> str:
        condition = (
            ""
            if expr.condition == objects.TRUE
            else f" if {self.test(expr.condition).within(Binds.OR)}"
        )
        element = (
            self.key(expr.element)
            if isinstance(expr.element.type, ir.SetType)
            else self.code(expr.element)
        )
        return f"{element}{self.loops(expr.bindings)}{condition}"

    def loops(self, bindings: Sequence[ir.Binding]) -> str:
        return "".join(
            f" for {self.variable(b.var)} in {self.code(b.source).within(Binds.OR)}"
            for b in bindings
        )

    def listing(self, wanted: objects.Listing) -> str:
        if wanted not in self.listings:
            origins = self.program.origins
            pinned = "".join(f"_with_{origins[key].name}" for key in wanted.pinned)
            absent = "".join(f"_without_{origins[key].name}" for key in sorted(wanted.absent))
            self.listings[wanted] = self.global_name(f"all_{wanted.of}{pinned}{absent}")
        return self.listings[wanted]

    def distinct(self, of: ir.Type) -> str:
        """The list of a type's distinct objects."""
        groups = self.program.types[str(of)].symbols
        return f"[{', '.join('*' * (s.count is not None) + self.names[of, s] for s in groups)}]"

    def _constant(self, const: ir.Const) -> Code:
        match const.value:
            case int(position) if isinstance(const.type, ir.ObjectType):
                symbols, index = self.program.types[const.type.name].locate(position)
                if symbols.classic and symbols.count is not None:
                    return Code(quoted(symbols.spell(index)))
                name = self.names[const.type, symbols]
                return Code(name if symbols.count is None else f"{name}[{index}]")
            case str(text):
                return Code(quoted(text))
            case None | bool():
                return Code(str(const.value))
            case value:
                return number(value)

    def _keys(self, keys: Sequence[ir.Expr]) -> str:
        codes = ", ".join(str(self.key(key)) for key in keys)
        return codes if len(keys) == 1 else f"({codes})"

    def _builtin(self, expr: ir.Builtin) -> Code:
        function = functions.FUNCTIONS[expr.function]
        last = expr.args[-1]
        if function.compute is functions.identity:
            return self.code(last)
        if function.key == "divide" and isinstance(last, ir.Const) and last.value:
            return infix(self.code(expr.args[0]), "/", self.code(last))
        if function.operator:
            compares_tensors = expr.type == ir.BOOLEAN and last.type == ir.REAL
            return call("bool", self.operation(expr)) if compares_tensors else self.operation(expr)
        if function.tensor:
            args = (call("real", self.code(arg)) for arg in expr.args)
            result = call(f"{TENSORS[self.backend]}.{function.tensor}", *args)
            return result if function.compute.__module__ == "math" else call("defined", result)
        return call(function.compute.__name__, *map(self.code, expr.args))

    def _aggregate(self, expr: ir.Aggregate) -> Code:
        of = expr.of
        if isinstance(of, ir.Comprehension) and expr.op in ("any", "all", "sum"):
            return call(expr.op, self.generator(of))
        if expr.op in ("min", "max"):
            key = (
                [f"{self.distinct(expr.type)}.index"]
                if isinstance(expr.type, ir.ObjectType)
                else []
            )
            return call("extreme", expr.op, self.code(of), *key)
        return call("len" if expr.op == "size" else expr.op, self.code(of))


def are_distinct_constants(items: Sequence[ir.Expr]) -> bool:
    return all(isinstance(item, ir.Const) for item in items) and len(set(items)) == len(items)

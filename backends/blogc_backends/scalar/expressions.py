"""Expressions for Pyro and NumPyro.

Objects are their names, sets are lists and null is None. A Real that stems from a sample site stays
a tensor, so that gradients flow.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from blogc import ir
from blogc.analysis import objects
from blogc.analysis.plan import Plan
from blogc.library import functions, plugins
from blogc_backends.layout import Line, indented, literal
from blogc_backends.names import quoted
from blogc_backends.printer import Binds, Code, Printer, call, infix, number
from blogc_backends.support import COPIED_PLUGINS, TENSORS

_KINDS: dict[ir.Type, str] = {ir.BOOLEAN: "bool", ir.REAL: "float", ir.STRING: "str"}
_KINDS |= {ir.MATRIX: '"matrix"', ir.REALS: '"array"', ir.INTEGERS: '"integers"'}
_KINDS |= {ir.NATURAL: "natural", ir.TIMESTEP: "natural"}
_AS_ARRAY: dict[ir.Type, str] = {ir.MATRIX: "np.array({})", ir.REALS: "np.ravel({})"}
_AS_ARRAY[ir.INTEGERS] = "np.ravel({}).astype(int)"
MAX_INLINE_CELLS = 64


class ScalarExpressions(Printer):
    def __init__(self, plan: Plan, backend: str, reserved: set[str]) -> None:
        super().__init__(plan, reserved)
        self.backend = backend
        self.listings: dict[objects.Listing, str] = {}
        self.data: list[list[str]] = []
        """Long literals, for the end of the file."""
        self.plugins: dict[ir.Plugin, str] = {}
        self._tables: dict[object, str] = {}
        for declared in self.program.types.values():
            for symbols in declared.symbols:
                name = self.names.name((declared.type, symbols), symbols.name)
                if symbols.names:
                    self.data.append(literal(f"{name} = [", map(quoted, symbols.names), "]"))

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
        is_tensor = expr.type in ir.MATRICES or (
            expr.type == ir.REAL and not isinstance(expr, ir.Const)
        )
        return call("plain", code) if is_tensor and code.text != "None" else code

    def unkeyed(self, code: Code, of: ir.Type) -> Code:
        """A value that may have been made plain, as it is used."""
        return call("matrix", code) if of in ir.MATRICES else code

    def listed(
        self, wish: str, types: Sequence[ir.Type], rows: Iterable[Sequence[ir.Value]]
    ) -> str:
        """The name of a list of rows."""
        name = self.global_name(wish.upper())
        self.data.append(literal(f"{name} = [", (self._row(types, row) for row in rows), "]"))
        return name

    def plugged(self, plugin: ir.Plugin, result: ir.Type, args: Sequence[ir.Expr]) -> list[object]:
        """The plug-in, the kind of its result, and its arguments as it takes them."""
        module = getattr(plugin.code, "__module__", "")
        if module == "blogc.library.strings" and plugin.name in COPIED_PLUGINS:
            name = plugin.name
        else:
            name = self.plugins.setdefault(plugin, self.names.name(plugin, plugin.name))
        kind = self.distinct(result) if isinstance(result, ir.ObjectType) else _KINDS.get(result)
        plain = (_AS_ARRAY.get(arg.type, "{}").format(self.key(arg)) for arg in args)
        return [name + "()" * plugins.needs_instance(plugin.code), kind or "int", *plain]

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
                return self.unkeyed(Code(self.variable(expr)), expr.type)
            case ir.Foreign():
                return call("plugged", *self.plugged(expr.plugin, expr.type, expr.args))
            case ir.Lookup():
                return self.unkeyed(self._lookup(expr), expr.type)
            case ir.Pick():
                return call("at", self.code(expr.of), self.code(expr.index))
            case ir.Read(family=key) | ir.Apply(function=key):
                cached = isinstance(expr, ir.Apply) and key in self.plan.recursive
                return call(self.names[key], *map(self.key if cached else self.code, expr.args))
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
                if symbols.names or (symbols.classic and symbols.count is not None):
                    return Code(quoted(symbols.spell(index)))
                name = self.names[const.type, symbols]
                return Code(name if symbols.count is None else f"{name}[{index}]")
            case ir.Matrix() as value if value.rows * value.columns > MAX_INLINE_CELLS:
                if value not in self._tables:
                    self._tables[value] = name = self.global_name("MATRIX")
                    rows = (repr(row) for row in value.tolist())
                    self.data.append(literal(f"{name} = real([", rows, "])"))
                return Code(self._tables[value])
            case ir.Matrix() as value:
                return call("real", value.tolist())
            case str(text):
                return Code(quoted(text))
            case None | bool():
                return Code(str(const.value))
            case value:
                return number(value)

    def _row(self, types: Sequence[ir.Type], row: Sequence[ir.Value]) -> str:
        texts = [
            repr(tuple(map(tuple, value.tolist())))
            if isinstance(value, ir.Matrix)
            else self._constant(ir.Const(of, value)).text
            for of, value in zip(types, row, strict=True)
        ]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"

    def _lookup(self, lookup: ir.Lookup) -> Code:
        table, of = lookup.table, lookup.type
        if table not in self._tables:
            self._tables[table] = name = self.global_name(f"{table.name}_table".upper())
            types = [arg.type for arg in lookup.args]

            def result(value: Any) -> str:
                if isinstance(of, ir.SetType):
                    return f"[{', '.join(self._row([of.element], [x]) for x in value)}]"
                return self._row([of], [value])

            entries = (f"{self._row(types, k)}: {result(v)}" for k, v in table.results.items())
            self.data.append(literal(f"{name} = {{", entries, "}"))
        default = [] if table.default is None else [table.default]
        return call(f"{self._tables[table]}.get", self._keys(lookup.args), *default)

    def _keys(self, keys: Sequence[ir.Expr]) -> str:
        codes = ", ".join(str(self.key(key)) for key in keys)
        return codes if len(keys) == 1 else f"({codes})"

    def _builtin(self, expr: ir.Builtin) -> Code:
        function = functions.FUNCTIONS[expr.function]
        last = expr.args[-1]
        if function.compute is functions.identity:
            return self.code(last)
        if function.on_matrices:
            return call(f"matrix_{function.key}", *map(self.code, expr.args))
        if function.key == "to_string":
            return call("timestep" if last.type == ir.TIMESTEP else "to_string", self.code(last))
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
        ordered = isinstance(expr.type, ir.ObjectType) and expr.op != "only"
        key = [f"{self.distinct(expr.type)}.index"] if ordered else []
        if expr.op in ("min", "max"):
            return call("extreme", expr.op, self.code(of), *key)
        names = {"size": "len", "median": "median" if expr.type == ir.REAL else "lower_median"}
        return self.unkeyed(call(names.get(expr.op, expr.op), self.code(of), *key), expr.type)


def are_distinct_constants(items: Sequence[ir.Expr]) -> bool:
    return len({item.value for item in items if isinstance(item, ir.Const)}) == len(items)

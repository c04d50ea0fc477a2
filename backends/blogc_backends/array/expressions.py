"""Expressions of the array form. Objects are the numbers of their slots, and null is `NULL`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from blogc import ir
from blogc.analysis.extents import Row
from blogc.ir.walk import children, free_variables
from blogc.library.functions import FUNCTIONS
from blogc_backends.array import terms
from blogc_backends.array.lowering import Arrays
from blogc_backends.array.statements import is_constant
from blogc_backends.layout import Line, indented, literal
from blogc_backends.names import quoted, snake_case
from blogc_backends.printer import Binds, Code, Printer, call, infix, number
from blogc_backends.support import TENSORS

MAX_SPELLED_ROWS = 40
MAX_INLINE_CELLS = 64
_NEVER_NAMED = ("@when", "@array")


class ArrayExpressions(Printer):
    def __init__(self, arrays: Arrays, backend: str, reserved: set[str]) -> None:
        super().__init__(arrays.plan, reserved)
        self.arrays, self.backend = arrays, backend
        self.data: list[list[str]] = []
        self.strings: dict[str, int] = {}
        self.axes: dict[ir.Expr, str] = {}
        self.constants: dict[tuple[ir.Type, ir.Symbols], str] = {}
        self._tables: dict[object, str] = {}
        self.origins: dict[str, str] = {}

    def compare(self, equal: ir.Equal, *, negated: bool) -> Code:
        right = self.code(equal.right)
        if right.text in ("True", "False"):
            right = Code(str(int(right.text == "True")))
        return infix(self.code(equal.left), "!=" if negated else "==", right)

    def outline(self, expr: ir.Expr, variables: Sequence[ir.Var]) -> Code:
        name, variables = self.global_name("part"), [v for v in variables if v.name[0] != "@"]
        with self.function():
            head = Line(f"def {call(name, *map(self.variable, variables))}:")
            body = [*self.shared([expr], variables), Line(f"return {self.code(expr)}")]
            self.helpers.append([head, *indented(body)])
        return call(name, *map(self.variable, variables))

    def shared(self, roots: Iterable[ir.Expr], params: Sequence[ir.Var]) -> list[Line]:
        """Assign to locals whatever is used more than once, and needs only the parameters."""
        counts: Counter[ir.Expr] = Counter()
        order = []

        def visit(expr: ir.Expr) -> None:
            if is_constant(expr) or not children(expr) or isinstance(expr, terms.Axis):
                return
            is_part = isinstance(expr, ir.Comprehension)
            counts[expr] += not is_part and getattr(expr, "function", "") not in _NEVER_NAMED
            if counts[expr] <= 1:
                for part in _printed_parts(expr):
                    visit(part)
                order.append(expr)

        for root in roots:
            visit(root)
        lines = []
        for expr in order:
            free = (var for var in free_variables(expr) if var.name[0] != "@")
            if counts[expr] > 1 and set(free) <= set(params):
                lines.append(self.named(expr, _wish(expr)))
        return lines

    def named(self, expr: ir.Expr, wish: str) -> Line:
        code = self.code(expr)
        self.scope.locals[expr] = name = self.local(f"the_{wish}" if wish in self.names else wish)
        return Line(f"{name} = {code}", expr.span)

    def _is_nameable(self, expr: ir.Expr) -> bool:
        return True

    def _code(self, expr: ir.Expr) -> Code:
        match expr:
            case ir.Equal() | ir.Not(operand=ir.Equal()):
                named = isinstance(expr, ir.Not) and self.scope.locals.get(expr.operand)
                return Code(f"~{named}", Binds.SIGN) if named else super()._code(expr)
            case ir.Not():
                return Code(f"~{self.code(expr.operand).within(Binds.ATOM)}", Binds.SIGN)
            case ir.And() | ir.Or():
                parts = (self.code(operand).within(Binds.SIGN) for operand in expr.operands)
                return Code((" & " if isinstance(expr, ir.And) else " | ").join(parts), Binds.AND)
            case ir.If():
                return call("where", *map(self.code, children(expr)), *_value_axes(expr))
            case ir.Case():
                return self._case(expr)
        return self.special(expr)

    def special(self, expr: ir.Expr) -> Code:
        match expr:
            case ir.Const():
                return self.constant(expr)
            case ir.Var(name=name) if name.startswith("@"):
                return Code(f"{TENSORS[self.backend]}.{name[1:]}")
            case ir.Var():
                return Code(self.variable(expr))
            case ir.Read(family=key) | ir.Apply(function=key):
                return call(self.names[key], *map(self.code, expr.args))
            case ir.Builtin():
                return self._builtin(expr)
            case ir.Lookup():
                return call(self.table(expr), *map(self.code, expr.args))
            case ir.Origin():
                self.origins[expr.function] = name = self.names[self.program.origins[expr.function]]
                return call(name, self.code(expr.of))
            case ir.Collection():
                return Code(f"[{', '.join(str(self.code(item)) for item in expr.items)}]")
            case ir.Objects() | ir.Range():
                return Code(self.axis(expr))
            case ir.Aggregate(of=ir.Comprehension(element=element, bindings=bindings)):
                names = ", ".join(self.variable(binding.var) for binding in bindings)
                axes = (self.code(binding.source) for binding in bindings)
                return call(expr.op, f"lambda {names}: {self.code(element)}", *axes)
        raise AssertionError(expr)

    def axis(self, axis: terms.Axis) -> str:
        if axis not in self.axes:
            of = terms.element_type(axis)
            if isinstance(axis, ir.Objects) or of == ir.BOOLEAN:
                self.axes[axis] = self.global_name(f"all_{of}")
            else:
                ends = "_to_".join(str(end).replace("-", "minus_") for end in terms.ends(axis))
                noun = "times" if of == ir.TIMESTEP else "numbers"
                self.axes[axis] = self.global_name(f"{noun}_{ends}")
        return self.axes[axis]

    def table(self, lookup: ir.Lookup) -> str:
        table, types = lookup.table, [*(arg.type for arg in lookup.args), lookup.type]
        return self.rows(table.name, table, types, table.results, table.default)

    def rows(
        self,
        wish: str,
        identity: object,
        types: Sequence[ir.Type],
        rows: Mapping[Row, Any] | Sequence[Row],
        default: ir.Value = None,
    ) -> str:
        """The name of a table. `types` are those of its arguments, and then of its values."""
        if identity not in self._tables:
            self._tables[identity] = name = self.global_name(wish.upper())
            spell = self._spelled if len(rows) <= MAX_SPELLED_ROWS else self._plain
            keys = (", ".join(map(spell, types, row)) for row in rows)
            keys = (key if len(types) == 2 else f"({key})" for key in keys)
            if isinstance(rows, Mapping):
                values = (spell(types[-1], value) for value in rows.values())
                items, brackets = map("{}: {}".format, keys, values), "{}"
            else:
                items, brackets = map(str, keys), "[]"
            more = "" if default is None else f", otherwise={spell(types[-1], default)}"
            opening, closing = f"{name} = Rows({brackets[0]}", f"{brackets[1]}{more})"
            lines = literal(opening, items, closing)
            short = f"{opening}{lines[1].strip(' ,')}{closing}" if len(lines) == 3 else ""
            self.data.append([short] if 0 < len(short) <= 100 else lines)
        return self._tables[identity]

    def _spelled(self, of: ir.Type, value: ir.Value) -> str:
        is_object = isinstance(of, ir.ObjectType)
        return self.constant(ir.Const(of, value)).text if is_object else self._plain(of, value)

    def _plain(self, of: ir.Type, value: ir.Value) -> str:
        match value:
            case None:
                return "NULL"
            case ir.Matrix():
                return repr(value.tolist())
            case str():
                return str(self.strings.setdefault(value, len(self.strings)))
        return number(float(value)).text if of == ir.REAL else str(value)

    def constant(self, const: ir.Const) -> Code:
        match const.value:
            case int(slot) if isinstance(const.type, ir.ObjectType):
                declared = self.program.types[const.type.name]
                if slot >= declared.size or declared.locate(slot)[0].names:
                    return Code(str(slot))
                symbols, index = declared.locate(slot)
                key = const.type, symbols
                name = self.constants[key] = self.names.name(key, symbols.name)
                return Code(name if symbols.count is None else f"{name}[{index}]")
            case ir.Matrix() as value if value.rows * value.columns > MAX_INLINE_CELLS:
                if value not in self._tables:
                    self._tables[value] = name = self.global_name("MATRIX")
                    self.data.append(
                        literal(f"{name} = np.array([", map(repr, value.tolist()), "])")
                    )
                return call("real", self._tables[value])
            case ir.Matrix() as value:
                return call("real", value.tolist())
            case str(text) if const.type == ir.STRING:
                self._plain(const.type, text)
                return call("STRINGS.index", quoted(text))
            case str(message):
                return Code(quoted(message))
            case None | bool() as value:
                return Code(self._plain(ir.BOOLEAN, value))
            case value:
                return number(float(value) if const.type == ir.REAL else value)

    def _builtin(self, expr: ir.Builtin) -> Code:
        name, args = expr.function[1:], expr.args
        if expr.function == "@when":
            return Code(f"when={self.code(args[0])}")
        if expr.function.startswith("@"):
            return call(name, *map(self.code, args))
        if expr.function.startswith("."):
            return call(f"{self.code(args[0])}.{name}", *map(self.code, args[1:]))
        if FUNCTIONS[expr.function].operator:
            return self.operation(expr)
        return infix(self.code(args[0]), "/", self.code(args[1]))

    def _case(self, expr: ir.Case) -> Code:
        def several(parts: Sequence[ir.Expr]) -> str:
            codes = ", ".join(str(self.code(part)) for part in parts)
            return codes if len(parts) == 1 else f"({codes})"

        arms = ", ".join(f"{several(arm.keys)}: {self.code(arm.result)}" for arm in expr.arms)
        rest = [] if _ends_in_default(expr) else [f"otherwise={self.code(expr.default)}"]
        return call("case", several(expr.subjects), f"{{{arms}}}", *rest, *_value_axes(expr))


def _ends_in_default(case: ir.Case) -> bool:
    return case.default == case.arms[-1].result


def _printed_parts(expr: ir.Expr) -> Sequence[ir.Expr]:
    parts = children(expr)
    return parts[:-1] if isinstance(expr, ir.Case) and _ends_in_default(expr) else parts


def _value_axes(choice: ir.If | ir.Case) -> list[str]:
    """The axes of one value, which its test lacks."""
    types = {part.type for part in children(choice)[1:]}
    if not types.isdisjoint(ir.MATRICES):
        return ["axes=2"]
    return ["axes=1"] * any(isinstance(of, ir.ListType) for of in types)


def _wish(expr: ir.Expr) -> str:
    match expr:
        case ir.Read(family=key) | ir.Apply(function=key) | ir.Origin(function=key):
            return snake_case(key.split("(")[0]).replace("#", "n_")
        case ir.Var():
            return expr.name.split(":")[0]
        case ir.Equal(right=ir.Const(value=None | 0 as value)):
            return f"{_wish(expr.left)}_is_{'null' if value is None else 'zero'}"
        case ir.Aggregate(op="exists"):
            return "some"
        case ir.Builtin(function="prev" | "subtract_time"):
            return "before"
    if isinstance(expr.type, ir.ListType):
        return "values"
    return "test" if expr.type == ir.BOOLEAN else snake_case(str(expr.type))

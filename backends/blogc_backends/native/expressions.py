"""Expressions for the native target.

Functions take and return words. Inside one, a Real is a float and a set is the address of a list,
which whoever reads it must release. A matrix is an address, and its word is its canonical copy.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from blogc import ir
from blogc.analysis import objects
from blogc.analysis.nulls import negation
from blogc.analysis.plan import Plan
from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Span
from blogc.ir.walk import free_variables
from blogc.runtime.native.layout import NULL
from blogc_backends.layout import Line, identifiers, indented
from blogc_backends.names import quoted
from blogc_backends.native.calls import Calls
from blogc_backends.native.storage import Storage
from blogc_backends.printer import Binds, Code, Printer, call, infix, number

MAX_ORIGIN_STATEMENTS = 63
IN_ROW = "w[row + "  # how the name of a variable starts if it stands for a constant in a row


def header(name: str, params: Sequence[str]) -> Line:
    return Line(f"def {name}({', '.join(['w: Words', *(f'{p}: int' for p in params)])}) -> int:")


class NativeExpressions(Printer):
    def __init__(self, plan: Plan, reserved: set[str]) -> None:
        super().__init__(plan, reserved)
        self.storage = Storage(self.program)
        self.calls = Calls(self)
        self._helper_names: dict[object, str] = {}

    def variable(self, var: ir.Var) -> str:
        return var.name if var.name.startswith(IN_ROW) else super().variable(var)

    def word(self, expr: ir.Expr) -> Code:
        """What stands for a value as a key: equal values have equal words."""
        loose = expr.type in ir.MATRICES and not isinstance(expr, ir.Const)
        return call("blobs.canonical", "w", self.code(expr)) if loose else self.passed(expr)

    def passed(self, expr: ir.Expr) -> Code:
        """What stands for a value as an argument or a result."""
        if isinstance(expr, ir.Const) and (expr.value is None or expr.type == ir.REAL):
            return Code("NULL") if expr.value is None else number(self.storage.word(expr))
        code = self.code(expr)
        if isinstance(expr.type, ir.SetType):
            return call("sets.canonical", "w", code)
        if expr.type != ir.REAL:
            return code
        if code.binds == Binds.ATOM and code.text.startswith("as_real("):
            return Code(code.text[len("as_real(") : -1])
        return call("sets.real_key", code)

    def typed(self, word: Code, of: ir.Type) -> Code:
        return call("as_real", word) if of == ir.REAL else word

    def compare(self, equal: ir.Equal, *, negated: bool) -> Code:
        left, right = self.passed(equal.left), self.passed(equal.right)
        if equal.left.type in ir.MATRICES and right.text != "NULL":
            same = call("blobs.equal", "w", left, right)
            return Code(f"not {same}", Binds.NOT) if negated else same
        return infix(left, "!=" if negated else "==", right)

    def apart(self, wish: str, expr: ir.Expr, body: Callable[[], list[Line]]) -> Code:
        """A call of a function of its own for an expression."""
        return self._helper(wish, object(), free_variables(expr), body)

    def outline(self, expr: ir.Expr, variables: Sequence[ir.Var]) -> Code:
        def body() -> list[Line]:
            is_set = isinstance(expr.type, ir.SetType)
            return [Line(f"return {self.code(expr) if is_set else self.passed(expr)}", expr.span)]

        return self.typed(self._helper("part", object(), variables, body), expr.type)

    def stands_apart(self, expr: ir.Expr) -> bool:
        listed = isinstance(expr, ir.Collection | ir.Range | ir.Comprehension)
        is_row = isinstance(expr, ir.Builtin) and expr.function == "row"
        return is_row or (listed and not isinstance(expr.type, ir.TupleType))

    def special(self, expr: ir.Expr) -> Code:
        match expr:
            case ir.Const(value=None):
                return self.typed(Code("NULL"), expr.type)
            case ir.Const(from_data=True):
                return Code(self.storage.parameter(self.storage.word(expr)))
            case ir.Const(type=ir.REAL, value=float(value)) if value - value == 0:
                return number(value)
            case ir.Const():
                return self.typed(number(self.storage.word(expr)), expr.type)
            case ir.Var():
                return self.typed(Code(self.variable(expr)), expr.type)
            case ir.Read(family=key) | ir.Apply(function=key):
                keyed = isinstance(expr, ir.Read) or key in self.plan.recursive
                args = map(self.word if keyed else self.passed, expr.args)
                return self.typed(call(self.names[key], "w", *args), expr.type)
            case ir.Builtin():
                return self.calls.builtin(expr)
            case ir.Foreign():
                return self.calls.foreign(expr)
            case ir.Lookup():
                return self._from_data(expr)
            case ir.Pick():
                if (count := self.count(expr.of)) is not None:
                    return call("sets.counted", count, self.code(expr.index))
                return call("sets.pick", "w", self.code(expr.of), self.code(expr.index))
            case ir.Position():
                return self._position(expr)
            case ir.Origin():
                return self.typed(self._origin(expr), expr.type)
            case ir.Case():
                return self.typed(self._lookup(expr), expr.type)
            case ir.Collection(type=ir.TupleType()):
                code = Code("memory.EMPTY")
                for item in expr.items:
                    code = call("memory.pair", "w", code, self.word(item))
                return code
            case ir.Objects():
                return self._listing(expr)
            case ir.Collection() | ir.Range() | ir.Comprehension():
                return self.apart("items", expr, lambda: self._list(expr))
            case ir.Aggregate():
                return self._aggregate(expr)
            case ir.Fail():
                raising = [Line(f"raise ValueError({quoted(expr.message)})")]
                return self.typed(
                    self._helper("_fail", expr.message, (), lambda: raising), expr.type
                )
            case _:
                raise AssertionError(expr)

    def count(self, source: ir.Expr) -> Code | None:
        """The size of a set whose elements are 0, 1, 2..., or None if it is not such a set."""
        if not isinstance(source, ir.Objects) or source.pins:
            return None
        if not objects.is_numbered(self.program, objects.listing(source)[0].of):
            return None
        size = ir.Aggregate(ir.INTEGER, "size", source)
        return self.code(objects.count_without_listing(self.program, size))

    def rest(self, among: ir.Expr) -> tuple[Code, Code] | None:
        """For `{x for T x : x != a & x != b}` with numbered objects: their count, and a list of
        those left out. As in a loop, `b` is evaluated only if some object is not `a`."""
        if (found := objects.exclusions(among)) is None or (count := self.count(found[0])) is None:
            return None

        def body() -> list[Line]:
            lines = [f"count = {self.count(found[0])}", "found = sets.new_list(w)"]
            for excluded in found[1]:
                lines.append("if sets.length(w, found) < count:")
                lines.append(f"    found = sets.exclude(w, found, {self.word(excluded)}, count)")
            return [Line(text, among.span) for text in (*lines, "return found")]

        return count, self.apart("excluded", among, body)

    def _helper(
        self, wish: str, key: object, variables: Sequence[ir.Var], body: Callable[[], list[Line]]
    ) -> Code:
        """A call of a function of `variables`, which is defined once for each key."""
        if key not in self._helper_names:
            private = "_" * wish.startswith("_")  # its faults are placed at its caller
            self._helper_names[key] = name = private + self.global_name(wish)
            with self.function():
                self.helpers.append([header(name, self._parameters(variables)), *indented(body())])
        return call(self._helper_names[key], "w", *self._parameters(variables))

    def _parameters(self, variables: Sequence[ir.Var]) -> list[str]:
        names = ("row" if var.name.startswith(IN_ROW) else self.variable(var) for var in variables)
        return list(dict.fromkeys(names))

    def _position(self, expr: ir.Position) -> Code:
        if not self.program.number_statements(expr.of.type):
            return self.code(expr.of)
        return call("sets.position", self.code(expr.of), self._distinct(expr.of.type))

    def _distinct(self, of: ir.Type) -> Code:
        """How many distinct objects a type has."""
        declared = self.program.types[str(of)]
        return self.code(ir.Const(ir.INTEGER, declared.size, from_data=declared.from_data))

    def _origin_statements(self, of: ir.Type) -> list[ir.Family]:
        statements = [s for s in self.program.number_statements(of) if s.origins]
        if len(statements) > MAX_ORIGIN_STATEMENTS:
            message = f"too many number statements for {of}: the limit is {MAX_ORIGIN_STATEMENTS}"
            raise ModelError(Diagnostic(message, statements[-1].span))
        return statements

    def _origin(self, expr: ir.Origin) -> Code:
        origin = self.program.origins[expr.function]
        name = self.names[origin]
        if origin not in self._helper_names:
            self._helper_names[origin] = name
            lines = []
            for place, statement in enumerate(self._origin_statements(origin.of), 1):
                if origin.key in statement.origins:
                    back = statement.origins[::-1].index(origin.key)
                    lines.append(Line(f"if made >> STATEMENT_SHIFT == {place}:"))
                    lines += indented([Line(f"return sets.origin(w, made, {back})")])
            self.helpers.append([header(name, ["made"]), *indented([*lines, Line("return NULL")])])
        return call(name, "w", self.code(expr.of))

    def _lookup(self, case: ir.Case) -> Code:
        word = self.storage.word
        results = {(*map(word, arm.keys),): word(arm.result) for arm in case.arms}  # type: ignore[arg-type]
        table = self.storage.nested_map(results, self.storage.table)
        return self._look_up(str(table), case.subjects, self.word(case.default))

    def _from_data(self, lookup: ir.Lookup) -> Code:
        table, is_set = lookup.table, isinstance(lookup.type, ir.SetType)
        if not lookup.args:
            word = Code(self.storage.parameter(self.storage.datum(table.results[()])))
            return self.typed(word, lookup.type)
        default = self.storage.table([0]) if is_set else self.word(ir.Const(ir.NULL, table.default))
        found = self._look_up(self.storage.lookup(table), lookup.args, Code(str(default)))
        return call("sets.copied", "w", found) if is_set else self.typed(found, lookup.type)

    def _look_up(self, table: str, keys: Sequence[ir.Expr], default: Code) -> Code:
        code = Code(table)
        *firsts, last = keys
        for subject in firsts:
            code = call(
                "tables.look_up", "w", code, self.word(subject), self.storage.table([0, NULL])
            )
        return call("tables.look_up", "w", code, self.word(last), default)

    def _aggregate(self, expr: ir.Aggregate) -> Code:
        of = expr.of
        if isinstance(of, ir.Comprehension) and expr.op in ("any", "all", "size"):
            return self.apart(f"{expr.op}_of", of, lambda: self._scan(expr.op, of))
        items, real = self.code(of), expr.type == ir.REAL
        match expr.op:
            case "sum":
                return call("sets.real_total" if real else "sets.total", "w", items)
            case "min" | "max":
                return self.typed(
                    call("sets.extreme", "w", items, real, expr.op == "max"), expr.type
                )
            case "median" | "mode":
                return self.typed(call(f"sets.{expr.op}", "w", items, real), expr.type)
            case _:
                return self.typed(call(f"sets.{expr.op}", "w", items), expr.type)

    def _scan(self, op: str, of: ir.Comprehension) -> list[Line]:
        """`any`, `all` or `size`, without making the list."""
        release = Line("w[SCRATCH_TOP] = mark")
        condition, step = of.condition, [Line("found += 1")]
        if op != "size":
            wanted = of.element if op == "any" else negation(of.element)
            tests = (wanted,) if condition == objects.TRUE else (condition, wanted)
            condition = ir.And(ir.BOOLEAN, tests, span=_span(of.element, of))
            step = [release, Line(f"return {int(op == 'any')}")]
        start = [Line("mark = w[SCRATCH_TOP]"), Line(f"found = {int(op == 'all')}")]
        return [
            *start,
            *self.loops(of.bindings, condition, step.copy),
            release,
            Line("return found"),
        ]

    def _list(self, expr: ir.Expr) -> list[Line]:
        def add(item: ir.Expr, how: str = "append") -> list[Line]:
            return [Line(f"found = sets.{how}(w, found, {self.word(item)})", _span(item, expr))]

        if isinstance(expr, ir.Collection):
            how = "include" if isinstance(expr.type, ir.SetType) else "append"
            lines = [line for item in expr.items for line in add(item, how)]
        elif isinstance(expr, ir.Comprehension):
            lines = self.loops(expr.bindings, expr.condition, lambda: add(expr.element))
        else:
            var = ir.Var(ir.INTEGER, "i:range")
            lines = self.loops([ir.Binding(var, expr)], objects.TRUE, lambda: add(var))
        return [Line("found = sets.new_list(w)", expr.span), *lines, Line("return found")]

    def loops(
        self, bindings: Sequence[ir.Binding], condition: ir.Expr, body: Callable[[], list[Line]]
    ) -> list[Line]:
        if not bindings:
            if condition == objects.TRUE:
                return body()
            return [Line(f"if {self.test(condition)}:", condition.span), *indented(body())]
        name, source = self.variable(bindings[0].var), bindings[0].source
        fetch = []
        if (count := self.count(source)) is not None:
            start = [f"for {name} in range(sets.listed(w, {count})):"]
        elif isinstance(source, ir.Range):
            low = self.local("low")
            end = call("sets.span", "w", low, self.code(source.high))
            start = [f"{low} = {self.code(source.low)}", f"for {name} in range({low}, {end}):"]
        else:
            items, at = self.local("items"), self.local("at")
            start = [
                f"{items} = {self.code(source)}",
                f"for {at} in range({items}, sets.end(w, {items})):",
            ]
            fetch = [f"    {name} = w[{at}]"]
        inner = self.loops(bindings[1:], condition, body)
        if name in identifiers(inner):
            start += fetch
        return [*(Line(text, source.span) for text in start), *indented(inner)]

    def _listing(self, expr: ir.Objects) -> Code:
        wanted, values = objects.listing(expr)
        lineage = objects.lineage(self.program, wanted)
        params = objects.parameters(self.program, wanted)

        def body() -> list[Line]:
            return self._generations(wanted, lineage) if lineage else self._made(wanted, {})

        self._helper(f"_all_{wanted.of}", wanted, params, body)
        return call(self._helper_names[wanted], "w", *map(self.word, values))

    def _made(self, wanted: objects.Listing, listed: dict[ir.Type, ir.Expr]) -> list[Line]:
        lines = [Line("found = sets.new_list(w)")]
        if objects.distinct_count(self.program, wanted):
            named = self._distinct(wanted.of)
            lines.append(Line(f"found = sets.append_run(w, found, 0, {named})"))
        for source in objects.sources(self.program, wanted, listed):
            first = str(self._distinct(wanted.of))
            if source.statement.origins:
                place = self._origin_statements(wanted.of).index(source.statement) + 1
                cell = self.storage.address(
                    source.statement, [str(self.word(a)) for a in source.count.args]
                )
                first = f"sets.first_made({place}, {cell})"
            run = [Line(f"found = sets.append_run(w, found, {first}, {self.code(source.count)})")]
            lines += self.loops(source.bindings, objects.TRUE, run.copy)
        return [*lines, Line("return found")]

    def _generations(self, wanted: objects.Listing, lineage: list[ir.ObjectType]) -> list[Line]:
        """List the entwined types again and again, each from the last lists, until none grows."""
        lists = [ir.Var(ir.SetType(of), f"all_{of}:") for of in lineage]
        listed: dict[ir.Type, ir.Expr] = dict(zip(lineage, lists, strict=True))
        names = [self.variable(var) for var in lists]
        size = " + ".join(f"sets.length(w, {name})" for name in names)
        step = [Line(f"mark_size = {size}")]
        for of, name in zip(lineage, names, strict=True):
            made = objects.Listing(of)
            grown = self._helper(f"_grow_{of}", of, lists, lambda: self._made(made, listed))  # noqa: B023
            step.append(Line(f"{name} = {grown}"))
        result = names[lineage.index(wanted.of)]
        step += [
            Line(f"if {size} == mark_size:"),
            Line(f"    return sets.adopt(w, {result}, mark)"),
        ]
        return [
            Line("mark = w[SCRATCH_TOP]"),
            *(Line(f"{name} = sets.new_list(w)") for name in names),
            Line("for _ in range(limits.MAX_GENERATIONS):"),
            *indented(step),
            Line("raise RecursionError(limits.TOO_MANY_GENERATIONS)"),
        ]


def _span(part: ir.Expr, whole: ir.Expr) -> Span:
    return whole.span if part.span is NOWHERE else part.span

"""The one printer of Python from lowered IR. A target adds how values and draws are written."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum

from blogc import ir
from blogc.analysis.cases import decision_tree
from blogc.analysis.nulls import negation
from blogc.analysis.plan import Plan
from blogc.ir.walk import children, free_variables, leaves, walk
from blogc.library.functions import FUNCTIONS
from blogc_backends.layout import Line, indented
from blogc_backends.names import Names, snake_case

MAX_NESTING = 40  # Python allows 200 brackets; a deeper expression gets a function of its own
LOOKUP_ARMS = 5  # a case with this many constant results is a table, not tests
_SHARED = ir.Read | ir.Apply | ir.Aggregate | ir.Origin


class Binds(IntEnum):
    """How tightly an expression holds together."""

    CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, ATOM = range(9)


_OPERATORS = {"+": Binds.SUM, "-": Binds.SUM, "*": Binds.PRODUCT, "/": Binds.PRODUCT}


@dataclass(frozen=True, slots=True)
class Code:
    text: str
    binds: Binds = Binds.ATOM

    def __str__(self) -> str:
        return self.text

    def within(self, least: int) -> str:
        return self.text if self.binds >= least else f"({self.text})"


def call(function: str, *args: object) -> Code:
    return Code(f"{function}({', '.join(map(str, args))})")


def infix(left: Code, operator: str, right: Code) -> Code:
    binds = _OPERATORS.get(operator, Binds.COMPARISON)
    first = left.within(binds + (binds == Binds.COMPARISON))
    return Code(f"{first} {operator} {right.within(binds + 1)}", binds)


def number(value: float) -> Code:
    text = repr(value) if value - value == 0 else f'float("{value}")'
    return Code(text, Binds.SIGN if text.startswith("-") else Binds.ATOM)


def is_lookup(case: ir.Case) -> bool:
    results = (*(arm.result for arm in case.arms), case.default)
    return len(case.arms) >= LOOKUP_ARMS and all(isinstance(r, ir.Const) for r in results)


def _without_branch(expr: ir.Expr) -> ir.Expr:
    """`test` in place of `if test then true else false`."""
    match expr:
        case ir.If(then=ir.Const(value=True), orelse=ir.Const(value=False)):
            return expr.test
        case ir.If(then=ir.Const(value=False), orelse=ir.Const(value=True)):
            return negation(expr.test)
    return expr


@dataclass(slots=True)
class Scope:
    """The function being printed."""

    names: Names
    repeats: Counter[ir.Expr] = field(default_factory=Counter)
    locals: dict[ir.Expr, str] = field(default_factory=dict)
    nesting: int = 0


Leaf = Callable[[ir.Expr], list[Line]]


class Printer(ABC):
    def __init__(self, plan: Plan, reserved: set[str]) -> None:
        self.plan, self.program = plan, plan.program
        self.names = Names(reserved)
        self.scope = Scope(Names(outer=self.names))
        self.helpers: list[list[Line]] = []
        """Functions that printing has found a need for."""
        self._locals_used: set[str] = set()
        definitions = [*self.program.functions.values(), *self.program.families.values()]
        for definition in sorted(definitions, key=lambda d: d.name.startswith("#")):
            self.names.name(definition.key, definition.key.replace("#", "number_").rstrip(")"))
        for origin in self.program.origins.values():
            self.names.name(origin, origin.key.rstrip(")"))

    @abstractmethod
    def special(self, expr: ir.Expr) -> Code:
        """Any node that `code` does not print itself."""

    @abstractmethod
    def compare(self, equal: ir.Equal, *, negated: bool) -> Code: ...

    @abstractmethod
    def outline(self, expr: ir.Expr, variables: Sequence[ir.Var]) -> Code:
        """Make a function of an expression, and call it."""

    def stands_apart(self, expr: ir.Expr) -> bool:
        """Whether `special` prints it as a function of its own, which sees no locals."""
        return False

    def site_name(self, family: ir.Family) -> str:
        """Its key, unless it is the only number statement of its type."""
        alone = family.makes is not None and len(self.program.number_statements(family.makes)) == 1
        return family.name if alone else family.key

    def global_name(self, wish: str) -> str:
        """A name for a helper, which no local variable hides."""
        while (name := self.names.fresh(wish)) in self._locals_used:
            pass
        return name

    def local(self, wish: str) -> str:
        self._locals_used.add(name := self.scope.names.fresh(wish))
        return name

    def variable(self, var: ir.Var) -> str:
        self._locals_used.add(name := self.scope.names.name(var, var.name.split(":")[0]))
        return name

    @contextmanager
    def function(self, body: ir.Expr | None = None) -> Iterator[None]:
        outer, self.scope = self.scope, Scope(Names(outer=self.names))
        if body is not None:
            self.scope.repeats.update(node for node in walk(body) if isinstance(node, _SHARED))
        yield
        self.scope = outer

    def code(self, expr: ir.Expr) -> Code:
        scope = self.scope
        if scope.locals and self._is_nameable(expr) and expr in scope.locals:
            return Code(scope.locals[expr])
        if scope.nesting >= MAX_NESTING and children(expr):
            return self.outline(expr, free_variables(expr))
        scope.nesting += 1
        code = self._code(expr)
        scope.nesting -= 1
        return code

    def test(self, expr: ir.Expr) -> Code:
        """A Boolean of which only the truth matters."""
        return self.code(expr)

    def _code(self, expr: ir.Expr) -> Code:
        match expr:
            case ir.Equal():
                return self._equality(expr, negated=False)
            case ir.Not(operand=ir.Equal() as equal):
                return self._equality(equal, negated=True)
            case ir.Not(operand=ir.And(operands=(only,)) | ir.Or(operands=(only,))):
                return self.code(ir.Not(ir.BOOLEAN, only, span=expr.span))
            case ir.Not():
                return Code(f"not {self.test(expr.operand).within(Binds.NOT)}", Binds.NOT)
            case ir.And(operands=(only,)) | ir.Or(operands=(only,)):
                return self.code(only)
            case ir.And() | ir.Or():
                word, binds = (
                    (" and ", Binds.AND) if isinstance(expr, ir.And) else (" or ", Binds.OR)
                )
                parts = (self.code(operand) for operand in expr.operands)
                texts = (str(p) if p.binds == binds else p.within(Binds.NOT) for p in parts)
                return Code(word.join(texts), binds)
            case ir.If() if (simple := _without_branch(expr)) is not expr:
                return self.code(simple)
            case ir.If():
                then, test = (
                    self.code(expr.then).within(Binds.OR),
                    self.test(expr.test).within(Binds.OR),
                )
                return Code(f"{then} if {test} else {self.code(expr.orelse)}", Binds.CONDITIONAL)
            case ir.Case() if not is_lookup(expr):
                return self.code(decision_tree(self.program, expr))
            case _:
                return self.special(expr)

    def _equality(self, equal: ir.Equal, *, negated: bool) -> Code:
        """With no constant on the left, where Python warns about `2 is None`."""
        left, right = equal.left, equal.right
        if isinstance(left, ir.Const) and isinstance(right, ir.Const):
            return self.code(ir.Const(ir.BOOLEAN, (left.value == right.value) != negated))
        if isinstance(left, ir.Const):
            equal = replace(equal, left=right, right=left)
        return self.compare(equal, negated=negated)

    def operation(self, builtin: ir.Builtin) -> Code:
        """A built-in function by its Python operator."""
        operator = FUNCTIONS[builtin.function].operator
        first, *rest = map(self.code, builtin.args)
        if operator.isalpha():
            return call(operator, first)
        if rest or " " in operator:
            return infix(first, operator.split()[0], rest[0] if rest else Code(operator.split()[1]))
        return Code(f"-{first.within(Binds.ATOM)}", Binds.SIGN)

    def tree(self, expr: ir.Expr, leaf: Leaf, *, draws_return: bool = True) -> list[Line]:
        """Statements for a tree of `If` and `Case`. Each leaf returns, except perhaps a draw."""
        outer = self.scope.locals
        self.scope.locals = dict(outer)
        lines: list[Line] = []
        while True:
            if isinstance(expr, ir.Case) and not is_lookup(expr):
                lines += self._name_subjects(expr)
                expr = decision_tree(self.program, expr)
            if not isinstance(expr := _without_branch(expr), ir.If):
                lines += self.name_repeats(expr, expr) + leaf(expr)
                break
            lines += self.name_repeats(expr.test, expr)
            lines.append(Line(f"if {self.test(expr.test)}:", expr.test.span))
            lines += indented(self.tree(expr.then, leaf, draws_return=draws_return))
            if draws_return or not any(isinstance(each, ir.Draw) for each in leaves(expr.then)):
                expr = expr.orelse
                continue
            rest = self.tree(expr.orelse, leaf, draws_return=False)
            heads = [line.text for line in rest if not line.text.startswith(" ")]
            if heads[0].startswith("if ") and all(head.startswith("el") for head in heads[1:]):
                lines += [Line(f"el{rest[0].text}", rest[0].span), *rest[1:]]
            else:
                lines += [Line("else:"), *indented(rest)]
            break
        self.scope.locals = outer
        return lines

    def name_repeats(self, expr: ir.Expr, future: ir.Expr) -> list[Line]:
        """Assign to locals whatever `expr` is sure to evaluate and `future` uses again."""
        lines = []
        for part in self._surely_evaluated(expr):
            if self.scope.repeats[part] > 1 and part not in self.scope.locals:
                uses = (node for node in self._unnamed(future) if node == part)
                if next(uses, None) and next(uses, None):
                    lines.append(self._name(part))
        return lines

    def _name_subjects(self, case: ir.Case) -> list[Line]:
        lines = []
        for subject in case.subjects:
            lines += self.name_repeats(subject, case)
            tested_once = subject.type == ir.BOOLEAN and len(case.subjects) == 1
            if self._is_nameable(subject) and subject not in self.scope.locals and not tested_once:
                lines.append(self._name(subject))
        return lines

    def _name(self, expr: ir.Expr) -> Line:
        key = getattr(expr, "family", None) or getattr(expr, "function", getattr(expr, "op", "key"))
        code = self.code(expr)
        wish = snake_case(str(key).split("(")[0]).replace("#", "n_")
        taken = wish in self.scope.names
        self.scope.locals[expr] = name = self.local(f"the_{wish}" if taken else wish)
        return Line(f"{name} = {code}", expr.span)

    def _is_nameable(self, expr: ir.Expr) -> bool:
        return isinstance(expr, _SHARED | ir.Position) or (
            isinstance(expr, ir.Builtin) and not any(isinstance(a, ir.Builtin) for a in expr.args)
        )

    def _unnamed(self, expr: ir.Expr) -> Iterator[ir.Expr]:
        stack = [expr]
        while stack:
            node = stack.pop()
            if self.stands_apart(node) or (self._is_nameable(node) and node in self.scope.locals):
                continue
            if isinstance(node, _SHARED):
                yield node
            stack += reversed(children(node))

    def _surely_evaluated(self, expr: ir.Expr) -> list[ir.Expr]:
        """Inmost first."""
        found: list[ir.Expr] = []
        stack = [expr]
        while stack:
            match node := stack.pop():
                case _ if self.stands_apart(node):
                    pass
                case ir.And() | ir.Or() | ir.If() | ir.Comprehension() | ir.Case():
                    stack += children(node)[:1]
                case _:
                    found += [node] * isinstance(node, _SHARED)
                    stack += children(node)
        return found[::-1]

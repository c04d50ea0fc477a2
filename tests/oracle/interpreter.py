"""Evaluates the IR in one partial world."""

import itertools
from dataclasses import dataclass, field, replace
from functools import partial

from blogc import ir

from .distributions import law_of
from .errors import Cycle, Fault, Unsupported
from .functions import aggregate, builtin
from .values import Bag, Generated


@dataclass
class World:
    values: dict = field(default_factory=dict)
    prior: float = 1.0
    likelihood: float = 1.0
    densities: int = 0

    @property
    def weight(self):
        return self.prior * self.likelihood


class Split(Exception):
    """Evaluation needs a variable that the world lacks."""

    def __init__(self, variable, law, convert):
        self.variable, self.law, self.convert = variable, law, convert


class Impossible(Exception):
    """The world gives an observed value no mass."""


_UNSEEN = object()


class Run:
    """One attempt to evaluate in a partial world, to which it adds what needs no choice."""

    def __init__(self, program, world):
        self.program = program
        self.world = replace(world, values=dict(world.values))
        self.active = set()

    def fits(self, observation, row):
        return all(self._holds(observation, scope) for scope in self._cases(observation, row))

    def _cases(self, observation, row):
        scopes = self._scopes(observation.bindings, row)
        return (scope for scope in scopes if self.value(observation.condition, scope))

    def _holds(self, observation, scope):
        """A variable that the observation is the first to meet takes the seen value."""
        if sides := _sides(observation):
            read, other = sides[0]
            args = self.arguments(read.args, scope)
            seen = self.value(other, scope)
            return self.variable(read.family, args, seen) == seen
        return self.value(observation.left, scope) == self.value(observation.right, scope)

    def variable(self, key, args, seen=_UNSEEN):
        if None in args:
            return None
        variable = (key, args)
        if variable not in self.world.values:
            if variable in self.active:
                raise Cycle(variable)
            self.active.add(variable)
            try:
                self.world.values[variable] = self._instantiate(variable, seen)
            finally:
                self.active.remove(variable)
        return self.world.values[variable]

    def _instantiate(self, variable, seen):
        family = self.program.families[variable[0]]
        scope = _scope(family, variable[1])
        convert = partial(_store, family)
        leaf = self.leaf(family.body, scope)
        if not isinstance(leaf, ir.Draw):
            return convert(self.value(leaf, scope))
        args = self.values(leaf.args, scope)
        if leaf.distribution == "UniformChoice" and len(args) == 2:
            args = (Bag(item for item in args[0] if item not in args[1]),)
        law = law_of(leaf.distribution, args)
        if seen is _UNSEEN and law.listable:
            raise Split(variable, law, convert)
        if seen is _UNSEEN:
            seen = self._observed(variable)
        mass = law.mass(seen, convert)
        if mass == 0:
            raise Impossible
        self.world.likelihood *= mass
        self.world.densities += law.continuous
        return seen

    def _observed(self, variable):
        """The value that the evidence gives to a variable whose values cannot be listed."""
        for observation in self.program.observations:
            for read, other in _sides(observation):
                rows = rows_of(observation) if read.family == variable[0] else ()
                for scope in (scope for row in rows for scope in self._cases(observation, row)):
                    try:
                        if self.values(read.args, scope) == variable[1]:
                            return self.value(other, scope)
                    except Cycle as error:
                        raise Unsupported(f"{variable} is not observed directly") from error
        raise Unsupported(f"{variable} is continuous and not observed")

    def leaf(self, expr, scope):
        """The branch that a tree of `If` and `Case` takes."""
        while isinstance(expr, ir.If | ir.Case):
            if isinstance(expr, ir.Case):
                keys = self.values(expr.subjects, scope)
                arms = (a.result for a in expr.arms if self.values(a.keys, scope) == keys)
                expr = next(arms, expr.default)
            elif (test := self.value(expr.test, scope)) is None:
                expr = ir.Const(expr.type, None)
            else:
                expr = expr.then if test else expr.orelse
        return expr

    def values(self, exprs, scope):
        return tuple([self.value(expr, scope) for expr in exprs])

    def arguments(self, exprs, scope):
        """A null argument settles a call, so whether the others meet their faults is left open."""
        found, faults = [], []
        for expr in exprs:
            try:
                found.append(self.value(expr, scope))
            except Fault as fault:
                faults.append(fault)
        if faults and None in found:
            raise Unsupported("one argument is null, and another has a fault")
        if faults:
            raise faults[0]
        return tuple(found)

    def value(self, expr, scope):
        match expr:
            case ir.Const():
                return expr.value
            case ir.Var():
                return scope[expr.name]
            case ir.Read():
                return self.variable(expr.family, self.arguments(expr.args, scope))
            case ir.Apply():
                function = self.program.functions[expr.function]
                args = self.arguments(expr.args, scope)
                return None if None in args else self.value(function.body, _scope(function, args))
            case ir.Builtin():
                return builtin(expr.function, self.arguments(expr.args, scope))
            case ir.Lookup():
                found = expr.table.results.get(self.values(expr.args, scope), expr.table.default)
                return Bag(found) if isinstance(expr.type, ir.SetType) else found
            case ir.Position():
                of = self.value(expr.of, scope)
                return None if isinstance(of, Generated) else of
            case ir.Origin():
                of = self.value(expr.of, scope)
                return dict(of.origins).get(expr.function) if isinstance(of, Generated) else None
            case ir.Equal():
                return self.value(expr.left, scope) == self.value(expr.right, scope)
            case ir.Not():
                return not self.value(expr.operand, scope)
            case ir.And():
                return all(self.value(operand, scope) for operand in expr.operands)
            case ir.Or():
                return any(self.value(operand, scope) for operand in expr.operands)
            case ir.If() | ir.Case():
                return self.value(self.leaf(expr, scope), scope)
            case ir.Collection():
                items = self.values(expr.items, scope)
                return Bag(set(items)) if isinstance(expr.type, ir.SetType) else items
            case ir.Range() | ir.Objects() | ir.Comprehension():
                return Bag(self.elements(expr, scope))
            case ir.Aggregate():
                return aggregate(expr.op, self.elements(expr.of, scope))
            case ir.Fail():
                raise Fault(expr.message)
        raise NotImplementedError(expr)

    def elements(self, expr, scope):
        """The elements of a set, lazily where it is a comprehension."""
        match expr:
            case ir.Range():
                low, high = self.values((expr.low, expr.high), scope)
                return () if None in (low, high) else range(low, high + 1)
            case ir.Objects():
                pins = {pin.origin: self.value(pin.value, scope) for pin in expr.pins}
                return self._objects(expr.type.element, pins, self._everything)
            case ir.Comprehension():
                scopes = self._scopes(expr.bindings, scope)
                return (
                    self.value(expr.element, s) for s in scopes if self.value(expr.condition, s)
                )
        return self.value(expr, scope)

    def _scopes(self, bindings, scope):
        if not bindings:
            yield scope
            return
        for item in self.elements(bindings[0].source, scope):
            yield from self._scopes(bindings[1:], {**scope, bindings[0].var.name: item})

    def _objects(self, of, pins, domain):
        """The objects that match the pins. `domain` lists the values of an unpinned origin."""
        needed = {key for key, value in pins.items() if value is not None}
        found = [] if needed else list(range(self.program.types[of.name].size))
        for statement in self.program.number_statements(of):
            if pins.keys() & set(statement.origins) != needed:
                continue
            origins = zip(statement.origins, statement.params, strict=True)
            choices = [[pins[key]] if key in pins else domain(p.type) for key, p in origins]
            for args in itertools.product(*choices):
                history = tuple(zip(statement.origins, args, strict=True))
                count = self.variable(statement.key, args)
                found += (Generated(of.name, history, index + 1) for index in range(count))
        return found

    def _everything(self, root):
        """All values of a type. Types may generate each other, so this is a least fixed point."""
        known = {}

        def domain(of):
            if of is ir.BOOLEAN:
                return [True, False]
            if not isinstance(of, ir.ObjectType):
                raise Unsupported(f"there are infinitely many values of type {of}")
            return known.setdefault(of, [])

        domain(root)
        before = None
        while known != before:
            before = dict(known)
            for of in before:
                known[of] = self._objects(of, {}, domain)
        return domain(root)


def rows_of(observation):
    """A scope for each row. An observation without rows holds once."""
    names = [column.name for column in observation.columns]
    rows = observation.rows.values if observation.rows else [()]
    return [dict(zip(names, row, strict=True)) for row in rows]


def _sides(observation):
    """The ways to see an observation as a random variable and its value."""
    pairs = (observation.left, observation.right), (observation.right, observation.left)
    return [(read, other) for read, other in pairs if isinstance(read, ir.Read)]


def _scope(definition, args):
    return {param.name: arg for param, arg in zip(definition.params, args, strict=True)}


def _store(family, value):
    """A body's result as the value of a variable."""
    if family.type is ir.BOOLEAN:
        return bool(value)
    if value is None:
        return 0 if family.makes else None
    if family.makes and value < 0:
        raise Fault("a negative number of objects")
    return float(value) if family.type is ir.REAL else value

"""Exact answers by brute force, to hold the samplers to.

It interprets the IR directly, and takes nothing from blogc's library or runtime. A partial world
is evaluated until it needs a variable that it lacks, and then split on that variable's values.
A world whose prior probability falls below `negligible` is dropped, which ends unbounded counts.
"""

import itertools
import math
import operator
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache, partial

from scipy import stats

from blogc import ir


@dataclass(frozen=True)
class Exact:
    probs: list[dict[str, float]]
    """For each query, the posterior probability of each spelled value."""
    evidence: float
    """The probability, or the density, of the evidence."""


class Cycle(Exception):
    """A variable was needed during its own evaluation."""


class Unsupported(Exception):
    """The model has a continuous variable that is not observed."""


class Fault(Exception):
    """Some world meets an error of the model, or none fits the evidence."""


def exact(program, negligible=1e-14):
    worlds = [World()]
    for observation in program.observations:
        for row in _rows(observation):
            fits = partial(Run.fits, observation=observation, row=row)
            worlds = [w for w, fitted in _explore(program, worlds, fits, negligible) if fitted]
    if not worlds:
        raise Fault("no world fits the evidence")
    fewest = min(world.densities for world in worlds)  # a point mass outweighs any density
    worlds = [world for world in worlds if world.densities == fewest]
    evidence = math.fsum(world.weight for world in worlds)
    probs = []
    for query in program.queries:
        masses = defaultdict(float)
        answer = partial(Run.value, expr=query.expr, scope={})
        for world, value in _explore(program, worlds, answer, negligible):
            masses[spell(program, query.expr.type, value)] += world.weight / evidence
        probs.append(dict(masses))
    return Exact(probs, evidence)


def _explore(program, worlds, task, negligible):
    """Each least extension of `worlds` in which `task` can finish, with its result."""
    pending = list(worlds)
    while pending:
        run = Run(program, pending.pop())
        try:
            result = task(run)
        except Split as split:
            world = run.world
            for value, mass in split.law.outcomes(negligible / world.prior):
                values = {**world.values, split.variable: split.convert(value)}
                pending.append(replace(world, values=values, prior=world.prior * mass))
        except Impossible:
            continue
        else:
            yield run.world, result


# Values. A distinct object is its position, a list or tuple is a tuple, and null is None.


@dataclass(frozen=True)
class Generated:
    type: str
    origins: tuple  # pairs of an origin function's key and its value
    index: int


class Bag(tuple):
    """A multiset, sorted so that equal bags are equal tuples."""

    def __new__(cls, items):
        return super().__new__(cls, sorted(items, key=_rank))


def _rank(value):
    if isinstance(value, Generated):
        return 2, _rank(value.origins), value.index
    if isinstance(value, tuple):
        return 1, tuple(map(_rank, value))
    if isinstance(value, bool):
        return 0, not value
    return (3,) if value is None else (0, value)


def spell(program, of, value):
    if value is None:
        return "null"
    if isinstance(value, Generated):
        origins = [(program.origins[key], origin) for key, origin in value.origins]
        parts = [f"({f.name}, {spell(program, f.type, origin)})" for f, origin in origins]
        return f"({', '.join([value.type, *parts, str(value.index)])})"
    match of:
        case ir.ObjectType():
            return program.types[of.name].spell(value)
        case ir.SetType() | ir.ListType():
            items = ", ".join(spell(program, of.element, item) for item in value)
            return f"{{{items}}}" if isinstance(of, ir.SetType) else f"[{items}]"
        case ir.TupleType():
            return f"({', '.join(map(partial(spell, program), of.parts, value))})"
        case ir.BOOLEAN:
            return "true" if value else "false"
        case ir.TIMESTEP:
            return f"@{value}"
        case ir.REAL:
            return repr(float(value))
        case _:
            return '"null"' if value == "null" else str(value)


# Evaluation.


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
            args = self.values(read.args, scope)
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
            self.world.values[variable] = self._instantiate(variable, seen)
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
        law = _law(leaf.distribution, args)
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
                rows = _rows(observation) if read.family == variable[0] else ()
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

    def value(self, expr, scope):
        match expr:
            case ir.Const():
                return expr.value
            case ir.Var():
                return scope[expr.name]
            case ir.Read():
                return self.variable(expr.family, self.values(expr.args, scope))
            case ir.Apply():
                function, args = (
                    self.program.functions[expr.function],
                    self.values(expr.args, scope),
                )
                return None if None in args else self.value(function.body, _scope(function, args))
            case ir.Builtin():
                return _builtin(expr.function, self.values(expr.args, scope))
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
                return _aggregate(expr.op, self.elements(expr.of, scope))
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


def _rows(observation):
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
    return float(value) if family.type is ir.REAL else value


def _aggregate(op, items):
    if op in ("any", "all"):
        return any(items) if op == "any" else all(items)
    items = list(items)
    if op == "size":
        return len(items)
    if op == "only":
        if len(items) > 1:
            raise Fault("the set has several elements")
        return items[0] if items else None
    if op in ("mean", "median", "mode"):
        return None if not items or None in items else _average(op, sorted(items, key=_order))
    if op != "sum" and not items:
        raise Fault(f"{op} of an empty set")
    return None if None in items else {"sum": math.fsum, "min": min, "max": max}[op](items)


def _order(value):
    return _rank(value) if isinstance(value, Generated) else (0, value)


def _average(op, ordered):
    if op == "mean":
        return statistics.fmean(ordered)
    if op == "mode":
        return statistics.mode(ordered)  # the first of the commonest
    real = isinstance(ordered[0], float)
    return statistics.median(ordered) if real else ordered[(len(ordered) - 1) // 2]


# Built-in functions.


def _quotient(a, b):
    return math.trunc(Fraction(a, b))


def _remainder(a, b):
    return a - b * _quotient(a, b)


def _natural(n):
    return n if n >= 0 else None


_ORDERS = {"less": operator.lt, "greater": operator.gt}
_ORDERS |= {"at_most": operator.le, "at_least": operator.ge}
_FUNCTIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negate": operator.neg,
    "abs": abs,
    "quotient": _quotient,
    "remainder": _remainder,
    "divide_time": lambda a, b: _natural(_quotient(a, b)),
    "divide": lambda a, b: a / b if b or not a else a * math.copysign(math.inf, b),
    "modulo": math.fmod,
    "power": math.pow,
    "prev": lambda t: _natural(t - 1),
    "pred": lambda n: _natural(n - 1),
    "next": lambda t: t + 1,
    "succ": lambda n: n + 1,
    "non_negative_part": lambda n: max(n, 0),
    "round": lambda x: math.floor(x + 0.5),
    "log": lambda x: math.log(x) if x else -math.inf,
    "is_empty": lambda text: text == "",
    "time_to_integer": int,
    "boolean_to_integer": int,
    "truncate": int,
    "to_real": float,
    "to_natural": _natural,
    "to_time": _natural,
}
_FUNCTIONS |= {
    name: getattr(math, name)
    for name in ("exp", "sqrt", "sin", "cos", "tan", "atan2", "floor", "ceil")
}


def _builtin(key, args):
    stem = key if key in _FUNCTIONS else key.removesuffix("_real").removesuffix("_time")
    if stem in _ORDERS:
        return None not in args and _ORDERS[stem](*args)
    if None in args:
        return None
    try:
        result = _FUNCTIONS[stem](*args)
    except (ArithmeticError, ValueError) as error:
        raise Fault(f"{key}{args}: {error}") from error
    return _natural(result) if key == f"{stem}_time" else result


# Distributions.


class Finite:
    listable, continuous = True, False

    def __init__(self, pairs):
        self.weights = Counter()
        for value, weight in pairs:
            if weight is None or not 0 <= weight < math.inf:
                raise Fault(f"a weight of {weight}")
            self.weights[value] += weight
        self.total = math.fsum(self.weights.values())
        if self.total == 0:
            raise Fault("all weights are zero")

    def outcomes(self, least):
        masses = ((value, weight / self.total) for value, weight in self.weights.items())
        return [(value, mass) for value, mass in masses if mass > least]

    def mass(self, seen, convert):
        return sum(w for value, w in self.weights.items() if convert(value) == seen) / self.total


class Count:
    """A distribution on the integers from `low` up, by its mass and survival functions."""

    listable, continuous = True, False

    def __init__(self, pmf, sf, low=0):
        self.pmf, self.sf, self.low = lru_cache(None)(pmf), lru_cache(None)(sf), low

    def outcomes(self, least):
        for k in itertools.count(self.low):
            if self.pmf(k) > least:
                yield k, float(self.pmf(k))
            if self.sf(k) <= least:
                return

    def mass(self, seen, convert):
        return 0.0 if seen is None or seen != int(seen) else float(self.pmf(int(seen)))


class Density:
    listable = False

    def __init__(self, pdf, continuous=True):
        self.pdf, self.continuous = lru_cache(None)(pdf), continuous

    def mass(self, seen, convert):
        return 0.0 if seen is None and self.continuous else float(self.pdf(seen))


def _checked(law):
    if math.isnan(law.support()[0]):
        raise Fault(f"invalid parameters for {law.dist.name}: {law.args} {law.kwds}")
    return law


def _count(law):
    return Count(law.pmf, law.sf, int(_checked(law).support()[0]))


def _bounded_geometric(alpha, bound):
    return Finite([*((k, (1 - alpha) * alpha**k) for k in range(bound)), (bound, alpha**bound)])


def _rounded_log_normal(median, variance):
    law = _checked(stats.lognorm(math.sqrt(variance), scale=median))
    return Count(lambda k: law.sf(k - 0.5) - law.sf(k + 0.5), lambda k: law.sf(k + 0.5))


def _truncated_gaussian(mean, variance, low, high):
    sd = math.sqrt(variance)
    return stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)


_DISCRETE = {
    "Categorical": lambda values, weights: Finite(zip(values, weights, strict=True)),
    "UniformChoice": lambda items: Finite((item, 1) for item in items or [None]),
    "BooleanDistrib": lambda p: Finite([(1, p), (0, 1 - p)]),
    "Bernoulli": lambda p: Finite([(1, p), (0, 1 - p)]),
    "Binomial": lambda n, p: _count(stats.binom(n, p)),
    "Poisson": lambda mean: _count(stats.poisson(mean)),
    "Geometric": lambda p: _count(stats.nbinom(1, p)),
    "NegativeBinomial": lambda r, p: _count(stats.nbinom(r, p)),
    "UniformInt": lambda low, high: _count(stats.randint(low, high + 1)),
    "BoundedGeometric": _bounded_geometric,
    "RoundedLogNormal": _rounded_log_normal,
}
_CONTINUOUS = {
    "UniformReal": lambda low, high: stats.uniform(low, math.nextafter(high - low, 0)),  # half open
    "Gaussian": lambda mean, variance: stats.norm(mean, math.sqrt(variance)),
    "TruncatedGauss": _truncated_gaussian,
    "Laplace": stats.laplace,
    "Exponential": lambda rate: stats.expon(scale=1 / rate),
    "Gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "InvGamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "Beta": stats.beta,
}


def _law(name, args):
    # True equals 1 and 1.0, so the cache must also see how the arguments are written.
    return _cached_law(name, args, repr(args))


@lru_cache(maxsize=4096)
def _cached_law(name, args, _written):
    if None in args:
        raise Fault(f"{name} has a null parameter")
    if name == "DontCare":
        return Density(lambda _: 1.0, continuous=False)
    try:
        if name in _DISCRETE:
            return _DISCRETE[name](*args)
        return Density(_checked(_CONTINUOUS[name](*args)).pdf)
    except (ArithmeticError, ValueError) as error:
        raise Fault(f"invalid parameters for {name}: {args}") from error

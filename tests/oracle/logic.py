"""Exact answers for a function-free LPAD, from the well-founded model of every world.

It reads no text and takes nothing from blogc. Each clause is grounded over all the constants, and
each test becomes an atom of its own, which leaves a normal program. An atom's value is an integer
with a bit for each world.
"""

import itertools
import math
import operator
from dataclasses import dataclass

import numpy as np

from .errors import TooLarge

MOST_WORLDS = 40_000
RELATIONS = {"=:=": operator.eq, ">=": operator.ge, "<": operator.lt}


@dataclass(frozen=True)
class Atom:
    """An argument that begins with a capital is a variable."""

    name: str
    args: tuple = ()

    def at(self, values):
        return Atom(self.name, tuple(values.get(arg, arg) for arg in self.args))

    def __str__(self):
        return f"{self.name}({','.join(self.args)})" if self.args else self.name


@dataclass(frozen=True)
class Differ:
    left: str
    right: str


@dataclass(frozen=True)
class Not:
    """That the goals hold for no values of the `local` variables."""

    goals: tuple
    local: tuple = ()


@dataclass(frozen=True)
class Or:
    left: tuple
    right: tuple


@dataclass(frozen=True)
class If:
    test: tuple
    local: tuple
    then: tuple
    otherwise: tuple


@dataclass(frozen=True)
class Count:
    """Compares with `bound` the number of `distinct` answers, or else of the facts that hold."""

    variable: str
    atom: Atom
    relation: str
    bound: int
    distinct: bool


@dataclass(frozen=True)
class Clause:
    heads: tuple
    chances: tuple
    """Empty if it is certain."""
    body: tuple
    variables: tuple
    """All but the local ones."""


@dataclass(frozen=True)
class Lpad:
    constants: tuple
    clauses: tuple
    queries: tuple = ()
    evidence: tuple = ()
    """Pairs of an atom and whether it holds, as are the `actions`."""
    actions: tuple = ()


@dataclass(frozen=True)
class Truth:
    probs: dict
    """Given the evidence, of every instance of every query, by its text."""
    evidence: float
    sound: bool
    """No atom is undefined in any world."""
    answerable: bool
    """The evidence is defined in every world, and the queries wherever it holds."""


@dataclass(frozen=True)
class Rule:
    head: object
    needs: tuple = ()
    denies: tuple = ()
    choice: tuple | None = None
    """A ground clause, and the place of this head in it."""


class _Grounding:
    def __init__(self, lpad):
        self.constants, self.rules, self._names = lpad.constants, [], itertools.count()
        self.facts = {}
        """For each atom, one of its own for each clause that gives it."""
        done = dict(lpad.actions)
        self._counts = []
        for atom in (atom for atom, holds in lpad.actions if holds):
            self._give(atom, (), None)
        for number, clause in enumerate(lpad.clauses):
            for values in self.assignments(clause.variables):
                body, name = self._all(clause.body, values), (number, *values.values())
                for place, head in enumerate(head.at(values) for head in clause.heads):
                    if head not in done:
                        self._give(head, (body,), (name, place) if clause.chances else None)
        for own, count, values in self._counts:
            self._count(own, count, values)

    def assignments(self, variables):
        for values in itertools.product(self.constants, repeat=len(variables)):
            yield dict(zip(variables, values, strict=True))

    def _give(self, head, needs, choice):
        own = next(self._names)
        self.facts.setdefault(head, []).append(own)
        self.rules += [Rule(own, needs, (), choice), Rule(head, (own,))]

    def _all(self, goals, values, local=()):
        own = next(self._names)
        for more in self.assignments(local):
            self.rules.append(Rule(own, tuple(self._one(goal, values | more) for goal in goals)))
        return own

    def _one(self, goal, values):
        own = next(self._names)
        match goal:
            case Atom():
                return goal.at(values)
            case Differ(left, right):
                self.rules += [Rule(own)] * (values.get(left, left) != values.get(right, right))
            case Not(goals, local):
                self.rules.append(Rule(own, (), (self._all(goals, values, local),)))
            case Or(left, right):
                for goals in (left, right):
                    self.rules.append(Rule(own, (self._all(goals, values),)))
            case If(test, local, then, otherwise):
                test = self._all(test, values, local)
                then, otherwise = self._all(then, values), self._all(otherwise, values)
                self.rules += [Rule(own, (test, then)), Rule(own, (otherwise,), (test,))]
            case Count():
                self._counts.append((own, goal, values))
        return own

    def _count(self, own, count, values):
        atoms = [count.atom.at(values | more) for more in self.assignments([count.variable])]
        if not count.distinct:
            atoms = [fact for atom in atoms for fact in self.facts.get(atom, ())]
        for size in range(len(atoms) + 1):
            if RELATIONS[count.relation](size, count.bound):
                for some in itertools.combinations(atoms, size):
                    self.rules.append(Rule(own, some, tuple(set(atoms) - set(some))))


def _least(rules, masks, against):
    """The least model, where an atom is denied in the worlds in which `against` lacks it."""
    model, changed = {}, True
    while changed:
        changed = False
        for rule, worlds in zip(rules, masks, strict=True):
            for atom in rule.needs:
                worlds &= model.get(atom, 0)
            for atom in rule.denies:
                worlds &= ~against.get(atom, 0)
            if worlds & ~model.get(rule.head, 0):
                model[rule.head], changed = worlds | model.get(rule.head, 0), True
    return model


class Worlds:
    """The well-founded models of a normal program. `chances` gives those of a choice's places."""

    def __init__(self, rules, chances):
        reachable = _least(rules, [1] * len(rules), {})
        rules = [rule for rule in rules if all(atom in reachable for atom in rule.needs)]
        having = self._list({r.choice[0]: chances(r.choice[0]) for r in rules if r.choice})
        masks, self.true, before = [having[rule.choice] for rule in rules], {}, None
        while self.true != before:  # the alternating fixed point
            self.possible = _least(rules, masks, self.true)
            before, self.true = self.true, _least(rules, masks, self.possible)

    def _list(self, laws):
        """The worlds in which each choice has each place."""
        laws = {
            name: [*law, 1 - sum(law)][: len(law) + _leaves_mass(law)] for name, law in laws.items()
        }
        if (count := math.prod(map(len, laws.values()))) > MOST_WORLDS:
            raise TooLarge
        self.every, self._weights, rest = (1 << count) - 1, np.ones(count), np.arange(count)
        having = {None: self.every}
        for name, law in laws.items():
            rest, places = np.divmod(rest, len(law))
            self._weights *= np.array(law)[places]
            for place in range(len(law)):
                bits = np.packbits(places == place, bitorder="little")
                having[name, place] = int.from_bytes(bits.tobytes(), "little")
        return having

    def mass(self, worlds):
        count = len(self._weights)
        octets = np.frombuffer(worlds.to_bytes(count // 8 + 1, "little"), np.uint8)
        return float(self._weights[np.unpackbits(octets, bitorder="little")[:count] > 0].sum())


def _leaves_mass(law):
    return sum(law) < 1 - 1e-9


def exact(lpad):
    grounding = _Grounding(lpad)
    worlds = Worlds(grounding.rules, lambda name: lpad.clauses[name[0]].chances)
    true, possible, mass = worlds.true, worlds.possible, worlds.mass
    fit = may_fit = worlds.every
    for atom, holds in lpad.evidence:
        fit &= true.get(atom, 0) if holds else ~possible.get(atom, 0)
        may_fit &= possible.get(atom, 0) if holds else ~true.get(atom, 0)
    asked = [
        query.at(values)
        for query in lpad.queries
        for values in grounding.assignments([arg for arg in query.args if arg[0].isupper()])
    ]
    defined = not any(fit & possible.get(atom, 0) & ~true.get(atom, 0) for atom in asked)
    probs = {str(atom): mass(fit & true.get(atom, 0)) / (mass(fit) or 1) for atom in asked}
    return Truth(probs, mass(fit), true == possible, defined and fit == may_fit)

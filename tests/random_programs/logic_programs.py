"""Random function-free LPADs, as structures for the oracle and as text for blogc.

Predicates lie in layers. A clause calls its own layer, which makes cycles, and those below it, and
counts the answers only of those below. A variable is bound before a test or a choice needs it.
"""

import itertools
import random
from dataclasses import dataclass, replace

from oracle import TooLarge
from oracle.logic import RELATIONS, Atom, Clause, Count, Differ, If, Lpad, Not, Or, Truth, exact

CHANCES = [(0.2,), (0.5,), (0.7,), (0.9,), (0.3, 0.5), (0.4, 0.6), (0.2, 0.3, 0.4)]
COIN = "coin"
"""A probabilistic fact with a variable, which must be bound when it is called."""


@dataclass(frozen=True)
class LogicCase:
    text: str
    actions: list
    """Goals for `evidence`."""
    truth: Truth


class _Writer:
    def __init__(self, rng):
        self.rng, self.names = rng, (f"X{number}" for number in itertools.count())
        self.constants = ("a", "b", "c")[: rng.choice([2, 2, 3])]
        self.arities = {COIN: 1, "f": 0, "g": 1, "e": rng.choice([1, 2, 2])}
        self.layers = [["f", "g", "e"]]
        for names in (["p", "q", "r"], ["s", "t"])[: rng.randint(1, 2)]:
            self.layers.append(names[: rng.randint(1, 3)])
            self.arities |= {name: rng.choice([0, 0, 1, 1, 2]) for name in self.layers[-1]}
        self.looping = rng.choice([0.2, 0.5, 0.8])
        self.knotting = rng.choice([0, 0, 0.1, 0.4])
        self.is_random = self.is_base = False
        """Of the clause in hand. A base calls only the layers below, so that it can hold."""

    def atom(self, name, bound=(), new=None):
        """It may have variables that are `bound`, and others that it adds to `new`."""
        args = []
        for _ in range(self.arities[name]):
            if new is not None and name != COIN and len(new) < 3 and self.rng.random() < 0.55:
                new.append(next(self.names))
                args.append(new[-1])
            else:
                known = [*bound, *(new or ())] if name != COIN else bound
                is_variable = known and self.rng.random() < 0.85
                args.append(self.rng.choice(known if is_variable else self.constants))
        return Atom(name, tuple(args))

    def callee(self, layer, tested):
        if not self.is_base and self.rng.random() < (self.knotting if tested else self.looping):
            return self.rng.choice(self.layers[layer])
        return self.rng.choice([COIN, *itertools.chain(*self.layers[:layer])])

    def goals(self, layer, bound, depth, *, tested=False, new=None):
        goals = []
        for _ in range(self.rng.choice([1, 1, 2] if depth or self.is_base else [1, 2, 2, 3])):
            if self.rng.random() < (0.55 if goals else 0.8) or depth > 1:
                goals.append(self.atom(self.callee(layer, tested), bound, new))
            else:
                goals.append(self.control(layer, [*bound, *(new or ())], depth + 1, tested, new))
        return tuple(goals)

    def control(self, layer, bound, depth, tested, new):
        kind = self.rng.choice(["not", "not", "not", "or", "if", "count", "differ"])
        if self.is_random and depth > 1 and kind in ("if", "count"):
            kind = "not"  # a variable that only one alternative binds would split the choice
        local = []
        if kind == "differ" and bound:
            return Differ(self.rng.choice(bound), self.rng.choice([*bound, *self.constants]))
        if kind == "count":
            below = itertools.chain(*self.layers[:layer])
            name = self.rng.choice([name for name in below if self.arities[name]])
            variable, atom = next(self.names), self.atom(name, bound)
            atom = Atom(name, (*atom.args[1:], variable)[:: self.rng.choice([1, -1])])
            distinct = name not in self.layers[0] or self.rng.random() < 0.3
            relation = self.rng.choice([*RELATIONS])
            return Count(variable, atom, relation, self.rng.randint(1, 2), distinct)
        if kind in ("not", "differ"):
            return Not(self.goals(layer, bound, depth, tested=True, new=local), tuple(local))
        left, right = (self.goals(layer, bound, depth, tested=tested) for _ in range(2))
        if kind == "if":
            is_open = self.rng.random() < 0.7 and not self.knotting  # a cycle has no first answer
            test = self.goals(layer, bound, depth, tested=True, new=local if is_open else None)
            return If(test, tuple(local), left, right)
        binders = [self.callee(layer, tested) for _ in range(2)]
        if new is not None and all(name != COIN and self.arities[name] for name in binders):
            new.append(next(self.names))
            first, second = (Atom(n, (*self.atom(n, bound).args[1:], new[-1])) for n in binders)
            left, right = (first, *left[1:]), (second, *right[1:])
        return Or(left, right)

    def clause(self, name, layer, is_base):
        variables, self.is_base = [], is_base
        self.is_random = self.rng.random() < (0.3 if layer else 0.8)
        chances = self.rng.choice(CHANCES) if self.is_random else ()
        body = self.goals(layer, [], 0, new=variables) if layer else ()
        names = [name, *(self.rng.choice(self.layers[layer]) for _ in chances[1:])]
        heads = tuple(self.atom(own, variables) for own in names)
        return Clause(heads, chances, body, tuple(variables))

    def guarded_knot(self, layer):
        """A cycle through negation that no one world has."""
        first, second = (self.atom(self.rng.choice(self.layers[layer])) for _ in range(2))
        guard = self.atom(self.rng.choice([COIN, "f"]))
        bodies = [(guard, Not((second,))), (Not((guard,)), Not((first,)))]
        return [
            Clause((head,), (), body[:: self.rng.choice([1, -1])], ())
            for head, body in zip((first, second), bodies, strict=True)
        ]

    def program(self):
        rng = self.rng
        clauses = [Clause((Atom(COIN, ("X",)),), (0.6,), (), ("X",))]
        for layer, names in enumerate(self.layers):
            for name in names:
                count = rng.randint(2, 3) if layer else 1 + self.arities[name]
                clauses += [self.clause(name, layer, not at) for at in range(count)]
            if layer and rng.random() < 0.2:
                clauses += self.guarded_knot(layer)
        rng.shuffle(clauses)
        every = [*itertools.chain(*self.layers)]
        derived = every[len(self.layers[0]) :]
        queries = [
            self.atom(name, new=[] if rng.random() < 0.7 else None)
            for name in rng.sample(derived, rng.randint(1, len(derived)))
        ]
        queries.append(self.atom(rng.choice(self.layers[0]), new=[]))

        def literals(count):
            names = (rng.choice(every + derived) for _ in range(count))
            return tuple({self.atom(name): rng.random() < 0.55 for name in names}.items())

        evidence, actions = literals(rng.choice([0, 1, 2, 3])), literals(rng.choice([0, 0, 0, 1]))
        return Lpad(self.constants, tuple(clauses), tuple(queries), evidence, actions)


def _goals(goals):
    return ", ".join(map(_goal, goals))


def _goal(goal):
    match goal:
        case Differ(left, right):
            return f"{left} \\= {right}"
        case Not(goals):
            return f"\\+ ({_goals(goals)})"
        case Or(left, right):
            return f"({_goals(left)} ; {_goals(right)})"
        case If(test, _, then, otherwise):
            return f"({_goals(test)} -> {_goals(then)} ; {_goals(otherwise)})"
        case Count(x, atom, relation, bound, distinct):
            listed = f"sort(L{x}, S{x}), length(S{x}, N{x})" if distinct else f"length(L{x}, N{x})"
            return f"findall({x}, {atom}, L{x}), {listed}, N{x} {relation} {bound}"
    return str(goal)


def spell(lpad, *, problog):
    lines = []
    for clause in lpad.clauses:
        pairs = zip(clause.heads, clause.chances, strict=False)
        heads = "; ".join(f"{p}::{head}" if problog else f"{head}:{p}" for head, p in pairs)
        neck = " :- " if clause.body else ""
        lines.append(f"{heads or clause.heads[0]}{neck}{_goals(clause.body)}.")
    if not problog:
        lines = [":- use_module(library(mcintyre)).", ":- mc.", ":- begin_lpad.", *lines]
        lines.append(":- end_lpad.")
    lines += [f"evidence({atom}, {str(holds).lower()})." for atom, holds in lpad.evidence]
    return "\n".join([*lines, *(f"query({query})." for query in lpad.queries), ""])


def logic_case(seed):
    """One with an uncertain derived answer. Few have impossible evidence."""
    rng = random.Random(seed)
    while True:
        lpad = _Writer(rng).program()
        try:
            truth = exact(lpad)
            while not truth.evidence and lpad.evidence and rng.random() < 0.97:
                truth = exact(lpad := replace(lpad, evidence=lpad.evidence[1:]))
        except TooLarge:
            continue
        doubts = [text for text, p in truth.probs.items() if 1e-9 < p < 1 - 1e-9]
        if any(text[0] not in "fge" for text in doubts) or rng.random() < 0.1:
            denial = {True: "", False: "\\+ "}
            actions = [f"do({denial[holds]}{atom})" for atom, holds in lpad.actions]
            return LogicCase(spell(lpad, problog=rng.random() < 0.5), actions, truth)

"""A logic program's answers without noise: from each world that the resolver can draw, and from
each world of its ground circuit. Both give the joint masses, and the mass of the evidence."""

import itertools
import math

from oracle import TooLarge
from oracle.logic import Rule, Worlds

from blogc.exact import ImpossibleEvidence, compile_exact
from blogc.ground.soundness import check_negation
from blogc.ir.circuit import Both, Either, Negation, Outcome
from blogc.logic.grounder import ground
from blogc.logic.sampling import Sampling
from blogc.logic.traces import Trace

MOST_STEPS = 200_000


class Odometer:
    """Dice that go through every sequence of finite choices."""

    def __init__(self):
        self._script, self._at, self.chance = [], 0, 1.0

    def draw(self, law):
        if self._at == len(self._script):
            self._script.append([place for place, p in enumerate(law.params) if p > 0])
        place = self._script[self._at][0]
        self._at, self.chance = self._at + 1, self.chance * law.params[place]
        return place

    def advance(self):
        assert self._at == len(self._script), "the same choices led to another proof"
        while self._script and len(self._script[-1]) == 1:
            self._script.pop()
        if self._script:
            self._script[-1].pop(0)
        self._at, self.chance = 0, 1.0
        return bool(self._script)


def resolved(model, most=math.inf):
    """Raises `TooLarge` after the `most` worlds."""

    def job(inquiry, asked):
        question, dice, worlds = inquiry.question, Odometer(), []
        for count in itertools.count():
            if count > most:
                raise TooLarge
            trace = Trace(dice)
            rows = range(len(question.evidence))
            trace.run(Sampling(inquiry.machine, trace), question, rows, question.asks)
            if trace.answers is not None:
                worlds.append((dice.chance * math.exp(trace.log_weight), trace.answers))
            if not dice.advance():
                break
        seen = [{} for _ in question.asks]
        for _, answers in worlds:
            for own, answer in zip(seen, answers, strict=True):
                own |= answer if isinstance(answer, dict) else {}
        masses = {
            reading.text: sum(p for p, answers in worlds if reading.of(answers[reading.ask]))
            for reading in asked.readings([[*own.values()] for own in seen])
        }
        return masses, sum(p for p, _ in worlds)

    return model._inquire(job)


def circuit_of(model):
    def job(inquiry, asked):
        found = ground(inquiry.machine, inquiry.question, MOST_STEPS)
        readings = asked.readings([[term for term, _ in own] for own in found.solutions])
        return found.circuit(readings)

    return model._inquire(job)


def grounded(model):
    circuit, rules = circuit_of(model), []
    nodes = circuit.nodes
    check_negation(circuit)
    for ref, node in enumerate(nodes):
        match node:
            case Both(parts):
                rules.append(Rule(ref, parts))
            case Either(parts):
                rules += [Rule(ref, (part,)) for part in parts]
            case Negation(part):
                rules.append(Rule(ref, denies=(part,)))
            case Outcome(selection, place):
                rules.append(Rule(ref, choice=(selection, place)))
    worlds = Worlds(rules, lambda ref: [nodes[chance].value for chance in nodes[ref].chances])
    fit = worlds.every
    for ref, _ in circuit.evidence:
        fit &= worlds.true.get(ref, 0)
    masses = {q.text: worlds.mass(fit & worlds.true.get(q.condition, 0)) for q in circuit.queries}
    return masses, worlds.mass(fit)


def solved(model, engine):
    circuit = circuit_of(model)
    try:
        solution = compile_exact(circuit, engine=engine).solve()
    except ImpossibleEvidence:
        return {}, 0.0
    evidence = math.exp(solution.log_evidence)
    pairs = zip(circuit.queries, solution.probabilities, strict=True)
    return {query.text: p * evidence for query, p in pairs}, evidence

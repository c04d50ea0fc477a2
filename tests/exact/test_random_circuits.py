"""Each function of the exact layer against brute force. `BLOGC_CIRCUITS` makes a longer run."""

import itertools
import math
import os
import random
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from exact_worlds import KINDS, Worlds, selections
from numpy.testing import assert_allclose

from blogc.exact import (
    ImpossibleEvidence,
    best_decisions,
    compile_exact,
    conflict,
    dot,
    equations,
    forms,
    most_probable,
    recovery,
)
from blogc.exact.diagrams import Diagrams
from blogc.ground.unsound import Unsound
from blogc.ir.circuit import Negation

COUNT = int(os.environ.get("BLOGC_CIRCUITS", 40))
each_kind = pytest.mark.parametrize("kind", KINDS)
each_engine = pytest.mark.parametrize("engine", ["elimination", "diagrams"])


@cache
def cases(kind):
    circuits = map(kind, range(COUNT * (3 if kind is KINDS[0] else 1)))
    return [(circuit, Worlds(circuit)) for circuit in circuits]


def sound_cases(kind, step=1):
    return [(seed, *case) for seed, case in enumerate(cases(kind)) if case[1].sound][::step]


def assert_solves(compiled, worlds, observed=None, chances=None):
    masses = worlds.masses.copy()
    for place, holds in (observed or {}).items():
        masses *= worlds.asked[place] == holds
    if not masses.any():
        with pytest.raises(ImpossibleEvidence):
            compiled.solve(observed or {}, chances or {})
        return
    solution = compiled.solve(observed or {}, chances or {})
    assert solution.log_evidence == pytest.approx(math.log(masses.sum()), abs=1e-9)
    masses /= masses.sum()
    assert_allclose(solution.probabilities, worlds.asked @ masses, rtol=1e-9)
    for ref, places in worlds.places.items():
        counts = np.bincount(places, masses, len(worlds.circuit.nodes[ref].chances) + 1)
        assert_allclose(solution.counts[ref], counts, rtol=1e-9)


@each_engine
@each_kind
def test_marginals_and_counts(kind, engine):
    for circuit, worlds in cases(kind):
        if worlds.sound:
            compiled = compile_exact(circuit, engine=engine)
            assert compiled.engine == engine
            assert_solves(compiled, worlds)
        else:
            with pytest.raises(Unsound):
                compile_exact(circuit, engine=engine)


@each_engine
def test_cycles_that_are_iterated(engine, monkeypatch):
    monkeypatch.setattr(equations, "GROWTH", 0)
    monkeypatch.setattr(equations, "LEEWAY", 0)
    for _, circuit, worlds in sound_cases(KINDS[0], 2) + sound_cases(KINDS[-1], 4):
        assert_solves(compile_exact(circuit, engine=engine), worlds)


@each_engine
@each_kind
def test_new_observations_and_chances(kind, engine):
    for seed, circuit, worlds in sound_cases(kind, 3):
        rng, compiled = random.Random(seed), compile_exact(circuit, engine=engine)
        observed = {rng.randrange(len(circuit.queries)): rng.random() < 0.5 for _ in range(2)}
        assert_solves(compiled, worlds, observed)
        chances = {
            ref: [rng.choice([0.0, 0.1, 0.3]) for _ in circuit.nodes[ref].chances]
            for ref in rng.sample(selections(circuit), 2)
        }
        if (changed := Worlds(circuit, chances)).sound:
            assert_solves(compiled, changed, observed, chances)
            assert_solves(compiled, worlds)


@each_kind
def test_tables_that_are_split(kind, monkeypatch):
    for limit in "ROWS_FOR_ONE", "ROWS_FOR_SEVERAL", "ROWS_PER_RULE":
        monkeypatch.setattr(recovery, limit, 0)
    monkeypatch.setattr(forms, "MOST_DEPTH", 2)
    for _, circuit, worlds in sound_cases(kind, 2):
        assert_solves(compile_exact(circuit, engine="elimination"), worlds)


def test_observations_without_a_joint_diagram(monkeypatch):
    monkeypatch.setattr(Diagrams, "_joint", None)
    for _, circuit, worlds in sound_cases(KINDS[1], 4):
        compiled = compile_exact(circuit, engine="diagrams")
        for holds in True, False, True:
            assert_solves(compiled, worlds, {0: holds})


@each_engine
@each_kind
def test_most_probable(kind, engine):
    for seed, circuit, worlds in sound_cases(kind, 2):
        refs = selections(circuit)
        refs = random.Random(seed).sample(refs, [len(refs), 3, 1][seed % 3])
        if not worlds.masses.any():
            with pytest.raises(ImpossibleEvidence):
                most_probable(circuit, refs, engine=engine)
            continue
        totals = worlds.totals(refs, worlds.masses)
        probability, places = most_probable(circuit, refs, engine=engine)
        assert probability == pytest.approx(max(totals.values()), rel=1e-9)
        assert probability == pytest.approx(totals[tuple(places[r] for r in refs)], rel=1e-9)


@each_kind
@pytest.mark.parametrize("queries", [1, 4])
def test_best_decisions(kind, queries):
    for seed, circuit, _ in sound_cases(kind, 3):
        circuit = replace(circuit, queries=circuit.queries[:queries])
        decided = [ref for ref in selections(circuit) if len(circuit.nodes[ref].chances) == 1][:4]
        utilities = random.Random(seed).choices([-3.0, 0.0, 1.0, 1.0, 2.5], k=len(circuit.queries))
        if (worlds := Worlds(circuit, {ref: [0.5] for ref in decided})).sound:
            totals = worlds.totals(decided, utilities @ worlds.asked * worlds.masses)
            best = max(totals.values())
            value, settings = best_decisions(circuit, decided, utilities)
            assert value == pytest.approx(best * 2 ** len(decided), rel=1e-9)
            found = sorted(tuple(setting[ref] for ref in decided) for setting in settings)
            assert found == sorted(key for key, total in totals.items() if total > best - 1e-13)


@each_kind
def test_conflicts_are_smallest(kind):
    for seed, circuit, _ in sound_cases(kind, 4):
        rng = random.Random(seed)
        varied = [ref for ref, row in enumerate(Worlds(circuit).true) if 0 < row.mean() < 1]
        nodes = [*circuit.nodes, *map(Negation, varied)]
        refs = rng.choices([*varied, *range(len(circuit.nodes), len(nodes))], k=7)
        circuit = replace(circuit, nodes=nodes, evidence=[(ref, None) for ref in refs])
        if (worlds := Worlds(circuit)).sound:
            subsets = (s for size in range(8) for s in itertools.combinations(refs, size))
            least = next((s for s in subsets if not worlds.true[list(s)].all(0).any()), ())
            found = [refs[place] for place in conflict(circuit)]
            assert len(found) == len(least)
            assert worlds.true[found].all(0).any() == (not least)


@each_kind
def test_a_drawing_decides_its_query(kind):
    for _, circuit, worlds in sound_cases(kind, 8):
        text = dot(circuit, 0, {ref: str(ref) for ref in worlds.places})
        tests = {n: (r, p) for n, r, p in re.findall(r'(\w+) \[label="(\d+)(?: = (\d+))?"\]', text)}
        solid = dict(re.findall(r"(\w+) -> (\w+);", text))
        dashed = dict(re.findall(r"(\w+) -> (\w+) \[style=dashed\]", text))
        for world, holds in enumerate(worlds.asked[0]):
            node = solid["query"]
            while node in tests:
                ref, place = tests[node]
                node = (solid if worlds.places[int(ref)][world] == int(place or 0) else dashed)[
                    node
                ]
            assert node == f"n{int(holds)}"

"""Circuits beyond brute force, against closed forms: precision, widths, refusals and beliefs."""

import functools
import math
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from circuits import Builder
from exact_worlds import Worlds, add_variable, selections
from numpy.testing import assert_allclose

from blogc.exact import (
    CHEAP,
    Budget,
    ImpossibleEvidence,
    TooCostly,
    beliefs,
    best_decisions,
    compile_exact,
    conflict,
    dot,
    most_probable,
)
from blogc.ir.circuit import FALSE, TRUE

each_engine = pytest.mark.parametrize("engine", ["elimination", "diagrams"])


def table(b, parents, rows):
    return add_variable(b, parents, iter(np.array(rows, float).tolist()).__next__)


def hidden_chain(states, steps):
    """With the posterior of each state and the logarithm of the evidence, by forward-backward."""
    rng, b = np.random.default_rng(0), Builder()
    move, emit = rng.dirichlet(np.ones(states), states), rng.dirichlet(np.ones(3), states)
    seen = rng.integers(3, size=steps)
    chain = [table(b, [], move[:1])]
    for _ in seen[1:]:
        chain.append(table(b, chain[-1:], move))
    evidence = [table(b, [state], emit)[value] for state, value in zip(chain, seen, strict=True)]
    forward, backward = [move[0] * emit[:, seen[0]]], [np.ones(states)]
    for early, late in zip(seen[1:], seen[:0:-1], strict=True):
        forward.append(forward[-1] @ move * emit[:, early])
        backward.append(move @ (emit[:, late] * backward[-1]))
    total = forward[-1].sum()
    circuit = b.circuit([value for state in chain for value in state], evidence)
    return circuit, (np.array(forward) * backward[::-1]).ravel() / total, math.log(total)


def lattice(rows, columns, mutual=False):
    """Whether the last corner can be reached from the first."""
    b = Builder()
    atoms = {(row, column): b.atom("at") for row in range(rows) for column in range(columns)}
    b.rule(atoms[0, 0])
    for (row, column), atom in atoms.items():
        for other in filter(None, map(atoms.get, [(row + 1, column), (row, column + 1)])):
            b.rule(other, atom, edge := b.flip(0.6))
            if mutual:
                b.rule(atom, other, edge)
    return b.circuit([atom])


@each_engine
def test_improbable_evidence_and_queries(engine):
    """The first 50 observations make one cause 1e-5000 of the other, which the last rules out."""
    b = Builder()
    cause, other = b.flip(0.5), b.flip(0.25)
    likely = b.both(b.no(cause), other)
    evidence = [b.either(likely, b.both(cause, b.flip(1e-100))) for _ in range(50)]
    rare = b.both(cause, b.flip(1e-150), b.flip(1e-150))
    nearly_sure = b.either(*(b.flip(0.5) for _ in range(900)))
    compiled = compile_exact(b.circuit([other, rare, b.no(nearly_sure)], evidence), engine=engine)
    solution = compiled.solve({0: False})
    assert solution.log_evidence == pytest.approx(math.log(0.375) - 5000 * math.log(10), abs=1e-9)
    assert_allclose(solution.probabilities, [0.0, 1e-300, 0.5**900], rtol=1e-9)
    assert_allclose(solution.counts[b.nodes[cause].selection], [1.0, 0.0], rtol=1e-9)


@pytest.mark.parametrize("count", [1060, 1200])
def test_a_chain_of_coins_that_leaves_the_normal_floats(count):
    b = Builder()
    last = first = b.flip(0.5)
    for _ in range(count - 1):
        last = b.both(last, b.flip(0.5))
    solution = compile_exact(b.circuit([first, last])).solve({1: True})
    assert solution.log_evidence == pytest.approx(-count * math.log(2), abs=1e-9)
    assert solution.probabilities == pytest.approx([1.0, 1.0], rel=1e-9)


def test_the_states_of_a_step_become_one_variable():
    circuit, posteriors, log_evidence = hidden_chain(10, 30)
    compiled = compile_exact(circuit, CHEAP)
    assert (compiled.engine, compiled.size) == ("elimination", "width 1")
    solution = compiled.solve()
    assert solution.log_evidence == pytest.approx(log_evidence, abs=1e-9)
    assert_allclose(solution.probabilities, posteriors, rtol=1e-9)


def test_diagnosis_is_only_as_wide_as_its_positive_findings():
    rng, b = np.random.default_rng(0), Builder()
    strengths = rng.random((22, 40)) * (rng.random((22, 40)) < 0.6)
    diseases = [b.flip(0.1) for _ in range(40)]
    findings = [
        b.either(b.flip(0.1), *(b.both(d, b.flip(p)) for d, p in zip(diseases, row, strict=True)))
        for row in strengths.tolist()
    ]
    compiled = compile_exact(
        b.circuit(diseases, [*findings[:10], *map(b.no, findings[10:])]), CHEAP
    )
    shown = functools.reduce(np.multiply.outer, [np.array([0.9, 0.1])] * 10) * 0.9**12
    for column in strengths.T:
        ill = shown * (1 - column[10:]).prod()
        for axis, p in enumerate(column[:10]):
            absent, present = np.moveaxis(ill, axis, 0)
            present += p * absent
            absent *= 1 - p
        shown = 0.9 * shown + 0.1 * ill
    assert compiled.size in ("width 10", "width 11")
    assert compiled.solve().log_evidence == pytest.approx(math.log(shown.flat[-1]), abs=1e-9)


@pytest.mark.parametrize("circuit", [lattice(7, 7), lattice(20, 3, mutual=True)])
def test_the_engines_agree_on_lattices(circuit):
    first, second = (compile_exact(circuit, engine=e).solve() for e in ("elimination", "diagrams"))
    assert_allclose(first.probabilities, second.probabilities, rtol=1e-9)


def test_a_lattice_is_swept():
    assert compile_exact(lattice(14, 14), CHEAP).size in ("width 14", "width 15")


def test_diagrams_take_over_where_elimination_is_too_wide():
    b = Builder()
    coins = [b.flip(0.5) for _ in range(40)]
    circuit = b.circuit([b.both(x, y) for x in coins for y in coins if x < y])
    with pytest.raises(TooCostly, match="width"):
        compile_exact(circuit, CHEAP, "elimination")
    assert compile_exact(circuit, CHEAP).solve().probabilities == pytest.approx([0.25] * 780)


@pytest.mark.parametrize("budget", [Budget(seconds=0.4), Budget(bytes=2**24)])
def test_a_refusal_gives_the_sizes(budget):
    with pytest.raises(TooCostly, match=r"width of \d+ .* over [\d,]+ nodes"):
        compile_exact(lattice(30, 30), budget)


def test_a_large_wide_circuit_is_refused_at_a_glance():
    with pytest.raises(TooCostly, match="looks wide"):
        compile_exact(lattice(100, 100), CHEAP)


@each_engine
def test_circuits_without_choices(engine):
    solution = compile_exact(Builder().circuit([TRUE, FALSE]), engine=engine).solve({0: True})
    assert (solution.log_evidence, solution.probabilities) == (0.0, [1.0, 0.0])
    assert compile_exact(Builder().circuit([]), engine=engine).solve().counts == {}
    with pytest.raises(ImpossibleEvidence):
        compile_exact(Builder().circuit([], [FALSE]), engine=engine).solve()


@pytest.mark.parametrize("chances", [[1.5], [0.2, 0.3], [math.nan]])
def test_invalid_chances(chances):
    circuit = (b := Builder()).circuit([b.flip(0.5)])
    with pytest.raises(ValueError, match="cannot be the chances"):
        compile_exact(circuit).solve(chances={selections(circuit)[0]: chances})


def test_a_conflict_among_many_observations():
    b = Builder()
    coins = [b.flip(0.5) for _ in range(60)]
    evidence = [*coins, b.no(b.both(*coins[:5])), b.no(b.both(coins[50], coins[30]))]
    assert conflict(b.circuit([], evidence)) == [30, 50, 61]


def test_an_unneeded_selection_takes_its_likeliest_place():
    b = Builder()
    needed, _ = b.flip(0.1), b.select(0.2, 0.1)
    first, second = selections(circuit := b.circuit([], [needed]))
    assert most_probable(circuit, [first, second]) == (pytest.approx(0.07), {first: 0, second: 2})


def test_many_decisions():
    b = Builder()
    taken = [b.flip(0.0) for _ in range(60)]
    decided = [b.nodes[ref].selection for ref in taken]
    steps = [b.either(b.both(d, b.flip(0.9)), b.both(b.no(d), b.flip(0.8))) for d in taken]
    value, settings = best_decisions(b.circuit([b.both(*steps)]), decided, [1.0])
    assert (value, settings) == (pytest.approx(0.9**60), [dict.fromkeys(decided, 0)])
    value, settings = best_decisions(b.circuit(steps + taken), decided, [10.0] * 60 + [-1.0] * 60)
    assert (value, len({tuple(own.values()) for own in settings})) == (pytest.approx(480), 1000)


def test_labels_are_escaped():
    circuit = (b := Builder()).circuit([b.flip(0.5)])
    assert r'[label="say(\"a\\b\")\n"]' in dot(
        circuit, 0, {selections(circuit)[0]: 'say("a\\b")\n'}
    )


def test_beliefs_are_exact_on_a_tree():
    circuit, posteriors, _ = hidden_chain(3, 50)
    found = beliefs(circuit)
    assert found.converged
    assert_allclose(found.probabilities, posteriors, rtol=1e-9)


def test_beliefs_on_loops():
    """A loop that closes at an unobserved variable disturbs no other."""
    rng, b = random.Random(0), Builder()

    def variable(*parents):
        return add_variable(b, parents, lambda: (p := rng.random(), 1 - p))

    left, right = variable(top := variable()), variable(top)
    bottom = variable(left, right)
    circuit = b.circuit([top[0], right[0], bottom[0]], [variable(left)[0]])
    worlds, found = Worlds(circuit), beliefs(circuit, tolerance=1e-12)
    truth = worlds.asked @ worlds.masses / worlds.masses.sum()
    assert found.converged and found.iterations > 1
    assert_allclose(found.probabilities[:2], truth[:2], rtol=1e-9)
    by_parent = Worlds(b.circuit([left[0], right[0]], [circuit.evidence[0][0]]))
    first, second = by_parent.asked @ by_parent.masses / by_parent.masses.sum()
    rows = [b.nodes[b.nodes[ref].chances[0]].value for ref in selections(circuit)[5:9]]
    apart = np.outer([first, 1 - first], [second, 1 - second]).ravel() @ rows
    assert found.probabilities[2] == pytest.approx(apart, rel=1e-9)
    assert beliefs(circuit, iterations=2)[1:] == (False, 2)
    with pytest.raises(ImpossibleEvidence):
        beliefs(replace(circuit, evidence=[(ref, None) for ref in bottom]))


def test_imports_are_light():
    code = "import sys, blogc.exact; sys.exit(bool({'numba', 'oxidd', 'scipy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)

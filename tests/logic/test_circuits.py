"""Ground circuits: their shape, their soundness, and sampling them a word at a time."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from checks import Z, assert_fits, assert_within
from circuits import Builder, assert_answers, enumerate_worlds, random_circuit, ring

from blogc.ground import structure
from blogc.ground.bits import BitTarget, acceptance, infer_bits
from blogc.ground.soundness import check_negation, settle
from blogc.ground.unsound import Unsound
from blogc.ir.circuit import (
    FALSE,
    TRUE,
    Asked,
)
from blogc.runtime import engines
from blogc.runtime.options import Options
from blogc.runtime.runs import NoWorld


def by_bits(circuit, samples=200_000, **options):
    return infer_bits(circuit, Options(samples=samples, **{"seed": 1, "threads": 1} | options))


def stay_or_leave(guards):
    b = Builder()
    stay, leave = b.atom("stay"), b.atom("leave")
    first, second = guards(b)
    b.rule(stay, first, b.no(leave))
    b.rule(leave, second, b.no(stay))
    return b.circuit([stay])


def test_only_what_is_needed_counts():
    b = Builder()
    coin, height = b.flip(0.5), b.less(b.variate("Gaussian", 0.0, 1.0), 0.0)
    assert structure.needed(b.circuit([coin])) == [coin - 2, coin - 1, coin]
    assert structure.is_boolean(b.circuit([coin]))
    assert not structure.is_boolean(b.circuit([coin], [height]))
    assert not structure.is_boolean(b.circuit([b.flip(b.variate("Beta", 1.0, 1.0))]))


def test_settle_gives_the_least_model_of_a_long_cycle():
    b, atoms = ring(5000, 1.0, 1.0)
    loop = b.atom("loop")
    b.rule(loop, loop)
    assert settle(b.nodes, [atoms[-1], loop, b.no(loop), FALSE]) == [True, False, True, False]


def test_unsound_negation_shows_its_cycle():
    with pytest.raises(Unsound) as caught:
        check_negation(stay_or_leave(lambda b: (b.flip(1e-9), TRUE)))
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.message == (
        r"unsound negation: the cycle stay -> \+ leave -> \+ stay "
        "has no well-founded model in some world"
    )
    assert [(label.span.line, label.text) for label in diagnostic.labels] == [
        (1, r"stay needs \+ leave"),
        (2, r"leave needs \+ stay"),
    ]


def test_a_long_unsound_cycle_is_found_and_abridged():
    b, atoms = ring(200, 0.5)
    b.rule(atoms[0], b.no(atoms[-1]))
    with pytest.raises(Unsound, match=r"r\(0\) -> \\\+ r\(199\) -> .* \(188 more\) -> r\(0\) "):
        check_negation(b.circuit([atoms[0]]))


def signs(b, gap):
    x = b.variate("Gaussian", 0.0, 1.0)
    return b.less(x, 0.0), b.less(gap, x)


def test_a_guarded_cycle_through_negation_is_sound():
    assert check_negation(stay_or_leave(lambda b: (c := b.flip(0.3), b.no(c))))
    assert check_negation(stay_or_leave(lambda b: (b.flip(0.0), TRUE)))
    assert check_negation(stay_or_leave(lambda b: (b.no(b.either(*b.select(0.1, 0.2, 0.7))), TRUE)))
    assert not check_negation(stay_or_leave(lambda b: signs(b, 0.0)))
    with pytest.raises(Unsound):
        check_negation(stay_or_leave(lambda b: signs(b, -0.5)))


def test_bits_agree_with_enumeration():
    seen = Counter()
    for seed in range(60):
        circuit = random_circuit(seed)
        truth = enumerate_worlds(circuit)
        seen[kind := "unsound" if truth is None else "sound" if truth[0] else "impossible"] += 1
        if kind == "unsound":
            with pytest.raises(Unsound):
                check_negation(circuit)
            with pytest.raises(Unsound, match="the cycle a"):
                by_bits(circuit)
            continue
        assert check_negation(circuit)
        if kind == "impossible":
            with pytest.raises(NoWorld):
                by_bits(circuit)
        else:
            assert_answers(by_bits(circuit, int(50_000 / truth[0])), truth[1])
    assert min(seen[kind] for kind in ("sound", "unsound", "impossible")) >= 5


def test_bits_on_a_long_cycle():
    b, atoms = ring(2000, 0.999)
    assert_answers(by_bits(b.circuit([atoms[-1]]), 20_000), [0.5 * 0.999**1999])


def test_every_bit_of_a_word_has_the_right_chances():
    b = Builder()
    chances = [0.003, 1 / 3, 0.0, 0.25, 0.1]
    cases = zip(b.select(*chances), b.numbers(map(float, range(5))), strict=True)
    target = BitTarget(b.circuit([Asked("place", cases=tuple(cases))]))
    (samples,) = target.load([], chain=False)().run(engines.rejection, 1 << 21, 3)
    places = np.nan_to_num(samples.columns[0].words.view(float), nan=5).astype(int)
    counts = np.bincount(places + 6 * (np.arange(len(places)) % 64))
    assert_fits(counts, np.tile([*chances, 1 - sum(chances)], 64) / 64)


def test_bits_do_not_depend_on_threads():
    b, atoms = ring(5, 0.8)
    circuit = b.circuit(atoms[2:], [atoms[1]])
    one, three = (by_bits(circuit, 300_001, threads=n, method="rejection") for n in (1, 3))
    assert replace(one, seconds={}) == replace(three, seconds={})
    assert_within(acceptance(circuit, 1), 0.4, Z * math.sqrt(0.24 / 65_536), resolves=0.03)


def test_bits_blame_the_observation_that_the_best_worlds_fail():
    b = Builder()
    a, c = b.flip(0.5), b.flip(0.5)
    with pytest.raises(NoWorld) as caught:
        by_bits(b.circuit([a], [a, c, b.no(a), c]))
    assert caught.value.observation == 2

"""Geweke's test of Metropolis-Hastings, on worlds of 2 to 7 latent variables.

The marginal-conditional simulation draws the hidden state from its prior, then a reading given
that state. The successive-conditional one alternates MH steps given the reading with a new reading
given the state. Its chain is never restarted, so it keeps the same joint distribution only if the
steps leave each posterior invariant.

Chains are independent, and a comparison of all the statistics fails a correct kernel about once in
a million, if the chains' means are near normal.
"""

from __future__ import annotations

import functools
from dataclasses import replace
from types import FunctionType

import checks
import numpy as np
import pytest
from scipy import stats

import blogc
from blogc.runtime import engines, world
from blogc.runtime.native import layout, tracked
from blogc.runtime.threads import deeply
from blogc.runtime.world import World

MODEL = """
type Ball;
#Ball ~ Categorical({0 -> 0.4, 1 -> 0.2, 5 -> 0.4});
random Boolean red(Ball b) ~ Bernoulli(0.4);
random Integer lamp ~ Bernoulli(0.5);
random Integer reds ~ size({b for Ball b : red(b)});
random Integer reading(Integer light) ~ Binomial(2, (1.0 + reds + 2 * light) / 9);
query #Ball; query reds; query lamp;
"""
READINGS = range(3)
CHAINS = 24
WARM_UP = 10  # readings


def draw_reading(rng, reds, lamp):
    return rng.binomial(2, (1 + reds + 2 * lamp) / 9)


def statistics(balls, reds, lamp, reading):
    return {
        "balls": balls,
        "reds": reds,
        "lamp": lamp,
        "reading": reading,
        "reds * reading": reds * reading,
        "lamp * reading": lamp * reading,
    }


@functools.cache
def marginal_conditional(count=500_000):
    rng = np.random.default_rng(0)
    balls = rng.choice([0, 1, 5], count, p=[0.4, 0.2, 0.4])
    reds, lamp = rng.binomial(balls, 0.4), rng.binomial(1, 0.5, count)
    return statistics(balls, reds, lamp, draw_reading(rng, reds, lamp))


def successive_conditional(chain, kernel, *, readings, steps, seed):
    rng = np.random.default_rng(seed)

    def run(engine, count):
        return next(chain.sampler.run(engine, count, int(rng.integers(1 << 62))))

    assert run(engines.start_chain, 1).done
    visited = []
    for _ in range(WARM_UP + readings):
        balls, reds, lamp = (int(column.words[-1]) for column in run(kernel, steps).columns)
        reading = draw_reading(rng, reds, lamp)
        visited.append((balls, reds, lamp, reading))
        chain.observe(reading)
        run(chain.rescore, 1)
    return statistics(*np.transpose(visited[WARM_UP:]))


def assert_same_joint(new_chain, kernel, *, readings, steps, resolves):
    """`resolves` is in standard deviations of each statistic."""
    simulate = functools.partial(successive_conditional, readings=readings, steps=steps)
    runs = deeply(lambda: [simulate(new_chain(), kernel, seed=1 + i) for i in range(CHAINS)])
    expected = marginal_conditional()
    quantile = stats.t.isf(checks.FALSE_ALARM / (2 * len(expected)), df=CHAINS - 1)
    for name, draws in expected.items():
        means = [run[name].mean() for run in runs]
        margin = quantile * np.hypot(stats.sem(means), stats.sem(draws))
        limit = resolves * draws.std()
        checks.assert_within(np.mean(means), draws.mean(), margin, resolves=limit, what=name)


@functools.cache
def targets(name):
    """One for each reading."""
    models = (blogc.parse(MODEL).extend(evidence=f"reading(lamp) = {r}") for r in READINGS)
    form = {} if name == "native" else {"form": "scalar"}
    return [model.compile(name, **form).runnable() for model in models]


class NativeChain:
    """Evidence is data in a native world's memory, so it can be overwritten."""

    def __init__(self):
        self.sampler = _native_samplers()()

    def observe(self, reading):
        words = targets("native")[reading].bulk_words
        self.sampler._w[layout.BULK :][: len(words)] = words

    @staticmethod
    def rescore(w: World, count: int) -> int:
        """Replays the model with nothing picked, so that every latent variable keeps its value."""
        tracked.propose(w, tracked.REPLAY)
        world.accept(w)
        return count


@functools.cache
def _native_samplers():
    entries = [engines.start_chain, engines.metropolis_hastings, uncorrected, NativeChain.rescore]
    return targets("native")[0].load(entries, chain=True)


class ReplayedChain:
    """It replays the program that has the present reading."""

    def __init__(self):
        self.observe(0)
        target = replace(targets("pyro")[0], model=lambda: self._model())
        self.sampler = target.load([], chain=True)()

    def observe(self, reading):
        self._model = targets("pyro")[reading].model

    @staticmethod
    def rescore(w, count):
        world.redraw(w)
        world.accept(w)
        return count


def equal_odds(size: int, picks: int) -> float:
    return 0.0


def altered(function, name, **changes):
    """The function's own code with other globals. Native code finds and caches it by its name."""
    copy = FunctionType(function.__code__, vars(engines) | changes | {"__name__": __name__})
    copy.__qualname__, copy.__annotations__ = name, function.__annotations__
    return copy


uncorrected_step = altered(
    engines.metropolis_step, "uncorrected_step", log_odds_of_picking=equal_odds
)
uncorrected = altered(engines.metropolis_hastings, "uncorrected", metropolis_step=uncorrected_step)

NATIVE_EFFORT = {"readings": 600, "steps": 10, "resolves": 0.2}


def test_the_native_kernel_keeps_the_joint_distribution():
    assert_same_joint(NativeChain, engines.metropolis_hastings, **NATIVE_EFFORT)


def test_the_replayed_kernel_keeps_the_joint_distribution():
    assert_same_joint(
        ReplayedChain, engines.metropolis_hastings, readings=50, steps=6, resolves=0.9
    )


def test_it_fails_without_the_size_correction():
    with pytest.raises(AssertionError, match=r"^balls is [\d.]+ ± [\d.]+, not"):
        assert_same_joint(NativeChain, uncorrected, **NATIVE_EFFORT)

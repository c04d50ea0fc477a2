"""Evidence about sets is weighted, and gives the answers of its plain definition."""

import math

import checks
import numpy as np
import oracle
import pytest
from pytest import approx
from scipy import stats
from ways import lazy

import blogc

MODELS = {
    "one count": """
        type Egg; #Egg ~ Binomial(4, 0.4); random Boolean Warm ~ Bernoulli(0.3);
        random Real Mass(Egg e) ~ Gaussian(toInt(Warm), 1);
        random Boolean Brown(Egg e) ~ Bernoulli(0.4);
        random Egg Taken ~ UniformChoice({e for Egg e});
        obs {e for Egg e} = {A, B}; obs Mass(A) = 0.2; obs Mass(B) = 1.5;
        obs {e for Egg e} = {C, D}; obs Brown(C) = true;
        query Warm; query Taken == A; query A == C; query Brown(B);""",
    "seen or not": """
        type Vole; type Night; distinct Night N1, N2; #Vole ~ UniformInt(0, 4);
        random Boolean Bold(Vole v) ~ Bernoulli(0.5);
        random Boolean Caught(Vole v, Night n) ~ if Bold(v) then Bernoulli(0.7) else Bernoulli(0.2);
        obs {v for Vole v : exists Night n Caught(v, n)} = {A, B};
        obs Caught(A, N1) = false; obs Caught(B, N1) = true; obs Caught(B, N2) = true;
        query #Vole; query Bold(A); query #{v for Vole v : Bold(v)};""",
    "a part with no more evidence": """
        type Vole; #Vole ~ UniformInt(1, 4); random Boolean Caught(Vole v) ~ Bernoulli(0.6);
        obs {v for Vole v : Caught(v)} = {A, B}; query #Vole; query A == B;""",
    "false alarms": """
        type Plane; type Blip; origin Plane Source(Blip);
        #Plane ~ UniformInt(0, 2); #Blip ~ Binomial(3, 0.3); #Blip(Source = p) ~ Binomial(2, 0.6);
        random Boolean Loud(Blip b) ~ if Source(b) == null then Bernoulli(0.1) else Bernoulli(0.8);
        obs {b for Blip b} = {A, B, C}; obs Loud(A) = true; obs Loud(B) = false;
        query #Plane; query Source(A) == Source(C); query Source(B) == null;""",
    "a total of several counts": """
        type Hen; type Egg; distinct Hen Old; origin Hen Layer(Egg);
        #Hen ~ UniformInt(0, 2); random Boolean Fed(Hen h) ~ Bernoulli(0.5);
        #Egg(Layer = h) ~ if Fed(h) then UniformInt(1, 3)
          else if h == Old then 0 else Bernoulli(0.5);
        obs #Egg = 3; query #Hen; query Fed(Old); query #{e for Egg e : Layer(e) == Old};""",
}
RUNS = [("native", "lw"), ("native", "mh"), ("native", "smc"), ("pyro", "lw"), ("pyro", "mh")]


@pytest.mark.parametrize(("target", "method"), RUNS)
@pytest.mark.parametrize("name", MODELS)
def test_against_enumeration(name, target, method):
    model = blogc.parse(MODELS[name])
    assert model.verdict.status == "proved"
    exact = oracle.exact(model.ir)
    samples, resolves = (600_000, 0.05) if target == "native" else (2400, 1.0)
    run = model.infer(**lazy(target), method=method, samples=samples, seed=1)
    for answer, truth in zip(run, exact.probs, strict=True):
        checks.assert_probs(answer, truth, resolves=resolves)
    if method != "mh":
        assert run.log_evidence == approx(math.log(exact.evidence), abs=20 / samples**0.5)


@pytest.mark.parametrize(("target", "samples"), [("native", 200_000), ("numpyro", 20)])
def test_forty_names_cost_no_luck(target, samples):
    """Each of 40 fish is seen with a length, and seeing depends on it. The rest are not seen."""
    lengths = np.random.default_rng(1).normal(0.5, 1, 40).round(2)
    model = blogc.parse(
        "type Fish; #Fish ~ UniformInt(40, 43); random Real Length(Fish f) ~ Gaussian(0, 1);"
        "random Boolean Seen(Fish f) ~ if Length(f) > 0 then Bernoulli(0.95) else Bernoulli(0.9);"
        f"obs {{f for Fish f : Seen(f)}} = {{{', '.join(f'F{i}' for i in range(40))}}};"
        + "".join(f"obs Length(F{i}) = {x};" for i, x in enumerate(lengths))
        + "query #Fish;"
    )
    odds = {str(n): math.comb(n, 40) * 0.075 ** (n - 40) / 4 for n in range(40, 44)}
    total = sum(odds.values())
    seen = stats.norm.logpdf(lengths).sum() + np.log(np.where(lengths > 0, 0.95, 0.9)).sum()
    run = model.infer(**lazy(target), method="lw", samples=samples, seed=1)
    assert run.log_evidence == approx(math.log(total) + seen, abs=5 / samples**0.5)
    if target == "native":
        checks.assert_probs(run[0], {n: p / total for n, p in odds.items()}, resolves=0.02)


def test_forty_names_from_two_sources():
    model = blogc.parse(
        "type Part; origin Boolean Local(Part); #Part ~ Poisson(10);"
        "#Part(Local = l) ~ if l then Poisson(25) else 0;"
        f"obs {{p for Part p}} = {{{', '.join(f'P{i}' for i in range(40))}}};"
        "query Local(P39) == true; query P0 == P39;"
    )
    run = model.infer(method="lw", samples=40_000, seed=1)
    checks.assert_probs(run[0], {"true": 25 / 35, "false": 10 / 35}, resolves=0.04)
    assert run[1].probs == {"false": 1.0}
    assert run.log_evidence == approx(stats.poisson.logpmf(40, 35), abs=0.025)


def test_naming_at_many_times_adds_no_code():
    def lines(times):
        text = "type Blip; origin Timestep Time(Blip); #Blip(Time = t) ~ Poisson(1);"
        text += "random Real Place(Blip b) ~ Gaussian(0, 1);"
        for t in range(times):
            text += f"obs {{b for Blip b : Time(b) == @{t}}} = {{B{t}}}; obs Place(B{t}) = {t};"
        return blogc.parse(text).compile().source.partition("__main__")[0]

    assert lines(2) == lines(50)


def test_a_continuous_quantity_that_is_computed_cannot_be_observed():
    model = blogc.parse(
        "random Real x ~ Gaussian(0, 1); random Real y ~ x + 1;\nobs y = 2; query x;"
    )
    with pytest.raises(blogc.ModelError, match=r"(?s):2:1: .*add noise"):
        model.infer(samples=1000, seed=1)

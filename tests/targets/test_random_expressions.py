"""Random well-typed expressions, nested in ways that nobody would think to write."""

import itertools
import random
import re

import checks
import oracle
import pytest
from ways import lazy

import blogc

MODEL = """
type Box; distinct Box Crate;
#Box ~ Bernoulli(0.5);
random Box spare ~ UniformChoice({b for Box b : b != Crate});
random Boolean open(Box b) ~ Bernoulli(0.5);
random Integer load(Box b) ~ Categorical({-1 -> 1, 2 -> 2, null -> 1});
"""
# For each type, its simple forms and then its nested ones. <T> is an expression, and $ a new name.
ANY = ["(if <Boolean> then <T> else <T>)", "(if <Boolean> then <T>)"]
ANY += ["case <Integer> in {2 -> <T>, null -> <T>, 0 -> <T>}"]
FORMS = {
    "Box": (["Crate", "spare"], ["iota({$ for Box $ : $ == <Box>})"]),
    "Real": (["0.5", "(load(spare) / 4.0)"], ["(<Real> - <Real>)", "sum({<Integer> for Box $})"]),
    "Integer": (
        ["2", "load(Crate)", "#Box"],
        [
            *("load(<Box>)", "(<Integer> - <Integer>)", "(<Integer> / (-2))", "Pred(<Integer>)"),
            *("round(<Real>)", "max({<Integer>, <Integer>})", "size({<Real>, <Real>})"),
            "size({$ for Integer $ : $ < <Integer>})",
        ],
    ),
    "Boolean": (
        ["open(Crate)", "open(spare)"],
        [
            *("(!<Boolean>)", "(<Boolean> & <Boolean>)", "(<Boolean> => <Boolean>)", "open(<Box>)"),
            *("(<Boolean> == <Boolean>)", "(<Real> < <Real>)", "(<Integer> != <Integer>)"),
            *("(<Box> == null)", "(forall Box $ (open($) | <Boolean>))"),
        ],
    ),
}


def expression(of, depth, rng, numbers):
    simple, nested = FORMS[of]
    form = rng.choice([*nested, *nested, *ANY] if depth else simple)
    form = form.replace("<T>", f"<{of}>").replace("$", f"v{next(numbers)}")
    return re.sub(r"<(\w+)>", lambda hole: expression(hole[1], depth - 1, rng, numbers), form)


@pytest.mark.filterwarnings("error::SyntaxWarning")
@pytest.mark.parametrize(("target", "seed"), [("native", 0), ("pyro", 1), ("pyro", 2)])
def test_random_queries_agree_with_the_oracle(target, seed):
    rng, numbers = random.Random(seed), itertools.count()
    queries = [expression(of, 3, rng, numbers) for of in ["Boolean", "Integer", "Box"] * 8]
    model = blogc.parse(MODEL).extend(queries=queries)
    posterior = model.infer(**lazy(target), method="lw", samples=2000, seed=seed)
    for answer, truth in zip(posterior, oracle.exact(model.ir).probs, strict=True):
        assert answer.probs.keys() <= truth.keys(), answer.query
        counts = [answer.probs.get(level, 0) * posterior.samples for level in truth]
        checks.assert_fits(counts, list(truth.values()), answer.query)

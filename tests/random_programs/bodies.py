"""Random bodies of random functions and number statements: trees with distributions as leaves."""

from .vocabulary import BOOLEAN, INTEGER, REAL

PROBABILITIES = ["0.2", "0.35", "0.5", "0.7", "0.85"]
COUNTS = {"UniformInt(0, 2)": 3, "UniformInt(1, 2)": 2, "Bernoulli(0.6)": 3, "Binomial(2, 0.4)": 1}
COUNTS |= {"Poisson(0.3)": 2, "Poisson(0.8)": 1, "Categorical({0 -> 1, 1 -> 0, 2 -> 2})": 1, "1": 1}
# No density here exceeds 1, which bounds the variance of the weights.
DENSITIES = ["Exponential(0.8)", "Gamma(2, 1.5)", "UniformReal(0, 1.25)", "UniformReal(1, 3)"]
DENSITIES += ["Laplace(1, 0.5)", "TruncatedGauss(0, 2, 0, 3)"]


class Bodies:
    def __init__(self, words, expressions):
        self.words, self.expressions = words, expressions

    def value(self, of, scope, depth=1):
        return self._tree(scope, depth, lambda: self._leaf(of, scope))

    def depending_on(self, term, of, scope):
        """A body that always reads the term."""
        test, inner = self.expressions.test_of(term, scope), (*scope, term)
        return f"(if {test} then {self.value(of, inner, 0)} else {self.value(of, inner, 0)})"

    def count(self, scope):
        def leaf():
            if self.words.risky and self.words.chance(0.2):
                return self.expressions.any(INTEGER, scope, 1)
            if self.words.chance(0.15):
                return f"Poisson({self._either(scope, ['0.1', '0.5', '0'])})"
            return self.words.weighted(COUNTS)

        return self._tree(scope, int(self.words.chance(0.5)), leaf)

    def measurement(self, scope):
        """A continuous variable, which in some worlds may have a point mass instead."""
        words = self.words

        def leaf():
            if words.chance(0.4):
                return words.pick(DENSITIES)
            mean = self.expressions.sure(words.pick([INTEGER, REAL]), scope, 1)
            return f"Gaussian({mean}, {words.pick(['0.5', '2', '4'])})"

        if words.chance(0.15):
            test = self.expressions.any(BOOLEAN, scope, 1)
            return f"if {test} then {leaf()} else Categorical({{0.5 -> 1, 2.0 -> 1}})"
        return self._tree(scope, 1, leaf)

    def _tree(self, scope, depth, leaf):
        if depth <= 0 or not (scope or self.words.random_functions()) or self.words.chance(0.3):
            return leaf()
        branching = (
            self.expressions.case if self.words.chance(0.25) else self.expressions.conditional
        )
        below = depth - self.words.chance(0.85)
        return branching(scope, 1, lambda: self._tree(scope, below, leaf))

    def _leaf(self, of, scope):
        words = self.words
        own = {BOOLEAN: 8, INTEGER: 5}.get(of, 0)
        choice = 6 if of in words.types else 0.6
        form = words.weighted({"own": own, "categorical": 3, "choice": choice, "computed": 1.2})
        if form == "computed":
            return self.expressions.any(of, scope, 2)
        if form == "choice":
            return f"UniformChoice({self.expressions.set(of, scope, 1)})"
        if form == "categorical":
            return self._categorical(of, scope)
        if of == BOOLEAN:
            return f"{words.pick(['Bernoulli', 'BooleanDistrib'])}({self._probability(scope)})"
        form = words.weighted({"count": 3, "binomial": 1, "uniform": 1, "geometric": 0.3})
        if form == "count":
            return words.weighted(COUNTS | {"UniformInt(-1, 1)": 3})
        if form == "binomial":
            return f"Binomial({self._either(scope, ['0', '1', '2'])}, {self._probability(scope)})"
        if form == "geometric":
            return "Geometric(0.9)"
        high = self.expressions.sure(INTEGER, scope, 1)
        return f"UniformInt(0, {high if words.risky else f'abs({high}) % 3'})"

    def _categorical(self, of, scope):
        words = self.words
        keys = words.rng.sample(
            constants := words.constants(of), min(len(constants), words.pick([2, 3]))
        )
        if not keys or words.chance(0.35):
            keys = [*keys[:1], *(self.expressions.any(of, scope, 1) for _ in range(2))]
        if words.chance(0.2):
            keys.append("null")
        weights = [words.pick(["1", "2", "0.5", "0"]) for _ in keys]
        if words.chance(0.25):
            weights[0] = self._either(scope, ["0", "1", "3"])
        weights[-1 if words.chance(0.5) or len(keys) < 3 else 1] = words.pick(["1", "0.75"])
        pairs = dict(zip(keys, weights, strict=True))
        if "1" not in pairs.values() and "0.75" not in pairs.values():
            pairs[keys[-1]] = "1"
        return f"Categorical({{{', '.join(f'{key} -> {w}' for key, w in pairs.items())}}})"

    def _probability(self, scope):
        if self.words.chance(0.7):
            return self.words.pick(PROBABILITIES)
        if self.words.chance(0.3):
            return f"1.0 / (2 + abs({self.expressions.sure(INTEGER, scope, 1)}))"
        return self._either(scope, [*PROBABILITIES, "0", "1"])

    def _either(self, scope, constants):
        first, second = self.words.rng.sample(constants, 2)
        return f"(if {self.expressions.sure(BOOLEAN, scope, 1)} then {first} else {second})"

"""The built-in functions, folded as constants and computed at run time on each target."""

import math

import pytest
from pytest import approx
from ways import lazy

import blogc
from blogc.ir import MATRICES, STRING, Builtin
from blogc.ir.walk import walk
from blogc.library.functions import FUNCTIONS

VALUES = {
    "i": ("Integer", "-7"),
    "j": ("Integer", "2"),
    "big": ("Integer", "4000000000000000001"),
    "x": ("Real", "-2.5"),
    "y": ("Real", "0.75"),
    "nearly": ("Real", "0.49999999999999994"),
    "t": ("Timestep", "@5"),
    "yes": ("Boolean", "true"),
    "s": ("String", '""'),
}
EXPECTED = {
    "i + j": "-5",
    "i - j": "-9",
    "i * j": "-14",
    "i / j": "-3",
    "-i / -j": "-3",
    "i % j": "-1",
    "-i % -j": "1",
    "abs(i)": "7",
    "big * j + i": "7999999999999999995",
    "big / j": "2000000000000000000",
    "size({k for Integer k : k >= big & k <= big + 3 & k % 2 == 0})": "2",
    "Succ(i)": "-6",
    "Pred(j)": "1",
    "Pred(j - 2)": "null",
    "NonNegPart(i)": "0",
    "x + y": -1.75,
    "x - y": -3.25,
    "x * y": -1.875,
    "x / y": -10 / 3,
    "x % y": -0.25,
    "x ^ j": 6.25,
    "-x": 2.5,
    "abs(x)": 2.5,
    "exp(x)": math.exp(-2.5),
    "log(y)": math.log(0.75),
    "sqrt(y)": math.sqrt(0.75),
    "sin(x)": math.sin(-2.5),
    "cos(x)": math.cos(-2.5),
    "tan(x)": math.tan(-2.5),
    "atan2(y, x)": math.atan2(0.75, -2.5),
    "y / (y - y)": "Infinity",
    "log(y - y)": "-Infinity",
    "round(x)": "-2",
    "round(-x)": "3",
    "round(nearly)": "0",
    "floor(x)": "-3",
    "ceil(x)": "-2",
    "toInt(x)": "-2",
    "toInt(yes)": "1",
    "toInt(t)": "5",
    "toReal(i)": -7.0,
    "t + j": "@7",
    "t + i": "null",
    "t - j": "@3",
    "t * j": "@10",
    "t / j": "@2",
    "t % j": "@1",
    "prev(t)": "@4",
    "next(t)": "@6",
    "natural(i)": "null",
    "moment(j)": "@2",
    "isEmptyString(s)": "true",
    **{
        f"{left} {order} {right}": spelled
        for left, right in (("i", "j"), ("x", "y"), ("t", "@6"))
        for order, spelled in (("<", "true"), ("<=", "true"), (">", "false"), (">=", "false"))
    },
}


def calculations(declaration):
    lines = [declaration.format(of, name, value) for name, (of, value) in VALUES.items()]
    lines += ["fixed NaturalNum natural(Integer n) = n; fixed Timestep moment(Integer n) = n;"]
    return blogc.parse("\n".join([*lines, *(f"query {query};" for query in EXPECTED)]))


FIXED = "fixed {0} {1} = {2};"
RANDOM = "random {0} {1} ~ Categorical({{{2} -> 1.0}});"


def test_every_function_on_numbers_is_called():
    program = calculations(RANDOM).ir
    roots = [q.expr for q in program.queries] + [f.body for f in program.functions.values()]
    called = {node.function for root in roots for node in walk(root) if isinstance(node, Builtin)}
    on_numbers = (f for f in FUNCTIONS.values() if not {STRING, *MATRICES} & {*f.params, f.result})
    assert called >= {f.key for f in on_numbers}


@pytest.mark.parametrize(
    ("declaration", "target"),
    [(FIXED, "native"), (RANDOM, "native"), (RANDOM, "pyro"), (RANDOM, "numpyro")],
    ids=["folded", "native", "pyro", "numpyro"],
)
def test_results(declaration, target):
    posterior = calculations(declaration).infer(**lazy(target), method="lw", samples=2, seed=1)
    found = {
        query: " or ".join(answer.probs) or approx(answer.mean, rel=1e-12)
        for query, answer in zip(EXPECTED, posterior, strict=True)
    }
    assert found == EXPECTED

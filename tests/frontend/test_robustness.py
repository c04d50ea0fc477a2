"""Whatever the text, reading gives a program or located errors, and soon."""

import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import FARM, checked, errors, program
from test_dialects import CLASSIC, LECTURE, MIDDLE, MODERN
from test_lowering import DEFINITIONS, EVIDENCE, EXPRESSIONS, rows

from blogc.diagnostics import NOWHERE, ModelError

STATEMENTS = [f"query {source};" for source, _ in rows(EXPRESSIONS)]
STATEMENTS += [f"{source};" for source, _ in rows(DEFINITIONS) + rows(EVIDENCE)]
SEEDS = [("", model) for model in (MODERN, CLASSIC, MIDDLE, LECTURE)] * 8
SEEDS += [(FARM, statement) for statement in STATEMENTS]


def words(text):
    return re.findall(r"[\w.@]+|[-=!<>][=>]|\S", text)


VOCABULARY = sorted({word for _, text in SEEDS for word in words(text)} | {"\0", "/*", "é", "{}"})


def mutated(random):
    """Words are mostly swapped for their like, so that many programs get past the parser."""
    prefix, text = random.choice(SEEDS)
    parts = words(text)
    for _ in range(random.randint(1, 3)):
        place = random.randrange(len(parts))
        like = [word for word in VOCABULARY if word[0].isalnum() == parts[place][0].isalnum()]
        other = words(random.choice(STATEMENTS))[1:-1]
        options = [[random.choice(like)]] * 4 + [["(", *other, ")"], [parts[place]] * 2, [" "]]
        parts[place : place + 1] = random.choice(options)
    return prefix + " ".join(parts)


def read_or_refuse(text):
    try:
        checked(text)
    except ModelError as error:
        assert all(fault.span is not NOWHERE for fault in error.diagnostics)
        assert str(error).startswith("m.blog:")


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True).map(mutated))
def test_mutated_programs(text):
    read_or_refuse(text)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text())
def test_any_text(text):
    read_or_refuse(text)


def test_long_chains_are_read():
    arms = " else ".join(f"if n == {i} then Gaussian({i}, 1)" for i in range(1000))
    total = " + ".join(["x"] * 1000)
    program(f"{FARM} random Real f ~ {arms}; random Real g ~ Gaussian({total}, 1);")


def test_deep_nesting_is_read():
    program(f"{FARM} query {'abs(' * 140}x{')' * 140};")


DOUBLING = "".join(f"fixed Set s{i}(Real a) = s{i + 1}(a + a);" for i in range(40))
EXCESSES = {
    "brackets": ("query " + "(" * 100_000, "nested more than 150 deep"),
    "signs": ("query " + "-" * 200 + "1;", "nested more than 150 deep"),
    "many signs": ("query " + "!" * 40_000 + "true;", "nested too deeply"),
    "branches": ("query " + "if true then " * 200 + "1;", "nested more than 150 deep"),
    "sum": ("query 1" + "+1" * 6_000 + ";", "longer than 5,000 steps"),
    "digits": ("query " + "9" * 100_000 + ";", "does not fit an Integer"),
    "name": ("query " + "x" * 100_000 + ";", "at most 500 characters"),
    "source": (" " * 20_000_001, "at most 20 MB"),
    "inlining": (DOUBLING + "fixed Set s40(Real a) = {a};", "too large to expand"),
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_limit(excess):
    text, message = EXCESSES[excess]
    assert message in errors(text).diagnostics[0].message


def test_tables_are_cached_and_a_damaged_cache_is_rebuilt(tmp_path):
    def heavy_imports():
        code = """if True:
            import sys
            from blogc.diagnostics import Source
            from blogc.frontend.blog.checker import read
            read([Source("m", "query 1;")])
            print(*{"lark", "numpy", "numba", "rich"} & set(sys.modules))"""
        environment = os.environ | {"BLOGC_CACHE": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment).split()

    assert heavy_imports() == [b"lark"]
    assert heavy_imports() == []
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert heavy_imports() == [b"lark"]

"""What `native.compiler` needs of numba's internals, and the cache of compiled code."""

import itertools

import numpy as np
import pytest

from blogc import cache
from blogc.library import variates
from blogc.runtime.native import compiler, forward, linker
from blogc.runtime.native.layout import MODEL
from blogc.runtime.world import Fault

SOURCE = """from __future__ import annotations
from blogc.library import variates
from blogc.library.primitives import as_word, is_possible, succeeds
from blogc.runtime.world import Impossible

def is_even(n: int) -> int:
    return 1 if n == 0 else is_odd(n - 1)

def is_odd(n: int) -> int:
    return 0 if n == 0 else is_even(n - 1)

def reciprocal(n: int) -> int:
    return as_word(1.0 / n)

def _judge(n: int) -> int:
    if n == 1:
        raise Impossible
    if n == 2:
        raise ValueError("two is refused")
    return n

def possible(n: int) -> int:
    return int(is_possible(_judge, n))

def successful(n: int) -> int:
    return int(succeeds(_judge, n))

def bits(w: Words) -> int:
    return variates.random_bits(w)
"""
FUNCTIONS = {"__name__": MODEL}
exec(SOURCE, FUNCTIONS)
ENTRIES = [FUNCTIONS[name] for name in ("is_even", "reciprocal", "possible", "successful", "bits")]
is_even, reciprocal, possible, successful, bits = ENTRIES


def link():
    return linker.link(SOURCE, forward, ENTRIES)


def test_mutual_recursion_compiles():
    assert [link().call(is_even, n) for n in (0, 7, 100)] == [1, 0, 1]


def test_real_division_by_zero_raises_nothing():
    assert np.int64(link().call(reciprocal, 0)).view(np.float64) == np.inf


def test_exceptions_are_statuses_with_a_message_and_a_line():
    kernel = link()
    assert [kernel.call(successful, n) for n in range(3)] == [1, 0, 0]
    assert [kernel.call(possible, n) for n in range(2)] == [1, 0]
    with pytest.raises(Fault, match="two is refused") as caught:
        kernel.call(possible, 2)
    assert "is_possible(_judge" in SOURCE.splitlines()[caught.value.lines[0] - 1]


def test_compiled_code_needs_neither_python_nor_numba():
    modules = linker._gather([f"{MODEL}:{entry.__name__}" for entry in ENTRIES], FUNCTIONS, forward)
    for text in modules.values():
        declared = [line for line in text.splitlines() if line.startswith("declare")]
        assert all(linker._DECLARED.match(line) or '@"llvm.' in line for line in declared)


def test_the_hint_to_inline_is_written_as_the_linker_expects():
    assert " alwaysinline\n" in compiler.compile_function(variates.below, "below", located=False)


def test_native_random_bits_are_those_of_plain_python():
    kernel = link()
    for seed in (0, 1, 2**63 - 1):
        native, plain = np.array([seed]), [seed]
        for _ in range(100):
            assert kernel.call(bits, native.ctypes.data) == variates.random_bits(plain)


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Starts with an empty cache, and gives the number of kernels built so far."""
    monkeypatch.setenv("BLOGC_CACHE", str(tmp_path / "cache"))
    built, optimise = [], linker._optimise
    monkeypatch.setattr(linker, "_optimise", lambda *args: built.append(1) or optimise(*args))
    return built.__len__


def test_a_damaged_cache_entry_is_built_again(builds):
    damages = [lambda data: b"", lambda data: data[:-9], lambda data: data[:-1] + b"\xfe"]
    link()
    link()
    assert builds() == 1
    for count, damage in zip(itertools.count(2), damages):
        for path in cache.folder().iterdir():
            path.write_bytes(damage(path.read_bytes()))
        assert link().call(is_even, 10) == 1
        link()
        assert builds() == count


def test_a_cache_that_cannot_be_made_is_skipped(builds, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert link().call(is_even, 10) == link().call(is_even, 12) == 1
    assert builds() == 2

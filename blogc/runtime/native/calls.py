"""The Python side of `outside`: functions that read a frame and write a result."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from blogc.ir import Matrix, Plugin
from blogc.library import plugins
from blogc.library.functions import FUNCTIONS
from blogc.runtime.native import codecs
from blogc.runtime.native.decoding import Form, Vocabulary
from blogc.runtime.native.outside import ARGUMENTS, RESULT, SCORED
from blogc.runtime.values import spell

Call = tuple[str, str, Sequence[Form], Form]
"""What is called ("builtin", "function", "sample" or "log_density"), its name, and its types."""
MAX_COMPILED_NAMES = 200
_CODECS = {
    "Boolean": "boolean",
    "Integer": "integer",
    "NaturalNum": "integer",
    "Timestep": "integer",
    "Real": "real",
    "String": "string",
    "RealMatrix": "matrix",
    "Real[]": "array",
    "Integer[]": "integers",
}


def compile_call(call: Call, code: Mapping[str, Plugin], vocabulary: Vocabulary) -> Any:
    """A C function with an `address`, or None if numba cannot make one."""
    kind, name, forms, result = call
    types = sorted({form[1] for form in (*forms, result) if not isinstance(form, str)})
    names = {of: vocabulary.names(of) for of in types}
    fixed = all(of not in vocabulary.origins and len(names[of]) > 0 for of in types)
    if kind == "builtin" or not fixed or any(len(n) > MAX_COMPILED_NAMES for n in names.values()):
        return None
    from blogc.runtime.native.jit import compile_entry

    tuples = tuple((f"names_{of}", tuple(spellings)) for of, spellings in names.items())
    return compile_entry(_source(call), _callee(kind, code[name]), tuples)


class Interpreter:
    """Serves the calls of one world in plain Python."""

    def __init__(
        self,
        w: codecs.Words,
        calls: Sequence[Call],
        code: Mapping[str, Plugin],
        vocabulary: Vocabulary,
    ) -> None:
        self._w, self._calls, self._vocabulary = w, calls, vocabulary
        self._entries = [self._entry(call, code) for call in calls]
        self._function = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(self._serve)
        self.address = ctypes.cast(self._function, ctypes.c_void_p).value or 0
        self.complaint = ""

    def _serve(self, _: int, frame: int) -> int:
        number = int(self._w[frame + RESULT])
        try:
            self._entries[number](self._w, frame)
        except BaseException as error:  # nothing can be raised through native code
            kind, name = self._calls[number][:2]
            self.complaint = str(error) if kind == "builtin" else plugins.describe(name, error)
            return 1
        return 0

    def _entry(self, call: Call, code: Mapping[str, Plugin]) -> Callable[[Any, int], None]:
        kind, name, forms, result = call
        if kind == "builtin":
            return partial(self._builtin, name, forms, getattr(codecs, _writer(result)))
        space = {**vars(codecs), "callee": _callee(kind, code[name]), "generator": self._seeded}
        for form in (*forms, result):
            if not isinstance(form, str):
                space[f"names_{form[1]}"] = _Names(self._w, form, self._vocabulary)
        exec(_source(call), space)
        return space["entry"]  # type: ignore[no-any-return]

    def _builtin(self, key: str, forms: Sequence[Form], write: Any, w: Any, frame: int) -> None:
        words = w[frame + ARGUMENTS :][: len(forms)].tolist()
        args = map(partial(self._vocabulary.decode, w), forms, words)
        result = (spell if key == "to_string" else FUNCTIONS[key].compute)(*args)
        write(w, frame + RESULT, result.tolist() if isinstance(result, Matrix) else result)

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64())

    def _seeded(self, w: codecs.Words, frame: int) -> np.random.Generator:
        state = {"state": w[frame : frame + 4].view(np.uint64)}
        whole = {"bit_generator": "SFC64", "state": state, "has_uint32": 0, "uinteger": 0}
        self._generator.bit_generator.state = whole
        return self._generator


class _Names:
    """As much of a tuple of names as the codecs use, for any type of objects."""

    def __init__(self, w: codecs.Words, form: Form, vocabulary: Vocabulary) -> None:
        self._decode, self._type = partial(vocabulary.decode, w, form), form[1]
        self._places = {name: place for place, name in enumerate(vocabulary.names(form[1]))}

    def __getitem__(self, word: int) -> str:
        return spell(self._decode(int(word)))

    def index(self, name: str) -> int:
        if name not in self._places:
            raise TypeError(f"the result must be the name of a {self._type}, but is {name!r}")
        return self._places[name]


def _callee(kind: str, plugin: Plugin) -> Any:
    return plugin.code if kind == "function" else plugins.method(plugin, kind)


def _writer(form: Form) -> str:
    return "write_natural" if form in ("NaturalNum", "Timestep") else f"write_{_CODECS[form]}"


def _source(call: Call) -> str:
    kind, _, forms, result = call
    first = SCORED if kind == "log_density" else ARGUMENTS
    args = ["generator(w, frame)"] * (kind == "sample") + [
        f"read_{_CODECS[form]}(w, frame + {at})"
        if isinstance(form, str)
        else f"read_name(w, frame + {at}, names_{form[1]})"
        for at, form in enumerate(forms, first)
    ]
    common = f"w, frame + {RESULT}, callee({', '.join(args)})"
    if isinstance(result, str):
        return f"def entry(w, frame): {_writer(result)}({common})"
    return f"def entry(w, frame): write_name({common}, names_{result[1]})"

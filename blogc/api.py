"""The Python interface: reads a program in either language."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from blogc import inputs
from blogc.diagnostics import Source, UsageError
from blogc.model import Model

_COMMENT = re.compile(r"/\*(?s:.*?)(?:\*/|\Z)|//.*|(?:^|(?<=[.;]))[ \t]*%.*", re.MULTILINE)


def load(*paths: str | os.PathLike[str], data: Any = (), plugins: Any = ()) -> Model:
    """Read one program from one or more files. A file that is named twice is read once.

    `data` is a table or a list of them: paths of CSV or TSV files, or DataFrames. A logic program
    takes its DataFrames in a dictionary, by predicate. `plugins` is a Python file's path, a
    function or a distribution, or a list of them, or a dictionary by name.
    """
    if not paths:
        raise UsageError("no file to load")
    files = {os.path.realpath(path): Path(path) for path in paths}
    sources = [inputs.program(path) for path in files.values()]
    languages = {_is_logic(source) for source in sources}
    if len(languages) > 1:
        raise UsageError("BLOG files and logic programs cannot be one model")
    return _read(sources, languages.pop(), data, plugins)


def parse(text: str, name: str = "<model>", *, data: Any = (), plugins: Any = ()) -> Model:
    """Read a program from text. Messages call it `name`.

    That name's suffix gives the language. Without one, a logic program ends in a full stop.
    """
    source = Source(name, text)
    return _read([source], _is_logic(source), data, plugins)


def _is_logic(source: Source) -> bool:
    if (suffix := Path(source.name).suffix.lower()) in inputs.SUFFIXES:
        return suffix in inputs.LOGIC_SUFFIXES
    text = _COMMENT.sub("", source.text).rstrip()
    return text.endswith(".") or (not text.endswith(";") and ("::" in text or ":-" in text))


def _read(sources: list[Source], is_logic: bool, data: Any, plugins: Any) -> Model:
    """Only the one language's modules are imported, as that is most of a short run."""
    if is_logic:
        from blogc import logic_model

        return logic_model.read(sources, data, plugins)
    from blogc import blog_model

    return blog_model.read(sources, data, plugins)

"""Finds the distributions and functions in the Python that a user names."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from blogc.diagnostics import BlogcError, UsageError
from blogc.ir import Plugin


def gather(given: Iterable[Any]) -> dict[str, Plugin]:
    """From paths, modules, functions, distributions, and dictionaries of the last two by name."""
    found: dict[str, Plugin] = {}
    for item in given:
        for plugin in _plugins(item):
            if found.setdefault(plugin.name, plugin).code is not plugin.code:
                raise UsageError(f"two plug-ins are called {plugin.name}")
    return found


def find(name: str, path: str, module: str, attribute: str) -> Plugin:
    """For an emitted program: the plug-in of which `origin` told this."""
    source = _load(Path(path)) if path else importlib.import_module(module)
    return Plugin(name, getattr(source, attribute), path)


def origin(plugin: Plugin) -> tuple[str, str, str]:
    """Its file, or else its module, and its name there."""
    if plugin.path:
        return plugin.path, "", plugin.name
    module = sys.modules.get(getattr(plugin.code, "__module__", ""))
    names = (name for name, value in vars(module or sys).items() if value is plugin.code)
    return "", module.__name__ if module else "__main__", next(names, plugin.name)


def needs_instance(code: Any) -> bool:
    """Whether it is a class whose methods take `self`."""
    sample = inspect.getattr_static(code, "sample", None) if inspect.isclass(code) else None
    return inspect.isfunction(sample) and sample.__code__.co_varnames[:1] == ("self",)


def method(plugin: Plugin, name: str) -> Any:
    """A distribution's `sample` or `log_density`, ready to be called."""
    return getattr(plugin.code() if needs_instance(plugin.code) else plugin.code, name)


def describe(name: str, error: BaseException) -> str:
    """What went wrong in a user's code, and at which of its lines."""
    own = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((own, "<", sys.prefix))]
    place = f" at {theirs[-1].filename}:{theirs[-1].lineno}" if theirs else ""
    return f"{name} failed{place}: {type(error).__name__}: {error}"


def _plugins(item: Any) -> list[Plugin]:
    if isinstance(item, str | os.PathLike | ModuleType):
        path = "" if isinstance(item, ModuleType) else str(Path(item).resolve())
        module = item if isinstance(item, ModuleType) else _load(Path(item))
        return [
            _checked(Plugin(name, value, path))
            for name, value in vars(module).items()
            if not name.startswith("_") and _is_offered(value, module)
        ]
    if isinstance(item, dict):
        return [_checked(Plugin(name, value)) for name, value in item.items()]
    return [_checked(Plugin(getattr(item, "__name__", type(item).__name__), item))]


def _is_offered(value: Any, module: ModuleType) -> bool:
    """A function that a file only imports is not a plug-in."""
    own = getattr(value, "__module__", "") == module.__name__
    if not isinstance(value, ModuleType) and hasattr(value, "sample"):
        return own or hasattr(value, "log_density")
    return own and (
        hasattr(value, "log_density") or (callable(value) and not inspect.isclass(value))
    )


def _checked(plugin: Plugin) -> Plugin:
    methods = [callable(getattr(plugin.code, name, None)) for name in ("sample", "log_density")]
    if not (all(methods) or (callable(plugin.code) and not any(methods))):
        message = "must be a function, or have both sample and log_density"
        raise UsageError(f"the plug-in {plugin.name} {message}")
    return plugin


def _load(path: Path) -> ModuleType:
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    loader = SourceFileLoader(f"blogc_plugin_{path.stem}", str(path))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    sys.path.append(folder := str(path.resolve().parent))  # it may import its neighbours
    try:
        loader.exec_module(module)
    except Exception as error:
        raise BlogcError(describe(f"loading {path}", error)) from error
    finally:
        sys.path.remove(folder)
    return module

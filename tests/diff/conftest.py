"""Comparisons that are short, and take the same course however busy the machine is."""

import math
from types import SimpleNamespace

import pytest

from blogc.diff import comparison, effort, logic, running, scoring
from blogc.diff.blog import BlogSubject
from blogc.diff.ways import LOGIC_WAYS, WAYS


@pytest.fixture
def only(monkeypatch):
    """Stops the clocks, and gives a function that leaves just the ways that it names."""
    stopped = SimpleNamespace(perf_counter=lambda: 0.0)
    monkeypatch.setattr(running, "time", stopped)
    monkeypatch.setattr(scoring, "time", stopped)
    monkeypatch.setattr(comparison, "clock", stopped)
    monkeypatch.setattr(effort, "FAR_SLOWER", math.inf)

    def keep(*names):
        assert set(names) <= {way.name for way in (*WAYS, *LOGIC_WAYS)}
        monkeypatch.setattr(BlogSubject, "ways", [way for way in WAYS if way.name in names])
        monkeypatch.setattr(logic, "LOGIC_WAYS", [way for way in LOGIC_WAYS if way.name in names])

    return keep

"""A world's choices as sample sites."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from blogc.frontend.prolog import write
from blogc.ir.terms import Term, make_list
from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic.errors import ProgramFault
from blogc.logic.laws import Key
from blogc.logic.scene import SELECTION, USER, Law
from blogc.runtime.replay.world import FAILED_OBSERVATION

Samplers = Mapping[str, Callable[..., Any]]
"""For each family of laws, and for a `WEIGHT`, a function of a site's name and the parameters."""
WEIGHT = "Weight"
RECOMPILE = "compile the program with this goal as its --query or --evidence"


class SiteNames:
    """Of one world. No two are the same, even for keys that are spelled alike."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __call__(self, key: Key) -> str:
        name = _name(key)
        while name in self._taken:
            name += "'"
        self._taken.add(name)
        return name

    @staticmethod
    def of_failure(observation: int) -> str:
        return f"{FAILED_OBSERVATION}{observation + 1}"


class Sites:
    """The `Source` of one world."""

    def __init__(self, samplers: Samplers) -> None:
        self._samplers, self._name = samplers, SiteNames()

    def sample(self, key: Key, law: Law) -> Any:
        drawn = self._sampler(law.family)(self._name(key), *law.params)
        whole = law.family == SELECTION or not DISTRIBUTIONS[law.family].continuous
        return int(drawn) if whole else float(drawn)

    def observe(self, key: Key, law: Law, observed: Any, log_density: float) -> None:
        if law.family == USER:  # a rate is its own density at 0
            law, observed = Law("Exponential", (math.exp(log_density),)), 0.0
        self._sampler(law.family)(self._name(key), *law.params, obs=observed)

    def weigh(self, key: Key, log_weight: float) -> None:
        self._sampler(WEIGHT)(self._name(key), log_weight)

    def rule_out(self, observation: int) -> None:
        self._sampler(WEIGHT)(SiteNames.of_failure(observation), -math.inf)

    def _sampler(self, family: str) -> Callable[..., Any]:
        if family not in self._samplers:
            raise ProgramFault(f"this program has no sample site for {family}", help=RECOMPILE)
        return self._samplers[family]


@lru_cache(maxsize=4096)
def _name(key: Key) -> str:
    """Such as `heads#1(coin)`. Chances that are a part of the key are left to the distribution."""
    label, values, *parts = key
    if label == "random" and type(values[0]) is tuple:  # drawn within a user's density
        return f"{_name(values[0])} random({values[1]})"
    label = write(label) if label.startswith(FAILED_OBSERVATION) else label
    name = f"{label}({','.join(write(_readable(own)) for own in values)})" if values else label
    return " ".join([name, *(str(part) for part in parts if type(part) is not tuple)])


def _readable(part: Any) -> Term:
    if type(part) is not tuple:
        return part
    if part and part[0] is None:
        return "$unbound", part[1]
    own = [*map(_readable, part)]
    return tuple(own) if len(part) > 1 and type(part[0]) is str else make_list(own)

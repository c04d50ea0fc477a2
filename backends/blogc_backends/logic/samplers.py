"""The functions that make a sample site for each family of laws."""

from __future__ import annotations

import re
from collections.abc import Sequence

from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic.emitted.sites import WEIGHT
from blogc.logic.scene import SELECTION
from blogc_backends.layout import Line, identifiers
from blogc_backends.names import quoted, snake_case
from blogc_backends.scalar.statements import MENDED


def samplers(families: Sequence[str], backend: str) -> tuple[list[list[Line]], set[str]]:
    """Their definitions and their table, and the global names in those."""
    blocks, names = [], {"SAMPLERS"}
    functions = {family: f"sample_{snake_case(family)}" for family in families} | {WEIGHT: "weigh"}
    for family, name in functions.items():
        params, lines = _body(family, backend)
        block = [f"def {name}({', '.join(['site', *params])}):", *(f"    {x}" for x in lines)]
        blocks.append([*map(Line, block)])
        names |= identifiers(blocks[-1]) - identifiers([Line(" ".join(["site", "law", *params]))])
    table = ", ".join(f"{quoted(family)}: {name}" for family, name in functions.items())
    return [*blocks, [Line(f"SAMPLERS = {{{table}}}")]], names


def _body(family: str, backend: str) -> tuple[list[str], list[str]]:
    if family == WEIGHT:
        return ["log_weight"], [f"{backend}.sample(site, Weight(log_weight), obs=real(1))"]
    if family == SELECTION:
        return ["*weights"], [f"return {backend}.sample(site, weighted(weights))"]
    entry = DISTRIBUTIONS[family]
    template = (backend == "numpyro" and entry.numpyro) or entry.pyro
    if backend == "numpyro" and template.removeprefix("dist.").partition("(")[0] in MENDED:
        template = template.removeprefix("dist.")
    law = re.sub(r"(\{\d):sqrt\}", r"math.sqrt(\1})", template).format(*entry.params)
    if not entry.continuous:
        return [*entry.params], [f"return {backend}.sample(site, {law})"]
    sampling = f"return {backend}.sample(site, law, obs=None if obs is None else real(obs))"
    return [*entry.params, "obs=None"], [f"law = {law}", sampling]

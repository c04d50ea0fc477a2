"""`--explain`: each query's most probable proofs, as the choices that they rest on."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from blogc import exact
from blogc.frontend.prolog import write
from blogc.goals.grounded import condition_of
from blogc.goals.proofs import Proof, likeliest
from blogc.goals.queries import Queries
from blogc.goals.routes import Inquiry, not_exact
from blogc.goals.rules import Rule
from blogc.ir.circuit import Asked, Circuit
from blogc.logic.grounder import Ground
from blogc.runtime.options import Options
from blogc.runtime.results import Explanation, Step

SHOWN = 3
CANDIDATES = 24  # by their prior, of which the evidence then picks the likeliest


def explain(inquiry: Inquiry, asked: Queries, options: Options) -> dict[str, list[Explanation]]:
    """By the text of the query."""
    with not_exact(inquiry.span, "--explain"):
        found = inquiry.ground_fully(options)
        circuit = found.boolean(asked.readings(found.answers))
    return {query.text: [*_explanations(found, circuit, query)] for query in circuit.queries}


def _explanations(found: Ground, circuit: Circuit, query: Asked) -> Iterator[Explanation]:
    proofs: list[Proof] = []
    with suppress(exact.TooCostly):
        proofs += islice(
            likeliest(circuit, query.condition), CANDIDATES if circuit.evidence else SHOWN
        )
    ranked = [(math.exp(proof.log_probability), proof) for proof in proofs]
    given = False
    if circuit.evidence and proofs:
        with suppress(exact.TooCostly, exact.ImpossibleEvidence):  # inference reports the latter
            queries = [Asked("", condition_of(found, proof)) for proof in proofs]
            compiled = exact.compile_exact(replace(circuit, queries=queries), exact.CHEAP)
            pairs = zip(compiled.solve().probabilities, proofs, strict=True)
            ranked, given = sorted((p for p in pairs if p[0] > 0), key=lambda p: -p[0]), True
    for chance, proof in ranked[:SHOWN]:
        steps = (_step(Rule.of(found.scene, ref), own) for ref, own in proof.demands.items())
        yield Explanation(float(chance), given, tuple(steps))


def _step(rule: Rule, places: frozenset[int]) -> Step:
    if len(places) == 1 and rule.heads[min(places)]:
        text = write(rule.heads[min(places)])
    else:
        others = (head for place, head in enumerate(rule.heads) if head and place not in places)
        text = ", ".join(write(["\\+", head]) for head in others)
    span = rule.clause and rule.clause.span
    where = f"{span.source.name}:{span.line}" if span else ""
    source = " ".join(span.text.split()) if span else ""
    return Step(text, sum(rule.masses[place] for place in places), where, source)

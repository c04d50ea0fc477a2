"""From a Boolean circuit of either language to its posterior, exactly or by belief propagation."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from blogc import exact
from blogc.diagnostics import NOWHERE, Diagnostic, InferenceError, Label, ModelError
from blogc.finite.sought import Sought
from blogc.ir.circuit import Asked, Circuit, Either, Negation
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior

IMPOSSIBLE = "the evidence is impossible"
MOST_LABELS = 12


class Unaffordable(InferenceError):
    """An exact answer would not fit the budget. `auto` takes this as its cue to sample."""


class Impossible(ModelError):
    """No world fits the evidence."""


def budget_for(options: Options) -> exact.Budget:
    return exact.CHEAP if options.method == "auto" else exact.Budget(options.time)


def answer(
    circuit: Circuit,
    sought: Sequence[Sought] | None,
    options: Options,
    budget: exact.Budget,
    *,
    to_blame: Callable[[], Circuit] | None = None,
) -> Posterior:
    """By belief propagation if that is the method, and else exactly.

    Without `sought`, each of the circuit's own queries is Boolean. If the evidence is impossible,
    a conflict is looked for in the circuit that `to_blame` gives, or else in this one.
    """
    start = time.perf_counter()
    if sought is None:
        sought = [Sought.whether(query.text, query.condition) for query in circuit.queries]
    circuit = _asking(circuit, sought)
    seconds = {"compile": 0.0, "infer": 0.0}
    found = Posterior((), "exact", "native", 0, options.seed or 0, None, (), seconds)
    try:
        if options.method == "bp":
            beliefs = exact.beliefs(circuit)
            probabilities, settled = beliefs.probabilities, bool(beliefs.converged)
            found = replace(found, method="bp", converged=settled, iterations=beliefs.iterations)
            found = replace(found, warnings=() if settled else (_unsettled(beliefs.iterations),))
        else:
            compiled = exact.compile_exact(circuit, budget)
            solution = compiled.solve()
            probabilities = solution.probabilities
            found = replace(found, log_evidence=solution.log_evidence, solver=compiled.engine)
    except exact.TooCostly as error:
        raise unaffordable(error, options) from None
    except exact.ImpossibleEvidence:
        raise impossible(to_blame() if to_blame else circuit, budget) from None
    rest = iter(probabilities)
    answers = tuple(each.answer([*islice(rest, len(each.levels))]) for each in sought)
    return replace(found, answers=answers, seconds=seconds | {"infer": time.perf_counter() - start})


def unaffordable(error: exact.TooCostly, options: Options) -> Unaffordable:
    if options.method == "bp":
        return Unaffordable(f"no answer by belief propagation: {error}\n  help: use --method auto")
    help = "allow more --time, sample with --method auto, or approximate with --method bp"
    return Unaffordable(f"no exact answer in {options.time:g} s: {error}\n  help: {help}")


def impossible(circuit: Circuit, budget: exact.Budget) -> Impossible:
    """Labels a smallest set of observations that conflict, if one is found within the budget."""
    try:
        spans = [*dict.fromkeys(circuit.evidence[i][1] for i in exact.conflict(circuit, budget))]
    except exact.TooCostly:
        spans = []
    if not spans:
        return unexplained(circuit)
    if len(spans) == 1:
        return Impossible(Diagnostic(f"{IMPOSSIBLE}: no world fits this observation", spans[0]))
    message = f"{IMPOSSIBLE}: no world fits these {len(spans):,} observations together"
    left_out = len(spans) - MOST_LABELS
    help = f"{left_out:,} of them are not shown" if left_out > 0 else ""
    labels = tuple(map(Label, spans[:MOST_LABELS]))
    return Impossible(Diagnostic(message, spans[0], labels, help))


def unexplained(circuit: Circuit) -> Impossible:
    span = next((span for _, span in reversed(circuit.evidence)), NOWHERE)
    return Impossible(Diagnostic(f"{IMPOSSIBLE}: no world fits all of it", span))


def _asking(circuit: Circuit, sought: Sequence[Sought]) -> Circuit:
    """With a query for each level. The rest is asked for too, as 1 - p would lose a small one."""
    nodes, queries = [*circuit.nodes], []
    for each in sought:
        listed = tuple(ref for _, ref in each.levels if ref is not None)
        queries += [Asked(each.text, ref) for ref in listed]
        if len(listed) < len(each.levels):
            nodes += [Either(listed)] * (len(listed) != 1)
            nodes.append(Negation(listed[0] if len(listed) == 1 else len(nodes) - 1))
            queries.append(Asked(each.text, len(nodes) - 1))
    return replace(circuit, nodes=nodes, queries=queries)


def _unsettled(iterations: int) -> str:
    return f"belief propagation did not converge in {iterations:,} iterations: do not rely on it"

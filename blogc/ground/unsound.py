"""The error for a program that has a world with no two-valued model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from blogc.analysis.wellformed.messages import MAX_SHOWN
from blogc.diagnostics import NOWHERE, Diagnostic, Label, ModelError, Span
from blogc.frontend.prolog.writer import write
from blogc.ground import structure
from blogc.ir.circuit import Negation, Node, Ref
from blogc.ir.terms import Term

Atoms = Mapping[Ref, tuple[Term, Span]]
HELP = "a cycle through negation is allowed only if, in every world, something outside it breaks it"


class Unsound(ModelError):
    """In some world, a cycle through negation leaves atoms neither true nor false."""


def unsound(nodes: Sequence[Node], atoms: Atoms, undefined: Sequence[Ref]) -> Unsound:
    """From the nodes of one component that are undefined in one world."""
    cycle = _cycle(nodes, undefined)
    named = [place for place, ref in enumerate(cycle) if ref in atoms]
    if not named:
        message = "unsound negation: a cycle has no well-founded model in some world"
        return Unsound(Diagnostic(message, NOWHERE, help=HELP))
    start = min(named, key=lambda place: atoms[cycle[place]][1].start)
    cycle = cycle[start:] + cycle[: start + 1]
    steps, source, negations = [], cycle[0], 0
    for ref in cycle[1:]:
        if ref in atoms:
            steps.append((source, "\\+ " * negations, ref))
            source, negations = ref, 0
        negations += type(nodes[ref]) is Negation

    hidden = max(0, len(steps) - MAX_SHOWN)
    names, labels = [write(atoms[cycle[0]][0])], []
    for source, sign, target in [*steps[: len(steps) - hidden - 1], steps[-1]]:
        (head, span), literal = atoms[source], sign + write(atoms[target][0])
        names.append(literal)
        labels.append(Label(span, f"{write(head)} needs {literal}"))
    names[-1:-1] = [f"({hidden} more)"] * bool(hidden)
    route = " -> ".join(names)
    message = f"unsound negation: the cycle {route} has no well-founded model in some world"
    return Unsound(Diagnostic(message, labels[0].span, tuple(labels), HELP))


def _cycle(nodes: Sequence[Node], undefined: Sequence[Ref]) -> list[Ref]:
    """The shortest way round through one negation, in a component that reads nothing undefined."""
    among = set(undefined)
    edges = {ref: (*(p for p in structure.parts(nodes[ref]) if p in among),) for ref in undefined}
    negation = min(ref for ref in structure.components(edges)[0] if type(nodes[ref]) is Negation)
    arrivals: dict[Ref, Ref] = {}
    queue = [negation]
    for ref in queue:
        for part in edges[ref]:
            if part not in arrivals:
                arrivals[part] = ref
                queue.append(part)
    cycle = [arrivals[negation]]
    while cycle[-1] != negation:
        cycle.append(arrivals[cycle[-1]])
    return cycle[::-1]

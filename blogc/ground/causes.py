"""Discrete evidence as noisy-ors, which sum out the choices that nothing else reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from blogc.diagnostics import Span
from blogc.ground import coins, structure
from blogc.ground.graph import IF, WEIGHT, Graph, Row
from blogc.ir.circuit import FALSE, TRUE, Both, Either, Match, Negation, Outcome, Ref, Variate


def claims(graph: Graph, evidence: Sequence[tuple[Ref, Span]]) -> list[Row]:
    """A test for each conjunct of the evidence, once."""
    rows, seen = [], {TRUE}
    for observed, span in evidence:
        pending = [observed]
        while pending:
            if (ref := pending.pop()) in seen:
                continue
            seen.add(ref)
            node = graph.nodes[ref]
            if type(node) is Both:
                pending += node.parts[::-1]
            elif type(node) is Negation and type(denied := graph.nodes[node.part]) is Either:
                pending += map(graph.no, denied.parts[::-1])
            else:
                rows.append(Row(span, ref))
    return rows


def weighing(graph: Graph, row: Row, guard: Ref, chance: Ref) -> Row:
    return row._replace(guard=guard, law=graph.add(Variate(WEIGHT, (chance,))), point=1.0)


def sum_out(graph: Graph, rows: Sequence[Row], asked: Sequence[Ref]) -> list[Row]:
    """Weigh the tests whose proofs end in outcomes of their own, and redefine those nodes."""
    nodes, tests = graph.nodes, [row.test for row in rows]
    edges = structure.behind(nodes, [*tests, *asked])
    readers = Counter(chain(tests, asked, *edges.values()))
    needed_from = structure.postorder(edges, tests)
    matching: set[Ref] = set()
    for ref in needed_from:
        if type(nodes[ref]) is Match or (
            type(nodes[ref]) in (Both, Either) and not matching.isdisjoint(edges[ref])
        ):
            matching.add(ref)

    def cause(proof: Ref, atom: Ref) -> tuple[Ref, Ref | None]:
        """A proof as a condition and the chance of an outcome that only it reads, if it has one."""
        before: list[Ref] = []
        ref = proof
        while ref == atom or readers[ref] == 1:
            node = nodes[ref]
            if type(node) is Outcome and readers[node.selection] == 1:
                return graph.both(before), coins.masses(graph, node.selection)[node.place]
            if type(node) is not Both or not node.parts:
                break
            before += node.parts[:-1]
            ref = node.parts[-1]
        return proof, None

    found, settled = [], {}
    for place, row in enumerate(rows):
        node = nodes[row.test]
        atom, holds = (node.part, False) if type(node) is Negation else (row.test, True)
        proofs = edges[atom] if type(nodes[atom]) is Either else (atom,)
        causes = [] if atom in settled or row.test in matching else [cause(p, atom) for p in proofs]
        if all(chance is None for _, chance in causes):
            found.append(row)
            continue
        found.append(weighing(graph, Row(row.span), TRUE, _chance(graph, causes, holds)))
        settled[atom] = TRUE if holds else FALSE
        if needed_from[atom] < place:  # that row may rely on it to keep some parameter valid
            certain = graph.number(1)
            settled[atom] = graph.either(g for g, p in causes if holds or p in (None, certain))
    graph.redefine({atom: Both((ref,)) for atom, ref in settled.items()})
    return found


def _chance(graph: Graph, causes: Sequence[tuple[Ref, Ref | None]], holds: bool) -> Ref:
    """That some cause takes effect, or that none does. Neither form cancels small chances."""
    one = graph.number(1)
    rest = graph.number(not holds)
    for guard, chance in reversed(causes):
        if chance is None:
            given = graph.number(holds)
        elif graph.constants([rest]) == [float(not holds)]:
            given = chance if holds else graph.apply("-", one, chance)
        else:
            given = graph.apply("*", graph.apply("-", one, chance), rest)
            given = graph.apply("+", chance, given) if holds else given
        rest = graph.apply(IF, guard, given, rest)
    return rest

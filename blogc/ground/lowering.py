"""Any ground circuit as a program in the IR, in which the circuit is data and not code."""

from __future__ import annotations

from collections.abc import Sequence

from blogc import ir
from blogc.analysis.wellformed import Verdict
from blogc.ground import causes, coins, imposing, structure
from blogc.ground.families import Families
from blogc.ground.graph import IF, WEIGHT, Graph, Row, rebuilt
from blogc.ground.numbers import has_density
from blogc.ir.circuit import FALSE, TRUE, Circuit, Constant, Operation, Ref, Variate
from blogc.runtime.choice import LONG_SERIES
from blogc.runtime.threads import deeply

VERDICT = Verdict("proved", "The ground program is acyclic once its cycles are unrolled.")
"""Of every program that `lower` gives."""


def lower(circuit: Circuit, *, located: bool = False) -> ir.Program:
    """Raises `Ungroundable`.

    Invalid parameters are placed at their clause if only one clause of that distribution can have
    any. A `located` program always places them, at the cost of code for each such clause.
    """
    return deeply(lambda: _lower(circuit, located))


def _lower(circuit: Circuit, located: bool) -> ir.Program:
    graph, moved = rebuilt(circuit.nodes, circuit.places, structure.roots(circuit))
    asked: list[Ref] = []  # a condition and a number for each query
    for query in circuit.queries:
        cases = [(moved[guard], moved[number]) for guard, number in query.cases or ()]
        holds = moved[query.condition] if query.cases is None else graph.either(g for g, _ in cases)
        asked += holds, graph.first(cases[:-1], cases[-1][1]) if cases else graph.number(0)

    rows = causes.claims(graph, [(moved[ref], span) for ref, span in circuit.evidence])
    mixed = False
    if rows:
        graph, rows, asked = _tidied(graph, causes.sum_out(graph, rows, asked), asked)
        rows, mixed = imposing.impose_densities(graph, rows)
        graph, rows, asked = _tidied(graph, rows, asked)
        graph, rows, asked = _tidied(graph, imposing.impose_masses(graph, rows, asked), asked)
    densities = not mixed and _can_be_densities(graph, rows)
    if densities:
        rows = [_as_density(graph, row) for row in rows]
    numbers = [_in_a_cell(graph, ref) for ref in asked[1::2]]

    reads = [(r.test, r.guard, *structure.inputs(graph.nodes[r.law])) for r in rows]
    roots = [*(ref for own in reads for ref in own), *asked[::2], *numbers]
    coins.toss(graph, [*structure.behind(graph.nodes, roots)])
    edges = structure.behind(graph.nodes, roots)
    families = Families(graph, edges, _passing(graph, edges, reads), located=located)
    queries = []
    for query, holds, number in zip(circuit.queries, asked[::2], numbers, strict=True):
        expr = families.condition(holds)
        if query.cases is not None:
            expr = ir.If(ir.REAL, expr, families.number(number), ir.Const(ir.REAL, None))
        queries.append(ir.Query(query.text, expr))
    return families.program(rows, queries, densities=densities)


def _tidied(graph: Graph, rows: list[Row], asked: list[Ref]) -> tuple[Graph, list[Row], list[Ref]]:
    """Folds what a pass has redefined."""
    if not graph.redefined:
        return graph, rows, asked
    graph, moved = rebuilt(graph.nodes, graph.places, [*(x for r in rows for x in r.refs), *asked])
    rows = [Row(r.span, moved[r.test], moved[r.guard], moved[r.law], r.point) for r in rows]
    return graph, [r for r in rows if (r.test, r.guard) != (TRUE, FALSE)], [moved[r] for r in asked]


def _can_be_densities(graph: Graph, rows: Sequence[Row]) -> bool:
    """A filter has stages only if the evidence is all masses, or all densities."""
    laws = [law for row in rows if type(law := graph.nodes[row.law]) is Variate]
    return any(map(has_density, laws)) and all(
        has_density(x) or x.distribution == WEIGHT for x in laws
    )


def _as_density(graph: Graph, row: Row) -> Row:
    """An exponential's density at 0 is its rate."""
    law = graph.nodes[row.law]
    if type(law) is not Variate or has_density(law):
        return row
    zero, (chance,) = graph.number(0), law.args
    possible = graph.either([graph.no(row.guard), graph.compare("<", zero, chance)])
    rate = graph.add(Variate("Exponential", (chance,)))
    return Row(row.span, graph.both([row.test, possible]), row.guard, rate)


def _in_a_cell(graph: Graph, number: Ref) -> Ref:
    is_constant = type(graph.nodes[number]) is Constant
    return graph.add(Operation(IF, (TRUE, number, number))) if is_constant else number


def _passing(graph: Graph, edges: structure.Edges, rows: Sequence[Sequence[Ref]]) -> set[Ref]:
    """If the evidence is a series, the draws that only nearby rows read: not its parameters."""
    if len(rows) < LONG_SERIES:
        return set()
    owners = [place for place, reads in enumerate(rows) for _ in reads]
    first = structure.postorder(edges, (ref for reads in rows for ref in reads))
    born = {ref: owners[place] for ref, place in first.items()}
    readers = [*enumerate(rows), *((born[ref], edges[ref]) for ref in born)]
    lasting = (ref for row, reads in readers for ref in reads if row - born[ref] > len(rows) / 2)
    parameters = structure.postorder(edges, lasting)
    draws = {ref for ref in edges if type(graph.nodes[ref]) is Variate and ref not in parameters}
    return draws if any(ref in born for ref in draws) else set()

"""Where the evidence cannot hold without a match or an outcome, which can then be imposed."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from blogc.ground import structure
from blogc.ground.exclusion import Exclusion
from blogc.ground.graph import Graph
from blogc.ir.circuit import TRUE, Both, Either, Node, Outcome, Ref


class Demands:
    """Follows tests down through `Both` and `Either` to the leaves that may be imposed.

    The guard of a node on the way is what it needs besides those leaves. Of a disjunction, a part
    is demanded where its guard holds and no other part can. Guards leave out the `unknown` nodes.
    """

    def __init__(
        self,
        graph: Graph,
        tests: Sequence[Ref],
        is_leaf: Callable[[Node], bool],
        exclusion: Exclusion,
        unknown: Container[Ref] = (),
    ) -> None:
        self._graph = graph
        edges = structure.behind(graph.nodes, tests, _positive_parts)
        self.first_test = structure.postorder(edges, tests)
        self.carriers: dict[Ref, list[Ref]] = {}
        """For each node on the way, from the leaves up, its parts that are on the way too."""
        self._guards: dict[Ref, Ref] = {}
        self._matching: set[Ref] = set()
        for ref in self.first_test:
            self._climb(ref, edges[ref], is_leaf, unknown)

        self.leaves: dict[Ref, Ref] = {}
        """The condition under which each is demanded, from left to right."""
        self.complete = True
        """No world passes the tests by a leaf that is not demanded in it."""
        contexts = {
            test: [self._guards[test] if type(graph.nodes[test]) is Both else TRUE]
            for test in tests
            if test in self.carriers
        }
        for ref, carriers in reversed(self.carriers.items()):
            if ref not in contexts:
                continue
            demanded = graph.either(reversed(contexts[ref]))
            if not carriers:
                self.leaves[ref] = demanded
            elif type(graph.nodes[ref]) is Both:
                for part in carriers:
                    contexts.setdefault(part, []).append(demanded)
            elif exclusion.among([self._guards[part] for part in carriers]):
                no_other = graph.no(graph.either(p for p in edges[ref] if p not in self.carriers))
                for part in carriers:
                    own = graph.both([demanded, no_other, self._guards[part]])
                    contexts.setdefault(part, []).append(own)
            else:
                self.complete = False
        self.leaves = dict(reversed(self.leaves.items()))

    def _climb(
        self,
        ref: Ref,
        parts: Sequence[Ref],
        is_leaf: Callable[[Node], bool],
        unknown: Container[Ref],
    ) -> None:
        graph, guards, node = self._graph, self._guards, self._graph.nodes[ref]
        matching = [part for part in parts if part in self._matching]
        if is_leaf(node):
            self.carriers[ref], guards[ref] = [], TRUE
        elif type(node) is Both:
            # Only a last outcome is imposed, as those before it tell the proofs apart.
            if carriers := matching or [part for part in parts[-1:] if part in guards]:
                own = {part: guards[part] for part in carriers}
                self.carriers[ref] = carriers
                guards[ref] = graph.both(own.get(p, TRUE if p in unknown else p) for p in parts)
        elif carriers := [part for part in parts if part in guards]:
            self.carriers[ref] = carriers
            guards[ref] = graph.either(guards.get(part, part) for part in parts)
        if matching or (is_leaf(node) and type(node) is not Outcome):
            self._matching.add(ref)


def _positive_parts(node: Node) -> tuple[Ref, ...]:
    return node.parts if type(node) is Both or type(node) is Either else ()

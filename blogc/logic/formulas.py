"""Builds the nodes of a circuit, with one node for equal formulas."""

from __future__ import annotations

from collections.abc import Iterable

from blogc.diagnostics import Span
from blogc.ir.circuit import FALSE, TRUE, Both, Either, Negation, Node, Outcome, Ref
from blogc.ir.terms import Term


class Formulas:
    def __init__(self) -> None:
        self.nodes: list[Node] = [Either(()), Both(())]
        self.atoms: dict[Ref, tuple[Term, Span]] = {}
        self._shared: dict[Node, Ref] = {}

    def fresh(self, node: Node) -> Ref:
        """A node of its own, which no simplification sees through."""
        self.nodes.append(node)
        return len(self.nodes) - 1

    def shared(self, node: Node) -> Ref:
        if (ref := self._shared.get(node)) is None:
            ref = self._shared[node] = self.fresh(node)
        return ref

    def both(self, parts: Iterable[Ref]) -> Ref:
        own = dict.fromkeys(part for part in parts if part != TRUE)
        if len(own) < 2:
            return next(iter(own), TRUE)
        places: dict[Ref, int] = {}
        for part in own:
            node = self.nodes[part]
            if part == FALSE or (type(node) is Negation and node.part in own):
                return FALSE
            if (
                type(node) is Outcome
                and places.setdefault(node.selection, node.place) != node.place
            ):
                return FALSE
        return self.shared(Both(tuple(own)))

    def either(self, parts: Iterable[Ref]) -> Ref:
        own = dict.fromkeys(part for part in parts if part != FALSE)
        if TRUE in own or len(own) < 2:
            return TRUE if TRUE in own else next(iter(own), FALSE)
        return self.shared(Either(tuple(own)))

    def negation(self, part: Ref) -> Ref:
        """Two in a row do not cancel: `p :- \\+ \\+ p` is not `p :- p`."""
        return TRUE - part if part in (FALSE, TRUE) else self.shared(Negation(part))


class Verbatim(Formulas):
    """It keeps the parts that repeat or contradict each other, and tells all proofs apart."""

    def both(self, parts: Iterable[Ref]) -> Ref:
        own = tuple(part for part in parts if part != TRUE)
        return FALSE if FALSE in own else self.fresh(Both(own)) if own else TRUE

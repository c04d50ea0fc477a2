"""The ground clause behind each selection of a circuit, for explanations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from blogc.ground import structure
from blogc.ir.circuit import Ref
from blogc.ir.rules import HEADS, Clause
from blogc.ir.terms import Term, Var, compound, is_compound, make_list, number, operands, substitute
from blogc.logic.grounding import Grounding

NO_HEAD = ""


@dataclass(frozen=True, slots=True)
class Rule:
    clause: Clause | None
    """None for a switch."""
    heads: list[Term]
    """What holds at each place of the selection. The last is `NO_HEAD` if there is mass left."""
    masses: list[float]
    body: Term

    @staticmethod
    def of(scene: Grounding, selection: Ref) -> Rule:
        (label, given, *_), values = scene.selections[selection]
        clause = scene.machine.choosers.get(label)
        given = [*map(_opened, given)]
        if clause is None or (choice := clause.choice) is None:
            heads, body = [compound(label, given[0], own) for own in values], "true"
        else:
            known: dict[Var, Term] = dict(zip(choice.key, given, strict=True))
            if is_compound(choice.law) and choice.law[0] != HEADS and type(clause.outcome) is Var:
                heads = [
                    substitute(choice.heads[0], known | {clause.outcome: own}) for own in values
                ]
            else:
                heads = [substitute(head, known) for head in choice.heads]
                heads *= len(values) // len(heads)
            body = substitute(clause.body, known)
        masses = structure.masses(scene.formulas.nodes, selection) or []
        masses = masses[: len(heads) + any(masses[len(heads) :])]
        return Rule(clause, [*heads, NO_HEAD][: len(masses)], masses, body)

    @property
    def number(self) -> int:
        return self.clause.choice.number if self.clause and self.clause.choice else -1

    def term(self, places: Any, *, listed: bool) -> Term:
        """cplint's `rule(Number, Head, Heads, Body)`. Its body may be `listed`."""
        pairs = (compound(":", h, number(m)) for h, m in zip(self.heads, self.masses, strict=True))
        goals = make_list(goal for goal in operands(self.body, ",") if goal != "true")
        chosen = [self.heads[place] for place in sorted(places)]
        head = chosen[0] if len(chosen) == 1 else make_list(chosen)
        return compound("rule", self.number, head, make_list(pairs), goals if listed else self.body)


def _opened(term: Any) -> Term:
    """From a part of a choice's key, in which an unbound variable is a number."""
    if type(term) is not tuple:
        return term
    return Var() if term[0] is None else compound(*map(_opened, term))

"""Negated heads: an atom holds if something causes it and nothing inhibits it."""

from __future__ import annotations

from dataclasses import replace

from blogc.ir.rules import Clause
from blogc.ir.terms import Indicator, Term, Var, arguments, compound, indicator

CAUSED = "$caused_"
INHIBITED = "$inhibited_"


def rewrite(predicates: dict[Indicator, list[Clause]]) -> None:
    """Replaces the clauses whose heads are negated, which are filed under `\\+` and `not`."""
    for clause in [*predicates.pop(("\\+", 1), ()), *predicates.pop(("not", 1), ())]:
        name, arity = indicator(clause.head[1])
        if (INHIBITED + name, arity) not in predicates:
            causes = predicates.get((name, arity), [])
            predicates[CAUSED + name, arity] = [hidden(CAUSED, cause) for cause in causes]
            predicates[INHIBITED + name, arity] = []
            head = compound(name, *(Var() for _ in range(arity))) if arity else name
            body = compound(",", _renamed(CAUSED, head), compound("\\+", _renamed(INHIBITED, head)))
            predicates[name, arity] = [Clause(head, body, clause.span, {})]
        positive = replace(clause, head=clause.head[1])
        predicates[INHIBITED + name, arity].append(hidden(INHIBITED, positive))


def hidden(prefix: str, clause: Clause) -> Clause:
    return replace(clause, head=_renamed(prefix, clause.head))


def _renamed(prefix: str, head: Term) -> Term:
    return prefix + head if type(head) is str else compound(prefix + head[0], *arguments(head))

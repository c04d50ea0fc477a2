"""Queries and evidence, as ProbLog states them."""

from __future__ import annotations

from blogc.diagnostics import Span
from blogc.frontend.faults import Fault
from blogc.frontend.prolog.clauses import check_goal, is_callable, is_negation
from blogc.ir.terms import Term, Var, compound, has_functor


def is_evidence(term: Term) -> bool:
    return has_functor(term, "evidence", 1) or has_functor(term, "evidence", 2)


def is_plain(head: Term) -> bool:
    """Whether a fact of `query` or `evidence` has just the form that ProbLog gives it."""
    return is_callable(head[1]) and (len(head) == 2 or head[2] in ("true", "false"))


def stated(head: Term, span: Span, *, has_body: bool = False) -> Term:
    """The goal of `query(G)`, `evidence(G)` or `evidence(G, Truth)`."""
    goal = head[1]
    if type(goal) is Var and not has_body:
        raise Fault(f"{head[0]} needs a goal, not a variable", span)
    check_goal(goal, span)
    opposite = goal[1] if is_negation(goal) else compound("\\+", goal)
    if is_negation(goal):
        goal = compound("\\+", opposite)
    truth = head[2] if len(head) == 3 else "true"
    if truth in ("true", "false"):
        return goal if truth == "true" else opposite
    if truth == "none":
        return "true"
    if type(truth) is not Var or not has_body:
        raise Fault("the second argument of evidence must be true or false", span)
    holds = compound(",", compound("==", truth, "true"), goal)
    return compound(";", holds, compound(",", compound("==", truth, "false"), opposite))

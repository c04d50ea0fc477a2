"""Passes that turn a program's settings and special forms into ordinary clauses."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from blogc.diagnostics import NOWHERE, Diagnostic, ModelError, Source
from blogc.frontend import prolog
from blogc.ir.rules import DECISION, Clause, LogicProgram
from blogc.ir.terms import (
    Indicator,
    Term,
    Var,
    arguments,
    chain,
    compound,
    has_functor,
    indicator,
    is_compound,
    make_list,
    split_list,
    variables,
    variant,
)
from blogc.logic.builtins.arguments import subterms
from blogc.logic.builtins.output import STREAMS
from blogc.logic.callgraph import calls, goal_places
from blogc.logic.translation import COMPARISONS, CONTROL

VIOLATED = "$violated"
"""Holds if some constraint on abduction is broken."""
DEFAULT_DEPTH = 5
_PICKS = "$picks"
_DOTTED = re.compile(r"\.[^\W\d]")
_STATED = {"query": "query(Goal)", "evidence": "evidence(Goal) or evidence(Goal, false)"}
_OF_ANY_ARITY = ("write", "writeln", "writenl", "debugprint", "error")
_PYTHONS = {("/", 2): "divide", ("//", 2): "div", ("integer", 1): "truncate", ("round", 1): "rint"}
_PYTHONS |= {("exp", 2): "**"}
_SCOPES = """
:- use_module(library(scope)).
Scope:Goals :- nonvar(Goals), Goals = (First, Rest), Scope:First, Scope:Rest.
Scopes:Goal :- is_list(Scopes), member(Scope, Scopes), Scope:Goal.
_:Goal :- nonvar(Goal), Goal \\= (_, _), try_call(Goal).
"""


def prepare(program: LogicProgram) -> LogicProgram:
    for step in (
        _noting_misspelling,
        _as_in_problog,
        _without_dicts,
        _with_values,
        _with_constraints,
        _with_alternatives,
        _with_scopes,
        _with_single_choices,
        _bounded,
    ):
        program = step(program)
    return program


def _of_clauses(program: LogicProgram, clauses: Iterable[Clause]) -> LogicProgram:
    predicates: dict[Indicator, list[Clause]] = {name: [] for name in program.dynamic}
    for clause in clauses:
        predicates.setdefault(indicator(clause.head), []).append(clause)
    return replace(program, predicates=predicates)


def _clauses(program: LogicProgram) -> list[Clause]:
    return [clause for own in program.predicates.values() for clause in own]


def _each_goal(body: Term, change: Callable[[Term], Term]) -> Term:
    if is_compound(body) and indicator(body) in CONTROL:
        return compound(body[0], *[_each_goal(part, change) for part in body[1:]])
    return change(body) if type(body) is str or is_compound(body) else body


def _extended(goal: Term, last: Term, name: str = "{}") -> Term:
    return compound(name.replace("{}", indicator(goal)[0], 1), *arguments(goal), last)


def _noting_misspelling(program: LogicProgram) -> LogicProgram:
    """`evidense(a).` is a sound fact, which would leave the answers unconditioned."""
    alike = {
        name: near[0]
        for name, clauses in program.predicates.items()
        if program.problog and name[1] and clauses
        if (near := get_close_matches(name[0], _STATED, 1, 0.8))
    }
    if not alike:
        return program
    goals = [goal.term for goal in (*program.queries, *program.evidence)]
    goals += (goal.given for goal in (*program.queries, *program.evidence))
    goals += (clause.body for clause in _clauses(program))
    called = {name for goal in goals for name in calls(goal, ())}
    found = (
        Diagnostic(
            f"nothing calls {name[0]}/{name[1]}",
            program.predicates[name][0].span,
            help=f"did you mean {_STATED[near]}?",
            warning=True,
        )
        for name, near in alike.items()
        if name not in called
    )
    return replace(program, warnings=(*program.warnings, *found))


def _as_in_problog(program: LogicProgram) -> LogicProgram:
    """There, `4/2` is 2.0, `//` rounds down, and a list may have an unbound end."""

    def evaluated(term: Term) -> Term:
        if not is_compound(term):
            return term
        return compound(_PYTHONS.get(indicator(term), term[0]), *map(evaluated, term[1:]))

    def changed(goal: Term) -> Term:
        name, arity = called = indicator(goal)
        if called == ("is_list", 1) and called not in program.predicates:
            return compound("$starts_list", goal[1])
        if called in program.predicates:
            return goal
        if name in _OF_ANY_ARITY and arity > 1 and goal[1] not in STREAMS:
            return compound("$with_words", name, make_list(goal[1:]))
        if places := goal_places(called):
            parts = enumerate(goal[1:])
            return compound(name, *(_each_goal(x, changed) if i in places else x for i, x in parts))
        if arity == 2 and (name == "is" or name in COMPARISONS):
            return compound(
                name, goal[1] if name == "is" else evaluated(goal[1]), evaluated(goal[2])
            )
        return goal

    if program.problog:
        for clause in _clauses(program):
            if clause.body != "true":
                clause.body = _each_goal(clause.body, changed)
    return program


def _without_dicts(program: LogicProgram) -> LogicProgram:
    """`Chart.data` is only a term here, so a goal that holds it would quietly fail."""

    def changed(goal: Term) -> Term:
        return "$reads_dict" if any(has_functor(x, "$dot", 2) for x in subterms(goal)) else goal

    for clause in _clauses(program):
        if clause.body != "true" and _DOTTED.search(clause.span.text):
            clause.body = _each_goal(clause.body, changed)
    return program


def _with_values(program: LogicProgram) -> LogicProgram:
    """A distributional clause for `x(A)` defines `x(A, Value)`, which `x(A) ~= Value` calls."""

    def direct(goal: Term) -> Term:
        named = has_functor(goal, "~=", 2) and (type(goal[1]) is str or is_compound(goal[1]))
        return _extended(goal[1], goal[2]) if named else goal

    def changed(clause: Clause) -> Clause:
        if choice := clause.choice:
            choice.heads = tuple(map(direct, choice.heads))
        return replace(clause, head=direct(clause.head), body=_each_goal(clause.body, direct))

    if ("~=", 2) not in program.predicates:
        return program
    return _of_clauses(program, map(changed, _clauses(program)))


def _with_constraints(program: LogicProgram) -> LogicProgram:
    own = [replace(clause, head=VIOLATED) for clause in program.constraints]
    return (
        replace(program, predicates={**program.predicates, (VIOLATED, 0): own}) if own else program
    )


def _with_alternatives(program: LogicProgram) -> LogicProgram:
    """`?::a; ?::b; ?::c` takes exactly one: the first that is picked, or else the last."""
    picks: list[Clause] = []

    def changed(clause: Clause) -> Clause:
        if not (choice := clause.choice) or choice.law != DECISION or len(choice.heads) == 1:
            return clause
        group = compound("", choice.number, make_list(choice.heads), *choice.key)
        own = [compound(_PICKS, place, group) for place in range(len(choice.heads) - 1)]
        if (place := clause.outcome) == 0:
            head = compound(_PICKS, Var(), group)
            pick = replace(choice, key=(*variables(head),), heads=(head,))
            picks.append(replace(clause, head=head, body="true", choice=pick))
        tests = [*(["\\+", earlier] for earlier in own[:place]), *own[place : place + 1]]
        return Clause(clause.head, chain(",", [clause.body, *tests]), clause.span, clause.names)

    clauses = [*map(changed, _clauses(program))]
    return _of_clauses(program, [*clauses, *picks]) if picks else program


def decisions_taken(taken: Sequence[Term], offered: Iterable[Term]) -> list[Term]:
    """As the program spells them, given the decisions that stand for its alternatives."""
    picks = {variant(own[2], {}): (own[2], -1) for own in offered if has_functor(own, _PICKS, 2)}
    picks |= {variant(own[2], {}): (own[2], own[1]) for own in taken if has_functor(own, _PICKS, 2)}
    plain = [own for own in taken if not has_functor(own, _PICKS, 2)]
    return plain + [split_list(group[2])[0][place] for group, place in picks.values()]


def _with_scopes(program: LogicProgram) -> LogicProgram:
    if "scope" not in program.libraries:
        return program
    own = prolog.read([Source("<library>", _SCOPES)]).predicates[":", 2]
    clauses = [*program.predicates.get((":", 2), ()), *own]
    return replace(program, predicates={**program.predicates, (":", 2): clauses})


def _with_single_choices(program: LogicProgram) -> LogicProgram:
    """`single_var` gives a clause one choice for all its groundings, and so needs a fixed law."""
    if program.settings.get("single_var") == "true":
        for clause in _clauses(program):
            if clause.choice:
                own = variables(clause.choice.law)
                clause.choice.key = tuple(var for var in clause.choice.key if var in own)
    return program


def depth_bound(program: LogicProgram) -> int | None:
    if program.settings.get("depth_bound") != "true":
        return None
    if type(depth := program.settings.get("depth", DEFAULT_DEPTH)) is not int:
        raise ModelError(Diagnostic("the setting depth must be a whole number", NOWHERE))
    return depth


def within(name: Indicator) -> Indicator:
    """The predicate that stands for this one under a depth bound."""
    return f"{name[0]} within", name[1] + 1


def _bounded(program: LogicProgram) -> LogicProgram:
    """As in PITA, each rule of the block uses up one level, and a fact none."""
    if (depth := depth_bound(program)) is None:
        return program
    limited = {
        name: clauses
        for name, clauses in program.predicates.items()
        if name not in program.outside | program.dynamic and any(c.body != "true" for c in clauses)
    }
    found = [clause for clause in _clauses(program) if indicator(clause.head) not in limited]
    for (name, arity), clauses in limited.items():
        head = compound(name, *(Var() for _ in range(arity))) if arity else name
        found.append(Clause(head, _extended(head, depth, "{} within"), clauses[0].span, {}))
        found += (_within(clause, limited) for clause in clauses)
    message = f"proofs that are more than {depth} rules deep are left out, as depth_bound asks"
    warnings = (*program.warnings, Diagnostic(message, NOWHERE, warning=True))
    return replace(_of_clauses(program, found), warnings=warnings)


def _within(clause: Clause, limited: Container[Indicator]) -> Clause:
    levels, fewer = Var(), Var()

    def deeper(goal: Term) -> Term:
        return _extended(goal, fewer, "{} within") if indicator(goal) in limited else goal

    body = clause.body
    if body != "true":
        counted = [[">=", levels, 1], ["is", fewer, ["-", levels, 1]], _each_goal(body, deeper)]
        body = chain(",", counted)
    return replace(clause, head=_extended(clause.head, levels, "{} within"), body=body)

"""Turns one clause, in any dialect's form, into clauses of the IR."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto

from blogc.diagnostics import Span
from blogc.frontend.faults import Fault, shortened
from blogc.frontend.prolog import grammars, laws
from blogc.frontend.prolog.parser import AGGREGATE
from blogc.frontend.prolog.writer import write
from blogc.ir.rules import ABDUCIBLE, DECISION, HEADS, Choice, Clause
from blogc.ir.terms import (
    CONS,
    NIL,
    String,
    Term,
    Var,
    compound,
    has_functor,
    indicator,
    is_compound,
    make_list,
    operands,
    variables,
)

NECKS = (":-", "<-", ":=")
_CONTROL = frozenset(
    {(name, 2) for name in (",", ";", "->", "*->", "::", "-->", CONS, *NECKS)}
    | {("!", 0), (NIL, 0), ("\\+", 1), ("not", 1), (":-", 1), ("?-", 1)}
)
_SPECIAL = frozenset({name for name, _ in _CONTROL} | {":", "~", "=>", "map_query", "abducible"})


class Colon(Enum):
    """What `:` means in a head, where the right side does not make that evident."""

    ANNOTATION = auto()  # in cplint's block
    SCOPE = auto()  # in ProbLog
    EITHER = auto()


def is_negation(term: Term) -> bool:
    return is_compound(term) and len(term) == 2 and term[0] in ("\\+", "not")


def is_callable(term: Term) -> bool:
    return type(term) is str or is_compound(term)


def split(term: Term) -> tuple[Term, Term]:
    """A clause's head and body."""
    if is_compound(term) and len(term) == 3 and term[0] in NECKS:
        return term[1], term[2]
    return term, "true"


def convert(
    term: Term,
    span: Span,
    names: Mapping[Var, str],
    number: int,
    colon: Colon = Colon.EITHER,
) -> list[Clause]:
    """`number` is for the clause's choice. A head that is negated stays so."""
    if type(term) is tuple and (fact := _simple_fact(term, span, names, number)):
        return [fact]
    in_block = colon is Colon.ANNOTATION
    if has_functor(term, "map_query", 1) and (in_block or _is_marked_clause(term[1])):
        clauses = convert(term[1], span, names, number, Colon.ANNOTATION)
        if clauses[0].choice is None:
            raise Fault("map_query needs a clause with probabilities", span)
        clauses[0].choice.map_query = True
        return clauses
    if in_block and has_functor(term, "abducible", 1):
        head, body = split(term[1])
        return _chosen([head], body, ABDUCIBLE, variables(term), span, names, number)
    if has_functor(term, "-->", 2):
        term = _grammar_rule(term[1], term[2], span, colon)
    head, body = split(term)
    check_goal(body, span)
    if has_functor(head, "=>", 2) and (in_block or isinstance(head[2], int | float)):
        head = compound("utility", head[1], head[2])
    if has_functor(head, "~", 2):
        return [_distributional(head[1], head[2], body, span, names, number)]
    alternatives = operands(head, ";")
    colon = Colon.ANNOTATION if len(alternatives) > 1 else colon
    heads, labels = zip(*(_annotated(x, body, span, colon) for x in alternatives), strict=True)
    if any(label is None for label in labels):
        if len(heads) > 1:
            help = "write 0.3::a; 0.7::b, or a:0.3; b:0.7"
            raise Fault("each head of a disjunction needs a probability", span, help)
        return [Clause(*_aggregated(_checked(head, span), body, span), span, names)]
    key = variables(term)
    if any(map(laws.is_density, labels)):
        if len(heads) > 1:
            raise Fault("a clause with a density can have only one head", span)
        law = laws.density(labels[0], span, with_value=True)
        drawn = variables(labels[0][1])
        choice = Choice(number, law, tuple(x for x in key if x not in drawn), heads)
        return [Clause(_checked(heads[0], span), body, span, names, choice, labels[0][1])]
    if "?" in labels:
        if any(label != "?" for label in labels):
            raise Fault("a decision cannot share a clause with a probability", span)
        return _chosen([*heads], body, DECISION, key, span, names, number)
    law = compound(HEADS, *laws.probabilities(labels, span))
    blanks = {x[1] for x in labels if laws.is_learnable(x) and type(x[1]) is Var}
    key = [x for x in key if x in names or x not in blanks]
    return _chosen([*heads], body, law, key, span, names, number)


def check_goal(goal: Term, span: Span) -> None:
    pending = [goal]
    while pending:
        goal = pending.pop()
        if is_compound(goal):
            if indicator(goal) in ((",", 2), (";", 2), ("->", 2), ("*->", 2), ("\\+", 1)):
                pending += goal[1:]
            elif has_functor(goal, "::", 2):
                help = "is the full stop of an earlier clause missing, or a comma in its place?"
                raise Fault("a probability can stand only in a clause's head", span, help)
        elif isinstance(goal, int | float | String):
            raise Fault(f"{shortened(write(goal))} is not a goal", span)


def _simple_fact(term: Term, span: Span, names: Mapping[Var, str], number: int) -> Clause | None:
    """A short cut for a ground fact with no probability, or a plain one."""
    if term[0] not in _SPECIAL:
        return Clause(term, "true", span, names)
    if len(term) == 3 and term[0] in ("::", ":"):
        head, label = (term[2], term[1]) if term[0] == "::" else term[1:]
        plain = is_callable(head) and indicator(head)[0] not in _SPECIAL
        if plain and isinstance(label, float) and 0 <= label <= 1:
            choice = Choice(number, (HEADS, label), (), (head,))
            return Clause(head, "true", span, names, choice, 0)
    return None


def _is_marked_clause(term: Term) -> bool:
    return is_compound(term) and len(term) == 3 and term[0] in (":", "::", ";", *NECKS)


def _annotated(term: Term, body: Term, span: Span, colon: Colon) -> tuple[Term, Term]:
    """One alternative of a head, and its annotation or None."""
    if _is_reversed(term):
        raise Fault("this probability is on the wrong side", span, "write 0.3::a, or a:0.3")
    if has_functor(term, "::", 2):
        if has_functor(term[2], ":", 2) and isinstance(term[2][2], int | float):
            raise Fault("this head has two probabilities", span)
        return term[2], term[1]
    if is_negation(term) and has_functor(term[1], ":", 2):
        head, label = _annotated(term[1], body, span, colon)
        return compound("\\+", head), label
    if not has_functor(term, ":", 2):
        return term, None
    _, head, label = term
    if has_functor(label, ":", 2):
        inner, label = _annotated(label, body, span, colon)
        return compound(":", head, inner), label
    evident = colon is Colon.ANNOTATION or laws.is_evident(label, head)
    if not (evident or (colon is Colon.EITHER and _is_computed(label, body))):
        return term, None
    if not laws.is_probability(label):
        if not is_compound(label):
            raise Fault(f"{shortened(write(label))} is not a probability or a density", span)
        laws.density(label, span, with_value=True)
    return head, label


def _is_reversed(term: Term) -> bool:
    """`a::0.3` or `0.3:a`. A scope may be a whole number."""
    if has_functor(term, "::", 2):
        return isinstance(term[2], int | float) and is_callable(term[1])
    return has_functor(term, ":", 2) and isinstance(term[1], float) and is_callable(term[2])


def _is_computed(label: Term, body: Term) -> bool:
    """Whether `label` is a variable that the body does not treat as a goal."""
    if type(label) is not Var or label not in variables(body):
        return False
    goals = [goal for part in operands(body, ";") for goal in operands(part, ",")]
    return not any(
        goal is label or (is_compound(goal) and goal[0] in (":", "call") and goal[-1] is label)
        for goal in goals
    )


def _checked(head: Term, span: Span) -> Term:
    atom = head[1] if is_negation(head) else head
    if not is_callable(atom):
        kind = "string" if isinstance(atom, String) else "number"
        help = "a name starts with a lower-case letter" if type(atom) is Var else ""
        raise Fault(f"a clause's head cannot be a {'variable' if help else kind}", span, help)
    if (found := indicator(atom)) in _CONTROL:
        if found == (",", 2):
            help = "end each fact with a full stop, and part a disjunction's heads with ;"
            raise Fault("a clause's head cannot be a conjunction", span, help)
        what = "a list" if found[0] in (CONS, NIL) else f"the control construct {found[0]}"
        raise Fault(f"a clause's head cannot be {what}", span)
    return head


def _chosen(
    heads: list[Term],
    body: Term,
    law: Term,
    key: list[Var],
    span: Span,
    names: Mapping[Var, str],
    number: int,
) -> list[Clause]:
    choice = Choice(number, law, tuple(key), tuple(heads))
    return [
        Clause(*_aggregated(_checked(head, span), body, span), span, names, choice, place)
        for place, head in enumerate(heads)
    ]


def _distributional(
    name: Term, density: Term, body: Term, span: Span, names: Mapping[Var, str], number: int
) -> Clause:
    if has_functor(density, "val", 1):
        return Clause(compound("~=", name, density[1]), body, span, names)
    law = laws.density(density, span, with_value=False)
    value = Var()
    head = compound("~=", name, value)
    choice = Choice(number, law, tuple(variables(compound("", name, law, body))), (head,))
    return Clause(head, body, span, names, choice, value)


def _aggregated(head: Term, body: Term, span: Span) -> tuple[Term, Term]:
    """The head and body, with any argument such as `avg<S>` rewritten as a goal."""
    if has_functor(head, ":", 2):
        inner, body = _aggregated(head[2], body, span)
        return compound(":", head[1], inner), body
    if type(head) is not list:
        return head, body
    marked = [part for part in head if has_functor(part, AGGREGATE, 2)]
    if not marked:
        return head, body
    if len(marked) > 1:
        raise Fault("a head can have only one aggregate", span)
    result = Var()
    group = make_list(part for part in head[1:] if part is not marked[0])
    goal = compound("$aggregate", *marked[0][1:], group, body, result)
    return compound(*(result if part is marked[0] else part for part in head)), goal


def _grammar_rule(head: Term, body: Term, span: Span, colon: Colon) -> Term:
    before, after = Var(), Var()
    if has_functor(head, ",", 2):  # the second part is pushed back on to the input
        middle = Var()
        matched = grammars.translated(body, before, middle, span)
        body = compound(",", matched, grammars.translated(head[2], after, middle, span))
        head = head[1]
    else:
        body = grammars.translated(body, before, after, span)
    head, label = _annotated(head, body, span, colon)
    head = grammars.extended(_checked(head, span), before, after, span)
    return compound(":-", head if label is None else compound("::", label, head), body)

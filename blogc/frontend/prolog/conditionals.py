"""Conditional compilation: `:- if(Condition)`, `elif`, `else` and `endif`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from blogc.diagnostics import Span
from blogc.frontend.faults import Fault, Report
from blogc.frontend.prolog.clauses import is_callable, is_negation
from blogc.frontend.prolog.statements import Statement
from blogc.ir.terms import Term, has_functor, indicator, operands

_MARKS = (("if", 1), ("elif", 1), ("else", 0), ("endif", 0))
_ABOUT_THE_HOST = ("current_predicate", "current_prolog_flag", "current_module", "exists_source")


@dataclass(slots=True)
class _Block:
    span: Span
    settled: bool
    """No later branch is to be read."""
    active: bool = False


def selected(statements: Iterable[Statement | Fault], report: Report) -> Iterator[Statement]:
    """Those outside skipped branches, where even a syntax error is passed over."""
    blocks: list[_Block] = []
    for statement in statements:
        active = not blocks or blocks[-1].active
        if isinstance(statement, Fault):
            if active:
                report.add(statement)
            continue
        term, span, _ = statement
        if not (has_functor(term, ":-", 1) and _is_mark(term[1])):
            if active:
                yield statement
            continue
        mark, arity = indicator(term[1])
        if mark == "if":
            blocks.append(_Block(span, settled=not active))
        if not blocks:
            report.add(Fault(f"this {mark} has no :- if before it", span))
        elif mark == "endif":
            blocks.pop()
        else:
            block = blocks[-1]
            block.active = not block.settled and (not arity or _holds(term[1][1], span, report))
            block.settled |= block.active
    for block in blocks:
        report.add(Fault("this if has no :- endif", block.span))


def _is_mark(goal: Term) -> bool:
    return is_callable(goal) and indicator(goal) in _MARKS


def _holds(condition: Term, span: Span, report: Report) -> bool:
    """Whatever a program asks of SWI-Prolog, it is not there."""
    if is_negation(condition):
        return not _holds(condition[1], span, report)
    for name, combine in ((",", all), (";", any)):
        if has_functor(condition, name, 2):
            return combine(_holds(part, span, report) for part in operands(condition, name))
    known = ("true", "false", "fail", *_ABOUT_THE_HOST)
    if not is_callable(condition) or indicator(condition)[0] not in known:
        report.warn("this condition is not run, and is taken to be false", span)
    return bool(condition == "true")

"""The evidence and the queries, as functions of a world."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from blogc.diagnostics import Span
from blogc.ir.rules import Goal
from blogc.ir.terms import Term, split_list, variables
from blogc.logic.questions import Ask, How, Observation, Question
from blogc.logic.readings import Reading
from blogc_backends.layout import INDENT, Line, comment, indented
from blogc_backends.logic.predicates import Block
from blogc_backends.logic.spelling import Printing, Speller
from blogc_backends.logic.tidying import tidy
from blogc_backends.names import quoted

MOST_LABELS = 8  # that are listed, and not given by their numbers


def define(
    question: Question, goals: Sequence[Goal], readings: Sequence[Reading], speller: Speller
) -> Iterator[Block]:
    """`goals` are the source of the question's asks."""
    if question.interventions:
        speller.enter("do")
        lines: list[str] = []
        literals = ", ".join(_term(each, speller, lines) for each in question.interventions)
        yield [*map(Line, [*lines, f"program.do({literals})"])]
    if question.evidence:
        function = _Function("evidence", speller)
        for seen in question.evidence:
            function.observe(seen)
        yield from function.blocks()
    if question.asks:
        function = _Function("queries", speller)
        by_ask = {place: [*own] for place, own in groupby(readings, lambda each: each.ask)}
        for place, (ask, goal) in enumerate(zip(question.asks, goals, strict=True)):
            speller.source_names = goal.names
            function.ask(ask, by_ask.get(place, []))
        yield from function.blocks([] if readings else [Line("yield from ()")])


class _Function:
    def __init__(self, name: str, speller: Speller) -> None:
        speller.enter(name)
        self._name, self._speller, self._translation = name, speller, Printing(speller)
        self._body: Block = []
        self._helpers: list[Block] = []

    def blocks(self, ending: Sequence[Line] = ()) -> Iterator[Block]:
        body = indented([*self._body, *ending])
        yield [Line(f"@program.{self._name}"), *tidy([Line(f"def {self._name}(world):"), *body])]
        yield from self._helpers

    def observe(self, seen: Observation) -> None:
        lines: list[str] = []
        code = self._running(seen.goal, lines)
        options = [code[:-2] if code.endswith("()") else f"lambda: {code}"]
        options += ["holds=False"] * (not seen.holds)
        options += [f"weighing={_labels(seen.weighable)}"] if seen.weighable else []
        numbers = ", ".join(_term(each, self._speller, lines) for each in seen.numbers)
        options += [f"numbers=[{numbers}]"] * bool(numbers)
        self._add([*lines, f"world.observe({', '.join(options)})"], seen.span)

    def ask(self, ask: Ask, readings: Sequence[Reading]) -> None:
        speller, lines = self._speller, list[str]()
        code = self._running(ask.goal, lines)
        if ask.how is How.HOLDS:
            values = [f"world.holds({code})"]
        elif ask.how is How.SET:
            found, template = speller.local(0, "found"), self._translation.term(ask.template, lines)
            lines.append(f"{found} = world.instances({template}, {code})")
            values = [f"{_term(each.term, speller, lines)} in {found}" for each in readings]
        else:
            found, asked = speller.local(1, "first"), split_list(ask.template)[0]
            lines.append(
                f"{found} = world.first([{', '.join(map(speller.variable, asked))}], {code})"
            )
            values = [f"{found}.{_part(each)}" for each in readings]
        lines += (f"yield {quoted(r.text)}, {v}" for r, v in zip(readings, values, strict=True))
        self._add(lines, ask.span)

    def _running(self, goal: Term, lines: list[str]) -> str:
        lines += (f"{self._speller.variable(var)} = Var()" for var in variables(goal))
        return self._translation.generator(goal, lines)

    def _add(self, lines: Sequence[str], span: Span) -> None:
        if not self._body or self._body[-1].span is not span:
            self._body += comment(span, len(INDENT))
        self._body += (Line(text, span) for text in lines)
        for own in self._translation.helpers[len(self._helpers) :]:
            self._helpers.append(tidy([Line(text, span) for text in own]))


def _term(term: Term, speller: Speller, lines: list[str]) -> str:
    lines += (f"{speller.variable(var)} = Var()" for var in variables(term))
    return Printing(speller).term(term, lines)


def _part(reading: Reading) -> str:
    path = ", ".join(map(str, reading.path or ()))
    return f"{'text' if reading.kind == 'label' else 'number'}({path})"


def _labels(labels: frozenset[str]) -> str:
    if len(labels) <= MOST_LABELS:
        return f"{{{', '.join(map(quoted, sorted(labels)))}}}"
    numbers = sorted(int(label.rpartition("#")[2]) for label in labels)
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0]))
    return f"Numbered({', '.join(f'range({run[0]}, {run[-1] + 1})' for run in runs)})"

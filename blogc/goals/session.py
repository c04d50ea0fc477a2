"""Runs one goal at the top level, as at Prolog's prompt, and keeps what its samplers report."""

from __future__ import annotations

import json
import math
import secrets
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from blogc.diagnostics import NOWHERE, Span, printable
from blogc.frontend.prolog import Operators, write
from blogc.goals.charts import draw, is_chart
from blogc.ir.rules import Goal
from blogc.ir.terms import NIL, String, Term, Var, copy, split_list
from blogc.logic.constraints import check_solved
from blogc.logic.errors import LogicError, ProgramFault
from blogc.logic.machine import Machine
from blogc.logic.questions import Question
from blogc.logic.sampling import Sampling
from blogc.logic.scene import NOW, Mode
from blogc.logic.traces import Dice, Trace
from blogc.runtime.inference import Progress

MAX_ANSWERS = 100_000
LONGEST_LINE = 2_000


@dataclass
class _Session:
    """Of the goal that is running."""

    scene: Sampling | None = None
    span: Span = NOWHERE
    threads: int | None = None
    progress: Progress = lambda *_: None
    mcse: float | None = None
    warnings: dict[str, None] = field(default_factory=dict)

    def note(self, mcse: float, warnings: Iterable[str]) -> None:
        """A sampler within a sampled world is a part of the model, and reports nothing."""
        if NOW.scene is self.scene:
            self.mcse = max(mcse, self.mcse or 0.0)
            self.warnings |= dict.fromkeys(warnings)


SESSION = _Session()


@dataclass(frozen=True)
class Solutions(Sequence[Mapping[str, Any]]):
    """A dictionary for each answer, by variable: numbers, lists, and other terms as their text."""

    answers: list[dict[str, Any]]
    seed: int | None = None
    """If anything was sampled."""
    mcse: float | None = None
    """The largest Monte Carlo error of the estimates that the goal made."""
    warnings: tuple[str, ...] = ()
    _charts: Mapping[tuple[int, str], Term] = field(default_factory=dict, repr=False)

    def __getitem__(self, place: Any) -> Any:
        return self.answers[place]

    def __len__(self) -> int:
        return len(self.answers)

    def as_json(self) -> dict[str, Any]:
        sampled = {"seed": self.seed, "mcse": self.mcse} if self.seed is not None else {}
        return {"answers": self.answers, **sampled, "warnings": list(self.warnings)}

    def show(self, *, as_json: bool = False) -> None:
        for warning in self.warnings:
            print(f"warning: {printable(warning)}", file=sys.stderr)
        if as_json:
            print(json.dumps(self.as_json()))
            return
        for place, answer in enumerate(self.answers):
            print(
                "\n" * (place > 0 and len(answer) > 1) + "true" * (not answer),
                end="\n" * (not answer),
            )
            for name, own in answer.items():
                if (place, name) in self._charts:
                    from rich.console import Console

                    print(f"{name} =")
                    Console(markup=False, emoji=False, highlight=False).print(
                        draw(self._charts[place, name])
                    )
                else:
                    lines = _text(own).split("\n")
                    print(f"{name} =", "\n".join(printable(_abridged(line)) for line in lines))
        if not self.answers:
            print("false")
        if self.seed is not None:
            error = "one sampled world" if self.mcse is None else f"error {self.mcse:.2g}"
            print(f"\n{error}, seed {self.seed}")


def _text(own: Any) -> str:
    return f"[{', '.join(map(_text, own))}]" if isinstance(own, list) else str(own)


def _abridged(text: str) -> str:
    return text if len(text) <= LONGEST_LINE else f"{text[:LONGEST_LINE]} ... (--json gives it all)"


def solve(
    machine: Machine, goal: Goal, seed: int | None, threads: int | None, progress: Progress
) -> Solutions:
    seed = secrets.randbelow(10**9) if seed is None else seed
    trace = Trace(Dice(seed))
    scene = Sampling(machine, trace)
    vars(SESSION).update(vars(_Session(scene, goal.span, threads, progress)))
    if machine.program.problog and machine.program.evidence:
        SESSION.warnings["the evidence facts are for blogc run: a goal does not use them"] = None
    names = {name: var for var, name in goal.names.items() if not name.startswith("_")}
    operators = Operators(machine.program.operators)
    answers, charts = [], dict[tuple[int, str], Term]()
    try:
        with scene:
            for place, terms in enumerate(_answers(scene, goal.term, ["", *names.values()])):
                own = dict(zip(names, terms, strict=True))
                answers.append({name: _plain(term, operators) for name, term in own.items()})
                charts |= {(place, name): term for name, term in own.items() if is_chart(term)}
        return Solutions(
            answers, seed if trace.latents else None, SESSION.mcse, (*SESSION.warnings,), charts
        )
    finally:
        vars(SESSION).update(vars(_Session()))


def _answers(scene: Sampling, goal: Term, template: Term) -> Iterator[Sequence[Term]]:
    for count, _ in enumerate(scene.under(Mode.STREAM, scene.machine.call(goal)), 1):
        if count > MAX_ANSWERS:
            raise LogicError(f"this goal has more than {MAX_ANSWERS:,} answers", help="try once/1")
        check_solved()
        yield copy(template)[1:]


def _plain(term: Term, operators: Operators) -> Any:
    if isinstance(term, int) or (isinstance(term, float) and math.isfinite(term)):
        return float(term) if isinstance(term, float) else term
    if type(term) is String:
        return term.text
    items, end = split_list(term)
    if type(end) is not Var and end == NIL:
        return [_plain(item, operators) for item in items]
    return write(term, operators=operators)


def check_conditioning(machine: Machine, question: Question) -> None:
    reached = machine.graph.reaches([each.goal for each in question.evidence])
    if ("msw", 2) in reached - machine.procedures.keys() and not machine.memoises_switches:
        raise ProgramFault(
            "this evidence tells nothing, as each call of msw/2 is a fresh draw",
            help="add :- set_mc(prism_memoization, true). to give each switch one value",
        )

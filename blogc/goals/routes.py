"""Answers a question by the quickest route: many worlds to a word, native code, or lazily."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

from blogc.diagnostics import NOWHERE, Diagnostic, InferenceError, ModelError, Span, UnsuitedError
from blogc.goals.jobs import FEW_SAMPLES, Job
from blogc.ground.soundness import check_negation
from blogc.ground.structure import is_boolean
from blogc.ir.circuit import Circuit
from blogc.ir.terms import Term, Ungroundable
from blogc.logic.callgraph import CHANGES
from blogc.logic.errors import LogicError, diagnostic
from blogc.logic.grounder import Ground, MeetsError, TooLarge, ground
from blogc.logic.lazy import PACE, LazyTarget, Watch
from blogc.logic.machine import Machine
from blogc.logic.questions import Ask, How, Question
from blogc.logic.readings import Reading
from blogc.logic.sampling import TooLate
from blogc.logic.traces import NO_HASTE, Dice, Haste, Trace, Tree
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior
from blogc.runtime.runs import NoWorld

FIRST_STEPS = 500  # of grounding, with some for each clause and sample, before any world is scouted
SAMPLES_PER_STEP = 100
STEPS_PER_CLAUSE = 10
FOR_EXACTNESS = 20_000  # steps that are worth trying for, however quick sampling would be
MOST_STEPS = 5_000_000
STEPS_PER_SECOND, MOST_EXACT_STEPS = 50_000, 20_000_000  # of the time allowed for an exact answer
GROUNDING_SHARE = 0.02  # of the work that resolving every world is predicted to take
SCOUTS, SCOUTING_WORK = 200, 1_500
PATIENCE = 30  # steps without tables, for each unit of work in the longest scout
LEAST_ACCEPTANCE = 0.01  # below it, weighting beats rejecting 64 worlds at a time
RERUNS = 3
T = TypeVar("T")
Reader = Callable[[Sequence[Sequence[Term]]], list[Reading]]
"""What to report, given some answers to each ask."""


@dataclass
class Inquiry:
    """It must be used within the question's interventions."""

    machine: Machine
    question: Question
    seen: list[dict[Any, Term]] = field(init=False)
    """Each ask's answers, from the worlds that have been resolved."""

    def __post_init__(self) -> None:
        self.seen = [{} for _ in self.question.asks]
        self._tree = Tree(self.machine, self.question)
        self._longest = 0
        self._cost = 0.0
        """The work of a world, once the commonest are remembered."""
        self._swapped: set[tuple[int, int]] = set()

    @property
    def span(self) -> Span:
        spans = [own.span for own in self.question.asks] + [o.span for o in self.question.evidence]
        return spans[0] if spans else NOWHERE

    def answer(self, reader: Reader, job: Job) -> Posterior:
        options = job.options
        if options.method in ("exact", "bp"):
            with not_exact(self.span, f"--method {options.method}"):
                found = self.ground_fully(options)
                return _exactly(found.boolean(reader(found.answers)), options)
        try:
            if not (job.lazy or (job.nested and not job.is_long)):
                with suppress(Ungroundable):
                    samples = options.samples or PACE.goal * (10 if self.question.evidence else 1)
                    found = self.ground(samples, FOR_EXACTNESS * (options.method == "auto"))
                    return natively(found.circuit(reader(found.answers)), job)
            return self._lazily(reader, job)
        except NoWorld as failure:
            raise self.refusal(failure) from None

    def refusal(self, failure: NoWorld) -> ModelError:
        message = f"no world fits this evidence, of {failure.tried:,} tried"
        help = "it is impossible given the program and the other evidence, or too improbable to hit"
        span = self.question.evidence[max(failure.observation, 0)].span
        return ModelError(Diagnostic(message, span, help=help))

    def ground_fully(self, options: Options, deciding: str = "", verbatim: bool = False) -> Ground:
        steps = int(min(STEPS_PER_SECOND * options.time, MOST_EXACT_STEPS))
        return ground(self.machine, self.question, steps, deciding, verbatim=verbatim)

    def ground(self, samples: int, least_steps: int = 0) -> Ground:
        """It gives up where resolving so many worlds would be nearly as quick."""
        clauses = sum(map(len, self.machine.program.predicates.values()))
        first = (
            min(max(FIRST_STEPS, least_steps, samples // SAMPLES_PER_STEP), FOR_EXACTNESS)
            + STEPS_PER_CLAUSE * clauses
        )
        try:
            return ground(self.machine, self.question, first)
        except TooLarge:
            _ = self._haste
            if (steps := min(GROUNDING_SHARE * samples * self._cost, MOST_STEPS)) < 3 * first:
                raise
        return ground(self.machine, self.question, int(steps))

    def _scout(self) -> None:
        """Resolves some worlds, whatever the evidence, to see their answers and their cost."""
        asks = [*self.question.asks, *(Ask(o.goal, o.span) for o in self.question.evidence)]
        tree, dice, spent = Tree(self.machine, Question(tuple(asks))), Dice(), [0]
        while len(spent) <= SCOUTS and tree.spent < SCOUTING_WORK:
            with suppress(LogicError):  # perhaps in a world that the evidence rules out
                self._note([tree.world(dice)])
            spent.append(tree.spent)
        self._longest = max(after - before for before, after in pairwise(spent))
        half = (len(spent) - 1) // 2
        share = (spent[-1] - spent[half]) / (len(spent) - 1 - half)
        self._cost = share * min(1.0, (spent[-1] - spent[half]) / max(spent[half], 1)) ** 2

    @cached_property
    def _haste(self) -> Haste:
        """Decided once, as a table changes which choices a world meets."""
        idle = self.machine.idle_tables(self._scout)
        if CHANGES & self.machine.graph.reaches(self.question.goals):
            return NO_HASTE
        return Haste(idle, 4 * FIRST_STEPS + PATIENCE * self._longest)

    def _note(self, traces: Sequence[Trace]) -> None:
        for place, (ask, seen) in enumerate(zip(self.question.asks, self.seen, strict=True)):
            for trace in dict.fromkeys(traces) if ask.how in (How.SET, How.FIRST) else ():
                if (found := trace.answers and trace.answers[place]) is None:
                    continue
                if ask.how is How.SET:
                    seen |= found
                elif len(seen) < SCOUTS:
                    seen[len(seen)] = found

    def scouted(self) -> list[list[Term]]:
        if any(ask.how in (How.SET, How.FIRST) for ask in self.question.asks):
            _ = self._haste
        return [[*seen.values()] for seen in self.seen]

    def _lazily(self, reader: Reader, job: Job) -> Posterior:
        """A run that meets a new answer is made again, with its seed, to count that too."""
        readings = reader(self.scouted())
        for _ in range(RERUNS + 1):
            posterior = self.resolving(
                readings, lambda t: job.run(t, PACE), self._note, job.is_long
            )
            before, readings = readings, reader(self.scouted())
            if readings == before:
                return posterior
        warning = "some rare answers are not listed"
        return replace(posterior, warnings=(*posterior.warnings, warning))

    def resolving(
        self,
        readings: Sequence[Reading],
        run: Callable[[LazyTarget], T],
        watch: Watch = lambda _: None,
        scout: bool = False,
    ) -> T:
        """Evidence that gives a variable its value is moved before that which reads it."""
        if scout and self._tree.haste is not self._haste:
            self._tree = Tree(self.machine, self.question, self._haste)
        while True:
            target = LazyTarget(self.machine, self.question, readings, self._tree, watch)
            try:
                result = run(target)
            except TooLate as late:
                if not self._reorder(late.drawn_by, late.observation):
                    raise
                continue
            if target.missed and target.densities:
                raise InferenceError(
                    "no trustworthy answer: the evidence equates a continuous value that is drawn "
                    "already, which cannot be weighted\n  help: write {Y =:= 2*X} before X is drawn"
                )
            return result

    def _reorder(self, reader: int, giver: int) -> bool:
        evidence = [*self.question.evidence]
        if not 0 <= reader < giver or (id(evidence[giver]), id(evidence[reader])) in self._swapped:
            return False
        self._swapped.add((id(evidence[reader]), id(evidence[giver])))
        evidence.insert(reader, evidence.pop(giver))
        self.question = replace(self.question, evidence=tuple(evidence))
        self._tree = Tree(self.machine, self.question, self._tree.haste)
        return True


@contextmanager
def not_exact(span: Span, option: str = "") -> Iterator[None]:
    """Without the `option` that asks for exactness, it is a goal that does."""
    what = option or "an exact answer"
    try:
        yield
    except MeetsError as reason:
        found = diagnostic(reason.error)
        help = found.help or f"{what} tries every proof: if no world takes this one, sample instead"
        raise UnsuitedError(replace(found, help=help)) from None
    except Ungroundable as reason:
        help = "sample it: with --method auto, or with a goal such as mc_sample(Goal, 10000, P)"
        if option and isinstance(reason, TooLarge):
            help += ", or allow more --time if it is finite"
        message = f"{what} needs a finite ground program, but {reason}"
        raise UnsuitedError(Diagnostic(message, span, help=help)) from None


def _exactly(circuit: Circuit, options: Options) -> Posterior:
    from blogc.finite import answers

    if any(query.cases is not None for query in circuit.queries):
        raise Ungroundable("a query is a real number")
    if options.method == "bp":
        check_negation(circuit)
    return answers.answer(circuit, None, options, answers.budget_for(options))


def natively(circuit: Circuit, job: Job) -> Posterior:
    method, samples, boolean = job.options.method, job.options.samples, is_boolean(circuit)
    if method == "auto" and boolean:
        with suppress(InferenceError, Ungroundable):
            return _exactly(circuit, job.options)
    from blogc.ground.bits import acceptance

    check_negation(circuit)
    share = acceptance(circuit, 0) if boolean and method in ("auto", "lw") else 0.0
    if share >= LEAST_ACCEPTANCE or (boolean and method == "rejection"):
        return job.on_bits(circuit)
    if samples and samples * len(circuit.nodes) <= 30 * FEW_SAMPLES:
        raise Ungroundable("there is too little to do")
    try:
        return job.on_families(circuit)
    except Ungroundable:
        if share:
            return job.on_bits(circuit)
        raise

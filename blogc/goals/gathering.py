"""Each sample's answers, from a native run of a ground program that asks for their parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blogc.goals.jobs import Job
from blogc.goals.routes import Inquiry, natively
from blogc.ir.circuit import Asked
from blogc.ir.terms import Term, Ungroundable, compound, is_compound, number
from blogc.logic.questions import How
from blogc.logic.readings import Reading, leaves
from blogc.logic.symbols import Symbol
from blogc.runtime.results import Posterior
from blogc.runtime.target import Samples

MAX_CELLS = 20_000_000  # of the table of all samples, with a column for each answer and number
Gathered = tuple[list[Any], NDArray[np.float64], NDArray[np.int64], Posterior]
"""The recorded samples' answers, log weights and densities, and the run."""


def gather(inquiry: Inquiry, job: Job) -> Gathered:
    """Raises `Ungroundable`."""
    count, (ask,) = job.options.samples or 0, inquiry.question.asks
    found = inquiry.ground(count)
    (solutions,) = found.solutions
    circuit = found.circuit([Reading("the goal", 0)])
    queries, builders = [*circuit.queries, *(Asked("an answer", r) for _, r in solutions)], []
    for term, condition in solutions:
        own = dict.fromkeys(leaf for leaf in leaves(term) if isinstance(leaf, Symbol))
        builders.append((term, {symbol: len(queries) + at for at, symbol in enumerate(own)}))
        queries += (Asked("a value", cases=((condition, symbol.ref),)) for symbol in own)
    if len(queries) * (count + 8 * (job.burn_in or 0)) > MAX_CELLS:
        raise Ungroundable("it has too many answers")

    batches: list[list[NDArray[Any]]] = []

    def keep(samples: Samples) -> None:
        columns = [np.array(column.words) for column in samples.columns]
        for words, column in zip(
            columns[1 : len(solutions) + 1], samples.columns[1:], strict=False
        ):
            words[:] = np.isin(words, [w for w in np.unique(words).tolist() if column.decode(w)])
        batches.append([np.array(samples.log_weights), np.array(samples.densities), *columns])

    alone = replace(job, options=replace(job.options, threads=1), tap=keep)  # so, in order
    posterior = natively(replace(circuit, queries=queries), alone)
    logs, densities, *columns = (np.concatenate(own)[-count:] for own in zip(*batches, strict=True))
    holding = np.array(columns[1 : len(solutions) + 1], bool).reshape(-1, len(logs))
    if ask.how is not How.ALL:
        ranks, dice = holding.cumsum(axis=0), np.random.default_rng(job.options.seed)
        wanted = 1 if ask.how is How.FIRST else 1 + dice.integers(holding.sum(axis=0).clip(1))
        holding &= ranks == wanted
    answers: list[Any] = [()] * len(logs)
    for (term, places), holds in zip(builders, holding, strict=True):
        rows = np.flatnonzero(holds)
        numbers = {s: columns[at][rows].view(np.float64) for s, at in places.items()}
        for row, own in zip(rows.tolist(), _instances(term, numbers, len(rows)), strict=True):
            answers[row] += (own,)
    if ask.how is not How.ALL:
        answers = [own[0] if own else None for own in answers]
    return answers, logs, densities, posterior


def _instances(term: Term, numbers: dict[Symbol, NDArray[np.float64]], count: int) -> list[Term]:
    if isinstance(term, Symbol):
        convert: Callable[[float], Term] = round if term.whole else number
        return [*map(convert, numbers[term].tolist())]
    if not (numbers and is_compound(term)):
        return [term] * count
    return [*map(compound, *(_instances(part, numbers, count) for part in term))]

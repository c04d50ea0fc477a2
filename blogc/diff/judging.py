"""From runs to rows: which answers can be trusted, which is the reference, and who agrees."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from blogc.diff import margins
from blogc.diff.margins import Gap, Reading
from blogc.diff.probes import Probe
from blogc.diff.results import Row, Verdict, WayResult
from blogc.diff.running import Run
from blogc.diff.ways import Way
from blogc.runtime.results import Answer
from blogc.runtime.target import Kind

EVIDENCE = "log evidence"
LONGER = 10  # a guide with so many times the samples has seen the tails that matter
UNLUCKY = 0.5  # one heavy sample can bring a run's own size down to this share of its due
_WORST_FIRST = Verdict.DISAGREE, Verdict.TOO_NOISY, Verdict.AGREE, Verdict.REFERENCE


@dataclass(frozen=True, slots=True)
class Questions:
    """What each way answers: the queries, then the probes."""

    queries: Sequence[tuple[str, Kind]]
    probes: Sequence[Probe]
    has_evidence: bool


@dataclass(frozen=True, slots=True)
class _Entry:
    way: Way
    reading: Reading
    trusted: bool


def guide_of(way: Way, runs: Sequence[Run]) -> Run | None:
    """The native run of the same method, whose efficiency holds for this way too."""
    if way.target == "native" or way.speed is None:
        return None
    native = (run for run in runs if (run.way.target, run.way.method) == ("native", way.method))
    return max(native, key=lambda run: run.way.form == "lazy", default=None)


class Judgement:
    def __init__(self, runs: Sequence[Run], questions: Questions) -> None:
        self._runs, self._questions = runs, questions
        self.unlisted = [
            place
            for place, (_, kind) in enumerate(questions.queries)
            if any(_is_unlisted(run.posterior[place], kind) for run in runs if run.posterior)
        ]
        """The queries that take too many values for their probabilities to be compared."""
        self._entries = [
            [self._entry(run, place) for run in runs if run.posterior]
            for place in range(len(questions.queries) + len(questions.probes))
        ]
        self._evidence = self._evidence_entries() if questions.has_evidence else []
        self.figures = len(self._evidence) + sum(
            margins.count_figures(entry.reading.answer)
            for entries in self._entries
            for entry in entries
            if entry.trusted
        )

    def rows(self) -> list[Row]:
        rows, questions = [], self._questions
        for place, (text, _) in enumerate(questions.queries):
            if not self._has_no_figures(place):
                rows += self._rows(text, self._entries[place], margins.gaps)
            bands = zip(questions.probes, self._entries[len(questions.queries) :], strict=True)
            spreads = [
                [replace(row, figure=probe.figure) for row in self._rows(text, entries, _inside)]
                for probe, entries in bands
                if probe.query == place
            ]
            rows += (min(own, key=_severity) for own in zip(*spreads, strict=True))
        return rows + self._rows(EVIDENCE, self._evidence, lambda *a: [margins.evidence_gap(*a)])

    def unchecked(self, target: str) -> tuple[str, ...]:
        """The queries on which none of its ways has been compared with another way."""
        places = range(len(self._questions.queries))
        listed = [place for place in places if not self._has_no_figures(place)]
        return tuple(
            self._questions.queries[place][0]
            for place in listed or places
            for targets in [[each.way.target for each in self._entries[place] if each.trusted]]
            if target not in targets or len(targets) < 2
        )

    def _has_no_figures(self, place: int) -> bool:
        return place in self.unlisted and self._questions.queries[place][1] == "label"

    def _entry(self, run: Run, place: int) -> _Entry:
        """A short run that has missed the rare, heavy samples cannot know it. Its guide does."""
        assert run.posterior
        answer, errors = run.posterior[place], run.way.errors
        size, trusted = answer.ess, answer.ess >= errors.least_size
        if (guide := guide_of(run.way, self._runs)) and guide.posterior:
            share = run.posterior.samples / guide.posterior.samples
            expected = share * guide.posterior[place].ess
            least = errors.least_guided_size if share * LONGER <= 1 else errors.least_size
            size, trusted = min(size, expected), expected >= least and size >= UNLUCKY * least
        trusted &= not run.reason
        if place in self.unlisted:
            answer = replace(answer, probs={"null": answer.probs.get("null", 0.0)})
            trusted &= not self._has_no_figures(place)
        return _Entry(run.way, Reading(answer, max(size, 1.0), errors), trusted)

    def _evidence_entries(self) -> list[_Entry]:
        """No answer's effective size is above that of the weights."""
        found = []
        posteriors = [run.posterior for run in self._runs if run.posterior]
        for posterior, own in zip(posteriors, zip(*self._entries, strict=True), strict=True):
            best = max(own, key=lambda entry: (entry.trusted, entry.reading.size))
            if best.way.errors.has_evidence and posterior.log_evidence is not None:
                answer = Answer(EVIDENCE, mean=posterior.log_evidence)
                found.append(replace(best, reading=replace(best.reading, answer=answer)))
        return found

    def _rows(
        self,
        text: str,
        entries: Sequence[_Entry],
        gaps_of: Callable[[Reading, Reading, int], list[Gap]],
    ) -> list[Row]:
        if not entries:
            return []
        reference = max(entries, key=lambda entry: (entry.trusted, self._precision(entry)))
        rows = []
        for entry in entries:
            gaps = gaps_of(entry.reading, reference.reading, self.figures)
            shown = gaps[0] if gaps else Gap("mean", math.nan, math.nan, math.nan, math.inf)
            verdict = Verdict.REFERENCE if entry is reference else Verdict.AGREE
            if not (entry.trusted and gaps):
                verdict = Verdict.TOO_NOISY
            elif (worst := max(gaps, key=lambda gap: gap.excess)).excess > 1:
                shown, verdict = worst, Verdict.DISAGREE
            size = entry.reading.size
            row = Row(
                text, entry.way.name, verdict, shown.figure, shown.estimate, shown.error, size
            )
            if verdict in (Verdict.AGREE, Verdict.DISAGREE):
                row = replace(row, reference=shown.reference, resolution=shown.allowed)
            rows.append(row)
        return rows

    def _precision(self, entry: _Entry) -> float:
        critical = margins.critical_value(self.figures, entry.way.errors.freedom)
        return entry.reading.size / critical**2


def way_result(run: Run, rows: Sequence[Row]) -> WayResult:
    way, reason = run.way, run.reason
    if run.posterior is None:
        return WayResult(way.name, way.target, run.verdict, 0, run.seconds, reason)
    own = (row for row in rows if row.way == way.name)
    verdict = min((row.verdict for row in own), key=_WORST_FIRST.index, default=run.verdict)
    return WayResult(way.name, way.target, verdict, run.posterior.samples, run.seconds, reason)


def _is_unlisted(answer: Answer, kind: Kind) -> bool:
    return kind in ("label", "integer") and sum(answer.probs.values()) < 0.999999


def _inside(own: Reading, reference: Reading, figures: int) -> list[Gap]:
    """Of a probe, only the probability that it is true."""

    def inside(reading: Reading) -> Reading:
        probs = {"true": reading.answer.probs.get("true", 0.0)}
        return replace(reading, answer=replace(reading.answer, probs=probs))

    return margins.gaps(inside(own), inside(reference), figures)


def _severity(row: Row) -> int:
    return _WORST_FIRST.index(row.verdict)

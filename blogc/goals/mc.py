"""cplint's `mc_*` predicates. A name is `mc_`, a method, and what to give."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap
from typing import Any

from blogc.goals.charts import argbar_chart, bar_chart
from blogc.goals.jobs import FEW_SAMPLES, Job
from blogc.goals.routes import Inquiry
from blogc.goals.session import SESSION, check_conditioning
from blogc.goals.values import Values, sampled_values
from blogc.ir.rules import Goal
from blogc.ir.terms import (
    Term,
    Var,
    compound,
    copy,
    deref,
    has_functor,
    is_compound,
    make_list,
    number,
    split_list,
    variant,
)
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import integer, items, natural, real, written, wrong
from blogc.logic.builtins.chance import below
from blogc.logic.builtins.table import builtin
from blogc.logic.errors import LogicError
from blogc.logic.questions import Ask, How, Question
from blogc.logic.readings import Path, Reading, paths
from blogc.logic.scene import NOW
from blogc.logic.traces import Dice, Tree
from blogc.runtime.options import Options
from blogc.runtime.results import Posterior

METHODS = {"": "lw", "rejection_": "rejection", "mh_": "mh", "gibbs_": "gibbs", "lw_": "lw"}
METHODS |= {"particle_": "smc"}
OPTIONS = ("successes", "failures", "mix", "lag", "block", "bar")
MOST_ARGUMENTS = 8
MOST_TREES = 64


@dataclass
class _Call:
    prefix: str
    goal: Term
    evidence: list[Term]
    count: int
    options: dict[str, Term] = field(default_factory=dict)

    def job(self) -> Job:
        mix = natural(self.options.get("mix", 0))
        seed, nested = below(2**53), NOW.scene is not SESSION.scene
        options = Options(METHODS[self.prefix], self.count, seed, SESSION.threads)
        progress = (lambda *_: None) if nested else SESSION.progress
        return Job(options, progress, self.prefix == "rejection_", mix, nested)

    def inquiry(self, *asks: tuple[Term, How, Term]) -> Inquiry:
        machine, span = NOW.scene.machine, SESSION.span
        own = [Ask(goal, span, how, template) for how, goal, template in map(_copied, asks)]
        question = Question.of(machine, own, [Goal(term, span) for term in self.evidence])
        check_conditioning(machine, question)
        return Inquiry(machine, question)

    def answer(self, how: How, template: Term, reader: Any) -> Posterior:
        inquiry, job = self.inquiry((self.goal, how, template)), self.job()
        with inquiry.machine.intervening(inquiry.question.interventions):
            posterior = inquiry.answer(reader, job)
        SESSION.note(max((a.mcse for a in posterior), default=0.0), posterior.warnings)
        return posterior

    def values(self, *asks: tuple[Term, How, Term]) -> list[Values]:
        inquiry, job = self.inquiry(*asks), self.job()
        with inquiry.machine.intervening(inquiry.question.interventions):
            found = sampled_values(inquiry, job, stepwise=len(asks) > 1)
        SESSION.note(0.5 / math.sqrt(min(own.effective_size for own in found)), found[0].warnings)
        return found

    def gives(self, **results: Callable[[], Term]) -> bool:
        """Unifies those of the options that were given."""
        return all(unify(self.options[n], results[n]()) for n in results if n in self.options)


def _copied(ask: tuple[Term, How, Term]) -> tuple[How, Term, Term]:
    _, goal, template = copy(["", ask[0], ask[2]])
    return ask[1], goal, template


def _probability(call: _Call, result: Term) -> bool:
    if not call.evidence and call.count < FEW_SAMPLES and NOW.scene is not SESSION.scene:
        chance = _share(call)
    else:
        (answer,) = call.answer(How.HOLDS, "true", lambda _: [Reading(written(call.goal), 0)])
        chance = answer.probs.get("true", 0.0)
    hits = round(chance * call.count)
    return unify(result, number(chance)) and call.gives(
        successes=lambda: hits,
        failures=lambda: call.count - hits,
        bar=lambda: bar_chart(hits, call.count - hits),
    )


def _share(call: _Call) -> float:
    """Of a few worlds, for a goal that each outer world asks about and that needs no error."""
    machine, dice = NOW.scene.machine, Dice(below(2**53))
    if (key := ("mc", variant(call.goal, {}))) not in machine.estimates:
        if len(machine.estimates) >= MOST_TREES:
            machine.estimates.clear()
        machine.estimates[key] = Tree(machine, Question((Ask(copy(call.goal), SESSION.span),)))
    worlds = map(machine.estimates[key].world, [dice] * call.count)
    return sum(world.answers == [True] for world in worlds) / call.count


def _expectation(call: _Call, template: Term, result: Term) -> bool:
    text, places = written(call.goal), list[Path]()

    def reader(answers: Sequence[Sequence[Term]]) -> list[Reading]:
        places[:] = paths(answers[0]) or [()]
        return [Reading(f"the value asked of {text}", 0, "real", path=path) for path in places]

    posterior = call.answer(How.FIRST, template, reader)
    if any(answer.mean is None for answer in posterior):
        raise LogicError(f"{text} failed in every sample, so there is nothing to average")
    if failed := max(answer.probs.get("null", 0.0) for answer in posterior):
        SESSION.note(
            0.0, [f"{text} gave no value in {failed:.2%} of the samples, which are left out"]
        )
    means = {path: number(answer.mean) for path, answer in zip(places, posterior, strict=False)}
    return unify(result, _nested(means, ()))


def _nested(parts: dict[Path, Term], path: Path) -> Term:
    if path in parts:
        return parts[path]
    places = sorted({own[len(path)] for own in parts if own[: len(path)] == path})
    return make_list(_nested(parts, (*path, place)) for place in places)


def _counts(how: How, call: _Call, template: Term, result: Term) -> bool:
    """`Value-Count` pairs, commonest first."""
    (values,) = call.values((call.goal, how, template))
    try:
        tallied = Counter(values.answers)
    except TypeError:  # some have variables
        names = {
            id(own): variant(make_list(own) if how is How.ALL else own, {})
            for own in values.answers
        }
        firsts = {names[id(own)]: own for own in values.answers}
        counts = Counter(names[id(own)] for own in values.answers)
        pairs = [(firsts[name], count) for name, count in counts.items()]
    else:
        pairs = [*tallied.items()]
    pairs = [(make_list(own) if how is How.ALL else _or_failure(own), n) for own, n in pairs]
    pairs.sort(key=lambda pair: -pair[1])
    listed = make_list(compound("-", *pair) for pair in pairs)
    return unify(result, listed) and call.gives(bar=lambda: argbar_chart(pairs))


def _or_failure(answer: Term) -> Term:
    return "failure" if answer is None else answer


def _raw(call: _Call, template: Term, result: Term) -> bool:
    (values,) = call.values((call.goal, How.FIRST, template))
    return unify(result, make_list(map(_or_failure, values.answers)))


def _weighted(in_logs: bool, call: _Call, template: Term, result: Term) -> bool:
    """`Value-Weight` pairs, or for a filter that is asked at each step a list of them for each."""

    def listed(values: Values) -> Term:
        weights = values.log_weights if in_logs else values.weights()
        pairs = zip(map(_or_failure, values.answers), map(number, weights), strict=True)
        return make_list(starmap(partial(compound, "-"), pairs))

    if call.prefix != "particle_" or not has_functor(deref(call.goal), "[|]", 2):
        return unify(result, listed(*call.values((call.goal, How.FIRST, template))))
    goals, templates = items(call.goal), items(template)
    if not len(goals) == len(templates) == len(call.evidence):
        raise LogicError("there must be one goal and one argument for each part of the evidence")
    asks = [(goal, How.FIRST, own) for goal, own in zip(goals, templates, strict=True)]
    call.evidence = [*map(_one_observation, call.evidence)]
    return unify(result, make_list(map(listed, call.values(*asks))))


def _one_observation(step: Term) -> Term:
    return ["call", step] if step == "true" or has_functor(step, ",", 2) else step


def _parse(name: str, prefix: str, needed: int, args: list[Term]) -> tuple[_Call, list[Term]]:
    """With the `needed` arguments that follow the count, in today's form or an older one."""
    goal, *rest = map(deref, args)
    evidence = [rest.pop(0)] if prefix and not (prefix == "gibbs_" and type(rest[0]) is int) else []
    if prefix == "particle_" and split_list(evidence[0])[1] == "[]":
        evidence = items(evidence[0])
    if not rest or integer(rest[0]) < 1:
        raise wrong(rest[0] if rest else Var(), "positive_integer", "a number of samples")
    call = _Call(prefix, goal, evidence, rest.pop(0))
    if len(rest) > needed and (rest[-1] == "[]" or has_functor(rest[-1], "[|]", 2)):
        call.options = dict(map(_option, items(rest.pop())))
    numbers = []
    while prefix in ("mh_", "gibbs_") and len(rest) > needed and type(rest[0]) is int:
        numbers.append(rest.pop(0))
    call.options |= dict(zip(("lag", "mix"), reversed(numbers), strict=False))
    if needed == 1 and len(rest) == 3:
        call.options |= {"successes": rest.pop(0), "failures": rest.pop(0)}
    if len(rest) != needed or len(numbers) > 2:
        raise LogicError(f"{name} does not take these {len(args)} arguments")
    for option in ("lag", "block"):
        natural(call.options.get(option, 1))
    return call, rest


def _option(term: Term) -> tuple[str, Term]:
    if not (is_compound(term) and len(term) == 2 and term[0] in OPTIONS):
        raise wrong(term, "option", f"one of the options {', '.join(OPTIONS)}")
    return term[0], term[1]


def _run(name: str, prefix: str, give: Callable[..., bool], needed: int, *args: Term) -> bool:
    call, rest = _parse(name, prefix, needed, [*args])
    if name.endswith("_bar"):
        call.options["bar"], rest[-1] = rest[-1], Var()
    return give(call, *rest)


def _predicates() -> Iterator[tuple[str, str, Callable[..., bool], int]]:
    for prefix in METHODS:
        weighted = prefix in ("lw_", "particle_")
        listing = partial(_weighted, False) if weighted else partial(_counts, How.ALL)
        for ending in ("", "_bar")[: 2 - weighted]:
            yield f"sample{ending}", prefix, _probability, 1
            yield f"sample_arg{ending}", prefix, listing, 2
        yield "expectation", prefix, _expectation, 2
    for ending in ("", "_bar"):
        yield f"sample_arg_first{ending}", "", partial(_counts, How.FIRST), 2
        yield f"sample_arg_one{ending}", "", partial(_counts, How.ONE), 2
    yield "sample_arg_raw", "", _raw, 2
    yield "sample_arg_log", "lw_", partial(_weighted, True), 2


def _enter() -> None:
    for what, prefix, give, needed in _predicates():
        name, fewest = f"mc_{prefix}{what}", 2 + needed + (prefix not in ("", "gibbs_"))
        most = MOST_ARGUMENTS + 1 if prefix in ("mh_", "gibbs_") else fewest + 3 - needed // 2
        builtin(name, *range(fewest, most), effects=True)(partial(_run, name, prefix, give, needed))


_enter()


@builtin("mc_prob", 2, 3, effects=True)
def mc_prob(goal: Term, result: Term, options: Term = "[]") -> bool:
    """As many batches of `k` as make any 95% interval narrower than `min_error`.

    Stopping when the interval first is that narrow would bias the estimate.
    """
    settings = {
        "k": 500,
        "min_error": 0.02,
        "max_samples": 50_000,
        **NOW.scene.machine.program.settings,
    }
    batch, width = max(1, integer(settings["k"])), real(settings["min_error"])
    needed = min((1.96 / width) ** 2 if width > 0 else math.inf, real(settings["max_samples"]))
    call = _Call("", goal, [], batch * max(1, math.ceil(needed / batch)))
    return _probability(replace(call, options=dict(map(_option, items(options)))), result)


@builtin("mc_prob_bar", effects=True)
def mc_prob_bar(goal: Term, chart: Term) -> bool:
    return mc_prob(goal, Var(), make_list([["bar", chart]]))

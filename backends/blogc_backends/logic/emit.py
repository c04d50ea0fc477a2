"""A whole Pyro or NumPyro program for a logic program."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from blogc.diagnostics import Diagnostic, UnsuitedError
from blogc.frontend.prolog import write
from blogc.ir.rules import Goal
from blogc.ir.terms import Indicator, Term, Var, indicator, is_compound, split_list, variables
from blogc.library.distributions import DISTRIBUTIONS
from blogc.logic import support as compiled_support
from blogc.logic.callgraph import CHANGES, UNKNOWN
from blogc.logic.laws import families
from blogc.logic.machine import Machine
from blogc.logic.questions import How, Question
from blogc.logic.readings import Reading
from blogc.logic.scene import SELECTION
from blogc.logic.translation import Translation, indented
from blogc_backends.layout import (
    Emitted,
    Line,
    comment,
    fit,
    identifiers,
    paragraph,
    render,
    separated,
)
from blogc_backends.logic.predicates import Predicates
from blogc_backends.names import quoted, snake_case
from blogc_backends.support import helper_names, support

_RESERVED = {"Program", "SITES", "Weight", "model", "obs", "program", "run", "site", "world"}
_INSPECTING = CHANGES | {("clause", 2), ("current_predicate", 1)}


def emit(
    machine: Machine,
    question: Question,
    goals: Sequence[Goal],
    readings: Sequence[Reading],
    backend: str,
) -> Emitted:
    """`goals` are the source of the question's asks."""
    own = _exported(machine, question)
    called = {name for key in own for name in machine.graph.called[key]}
    called |= machine.graph.reaches(question.goals)
    laws = _laws(machine, own, called)
    samplers = {family: f"sample_{snake_case(family)}" for family in laws}
    weighs = bool(question.evidence)
    samplers |= {"Weight": "weigh"} if weighs else {}
    reserved = _RESERVED | helper_names(backend, "scalar") | {*samplers.values()}
    printer = Predicates(machine, own, reserved)
    predicates = [block for key in own for block in printer.define(key)]
    model = _model(printer, question, goals, readings)

    text = _remembered(machine, own, called)
    opening = [f"program = Program({quoted(text) * bool(text)})"] + [
        f"{name} = program.provided({quoted(key[0])}, {key[1]})"
        for key, name in printer.provided.items()
    ]
    sites = [_site(family, name, backend) for family, name in samplers.items()]
    table = ", ".join(f"{quoted(family)}: {name}" for family, name in samplers.items())
    body = separated(
        [[*map(Line, opening)], *predicates, *model, *sites, [Line(f"SITES = {{{table}}}")]]
    )
    used = identifiers(body) | {"sys", "torch" if backend == "pyro" else "numpyro"}
    used |= {"real"} if weighs else set()
    shared = [name for name in compiled_support.__all__ if name in used]
    imports = ["import blogc.goals.mc  # noqa: F401"] * any(_is_nested(machine, n) for n in called)
    imports += ["from blogc.logic.emitted import Program" + ", term" * ("term" in used)]
    imports += _import("blogc.logic.support", shared)
    kinds = ", ".join(f"{quoted(each.text)}: {quoted(each.kind)}" for each in readings)
    sources = (machine.procedures[key].span.source.name for key in own)
    return render(
        "logic/program.py.j2",
        body,
        backend=backend,
        files=paragraph(", ".join(dict.fromkeys(PurePath(name).name for name in sources))),
        support=support(backend, "scalar", used - {*shared}),
        own_imports=imports,
        weighs=weighs,
        main="\n".join(fit(f"    run(model, {quoted(backend)}, {{{kinds}}})")),
    )


def _import(module: str, names: list[str]) -> list[str]:
    if len(line := f"from {module} import {', '.join(names)}") <= 100:
        return [line] * bool(names)
    return [f"from {module} import (", *indented([f"{name}," for name in names]), ")"]


def _is_nested(machine: Machine, name: Indicator) -> bool:
    return name[0].startswith("mc_") and name not in machine.procedures


def _exported(machine: Machine, question: Question) -> list[Indicator]:
    """The probabilistic block, what that and the question call, and what may be called by name."""
    program, graph = machine.program, machine.graph
    roots = [key for key in program.predicates if key not in program.outside]
    goals = [*question.goals, *([name, *[Var()] * arity] for name, arity in roots)]
    reached = graph.reaches(goals)
    laws = (c.choice.law for key in roots for c in program.predicates[key] if c.choice)
    densities = {
        indicator(law[1])[0] for law in laws if law[0] == "user" and type(law[1]) is not Var
    }
    for name, arity in program.outside:
        goal = [name, *[Var()] * arity]
        runs = all(machine.knows(each) for each in graph.reaches([goal]) - {UNKNOWN})
        if name in densities or (densities and name == "disc") or (UNKNOWN in reached and runs):
            goals.append(goal)
    return graph.reached(goals)


def _laws(machine: Machine, own: list[Indicator], called: set[Indicator]) -> list[str]:
    names = {name for name, _ in called - machine.procedures.keys()}
    clauses = [clause for key in own for clause in machine.program.predicates[key]]
    found = {f for c in clauses if c.choice for f in families(indicator(c.choice.law)[0])}
    words = {leaf for clause in clauses for leaf in _names(clause.body)}
    if any(name.startswith(("random", "maybe", "mc_")) for name in names | words):
        found.add("UniformReal")
    if "msw" in names and any(
        is_compound(s.law) and s.law[0] == "norm" for s in machine.program.switches
    ):
        found.add("Gaussian")
    return [SELECTION, *sorted(found - {SELECTION})]


def _names(term: Term) -> Iterator[str]:
    """Of its atoms and compound terms."""
    pending = [term]
    while pending:
        if is_compound(term := pending.pop()):
            pending += term
        elif type(term) is str:
            yield term


def _remembered(machine: Machine, own: list[Indicator], called: set[Indicator]) -> str:
    """Directives, and the clauses of any predicate that is named as data."""
    program = machine.program
    terms: list[Term] = [(":-", ["set_sw", s.name, s.law]) for s in program.switches]
    for key, setting in program.settings.items():
        terms.append((":-", ("unknown", setting) if key == "unknown" else ("set_mc", key, setting)))
    if called & _INSPECTING:
        named = {
            name
            for key in own
            if _INSPECTING.intersection(machine.graph.called[key])
            for clause in program.predicates[key]
            for name in _names(clause.body)
        }
        for clause in (c for key in own if key[0] in named for c in program.predicates[key]):
            if clause.choice and called & CHANGES and indicator(clause.head) in program.dynamic:
                message = "an uncertain clause that may be retracted runs only natively"
                raise UnsuitedError(Diagnostic(message, clause.span))
            terms.append([":-", clause.head, clause.body])
    return " ".join(
        f"{write(term, names={v: f'V{n}' for n, v in enumerate(variables([*term]))})} ."
        for term in terms
    )


def _site(family: str, name: str, backend: str) -> list[Line]:
    if family == "Weight":
        params, law, observed = ["log_weight"], "Weight(log_weight)", ", obs=real(1)"
    elif family == SELECTION:
        params, law, observed = ["*chances"], "weighted(chances)", ""
    else:
        entry = DISTRIBUTIONS[family]
        params = [*entry.params, "obs=None"] if entry.continuous else [*entry.params]
        template = (backend == "numpyro" and entry.numpyro) or entry.pyro
        law = re.sub(r"(\{\d):sqrt\}", r"math.sqrt(\1})", template).format(*entry.params)
        observed = ", obs=None if obs is None else real(obs)" * entry.continuous
    lines = [f"return {backend}.sample(site, {law}{observed})"]
    return [Line(f"def {name}({', '.join(['site', *params])}):"), *map(Line, indented(lines))]


def _model(
    printer: Predicates, question: Question, goals: Sequence[Goal], readings: Sequence[Reading]
) -> list[list[Line]]:
    printer.enter("model")
    translation, body = Translation(printer), list[Line]()

    def running(goal: Term, names: dict[Var, str], lines: list[str]) -> str:
        printer.source_names = names
        lines += [f"{printer.variable(var)} = Var()" for var in variables(goal)]
        return translation.generator(goal, lines)

    for seen in question.evidence:
        lines: list[str] = []
        options = [f"lambda: {running(seen.goal, {}, lines)}", *["holds=False"] * (not seen.holds)]
        if seen.weighable and len(seen.weighable) <= MOST_WEIGHED:
            options.append(f"weighing={{{', '.join(map(quoted, sorted(seen.weighable)))}}}")
        lines.append(f"world.observe({', '.join(options)})")
        body += [*comment(seen.span, 8), *(Line(text, seen.span) for text in lines)]
    results = []
    for place, (ask, goal) in enumerate(zip(question.asks, goals, strict=True)):
        lines, own = [], [each for each in readings if each.ask == place]
        code = running(ask.goal, dict(goal.names), lines)
        if ask.how is How.HOLDS and not lines:
            results += [(each.text, f"world.holds({code})") for each in own]
            continue
        name = printer.fresh("found")
        if ask.how is How.HOLDS:
            lines.append(f"{name} = world.holds({code})")
            results += [(each.text, name) for each in own]
        elif ask.how is How.SET and own:
            lines.append(f"{name} = world.answers({translation.term(ask.template, lines)}, {code})")
            for each in own:
                lines += [f"{printer.variable(var)} = Var()" for var in variables(each.term)]
                results.append((each.text, f"{name}({translation.term(each.term, lines)})"))
        elif own:
            asked = ", ".join(map(printer.variable, split_list(ask.template)[0]))
            lines.append(f"{name} = world.first([{asked}], {code})")
            for each in own:
                args = [*map(str, each.path or ()), *['kind="label"'] * (each.kind == "label")]
                results.append((each.text, f"{name}({', '.join(args)})"))
        body += [Line(text, ask.span) for text in lines if own]
    entries = [f"{quoted(text)}: {code}," for text, code in dict(results).items()]
    body += map(Line, ["return {", *indented(entries), "}"] if entries else ["return {}"])
    actions = ", ".join(printer.constant(term) for term in question.interventions)
    entering = f"with program.world(SITES{f', do=[{actions}]' * bool(actions)})"
    entering += " as world:" if len(body) > 1 else ":"
    function = [Line("def model():"), Line(f"    {entering}")]
    function += (Line(f"        {line.text}", line.span) for line in body)
    return [function, *([*map(Line, own)] for own in translation.helpers)]


MOST_WEIGHED = 32  # labels, beyond which an observation is of a table's fact

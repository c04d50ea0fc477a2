"""Symbol evidence that needs no luck, because the objects of one count are interchangeable.

Nothing in a model can tell those objects apart by their index. So if a set is part of one count,
its k names may as well go to the first k objects. The world then stands for every choice of k
objects out of n, and is weighted by their number.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from blogc import ir
from blogc.analysis import objects
from blogc.analysis.graph import reachable, symbol_graph, uses
from blogc.analysis.nulls import is_null, negation
from blogc.analysis.objects import TRUE
from blogc.diagnostics import Diagnostic, ModelError
from blogc.ir.walk import substitute, walk

MAX_DRAWN_NAMES = 2_000  # as the time to draw them grows with the square of their number
_ZERO, _ONE = ir.Const(ir.INTEGER, 0), ir.Const(ir.INTEGER, 1)


def fix_names(program: ir.Program) -> ir.Program:
    statements: dict[str, list[ir.Observation]] = {}
    for observation in program.observations:
        if observation.naming:
            statements.setdefault(observation.naming.family, []).append(observation)
    fixed: set[ir.Type] = set()  # symmetry can be spent only once
    for key, own in statements.items():
        family = program.families[key]
        if family.type not in fixed and (changed := _fix(program, family, own)):
            program = changed
            fixed.add(family.type)
            continue
        for statement in own:
            if isinstance(size := statement.right, ir.Const) and size.value > MAX_DRAWN_NAMES:  # type: ignore[operator]
                message = f"this set can have at most {MAX_DRAWN_NAMES:,} names"
                help = "there is no limit if one number statement makes all its members"
                raise ModelError(Diagnostic(message, statement.span, help=help))
    return program


def _fix(
    program: ir.Program, family: ir.Family, statements: Sequence[ir.Observation]
) -> ir.Program | None:
    assert isinstance(family.body, ir.Draw)
    members, (*params, place) = family.body.args[0], family.params
    filtered = isinstance(members, ir.Comprehension)
    if isinstance(members, ir.Comprehension) and len(members.bindings) > 1:
        return None
    everyone = members.bindings[0].source if isinstance(members, ir.Comprehension) else members
    if not (isinstance(everyone, ir.Objects) and _is_one_count(program, everyone)):
        return None
    if len(statements) > 1 and not set(params) <= {pin.value for pin in everyone.pins}:
        return None  # two statements may be about the same count
    if _reads_other_names(program, family.key, statements):
        return None
    first = replace(family, body=ir.Pick(family.type, everyone, place, span=family.span))
    families = {**program.families, family.key: first}
    if not filtered:
        return replace(program, families=families)
    assert isinstance(members, ir.Comprehension)
    if not _evidence_decides(program, members.condition, family.key):
        return None  # then counting the set is far likelier to succeed than filling given places

    size = ir.Var(ir.INTEGER, "k:size")
    count = ir.Aggregate(ir.INTEGER, "size", everyone)
    ways = ir.Draw(ir.REAL, "Subsets", (count, size), span=family.span)
    key = f"{family.key}.ways"
    families[key] = ir.Family(key, key, (*params, size), ir.REAL, ways, family.span)
    observations: list[ir.Observation] = []
    for each in program.observations:
        if each.naming and each.naming.family == family.key:
            weight = ir.Read(ir.REAL, key, (*each.naming.args, each.right), span=each.span)
            observations.append(ir.Observation(weight, ir.Const(ir.REAL, 0.0), each.span))
            observations += _membership(each)
        else:
            observations.append(each)
    return replace(program, families=families, observations=tuple(observations))


def _reads_other_names(program: ir.Program, key: str, statements: Sequence[ir.Observation]) -> bool:
    """Whether a body uses a name whose own statement is left out, as in filtering."""
    stated = {each.naming.args for each in statements if each.naming}
    return any(
        args not in stated and all(isinstance(arg, ir.Const) for arg in args)
        for family in program.families.values()
        for node in walk(family.body)
        if isinstance(node, ir.Read) and node.family == key
        for args in [node.args[:-1]]
    )


def _is_one_count(program: ir.Program, everyone: ir.Objects) -> bool:
    wanted, values = objects.listing(everyone)
    sources = objects.sources(program, wanted)
    sure = all(isinstance(value, ir.Var | ir.Const) for value in values)  # a null would widen it
    alone = len(sources) == 1 and not sources[0].bindings
    return sure and alone and not objects.distinct_count(program, wanted)


def _evidence_decides(program: ir.Program, condition: ir.Expr, names: str) -> bool:
    """Whether a variable of a named object is observed that membership may depend on."""
    behind = reachable(symbol_graph(program), uses(program, condition))
    return any(
        isinstance(side, ir.Read) and side.family in behind and names in uses(program, side)
        for observation in program.observations
        for whole in (observation.left, observation.right)
        for side in walk(whole)
    )


def _membership(statement: ir.Observation) -> Iterator[ir.Observation]:
    """The first k objects are in the set, and the rest are not."""
    assert isinstance(statement.left, ir.Aggregate)
    members = statement.left.of
    assert isinstance(members, ir.Comprehension)
    (binding,) = members.bindings
    index, size = ir.Var(ir.INTEGER, "i:member"), statement.right
    nth = ir.Pick(binding.var.type, binding.source, index, span=statement.span)
    formula = substitute(members.condition, {binding.var: nth})
    count = ir.Aggregate(ir.INTEGER, "size", binding.source)
    for truth, first, end in ((True, _ZERO, size), (False, size, count)):
        last = ir.Builtin(ir.INTEGER, "subtract", (end, _ONE))
        places = ir.Binding(index, ir.Range(ir.SetType(ir.INTEGER), first, last))
        each = ir.Observation(formula, TRUE, statement.span, bindings=(places,))
        yield from _decomposed(each, formula, truth)


def _decomposed(each: ir.Observation, formula: ir.Expr, truth: bool) -> Iterator[ir.Observation]:
    """Evidence about a formula, as evidence about single variables as far as it implies any."""
    match formula:
        case ir.Not():
            yield from _decomposed(each, formula.operand, not truth)
        case ir.And() | ir.Or() if truth == isinstance(formula, ir.And):
            for operand in formula.operands:
                yield from _decomposed(each, operand, truth)
        case ir.Aggregate(op="any" | "all", of=ir.Comprehension() as over) if truth == (
            formula.op == "all"
        ):
            inner = replace(each, bindings=each.bindings + over.bindings)
            yield from _decomposed(_given(inner, over.condition), over.element, truth)
        case ir.Read() if not truth:  # with a null argument, it is null, which counts as false
            present = [
                negation(is_null(arg)) for arg in formula.args if not isinstance(arg, ir.Var)
            ]
            yield replace(_given(each, *present), left=formula, right=objects.FALSE)
        case _:
            yield replace(each, left=formula if truth else ir.Not(ir.BOOLEAN, formula))


def _given(each: ir.Observation, *conditions: ir.Expr) -> ir.Observation:
    tests = tuple(test for test in (each.condition, *conditions) if test != TRUE)
    return replace(each, condition=ir.And(ir.BOOLEAN, tests) if tests else TRUE)

"""Case expressions: whether their arms cover everything, and the same choice as nested tests."""

from __future__ import annotations

import math

from blogc import ir


def cardinality(program: ir.Program, of: ir.Type) -> float:
    """The number of a type's values, null aside, or infinity if that is not fixed."""
    if of == ir.BOOLEAN:
        return 2
    if isinstance(of, ir.ObjectType) and not program.number_statements(of):
        return program.types[of.name].size
    return math.inf


def has_null_key(case: ir.Case, subject: int) -> bool:
    return any(arm.keys[subject].value is None for arm in case.arms)


def is_exhaustive(program: ir.Program, case: ir.Case) -> bool:
    """Assumes that a subject is null only if some arm has a null key for it."""
    sizes = (
        cardinality(program, s.type) + has_null_key(case, i) for i, s in enumerate(case.subjects)
    )
    return len(case.arms) == math.prod(sizes)


def decision_tree(program: ir.Program, case: ir.Case) -> ir.Expr:
    def choose(arms: list[ir.Arm], place: int) -> ir.Expr:
        if place == len(case.subjects):
            return arms[0].result
        subject = case.subjects[place]
        groups: dict[ir.Const, list[ir.Arm]] = {}
        for arm in arms:
            groups.setdefault(arm.keys[place], []).append(arm)
        branches = [(key, choose(group, place + 1)) for key, group in groups.items()]
        nullable = has_null_key(case, place)
        covered = len(branches) == cardinality(program, subject.type) + nullable
        tree = branches.pop()[1] if covered and branches else case.default
        for key, result in reversed(branches):
            test: ir.Expr = ir.Equal(ir.BOOLEAN, subject, key, span=subject.span)
            if subject.type == ir.BOOLEAN and not nullable:
                test = subject if key.value else ir.Not(ir.BOOLEAN, subject, span=subject.span)
            tree = ir.If(case.type, test, result, tree, span=case.span)
        return tree

    return choose(list(case.arms), 0)

"""The goals of cplint that give a decision diagram as Graphviz text."""

from __future__ import annotations

from blogc.goals.grounded import Grounded, affordably
from blogc.goals.optimising import abd_prob, most_probable
from blogc.ir.rules import ABDUCIBLE
from blogc.ir.terms import (
    String,
    Term,
    make_list,
)
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import written
from blogc.logic.builtins.table import builtin
from blogc.logic.errors import LogicError


def _diagram(goal: Term, text: Term, listing: Term, *marked: Term, law: str = "") -> bool:
    """The lists say which clause each variable is of: `[Variable, Number, Heads]`."""
    from blogc import exact

    found = Grounded.of([goal], whole=True, decide=law)
    rules = {ref: found.rule(ref) for ref in found.ground.scene.selections}
    names = {ref: "; ".join(written(h) for h in rule.heads if h) for ref, rule in rules.items()}
    with affordably():
        source = exact.dot(found.circuit, 0, names)
    own = {
        ref: make_list([place, rule.number, make_list(filter(None, rule.heads))])
        for place, (ref, rule) in enumerate(rules.items())
    }
    lists = [make_list(own.values()), make_list(own[ref] for ref in found.marked(law))]
    return unify(text, String(source)) and all(map(unify, [listing, *marked], lists))


builtin("bdd_dot_string", 3)(_diagram)


@builtin("abd_bdd_dot_string", 4, 6)
def abd_bdd_dot_string(goal: Term, *args: Term) -> bool:
    return _diagram(goal, *args[:3], law=ABDUCIBLE) and (not args[3:] or abd_prob(goal, *args[3:]))


@builtin("map_bdd_dot_string", 6)
def map_bdd_dot_string(goal: Term, *args: Term) -> bool:
    return _diagram(goal, *args[:3]) and most_probable(goal, *args[3:])


@builtin("bdd_dot_file", 3)
def bdd_dot_file(*_: Term) -> bool:
    raise LogicError("a program cannot write a file", help="use bdd_dot_string/3")

"""Random numbers and PRISM's switches. They are choices of the world like any other."""

from __future__ import annotations

from blogc.ir.terms import Term, Var, copy, deref, has_functor, number
from blogc.logic.arithmetic import FUNCTIONS
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.builtins.arguments import integer, items, real, written, wrong
from blogc.logic.builtins.table import builtin
from blogc.logic.errors import ProgramFault
from blogc.logic.laws import Selector, choose
from blogc.logic.scene import NOW, Goals, Law, Mode

UNIT = Law("UniformReal", (0.0, 1.0))


def uniform() -> float:
    scene = NOW.scene
    return scene.draw(("random", scene.effect()), UNIT)  # type: ignore[no-any-return]


def below(count: Term) -> int:
    if integer(count) < 1:
        raise wrong(count, "positive_integer", "a positive integer")
    return min(int(uniform() * count), count - 1)


FUNCTIONS.update({("random", 1): below, ("random_float", 0): uniform, ("random", 0): uniform})


@builtin("random", effects=True)
@builtin("random_float", effects=True)
def random(x: Term) -> bool:
    return unify(x, number(uniform()))


@builtin("random_between", effects=True)
def random_between(low: Term, high: Term, x: Term) -> bool:
    count = integer(high) - integer(low) + 1
    return count > 0 and unify(x, integer(low) + below(count))


@builtin("random_member", effects=True)
def random_member(x: Term, among: Term) -> bool:
    return bool(own := items(among)) and unify(x, own[below(len(own))])


@builtin("maybe", 0, 1, effects=True)
def maybe(chance: Term = 0.5) -> bool:
    return bool(uniform() < real(chance))


@builtin("msw")
def msw(switch: Term, outcome: Term) -> Goals:
    """A fresh draw at each call, unless `prism_memoization` is set."""
    scene, values = NOW.scene, Var()
    if type(switch := copy(switch)) in (Var, list):
        raise wrong(Var(), "ground", "a ground switch")
    declared = scene.solutions(values, scene.machine.call(["values", switch, values]), Mode.STREAM)
    if not declared:
        raise ProgramFault(f"no values/2 declares the switch {written(switch)}")
    law, start = None, mark()
    for setting in scene.machine.program.switches:
        law = setting.law if unify(copy(setting.name), switch) else law
        undo(start)
    key = [switch, *(() if scene.machine.memoises_switches else scene.unique())]
    if has_functor(law := deref(law), "norm", 2):
        yield from choose("msw", key, ["gaussian", *law[1:]], outcome)
        return
    if declared[0][0] == "real":
        raise ProgramFault(f"the switch {written(switch)} needs set_sw with norm(Mean, Variance)")
    own = items(declared[0][0])
    chances = [1 / len(own) for _ in own] if law is None else items(law)
    if len(chances) != len(own):
        raise ProgramFault(f"set_sw must give each value of {written(switch)} a probability")
    yield from Selector.of(own, chances)(scene, ("msw", tuple(key)), outcome)

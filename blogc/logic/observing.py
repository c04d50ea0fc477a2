"""Makes one observation hold in a world, and weights the world by how likely that was.

The goal is proved with the choices that it asks about clamped, and not drawn. Proofs that clamp
different continuous variables exclude each other, so their weights add, and one is then chosen. The
discrete choices that complete a proof are independent causes. So the weights are exact, however
many proofs there are and whichever fail on the way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from blogc.logic.bindings import WATCHERS, mark, undo
from blogc.logic.constraints import check_solved
from blogc.logic.laws import Key
from blogc.logic.sampling import MAX_DISCRETE_CLAMPS, Clamp, CutAfterClamp, Sampling, TooLate
from blogc.logic.scene import SELECTION, Goals, Law


@dataclass(slots=True)
class _Case:
    """The proofs that clamp the same continuous variables."""

    densities: list[Clamp]
    causes: dict[Key, dict[int, Clamp]] = field(default_factory=dict)
    """By choice and value. One of them must hold, unless the case is `sure`."""
    sure: bool = False

    def chances(self) -> list[float]:
        """That each cause holds."""
        sums = (sum(math.exp(c.log_density) for c in own.values()) for own in self.causes.values())
        return [min(1.0, each) for each in sums]

    def log_miss(self) -> float:
        return sum(math.log1p(-p) if p < 1 else -math.inf for p in self.chances())

    def log_weight(self) -> float:
        dense = sum(c.log_density + math.log(c.slope or 1.0) for c in self.densities)
        clamps = [clamp for own in self.causes.values() for clamp in own.values()]
        if self.sure or len(clamps) == 1:
            return dense if self.sure else dense + clamps[0].log_density
        return dense + math.log(hit) if (hit := -math.expm1(self.log_miss())) else -math.inf


def observe(
    scene: Sampling,
    goal: Callable[[], Goals],
    holds: bool,
    weighable: Container[str],
    numbers: Sequence[float] = (),
) -> bool:
    """False if the world cannot fit. `numbers` are those in the goal."""
    scene.observation += 1
    scene.given = {number: place for place, number in enumerate(numbers)}
    name: Key = ("evidence", (scene.observation + 1,))
    try:
        proofs = _proofs(scene, goal, holds, weighable)
    except CutAfterClamp:
        proofs = _proofs(scene, goal, holds, ())
    scene.given = {}
    cases = _cases(scene, proofs, holds)
    if not holds:
        return not cases or _refute(scene, cases[0], name)
    fewest = min((len(case.densities) for case in cases), default=0)
    cases = [case for case in cases if len(case.densities) == fewest]
    logs = [case.log_weight() for case in cases]
    if (peak := max(logs, default=-math.inf)) == -math.inf:
        return False
    weights = [math.exp(log - peak) for log in logs]
    case = cases[_pick(scene, (*name, "proof"), weights)]
    log_weight = peak + math.log(sum(weights))
    for clamp in case.densities:
        scene.values[clamp.key] = clamp.value
        scene.source.observe(clamp.key, clamp.law, clamp.value, clamp.log_density)
        log_weight -= clamp.log_density
    if abs(log_weight) > 1e-12 * len(case.densities):
        scene.source.weigh(name, log_weight)
    if not case.sure:
        _cause(scene, case, name)
    return True


def _proofs(
    scene: Sampling, goal: Callable[[], Goals], holds: bool, weighable: Container[str]
) -> list[list[Clamp]]:
    start, found = mark(), []
    scene.clamping, scene.observing, scene.refuting = True, holds, not holds
    scene.weighable, scene.clamps_left = weighable, MAX_DISCRETE_CLAMPS * bool(weighable)
    outer = WATCHERS[:]
    WATCHERS[:] = [scene.compare_reals] * bool(holds and scene.continuous)
    try:
        for _ in goal():
            check_solved()
            if not (clamps := scene.since(start)):
                return [[]]
            found.append(clamps)
        return found
    finally:
        undo(start)
        WATCHERS[:] = outer
        scene.clamping = scene.observing = scene.refuting = False


def _cases(scene: Sampling, proofs: list[list[Clamp]], holds: bool) -> list[_Case]:
    """A choice that one proof clamped may have been drawn in trying another."""
    discrete = {c.key: c for proof in proofs for c in proof if c.slope is None}
    if len(discrete) > 1 or not holds:  # a count cannot be drawn from all its values but one
        for key, clamp in discrete.items():
            if clamp.law.family != SELECTION and key not in scene.values:
                scene.values[key] = scene.source.sample(key, clamp.law)
    cases: dict[frozenset[tuple[Key, float]], _Case] = {}
    for proof in proofs:
        densities = [clamp for clamp in proof if clamp.slope is not None]
        if densities and not holds:
            continue
        for clamp in densities:
            if clamp.key in scene.values:
                raise TooLate(scene.observation, scene.observation)
        cause = next((clamp for clamp in proof if clamp.slope is None), None)
        if cause and scene.values.get(cause.key, cause.value) != cause.value:
            continue
        name = frozenset((clamp.key, clamp.value) for clamp in densities)
        case = cases.setdefault(name, _Case(densities))
        if _stretch(densities) > _stretch(case.densities):  # the wider event holds the other
            case.densities = densities
        if cause is None or cause.key in scene.values:
            case.sure = True
        else:
            case.causes.setdefault(cause.key, {})[cause.value] = cause
    return [*cases.values()]


def _stretch(clamps: list[Clamp]) -> float:
    return math.prod(clamp.slope or 1.0 for clamp in clamps)


def _pick(scene: Sampling, key: Key, weights: list[float]) -> int:
    """Its chances are a part of its key, as they depend on the world."""
    if sum(weight > 0 for weight in weights) == 1:
        return weights.index(max(weights))
    total = sum(weights)
    chances = tuple(weight / total for weight in weights)
    return scene.source.sample((*key, chances), Law(SELECTION, chances))  # type: ignore[no-any-return]


def _cause(scene: Sampling, case: _Case, name: Key) -> None:
    """Choose the first cause that holds. Those after it are left to be drawn as usual."""
    weights, none_yet = [], 1.0
    for chance in case.chances():
        weights.append(none_yet * chance)
        none_yet *= 1 - chance
    first = _pick(scene, (*name, "cause"), weights) if len(weights) > 1 else 0
    for place, own in enumerate([*case.causes.values()][: first + 1]):
        _restrict(scene, own, place == first)


def _refute(scene: Sampling, case: _Case, name: Key) -> bool:
    if case.sure or (log_weight := case.log_miss()) == -math.inf:
        return False
    scene.source.weigh(name, log_weight)
    return all(_restrict(scene, own, False) for own in case.causes.values())


def _restrict(scene: Sampling, clamps: dict[int, Clamp], among: bool) -> bool:
    """Draw a choice, given that its value is among these, or that it is not."""
    clamp = next(iter(clamps.values()))
    if among and len(clamps) == 1:
        scene.values[clamp.key] = clamp.value
        return True
    weights = [
        chance * ((place in clamps) == among) for place, chance in enumerate(clamp.law.params)
    ]
    if any(weights):
        scene.values[clamp.key] = _pick(scene, (*clamp.key, "given"), weights)
    return any(weights)

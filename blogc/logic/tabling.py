"""Remembers the answers of goals, and finds the least fixed point where a goal needs itself.

A goal streams its answers as Prolog would, for as long as it does not call a variant of itself. If
it does, that call is evaluated locally, in rounds, until no reader of a table has missed an answer.
Components are found as by Tarjan's algorithm. A ground goal that is met again needs no further
round: its answer is taken on a condition, whose proofs are filled in later.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

from blogc.ground.soundness import settle
from blogc.ir.circuit import FALSE, TRUE, Either, Ref
from blogc.ir.terms import Term, Var, compound, copy, substitute, variant
from blogc.logic.bindings import mark, undo, unify
from blogc.logic.effort import MAX_STEPS, tick
from blogc.logic.scene import NOW, Goals, Mode, Scene

if TYPE_CHECKING:
    from blogc.logic.procedures import Procedure

MAX_LASTING_TABLES = 100_000  # of goals that are the same in every world
DEEP = 384  # calls, from which a term that is as deep takes more than a step to hash
GROUND = ("answer",)
"""The answer of a goal without variables. Any other has their values as its arguments."""


class Entry:
    """The table of one goal."""

    complete = cyclic = False
    begun: float = 0
    """While it is being evaluated, how many were begun before it, plus 1."""
    waits_for: float = 0
    """If it has had its turn in the present round, the `oldest` that it read."""
    fewest_read: float = math.inf

    def __init__(self, key: Hashable) -> None:
        self.key = key
        self.answers: list[Term] = []
        self.conditions: list[Ref] = []
        self.places: dict[Hashable, int] = {}

    def add(self, name: Hashable, answer: Term, condition: Ref) -> int:
        self.places[name] = place = len(self.answers)
        self.answers.append(answer)
        self.conditions.append(condition)
        return place


class _Call:
    """A goal, which is resolved through a copy so that its answers come back already ground."""

    def __init__(self, procedure: Procedure, args: tuple[Term, ...], free: list[Var]) -> None:
        self.procedure, self.args, self.free = procedure, args, free

    def fresh(self) -> tuple[Term, Term]:
        """Its arguments and its answer."""
        renaming: dict[Var, Term] = {}
        args = [substitute(arg, renaming) for arg in self.args]
        return args, ["answer", *renaming.values()] if renaming else GROUND

    def takes(self, answer: Term) -> bool:
        values = (copy(answer) if type(answer) is list else answer)[1:]
        return all(map(unify, self.free, values))


def tabled(procedure: Procedure, args: tuple[Term, ...]) -> Goals:
    scene = NOW.scene
    seen: dict[Var, Term] = {}
    key = procedure, variant([*args], seen)
    call = _Call(procedure, args, [*seen])
    entry = scene.tables.get(key) or (scene.machine.lasting.get(key) if procedure.certain else None)
    ordered = scene.mode is Mode.ORDERED
    procedure.calls += 1
    loops = (
        key in scene.streaming if scene.streaming and not entry else entry and not entry.complete
    )
    procedure.hits += MAX_STEPS if loops else entry is not None
    if scene.usual is Mode.LOCAL and scene.mode is not Mode.LOCAL:
        if ordered and entry is None:  # a cyclic goal gives each answer once, so find out first
            scene.proofs(filter(None, tabled(procedure, args)))
            entry = scene.tables.get(key)
        ordered |= (
            bool(seen) and not procedure.certain
        )  # which answer is first differs between worlds
    if entry and entry.complete and (entry.cyclic or not ordered):
        yield from _read(scene, entry, call)
        return
    local = scene.mode is Mode.LOCAL or not (seen or ordered or scene.clamping)
    if not (local or key in scene.streaming or (entry and (entry.begun or entry.waits_for))):
        yield from _stream(scene, key, call)
        return
    if entry is None or entry.complete:
        entry = scene.tables[key] = Entry(key)
    within = scene.usual if local and scene.mode is Mode.STREAM else Mode.LOCAL
    yield from _in_rounds(scene, entry, call, within)


def _read(scene: Scene, entry: Entry, call: _Call, given: Any = ()) -> Goals:
    start, place, answers = mark(), 0, entry.answers
    limit = 2 * len(answers) + 16  # a table that feeds itself for ever must still end each round
    if not entry.complete:
        scene.borrowings += 1
        scene.oldest = min(scene.oldest, entry.begun or entry.waits_for)
        if not (call.free or answers):
            entry.add(GROUND, GROUND, scene.formulas.fresh(Either(())))
    while place < len(answers) and place < limit:
        tick()
        if place not in given and scene.assume(entry.conditions[place]):
            if call.takes(answers[place]):
                yield
            undo(start)
        place += 1
    if not entry.complete:
        entry.fewest_read = min(entry.fewest_read, place)


def _stream(scene: Scene, key: Hashable, call: _Call) -> Goals:
    start, entry, repeats = mark(), Entry(key), scene.mode is Mode.ORDERED
    args, template = call.fresh()
    goals, sure = call.procedure.resolve(args), True
    while True:
        before = scene.effects + scene.borrowings
        scene.streaming.add(key)
        try:
            ended = next(goals, scene) is scene
        finally:
            scene.streaming.discard(key)
        sure = sure and before == scene.effects + scene.borrowings
        if ended:
            break
        answer, assumes = copy(template), bool(scene.since(start))
        name = variant(answer, {})
        sure = sure and not assumes
        if name in entry.places:
            if not repeats or (key in scene.tables and scene.tables[key].cyclic):
                continue
        elif not assumes:
            entry.add(name, answer, TRUE)
        if not (call.free or repeats or assumes):
            goals = iter(())
            _keep(scene, entry, call, sure)
        if call.takes(answer):
            yield
    _keep(scene, entry, call, sure)


def _keep(scene: Scene, entry: Entry, call: _Call, sure: bool) -> None:
    if sure:
        entry.complete = True
        scene.tables.setdefault(entry.key, entry)
        if call.procedure.certain and len(scene.machine.lasting) < MAX_LASTING_TABLES:
            scene.machine.lasting.setdefault(entry.key, entry)


def _in_rounds(scene: Scene, entry: Entry, call: _Call, mode: Mode) -> Goals:
    """Certain answers are given after each round, as there may be no last one."""
    start, given = mark(), set()
    while not (entry.complete or entry.begun or entry.waits_for):
        if _round(scene, entry, call, mode):
            break
        for place, condition in enumerate(entry.conditions[:]):
            if condition == TRUE and place not in given:
                given.add(place)
                if call.takes(entry.answers[place]):
                    yield
                undo(start)
    yield from _read(scene, entry, call, given)


def _round(scene: Scene, entry: Entry, call: _Call, mode: Mode) -> bool:
    """False if the entry leads its component, and that needs another round."""
    outer = scene.mode, scene.clamping, scene.oldest
    first, effects = len(scene.incomplete), scene.effects
    entry.begun = begun = scene.begun = scene.begun + 1
    scene.mode, scene.clamping, scene.oldest = mode, False, math.inf
    entry.fewest_read = oldest = math.inf
    scene.depth += 1
    try:
        if scene.depth >= DEEP and tuple in map(type, call.args):
            tick((scene.depth // DEEP) ** 2)
        _evaluate(scene, entry, call)
        oldest = scene.oldest
    finally:
        entry.begun = 0
        scene.depth -= 1
        scene.mode, scene.clamping, scene.oldest = outer
        scene.incomplete.append(entry)
        if oldest < begun:
            entry.waits_for = oldest
        else:
            component = scene.incomplete[first:]
            del scene.incomplete[first:]
            for member in component:
                member.waits_for = 0
    if oldest < begun:
        return True
    if oldest < math.inf:
        for member in component:
            member.cyclic = True
        if any(member.fewest_read < len(member.answers) for member in component):
            if scene.effects != effects:
                scene.doubtful += [member.key for member in component]
            return False
    if call.procedure.certain or scene.usual is not Mode.LOCAL:
        _settle(scene, component)
    for member in component:
        member.complete = True
        if scene.effects != effects:
            scene.tables.pop(member.key, None)
    _keep(scene, entry, call, scene.effects == effects)
    return True


def _evaluate(scene: Scene, entry: Entry, call: _Call) -> None:
    """Finds the answers, and replaces the proofs that an earlier round gave them."""
    start, clause = mark(), [call.procedure.span]
    args, template = call.fresh()
    proofs: dict[int, dict[Ref, None]] = {}
    for _ in call.procedure.resolve(args, clause):
        if (condition := scene.condition(start)) == FALSE:
            continue
        answer = copy(template)
        name = variant(answer, {})
        if (place := entry.places.get(name)) is None:
            own = TRUE if condition == TRUE else scene.formulas.fresh(Either(()))
            place = entry.add(name, answer, own)
        if (node := entry.conditions[place]) == FALSE:
            node = entry.conditions[place] = scene.formulas.fresh(Either(()))
        if node != TRUE:
            name = call.procedure.indicator[0]
            scene.formulas.atoms[node] = (
                compound(name, *map(copy, args)) if args else name,
                clause[0],
            )
            proofs.setdefault(place, {})[condition] = None
            overtakes = scene.usual is Mode.LOCAL and place < len(entry.answers) - 1
            if condition == TRUE and not overtakes:  # or a cut would take it for the first
                scene.formulas.nodes[node], entry.conditions[place] = Either((TRUE,)), TRUE
        if not call.free and entry.conditions[place] == TRUE:
            break
    undo(start)
    for place, node in enumerate(entry.conditions):
        if node > TRUE:
            scene.formulas.nodes[node] = Either(tuple(proofs.get(place, ())))


def _settle(scene: Scene, component: list[Entry]) -> None:
    """Where nothing is random, the well-founded model says which conditions hold."""
    if open_ := [*_conditional(component)]:
        refs = [member.conditions[place] for member, place in open_]
        truths = settle(scene.formulas.nodes, refs, scene.formulas.atoms)
        for (member, place), holds in zip(open_, truths, strict=True):
            member.conditions[place] = TRUE if holds else FALSE


def _conditional(component: list[Entry]) -> Iterator[tuple[Entry, int]]:
    for member in component:
        for place, condition in enumerate(member.conditions):
            if condition > TRUE:
                yield member, place

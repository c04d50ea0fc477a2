"""Recovers a network from a circuit.

A group of atoms becomes one variable, whose values are the patterns in which they can hold.
Selections that only this group reads are summed into its table, and patterns that the evidence
rules out are dropped. Rules too wide for one table make a chain of partial disjunctions.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TypeVar

from blogc.exact.atoms import Atoms, Body
from blogc.exact.budget import Meter
from blogc.exact.forms import Form, Plan, Rule, Test, work_out
from blogc.exact.gates import Gates, Literal
from blogc.exact.network import CERTAIN, Batch, Network
from blogc.exact.problem import Problem
from blogc.ir.circuit import Ref

T = TypeVar("T")
Clause = tuple[int, Body]
"""The rank of a head in its group, and one body."""
ROWS_FOR_ONE, ROWS_FOR_SEVERAL, ROWS_PER_RULE = 8, 256, 4  # in a table of one atom, or several
SECONDS_PER_TABLE, SECONDS_PER_STEP, BYTES_PER_STEP = 3e-5, 3e-8, 40


def recover(problem: Problem, meter: Meter, maximised: Collection[Ref] = ()) -> Network:
    return _Recovery(Atoms(Gates(problem, meter)), meter, set(maximised)).network()


class _Recovery:
    """Until a selection has a variable, the tests of its outcomes name it by its complement."""

    def __init__(self, atoms: Atoms, meter: Meter, maximised: set[Ref]) -> None:
        self._atoms, self._meter, self._maximised = atoms, meter, maximised
        self._problem = atoms.gates.problem
        self._sizes, self._decided = [1], {CERTAIN}
        self._batches: dict[Plan, Batch | None] = {}
        self._steps = 0
        self._conjunctions: dict[Body, Literal] = {}
        self._tests: list[Test] = [(CERTAIN, 0), (CERTAIN, 1)] * len(atoms.owners)
        self._full = {CERTAIN: 1}
        """The mask of all the values of a variable, or the possible places of a selection."""
        for selection, outcomes in atoms.outcomes.items():
            self._full[~selection] = sum(1 << p for p in self._problem.possible(selection))
            for gate in outcomes:
                self._set(gate, ~selection, 1 << atoms.gates.parts[gate][1])
        for gate in atoms.facts.keys() - atoms.required.keys():
            self._set(gate, CERTAIN, int(atoms.facts[gate]))

    def network(self) -> Network:
        atoms = self._atoms
        for gate in atoms.roots:
            if (variable := self._tests[2 * gate][0]) < 0:
                self._promote(~variable)
        for wave in atoms.waves():
            for groups in _classes(wave, self._parents) if len(wave) > 1 else [wave]:
                merged = [atom for group in groups for atom in group]
                if len(groups) == 1 or not self._table(merged, self._clauses(merged)):
                    for group in groups:
                        self._define(group, self._clauses(group))
        queries = [self._tests[literal] for literal in atoms.gates.queries]
        if 0 in atoms.required:
            self._table([0], [])
        batches = [batch for batch in self._batches.values() if batch and batch.scopes]
        return Network(self._problem, self._sizes, batches, queries, self._maximised, self._decided)

    def _set(self, gate: int, variable: int, mask: int) -> None:
        self._tests[2 * gate] = variable, mask
        self._tests[2 * gate + 1] = variable, self._full[variable] ^ mask

    def _fresh(self) -> int:
        self._tests += (CERTAIN, 0), (CERTAIN, 1)
        return len(self._tests) // 2 - 1

    def _clauses(self, group: Sequence[int]) -> list[Clause]:
        return [(rank, b) for rank, atom in enumerate(group) for b in self._atoms.rules[atom]]

    def _parents(self, group: Sequence[int]) -> Hashable:
        """Groups with the same ones are likely to be the values of one variable."""
        if group[0] in self._atoms.declared:
            return group[0]
        rules, tests = self._atoms.rules, self._tests
        return frozenset([CERTAIN, *(tests[p][0] for a in group for b in rules[a] for p in b)])

    def _promote(self, selection: Ref) -> None:
        """Give it a variable."""
        outcomes = self._atoms.outcomes[selection]
        self._atoms.reads[selection] = len(outcomes)
        self._table(outcomes, [(rank, (2 * gate,)) for rank, gate in enumerate(outcomes)])

    def _define(self, group: Sequence[int], clauses: list[Clause]) -> None:
        """Takes as many clauses at a time as fit in a table, splitting ever more finely."""
        tests = self._tests
        splits: list[Callable[[Clause], Hashable]] = [
            lambda clause: frozenset(v for p in clause[1] if (v := tests[p][0]) > 0),
            lambda clause: frozenset(tests[p][0] for p in clause[1]),
            id,
        ]
        pending, carried = [(clauses, 0)], list[Clause]()
        while pending:
            piece, depth = pending.pop()
            if made := self._table(group, piece, carried, last=not pending):
                carried = [(rank, (2 * gate,)) for rank, gate in enumerate(made)]
            elif len(piece) > 1:
                pieces = _classes(piece, splits[depth])
                pieces.sort(key=lambda own: -max(tests[p][0] for p in own[0][1]))
                pending += ((own, depth + 1) for own in pieces)
            elif len(piece[0][1]) > 2:
                pending.append(([(piece[0][0], self._shortened(piece[0][1]))], depth))
            else:
                rest = [*carried, *piece, *(clause for own, _ in pending for clause in own)]
                for own in _classes(rest, lambda clause: clause[0]):
                    self._define([group[own[0][0]]], [(0, body) for _, body in own])
                return

    def _shortened(self, body: Body) -> Body:
        """Two literals that mean the same. Outcomes go last, so that heads share the rest."""
        tests = self._tests
        first, *others, last = sorted(body, key=lambda p: (tests[p][0] < 0, tests[p][0]))
        for part in others:
            if (first, part) not in self._conjunctions:
                self._table([gate := self._fresh()], [(0, (first, part))])
                self._conjunctions[first, part] = 2 * gate
            first = self._conjunctions[first, part]
        return first, last

    def _table(
        self,
        group: Sequence[int],
        clauses: Sequence[Clause],
        carried: Sequence[Clause] = (),
        last: bool = True,
    ) -> Sequence[int]:
        """The gates that get values, which are the group's in its last table. Empty if too big."""
        rules, parents, selections = self._rules([*carried, *clauses])
        sizes = tuple(self._sizes[variable] for variable in parents)
        own = sizes[bool(carried and self._tests[carried[0][1][0]][0] in parents) :]
        most = ROWS_FOR_ONE if len(group) == 1 else ROWS_FOR_SEVERAL
        if len(own) > 2 and math.prod(own) > max(most, ROWS_PER_RULE * len(rules)):
            return ()
        true = false = 0
        for rank, atom in enumerate(group):
            if (holds := self._atoms.required.get(atom)) is not None:
                true |= (holds and last) << rank
                false |= (not holds) << rank
        decided = bool(self._maximised) and self._is_decided(parents, selections)
        places = tuple(self._full[~ref] for ref in selections)
        exclusive = len({self._atoms.declared.get(atom, ~atom) for atom in group}) == 1
        plan = Plan(rules, sizes, places, true, false, exclusive, decided)
        if (batch := self._batches.get(plan)) is None and plan not in self._batches:
            form = work_out(plan, self._meter)
            batch = self._batches[plan] = Batch(form, self._problem) if form else None
        if batch is None:
            return ()

        if batch.form.relabels:
            variable = parents[0]
        else:
            variable = self._variable(batch.form, decided)
            batch.scopes.append((*parents, variable) if variable else parents)
            batch.selections.append(selections)
        made = group if last else [self._fresh() for _ in group]
        for rank, gate in enumerate(made):
            self._set(gate, variable, batch.form.masks.get(rank, 0))
        return made

    def _variable(self, form: Form, decided: bool) -> int:
        self._steps += form.steps
        reason = "the tables of the network are too large"
        self._meter.require(0, self._steps * BYTES_PER_STEP, reason)
        self._meter.charge(SECONDS_PER_TABLE + form.steps * SECONDS_PER_STEP, reason)
        if form.size == 1:
            return CERTAIN
        self._full[variable := len(self._sizes)] = (1 << form.size) - 1
        self._sizes.append(form.size)
        if decided:
            self._decided.add(variable)
        return variable

    def _is_decided(self, parents: Iterable[int], selections: Iterable[Ref]) -> bool:
        return self._decided.issuperset(parents) and self._maximised.issuperset(selections)

    def _rules(
        self, clauses: Sequence[Clause]
    ) -> tuple[tuple[Rule, ...], tuple[int, ...], tuple[Ref, ...]]:
        """With the parents and the selections that they refer to by rank."""
        tests, full = self._tests, self._full
        parents: dict[int, int] = {}
        selections: dict[Ref, int] = {}
        reads: dict[int, int] = {}
        rules = []
        for head, body in clauses:
            masks: dict[int, int] = {}
            for part in body:
                variable, mask = tests[part]
                masks[variable] = masks.get(variable, mask) & mask
                reads[variable] = reads.get(variable, 0) + 1
            if all(masks.values()):
                outer, inner = [], []
                for variable, mask in masks.items():
                    if variable < 0:
                        inner.append((selections.setdefault(~variable, len(selections)), mask))
                    elif mask != full[variable]:
                        outer.append((parents.setdefault(variable, len(parents)), mask))
                rules.append((1 << head, tuple(outer), tuple(inner)))
        shared = [ref for ref in selections if reads[~ref] != self._atoms.reads[ref]]
        if not shared and self._maximised and not self._is_decided(parents, selections):
            shared = [ref for ref in selections if ref in self._maximised]
        if not shared:
            return tuple(rules), tuple(parents), tuple(selections)
        for ref in shared:
            self._promote(ref)
        return self._rules(clauses)


def _classes(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    found: dict[Hashable, list[T]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return list(found.values())

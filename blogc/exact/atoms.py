"""The gates that get values of their own, their rules, and the groups that belong together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from blogc.exact.gates import AND, OR, OUTCOME, Gates, Literal
from blogc.ir.circuit import Ref

Body = tuple[Literal, ...]
LONGEST = 8  # a longer conjunction is not copied into the others that read it


class Atoms:
    def __init__(self, gates: Gates) -> None:
        self.gates = gates
        self.facts, self.required = _consequences(gates)
        """What the evidence implies, and the part of that which implies the rest."""
        self.roots = [*self.required, *(q >> 1 for q in gates.queries if q >> 1 not in self.facts)]
        self.outcomes: dict[Ref, list[int]] = {}
        self.owners: list[Ref] = [0] * len(gates.kinds)
        """The selection of each gate that is an outcome."""
        for gate, kind in enumerate(gates.kinds):
            if kind == OUTCOME:
                self.owners[gate] = selection = gates.parts[gate][0]
                self.outcomes.setdefault(selection, []).append(gate)
        self.declared: dict[int, int] = {}
        """The given exclusive group of a gate."""
        for place, group in enumerate(gates.exclusive):
            self.declared |= {literal >> 1: place for literal in group if not literal & 1}
        self.rules = self._rules()
        read = chain(self.roots, (p >> 1 for own in self.rules.values() for b in own for p in b))
        self.reads = Counter(map(self.owners.__getitem__, read))
        """How often each selection is read."""

    def _rules(self) -> dict[int, list[Body]]:
        """Latest first. A conjunction is written out where that does not copy an outcome."""
        kinds, parts, owners = self.gates.kinds, self.gates.parts, self.owners
        uses = [0] * len(kinds)
        for gate in self.roots:
            uses[gate] += 1
        for gate in reversed(range(len(kinds))):
            if uses[gate] and not owners[gate]:
                for part in parts[gate]:
                    uses[part >> 1] += 1
        heads = {2 * gate for own in self.outcomes.values() if len(own) > 1 for gate in own}
        bodies: dict[Literal, Body] = {}
        in_either: dict[Literal, Body] = {}
        in_both: dict[Literal, Body] = {}
        for gate, kind in enumerate(kinds):
            if kind == AND and uses[gate]:
                body = parts[gate]
                if not in_both.keys().isdisjoint(body):
                    body = tuple(sorted({p for part in body for p in in_both.get(part, (part,))}))
                bodies[2 * gate], short = body, len(body) <= LONGEST
                if gate in self.declared or gate in self.facts:
                    continue
                if uses[gate] == 1 or (short and not any(owners[p >> 1] for p in body)):
                    in_either[2 * gate] = body
                    if short and heads.isdisjoint(body):
                        in_both[2 * gate] = body

        rules: dict[int, list[Body]] = {}
        needed = {2 * gate for gate in self.roots}
        for gate in reversed(range(1, len(kinds))):
            if (2 * gate in needed or 2 * gate + 1 in needed) and not owners[gate]:
                if gate in self.facts and gate not in self.required:
                    continue
                if kinds[gate] == OR:
                    rules[gate] = [in_either.get(part, (part,)) for part in parts[gate]]
                else:
                    rules[gate] = [bodies[2 * gate]]
                needed.update(*rules[gate])
        return rules

    def groups(self) -> list[list[int]]:
        """Those that were given, and the heads of one disjunction. Each atom is in one."""
        leaders = {atom: atom for atom in self.rules}

        def leader(atom: int) -> int:
            while leaders[atom] != atom:
                leaders[atom] = leaders[leaders[atom]]
                atom = leaders[atom]
            return atom

        first: dict[object, int] = {}
        for atom, key in self._ties():
            if (other := first.setdefault(key, atom)) != atom:
                leaders[leader(atom)] = leader(other)
        groups: dict[int, list[int]] = {}
        for atom in reversed(self.rules):
            groups.setdefault(leader(atom), []).append(atom)
        return list(groups.values())

    def _ties(self) -> Iterator[tuple[int, object]]:
        heads = {2 * g: ref for ref, own in self.outcomes.items() if len(own) > 1 for g in own}
        for atom, bodies in self.rules.items():
            if atom in self.declared:
                yield atom, self.declared[atom]
                continue
            for body in bodies:
                for place, part in enumerate(body):
                    if part in heads and len(body) <= 4 * LONGEST:
                        yield atom, (heads[part], body[:place] + body[place + 1 :])

    def waves(self) -> Iterator[list[list[int]]]:
        """Groups that read only earlier waves. One that depends on itself is broken up."""
        groups, rules = self.groups(), self.rules
        parents = {a: {p >> 1 for body in rules[a] for p in body} & rules.keys() for a in rules}
        readers: dict[int, list[int]] = {atom: [] for atom in rules}
        for atom, own in parents.items():
            for parent in own:
                readers[parent].append(atom)
        homes = {atom: place for place, group in enumerate(groups) for atom in group}
        waits = [sum(len(parents[atom]) for atom in group) for group in groups]
        ready, pending = [place for place, count in enumerate(waits) if not count], list(rules)
        while homes:
            wave, ready = [groups[place] for place in ready], []
            if not wave:
                while pending[-1] not in homes:
                    pending.pop()
                group = groups[home := homes[pending[-1]]]
                wave = [[atom for atom in group if not parents[atom]]]
                groups[home] = [atom for atom in group if parents[atom]]
            yield wave
            for atom in chain.from_iterable(wave):
                del homes[atom]
                for reader in readers[atom]:
                    parents[reader].remove(atom)
                    waits[home := homes[reader]] -= 1
                    if not waits[home]:
                        ready.append(home)


def _consequences(gates: Gates) -> tuple[dict[int, bool], dict[int, bool]]:
    """A contradiction is the requirement that gate 0 be true."""
    facts, required = {0: False}, {}
    pending = list(gates.evidence)
    while pending:
        gate, holds = (literal := pending.pop()) >> 1, not literal & 1
        if gate in facts:
            if facts[gate] != holds:
                required[0] = True
        elif holds and gates.kinds[gate] == AND:
            facts[gate] = True
            pending += gates.parts[gate]
        else:
            facts[gate] = required[gate] = holds
    return facts, required

"""Runs LALR tables that lark builds from a grammar.

The tables are cached as plain data and driven from here, because importing lark takes longer than
reading a model does. Rule aliases name the actions. A rule with no alias passes on its one part.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from blogc import cache
from blogc.diagnostics import Source, Span

Token = tuple[str, int, int]
"""Kind, start and end. The kind is a literal of the grammar, or the name of a `%declare`."""

END = "$END"
MAX_STACK = 30_000
_TABLE_FORMAT = 1


class Stuck(Exception):
    """The grammar does not allow `token`. `expected` is empty if the stack is full."""

    def __init__(self, token: Token, expected: set[str]) -> None:
        self.token = token
        self.expected = expected


class Parser:
    def __init__(self, grammar: str, actions: Mapping[str, Callable[..., Any]]) -> None:
        """An action takes a span and the rule's parts. That of a declared token takes its span."""
        tables = _cached_tables(grammar)
        self._readers = {kind: action for kind, action in actions.items() if kind.isupper()}
        self._start: int = tables["start"]
        self._accept: int = tables["accept"]
        self._moves: list[dict[str, int]] = tables["moves"]  # a state, or ~rule to reduce by
        self._rules = [
            (name, length, actions[alias] if alias else None, parts)
            for name, length, alias, parts in tables["rules"]
        ]

    def parse(
        self, source: Source, tokens: Iterable[Token], fallback: Callable[[Token], str]
    ) -> Any:
        """`tokens` ends with END. `fallback` gives another kind for a token that does not fit."""
        moves, rules, readers, accept = self._moves, self._rules, self._readers, self._accept
        states, starts = [self._start], [0]
        values: list[Any] = [None]
        end = 0
        for token in tokens:
            kind = token[0]
            while True:
                move = moves[states[-1]].get(kind)
                if move is None:
                    if states[-1] == accept and kind == END:
                        return values[-1]
                    if kind == (kind := fallback(token)):
                        raise Stuck(token, self._expected(states))
                    continue
                if move >= 0:
                    break
                name, length, action, parts = rules[~move]
                if action:
                    arguments = [None if part is None else values[part] for part in parts]
                    values[-length] = action(Span(source, starts[-length], end), *arguments)
                elif length > 1:
                    values[-length] = values[parts[0]]
                if length > 1:
                    del states[1 - length :], starts[1 - length :], values[1 - length :]
                states[-1] = moves[states[-2]][name]
            _, start, end = token
            states.append(move)
            starts.append(start)
            values.append(readers[kind](Span(source, start, end)) if kind in readers else kind)
            if len(states) > MAX_STACK:
                raise Stuck(token, set())
        raise AssertionError("the tokens must end with END")

    def _expected(self, states: list[int]) -> set[str]:
        return {kind for kind in self._moves[states[-1]] if self._allows(states.copy(), kind)}

    def _allows(self, states: list[int], kind: str) -> bool:
        """LALR merges lookaheads, so only following the reductions tells."""
        while (move := self._moves[states[-1]].get(kind)) is not None and move < 0:
            name, length, _, _ = self._rules[~move]
            states[-length:] = [self._moves[states[-length - 1]][name]]
        return move is not None or (kind == END and states[-1] == self._accept)


def _cached_tables(grammar: str) -> Any:
    digest = hashlib.sha256(f"{_TABLE_FORMAT}{grammar}".encode()).hexdigest()
    name = f"parser-{digest[:24]}.json"
    if (content := cache.load(name)) is None:
        content = json.dumps(_build_tables(grammar), separators=(",", ":")).encode()
        cache.store(name, content)
    return json.loads(content)


def _build_tables(grammar: str) -> dict[str, Any]:
    """The grammar may have no empty rule. Conflicts between shift and reduce go to shift."""
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic")
    table = lark.parse_interactive("").parser_state.parse_conf.parse_table
    literals = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}

    def key(symbol: str) -> str:
        """Rules are set apart from keywords of the same spelling."""
        return f"<{symbol}>" if symbol.islower() else literals.get(symbol, symbol)

    return {
        "start": table.start_states["start"],
        "accept": table.end_states["start"],
        "moves": [
            {
                key(symbol): target if action is Shift else ~numbers[target]
                for symbol, (action, target) in table.states[state].items()
            }
            for state in range(len(table.states))
        ],
        "rules": [
            (key(rule.origin.name), len(rule.expansion), rule.alias, _parts(rule))
            for rule in lark.rules
        ],
    }


def _parts(rule: Any) -> list[int | None]:
    """Where the action's arguments lie, from the top of the stack. None for an absent `[part]`."""
    parts: list[int | None] = []
    place = -len(rule.expansion)
    for absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if absent:
            parts.append(None)
            continue
        if not getattr(rule.expansion[place], "filter_out", False):
            parts.append(place)
        place += 1
    return parts

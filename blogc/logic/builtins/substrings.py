"""Joining and splitting atoms and strings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from blogc.ir.terms import String, Term, is_compound, make_list, variables
from blogc.logic.bindings import unify
from blogc.logic.builtins.arguments import (
    answers,
    integer,
    is_unbound,
    items,
    limit_characters,
    limit_items,
    natural,
    out_of_range,
    wrong,
)
from blogc.logic.builtins.table import builtin
from blogc.logic.builtins.text import Maker, spelled, text


def _joined(parts: list[str], separator: str = "") -> str:
    limit_characters(sum(map(len, parts)) + len(separator) * (len(parts) - 1))
    return separator.join(parts)


def _is_text(term: Term, source: str, make: Maker) -> bool:
    """A bound `term` may be of any kind that spells `source`."""
    return unify(term, make(source)) if is_unbound(term) else text(term) == source


def _concat(make: Maker, front: Term, back: Term, whole: Term) -> Iterator[None]:
    if not is_unbound(front) and not is_unbound(back):
        if _is_text(whole, _joined([text(front), text(back)]), make):
            yield
        return
    source = text(whole)
    if is_unbound(front) and is_unbound(back):
        cuts = (("-", make(source[:n]), make(source[n:])) for n in range(len(source) + 1))
        yield from answers(["-", front, back], cuts)
        return
    cut = max(len(source) - len(text(back)), 0) if is_unbound(front) else len(text(front))
    if _is_text(front, source[:cut], make) and _is_text(back, source[cut:], make):
        yield


@builtin("atom_concat")
def _atom_concat(front: Term, back: Term, whole: Term) -> Iterator[None]:
    yield from _concat(str, front, back, whole)


@builtin("string_concat")
def _string_concat(front: Term, back: Term, whole: Term) -> Iterator[None]:
    yield from _concat(String, front, back, whole)


def _occurrences(source: str, part: str) -> Iterator[int]:
    start = -1
    while (start := source.find(part, start + 1)) >= 0:
        yield start


def _spans(source: str, sought: str | None, *counts: Term) -> Iterator[tuple[int, int]]:
    """The starts and ends that may fit the counts of characters before, inside and after."""
    before, length, after = (None if is_unbound(n) else integer(n) for n in counts)
    length = length if sought is None else len(sought)
    if before is None and length is not None and after is not None:
        before = len(source) - length - after
    starts: Iterable[int] = _occurrences(source, sought or "") if before is None else [before]
    for start in starts:
        if length is None and after is None:
            ends: Iterable[int] = range(max(start, 0), len(source) + 1)
        else:
            ends = [len(source) - (after or 0) if length is None else start + length]
        for end in ends:
            if 0 <= start <= end <= len(source) and (sought is None or source[start:end] == sought):
                yield start, end


def _sub_text(make: Maker, whole: Term, counts: tuple[Term, ...], part: Term) -> Iterator[None]:
    source, sought = text(whole), None if is_unbound(part) else text(part)
    found = (
        [
            "",
            start,
            end - start,
            len(source) - end,
            part if sought is not None else make(source[start:end]),
        ]
        for start, end in _spans(source, sought, *counts)
    )
    return answers(["", *counts, part], found)


@builtin("sub_atom", 5)
def _sub_atom(whole: Term, *rest: Term) -> Iterator[None]:
    yield from _sub_text(str, whole, rest[:3], rest[3])


@builtin("sub_string", 5)
def _sub_string(whole: Term, *rest: Term) -> Iterator[None]:
    yield from _sub_text(String, whole, rest[:3], rest[3])


@builtin("string_code")
def _string_code(place: Term, whole: Term, code: Term) -> bool:
    place, source = natural(place), text(whole)
    return 0 < place <= len(source) and unify(code, ord(source[place - 1]))


@builtin("atomic_list_concat")
def _atomic_list_concat(parts: Term, separator: Term, whole: Term) -> bool:
    separator = text(separator)
    if variables(parts) and not is_unbound(whole):
        if not separator:
            raise out_of_range(separator, "non_empty_atom", "a separator to split the atom at")
        limit_items(text(whole).count(separator) + 1)
        return unify(parts, make_list(text(whole).split(separator)))
    for part in (found := items(parts)):
        if is_compound(part):
            raise wrong(part, "atomic", "an atom, a string or a number")
    return _is_text(whole, _joined([*map(text, found)], separator), str)


builtin("atomic_list_concat")(lambda parts, whole: _atomic_list_concat(parts, "", whole))


@builtin("split_string")
def _split_string(whole: Term, separators: Term, padding: Term, parts: Term) -> bool:
    separators, padding = spelled(separators), spelled(padding)
    source, found, start = spelled(whole).strip(padding), [], 0
    # Padding is skipped first, so a separator that is also padding leaves no empty part.
    skip = f"[{re.escape(padding)}]*" if padding else ""
    field = re.compile(f"{skip}([^{re.escape(separators)}]*)" if separators else "(?s)(.*)")
    while start <= len(source) and (match := field.match(source, start)):
        found.append(String(match[1].rstrip(padding)))
        limit_items(len(found))
        start = match.end() + 1
    return unify(parts, make_list(found))

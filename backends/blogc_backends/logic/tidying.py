"""Rewrites the lines of a function as a person would have written them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from blogc.diagnostics import Span
from blogc_backends.layout import INDENT, Line, identifiers

MOST_TOGETHER = 4  # variables that one line makes
_NEW = re.compile(r"(\w+(?:, \w+)*) = Var\(\)(?:, Var\(\))*$")
_ASSIGNMENT = re.compile(r"(\w+) = (.*)")
_LOOP = "for _ in "


@dataclass(slots=True)
class _Statement:
    text: str
    span: Span
    block: list[_Statement] = field(default_factory=list)


def tidy(lines: Sequence[Line]) -> list[Line]:
    return _flat(_tidied(_nested(lines), _unread(lines)), "")


def _unread(lines: Sequence[Line]) -> set[str]:
    assigned = Counter[str]()
    read: set[str] = set()
    for line in lines:
        if assignment := _ASSIGNMENT.match(line.text.lstrip()):
            assigned[assignment[1]] += 1
        read |= identifiers([Line(assignment[2]) if assignment else line])
    return assigned.keys() - read


def _nested(lines: Sequence[Line]) -> list[_Statement]:
    blocks: list[list[_Statement]] = [[]]
    for line in lines:
        text = line.text.lstrip()
        del blocks[(len(line.text) - len(text)) // len(INDENT) + 1 if text else 2 :]
        blocks[-1].append(statement := _Statement(text, line.span))
        blocks.append(statement.block)
    return blocks[0]


def _flat(block: list[_Statement], indent: str) -> list[Line]:
    return [
        line
        for each in block
        for line in (
            Line(each.text and indent + each.text, each.span),
            *_flat(each.block, indent + INDENT),
        )
    ]


def _tidied(block: list[_Statement], unread: set[str]) -> list[_Statement]:
    done: list[_Statement] = []
    for each, following in zip(block, [*block[1:], None], strict=False):
        inner = each.block = _tidied(each.block, unread)
        only = inner[0].text if len(inner) == 1 else ""
        is_last = following is None or following.text != "else:"
        if (assignment := _ASSIGNMENT.match(each.text)) and assignment[1] in unread:
            each.text = assignment[2]  # which may yet raise
        elif each.text.startswith(_LOOP) and only == "yield":
            each.text, each.block = f"yield from {each.text[len(_LOOP) : -1]}", []
        elif each.text.startswith("if ") and only.startswith("if ") and is_last:
            each.text, each.block = f"{each.text[:-1]} and {only[3:]}", inner[0].block
        elif each.text == "else:" and only.startswith("if "):
            each.text, each.block = f"el{only}", inner[0].block
        elif done and (new := _NEW.match(each.text)) and (old := _NEW.match(done[-1].text)):
            names = [*old[1].split(", "), new[1]]
            if len(names) <= MOST_TOGETHER:
                each.text = f"{', '.join(names)} = {', '.join(['Var()'] * len(names))}"
                done.pop()
        done.append(each)
    return done

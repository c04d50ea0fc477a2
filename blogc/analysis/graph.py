"""The symbol graph: which families and fixed functions each definition may use."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from blogc import ir
from blogc.ir.walk import walk

T = TypeVar("T", bound=Hashable)
Graph = Mapping[T, Iterable[T]]


def statements_behind(program: ir.Program, objects: ir.Objects) -> Iterator[ir.Family]:
    """The number statements that listing `objects` may read, those of origin types included."""
    assert isinstance(objects.type, ir.SetType)
    pending = [(objects.type.element, {pin.origin for pin in objects.pins})]
    listed: set[ir.Type] = set()
    while pending:
        of, pinned = pending.pop()
        for statement in program.number_statements(of):
            yield statement
            for origin, param in zip(statement.origins, statement.params, strict=True):
                if origin not in pinned and param.type not in listed:
                    listed.add(param.type)
                    pending.append((param.type, set()))


def uses(program: ir.Program, expr: ir.Expr) -> list[str]:
    """The keys of the definitions that evaluating `expr` may call on directly."""
    found: dict[str, None] = {}
    for node in walk(expr):
        match node:
            case ir.Read(family=key) | ir.Apply(function=key):
                found[key] = None
            case ir.Objects():
                found |= dict.fromkeys(s.key for s in statements_behind(program, node))
            case _:
                pass
    return list(found)


def symbol_graph(program: ir.Program) -> dict[str, list[str]]:
    definitions = (*program.functions.values(), *program.families.values())
    return {definition.key: uses(program, definition.body) for definition in definitions}


def reachable(graph: Graph[T], roots: Iterable[T]) -> set[T]:
    seen = set(roots)
    pending = list(seen)
    while pending:
        fresh = set(graph[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    return seen


def components(graph: Graph[T]) -> list[list[T]]:
    """The strongly connected components, each after those that it leads to (Tarjan's method)."""
    found: list[list[T]] = []
    low: dict[T, float] = {}
    stack: list[T] = []
    for root in graph:
        if root in low:
            continue
        low[root] = 0
        stack.append(root)
        path = [(root, 0, iter(graph[root]))]
        while path:
            node, place, successors = path[-1]
            for successor in successors:
                if successor not in low:
                    low[successor] = len(stack)
                    path.append((successor, len(stack), iter(graph[successor])))
                    stack.append(successor)
                    break
                low[node] = min(low[node], low[successor])
            else:
                path.pop()
                if low[node] == place:
                    found.append(stack[place:])
                    low |= dict.fromkeys(stack[place:], float("inf"))
                    del stack[place:]
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
    return found


def cycles(graph: Graph[T]) -> list[list[T]]:
    """The components that contain a cycle."""
    return [part for part in components(graph) if len(part) > 1 or part[0] in graph[part[0]]]

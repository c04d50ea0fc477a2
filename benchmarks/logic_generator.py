"""Prints logic programs of any size, each with one query, for timing exact inference."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import click


class Program(NamedTuple):
    clauses: list[str]
    """In the `::` syntax, which both dialects read."""
    query: str
    evidence: dict[str, bool]


def ladder(n: int) -> Program:
    """Whether current crosses a ladder of n rungs. Wires conduct both ways: there are cycles."""
    wires = [(f"l{i}", f"r{i}") for i in range(n)]
    wires += [(f"{side}{i}", f"{side}{i + 1}") for side in "lr" for i in range(n - 1)]
    clauses = [f"0.9::wire({a},{b})." for a, b in wires]
    clauses += [
        "joined(A,B) :- wire(A,B).",
        "joined(A,B) :- wire(B,A).",
        "live(l0).",
        "live(B) :- joined(A,B), live(A).",
    ]
    return Program(clauses, f"live(r{n - 1})", {})


def diagnosis(n: int) -> Program:
    """A ring of n faults and n alarms. Each alarm is a leaky noisy-or of four nearby faults."""
    clauses = [f"0.{1 + i % 3}::fault({i})." for i in range(n)]
    for i in range(n):
        clauses.append(f"0.05::alarm({i}).")
        for step, strength in ((0, 0.8), (1, 0.6), (3, 0.4), (5, 0.3)):
            clauses.append(f"{strength}::alarm({i}) :- fault({(i + step) % n}).")
    return Program(clauses, "fault(0)", {f"alarm({i})": i % 3 != 2 for i in range(n)})


def majority(n: int) -> Program:
    """Whether most of n unlike voters agree, given that the first does. It counts by negation."""
    clauses = [f"0.{3 + i % 5}::agrees({i})." for i in range(1, n + 1)]
    clauses += [
        "at_least(0,_).",
        "at_least(K,N) :- K > 0, N >= K, agrees(N), J is K-1, M is N-1, at_least(J,M).",
        "at_least(K,N) :- K > 0, N > K, \\+ agrees(N), M is N-1, at_least(K,M).",
    ]
    return Program(clauses, f"at_least({n // 2 + 1},{n})", {"agrees(1)": True})


FAMILIES: dict[str, Callable[[int], Program]] = {
    "ladder": ladder,
    "diagnosis": diagnosis,
    "majority": majority,
}


def for_problog(program: Program) -> list[str]:
    seen = (f"evidence({atom},{str(holds).lower()})." for atom, holds in program.evidence.items())
    return [*program.clauses, *seen, f"query({program.query})."]


def for_cplint(program: Program) -> list[str]:
    """The goal is in the first comment."""
    seen = ", ".join("\\+ " * (not holds) + atom for atom, holds in program.evidence.items())
    goal = f"% ?- prob({program.query},{'observations,' * bool(seen)}P)."
    opening = ":- use_module(library(pita)).", ":- pita.", ":- begin_lpad."
    return [
        goal,
        *opening,
        *program.clauses,
        *[f"observations :- {seen}."] * bool(seen),
        ":- end_lpad.",
    ]


@click.command()
@click.argument("family", type=click.Choice([*FAMILIES]))
@click.argument("size", type=click.IntRange(2))
@click.option("--syntax", type=click.Choice(["problog", "cplint"]), default="problog")
def main(family: str, size: int, syntax: str) -> None:
    """Print the program of a FAMILY at a SIZE."""
    lines = for_problog if syntax == "problog" else for_cplint
    print("\n".join(lines(FAMILIES[family](size))))


if __name__ == "__main__":
    main()

"""A probabilistic logic program in the IR: clauses over terms, some of which make a choice.

Every dialect's forms come down to these. The variables of a clause are never bound.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from blogc.diagnostics import Diagnostic, Span
from blogc.ir.terms import Indicator, Term, Var

HEADS = "$heads"
"""The law of an annotated disjunction. Its arguments are the heads' probabilities, its outcome is
a head's place from 0, and any remaining mass goes to no head."""
DECISION = "$decision"
ABDUCIBLE = "$abducible"
"""The laws of `?::d` and `abducible e`, whose outcome is chosen and not drawn."""
SUM_TOLERANCE = 1e-5  # a sum of probabilities that is this near to 1 counts as 1
DENSITIES = frozenset(
    {("discrete", 1), ("uniform", 1), ("uniform_dens", 2), ("gaussian", 2), ("dirichlet", 1)}
    | {("beta", 2), ("gamma", 2), ("exponential", 1), ("poisson", 1), ("binomial", 2)}
    | {("multinomial", 2), ("geometric", 1), ("negative_binomial", 2), ("user", 1)}
    | {("finite", 1)}
)
"""cplint's, without their first argument. The pairs of `discrete` are `Value:Probability`, and
those of `finite`, which only a distributional clause gives, are `Probability:Value`."""


@dataclass(eq=False, slots=True)
class Choice:
    """An independent random variable for each grounding of `key`, drawn after the body holds."""

    number: int
    """From 0, in source order."""
    law: Term
    """`HEADS` or one of `DENSITIES`, with arguments that may be unevaluated expressions."""
    key: tuple[Var, ...]
    """All the clause's variables, except those that stand only for the value drawn."""
    heads: tuple[Term, ...]
    map_query: bool = False


@dataclass(eq=False, slots=True)
class Clause:
    """An annotated disjunction has one for each head, and they share their choice."""

    head: Term
    body: Term
    span: Span
    names: Mapping[Var, str]
    """Of its variables, except `_`."""
    choice: Choice | None = None
    outcome: Term = None
    """What the choice must come out as: the head's place, or a term for the density's value."""


@dataclass(frozen=True, slots=True)
class Goal:
    """A query or an observation."""

    term: Term
    span: Span
    names: Mapping[Var, str] = field(default_factory=dict)
    given: Term = "true"
    """The body of a rule such as `query(p(X)) :- q(X)`. Each of its answers gives an instance."""


@dataclass(frozen=True, slots=True)
class Switch:
    """From `set_sw`: a list of probabilities, or `norm(Mean, Variance)`."""

    name: Term
    law: Term
    span: Span


@dataclass(frozen=True, slots=True)
class LogicProgram:
    predicates: Mapping[Indicator, Sequence[Clause]]
    """In source order. One that is declared `dynamic` is here even if it has no clauses."""
    queries: tuple[Goal, ...] = ()
    evidence: tuple[Goal, ...] = ()
    """Goals that hold: `evidence(a, false)` is `\\+ a`."""
    switches: tuple[Switch, ...] = ()
    settings: Mapping[str, Term] = field(default_factory=dict)
    """From `set_mc` and `set_pita`, and `unknown` from the directive of that name."""
    dynamic: frozenset[Indicator] = frozenset()
    tabled: frozenset[Indicator] = frozenset()
    """Declared by `:- table`."""
    outside: frozenset[Indicator] = frozenset()
    """Those that a cplint file defines only outside its probabilistic block."""
    constraints: tuple[Clause, ...] = ()
    """On abduction: `:- c, e` and `0.1 :- c, e`, as clauses whose head is `false`."""
    startup: tuple[Goal, ...] = ()
    """The directives that are goals to run."""
    problog: bool = False
    """It is written for ProbLog, whose arithmetic is Python's."""
    libraries: frozenset[str] = frozenset()
    operators: tuple[tuple[int, str, str], ...] = ()
    """The arguments of each `op/3`, in order."""
    files: tuple[str, ...] = ()
    """Those that the sources consult."""
    warnings: tuple[Diagnostic, ...] = ()

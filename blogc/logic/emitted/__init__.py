"""What a Pyro or NumPyro program imports: terms, unification, and its `Program`."""

from blogc.ir.rules import HEADS
from blogc.ir.terms import Term, compound
from blogc.logic import support
from blogc.logic.emitted.program import Program, term
from blogc.logic.emitted.world import Numbered
from blogc.logic.support import *  # noqa: F403

__all__ = ["Numbered", "Program", "chances", "term"]
__all__ += support.__all__


def chances(*probabilities: Term) -> Term:
    """The law of a choice among a clause's heads. Any mass that is left goes to none of them."""
    return compound(HEADS, *probabilities)

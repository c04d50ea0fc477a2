"""Whether a program's contingent Bayesian network defines a distribution."""

from blogc.analysis.wellformed.verdict import Verdict, judge

__all__ = ["Verdict", "judge"]

"""Random well-typed BLOG programs with their exact answers, to test the compiler with.

`cases` is the hypothesis strategy, and `sample(count, seed)` lists distinct draws from it.
"""

from .strategy import Case, cases, sample

__all__ = ["Case", "cases", "sample"]

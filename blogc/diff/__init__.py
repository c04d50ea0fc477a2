"""Runs a model in every way that applies to it, and says whether they agree."""

from blogc.diff.comparison import compare
from blogc.diff.results import DensityCheck, Mismatch, Report, Row, Verdict, WayResult

__all__ = ["DensityCheck", "Mismatch", "Report", "Row", "Verdict", "WayResult", "compare"]

"""Runs a model in every way that applies to it, and says whether they agree."""

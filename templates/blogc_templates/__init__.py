"""Jinja templates that lay out the emitted programs."""

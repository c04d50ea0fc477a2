"""The tables of distributions and built-in functions, and their implementations."""

from blogc.library import vectors as vectors  # enters its distributions in the table

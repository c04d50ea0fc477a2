"""The built-in functions and distributions: one table of each, shared by every stage."""

"""Passes over the IR: what a program depends on, whether it is well defined, how to run it."""

"""Grounds the finite part of a BLOG model as a circuit, and answers any circuit's queries."""

"""The built-in predicates. None touches the shell, the network or a file."""

from blogc.logic.builtins import comparison, integers, lists, output, structure, substrings, text

__all__ = ["comparison", "integers", "lists", "output", "structure", "substrings", "text"]

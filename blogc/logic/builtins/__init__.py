"""The built-in predicates. None touches the shell, the network or a file."""

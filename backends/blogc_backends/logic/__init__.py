"""A logic program as a Pyro or NumPyro program, with a function for each predicate."""

"""The array form of the Pyro and NumPyro targets: one sample site for each statement."""

"""The world of the Pyro and NumPyro targets, which runs a whole program under an effect handler."""

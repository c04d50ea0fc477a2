"""The native target: source for numba, and the data that goes with it."""

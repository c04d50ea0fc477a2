"""The world of the native target, and the compiler that joins it to a model and an engine."""
